//! Windows paths as text, so that a path that was written there means the same on every system.

/// Internal: it may change in any release.
///
/// A path with no verbatim or device prefix: `\\?\D:\a` is `D:\a`, and `\\?\UNC\host\share` is
/// `\\host\share`. Either slash may be used. Any other path comes back as it is.
#[doc(hidden)]
pub fn without_verbatim_prefix(path: &str) -> String {
    let prefix = path.get(..4).map(|prefix| prefix.replace('\\', "/"));
    if !matches!(prefix.as_deref(), Some("//?/" | "//./" | "/??/")) {
        return path.to_owned();
    }
    let rest = &path[4..];
    match rest.get(..4).map(|word| word.to_uppercase().replace('\\', "/")).as_deref() {
        _ if starts_with_drive(rest) => rest.to_owned(),
        Some("UNC/") => [&path[..1], &rest[3..]].concat(),
        _ => path.to_owned(),
    }
}

/// Internal: it may change in any release.
///
/// Whether a path starts like `D:\` or `D:/`.
#[doc(hidden)]
pub fn starts_with_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}
