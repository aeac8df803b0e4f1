use flexor::ik;

use super::chain::Restarts;
use super::goal::{Goal, Outcome, report};
use super::limits::Limits;
use crate::boundary::{
    Array, Bone, Bool, Identity, New, OutArray, Read, Report, Result, Vec3, Weight, Write, nonzero,
};
use crate::pose::Pose;
use crate::skeleton::Skeleton;

handle! {
    /// Brings several effectors to their goals at once, by turning every bone between them and a
    /// top bone. It never changes.
    constant struct Body as "body" {
        pub(crate) skeleton: Skeleton,
        pub(crate) inner: ik::Body,
        identity: Identity,
    }
}

handle! {
    /// Working memory for a body. Nothing in it affects the next solve, so one for each thread can
    /// serve any number of characters.
    locked struct BodyScratch as "body_scratch" {
        inner: ik::BodyScratch,
        goals: Vec<ik::Goal>,
        owner: Identity,
    }
}

enumeration! {
    /// How each pass of a body's solve finds its step.
    enum Method as "METHOD" {
        /// Damped least squares, which reaches a goal soonest.
        DAMPED = 0,
        /// Damps only the directions that are nearly singular.
        SELECTIVELY_DAMPED = 1,
        /// Position-based dynamics, whose cost grows least with the number of effectors.
        XPBD = 2,
    }
}

growable! {
    /// A bone of a body that is given a goal in each solve.
    struct Effector as "effector" {
        /// The top bone, or one below it.
        bone: Bone = Bone::NONE,
        /// When goals conflict, a stronger effector is served first. The default is 1.
        strength: f32 = 1.0,
        /// How much of the way to its goal's position it goes, from 0 to 1 (the default).
        position_weight: Weight = Weight(1.0),
    }
}

growable! {
    /// How one bone of a body turns.
    struct BodyJoint as "body_joint" {
        /// The bone.
        bone: Bone = Bone::NONE,
        /// How much it leaves turning to the others, from 0 to 1. Give twist bones 1.
        stiffness: Weight = Weight(0.0),
        /// The part of its rest length by which it may grow, when turning cannot reach.
        stretch: f32 = 0.0,
        /// What it turns about when its limb is straight and must fold, in model space at rest. It
        /// may be zero.
        bend_axis: Vec3 = Vec3::ZERO,
    }
}

growable! {
    /// Describes a body. Limits and joints for bones that lead to no effector have no effect.
    struct BodyDescription as "body_description" {
        /// The bone that it hangs from, such as the hips.
        top: Bone = Bone::NONE,
        /// The top bone may move. Otherwise it only turns.
        free_top: Bool = Bool::FALSE,
        /// A bone that the input holds beyond its limits may stay that far beyond them.
        lenient_limits: Bool = Bool::FALSE,
        /// The default is damped.
        method: Method = Method::DAMPED,
        /// The default is from rest.
        restarts: Restarts = Restarts::FROM_REST,
        /// The miss that counts as reached, as a part of the body's length. The default is 5e-4.
        tolerance: f32 = 5e-4,
        /// The most passes in one solve. The default is 256.
        max_passes: u32 = 256,
        /// From 1 to 32.
        effector_count: u32 = 0,
        /// How many `limits` there are.
        limit_count: u32 = 0,
        /// How many `joints` there are.
        joint_count: u32 = 0,
        /// In the order of their goals.
        effectors: Array<Effector> = Array::NONE,
        /// For any bones.
        limits: Array<Limits> = Array::NONE,
        /// For any bones.
        joints: Array<BodyJoint> = Array::NONE,
    }
}

impl BodyDescription {
    fn build(&self, skeleton: &Skeleton) -> Result<ik::Body> {
        let method = match self.method {
            Method::DAMPED => ik::Method::Damped,
            Method::SELECTIVELY_DAMPED => ik::Method::SelectivelyDamped,
            _ => ik::Method::Xpbd,
        };
        let mut builder = ik::Body::builder(skeleton, skeleton.bone(self.top, &"description.top")?)
            .all_limits(Limits::list(
                skeleton,
                self.limits,
                self.limit_count,
                &"description.limits",
            )?)
            .method(method)
            .restarts(self.restarts.into())
            .tolerance(self.tolerance)
            .max_passes(self.max_passes);
        if self.free_top.get() {
            builder = builder.free_top();
        }
        if self.lenient_limits.get() {
            builder = builder.lenient_limits();
        }
        let effectors = self.effectors.convert(
            &"description.effectors",
            self.effector_count,
            |given, name| {
                let bone = skeleton.bone(given.bone, &format_args!("{name}.bone"))?;
                let effector = ik::Effector::new(bone).with_strength(given.strength);
                Ok(effector.with_position_weight(given.position_weight.0))
            },
        )?;
        builder = effectors.into_iter().fold(builder, ik::BodyBuilder::effector);
        let joints =
            self.joints.convert(&"description.joints", self.joint_count, |joint, name| {
                Ok((skeleton.bone(joint.bone, &format_args!("{name}.bone"))?, joint))
            })?;
        for (bone, joint) in joints {
            builder = builder.stiffness(bone, joint.stiffness.0).stretch(bone, joint.stretch);
            if let Some(axis) = nonzero(joint.bend_axis) {
                builder = builder.preferred_bend(bone, axis);
            }
        }
        Ok(builder.build()?)
    }
}

impl Body {
    pub(crate) fn check_goal_count(&self, count: u32) -> Result {
        let effectors = self.inner.effectors().len();
        if count as usize != effectors {
            refuse!(Mismatch, "there are {count} goals, but the body has {effectors} effectors");
        }
        Ok(())
    }
}

export!(
    /// Builds a body.
    fn flexor_body_new(
        skeleton: &Skeleton,
        description: BodyDescription,
        body: New<Body>,
    ) -> Result {
        let inner = description.build(skeleton)?;
        body.set(Body { skeleton: skeleton.clone(), inner, identity: Identity::unique() })
    }

    /// Working memory for this body.
    fn flexor_body_scratch_new(body: &Body, scratch: New<BodyScratch>) -> Result {
        let goals = vec![ik::Goal::at(Vec3::ZERO); body.inner.effectors().len()];
        scratch.set(BodyScratch { inner: body.inner.scratch(), goals, owner: body.identity })
    }

    /// Solves for one goal for each effector. The largest of their weights blends the whole result,
    /// and an effector whose goal has weight 0 is free. `outcome` may be NULL; it has the largest
    /// miss.
    fn flexor_body_solve(
        body: &Body,
        scratch: Write<BodyScratch>,
        pose: Write<Pose>,
        goals: Array<Goal>,
        count: u32,
        outcome: Option<Report<Outcome>>,
    ) -> Result {
        body.identity.owns(scratch.owner, "scratch", "body")?;
        body.check_goal_count(count)?;
        let BodyScratch { inner, goals: converted, .. } = &mut *scratch;
        goals.each(&"goals", count, |index, goal| {
            converted[index] = goal.into();
            Ok(())
        })?;
        report(body.inner.solve(pose.of(&body.skeleton)?, converted, inner), outcome)
    }

    /// How far each effector was from its position after the last solve.
    fn flexor_body_scratch_misses(
        scratch: Read<BodyScratch>,
        misses: OutArray<f32>,
        capacity: u32,
    ) -> Result {
        misses.fill(capacity, scratch.inner.misses().iter().copied())
    }
);
