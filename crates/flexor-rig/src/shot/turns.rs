//! Which way round a rotation goes from one key to the next.
//!
//! Two orientations alone give only the short way, and Euler channels add whole revolutions about the
//! bone. Any other way is kept on the later key, as a [`LongTurn`]. Every vector here is an axis times
//! radians, in the axes that the rotation's channels turn from.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI, TAU};

use flexor::Vec3;
use flexor::glam::{DQuat, DVec3};

use super::time::KeyTime;
use super::track::{Keyframe, LongTurn, find_key};
use crate::Ease;
use crate::rotation::{EulerRotation, from_euler, from_scaled_axis, scaled_axis, smoothstep};
use crate::values::{ComponentChannels, RotationSlot};

/// Within 60 degrees of whole revolutions, a rotation does not show their axis. This is the sine of half.
const NEARLY_WHOLE: f64 = 0.5;
/// Two turns that differ by fewer radians than this are the same.
const SAME_WAY: f64 = 1e-3;
/// A turn is a twist if its axis has this cosine with the bone.
const ALONG_THE_BONE: f64 = 0.9;
/// How many spans back a revolution is looked for.
const RECENT_SPANS: usize = 16;
/// Typed Euler angles are followed in steps of at most this many degrees, and in this many at most.
const TYPED_STEP_DEGREES: f32 = 45.0;
const MOST_TYPED_STEPS: f32 = 1000.0;

/// A way from one orientation to another.
#[derive(Clone, Copy)]
pub(crate) struct Turn {
    vector: DVec3,
    /// The rotation that it makes. Its sign tells an odd number of revolutions from an even one.
    rotation: DQuat,
    /// Whether all of it was made about one axis.
    has_one_axis: bool,
}

impl Turn {
    fn new(vector: DVec3) -> Self {
        Self { vector, rotation: from_scaled_axis(vector), has_one_axis: true }
    }

    /// The way that Euler channels give by themselves.
    pub(crate) fn usual(from: Vec3, to: Vec3) -> Self {
        let start = EulerRotation::new(from);
        let end = EulerRotation::new(to);
        let short_way = scaled_axis(end.rotation * start.rotation.inverse());
        let revolutions = start.rotation * DVec3::X * TAU * start.whole_turns_to(&end);
        Self::new(revolutions).summed_with(Self::new(short_way))
    }

    /// The short way, whatever revolutions the channels hold.
    fn short(from: Vec3, to: Vec3) -> Self {
        Self::new(scaled_axis(from_euler(to) * from_euler(from).inverse()))
    }

    /// The way that a number takes as it is dragged from one value to the other.
    pub(crate) fn typed(from: Vec3, to: Vec3) -> Self {
        let steps = ((to - from).abs().max_element() / TYPED_STEP_DEGREES).ceil();
        let steps = steps.clamp(1.0, MOST_TYPED_STEPS);
        let at = |step: u32| from.lerp(to, step as f32 / steps);
        let step = |step: u32| Self::usual(at(step), at(step + 1));
        (1..steps as u32).map(step).fold(step(0), Self::then)
    }

    /// The way that plays from one key to the next.
    pub(crate) fn between(from: &Keyframe, to: &Keyframe, slot: RotationSlot) -> Self {
        let [start, end] = ends_of(from, to, slot);
        match to.long_turn(slot) {
            Some(vector) => Self::new(vector).ending_at(start, end),
            None => Self::usual(start, end),
        }
    }

    pub(super) fn vector(self) -> DVec3 {
        self.vector
    }

    fn reversed(self) -> Self {
        Self { vector: -self.vector, rotation: self.rotation.conjugate(), ..self }
    }

    /// One turn that makes this one and then `next`.
    pub(crate) fn then(self, next: Self) -> Self {
        let sum = self.summed_with(next);
        sum.straightened(self.is_long() || next.is_long())
    }

    fn summed_with(self, next: Self) -> Self {
        let is_parallel = self.vector.cross(next.vector).length() < SAME_WAY;
        Self {
            vector: self.vector + next.vector,
            rotation: next.rotation * self.rotation,
            has_one_axis: self.has_one_axis && next.has_one_axis && is_parallel,
        }
    }

