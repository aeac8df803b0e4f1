//! Values between two keys. What the frames of a span share is worked out once, in a [`Between`].

use std::f64::consts::TAU;

use flexor::Vec3;
use flexor::glam::{DQuat, DVec3};

use super::polynomial::Polynomial;
use super::track::Key;
use crate::Ease;
use crate::rotation::{
    Triple, from_axis_angle, from_scaled_axis, nearest_triple, scaled_axis, slerp, with_twist_of,
};
use crate::values::{ComponentChannels, Offsets, Setting};

/// Two neighbouring keys, and the pairs on either side of them.
pub(super) struct Span<'a> {
    pub(super) before: Option<[&'a Key; 2]>,
    pub(super) keys: [&'a Key; 2],
    pub(super) after: Option<[&'a Key; 2]>,
}

/// Up to three channels that move as one.
#[derive(Clone, Copy)]
enum Group {
    Rotate(usize),
    Scale(usize),
    Blade,
    Overreach,
    Rolled,
    Goal,
    Orient,
    Pole,
    Setting(usize),
}

impl Group {
    fn all(values: &ComponentChannels) -> impl Iterator<Item = Self> {
        let joints = (0..values.joints.len()).flat_map(|at| [Self::Rotate(at), Self::Scale(at)]);
        // `path` says how to travel a span, so it holds.
        let settings = (0..values.settings.0.len()).filter(|&at| at != Setting::Path as usize);
        let others =
            [Self::Blade, Self::Overreach, Self::Rolled, Self::Goal, Self::Orient, Self::Pole];
        joints.chain(others).chain(settings.map(Self::Setting))
    }

    /// Its values as a pair of keys is left and reached, in the space of the first.
    #[inline(always)]
    fn ends(self, [from, to]: [&Key; 2]) -> (Vec3, Vec3) {
        let arriving = to.arriving.as_ref().map_or(&to.values.offsets, |(_, offsets)| offsets);
        (self.get(&from.values, &from.values.offsets), self.get(&to.values, arriving))
    }

    #[inline(always)]
    fn get(self, values: &ComponentChannels, offsets: &Offsets) -> Vec3 {
        match self {
            Self::Rotate(joint) => values.joints[joint].rotate,
            Self::Scale(joint) => values.joints[joint].scale,
            Self::Blade => values.blade,
            Self::Overreach => Vec3::X * values.overreach,
            Self::Rolled => values.rolled.extend(0.0),
            Self::Goal => offsets.goal,
            Self::Orient => offsets.orient,
            Self::Pole => offsets.pole,
            Self::Setting(index) => Vec3::X * values.settings.0[index],
        }
    }

    #[inline]
    fn set(self, values: &mut ComponentChannels, to: Vec3) {
        match self {
            Self::Rotate(joint) => values.joints[joint].rotate = to,
            Self::Scale(joint) => values.joints[joint].scale = to.max(Vec3::splat(1e-3)),
            Self::Blade => values.blade = to,
            Self::Overreach => values.overreach = to.x,
            Self::Rolled => values.rolled = to.truncate(),
            Self::Goal => values.offsets.goal = to,
            Self::Orient => values.offsets.orient = to,
            Self::Pole => values.offsets.pole = to,
            Self::Setting(index) => values.settings.0[index] = to.x,
        }
    }
}

/// The channels that change over one span, ready to be sampled.
#[derive(Default)]
pub(super) struct Between {
    slides: Vec<(Group, DVec3, Hermite)>,
    turns: Vec<(Group, Turn)>,
    fitted: Vec<(Group, Polynomial)>,
}

impl Between {
    pub(super) fn prepare(&mut self, span: &Span<'_>) {
        self.slides.clear();
        self.turns.clear();
        self.fitted.clear();
        Group::all(&span.keys[0].values).for_each(|group| match (group, group.ends(span.keys)) {
            (_, (from, to)) if from == to => {}
            (Group::Rotate(_) | Group::Blade | Group::Orient, _) => {
                self.turns.push((group, Turn::new(span, group)));
            }
            (_, (from, _)) => {
                let change_over = |pair: [&Key; 2]| {
                    let (from, to) = group.ends(pair);
                    to.as_dvec3() - from.as_dvec3()
                };
                let curve = span.curve(change_over(span.keys), change_over);
                self.slides.push((group, from.as_dvec3(), curve));
            }
        });
    }

    /// Makes turns many times as quick to sample, wherever that changes them only by rounding.
    pub(super) fn fit(&mut self) {
        self.turns.retain(|(group, turn)| {
            let fit = Polynomial::fit(|t| turn.triple(turn.path.at(t), t));
            fit.map(|fit| self.fitted.push((*group, fit))).is_none()
        });
        self.turns.shrink_to_fit();
    }

    /// Takes the first key's values to `t`, which runs from 0 at that key to 1 at the next.
    pub(super) fn advance(&self, values: &mut ComponentChannels, t: f64) {
        for (group, from, curve) in &self.slides {
            group.set(values, (from + curve.at(t)).as_vec3());
        }
        for (group, fit) in &self.fitted {
            group.set(values, fit.at(t));
        }
        // In two short loops the processor overlaps one turn's work with the next's.
        for turns in self.turns.chunks(4) {
            let mut moved = [DQuat::IDENTITY; 4];
            moved.iter_mut().zip(turns).for_each(|(moved, (_, turn))| *moved = turn.path.at(t));
            for ((group, turn), moved) in turns.iter().zip(moved) {
                group.set(values, turn.triple(moved, t));
            }
        }
    }
}

impl Span<'_> {
    /// `change_over` gives the whole change between a pair of keys.
    fn curve(&self, change: DVec3, change_over: impl Fn([&Key; 2]) -> DVec3) -> Hermite {
        if self.keys[0].ease == Ease::Linear {
            return Hermite { change, leaving: change, arriving: change };
        }
        let frames = |[from, to]: [&Key; 2]| f64::from(to.frame - from.frame);
        let through = |key: &Key, neighbours: Option<[&Key; 2]>| match neighbours {
            Some(pair) if key.ease == Ease::Spline && pair[0].ease != Ease::Step => {
                flowing(change, change_over(pair) * (frames(self.keys) / frames(pair)))
            }
            _ => DVec3::ZERO,
        };
        let [first, second] = self.keys;
        Hermite {
            change,
            leaving: through(first, self.before),
            arriving: through(second, self.after),
        }
    }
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

/// A curve from zero to `change`, with these changes per span at its two ends.
#[derive(Clone, Copy)]
struct Hermite {
    change: DVec3,
    leaving: DVec3,
    arriving: DVec3,
}

impl Hermite {
    #[inline]
    fn at(&self, t: f64) -> DVec3 {
        self.change * eased(t) + (self.leaving * (1.0 - t) - self.arriving * t) * (t * (1.0 - t))
    }
}

fn eased(t: f64) -> f64 {
    t * t * (3.0 - 2.0 * t)
}

/// A triple's way over a span: on the sphere, the short way, with whole turns about the bone added.
struct Turn {
    from: Triple,
    to: Vec3,
    path: Path,
    /// Radians about X, if there are whole turns.
    spin: Option<Hermite>,
}

/// From the identity.
enum Path {
    /// About one axis, at an even speed or from rest to rest.
    Direct { axis: DVec3, angle: f64, even: bool },
    /// The other three points of a Bézier curve whose blends are slerps.
    Curved([DQuat; 3]),
}

impl Path {
    #[inline(always)]
    fn at(&self, t: f64) -> DQuat {
        match *self {
            Self::Direct { axis, angle, even } => {
                from_axis_angle(axis, angle * if even { t } else { eased(t) })
            }
            Self::Curved([first, second, finish]) => {
                let (a, b) = (slerp(DQuat::IDENTITY, first, t), slerp(first, second, t));
                slerp(slerp(a, b, t), slerp(b, slerp(second, finish, t), t), t)
            }
        }
    }
}

impl Turn {
    fn new(span: &Span<'_>, group: Group) -> Self {
        let ways = |pair: [&Key; 2]| {
            let (from, to) = group.ends(pair);
            let (from, to) = (Triple::new(from), Triple::new(to));
            let short_way = scaled_axis(from.rotation.inverse() * to.rotation);
            (from, to.degrees, short_way, DVec3::X * TAU * from.turns_to(&to))
        };
        let (from, to, short_way, spin) = ways(span.keys);
        let curve = span.curve(short_way + spin, |pair| {
            let (_, _, short_way, spin) = ways(pair);
            short_way + spin
        });
        let (even, spins) = (span.keys[0].ease == Ease::Linear, spin.x != 0.0);
        let spin = match even {
            true => Hermite { change: spin, leaving: spin, arriving: spin },
            false => Hermite { change: spin, ..curve },
        };
        let [leaving, arriving] =
            [curve.leaving, curve.arriving].map(|way| if spins { way.with_x(0.0) } else { way });
        let path = if even || (leaving, arriving) == (DVec3::ZERO, DVec3::ZERO) {
            let (axis, angle) = short_way.normalize_and_length();
            Path::Direct { axis, angle, even }
        } else {
            let finish = from_scaled_axis(short_way);
            let last_pull = finish * from_scaled_axis(arriving / -3.0);
            Path::Curved([from_scaled_axis(leaving / 3.0), last_pull, finish])
        };
        Self { from, to, path, spin: spins.then_some(spin) }
    }

    /// The channels at `t`, where the path has `moved` this far.
    #[inline(always)]
    fn triple(&self, moved: DQuat, t: f64) -> Vec3 {
        let (mut rotation, mut twist) = (self.from.rotation * moved, self.from.twist);
        if let Some(spin) = &self.spin {
            let spun = spin.at(t).x;
            rotation *= from_axis_angle(DVec3::X, spun);
            twist += spun.to_degrees();
        }
        let triple = nearest_triple(rotation, self.from.degrees.lerp(self.to, t as f32));
        with_twist_of(triple, twist, moved)
    }
}
