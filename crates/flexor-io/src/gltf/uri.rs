//! The URIs of buffers and images.

use std::path::PathBuf;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;

use super::json::Json;
use crate::error::{Error, Result};
use crate::file_system::starts_with_drive;
use crate::folder::Folder;
use crate::message::excerpt;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);

pub(super) fn is_data(uri: &str) -> bool {
    uri.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("data:"))
}

pub(super) fn decode_data(uri: &str) -> Result<Vec<u8>> {
    let (header, data) = uri.split_once(',').ok_or_else(|| Error::invalid("has no data"))?;
    let mut data: Vec<u8> = percent_decode_str(data).collect();
    if !header.to_lowercase().ends_with(";base64") {
        return Ok(data);
    }
    data.retain(|byte| !byte.is_ascii_whitespace());
    BASE64.decode(data).map_err(|error| Error::invalid(format!("is damaged base64: {error}")))
}

/// A data URI of these bytes, with text on either side.
pub(super) fn data_between(before: &str, bytes: &[u8], after: &str) -> String {
    const SCHEME: &str = "data:application/octet-stream;base64,";
    let length = before.len() + SCHEME.len() + bytes.len().div_ceil(3) * 4 + after.len();
    let mut text = String::with_capacity(length);
    text.extend([before, SCHEME]);
    BASE64.encode_string(bytes, &mut text);
    text + after
}

/// The file that a URI names. Some exporters do not escape names, so `50%25` is also tried as is.
pub(super) fn find_file(uri: &str, folder: &Folder) -> Result<PathBuf> {
    let path = uri.strip_prefix("file://").filter(|path| path.starts_with('/')).unwrap_or(uri);
    // In `file:///D:/a`, the slash before the drive is no part of the path.
    let path = path.strip_prefix('/').filter(|rest| starts_with_drive(rest)).unwrap_or(path);
    let unescaped = percent_decode_str(path).decode_utf8_lossy();
    folder.find(&unescaped).or_else(|error| folder.find(path).map_err(|_| error))
}

/// A buffer's or image's place, with the file that it names.
pub(super) fn place_of(resource: &Json<'_>) -> String {
    match resource.get("uri").text() {
        uri if uri.is_empty() || is_data(uri) => resource.place.clone(),
        uri => format!("{} `{}`", resource.place, excerpt(uri)),
    }
}
