use super::segment::{Bend, Segment, end_of, turn_all};
use super::two_bone::swing_between;
use crate::wide::{Lane, Mask, Q, V3};

/// `tan(10 degrees)`: a straight joint folds as if it had at least this bend.
const LEAST_FOLD: f32 = 0.176_327;
/// `tan(87.5 degrees)`: no joint is folded past 175 degrees.
const DEEPEST_FOLD: f32 = 22.9;
/// A pitch of exactly 1 would straighten a joint, and could not be undone.
const PITCH_RANGE: f32 = 0.9;
/// The bend below which a curve has no direction of its own, as `tan(bend / 2)`.
const SLIGHT_CURVE: f32 = 0.01;
const SEARCH_STEPS: usize = 12;
const HALVINGS: usize = 9;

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
/// With `g = axis * tan(bend / 2)` and hinge `h` at each joint, one number `k` folds the leg: `k * g`
/// up to 1, and `g + (k - 1) * m * h` beyond, where `m` is the largest of `g.h`, the rest pose's
/// `g.h` and `tan(10 degrees)`. An end within `tolerance` of the target is left exactly alone.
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
        || fold_and_swing(segments, folding, target, tolerance),
    )
}

#[inline(always)]
fn fold_and_swing<L: Lane>(
    segments: &mut [Segment<L>],
    folding: Folding,
    target: V3<L>,
    tolerance: L,
) -> V3<L> {
    let (end, distance) = (end_of(segments), target.length());
    let nearest = segments[0].vector.length() * 1e-6;
    let old_direction = end.normalize_or(nearest, segments[0].vector.normalize());
    let folds = tolerance.lt((distance - end.length()).abs());
    if segments.len() > 1 && folds.any() {
        let opens = end.length().lt(distance);
        let sharpest = measure_bends(segments);
        let unbent = (sharpest * (1.0 / SLIGHT_CURVE)).smoothstep().one_minus();
        let mut range = distance.constant(1e6);
        for segment in joints(segments) {
            let hinge = segment.hinge.reject(segment.vector.normalize()).normalize();
            let closing = match folding {
                Folding::Hinged => {
                    hinge * segment.bend.dot(hinge).max(segment.rest_bend).at_least(LEAST_FOLD)
                }
                Folding::Curved => segment.bend + hinge * (unbent * SLIGHT_CURVE),
            };
            let room = (-segment.bend.length() + DEEPEST_FOLD).at_least(0.0);
            range = range.min(room / closing.length().at_least(1e-9));
            segment.start = segment.bend;
            segment.step = V3::select(opens, -segment.bend, closing);
        }
        let (amount, _) = search(segments, distance, opens, range, DEEPEST_FOLD);
        refold(segments, amount, folds, old_direction);
    }
    let direction = target.normalize_or(nearest, old_direction);
    let swing = swing_between(old_direction, direction, segments[0].hinge, distance, tolerance);
    turn_all(segments, swing);
    direction
}

/// Shares the swing toward `target` among all the joints, so that a [`fold`] after it gives a curve
/// and not a rigid lean.
#[inline(always)]
pub fn spread<L: Lane>(segments: &mut [Segment<L>], target: V3<L>, tolerance: L) {
    let nearest = segments[0].vector.length() * 1e-6;
    let from = end_of(segments).normalize_or(nearest, segments[0].vector.normalize());
    let to = target.normalize_or(nearest, from);
    let swing = swing_between(from, to, segments[0].hinge, target.length(), tolerance);
    // Turning each of n even segments by w more than the last turns the end by w (n + 1) / 2.
    let share = swing.part(tolerance.constant(2.0 / (segments.len() + 1) as f32));
    let mut turn = share;
    for segment in segments {
        segment.turn_by(turn);
        turn = share * turn;
    }
}

/// Shifts the fold toward the first joint (up to 1) or the second (down to -1). The end stays where
/// it is, and `-amount` undoes it.
#[inline(always)]
pub fn pitch<L: Lane>(segments: &mut [Segment<L>], amount: L) {
    let pitches = amount.abs().above(0.0);
    if segments.len() >= 3 && pitches.any() {
        shift_fold(segments, amount, pitches);
    }
}

#[inline(never)]
fn shift_fold<L: Lane>(segments: &mut [Segment<L>], amount: L, pitches: L::Mask) {
    L::enabled(
        amount.token(),
        #[inline(always)]
        || shift_and_restore(segments, amount, pitches),
    );
}

#[inline(always)]
fn shift_and_restore<L: Lane>(segments: &mut [Segment<L>], amount: L, pitches: L::Mask) {
    let end = end_of(segments);
    let distance = end.length();
    measure_bends(segments);
    let mut shift = amount * PITCH_RANGE;
    for segment in joints(segments) {
        segment.start = segment.bend * (shift + 1.0);
        shift = -shift;
    }
    let opens = distance_at(segments, distance.constant(0.0)).lt(distance);
    for segment in joints(segments) {
        segment.step = V3::select(opens, -segment.start, segment.start);
    }
    let (factor, restored) = search(segments, distance, opens, distance.constant(30.0), 29.0);
    refold(segments, factor, pitches & restored, end.normalize());
}

/// Turns all but the first segment about the line from the second joint to the end, in radians.
#[inline(always)]
pub fn bow<L: Lane>(segments: &mut [Segment<L>], angle: L) {
    if let [_, lower @ ..] = segments {
        turn_about_own_line(lower, angle);
    }
}

