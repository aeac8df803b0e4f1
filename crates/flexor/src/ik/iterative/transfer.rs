//! Between the program's pose and a [`Figure`].

use glam::{Affine3A, Mat3A, Quat, Vec3, Vec3A};

use super::figure::{Aim, Figure, Link, Slot, State, Target};
use super::tree::Tree;
use crate::ik::Status;
use crate::model::rotation_of;
use crate::{Bone, PoseRead, PoseWrite, Transform};

/// Any pose as a sized value, so that the solvers are compiled once, for `dyn PoseWrite`.
pub(crate) struct Erased<'a, P: ?Sized>(pub(crate) &'a mut P);

impl<P: PoseRead + ?Sized> PoseRead for Erased<'_, P> {
    fn bone_count(&self) -> usize {
        self.0.bone_count()
    }

    fn local(&self, bone: Bone) -> Transform {
        self.0.local(bone)
    }
}

impl<P: PoseWrite + ?Sized> PoseWrite for Erased<'_, P> {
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

/// A bone's axes in a plug. A mirror is held as a half turn and a negative size.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Axes {
    rotation: Quat,
    /// Along each axis. All three have one sign.
    scale: Vec3A,
}

impl Axes {
    const IDENTITY: Self = Self { rotation: Quat::IDENTITY, scale: Vec3A::ONE };

    /// The axes of a child, turned as given and with this local scale.
    #[inline]
    fn child(&self, rotation: Quat, scale: Vec3, sheared: &mut bool) -> Self {
        if scale == Vec3::ONE && !*sheared {
            return Self { rotation, scale: self.scale };
        }
        let size = scale.abs();
        *sheared |= size.max_element() - size.min_element() > 2e-6 * size.x;
        let mirror = scale.signum().element_product();
        let kept = (scale.signum() * mirror).cmpgt(Vec3::ZERO);
        let half_turn = Quat::from_vec4(Vec3::select(kept, Vec3::ONE, Vec3::ZERO).extend(0.0));
        Self {
            rotation: if kept.all() { rotation } else { rotation * half_turn },
            scale: Vec3A::from(size) * (mirror * self.scale.element_sum() / 3.0),
        }
    }
}

impl<'a> Figure<'a> {
    /// Reads a pose. `links` must be as long as the tree; `tolerance` is a part of its length.
    pub(crate) fn read(
        tree: &'a Tree,
        pose: &dyn PoseWrite,
        links: &'a mut [Link],
        tolerance: f32,
    ) -> Result<Self, Status> {
        if pose.bone_count() < tree.bones_needed {
            return Err(Status::InvalidPose);
        }
        let (mut sheared, mut length, mut check) = (false, 0.0f32, 0.0);
        for index in 0..links.len() {
            read_link(tree, pose, links, index, &mut sheared);
            let link = &links[index];
            length = length.max(link.depth);
            check += link.depth + link.now.turn.dot(link.mount) + link.axes.scale.element_sum();
        }
        let top = tree.joints[0].bone;
        let origin = pose.local(top).translation;
        let parent = tree.skeleton.parent(top).map(|bone| tree.skeleton.model_matrix(pose, bone));
        let shift = Affine3A::from_translation(origin);
        let to_model = parent.map_or(shift, |parent| parent * shift);
        let from_model = to_model.inverse();
        if !(check.is_finite() && from_model.is_finite() && (1e-9..1e9).contains(&length)) {
            return Err(Status::InvalidPose);
        }
        let moved = if tree.free_top { 4.0 * f32::EPSILON * origin.length() } else { 0.0 };
        let (allowed, rounding) = (tolerance * length, 3e-6 * length + moved);
        // Aim inside what is allowed, so that the written pose is within it too.
        let tolerance = (allowed - 2.0 * rounding).max(allowed / 2.0);
        let targets = &mut [];
        let mut figure = Self {
            tree,
            links,
            targets,
            to_model,
            from_model,
            length,
            tolerance,
            rounding,
            sheared,
        };
        figure.place();
        Ok(figure)
    }

    /// A model-space point in the figure's space.
    pub(crate) fn point(&self, point: Vec3) -> Vec3A {
        let point = self.from_model.matrix3 * (Vec3A::from(point) - self.to_model.translation);
        // Far enough to be a direction only, and near enough to be squared.
        point.clamp(Vec3A::splat(-1e18), Vec3A::splat(1e18))
    }

    /// The rotation that a joint's plug has when its bone has this one in model space.
    pub(crate) fn rotation(&self, joint: usize, rotation: Quat) -> Quat {
        self.plug_of(joint, self.from_model.matrix3 * Mat3A::from_quat(rotation))
    }

    /// Whether the figure's space is left-handed in model space.
    pub(crate) fn is_mirrored(&self) -> bool {
        self.to_model.matrix3.determinant() < 0.0
    }

    fn plug_of(&self, joint: usize, bone_axes: Mat3A) -> Quat {
        let axes = &self.links[joint].axes;
        rotation_of(bone_axes * axes.scale.x.signum()) * axes.rotation.conjugate()
    }

