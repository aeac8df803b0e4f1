//! The limb kernel: a limb, a folding leg or a chain from its channels, written once for every lane
//! width.
//!
//! Every point and frame is in *limb space* unless a comment says otherwise: the first joint of the
//! base pose is the origin, and the limb's length is the unit. [`solve_block`] runs these stages:
//!
//! 1. **FK.** Rotate the shoulder blade and the joints by their Euler channels. Each hinge stays on
//!    the side that it was keyed on.
//! 2. **Target.** Combine the FK end with the IK goal, as the limb's `mix` and `path` say.
//! 3. **Pin.** Blend the target toward the pin.
//! 4. **Foot roll.** Move the target as the foot rolls about its heel, ball, toe or edge.
//! 5. **Shoulder blade.** Let it take a share of the swing toward the target.
//! 6. **Solve.** Bend and swing to the target, swivel toward the pole, and stretch.
//! 7. **Shape.** Apply a folding leg's `pitch`, `bow` and `twist`, which do not move the end.
//!
//! In `fk-on-ik` the joints' FK comes after the solve, and in a chain `curl` does. Both move the end,
//! and a pin must hold what is seen, so those limbs run stages 4 to 6 once without the pin, then apply
//! FK or `curl`, and then run stages 3 to 6 from where the end now is.
//!
//! The solvers themselves are [`flexor::ik::kernel`], and `docs/limb-mathematics.md` gives the reasons
//! for these formulas.

use flexor::ik::kernel::{self, Folding, Segment, end_of, rotate_all};
use flexor::wide::{Job, Lane, LaneMask, Q, V3};
use flexor::{InstructionSet, Vec3};

use super::buckle::pass_through_straight;
use super::hinge::{HingeJoint, KeyedPlane, short_of_shut};
use super::table::{LimbTable, TableBlock, row};
use crate::description::Mix;
use crate::rig::{LimbSolver, RigLimb};
use crate::rotation::{Arithmetic, EulerFactors, InLanes, lerp_to_end};
use crate::values::{HingeValues, Setting};

/// An end this near its target is on it, and is left exactly alone. Near full reach a miss of one
/// rounding error would be a visible bend, and a key's FK and IK would not give the same pose.
pub(crate) const TOLERANCE: f32 = 3e-6;
/// The same for the swivel, in radians.
const SWIVEL_TOLERANCE: f32 = 1e-5;
/// A segment of no length is given this much along its own X, so that it has a direction.
pub(super) const SHORTEST_SEGMENT: f64 = 1e-7;
/// An end nearer than this to the first joint gives no line to swivel about.
const FOLDED_SHUT: f32 = 1e-6;
/// Lengths that are divided by are at least this.
const SMALLEST_DIVISOR: f32 = 1e-9;
/// How far in front of the second joint the pole is in the base pose.
const POLE_DISTANCE: f32 = 0.5;
/// How much of a foreleg's swing its shoulder blade takes.
const BLADE_SHARE: f32 = 0.35;
/// How much of the limb's spare reach the shoulder blade may use up.
const BLADE_REACH_SHARE: f32 = 0.9;
/// The blade follows in full if the cosine between its move and the way to the target is above this.
const BLADE_GAIN_COSINE: f32 = 0.3;
/// The sine of half of 15 degrees.
const SLIGHT_BEND: f32 = 0.13;
const RADIANS_PER_DEGREE: f32 = std::f32::consts::PI / 180.0;
/// The most segments of a usual limb, and of any that is solved on the stack.
const USUAL_SEGMENTS: usize = 4;
const STACK_SEGMENTS: usize = 32;

/// Compiles a long stage as a function of its own, with the instructions of the `L` that is in scope.
/// That keeps builds quick, and an unoptimised build's stack small.
macro_rules! outlined {
    ($token:expr, $stage:expr) => {
        $crate::evaluate::kernel::call_outlined::<L, _>(
            $token,
            #[inline(always)]
            || $stage,
        )
    };
}
#[cfg(feature = "crowd")]
pub(super) use outlined;

