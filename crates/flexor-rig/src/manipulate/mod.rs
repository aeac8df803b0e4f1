//! Posing with a pointer, in any host: a camera and a pointer go in; edits and a draw list come out.
//!
//! [`Controls`] does all of it for a [`Shot`](crate::Shot). A host with its own selection and keys
//! uses the parts: a [`Manipulator`] on a [`PosedHandle`](crate::PosedHandle), the [`Drag`] that it
//! gives, and a [`Marker`] for each handle.
//!
//! ```
//! use flexor_rig::manipulate::{Camera, Manipulator, Orientation, Part, Tool};
//! use flexor_rig::{Allowed, Operation, PosedHandle};
//! use flexor::glam::{Quat, Vec2, Vec3};
//!
//! // A hundred pixels to the metre.
//! let camera = Camera::orthographic(Vec3::ZERO, Quat::IDENTITY, 6.0, Vec2::new(800.0, 600.0));
//! let wrist = PosedHandle::new("arm.L.wrist", Allowed::ALL, Vec3::ZERO, Quat::IDENTITY);
//! let arrows = Manipulator::new(&wrist, Tool::Move, Orientation::World, &camera).unwrap();
//!
//! let pointer = Vec2::new(450.0, 300.0);
//! assert_eq!(arrows.pick(pointer), Some(Part::X));
//! let mut drag = arrows.grab(Part::X, pointer);
//! let Operation::MoveBy(offset) = drag.follow(Vec2::new(480.0, 250.0)) else { panic!() };
//! assert!(offset.abs_diff_eq(Vec3::X * 0.3, 1e-5));
//! ```

mod camera;
mod controls;
mod drag;
mod draw;
mod manipulator;
mod marker;
mod paint;
mod shape;
mod trail;
mod wire;

pub use camera::{Camera, Projection, Ray};
pub use controls::{Controls, Dragged, Pick};
pub use drag::Drag;
pub use draw::{Color, DrawList, Primitive};
pub use manipulator::{Manipulator, Orientation, Part, Tool};
pub use marker::{Emphasis, Marker, Touch};
pub use trail::Trail;
