//! From a solved limb to its bones, for both evaluators.
//!
//! The kernel gives each joint's *change*: the rotation that takes it from the base pose to the
//! solved pose. With `R` that change and `v` the segment from a joint to the next,
//!
//! ```text
//! rotation(joint)      = R * its rotation in the base pose
//! position(next joint) = position(joint) + R * v
//! ```
//!
//! Every other bone goes with a joint: one between two joints goes with the first and may add some
//! twist, and a follower goes with the end.

use flexor::Bone;
use flexor::glam::{DQuat, DVec3};

use crate::description::Mix;
use crate::rig::{InBetweenBone, RigLimb};
use crate::rotation::{Arithmetic, CLEAR_TWIST, EulerFactors};

/// A first joint's twist bones hold back all of a twist of up to this many degrees.
const FULLY_HELD: f32 = 120.0;

/// What a bone is to its limb. Each number is a place in the limb's list of such bones.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LimbBone {
    Blade,
    Joint(usize),
    InBetween(usize),
    Follower(usize),
}

/// The position and rotation of one of a limb's bones or joints.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LimbPlacement<Vector = DVec3, Rotation = DQuat> {
    pub(crate) position: Vector,
    pub(crate) rotation: Rotation,
}

/// A limb that the kernel has solved, as one evaluator holds it. Everything is in one space, of the
/// evaluator's choice.
pub(super) trait SolvedLimb<A: Arithmetic> {
    /// Where a bone was before the solve.
    fn before(&self, role: LimbBone, bone: Bone) -> LimbPlacement<A::Vector, A::Rotation>;
    fn blade_change(&self) -> A::Rotation;
    /// One past the last segment is the end.
    fn joint_change(&self, joint: usize) -> A::Rotation;
    /// From a joint to the next, in its old direction but at its new length.
    fn segment(&self, segment: usize) -> A::Vector;
    /// The same at length 1.
    fn direction(&self, segment: usize) -> A::Vector;
    /// A segment's new length over its old.
    fn lengthening(&self, segment: usize) -> A::Number;
    /// The degrees of twist about `axis` in a joint's change, with the whole turns that
    /// [`with_whole_turns`] gives.
    fn twist(&self, joint: usize, change: A::Rotation, axis: A::Vector) -> A::Number;
    /// Takes a bone's new rotation and position. Parents come before their children. `change` is that
    /// of the joint that the bone goes with.
    fn put(
        &mut self,
        role: LimbBone,
        bone: Bone,
        change: A::Rotation,
        rotation: A::Rotation,
        position: impl FnOnce() -> A::Vector,
    );
}

/// Walks down a solved limb, and [puts](SolvedLimb::put) each bone in its place.
#[inline(always)]
pub(super) fn place_bones<A: Arithmetic>(math: A, limb: &RigLimb, solved: &mut impl SolvedLimb<A>) {
    let mut position = solved.before(LimbBone::Joint(0), limb.joints[0].bone).position;
    let mut blade_change = None;
    if let Some(bone) = limb.blade {
        let blade = solved.before(LimbBone::Blade, bone);
        let change = solved.blade_change();
        solved.put(
            LimbBone::Blade,
            bone,
            change,
            change * blade.rotation,
            #[inline(always)]
            || blade.position,
        );
        let to_first_joint = position - blade.position;
        position = position + (change * to_first_joint - to_first_joint);
        blade_change = Some(change);
    }

    let mut in_between = limb.in_between.iter().enumerate().peekable();
    let mut change = solved.joint_change(0);
    for (index, joint) in limb.joints.iter().enumerate() {
        let role = LimbBone::Joint(index);
        let start = solved.before(role, joint.bone);
        if index < limb.bone_joints().len() {
            solved.put(
                role,
                joint.bone,
                change,
                change * start.rotation,
                #[inline(always)]
                || position,
            );
        }

        if index == limb.segment_count() {
            for (place, &bone) in limb.followers.iter().enumerate() {
                let role = LimbBone::Follower(place);
                let follower = solved.before(role, bone);
                solved.put(
                    role,
                    bone,
                    change,
                    change * follower.rotation,
                    #[inline(always)]
                    || position + change * (follower.position - start.position),
                );
            }
            return;
        }

        let next_change = solved.joint_change(index + 1);
        while let Some((place, between)) = in_between.next_if(|(_, one)| one.segment == index) {
            let role = LimbBone::InBetween(place);
            let before = solved.before(role, between.bone);
            let twisted = twisted_change(math, solved, between, blade_change, change, next_change);
            let lengthening = solved.lengthening(index);
            solved.put(
                role,
                between.bone,
                change,
                twisted * before.rotation,
                #[inline(always)]
                || position + change * (before.position - start.position) * lengthening,
            );
        }
        position = position + change * solved.segment(index);
        change = next_change;
    }
}

