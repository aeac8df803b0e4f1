//! Keys over time: eases, loops, moving and deleting keys, and bakes.

use flexor::Vec3;
use flexor_rig::{BakeOptions, Ease, Operation};

use super::fixture::*;
use crate::harness::assert_near;

fn hips_keyed(ease: Ease, keys: &[(u32, [f32; 3])]) -> Puppet {
    let mut puppet = person().plain();
    for &(frame, offset) in keys {
        puppet.move_to(frame, "hips", Vec3::Y * 1.05 + Vec3::from(offset));
        puppet.key(frame, "hips", ease);
    }
    puppet
}

fn velocity(puppet: &Puppet, bone: &str, from: f32) -> Vec3 {
    (puppet.at(from + 0.01, bone) - puppet.at(from, bone)) * 100.0
}

#[test]
fn each_ease_has_its_timing_and_keys_hold_outside() {
    for (ease, fraction) in
        [(Ease::Smooth, smoothstep(0.3)), (Ease::Linear, 0.3), (Ease::Step, 0.0)]
    {
        let puppet = hips_keyed(ease, &[(10, [0.1, 0.0, 0.0]), (20, [0.3, 0.0, 0.0])]);
        let found = [0.0, 13.0, 20.0, 50.0].map(|frame| puppet.at(frame, "Hips").x);
        found
            .into_iter()
            .zip([0.1, 0.1 + 0.2 * fraction, 0.3, 0.3])
            .for_each(|(found, expected)| assert_close(found, expected, 1e-6));
    }
}

#[test]
fn a_spline_flows_through_a_corner_and_never_overshoots() {
    let corner =
        hips_keyed(Ease::Spline, &[(0, [0.0; 3]), (10, [0.2, 0.0, 0.0]), (30, [0.2, 0.0, 0.2])]);
    assert!(velocity(&corner, "Hips", 10.0).length() > 0.005);
    assert_near(velocity(&corner, "Hips", 9.99), velocity(&corner, "Hips", 10.0), 2e-4);

    let steps = [(0, 0.0), (10, 0.29), (20, 0.3), (30, 0.3), (40, 0.1)]
        .map(|(frame, x)| (frame, [x, 0.0, 0.0]));
    let puppet = hips_keyed(Ease::Spline, &steps);
    let xs: Vec<f32> = (0..=80).map(|step| puppet.at(step as f32 / 2.0, "Hips").x).collect();
    assert!(xs[..=60].is_sorted() && xs[60..].iter().rev().is_sorted(), "{xs:?}");
}

#[test]
fn a_spline_flows_through_rotations() {
    let mut puppet = person().plain();
    puppet.key(0, "arm.L", Ease::Smooth);
    puppet.turn(10, "arm.L.shoulder", Vec3::Z, -50.0);
    puppet.turn(25, "arm.L.shoulder", [0.0, -1.0, -1.0], 60.0);
    puppet.key(10, "arm.L", Ease::Spline);
    assert!(velocity(&puppet, "Hand.L", 10.0).length() > 0.02);
    assert_near(velocity(&puppet, "Hand.L", 9.99), velocity(&puppet, "Hand.L", 10.0), 5e-4);
}

#[test]
fn a_loop_ends_as_it_starts_one_stride_on() {
    let stride = Vec3::Z * 0.4;
    let mut puppet = hips_keyed(
        Ease::Spline,
        &[(0, [0.0; 3]), (12, [0.03, -0.05, 0.2]), (24, [0.0, -0.02, 0.4])],
    );
    puppet.exactly(0, "leg.L", Operation::pin_until(6));
    puppet.move_by(12, "leg.L.ankle", [0.0, 0.15, 0.2]);
    puppet.move_to(18, "leg.L.ankle", [0.12, 0.2, 0.37]);
    puppet.exactly(18, "leg.L", Operation::pin_until(24));
    puppet.key(0, "leg.R", Ease::Smooth);
    puppet.move_by(24, "leg.R.ankle", [0.0, 0.0, 0.3]);
    puppet.key(0, "arm.L", Ease::Smooth);
    puppet.turn(12, "arm.L.shoulder", Vec3::Y, 30.0);
    puppet.turn(24, "arm.L.shoulder", Vec3::Y, -10.0);
    puppet.key(4, "arm.R", Ease::Smooth);
    puppet.turn(16, "arm.R.shoulder", Vec3::Z, 30.0);
    assert_eq!(puppet.shot.set_looping(true).unwrap(), []);
    let assert_seamless = |puppet: &Puppet| {
        let body = 1..puppet.bone("Sword").index();
        let carried: Vec<Vec3> =
            puppet.joints(0.0)[body.clone()].iter().map(|joint| *joint + stride).collect();
        assert_same(&puppet.joints(24.0)[body], &carried, 2e-5);
    };
    assert_seamless(&puppet);
    assert_near(puppet.at(19.0, "Foot.L"), [0.1, 0.2, 0.4], 1e-5);
    assert!(velocity(&puppet, "Hips", 0.0).z > 0.01);
    assert_near(velocity(&puppet, "Hips", 23.99), velocity(&puppet, "Hips", 0.0), 2e-4);
    for frame in [0, 24] {
        puppet.turn(frame, "arm.L.elbow", Vec3::Y, -20.0);
        assert_seamless(&puppet);
    }
    assert_close(puppet.bend(0.0, ["UpperArm.L", "Forearm.L", "Hand.L"]), 40.0, 0.01);
}

