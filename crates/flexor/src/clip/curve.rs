//! One animated property, and the track that holds a bone's three.

use std::sync::Arc;

use glam::{Quat, Vec3, Vec4};

use super::interpolator::KeyInterpolator;
use crate::error::expect_count;
use crate::transform::{Property, unit_rotation};
use crate::{Bone, Error};

/// How a [`Curve`] gets from one key to the next. These are glTF's three.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interpolation {
    /// Holds the earlier key.
    Step,
    /// A straight line, or for rotations the short way round at an even speed.
    #[default]
    Linear,
    /// A Hermite spline. Each key has three values: in-tangent, value, out-tangent (per second).
    Cubic,
}

/// What a [`Curve`] can hold: [`Vec3`], [`Quat`] or `f32`.
pub trait Keyable: Copy + sealed::KeyValue {}

impl Keyable for Vec3 {}
impl Keyable for Quat {}
impl Keyable for f32 {}

mod sealed {
    use glam::Vec4;

    use super::KeyInterpolator;

    pub trait KeyValue: Sized {
        /// The value as four numbers, on which splines and checks work alike for all types.
        fn pack(self) -> Vec4;
        /// `None` if a number is not finite, or a rotation has length 0. Rotations are normalised.
        fn unpack(packed: Vec4) -> Option<Self>;
        fn interpolate(self, next: Self, interpolator: &KeyInterpolator<f32>) -> Self;
    }
}

impl sealed::KeyValue for Vec3 {
    #[inline]
    fn pack(self) -> Vec4 {
        self.extend(0.0)
    }

    #[inline]
    fn unpack(packed: Vec4) -> Option<Self> {
        packed.is_finite().then(|| packed.truncate())
    }

    #[inline(always)]
    fn interpolate(self, next: Self, interpolator: &KeyInterpolator<f32>) -> Self {
        interpolator.vector(self.into(), next.into()).into()
    }
}

impl sealed::KeyValue for Quat {
    #[inline]
    fn pack(self) -> Vec4 {
        self.into()
    }

    #[inline]
    fn unpack(packed: Vec4) -> Option<Self> {
        unit_rotation(Quat::from_vec4(packed))
    }

    #[inline(always)]
    fn interpolate(self, next: Self, interpolator: &KeyInterpolator<f32>) -> Self {
        interpolator.rotation(self.into(), next.into()).into()
    }
}

impl sealed::KeyValue for f32 {
    #[inline]
    fn pack(self) -> Vec4 {
        Vec4::splat(self)
    }

    #[inline]
    fn unpack(packed: Vec4) -> Option<Self> {
        packed.is_finite().then_some(packed.x)
    }

    #[inline]
    fn interpolate(self, next: Self, interpolator: &KeyInterpolator<f32>) -> Self {
        Vec3::splat(self).interpolate(Vec3::splat(next), interpolator).x
    }
}

/// One animated property: values at times in seconds. It holds its first and last values.
#[derive(Clone, Debug, PartialEq)]
pub struct Curve<T> {
    pub(super) interpolation: Interpolation,
    pub(super) times: Arc<[f32]>,
    pub(super) values: Arc<[T]>,
}

impl<T: Keyable> Curve<T> {
    /// Builds a curve. Curves may share one list of times. Rotations are normalised.
    ///
    /// # Errors
    /// There are no keys, the counts differ, times go backward, or a number is not finite.
    pub fn new(
        interpolation: Interpolation,
        times: impl Into<Arc<[f32]>>,
        mut values: Vec<T>,
    ) -> Result<Self, Error> {
        let times = times.into();
        let invalid =
            |what: String, problem: &str| Error::Invalid { what, problem: problem.into() };
        if times.is_empty() {
            return Err(invalid("a curve".into(), "has no keys"));
        }
        let per_key = if interpolation == Interpolation::Cubic { 3 } else { 1 };
        expect_count("a curve's values", times.len() * per_key, values.len())?;
        if let Some(key) = times.iter().position(|time| !time.is_finite()) {
            return Err(invalid(format!("the time of key {key}"), "is not finite"));
        }
        if let Some(key) = times.windows(2).position(|pair| pair[1] < pair[0]) {
            return Err(invalid(format!("key {}", key + 1), "is earlier than the key before it"));
        }
        for (index, value) in values.iter_mut().enumerate() {
            let key = || format!("the value of key {}", index / per_key);
            if !value.pack().is_finite() {
                return Err(invalid(key(), "is not finite"));
            }
            let is_tangent = index % per_key != per_key / 2;
            if !is_tangent {
                *value = T::unpack(value.pack())
                    .ok_or_else(|| invalid(key(), "is a rotation of length 0"))?;
            }
        }
        Ok(Self { interpolation, times, values: values.into() })
    }

    /// How it gets from key to key.
    pub fn interpolation(&self) -> Interpolation {
        self.interpolation
    }

    /// The keys' times, in seconds. There is at least one.
    pub fn times(&self) -> &[f32] {
        &self.times
    }

    /// One value for each key, or three if the curve is [`Interpolation::Cubic`].
    pub fn values(&self) -> &[T] {
        &self.values
    }

    /// The value at a time in seconds. NaN gives the first key.
    pub fn sample(&self, time: f32) -> T {
        let next = self.times.partition_point(|&key_time| key_time <= time);
        let span = CurveSpan::new(&self.times, next, time, self.interpolation);
        match self.interpolation {
            Interpolation::Cubic => span.cubic(&self.values),
            _ if span.next == span.key => self.values[span.key],
            _ => span.linear(&self.values, &KeyInterpolator::new(span.fraction)),
        }
    }

