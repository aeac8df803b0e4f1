//! Values between two keys.

use std::f64::consts::TAU;

use flexor::Vec3;
use flexor::glam::{DQuat, DVec3};

use super::track::Key;
use crate::Ease;
use crate::rotation::{
    from_euler, nearest_triple, scaled_axis, slerp, total_twist, turns_between, twist_about,
    with_twist_near,
};
use crate::values::{Offsets, Setting, Values};

/// Two neighbouring keys, and the pairs on either side of them.
pub(super) struct Span<'a> {
    pub(super) before: Option<[&'a Key; 2]>,
    pub(super) keys: [&'a Key; 2],
    pub(super) after: Option<[&'a Key; 2]>,
}

/// Picks three channels from a key's values, and from its offsets in the span's space.
trait Pick: Fn(&Values, &Offsets) -> Vec3 + Copy {}
impl<F: Fn(&Values, &Offsets) -> Vec3 + Copy> Pick for F {}

fn ends([from, to]: [&Key; 2], pick: impl Pick) -> (Vec3, Vec3) {
    let arriving = to.arriving.as_ref().map_or(&to.values.offsets, |(_, offsets)| offsets);
    (pick(&from.values, &from.values.offsets), pick(&to.values, arriving))
}

fn frames([from, to]: [&Key; 2]) -> f64 {
    f64::from(to.frame - from.frame)
}

/// The velocity through a key between two others. For one number it is their harmonic mean, or zero
/// if they oppose, which never overshoots; this form also turns corners, whatever the axes.
fn flowing(before: DVec3, after: DVec3) -> DVec3 {
    let speeds = before.length() + after.length();
    if speeds > 0.0 {
        (before * after.length() + after * before.length()) / speeds
    } else {
        DVec3::ZERO
    }
}

/// From zero to `change`, with these changes per span at the two ends.
fn hermite(change: DVec3, (leaving, arriving): (DVec3, DVec3), t: f64) -> DVec3 {
    change * (t * t * (3.0 - 2.0 * t)) + (leaving * (1.0 - t) - arriving * t) * (t * (1.0 - t))
}

impl Span<'_> {
    pub(super) fn at(&self, frame: f64) -> Values {
        let t = (frame - f64::from(self.keys[0].frame)) / frames(self.keys);
        let mut values = self.keys[0].values.clone();
        for (index, joint) in values.joints.iter_mut().enumerate() {
            joint.rotate =
                self.rotation(|values: &Values, _: &Offsets| values.joints[index].rotate, t);
            joint.scale = self
                .vector(|values: &Values, _: &Offsets| values.joints[index].scale, t)
                .max(Vec3::splat(1e-3));
        }
        values.blade = self.rotation(|values: &Values, _: &Offsets| values.blade, t);
        values.overreach = self.number(|values| values.overreach, t);
        values.rolled =
            self.vector(|values: &Values, _: &Offsets| values.rolled.extend(0.0), t).truncate();
        values.offsets = Offsets {
            goal: self.vector(|_: &Values, offsets: &Offsets| offsets.goal, t),
            orient: self.rotation(|_: &Values, offsets: &Offsets| offsets.orient, t),
            pole: self.vector(|_: &Values, offsets: &Offsets| offsets.pole, t),
        };
        // `path` says how to travel this span, so it holds.
        for (index, setting) in values.settings.0.iter_mut().enumerate() {
            if index != Setting::Path as usize {
                *setting = self.number(|values| values.settings.0[index], t);
            }
        }
        values
    }

    /// The change per span as it leaves the first key and arrives at the second. `change_over` gives
    /// the whole change between a pair of keys.
    fn tangents(&self, change: DVec3, change_over: impl Fn([&Key; 2]) -> DVec3) -> (DVec3, DVec3) {
        if self.keys[0].ease == Ease::Linear {
            return (change, change);
        }
        let through = |key: &Key, neighbours: Option<[&Key; 2]>| match neighbours {
            Some(pair) if key.ease == Ease::Spline && pair[0].ease != Ease::Step => {
                flowing(change, change_over(pair) * (frames(self.keys) / frames(pair)))
            }
            _ => DVec3::ZERO,
        };
        (through(self.keys[0], self.before), through(self.keys[1], self.after))
    }

    fn number(&self, pick: impl Fn(&Values) -> f32 + Copy, t: f64) -> f32 {
        self.vector(|values: &Values, _: &Offsets| Vec3::X * pick(values), t).x
    }

    fn vector(&self, pick: impl Pick, t: f64) -> Vec3 {
        let (from, to) = ends(self.keys, pick);
        if from == to {
            return from;
        }
        let change_over = |pair: [&Key; 2]| {
            let (from, to) = ends(pair, pick);
            to.as_dvec3() - from.as_dvec3()
        };
        let change = change_over(self.keys);
        (from.as_dvec3() + hermite(change, self.tangents(change, change_over), t)).as_vec3()
    }

    /// On the sphere, the short way, with whole turns about the bone added to that.
    fn rotation(&self, pick: impl Pick, t: f64) -> Vec3 {
        let (from, to) = ends(self.keys, pick);
        if from == to {
            return from;
        }
        let change_over = |pair: [&Key; 2]| {
            let (from, to) = ends(pair, pick);
            scaled_axis(from_euler(from).inverse() * from_euler(to))
                + DVec3::X * TAU * turns_between(from, to)
        };
        let (start, finish, turns) = (from_euler(from), from_euler(to), turns_between(from, to));
        let (short_way, spin) = (scaled_axis(start.inverse() * finish), DVec3::X * TAU * turns);
        let (mut leaving, mut arriving) = self.tangents(short_way + spin, change_over);
        let (moved, spun) = if self.keys[0].ease == Ease::Linear {
            (DQuat::from_scaled_axis(short_way * t), spin.x * t)
        } else {
            let spun = if turns == 0.0 { 0.0 } else { hermite(spin, (leaving, arriving), t).x };
            if turns != 0.0 {
                (leaving.x, arriving.x) = (0.0, 0.0);
            }
            (curve_on_sphere(short_way, (leaving, arriving), t), spun)
        };
        let triple =
            nearest_triple(start * moved * DQuat::from_rotation_x(spun), from.lerp(to, t as f32));
        with_twist_near(
            triple,
            Some(total_twist(from) + twist_about(moved, DVec3::X) + spun.to_degrees()),
        )
    }
}

/// [`hermite`] for rotations from the identity: a Bézier curve whose blends are slerps.
fn curve_on_sphere(change: DVec3, (leaving, arriving): (DVec3, DVec3), t: f64) -> DQuat {
    if (leaving, arriving) == (DVec3::ZERO, DVec3::ZERO) {
        return DQuat::from_scaled_axis(hermite(change, (leaving, arriving), t));
    }
    let finish = DQuat::from_scaled_axis(change);
    let pulls =
        [DQuat::from_scaled_axis(leaving / 3.0), finish * DQuat::from_scaled_axis(arriving / -3.0)];
    let [a, b, c] = [
        slerp(DQuat::IDENTITY, pulls[0], t),
        slerp(pulls[0], pulls[1], t),
        slerp(pulls[1], finish, t),
    ];
    slerp(slerp(a, b, t), slerp(b, c, t), t)
}