#[test]
fn keys_move_and_go() {
    let mut puppet =
        hips_keyed(Ease::Linear, &[(0, [0.0; 3]), (10, [0.2, 0.0, 0.0]), (20, [0.0; 3])]);
    puppet.exactly(10, "hips", Operation::MoveKey(4));
    assert_close(puppet.at(2.0, "Hips").x, 0.1, 1e-6);
    assert!(puppet.shot.apply(&puppet.edit(4, "hips", Operation::MoveKey(20))).is_err());
    puppet.exactly(4, "pose", Operation::DeleteKey);
    assert_eq!(puppet.at(2.0, "Hips").x, 0.0);
    [0, 20].into_iter().for_each(|frame| puppet.exactly(frame, "hips", Operation::DeleteKey));
    assert!(puppet.shot.keys().is_empty());
}

#[test]
fn a_typed_channel_leads_and_the_other_description_follows() {
    let mut puppet = person().plain();
    puppet.set(0, "leg.L", "goal.y", 0.2);
    assert_near(puppet.at(0.0, "Shin.L"), [0.1, 0.7, 0.4], 1e-5);
    puppet.set(0, "leg.L", "knee.rotate.z", 0.0);
    assert_close(
        puppet.bend(0.0, ["Thigh.L", "Shin.L", "Foot.L"]),
        2.0 * 0.6f32.asin().to_degrees(),
        0.01,
    );
    assert_eq!(puppet.shot.channels(0.0).get("leg.L", "path"), Some(1.0));
}

#[test]
fn a_bake_includes_its_last_key_and_never_retimes() {
    let mut puppet = hips_keyed(Ease::Linear, &[(0, [0.0; 3]), (30, [0.25, 0.0, 0.0])]);
    puppet.shot.set_fps(25.0).unwrap();
    let mut options = BakeOptions::default();
    for (fps, seconds, frames) in
        [(None, None, 26), (Some(60.0), None, 61), (Some(2.5), None, 4), (None, Some(0.0), 1)]
    {
        options.fps = fps;
        options.seconds = seconds;
        let baked = puppet.shot.bake(&options).unwrap();
        let mut pose = puppet.variant.skeleton.rest_pose();
        baked.clip.sample(0.4, &mut pose);
        assert_eq!(baked.frames, frames);
        assert_close(
            pose[puppet.bone("Hips")].translation.x,
            if frames > 1 { 0.1 } else { 0.0 },
            1e-6,
        );
    }
    options.seconds = Some(1e9);
    assert!(puppet.shot.bake(&options).is_err());
}

#[test]
fn a_bake_holds_every_frame_however_threads_share_them() {
    // The hips leave rest late and come back, so some runs of frames have no curve for them.
    let keys = [(1040, [0.0; 3]), (1050, [0.1, -0.1, 0.0]), (1060, [0.0; 3]), (1200, [0.0; 3])];
    let puppet = hips_keyed(Ease::Smooth, &keys);
    let [alone, shared] = [1, 5].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| puppet.shot.bake(&BakeOptions::default())).unwrap().clip
    });
    assert!(alone == shared);
    let hips = puppet.bone("Hips");
    let track = shared.tracks().iter().find(|track| track.bone == hips).unwrap();
    let baked = track.translation.as_ref().unwrap().values();
    assert_eq!(baked.len(), 1201);
    for frame in [0, 1023, 1024, 1040, 1045, 1050, 1059, 1071, 1072, 1200] {
        assert_eq!(baked[frame], puppet.shot.pose(frame as f32)[hips].translation, "{frame}");
    }
}