#[inline(never)]
pub(super) fn call_outlined<L: Lane, R>(token: L::Token, stage: impl FnOnce() -> R) -> R {
    L::enabled(token, stage)
}

/// Solves every column of a table, which must have the width of `instructions`.
pub(super) fn solve_limbs(limb: &RigLimb, table: &mut LimbTable, instructions: InstructionSet) {
    let count = limb.segment_count();
    if count > STACK_SEGMENTS && instructions.width() == 1 {
        let mut segments = std::mem::take(&mut table.long_chain);
        segments.resize(count, blank_segment(()));
        solve_blocks::<f32>(limb, table, &mut segments, ());
        table.long_chain = segments;
    } else {
        instructions.run(SolveLimbs { limb, table });
    }
}

struct SolveLimbs<'a> {
    limb: &'a RigLimb,
    table: &'a mut LimbTable,
}

impl Job for SolveLimbs<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lane>(self, token: L::Token) {
        let count = self.limb.segment_count();
        let blank = blank_segment::<L>(token);
        // Filling the longer array would cost a usual limb a good part of its solve.
        let segments: &mut [Segment<L>] = match count {
            ..=USUAL_SEGMENTS => &mut [blank; USUAL_SEGMENTS],
            _ if count <= STACK_SEGMENTS => &mut [blank; STACK_SEGMENTS],
            _ => &mut vec![blank; count],
        };
        solve_blocks(self.limb, self.table, &mut segments[..count], token);
    }
}

#[inline(always)]
fn blank_segment<L: Lane>(token: L::Token) -> Segment<L> {
    let zero = V3::splat(token, Vec3::ZERO);
    Segment::new(zero, zero, L::splat(token, 0.0))
}

/// It is never inlined, so that the kernel is compiled once for each width.
#[inline(never)]
fn solve_blocks<L: Lane>(
    limb: &RigLimb,
    table: &mut LimbTable,
    segments: &mut [Segment<L>],
    token: L::Token,
) {
    L::enabled(
        token,
        #[inline(always)]
        || {
            for numbers in table.blocks() {
                solve_block(limb, &mut TableBlock::<L> { numbers, token }, segments);
            }
        },
    );
}

/// Runs the stages that the module's documentation lists.
#[inline(always)]
fn solve_block<L: Lane>(
    limb: &RigLimb,
    block: &mut TableBlock<'_, L>,
    segments: &mut [Segment<L>],
) {
    let token = block.token;
    let mut state = LimbState::at_base(limb, block, segments);

    let is_fk_on_top = limb.mix == Mix::FkOnIk;
    if limb.blade.is_some() {
        // The blade's channels are in the first joint's frame.
        let rotation = block.base_frame(0).rotate_axis_of(euler(block.vector(row::BLADE_ROTATE)));
        state.rotate_blade(block, rotation);
    }
    if !is_fk_on_top {
        outlined!(token, state.apply_fk(block));
    }

    let mut target = outlined!(token, state.target_of_channels(block));
    block.set_vector(row::OUT_TARGET, target.position);
    block.set_vector(row::OUT_POLE, target.pole);

    // This is a loop so that the solve is compiled once.
    let passes = if is_fk_on_top || limb.is_chain() { 2 } else { 1 };
    let mut stretch = L::splat(token, 1.0);
    for pass in 1..=passes {
        if pass == 2 {
            if is_fk_on_top {
                outlined!(token, state.apply_fk(block));
            } else {
                outlined!(token, state.apply_curl(block));
            }
            target = state.target_of_present_end(block, target.pole);
        }
        if pass == passes {
            target = outlined!(token, target.pinned(block));
        }
        if limb.foot.is_some() {
            target = target.rolled(block);
        }
        if limb.blade.is_some() {
            outlined!(token, state.follow_with_blade(block, target.position));
        }
        if pass == 1 || is_fk_on_top {
            block.set_vector(row::OUT_SOLVER_TARGET, target.position);
        }
        stretch = stretch * outlined!(token, state.solve(block, target));
    }
    if limb.solver == LimbSolver::Fold {
        outlined!(token, state.shape_fold(block));
    }
    if limb.ends_at_point() {
        // With no hand or foot to orient, the end goes with the last segment.
        let end = limb.segment_count();
        state.end_frame = state.segments[end - 1].rotation * block.base_frame(end);
    }

    for (index, segment) in state.segments.iter().enumerate() {
        block.set_rotation(row::of_joint(index, row::OUT_CHANGE), segment.rotation);
    }
    block.set_rotation(row::OUT_END_FRAME, state.end_frame);
    block.set_rotation(row::OUT_BLADE_CHANGE, state.blade_change);
    block.set_number(row::OUT_STRETCH, stretch);
}

