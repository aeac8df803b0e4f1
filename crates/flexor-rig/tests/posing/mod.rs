//! Edits and evaluation, through the public API.

mod body;
mod fixture;
mod folds;
mod holding;
mod invariants;
mod layers;
mod limbs;
mod mirroring;
mod refusals;
mod timing;
