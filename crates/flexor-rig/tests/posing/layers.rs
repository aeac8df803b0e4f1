//! Limbs whose FK and IK are layers.

use flexor::{Quat, Vec3};
use flexor_rig::{Character, Ease, Mix, Operation, Rig};

use super::fixture::*;
use crate::harness::{Random, assert_near};

const MIXES: [Mix; 2] = [Mix::FkOnIk, Mix::IkOnFk];

#[test]
fn the_visible_handle_lands_where_it_is_dragged() {
    for mix in MIXES {
        person().with_mix(mix).seven_ways(&[0.0], |puppet| {
            puppet.move_to(0, "arm.L.wrist", [0.55, 1.35, 0.2]);
            puppet.turn(0, "arm.L.shoulder", Vec3::Z, -30.0);
            puppet.turn(0, "arm.L.elbow", Vec3::Y, -20.0);
            let hand = puppet.turn_of(0.0, "Hand.L");
            puppet.move_to(0, "arm.L.wrist", [0.4, 1.3, 0.3]);
            assert!(degrees_between(puppet.turn_of(0.0, "Hand.L"), hand) < 0.02);
            puppet.move_to(0, "arm.L.pole", [0.8, 1.2, -0.4]);
            puppet.turn(0, "arm.L.wrist", Vec3::Y, 40.0);
            assert_near(puppet.at(0.0, "Hand.L"), [0.4, 1.3, 0.3], 5e-5);
            assert!(
                degrees_between(
                    puppet.turn_of(0.0, "Hand.L"),
                    Quat::from_rotation_y(40f32.to_radians()) * hand
                ) < 0.02
            );
        });
    }
}

#[test]
fn seeded_drags_land_under_any_fk() {
    for (seed, mix) in (0..120).zip(MIXES.into_iter().cycle()) {
        let (plan, leg, end, hip) = match seed % 4 {
            0 | 1 => (person(), "leg.L", "leg.L.ankle", Vec3::new(0.1, 1.0, 0.0)),
            _ => (dog(), "hind.L", "hind.L.foot", Vec3::new(0.15, 1.0, -0.5)),
        };
        eprintln!("seed {seed}");
        let mut puppet = plan.with_mix(mix).plain();
        let mut random = Random::new(seed);
        puppet.set(0, leg, "softness", if seed % 3 == 0 { 0.1 } else { 0.0 });
        puppet.set(0, leg, "roll", if seed % 5 == 0 { 25.0 } else { 0.0 });
        puppet.turn(0, &format!("{leg}.hip"), random.direction(), random.between(0.0, 100.0));
        puppet.turn(0, &format!("{leg}.knee"), random.direction(), random.between(0.0, 25.0));
        for _ in 0..3 {
            puppet.move_to(
                0,
                end,
                hip + (Vec3::NEG_Y + random.direction() * 0.8).normalize()
                    * random.between(0.55, 0.9),
            );
        }
    }
}

#[test]
fn each_side_has_its_own_keys_and_timing() {
    for mix in MIXES {
        let mut puppet = person().with_mix(mix).plain();
        puppet.key(0, "arm.L", Ease::Smooth);
        puppet.move_to(20, "arm.L.wrist", [0.55, 1.35, 0.2]);
        let goal = puppet.shot.channels(10.0).get("arm.L", "goal.x");
        puppet.turn(10, "arm.L.shoulder", Vec3::Z, -20.0);
        let marks: Vec<_> =
            puppet.shot.key_marks("arm.L").iter().map(|key| (key.frame, key.fk, key.ik)).collect();
        assert_eq!(marks, [(0, true, true), (10, true, false), (20, false, true)]);
        assert_eq!(puppet.shot.channels(10.0).get("arm.L", "goal.x"), goal);
    }
}

#[test]
fn fk_on_top_swings_the_solved_limb() {
    let mut puppet = person().with_mix(Mix::FkOnIk).plain();
    puppet.move_to(0, "leg.L.ankle", [0.1, 0.4, 0.0]);
    puppet.turn(0, "leg.L.hip", Vec3::X, -90.0);
    assert_near(puppet.at(0.0, "Foot.L"), [0.1, 1.0, 0.6], 1e-5);
    assert_near(puppet.at(0.0, "Shin.L"), [0.1, 1.4, 0.3], 1e-5);
}

#[test]
fn layered_feet_stay_planted_and_pinned_hands_stay_put() {
    for mix in MIXES {
        let mut puppet = person().with_mix(mix).plain();
        puppet.move_to(0, "arm.L.wrist", [0.5, 1.3, 0.2]);
        puppet.turn(0, "arm.L.shoulder", Vec3::Z, 15.0);
        let hand = puppet.at(0.0, "Hand.L");
        puppet.exactly(0, "arm.L", Operation::pin_until(10));
        puppet.key(0, "hips", Ease::Smooth);
        puppet.move_by(10, "hips", [0.05, -0.15, 0.0]);
        for frame in 0..=15 {
            assert_near(puppet.at(frame as f32, "Foot.L"), [0.1, 0.2, 0.0], 1e-5);
            assert_near(puppet.at(frame as f32, "Hand.L"), hand, 2e-5);
        }
    }
}

#[test]
fn keys_survive_a_change_of_mix() {
    let mut puppet = person().plain();
    puppet.move_to(0, "arm.L.wrist", [0.5, 1.3, 0.2]);
    puppet.turn(10, "arm.L.shoulder", Vec3::Z, 35.0);
    puppet.move_by(0, "head.target", [0.2, 0.0, 0.0]);
    let before = [0.0, 10.0]
        .map(|frame| ["Forearm.L", "Hand.L", "Thumb.L"].map(|bone| puppet.at(frame, bone)));
    for mix in [Mix::FkOnIk, Mix::IkOnFk, Mix::Synced] {
        let mut plan = person().with_mix(mix);
        plan.description.components.remove("head");
        let (shot, left_behind) = puppet
            .shot
            .with_rig(&Rig::new(&Character::new(plan.skeleton), &plan.description).unwrap())
            .unwrap();
        assert_eq!(left_behind.len(), usize::from(mix == Mix::FkOnIk));
        puppet.shot = shot;
        let after = [0.0, 10.0]
            .map(|frame| ["Forearm.L", "Hand.L", "Thumb.L"].map(|bone| puppet.at(frame, bone)));
        assert_same(after.as_flattened(), before.as_flattened(), 5e-5);
    }
}

#[test]
fn a_rolled_leg_is_straight_before_it_leaves_its_goal() {
    for mix in [Mix::Synced, Mix::FkOnIk, Mix::IkOnFk] {
        let mut puppet = person().with_mix(mix).plain();
        puppet.set(0, "leg.L", "roll", 25.0);
        puppet.apply(0, "leg.L.ankle", Operation::MoveTo(Vec3::new(0.1, -0.2, 0.0)));
        assert_near(puppet.at(0.0, "Foot.L"), [0.1, 0.0, 0.0], 1e-5);
    }
}

#[test]
fn ending_a_stretch_changes_no_key() {
    for mix in MIXES {
        let mut puppet = person().with_mix(mix).plain();
        puppet.set(0, "leg.L", "stretch", 1.0);
        puppet.move_by(10, "leg.L.ankle", [0.0, -0.4, 0.0]);
        let before = [0.0, 10.0, 20.0].map(|frame| (frame, puppet.joints(frame)));
        puppet.set(20, "leg.L", "stretch", 0.0);
        before.iter().for_each(|(frame, joints)| assert_same(&puppet.joints(*frame), joints, 1e-3));
    }
}
