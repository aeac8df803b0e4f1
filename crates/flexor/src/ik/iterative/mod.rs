//! What the chain and body solvers share.
//!
//! A [`JointTree`] is the joints that a solver rotates. One solve goes through these modules:
//!
//! 1. [`transfer`] reads the pose into a [`PosedTree`], which is made of rigid links.
//! 2. [`run`] prepares the targets, and calls a method until they are met. The methods are CCD and
//!    FABRIK, in `chain`, and [`descent`], which takes [`steps`] on the [`jacobian`]. Each begins
//!    with the [`first_bend`] of a straight limb. [`following`] holds a result that would snap.
//! 3. [`swivel`] applies poles and twists.
//! 4. [`transfer`] writes the links back, once.
//!
//! *Tree space* has the axes of the top joint's parent, and its origin where the input has the top
//! joint. A joint's *parent frame* and *child frame* are those of its
//! [`BoundLimits`](super::BoundLimits): the child frame is the link's own, with X along the bone.

mod descent;
mod first_bend;
mod following;
mod jacobian;
mod posed;
mod run;
mod steps;
mod swivel;
mod transfer;
mod tree;

pub(super) use descent::Descent;
pub use descent::Restarts;
pub(super) use jacobian::{JacobianColumn, JacobianEntry, JacobianRow, LinearSystem, SystemSize};
pub(super) use posed::{LinkGoal, PosedTree, SaveSlot, TreeLink, TreeTarget};
pub(super) use run::{PassProgress, RunPasses, StopRule};
pub use steps::Method;
pub(super) use transfer::SizedPose;
pub(super) use tree::{JointTree, TreeJointSettings};
