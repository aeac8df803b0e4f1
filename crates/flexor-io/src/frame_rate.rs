//! The rate at which a clip was made, which glTF does not store.

/// Tried in this order, so keys that fit several get the most usual.
const USUAL: [f64; 13] = [
    30.0,
    24.0,
    25.0,
    60.0,
    50.0,
    48.0,
    120.0,
    100.0,
    90.0,
    240.0,
    30.0 / 1.001,
    24.0 / 1.001,
    60.0 / 1.001,
];

/// How far from a whole frame a key may lie, in frames.
const SLACK: f64 = 0.02;

/// The frames a second on which all of these key times fall, if there is such a rate.
pub(crate) fn infer(lists: &[&[f32]]) -> Option<f32> {
    let densest = lists.iter().max_by_key(|times| times.len()).filter(|times| times.len() > 1)?;
    let fits = |rate: &f64| {
        lists.iter().flat_map(|times| times.iter()).all(|&time| {
            let frame = f64::from(time) * rate;
            (frame - frame.round()).abs() <= SLACK + frame.abs() * f64::from(f32::EPSILON)
        })
    };
    // A clip that was sampled on every frame shows its rate, usual or not. Sparser keys than 12 a
    // second are an animator's, and say nothing by their spacing.
    let span = f64::from(densest[densest.len() - 1]) - f64::from(densest[0]);
    let even = (densest.len() - 1) as f64 / span;
    let sampled = densest.len() > 2 && (11.99..=1000.0).contains(&even);
    let own = [even.round(), even].into_iter().filter(|_| sampled);
    own.chain(USUAL).find(fits).map(|rate| rate as f32)
}

#[cfg(test)]
mod tests {
    use super::infer;

    fn rate_of(frames: impl IntoIterator<Item = u32>, rate: f64) -> Option<f32> {
        let times: Vec<f32> = frames.into_iter().map(|n| (f64::from(n) / rate) as f32).collect();
        infer(&[&times])
    }

    #[test]
    fn sampled_clips_show_their_rate() {
        for rate in [12.0, 20.0, 24.0, 25.0, 30.0, 60.0, 72.0, 120.0] {
            assert_eq!(rate_of(0..50, rate), Some(rate as f32));
            assert_eq!(rate_of(1..50, rate), Some(rate as f32));
        }
        assert_eq!(rate_of(0..432_001, 120.0), Some(120.0));
        assert!((rate_of(0..300, 29.97).unwrap() - 29.97).abs() < 1e-3);
    }

    #[test]
    fn sparse_keys_get_the_usual_rate_that_fits_or_none() {
        assert_eq!(rate_of([0, 7, 19], 24.0), Some(24.0));
        assert_eq!(rate_of([0, 1, 2], 2.0), Some(30.0));
        assert_eq!(infer(&[&[0.0, 0.1234, 0.7771]]), None);
        assert_eq!(infer(&[&[0.0]]), None);
    }
}
