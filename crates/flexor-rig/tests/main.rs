//! The rig, through its public API.

mod manipulate;
mod posing;

#[path = "../../flexor/tests/harness.rs"]
mod harness;
