//! Spring bones: hair, ears, tails and cloth that trail behind the pose.
//!
//! A [`SpringDescription`] is plain data. [`Springs`] is that data checked against a skeleton, and
//! can be shared by many characters. Each character has its own [`SpringState`], or in a crowd
//! its own [`CrowdSpringState`].
//!
//! ```
//! use flexor::spring::{JointSettings, SpringChain, SpringDescription, SpringState, Springs, Step};
//! use flexor::{Bone, ModelPose, Skeleton, Transform};
//!
//! let down = Transform::at([0.0, -0.1, 0.0]);
//! let skeleton = Skeleton::new(&[None, Some(0), Some(1), Some(2)], &[down; 4])?;
//! let hair = SpringChain::new([1, 2, 3], JointSettings::default());
//! let springs = Springs::new(&skeleton, SpringDescription::default().with_chain(hair))?;
//!
//! let mut state = SpringState::default();
//! let mut pose = skeleton.rest_pose();
//! for _ in 0..60 {
//!     springs.step(&mut state, &pose, Step::new(1.0 / 60.0).with_force([1.0, 0.0, 0.0]));
//!     springs.apply(&state, &mut pose);
//! }
//! assert!(ModelPose::new(&skeleton, &pose).position(Bone::new(3)).x > 0.1);
//! # Ok::<(), flexor::Error>(())
//! ```

mod collider;
#[cfg(feature = "crowd")]
mod crowd;
mod description;
mod kernel;
mod layout;
mod saved;
mod schedule;
mod set;
mod single;
mod state;
mod step;

pub use collider::{Collider, ColliderShape};
#[cfg(feature = "crowd")]
pub use crowd::{CrowdSpringState, SteppedBatch};
pub use description::{JointSettings, SpringChain, SpringDescription, SpringJoint};
pub use set::Springs;
pub use single::SpringState;
pub use step::{Step, Stepped};
