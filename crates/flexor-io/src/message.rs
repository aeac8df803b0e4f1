//! Text from a file, made fit for a message.

use std::borrow::Cow;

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
