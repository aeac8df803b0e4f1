//! A batch's bones in the scene: before any component has acted, and as far as they have.
//!
//! Positions have the scene's axes, but are measured from a *centre* bone in the middle of each body.
//! So `f32` is as exact for a character far from the scene's origin as for one at it.
//!
//! A bone's transform is worked out only when it is needed. Call [`PosingBatch::update_posed`] or
//! [`PosingBatch::update_base`] for a bone before a step reads it.

use flexor::even_scale::{EVEN, even_lanes};
use flexor::wide::{BoneRows, Lane, LaneRow, LaneTransform, PoseRows, Q, RowPart, V3};
use flexor::{Bone, PoseWrite, Quat, Skeleton, Vec3};

use super::lanes::{LaneSet, LaneStep, Similarity, SimilarityRows};
use crate::evaluate::space::PosePair;

/// A bone that would rotate by fewer radians than this keeps its rotation's bits.
const SAME_ROTATION: f32 = 1e-6;
/// How far rounding may take a joint, as a part of its distance from the centre.
const ROUNDING: f32 = 1e-6;
/// A bone's scale in the scene must lie between these, or products of it would leave `f32`'s range.
const SMALLEST_SCALE: f32 = 1e-9;
const LARGEST_SCALE: f32 = 1e9;
/// The same for the square of the distance that a bone is moved by.
const LARGEST_SQUARED_MOVE: f32 = 1e24;

/// The memory that a [`PosingBatch`] works in.
#[derive(Debug, Default)]
pub(super) struct BatchPoses {
    /// The base pose as the root has moved it, so that `world` space is the space of this pose.
    base: SceneRows,
    posed: SceneRows,
    /// For each bone, the lanes in which the two may differ.
    moved: Vec<u16>,
    /// The base pose's local transforms, for each bone that has been written.
    saved: Vec<BoneRows>,
    is_saved: Vec<bool>,
}

impl BatchPoses {
    /// Gives the character of one lane its base pose back.
    pub(super) fn restore_base(&self, lane: usize, pose: &mut impl PoseWrite) {
        for (index, saved) in self.saved.iter().enumerate() {
            if self.is_saved[index] {
                pose.set_local(Bone::new(index), saved.get(lane));
            }
        }
    }
}

/// A batch that is being posed.
pub(super) struct PosingBatch<'a> {
    pub(super) skeleton: &'a Skeleton,
    /// The batch's own local transforms, which are written in place.
    pub(super) rows: &'a mut PoseRows,
    poses: &'a mut BatchPoses,
    /// The lanes whose characters must be evaluated alone. What they hold here means nothing.
    pub(super) alone: u16,
}

