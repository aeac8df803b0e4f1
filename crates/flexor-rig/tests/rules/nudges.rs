//! One small move of a hand or a foot, held over a whole walk or run.

use std::fs;

use flexor::{Clip, ModelPose};
use flexor_io::{Asset, ReadOptions};
use flexor_rig::{Edit, Operation, Rig, Shot, find_rig};

use super::figures::{limbs, shared};
use super::motion::{Hinge, hinges};
use crate::harness::Random;

const GAITS: [&str; 6] = ["walk", "run", "jog", "sprint", "trot", "gallop"];
/// A joint is backward if it bends this many degrees against its hinge, and against the clip.
const BACKWARD_DEGREES: f32 = 15.0;
/// It pops if its plane takes it this many degrees farther in one frame than it goes in the clip.
const POP_DEGREES: f32 = 15.0;

fn models(shot: &Shot, frames: &[f32]) -> Vec<ModelPose> {
    shot.poses(frames).iter().map(|pose| ModelPose::new(shot.rig().skeleton(), pose)).collect()
}

/// How far a joint bends follows from where its end is, which the nudge decides. So what can be wrong
/// is the plane that it bends in.
fn fault_of(hinge: &Hinge, clip: &[ModelPose], nudged: &[ModelPose]) -> Option<String> {
    let plane_step = |frame: usize| {
        let [from, to] = [frame, frame + 1].map(|frame| hinge.bend_vector(&nudged[frame]));
        let clear = |degrees: f32| degrees.min(180.0 - degrees);
        from.normalize_or_zero().distance(to.normalize_or_zero())
            * clear(from.length()).min(clear(to.length()))
    };
    (0..clip.len()).find_map(|frame| {
        let own = hinge.bend(&clip[frame]);
        let bend = hinge.bend(&nudged[frame]);
        if own > -BACKWARD_DEGREES && bend < own.min(0.0) - BACKWARD_DEGREES {
            return Some(format!("bends {bend} at frame {frame}, where the clip has {own}"));
        }
        let next = clip.get(frame + 1)?;
        let own_step = hinge.bend_vector(next).distance(hinge.bend_vector(&clip[frame]));
        let step = plane_step(frame);
        (step > own_step + POP_DEGREES).then(|| format!("pops by {step} after frame {frame}"))
    })
}

/// Nudges every limb on every frame. Gives how many nudges that was, and the faults that they added.
fn added_faults(rig: &Rig, clip: &Clip) -> (usize, Vec<String>) {
    let mut base = Shot::new(rig.clone());
    base.set_base(Some(clip.clone()));
    let last_frame = (clip.seconds() * base.fps()).round() as u32;
    let frames: Vec<f32> = (0..=last_frame).map(|frame| frame as f32).collect();
    let own = models(&base, &frames);
    let mut random = Random::new(last_frame.into());
    let mut added = Vec::new();
    for frame in 0..=last_frame {
        // Limbs do not move each other, so one shot tries them all.
        let mut shot = base.clone();
        for limb in limbs(rig) {
            let nudge = random.direction() * random.between(0.03, 0.1) * limb.size();
            shot.apply(&Edit::new(frame, limb.end_handle().path(), Operation::MoveBy(nudge)))
                .unwrap();
        }
        let nudged = models(&shot, &frames);
        for limb in limbs(rig) {
            let fault = hinges(rig, limb).iter().find_map(|hinge| fault_of(hinge, &own, &nudged));
            added.extend(fault.map(|fault| format!("{} nudged at {frame} {fault}", limb.name())));
        }
    }
    (frames.len() * limbs(rig).count(), added)
}

#[test]
#[ignore = "needs the characters in ../shared"]
fn no_nudge_of_a_walk_or_a_run_adds_a_pop_or_a_backward_bend() {
    let is_gait = |name: &str| GAITS.iter().any(|gait| name.to_lowercase().contains(gait));
    let mut report = Vec::new();
    let mut nudges = 0;
    for entry in
        ["bvh", "fbx", "gltf", "wild"].iter().flat_map(|of| fs::read_dir(shared(of)).unwrap())
    {
        let path = entry.unwrap().path();
        let file = path.file_name().unwrap().to_str().unwrap();
        // The folders hold buffers and notes too.
        let Ok(asset) = Asset::open(&path, &ReadOptions::default()) else { continue };
        let character = asset.character();
        let rig = Rig::new(character, &find_rig(character).description).unwrap();
        for clip in character.clips.iter().filter(|clip| is_gait(file) || is_gait(clip.name())) {
            let (count, added) = added_faults(&rig, clip);
            nudges += count;
            report.extend(added.iter().map(|fault| format!("{file}, {}: {fault}", clip.name())));
        }
    }
    assert!(
        report.is_empty(),
        "{}\n{} faults from {nudges} nudges",
        report.join("\n"),
        report.len()
    );
    assert!(nudges > 9000, "only {nudges} nudges");
}
