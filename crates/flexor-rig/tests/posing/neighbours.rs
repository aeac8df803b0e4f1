//! An edit leaves other keyed frames alone, and makes no end jump.

use flexor::{Quat, Vec3};
use flexor_rig::{Ease, Mix, Operation, WarningKind};

use super::fixture::*;
use crate::harness::assert_near;

#[test]
fn an_edit_before_a_switch_of_space_leaves_a_keyed_frame_after_it() {
    let mut puppet = person().plain();
    puppet.key(60, "pose", Ease::Smooth);
    puppet.space(24, "leg.R", "parent");
    let keyed = puppet.joints(60.0);
    puppet.turn(18, "hips", Vec3::X, 20.0);
    assert_same(&puppet.joints(60.0), &keyed, 1e-5);
    assert!(largest_step(&puppet, 0.0, 60.0, 600) < 0.003);
}

#[test]
fn keying_what_a_hand_follows_does_not_move_the_hand() {
    for keyed in ["pose", "spine"] {
        let mut puppet = person().plain();
        puppet.key(60, "pose", Ease::Smooth);
        puppet.move_by(30, "spine.tip", [0.15, -0.05, -0.03]);
        puppet.move_to(30, "arm.R.wrist", [-0.3, 1.3, 0.3]);
        puppet.space(48, "arm.R", "bone:Head");
        let seen = puppet.joints(54.0);
        puppet.key(54, keyed, Ease::Smooth);
        assert_same(&puppet.joints(54.0), &seen, 1e-4);
    }
}

#[test]
fn a_pull_leaves_each_key_of_the_limb_where_it_was() {
    for body_moves in [false, true] {
        let mut puppet = person().plain();
        puppet.key(0, "pose", Ease::Smooth);
        if body_moves {
            puppet.move_by(40, "hips", [0.0, -0.1, 0.1]);
        }
        let frames = [5, 10, 30, 35];
        frames.into_iter().for_each(|frame| puppet.move_to(frame, "arm.R.wrist", [-0.4, 1.2, 0.2]));
        let keyed = frames.map(|frame| puppet.joints(frame as f32));
        let pull = puppet.edit(20, "arm.R.wrist", Operation::MoveTo(Vec3::new(-0.95, 1.2, 0.13)));
        puppet.shot.apply(&pull.with_pull(true)).unwrap();
        assert_near(puppet.at(20.0, "Hand.R"), [-0.95, 1.2, 0.13], 1e-4);
        for (frame, keyed) in frames.into_iter().zip(keyed) {
            assert_same(&puppet.joints(frame as f32), &keyed, 1e-4);
        }
    }
}

#[test]
fn a_layered_turn_outside_a_pin_is_exact() {
    for mix in [Mix::FkOnIk, Mix::IkOnFk] {
        let mut puppet = person().with_mix(mix).plain();
        puppet.exactly(12, "arm.R", Operation::pin_until(30));
        puppet.turn(48, "arm.R.elbow", Vec3::Y, 30.0);
        let turned = Quat::from_rotation_y(30_f32.to_radians());
        assert!(degrees_between(puppet.turn_of(48.0, "Forearm.R"), turned) < 0.05);
    }
}

#[test]
fn a_move_in_a_pin_eases_and_leaves_no_key_in_the_way_of_the_next() {
    let mut puppet = person().plain();
    puppet.exactly(0, "leg.R", Operation::pin_until(40));
    for (frame, offset) in [(30, [0.0, 0.3, 0.2]), (22, [0.0, 0.2, -0.2])] {
        let warnings = puppet.apply(frame, "leg.R.ankle", Operation::MoveBy(offset.into()));
        let WarningKind::PinShortened { until, .. } = warnings[0].kind else { panic!() };
        assert_near(puppet.at(until as f32, "Foot.R"), [-0.1, 0.2, 0.0], 1e-5);
        assert!(largest_step(&puppet, 0.0, 40.0, 40) < 0.11);
    }
    let frames: Vec<u32> = puppet.shot.key_marks("leg.R").iter().map(|key| key.frame).collect();
    assert_eq!(frames, [0, 22, 30, 40]);
}

#[test]
fn a_pin_that_ends_where_another_starts_lets_go_in_time() {
    let mut puppet = person().plain();
    puppet.move_to(0, "arm.L.wrist", [0.5, 1.3, 0.1]);
    puppet.exactly(20, "arm.L", Operation::pin_until(30));
    puppet.move_by(5, "arm.L.wrist", [-0.1, 0.3, 0.2]);
    let warnings = puppet.apply(5, "arm.L", Operation::pin_until(20));
    assert!(matches!(warnings[0].kind, WarningKind::PinShortened { .. }));
    assert_near(puppet.at(8.0, "Hand.L"), [0.4, 1.6, 0.3], 1e-5);
    assert_near(puppet.at(20.0, "Hand.L"), [0.5, 1.3, 0.1], 1e-5);
    assert!(largest_step(&puppet, 5.0, 30.0, 25) < 0.08);
}

#[test]
fn switching_a_space_back_restores_the_arcs_and_a_later_switch() {
    let mut puppet = person().plain();
    puppet.key(0, "hips", Ease::Smooth);
    puppet.move_by(40, "hips", [0.1, -0.1, 0.0]);
    puppet.key(0, "arm.L", Ease::Smooth);
    puppet.turn(10, "arm.L.shoulder", Vec3::Y, -30.0);
    puppet.turn(20, "arm.L.shoulder", Vec3::Z, -70.0);
    puppet.space(30, "arm.L", "world");
    let motion = |puppet: &Puppet| -> Vec<Vec3> {
        (0..=40).flat_map(|frame| puppet.joints(frame as f32)).collect()
    };
    let before = motion(&puppet);
    puppet.space(10, "arm.L", "world");
    puppet.space(10, "arm.L", "parent");
    assert_same(&motion(&puppet), &before, 1e-5);
}

#[test]
fn a_pin_that_ends_just_before_a_far_key_says_that_the_end_must_rush() {
    let mut puppet = person().plain();
    puppet.key(0, "leg.R", Ease::Smooth);
    puppet.move_by(20, "leg.R.ankle", [0.0, 0.3, 0.4]);
    puppet.exactly(0, "leg.R", Operation::pin_until(10));
    let warnings = puppet.apply(0, "leg.R", Operation::pin_until(19));
    let WarningKind::Hurried { distance, key: 20, .. } = warnings[0].kind else { panic!() };
    assert_close(distance, 0.5, 1e-4);
}
