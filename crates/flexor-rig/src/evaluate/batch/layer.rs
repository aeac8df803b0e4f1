//! One pose of every character, placed in the scene as its bones are asked for.

use flexor::wide::{BoneRows, Lane, Local, Part, PoseRows, V3};
use flexor::{Bone, Skeleton, Vec3};

use super::lanes::{Lanes, Placed, PlacedRows, Step};

/// A scale whose axes differ by less than this part of it counts as even. Exporters leave as much.
pub(super) const EVEN: f32 = 1e-4;

/// Positions are measured from a bone in the middle of the body, so that a limb is as exact far from
/// the scene's origin as at it. Each list starts with the scene itself; see [`slot`].
#[derive(Clone, Debug, Default)]
pub(super) struct Layer {
    pub(super) placed: Vec<PlacedRows>,
    /// The lanes in which `placed` is out of date.
    pub(super) stale: Vec<u16>,
    /// The lanes in which the bone, or one above it, is more than a [`Placed`] can say.
    odd: Vec<u16>,
    /// Bones that are being placed, children first.
    path: Vec<Bone>,
}

#[inline(always)]
pub(super) fn slot(bone: impl Into<Option<Bone>>) -> usize {
    bone.into().map_or(0, |bone| bone.index() + 1)
}

/// A pose's local transforms: `rows`, except for the bones that were `saved` before they changed.
#[derive(Clone, Copy)]
pub(super) struct Locals<'a> {
    pub(super) skeleton: &'a Skeleton,
    pub(super) rows: &'a PoseRows,
    pub(super) saved: &'a [BoneRows],
    pub(super) is_saved: &'a [bool],
}

impl Locals<'_> {
    #[inline(always)]
    fn of<L: Lane>(&self, part: Part<L>, bone: Bone) -> Local<L> {
        if self.is_saved.get(bone.index()) == Some(&true) {
            self.saved[bone.index()].local(part)
        } else {
            self.rows.local(part, bone)
        }
    }
}

impl Layer {
    /// Starts afresh with `centre` at the origin, and everything turned and scaled as `scene` is.
    pub(super) fn start(
        &mut self,
        locals: Locals<'_>,
        scene: &PlacedRows,
        centre: Bone,
        lanes: Lanes,
    ) {
        let count = locals.rows.bone_count() + 1;
        self.placed.resize_with(count, PlacedRows::default);
        self.odd.resize(count, 0);
        self.stale.clear();
        self.stale.resize(count, u16::MAX);
        (self.placed[0], self.stale[0]) = (*scene, 0);
        self.need(locals, centre, lanes);
        lanes.run(&mut Centre { layer: self, locals });
    }

    /// Brings a bone up to date, and returns the lanes in which it is odd.
    #[inline]
    pub(super) fn need(&mut self, locals: Locals<'_>, bone: Bone, lanes: Lanes) -> u16 {
        if self.stale[slot(bone)] & lanes.bits != 0 {
            let upward = std::iter::once(bone).chain(locals.skeleton.ancestors(bone));
            self.path.clear();
            self.path.extend(upward.take_while(|&bone| self.stale[slot(bone)] & lanes.bits != 0));
            lanes.run(&mut Refresh { layer: self, locals });
        }
        self.odd[slot(bone)] & lanes.bits
    }

    #[inline(always)]
    pub(super) fn get<L: Lane>(&self, part: Part<L>, bone: impl Into<Option<Bone>>) -> Placed<L> {
        self.placed[slot(bone)].get(part)
    }
}

/// Places the bones of the path.
struct Refresh<'a> {
    layer: &'a mut Layer,
    locals: Locals<'a>,
}

impl Step for Refresh<'_> {
    #[inline(always)]
    fn run<L: Lane>(&mut self, part: Part<L>, chosen: L::Mask) {
        let Layer { placed, stale, odd, path } = &mut *self.layer;
        for &bone in path.iter().rev() {
            let (own, parent) = (slot(bone), slot(self.locals.skeleton.parent(bone)));
            let local = self.locals.of(part, bone);
            let [x, y, z] = local.scale.to_array();
            let inner = Placed {
                position: local.translation,
                rotation: local.rotation.normalize(),
                scale: x + ((y - x) + (z - x)) * (1.0 / 3.0),
            };
            let new = placed[parent].get(part) * inner;
            let is_even = ((y - x).abs() + (z - x).abs()).lt(x * (2.0 * EVEN));
            let is_plain =
                is_even & local.is_usable() & new.scale.above(1e-9) & new.scale.below(1e9);
            let bits = stale[own] & part.bits(chosen);
            placed[own].set_where(part, part.mask(bits), new);
            stale[own] &= !bits;
            odd[own] = (odd[own] & !bits) | ((odd[parent] | part.bits(!is_plain)) & bits);
        }
    }
}

/// Puts the first bone of the path at the origin, and measures back from it to the scene.
struct Centre<'a> {
    layer: &'a mut Layer,
    locals: Locals<'a>,
}

impl Step for Centre<'_> {
    #[inline(always)]
    fn run<L: Lane>(&mut self, part: Part<L>, _: L::Mask) {
        let Layer { placed, path, .. } = &mut *self.layer;
        let mut position = V3::splat(part.token, Vec3::ZERO);
        for &bone in path.iter() {
            part.set_vector(&mut placed[slot(bone)].position, position);
            let parent = placed[slot(self.locals.skeleton.parent(bone))].get(part);
            position = position - parent.vector(self.locals.of(part, bone).translation);
        }
        part.set_vector(&mut placed[0].position, position);
    }
}
