//! TOML as people type it: any letter case, integers for floats, and errors that give the line.

mod deserialize;
mod names;
mod node;
mod source;

pub(crate) use names::{did_you_mean, same_name};
pub(crate) use node::{Fields, Node, Value};
pub(crate) use source::Source;

use crate::Error;

/// A value as TOML, with the shortest digits that read back to the same bits.
pub(crate) fn to_toml(value: &impl serde::Serialize) -> Result<String, Error> {
    toml::to_string(value).map_err(Error::new)
}
