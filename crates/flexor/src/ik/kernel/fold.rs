//! A limb of any number of segments, whose joints all fold together, and the settings that reshape
//! it without moving its end. Everything is in limb space.
//!
//! Each joint's bend is the vector `g = axis * tan(bend / 2)`, a Rodrigues vector. Scaling it
//! changes the angle and keeps the axis, 0 is exactly straight, and no finite value passes through
//! shut.
//!
//! While a leg is open, folding all its joints brings the end steadily nearer, and a [`search`]
//! finds how far. In a *deep* fold that fails: closing one joint can take the end away again, so the
//! amount that a search finds would jump. There the leg moves by [`step_joints`] instead.

use super::bend_plane::MeasuredBend;
use super::segment::{JointStep, NEGLIGIBLE_LENGTH, Segment, end_of, rotate_all, swing_between};
use crate::wide::{Lane, LaneMask, Q, V3};

/// A straight joint folds as if it had at least this bend: `tan(20 degrees / 2)`.
const MIN_FOLD_RATE: f32 = 0.176_327;

/// No joint is folded past this bend: `tan(175 degrees / 2)`.
const MAX_BEND: f32 = 22.9;

/// A curve whose sharpest `tan(bend / 2)` is below this has no direction of its own.
const SLIGHT_CURVE: f32 = 0.01;

/// What a pitch of 1 stands for. A shift of exactly 1 would straighten a joint, and could not be
/// undone.
const MAX_PITCH_SHIFT: f32 = 0.9;

/// By how many times themselves a pitch may deepen the bends, to restore the end's distance.
const MAX_PITCH_GROWTH: f32 = 30.0;

/// A search walks outward in this many steps, and then halves the step that crossed the target.
const SEARCH_STEPS: usize = 12;
const BISECTIONS: usize = 9;

/// A leg is deeply folded once a joint has this bend, `tan(125 degrees / 2)`, or once its end is
/// within this share of its length from its first joint.
const DEEP_BEND: f32 = 1.921;
const DEEP_SPAN: f32 = 0.3;

/// Steps and the search hand over to each other within this share of those depths.
const DEEP_FADE: f32 = 0.25;

/// A leg that is still deep after its steps is opened by the search, in full if its end has this
/// share of its length to go.
const FORCED_OPENING: f32 = 0.05;

/// The most steps in a deep fold, and the share of the leg's length that they may leave to go.
const DEEP_STEPS: usize = 24;
const STEP_TOLERANCE: f32 = 2e-7;

/// One step changes a bend by at most this share of itself. A closing joint counts as bent by
/// [`MIN_STEPPED_BEND`] more, so that a straight one can start.
const MAX_STEP: f32 = 0.5;
const MIN_STEPPED_BEND: f32 = 0.5;

/// A leg stops closing as a radian of fold brings its end nearer by less than this share of its
/// length. Beyond there a small move of the goal would need a large turn.
const MIN_CLOSING_RATE: f32 = 0.08;

/// Opening joints keep their proportions while the leverage of those that hinder is below the first
/// of these shares of that of those that help. From the second, each moves only as much as it
/// helps.
const HINDRANCE: [f32; 2] = [0.6, 0.9];

/// Which way joints bend when the end must come nearer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Folding {
    /// Each about its hinge, as in a leg or a finger.
    Hinged,
    /// Each further the way that it bends already, as in a spine or a tail.
    Curved,
}

/// Brings the end of any number of segments as near as it can get to `target`, by folding every
/// joint together and then taking the shortest swing. Returns the unit direction of the new end.
///
/// With hinge `h` at each joint, one number `k` folds the leg: each bend becomes `k * g` up to 1,
/// and `g + (k - 1) * m * h` beyond, where `m` is the largest of `g.h`, the rest pose's `g.h` and
/// `tan(10 degrees)`. Deeply folded hinges close no further than brings the end nearer, and as they
/// open, one that would bring it nearer waits for the others. An end within `tolerance` of the
/// target is left exactly alone.
#[inline(never)]
pub fn fold<L: Lane>(
    segments: &mut [Segment<L>],
    folding: Folding,
    target: V3<L>,
    tolerance: L,
) -> V3<L> {
    L::enabled(
        target.token(),
        #[inline(always)]
        || {
            // 1. Measure the limb as it is.
            let old_end = end_of(segments);
            let distance = target.length();
            let negligible = segments[0].vector.length() * NEGLIGIBLE_LENGTH;
            let old_direction = old_end.normalize_or(negligible, segments[0].vector.normalize());

            // 2. Fold or unfold it along its old line, until the end is as far out as the target.
            //    The search's amount is |k - 1|.
            let folds = tolerance.lt((distance - old_end.length()).abs());
            if segments.len() > 1 && folds.any() {
                let opens = old_end.length().lt(distance);
                let max_amount = set_fold_slopes(segments, folding, opens);
                let amount = match folding {
                    Folding::Hinged => fold_hinges(segments, distance, folds, opens, max_amount),
                    Folding::Curved => search(segments, distance, opens, max_amount, MAX_BEND).0,
                };
                apply_bends(segments, amount, folds, old_direction);
            }

            // 3. Swing that line onto the target.
            let direction = target.normalize_or(negligible, old_direction);
            let hinge = segments[0].hinge;
            rotate_all(
                segments,
                swing_between(old_direction, direction, hinge, distance, tolerance),
            );
            direction
        },
    )
}

