//! What a fitted clip keeps of its source: a closed loop, and legs that fold without a pop.

use flexor::ik::{Fold, Goal};
use flexor::{Clip, ModelPose, Pose, PoseRecorder, Quat, Vec3};
use flexor_io::{Asset, ReadOptions};
use flexor_rig::{Edit, FaultKind, Operation, Shot, check_shot, fit_clip};

use super::RiggedFigure;

pub(super) fn shared(file: &str) -> RiggedFigure {
    let path = format!("{}/../../../shared/characters/gltf/{file}", env!("CARGO_MANIFEST_DIR"));
    RiggedFigure::found(Asset::open(&path, &ReadOptions::default()).unwrap().character().clone())
}

pub(super) fn every_pose(figure: &RiggedFigure, clip: &Clip) -> Vec<Pose> {
    let shot = figure.playing(clip);
    let last = (clip.seconds() * shot.fps() - 1e-3).ceil() as u16;
    shot.poses(&(0..=last).map(f32::from).collect::<Vec<_>>())
}

/// By frame, each leg's joints and the hips' height. The joints are in the hips' axes and measured
/// from them, so that travel does not show. All are in leg lengths.
pub(super) fn stances(figure: &RiggedFigure, clip: &Clip) -> Vec<Vec<Vec3>> {
    let legs = || figure.rig.components().iter().filter(|component| component.has_foot());
    let length = legs().next().unwrap().size();
    let hips = figure.rig.anatomy().hips.unwrap();
    let stance = |pose: &Pose| {
        let model = ModelPose::new(figure.rig.skeleton(), pose);
        let from_hips =
            |&bone| model.rotation(hips).inverse() * (model.position(bone) - model.position(hips));
        let height = model.position(hips).project_onto(figure.rig.up());
        let joints = legs().flat_map(|leg| leg.bones()).map(from_hips);
        joints.chain([height]).map(|point| point / length).collect()
    };
    every_pose(figure, clip).iter().map(stance).collect()
}

fn largest_gap(one: &[Vec3], other: &[Vec3]) -> f32 {
    one.iter().zip(other).map(|(one, other)| one.distance(*other)).fold(0.0, f32::max)
}

pub(super) fn seam(stances: &[Vec<Vec3>]) -> f32 {
    largest_gap(&stances[0], &stances[stances.len() - 1])
}

const PERIOD: u32 = 24;

/// A gait of [`PERIOD`] frames, recorded for that long from frame `start`. Each foot rolls while it is
/// down. In one period the body goes forward by `stride` leg lengths and turns by `turn` radians.
pub(super) fn gait(figure: &RiggedFigure, start: u32, stride: f32, turn: f32) -> Clip {
    let rig = &figure.rig;
    let legs = || rig.components().iter().filter(|component| component.has_foot());
    let length = legs().next().unwrap().size();
    // The path is an arc, so that each period is the last one moved rigidly.
    let along_path = |point: Vec3, periods: f32| {
        let centre = rig.left() * stride * length / turn;
        let on_arc = centre + Quat::from_axis_angle(rig.up(), turn * periods) * (point - centre);
        if turn == 0.0 { point + rig.forward() * stride * length * periods } else { on_arc }
    };
    let mut recorder = PoseRecorder::new(rig.skeleton());
    for frame in start..=start + PERIOD {
        let mut shot = Shot::new(rig.clone());
        let rest = shot.evaluate(0.0);
        let mut edit =
            |handle: &str, operation| shot.apply(&Edit::new(0, handle, operation)).unwrap();
        let periods = frame as f32 / PERIOD as f32;
        let hips = rig.hips().unwrap().name();
        let crouched = rest.handle(hips).unwrap().position - rig.up() * 0.05 * length;
        edit(hips, Operation::MoveTo(crouched));
        for (index, leg) in legs().enumerate() {
            let delay = 0.5 * (index % 2) as f32;
            let phase = (periods + delay).fract();
            let swing = ((phase - 0.6) / 0.4).max(0.0);
            let placed =
                (periods + delay).floor() - delay + 0.3 + swing * swing * (3.0 - 2.0 * swing);
            let lift = rig.up() * 0.1 * length * (swing * std::f32::consts::PI).sin().powi(2);
            let foot = leg.end_handle().path();
            let rest_foot = rest.handle(foot).unwrap().position;
            edit(foot, Operation::MoveTo(along_path(rest_foot, placed - periods) + lift));
            edit(foot, Operation::rotate_by(rig.up(), (turn * (placed - periods)).to_degrees()));
            edit(
                leg.name(),
                Operation::set("roll", 15.0 * (1.0 - (phase * std::f32::consts::TAU).cos())),
            );
        }
        // That is a gait in place. The top bones carry it along the path.
        let mut pose = shot.pose(0.0);
        for bone in rig.skeleton().bones().filter(|&bone| rig.skeleton().parent(bone).is_none()) {
            pose[bone].translation = along_path(pose[bone].translation, periods);
            pose[bone].rotation =
                Quat::from_axis_angle(rig.up(), turn * periods) * pose[bone].rotation;
        }
        recorder.record(&pose);
    }
    recorder.into_clip("gait", 30.0).unwrap()
}

