//! Reads the program's pose into a [`PosedTree`], and writes it back.
//!
//! Even scales and mirrors are folded into the links' offsets and frames. An uneven scale cannot
//! be, since it shears the bones below it; the links are then only near the real bones, and
//! [`PosedTree::allow_for_shear`] makes up the difference.

use glam::{Affine3A, Mat3A, Quat, Vec3, Vec3A};

use super::posed::{BoneAxes, LinkGoal, LinkLocal, PosedTree, SaveSlot, TreeLink, TreeTarget};
use super::tree::JointTree;
use crate::even_scale::is_even;
use crate::ik::Status;
use crate::model::rotation_of;
use crate::{Bone, PoseRead, PoseWrite, Transform};

/// How far writing a pose and reading it again may move a joint, as a fraction of the tree's
/// length.
const ROUNDING: f32 = 3e-6;

/// The unevenness of scale that rigid links may ignore. What it moves must fit within [`ROUNDING`].
const MAX_UNEVENNESS: f32 = 2e-6;

/// Any pose as a sized value, which can become a `dyn PoseWrite`. So the solvers are compiled once.
pub(crate) struct SizedPose<'a, P: ?Sized>(pub(in crate::ik) &'a mut P);

impl<P: PoseRead + ?Sized> PoseRead for SizedPose<'_, P> {
    fn bone_count(&self) -> usize {
        self.0.bone_count()
    }

    fn local(&self, bone: Bone) -> Transform {
        self.0.local(bone)
    }
}

impl<P: PoseWrite + ?Sized> PoseWrite for SizedPose<'_, P> {
    fn set_translation(&mut self, bone: Bone, translation: Vec3) {
        self.0.set_translation(bone, translation);
    }

    fn set_rotation(&mut self, bone: Bone, rotation: Quat) {
        self.0.set_rotation(bone, rotation);
    }

    fn set_scale(&mut self, bone: Bone, scale: Vec3) {
        self.0.set_scale(bone, scale);
    }
}

impl<'a> PosedTree<'a> {
    /// Reads a pose. `links` must be as long as the tree; `tolerance` is a fraction of its length.
    /// The result has no targets yet.
    pub(crate) fn read(
        tree: &'a JointTree,
        pose: &dyn PoseWrite,
        links: &'a mut [TreeLink],
        tolerance: f32,
    ) -> Result<Self, Status> {
        if pose.bone_count() < tree.bones_needed {
            return Err(Status::InvalidPose);
        }
        let mut is_sheared = false;
        let mut length = 0.0f32;
        // This sum is finite only if all that was read is.
        let mut checksum = 0.0;
        for index in 0..links.len() {
            read_link(tree, pose, links, index, &mut is_sheared);
            let link = &links[index];
            length = length.max(link.depth);
            checksum += link.depth
                + link.local.rotation.dot(link.parent_frame)
                + link.bone_axes.scale.element_sum();
        }

        let top = tree.joints[0].bone;
        let origin = pose.local(top).translation;
        let parent = tree.skeleton.parent(top).map(|bone| tree.skeleton.model_matrix(pose, bone));
        let to_parent = Affine3A::from_translation(origin);
        let to_model = parent.map_or(to_parent, |parent| parent * to_parent);
        let from_model = to_model.inverse();
        if !(checksum.is_finite() && from_model.is_finite() && (1e-9..1e9).contains(&length)) {
            return Err(Status::InvalidPose);
        }

        // Stop inside the tolerance that was asked for, so that the written pose is within it too.
        let top_rounding = if tree.free_top { 4.0 * f32::EPSILON * origin.length() } else { 0.0 };
        let rounding = ROUNDING * length + top_rounding;
        let allowed_miss = tolerance * length;
        let mut posed = Self {
            tree,
            links,
            targets: &mut [],
            to_model,
            from_model,
            length,
            tolerance: (allowed_miss - 2.0 * rounding).max(allowed_miss / 2.0),
            rounding,
            is_sheared,
            is_trapped: false,
            is_behind: false,
        };
        posed.update_links();
        Ok(posed)
    }