/// Sets how each joint's bend changes with the amount of fold: toward straight in the lanes where
/// the limb `opens`, and deeper in the others. Returns the amount at which a closing joint could
/// first reach [`MAX_BEND`].
#[inline(always)]
fn set_fold_slopes<L: Lane>(segments: &mut [Segment<L>], folding: Folding, opens: L::Mask) -> L {
    let sharpest = measure_bends(segments);
    let straightness = (sharpest * (1.0 / SLIGHT_CURVE)).smoothstep().one_minus();
    let mut max_amount = sharpest.constant(1e6);
    for segment in above_joints(segments) {
        let hinge = segment.hinge.reject(segment.vector.normalize()).normalize();
        let closing_slope = match folding {
            Folding::Hinged => {
                hinge * segment.bend.dot(hinge).max(segment.rest_bend).at_least(MIN_FOLD_RATE)
            }
            Folding::Curved => segment.bend + hinge * (straightness * SLIGHT_CURVE),
        };
        let room = (-segment.bend.length() + MAX_BEND).at_least(0.0);
        max_amount = max_amount.min(room / closing_slope.length().at_least(1e-9));
        segment.bend_origin = segment.bend;
        segment.bend_slope = V3::select(opens, -segment.bend, closing_slope);
    }
    max_amount
}

/// Finds the bends of hinges that put the end at `distance`, in the given lanes. Returns the amount
/// for [`apply_bends`].
#[inline(always)]
fn fold_hinges<L: Lane>(
    segments: &mut [Segment<L>],
    distance: L,
    lanes: L::Mask,
    opens: L::Mask,
    mut max_amount: L,
) -> L {
    let zero = distance.constant(0.0);
    let one = distance.constant(1.0);
    let mut length = zero;
    for segment in segments.iter() {
        length = length + segment.vector.length();
    }

    // 1. A leg that opens steps out of a deep fold, unless it reaches the distance first.
    let mut searched_share = one;
    let span = end_of(segments).length();
    let starts_deep = lanes & opens & depth(segments, span, length).above(1.0 - DEEP_FADE);
    if starts_deep.any() {
        step_joints(segments, distance, length, starts_deep, opens);
        let span = end_distance_at(segments, zero);
        let too_deep = ((depth(segments, span, length) - 1.0) * (1.0 / DEEP_FADE)).smoothstep();
        let forced = ((distance - span) / (length * FORCED_OPENING)).smoothstep();
        searched_share = L::select(starts_deep, too_deep.one_minus().max(forced), one);
    }

    // 2. Search where the leg is not deep.
    for segment in above_joints(segments) {
        // The bend along the slope is `(origin + amount * slope) . slope / |slope|`.
        let rate = segment.bend_slope.length().at_least(1e-9);
        let room = -segment.bend_origin.dot(segment.bend_slope) / rate + DEEP_BEND;
        max_amount = max_amount.min(room.at_least(0.0) / rate);
    }
    let searched_distance = L::select(opens, distance, distance.max(length * DEEP_SPAN));
    let (amount, found) = search(segments, searched_distance, opens, max_amount, DEEP_BEND);
    let amount = amount * searched_share;

    // 3. A leg that closes steps on from there into a deep fold.
    let ends_deep = lanes & !opens & (!found | distance.lt(searched_distance));
    if ends_deep.any() {
        for segment in above_joints(segments) {
            let searched = segment.bend_origin + segment.bend_slope * amount;
            segment.bend_origin = V3::select(ends_deep, searched, segment.bend_origin);
        }
        step_joints(segments, distance, length, ends_deep, opens);
    }
    L::select(ends_deep, zero, amount)
}