    pub(super) fn is_constant(&self) -> bool {
        self.interpolation != Interpolation::Cubic
            && self.values.iter().all(|value| value.pack() == self.values[0].pack())
    }
}

impl Curve<Vec3> {
    /// Replaces the curve by one key of `value`, if it is never further than `distance` from that.
    pub(super) fn snap_to(&mut self, value: Vec3, distance: f32) {
        let stays_near = if self.interpolation == Interpolation::Cubic {
            // A span of the spline lies within the hull of its Bézier control points. Those are the
            // keys, and the points a third of the span's duration along each tangent.
            let longest_span =
                self.times.windows(2).map(|pair| pair[1] - pair[0]).fold(0.0, f32::max);
            let (keys, _) = self.values.as_chunks();
            keys.iter().all(|&[in_tangent, key, out_tangent]| {
                let speed = in_tangent.length().max(out_tangent.length());
                key.distance(value) + longest_span / 3.0 * speed <= distance
            })
        } else {
            self.values.iter().all(|key| key.distance(value) <= distance)
        };
        if stays_near {
            let last = self.times[self.times.len() - 1];
            *self = Self {
                interpolation: Interpolation::Step,
                times: [last].into(),
                values: [value].into(),
            };
        }
    }
}

/// The curves that move one bone. A property with no curve is left as the pose has it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Track {
    /// The bone that moves.
    pub bone: Bone,
    /// Its local translation.
    pub translation: Option<Curve<Vec3>>,
    /// Its local rotation.
    pub rotation: Option<Curve<Quat>>,
    /// Its local scale.
    pub scale: Option<Curve<Vec3>>,
}

impl Track {
    /// A track with no curves yet.
    pub fn new(bone: Bone) -> Self {
        Self { bone, translation: None, rotation: None, scale: None }
    }

    /// The same track with a curve for its [`translation`](Self::translation).
    #[must_use]
    pub fn with_translation(self, curve: Curve<Vec3>) -> Self {
        Self { translation: Some(curve), ..self }
    }

    /// The same track with a curve for its [`rotation`](Self::rotation).
    #[must_use]
    pub fn with_rotation(self, curve: Curve<Quat>) -> Self {
        Self { rotation: Some(curve), ..self }
    }

    /// The same track with a curve for its [`scale`](Self::scale).
    #[must_use]
    pub fn with_scale(self, curve: Curve<Vec3>) -> Self {
        Self { scale: Some(curve), ..self }
    }

    /// The bone, with each property that has a curve.
    pub(super) fn properties(&self) -> impl Iterator<Item = (Bone, Property)> {
        let has_curves =
            [self.rotation.is_some(), self.translation.is_some(), self.scale.is_some()];
        let properties = Property::ALL.into_iter().zip(has_curves);
        properties.filter_map(|(property, has_curve)| has_curve.then_some((self.bone, property)))
    }

    /// The key times of each curve that the track has.
    pub fn key_times(&self) -> impl Iterator<Item = &[f32]> {
        let translation = self.translation.as_ref().map(Curve::times);
        let rotation = self.rotation.as_ref().map(Curve::times);
        let scale = self.scale.as_ref().map(Curve::times);
        [translation, rotation, scale].into_iter().flatten()
    }
}

/// The two keys that a time lies between. On a key, or while one is held, both are that key.
#[derive(Clone, Copy)]
pub(crate) struct CurveSpan {
    pub(crate) key: usize,
    pub(crate) next: usize,
    /// How far the time is from `key` to `next`, from 0 to 1.
    pub(crate) fraction: f32,
    /// Seconds from `key` to `next`.
    seconds: f32,
}

impl CurveSpan {
    /// `next` is how many keys are at or before the time.
    #[inline]
    pub(super) fn new(times: &[f32], next: usize, time: f32, interpolation: Interpolation) -> Self {
        let key = next.saturating_sub(1);
        let held = Self { key, next: key, fraction: 0.0, seconds: 0.0 };
        if next == 0 || next == times.len() || interpolation == Interpolation::Step {
            return held;
        }
        let seconds = times[next] - times[key];
        let fraction = (time - times[key]) / seconds;
        if fraction > 0.0 { Self { key, next, fraction, seconds } } else { held }
    }

    #[inline(always)]
    pub(super) fn linear<T: Keyable>(self, values: &[T], interpolator: &KeyInterpolator<f32>) -> T {
        values[self.key].interpolate(values[self.next], interpolator)
    }

    /// glTF's cubic Hermite spline. Each key has an in-tangent, a value and an out-tangent.
    pub(super) fn cubic<T: Keyable>(self, values: &[T]) -> T {
        let Self { key, fraction: t, seconds, .. } = self;
        if self.next == key {
            return values[3 * key + 1];
        }
        let [from, out_tangent, in_tangent, to] =
            [1, 2, 3, 4].map(|offset| values[3 * key + offset].pack());
        // The Hermite basis: 3t² - 2t³ for the values, t (1 - t)² and -t² (1 - t) for the tangents.
        let eased = t * t * (3.0 - 2.0 * t);
        let tangents = (out_tangent * (1.0 - t) - in_tangent * t) * (seconds * t * (1.0 - t));
        T::unpack(from + (to - from) * eased + tangents).unwrap_or(values[3 * key + 1])
    }
}