#[test]
fn a_fitted_loop_is_the_same_wherever_it_is_cut() {
    // If so, the seam of one cut is a frame inside another, and is as smooth as any.
    const SHIFT: u32 = 7;
    for character in [flexor_io::mannequin(), flexor_io::dog()] {
        let source = RiggedFigure::found(character);
        let target = source.with_legs_scaled(0.6);
        for (stride, turn) in [(0.8, 0.0), (0.8, 0.4), (0.0, 0.0)] {
            let [early, late] = [0, SHIFT].map(|start| {
                let clip = gait(&source, start, stride, turn);
                assert!(seam(&stances(&source, &clip)) < 1e-4, "stride {stride}, turn {turn}");
                stances(&target, &fit_clip(&clip, source.pair(), target.pair()).unwrap().clip)
            });
            for (frame, stance) in (SHIFT..).zip(&late) {
                let gap = largest_gap(stance, &early[(frame % PERIOD) as usize]);
                assert!(gap < 1e-3, "stride {stride}, turn {turn}, frame {frame}: {gap}");
            }
            assert!(seam(&early) < 1e-4, "stride {stride}, turn {turn}: {}", seam(&early));
        }
    }
}

#[test]
#[ignore = "needs the shared characters"]
fn real_loops_stay_closed() {
    let pairs = [
        ("cesium_man.gltf", "Knight.glb"),
        ("AnimationLibrary_Godot_Standard.gltf", "Knight.glb"),
        ("Knight.glb", "human-male.glb"),
        ("horse-animations.glb", "Fox.glb"),
        ("fox-animations.glb", "horse-animations.glb"),
        ("Fox.glb", "horse-animations.glb"),
    ];
    for (from, to) in pairs {
        let source = shared(from);
        let target = shared(to);
        let loops =
            source.character.clips.iter().filter(|clip| seam(&stances(&source, clip)) < 1e-4);
        let mut count = 0;
        for clip in loops {
            let fitted = fit_clip(clip, source.pair(), target.pair()).unwrap().clip;
            let gap = seam(&stances(&target, &fitted));
            assert!(gap < 1e-3, "{from}, {}: {gap}", clip.name());
            count += 1;
        }
        println!("{from}: {count} loops");
        assert!(count > 0, "{from}");
    }
}

fn lay_to_idle(horse: &RiggedFigure) -> &Clip {
    horse.character.clips.iter().find(|clip| clip.name() == "lay_to_idle").unwrap()
}

#[test]
#[ignore = "needs the shared characters"]
fn a_horse_gets_up_without_a_pop_on_other_animals() {
    let horse = shared("horse-animations.glb");
    let animals =
        [RiggedFigure::found(flexor_io::dog()), shared("Fox.glb"), shared("fox-animations.glb")];
    for (index, animal) in animals.iter().enumerate() {
        let fitted = fit_clip(lay_to_idle(&horse), horse.pair(), animal.pair()).unwrap().clip;
        let mut faults = check_shot(&animal.character, &animal.playing(&fitted), 80).faults;
        faults.retain(|fault| {
            matches!(fault.kind, FaultKind::Pop | FaultKind::BendsBackward | FaultKind::TwistFlip)
        });
        assert!(faults.is_empty(), "animal {index}: {faults:?}");
    }
}

#[test]
#[ignore = "needs the shared characters"]
fn a_horse_gets_up_without_a_pop_with_its_feet_moved() {
    let horse = shared("horse-animations.glb");
    let dog = RiggedFigure::found(flexor_io::dog());
    let fitted = fit_clip(lay_to_idle(&horse), horse.pair(), dog.pair()).unwrap().clip;
    for (figure, clip) in [(&horse, lay_to_idle(&horse)), (&dog, &fitted)] {
        let skeleton = figure.rig.skeleton();
        for direction in Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
            let mut recorder = PoseRecorder::new(skeleton);
            for mut pose in every_pose(figure, clip) {
                for leg in figure.rig.components().iter().filter(|component| component.has_foot()) {
                    let limb = figure.rig.anatomy().limb(leg.part()).unwrap();
                    let foot = ModelPose::new(skeleton, &pose).position(limb.end_bone.unwrap());
                    let goal = Goal::at(foot + direction * 0.05 * leg.size());
                    Fold::from_anatomy(skeleton, limb).unwrap().solve(&mut pose, goal);
                }
                recorder.record(&pose);
            }
            let moved = recorder.into_clip("moved", 30.0).unwrap();
            let mut faults = check_shot(&figure.character, &figure.playing(&moved), 80).faults;
            faults.retain(|fault| matches!(fault.kind, FaultKind::Pop | FaultKind::BendsBackward));
            assert!(faults.is_empty(), "{direction}: {faults:?}");
        }
    }
}