/// Where the end is to go, and how the limb is to get there.
#[derive(Clone, Copy)]
struct EndTarget<L: Lane> {
    position: V3<L>,
    frame: Q<L>,
    pole: V3<L>,
    /// How far the limb swivels toward the pole, from 0 to 1.
    pole_weight: L,
}

impl<L: Lane> EndTarget<L> {
    /// Stage 3. The pin holds the pivot, a point in the end's own frame, so it asks for the end at
    /// `pin - frame * pivot`.
    #[inline(always)]
    fn pinned(self, block: &TableBlock<'_, L>) -> Self {
        let weight = block.number(row::PIN_WEIGHT);
        if !weight.above(0.0).any() {
            return self;
        }
        let rotation_weight = block.number(row::PIN_ROTATION_WEIGHT);
        let frame = slerp(self.frame, block.rotation(row::PIN_FRAME), rotation_weight);
        let held = block.vector(row::PIN_POSITION) - frame * block.vector(row::PIN_PIVOT);
        Self { position: lerp_to_end(self.position, held, weight), frame, ..self }
    }

    /// Stage 4. The roll's shift and rotation are in the end's own frame.
    #[inline(always)]
    fn rolled(self, block: &TableBlock<'_, L>) -> Self {
        let position = self.position + self.frame * block.vector(row::ROLL_SHIFT);
        let frame = self.frame * block.rotation(row::ROLL_ROTATION);
        Self { position, frame, ..self }
    }
}

/// The limb as the stages so far have left it.
struct LimbState<'a, L: Lane> {
    limb: &'a RigLimb,
    /// Each holds its rotation from the base pose.
    segments: &'a mut [Segment<L>],
    /// Only a shoulder blade moves it from the origin.
    first_joint: V3<L>,
    /// The shoulder blade's rotation from the base pose.
    blade_change: Q<L>,
    end_frame: Q<L>,
    /// That of the second joint, once FK has been applied.
    plane: KeyedPlane<L>,
}

impl<'a, L: Lane> LimbState<'a, L> {
    #[inline(always)]
    fn at_base(
        limb: &'a RigLimb,
        block: &TableBlock<'_, L>,
        segments: &'a mut [Segment<L>],
    ) -> Self {
        let token = block.token;
        for (index, (segment, joint)) in segments.iter_mut().zip(&limb.joints).enumerate() {
            let vector = block.vector(row::of_joint(index, row::SEGMENT));
            let hinge = block.base_frame(index) * V3::splat(token, joint.next_hinge);
            *segment = Segment::new(vector, hinge, L::splat(token, joint.next_bend));
        }
        Self {
            limb,
            segments,
            first_joint: V3::splat(token, Vec3::ZERO),
            blade_change: Q::identity(token),
            end_frame: block.base_frame(limb.segment_count()),
            plane: KeyedPlane::none(token),
        }
    }

    #[inline(always)]
    fn end(&self) -> V3<L> {
        self.first_joint + end_of(self.segments)
    }

