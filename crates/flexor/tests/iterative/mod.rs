//! The chain and whole-body solvers.

mod bodies;
mod chains;
mod contract;
mod figures;
mod following;
mod rates;
