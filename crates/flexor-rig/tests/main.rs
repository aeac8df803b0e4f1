//! The rig, through its public API.

mod manipulate;
