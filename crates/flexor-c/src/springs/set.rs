use flexor::spring;

use super::description::{Collider, SpringJoint, SpringsDescription};
use crate::boundary::{Identity, New, Read, Report, Result, Write};
use crate::skeleton::{Skeleton, item};

handle! {
    /// Spring chains and their colliders. It holds no motion, so many characters can share one.
    locked struct Springs as "springs" {
        pub(crate) skeleton: Skeleton,
        pub(crate) inner: spring::Springs,
        pub(super) identity: Identity,
    }
}

growable! {
    /// How much springs have.
    struct SpringsInfo as "springs_info" {
        /// The joints that swing, in all the chains.
        joint_count: u32 = 0,
        /// The colliders.
        collider_count: u32 = 0,
    }
}

impl Springs {
    pub(crate) fn new(skeleton: &Skeleton, inner: spring::Springs) -> Self {
        Self { skeleton: skeleton.clone(), inner, identity: Identity::unique() }
    }

    fn joints(&self) -> impl Iterator<Item = &spring::SpringJoint> {
        self.inner.description().chains.iter().flat_map(spring::SpringChain::swinging)
    }
}

export!(
    /// Builds springs.
    fn flexor_springs_new(
        skeleton: &Skeleton,
        description: SpringsDescription,
        springs: New<Springs>,
    ) -> Result {
        let inner = spring::Springs::new(skeleton, description.build(skeleton)?)?;
        springs.set(Springs::new(skeleton, inner))
    }

    /// How many joints and colliders there are.
    fn flexor_springs_info(springs: Read<Springs>, info: Report<SpringsInfo>) -> Result {
        info.set(SpringsInfo {
            joint_count: springs.joints().count() as u32,
            collider_count: springs.inner.description().colliders.len() as u32,
            ..SpringsInfo::default()
        })
    }

    /// One of the joints that swing, counted chain by chain.
    fn flexor_springs_joint(
        springs: Read<Springs>,
        index: u32,
        joint: Report<SpringJoint>,
    ) -> Result {
        let Some(&found) = springs.joints().nth(index as usize) else {
            refuse!(OutOfRange, "index is {index}, but there are {}", springs.joints().count());
        };
        joint.set(found)
    }

    /// Changes the joint on `joint->bone` from the next step on. States carry on from where they
    /// are.
    fn flexor_springs_set_joint(springs: Write<Springs>, joint: SpringJoint) -> Result {
        let joint = joint.build(&springs.skeleton, &"joint")?;
        Ok(springs.inner.set_joint(joint.bone, joint.settings)?)
    }

    /// One of the colliders.
    fn flexor_springs_collider(
        springs: Read<Springs>,
        index: u32,
        collider: Report<Collider>,
    ) -> Result {
        let found = item(&springs.inner.description().colliders, index, &"index")?;
        collider.set(Collider::describing(found)?)
    }

    /// Reshapes a collider from the next step on. Its `bone` and `inside` must stay as they are.
    fn flexor_springs_set_collider(
        springs: Write<Springs>,
        index: u32,
        collider: Collider,
    ) -> Result {
        let old = item(&springs.inner.description().colliders, index, &"index")?;
        let new = collider.build(&springs.skeleton, &"collider")?;
        if (old.bone, old.inside) != (new.bone, new.inside) {
            refuse!(Mismatch, "collider.bone and collider.inside cannot be changed");
        }
        Ok(springs.inner.set_collider_shape(index as usize, new.shape)?)
    }
);
