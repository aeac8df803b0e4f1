//! A limb from its channels, written once for every lane width. Lengths are in limb lengths.

use flexor::Vec3;
use flexor::ik::kernel::{self, Folding, Segment, end_of, turn_all};
use flexor::wide::{Job, Lane, Mask, Q, V3};

use super::table::{Block, Table, row};
use crate::Mix;
use crate::rig::{LimbSolver, RigLimb};
use crate::values::Setting;

/// A goal this near the end is on it. Near full reach, a miss of one rounding error would be a
/// visible bend, and the two descriptions of a key would not give the same pose.
pub(crate) const TOLERANCE: f32 = 3e-6;
/// The same for turns, in radians.
const TURN_TOLERANCE: f32 = 1e-5;
/// How far in front of the middle joint the pole is at the base pose.
const POLE_DISTANCE: f32 = 0.5;
/// How much of a foreleg's swing its shoulder blade takes.
const BLADE_SHARE: f32 = 0.35;
const RADIANS: f32 = std::f32::consts::PI / 180.0;

/// Compiles a long step as a function of its own, which keeps builds quick and a debug build's stack
/// small.
macro_rules! apart {
    ($token:expr, $step:expr) => {
        $crate::evaluate::kernel::call::<L, _>(
            $token,
            #[inline(always)]
            || $step,
        )
    };
}
pub(super) use apart;

#[inline(never)]
pub(super) fn call<L: Lane, R>(token: L::Token, step: impl FnOnce() -> R) -> R {
    L::enabled(token, step)
}

pub(crate) struct SolveLimb<'a> {
    pub(crate) limb: &'a RigLimb,
    pub(crate) table: &'a mut Table,
}

impl Job for SolveLimb<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lane>(self, token: L::Token) {
        let (count, zero) = (self.limb.segment_count(), V3::splat(token, Vec3::ZERO));
        let blank = Segment::new(zero, zero, L::splat(token, 0.0));
        // A crowd may not allocate, and most limbs are too short to be worth filling a long array.
        let segments: &mut [Segment<L>] = match count {
            ..=4 => &mut [blank; 4],
            5..=32 => &mut [blank; 32],
            _ => &mut vec![blank; count],
        };
        for numbers in self.table.blocks() {
            solve(self.limb, &mut Block::<L> { numbers, token }, &mut segments[..count]);
        }
    }
}

/// What the limb is while it is being posed.
struct Posing<'a, L: Lane> {
    limb: &'a RigLimb,
    segments: &'a mut [Segment<L>],
    /// The first joint, which only a shoulder blade moves from the origin.
    root: V3<L>,
    blade: Q<L>,
    end_frame: Q<L>,
}

/// Where the end is to go, and how.
#[derive(Clone, Copy)]
struct Aim<L: Lane> {
    point: V3<L>,
    frame: Q<L>,
    pole: V3<L>,
    pole_hold: L,
}

#[inline(always)]
fn solve<L: Lane>(limb: &RigLimb, block: &mut Block<'_, L>, segments: &mut [Segment<L>]) {
    let mut posing = Posing::at_base(limb, block, segments);
    if limb.blade.is_some() {
        let turn =
            block.rotation(row::of_joint(0, row::FRAME)).carry(euler(block.vector(row::BLADE)));
        posing.turn_blade(block, turn);
    }
    let fk_on_top = limb.mix == Mix::FkOnIk;
    if !fk_on_top {
        apart!(block.token, posing.turn_joints(block));
    }
    let mut aim = apart!(block.token, posing.aim(block));
    block.set_vector(row::OUT_TARGET, aim.point);
    block.set_vector(row::OUT_POLE, aim.pole);

    // FK on top and curl move the end after the solve. A pin holds what is seen, so it then needs
    // a second solve. This is a loop so that the solve is inlined once.
    let solves = if fk_on_top || limb.is_chain() { 2 } else { 1 };
    let mut stretch = L::splat(block.token, 1.0);
    for solve in 1..=solves {
        if solve == 2 {
            if fk_on_top {
                apart!(block.token, posing.turn_joints(block))
            } else {
                apart!(block.token, posing.curl(block))
            }
            let frame = posing.end_frame * block.rotation(row::ROLL_TURN).inverse();
            let point = posing.end() - frame * block.vector(row::ROLL_SHIFT);
            aim = Aim { point, frame, pole_hold: stretch * 0.0, ..aim };
        }
        if solve == solves {
            aim = apart!(block.token, pinned(block, aim));
        }
        if limb.foot.is_some() {
            aim.point = aim.point + aim.frame * block.vector(row::ROLL_SHIFT);
            aim.frame = aim.frame * block.rotation(row::ROLL_TURN);
        }
        if limb.blade.is_some() {
            apart!(block.token, posing.follow_with_blade(block, aim.point));
        }
        if solve == 1 || fk_on_top {
            block.set_vector(row::OUT_WANTED, aim.point);
        }
        stretch =
            stretch * apart!(block.token, posing.reach_for(aim, setting(block, Setting::Stretch)));
    }
    if limb.shape == LimbSolver::Fold {
        apart!(block.token, posing.shape_fold(block));
    }

    for (index, segment) in posing.segments.iter().enumerate() {
        block.set_rotation(row::of_joint(index, row::OUT_TURN), segment.turn);
    }
    block.set_rotation(row::OUT_END, posing.end_frame);
    block.set_rotation(row::OUT_BLADE, posing.blade);
    block.set_number(row::OUT_STRETCH, stretch);
}