    fn is_long(self) -> bool {
        self.vector.length() > PI
    }

    /// The nearest way to this one that goes from `start` to `end`.
    fn ending_at(self, start: Vec3, end: Vec3) -> Self {
        let change = from_euler(end) * from_euler(start).inverse();
        let rotation = if change.dot(self.rotation) < 0.0 { -change } else { change };
        Self { rotation, ..self }.straightened(true)
    }

    /// The turn about one axis that makes this rotation. A somersault with a slight lean has none that
    /// is near, since the rotation that is left is only the lean. So with `stays_near` it is kept.
    fn straightened(self, stays_near: bool) -> Self {
        let (axis, sin) = self.rotation.xyz().normalize_and_length();
        let angle = 2.0 * sin.atan2(self.rotation.w);
        // A quaternion repeats after two revolutions.
        let repeats = ((self.vector.dot(axis) - angle) / (2.0 * TAU)).round();
        let about_one_axis = axis * (angle + repeats * 2.0 * TAU);
        let is_far = about_one_axis.distance(self.vector) > FRAC_PI_2;
        let is_kept = self.is_long() && (sin < NEARLY_WHOLE || (is_far && stays_near));
        if is_kept { self } else { Self { vector: about_one_axis, ..self } }
    }

    /// Makes this the way from one key to the next.
    fn store(self, from: &Keyframe, to: &mut Keyframe, slot: RotationSlot) {
        let [start, end] = ends_of(from, to, slot);
        to.turns.retain(|turn| turn.slot != slot);
        // Revolutions about the bone with a swing beside them are what the channels give by themselves.
        let tolerance = if self.has_one_axis { SAME_WAY } else { FRAC_PI_4 };
        if self.vector.distance(Self::usual(start, end).vector) > tolerance {
            to.turns.push(LongTurn { slot, degrees: self.vector.map(f64::to_degrees).as_vec3() });
        }
    }
}

fn ends_of(from: &Keyframe, to: &Keyframe, slot: RotationSlot) -> [Vec3; 2] {
    [slot.get(&from.values, &from.values.offsets), slot.get(&to.values, to.arriving_offsets())]
}

/// Adds a key or gives it new values, and returns its index. It keeps its ease unless another is given.
pub(crate) fn put_key(
    keys: &mut Vec<Keyframe>,
    frame: KeyTime,
    values: ComponentChannels,
    ease: Option<Ease>,
) -> usize {
    match find_key(keys, frame) {
        Ok(index) => {
            let key = &mut keys[index];
            key.ease = ease.unwrap_or(key.ease);
            key.set_values(values);
            index
        }
        Err(index) => {
            insert_key(keys, index, Keyframe::new(frame, ease.unwrap_or_default(), values));
            index
        }
    }
}

/// Inserts a key, and shares the long turns of the span that it falls in between the two halves.
pub(crate) fn insert_key(keys: &mut Vec<Keyframe>, index: usize, key: Keyframe) {
    keys.insert(index, Keyframe { turns: Vec::new(), ..key });
    let Some([before, key, after]) = keys.get_mut(index.wrapping_sub(1)..index.wrapping_add(2))
    else {
        return;
    };
    let start = before.frame.frames();
    let time = (key.frame.frames() - start) / (after.frame.frames() - start);
    let share = match before.ease {
        Ease::Step => 0.0,
        Ease::Linear => time,
        Ease::Smooth | Ease::Spline => smoothstep(time),
    };
    for turn in after.turns.clone() {
        let part = |share: f64, [start, end]: [Vec3; 2]| {
            Turn::new(turn.radians() * share).ending_at(start, end)
        };
        part(share, ends_of(before, key, turn.slot)).store(before, key, turn.slot);
        part(1.0 - share, ends_of(key, after, turn.slot)).store(key, after, turn.slot);
    }
}

/// Removes a key. The span that is left turns the way that its two halves did.
pub(crate) fn remove_key(keys: &mut Vec<Keyframe>, index: usize) -> Keyframe {
    let removed = keys.remove(index);
    let (earlier, later) = keys.split_at_mut(index);
    let Some(after) = later.first_mut() else { return removed };
    let Some(before) = earlier.last() else {
        after.turns.clear();
        return removed;
    };
    for slot in RotationSlot::all(&removed.values) {
        let had_long_turn = removed.long_turn(slot).or(after.long_turn(slot)).is_some();
        // An end that travels on straight lines was not turned to where it is.
        if had_long_turn || !before.values.goes_by_goal() {
            let first_half = Turn::between(before, &removed, slot);
            first_half.then(Turn::between(&removed, after, slot)).store(before, after, slot);
        }
    }
    removed
}

