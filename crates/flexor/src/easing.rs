//! Numbers that go smoothly to a target, alike at any frame rate.

/// Goes from 0 to 1 as `fraction` does, starting and ending with no speed.
pub(crate) fn smoothstep(fraction: f32) -> f32 {
    let fraction = fraction.clamp(0.0, 1.0);
    fraction * fraction * (3.0 - 2.0 * fraction)
}

/// The time step that an update takes: 0 for one that is negative or not finite.
pub(crate) fn usable_seconds(seconds: f32) -> f32 {
    if seconds.is_finite() { seconds.max(0.0) } else { 0.0 }
}

/// A weight that fades between 0 and 1, and can turn back part-way.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Fader {
    progress: f32,
}

impl Fader {
    /// Goes toward 1 or 0, at a pace that takes `duration` for the whole way.
    pub(crate) fn advance(&mut self, is_on: bool, seconds: f32, duration: f32) {
        let step = if duration > 0.0 { seconds / duration } else { 1.0 };
        self.progress = (self.progress + if is_on { step } else { -step }).clamp(0.0, 1.0);
    }

    pub(crate) fn weight(self) -> f32 {
        smoothstep(self.progress)
    }
}

/// A number on a critically damped spring.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Damped {
    pub(crate) value: f32,
    velocity: f32,
}

/// `(1 + x) exp(-x)` is a tenth at this `x`.
const NINE_TENTHS: f32 = 3.89;

impl Damped {
    pub(crate) fn at(value: f32) -> Self {
        Self { value, velocity: 0.0 }
    }

    /// Makes nine tenths of a sudden change in `duration`, and arrives exactly once it is within
    /// `tolerance`.
    ///
    /// With offset `x`, velocity `v` and stiffness `w`, the offset after `t` is
    /// `(x + (v + w x) t) exp(-w t)`.
    pub(crate) fn follow(&mut self, target: f32, seconds: f32, duration: f32, tolerance: f32) {
        let stiffness = NINE_TENTHS / duration;
        let offset = self.value - target;
        let slope = self.velocity + stiffness * offset;
        let decay = (-stiffness * seconds).exp();
        let offset = (offset + slope * seconds) * decay;
        let velocity = (self.velocity - stiffness * slope * seconds) * decay;
        // A duration of 0 gives NaN here, and so arrives at once.
        let remaining = offset.abs() + velocity.abs() / stiffness;
        let is_on_its_way = remaining.is_finite() && remaining > tolerance;
        *self = if is_on_its_way {
            Self { value: target + offset, velocity }
        } else {
            Self::at(target)
        };
    }
}