#[inline(always)]
pub(super) fn setting<L: Lane>(block: &Block<'_, L>, setting: Setting) -> L {
    block.number(row::SETTINGS + setting as usize)
}

#[inline(always)]
pub(super) fn euler<L: Lane>(degrees: V3<L>) -> Q<L> {
    let [x, y, z] = degrees.to_array();
    let (sx, cx) = (x * (1.0 / 720.0)).sin_cos_turns();
    let (sy, cy) = (y * (1.0 / 720.0)).sin_cos_turns();
    let (sz, cz) = (z * (1.0 / 720.0)).sin_cos_turns();
    let (cc, cs, sc, ss) = (cz * cy, cz * sy, sz * cy, sz * sy);
    Q::new(V3::new(cc * sx - ss * cx, cs * cx + sc * sx, sc * cx - cs * sx), cc * cx + ss * sx)
}

#[inline(always)]
pub(super) fn blend<L: Lane>(from: Q<L>, to: Q<L>, fraction: L) -> Q<L> {
    let change = from.inverse() * to;
    let turns = change.vector().length_squared().above(TOLERANCE * TOLERANCE) & fraction.above(0.0);
    if !turns.any() {
        return from;
    }
    let is_whole = !fraction.below(1.0);
    let part = if is_whole.all() { to } else { from * change.part(fraction) };
    Q::select(turns, Q::select(is_whole, to, part), from)
}

#[inline(always)]
fn pinned<L: Lane>(block: &Block<'_, L>, aim: Aim<L>) -> Aim<L> {
    let weight = block.number(row::PIN_WEIGHT);
    if !weight.above(0.0).any() {
        return aim;
    }
    let frame =
        blend(aim.frame, block.rotation(row::PIN_FRAME), block.number(row::PIN_TURN_WEIGHT));
    let held = block.vector(row::PIN_POSITION) - frame * block.vector(row::PIN_PIVOT);
    Aim { point: toward(aim.point, held, weight), frame, ..aim }
}

/// Exact at both ends, however far apart they are.
#[inline(always)]
pub(super) fn toward<L: Lane>(from: V3<L>, to: V3<L>, fraction: L) -> V3<L> {
    V3::select(fraction.below(1.0), from.lerp(to, fraction), to)
}

#[inline(always)]
pub(crate) fn length_of<L: Lane>(segments: &[Segment<L>]) -> L {
    let mut length = segments[0].vector.length();
    for segment in &segments[1..] {
        length = length + segment.vector.length();
    }
    length
}

/// Where a soft limb's end goes for a goal. `softness` is a fraction of `length`.
#[inline(always)]
fn softened<L: Lane>(goal: V3<L>, length: L, softness: L) -> V3<L> {
    let distance = goal.length().at_least(1e-9);
    goal * (kernel::soften(distance, length, softness * length) / distance)
}

/// The goal that puts a soft limb's end at `end`.
#[inline(always)]
pub(crate) fn unsoftened<L: Lane>(end: V3<L>, length: L, softness: L) -> V3<L> {
    let distance = end.length().at_least(1e-9);
    end * (kernel::unsoften(distance, length, softness * length) / distance)
}

