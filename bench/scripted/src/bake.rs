//! 250 frames of the mannequin, with the hips and four IK limbs keyed on every tenth, baked to
//! curves, against Blender's IK constraints and bake. The error is the largest distance, in metres,
//! of a baked wrist or ankle from the straight line between its keys.

use flexor::{Bone, Quat, Vec3};
use flexor_rig::{BakeOptions, Ease, Edit, Operation, Rig, Shot, Space, find_rig};
use glam::DVec3;
use harness::{Bench, Random, Result, Sides, time, worst};
use serde::Serialize;
use serde_json::json;

use crate::peer::{Peer, bones_of};
use crate::truth::{in_scene, places};

const FRAMES: u32 = 250;
const LIMBS: [&str; 4] = ["arm.L", "arm.R", "leg.L", "leg.R"];
/// Elbows and knees further apart than this, in metres, mean that the two rigs are not alike.
const SAME_BEND: f64 = 0.005;

/// In the scene. The turn is from rest.
#[derive(Serialize)]
struct Key {
    frame: u32,
    position: Vec3,
    turn: Quat,
    pole: Vec3,
}

#[derive(Serialize)]
struct Keyed {
    bones: Vec<usize>,
    keys: Vec<Key>,
}

impl Keyed {
    fn position_at(&self, frame: u32) -> DVec3 {
        let next = self.keys.partition_point(|key| key.frame < frame).max(1);
        let (from, to) = (&self.keys[next - 1], &self.keys[next]);
        let share = f64::from(frame - from.frame) / f64::from(to.frame - from.frame);
        from.position.as_dvec3().lerp(to.position.as_dvec3(), share)
    }
}

/// Keys a component to wander and turn about a point this far from where it rests.
fn key(shot: &mut Shot, name: &str, offset: Vec3, random: &mut Random) -> Result<Keyed> {
    let rig = shot.rig().clone();
    let component = rig.component(name).ok_or("a component is missing")?;
    let resting = Shot::new(rig.clone()).evaluate(0.0);
    let (end, pole) = (component.end_handle().path(), format!("{name}.pole"));
    let rest = resting.handle(end).ok_or("a handle is missing")?;
    let rest_pole = resting.handle(&pole).map(|handle| handle.position);
    let mut apply = |frame, on: &str, operation| {
        shot.apply(&Edit::new(frame, on, operation).with_ease(Ease::Linear))
    };
    if rest_pole.is_some() {
        apply(0, name, Operation::Space(Space::World))?;
        apply(0, name, Operation::set("path", 1.0))?;
        apply(0, name, Operation::set("pole_hold", 1.0))?;
    }
    let mut keys = Vec::new();
    for frame in (0..FRAMES).step_by(10).chain([FRAMES - 1]) {
        let position = rest.position + offset + random.point(0.05);
        let (turn, aim) =
            (random.rotation(0.15), rest_pole.unwrap_or_default() + random.point(0.1));
        apply(frame, end, Operation::MoveTo(position))?;
        if rest_pole.is_some() {
            apply(frame, &pole, Operation::MoveTo(aim))?;
        }
        apply(frame, end, Operation::RotateTo(turn * rest.rotation))?;
        keys.push(Key { frame, position, turn, pole: aim });
    }
    Ok(Keyed { bones: component.bones().iter().map(|bone| bone.index()).collect(), keys })
}

pub fn run(bench: &Bench) -> Result {
    let character = flexor_io::mannequin();
    let skeleton = &character.skeleton;
    let mut shot = Shot::new(Rig::new(&character, &find_rig(&character).description)?);
    let mut random = Random::new(250);
    let hips = key(&mut shot, "hips", Vec3::Y * -0.12, &mut random)?;
    // Every goal stays within reach.
    let offsets = [[-0.18, 0.05, 0.15], [0.18, 0.05, 0.15], [0.0, 0.08, 0.0], [0.0, 0.08, 0.0]];
    let limbs =
        LIMBS.iter().zip(offsets).map(|(name, by)| key(&mut shot, name, by.into(), &mut random));
    let limbs: Vec<Keyed> = limbs.collect::<Result<_>>()?;

    let mut peer = Peer::python("bpy", "bake.py")?;
    // For each frame, every bone's position as the baked action plays.
    let theirs: Vec<Vec<DVec3>> = peer.solve(&json!({
        "warm_ups": bench.size(1, 0),
        "bones": bones_of(skeleton),
        "frames": FRAMES,
        "hips": hips,
        "limbs": limbs,
    }))?;

    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    let options = BakeOptions::default();
    let ours = || Ok(one_thread.install(|| time(|| shot.bake(&options))));
    let times = bench.race(40, ours, || peer.round())?;

    let baked = shot.bake(&options)?;
    let played = (0..baked.frames).map(|frame| {
        let mut pose = skeleton.rest_pose();
        baked.clip.sample((frame as f64 / f64::from(shot.fps())) as f32, &mut pose);
        in_scene(skeleton, &places(&pose)).iter().map(|place| place.translation).collect()
    });
    let played: Vec<Vec<DVec3>> = played.collect();
    if [played.len(), theirs.len()] != [FRAMES as usize; 2] {
        return Err(format!("a side did not bake {FRAMES} frames").into());
    }
    for middle in limbs.iter().map(|limb| limb.bones[1]) {
        let apart = worst(played.iter().zip(&theirs).map(|(a, b)| a[middle].distance(b[middle])));
        if apart > SAME_BEND {
            let name = skeleton.name(Bone::new(middle));
            return Err(format!("the two sides put {name} {apart} apart").into());
        }
    }
    let largest_miss = |frames: &[Vec<DVec3>]| {
        worst((0..).zip(frames).flat_map(|(frame, bones)| {
            limbs.iter().map(move |limb| bones[limb.bones[2]].distance(limb.position_at(frame)))
        }))
    };
    let errors = Sides { ours: largest_miss(&played), peer: largest_miss(&theirs) };
    bench.report("Blender", times, 1, errors);
    Ok(())
}
