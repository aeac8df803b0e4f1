//! Names for formats that tell things apart by name, or allow only some characters in one.

use std::collections::{BTreeMap, BTreeSet};

/// Gives out names that all differ.
#[derive(Debug)]
pub(super) struct Names {
    is_allowed: fn(char) -> bool,
    taken: BTreeSet<String>,
    /// The last number that each name was given, so that many namesakes cost no more than a few.
    numbers: BTreeMap<String, usize>,
    /// The names that could not stay as they were.
    pub(super) changed: Vec<String>,
}

impl Names {
    pub(super) fn new(is_allowed: fn(char) -> bool) -> Self {
        Self { is_allowed, taken: BTreeSet::new(), numbers: BTreeMap::new(), changed: Vec::new() }
    }

    /// Whether this name could be given as it is.
    #[cfg(feature = "fbx")]
    pub(super) fn is_free(&self, name: &str) -> bool {
        !name.is_empty() && name.chars().all(self.is_allowed) && !self.taken.contains(name)
    }

    /// `wanted`, with `_` for each character that is not allowed, and with a number if it is taken.
    /// An empty name becomes `unnamed`.
    pub(super) fn give(&mut self, wanted: &str, unnamed: &str) -> String {
        let source = if wanted.is_empty() { unnamed } else { wanted };
        let plain = source.replace(|character| !(self.is_allowed)(character), "_");
        let mut name = plain.clone();
        while !self.taken.insert(name.clone()) {
            let number = self.numbers.entry(plain.clone()).or_insert(1);
            *number += 1;
            name = format!("{plain}_{number}");
        }
        if name != wanted && !wanted.is_empty() {
            self.changed.push(wanted.to_owned());
        }
        name
    }
}