    /// A point of model space in tree space.
    pub(crate) fn tree_point(&self, model_point: Vec3) -> Vec3A {
        let point =
            self.from_model.matrix3 * (Vec3A::from(model_point) - self.to_model.translation);
        // Far enough to be a direction only, and near enough to be squared.
        point.clamp(Vec3A::splat(-1e18), Vec3A::splat(1e18))
    }

    /// The rotation that a joint's link has in tree space when its bone has this one in model
    /// space.
    pub(crate) fn link_rotation(&self, joint: usize, model_rotation: Quat) -> Quat {
        self.link_rotation_of_axes(
            joint,
            self.from_model.matrix3 * Mat3A::from_quat(model_rotation),
        )
    }

    /// The same, given the bone's axes in tree space.
    fn link_rotation_of_axes(&self, joint: usize, axes: Mat3A) -> Quat {
        let in_link = &self.links[joint].bone_axes;
        rotation_of(axes * in_link.scale.x.signum()) * in_link.rotation.conjugate()
    }

    /// Whether tree space is left-handed in model space.
    pub(super) fn is_mirrored(&self) -> bool {
        self.to_model.matrix3.determinant() < 0.0
    }

    /// How far a position target is missed, in model space. It is 0 for a rotation.
    pub(crate) fn model_miss(&self, pose: &dyn PoseWrite, target: &TreeTarget) -> f32 {
        let LinkGoal::Position(point) = target.given else { return 0.0 };
        let end = if self.is_sheared {
            self.real_matrix(pose, target.joint).translation
        } else {
            self.links[target.joint].position
        };
        (self.to_model.matrix3 * (point - end)).length()
    }

    /// Moves each target's goal by as much as its link differs from the real, sheared bone.
    pub(super) fn allow_for_shear(&mut self, pose: &dyn PoseWrite) {
        for index in 0..self.targets.len() {
            let TreeTarget { joint, given, .. } = self.targets[index];
            let real = self.real_matrix(pose, joint);
            let link = &self.links[joint];
            self.targets[index].goal = match given {
                LinkGoal::Position(point) => {
                    LinkGoal::Position(point - real.translation + link.position)
                }
                LinkGoal::Rotation(rotation) => {
                    let real = self.link_rotation_of_axes(joint, real.matrix3);
                    LinkGoal::Rotation((rotation * real.conjugate() * link.rotation).normalize())
                }
            };
        }
    }

    /// The matrix in tree space that a joint's bone would have, were the links written to the pose.
    fn real_matrix(&self, pose: &dyn PoseWrite, end: usize) -> Affine3A {
        let mut matrix = Affine3A::IDENTITY;
        for index in self.tree.path_up(end) {
            let joint = &self.tree.joints[index];
            let own = pose.local(joint.bone).with_rotation(self.bone_rotation(index));
            let between = self.tree.between(joint).iter().rev().map(|&bone| pose.local(bone));
            for mut local in std::iter::once(own).chain(between) {
                local.translation = match index {
                    0 => self.links[0].local.offset.into(),
                    _ => local.translation * self.stretch_factor(index),
                };
                matrix = local.to_matrix() * matrix;
            }
        }
        matrix
    }

    /// The local rotation that a joint's bone is to have.
    fn bone_rotation(&self, joint: usize) -> Quat {
        let TreeLink { local, excess, .. } = self.links[joint];
        let joint_rotation = excess.map_or(local.rotation, |excess| excess * local.rotation);
        self.tree.joints[joint].limits.local_rotation(joint_rotation)
    }

    /// How much longer than in the input the way down to a joint has become.
    fn stretch_factor(&self, joint: usize) -> f32 {
        let offset = self.links[joint].local.offset;
        let input = self.links[joint].input().offset;
        if offset == input { 1.0 } else { offset.length() / input.length() }
    }

