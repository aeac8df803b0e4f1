use flexor_io::decode_text;

use crate::support::windows_forms;

#[test]
fn every_way_of_saving_decodes_to_the_same_text() {
    let text = "on = \"腕 🦴\"\n\nfps = 30\n";
    for form in windows_forms(text) {
        assert_eq!(decode_text(&form).unwrap(), text);
    }
    assert_eq!(decode_text(b"a\rb\r\n\r\nc\n\r").unwrap(), "a\nb\n\nc\n\n");
    assert_eq!(decode_text(b"caf\xE9 \x93\x80\x9F").unwrap(), "café “€Ÿ");
}

#[test]
fn what_is_not_text_is_refused() {
    let message = |bytes| decode_text(bytes).unwrap_err().to_string();
    assert!(message(b"ab\ncd\0").starts_with("line 2: has a zero byte"));
    assert!(message(b"\xFF\xFEa\0b").contains("cut off"));
    assert!(message(b"\xFF\xFE\0\xD8a\0").contains("damaged UTF-16"));
}
