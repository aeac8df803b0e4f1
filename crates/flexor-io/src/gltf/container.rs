//! GLB: a header, then chunks that each have a length and a type.

use crate::error::{Error, ErrorKind, Result};
use crate::limits;

const JSON: &[u8; 4] = b"JSON";
const BINARY: &[u8; 4] = b"BIN\0";

/// The parts of a GLB file.
#[derive(Debug, Default)]
pub(super) struct Chunks<'a> {
    pub(super) json: &'a [u8],
    pub(super) binary: Option<&'a [u8]>,
    /// Chunks of other types, whole, which belong to extensions.
    pub(super) others: Vec<u8>,
}

pub(super) fn split(bytes: &[u8]) -> Result<Chunks<'_>> {
    let cut_off = |needed: usize| {
        Error::invalid(format!("is cut off: it has {} bytes of {needed}", bytes.len()))
    };
    let word = |offset: usize| {
        let word = bytes.get(offset..).and_then(<[u8]>::first_chunk);
        word.map(|word| u32::from_le_bytes(*word) as usize).ok_or_else(|| cut_off(offset + 4))
    };
    let (version, length) = (word(4)?, word(8)?);
    if version != 2 {
        let cause = format!("is GLB version {version}, and Flexor reads version 2");
        return Err(Error::new(ErrorKind::Unsupported, cause));
    }
    if length > bytes.len() {
        return Err(cut_off(length));
    }
    let mut chunks = Chunks::default();
    let mut offset = 12;
    while offset + 8 <= length {
        let end = (offset + 8).saturating_add(word(offset)?);
        let chunk = bytes.get(offset..end).ok_or_else(|| cut_off(end))?;
        let (kind, data) = (&chunk[4..8], &chunk[8..]);
        if kind == JSON && offset == 12 {
            // The padding should be spaces, but some exporters use zeros.
            chunks.json = &data[..data.iter().rposition(|&byte| byte != 0).map_or(0, |at| at + 1)];
        } else if kind == BINARY && chunks.binary.is_none() {
            chunks.binary = Some(data);
        } else {
            chunks.others.extend(chunk);
        }
        offset = end;
    }
    if chunks.json.is_empty() {
        return Err(Error::invalid("does not begin with a JSON chunk"));
    }
    Ok(chunks)
}

/// What goes before and after the binary data to make a GLB file.
pub(super) fn wrap(json: &str, binary: usize, others: &[u8]) -> Result<[Vec<u8>; 2]> {
    let word = |number: usize| (number as u32).to_le_bytes();
    let (padded_json, padded_binary) = (json.len().next_multiple_of(4), binary.next_multiple_of(4));
    let binary_chunk = if binary == 0 { 0 } else { 8 + padded_binary };
    let length = 20 + padded_json + binary_chunk + others.len();
    limits::check(length, u32::MAX as usize, "bytes of GLB")?;
    let header = [*b"glTF", word(2), word(length), word(padded_json), *JSON];
    let mut before = [header.as_flattened(), json.as_bytes()].concat();
    before.resize(20 + padded_json, b' ');
    if binary > 0 {
        before.extend([word(padded_binary), *BINARY].as_flattened());
    }
    Ok([before, [&[0; 3][..padded_binary - binary], others].concat()])
}
