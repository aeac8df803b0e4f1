//! From a file's bytes to its text.

use std::borrow::Cow;
use std::path::Path;

use crate::error::{Error, Result};
use crate::file_system::FileSystem;

const BYTE_ORDER_MARK: char = '\u{FEFF}';

/// Ends a message about text in an encoding that is not read.
pub(crate) const ENCODINGS: &str = "save text as UTF-8, or as UTF-16 with a byte-order mark";

/// Internal: it may change in any release.
///
/// Reads a TOML file: an edit script, a rig file or a shot. Every line ends with `\n`.
///
/// # Errors
/// The file cannot be read, is too large, or as [`decode_toml`].
#[doc(hidden)]
pub fn read_text(files: &dyn FileSystem, path: &Path) -> Result<String> {
    decode_toml(&files.read_whole(path)?, path)
}

/// Internal: it may change in any release.
///
/// As [`read_text`], of a file that has been read.
///
/// # Errors
/// The file at `path`, whose bytes these are, is a Git LFS pointer or is in another encoding.
#[doc(hidden)]
pub fn decode_toml(bytes: &[u8], path: &Path) -> Result<String> {
    let text = refuse_pointer(bytes).and_then(|()| decode_text(bytes, ends_in_comment));
    text.map(Cow::into_owned).map_err(|error| error.in_file(path))
}

/// Internal: it may change in any release.
///
/// Whether a file that starts with these bytes is no text. Text has no zero byte, unless it is
/// UTF-16.
#[doc(hidden)]
pub fn is_binary(start: &[u8]) -> bool {
    encoding_rs::Encoding::for_bom(start).is_none() && start.contains(&0)
}

/// Internal: it may change in any release.
///
/// The text with every line ended by `\n`.
#[doc(hidden)]
pub fn with_plain_line_ends(text: Cow<'_, str>) -> Cow<'_, str> {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text }
}

/// Decodes UTF-8, or UTF-16 that has a byte-order mark, and ends every line with `\n`.
///
/// A character in another encoding is an error, unless the format has no use for it. `is_unused` tells
/// that from its line, up to the character.
pub(crate) fn decode_text(bytes: &[u8], is_unused: fn(&str) -> bool) -> Result<Cow<'_, str>> {
    let (mut text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if text.starts_with(BYTE_ORDER_MARK) {
        // A tool that keeps the mark as text and adds its own leaves a second.
        text = text.trim_start_matches(BYTE_ORDER_MARK).to_owned().into();
    }
    let text = with_plain_line_ends(text);
    let refuse = |offset: usize, cause: String| {
        let line = text[..offset].matches('\n').count() + 1;
        Err(Error::invalid(format!("{cause}; {ENCODINGS}")).at(format!("line {line}")))
    };
    if let Some(offset) = text.find('\0') {
        return refuse(offset, "has a zero byte".to_owned());
    }
    if is_malformed {
        let mut line_start = 0;
        for line in text.split_inclusive('\n') {
            if let Some(column) = line.find(char::REPLACEMENT_CHARACTER)
                && !is_unused(&line[..column])
            {
                let name = encoding.name();
                return refuse(
                    line_start,
                    format!("has a character that is cut off or not {name}"),
                );
            }
            line_start += line.len();
        }
    }
    Ok(text)
}

/// Whether a line has a `#` outside double quotes, which starts a comment in TOML and in BVH.
pub(crate) fn ends_in_comment(line: &str) -> bool {
    line.split('"').step_by(2).any(|unquoted| unquoted.contains('#'))
}

/// Refuses the few lines of text that Git leaves in place of a large file that it has not fetched.
pub(crate) fn refuse_pointer(bytes: &[u8]) -> Result<()> {
    if bytes.starts_with(b"version https://git-lfs") {
        return Err(Error::invalid(
            "is a Git LFS pointer, not the file itself; run `git lfs pull`",
        ));
    }
    Ok(())
}