    /// In `ik-on-fk` the pole goes with FK's plane. A slight bend has none to rely on, so the keyed
    /// plane stands in, or the limb would spin as FK passed near straight.
    #[inline(always)]
    fn bend_plane(&self) -> BendPlane<L> {
        let mut hinge = self.segments[0].hinge;
        let mut hinge_zone = self.plane.weight.constant(self.limb.hinge_zone);
        if self.limb.mix == Mix::IkOnFk {
            hinge = self.plane.axis(&self.segments[0]);
            hinge_zone = hinge_zone.max(self.plane.weight * SLIGHT_BEND);
        }
        BendPlane::new(self.segments, hinge, hinge_zone)
    }

    /// Rotates the whole limb about the shoulder blade's joint.
    #[inline(always)]
    fn rotate_blade(&mut self, block: &TableBlock<'_, L>, rotation: Q<L>) {
        let from_pivot = self.first_joint - block.vector(row::BLADE_PIVOT);
        self.first_joint = self.first_joint + (rotation * from_pivot - from_pivot);
        self.blade_change = rotation * self.blade_change;
        self.end_frame = rotation * self.end_frame;
        rotate_all(self.segments, rotation);
    }

    /// Stage 1. A rotation `E` in a joint's own frame `F` is `F E F⁻¹` in limb space. Each segment
    /// takes the product of those from the first joint down to its own.
    #[inline(always)]
    fn apply_fk(&mut self, block: &TableBlock<'_, L>) {
        let mut inherited = Q::identity(block.token);
        // The segment above the joint, before it took its own FK.
        let mut upper = self.segments[0];
        for index in 0..self.segments.len() {
            let segment = self.segments[index];
            let frame = segment.rotation * block.base_frame(index);
            let in_frame = euler(block.vector(row::of_joint(index, row::ROTATE)));
            let mut own = frame.rotate_axis_of(in_frame);
            if self.limb.hinge_joints().contains(&index) {
                let channels = block.vector(row::of_joint(index, row::HINGE));
                let [_, _, slack] = channels.to_array();
                let joint = HingeJoint::new(self.limb, &upper, segment.vector);
                if slack.below(HingeValues::FREE).any() {
                    own = outlined!(block.token, joint.kept_on_side(self.limb, own, channels));
                }
                // In `fk-on-ik` the joint is bent by the key's own solve, and not by a clip.
                let rest_cos = self.limb.joints[index - 1].next_cos;
                if self.limb.mix != Mix::FkOnIk
                    && joint.may_pass_shut(own, channels, rest_cos).any()
                {
                    own =
                        outlined!(block.token, joint.kept_open(self.limb, own, channels, rest_cos));
                }
                self.plane = joint.keyed_plane(channels);
                if self.limb.solver == LimbSolver::Fold {
                    self.segments[index - 1].hinge =
                        self.plane.fold_axis(&self.segments[index - 1]);
                }
            }
            upper = segment;
            inherited = inherited * own;
            self.segments[index].rotate_by(inherited);
        }
        let in_end_frame = euler(block.vector(row::of_joint(self.segments.len(), row::ROTATE)));
        self.end_frame = inherited * self.end_frame * in_end_frame;
    }

