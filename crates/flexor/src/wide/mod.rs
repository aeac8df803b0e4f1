//! Arithmetic that is written once and runs at any width.
//!
//! Internal: this is public so that Flexor's own crates can share it, and may change in any release.
//!
//! A *lane* is one of several independent problems that a SIMD register works on together: a
//! character of a crowd, a frame of a bake, a strand of hair. [`V3`] and [`Q`] are a vector and a
//! quaternion in each lane, so a kernel reads as scalar mathematics with `select` in place of `if`.
//! With `f32` as the lane type, the same kernel is the call for one character.
//!
//! A kernel is a function generic over [`Lane`]. It and everything that it calls must be
//! `#[inline(always)]`, closures included, or the body is compiled without the instruction set that
//! was picked. A long or rare step can instead go in [`Lane::enabled`] inside a function that
//! is never inlined, so that it is compiled once for each width.
//!
//! No operation here fuses a multiply with an add, so every width gives the same bits.

#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
mod avx2;
mod dispatch;
mod lane;
mod local;
mod matrix;
mod pack;
mod poses;
mod quaternion;
mod register;
mod rows;
mod vector;

pub use dispatch::{InstructionSet, Job};
pub use lane::{Lane, LaneMask, MAX_WIDTH};
pub use local::{LanePose, LanePoseMut, LaneTransform, OneLanePose};
pub use matrix::LaneMatrix;
pub use poses::{BoneRows, PoseRows};
pub use quaternion::Q;
pub(crate) use rows::MatrixRows;
pub use rows::{LaneRow, RowPart, lanes_of};
pub use vector::V3;
