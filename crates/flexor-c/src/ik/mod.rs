//! Inverse kinematics.

pub(crate) mod aim;
pub(crate) mod body;
pub(crate) mod chain;
pub(crate) mod goal;
pub(crate) mod ground_query;
pub(crate) mod grounding;
pub(crate) mod humanoid;
pub(crate) mod limb;
pub(crate) mod limits;
pub(crate) mod solver;
