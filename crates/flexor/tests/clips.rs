//! Curves, clips and skins.

use std::f32::consts::FRAC_PI_2;

use flexor::glam::DQuat;
use flexor::{
    Affine3A, Bone, Clip, Curve, Influences, Interpolation, ModelPose, Quat, Skin, Track,
    Transform, Vec3,
};

use crate::harness::*;

#[test]
fn step_and_linear_curves_hold_their_ends() {
    let curve = |interpolation| {
        Curve::new(
            interpolation,
            [1.0, 2.0, 2.0, 4.0],
            [0.0, 1.0, 5.0, 7.0].map(Vec3::splat).to_vec(),
        )
        .unwrap()
    };
    for (time, step, linear) in [
        (-9.0, 0.0, 0.0),
        (1.5, 0.0, 0.5),
        (2.0, 5.0, 5.0),
        (3.0, 5.0, 6.0),
        (9.0, 7.0, 7.0),
        (f32::NAN, 0.0, 0.0),
    ] {
        assert_eq!(curve(Interpolation::Step).sample(time).x, step);
        assert_eq!(curve(Interpolation::Linear).sample(time).x, linear);
    }
}

#[test]
fn a_cubic_curve_reproduces_a_cubic() {
    let value = |t: f32| t * t * t - 2.0 * t;
    let slope = |t: f32| 3.0 * t * t - 2.0;
    let times = [0.0, 0.5, 2.0];
    let values = times.iter().flat_map(|&t| [slope(t), value(t), slope(t)].map(Vec3::splat));
    let curve = Curve::new(Interpolation::Cubic, times, values.collect()).unwrap();
    for time in (0..=20).map(|step| step as f32 / 10.0) {
        assert_near(curve.sample(time), Vec3::splat(value(time)), 1e-5);
    }
}

#[test]
fn rotation_keys_that_change_sign_go_the_short_way_at_an_even_speed() {
    let keys = vec![Quat::IDENTITY, Quat::from_rotation_z(2.4) * -3.0];
    let curve = Curve::new(Interpolation::Linear, [0.0, 1.0], keys).unwrap();
    for time in [0.1, 0.25, 0.5, 0.9] {
        assert_near(
            curve.sample(time) * Vec3::X,
            Quat::from_rotation_z(2.4 * time) * Vec3::X,
            1e-5,
        );
    }
}

#[test]
fn a_bad_curve_is_refused_by_key() {
    let build = |times: &[f32], values: &[Vec3]| {
        Curve::new(Interpolation::Linear, times, values.to_vec()).unwrap_err().to_string()
    };
    assert_eq!(build(&[], &[]), "a curve has no keys");
    assert_eq!(build(&[0.0], &[]), "a curve's values: expected 1, found 0");
    assert_eq!(build(&[1.0, 0.0], &[Vec3::X; 2]), "key 1 is earlier than the key before it");
    assert_eq!(build(&[0.0, 1.0], &[Vec3::X, Vec3::NAN]), "the value of key 1 is not finite");
}

#[test]
fn a_clip_writes_only_what_it_animates() {
    let track = |bone| {
        let mut track = Track::new(Bone::new(bone));
        track.scale =
            Curve::new(Interpolation::Linear, [0.0, 2.0], vec![Vec3::ONE, Vec3::splat(3.0)]).ok();
        track
    };
    let clip = Clip::new("grow", vec![track(1), track(40)]);
    let mut pose = leg().rest_pose();
    clip.sample(1.0, &mut pose);
    let mut expected = leg().rest_pose();
    expected[1].scale = Vec3::splat(2.0);
    assert_eq!(pose, expected);
    assert_eq!([clip.clone().lasting(1.0).seconds(), clip.lasting(5.0).seconds()], [2.0, 5.0]);
}

#[test]
fn vertices_follow_their_joints_by_weight() {
    let figure = straight_leg();
    let joints = vec![Bone::new(0), Bone::new(1)];
    let binds = joints.iter().map(|&joint| ModelPose::rest(&figure)[joint].inverse()).collect();
    let skin = Skin::new(&figure, joints, binds).unwrap();
    let mut pose = figure.rest_pose();
    pose[1].rotation = Quat::from_rotation_x(FRAC_PI_2);
    let matrices: Vec<_> = skin.matrices(&ModelPose::new(&figure, &pose)).collect();

    let influences =
        Influences::new(2, vec![0, 1, 0, 1, 0, 1], vec![0.0, 1.0, 3.0, 3.0, 0.0, 0.0]).unwrap();
    let mut positions = [Vec3::NAN; 3];
    let mut normals = [Vec3::NAN; 3];
    let mut alone = [Vec3::NAN; 3];
    influences.skin_vertices(
        &matrices,
        (&[Vec3::ZERO; 3], &[Vec3::Z; 3]),
        (&mut positions, &mut normals),
    );
    influences.skin_positions(&matrices, &[Vec3::ZERO; 3], &mut alone);
    assert_near(positions[0], [0.0, 0.5, -0.5], 1e-6);
    assert_near(positions[1], [0.0, 0.25, -0.25], 1e-6);
    assert_near(normals[0], -Vec3::Y, 1e-6);
    assert_eq!((positions[2], alone), (Vec3::ZERO, positions));

    let negative = Influences::new(1, vec![0, 0], vec![1.0, -1.0]).unwrap_err();
    assert_eq!(negative.to_string(), "a skin weight of vertex 1 is negative or not finite");
}