/// The line to the end, and the way that the second joint points from it, both at length 1.
#[inline(always)]
pub(crate) fn plane_of<L: Lane>(limb: &RigLimb, segments: &[Segment<L>]) -> (V3<L>, V3<L>) {
    let (first, zone) = (segments[0], segments[0].rest_bend.constant(limb.hinge_zone));
    let shut = first.hinge.cross(first.vector).normalize();
    let line = end_of(segments).normalize_or(zone.constant(1e-6), shut);
    (line, kernel::front_of([first.vector, segments[1].vector], first.hinge, zone, line))
}

/// Where the pole is when its offset is zero, from the first joint. It lies exactly in the plane, which
/// the second joint of a kinked limb does not.
#[inline(always)]
pub(crate) fn resting_pole<L: Lane>(limb: &RigLimb, segments: &[Segment<L>]) -> V3<L> {
    let ((line, front), joint) = (plane_of(limb, segments), segments[0].vector);
    line * joint.dot(line) + front * (joint.dot(front) + POLE_DISTANCE)
}

/// Brings the end as near to `target`, from the first joint, as it goes without stretching.
#[inline(always)]
fn reach<L: Lane>(limb: &RigLimb, segments: &mut [Segment<L>], target: V3<L>) {
    let tolerance = L::splat(target.token(), TOLERANCE);
    if limb.shape == LimbSolver::TwoBone {
        let (vectors, zone) =
            ([segments[0].vector, segments[1].vector], tolerance.constant(limb.hinge_zone));
        let turns = kernel::two_bone(vectors, segments[0].hinge, zone, target, tolerance);
        segments[0].turn_by(turns.swing);
        segments[1].turn_by(turns.swing * turns.bend);
        return;
    }
    let folding =
        if let LimbSolver::Chain(folding) = limb.shape { folding } else { Folding::Hinged };
    if folding == Folding::Curved {
        kernel::spread(segments, target, tolerance);
    }
    kernel::fold(segments, folding, target, tolerance);
}

/// Bends every joint of a chain by `degrees` about its own Z. `frame` gives each joint's base frame.
#[inline(always)]
pub(crate) fn curl<L: Lane>(
    segments: &mut [Segment<L>],
    degrees: L,
    frame: impl Fn(usize) -> Q<L>,
) {
    let each = Q::from_axis_angle(V3::splat(degrees.token(), Vec3::Z), degrees * RADIANS);
    let mut carried = Q::identity(degrees.token());
    for (index, segment) in segments.iter_mut().enumerate() {
        carried = carried * (segment.turn * frame(index)).carry(each);
        segment.turn_by(carried);
    }
}

impl<'a, L: Lane> Posing<'a, L> {
    #[inline(always)]
    fn at_base(limb: &'a RigLimb, block: &Block<'_, L>, segments: &'a mut [Segment<L>]) -> Self {
        let (token, count) = (block.token, limb.segment_count());
        for (index, (segment, joint)) in segments.iter_mut().zip(&limb.joints).enumerate() {
            let hinge = block.rotation(row::of_joint(index, row::FRAME))
                * V3::splat(token, joint.next_hinge);
            let vector = block.vector(row::of_joint(index, row::VECTOR));
            *segment = Segment::new(vector, hinge, L::splat(token, joint.next_bend));
        }
        let end_frame = block.rotation(row::of_joint(count, row::FRAME));
        Self {
            limb,
            segments,
            root: V3::splat(token, Vec3::ZERO),
            blade: Q::identity(token),
            end_frame,
        }
    }

    #[inline(always)]
    fn end(&self) -> V3<L> {
        self.root + end_of(self.segments)
    }

    /// FK: each joint turns in its own frame, and carries those below it.
    #[inline(always)]
    fn turn_joints(&mut self, block: &Block<'_, L>) {
        let mut carried = Q::identity(block.token);
        for (index, segment) in self.segments.iter_mut().enumerate() {
            let frame = segment.turn * block.rotation(row::of_joint(index, row::FRAME));
            carried = carried * frame.carry(euler(block.vector(row::of_joint(index, row::ROTATE))));
            segment.turn_by(carried);
        }
        let own = euler(block.vector(row::of_joint(self.segments.len(), row::ROTATE)));
        self.end_frame = carried * self.end_frame * own;
    }

