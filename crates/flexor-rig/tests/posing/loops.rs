//! A loop is a way of reading keys.

use flexor::Vec3;
use flexor_rig::{BakeOptions, Channels, Ease, Mix, Operation, ShotSampler, WarningKind};

use super::fixture::*;
use crate::harness::assert_near;

const STRIDE: Vec3 = Vec3::new(0.0, 0.0, 0.3);

/// 24 frames in which the hips travel. The keys of the arm and of the head end sooner, and the right
/// leg has none.
fn stepping(mix: Mix) -> Puppet {
    let mut puppet = person().with_mix(mix).plain();
    puppet.key(0, "hips", Ease::Spline);
    puppet.move_by(24, "hips", STRIDE);
    puppet.exactly(0, "leg.L", Operation::pin_until(6));
    puppet.move_by(12, "leg.L.ankle", [0.0, 0.15, 0.2]);
    puppet.key(0, "arm.L", Ease::Smooth);
    puppet.turn(16, "arm.L.elbow", Vec3::Y, -60.0);
    puppet.key(0, "head", Ease::Smooth);
    puppet.turn(10, "head.head", Vec3::Y, 30.0);
    puppet
}

#[track_caller]
fn assert_carried(puppet: &Puppet, from: f32, to: f32, travel: Vec3) {
    let body = 1..puppet.bone("Sword").index();
    let carried: Vec<Vec3> = puppet.joints(from).iter().map(|joint| *joint + travel).collect();
    assert_same(&puppet.joints(to)[body.clone()], &carried[body], 5e-5);
}

#[test]
fn it_closes_for_every_component_and_rewrites_no_key() {
    for mix in [Mix::Synced, Mix::FkOnIk, Mix::IkOnFk] {
        let mut puppet = stepping(mix);
        let open = puppet.shot.clone();
        let turned = puppet.turn_of(10.0, "Head");
        puppet.shot.set_looping(true).unwrap();
        assert!(puppet.shot.keys() == open.keys());
        assert_eq!(puppet.shot.key_marks("head").len(), 2);
        assert_eq!(puppet.turn_of(10.0, "Head"), turned);
        assert_carried(&puppet, 0.0, 24.0, STRIDE);
        assert!(largest_step(&puppet, 0.0, 48.0, 480) < 0.01);
        puppet.shot.set_looping(false).unwrap();
        assert!((0..30).all(|frame| puppet.shot.pose(frame as f32) == open.pose(frame as f32)));
    }
}

#[test]
fn it_plays_on_with_its_travel_from_keys_or_from_a_clip() {
    let mut keyed = stepping(Mix::Synced);
    keyed.shot.set_looping(true).unwrap();
    let mut over_clip = person().plain();
    over_clip.shot.set_base(Some(keyed.shot.bake(&BakeOptions::default()).unwrap().clip));
    over_clip.exactly(2, "leg.L", Operation::pin_until(5));
    over_clip.move_by(9, "arm.R.wrist", [0.1, 0.1, 0.0]);
    over_clip.shot.set_looping(true).unwrap();
    for puppet in [&keyed, &over_clip] {
        for (frame, laps) in [(3.0, 1.0), (13.5, 2.0), (24.0, 1.0), (0.0, 10.0)] {
            assert_carried(puppet, frame, frame + 24.0 * laps, STRIDE * laps);
        }
    }
    let mut channels = Channels::new(keyed.shot.rig());
    ShotSampler::new(&keyed.shot).sample(51.0, &mut channels);
    let pose = channels.evaluate(&keyed.variant.skeleton.rest_pose()).unwrap();
    assert_same(&keyed.variant.positions(pose.pose()), &keyed.joints(51.0), 1e-5);
}

#[test]
fn edits_in_a_loop_start_from_what_is_seen_and_keep_it_closed() {
    let mut puppet = stepping(Mix::Synced);
    puppet.shot.set_looping(true).unwrap();
    let start = puppet.joints(0.0);
    // The arm is on its way back here, as it would not be with the loop off.
    let hand = puppet.at(21.0, "Hand.L");
    puppet.move_by(21, "arm.L.wrist", [-0.05, 0.0, 0.0]);
    assert_near(puppet.at(21.0, "Hand.L"), hand - Vec3::X * 0.05, 1e-5);
    puppet.exactly(21, "arm.L", Operation::DeleteKey);
    puppet.exactly(16, "arm.L", Operation::DeleteKey);
    assert_same(&puppet.joints(0.0), &start, 1e-6);

    puppet.move_by(24, "leg.R.ankle", [-0.1, 0.1, 0.0]);
    assert_near(puppet.at(0.0, "Foot.R"), [-0.2, 0.3, 0.0], 1e-5);
    assert_carried(&puppet, 0.0, 24.0, STRIDE);
    puppet.move_by(24, "hips", [0.0, -0.05, 0.1]);
    assert_near(puppet.at(0.0, "Hips"), [0.0, 1.0, 0.0], 1e-5);
    assert_carried(&puppet, 0.0, 24.0, STRIDE + Vec3::Z * 0.1);
}

#[test]
fn a_key_past_the_end_makes_it_longer_and_says_that_it_is_not_yet_seen() {
    let mut puppet = stepping(Mix::Synced);
    puppet.shot.set_looping(true).unwrap();
    let warnings = puppet.apply(30, "arm.R.shoulder", Operation::rotate_by(Vec3::Z, 40.0));
    assert_eq!(warnings, []);
    let warnings = puppet.apply(36, "arm.R.shoulder", Operation::rotate_by(Vec3::Z, 40.0));
    assert_eq!(warnings[0].kind, WarningKind::LastKeyReplaced);
    assert_carried(&puppet, 0.0, 36.0, STRIDE);
    puppet.key(48, "hips", Ease::Smooth);
    let turned = flexor::Quat::from_rotation_z(80_f32.to_radians());
    assert!(degrees_between(puppet.turn_of(36.0, "UpperArm.R"), turned) < 0.01);
}

#[test]
fn hips_whose_keys_end_early_come_back_unless_a_foot_went_with_them() {
    let mut puppet = person().plain();
    puppet.key(0, "pose", Ease::Smooth);
    puppet.move_by(15, "hips", STRIDE);
    puppet.key(30, "head", Ease::Smooth);
    puppet.shot.set_looping(true).unwrap();
    assert_carried(&puppet, 0.0, 90.0, Vec3::ZERO);

    puppet.shot.set_looping(false).unwrap();
    puppet.move_by(15, "leg.L.ankle", STRIDE);
    puppet.shot.set_looping(true).unwrap();
    assert_carried(&puppet, 0.0, 90.0, STRIDE * 3.0);
}

#[test]
fn a_root_that_turns_plays_every_lap_alike() {
    let mut puppet = stepping(Mix::Synced);
    puppet.key(0, "root", Ease::Smooth);
    puppet.turn(12, "root", Vec3::Y, 60.0);
    puppet.shot.set_looping(true).unwrap();
    for frame in [3.0, 12.0, 20.0] {
        assert_carried(&puppet, frame, frame + 48.0, STRIDE * 2.0);
    }
}
