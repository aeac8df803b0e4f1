//! Finding a time among keys with no search and no memory of the last time asked.

/// Even stretches of time, each with the first key that is not in an earlier one.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct KeyIndex {
    start: f32,
    cells_per_second: f32,
    first_keys: Box<[u32]>,
}

impl KeyIndex {
    /// There must be a key.
    pub(super) fn new(times: &[f32]) -> Self {
        let (start, cells) = (times[0], (times.len() * 2).min(1 << 20));
        let cells_per_second = cells as f32 / (times[times.len() - 1] - start).max(1e-30);
        let mut index = Self { start, cells_per_second, first_keys: vec![0; cells].into() };
        let mut key = 0;
        for cell in 0..cells {
            key += times[key..].iter().take_while(|&&time| index.cell(time) < cell).count();
            index.first_keys[cell] = key as u32;
        }
        index
    }

    /// It never falls as the time rises. NaN is in the first.
    #[inline]
    fn cell(&self, time: f32) -> usize {
        (((time - self.start) * self.cells_per_second) as u32 as usize)
            .min(self.first_keys.len() - 1)
    }

    /// How many keys are at or before a time.
    #[inline]
    pub(super) fn keys_until(&self, times: &[f32], time: f32) -> usize {
        let first = self.first_keys[self.cell(time)] as usize;
        match times[first..] {
            [one, next, ..] if time < next => first + usize::from(one <= time),
            ref rest => first + rest.partition_point(|&key_time| key_time <= time),
        }
    }
}