    /// IK: what the goal, orient and pole ask of the limb as it stands.
    #[inline(always)]
    fn aim(&self, block: &Block<'_, L>) -> Aim<L> {
        let (length, softness) = (length_of(self.segments), setting(block, Setting::Softness));
        let (mut goal, mut pole) = (block.vector(row::GOAL) - self.root, block.vector(row::POLE));
        let mut frame = block.rotation(row::SPACE_FRAME) * euler(block.vector(row::ORIENT));
        if self.limb.mix == Mix::IkOnFk {
            let base_frame = block.rotation(row::of_joint(self.segments.len(), row::FRAME));
            goal = block.vector(row::GOAL) + unsoftened(end_of(self.segments), length, softness);
            pole = pole + self.root + resting_pole(self.limb, self.segments);
            frame = self.end_frame * base_frame.inverse() * frame;
        }
        let goal = softened(goal, length, softness);
        if self.limb.mix != Mix::Synced {
            return Aim { point: self.root + goal, frame, pole, pole_hold: length.constant(1.0) };
        }
        let path = setting(block, Setting::Path);
        let arc = end_of(self.segments) * (block.number(row::OVERREACH) + 1.0)
            - self.end_frame * block.vector(row::FK_SHIFT);
        Aim {
            point: self.root + toward(arc, goal, path),
            frame: blend(self.end_frame, frame, path),
            pole,
            pole_hold: setting(block, Setting::PoleHold),
        }
    }

    #[inline(always)]
    fn turn_blade(&mut self, block: &Block<'_, L>, turn: Q<L>) {
        let pivot = block.vector(row::BLADE_PIVOT);
        let arm = self.root - pivot;
        self.root = self.root + (turn * arm - arm);
        self.blade = turn * self.blade;
        self.end_frame = turn * self.end_frame;
        turn_all(self.segments, turn);
    }

    /// The blade takes a share of the swing that is about to be made. At a key there is none to make,
    /// since its share is already in the channels.
    #[inline(always)]
    fn follow_with_blade(&mut self, block: &Block<'_, L>, target: V3<L>) {
        let (pivot, length) = (block.vector(row::BLADE_PIVOT), length_of(self.segments));
        let distance = (target - self.root).length();
        let within_reach = self.root + (target - self.root) * (length / distance.max(length));
        let (from, to) = ((self.end() - pivot).normalize(), (within_reach - pivot).normalize());
        let swing = Q::shortest_arc(from, to, self.segments[0].hinge).to_scaled_axis();
        let share = swing * length.constant(BLADE_SHARE);
        // It never takes the shoulder so far that a target in reach is lost.
        let moved = pivot + Q::from_scaled_axis(share) * (self.root - pivot);
        let lost = ((target - moved).length() - distance).at_least(1e-9);
        let allowed = ((length - distance).at_least(0.0) * 0.9 / lost).at_most(1.0);
        let allowed = L::select(lost.above(1e-9), allowed, length.constant(1.0));
        let swings = (within_reach - self.end()).length_squared().above(TOLERANCE * TOLERANCE);
        let turn =
            Q::select(swings, Q::from_scaled_axis(share * allowed), Q::identity(block.token));
        self.turn_blade(block, turn);
    }

    /// Returns the factor by which it stretched the segments.
    #[inline(always)]
    fn reach_for(&mut self, aim: Aim<L>, stretch: L) -> L {
        let target = aim.point - self.root;
        reach(self.limb, self.segments, target);
        self.end_frame = aim.frame;
        let holds = aim.pole_hold.above(0.0);
        if !self.limb.is_chain() && holds.any() {
            let (line, front) = plane_of(self.limb, self.segments);
            let tolerance = stretch.constant(TURN_TOLERANCE);
            turn_all(
                self.segments,
                kernel::swivel(line, front, aim.pole - self.root, aim.pole_hold, tolerance),
            );
        }
        let factor = kernel::stretch_factor(target.length(), length_of(self.segments), stretch);
        let factor = L::select(factor.above(1.0 + TOLERANCE), factor, factor.constant(1.0));
        for segment in self.segments.iter_mut() {
            segment.vector = segment.vector * factor;
        }
        factor
    }

    /// This and `curl` apply after the solve, and `LimbPose::unshaped` undoes them.
    #[inline(always)]
    fn shape_fold(&mut self, block: &Block<'_, L>) {
        let outward = self.limb.outward * RADIANS;
        kernel::pitch(self.segments, setting(block, Setting::Pitch));
        kernel::bow(self.segments, setting(block, Setting::Bow) * -outward);
        kernel::twist(self.segments, setting(block, Setting::Twist) * outward);
    }

    #[inline(always)]
    fn curl(&mut self, block: &Block<'_, L>) {
        curl(
            self.segments,
            setting(block, Setting::Curl),
            #[inline(always)]
            |index| block.rotation(row::of_joint(index, row::FRAME)),
        );
    }
}
