//! Choosing the keys of one curve.

/// How many keys in a row may fail to end a span before no later one is tried.
const LOOK_AHEAD: usize = 4;
/// A span of up to this many keys grows by one key at a time, and a longer one by a part of itself.
const FINE_STEPS: usize = 16;

/// The indices of the keys to keep, of `count`. `may_join` says whether the keys between two may go.
pub(super) fn kept_keys(count: usize, may_join: impl Fn(usize, usize) -> bool) -> Vec<usize> {
    let mut kept = vec![0];
    let mut start = 0;
    while start + 1 < count {
        let mut best = start + 1;
        let mut tried = best;
        let mut failures = 0;
        while tried + 1 < count && failures < LOOK_AHEAD {
            tried = (tried + 1 + (tried - start) / FINE_STEPS).min(count - 1);
            if may_join(start, tried) {
                best = tried;
                failures = 0;
            } else {
                failures += 1;
            }
        }
        kept.push(best);
        start = best;
    }
    kept
}
