//! The curves that channels follow from one key to the next.
//!
//! What all the frames of a span share is worked out once, in [`SpanCurves`]. Throughout, `t` runs
//! from 0 at the first key to 1 at the second, and a tangent is a change per unit of `t`. Positions
//! and plain numbers follow a cubic Hermite curve. Euler angles are not blended as numbers: they are
//! turned into rotations, blended on the sphere, and turned back.

use std::f64::consts::TAU;

use flexor::Vec3;
use flexor::glam::{DQuat, DVec3, Vec2};

use super::polynomial::Polynomial;
use super::track::{KeyExtent, Keyframe};
use super::turns::Turn;
use crate::Ease;
use crate::rotation::{
    EulerRotation, from_axis_angle, from_scaled_axis, nearest_euler, scaled_axis, slerp,
    smoothstep, with_twist_of,
};
use crate::values::{ComponentChannels, HingeValues, Offsets, RotationSlot, Setting};

/// A spline may overshoot, but a scale stays within the range of its channels.
const LEAST_SCALE: f32 = 1e-3;

/// Two keys have a hinge on opposite sides if the cosine between their planes is below this.
const OPPOSITE_SIDES: f32 = -0.64;

/// Two neighbouring keys.
#[derive(Clone, Copy)]
struct KeyPair<'a> {
    from: &'a Keyframe,
    to: &'a Keyframe,
}

impl KeyPair<'_> {
    fn frames(self) -> f64 {
        self.to.frame.frames() - self.from.frame.frames()
    }
}

/// Two neighbouring keys, with the pairs on either side of them, which decide a spline's tangents.
pub(super) struct KeySpan<'a> {
    before: Option<KeyPair<'a>>,
    keys: KeyPair<'a>,
    after: Option<KeyPair<'a>>,
}

impl<'a> KeySpan<'a> {
    /// The span from `keys[index]` to the next key. `seam` is the ends of the shot, if it loops. Keys
    /// that reach both ends wrap round: their last pair comes before their first.
    pub(super) fn new(keys: &'a [Keyframe], index: usize, seam: Option<KeyExtent>) -> Self {
        let last_pair = keys.len() - 2;
        let wraps = seam == KeyExtent::of(keys);
        let before = index.checked_sub(1).or(wraps.then_some(last_pair));
        let after = (index < last_pair).then_some(index + 1).or(wraps.then_some(0));
        let pair = |index: usize| KeyPair { from: &keys[index], to: &keys[index + 1] };
        Self { before: before.map(pair), keys: pair(index), after: after.map(pair) }
    }

    /// The curve over which something changes by `change`, with the tangents that the keys' eases ask
    /// for. `change_over` gives its change between a neighbouring pair of keys.
    fn curve(&self, change: DVec3, change_over: &dyn Fn(KeyPair<'_>) -> DVec3) -> HermiteCurve {
        if self.keys.from.ease == Ease::Linear {
            return HermiteCurve::straight(change);
        }
        let tangent_at = |key: &Keyframe, neighbours: Option<KeyPair<'_>>| match neighbours {
            Some(pair) if key.ease == Ease::Spline && pair.from.ease != Ease::Step => {
                spline_tangent(change, change_over(pair) * (self.keys.frames() / pair.frames()))
            }
            _ => DVec3::ZERO,
        };
        HermiteCurve {
            change,
            start_tangent: tangent_at(self.keys.from, self.before),
            end_tangent: tangent_at(self.keys.to, self.after),
        }
    }
}

/// The velocity through a key, from the mean velocities `a` and `b` on its two sides:
/// `(a |b| + b |a|) / (|a| + |b|)`.
///
/// For one number that is their harmonic mean, or zero if their signs differ, which never overshoots.
/// For vectors it points along the bisector, so it rounds a corner alike whatever the axes.
pub(super) fn spline_tangent(a: DVec3, b: DVec3) -> DVec3 {
    let speeds = a.length() + b.length();
    if speeds > 0.0 { (a * b.length() + b * a.length()) / speeds } else { DVec3::ZERO }
}

