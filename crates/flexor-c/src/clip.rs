use std::collections::BTreeMap;
use std::ffi::CString;

use flexor::{Keyable, Quat, Track, Vec3};

use crate::boundary::{
    Array, Bone, Name, New, Out, Report, Result, Seconds, Text, Write, c_string,
};
use crate::pose::Pose;
use crate::skeleton::Skeleton;

handle! {
    /// An animation that starts at time zero. It never changes.
    constant struct Clip as "clip" {
        pub(crate) skeleton: Skeleton,
        pub(crate) inner: flexor::Clip,
        name: CString,
    }
}

enumeration! {
    /// A part of a bone's local transform.
    enum Property as "PROPERTY" {
        /// Three floats.
        TRANSLATION = 0,
        /// Four floats: x, y, z, w.
        ROTATION = 1,
        /// Three floats.
        SCALE = 2,
    }
}

enumeration! {
    /// How a curve gets from one key to the next. These are glTF's three.
    enum Interpolation as "INTERPOLATION" {
        /// A straight line, or for rotations the short way round.
        LINEAR = 0,
        /// Holds the earlier key.
        STEP = 1,
        /// A Hermite spline. Each key has three values: in-tangent, value, out-tangent.
        CUBIC = 2,
    }
}

growable! {
    /// The keys of one property of one bone.
    struct Curve as "curve" {
        /// The bone that moves.
        bone: Bone = Bone::NONE,
        /// What of it moves. The default is its translation.
        property: Property = Property::TRANSLATION,
        /// The default is linear.
        interpolation: Interpolation = Interpolation::LINEAR,
        /// At least 1.
        key_count: u32 = 0,
        /// In seconds, in order.
        times: Array<f32> = Array::NONE,
        /// The floats of each key in turn.
        values: Array<f32> = Array::NONE,
    }
}

growable! {
    /// What a clip has besides its curves.
    struct ClipInfo as "clip_info" {
        /// How long it lasts, which is at least until its last key.
        seconds: Seconds = Seconds(0.0),
        /// The frames a second that it was made at, or 0 if that is unknown. Sampling ignores it.
        frame_rate: f32 = 0.0,
        /// It may be NULL. One that Flexor gives lasts as long as the clip.
        name: Text = Text::NONE,
    }
}

impl Clip {
    pub(crate) fn new(skeleton: &Skeleton, inner: flexor::Clip) -> Self {
        Self { skeleton: skeleton.clone(), name: c_string(inner.name()), inner }
    }
}

impl Curve {
    /// Fills a track's slot with values of `N` floats each.
    fn fill<T: Keyable, const N: usize>(
        &self,
        slot: &mut Option<flexor::Curve<T>>,
        value: fn([f32; N]) -> T,
        name: Name<'_>,
    ) -> Result {
        if slot.is_some() {
            refuse!(Invalid, "{name} has the bone and the property of an earlier curve");
        }
        let (interpolation, per_key) = match self.interpolation {
            Interpolation::LINEAR => (flexor::Interpolation::Linear, N),
            Interpolation::STEP => (flexor::Interpolation::Step, N),
            _ => (flexor::Interpolation::Cubic, 3 * N),
        };
        let times = self.times.items(&format_args!("{name}.times"), self.key_count)?;
        let count = u64::from(self.key_count) * per_key as u64;
        let floats = self.values.items(&format_args!("{name}.values"), count)?;
        let values = floats.as_chunks().0.iter().copied().map(value).collect();
        let curve = flexor::Curve::new(interpolation, times, values);
        *slot = Some(curve.map_err(|error| failure!(Invalid, "{name}: {error}"))?);
        Ok(())
    }
}

export!(
    /// Builds a clip. `info` may be NULL.
    fn flexor_clip_new(
        skeleton: &Skeleton,
        curves: Array<Curve>,
        count: u32,
        info: Option<ClipInfo>,
        clip: New<Clip>,
    ) -> Result {
        let mut tracks = BTreeMap::new();
        curves.convert(&"curves", count, |curve, name| {
            let bone = skeleton.bone(curve.bone, &format_args!("{name}.bone"))?;
            let track = tracks.entry(bone).or_insert_with(|| Track::new(bone));
            match curve.property {
                Property::TRANSLATION => curve.fill(&mut track.translation, Vec3::from_array, name),
                Property::ROTATION => curve.fill(&mut track.rotation, Quat::from_array, name),
                _ => curve.fill(&mut track.scale, Vec3::from_array, name),
            }
        })?;
        let info = info.unwrap_or_default();
        if info.frame_rate < 0.0 {
            refuse!(OutOfRange, "info.frame_rate is {}, but must not be negative", info.frame_rate);
        }
        let name = info.name.optional(&"info.name")?.unwrap_or_default();
        let built = flexor::Clip::new(name, tracks.into_values().collect());
        clip.set(Clip::new(
            skeleton,
            built.lasting(info.seconds.0).with_frame_rate(info.frame_rate),
        ))
    }

    /// The clip's length, frame rate and name.
    fn flexor_clip_info(clip: &Clip, info: Report<ClipInfo>) -> Result {
        info.set(ClipInfo {
            seconds: Seconds(clip.inner.seconds()),
            frame_rate: clip.inner.frame_rate().unwrap_or(0.0),
            name: (&clip.name).into(),
            ..ClipInfo::default()
        })
    }

    /// Writes the properties that have curves into the pose, and leaves the others. A time outside
    /// the clip gives its first or last pose.
    fn flexor_clip_sample(clip: &Clip, seconds: f32, pose: Write<Pose>) -> Result {
        clip.inner.sample(seconds, pose.of(&clip.skeleton)?);
        Ok(())
    }

    /// The value of a curve that moves no bone, such as a morph target's weight, by its name.
    fn flexor_clip_sample_named(clip: &Clip, name: &str, seconds: f32, value: Out<f32>) -> Result {
        let curve = clip.inner.named_curves().get(name);
        value.set(
            curve.ok_or_else(|| failure!(NotFound, "there is no curve {name:?}"))?.sample(seconds),
        )
    }
);