    /// How far a position target is missed, in model space.
    pub(crate) fn model_miss(&self, pose: &dyn PoseWrite, target: &Target) -> f32 {
        let Aim::Point(point) = target.asked else { return 0.0 };
        let end = match self.sheared {
            true => self.real_matrix(pose, target.joint).translation,
            false => self.links[target.joint].position,
        };
        (self.to_model.matrix3 * (point - end)).length()
    }

    /// Moves each aim by as much as the links differ from the real, sheared bones.
    pub(super) fn allow_for_shear(&mut self, pose: &dyn PoseWrite) {
        for index in 0..self.targets.len() {
            let Target { joint, asked, .. } = self.targets[index];
            let (real, link) = (self.real_matrix(pose, joint), &self.links[joint]);
            self.targets[index].aim = match asked {
                Aim::Point(point) => Aim::Point(point - real.translation + link.position),
                Aim::Rotation(rotation) => {
                    let real = self.plug_of(joint, real.matrix3);
                    Aim::Rotation((rotation * real.conjugate() * link.rotation).normalize())
                }
            };
        }
    }

    /// The matrix in the figure's space that a joint's bone would have, were the figure written.
    fn real_matrix(&self, pose: &dyn PoseWrite, end: usize) -> Affine3A {
        let mut matrix = Affine3A::IDENTITY;
        for index in self.tree.path_up(end) {
            let joint = &self.tree.joints[index];
            let own = pose.local(joint.bone).with_rotation(self.local_rotation(index));
            let between = self.tree.between(joint).iter().rev().map(|&bone| pose.local(bone));
            for mut local in std::iter::once(own).chain(between) {
                local.translation = match index {
                    0 => self.links[0].now.offset.into(),
                    _ => local.translation * self.stretch(index),
                };
                matrix = local.to_matrix() * matrix;
            }
        }
        matrix
    }

    fn local_rotation(&self, joint: usize) -> Quat {
        let Link { now, excess, .. } = self.links[joint];
        self.tree.joints[joint].limits.local(excess.map_or(now.turn, |excess| excess * now.turn))
    }

    fn stretch(&self, joint: usize) -> f32 {
        let (now, input) = (self.links[joint].now, self.links[joint].kept[Slot::Input as usize]);
        if now.offset == input.offset { 1.0 } else { now.offset.length() / input.offset.length() }
    }

    /// Writes what has changed, blended with the input by `weight`.
    pub(crate) fn write(&self, pose: &mut dyn PoseWrite, weight: f32) -> Result<(), Status> {
        let sound = |link: &Link| link.now.turn.is_finite() && link.now.offset.is_finite();
        if !self.links.iter().all(sound) {
            return Err(Status::InvalidPose);
        }
        for (index, (joint, link)) in self.tree.joints.iter().zip(&*self.links).enumerate() {
            let input = link.kept[Slot::Input as usize];
            if link.now.turn != input.turn {
                let (from, to) = (pose.local(joint.bone).rotation, self.local_rotation(index));
                let to = if from.dot(to) < 0.0 { -to } else { to };
                let blend = || from.normalize().slerp(to, weight).normalize();
                pose.set_rotation(joint.bone, if weight < 1.0 { blend() } else { to });
            }
            if link.now.offset == input.offset {
                continue;
            }
            for &bone in self.tree.between(joint).iter().chain([&joint.bone]) {
                let from = pose.local(bone).translation;
                let change = match index {
                    0 => link.now.offset.into(),
                    _ => from * (self.stretch(index) - 1.0),
                };
                pose.set_translation(bone, from + change * weight);
            }
        }
        Ok(())
    }
}

#[inline]
fn read_link(
    tree: &Tree,
    pose: &dyn PoseWrite,
    links: &mut [Link],
    index: usize,
    sheared: &mut bool,
) {
    let joint = &tree.joints[index];
    let above = &links[joint.parent];
    let (mut axes, depth) =
        if index == 0 { (Axes::IDENTITY, 0.0) } else { (above.axes, above.depth) };
    let (mut offset, mut span) = (Vec3A::ZERO, 0.0);
    let mut advance = |axes: &Axes, translation: Vec3| {
        offset += axes.rotation * (axes.scale * Vec3A::from(translation));
        span += if joint.longest > 0.0 { translation.length() } else { 0.0 };
    };
    for &bone in tree.between(joint) {
        let local = pose.local(bone);
        advance(&axes, local.translation);
        axes = axes.child(axes.rotation * local.rotation.normalize(), local.scale, sheared);
    }
    let local = pose.local(joint.bone);
    if index > 0 {
        advance(&axes, local.translation);
    }
    let link = &mut links[index];
    link.now = State { turn: joint.limits.turn(local.rotation).normalize(), offset };
    link.mount = axes.rotation * joint.limits.socket;
    link.excess = tree.lenient.then(|| {
        let allowed = joint.limits.range.clamp(link.now.turn);
        let excess = (link.now.turn * allowed.conjugate()).normalize();
        (link.mount, link.now.turn) = (link.mount * excess, allowed);
        excess
    });
    link.kept[Slot::Input as usize] = link.now;
    link.axes = axes.child(joint.limits.plug.conjugate(), local.scale, sheared);
    let length = offset.length();
    link.depth = depth + length;
    link.longest = if span > 0.0 { length * joint.longest / span } else { 0.0 };
}
