//! Solvers for one chain of any length.

mod ccd;
mod damped;
mod fabrik;
mod passes;

use glam::Vec3;

pub use ccd::Ccd;
pub use damped::DampedChain;
pub use fabrik::Fabrik;

use super::iterative::{Aim, Figure, JointSpec, Link, Passes, Stop, Target, Tree};
use super::{Goal, Limits, Outcome, Status};
use crate::{Bone, Error, PoseWrite, Skeleton};

/// Chains up to this long get less stack memory, which is quicker to clear.
const SHORT: usize = 12;

/// Bones that each hang from the one before, with their limits: what [`Ccd`], [`Fabrik`] and
/// [`DampedChain`] solve.
///
/// The last bone's origin goes to the goal. Bones that lie between the listed ones keep their local
/// transforms. A goal's pole turns the solved chain about the line to its end, as far as limits allow.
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
    specs: Vec<JointSpec>,
    tree: Tree,
    stop: Stop,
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
        Self::of(skeleton, bones.into_iter().map(|bone| JointSpec::new(*bone.borrow())).collect())
    }

    fn of(skeleton: &Skeleton, specs: Vec<JointSpec>) -> Result<Self, Error> {
        if !(2..=Self::MAX_BONES).contains(&specs.len()) {
            let problem = format!("needs from 2 to {} bones, not {}", Self::MAX_BONES, specs.len());
            return Err(Error::Invalid { what: "a chain".to_owned(), problem });
        }
        let bones: Vec<_> = specs.iter().map(|spec| spec.bone).collect();
        skeleton.check_chain(&bones, "a bone of the chain")?;
        let tree = Tree::new(skeleton, &specs, &[specs.len() - 1])?;
        Ok(Self { specs, tree, stop: Stop { tolerance: 1e-4, max_passes: 256 } })
    }

    /// Limits one bone. The last bone's limits matter only for a goal with a rotation.
    ///
    /// # Errors
    /// The bone is not in the chain, or the limits cannot be used (see [`Limits::bind`]).
    pub fn with_limits(self, bone: Bone, limits: Limits) -> Result<Self, Error> {
        self.with_spec(bone, "limits", |spec| spec.limits = limits)
    }

    /// Says which way a bone turns when the chain is straight and must fold: right-handed about
    /// `axis`, which is in model space at rest.
    ///
    /// Otherwise a hinge folds toward the middle of its range, and a chain without hinges as it is
    /// bent at rest. One that rests straight bulges toward +Z, or +Y if it lies along Z.
    ///
    /// # Errors
    /// The bone is not in the chain, or the axis is not a direction.
    pub fn with_preferred_bend(self, bone: Bone, axis: impl Into<Vec3>) -> Result<Self, Error> {
        self.with_spec(bone, "preferred bend", |spec| spec.bend = Some(axis.into()))
    }

    /// Sets the miss that counts as reached, as a part of the chain's [`length`](Self::length). The
    /// default is 1e-4.
    ///
    /// # Errors
    /// It is negative, or not below 1.
    pub fn with_tolerance(self, tolerance: f32) -> Result<Self, Error> {
        Ok(Self { stop: Stop { tolerance, ..self.stop }.checked()?, ..self })
    }

    /// Caps the passes of one solve. The default is 256.
    ///
    /// # Errors
    /// The cap is 0.
    pub fn with_max_passes(self, max_passes: u32) -> Result<Self, Error> {
        Ok(Self { stop: Stop { max_passes, ..self.stop }.checked()?, ..self })
    }

    /// Lets a bone that the input holds beyond its limits stay that far beyond them, so that a small
    /// correction to captured motion stays small. Otherwise any solve first pulls it back.
    #[must_use]
    pub fn with_lenient_limits(mut self) -> Self {
        self.tree.lenient = true;
        self
    }

    /// The bones, from the top down.
    pub fn bones(&self) -> impl ExactSizeIterator<Item = Bone> + '_ {
        self.specs.iter().map(|spec| spec.bone)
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

    fn with_spec(
        mut self,
        bone: Bone,
        field: &'static str,
        change: impl FnOnce(&mut JointSpec),
    ) -> Result<Self, Error> {
        let skeleton = &self.tree.skeleton;
        skeleton.check(bone, &format!("the bone given {field}"))?;
        change(self.specs.iter_mut().find(|spec| spec.bone == bone).ok_or_else(|| {
            skeleton.invalid(bone, field, "cannot be set, as it is not in the chain")
        })?);
        let tree = Tree::new(skeleton, &self.specs, &[self.specs.len() - 1])?;
        Ok(Self { tree: Tree { lenient: self.tree.lenient, ..tree }, ..self })
    }

    /// Solves by `method`, which finds the goal's position as the figure's first target.
    fn solve(&self, pose: &mut dyn PoseWrite, goal: Goal, method: &mut Passes) -> Outcome {
        let outcome = match self.specs.len() {
            count @ ..=SHORT => {
                self.solve_in(&mut [Link::default(); SHORT][..count], pose, goal, method)
            }
            count => {
                self.solve_in(&mut [Link::default(); Self::MAX_BONES][..count], pose, goal, method)
            }
        };
        outcome.unwrap_or_else(Outcome::from)
    }

    fn solve_in(
        &self,
        links: &mut [Link],
        pose: &mut dyn PoseWrite,
        goal: Goal,
        method: &mut Passes,
    ) -> Result<Outcome, Status> {
        let (goal, rotation_normalized) = goal.checked()?;
        let end = links.len() - 1;
        let mut figure = Figure::read(&self.tree, pose, links, self.stop.tolerance)?;
        let position = Target::new(end, Aim::Point(figure.point(goal.position)), 1.0);
        let rotation = goal.rotation.map(|rotation| figure.rotation(end, rotation));
        let mut targets =
            [position, rotation.map_or(position, |to| Target::new(end, Aim::Rotation(to), 1.0))];
        let turns_fully = rotation.is_some() && goal.rotation_weight == 1.0;
        figure.targets = &mut targets[..1 + usize::from(turns_fully)];

        let mut progress = figure.run(pose, self.stop.max_passes, method);
        if figure.swivel([0, end], &goal) && figure.sheared {
            progress.passes +=
                figure.run(pose, self.stop.max_passes - progress.passes, method).passes;
        }
        if let Some(rotation) = rotation.filter(|_| !turns_fully && goal.rotation_weight > 0.0) {
            let full = figure.socket(end).conjugate() * rotation;
            figure.set_turn(end, figure.links[end].now.turn.slerp(full, goal.rotation_weight));
        }
        Ok(Outcome { rotation_normalized, ..figure.finish(pose, progress, goal.weight) })
    }
}
