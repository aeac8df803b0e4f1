//! The rig, through its public API.

mod manipulate;
mod posing;
mod rules;
mod tools;

#[path = "../../flexor/tests/harness.rs"]
mod harness;
