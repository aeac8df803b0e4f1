//! Scripts, rig files, shots and the document, through the public API.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "helpers of tests")]

#[cfg(feature = "physics")]
mod actors;
mod constraints;
mod contacts;
mod corrections;
mod editing;
mod faults;
mod hosts;
mod keeping;
mod loops;
mod memory;
mod move_sets;
mod packs;
mod physics_files;
mod rigs;
mod scripts;
mod simulations;
mod spring_files;
mod windows_paths;

use flexor::Vec3;
use flexor_document::{Document, ReadOptions};

fn mannequin() -> Document {
    Document::open("demo:mannequin", &ReadOptions::default()).unwrap()
}

fn position(document: &Document, bone: &str, frame: f32) -> Vec3 {
    document.shot().evaluate(frame).model().position(document.rig().skeleton().find(bone).unwrap())
}

/// Checks an error's line, and that its cause has all of these words.
#[track_caller]
fn assert_says(error: &flexor_document::Error, line: usize, words: &[&str]) {
    assert_eq!(error.line(), Some(line), "{error}");
    assert!(
        words.iter().all(|word| error.cause().contains(word)),
        "{error} lacks one of {words:?}"
    );
}

/// Seeded slips of the hand: a few bytes of `text` are dropped, doubled or replaced.
fn mutations(text: &str, count: usize) -> impl Iterator<Item = String> {
    let mut state = 0x9E37_79B9_7F4A_7C15_u64;
    let mut below = move |limit: usize| {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % limit
    };
    let pieces =
        ["", "-", "0", "9999999999", "e38", "e-44", ",", "\"", "[", "]", "\n", "é", "nan", "."];
    (0..count).map(move |_| {
        let mut bytes = text.as_bytes().to_vec();
        for _ in 0..=below(2) {
            let at = below(bytes.len() - 1);
            bytes.splice(at..at + below(2), pieces[below(pieces.len())].bytes());
        }
        String::from_utf8_lossy(&bytes).into_owned()
    })
}
