//! A batch before any component has acted, and as far as they have.

use flexor::crowd::Batch;
use flexor::wide::{BoneRows, Lane, Part, PoseRows, Q, Row, V3};
use flexor::{Bone, PoseWrite, Skeleton, Vec3};

use super::lanes::{Lanes, Placed, PlacedRows, Step};
use super::layer::{Layer, Locals, slot};

/// A bone that would turn by fewer radians than this keeps its rotation's bits.
const SAME_ROTATION: f32 = 1e-6;
/// How far rounding may take a joint, as a part of its distance from the middle of the body.
const ROUNDING: f32 = 1e-6;

/// What [`Scenes`] works in.
#[derive(Clone, Debug, Default)]
pub(super) struct Memory {
    /// The base pose as `root` carries it, so that `world` space is the space of this layer.
    pub(super) base: Layer,
    pub(super) posed: Layer,
    /// For each bone, the lanes in which the two may differ.
    moved: Vec<u16>,
    /// The base pose of each bone that has been written.
    saved: Vec<BoneRows>,
    is_saved: Vec<bool>,
}

impl Memory {
    /// What has been done so far to the space round a bone.
    #[inline(always)]
    pub(super) fn carry_of<L: Lane>(&self, part: Part<L>, bone: Bone) -> Placed<L> {
        self.posed.get(part, bone).since(self.base.get(part, bone))
    }

    /// Gives one character its base pose back.
    pub(super) fn restore(&self, batch: &mut Batch, lane: usize) {
        let Some(mut pose) = batch.pose_mut(lane) else { return };
        for (index, _) in self.is_saved.iter().enumerate().filter(|(_, is_saved)| **is_saved) {
            pose.set_local(Bone::new(index), self.saved[index].get(lane));
        }
    }
}

pub(super) struct Scenes<'a> {
    pub(super) skeleton: &'a Skeleton,
    pub(super) rows: &'a mut PoseRows,
    pub(super) memory: &'a mut Memory,
    /// The lanes whose characters must be evaluated alone. What they hold here means nothing.
    pub(super) rare: u16,
}

/// What to do to a bone.
#[derive(Clone, Copy)]
pub(super) enum Change<'a> {
    /// Put it here, and multiply its scale by this one's.
    Put(&'a PlacedRows),
    /// The same, but it keeps its translation's bits within this distance, and within rounding.
    PutNear(&'a PlacedRows, &'a Row),
    /// Turn it where it is, by this one's rotation.
    Turn(&'a PlacedRows),
}

impl<'a> Scenes<'a> {
    pub(super) fn new(
        skeleton: &'a Skeleton,
        rows: &'a mut PoseRows,
        memory: &'a mut Memory,
    ) -> Self {
        memory.saved.resize_with(rows.bone_count(), BoneRows::default);
        memory.is_saved.clear();
        memory.is_saved.resize(rows.bone_count(), false);
        memory.moved.clear();
        memory.moved.resize(rows.bone_count(), 0);
        Self { skeleton, rows, memory, rare: 0 }
    }

    pub(super) fn start_posed(&mut self, centre: Bone, lanes: Lanes) {
        let (layer, locals) = self.posed();
        layer.start(locals, &PlacedRows::default(), centre, lanes);
    }

    /// `world` is what `root` has just done to the lanes `carried`. It carries `centre`.
    pub(super) fn start_base(
        &mut self,
        centre: Bone,
        lanes: Lanes,
        world: &PlacedRows,
        carried: u16,
    ) {
        let (layer, locals) = self.base();
        layer.start(locals, world, centre, lanes);
        // The base has gone with the root, so it is the bones that stayed behind that differ now.
        self.memory.moved.iter_mut().for_each(|moved| *moved ^= carried);
    }

    pub(super) fn moved(&self, bone: Bone) -> u16 {
        self.memory.moved[bone.index()]
    }

    pub(super) fn need_posed(&mut self, bone: Bone, lanes: Lanes) {
        let (layer, locals) = self.posed();
        self.rare |= layer.need(locals, bone, lanes);
    }

    pub(super) fn need_base(&mut self, bone: Bone, lanes: Lanes) {
        let (layer, locals) = self.base();
        self.rare |= layer.need(locals, bone, lanes);
    }

    /// Readies [`Memory::carry_of`].
    pub(super) fn need_carry(&mut self, bone: Bone, lanes: Lanes) {
        self.need_posed(bone, lanes);
        self.need_base(bone, lanes);
    }

    pub(super) fn change(&mut self, bone: Bone, change: Change<'_>, lanes: Lanes) {
        self.need_posed(bone, lanes);
        let (memory, rows) = (&mut *self.memory, &mut *self.rows);
        if !std::mem::replace(&mut memory.is_saved[bone.index()], true) {
            memory.saved[bone.index()] = rows.copy_of(bone);
        }
        let (parent, layer) = (self.skeleton.parent(bone), &mut memory.posed);
        let mut write = Write { bone, parent, change, layer, rows, broken: 0 };
        lanes.run(&mut write);
        self.rare |= write.broken;
        for &below in self.skeleton.subtree(bone) {
            memory.posed.stale[slot(below)] |= lanes.bits;
            memory.moved[below.index()] |= lanes.bits;
        }
        memory.posed.stale[slot(bone)] &= !lanes.bits;
    }

    fn posed(&mut self) -> (&mut Layer, Locals<'_>) {
        let locals = Locals { skeleton: self.skeleton, rows: self.rows, saved: &[], is_saved: &[] };
        (&mut self.memory.posed, locals)
    }

    fn base(&mut self) -> (&mut Layer, Locals<'_>) {
        let Memory { base, saved, is_saved, .. } = &mut *self.memory;
        (base, Locals { skeleton: self.skeleton, rows: self.rows, saved, is_saved })
    }
}

struct Write<'a> {
    bone: Bone,
    parent: Option<Bone>,
    change: Change<'a>,
    layer: &'a mut Layer,
    rows: &'a mut PoseRows,
    /// The lanes that came out too large, or as no number.
    broken: u16,
}

