//! Chains, the head, single bones, and pulling the whole body.

use flexor::{Quat, Vec3};
use flexor_rig::{Ease, Mix, Operation, WarningKind};

use super::fixture::*;
use crate::harness::assert_near;

#[test]
fn a_dragged_tip_lands_and_every_joint_shares_the_bend() {
    person().seven_ways(&[5.0, 10.0], |puppet| {
        puppet.key(0, "spine", Ease::Smooth);
        puppet.set(0, "spine", "path", 1.0);
        puppet.move_to(10, "spine.tip", [0.15, 1.55, 0.05]);
        assert_near(puppet.at(10.0, "Neck"), [0.15, 1.55, 0.05], 5e-5);
        assert_near(puppet.at(5.0, "Neck"), [0.075, 1.575, 0.025], 5e-5);
        let turns = ["Hips", "Spine", "Waist", "Chest"].map(|bone| puppet.turn_of(10.0, bone));
        assert!(
            turns.windows(2).all(|pair| (3.0..30.0).contains(&degrees_between(pair[0], pair[1])))
        );
    });
}

#[test]
fn curl_bends_each_joint_once_however_the_finger_is_edited() {
    person().seven_ways(&[0.0], |puppet| {
        puppet.set(0, "index.L", "curl", 45.0);
        assert_near(
            puppet.at(0.0, "Index3.L"),
            [0.9 + 0.04 * 0.5f32.sqrt(), 1.47 - 0.04 * 0.5f32.sqrt(), 0.0],
            2e-5,
        );
        puppet.move_to(0, "index.L.tip", [0.93, 1.44, 0.01]);
        puppet.turn(0, "index.L.2", Vec3::Z, 10.0);
        assert_eq!(puppet.shot.channels(0.0).get("index.L", "curl"), Some(45.0));
    });
}

#[test]
fn a_head_looks_at_its_target_and_stays_level() {
    person().seven_ways(&[0.0, 10.0], |puppet| {
        let head = Vec3::new(0.0, 1.7, 0.0);
        let target = Vec3::new(2.0, 2.7, 1.0);
        puppet.move_to(0, "head.target", target);
        assert_eq!(puppet.shot.channels(0.0).get("head", "look"), Some(1.0));
        assert_near(puppet.at(0.0, "Nose"), head + (target - head).normalize() * 0.1, 2e-5);
        assert!((puppet.turn_of(0.0, "Head") * Vec3::X).y.abs() < 1e-4);
        puppet.space(0, "head", "world");
        puppet.key(0, "hips", Ease::Smooth);
        puppet.turn(10, "hips", Vec3::Y, 40.0);
        assert_near(puppet.at(6.0, "Nose"), puppet.at(0.0, "Nose"), 5e-5);
        let before = puppet.turn_of(10.0, "Head");
        puppet.turn(10, "head", Vec3::Z, 20.0);
        assert!(
            degrees_between(
                puppet.turn_of(10.0, "Head"),
                Quat::from_rotation_z(20f32.to_radians()) * before
            ) < 0.02
        );
    });
}

#[test]
fn any_bone_can_be_posed_on_top_of_its_limb() {
    let mut puppet = person().plain();
    puppet.move_to(0, "arm.L.wrist", [0.5, 1.3, 0.2]);
    for bone in ["Hand.L", "UpperArm.L", "Hips"] {
        let to = puppet.at(0.0, bone) + Vec3::Y * 0.05;
        assert_near(puppet.handle(0.0, &format!("bone:{bone}")), to - Vec3::Y * 0.05, 1e-6);
        puppet.move_to(0, &format!("bone:{bone}"), to);
        assert_near(puppet.at(0.0, bone), to, 1e-6);
    }
    assert!(puppet.shot.keyed_components().any(|name| name == "hips"));
    assert_eq!(
        puppet.apply(0, "arm.L.wrist", Operation::MoveBy(Vec3::Y * 0.01))[0].kind,
        WarningKind::Overlaid
    );
}

