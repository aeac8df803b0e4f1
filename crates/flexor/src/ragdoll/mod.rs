//! Ragdolls: conversions between poses and rigid bodies, for any physics engine.
//!
//! A [`RagdollDescription`] is plain data, and a [`Profile`] is that data checked against a
//! skeleton. Like [`Limits`](crate::ik::Limits), a description is written in model space with the
//! skeleton at rest, so it does not depend on a bone's axes. A body's own frame has its origin at
//! its bone, and has the model's axes when the skeleton is at rest.
//!
//! ```
//! use flexor::ragdoll::{BodyState, Profile, RagdollBody, RagdollDescription, RagdollJoint, Shape};
//! use flexor::{Bone, ModelPose, Quat, Skeleton, Transform, ik::Limits};
//!
//! let rest = [Transform::at([0.0, 1.0, 0.0]), Transform::at([0.0, -0.5, 0.0])];
//! let leg = Skeleton::new(&[None, Some(0)], &rest)?;
//! let thigh = Shape::capsule([0.0, 1.0, 0.0], [0.0, 0.5, 0.0], 0.07);
//! let shin = Shape::capsule([0.0, 0.5, 0.0], [0.0; 3], 0.05);
//! let description = RagdollDescription::default()
//!     .with_body(RagdollBody::new(0, 8.0).with_shape(thigh))
//!     .with_body(RagdollBody::new(1, 4.0).with_shape(shin))
//!     .with_joint(RagdollJoint::new(0, 1, Limits::hinge([1.0, 0.0, 0.0], 0.0, 2.5)));
//! let profile = Profile::new(&leg, description)?;
//!
//! let mut pose = leg.rest_pose();
//! let mut bodies = [BodyState::default(); 2];
//! profile.bodies_from_pose(&pose, Transform::IDENTITY, 0.0, &mut bodies)?;
//! bodies[0].position.y = 3.0; // as a physics engine might, tearing the knee apart
//! profile.pose_from_bodies(&bodies, Transform::IDENTITY, &mut pose)?;
//! assert_eq!(ModelPose::new(&leg, &pose).position(Bone::new(1)).y, 2.5);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod convert;
mod description;
mod get_up;
mod joint;
mod profile;
mod shape;

pub use convert::{BodyState, JointFrames};
pub use description::{Inertia, Motion, Posture, RagdollBody, RagdollDescription};
pub use get_up::GetUp;
pub use joint::{Drive, DriveMode, RagdollJoint};
pub use profile::Profile;
pub use shape::Shape;