/// Up to three channels that are interpolated together.
#[derive(Clone, Copy)]
enum ChannelGroup {
    Rotation(RotationSlot),
    /// Of the joint with this index.
    Scale(usize),
    Slack(usize),
    Overreach,
    Rolled,
    Goal,
    Pole,
    /// The setting with this index.
    Setting(usize),
}

impl ChannelGroup {
    /// All that are interpolated. `path` is not: it says how to travel the whole span.
    fn all(values: &ComponentChannels) -> impl Iterator<Item = Self> {
        let rotations = RotationSlot::all(values).map(Self::Rotation);
        let joints =
            (0..values.joints.len()).flat_map(|joint| [Self::Scale(joint), Self::Slack(joint)]);
        let others = [Self::Overreach, Self::Rolled, Self::Goal, Self::Pole];
        let settings = (0..values.settings.0.len()).filter(|&at| at != Setting::Path as usize);
        rotations.chain(joints).chain(others).chain(settings.map(Self::Setting))
    }

    /// Its value as the first of two keys is left.
    #[inline(always)]
    fn at_start(self, keys: KeyPair<'_>) -> Vec3 {
        self.get(&keys.from.values, &keys.from.values.offsets)
    }

    /// Its value as the second is reached, in the space of the first.
    #[inline(always)]
    fn at_end(self, keys: KeyPair<'_>) -> Vec3 {
        self.get(&keys.to.values, keys.to.arriving_offsets())
    }

    #[inline(always)]
    fn get(self, values: &ComponentChannels, offsets: &Offsets) -> Vec3 {
        match self {
            Self::Rotation(slot) => slot.get(values, offsets),
            Self::Scale(joint) => values.joints[joint].scale,
            Self::Slack(joint) => Vec3::X * values.joints[joint].hinge.slack,
            Self::Overreach => Vec3::X * values.overreach,
            Self::Rolled => values.fk_roll.extend(0.0),
            Self::Goal => offsets.goal,
            Self::Pole => offsets.pole,
            Self::Setting(index) => Vec3::X * values.settings.0[index],
        }
    }

    #[inline(always)]
    fn set(self, values: &mut ComponentChannels, to: Vec3) {
        match self {
            Self::Rotation(RotationSlot::Joint(joint)) => values.joints[joint].rotate = to,
            Self::Rotation(RotationSlot::Blade) => values.blade = to,
            Self::Rotation(RotationSlot::Orient) => values.offsets.orient = to,
            Self::Scale(joint) => values.joints[joint].scale = to.max(Vec3::splat(LEAST_SCALE)),
            Self::Slack(joint) => values.joints[joint].hinge.slack = to.x,
            Self::Overreach => values.overreach = to.x,
            Self::Rolled => values.fk_roll = to.truncate(),
            Self::Goal => values.offsets.goal = to,
            Self::Pole => values.offsets.pole = to,
            Self::Setting(index) => values.settings.0[index] = to.x,
        }
    }
}

/// The curves of the channels that change over one span.
#[derive(Default)]
pub(super) struct SpanCurves {
    vectors: Vec<(ChannelGroup, VectorCurve)>,
    rotations: Vec<(ChannelGroup, EulerCurve)>,
    /// Rotations whose curves have been replaced by a close fit.
    fitted: Vec<(ChannelGroup, Polynomial)>,
    long_turns: Vec<(ChannelGroup, LongTurnCurve)>,
    planes: Vec<PlaneCurve>,
    /// Whether no straight line can do what the keys ask, so that the end goes on arcs whatever its
    /// `path`: a joint turns the long way round, or a hinge passes through straight to its other side.
    is_on_arcs: bool,
}

