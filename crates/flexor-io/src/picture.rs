//! Encoded pictures.

/// The media type of an encoded picture, if it is of a kind that glTF or an extension can hold.
pub(crate) fn media_type(bytes: &[u8]) -> Option<&'static str> {
    let has = |offset: usize, mark: &[u8]| bytes.get(offset..).is_some_and(|b| b.starts_with(mark));
    let kinds: [(usize, &[u8], &str); 6] = [
        (0, b"\x89PNG\r\n\x1a\n", "image/png"),
        (0, b"\xFF\xD8\xFF", "image/jpeg"),
        (8, b"WEBP", "image/webp"),
        (0, b"\xABKTX 20\xBB", "image/ktx2"),
        (0, b"DDS ", "image/vnd-ms.dds"),
        (4, b"ftypavif", "image/avif"),
    ];
    kinds.into_iter().find(|(offset, mark, _)| has(*offset, mark)).map(|kind| kind.2)
}

/// The media type of a picture that glTF can hold with no extension.
pub(crate) fn core_media_type(bytes: &[u8]) -> Option<&'static str> {
    media_type(bytes).filter(|kind| matches!(*kind, "image/png" | "image/jpeg"))
}
