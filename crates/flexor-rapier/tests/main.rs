//! Every integration test of the crate, in one binary.
#![allow(clippy::unwrap_used, reason = "a fixture that cannot be built should fail the test")]

mod doll;
mod real;
mod scene;
