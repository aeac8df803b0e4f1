//! Stable sorting that is compiled once.
//!
//! Internal: this is public so that Flexor's own crates can share it, and may change in any release.
//!
//! The standard library compiles 10 KB of sort for every closure that it is given, which came to a
//! sixth of `flexor-rig`. These sort indices through one `dyn` comparison instead. They allocate, so
//! they are for building a rig or a solver, not for a frame.

use std::cmp::Ordering;

/// Sorts of a slice that keep equal items in their order.
pub trait CompactSort<T> {
    /// As `sort_by`.
    fn order_by(&mut self, compare: impl FnMut(&T, &T) -> Ordering);

    /// As `sort_by_cached_key`.
    fn order_by_key<K: Ord>(&mut self, key: impl FnMut(&T) -> K);
}

impl<T> CompactSort<T> for [T] {
    fn order_by(&mut self, mut compare: impl FnMut(&T, &T) -> Ordering) {
        let swaps = swaps_that_sort(self.len(), &mut |a, b| compare(&self[a], &self[b]));
        swaps.into_iter().enumerate().for_each(|(place, source)| self.swap(place, source));
    }

    fn order_by_key<K: Ord>(&mut self, key: impl FnMut(&T) -> K) {
        let keys: Vec<K> = self.iter().map(key).collect();
        let swaps = swaps_that_sort(self.len(), &mut |a, b| keys[a].cmp(&keys[b]));
        swaps.into_iter().enumerate().for_each(|(place, source)| self.swap(place, source));
    }
}

/// For each place in turn, the place to swap it with.
fn swaps_that_sort(count: usize, compare: &mut dyn FnMut(usize, usize) -> Ordering) -> Vec<usize> {
    let mut sources: Vec<usize> = (0..count).collect();
    sources.sort_by(|&a, &b| compare(a, b));
    for place in 0..count {
        // An item that began in an earlier place has since been swapped on, perhaps more than once.
        while sources[place] < place {
            sources[place] = sources[sources[place]];
        }
    }
    sources
}

#[cfg(test)]
mod tests {
    use super::CompactSort;

    proptest::proptest! {
        #[test]
        fn the_order_is_the_standard_library_s(items: Vec<(u8, u16)>) {
            let key = |item: &(u8, u16)| item.0 % 8;
            let mut expected = items.clone();
            expected.sort_by_key(key);
            let mut by_key = items.clone();
            by_key.order_by_key(key);
            let mut compared = items;
            compared.order_by(|a, b| key(a).cmp(&key(b)));
            assert_eq!(by_key, expected);
            assert_eq!(compared, expected);
        }
    }
}
