//! Edits and evaluation, through the public API.
#![allow(clippy::unwrap_used, reason = "a fixture that cannot be built should fail the test")]

mod anatomy;
mod body;
mod builds;
pub(crate) mod creatures;
mod crowds;
mod evaluation;
mod face;
mod fixture;
mod folds;
mod games;
mod hinges;
mod holding;
mod hosts;
mod invariants;
mod layers;
mod limbs;
mod loops;
mod mirroring;
mod neck;
mod neighbours;
mod rates;
mod refusals;
mod riders;
mod throng;
mod timing;
mod turns;
