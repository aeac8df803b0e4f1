//! A limb and its goal in the first joint's own space, by rotations alone, for any number of lanes.

use glam::Vec3;

use super::Limb;
use crate::ik::kernel::Segment;
use crate::ik::lanes::{Goals, Seen};
use crate::wide::{Lane, Local, Locals, Mask, Q, V3};

/// The scales that have been passed.
#[derive(Clone, Copy)]
pub(super) struct Scaling<L> {
    pub(super) size: L,
    /// How uneven they were in all. A mirror counts as 1 or more.
    pub(super) skew: L,
}

impl<L: Lane> Scaling<L> {
    #[inline(always)]
    fn pass(&mut self, scale: V3<L>) {
        let [x, y, z] = scale.to_array();
        let uneven = (x.max(y).max(z) - x.min(y).min(z)) / x;
        self.skew = self.skew + L::select(x.above(0.0), uneven, x.constant(1.0));
        self.size = self.size * x;
    }

    #[inline(always)]
    fn enter(&mut self, seen: Seen<L>, local: &Local<L>) -> Seen<L> {
        let placed = seen.placed(local);
        if local.scale.is_one().all() {
            return placed;
        }
        self.pass(local.scale);
        placed.scaled(local.scale)
    }
}

/// What is known on the way down a limb.
pub(super) struct Descent<L: Lane> {
    pub(super) seen: Seen<L>,
    /// A unit of the first joint's space, in model space.
    pub(super) size: L,
    pub(super) above: Scaling<L>,
    pub(super) within: Scaling<L>,
    pub(super) length: L,
    /// False where a segment has no length, or a bone cannot be used.
    pub(super) is_sound: L::Mask,
    /// The last bone that was passed. `None` is the first joint, or no scale, and saves work.
    pub(super) rotation: Option<Q<L>>,
    scale: Option<V3<L>>,
}

impl<L: Lane> Descent<L> {
    /// Goes from model space into the first joint.
    #[inline(always)]
    pub(super) fn new(limb: &Limb, pose: &impl Locals<L>, goals: &Goals<L>) -> Self {
        let none = Scaling { size: goals.weight.constant(1.0), skew: goals.weight.constant(0.0) };
        let (mut above, mut within) = (none, none);
        let mut seen = Seen { target: goals.position, pole: goals.pole };
        for &bone in limb.mount.ancestors() {
            seen = above.enter(seen, &pose.local(bone));
        }
        let first = pose.local(limb.joints[0]);
        let seen = within.enter(seen, &first);
        let (size, is_sound) = (above.size * within.size, is_near_unit(first.rotation));
        Self { seen, size, above, within, length: none.skew, is_sound, rotation: None, scale: None }
    }

    /// Goes down the next segment, to the parent of the joint at its far end. The hinge is of any length.
    #[inline(always)]
    pub(super) fn segment(
        &mut self,
        limb: &Limb,
        pose: &impl Locals<L>,
        index: usize,
    ) -> Segment<L> {
        if index > 0 {
            let joint = pose.local(limb.joints[index]);
            self.is_sound = self.is_sound & is_near_unit(joint.rotation);
            self.pass(&joint);
        }
        let (token, near) = (self.size.token(), self.rotation);
        let mut before = None;
        for &bone in &limb.between[index] {
            let local = pose.local(bone);
            before = Some(
                before.unwrap_or(V3::splat(token, Vec3::ZERO)) + self.carried(local.translation),
            );
            self.pass(&local);
        }
        let mut vector = self.carried(pose.local(limb.joints[index + 1]).translation);
        if let Some(before) = before {
            vector = before + vector;
        }
        self.length = self.length + vector.length();
        self.is_sound = self.is_sound & vector.length_squared().above(1e-30);
        // The last segment has no joint of its own, and only carries a hinge along.
        let hinge = limb.hinges.get(index).unwrap_or(&limb.hinges[0]);
        let axis = turned(near, V3::splat(token, hinge.front)).cross(vector);
        Segment::new(vector, axis, L::splat(token, hinge.rest_bend))
    }

    #[inline(always)]
    fn pass(&mut self, local: &Local<L>) {
        self.rotation = Some(match self.rotation {
            Some(above) => above * local.rotation,
            None => local.rotation,
        });
        if !local.scale.is_one().all() {
            self.within.pass(local.scale);
            self.scale = Some(scaled(self.scale, local.scale));
        }
    }

    #[inline(always)]
    fn carried(&self, vector: V3<L>) -> V3<L> {
        turned(self.rotation, scaled(self.scale, vector))
    }
}

#[inline(always)]
fn turned<L: Lane>(rotation: Option<Q<L>>, vector: V3<L>) -> V3<L> {
    match rotation {
        Some(rotation) => rotation * vector,
        None => vector,
    }
}

#[inline(always)]
fn scaled<L: Lane>(scale: Option<V3<L>>, vector: V3<L>) -> V3<L> {
    match scale {
        Some(scale) => vector.times(scale),
        None => vector,
    }
}

#[inline(always)]
fn is_near_unit<L: Lane>(rotation: Q<L>) -> L::Mask {
    (rotation.dot(rotation) - 1.0).abs().below(0.75)
}
