//! A change of frame rate keeps keys and pins at their times.

use flexor::Vec3;
use flexor_rig::{Ease, Operation};

use super::fixture::*;
use crate::harness::assert_near;

/// At 120 frames a second over a clip, with keys and pins that are closer than a 30th of a second.
fn dense() -> Puppet {
    let mut puppet = person().plain();
    puppet.shot.set_fps(120.0).unwrap();
    puppet.play_noise(4);
    for frame in [1, 2, 3, 41, 42, 90] {
        puppet.move_by(frame, "hips", [0.0, -0.002, 0.001]);
    }
    puppet.exactly(9, "leg.L", Operation::pin_until(22));
    puppet.exactly(22, "leg.L", Operation::pin_until(23));
    puppet.space(61, "arm.L", "hips");
    puppet
}

#[test]
fn the_motion_stays_and_changing_back_is_exact() {
    let original = dense();
    let mut puppet = dense();
    for fps in [30.0, 29.97, 1.0, 1000.0, 120.0] {
        puppet.shot.set_fps(fps).unwrap();
        assert_close(puppet.shot.seconds(), 1.0, 1e-6);
        for frame in (0..120).step_by(7).map(|frame| frame as f32) {
            assert_same(&puppet.joints(frame * fps / 120.0), &original.joints(frame), 2e-5);
        }
    }
    assert!(puppet.shot.keys() == original.shot.keys());
}

#[test]
fn keys_between_frames_are_shown_and_edited_on_the_nearest() {
    let mut puppet = dense();
    puppet.shot.set_fps(30.0).unwrap();
    let marks = |puppet: &Puppet| -> Vec<u32> {
        puppet.shot.key_marks("hips").iter().map(|key| key.frame).collect()
    };
    assert_eq!(marks(&puppet), [0, 1, 10, 11, 23]);
    puppet.exactly(1, "hips", Operation::DeleteKey);
    puppet.exactly(23, "hips", Operation::MoveKey(20));
    assert_eq!(marks(&puppet), [0, 10, 11, 20]);
    puppet.exactly(2, "leg.L", Operation::Unpin);
    assert_eq!(puppet.shot.pin_marks("leg.L").len(), 1);
}

#[test]
fn a_new_pose_replaces_the_key_that_is_shown_on_its_frame() {
    let mut puppet = person().plain();
    puppet.key(0, "hips", Ease::Smooth);
    puppet.move_by(100, "hips", [0.1, 0.0, 0.0]);
    puppet.shot.set_fps(30.05).unwrap();
    puppet.move_to(100, "hips", [0.0, 0.9, 0.0]);
    assert_near(puppet.at(101.0, "Hips"), Vec3::Y * 0.9, 1e-6);
}

#[test]
fn a_rate_that_would_number_a_key_too_high_is_refused() {
    let mut puppet = person().plain();
    puppet.key(1_000_000, "hips", Ease::Smooth);
    assert!(puppet.shot.set_fps(1000.0).is_err());
    assert_eq!((puppet.shot.fps(), puppet.shot.last_key()), (30.0, Some(1_000_000)));
}
