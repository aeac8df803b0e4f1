//! TOML as people type it: any letter case, integers for floats, and errors that give the line.

mod deserialize;
mod names;
mod node;
mod source;

pub(crate) use names::{did_you_mean, same_name};
pub(crate) use node::{Fields, Node, Value};
pub(crate) use source::Source;

use flexor_io::printable;

use crate::Error;

/// A value as TOML, with the shortest digits that read back to the same bits.
pub(crate) fn to_toml(value: &impl serde::Serialize) -> Result<String, Error> {
    let text = toml::to_string(value).map_err(Error::new)?;
    let escaped = escape_controls(&text);
    // An escape means nothing in single quotes, which the writer uses for a name with a `"` in it.
    let is_same = escaped == text || escaped.parse::<toml::Table>().ok() == text.parse().ok();
    Ok(if is_same { escaped } else { text })
}

/// Internal: JSON or TOML, with `\uXXXX` for the control characters that those formats allow raw.
#[doc(hidden)]
pub fn escape_controls(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for letter in text.chars() {
        if letter > '~' && printable(letter.encode_utf8(&mut [0; 4])).starts_with('\\') {
            escaped += &format!("\\u{:04x}", u32::from(letter));
        } else {
            escaped.push(letter);
        }
    }
    escaped
}
