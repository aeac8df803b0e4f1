//! Which of a ragdoll's bodies pass through each other.
//!
//! Rapier turns off contact between two bodies only through a joint or a hook of the caller's, so
//! each such pair gets a joint that constrains nothing.

use flexor::ragdoll::{BodyState, Profile};
use rapier3d::parry::query;
use rapier3d::prelude::{GenericJoint, ImpulseJointHandle, JointAxesMask};

use crate::Sets;
use crate::body::{InsertedBody, pose_of};

/// The pairs of a ragdoll's bodies that should hit each other.
#[derive(Clone, Debug)]
pub(crate) struct SelfCollision {
    pairs: Vec<CollidingPair>,
}

#[derive(Clone, Debug)]
struct CollidingPair {
    /// Indices into the profile's bodies.
    bodies: [usize; 2],
    /// The joint that turns their contact off, if they were placed overlapping and have not yet parted.
    suspended_by: Option<ImpulseJointHandle>,
}

impl SelfCollision {
    /// Turns contact off for good between the bodies that should never collide. That includes any that
    /// overlap in `rest`, since they were modelled so.
    pub(crate) fn new(
        sets: &mut Sets<'_>,
        profile: &Profile,
        bodies: &[InsertedBody],
        rest: &[BodyState],
        is_enabled: bool,
    ) -> Self {
        let described = profile.bodies();
        let ignores = |a: usize, b: usize| described[a].ignored.contains(&described[b].bone);
        let mut pairs = Vec::new();
        for pair @ [a, b] in (0..bodies.len()).flat_map(|b| (0..b).map(move |a| [a, b])) {
            let mut joints = profile.joint_bodies().zip(profile.joints());
            let joint = joints.find(|(joined, _)| [pair, [b, a]].contains(joined));
            if joint.is_some_and(|(_, joint)| !joint.collides) {
                // Their own joint has turned contact off.
                continue;
            }
            if !is_enabled || ignores(a, b) || ignores(b, a) || overlap(sets, bodies, rest, pair) {
                disable_contact(sets, bodies, pair);
            } else {
                pairs.push(CollidingPair { bodies: pair, suspended_by: None });
            }
        }
        Self { pairs }
    }

    /// Lets bodies that overlap now pass through each other, where contact would fling them apart.
    pub(crate) fn suspend_overlapping(
        &mut self,
        sets: &mut Sets<'_>,
        bodies: &[InsertedBody],
        states: &[BodyState],
    ) {
        for pair in &mut self.pairs {
            if pair.suspended_by.is_none() && overlap(sets, bodies, states, pair.bodies) {
                pair.suspended_by = Some(disable_contact(sets, bodies, pair.bodies));
            }
        }
    }

    /// Makes those bodies solid to each other again once they have parted.
    pub(crate) fn restore_parted(
        &mut self,
        sets: &mut Sets<'_>,
        bodies: &[InsertedBody],
        states: &[BodyState],
    ) {
        for pair in &mut self.pairs {
            if let Some(joint) = pair.suspended_by
                && !overlap(sets, bodies, states, pair.bodies)
            {
                sets.joints.remove(joint, true);
                pair.suspended_by = None;
            }
        }
    }
}

fn disable_contact(
    sets: &mut Sets<'_>,
    bodies: &[InsertedBody],
    [a, b]: [usize; 2],
) -> ImpulseJointHandle {
    let mut free = GenericJoint::new(JointAxesMask::empty());
    free.set_contacts_enabled(false);
    sets.joints.insert(bodies[a].handle, bodies[b].handle, free, true)
}

/// Whether any collider of one body meets any of the other, with the bodies where `states` has them.
fn overlap(
    sets: &Sets<'_>,
    bodies: &[InsertedBody],
    states: &[BodyState],
    [a, b]: [usize; 2],
) -> bool {
    let solids = |body: usize| {
        let handles = sets.bodies.get(bodies[body].handle).map_or(&[][..], |body| body.colliders());
        handles.iter().filter_map(move |&handle| {
            let collider = sets.colliders.get(handle)?;
            Some((pose_of(&states[body]) * *collider.position_wrt_parent()?, collider.shape()))
        })
    };
    solids(a).any(|(pose, shape)| {
        solids(b).any(|(other_pose, other_shape)| {
            query::intersection_test(&pose, shape, &other_pose, other_shape)
                .is_ok_and(|test| test.intersecting)
        })
    })
}
