//! Skeletons, poses, clips, skinning and run-time solvers for games.

mod blend;
mod checks;
mod clip;
mod curve;
mod error;
pub mod graph;
pub mod ik;
mod model;
mod pose;
pub mod ragdoll;
mod skeleton;
mod skin;
pub mod spring;
mod transform;
mod turn_limit;
mod view;
#[doc(hidden)]
pub mod wide;

pub use blend::{BoneMask, add_layer, add_layer_masked, blend, blend_masked, make_additive};
pub use clip::{Clip, Track};
pub use curve::{Curve, Interpolation, Keyable};
pub use error::Error;
pub use glam;
pub use glam::{Affine3A, Quat, Vec3};
pub use model::ModelPose;
pub use pose::{Pose, PoseRead, PoseWrite};
pub use skeleton::{Bone, Skeleton};
pub use skin::{Influences, Skin};
pub use transform::{IntoQuat, Transform};
pub use turn_limit::{TurnLimit, TurnLimitState};
pub use view::{InterleavedPose, Layout, SeparatePose};
pub use wide::InstructionSet;