/// What to do to a bone.
#[derive(Clone, Copy)]
pub(super) enum BoneChange<'a> {
    /// Give it this position and rotation, and multiply its scale by this scale.
    Place(&'a SimilarityRows),
    /// The same, but its translation keeps its bits if it would move by less than `slack` and rounding.
    PlaceNear { to: &'a SimilarityRows, slack: &'a LaneRow },
    /// Rotate it where it is, by this rotation in the scene.
    Rotate(&'a SimilarityRows),
}

impl<'a> PosingBatch<'a> {
    pub(super) fn new(
        skeleton: &'a Skeleton,
        rows: &'a mut PoseRows,
        poses: &'a mut BatchPoses,
    ) -> Self {
        poses.saved.resize_with(rows.bone_count(), BoneRows::default);
        poses.is_saved.clear();
        poses.is_saved.resize(rows.bone_count(), false);
        poses.moved.clear();
        poses.moved.resize(rows.bone_count(), 0);
        Self { skeleton, rows, poses, alone: 0 }
    }

    /// Measures the pose so far afresh, from where `centre` now is.
    pub(super) fn start_posed(&mut self, centre: Bone, lanes: LaneSet) {
        let (scene, locals) = self.posed_with_locals();
        scene.start(locals, &SimilarityRows::default(), centre, lanes);
    }

    /// Measures the base pose, and gives it the `root_motion` that has just moved `centre` in the lanes
    /// `moved_by_root`.
    pub(super) fn start_base(
        &mut self,
        centre: Bone,
        lanes: LaneSet,
        root_motion: &SimilarityRows,
        moved_by_root: u16,
    ) {
        let (scene, locals) = self.base_with_locals();
        scene.start(locals, root_motion, centre, lanes);
        // The base has gone with the root, so it is the bones that stayed behind that now differ.
        for moved in &mut self.poses.moved {
            *moved ^= moved_by_root;
        }
    }

    /// The lanes in which a bone may have moved from the base pose.
    pub(super) fn moved(&self, bone: Bone) -> u16 {
        self.poses.moved[bone.index()]
    }

    /// Brings a bone of the pose so far, and those above it, up to date.
    pub(super) fn update_posed(&mut self, bone: Bone, lanes: LaneSet) {
        let (scene, locals) = self.posed_with_locals();
        self.alone |= scene.update(locals, bone, lanes);
    }

    /// The same for the base pose.
    pub(super) fn update_base(&mut self, bone: Bone, lanes: LaneSet) {
        let (scene, locals) = self.base_with_locals();
        self.alone |= scene.update(locals, bone, lanes);
    }

    /// The same for both, as a bone's [motion](PosePair::motion) needs.
    pub(super) fn update_both(&mut self, bone: Bone, lanes: LaneSet) {
        self.update_posed(bone, lanes);
        self.update_base(bone, lanes);
    }

    /// Both poses, for the characters of one register.
    #[inline(always)]
    pub(super) fn in_register<L: Lane>(&self, register: RowPart<L>) -> RegisterPoses<'_, L> {
        RegisterPoses { skeleton: self.skeleton, poses: self.poses, register }
    }

    /// Writes a bone's local transform.
    pub(super) fn change(&mut self, bone: Bone, change: BoneChange<'_>, lanes: LaneSet) {
        self.update_posed(bone, lanes);
        let poses = &mut *self.poses;
        if !poses.is_saved[bone.index()] {
            poses.is_saved[bone.index()] = true;
            poses.saved[bone.index()] = self.rows.copy_of(bone);
        }
        let mut write = WriteBone {
            bone,
            parent: self.skeleton.parent(bone),
            change,
            posed: &mut poses.posed,
            rows: self.rows,
            out_of_range: 0,
        };
        lanes.run(&mut write);
        self.alone |= write.out_of_range;

        for &below in self.skeleton.subtree(bone) {
            poses.posed.stale[slot(below)] |= lanes.bits;
            poses.moved[below.index()] |= lanes.bits;
        }
        poses.posed.stale[slot(bone)] &= !lanes.bits;
    }

    fn posed_with_locals(&mut self) -> (&mut SceneRows, LocalRows<'_>) {
        let locals =
            LocalRows { skeleton: self.skeleton, rows: self.rows, saved: &[], is_saved: &[] };
        (&mut self.poses.posed, locals)
    }

    fn base_with_locals(&mut self) -> (&mut SceneRows, LocalRows<'_>) {
        let BatchPoses { base, saved, is_saved, .. } = &mut *self.poses;
        (base, LocalRows { skeleton: self.skeleton, rows: self.rows, saved, is_saved })
    }
}

/// Both poses of the characters of one register.
#[derive(Clone, Copy)]
pub(super) struct RegisterPoses<'a, L: Lane> {
    skeleton: &'a Skeleton,
    poses: &'a BatchPoses,
    register: RowPart<L>,
}

impl<L: Lane> RegisterPoses<'_, L> {
    /// A bone as it now is, or with `None` the scene.
    #[inline(always)]
    pub(super) fn posed(self, bone: impl Into<Option<Bone>>) -> Similarity<L> {
        self.poses.posed.get(self.register, bone)
    }

    #[inline(always)]
    fn base(self, bone: impl Into<Option<Bone>>) -> Similarity<L> {
        self.poses.base.get(self.register, bone)
    }
}

impl<L: Lane> PosePair for RegisterPoses<'_, L> {
    type Transform = Similarity<L>;

    #[inline(always)]
    fn identity(&self) -> Similarity<L> {
        Similarity::linear(self.register.token, Quat::IDENTITY, 1.0)
    }

    #[inline(always)]
    fn in_base(&mut self, bone: Bone) -> Similarity<L> {
        self.base(bone)
    }

    #[inline(always)]
    fn parent_in_base(&mut self, bone: Bone) -> Similarity<L> {
        self.base(self.skeleton.parent(bone))
    }

    #[inline(always)]
    fn in_pose(&mut self, bone: Bone) -> Similarity<L> {
        self.posed(bone)
    }

    #[inline(always)]
    fn motion(&mut self, bone: Bone) -> Similarity<L> {
        self.posed(bone).since(self.base(bone))
    }

    #[inline(always)]
    fn inverse_motion(&mut self, bone: Bone) -> Similarity<L> {
        self.base(bone).since(self.posed(bone))
    }

    #[inline(always)]
    fn world_space(&self) -> Similarity<L> {
        self.base(None)
    }

    #[inline(always)]
    fn world_motion(&self) -> Option<Similarity<L>> {
        None
    }
}

