//! The URIs of buffers and images.

use std::path::PathBuf;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use crate::error::{Error, Result};
use crate::folder::Folder;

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
    let mut data = unescape(data);
    if !header.to_lowercase().ends_with(";base64") {
        return Ok(data);
    }
    data.retain(|byte| !byte.is_ascii_whitespace());
    BASE64.decode(data).map_err(|error| Error::invalid(format!("is damaged base64: {error}")))
}

pub(super) fn encode_data(bytes: &[u8]) -> String {
    let mut uri = String::from("data:application/octet-stream;base64,");
    BASE64.encode_string(bytes, &mut uri);
    uri
}

/// The file that a URI names. Some exporters do not escape names, so `50%25` is also tried as is.
pub(super) fn find_file(uri: &str, folder: &Folder) -> Result<PathBuf> {
    let path = uri.strip_prefix("file://").filter(|path| path.starts_with('/')).unwrap_or(uri);
    let unescaped = String::from_utf8_lossy(&unescape(path)).into_owned();
    folder.find(&unescaped).or_else(|error| folder.find(path).map_err(|_| error))
}

fn unescape(text: &str) -> Vec<u8> {
    let mut pieces = text.split('%');
    let mut bytes = pieces.next().unwrap_or("").as_bytes().to_vec();
    for piece in pieces {
        let digits = piece.get(..2).filter(|pair| pair.bytes().all(|b| b.is_ascii_hexdigit()));
        let escaped = digits.and_then(|pair| u8::from_str_radix(pair, 16).ok());
        bytes.push(escaped.unwrap_or(b'%'));
        bytes.extend(&piece.as_bytes()[if escaped.is_some() { 2 } else { 0 }..]);
    }
    bytes
}
