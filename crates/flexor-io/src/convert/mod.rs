//! Writing the formats that are not glTF's own: FBX, BVH and VRM animation. Each holds less than
//! glTF does, and says what it leaves out.

pub(crate) mod bvh;
mod converted;
mod euler;
#[cfg(feature = "fbx")]
pub(crate) mod fbx;
pub(crate) mod humanoid;
mod instants;
mod names;
pub(crate) mod t_pose;
pub(crate) mod vrma;

pub(crate) use converted::Converted;
pub use converted::naming;