/// Gives `keys[index]` new values. Each of its rotations gets to its new value as `way` says, and
/// the spans on both sides take that in.
pub(crate) fn turn_key(
    keys: &mut [Keyframe],
    index: usize,
    way: fn(Vec3, Vec3) -> Turn,
    values: ComponentChannels,
) {
    let old = keys[index].clone();
    keys[index].set_values(values);
    let (earlier, rest) = keys.split_at_mut(index);
    let [key, later @ ..] = rest else { return };
    let degrees =
        |values: &ComponentChannels, slot: RotationSlot| slot.get(values, &values.offsets);
    for slot in RotationSlot::all(&old.values) {
        let from = degrees(&old.values, slot);
        let to = degrees(&key.values, slot);
        if from == to {
            continue;
        }
        let added = way(from, to);
        if let Some(before) = earlier.last() {
            Turn::between(before, &old, slot).then(added).store(before, key, slot);
        }
        if let Some(after) = later.first_mut() {
            added.reversed().then(Turn::between(&old, after, slot)).store(key, after, slot);
        }
    }
}

/// Whether the last large turn of a rotation, up to the key at or after `frame`, was a swing and not a
/// twist about the bone.
pub(crate) fn was_swung(keys: &[Keyframe], frame: KeyTime, slot: RotationSlot) -> bool {
    let count = keys.len().min(keys.partition_point(|key| key.frame < frame) + 1);
    let in_own_axes = |pair: &[Keyframe]| {
        let [start, _] = ends_of(&pair[0], &pair[1], slot);
        from_euler(start).inverse() * Turn::between(&pair[0], &pair[1], slot).vector
    };
    let mut turns = keys[..count].windows(2).rev().take(RECENT_SPANS).map(in_own_axes);
    let last = turns.find(|turn| turn.length() > FRAC_PI_4);
    last.is_some_and(|turn| turn.x.abs() < ALONG_THE_BONE * turn.length())
}

/// Has the spans beside `keys[index]` take the short way, where they would unwind whole revolutions.
///
/// A swing right round a slanting axis leaves a revolution in the twist channel. A key that is then
/// given the first pose again must not corkscrew back to it.
pub(crate) fn forget_revolutions(keys: &mut [Keyframe], index: usize, slot: RotationSlot) {
    for next in [index, index + 1] {
        let Some([before, key]) = keys.get_mut(next.wrapping_sub(1)..next + 1) else { continue };
        let [start, end] = ends_of(before, key, slot);
        if key.long_turn(slot).is_none() {
            Turn::short(start, end).store(before, key, slot);
        }
    }
}

/// Has the spans beside `keys[index]` turn as the mirror images of those beside `source`'s key there,
/// where either makes a long turn. Both are a limb's keys, or a chain's.
pub(crate) fn mirror_long_turns(keys: &mut [Keyframe], index: usize, source: &[Keyframe]) {
    let first = source.partition_point(|key| key.frame < keys[index].frame);
    for (next, source_next) in [(index, first), (index + 1, first + 1)] {
        let Some([before, key]) = keys.get_mut(next.wrapping_sub(1)..next + 1) else { continue };
        let mirrored = source.get(source_next).filter(|source| source.frame == key.frame);
        let turns = mirrored.map_or(&[][..], |source| &source.turns);
        for slot in RotationSlot::all(&key.values) {
            let [start, end] = ends_of(before, key, slot);
            match turns.iter().find(|turn| turn.slot == slot) {
                // A mirror reverses rotations about a joint's own X and Y.
                Some(turn) => Turn::new(turn.radians() * DVec3::new(-1.0, -1.0, 1.0))
                    .ending_at(start, end)
                    .store(before, key, slot),
                None if next == index => key.turns.retain(|turn| turn.slot != slot),
                None => {}
            }
        }
    }
}
