//! Which of a ragdoll's bodies pass through each other.
//!
//! Rapier turns off contact between two bodies only through a joint or a hook of the caller's, so
//! each such pair gets a joint that constrains nothing.

use flexor::ragdoll::{BodyState, Profile};
use rapier3d::parry::query;
use rapier3d::prelude::{GenericJoint, ImpulseJointHandle, JointAxesMask};

use crate::Sets;
use crate::body::{Part, pose_of};

#[derive(Clone, Debug)]
pub(crate) struct Contacts {
    /// Pairs of bodies that should hit each other, with the joint that stops them for now.
    pairs: Vec<([usize; 2], Option<ImpulseJointHandle>)>,
}

impl Contacts {
    /// Bodies that overlap in `rest` were made to, and never collide.
    pub(crate) fn new(
        sets: &mut Sets<'_>,
        profile: &Profile,
        parts: &[Part],
        rest: &[BodyState],
        self_collision: bool,
    ) -> Self {
        let (bodies, mut pairs) = (profile.bodies(), Vec::new());
        for pair @ [a, b] in (0..parts.len()).flat_map(|b| (0..b).map(move |a| [a, b])) {
            let mut joints = profile.joint_bodies().zip(profile.joints());
            let joint = joints.find(|(joined, _)| [pair, [b, a]].contains(joined));
            if joint.is_some_and(|(_, joint)| !joint.collides) {
                continue;
            }
            let ignores = |a: usize, b: usize| bodies[a].ignored.contains(&bodies[b].bone);
            if !self_collision || ignores(a, b) || ignores(b, a) || overlap(sets, parts, rest, pair)
            {
                let_through(sets, parts, pair);
            } else {
                pairs.push((pair, None));
            }
        }
        Self { pairs }
    }

    /// Lets bodies that overlap now pass through each other, where contact would fling them apart.
    pub(crate) fn excuse_overlaps(
        &mut self,
        sets: &mut Sets<'_>,
        parts: &[Part],
        states: &[BodyState],
    ) {
        for (pair, excuse) in &mut self.pairs {
            if excuse.is_none() && overlap(sets, parts, states, *pair) {
                *excuse = Some(let_through(sets, parts, *pair));
            }
        }
    }

    /// Makes excused bodies solid to each other once they have parted.
    pub(crate) fn restore_parted(
        &mut self,
        sets: &mut Sets<'_>,
        parts: &[Part],
        states: &[BodyState],
    ) {
        for (pair, excuse) in &mut self.pairs {
            if let Some(joint) = excuse.take_if(|_| !overlap(sets, parts, states, *pair)) {
                sets.joints.remove(joint, true);
            }
        }
    }
}

fn let_through(sets: &mut Sets<'_>, parts: &[Part], [a, b]: [usize; 2]) -> ImpulseJointHandle {
    let mut free = GenericJoint::new(JointAxesMask::empty());
    free.set_contacts_enabled(false);
    sets.joints.insert(parts[a].handle, parts[b].handle, free, true)
}

fn overlap(sets: &Sets<'_>, parts: &[Part], states: &[BodyState], [a, b]: [usize; 2]) -> bool {
    let solids = |body: usize| {
        let handles = sets.bodies.get(parts[body].handle).map_or(&[][..], |body| body.colliders());
        handles.iter().filter_map(move |&handle| {
            let collider = sets.colliders.get(handle)?;
            Some((pose_of(&states[body]) * *collider.position_wrt_parent()?, collider.shape()))
        })
    };
    solids(a).any(|(pose, shape)| {
        solids(b).any(|other| {
            query::intersection_test(&pose, shape, &other.0, other.1)
                .is_ok_and(|test| test.intersecting)
        })
    })
}
