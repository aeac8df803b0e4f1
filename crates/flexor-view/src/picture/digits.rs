//! Numbers as pen strokes, so that pictures need no font.

use flexor::glam::Vec2;

/// Pixels for each unit of a glyph, which is 6 wide and 9 high.
const SCALE: f32 = 1.1;
const ADVANCE: f32 = 8.5 * SCALE;

/// A glyph's stroke, as pairs of digits: X from the left, then Y from the top.
fn glyph(character: char) -> &'static str {
    match character {
        '0' => "20 40 51 63 66 58 49 29 18 06 03 11 20",
        '1' => "12 40 49",
        '2' => "02 11 20 40 51 62 63 55 09 69",
        '3' => "01 20 40 61 63 44 24 44 65 68 49 29 08",
        '4' => "59 50 06 07 67",
        '5' => "60 10 04 23 43 65 67 49 29 08",
        '6' => "50 30 12 05 07 29 49 67 65 54 24 06",
        '7' => "00 60 29",
        '8' => "24 03 01 20 40 61 63 44 24 06 08 29 49 68 66 44",
        '9' => "19 39 57 64 62 40 20 02 04 15 45 63",
        '-' => "15 55",
        '.' => "38 39",
        '°' => "20 30 41 42 33 23 12 11 20",
        '×' => "13 57 35 53 17",
        _ => "",
    }
}

/// How many pixels wide the text is.
pub(super) fn width(text: &str) -> f32 {
    text.chars().count() as f32 * ADVANCE
}

/// One line for each character, in pixels. Anything but a number's characters is left blank.
pub(super) fn strokes(text: &str, middle: Vec2) -> impl Iterator<Item = Vec<Vec2>> {
    let start = middle - Vec2::new(width(text), 9.0 * SCALE) / 2.0;
    text.chars().enumerate().map(move |(index, character)| {
        let corner = start + Vec2::X * ADVANCE * index as f32;
        let unit = |digit: u8| f32::from(digit - b'0') * SCALE;
        let pairs = glyph(character).as_bytes().chunks(3);
        pairs.map(|pair| corner + Vec2::new(unit(pair[0]), unit(pair[1]))).collect()
    })
}
