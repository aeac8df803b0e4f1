//! Flexor's C interface. It has no Rust API: `include/flexor.h` is the reference.
//!
//! `boundary` holds every raw pointer access. The other modules declare C's types and functions
//! with its macros, and their `///` comments become the header's. To write the header again:
//!
//! ```text
//! FLEXOR_WRITE_HEADER=1 cargo test -p flexor-c
//! ```
//!
//! What has been released never changes. A struct that has a `size` may gain fields at its end,
//! which must default to zero and leave no padding; an enumeration may gain values; and functions
//! may be added.

#[macro_use]
#[allow(unsafe_code)]
mod boundary;

mod actor;
mod blend;
mod clip;
#[cfg(feature = "documents")]
mod document;
mod graph;
#[cfg(all(test, feature = "documents"))]
mod header;
mod ik;
mod mesh;
mod model;
mod pack;
mod pose;
mod ragdoll;
mod skeleton;
mod skin;
mod springs;
mod turn_limit;
