//! Text as editors save it.

use std::path::Path;

use flexor_io::{Asset, MemoryFiles, ReadOptions, read_text};

use crate::support::windows_forms;

fn read(bytes: &[u8]) -> Result<String, String> {
    let files = MemoryFiles::new().with_file("a.toml", bytes);
    read_text(&files, Path::new("a.toml")).map_err(|error| error.to_string())
}

#[test]
fn every_way_of_saving_decodes_to_the_same_text() {
    let text = "on = \"腕 🦴 \u{FFFD}\"\n\nfps = 30\n";
    for form in windows_forms(text) {
        assert_eq!(read(&form).unwrap(), text);
    }
    assert_eq!(read(b"a\rb\r\n\r\nc\n\r").unwrap(), "a\nb\n\nc\n\n");
}

#[test]
fn another_encoding_is_refused_with_its_line_and_the_fix() {
    for (bytes, start) in [
        (&b"ab\ncd\0"[..], "a.toml: line 2: has a zero byte"),
        (b"a\0=\x001\0", "a.toml: line 1: has a zero byte"),
        (
            b"a = 1\r\non = \"#caf\xE9\"",
            "a.toml: line 2: has a character that is cut off or not UTF-8",
        ),
        (b"\xFF\xFEa\0b", "a.toml: line 1: has a character that is cut off or not UTF-16LE"),
        (b"\xFF\xFE\0\xD8a\0", "a.toml: line 1: has a character that is cut off or not UTF-16LE"),
    ] {
        let message = read(bytes).unwrap_err();
        assert!(message.starts_with(start) && message.contains("as UTF-8"), "{message}");
    }
}

#[test]
fn a_comment_may_be_in_any_encoding_but_a_name_may_not() {
    assert!(read(b"fps = 30 # caf\xE9\n").unwrap().starts_with("fps = 30 # caf"));
    let capture = |comment: &[u8], name: &[u8]| {
        let rest =
            b"\n{\nOFFSET 0 1 0\nCHANNELS 1 Xrotation\n}\nMOTION\nFrames: 1\nFrame Time: 1\n0\n";
        let bytes = [b"# ", comment, b"\nHIERARCHY\nROOT ", name, rest].concat();
        Asset::from_bytes(&bytes, &ReadOptions::default())
    };
    let asset = capture(b"\xA9 1999", "Épaule".as_bytes()).unwrap();
    assert!(asset.character().skeleton.find("Épaule").is_some());
    let message = capture(b"", b"\xC9paule").unwrap_err().to_string();
    assert!(
        message.starts_with("line 3: has a character that is cut off or not UTF-8"),
        "{message}"
    );
}
