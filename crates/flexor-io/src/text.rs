//! Text as editors save it, and text that is safe to print.

use std::borrow::Cow;
use std::path::Path;

use crate::disk::read_file;
use crate::error::{Error, Result};

/// Internal: it may change in any release.
///
/// Reads a text file and decodes it as [`decode_text`] does.
///
/// # Errors
/// The file cannot be read, is too large, is a Git LFS pointer, or is not text.
#[doc(hidden)]
pub fn read_text(path: impl AsRef<Path>) -> Result<String> {
    let path = path.as_ref();
    let read = || {
        let bytes = read_file(path)?;
        crate::format::refuse_pointer(&bytes)?;
        Ok(decode_text(&bytes)?.into_owned())
    };
    read().map_err(|error: Error| error.in_file(path))
}

/// Internal: it may change in any release.
///
/// Decodes UTF-8 or UTF-16, with or without a byte-order mark, and ends every line with `\n`.
/// Other 8-bit text is taken as Windows-1252.
///
/// # Errors
/// The data is binary, or is UTF-16 that is cut off or damaged.
#[doc(hidden)]
pub fn decode_text(bytes: &[u8]) -> Result<Cow<'_, str>> {
    let text = match bytes {
        // A tool that keeps the mark as text and adds its own leaves two.
        [0xEF, 0xBB, 0xBF, 0xEF, 0xBB, 0xBF, rest @ ..] | [0xEF, 0xBB, 0xBF, rest @ ..] => {
            eight_bit(rest)
        }
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes)?,
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes)?,
        // All of our formats begin with an ASCII character, whose other byte in UTF-16 is zero.
        [1..=0x7F, 0, ..] => utf16(bytes, u16::from_le_bytes)?,
        [0, 1..=0x7F, ..] => utf16(bytes, u16::from_be_bytes)?,
        _ => eight_bit(bytes),
    };
    if let Some(offset) = text.find('\0') {
        let line = text[..offset].matches('\n').count() + 1;
        let cause = "has a zero byte, so this is not UTF-8 or UTF-16 text";
        return Err(Error::invalid(cause).at(format!("line {line}")));
    }
    Ok(if text.contains('\r') { unix_line_ends(&text).into() } else { text })
}

fn unix_line_ends(text: &str) -> String {
    let mut clean = String::with_capacity(text.len());
    let mut pieces = text.split('\r');
    clean.extend(pieces.next());
    for piece in pieces {
        if !piece.starts_with('\n') {
            clean.push('\n');
        }
        clean.push_str(piece);
    }
    clean
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<Cow<'static, str>> {
    let (pairs, odd) = bytes.as_chunks();
    if !odd.is_empty() {
        return Err(Error::invalid("is UTF-16 text that is cut off within a character"));
    }
    let text: Result<String, _> = char::decode_utf16(pairs.iter().copied().map(unit)).collect();
    text.map(Cow::Owned).map_err(|error| Error::invalid(format!("is damaged UTF-16 text: {error}")))
}

fn eight_bit(bytes: &[u8]) -> Cow<'_, str> {
    // Windows-1252 is Latin-1 but for these, which stand at 0x80 to 0x9F.
    const PUNCTUATION: &str = "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8D}Ž\u{8F}\u{90}‘’“”•–—˜™š›œ\u{9D}žŸ";
    let windows = |&byte: &u8| match byte {
        0x80..=0x9F => PUNCTUATION.chars().nth(usize::from(byte - 0x80)).unwrap_or('?'),
        _ => char::from(byte),
    };
    str::from_utf8(bytes).map_or_else(|_| bytes.iter().map(windows).collect(), Cow::Borrowed)
}

/// Internal: it may change in any release.
///
/// The text with line ends, terminal controls and changes of direction written as escapes, so that
/// a name from a file cannot act on a terminal.
#[doc(hidden)]
pub fn printable(text: &str) -> Cow<'_, str> {
    let acts =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    if !text.contains(acts) {
        return text.into();
    }
    let mut escaped = String::new();
    for character in text.chars() {
        if acts(character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped.into()
}

/// The start of text that may be very long, for a message.
pub(crate) fn excerpt(text: &str) -> Cow<'_, str> {
    const LENGTH: usize = 100;
    text.char_indices()
        .nth(LENGTH)
        .map_or(text.into(), |(end, _)| format!("{}…", &text[..end]).into())
}
