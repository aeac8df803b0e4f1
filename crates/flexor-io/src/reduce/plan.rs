//! Which bones correct for their parents, and what share of the distance each may use.

use std::collections::BTreeMap;

use flexor::{Bone, Curve, Interpolation, Keyable, Skeleton, Track, Vec3};

/// A scale is steady if, a metre away, it changes by less than this part of the distance.
const STEADY: f64 = 0.003;
/// A scale is even if its axes differ by less than this part of it.
const EVEN: f32 = 1e-4;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct BonePlan {
    pub(super) corrects: bool,
    /// The part that it may use of the distance that the bones above it have left.
    pub(super) share: f64,
}

pub(super) struct Plan<'a> {
    skeleton: &'a Skeleton,
    bones: Vec<BonePlan>,
}

impl<'a> Plan<'a> {
    pub(super) fn new(
        skeleton: &'a Skeleton,
        tracks: &BTreeMap<Bone, Track>,
        distance: f64,
    ) -> Self {
        let moves = |bone: Bone| f64::from(tracks.get(&bone).is_some_and(is_busy));
        // The most moving bones on any way down from each.
        let mut below = vec![0.0_f64; skeleton.bone_count()];
        for &bone in skeleton.order().iter().rev() {
            if let Some(parent) = skeleton.parent(bone) {
                below[parent.index()] =
                    below[parent.index()].max(below[bone.index()] + moves(bone));
            }
        }

        let mut bones = vec![BonePlan::default(); skeleton.bone_count()];
        // No rotation can undo an error that has been through an uneven or a changing scale.
        let mut is_rigid = vec![true; skeleton.bone_count()];
        for &bone in skeleton.order() {
            let (index, parent, track) = (bone.index(), skeleton.parent(bone), tracks.get(&bone));
            let has_rigid_parent = parent.is_none_or(|parent| is_rigid[parent.index()]);
            let rest = [skeleton.rest()[index].scale];
            let scales =
                track.and_then(|track| track.scale.as_ref()).map_or(&rest[..], Curve::values);
            is_rigid[index] = has_rigid_parent && is_even_and_steady(scales, distance);
            let rotation = track.and_then(|track| track.rotation.as_ref());
            let turns = rotation.is_some_and(|curve| {
                curve.interpolation() == Interpolation::Linear && changes(curve)
            });
            // The bones below seldom stray the same way at once, so their claim grows only as a root.
            let share = 1.0 / (1.0 + below[index].sqrt());
            bones[index] = BonePlan { corrects: has_rigid_parent && turns, share };
        }
        Self { skeleton, bones }
    }

    pub(super) fn of(&self, bone: Bone) -> BonePlan {
        self.bones[bone.index()]
    }

    /// The bone, and the joints that its error swings.
    pub(super) fn group(&self, bone: Bone) -> Vec<Bone> {
        let mut group = vec![bone];
        let mut done = 0;
        while let Some(&next) = group.get(done) {
            if done == 0 || !self.of(next).corrects {
                group.extend_from_slice(self.skeleton.children(next));
            }
            done += 1;
        }
        group
    }
}

/// Whether it changes at more than a tenth of its keys. One that mostly holds needs few keys as it is.
fn changes<T: Keyable + PartialEq>(curve: &Curve<T>) -> bool {
    10 * curve.values().windows(2).filter(|pair| pair[0] != pair[1]).count() > curve.values().len()
}

fn is_busy(track: &Track) -> bool {
    track.translation.iter().chain(&track.scale).any(changes) || track.rotation.iter().any(changes)
}

fn is_even_and_steady(scales: &[Vec3], distance: f64) -> bool {
    let first = scales[0];
    let is_steady = |scale: &Vec3| {
        f64::from((*scale - first).abs().max_element() / first.x) <= STEADY * distance
    };
    first.x > 0.0
        && first.abs_diff_eq(Vec3::splat(first.x), EVEN * first.x)
        && scales.iter().all(is_steady)
}
