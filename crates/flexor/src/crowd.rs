//! Many characters on one skeleton, posed together with characters as SIMD lanes. It needs the
//! `crowd` feature, which is on by default.
//!
//! A [`Crowd`] keeps their poses in [`Batch`]es. Each call on a batch is a one-character call with an
//! iterator in place of each value:
//!
//! ```
//! use flexor::crowd::Crowd;
//! use flexor::ik::{Goal, TwoBone};
//! use flexor::{Bone, ModelPose, Skeleton, Transform, Vec3};
//!
//! let offsets = [[0.0, 0.9, 0.0], [0.0, -0.4, 0.05], [0.0, -0.4, -0.05]];
//! let skeleton = Skeleton::new(&[None, Some(0), Some(1)], &offsets.map(Transform::at))?;
//! let leg = TwoBone::new(&skeleton, [0, 1, 2].map(Bone::new))?;
//!
//! // Whatever your program keeps for each character.
//! struct Walker { foot: Vec3, model: ModelPose }
//! let walker = |index| Walker {
//!     foot: Vec3::new(0.0, 0.3, index as f32 * 1e-4),
//!     model: ModelPose::rest(&skeleton),
//! };
//! let mut walkers: Vec<Walker> = (0..1000).map(walker).collect();
//! let mut crowd = Crowd::new(&skeleton, walkers.len());
//!
//! crowd.update(&mut walkers, |batch, walkers| {
//!     batch.rest();
//!     leg.solve_batch(batch, walkers.iter().map(|walker| Goal::at(walker.foot)));
//!     batch.update_models(walkers.iter_mut().map(|walker| &mut walker.model));
//! });
//! assert!(walkers[999].model.position(Bone::new(2)).abs_diff_eq(walkers[999].foot, 1e-6));
//! # Ok::<(), flexor::Error>(())
//! ```
//!
//! A character's result has the same bits for any instruction set, number of threads or place in the
//! crowd. No call on a batch panics, or allocates except to grow a [`ModelPose`](crate::ModelPose).
//! A character that an iterator has no item for is left alone, and items beyond the last character
//! are not taken.

pub use crate::batch::{Batch, Crowd, Member, MemberMut};
#[doc(inline)]
pub use crate::ik::Outcomes;
