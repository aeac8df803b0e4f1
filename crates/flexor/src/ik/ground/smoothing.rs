//! A critically damped spring, which smooths the ground's height and slope from frame to frame.
//!
//! With `g` the gap from the target, `v` the speed and `ω` the rate, `g'' = -2ω g' - ω² g` has the
//! exact solution
//!
//! ```text
//! g(t) = (g + (v + ω g) t) exp(-ωt)        v(t) = (v - ω (v + ω g) t) exp(-ωt)
//! ```
//!
//! so the motion is the same at any frame rate.

/// What is left of a sudden change is `(1 + ωt) exp(-ωt)`, which is a tenth at this `ωt`.
const NINE_TENTHS: f32 = 3.89;

/// Past this `ωt` nothing is left of it in an `f32`.
const FULLY_DECAYED: f32 = 30.0;

/// The coefficients of one frame's step.
#[derive(Clone, Copy, Debug)]
pub(super) struct SmoothingStep {
    /// `ω`, for each second.
    rate: f32,
    pub(super) seconds: f32,
    /// `exp(-ωt)`.
    pub(super) decay: f32,
}

impl SmoothingStep {
    /// Goes straight to the target.
    pub(super) const AT_ONCE: Self = Self { rate: 0.0, seconds: 0.0, decay: 0.0 };

    /// A step of `seconds`, for a spring that makes nine tenths of a change in `smoothing` seconds.
    pub(super) fn new(smoothing: f32, seconds: f32) -> Self {
        let rate = NINE_TENTHS / smoothing;
        let exponent = rate * seconds;
        if exponent < FULLY_DECAYED {
            Self { rate, seconds, decay: (-exponent).exp() }
        } else {
            Self::AT_ONCE
        }
    }
}

/// A value that follows its target with no jump in its speed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct SmoothedValue {
    value: f32,
    speed: f32,
    /// What it followed on the last frame.
    target: f32,
}

impl SmoothedValue {
    #[inline]
    pub(super) fn value(&self) -> f32 {
        self.value
    }

    /// Moves it, and leaves its speed as it is.
    #[inline]
    pub(super) fn nudge(&mut self, by: f32) {
        self.value += by;
    }

    /// Measures it from an origin that is this much higher.
    #[inline]
    pub(super) fn raise_origin(&mut self, rise: f32) {
        self.value -= rise;
        self.target -= rise;
    }

    /// Passes on the target's own movement at once, as far as `min` and `max` allow. Only the rest
    /// is then left for [`follow`](Self::follow) to smooth.
    #[inline]
    pub(super) fn keep_up(&mut self, target: f32, min: f32, max: f32) {
        self.value += (target - self.target).max(min).min(max);
    }

    /// Steps toward the target, and returns the new value. Within `tolerance` of the target and as
    /// good as still, it takes the target exactly.
    #[inline]
    pub(super) fn follow(&mut self, target: f32, step: SmoothingStep, tolerance: f32) -> f32 {
        let old_gap = self.value - target;
        let drift = (self.speed + old_gap * step.rate) * step.seconds;
        let gap = (old_gap + drift) * step.decay;
        let speed = (self.speed - drift * step.rate) * step.decay;
        let is_moving = tolerance < gap.abs() || tolerance * step.rate < speed.abs();
        self.value = if is_moving { target + gap } else { target };
        self.speed = if is_moving { speed } else { 0.0 };
        self.target = target;
        self.value
    }

    /// Forces it up to at least `min`, and slows it so that it will not overshoot its target from
    /// there.
    #[inline]
    pub(super) fn raise_to(&mut self, min: f32, step: SmoothingStep) {
        if self.value < min {
            self.speed = self.speed.min((self.target - min).max(0.0) * step.rate);
            self.value = min;
        }
    }
}
