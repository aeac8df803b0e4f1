//! Finds the keys on either side of a time in constant time. Nothing is remembered between calls, so
//! any number of characters can share a clip and sample it in any order.

/// With twice as many cells as keys, a cell of a clip with evenly spaced keys holds at most one.
const CELLS_PER_KEY: usize = 2;
const MAX_CELLS: usize = 1 << 20;

/// Divides a curve's duration into equal cells, and keeps for each cell the number of keys that come
/// before it.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct KeyIndex {
    start: f32,
    cells_per_second: f32,
    first_keys: Box<[u32]>,
}

impl KeyIndex {
    /// `times` must be sorted, and not empty.
    pub(super) fn new(times: &[f32]) -> Self {
        let start = times[0];
        let duration = (times[times.len() - 1] - start).max(1e-30);
        let cells = (times.len() * CELLS_PER_KEY).min(MAX_CELLS);
        let cells_per_second = cells as f32 / duration;
        let mut index = Self { start, cells_per_second, first_keys: vec![0; cells].into() };
        let mut key = 0;
        for cell in 0..cells {
            key += times[key..].iter().take_while(|&&time| index.cell(time) < cell).count();
            index.first_keys[cell] = key as u32;
        }
        index
    }

    /// The bytes that it has allocated.
    pub(super) fn heap_size(&self) -> usize {
        size_of_val(&*self.first_keys)
    }

    /// The cell that holds a time. A later time never has an earlier cell, and NaN has the first.
    #[inline]
    fn cell(&self, time: f32) -> usize {
        let cell = ((time - self.start) * self.cells_per_second) as u32;
        (cell as usize).min(self.first_keys.len() - 1)
    }

    /// How many keys are at or before a time.
    #[inline]
    pub(super) fn keys_at_or_before(&self, times: &[f32], time: f32) -> usize {
        let first = self.first_keys[self.cell(time)] as usize;
        match times[first..] {
            [key_time, next_time, ..] if time < next_time => first + usize::from(key_time <= time),
            // Several keys in one cell, or the end of the curve.
            ref rest => first + rest.partition_point(|&key_time| key_time <= time),
        }
    }
}
