//! Puts a [`flexor::ragdoll::Profile`] into a rapier world that the caller owns and steps.
//!
//! Version 0.36 of [`rapier3d`] is part of this crate's API, and is exported so that the two agree.
//!
//! ```
//! use flexor::ragdoll::{RagdollBody, Profile, RagdollDescription, Shape};
//! use flexor::{Skeleton, Transform};
//! use flexor_rapier::{Ragdoll, Settings, rapier3d::prelude::PhysicsWorld};
//!
//! let skeleton = Skeleton::new(&[None], &[Transform::IDENTITY])?;
//! let ball = RagdollBody::new(0, 1.0).with_shape(Shape::sphere([0.0; 3], 0.1));
//! let profile = Profile::new(&skeleton, RagdollDescription::default().with_body(ball))?;
//!
//! let mut world = PhysicsWorld::new();
//! flexor_rapier::tune(&mut world.integration_parameters);
//! let mut pose = skeleton.rest_pose();
//! let placement = Transform::IDENTITY;
//! let settings = Settings::default().with_joint_friction(0.1);
//! let mut ragdoll = Ragdoll::insert(&mut world, &profile, &pose, placement, &settings)?;
//! for _ in 0..60 {
//!     world.step();
//!     ragdoll.update(&mut world);
//! }
//! profile.pose_from_bodies(ragdoll.bodies(), placement, &mut pose)?;
//! assert!(pose.iter().all(|bone| bone.translation.y < -4.0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod body;
mod contacts;
mod joint;
mod ragdoll;
mod settings;
mod world;

pub use ragdoll::{Mode, Ragdoll};
pub use rapier3d;
pub use settings::Settings;
pub use world::{Sets, tune};
