//! All that touches C's pointers.
//!
//! Everything here rests on the header's contract: a pointer is null or good for what its type and
//! its count say, a handle has not been freed, and no other thread uses that memory during the call.

#[macro_use]
mod status;
#[macro_use]
mod macros;

mod arguments;
mod arrays;
mod callback;
#[cfg(all(test, feature = "documents"))]
pub(crate) mod describe;
mod growable;
mod handle;
mod strided;
#[cfg(all(test, feature = "documents"))]
mod tests;
mod values;

pub(crate) use arguments::{Argument, Check, Name, Out, Text, c_string, pointer};
pub(crate) use arrays::{Array, OutArray};
pub(crate) use callback::{Callback, UserData};
pub(crate) use growable::{Growable, Report, initialize, read};
pub(crate) use handle::{Handle, Handles, Identity, Kind, New, Read, Ref, Write, free};
pub(crate) use status::{Result, Status, guard};
pub(crate) use strided::{Borrowed, Strided};
pub(crate) use values::{Bone, Bool, Matrix, Quat, Seconds, Transform, Vec3, Weight, nonzero};
