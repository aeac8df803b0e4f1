//! A chain of any length, and what its three solvers do before and after their own passes.

mod ccd;
mod damped;
mod fabrik;
mod passes;

use glam::Vec3;

pub use ccd::Ccd;
pub use damped::DampedChain;
pub use fabrik::Fabrik;

use super::iterative::{
    JointTree, LinkGoal, PosedTree, RunPasses, StopRule, TreeJointSettings, TreeLink, TreeTarget,
};
use super::{Goal, Limits, Outcome, Restarts, Status};
use crate::{Bone, Error, PoseWrite, Skeleton};

/// Chains up to this long get less stack memory, which is quicker to clear.
const SHORT_CHAIN: usize = 12;

/// Bones that each hang from the one before, with their limits: what [`Ccd`], [`Fabrik`] and
/// [`DampedChain`] solve.
///
/// The last bone's origin goes to the goal. Bones that lie between the listed ones keep their local
/// transforms. A goal's pole swivels the solved chain about the line to its end, as far as limits
/// allow.
///
/// A chain with limits can be fed its last result. Where following its goal would need a snap, it
/// reports [`Status::Limited`] and catches up over the next solves.
///
/// ```
/// use flexor::ik::{Chain, DampedChain, Goal, Limits};
/// use flexor::{Bone, Skeleton, Transform};
///
/// let link = Transform::at([0.0, 0.3, 0.0]);
/// let skeleton = Skeleton::new(&[None, Some(0), Some(1), Some(2)], &[link; 4])?;
/// let chain = Chain::new(&skeleton, skeleton.bones())?
///     .with_limits(Bone::new(1), Limits::hinge([1.0, 0.0, 0.0], 0.0, 2.0))?
///     .with_limits(Bone::new(2), Limits::cone(0.6))?;
/// let crane = DampedChain::new(chain);
///
/// let mut pose = skeleton.rest_pose();
/// assert!(crane.solve(&mut pose, Goal::at([0.4, 0.7, 0.3])).reached());
/// # Ok::<(), flexor::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Chain {
    settings: Vec<TreeJointSettings>,
    tree: JointTree,
    stop: StopRule,
}

impl Chain {
    /// The most bones that a chain may list. A later release may raise it. A [`Body`](super::Body)
    /// has no such cap.
    pub const MAX_BONES: usize = 64;

    /// A chain of these bones, from the top down, with no limits.
    ///
    /// # Errors
    /// There are fewer than two bones or too many, one is out of range or not below the one before,
    /// or they all rest at one point.
    pub fn new(
        skeleton: &Skeleton,
        bones: impl IntoIterator<Item = impl std::borrow::Borrow<Bone>>,
    ) -> Result<Self, Error> {
        let bones: Vec<Bone> = bones.into_iter().map(|bone| *bone.borrow()).collect();
        Self::from_bones(skeleton, &bones)
    }

    fn from_bones(skeleton: &Skeleton, bones: &[Bone]) -> Result<Self, Error> {
        if !(2..=Self::MAX_BONES).contains(&bones.len()) {
            let problem = format!("needs from 2 to {} bones, not {}", Self::MAX_BONES, bones.len());
            return Err(Error::Invalid { what: "a chain".to_owned(), problem });
        }
        skeleton.check_chain(bones, "a bone of the chain")?;
        let settings: Vec<_> = bones.iter().copied().map(TreeJointSettings::new).collect();
        let tree = JointTree::new(skeleton, &settings, &[bones.len() - 1])?;
        Ok(Self { settings, tree, stop: StopRule { tolerance: 1e-4, max_passes: 256 } })
    }

    /// Limits one bone. The last bone's limits matter only for a goal with a rotation.
    ///
    /// # Errors
    /// The bone is not in the chain, or the limits cannot be used (see [`Limits::bind`]).
    pub fn with_limits(self, bone: Bone, limits: Limits) -> Result<Self, Error> {
        self.with_joint_changed(bone, "limits", |joint| joint.limits = limits)
    }

    /// Says which way a bone rotates when the chain is straight and must fold: right-handed about
    /// `axis`, which is in model space at rest.
    ///
    /// Otherwise a hinge folds toward the middle of its range, and a chain without hinges as it is
    /// bent at rest. One that rests straight bulges toward +Z, or +Y if it lies along Z.
    ///
    /// # Errors
    /// The bone is not in the chain, or the axis is not a direction.
    pub fn with_preferred_bend(self, bone: Bone, axis: impl Into<Vec3>) -> Result<Self, Error> {
        self.with_joint_changed(bone, "preferred bend", |joint| {
            joint.preferred_bend = Some(axis.into())
        })
    }

    /// Sets the miss that counts as reached, as a fraction of the chain's [`length`](Self::length).
    /// The default is 1e-4.
    ///
    /// # Errors
    /// It is negative, or not below 1.
    pub fn with_tolerance(self, tolerance: f32) -> Result<Self, Error> {
        Ok(Self { stop: StopRule { tolerance, ..self.stop }.checked()?, ..self })
    }