/// The change of a bone between two joints, whose own changes are `near` and `far`.
///
/// A twist bone takes a share of the far joint's twist, as a forearm does of the wrist's. One on the
/// first segment also gives back a share of that segment's own twist, so that the shoulder's skin does
/// not pinch.
#[inline(always)]
fn twisted_change<A: Arithmetic>(
    math: A,
    solved: &impl SolvedLimb<A>,
    bone: &InBetweenBone,
    blade: Option<A::Rotation>,
    near: A::Rotation,
    far: A::Rotation,
) -> A::Rotation {
    if bone.far_twist <= 0.0 && bone.own_twist <= 0.0 {
        return near;
    }
    let axis = solved.direction(bone.segment);
    let mut degrees = math.constant(0.0);
    if bone.far_twist > 0.0 {
        let twist = solved.twist(bone.segment + 1, math.inverse(near) * far, axis);
        degrees = degrees + math.constant(bone.far_twist) * twist;
    }
    if bone.own_twist > 0.0 {
        let from_blade = if let Some(blade) = blade { math.inverse(blade) * near } else { near };
        degrees = degrees - math.constant(bone.own_twist) * held_back(math, from_blade, axis);
    }
    near * math.about_axis(axis, degrees)
}

/// The degrees of a first joint's twist that its twist bones hold back. An arm that swings right round
/// twists once, yet ends as it began. So this goes back to zero at half a turn, and where the swing is
/// too large to show a twist.
#[inline(always)]
fn held_back<A: Arithmetic>(math: A, change: A::Rotation, axis: A::Vector) -> A::Number {
    let one = math.constant(1.0);
    let twist = math.twist_about(change, axis);
    let size = math.if_below(twist, 0.0, -twist, twist);
    let left = (math.constant(180.0) - size) * math.constant(1.0 / (180.0 - f64::from(FULLY_HELD)));
    let (vector, w) = math.vector_and_w(change);
    let along = math.dot(vector, axis);
    let clearness = (w * w + along * along) * math.constant(1.0 / CLEAR_TWIST);
    twist
        * math.if_below(size, FULLY_HELD, one, left)
        * math.if_below(clearness, 1.0, clearness, one)
}

/// A rotation gives its twist only up to whole turns. This picks the turn that is nearest to the twist
/// in the joint's Euler channels: `rotate`, and `orient` where [`orient_adds_twist`].
#[inline(always)]
pub(super) fn with_whole_turns<A: Arithmetic>(
    math: A,
    twist: A::Number,
    rotate: A::Vector,
    orient: Option<A::Vector>,
) -> A::Number {
    let mut in_channels = EulerFactors::new(math, rotate).total_twist();
    if let Some(orient) = orient {
        in_channels = in_channels + EulerFactors::new(math, orient).total_twist();
    }
    math.wound_near(twist, in_channels)
}

/// In a layered limb the end is rotated by both FK and IK. In a synced one they describe the same
/// rotation.
#[inline(always)]
pub(super) fn orient_adds_twist(limb: &RigLimb, joint: usize) -> bool {
    limb.mix != Mix::Synced && joint == limb.segment_count()
}
