//! Character rigs with no IK/FK switch.

mod character;
mod description;
mod edit;
mod find;
mod rest;
pub mod manipulate;

pub use character::{Character, Image, Material, Mesh};
pub use description::{ComponentDescription, ControlShape, Kind, Mix, RestChange, RigDescription};
pub use edit::{Ease, Edit, Operation, Pivot, Side, Space};
pub use find::{FoundRig, find_rig};
