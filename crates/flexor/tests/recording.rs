//! The pose recorder, and the measure of uneven scale.

use flexor::even_scale::{EVEN, is_even, unevenness};
use flexor::{Bone, Pose, PoseRecorder, Quat, Skeleton, Transform, Vec3};

const ROOT: Bone = Bone::new(0);
const CHILD: Bone = Bone::new(1);

fn skeleton() -> Skeleton {
    Skeleton::new(&[None, Some(0), Some(1)], &[Transform::at(Vec3::X); 3]).unwrap()
}

/// The root rises from frame 3 on. The child turns on frames 1 and 2 only, stored with either sign.
fn pose(skeleton: &Skeleton, frame: usize) -> Pose {
    let mut pose = skeleton.rest_pose();
    pose[ROOT].translation.y = frame.saturating_sub(2) as f32;
    match frame {
        1 => pose[CHILD].rotation = Quat::from_rotation_z(0.5),
        2 => pose[CHILD].rotation = -Quat::from_rotation_z(1.0),
        _ => {}
    }
    pose
}

#[test]
fn only_what_leaves_rest_or_is_asked_for_gets_a_curve() {
    let skeleton = skeleton();
    let mut recorder = PoseRecorder::new(&skeleton).with_scale_curve(CHILD);
    (0..5).for_each(|frame| recorder.record(&pose(&skeleton, frame)));
    let clip = recorder.into_clip("rise", 2.0).unwrap();
    assert_eq!(clip.seconds(), 2.0);
    assert_eq!(clip.frame_rate(), Some(2.0));

    let [root, child] = clip.tracks() else { panic!("two bones move") };
    let heights: Vec<f32> =
        root.translation.as_ref().unwrap().values().iter().map(|key| key.y).collect();
    assert_eq!(heights, [0.0, 0.0, 0.0, 1.0, 2.0]);
    assert!(root.rotation.is_none() && root.scale.is_none() && child.translation.is_none());
    assert_eq!(child.scale.as_ref().unwrap().values(), [Vec3::ONE; 5]);
    assert_eq!(child.rotation.as_ref().unwrap().values()[2], Quat::from_rotation_z(1.0));
}

#[test]
fn a_recording_in_two_parts_is_the_same_wherever_it_is_cut() {
    let skeleton = skeleton();
    let record = |frames: std::ops::Range<usize>| {
        let mut recorder = PoseRecorder::new(&skeleton);
        frames.for_each(|frame| recorder.record(&pose(&skeleton, frame)));
        recorder
    };
    let whole = record(0..6).into_clip("", 30.0).unwrap();
    for cut in 0..=6 {
        let mut joined = record(0..cut);
        joined.append(record(cut..6));
        assert_eq!(joined.into_clip("", 30.0).unwrap(), whole, "cut at {cut}");
    }
}

#[test]
fn unevenness_is_the_spread_of_the_axes_over_the_least() {
    assert_eq!(unevenness(Vec3::new(2.0, 3.0, 2.5)), 0.5);
    assert_eq!(unevenness(Vec3::splat(-2.0)), 0.0);
    assert_eq!(unevenness(Vec3::new(-1.0, 1.0, 1.0)), 2.0);
    for unit in [0.01, 1.0, 100.0] {
        assert!(is_even(Vec3::new(1.0, 1.000_05, 1.0) * unit, EVEN));
        assert!(!is_even(Vec3::new(1.0, 1.000_2, 1.0) * unit, EVEN));
    }
}
