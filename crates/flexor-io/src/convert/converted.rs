//! A file in another format, and the words for what it lacks.

use crate::message::excerpt;

/// A longer list of names is cut short.
const MOST_LISTED: usize = 5;

/// The bytes of a file, and a warning for each thing that it could not hold.
#[derive(Debug)]
pub(crate) struct Converted {
    pub(crate) bytes: Vec<u8>,
    pub(crate) warnings: Vec<String>,
}

/// Internal: a warning that ends in a list of names, unless there are none.
pub fn naming(start: &str, names: impl IntoIterator<Item = impl AsRef<str>>) -> Option<String> {
    let mut names = names.into_iter();
    let first = names.by_ref().take(MOST_LISTED);
    let listed: Vec<String> = first.map(|name| format!("{:?}", excerpt(name.as_ref()))).collect();
    let more = match names.count() {
        0 => String::new(),
        count => format!(" and {count} more"),
    };
    (!listed.is_empty()).then(|| format!("{start} {}{more}", listed.join(", ")))
}