/// How far a leg with the bends `bend_origin` is folded, given the distance to its end. It is deep
/// from 1.
#[inline(always)]
fn depth<L: Lane>(segments: &mut [Segment<L>], span: L, length: L) -> L {
    let mut sharpest_squared = span.constant(0.0);
    for segment in above_joints(segments) {
        sharpest_squared = sharpest_squared.max(segment.bend_origin.length_squared());
    }
    let by_span = -span / (length * DEEP_SPAN) + 2.0;
    (sharpest_squared.sqrt() * (1.0 / DEEP_BEND)).max(by_span)
}

/// In the given lanes, moves each `bend_origin` along its slope until the end is at `distance`, or
/// until a leg that `opens` is no longer deep.
///
/// Each step is like Newton's, on half the end's squared distance, and is continuous in the pose
/// and the distance. So the result is too.
#[inline(never)]
fn step_joints<L: Lane>(
    segments: &mut [Segment<L>],
    distance: L,
    length: L,
    lanes: L::Mask,
    opens: L::Mask,
) {
    L::enabled(
        distance.token(),
        #[inline(always)]
        || {
            let one = distance.constant(1.0);
            let sign = L::select(opens, one, -one);
            let mut closing_pace = one;
            for _ in 0..DEEP_STEPS {
                let end = end_at(segments, distance.constant(0.0));
                let span = end.length();
                let deepness = (depth(segments, span, length) - 1.0) * (1.0 / DEEP_FADE) + 1.0;
                let pace = L::select(opens, deepness.smoothstep(), closing_pace);
                let to_go = (distance - span) * sign;
                let moves = lanes & (length * STEP_TOLERANCE).lt(to_go) & pace.above(0.0);
                if !moves.any() {
                    break;
                }

                // 1. Share the step among the joints.
                measure_steps(segments, end, sign, opens);
                let shares = StepShares::of(segments, opens);
                let StepEffect { rate, curvature, turn } = shares.effect(segments);

                // 2. Slow a leg whose closing gains little. The pace never rises again, or a leg on
                //    the brink would run on from it.
                let min_rate = (turn * span * length * MIN_CLOSING_RATE).at_least(1e-30);
                closing_pace = closing_pace.min((rate / min_rate).smoothstep());
                let pace = L::select(opens, pace, closing_pace);

                // 3. Size the step so that it cannot pass the distance. A size `s` gains at most
                //    `rate s + growth s²`, since a joint's spin can double as it opens. One over
                //    `rate / curvature` could pass the nearest or the furthest that the end can get.
                let remaining = to_go.at_least(0.0) * (distance + span) * 0.5;
                let growth = rate + curvature * 2.0;
                let root = (rate * rate + growth * remaining * 4.0).sqrt();
                let size =
                    (remaining * 2.0 / (rate + root)).min(rate / curvature).at_most(1.0) * pace;

                // 4. Take it.
                for segment in above_joints(segments) {
                    let amount = shares.amount(segment.step) * size;
                    let bend = segment.bend_origin + segment.bend_slope * amount;
                    segment.bend_origin = V3::select(moves, bend, segment.bend_origin);
                    segment.bend_slope = V3::select(moves & opens, -bend, segment.bend_slope);
                }
            }
        },
    );
}

/// Fills in each joint's `step`. `sign` is 1 for a leg that opens, and -1 for one that closes.
///
/// A bend `g` that changes by `s` spins its joint by `w = 2 (s + g × s) / (1 + g²)`. For a joint at
/// `p`, that changes half the squared distance of the end `e` by `w . (e × p)`.
#[inline(always)]
fn measure_steps<L: Lane>(segments: &mut [Segment<L>], end: V3<L>, sign: L, opens: L::Mask) {
    let one = sign.constant(1.0);
    let mut from_above = Q::identity(sign.token());
    let mut joint = V3::splat(sign.token(), glam::Vec3::ZERO);
    for segment in above_joints(segments) {
        joint = joint + from_above * segment.vector;
        let bend = segment.bend_origin;
        let slope = segment.bend_slope;
        let spin = (slope + bend.cross(slope)) * ((bend.length_squared() + 1.0).recip() * 2.0);
        let room = (-bend.length() + MAX_BEND).at_least(0.0);
        let closing = ((bend.length() + MIN_STEPPED_BEND) * MAX_STEP).min(room);
        segment.step = JointStep {
            max_amount: L::select(opens, one * MAX_STEP, closing / slope.length().at_least(1e-9)),
            spin: spin.length(),
            leverage: (from_above * spin).dot(end.cross(joint)) * sign,
            from_top: joint.length(),
            to_end: (end - joint).length(),
        };
        from_above = (from_above * Q::new(bend, one) * Q::new(-segment.bend, one)).normalize();
    }
}