impl Step for Write<'_> {
    #[inline(always)]
    fn run<L: Lane>(&mut self, part: Part<L>, chosen: L::Mask) {
        let (old, local) = (self.layer.get(part, self.bone), self.rows.local(part, self.bone));
        let zero = old.scale.constant(0.0);
        let (new, slack_squared) = match self.change {
            Change::Put(new) => (new.get(part), zero),
            Change::PutNear(new, slack) => {
                let (slack, rounding) =
                    (part.number(slack), old.position * zero.constant(ROUNDING));
                (new.get(part), slack * slack + rounding.length_squared())
            }
            Change::Turn(by) => {
                (Placed::rigid(old.position, by.get(part).rotation * old.rotation), zero)
            }
        };
        let (shift, turn) = (new.position - old.position, old.rotation.inverse() * new.rotation);
        let size = shift.length_squared() + turn.dot(turn);
        self.broken |= part.bits(chosen & !(size.below(1e24) & size.above(0.5)));

        // Adding zero gives every zero one sign, whichever short cuts its neighbours allowed.
        let nothing = V3::splat(part.token, Vec3::ZERO);
        let moves = chosen & slack_squared.lt(shift.length_squared());
        if part.bits(moves) != 0 {
            let parent = self.layer.get(part, self.parent);
            let shift = parent.rotation.inverse() * shift * parent.scale.recip();
            let translation = local.translation + shift + nothing;
            part.set_vector(
                self.rows.translation_mut(self.bone),
                V3::select(moves, translation, local.translation),
            );
        }
        let turns = chosen & turn.exceeds(zero.constant(SAME_ROTATION));
        let rotation = (local.rotation * Q::select(turn.w().below(0.0), -turn, turn)).normalize();
        let rotation = Q::select(turns, rotation + Q::new(nothing, zero), local.rotation);
        part.set_rotation(self.rows.rotation_mut(self.bone), rotation);
        let grows = chosen & !new.scale.is(1.0);
        if part.bits(grows) != 0 {
            let scale = V3::select(grows, local.scale * new.scale, local.scale);
            part.set_vector(self.rows.scale_mut(self.bone), scale);
        }

        let placed = Placed {
            position: V3::select(moves, new.position, old.position),
            rotation: Q::select(turns, new.rotation, old.rotation),
            scale: L::select(grows, old.scale * new.scale, old.scale),
        };
        self.layer.placed[slot(self.bone)].set(part, placed);
    }
}