    /// Writes what has changed, blended with the input by `weight`.
    pub(super) fn write(&self, pose: &mut dyn PoseWrite, weight: f32) -> Result<(), Status> {
        let is_finite =
            |link: &TreeLink| link.local.rotation.is_finite() && link.local.offset.is_finite();
        if !self.links.iter().all(is_finite) {
            return Err(Status::InvalidPose);
        }
        for (index, (joint, link)) in self.tree.joints.iter().zip(&*self.links).enumerate() {
            let input = link.input();
            if link.local.rotation != input.rotation {
                let from = pose.local(joint.bone).rotation;
                let to = self.bone_rotation(index);
                let to = if from.dot(to) < 0.0 { -to } else { to };
                let blend = || from.normalize().slerp(to, weight).normalize();
                pose.set_rotation(joint.bone, if weight < 1.0 { blend() } else { to });
            }
            if link.local.offset == input.offset {
                continue;
            }
            for &bone in self.tree.between(joint).iter().chain([&joint.bone]) {
                let from = pose.local(bone).translation;
                let change = match index {
                    0 => link.local.offset.into(),
                    _ => from * (self.stretch_factor(index) - 1.0),
                };
                pose.set_translation(bone, from + change * weight);
            }
        }
        Ok(())
    }
}

/// Fills in one link from the pose, given the links above it. It sets `is_sheared` at an uneven
/// scale.
#[inline]
fn read_link(
    tree: &JointTree,
    pose: &dyn PoseWrite,
    links: &mut [TreeLink],
    index: usize,
    is_sheared: &mut bool,
) {
    let joint = &tree.joints[index];
    let above = &links[joint.parent];
    let depth_above = if index == 0 { 0.0 } else { above.depth };
    let mut axes = if index == 0 { BoneAxes::IDENTITY } else { above.bone_axes };

    // Walk down to the joint in the frame of the link above, summing the translations.
    let mut offset = Vec3A::ZERO;
    let mut translation_length = 0.0;
    let mut advance = |axes: &BoneAxes, translation: Vec3| {
        offset += axes.rotation * (axes.scale * Vec3A::from(translation));
        translation_length += if joint.max_translation > 0.0 { translation.length() } else { 0.0 };
    };
    for &bone in tree.between(joint) {
        let local = pose.local(bone);
        advance(&axes, local.translation);
        axes = axes.child(axes.rotation * local.rotation.normalize(), local.scale, is_sheared);
    }
    let local = pose.local(joint.bone);
    if index > 0 {
        advance(&axes, local.translation);
    }

    let link = &mut links[index];
    let rotation = joint.limits.joint_rotation(local.rotation).normalize();
    link.local = LinkLocal { rotation, offset };
    link.parent_frame = axes.rotation * joint.limits.parent_frame;
    // Lenient limits are moved by as much as the input exceeds them, so it starts at their edge.
    link.excess = tree.lenient_limits.then(|| {
        let allowed = joint.limits.range.clamp(rotation);
        let excess = (rotation * allowed.conjugate()).normalize();
        link.parent_frame *= excess;
        link.local.rotation = allowed;
        excess
    });
    link.saved[SaveSlot::Input as usize] = link.local;
    link.bone_axes = axes.child(joint.limits.child_frame.conjugate(), local.scale, is_sheared);

    let length = offset.length();
    link.depth = depth_above + length;
    let stretches = translation_length > 0.0;
    link.max_offset =
        if stretches { length * joint.max_translation / translation_length } else { 0.0 };
}

impl BoneAxes {
    const IDENTITY: Self = Self { rotation: Quat::IDENTITY, scale: Vec3A::ONE };

    /// The axes of a child that has this rotation in the link's frame, and this local scale.
    #[inline]
    fn child(&self, rotation: Quat, scale: Vec3, is_sheared: &mut bool) -> Self {
        if scale == Vec3::ONE && !*is_sheared {
            return Self { rotation, scale: self.scale };
        }
        let size = scale.abs();
        *is_sheared |= !is_even(size, MAX_UNEVENNESS);
        // Once a mirror's sign is taken out of all three axes, either none is negative or two are.
        // Two are a half turn about the third.
        let handedness = scale.signum().element_product();
        let is_positive = (scale.signum() * handedness).cmpgt(Vec3::ZERO);
        let half_turn =
            Quat::from_vec4(Vec3::select(is_positive, Vec3::ONE, Vec3::ZERO).extend(0.0));
        Self {
            rotation: if is_positive.all() { rotation } else { rotation * half_turn },
            scale: Vec3A::from(size) * (handedness * self.scale.element_sum() / 3.0),
        }
    }
}
