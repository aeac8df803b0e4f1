use std::f32::consts::PI;

use flexor::spring;

use crate::boundary::{Array, Bone, Bool, Name, Result, Vec3, Weight, nonzero};
use crate::skeleton::{Skeleton, item};

growable! {
    /// How one bone swings, with the meanings of VRMC_springBone. A force of 1 moves the bone's
    /// tail by 1 / reference_rate units in each step.
    struct SpringJoint as "spring_joint" {
        /// The bone that turns.
        bone: Bone = Bone::NONE,
        /// The force toward the direction that the pose gives the bone. The default is 1.
        stiffness: f32 = 1.0,
        /// The part of its speed that the tail loses in each step. The default is 0.5.
        drag: Weight = Weight(0.5),
        /// A steady force in world space.
        gravity: Vec3 = Vec3::ZERO,
        /// The tail's radius against colliders.
        hit_radius: f32 = 0.0,
        /// How far it may swing from the pose. The default, pi, is no limit.
        max_angle: f32 = PI,
        /// The axis that it swings about, in the bone's own space, or zero for any.
        hinge_axis: Vec3 = Vec3::ZERO,
        /// How far it may lean out of the plane of its hinge.
        max_lean: f32 = 0.0,
        /// The middle of its range, in the bone's own space, or zero for along the bone.
        limit_center: Vec3 = Vec3::ZERO,
    }
}

enumeration! {
    /// The form of a collider.
    enum ColliderKind as "COLLIDER" {
        /// A ball about `point`.
        SPHERE = 0,
        /// The line from `point` to `end`, with thickness.
        CAPSULE = 1,
        /// An endless wall through `point`.
        PLANE = 2,
    }
}

growable! {
    /// A shape that keeps tails out, or in. Its points are in its bone's space.
    struct Collider as "collider" {
        /// The bone that carries it.
        bone: Bone = Bone::NONE,
        /// The default is a sphere.
        kind: ColliderKind = ColliderKind::SPHERE,
        /// A sphere's middle, one end of a capsule, or a point of a plane.
        point: Vec3 = Vec3::ZERO,
        /// A capsule's other end.
        end: Vec3 = Vec3::ZERO,
        /// From a plane toward the side that tails stay on. The default is +Y.
        normal: Vec3 = Vec3::Y,
        /// Of a sphere or a capsule, in model units.
        radius: f32 = 0.0,
        /// Tails stay within the sphere or capsule.
        inside: Bool = Bool::FALSE,
    }
}

growable! {
    /// A strand of bones, each of which swings to point at the next.
    struct SpringChain as "spring_chain" {
        /// Whether there is a `tip`. Otherwise the last joint only marks the end.
        has_tip: Bool = Bool::FALSE,
        /// A point in the last joint's space, for it to swing as if a bone were there.
        tip: Vec3 = Vec3::ZERO,
        /// A bone whose motion does not disturb the chain.
        center: Bone = Bone::NONE,
        /// How many `joints` there are.
        joint_count: u32 = 0,
        /// How many `colliders` there are.
        collider_count: u32 = 0,
        /// From the body outward.
        joints: Array<SpringJoint> = Array::NONE,
        /// What it can hit: indices into the description's colliders.
        colliders: Array<u32> = Array::NONE,
    }
}

growable! {
    /// Describes springs.
    struct SpringsDescription as "springs_description" {
        /// The steps a second that the settings were tuned at, and so run at. The default is 60.
        reference_rate: f32 = 60.0,
        /// The most steps that one frame takes. The default is 16.
        max_steps: u32 = 16,
        /// How many `chains` there are.
        chain_count: u32 = 0,
        /// How many `colliders` there are.
        collider_count: u32 = 0,
        /// A chain may hang from another, but no bone swings in two.
        chains: Array<SpringChain> = Array::NONE,
        /// What the chains can list.
        colliders: Array<Collider> = Array::NONE,
    }
}