    /// Caps the passes of one solve. The default is 256.
    ///
    /// # Errors
    /// The cap is 0.
    pub fn with_max_passes(self, max_passes: u32) -> Result<Self, Error> {
        Ok(Self { stop: StopRule { max_passes, ..self.stop }.checked()?, ..self })
    }

    /// Lets a bone that the input holds beyond its limits stay that far beyond them, so that a
    /// small correction to captured motion stays small. Otherwise any solve first pulls it back.
    #[must_use]
    pub fn with_lenient_limits(mut self) -> Self {
        self.tree.lenient_limits = true;
        self
    }

    /// The bones, from the top down.
    pub fn bones(&self) -> impl ExactSizeIterator<Item = Bone> + '_ {
        self.settings.iter().map(|joint| joint.bone)
    }

    /// The distance along the chain at rest, in model space.
    pub fn length(&self) -> f32 {
        self.tree.length
    }

    /// The skeleton that the chain was built against.
    pub fn skeleton(&self) -> &Skeleton {
        &self.tree.skeleton
    }

    /// Whether any joint that moves the end has limits.
    fn is_limited(&self) -> bool {
        self.tree.joints.iter().rev().skip(1).any(|joint| !joint.limits.range.is_free())
    }

    /// Changes one joint's settings, and builds the tree again. `field` names the setting in an
    /// error.
    fn with_joint_changed(
        mut self,
        bone: Bone,
        field: &'static str,
        change: impl FnOnce(&mut TreeJointSettings),
    ) -> Result<Self, Error> {
        let skeleton = &self.tree.skeleton;
        skeleton.check(bone, &format!("the bone given {field}"))?;
        let Some(joint) = self.settings.iter_mut().find(|joint| joint.bone == bone) else {
            return Err(skeleton.invalid(bone, field, "cannot be set, as it is not in the chain"));
        };
        change(joint);
        let mut tree = JointTree::new(skeleton, &self.settings, &[self.settings.len() - 1])?;
        tree.lenient_limits = self.tree.lenient_limits;
        Ok(Self { tree, ..self })
    }

    /// Solves by `method`, which finds the goal's position as the first target.
    fn solve(
        &self,
        pose: &mut dyn PoseWrite,
        goal: Goal,
        restarts: Restarts,
        method: &mut RunPasses,
    ) -> Outcome {
        let count = self.settings.len();
        let outcome = if count <= SHORT_CHAIN {
            let mut links = [TreeLink::default(); SHORT_CHAIN];
            self.solve_in(&mut links[..count], pose, goal, restarts, method)
        } else {
            let mut links = [TreeLink::default(); Self::MAX_BONES];
            self.solve_in(&mut links[..count], pose, goal, restarts, method)
        };
        outcome.unwrap_or_else(Outcome::from)
    }

    /// `links` is working memory, one for each bone. An error leaves the pose untouched.
    fn solve_in(
        &self,
        links: &mut [TreeLink],
        pose: &mut dyn PoseWrite,
        goal: Goal,
        restarts: Restarts,
        method: &mut RunPasses,
    ) -> Result<Outcome, Status> {
        // 1. Read the pose and the goal into tree space. A rotation is a target only at full
        //    weight.
        let (goal, rotation_normalized) = goal.checked()?;
        let end = links.len() - 1;
        let mut posed = PosedTree::read(&self.tree, pose, links, self.stop.tolerance)?;
        let position = LinkGoal::Position(posed.tree_point(goal.position));
        let rotation = goal.rotation.map(|rotation| posed.link_rotation(end, rotation));
        let mut targets = [
            TreeTarget::new(end, position, 1.0),
            TreeTarget::new(end, rotation.map_or(position, LinkGoal::Rotation), 1.0),
        ];
        let rotation_is_target = rotation.is_some() && goal.rotation_weight == 1.0;
        posed.targets = &mut targets[..if rotation_is_target { 2 } else { 1 }];

        // 2. Run the passes.
        let mut progress = posed.follow(pose, self.stop.max_passes, restarts, method);

        // 3. Swivel toward the pole. Under shear that moves the end, so it is brought back.
        if posed.swivel(0, end, &goal) && posed.is_sheared && !posed.is_behind {
            let passes_left = self.stop.max_passes - progress.passes;
            progress.passes += posed.run(pose, passes_left, method).passes;
        }

        // 4. Rotate the end bone part of the way to a rotation that was no target.
        if let Some(rotation) =
            rotation.filter(|_| !rotation_is_target && goal.rotation_weight > 0.0)
        {
            let at_full_weight = posed.parent_frame(end).conjugate() * rotation;
            let present = posed.links[end].local.rotation;
            posed.set_joint_rotation(end, present.slerp(at_full_weight, goal.rotation_weight));
        }

        // 5. Write the pose.
        posed.mark_if_behind();
        Ok(Outcome { rotation_normalized, ..posed.finish(pose, progress, goal.weight) })
    }
}
