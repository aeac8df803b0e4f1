use flexor::ragdoll::{self, Profile};

use super::description::{Posture, RagdollDescription, RagdollJoint, RigidBody};
use super::shape::Shape;
use crate::boundary::{Bone, Identity, New, Out, Report, Result, Vec3};
use crate::ik::limits::Limits;
use crate::skeleton::{Skeleton, item};

handle! {
    /// A ragdoll's bodies and joints, for the program to make in its own physics engine. A body's
    /// frame has its origin at its bone, and the model's axes when the skeleton is at rest. It
    /// never changes.
    constant struct Ragdoll as "ragdoll" {
        pub(super) skeleton: Skeleton,
        pub(super) inner: Profile,
        pub(super) identity: Identity,
        /// For each body, the bones that it ignores and those that follow it.
        lists: Vec<[Vec<Bone>; 2]>,
    }
}

growable! {
    /// A ragdoll as a whole.
    struct RagdollInfo as "ragdoll_info" {
        /// How many bodies it has.
        body_count: u32 = 0,
        /// How many shapes, in all of them.
        shape_count: u32 = 0,
        /// How many joints.
        joint_count: u32 = 0,
        /// That of the dynamic bodies, in kilograms.
        mass: f32 = 0.0,
        /// The scale at which it has the size of something alive, in metres. It is usually 1.
        life_scale: f32 = 0.0,
        /// The way the character faces.
        forward: Vec3 = Vec3::ZERO,
        /// From its feet toward the sky.
        up: Vec3 = Vec3::ZERO,
        /// How it stands.
        posture: Posture = Posture::UPRIGHT,
    }
}

impl Ragdoll {
    pub(crate) fn new(skeleton: &Skeleton, inner: Profile) -> Self {
        let lists = inner.bodies().iter().map(|body| {
            [&body.ignored, &body.followers]
                .map(|bones| bones.iter().map(|&bone| bone.into()).collect())
        });
        Self {
            skeleton: skeleton.clone(),
            identity: Identity::unique(),
            lists: lists.collect(),
            inner,
        }
    }

    /// Each with the index of its body.
    fn shapes(&self) -> impl Iterator<Item = (usize, &ragdoll::Shape)> {
        let bodies = self.inner.bodies().iter().enumerate();
        bodies.flat_map(|(index, body)| body.shapes.iter().map(move |shape| (index, shape)))
    }
}

export!(
    /// Builds a ragdoll.
    fn flexor_ragdoll_new(
        skeleton: &Skeleton,
        description: RagdollDescription,
        ragdoll: New<Ragdoll>,
    ) -> Result {
        ragdoll.set(Ragdoll::new(skeleton, Profile::new(skeleton, description.build(skeleton)?)?))
    }

    /// Its counts, its mass and how it stands.
    fn flexor_ragdoll_info(ragdoll: &Ragdoll, info: Report<RagdollInfo>) -> Result {
        let description = ragdoll.inner.description();
        let on_all_fours = description.posture == ragdoll::Posture::AllFours;
        info.set(RagdollInfo {
            body_count: description.bodies.len() as u32,
            shape_count: ragdoll.shapes().count() as u32,
            joint_count: description.joints.len() as u32,
            mass: description.mass(),
            life_scale: description.life_scale(),
            forward: description.forward,
            up: description.up,
            posture: if on_all_fours { Posture::ALL_FOURS } else { Posture::UPRIGHT },
            ..RagdollInfo::default()
        })
    }

    /// One body, whose arrays last as long as the ragdoll. `origin` may be NULL. It is the body's
    /// origin at rest: subtract it from a shape's points to have them in the body's frame.
    fn flexor_ragdoll_body(
        ragdoll: &Ragdoll,
        index: u32,
        body: Report<RigidBody>,
        origin: Option<Out<Vec3>>,
    ) -> Result {
        let found = item(ragdoll.inner.bodies(), index, &"index")?;
        body.set(RigidBody::describing(found, &ragdoll.lists[index as usize]))?;
        let place = ragdoll.inner.origins().nth(index as usize).unwrap_or_default();
        origin.map_or(Ok(()), |out| out.set(place))
    }

    /// One shape, counted body by body. A hull's points last as long as the ragdoll.
    fn flexor_ragdoll_shape(ragdoll: &Ragdoll, index: u32, shape: Report<Shape>) -> Result {
        let Some((body, found)) = ragdoll.shapes().nth(index as usize) else {
            refuse!(OutOfRange, "index is {index}, but there are {}", ragdoll.shapes().count());
        };
        shape.set(Shape::describing(body, found)?)
    }

    /// One joint. `limits` may be NULL.
    fn flexor_ragdoll_joint(
        ragdoll: &Ragdoll,
        index: u32,
        joint: Report<RagdollJoint>,
        limits: Option<Report<Limits>>,
    ) -> Result {
        let found = item(ragdoll.inner.joints(), index, &"index")?;
        let bodies = ragdoll.inner.joint_bodies().nth(index as usize).unwrap_or_default();
        joint.set(RagdollJoint::describing(found, bodies))?;
        limits.map_or(Ok(()), |out| out.set(Limits::describing(found.child, &found.limits)))
    }

    /// The index of the body that moves a bone: its own, or the nearest above it.
    fn flexor_ragdoll_find_body(ragdoll: &Ragdoll, bone: Bone, index: Out<u32>) -> Result {
        let bone = ragdoll.skeleton.bone(bone, &"bone")?;
        let Some(body) = ragdoll.inner.body_moving(bone) else {
            refuse!(NotFound, "no body moves bone `{}`", ragdoll.skeleton.name(bone));
        };
        index.set(body as u32)
    }
);
