//! A hinge keeps the side that it was keyed on.

use flexor::{Clip, Curve, Interpolation, ModelPose, Quat, Track, Vec3};
use flexor_rig::{Channels, Ease, Mix, ShotSampler};

use super::fixture::*;

const LEG: [&str; 3] = ["Thigh.L", "Shin.L", "Foot.L"];

/// A straight leg whose knee bends by each of these degrees in turn, ten frames apart.
fn bending(mix: Mix, degrees: [f32; 3]) -> Puppet {
    let mut puppet = person_with_knee([0.1, 0.6, 0.0]).with_mix(mix).plain();
    let bends = degrees.map(|degrees| Quat::from_rotation_x(degrees.to_radians()));
    let mut track = Track::new(puppet.bone("Shin.L"));
    let times = [0.0, 1.0 / 3.0, 2.0 / 3.0];
    track.rotation = Some(Curve::new(Interpolation::Linear, times, bends.to_vec()).unwrap());
    puppet.shot.set_base(Some(Clip::new("bend", vec![track])));
    puppet
}

/// How far the foot is on the side of the thigh that a knee bends it to.
fn forward_bend(puppet: &Puppet, frame: f32) -> f32 {
    let [hip, knee, foot] = LEG.map(|bone| puppet.at(frame, bone));
    (knee - hip).cross(foot - knee).dot(puppet.turn_of(frame, "Thigh.L") * Vec3::X)
}

fn frames() -> impl Iterator<Item = f32> {
    (0..=80).map(|quarter| quarter as f32 / 4.0)
}

#[test]
fn an_offset_stops_at_straight_and_just_short_of_shut() {
    for mix in [Mix::Synced, Mix::FkOnIk, Mix::IkOnFk] {
        for (clip, offset, limit) in
            [([70.0, 10.0, 70.0], -50.0, 0.0), ([60.0, 160.0, 60.0], 50.0, 179.5)]
        {
            let mut puppet = bending(mix, clip);
            if mix == Mix::Synced {
                puppet.set(0, "leg.L", "path", 0.0);
            }
            puppet.turn(0, "leg.L.knee", Vec3::X, offset);
            assert_close(puppet.bend(0.0, LEG), clip[0] + offset, 0.01);
            assert_close(puppet.bend(10.0, LEG), limit, 0.2);
            assert!(frames().all(|frame| forward_bend(&puppet, frame) > -1e-4), "{mix:?}");
        }
    }
}

#[test]
fn a_nudged_foot_keeps_its_offset_and_its_knee_forward() {
    for (clip, nudge) in
        [([80.0, 8.0, 80.0], [0.0, -0.07, -0.1]), ([130.0, 170.0, 130.0], [0.0, 0.1, 0.2])]
    {
        let unedited = bending(Mix::Synced, clip);
        let mut puppet = bending(Mix::Synced, clip);
        puppet.move_by(0, "leg.L.ankle", nudge);
        for frame in frames() {
            let goal = unedited.at(frame, "Foot.L") + Vec3::from(nudge);
            let hip = puppet.at(frame, "Thigh.L");
            let reached = hip + (goal - hip).clamp_length_max(0.8);
            assert!(puppet.at(frame, "Foot.L").distance(reached) < 1e-4);
            assert!(forward_bend(&puppet, frame) > -1e-4, "at {frame}");
            assert_close(puppet.at(frame, "Shin.L").x, 0.1, 1e-4);
        }
    }
}

/// As a crowd does, whose one shot was keyed with no clip.
#[test]
fn a_key_made_at_rest_does_not_fold_a_clips_knee_through_shut() {
    for (mix, path) in [(Mix::Synced, 1.0), (Mix::Synced, 0.0), (Mix::IkOnFk, 1.0)] {
        let mut puppet = bending(mix, [20.0, 170.0, 20.0]);
        let clip = puppet.shot.base().unwrap().clone();
        puppet.shot.set_base(None);
        if mix == Mix::Synced {
            puppet.set(0, "leg.L", "path", path);
        }
        puppet.turn(0, "leg.L.knee", Vec3::X, 70.0);
        let skeleton = puppet.shot.rig().skeleton();
        let mut channels = Channels::new(puppet.shot.rig());
        ShotSampler::new(&puppet.shot).sample(0.0, &mut channels);

        for frame in frames() {
            let mut base = skeleton.rest_pose();
            clip.sample(frame / 30.0, &mut base);
            let mut model = ModelPose::rest(skeleton);
            model.update(skeleton, channels.evaluate(&base).unwrap().pose());
            let [hip, knee, foot] = LEG.map(|bone| model.position(puppet.bone(bone)));
            let (thigh, shin) = (knee - hip, foot - knee);
            let hinge = model.rotation(puppet.bone("Thigh.L")) * Vec3::X;
            assert!(thigh.cross(shin).dot(hinge) > -1e-4, "{mix:?} at {frame}");
            if path == 0.0 {
                let in_clip = 170.0 - 15.0 * (frame - 10.0).abs();
                let bend = thigh.angle_between(shin).to_degrees();
                assert_close(bend, (in_clip + 70.0).min(179.5), 0.2);
            }
        }
    }
}

#[test]
fn a_knee_that_is_posed_backward_gets_there_through_straight() {
    for is_over_clip in [false, true] {
        let mut puppet = bending(Mix::Synced, [40.0, 30.0, 40.0]);
        if !is_over_clip {
            puppet.shot.set_base(None);
            puppet.turn(0, "leg.L.knee", Vec3::X, 40.0);
        }
        puppet.key(0, "leg.L", Ease::Smooth);
        puppet.turn(20, "leg.L.knee", Vec3::X, -80.0);
        puppet.turn(20, "leg.L.hip", Vec3::Z, 40.0);
        assert!(forward_bend(&puppet, 0.0) > 0.1 && forward_bend(&puppet, 20.0) < -0.1);
        assert!(frames().any(|frame| puppet.bend(frame, LEG) < 1.5));
        assert!(largest_step(&puppet, 0.0, 20.0, 200) < 0.012);
    }
}