impl SpanCurves {
    /// Becomes the curves of `span`, in the memory that it already has.
    pub(super) fn prepare(&mut self, span: &KeySpan<'_>) {
        self.vectors.clear();
        self.rotations.clear();
        self.fitted.clear();
        self.long_turns.clear();
        self.planes.clear();
        let KeyPair { from, to } = span.keys;
        ChannelGroup::all(&from.values).for_each(|group| match group {
            ChannelGroup::Rotation(slot) if to.long_turn(slot).is_some() => {
                self.long_turns.push((group, LongTurnCurve::new(span, slot)));
            }
            _ if group.at_start(span.keys) == group.at_end(span.keys) => {}
            ChannelGroup::Rotation(slot) => {
                self.rotations.push((group, EulerCurve::new(span, slot)))
            }
            _ => self.vectors.push((group, VectorCurve::new(span, group))),
        });

        let end = RotationSlot::Joint(from.values.joints.len() - 1);
        self.is_on_arcs =
            to.turns.iter().any(|turn| ![end, RotationSlot::Orient].contains(&turn.slot));
        for (joint, (start, end)) in from.values.joints.iter().zip(&to.values.joints).enumerate() {
            if start.hinge.plane != end.hinge.plane {
                let curve = PlaneCurve::new(joint, start.hinge, end.hinge, from.ease);
                self.is_on_arcs |= curve.changes_side;
                self.planes.push(curve);
            }
        }
    }

    /// The curves of `span`, with each rotation replaced by a polynomial wherever that changes it
    /// only by rounding. They take longer to make, and are many times as quick to sample.
    pub(super) fn fitted(span: &KeySpan<'_>) -> Self {
        let mut curves = Self::default();
        curves.prepare(span);
        for (group, curve) in std::mem::take(&mut curves.rotations) {
            match Polynomial::fit(|t| curve.degrees(curve.path.at(t), t)) {
                Some(polynomial) => curves.fitted.push((group, polynomial)),
                None => curves.rotations.push((group, curve)),
            }
        }
        curves
    }

    /// Takes `values` from those of the first key to those at `t`.
    pub(super) fn apply(&self, values: &mut ComponentChannels, t: f64) {
        const BATCH: usize = 4;

        for (group, curve) in &self.vectors {
            group.set(values, (curve.start + curve.change.at(t)).as_vec3());
        }
        for (group, polynomial) in &self.fitted {
            group.set(values, polynomial.at(t));
        }
        for (group, curve) in &self.long_turns {
            group.set(values, curve.degrees(t));
        }
        for curve in &self.planes {
            curve.apply(&mut values.joints[curve.joint].hinge, t);
        }
        if self.is_on_arcs {
            values.settings[Setting::Path] = 0.0;
        }
        // In two short loops, the processor can overlap one rotation's work with the next one's.
        for batch in self.rotations.chunks(BATCH) {
            let mut progress = [DQuat::IDENTITY; BATCH];
            for (progress, (_, curve)) in progress.iter_mut().zip(batch) {
                *progress = curve.path.at(t);
            }
            for ((group, curve), progress) in batch.iter().zip(progress) {
                group.set(values, curve.degrees(progress, t));
            }
        }
    }
}

/// A cubic from zero to `change`.
#[derive(Clone, Copy)]
pub(super) struct HermiteCurve {
    pub(super) change: DVec3,
    pub(super) start_tangent: DVec3,
    pub(super) end_tangent: DVec3,
}

impl HermiteCurve {
    /// At an even speed.
    pub(super) fn straight(change: DVec3) -> Self {
        Self { change, start_tangent: change, end_tangent: change }
    }

    /// The Hermite basis: `t² (3 - 2t)` for the change, `t (1 - t)²` and `-t² (1 - t)` for the tangents.
    #[inline]
    pub(super) fn at(&self, t: f64) -> DVec3 {
        let tangents = self.start_tangent * (1.0 - t) - self.end_tangent * t;
        self.change * smoothstep(t) + tangents * (t * (1.0 - t))
    }
}

/// The curve of channels that are not angles.
struct VectorCurve {
    start: DVec3,
    change: HermiteCurve,
}

