//! Character rigs with no IK/FK switch.

mod channels;
mod character;
mod description;
mod edit;
mod editing;
mod error;
mod evaluate;
mod find;
pub mod manipulate;
mod posed;
mod ragdoll;
mod rest;
mod rig;
mod rotation;
mod scene;
mod shot;
mod values;

pub use channels::Channels;
pub use character::{Character, Image, Material, Mesh};
pub use description::{ComponentDescription, ControlShape, Kind, Mix, RestChange, RigDescription};
pub use edit::{Ease, Edit, Operation, Pivot, Side, Space};
#[doc(hidden)]
pub use error::nearest_name;
pub use error::{EditError, RigError, Warning, WarningKind};
#[doc(hidden)]
pub use evaluate::benchmark;
pub use find::{FoundRig, find_rig};
pub use posed::{Posed, PosedHandle};
pub use ragdoll::fit_ragdoll;
pub use rig::{Allowed, Component, Handle, Rig};
pub use shot::{BakeOptions, Baked, KeyMark, Keys, PinMark, Shot};
pub use values::{Channel, Hold};
