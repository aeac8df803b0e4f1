//! How many fully rigged characters fit in a frame. Each samples a packed clip, samples a shot at a frame
//! of its own, runs the whole rig, and makes its model matrices. The shot keys the hips, the spine, the
//! head and all four limbs. A built-in figure plays a clip that turns every bone. Each character of a
//! real file plays one of that file's clips.

use std::time::Duration;

use flexor::crowd::{Batch, Crowd};
use flexor::{Bone, Clip, Curve, Interpolation, ModelPose, PackedClip, Skeleton, Track, Vec3};
use flexor_io::{Asset, ReadOptions};
use flexor_rig::{
    Channels, Character, Edit, Kind, Operation, Rig, Role, Scratch, Shot, ShotSampler, find_rig,
};
use harness::{Bench, Random, Result, nanoseconds, time, worst};

use crate::real::{SHORTEST_CLIP, real_files};

/// Of the made-up clip and of the shot, at 30 a second.
const FRAMES: u32 = 60;
const FRAME_AT_60_HZ: f64 = 1e9 / 60.0;

struct Walker {
    clip: usize,
    frame: f32,
    channels: Channels,
    model: ModelPose,
}

fn clip(skeleton: &Skeleton, random: &mut Random) -> Result<Clip> {
    let times: Vec<f32> = (0..=FRAMES).map(|frame| frame as f32 / 30.0).collect();
    let track = |bone: Bone| {
        let rest = skeleton.rest()[bone.index()].rotation;
        let axis = random.direction() * 0.15;
        let phase = random.between(0.0, 6.0);
        let turn =
            |time: &f32| rest * flexor::Quat::from_scaled_axis(axis * (6.0 * time + phase).sin());
        let mut track = Track::new(bone);
        let turns = times.iter().map(turn).collect();
        track.rotation = Some(Curve::new(Interpolation::Linear, times.clone(), turns)?);
        Ok(track)
    };
    Ok(Clip::new("sway", skeleton.bones().map(track).collect::<Result<_>>()?))
}

fn shot(character: &Character, random: &mut Random) -> Result<Shot> {
    let rig = Rig::new(character, &find_rig(character).description)?;
    let mut shot = Shot::new(rig.clone());
    let resting = Shot::new(rig.clone()).evaluate(0.0);
    let keyed = rig.components().iter().filter(|component| {
        matches!(component.kind(), Kind::Limb | Kind::Fold | Kind::Aim)
            || matches!(component.role(), Role::Hips | Role::Spine)
    });
    for component in keyed {
        let end = component.end_handle();
        let size = component.size();
        let is_hips = component.role() == Role::Hips;
        let rest = resting.handle(end.path()).ok_or("a handle is missing")?.position;
        let offset = if is_hips { Vec3::Y * -0.3 * size } else { Vec3::ZERO };
        for frame in (0..=FRAMES).step_by(10) {
            let mut apply = |on: &str, operation| shot.apply(&Edit::new(frame, on, operation));
            if component.has_foot() {
                apply(component.name(), Operation::set("roll", random.between(-10.0, 30.0)))?;
            }
            let to = match component.has_foot() || is_hips {
                true => Operation::MoveTo(rest + offset + random.point(0.08 * size)),
                false => Operation::MoveBy(random.point(0.08 * size)),
            };
            apply(end.path(), to)?;
            if end.allows().rotates {
                apply(end.path(), Operation::rotate_by(random.direction(), 8.0))?;
            }
        }
    }
    Ok(shot)
}