/// Turns all but the last segment about the line from the first joint to the last, in radians.
#[inline(always)]
pub fn twist<L: Lane>(segments: &mut [Segment<L>], angle: L) {
    turn_about_own_line(joints(segments), angle);
}

#[inline(always)]
fn turn_about_own_line<L: Lane>(segments: &mut [Segment<L>], angle: L) {
    if !segments.is_empty() && angle.abs().above(0.0).any() {
        let first = segments[0].vector;
        let line = end_of(segments).normalize_or(first.length() * 1e-6, first.normalize());
        turn_all(segments, Q::from_axis_angle(line, angle));
    }
}

/// The segments that have a joint at their far end.
#[inline(always)]
fn joints<L: Lane>(segments: &mut [Segment<L>]) -> &mut [Segment<L>] {
    let count = segments.len().saturating_sub(1);
    &mut segments[..count]
}

/// Fills in each joint's `bend`, and returns the length of the largest.
#[inline(always)]
fn measure_bends<L: Lane>(segments: &mut [Segment<L>]) -> L {
    let mut sharpest = segments[0].rest_bend.constant(0.0);
    for index in 1..segments.len() {
        let (after, segment) = (segments[index].vector.normalize(), &mut segments[index - 1]);
        let bend = Bend::between(segment.vector.normalize(), after, segment.hinge);
        let tangent = bend.sin / bend.cos.at_least(1e-4);
        segment.bend = bend.axis * tangent;
        sharpest = sharpest.max(tangent);
    }
    sharpest
}

/// Turns a vector by `axis * tan(angle / 2)`.
#[inline(always)]
fn turned_by_bend<L: Lane>(bend: V3<L>, vector: V3<L>) -> V3<L> {
    let across = bend.cross(vector);
    vector + (across + bend.cross(across)) * ((bend.length_squared() + 1.0).recip() * 2.0)
}

/// How far the end is with every bend at `start + amount * step`.
#[inline(always)]
fn distance_at<L: Lane>(segments: &[Segment<L>], amount: L) -> L {
    let last = segments.len() - 1;
    let mut rest_of_leg = segments[last].vector;
    for segment in segments[..last].iter().rev() {
        let unbent = turned_by_bend(-segment.bend, rest_of_leg);
        rest_of_leg =
            segment.vector + turned_by_bend(segment.start + segment.step * amount, unbent);
    }
    rest_of_leg.length()
}

/// The least amount that gives `distance`, and whether there is one; if not, the amount that comes
/// nearest. A leg that `opens` is straight at 1. One that closes may go up to `range`, in steps that
/// `crowding` packs toward 0, so that they are about even in angle.
#[inline(always)]
fn search<L: Lane>(
    segments: &[Segment<L>],
    distance: L,
    opens: L::Mask,
    range: L,
    crowding: f32,
) -> (L, L::Mask) {
    let (zero, one) = (distance.constant(0.0), distance.constant(1.0));
    let sign = L::select(opens, -one, one);
    // Each end of the bracket is an amount and how much is still to go there.
    let mut short = (zero, (distance_at(segments, zero) - distance) * sign);
    let (mut past, mut nearest) = (short, short);
    let mut found = short.1.le(zero);
    for index in 1..=SEARCH_STEPS {
        let t = index as f32 / SEARCH_STEPS as f32;
        let closing = range * (t / (1.0 + (1.0 - t) * crowding));
        let amount = L::select(opens, one * t, closing);
        let tried = (amount, (distance_at(segments, amount) - distance) * sign);
        let crosses = tried.1.le(zero);
        past = select_pair(!found, tried, past);
        short = select_pair(!found & !crosses, tried, short);
        nearest = select_pair(tried.1.lt(nearest.1), tried, nearest);
        found = found | crosses;
        if found.all() {
            break;
        }
    }
    for _ in 0..HALVINGS {
        let amount = (short.0 + past.0) * 0.5;
        let tried = (amount, (distance_at(segments, amount) - distance) * sign);
        let crosses = tried.1.le(zero);
        past = select_pair(crosses, tried, past);
        short = select_pair(crosses, short, tried);
    }
    let fraction = (short.1 / (short.1 - past.1).at_least(f32::MIN_POSITIVE)).at_least(0.0);
    let unreached = L::select(opens, one, nearest.0);
    (L::select(found, short.0.lerp(past.0, fraction.at_most(1.0)), unreached), found)
}

#[inline(always)]
fn select_pair<L: Lane>(mask: L::Mask, if_true: (L, L), if_false: (L, L)) -> (L, L) {
    (L::select(mask, if_true.0, if_false.0), L::select(mask, if_true.1, if_false.1))
}

/// Gives each joint the bend `start + amount * step`, keeping the end along `direction`.
#[inline(always)]
fn refold<L: Lane>(segments: &mut [Segment<L>], amount: L, lanes: L::Mask, direction: V3<L>) {
    let (identity, one) = (Q::identity(amount.token()), amount.constant(1.0));
    let mut carried = identity;
    for segment in segments.iter_mut() {
        let bend = Q::new(segment.start + segment.step * amount, one) * Q::new(-segment.bend, one);
        segment.turn_by(Q::select(lanes, carried, identity));
        carried = (carried * bend).normalize();
    }
    let first = segments[0];
    let folded = end_of(segments).normalize_or(first.vector.length() * 1e-6, direction);
    turn_all(segments, Q::select(lanes, Q::shortest_arc(folded, direction, first.hinge), identity));
}
