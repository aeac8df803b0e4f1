//! Taking back a refused edit.
//!
//! An edit writes a few keys of a track that may have thousands. So it changes the track in place,
//! and only the part that it writes is copied first. Its cost then does not grow with the shot.

use std::ops::{Range, RangeInclusive};

use crate::shot::time::KeyTime;
use crate::shot::track::{KeyTrack, Keyframe, PinSpan, key_indices};

/// What a track had within some frames.
#[derive(Clone, Debug)]
pub(super) struct TrackBackup {
    keys: ListBackup<Keyframe>,
    fk_keys: ListBackup<Keyframe>,
    pins: ListBackup<PinSpan>,
}

impl TrackBackup {
    /// Copies the keys within `frames`, and the pins that hold any of them.
    pub(super) fn new(track: &KeyTrack, frames: &RangeInclusive<KeyTime>) -> Self {
        Self {
            keys: ListBackup::new(&track.keys, key_indices(&track.keys, frames)),
            fk_keys: ListBackup::new(&track.fk_keys, key_indices(&track.fk_keys, frames)),
            pins: ListBackup::new(&track.pins, track.pin_indices(frames)),
        }
    }

    /// Puts them back into a track in which nothing else has changed.
    pub(super) fn restore(self, track: &mut KeyTrack) {
        self.keys.restore(&mut track.keys);
        self.fk_keys.restore(&mut track.fk_keys);
        self.pins.restore(&mut track.pins);
    }
}

/// The middle of a list. It is placed by how many items lie on each side, so items can come and go.
#[derive(Clone, Debug)]
struct ListBackup<T> {
    count_before: usize,
    items: Vec<T>,
    count_after: usize,
}

impl<T: Clone> ListBackup<T> {
    fn new(list: &[T], indices: Range<usize>) -> Self {
        Self {
            count_before: indices.start,
            count_after: list.len() - indices.end,
            items: list[indices].to_vec(),
        }
    }

    fn restore(self, list: &mut Vec<T>) {
        let end = list.len() - self.count_after;
        list.splice(self.count_before..end, self.items);
    }
}
