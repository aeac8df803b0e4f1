//! A clip's curves grouped by their key times, so that a time is looked up once for each group.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::{Quat, Vec3};

use super::curve::{Curve, CurveSpan, Interpolation, Keyable, Track};
use super::index::KeyIndex;
use super::interpolator::KeyInterpolator;
use crate::{Bone, PoseWrite};

/// A bone, and the values of its curve.
pub(crate) type BoneKeys<T> = (Bone, Arc<[T]>);

/// Curves with the same key times and interpolation. All the curves that never change share one group,
/// which has a single key.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct CurveGroup {
    pub(crate) interpolation: Interpolation,
    pub(crate) times: Arc<[f32]>,
    index: KeyIndex,
    pub(crate) translations: Vec<BoneKeys<Vec3>>,
    pub(crate) rotations: Vec<BoneKeys<Quat>>,
    pub(crate) scales: Vec<BoneKeys<Vec3>>,
}

impl CurveGroup {
    /// Groups the tracks' curves. Where two move the same property of a bone, the later one counts.
    pub(super) fn from_tracks(tracks: &[Track]) -> Vec<Self> {
        let mut grouper = CurveGrouper::default();
        grouper.add(tracks, |track| &track.translation, |group| &mut group.translations);
        grouper.add(tracks, |track| &track.rotation, |group| &mut group.rotations);
        grouper.add(tracks, |track| &track.scale, |group| &mut group.scales);
        grouper.groups
    }

    #[inline]
    pub(crate) fn span_at(&self, time: f32) -> CurveSpan {
        CurveSpan::new(
            &self.times,
            self.index.keys_at_or_before(&self.times, time),
            time,
            self.interpolation,
        )
    }

    #[inline]
    pub(crate) fn sample(&self, time: f32, pose: &mut (impl PoseWrite + ?Sized)) {
        let span = self.span_at(time);
        if self.interpolation == Interpolation::Cubic {
            self.write(pose, |keys| span.cubic(keys), |keys| span.cubic(keys));
        } else if span.next == span.key {
            self.write(pose, |keys| keys[span.key], |keys| keys[span.key]);
        } else {
            let interpolator = KeyInterpolator::new(span.fraction);
            self.write(
                pose,
                |keys| span.linear(keys, &interpolator),
                |keys| span.linear(keys, &interpolator),
            );
        }
    }

    /// Writes each curve's value into the pose, given how to get a value from a curve's keys.
    #[inline(always)]
    fn write(
        &self,
        pose: &mut (impl PoseWrite + ?Sized),
        vector: impl Fn(&[Vec3]) -> Vec3,
        rotation: impl Fn(&[Quat]) -> Quat,
    ) {
        for (bone, keys) in curves_within(&self.translations, pose.bone_count()) {
            pose.set_translation(*bone, vector(keys));
        }
        for (bone, keys) in curves_within(&self.rotations, pose.bone_count()) {
            pose.set_rotation(*bone, rotation(keys));
        }
        for (bone, keys) in curves_within(&self.scales, pose.bone_count()) {
            pose.set_scale(*bone, vector(keys));
        }
    }
}

/// The curves of the bones that a pose has.
#[inline(always)]
pub(crate) fn curves_within<T>(
    curves: &[BoneKeys<T>],
    bone_count: usize,
) -> impl Iterator<Item = &BoneKeys<T>> {
    curves.iter().filter(move |(bone, _)| bone.index() < bone_count)
}

#[derive(Default)]
struct CurveGrouper {
    groups: Vec<CurveGroup>,
    /// Indices into `groups`, by the number of keys and a hash of their times.
    by_hash: BTreeMap<(usize, u32), Vec<usize>>,
}

impl CurveGrouper {
    /// Adds one property's curves: `curve_of` picks it from a track, and `list_of` from a group.
    fn add<T: Keyable>(
        &mut self,
        tracks: &[Track],
        curve_of: impl Fn(&Track) -> &Option<Curve<T>>,
        list_of: impl Fn(&mut CurveGroup) -> &mut Vec<BoneKeys<T>>,
    ) {
        let curves =
            tracks.iter().filter_map(|track| Some((track.bone, curve_of(track).as_ref()?)));
        let mut bones = BTreeSet::new();
        let last_of_each_bone: Vec<_> =
            curves.rev().filter(|(bone, _)| bones.insert(*bone)).collect();
        let one_key: Arc<[f32]> = Arc::new([0.0]);
        for (bone, curve) in last_of_each_bone.into_iter().rev() {
            let group = if curve.is_constant() {
                self.group(Interpolation::Step, &one_key)
            } else {
                self.group(curve.interpolation, &curve.times)
            };
            list_of(group).push((bone, curve.values.clone()));
        }
    }

    /// The group with this interpolation and these times, which is added if there is none yet.
    fn group(&mut self, interpolation: Interpolation, times: &Arc<[f32]>) -> &mut CurveGroup {
        let hash = times.iter().fold(0_u32, |hash, time| hash.rotate_left(5) ^ time.to_bits());
        let candidates = self.by_hash.entry((times.len(), hash)).or_default();
        let existing = candidates.iter().copied().find(|&index| {
            let group = &self.groups[index];
            group.interpolation == interpolation && group.times == *times
        });
        let index = existing.unwrap_or(self.groups.len());
        if existing.is_none() {
            candidates.push(index);
            self.groups.push(CurveGroup {
                interpolation,
                times: times.clone(),
                index: KeyIndex::new(times),
                translations: Vec::new(),
                rotations: Vec::new(),
                scales: Vec::new(),
            });
        }
        &mut self.groups[index]
    }
}
