//! Conversions between poses and the rigid bodies of any physics engine.

pub(crate) mod convert;
pub(crate) mod description;
pub(crate) mod profile;
pub(crate) mod shape;
