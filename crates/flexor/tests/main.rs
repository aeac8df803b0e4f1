//! Every integration test of the crate, in one binary.
#![allow(clippy::unwrap_used, reason = "a fixture that cannot be built should fail the test")]

mod actors;
mod aim;
mod anatomy;
mod clips;
mod crowd_frames;
mod crowd_springs;
mod crowds;
mod figures;
mod fold;
mod graph;
mod grounding;
mod harness;
mod iterative;
mod limits;
mod look;
mod packed_clips;
mod packs;
mod poses;
mod ragdolls;
mod recording;
mod settings;
mod springs;
mod two_bone;
mod wide;