/// One pose of every character, in the scene. Each list is indexed by [`slot`].
#[derive(Debug, Default)]
struct SceneRows {
    transforms: Vec<SimilarityRows>,
    /// The lanes in which a transform is out of date.
    stale: Vec<u16>,
    /// The lanes in which a bone, or one above it, is no [`Similarity`].
    unsupported: Vec<u16>,
    /// The bones that are being updated, children first.
    path: Vec<Bone>,
}

/// The scene itself comes first, and then the bones.
#[inline(always)]
fn slot(bone: impl Into<Option<Bone>>) -> usize {
    bone.into().map_or(0, |bone| bone.index() + 1)
}

impl SceneRows {
    /// Starts afresh with `centre` at the origin, and everything rotated and scaled by `scene`.
    fn start(
        &mut self,
        locals: LocalRows<'_>,
        scene: &SimilarityRows,
        centre: Bone,
        lanes: LaneSet,
    ) {
        let count = locals.rows.bone_count() + 1;
        self.transforms.resize_with(count, SimilarityRows::default);
        self.unsupported.resize(count, 0);
        self.stale.clear();
        self.stale.resize(count, u16::MAX);
        self.transforms[slot(None)] = *scene;
        self.stale[slot(None)] = 0;
        self.update(locals, centre, lanes);
        lanes.run(&mut Recentre { scene: self, locals });
    }

    /// Brings a bone up to date, and returns the lanes in which it is unsupported.
    #[inline]
    fn update(&mut self, locals: LocalRows<'_>, bone: Bone, lanes: LaneSet) -> u16 {
        if self.stale[slot(bone)] & lanes.bits != 0 {
            let upward = std::iter::once(bone).chain(locals.skeleton.ancestors(bone));
            self.path.clear();
            self.path.extend(upward.take_while(|&bone| self.stale[slot(bone)] & lanes.bits != 0));
            lanes.run(&mut UpdatePath { scene: self, locals });
        }
        self.unsupported[slot(bone)] & lanes.bits
    }

    #[inline(always)]
    fn get<L: Lane>(&self, register: RowPart<L>, bone: impl Into<Option<Bone>>) -> Similarity<L> {
        self.transforms[slot(bone)].get(register)
    }
}

/// A pose's local transforms: `rows`, except for the bones that were `saved` before they changed.
#[derive(Clone, Copy)]
struct LocalRows<'a> {
    skeleton: &'a Skeleton,
    rows: &'a PoseRows,
    saved: &'a [BoneRows],
    is_saved: &'a [bool],
}

impl LocalRows<'_> {
    #[inline(always)]
    fn get<L: Lane>(&self, register: RowPart<L>, bone: Bone) -> LaneTransform<L> {
        if self.is_saved.get(bone.index()) == Some(&true) {
            self.saved[bone.index()].local(register)
        } else {
            self.rows.local(register, bone)
        }
    }
}

/// Works out the transforms of the bones of the path, parents first.
struct UpdatePath<'a> {
    scene: &'a mut SceneRows,
    locals: LocalRows<'a>,
}

impl LaneStep for UpdatePath<'_> {
    #[inline(always)]
    fn run<L: Lane>(&mut self, register: RowPart<L>, chosen: L::Mask) {
        let SceneRows { transforms, stale, unsupported, path } = &mut *self.scene;
        for &bone in path.iter().rev() {
            let own = slot(bone);
            let parent = slot(self.locals.skeleton.parent(bone));
            let local = self.locals.get(register, bone);

            // The mean of the three scales, written so that three equal ones give their very bits.
            let [x, y, z] = local.scale.to_array();
            let scale = x + ((y - x) + (z - x)) * (1.0 / 3.0);
            let rotation = local.rotation.normalize();
            let in_parent = Similarity { position: local.translation, rotation, scale };
            let in_scene = transforms[parent].get(register) * in_parent;

            // A mirror has a negative scale, which fails one of these tests too.
            let is_in_range =
                in_scene.scale.above(SMALLEST_SCALE) & in_scene.scale.below(LARGEST_SCALE);
            let is_supported = even_lanes(local.scale, EVEN) & local.is_usable() & is_in_range;

            let updated = stale[own] & register.bits(chosen);
            transforms[own].set_where(register, register.mask(updated), in_scene);
            stale[own] &= !updated;
            let failed = unsupported[parent] | register.bits(!is_supported);
            unsupported[own] = (unsupported[own] & !updated) | (failed & updated);
        }
    }
}

