//! A clip's curves grouped by their key times, so that a time is looked up once for each group.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::{Quat, Vec3};

use super::between::Between;
use super::curve::{Keyable, Place};
use super::index::KeyIndex;
use super::{Curve, Interpolation, Track};
use crate::{Bone, PoseWrite};

/// A bone, and the values of its curve.
pub(crate) type Keys<T> = (Bone, Arc<[T]>);

/// Curves with the same key times and interpolation. Those that never change make one with one key.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Timeline {
    pub(crate) interpolation: Interpolation,
    pub(crate) times: Arc<[f32]>,
    index: KeyIndex,
    pub(crate) translations: Vec<Keys<Vec3>>,
    pub(crate) rotations: Vec<Keys<Quat>>,
    pub(crate) scales: Vec<Keys<Vec3>>,
}

impl Timeline {
    /// Where two tracks move the same property of a bone, the later one counts.
    pub(super) fn group(tracks: &[Track]) -> Vec<Self> {
        let mut groups = Groups::default();
        groups.add(tracks, |track| &track.translation, |timeline| &mut timeline.translations);
        groups.add(tracks, |track| &track.rotation, |timeline| &mut timeline.rotations);
        groups.add(tracks, |track| &track.scale, |timeline| &mut timeline.scales);
        groups.timelines
    }

    #[inline]
    pub(crate) fn place(&self, time: f32) -> Place {
        Place::new(&self.times, self.index.keys_until(&self.times, time), time, self.interpolation)
    }

    #[inline]
    pub(crate) fn sample(&self, time: f32, pose: &mut (impl PoseWrite + ?Sized)) {
        let place = self.place(time);
        if self.interpolation == Interpolation::Cubic {
            self.write(pose, |keys| place.cubic(keys), |keys| place.cubic(keys));
        } else if place.next == place.key {
            self.write(pose, |keys| keys[place.key], |keys| keys[place.key]);
        } else {
            let between = Between::new(place.fraction);
            self.write(
                pose,
                |keys| place.linear(keys, &between),
                |keys| place.linear(keys, &between),
            );
        }
    }

    #[inline(always)]
    fn write(
        &self,
        pose: &mut (impl PoseWrite + ?Sized),
        vector: impl Fn(&[Vec3]) -> Vec3,
        rotation: impl Fn(&[Quat]) -> Quat,
    ) {
        for (bone, keys) in within(&self.translations, pose.bone_count()) {
            pose.set_translation(*bone, vector(keys));
        }
        for (bone, keys) in within(&self.rotations, pose.bone_count()) {
            pose.set_rotation(*bone, rotation(keys));
        }
        for (bone, keys) in within(&self.scales, pose.bone_count()) {
            pose.set_scale(*bone, vector(keys));
        }
    }
}

/// The curves of the bones that a pose has.
#[inline(always)]
pub(crate) fn within<T>(curves: &[Keys<T>], bone_count: usize) -> impl Iterator<Item = &Keys<T>> {
    curves.iter().filter(move |(bone, _)| bone.index() < bone_count)
}

#[derive(Default)]
struct Groups {
    timelines: Vec<Timeline>,
    /// The timelines that have each number of keys and total of their times' bits.
    alike: BTreeMap<(usize, u32), Vec<usize>>,
}

impl Groups {
    fn add<T: Keyable>(
        &mut self,
        tracks: &[Track],
        curve_of: impl Fn(&Track) -> &Option<Curve<T>>,
        list_of: impl Fn(&mut Timeline) -> &mut Vec<Keys<T>>,
    ) {
        let curves =
            tracks.iter().filter_map(|track| Some((track.bone, curve_of(track).as_ref()?)));
        let mut seen = BTreeSet::new();
        let counted: Vec<_> = curves.rev().filter(|(bone, _)| seen.insert(*bone)).collect();
        let one_key: Arc<[f32]> = Arc::new([0.0]);
        for (bone, curve) in counted.into_iter().rev() {
            let timeline = if curve.is_constant() {
                self.timeline(Interpolation::Step, &one_key)
            } else {
                self.timeline(curve.interpolation, &curve.times)
            };
            list_of(timeline).push((bone, curve.values.clone()));
        }
    }

    fn timeline(&mut self, interpolation: Interpolation, times: &Arc<[f32]>) -> &mut Timeline {
        let mix = |sum: u32, time: &f32| sum.rotate_left(5) ^ time.to_bits();
        let alike = self.alike.entry((times.len(), times.iter().fold(0, mix))).or_default();
        let is_same = |it: &Timeline| it.interpolation == interpolation && it.times == *times;
        let known = alike.iter().copied().find(|&index| is_same(&self.timelines[index]));
        let index = known.unwrap_or_else(|| {
            let (translations, rotations, scales) = Default::default();
            let (index, times) = (KeyIndex::new(times), times.clone());
            self.timelines.push(Timeline {
                interpolation,
                times,
                index,
                translations,
                rotations,
                scales,
            });
            alike.push(self.timelines.len() - 1);
            self.timelines.len() - 1
        });
        &mut self.timelines[index]
    }
}
