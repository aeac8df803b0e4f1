use std::sync::Arc;

use glam::{Quat, Vec3, Vec4};

use super::between::Between;
use crate::Error;
use crate::error::expect_count;
use crate::transform::unit_rotation;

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

/// What a [`Curve`] can hold: [`Vec3`] or [`Quat`].
pub trait Keyable: Copy + sealed::Value {}

impl Keyable for Vec3 {}
impl Keyable for Quat {}

mod sealed {
    use glam::Vec4;

    use super::Between;

    pub trait Value: Sized {
        fn pack(self) -> Vec4;
        /// `None` where the four numbers are no such value.
        fn unpack(packed: Vec4) -> Option<Self>;
        fn between(self, next: Self, between: &Between<f32>) -> Self;
    }
}

impl sealed::Value for Vec3 {
    #[inline]
    fn pack(self) -> Vec4 {
        self.extend(0.0)
    }

    #[inline]
    fn unpack(packed: Vec4) -> Option<Self> {
        packed.is_finite().then(|| packed.truncate())
    }

    #[inline(always)]
    fn between(self, next: Self, between: &Between<f32>) -> Self {
        between.vector(self.into(), next.into()).into()
    }
}

impl sealed::Value for Quat {
    #[inline]
    fn pack(self) -> Vec4 {
        self.into()
    }

    #[inline]
    fn unpack(packed: Vec4) -> Option<Self> {
        unit_rotation(Quat::from_vec4(packed))
    }

    #[inline(always)]
    fn between(self, next: Self, between: &Between<f32>) -> Self {
        between.rotation(self.into(), next.into()).into()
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
            if index % per_key == per_key / 2 {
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
        let place = Place::new(&self.times, next, time, self.interpolation);
        match self.interpolation {
            Interpolation::Cubic => place.cubic(&self.values),
            _ if place.next == place.key => self.values[place.key],
            _ => place.linear(&self.values, &Between::new(place.fraction)),
        }
    }

    pub(super) fn is_constant(&self) -> bool {
        self.interpolation != Interpolation::Cubic
            && self.values.iter().all(|value| value.pack() == self.values[0].pack())
    }
}

impl Curve<Vec3> {
    /// Makes it one key of `value`, if it is never further than `distance` from that.
    pub(super) fn snap_to(&mut self, value: Vec3, distance: f32) {
        let stays_near = if self.interpolation == Interpolation::Cubic {
            // A span lies within its Bézier points, a third of the span along each tangent.
            let reach =
                self.times.windows(2).map(|pair| pair[1] - pair[0]).fold(0.0, f32::max) / 3.0;
            self.values.as_chunks().0.iter().all(|&[arriving, key, leaving]| {
                key.distance(value) + reach * arriving.length().max(leaving.length()) <= distance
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

/// Where a time is among a curve's keys. On a key, or while one is held, `next` is that key too.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub(crate) key: usize,
    pub(crate) next: usize,
    pub(crate) fraction: f32,
    /// Seconds from `key` to `next`.
    span: f32,
}

impl Place {
    /// `next` is how many keys are at or before the time.
    #[inline]
    pub(super) fn new(times: &[f32], next: usize, time: f32, interpolation: Interpolation) -> Self {
        let key = next.saturating_sub(1);
        let held = Self { key, next: key, fraction: 0.0, span: 0.0 };
        if next == 0 || next == times.len() || interpolation == Interpolation::Step {
            return held;
        }
        let span = times[next] - times[key];
        let fraction = (time - times[key]) / span;
        if fraction > 0.0 { Self { key, next, fraction, span } } else { held }
    }

    #[inline(always)]
    pub(super) fn linear<T: Keyable>(self, values: &[T], between: &Between<f32>) -> T {
        values[self.key].between(values[self.next], between)
    }

    pub(super) fn cubic<T: Keyable>(self, values: &[T]) -> T {
        let Self { key, fraction: t, span, .. } = self;
        if self.next == key {
            return values[3 * key + 1];
        }
        let [from, leaving, arriving, to] =
            [1, 2, 3, 4].map(|offset| values[3 * key + offset].pack());
        let eased = t * t * (3.0 - 2.0 * t);
        let tangents = (leaving * (1.0 - t) - arriving * t) * (span * t * (1.0 - t));
        T::unpack(from + (to - from) * eased + tangents).unwrap_or(values[3 * key + 1])
    }
}
