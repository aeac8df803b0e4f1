//! Skeletons, poses, clips, skinning and run-time solvers for games.

mod clip;
mod curve;
mod error;
pub mod ik;
mod model;
mod pose;
mod skeleton;
mod skin;
mod transform;
#[doc(hidden)]
pub mod wide;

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
pub use wide::InstructionSet;
