//! Grounding's arithmetic, for any number of lanes. Everything is in model space.

use crate::ik::kernel::{soften, unsoften};
use crate::wide::{Lane, V3};

/// A value that follows its target like a critically damped spring, so that its speed never jumps.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Smoothed<L> {
    pub(crate) value: L,
    speed: L,
    /// What it followed on the last frame.
    target: L,
}

/// One frame's exact step of a [`Smoothed`], so that the motion is the same at any frame rate.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Easing {
    rate: f32,
    pub(crate) seconds: f32,
    decay: f32,
}

impl Easing {
    pub(crate) const AT_ONCE: Self = Self { rate: 0.0, seconds: 0.0, decay: 0.0 };

    pub(crate) fn new(smoothing: f32, seconds: f32) -> Self {
        // What is left of a step is (1 + x) exp(-x), which is a tenth at x = 3.89.
        let rate = 3.89 / smoothing;
        let x = rate * seconds;
        if x < 30.0 { Self { rate, seconds, decay: (-x).exp() } } else { Self::AT_ONCE }
    }
}

impl<L: Lane> Smoothed<L> {
    /// Measures it from an origin that is this much higher.
    #[inline(always)]
    pub(crate) fn rebase(&mut self, rise: L) {
        (self.value, self.target) = (self.value - rise, self.target - rise);
    }

    /// Passes on the target's own movement at once, as far as `least` and `most` allow. Only the
    /// rest is then left for [`follow`](Self::follow) to smooth.
    #[inline(always)]
    pub(crate) fn keep_up(&mut self, target: L, least: L, most: L) {
        self.value = self.value + (target - self.target).max(least).min(most);
    }

    /// Forces it part of the way up to its target, and slows it so that it will not overshoot.
    #[inline(always)]
    pub(crate) fn raise_to(&mut self, least: L, easing: Easing) -> L {
        let slowed = self.speed.min((self.target - least) * easing.rate);
        self.speed = L::select(self.value.lt(least), slowed, self.speed);
        self.value = self.value.max(least);
        self.value
    }

    /// Within `settled` of the target and as good as still, it takes the target exactly.
    #[inline(always)]
    pub(crate) fn follow(&mut self, target: L, easing: Easing, settled: L) -> L {
        let gap = self.value - target;
        let drift = (self.speed + gap * easing.rate) * easing.seconds;
        let (gap, speed) = ((gap + drift) * easing.decay, self.speed - drift * easing.rate);
        let speed = speed * easing.decay;
        let moving = settled.lt(gap.abs()) | (settled * easing.rate).lt(speed.abs());
        self.value = L::select(moving, target + gap, target);
        self.target = target;
        self.speed = L::select(moving, speed, speed.constant(0.0));
        self.value
    }
}

/// The ground's rise for each unit of level travel against it: the normal's level part, where its
/// upward part is 1. Slopes can be averaged and scaled, which unit normals cannot.
#[inline(always)]
pub(crate) fn slope_of<L: Lane>(normal: V3<L>, up: V3<L>, steepest: L) -> V3<L> {
    // A face that was hit from behind is the same plane.
    let upward = normal.dot(up);
    let level = V3::select(upward.below(0.0), -normal, normal).reject(up);
    level.normalize() * (level.length() / upward.abs().at_least(1e-9)).min(steepest)
}

/// How much higher than over a level floor an ankle must be, to stay `height` from a slope.
#[inline(always)]
pub(crate) fn slope_clearance<L: Lane>(slope: V3<L>, height: L) -> L {
    ((slope.length_squared() + 1.0).sqrt() - 1.0) * height
}

/// From the hip to where the foot goes, for a leg that was animated to `base` and is wanted at
/// `wanted`. With no offset it is `wanted`, and so it is once the leg has shortened by twice the
/// softness. Softness lengthens the leg by no more than `slack`.
#[inline(always)]
pub(crate) fn soft_reach<L: Lane>(
    base: L,
    wanted: V3<L>,
    length: L,
    softness: L,
    slack: L,
) -> V3<L> {
    let distance = wanted.length();
    let kept =
        ((distance - base) / (softness * 2.0).at_least(1e-18) + 1.0).at_least(0.0).at_most(1.0);
    let excess = (unsoften(base, length, softness) - base) * kept;
    let soft = soften(distance + excess, length, softness);
    // A leg that is asked to lengthen must, or its foot would hang above the ground.
    wanted * (soft.min(distance + slack).max(distance) / distance.at_least(1e-18))
}
