//! A fixed network of clips, blends and solvers that turns parameters into a pose each frame.
//!
//! A [`GraphBuilder`] makes a [`Graph`] once, and every character has an [`Instance`] of it. An
//! update neither allocates nor panics, and each node gives the same bits as the call that it wraps.
//!
//! ```
//! use flexor::graph::{GoalInputs, GraphBuilder};
//! use flexor::ik::{Aim, AimAxes};
//! use flexor::{Bone, Skeleton, Transform, Vec3};
//!
//! let skeleton = Skeleton::new(&[None], &[Transform::at([0.0, 1.6, 0.0])])?;
//! let head = Aim::new(&skeleton, Bone::new(0), AimAxes::at_rest(Vec3::Z, Vec3::Y))?;
//!
//! let mut builder = GraphBuilder::new(&skeleton);
//! let target = builder.vector("target", [0.0, 1.6, 1.0]);
//! let rest = builder.rest("rest");
//! let look = builder.aim("look", rest, head, GoalInputs::at(target));
//! let graph = builder.build(look)?;
//!
//! let mut character = graph.instance();
//! character.set(target, Vec3::new(2.0, 1.6, 0.0))?;
//! let pose = character.update(1.0 / 60.0);
//! assert!((pose[Bone::new(0)].rotation * Vec3::Z).abs_diff_eq(Vec3::X, 1e-6));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod blends;
mod builder;
mod goal;
mod instance;
mod node;
mod parameter;
mod plan;
mod players;
mod smoothed;
mod solvers;
mod sources;
mod springs;

pub use builder::GraphBuilder;
pub use goal::GoalInputs;
pub use instance::Instance;
pub use node::Node;
pub use parameter::{Input, IntoValue, Parameter, ParameterType, Value};
pub use plan::Graph;
pub use smoothed::GroundingInputs;
pub use solvers::FoldShapeInputs;
pub use sources::Playback;
pub use springs::SpringInputs;
