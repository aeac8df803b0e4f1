//! Playing a clip several times over.

use flexor::{Clip, Curve, Interpolation, Keyable, Quat, Track, Vec3};

use crate::Error;

/// The most keys that a repeated clip may have, over all its curves. It is about 2 GiB of them.
const MAX_KEYS: usize = 100_000_000;

/// The clip, played `count` times.
pub(crate) fn repeated(clip: &Clip, count: u32) -> Result<Clip, Error> {
    let period = clip.seconds();
    if count == 1 || period == 0.0 {
        return Ok(clip.clone());
    }
    let keys: usize = clip.tracks().iter().flat_map(Track::key_times).map(|t| t.len() + 2).sum();
    if keys.saturating_mul(count as usize) > MAX_KEYS {
        let name = clip.name();
        return Err(Error::new(format!(
            "clip {name:?} repeated {count} times would pass the limit of {MAX_KEYS} keys"
        )));
    }
    let cycles = Cycles { period, count };
    let repeat = |source: &Track| {
        let mut track = Track::new(source.bone);
        track.translation = cycles.curve(source.translation.as_ref(), Vec3::ZERO)?;
        track.rotation = cycles.curve(source.rotation.as_ref(), Quat::from_array([0.0; 4]))?;
        track.scale = cycles.curve(source.scale.as_ref(), Vec3::ZERO)?;
        Ok(track)
    };
    let tracks = clip.tracks().iter().map(repeat).collect::<Result<_, Error>>()?;
    let long = Clip::new(clip.name(), tracks).lasting(cycles.start(count));
    Ok(match clip.frame_rate() {
        Some(rate) => long.with_frame_rate(rate),
        None => long,
    })
}

struct Cycles {
    period: f32,
    count: u32,
}

impl Cycles {
    fn start(&self, cycle: u32) -> f32 {
        (f64::from(self.period) * f64::from(cycle)) as f32
    }

    /// `flat` is a tangent of zero.
    fn curve<T: Keyable>(
        &self,
        curve: Option<&Curve<T>>,
        flat: T,
    ) -> Result<Option<Curve<T>>, Error> {
        let Some(curve) = curve else { return Ok(None) };
        let (cycle_times, cycle_values) = self.one_cycle(curve, flat);
        let mut times = Vec::with_capacity(cycle_times.len() * self.count as usize);
        for cycle in 0..self.count {
            let (start, end) = (self.start(cycle), self.start(cycle + 1));
            times.extend(cycle_times.iter().map(|time| (start + time).min(end)));
        }
        let values = cycle_values.repeat(self.count as usize);
        Curve::new(curve.interpolation(), times, values).map(Some).map_err(Error::new)
    }

    /// The curve's keys, with one more at each end of the cycle so that it holds there.
    fn one_cycle<T: Keyable>(&self, curve: &Curve<T>, flat: T) -> (Vec<f32>, Vec<T>) {
        let [first, last] = [f32::MIN, f32::MAX].map(|time| curve.sample(time));
        let times = [&[0.0], curve.times(), &[self.period]].concat();
        let inner = curve.values();
        let values = if curve.interpolation() == Interpolation::Cubic {
            let inner = &inner[1..inner.len() - 1];
            [&[flat, first, flat, flat], inner, &[flat, flat, last, flat]].concat()
        } else {
            [&[first], inner, &[last]].concat()
        };
        (times.into_iter().map(|time| time.max(0.0)).collect(), values)
    }
}