/// How the longest step is shared among the joints.
#[derive(Clone, Copy)]
struct StepShares<L> {
    /// From 0, where all take the `common_amount`, to 1, where each moves by how much it can gain.
    selectivity: L,
    common_amount: L,
    /// The most that one joint can gain in the step.
    best_gain: L,
}

impl<L: Lane> StepShares<L> {
    #[inline(always)]
    fn of(segments: &mut [Segment<L>], opens: L::Mask) -> Self {
        let mut common_amount = segments[0].step.max_amount;
        let mut best_gain = common_amount.constant(f32::MIN_POSITIVE);
        let mut help = best_gain;
        let mut hindrance = best_gain.constant(0.0);
        for segment in above_joints(segments) {
            let JointStep { max_amount, leverage, .. } = segment.step;
            common_amount = common_amount.min(max_amount);
            best_gain = best_gain.max(leverage * max_amount);
            help = help + leverage.at_least(0.0);
            hindrance = hindrance + (-leverage).at_least(0.0);
        }
        let [low, high] = HINDRANCE;
        let hindered = ((hindrance / help).at_most(high) - low) * (1.0 / (high - low));
        // A leg that closes just stops where its end is nearest.
        let selectivity = L::select(opens, hindered.smoothstep(), hindered.constant(0.0));
        Self { selectivity, common_amount, best_gain }
    }

    #[inline(always)]
    fn amount(self, step: JointStep<L>) -> L {
        let gain = step.leverage.at_least(0.0) * step.max_amount;
        self.common_amount.lerp(step.max_amount * (gain / self.best_gain), self.selectivity)
    }

    #[inline(always)]
    fn effect(self, segments: &mut [Segment<L>]) -> StepEffect<L> {
        let mut rate = self.best_gain.constant(0.0);
        let mut curvature = rate.constant(1e-20);
        let mut turn = curvature;
        // A joint at `p` and one at `q` below it add at most `|p| |e - q|` to the second derivative,
        // for each radian of both.
        let mut swept_above = rate;
        for segment in above_joints(segments) {
            let amount = self.amount(segment.step);
            let angle = amount * segment.step.spin;
            let swept = angle * segment.step.from_top;
            rate = rate + amount * segment.step.leverage;
            curvature = curvature + (swept + swept_above * 2.0) * angle * segment.step.to_end;
            turn = turn.max(angle);
            swept_above = swept_above + swept;
        }
        StepEffect { rate: rate.at_least(f32::MIN_POSITIVE), curvature, turn }
    }
}

/// What the longest step does to half the end's squared distance.
struct StepEffect<L> {
    /// The gain, to first order.
    rate: L,
    /// A bound on the second derivative.
    curvature: L,
    /// The most radians that any joint turns.
    turn: L,
}

/// Shares the swing toward `target` among all the joints, so that a [`fold`] after it gives a curve
/// and not a rigid lean.
#[inline(always)]
pub fn spread<L: Lane>(segments: &mut [Segment<L>], target: V3<L>, tolerance: L) {
    let negligible = segments[0].vector.length() * NEGLIGIBLE_LENGTH;
    let from = end_of(segments).normalize_or(negligible, segments[0].vector.normalize());
    let to = target.normalize_or(negligible, from);
    let swing = swing_between(from, to, segments[0].hinge, target.length(), tolerance);
    // Rotating n equal segments by w, 2w, ... nw swings the end by their mean, w (n + 1) / 2.
    let share = swing.partial(tolerance.constant(2.0 / (segments.len() + 1) as f32));
    let mut rotation = share;
    for segment in segments {
        segment.rotate_by(rotation);
        rotation = share * rotation;
    }
}