#[test]
fn a_pulled_hand_brings_the_body_and_leaves_the_feet() {
    let targets = [[0.4, 1.1, 0.85], [1.1, 1.3, 0.2], [0.3, 0.45, 0.5], [-0.2, 1.9, 0.5]];
    for (target, mix) in
        targets.into_iter().zip([Mix::Synced, Mix::Synced, Mix::Synced, Mix::IkOnFk])
    {
        for mut puppet in person().with_mix(mix).every_way() {
            eprintln!("{target:?} as {}", puppet.variant.name);
            assert_eq!(
                puppet
                    .shot
                    .apply(
                        &puppet
                            .edit(0, "arm.L.wrist", Operation::MoveTo(target.into()))
                            .with_pull(true)
                    )
                    .unwrap(),
                []
            );
            assert_near(puppet.at(0.0, "Hand.L"), target, 1e-4);
            assert_near(puppet.at(0.0, "ToeTip.L"), [0.1, 0.0, 0.25], 5e-5);
            assert_near(puppet.at(0.0, "ToeTip.R"), [-0.1, 0.0, 0.25], 5e-5);
            assert!(degrees_between(puppet.turn_of(0.0, "Hand.L"), Quat::IDENTITY) < 0.02);
            assert_eq!(
                puppet.shot.keyed_components().collect::<Vec<_>>(),
                ["hips", "spine", "clavicle.L", "arm.L"]
            );
        }
    }
}

#[test]
fn a_pull_past_all_reach_still_leaves_the_feet() {
    let cases = [
        (person(), "arm.L.wrist", vec!["Foot.L", "Foot.R"]),
        (dog(), "fore.L.foot", vec!["Paw.L", "Paw.R", "ForePaw.R"]),
    ];
    for (plan, handle, feet) in cases {
        let mut puppet = plan.plain();
        let start = puppet.handle(0.0, handle);
        let planted: Vec<_> = feet.iter().map(|foot| puppet.at(0.0, foot)).collect();
        let warnings = puppet
            .shot
            .apply(
                &puppet
                    .edit(0, handle, Operation::MoveBy(Vec3::new(0.0, 1.0, 4.0)))
                    .with_pull(true),
            )
            .unwrap();
        assert_eq!(warnings.len(), 1);
        assert!(puppet.handle(0.0, handle).z > start.z + 0.9);
        assert_same(
            &feet.iter().map(|foot| puppet.at(0.0, foot)).collect::<Vec<_>>(),
            &planted,
            5e-5,
        );
    }
}

#[test]
fn a_pull_and_a_flip_pay_no_heed_to_names() {
    let usual = person();
    let mut renamed = person();
    for (old, new) in [("hips", "pelvis"), ("arm.L", "port"), ("leg.L", "a"), ("leg.R", "b")] {
        let part = usual.plain().shot.rig().component(old).unwrap().part();
        let component = renamed.description.components.remove(old).unwrap();
        renamed.description.components.insert(new.to_owned(), component.with_part(part));
    }
    let [expected, found] = [(usual, "arm.L.wrist"), (renamed, "port.wrist")].map(|(plan, on)| {
        let mut puppet = plan.plain();
        let target = Vec3::new(0.3, 0.45, 0.5);
        puppet.shot.apply(&puppet.edit(0, on, Operation::MoveTo(target)).with_pull(true)).unwrap();
        puppet.exactly(0, "pose", Operation::Flip);
        assert_near(puppet.at(0.0, "Hand.R"), [-0.3, 0.45, 0.5], 1e-4);
        puppet.joints(0.0)
    });
    assert_same(&found, &expected, 1e-5);
}

#[test]
fn a_pull_stays_between_the_dragged_limb_s_keys() {
    let mut puppet = person().plain();
    puppet.play_noise(1);
    let source = [0.0, 4.0, 14.0, 25.0].map(|frame| (frame, puppet.joints(frame)));
    [4, 14].into_iter().for_each(|frame| puppet.exactly(frame, "arm.L", Operation::Reset));
    puppet
        .shot
        .apply(
            &puppet
                .edit(9, "arm.L.wrist", Operation::MoveBy(Vec3::new(0.0, -0.3, 0.5)))
                .with_pull(true),
        )
        .unwrap();
    source.iter().for_each(|(frame, joints)| assert_same(&puppet.joints(*frame), joints, 0.0));
}

#[test]
fn a_curled_chain_keeps_its_pin() {
    let mut puppet = person().plain();
    puppet.set(0, "spine", "curl", 20.0);
    let tip = puppet.at(0.0, "Neck");
    puppet.exactly(0, "spine", Operation::pin_until(20));
    puppet.key(0, "hips", Ease::Smooth);
    puppet.move_by(20, "hips", [0.02, 0.02, 0.0]);
    (0..=25).for_each(|frame| assert_near(puppet.at(frame as f32, "Neck"), tip, 2e-5));
}
