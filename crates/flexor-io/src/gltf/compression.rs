//! The extensions that compress data.

use super::json::Json;
use crate::error::{Error, ErrorKind};

/// The extensions that keep a buffer view's data, compressed, in another buffer.
pub(super) const MESHOPT: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];

/// The name and settings of the extension that compresses a buffer view.
pub(super) fn compression<'a>(view: &Json<'a>) -> Option<(&'static str, Json<'a>)> {
    MESHOPT.into_iter().find_map(|name| Some((name, view.extension(name).present()?)))
}

pub(super) fn undecoded(extension: &str) -> Error {
    let cause = format!("is compressed with {extension}, which Flexor does not decode");
    Error::new(ErrorKind::Unsupported, cause)
}