    /// Stage 2. With `end` and `E` the end's position and frame as the limb now stands, and `O` the
    /// frame that `orient` gives:
    ///
    /// ```text
    ///            position                        frame              pole weight
    /// synced     lerp(end, soften(goal), path)   slerp(E, O, path)  pole_hold
    /// fk-on-ik   soften(goal)                    O                  1
    /// ik-on-fk   soften(unsoften(end) + goal)    E E_base⁻¹ O       1
    /// ```
    #[inline(always)]
    fn target_of_channels(&self, block: &TableBlock<'_, L>) -> EndTarget<L> {
        // `goal` and `fk_end` are measured from the first joint.
        let length = length_of(self.segments);
        let softness = block.setting(Setting::Softness);
        let mut goal = block.vector(row::GOAL) - self.first_joint;
        let mut pole = block.vector(row::POLE);
        let mut frame = block.rotation(row::SPACE_FRAME) * euler(block.vector(row::ORIENT));
        if self.limb.mix == Mix::IkOnFk {
            goal = block.vector(row::GOAL) + unsoftened(end_of(self.segments), length, softness);
            pole = pole + self.first_joint + self.bend_plane().resting_pole(self.segments);
            frame = self.end_frame * block.base_frame(self.segments.len()).inverse() * frame;
        }
        let goal = softened(goal, length, softness);
        if self.limb.mix != Mix::Synced {
            let position = self.first_joint + goal;
            return EndTarget { position, frame, pole, pole_weight: length.constant(1.0) };
        }

        // FK must ask for the same point as the goal does. So it reaches past a straight limb's end by
        // `overreach`, and takes back the foot roll that it was keyed with, which stage 4 adds again.
        let reaching = end_of(self.segments) * (block.number(row::OVERREACH) + 1.0);
        let fk_end = reaching - self.end_frame * block.vector(row::FK_ROLL_SHIFT);
        let path = block.setting(Setting::Path);
        EndTarget {
            position: self.first_joint + lerp_to_end(fk_end, goal, path),
            frame: slerp(self.end_frame, frame, path),
            pole,
            pole_weight: block.setting(Setting::PoleHold),
        }
    }

    /// The target that, once rolled, leaves the limb as it is. It starts the second pass.
    #[inline(always)]
    fn target_of_present_end(&self, block: &TableBlock<'_, L>, pole: V3<L>) -> EndTarget<L> {
        let frame = self.end_frame * block.rotation(row::ROLL_ROTATION).inverse();
        let position = self.end() - frame * block.vector(row::ROLL_SHIFT);
        EndTarget { position, frame, pole, pole_weight: L::splat(block.token, 0.0) }
    }

    /// Stage 5. The blade takes a share of the swing that the solve is about to make. At a key there is
    /// none to make, since the blade's share is already in its channels.
    #[inline(always)]
    fn follow_with_blade(&mut self, block: &TableBlock<'_, L>, target: V3<L>) {
        let pivot = block.vector(row::BLADE_PIVOT);
        let length = length_of(self.segments);
        let to_target = target - self.first_joint;
        let distance = to_target.length();
        let within_reach = self.first_joint + to_target * (length / distance.max(length));

        // The swing is about the blade's joint, as an axis times an angle.
        let from = (self.end() - pivot).normalize();
        let to = (within_reach - pivot).normalize();
        let swing = Q::shortest_arc(from, to, self.segments[0].hinge).to_scaled_axis();
        let share = swing * length.constant(BLADE_SHARE);

        // That share may take the first joint away from the target. Scale it down, so that a target in
        // reach stays in reach.
        let moved_joint = pivot + Q::from_scaled_axis(share) * (self.first_joint - pivot);
        let reach_lost = (target - moved_joint).length() - distance;
        let reach_spare = (length - distance).at_least(0.0) * BLADE_REACH_SHARE;
        let affordable = (reach_spare / reach_lost.abs().at_least(SMALLEST_DIVISOR)).at_most(1.0);
        // One that takes it toward the target costs nothing. That comes in over a few degrees, or the
        // blade of a straight leg would snap.
        let travel = (moved_joint - self.first_joint).length().at_least(SMALLEST_DIVISOR);
        let allowed = affordable.max((-reach_lost / (travel * BLADE_GAIN_COSINE)).smoothstep());

        let swings = (within_reach - self.end()).length_squared().above(TOLERANCE * TOLERANCE);
        let rotation = Q::from_scaled_axis(share * allowed);
        self.rotate_blade(block, Q::select(swings, rotation, Q::identity(block.token)));
    }

