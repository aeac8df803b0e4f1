//! Reads, poses and writes any bytes. The content picks the reader, so the seeds pick what is fuzzed.
#![no_main]

#[path = "../../crates/flexor-io/tests/exercise.rs"]
mod exercise;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    exercise::exercise(bytes);
});