fn figures(bench: &Bench, name: &str, character: &Character, clips: &[Clip]) -> Result {
    let mut random = Random::new(60);
    let count = bench.size(1000, 20);
    let shot = shot(character, &mut random)?;
    let rig = shot.rig();
    let skeleton = rig.skeleton();
    let packed = clips.iter().map(|clip| Ok(PackedClip::new(clip, skeleton)?));
    let packed: Vec<PackedClip> = packed.collect::<Result<_>>()?;
    let sampler = ShotSampler::new(&shot);
    let walker = |_| {
        let clip = random.below(clips.len());
        Walker {
            clip,
            frame: random.between(0.0, (clips[clip].seconds() * 30.0).min(FRAMES as f32)),
            channels: Channels::new(rig),
            model: ModelPose::rest(skeleton),
        }
    };
    let mut walkers: Vec<Walker> = (0..count).map(walker).collect();
    let mut crowd = Crowd::new(skeleton, count);
    let mut scratch = Scratch::new();

    let play = |batch: &mut Batch, walkers: &[Walker]| {
        batch.sample_packed(
            walkers.iter().map(|walker| (&packed[walker.clip], walker.frame / 30.0)),
        );
    };
    // The stages' times in the quickest whole frame.
    let mut least = [Duration::from_secs(3600); 4];
    let mut out_of_lanes = 0;
    for _ in bench.rounds(100) {
        let so_far = scratch.evaluated_alone();
        let mut totals = [Duration::ZERO; 4];
        for batch in crowd.batches_mut() {
            let walkers = &mut walkers[batch.characters()];
            let mut result = Ok(());
            let stages = [
                time(|| play(batch, walkers)),
                time(|| {
                    walkers.iter_mut().for_each(|one| sampler.sample(one.frame, &mut one.channels))
                }),
                time(|| {
                    let channels = walkers.iter().map(|walker| &walker.channels);
                    result = rig.evaluate_batch(batch, channels, &mut scratch);
                }),
                time(|| batch.update_models(walkers.iter_mut().map(|walker| &mut walker.model))),
            ];
            result?;
            totals.iter_mut().zip(stages).for_each(|(total, stage)| *total += stage);
        }
        out_of_lanes = scratch.evaluated_alone() - so_far;
        if totals.iter().sum::<Duration>() < least.iter().sum() {
            least = totals;
        }
    }
    let stages = least.map(|stage| nanoseconds(stage, count));

    let mut model = ModelPose::rest(skeleton);
    let mut pose = skeleton.rest_pose();
    let in_place = bench.least(5, || {
        let mut result = Ok(());
        let elapsed = time(|| {
            for walker in &mut walkers {
                packed[walker.clip].sample(walker.frame / 30.0, &mut pose);
                sampler.sample(walker.frame, &mut walker.channels);
                if let Err(error) = walker.channels.evaluate_in_place(&mut pose, &mut scratch) {
                    result = Err(error);
                }
                model.update(skeleton, &pose);
            }
        });
        result?;
        Ok(elapsed)
    })?;

    let mut errors = Vec::new();
    for walker in &walkers {
        packed[walker.clip].sample(walker.frame / 30.0, &mut pose);
        walker.channels.evaluate_in_place(&mut pose, &mut scratch)?;
        model.update(skeleton, &pose);
        let apart = |bone| f64::from(model.position(bone).distance(walker.model.position(bone)));
        errors.push(worst(skeleton.bones().map(apart)));
    }

    let name = format!("rigged {name}, {} bones", skeleton.bone_count());
    for (way, each) in
        [("in a crowd", stages.iter().sum()), ("one at a time", nanoseconds(in_place, count))]
    {
        bench.figure(&format!("{name}, {way}"), each, "ns each");
        bench.figure(
            &format!("{name}, {way}, in a 60 Hz frame"),
            FRAME_AT_60_HZ / each,
            "characters",
        );
    }
    for (stage, each) in ["clip", "channels", "rig", "matrices"].into_iter().zip(stages) {
        bench.figure(&format!("{name}, in a crowd: {stage}"), each, "ns each");
    }
    let share = 100.0 * out_of_lanes as f64 / count as f64;
    bench.figure(&format!("{name}, in a crowd: stretched, and so not in lanes"), share, "%");
    bench.figure(&format!("{name}: the two ways differ by at most"), worst(errors) * 1e6, "µm");
    Ok(())
}

pub fn run(bench: &Bench) -> Result {
    for (name, figure) in [("mannequin", flexor_io::mannequin()), ("dog", flexor_io::dog())] {
        figures(bench, name, &figure, &[clip(&figure.skeleton, &mut Random::new(60))?])?;
    }
    for (name, path) in real_files("rigged") {
        let asset = Asset::open(path, &ReadOptions::default())?;
        let mut clips = asset.character().clips.clone();
        clips.retain(|clip| clip.seconds() > SHORTEST_CLIP);
        figures(bench, name, asset.character(), &clips)?;
    }
    Ok(())
}