impl SpringJoint {
    pub(super) fn build(&self, skeleton: &Skeleton, name: Name<'_>) -> Result<spring::SpringJoint> {
        let mut settings = spring::JointSettings::default()
            .with_stiffness(self.stiffness)
            .with_drag(self.drag.0)
            .with_gravity(self.gravity)
            .with_hit_radius(self.hit_radius);
        settings.max_angle = (self.max_angle < PI).then_some(self.max_angle);
        settings.hinge = nonzero(self.hinge_axis);
        settings.max_lean = self.max_lean;
        settings.limit_center = nonzero(self.limit_center);
        Ok(spring::SpringJoint::new(
            skeleton.bone(self.bone, &format_args!("{name}.bone"))?,
            settings,
        ))
    }
}

impl From<spring::SpringJoint> for SpringJoint {
    fn from(spring::SpringJoint { bone, settings, .. }: spring::SpringJoint) -> Self {
        Self {
            bone: bone.into(),
            stiffness: settings.stiffness,
            drag: Weight(settings.drag),
            gravity: settings.gravity,
            hit_radius: settings.hit_radius,
            max_angle: settings.max_angle.unwrap_or(PI),
            hinge_axis: settings.hinge.unwrap_or_default(),
            max_lean: settings.max_lean,
            limit_center: settings.limit_center.unwrap_or_default(),
            ..Self::default()
        }
    }
}

impl Collider {
    pub(super) fn build(&self, skeleton: &Skeleton, name: Name<'_>) -> Result<spring::Collider> {
        let bone = skeleton.bone(self.bone, &format_args!("{name}.bone"))?;
        let mut collider = match self.kind {
            ColliderKind::SPHERE => spring::Collider::sphere(bone, self.point, self.radius),
            ColliderKind::CAPSULE => {
                spring::Collider::capsule(bone, self.point, self.end, self.radius)
            }
            _ => spring::Collider::plane(bone, self.point, self.normal),
        };
        collider.inside = self.inside.get();
        Ok(collider)
    }

    pub(super) fn describing(collider: &spring::Collider) -> Result<Self> {
        let base =
            Self { bone: collider.bone.into(), inside: collider.inside.into(), ..Self::default() };
        Ok(match collider.shape {
            spring::ColliderShape::Sphere { center, radius, .. } => {
                Self { point: center, radius, ..base }
            }
            spring::ColliderShape::Capsule { from, to, radius, .. } => {
                Self { kind: ColliderKind::CAPSULE, point: from, end: to, radius, ..base }
            }
            spring::ColliderShape::Plane { point, normal, .. } => {
                Self { kind: ColliderKind::PLANE, point, normal, ..base }
            }
            other => refuse!(Internal, "the collider has no form in C: {other:?}"),
        })
    }
}

impl SpringsDescription {
    pub(super) fn build(&self, skeleton: &Skeleton) -> Result<spring::SpringDescription> {
        let mut built = spring::SpringDescription::default();
        built.reference_rate = self.reference_rate;
        built.max_steps = self.max_steps;
        built.colliders = self.colliders.convert(
            &"description.colliders",
            self.collider_count,
            |given, name| given.build(skeleton, name),
        )?;
        built.chains =
            self.chains.convert(&"description.chains", self.chain_count, |given, name| {
                let joints = format!("{name}.joints");
                let colliders = format!("{name}.colliders");
                let mut chain = spring::SpringChain::default();
                chain.joints = given
                    .joints
                    .convert(&joints, given.joint_count, |it, name| it.build(skeleton, name))?;
                chain.tip = given.has_tip.then_some(given.tip);
                chain.center =
                    skeleton.optional_bone(given.center, &format_args!("{name}.center"))?;
                let mut group = Vec::new();
                for &index in given.colliders.items(&colliders, given.collider_count)? {
                    item(&built.colliders, index, &format_args!("one of {colliders}"))?;
                    group.push(index as usize);
                }
                chain.collider_groups = vec![built.collider_groups.len()];
                built.collider_groups.push(group);
                Ok(chain)
            })?;
        Ok(built)
    }
}
