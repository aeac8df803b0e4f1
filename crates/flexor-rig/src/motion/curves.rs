//! Changing each of a clip's curves by itself, whatever it holds, and a clip's frames.

use std::ops::{Add, Mul, Sub};

use flexor::{Clip, Curve, Error, Interpolation, Keyable, Quat, Track, Vec3};

use crate::Rig;
use crate::rotation::{from_scaled_axis, scaled_axis};
use crate::scene::ScenePose;

/// The rate that numbers the frames of a clip that has none of its own.
const DEFAULT_FPS: f32 = 30.0;
/// A time that is within this many frames of a frame is on it.
pub(super) const ON_FRAME: f64 = 0.002;
/// A clip may pass a frame by this many frames without having another.
const END_ROUNDING: f64 = 0.01;

/// What a curve holds, with the arithmetic that the tools need.
pub(super) trait Key:
    Keyable + PartialEq + Add<Output = Self> + Sub<Output = Self> + Mul<f32, Output = Self>
{
    /// The change that leads to `other`. A rotation's is its axis times its radians.
    fn change_to(self, other: Self) -> Vec3;
    fn changed_by(self, change: Vec3) -> Self;
}

impl Key for Vec3 {
    fn change_to(self, other: Self) -> Vec3 {
        other - self
    }

    fn changed_by(self, change: Vec3) -> Self {
        self + change
    }
}

impl Key for Quat {
    fn change_to(self, other: Self) -> Vec3 {
        scaled_axis(other.as_dquat() * self.as_dquat().inverse()).as_vec3()
    }

    fn changed_by(self, change: Vec3) -> Self {
        (from_scaled_axis(change.as_dvec3()) * self.as_dquat()).as_quat()
    }
}

impl Key for f32 {
    fn change_to(self, other: Self) -> Vec3 {
        Vec3::X * (other - self)
    }

    fn changed_by(self, change: Vec3) -> Self {
        self + change.x
    }
}

/// A change that suits a curve of any type.
pub(super) trait CurveEdit {
    fn curve<T: Key>(&self, curve: &Curve<T>) -> Result<Curve<T>, Error>;

    fn track(&self, source: &Track) -> Result<Track, Error> {
        let mut track = Track::new(source.bone);
        track.translation = source.translation.as_ref().map(|one| self.curve(one)).transpose()?;
        track.rotation = source.rotation.as_ref().map(|one| self.curve(one)).transpose()?;
        track.scale = source.scale.as_ref().map(|one| self.curve(one)).transpose()?;
        Ok(track)
    }

    /// The clip with every curve changed, and this length.
    fn clip(&self, clip: &Clip, seconds: f32) -> Result<Clip, Error> {
        let tracks = clip.tracks().iter().map(|track| self.track(track));
        let mut changed = Clip::new(clip.name(), tracks.collect::<Result<_, _>>()?);
        for (name, curve) in clip.named_curves() {
            changed = changed.with_named_curves([(name.clone(), self.curve(curve)?)]);
        }
        Ok(changed.lasting(seconds).with_frame_rate(Frames::of(clip).fps as f32))
    }
}

pub(super) fn is_constant<T: Keyable + PartialEq>(curve: &Curve<T>) -> bool {
    let values = curve.values();
    curve.interpolation() != Interpolation::Cubic && values.iter().all(|value| *value == values[0])
}

pub(super) fn constant<T: Keyable>(value: T) -> Result<Curve<T>, Error> {
    Curve::new(Interpolation::Linear, [0.0], vec![value])
}

/// How a clip's frames are numbered.
#[derive(Clone, Copy)]
pub(super) struct Frames {
    pub(super) fps: f64,
    /// The frame on which it ends, or the one after if it ends between two.
    pub(super) last: usize,
}

impl Frames {
    pub(super) fn of(clip: &Clip) -> Self {
        let fps = f64::from(clip.frame_rate().unwrap_or(DEFAULT_FPS));
        let last = (f64::from(clip.seconds()) * fps - END_ROUNDING).ceil().max(0.0) as usize;
        Self { fps, last }
    }

    /// In seconds.
    pub(super) fn time(self, frame: usize) -> f32 {
        (frame as f64 / self.fps) as f32
    }

    /// The nearest whole number of frames.
    pub(super) fn count_in(self, seconds: f64) -> usize {
        (seconds * self.fps).round() as usize
    }

    /// A time that is on a frame gets that frame's very bits.
    pub(super) fn snapped(self, seconds: f64) -> f32 {
        let frame = (seconds * self.fps).round();
        let is_on_frame = (seconds * self.fps - frame).abs() <= ON_FRAME;
        (if is_on_frame { frame / self.fps } else { seconds }) as f32
    }
}

pub(super) fn scene_at(rig: &Rig, clip: &Clip, seconds: f32) -> ScenePose {
    let mut pose = rig.skeleton().rest_pose();
    clip.sample(seconds, &mut pose);
    ScenePose::new(rig.skeleton(), pose)
}
