//! One small move of a hand or a foot, held over a whole walk or run.

use std::fs;

use flexor::Clip;
use flexor_rig::{Character, Edit, Fault, FaultKind, Operation, Rig, Shot, check_shot, find_rig};

use super::figures::{limbs, open, shared};
use crate::harness::Random;

fn joint_faults(character: &Character, shot: &Shot, last_frame: u32) -> Vec<Fault> {
    let mut faults = check_shot(character, shot, last_frame).faults;
    faults.retain(|fault| matches!(fault.kind, FaultKind::Pop | FaultKind::BendsBackward));
    faults
}

/// Nudges every limb on every frame. Gives how many nudges that was, and the faults that they added.
fn added_faults(character: &Character, rig: &Rig, clip: &Clip) -> (usize, Vec<String>) {
    let mut base = Shot::new(rig.clone());
    base.set_base(Some(clip.clone()));
    let last_frame = (clip.seconds() * base.fps()).round() as u32;
    let own = joint_faults(character, &base, last_frame);
    let mut random = Random::new(last_frame.into());
    let mut added = Vec::new();
    let mut count = 0;
    for frame in 0..=last_frame {
        // Limbs do not move each other, so one shot tries them all.
        let mut shot = base.clone();
        for limb in limbs(rig) {
            let nudge = random.direction() * random.between(0.03, 0.1) * limb.size();
            shot.apply(&Edit::new(frame, limb.end_handle().path(), Operation::MoveBy(nudge))).unwrap();
            count += 1;
        }
        for fault in joint_faults(character, &shot, last_frame) {
            if !own.iter().any(|old| old.bone == fault.bone && old.kind == fault.kind) {
                let at = fault.frame.unwrap() as f32; //DBG
                let limb = rig.component(fault.component.as_ref().unwrap()).unwrap(); //DBG
                let frames: Vec<f32> = (-3..3).map(|s| at + s as f32).collect(); //DBG
                let fault = format!("{fault}\n\t{:.0?} -> {:.0?}", super::motion::signed_bends(&base, limb, &frames), super::motion::signed_bends(&shot, limb, &frames)); //DBG
                added.push(format!("nudged at {frame}: {fault}"));
            }
        }
    }
    (count, added)
}

#[test]
#[ignore = "needs the characters in ../shared"]
fn no_nudge_of_a_walk_or_a_run_adds_a_pop_or_a_backward_bend() {
    let is_gait = |name: &str| ["walk", "run", "jog", "sprint", "trot", "gallop"].iter().any(|gait| name.to_lowercase().contains(gait));
    let mut report = Vec::new();
    let mut nudges = 0;
    for folder in ["bvh", "fbx", "gltf", "wild"] {
        for entry in fs::read_dir(shared(folder)).unwrap() {
            let path = entry.unwrap().path();
            let file = path.file_name().unwrap().to_str().unwrap();
            if ![".bvh", ".fbx", ".glb", ".gltf"].iter().any(|ending| file.ends_with(ending)) || file.starts_with("nan-") || file.starts_with("dog-long") {
                continue;
            }
            let asset = open(path.to_str().unwrap());
            let character = asset.character();
            let rig = Rig::new(character, &find_rig(character).description).unwrap();
            for clip in character.clips.iter().filter(|clip| is_gait(file) || is_gait(clip.name())) {
                let (count, added) = added_faults(character, &rig, clip);
                nudges += count;
                report.extend(added.iter().map(|fault| format!("{file}, {}, {fault}", clip.name())));
            }
        }
    }
    assert!(report.is_empty(), "{}\n{} faults from {nudges} nudges", report.join("\n"), report.len());
    assert!(nudges > 5000, "only {nudges} nudges");
}
