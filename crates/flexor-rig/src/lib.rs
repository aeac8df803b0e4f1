//! Character rigs with no IK/FK switch.
//!
//! [`find_rig`] describes a [`Character`]'s components, a [`Rig`] is built from that, and a [`Shot`]
//! keys it. [`Edit`]s change the keys; evaluation only reads them.
//!
//! ```
//! use flexor::Vec3;
//! use flexor_rig::{BakeOptions, Edit, Operation, Rig, Shot, find_rig};
//!
//! let character = flexor_io::mannequin();
//! let rig = Rig::new(&character, &find_rig(&character).description)?;
//! let mut shot = Shot::new(rig);
//!
//! // Drag the wrist, then turn the shoulder of the same arm.
//! let target = Vec3::new(0.35, 1.3, 0.3);
//! shot.apply(&Edit::new(0, "arm.L.wrist", Operation::MoveTo(target)))?;
//! let turn = Operation::rotate_by(Vec3::Z, 40.0);
//! shot.apply(&Edit::new(24, "arm.L.shoulder", turn))?;
//!
//! let wrist = shot.evaluate(0.0).handle("arm.L.wrist").ok_or("no wrist")?;
//! assert!(wrist.position.distance(target) < 1e-5);
//! assert_eq!(shot.bake(&BakeOptions::default())?.frames, 25);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Positions and axes are in the scene, angles are degrees, and `.L` and `.R` are the character's own
//! left and right.

mod channels;
mod description;
mod edit;
mod error;
mod evaluate;
mod find;
mod keying;
pub mod manipulate;
mod motion;
mod pose_edit;
mod ragdoll;
mod rig;
mod rotation;
mod scene;
mod shot;
mod trigonometry;
mod values;

pub use channels::*;
pub use description::*;
pub use edit::*;
pub use error::*;
pub use evaluate::*;
pub use find::*;
pub use flexor_character::{Character, Image, Material, Mesh, RestChange};
pub use keying::*;
pub use motion::*;
pub use ragdoll::*;
pub use rig::*;
pub use shot::*;
pub use values::*;