impl VectorCurve {
    fn new(span: &KeySpan<'_>, group: ChannelGroup) -> Self {
        let change_over =
            |keys: KeyPair<'_>| group.at_end(keys).as_dvec3() - group.at_start(keys).as_dvec3();
        Self {
            start: group.at_start(span.keys).as_dvec3(),
            change: span.curve(change_over(span.keys), &change_over),
        }
    }
}

/// The curve of three Euler angles: the short way round, plus any whole revolutions about the bone.
struct EulerCurve {
    start: EulerRotation,
    end_degrees: Vec3,
    /// The short way, about the joint's own axes at the start.
    path: RotationPath,
    /// Its X is radians about the bone. `None` unless there are whole revolutions.
    revolutions: Option<HermiteCurve>,
}

/// How Euler angles change between two keys. Both vectors are an axis times radians.
struct EulerChange {
    start: EulerRotation,
    end_degrees: Vec3,
    short_way: DVec3,
    /// Along X, which is the bone.
    revolutions: DVec3,
}

impl EulerChange {
    fn new(keys: KeyPair<'_>, slot: RotationSlot) -> Self {
        let group = ChannelGroup::Rotation(slot);
        let start = EulerRotation::new(group.at_start(keys));
        let end = EulerRotation::new(group.at_end(keys));
        Self {
            start,
            end_degrees: end.degrees,
            short_way: scaled_axis(start.rotation.inverse() * end.rotation),
            revolutions: DVec3::X * TAU * start.whole_turns_to(&end),
        }
    }

    fn total(&self) -> DVec3 {
        self.short_way + self.revolutions
    }
}

/// How a rotation changes between two keys: an axis times radians, about the joint's own axes.
fn rotation_change(keys: KeyPair<'_>, slot: RotationSlot) -> DVec3 {
    let change = EulerChange::new(keys, slot);
    match keys.to.long_turn(slot) {
        Some(_) => {
            change.start.rotation.inverse() * Turn::between(keys.from, keys.to, slot).vector()
        }
        None => change.total(),
    }
}

/// The curve of a rotation that goes the long way round.
struct LongTurnCurve {
    start: EulerRotation,
    end: EulerRotation,
    /// About the joint's own axes at the start.
    turn: HermiteCurve,
    /// The short way from where that ends to the second key, such as a lean at a somersault's end.
    remainder: DVec3,
    is_linear: bool,
}

impl LongTurnCurve {
    fn new(span: &KeySpan<'_>, slot: RotationSlot) -> Self {
        let group = ChannelGroup::Rotation(slot);
        let start = EulerRotation::new(group.at_start(span.keys));
        let end = EulerRotation::new(group.at_end(span.keys));
        let change = rotation_change(span.keys, slot);
        let turned = start.rotation * from_scaled_axis(change);
        Self {
            start,
            end,
            turn: span.curve(change, &|keys| rotation_change(keys, slot)),
            remainder: scaled_axis(turned.inverse() * end.rotation),
            is_linear: span.keys.from.ease == Ease::Linear,
        }
    }

    fn degrees(&self, t: f64) -> Vec3 {
        let share = if self.is_linear { t } else { smoothstep(t) };
        let rotation = self.start.rotation
            * from_scaled_axis(self.turn.at(t))
            * from_scaled_axis(self.remainder * share);
        let blended = self.start.degrees.lerp(self.end.degrees, share as f32);
        let twist = self.start.twist + (self.end.twist - self.start.twist) * share;
        with_twist_of(nearest_euler(rotation, blended), twist, DQuat::IDENTITY)
    }
}

/// The plane that a hinge is kept in, going round the bone from one key's to the next one's.
struct PlaneCurve {
    joint: usize,
    start: Vec2,
    end: Vec2,
    /// Whether the hinge passes through straight, so that its FK must be free to.
    changes_side: bool,
    is_linear: bool,
}

