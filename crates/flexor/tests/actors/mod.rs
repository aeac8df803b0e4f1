//! Actors, and the players that they share with graphs.

mod contract;
mod falling;
mod in_graphs;
mod person;
mod playing;
mod solving;