    /// Stage 6. Returns the factor by which it lengthened the segments.
    #[inline(always)]
    fn solve(&mut self, block: &TableBlock<'_, L>, target: EndTarget<L>) -> L {
        let stretch = block.setting(Setting::Stretch);
        let to_target = target.position - self.first_joint;
        self.reach(block, to_target);
        self.end_frame = target.frame;

        if !self.limb.is_chain() && target.pole_weight.above(0.0).any() {
            let BendPlane { line, front } = self.bend_plane();
            let to_pole = target.pole - self.first_joint;
            let tolerance = stretch.constant(SWIVEL_TOLERANCE);
            let swivel = kernel::swivel(line, front, to_pole, target.pole_weight, tolerance);
            rotate_all(self.segments, swivel);
        }

        let factor = kernel::stretch_factor(to_target.length(), length_of(self.segments), stretch);
        let factor = L::select(factor.above(1.0 + TOLERANCE), factor, factor.constant(1.0));
        for segment in self.segments.iter_mut() {
            segment.vector = segment.vector * factor;
        }
        factor
    }

    /// Brings the end as near to a point, measured from the first joint, as it goes without stretching.
    #[inline(always)]
    fn reach(&mut self, block: &TableBlock<'_, L>, mut to_target: V3<L>) {
        let segments = &mut *self.segments;
        let tolerance = L::splat(to_target.token(), TOLERANCE);
        let folding = match self.limb.solver {
            LimbSolver::TwoBone => {
                to_target = short_of_shut(segments, to_target);
                self.plane.open(segments, to_target.length(), tolerance);
                let vectors = [segments[0].vector, segments[1].vector];
                // A zone of 1 takes in every bend, so any that the solve deepens goes into the plane.
                let hinge = self.plane.axis(&segments[0]);
                let hinge_zone = self.plane.weight.at_least(self.limb.hinge_zone);
                let solved = kernel::two_bone(vectors, hinge, hinge_zone, to_target, tolerance);
                segments[0].rotate_by(solved.swing);
                segments[1].rotate_by(solved.swing * solved.bend);
                return;
            }
            // One segment has no joint to fold, so it only swings.
            LimbSolver::OneBone | LimbSolver::Fold => Folding::Hinged,
            LimbSolver::Chain(folding) => folding,
        };
        if folding == Folding::Curved {
            kernel::spread(segments, to_target, tolerance);
            // A drag makes one pose, which has nothing to snap from, and is best as one plain curve.
            let length = length_of(segments);
            let is_played = block.number(row::IS_DRAGGED).one_minus();
            to_target = outlined!(
                block.token,
                pass_through_straight(
                    segments,
                    to_target,
                    is_played,
                    block.number(row::PIN_WEIGHT),
                    tolerance,
                    length
                )
            );
        }
        kernel::fold(segments, folding, to_target, tolerance);
    }

    /// Stage 7. `LimbPose::unshaped` undoes it, and [`apply_curl`](Self::apply_curl) too.
    #[inline(always)]
    fn shape_fold(&mut self, block: &TableBlock<'_, L>) {
        let outward = self.limb.outward * RADIANS_PER_DEGREE;
        kernel::pitch(self.segments, block.setting(Setting::Pitch));
        kernel::bow(self.segments, block.setting(Setting::Bow) * -outward);
        kernel::twist(self.segments, block.setting(Setting::Twist) * outward);
    }

    #[inline(always)]
    fn apply_curl(&mut self, block: &TableBlock<'_, L>) {
        curl(
            self.segments,
            block.setting(Setting::Curl),
            #[inline(always)]
            |joint| block.base_frame(joint),
        );
    }
}

/// Bends every joint of a chain by `degrees` about its own Z, as FK would.
#[inline(always)]
pub(super) fn curl<L: Lane>(
    segments: &mut [Segment<L>],
    degrees: L,
    base_frame: impl Fn(usize) -> Q<L>,
) {
    let hinge = V3::splat(degrees.token(), Vec3::Z);
    let in_frame = Q::from_axis_angle(hinge, degrees * RADIANS_PER_DEGREE);
    let mut inherited = Q::identity(degrees.token());
    for (index, segment) in segments.iter_mut().enumerate() {
        let frame = segment.rotation * base_frame(index);
        inherited = inherited * frame.rotate_axis_of(in_frame);
        segment.rotate_by(inherited);
    }
}