impl PlaneCurve {
    fn new(joint: usize, start: HingeValues, end: HingeValues, ease: Ease) -> Self {
        // A key that limits its hinge but gives no plane means the base pose's.
        let [start, end] = [start, end].map(|hinge| {
            let means_base = hinge.plane == Vec2::ZERO && hinge.slack < HingeValues::FREE;
            if means_base { Vec2::X } else { hinge.plane }
        });
        let changes_side = start.dot(end) < OPPOSITE_SIDES;
        Self { joint, start, end, changes_side, is_linear: ease == Ease::Linear }
    }

    fn apply(&self, hinge: &mut HingeValues, t: f64) {
        let share = if self.is_linear { t } else { smoothstep(t) } as f32;
        if self.changes_side {
            hinge.plane =
                Vec2::from_angle(self.start.angle_to(self.end) * share).rotate(self.start);
            hinge.slack = HingeValues::FREE;
        } else {
            hinge.plane = self.start.lerp(self.end, share);
        }
    }
}

impl EulerCurve {
    fn new(span: &KeySpan<'_>, slot: RotationSlot) -> Self {
        let change = EulerChange::new(span.keys, slot);
        let whole = span.curve(change.total(), &|keys| rotation_change(keys, slot));
        let is_linear = span.keys.from.ease == Ease::Linear;

        let mut start_tangent = whole.start_tangent;
        let mut end_tangent = whole.end_tangent;
        let mut revolutions = None;
        if change.revolutions.x != 0.0 {
            revolutions = Some(if is_linear {
                HermiteCurve::straight(change.revolutions)
            } else {
                HermiteCurve { change: change.revolutions, ..whole }
            });
            // The revolutions have taken the part of the tangents that is about the bone.
            start_tangent.x = 0.0;
            end_tangent.x = 0.0;
        }

        let stops_at_both_keys = start_tangent == DVec3::ZERO && end_tangent == DVec3::ZERO;
        let path = if is_linear || stops_at_both_keys {
            let (axis, angle) = change.short_way.normalize_and_length();
            RotationPath::Arc { axis, angle, is_linear }
        } else {
            // A cubic Bézier curve's inner points are a third of a tangent from its ends.
            let end = from_scaled_axis(change.short_way);
            let after_start = from_scaled_axis(start_tangent / 3.0);
            let before_end = end * from_scaled_axis(end_tangent / -3.0);
            RotationPath::Bezier { after_start, before_end, end }
        };
        Self { start: change.start, end_degrees: change.end_degrees, path, revolutions }
    }

    /// The angles at `t`, given `progress`, which is [`path`](Self::path) at `t`.
    #[inline(always)]
    fn degrees(&self, progress: DQuat, t: f64) -> Vec3 {
        let mut rotation = self.start.rotation * progress;
        let mut twist = self.start.twist;
        if let Some(revolutions) = &self.revolutions {
            let radians = revolutions.at(t).x;
            rotation *= from_axis_angle(DVec3::X, radians);
            twist += radians.to_degrees();
        }
        // Of all the angles that give this rotation, take those nearest to a plain blend of the keys'.
        let blended = self.start.degrees.lerp(self.end_degrees, t as f32);
        with_twist_of(nearest_euler(rotation, blended), twist, progress)
    }
}

/// A path through rotations that starts at the identity.
enum RotationPath {
    /// `angle` radians about one axis, at an even speed or else from rest to rest.
    Arc { axis: DVec3, angle: f64, is_linear: bool },
    /// A cubic Bézier curve on the sphere.
    Bezier { after_start: DQuat, before_end: DQuat, end: DQuat },
}

impl RotationPath {
    #[inline(always)]
    fn at(&self, t: f64) -> DQuat {
        match *self {
            Self::Arc { axis, angle, is_linear } => {
                from_axis_angle(axis, angle * if is_linear { t } else { smoothstep(t) })
            }
            // De Casteljau's construction, with a slerp for each blend.
            Self::Bezier { after_start, before_end, end } => {
                let first = slerp(DQuat::IDENTITY, after_start, t);
                let middle = slerp(after_start, before_end, t);
                let last = slerp(before_end, end, t);
                slerp(slerp(first, middle, t), slerp(middle, last, t), t)
            }
        }
    }
}