#[test]
fn turns_between_keys_are_even_at_every_angle() {
    let mut random = Random::new(21);
    for case in 0..2000 {
        let from = random.rotation(3.0);
        let axis = random.direction();
        // Both sides of 36 degrees, where the series gives way to trigonometry.
        let angle = random.between(0.0, [0.7, 3.1][case % 2]);
        let t = random.between(0.0, 1.0);
        let to = from * Quat::from_axis_angle(axis, angle) * [1.0, 1.0, -1.0][case % 3];
        let curve = Curve::new(Interpolation::Linear, [0.0, 1.0], vec![from, to]).unwrap();
        let exact = from.as_dquat() * DQuat::from_axis_angle(axis.into(), f64::from(angle * t));
        assert!(curve.sample(t).as_dquat().abs_diff_eq(exact, 5e-7), "{angle} radians at {t}");
    }
}

#[test]
fn a_clip_finds_every_time_among_crowded_and_repeated_keys() {
    let times = [-1.0, 0.0, 0.0, 1e-6, 2e-6, 3e-6, 0.5, 0.5, 0.5, 7.0, 7.01, 900.0];
    let values = (0..times.len()).map(|key| Vec3::X * key as f32).collect();
    let track = |values| {
        let mut track = Track::new(Bone::new(0));
        track.translation = Curve::new(Interpolation::Step, times, values).ok();
        track
    };
    // Of two tracks for one bone, the later counts.
    let clip = Clip::new("", vec![track(vec![Vec3::Y; times.len()]), track(values)]);
    let near_keys = times.into_iter().flat_map(|time: f32| [time.next_down(), time, time + 0.2]);
    for time in near_keys.chain([f32::NEG_INFINITY, f32::INFINITY, f32::NAN]) {
        let mut pose = vec![Transform::IDENTITY];
        clip.sample(time, &mut pose);
        let key = times.iter().rposition(|&key_time| key_time <= time).unwrap_or(0);
        assert_eq!(pose[0].translation, Vec3::X * key as f32, "at {time}");
    }
}

#[test]
fn four_weights_skin_alike_with_few_joints_and_many() {
    for count in [4_u16, 256, 300] {
        let moved = |joint: u16| Affine3A::from_translation(Vec3::X * f32::from(joint));
        // The last joint has no matrix, and the last vertex no weight.
        let matrices: Vec<_> = (0..count - 1).map(moved).collect();
        let joints = [0, 1, count - 2, count - 1].repeat(2);
        let influences = Influences::new(4, joints, [[1.0; 4], [0.0; 4]].concat()).unwrap();
        let mut posed = [Vec3::ZERO; 2];
        influences.skin_positions(&matrices, &[Vec3::Y; 2], &mut posed);
        assert_eq!(posed, [Vec3::new(f32::from(count - 1) / 4.0, 1.0, 0.0), Vec3::Y]);
    }
}

#[test]
fn snapping_takes_out_rounding_and_keeps_motion() {
    use Interpolation::{Cubic, Linear};

    let skeleton = leg();
    let knee = skeleton.rest()[1].translation;
    let still = Vec3::ZERO;
    // The knee is 0.5 from the hip, so 1e-3 of that is half a millimetre.
    let off = |by: f32| knee + Vec3::X * by;
    for (kind, keys, is_rounding) in [
        (Linear, vec![off(4e-4), off(-1e-6)], true),
        (Linear, vec![off(0.0), off(6e-4)], false),
        (Cubic, vec![still, off(1e-6), Vec3::X * 1e-5, still, knee, still], true),
        (Cubic, vec![still, knee, Vec3::X * 0.01, still, knee, still], false),
    ] {
        let mut track = Track::new(Bone::new(1));
        track.translation = Curve::new(kind, [0.0, 2.0], keys).ok();
        track.scale = Curve::new(Linear, [0.0, 1.0], vec![Vec3::splat(1.000_01), Vec3::ONE]).ok();
        let mut stray = track.clone();
        stray.bone = Bone::new(99);
        let clip = Clip::new("walk", vec![track, stray]).with_frame_rate(24.0);
        let snapped = clip.clone().snapped_to_rest(&skeleton, 1e-3);
        assert_eq!(
            (snapped.name(), snapped.seconds(), snapped.frame_rate()),
            ("walk", 2.0, Some(24.0))
        );
        assert_eq!(clip.clone().snapped_to_rest(&skeleton, f32::NAN), clip);

        let [before, after] = [clip, snapped].map(|clip| {
            let mut pose = skeleton.rest_pose();
            pose[1] = Transform::at([9.0; 3]).with_scale([9.0; 3]);
            clip.sample(0.7, &mut pose);
            pose[1]
        });
        assert!(before.translation != knee && before.scale != Vec3::ONE);
        assert_eq!(after.translation, if is_rounding { knee } else { before.translation });
        assert_eq!(after.scale, Vec3::ONE);
    }
}