/// Shifts the fold toward the first inner joint (up to 1) or the second (down to -1). The end stays
/// where it is, and `-amount` undoes it.
#[inline(always)]
pub fn pitch<L: Lane>(segments: &mut [Segment<L>], amount: L) {
    let pitches = amount.abs().above(0.0);
    if segments.len() >= 3 && pitches.any() {
        pitch_lanes(segments, amount, pitches);
    }
}

#[inline(never)]
fn pitch_lanes<L: Lane>(segments: &mut [Segment<L>], amount: L, pitches: L::Mask) {
    L::enabled(
        amount.token(),
        #[inline(always)]
        || {
            let end = end_of(segments);
            let distance = end.length();

            // 1. Scale the bends by 1 + shift and 1 - shift alternately.
            measure_bends(segments);
            let mut shift = amount * MAX_PITCH_SHIFT;
            for segment in above_joints(segments) {
                segment.bend_origin = segment.bend * (shift + 1.0);
                shift = -shift;
            }

            // 2. Scale them all by the one factor that restores the end's distance.
            let opens = end_distance_at(segments, distance.constant(0.0)).lt(distance);
            for segment in above_joints(segments) {
                segment.bend_slope = V3::select(opens, -segment.bend_origin, segment.bend_origin);
            }
            let max_growth = distance.constant(MAX_PITCH_GROWTH);
            let (growth, restored) =
                search(segments, distance, opens, max_growth, MAX_PITCH_GROWTH - 1.0);
            apply_bends(segments, growth, pitches & restored, end.normalize());
        },
    );
}

/// Rotates all but the first segment about the line from the second joint to the end, in radians.
#[inline(always)]
pub fn bow<L: Lane>(segments: &mut [Segment<L>], angle: L) {
    if let [_, lower @ ..] = segments {
        rotate_about_chord(lower, angle);
    }
}

/// Rotates all but the last segment about the line from the first joint to the last inner one, in
/// radians.
#[inline(always)]
pub fn twist<L: Lane>(segments: &mut [Segment<L>], angle: L) {
    rotate_about_chord(above_joints(segments), angle);
}

/// Rotates a run of segments about the line between its two ends, so that neither end moves.
#[inline(always)]
fn rotate_about_chord<L: Lane>(segments: &mut [Segment<L>], angle: L) {
    if !segments.is_empty() && angle.abs().above(0.0).any() {
        let first = segments[0].vector;
        let negligible = first.length() * NEGLIGIBLE_LENGTH;
        let chord = end_of(segments).normalize_or(negligible, first.normalize());
        rotate_all(segments, Q::from_axis_angle(chord, angle));
    }
}

/// The segments that have a joint at their far end: all but the last.
#[inline(always)]
fn above_joints<L: Lane>(segments: &mut [Segment<L>]) -> &mut [Segment<L>] {
    let count = segments.len().saturating_sub(1);
    &mut segments[..count]
}

/// Fills in each joint's `bend`, and returns the length of the largest.
#[inline(always)]
fn measure_bends<L: Lane>(segments: &mut [Segment<L>]) -> L {
    let mut sharpest = segments[0].rest_bend.constant(0.0);
    for index in 1..segments.len() {
        let lower_direction = segments[index].vector.normalize();
        let upper = &mut segments[index - 1];
        let bend = MeasuredBend::between(upper.vector.normalize(), lower_direction, upper.hinge);
        let half_tan = bend.half_sin / bend.half_cos.at_least(1e-4);
        upper.bend = bend.axis * half_tan;
        sharpest = sharpest.max(half_tan);
    }
    sharpest
}

/// Rotates a vector by the quaternion `(g, 1)`: `v + 2 (g × v + g × (g × v)) / (1 + g²)`.
#[inline(always)]
fn rotated_by_bend<L: Lane>(bend: V3<L>, vector: V3<L>) -> V3<L> {
    let across = bend.cross(vector);
    vector + (across + bend.cross(across)) * ((bend.length_squared() + 1.0).recip() * 2.0)
}

#[inline(always)]
fn end_distance_at<L: Lane>(segments: &[Segment<L>], amount: L) -> L {
    end_at(segments, amount).length()
}

/// Where the end would be with every bend at `bend_origin + amount * bend_slope`. From the end
/// upward, each joint undoes its present bend and makes the new one.
#[inline(always)]
fn end_at<L: Lane>(segments: &[Segment<L>], amount: L) -> V3<L> {
    let last = segments.len() - 1;
    let mut joint_to_end = segments[last].vector;
    for segment in segments[..last].iter().rev() {
        let straightened = rotated_by_bend(-segment.bend, joint_to_end);
        let new_bend = segment.bend_origin + segment.bend_slope * amount;
        joint_to_end = segment.vector + rotated_by_bend(new_bend, straightened);
    }
    joint_to_end
}

