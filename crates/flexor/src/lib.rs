//! Skeletons, poses, clips, skinning and run-time solvers for games.
//!
//! A foot on a step:
//!
//! ```
//! use flexor::ik::{Goal, TwoBone};
//! use flexor::{Bone, ModelPose, Skeleton, Transform, Vec3};
//!
//! // Once: a skeleton from your parent indices and rest transforms, and a solver for its leg.
//! let offsets = [[0.0, 0.9, 0.0], [0.0, -0.4, 0.05], [0.0, -0.4, -0.05]];
//! let skeleton = Skeleton::new(&[None, Some(0), Some(1)], &offsets.map(Transform::at))?;
//! let [hip, knee, ankle] = [0, 1, 2].map(Bone::new);
//! let leg = TwoBone::new(&skeleton, [hip, knee, ankle])?;
//!
//! // Every frame: start from the animation's pose, and put the ankle 0.1 above the ground.
//! let mut pose = skeleton.rest_pose();
//! let ground = Vec3::new(0.0, 0.2, 0.25);
//! let goal = Goal::at(ground + Vec3::Y * 0.1).with_rotation(flexor::Quat::IDENTITY);
//! let outcome = leg.solve(&mut pose, goal.with_pole([0.0, 0.6, 1.0]));
//! assert!(outcome.reached());
//!
//! let model = ModelPose::new(&skeleton, &pose);
//! assert!(model.position(ankle).abs_diff_eq(Vec3::new(0.0, 0.3, 0.25), 1e-6));
//! # Ok::<(), flexor::Error>(())
//! ```
//!
//! # Choosing a solver
//!
//! | to | use |
//! | --- | --- |
//! | have a whole character play, walk, look, reach and fall | [`actor`] |
//! | put a hand or a foot at a point | [`ik::TwoBone`] |
//! | do so with a dog's, horse's or bird's leg | [`ik::Fold`] |
//! | walk on stairs and slopes, on any number of legs | [`ik::Grounding`] |
//! | point a head, eyes or a gun at a target | [`ik::Aim`] |
//! | reach with a tail or a tentacle that has no limits | [`ik::Fabrik`] |
//! | reach with a chain that has limits or hinges | [`ik::DampedChain`] |
//! | have a chain curl from its tip | [`ik::Ccd`] |
//! | move a whole figure after several goals | [`ik::Body`] |
//! | have a twist bone or a sleeve follow another bone | [`constraint::Constraints`] |
//! | let hair and cloth sway | [`spring::Springs`] |
//! | hide a goal or a pole that jumps | [`TurnLimit`] |
//! | run clips, blends and solvers together for each character | [`graph`] |
//! | keep the poses of a simulation as a clip | [`PoseRecorder`] |
//! | pose thousands of characters at once | [`crowd`] |
//!
//! # What every solver does
//!
//! - It is built once against a [`Skeleton`]. Any [`Error`] arises there, and names the bone.
//! - A solve neither allocates nor panics, and writes no NaN. Its [`ik::Outcome`] says whether the
//!   goal was reached, or how far off it is and why.
//! - It changes local transforms in place: a [`Pose`], a slice of [`Transform`]s, your own floats
//!   through [`InterleavedPose`] or [`SeparatePose`], or any type that has [`PoseWrite`].
//! - A weight blends from the input pose, and a pose that has reached its goal keeps every bit.
//!
//! Goals are in model space, angles in radians, quaternions (x, y, z, w), and lengths in any one
//! unit. No result depends on the bones' own axes. Vectors and rotations are [`glam`]'s, and plain
//! arrays are accepted for them.
//!
//! # What stays the same
//!
//! What these docs show keeps working in later releases. That includes version 0.33 of [`glam`],
//! whose types are in public fields: use it through this crate, or pass arrays. What the docs hide,
//! and the wording of messages, may change in any release.

// Some shared code has only a crowd or a graph to call it.
#![cfg_attr(not(all(feature = "crowd", feature = "graph")), allow(dead_code, unused_imports))]

pub mod actor;
pub mod anatomy;
#[cfg(feature = "crowd")]
mod batch;
mod blend;
mod bone;
mod checks;
mod clip;
pub mod constraint;
#[cfg(feature = "crowd")]
pub mod crowd;
mod easing;
mod error;
#[doc(hidden)]
pub mod even_scale;
#[cfg(feature = "graph")]
pub mod graph;
pub mod ik;
mod model;
pub mod pack;
mod player;
mod pose;
pub mod ragdoll;
mod skeleton;
mod skin;
#[doc(hidden)]
pub mod sort;
pub mod spring;
mod transform;
mod turn_limit;
mod view;
#[doc(hidden)]
pub mod wide;

pub use blend::{BoneMask, add_layer, add_layer_masked, blend, blend_masked, make_additive};
pub use bone::Bone;
pub use clip::{Clip, Curve, Interpolation, Keyable, PackedClip, PoseRecorder, Precision, Track};
pub use error::{Error, Refused};
pub use glam;
pub use glam::{Affine3A, Quat, Vec3};
pub use model::ModelPose;
pub use pose::{Pose, PoseRead, PoseWrite};
pub use skeleton::Skeleton;
pub use skin::{Influences, Skin};
pub use transform::{IntoQuat, Transform};
pub use turn_limit::{TurnLimit, TurnLimitState};
pub use view::{InterleavedPose, Layout, SeparatePose};
pub use wide::InstructionSet;
