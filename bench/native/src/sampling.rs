//! Sampling a ten-second clip at 30 keys a second, for each bone, beside ozz's local-to-model.

use std::sync::Arc;

use flexor::crowd::Crowd;
use flexor::{Clip, Curve, Interpolation, Keyable, Track, Transform};
use harness::{Bench, Random, Result, nanoseconds, time};

use crate::figure::Figure;
use crate::ozz::{self, Mat4, Peer};
use crate::try_time;

const KEYS: usize = 301;
const SAMPLES: usize = 512;

#[derive(Clone, Copy, PartialEq)]
enum Keying {
    /// Every rotation, translation and scale moves, with a key on every frame.
    Everything,
    /// As exporters write most clips: every bone turns, the hips move, and the other curves are level.
    Usual,
    /// The same with half the keys dropped, so that no two curves have the same times.
    Thinned,
}

fn curve<T: Keyable>(
    keys: &[Transform],
    kept: &[usize],
    value: fn(&Transform) -> T,
) -> Result<Option<Curve<T>>> {
    let times: Arc<[f32]> = kept.iter().map(|&key| key as f32 / 30.0).collect();
    Ok(Some(Curve::new(
        Interpolation::Linear,
        times,
        kept.iter().map(|&key| value(&keys[key])).collect(),
    )?))
}

fn clip(figure: &Figure, keying: Keying, random: &mut Random) -> Result<Clip> {
    let mut tracks = Vec::new();
    for (bone, rest) in figure.skeleton.bones().zip(figure.skeleton.rest()) {
        let (mut local, moves) = (*rest, keying == Keying::Everything || bone.index() == 1);
        let keys = [(); KEYS].map(|()| {
            local.rotation = (local.rotation * random.rotation(0.25)).normalize();
            local.translation += random.point(if moves { 0.01 } else { 0.0 });
            local.scale += random.point(if keying == Keying::Everything { 0.001 } else { 0.0 });
            local
        });
        let kept: Vec<usize> =
            (0..KEYS).filter(|_| keying != Keying::Thinned || random.below(2) == 0).collect();
        let mut track = Track::new(bone);
        track.rotation = curve(&keys, &kept, |key| key.rotation)?;
        track.translation = curve(&keys, &kept, |key| key.translation)?;
        track.scale = curve(&keys, &kept, |key| key.scale)?;
        tracks.push(track);
    }
    Ok(Clip::new("", tracks))
}

pub fn sampling(bench: &Bench) -> Result {
    let (figure, mut random) = (Figure::person()?, Random::new(6));
    let (mut pose, bones) = (figure.skeleton.rest_pose(), figure.skeleton.bone_count());
    let (peer, locals) = (Peer::new(&figure.skeleton)?, ozz::locals(&[figure.pose(&mut random)]));
    let mut models = vec![Mat4::IDENTITY; bones];
    let mut to_model = || {
        try_time(|| (0..SAMPLES).try_for_each(|_| peer.to_model(&locals, &mut models, None, None)))
    };
    let mut report = |name: String, ours: &mut dyn FnMut()| -> Result {
        let times = bench.race(60, || Ok(time(&mut *ours)), &mut to_model)?;
        let unit = format!(
            "ns a bone ({:.2}x ozz's local-to-model)",
            times.ours.div_duration_f64(times.peer)
        );
        bench.figure(&name, nanoseconds(times.ours, SAMPLES * bones), &unit);
        Ok(())
    };

    let playing: Vec<f32> = (0..SAMPLES).map(|frame| frame as f32 / 61.0).collect();
    let mut seeking: Vec<f32> = (0..SAMPLES).map(|_| random.between(0.0, 10.0)).collect();
    let mut crowd = Crowd::new(&figure.skeleton, SAMPLES);
    for (keying, name) in [
        (Keying::Usual, "a usual clip"),
        (Keying::Everything, "a clip that moves everything"),
        (Keying::Thinned, "a thinned clip"),
    ] {
        let clip = clip(&figure, keying, &mut random)?;
        for (how, times) in [("playing", &playing), ("seeking in", &seeking)] {
            let mut all = || {
                times.iter().for_each(|&time| clip.sample(time, std::hint::black_box(&mut pose)))
            };
            report(format!("{how} {name}"), &mut all)?;
        }
        let mut all = || {
            crowd.update(&mut seeking, |batch, times| {
                batch.sample(times.iter().map(|&time| (&clip, time)))
            })
        };
        report(format!("a crowd in {name}"), &mut all)?;
    }
    Ok(())
}
