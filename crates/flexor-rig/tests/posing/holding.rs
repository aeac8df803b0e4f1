//! Spaces and pins.

use flexor::{Quat, Vec3};
use flexor_rig::{Ease, EditError, Operation, Pin, Pivot, Space};

use super::fixture::*;
use crate::harness::assert_near;

fn sway(puppet: &mut Puppet) {
    puppet.key(0, "hips", Ease::Linear);
    puppet.move_by(30, "hips", [0.1, -0.15, 0.1]);
    puppet.turn(30, "hips", Vec3::Y, 25.0);
}

#[test]
fn a_space_switches_without_a_jump_whichever_is_keyed_first() {
    for body_first in [true, false] {
        person().seven_ways(&[5.0, 15.0, 25.0], |puppet| {
            if body_first {
                sway(puppet);
            }
            puppet.move_to(0, "arm.L.wrist", [0.45, 1.3, 0.2]);
            puppet.space(10, "arm.L", "world");
            puppet.space(20, "arm.L", "hips");
            if !body_first {
                sway(puppet);
            }
            for frame in [10.0, 20.0] {
                assert_same(&puppet.joints(frame - 1e-3), &puppet.joints(frame), 1e-4);
            }
            assert_near(puppet.at(17.0, "Hand.L"), puppet.at(10.0, "Hand.L"), 5e-5);
            let from_hips = |frame| {
                puppet.turn_of(frame, "Hips").inverse()
                    * (puppet.at(frame, "Hand.L") - puppet.at(frame, "Hips"))
            };
            assert_near(from_hips(30.0), from_hips(20.0), 5e-5);
        });
    }
}

#[test]
fn a_prop_is_picked_up_carried_and_put_down() {
    person().seven_ways(&[15.0, 40.0], |puppet| {
        puppet.key(0, "bone:Sword", Ease::Smooth);
        puppet.key(0, "arm.L", Ease::Smooth);
        puppet.move_to(10, "arm.L.wrist", [0.45, 1.15, 0.3]);
        puppet.space(10, "bone:Sword", "bone:Hand.L");
        puppet.turn(20, "arm.L.shoulder", [1.0, 0.0, -1.0], -70.0);
        puppet.move_to(30, "arm.L.wrist", [0.2, 1.1, 0.3]);
        puppet.space(30, "bone:Sword", "world");
        puppet.exactly(40, "arm.L", Operation::Reset);
        assert_near(puppet.at(7.0, "SwordTip"), [0.5, 1.1, 1.0], 5e-5);
        let grip = |frame| {
            puppet.turn_of(frame, "Hand.L").inverse()
                * (puppet.at(frame, "SwordTip") - puppet.at(frame, "Hand.L"))
        };
        for frame in [14.0, 20.0, 29.5, 30.0] {
            assert_near(grip(frame), grip(10.0), 1e-4);
        }
        assert_near(puppet.at(40.0, "SwordTip"), puppet.at(30.0, "SwordTip"), 5e-5);
    });
}

#[test]
fn hand_and_prop_may_take_turns_but_not_follow_each_other_at_once() {
    let mut puppet = person().plain();
    puppet.move_to(0, "arm.L.wrist", [0.45, 1.2, 0.25]);
    puppet.space(0, "arm.L", "bone:Sword");
    puppet.key(0, "bone:Sword", Ease::Smooth);
    puppet.move_by(10, "bone:Sword", [0.0, 0.2, 0.0]);
    assert_near(puppet.at(5.0, "Hand.L"), [0.45, 1.3, 0.25], 1e-5);

    let keys = puppet.shot.keys();
    let follow_hand = Operation::Space(Space::Bone("Hand.L".into()));
    let error = puppet.shot.apply(&puppet.edit(10, "bone:Sword", follow_hand.clone())).unwrap_err();
    assert!(
        matches!(&error, EditError::Cycle { frame: Some(10), components, .. } if components.len() == 2),
        "{error}"
    );
    assert!(
        error.to_string().contains("arm.L")
            && error.to_string().contains("bone:Sword")
            && puppet.shot.keys() == keys
    );

    puppet.space(10, "arm.L", "parent");
    puppet.exactly(10, "bone:Sword", follow_hand);
    puppet.move_by(20, "arm.L.wrist", [-0.2, 0.0, 0.0]);
    assert_near(puppet.at(15.0, "Sword"), [0.4, 1.3, 0.3], 1e-5);
    assert!(largest_step(&puppet, 0.0, 20.0, 400) < 0.003);
    for own in ["bone:Hand.L", "bone:Index1.L"] {
        let error =
            puppet.shot.apply(&puppet.edit(25, "arm.L", Operation::Space(own.parse().unwrap())));
        assert!(matches!(error, Err(EditError::Cycle { .. })));
    }
}

