//! What the chain and body solvers share.
//!
//! A [`Tree`] is the joints that a solver turns. Each solve reads the pose into a [`Figure`], rigid
//! links in the space of the top joint's parent, moves those, and writes them back once.

mod descent;
mod figure;
mod limb;
mod linear;
mod pole;
mod run;
mod steps;
mod transfer;
mod tree;

pub(crate) use descent::Descent;
pub use descent::{Method, Restarts};
pub(crate) use figure::{Aim, Figure, Link, Slot, Target};
pub(crate) use linear::{Entry, Freedom, Row, System};
pub(crate) use run::{Passes, Progress, Stop};
pub(crate) use transfer::Erased;
pub(crate) use tree::{JointSpec, Tree};
