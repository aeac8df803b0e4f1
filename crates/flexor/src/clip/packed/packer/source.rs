//! The clip that is being packed, as a list of the properties that it moves.

use std::collections::BTreeMap;

use glam::{Quat, Vec3, Vec4};

use super::meter::ErrorMeter;
use crate::clip::packed::rotation::{Slerp, project};
use crate::clip::packed::track::LARGEST_VECTOR;
use crate::transform::Property;
use crate::{Bone, Clip, Curve, Error, Interpolation, Pose, Skeleton, Transform};

pub(super) struct Source<'a> {
    pub(super) clip: &'a Clip,
    pub(super) skeleton: &'a Skeleton,
    /// In order of bone, and then of property.
    pub(super) tracks: Vec<SourceTrack>,
    /// The most tracks that move any one bone.
    pub(super) longest_chain: usize,
}

/// A property that the clip has a curve for.
#[derive(Clone, Copy)]
pub(super) struct SourceTrack {
    pub(super) bone: Bone,
    pub(super) property: Property,
    /// A bound on the length of its values.
    pub(super) size: f32,
    /// A bound on how far any point moves in model space, for each unit that the value changes by.
    pub(super) leverage: f32,
}

impl<'a> Source<'a> {
    pub(super) fn new(
        clip: &'a Clip,
        skeleton: &'a Skeleton,
        meter: &ErrorMeter<'_>,
    ) -> Result<Self, Error> {
        // Where two curves move one property, the later one counts.
        let mut sizes = BTreeMap::new();
        for track in clip.tracks().iter().filter(|track| track.bone.index() < skeleton.bone_count())
        {
            let mut add = |property, size: Option<f32>| {
                sizes.extend(size.map(|size| ((track.bone, property), size)))
            };
            add(Property::Rotation, track.rotation.as_ref().map(|_| 1.0));
            add(
                Property::Translation,
                track.translation.as_ref().map(|curve| bound(curve, Vec3::length)),
            );
            add(
                Property::Scale,
                track.scale.as_ref().map(|curve| bound(curve, |scale| scale.abs().max_element())),
            );
        }
        if let Some((&(bone, _), _)) = sizes.iter().find(|&(_, &size)| size > LARGEST_VECTOR) {
            let problem = format!("is too large to pack in clip `{}`", clip.name().escape_debug());
            return Err(skeleton.invalid(bone, "its translation or scale", &problem));
        }
        let size = |bone: Bone, property| {
            let rest = &skeleton.rest()[bone.index()];
            let at_rest = match property {
                Property::Scale => rest.scale.abs().max_element(),
                _ => rest.translation.length(),
            };
            f64::from(sizes.get(&(bone, property)).copied().unwrap_or(at_rest))
        };

        // Downward: the largest scale of each bone's parent, and how many tracks move the bone.
        let mut parent_scales = vec![1.0; skeleton.bone_count()];
        let mut chains = vec![0; skeleton.bone_count()];
        for &bone in skeleton.order() {
            if let Some(parent) = skeleton.parent(bone) {
                parent_scales[bone.index()] =
                    parent_scales[parent.index()] * size(parent, Property::Scale);
                chains[bone.index()] = chains[parent.index()];
            }
            chains[bone.index()] +=
                sizes.range((bone, Property::Rotation)..=(bone, Property::Scale)).count();
        }
        // Upward: the furthest point that each bone moves, in its own space.
        let mut reaches: Vec<f64> = skeleton.bones().map(|bone| meter.skin_radius(bone)).collect();
        for &bone in skeleton.order().iter().rev() {
            if let Some(parent) = skeleton.parent(bone) {
                let reach = size(bone, Property::Translation)
                    + size(bone, Property::Scale) * reaches[bone.index()];
                reaches[parent.index()] = reaches[parent.index()].max(reach);
            }
        }

        let track = |(&(bone, property), &own_size): (&(Bone, Property), &f32)| {
            let in_parent = match property {
                // A quaternion changes by half the angle.
                Property::Rotation => 2.0 * size(bone, Property::Scale) * reaches[bone.index()],
                Property::Translation => 1.0,
                Property::Scale => reaches[bone.index()],
            };
            let leverage = (parent_scales[bone.index()] * in_parent).min(f32::MAX.into()) as f32;
            SourceTrack { bone, property, size: own_size, leverage }
        };
        let tracks = sizes.iter().map(track).collect();
        Ok(Self { clip, skeleton, tracks, longest_chain: chains.into_iter().max().unwrap_or(0) })
    }

    /// The clip's pose, with what it does not move at rest.
    pub(super) fn pose(&self, time: f32) -> Pose {
        let mut pose = self.skeleton.rest_pose();
        self.clip.sample(time, &mut pose);
        pose
    }

    /// What a packed clip that lost no bits would give between two frames.
    pub(super) fn pose_between(&self, from: &Pose, to: &Pose, fraction: f32) -> Pose {
        let mut pose = from.clone();
        let slerp = Slerp::new(fraction);
        for track in &self.tracks {
            let [from, to] = [from, to].map(|pose| track.value(pose));
            if from == to {
                continue;
            }
            let value = if track.property == Property::Rotation {
                let [from, to] =
                    [from, to].map(|value| project(Quat::from_vec4(value), Quat::IDENTITY).into());
                Quat::from(slerp.between::<f32>(from, to)).into()
            } else {
                from + (to - from) * fraction
            };
            track.set(&mut pose, value);
        }
        pose
    }
}

impl SourceTrack {
    pub(super) fn value(&self, pose: &[Transform]) -> Vec4 {
        self.property.of(&pose[self.bone.index()])
    }

    pub(super) fn set(&self, pose: &mut [Transform], value: Vec4) {
        let local = &mut pose[self.bone.index()];
        match self.property {
            Property::Rotation => local.rotation = Quat::from_vec4(value),
            Property::Translation => local.translation = value.truncate(),
            Property::Scale => local.scale = value.truncate(),
        }
    }

    /// How far its values in two poses are apart. A quaternion and its negative are the same.
    pub(super) fn difference(&self, one: &[Transform], other: &[Transform]) -> f32 {
        let [one, other] = [one, other].map(|pose| self.value(pose));
        let is_opposite = self.property == Property::Rotation && one.dot(other) < 0.0;
        one.distance(if is_opposite { -other } else { other })
    }
}

/// A bound on a norm of the curve's values.
fn bound(curve: &Curve<Vec3>, norm: impl Fn(Vec3) -> f32) -> f32 {
    let largest = |first, stride| {
        curve
            .values()
            .iter()
            .skip(first)
            .step_by(stride)
            .map(|&value| norm(value))
            .fold(0.0, f32::max)
    };
    if curve.interpolation() != Interpolation::Cubic {
        return largest(0, 1);
    }
    // The two tangents' weights in a span add up to at most a quarter of its duration.
    let longest_span = curve.times().windows(2).map(|pair| pair[1] - pair[0]).fold(0.0, f32::max);
    largest(1, 3) + longest_span / 4.0 * largest(0, 3).max(largest(2, 3))
}