#[test]
fn a_pin_holds_on_every_frame_whatever_moves_above_it() {
    person().seven_ways(&[3.0, 12.0, 27.0], |puppet| {
        puppet.move_to(0, "arm.L.wrist", [0.45, 1.3, 0.2]);
        puppet.exactly(5, "arm.L", Operation::pin_until(25));
        sway(puppet);
        puppet.key(0, "root", Ease::Smooth);
        puppet.move_by(30, "root", [0.05, 0.0, 0.0]);
        puppet.move_by(15, "arm.L.pole", [0.0, 0.3, 0.0]);
        for step in 10..=50 {
            assert_near(puppet.at(step as f32 / 2.0, "Thumb.L"), [0.5, 1.3, 0.25], 5e-5);
        }
        assert!(
            largest_step(puppet, 4.0, 6.0, 20).max(largest_step(puppet, 24.0, 30.0, 60)) < 0.006
        );
    });
}

#[test]
fn a_pin_on_a_bone_follows_it_through_a_clip() {
    let mut puppet = person().plain();
    puppet.move_to(0, "arm.L.wrist", [0.2, 1.25, 0.2]);
    puppet.play_noise(2);
    puppet.exactly(0, "arm.L", Operation::Pin(Pin::until(30).with_bone("Chest")));
    let on_chest = |frame| {
        puppet.turn_of(frame, "Chest").inverse()
            * (puppet.at(frame, "Hand.L") - puppet.at(frame, "Chest"))
    };
    (1..=30).for_each(|frame| assert_near(on_chest(frame as f32), on_chest(0.0), 1e-5));
}

#[test]
fn a_pinned_foot_rolls_and_a_move_ends_the_pin() {
    let mut puppet = person().plain();
    puppet.exactly(0, "leg.L", Operation::pin_until(20));
    sway(&mut puppet);
    puppet.set(8, "leg.L", "roll", 30.0);
    assert!(puppet.at(8.0, "Foot.L").z > 0.1);
    (0..=20)
        .for_each(|frame| assert_near(puppet.at(frame as f32, "ToeTip.L"), [0.1, 0.0, 0.25], 1e-5));
    let warnings = puppet.apply(14, "leg.L.ankle", Operation::MoveTo(Vec3::new(0.2, 0.4, 0.1)));
    assert!(matches!(warnings[0].kind, flexor_rig::WarningKind::PinShortened { until: 8, .. }));
    assert_eq!(puppet.shot.pin_marks("leg.L")[0].frames, 0..=8);
    assert_near(puppet.at(8.0, "ToeTip.L"), [0.1, 0.0, 0.25], 1e-5);
    assert_near(puppet.at(14.0, "Foot.L"), [0.2, 0.4, 0.1], 1e-5);
}