/// The rotation that Euler degrees give.
#[inline(always)]
pub(crate) fn euler<L: Lane>(degrees: V3<L>) -> Q<L> {
    EulerFactors::new(InLanes::<L>(degrees.token()), degrees).rotation()
}

#[inline(always)]
fn slerp<L: Lane>(from: Q<L>, to: Q<L>, fraction: L) -> Q<L> {
    InLanes::<L>(fraction.token()).slerp(from, to, fraction)
}

/// The sum of the segments' lengths: the limb's full reach.
#[inline(always)]
pub(crate) fn length_of<L: Lane>(segments: &[Segment<L>]) -> L {
    let mut length = segments[0].vector.length();
    for segment in &segments[1..] {
        length = length + segment.vector.length();
    }
    length
}

/// Where a soft limb's end goes for a goal, both from the first joint. `softness` is a fraction of
/// `length`.
#[inline(always)]
fn softened<L: Lane>(goal: V3<L>, length: L, softness: L) -> V3<L> {
    let distance = goal.length().at_least(SMALLEST_DIVISOR);
    goal * (kernel::soften(distance, length, softness * length) / distance)
}

/// The inverse of [`softened`]: the goal that puts a soft limb's end at `end`.
#[inline(always)]
pub(crate) fn unsoftened<L: Lane>(end: V3<L>, length: L, softness: L) -> V3<L> {
    let distance = end.length().at_least(SMALLEST_DIVISOR);
    end * (kernel::unsoften(distance, length, softness * length) / distance)
}

/// The plane that a limb bends in, as two unit vectors at right angles.
pub(super) struct BendPlane<L: Lane> {
    /// From the first joint toward the end.
    pub(super) line: V3<L>,
    /// The way that the second joint points from that line.
    pub(super) front: V3<L>,
}

impl<L: Lane> BendPlane<L> {
    /// `hinge` decides it while the sine of half the second joint's bend is below `hinge_zone`.
    #[inline(always)]
    fn new(segments: &[Segment<L>], hinge: V3<L>, hinge_zone: L) -> Self {
        let upper = segments[0].vector;
        // As a limb folds shut, the line to its end comes to lie at right angles to the upper segment.
        let line_when_shut = hinge.cross(upper).normalize();
        let line = end_of(segments).normalize_or(hinge_zone.constant(FOLDED_SHUT), line_when_shut);
        let lower = segments[1.min(segments.len() - 1)].vector;
        let front = kernel::bend_direction_of([upper, lower], hinge, hinge_zone, line);
        Self { line, front }
    }

    /// Where the pole is when its offset is zero, from the first joint: in front of the second joint.
    /// That joint is first projected into the plane, since in a limb with a sideways kink it lies outside.
    #[inline(always)]
    fn resting_pole(&self, segments: &[Segment<L>]) -> V3<L> {
        let second_joint = segments[0].vector;
        self.line * second_joint.dot(self.line)
            + self.front * (second_joint.dot(self.front) + POLE_DISTANCE)
    }
}

#[inline(always)]
pub(super) fn bend_plane<L: Lane>(limb: &RigLimb, segments: &[Segment<L>]) -> BendPlane<L> {
    let upper = segments[0];
    BendPlane::new(segments, upper.hinge, upper.rest_bend.constant(limb.hinge_zone))
}

/// The [resting pole](BendPlane::resting_pole) of a limb in its base pose.
#[inline(always)]
pub(super) fn resting_pole<L: Lane>(limb: &RigLimb, segments: &[Segment<L>]) -> V3<L> {
    bend_plane(limb, segments).resting_pole(segments)
}