/// One amount that a [`search`] has tried.
#[derive(Clone, Copy)]
struct FoldTrial<L> {
    amount: L,
    /// How far the end has still to travel. It is negative once the end has passed the target.
    remaining: L,
}

impl<L: Lane> FoldTrial<L> {
    /// `sign` is 1 for a limb that closes, and -1 for one that opens.
    #[inline(always)]
    fn at(segments: &[Segment<L>], amount: L, distance: L, sign: L) -> Self {
        Self { amount, remaining: (end_distance_at(segments, amount) - distance) * sign }
    }

    #[inline(always)]
    fn select(mask: L::Mask, if_true: Self, if_false: Self) -> Self {
        Self {
            amount: L::select(mask, if_true.amount, if_false.amount),
            remaining: L::select(mask, if_true.remaining, if_false.remaining),
        }
    }
}

/// The least amount that puts the end at `distance`, and the lanes that have one. The others get
/// the amount that comes nearest.
///
/// A limb that `opens` is straight at 1. One that closes may go up to `max_amount`. The amount is
/// then like a tangent, so `bias` packs the steps toward 0 to make them about even in angle.
#[inline(always)]
fn search<L: Lane>(
    segments: &[Segment<L>],
    distance: L,
    opens: L::Mask,
    max_amount: L,
    bias: f32,
) -> (L, L::Mask) {
    let zero = distance.constant(0.0);
    let one = distance.constant(1.0);
    let sign = L::select(opens, -one, one);

    // 1. Walk outward until `short` and `past` bracket the first crossing.
    let mut short = FoldTrial::at(segments, zero, distance, sign);
    let mut past = short;
    let mut nearest = short;
    let mut found = short.remaining.le(zero);
    for step in 1..=SEARCH_STEPS {
        let fraction = step as f32 / SEARCH_STEPS as f32;
        let closing = max_amount * (fraction / (1.0 + (1.0 - fraction) * bias));
        let amount = L::select(opens, one * fraction, closing);
        let trial = FoldTrial::at(segments, amount, distance, sign);
        let crosses = trial.remaining.le(zero);
        past = FoldTrial::select(!found, trial, past);
        short = FoldTrial::select(!found & !crosses, trial, short);
        nearest = FoldTrial::select(trial.remaining.lt(nearest.remaining), trial, nearest);
        found = found | crosses;
        if found.all() {
            break;
        }
    }

    // 2. Halve the bracket.
    for _ in 0..BISECTIONS {
        let trial = FoldTrial::at(segments, (short.amount + past.amount) * 0.5, distance, sign);
        let crosses = trial.remaining.le(zero);
        past = FoldTrial::select(crosses, trial, past);
        short = FoldTrial::select(crosses, short, trial);
    }

    // 3. Interpolate linearly within what is left of it.
    let width = (short.remaining - past.remaining).at_least(f32::MIN_POSITIVE);
    let fraction = (short.remaining / width).at_least(0.0).at_most(1.0);
    let unreached = L::select(opens, one, nearest.amount);
    (L::select(found, short.amount.lerp(past.amount, fraction), unreached), found)
}

/// In the given lanes, gives each joint the bend `bend_origin + amount * bend_slope`, and then
/// rotates the end back onto the line along `direction`.
#[inline(always)]
fn apply_bends<L: Lane>(segments: &mut [Segment<L>], amount: L, lanes: L::Mask, direction: V3<L>) {
    let identity = Q::identity(amount.token());
    let one = amount.constant(1.0);
    let mut from_above = identity;
    for segment in segments.iter_mut() {
        let new_bend = Q::new(segment.bend_origin + segment.bend_slope * amount, one);
        let change = new_bend * Q::new(-segment.bend, one);
        segment.rotate_by(Q::select(lanes, from_above, identity));
        from_above = (from_above * change).normalize();
    }
    let first = segments[0];
    let negligible = first.vector.length() * NEGLIGIBLE_LENGTH;
    let folded_direction = end_of(segments).normalize_or(negligible, direction);
    let back_onto_line = Q::shortest_arc(folded_direction, direction, first.hinge);
    rotate_all(segments, Q::select(lanes, back_onto_line, identity));
}