#[test]
fn a_pin_on_the_toe_lets_the_foot_turn_about_it() {
    let mut puppet = person().plain();
    puppet.key(0, "leg.L", Ease::Linear);
    puppet.turn(10, "leg.L.ankle", Vec3::Y, 40.0);
    puppet.exactly(0, "leg.L", Operation::Pin(Pin::until(10).with_pivot(Pivot::Toe)));
    (0..=12)
        .for_each(|frame| assert_near(puppet.at(frame as f32, "ToeTip.L"), [0.1, 0.0, 0.25], 1e-5));
    assert!(
        degrees_between(puppet.turn_of(5.0, "Foot.L"), Quat::from_rotation_y(20f32.to_radians()))
            < 0.01
    );
}

#[test]
fn a_first_key_s_space_acts_only_from_that_key() {
    let mut puppet = person().plain();
    sway(&mut puppet);
    puppet.space(10, "leg.L", "parent");
    puppet.space(10, "bone:Sword", "bone:Hand.L");
    for frame in [0.0, 5.0, 10.0] {
        assert_near(puppet.at(frame, "Foot.L"), [0.1, 0.2, 0.0], 1e-5);
        assert_near(puppet.at(frame, "SwordTip"), [0.5, 1.1, 1.0], 1e-5);
    }
    assert!(puppet.at(30.0, "Foot.L").y < 0.11 && puppet.at(30.0, "Sword").y < 1.01);
}

#[test]
fn a_pinned_hand_can_be_turned_and_placed_again_at_the_pin_s_start() {
    let mut puppet = person().plain();
    puppet.move_to(0, "arm.L.wrist", [0.5, 1.3, 0.2]);
    puppet.exactly(0, "arm.L", Operation::pin_until(30));
    sway(&mut puppet);
    puppet.move_to(0, "arm.L.wrist", [0.45, 1.25, 0.2]);
    puppet.turn(15, "arm.L.wrist", Vec3::X, 20.0);
    (0..=30)
        .for_each(|frame| assert_near(puppet.at(frame as f32, "Hand.L"), [0.45, 1.25, 0.2], 1e-5));
    assert!(
        degrees_between(puppet.turn_of(15.0, "Hand.L"), Quat::from_rotation_x(20f32.to_radians()))
            < 0.01
    );
    assert!(degrees_between(puppet.turn_of(14.0, "Hand.L"), puppet.turn_of(15.0, "Hand.L")) < 2.0);
}

#[test]
fn a_pin_that_goes_out_of_reach_is_reported_with_its_frames() {
    for mut puppet in person().every_way() {
        puppet.key(0, "hips", flexor_rig::Ease::Linear);
        puppet.exactly(0, "arm.L", Operation::pin_until(30));
        puppet.exactly(0, "leg.L", Operation::Pin(Pin::until(30).with_pivot(Pivot::Toe)));
        let options = flexor_rig::BakeOptions::default();
        assert_eq!(puppet.shot.bake(&options).unwrap().warnings, []);

        puppet.move_by(30, "hips", [-0.2, -0.1, 0.0]);
        let warnings = puppet.shot.bake(&options).unwrap().warnings;
        let [warning] = &warnings[..] else { panic!("{warnings:?}") };
        let flexor_rig::WarningKind::PinLost { distance, .. } = warning.kind else { panic!() };
        let wrist =
            |frame: u32| puppet.shot.evaluate(frame as f32).handle("arm.L.wrist").unwrap().position;
        let size = puppet.shot.rig().component("arm.L").unwrap().size();
        let off = |frame: u32| wrist(frame).distance(wrist(0));
        assert_eq!(warning.on, "arm.L");
        assert!((distance - off(30)).abs() < 1e-3 * size);
        assert!(off(warning.frame - 1) <= 0.01 * size && off(warning.frame) > 0.01 * size);

        let character = flexor_rig::Character::new(puppet.variant.skeleton.clone());
        let faults = flexor_rig::check_shot(&character, &puppet.shot, 30).faults;
        let lost: Vec<_> = faults.iter().filter(|fault| fault.kind.name() == "pin-lost").collect();
        assert_eq!(lost.len(), 1);
        assert_eq!([lost[0].frame, lost[0].last_frame], [Some(warning.frame), Some(30)]);
    }
}