/// Puts the first bone of the path at the origin, and measures from it back up to the scene.
struct Recentre<'a> {
    scene: &'a mut SceneRows,
    locals: LocalRows<'a>,
}

impl LaneStep for Recentre<'_> {
    #[inline(always)]
    fn run<L: Lane>(&mut self, register: RowPart<L>, _: L::Mask) {
        let SceneRows { transforms, path, .. } = &mut *self.scene;
        let mut position = V3::splat(register.token, Vec3::ZERO);
        for &bone in path.iter() {
            register.set_vector(&mut transforms[slot(bone)].position, position);
            let parent = transforms[slot(self.locals.skeleton.parent(bone))].get(register);
            position =
                position - parent.transform_vector(self.locals.get(register, bone).translation);
        }
        register.set_vector(&mut transforms[slot(None)].position, position);
    }
}

/// Applies a [`BoneChange`]. It adds the difference to the bone's local transform, rather than working
/// that out anew from its parent, so that what does not change keeps its bits.
struct WriteBone<'a> {
    bone: Bone,
    parent: Option<Bone>,
    change: BoneChange<'a>,
    posed: &'a mut SceneRows,
    rows: &'a mut PoseRows,
    /// The lanes that came out too large, or not as numbers.
    out_of_range: u16,
}

impl LaneStep for WriteBone<'_> {
    #[inline(always)]
    fn run<L: Lane>(&mut self, register: RowPart<L>, chosen: L::Mask) {
        let old = self.posed.get(register, self.bone);
        let local = self.rows.local(register, self.bone);
        let zero = L::splat(register.token, 0.0);
        let mut slack_squared = zero;
        let new = match self.change {
            BoneChange::Place(to) => to.get(register),
            BoneChange::PlaceNear { to, slack } => {
                let slack = register.number(slack);
                let rounding = old.position * zero.constant(ROUNDING);
                slack_squared = slack * slack + rounding.length_squared();
                to.get(register)
            }
            BoneChange::Rotate(by) => {
                Similarity::rigid(old.position, by.get(register).rotation * old.rotation)
            }
        };

        // The shift is in the scene's axes, and the change of rotation in the bone's own.
        let shift = new.position - old.position;
        let change = old.rotation.inverse() * new.rotation;
        // A unit quaternion adds 1 to this sum. One of no length, or a NaN anywhere, fails the test.
        let size = shift.length_squared() + change.dot(change);
        let is_in_range = size.below(LARGEST_SQUARED_MOVE) & size.above(0.5);
        self.out_of_range |= register.bits(chosen & !is_in_range);

        // The sign of a zero can depend on which short cuts a character's neighbours allowed. Adding
        // zero makes every zero positive, so that no bit does.
        let zeros = V3::splat(register.token, Vec3::ZERO);

        let moves = chosen & slack_squared.lt(shift.length_squared());
        if register.bits(moves) != 0 {
            let parent = self.posed.get(register, self.parent);
            let in_parent = parent.rotation.inverse() * shift * parent.scale.recip();
            let translation = local.translation + in_parent + zeros;
            let translation = V3::select(moves, translation, local.translation);
            register.set_vector(self.rows.translation_mut(self.bone), translation);
        }

        let rotates = chosen & change.angle_exceeds(zero.constant(SAME_ROTATION));
        let short_way = Q::select(change.w().below(0.0), -change, change);
        let rotation = (local.rotation * short_way).normalize() + Q::new(zeros, zero);
        let rotation = Q::select(rotates, rotation, local.rotation);
        register.set_rotation(self.rows.rotation_mut(self.bone), rotation);

        let scales = chosen & !new.scale.is(1.0);
        if register.bits(scales) != 0 {
            let scale = V3::select(scales, local.scale * new.scale, local.scale);
            register.set_vector(self.rows.scale_mut(self.bone), scale);
        }

        let written = Similarity {
            position: V3::select(moves, new.position, old.position),
            rotation: Q::select(rotates, new.rotation, old.rotation),
            scale: L::select(scales, old.scale * new.scale, old.scale),
        };
        self.posed.transforms[slot(self.bone)].set(register, written);
    }
}
