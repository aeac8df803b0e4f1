//! One frame of grounding: find the ground, smooth it, move the body, solve the legs. Heights are
//! measured up from the animation's floor.

use glam::{Quat, Vec3};

use super::kernel::{Easing, Smoothed, slope_clearance, slope_of, soft_reach};
use super::leg::Stance;
use super::state::FootState;
use super::{Grounding, GroundingFrame, GroundingState, Hit, MOST_LEGS, Probe};
use crate::PoseWrite;
use crate::ik::mount::Space;
use crate::ik::{Goal, Outcome, Status};
use crate::wide::{Lane, Q};

/// An offset below this fraction of a leg's length, or a slope below this, is rounding.
const NEGLIGIBLE: f32 = 1e-6;

/// No foot crosses the ground faster than this many leg lengths a second.
const FASTEST_FOOT: f32 = 12.0;

/// The ground under one foot.
#[derive(Clone, Copy, Default)]
struct Ground {
    height: f32,
    slope: Vec3,
}

impl Ground {
    /// The most that travel along its slope can change its height in a frame. So much is no jump,
    /// and smoothing it would leave a foot in the air on the way down a ramp.
    fn glide(&self, stance: &Stance, easing: Easing) -> f32 {
        self.slope.length() * FASTEST_FOOT * stance.length * easing.seconds
    }
}

/// What is to be done with one foot.
#[derive(Clone, Copy, Default)]
struct Placement {
    rise: f32,
    slope: Vec3,
    /// From its sole down to the ground, once it has risen.
    clearance: f32,
}

impl Grounding {
    /// Moves the body, and returns a goal for each leg that must move. An error is the status to
    /// give, with the pose untouched.
    pub(super) fn plan(
        &self,
        pose: &mut (impl PoseWrite + ?Sized),
        stances: Option<[Stance; MOST_LEGS]>,
        state: &mut GroundingState,
        frame: GroundingFrame,
        query: impl FnMut(Probe) -> Option<Hit>,
    ) -> Result<[Option<Goal>; MOST_LEGS], Status> {
        if !(frame.elevation.is_finite() && frame.weight.is_finite()) {
            return Err(Status::InvalidGoal);
        }
        if frame.weight <= 0.0 {
            *state = GroundingState::default();
            return Err(Status::Skipped);
        }
        let (space, stances) = self.mount.space(pose).zip(stances).ok_or(Status::InvalidPose)?;
        let grounds = self.find_ground(stances, query);
        let (length, weight) = (stances[0].length, frame.weight.min(1.0));
        let easing = if state.move_to(frame.elevation, 2.0 * self.settings.max_step * length) {
            Easing::new(self.settings.smoothing, frame.seconds.max(0.0))
        } else {
            Easing::AT_ONCE
        };

        let mut feet = [Placement::default(); MOST_LEGS];
        for leg in 0..self.legs.len() {
            let foot = self.follow(leg, &stances[leg], grounds[leg], &mut state.feet[leg], easing);
            feet[leg] = Placement { rise: foot.rise * weight, slope: foot.slope * weight, ..foot };
        }
        let mut supports = [0.0; 2];
        for pair in 0..self.legs.len() / 2 {
            let under = [2 * pair, 2 * pair + 1].map(|leg| grounds[leg].unwrap_or_default());
            supports[pair] =
                support(under, &stances[2 * pair], &mut state.supports[pair], easing) * weight;
        }
        let hips = self.move_body(pose, &space, &stances, supports, &mut state.pelvis_offset);

        let goal = |leg: usize| self.goal(&stances[leg], hips[leg], feet[leg]);
        Ok(std::array::from_fn(|leg| self.legs.get(leg).and_then(|_| goal(leg))))
    }

    /// Records each leg's outcome, and returns the worst. `solve` gives `None` for one with no goal.
    pub(super) fn conclude(
        &self,
        state: &mut GroundingState,
        mut solve: impl FnMut(usize) -> Option<Outcome>,
    ) -> Outcome {
        let mut worst = Outcome::from(Status::Skipped);
        for (leg, foot) in state.feet.iter_mut().enumerate().take(self.legs.len()) {
            let unmoved = if foot.has_ground { Status::Reached } else { Status::Skipped };
            let outcome = solve(leg).unwrap_or(unmoved.into());
            foot.outcome = Some(outcome);
            let rank = |it: &Outcome| (it.status != Status::Skipped, !it.reached(), it.miss);
            if rank(&outcome) > rank(&worst) {
                worst = outcome;
            }
        }
        worst
    }

    fn find_ground(
        &self,
        stances: [Stance; MOST_LEGS],
        mut query: impl FnMut(Probe) -> Option<Hit>,
    ) -> [Option<Ground>; MOST_LEGS] {
        let (up, floor) = (self.settings.up, self.settings.floor);
        let (sin, cos) = Lane::sin_cos(self.settings.max_tilt);
        let mut grounds = [None::<Ground>; MOST_LEGS];
        for (leg, probe) in self.probes_under(stances) {
            let Some(hit) = query(probe).filter(|hit| hit.normal.is_finite()) else { continue };
            let normal = hit.normal.normalize_or(up);
            let slope = Vec3::from(slope_of(normal.into(), up.into(), sin / cos));
            let height_under =
                |point: Vec3| hit.point.dot(up) + slope.dot(hit.point - point) - floor;
            let height = height_under(stances[leg].ankle);
            let in_range = height_under(probe.origin).abs() <= 0.500_01 * probe.length;
            if in_range && grounds[leg].is_none_or(|ground| ground.height < height) {
                grounds[leg] = Some(Ground { height, slope });
            }
        }
        grounds
    }

    fn follow(
        &self,
        leg: usize,
        stance: &Stance,
        ground: Option<Ground>,
        state: &mut FootState,
        easing: Easing,
    ) -> Placement {
        let (settings, rest) = (&self.settings, &self.rest[leg]);
        state.has_ground = ground.is_some();
        let ground @ Ground { height, slope } = ground.unwrap_or_default();
        let above_floor = |point: Vec3| point.dot(settings.up) - settings.floor;
        let lift_of = |now, rest| above_floor(now) - above_floor(rest) * self.growth(leg, stance);
        let toe_lift = stance.toe.zip(rest.toe).map(|(now, rest)| lift_of(now, rest));
        let lift = lift_of(stance.ankle, rest.ankle).min(toe_lift.unwrap_or(f32::MAX)).max(0.0);
        let planted = 1.0 - (lift / (settings.swing_height * stance.length)).smoothstep();

        let slope = [0, 1, 2].map(|axis| state.slope[axis].follow(slope[axis], easing, NEGLIGIBLE));
        let slope = Vec3::from(slope) * planted;
        let glide = ground.glide(stance, easing);
        state.height.keep_up(height, -glide, glide);
        let mut rise = state.height.follow(height, easing, NEGLIGIBLE * stance.length);
        // Smoothing may use up a swinging foot's lift, but never leaves it in the ground.
        if state.has_ground {
            rise = state.height.raise_to(height - lift, easing);
        }
        let ankle_height = (above_floor(stance.ankle) - lift).max(0.0);
        let clearance = rise + lift - height;
        Placement { rise: rise + slope_clearance(slope.into(), ankle_height), slope, clearance }
    }

    /// How much larger than at rest the pose has made a leg.
    fn growth(&self, leg: usize, stance: &Stance) -> f32 {
        stance.length / self.rest[leg].length
    }

    /// Raises and pitches the body onto its supports, and returns where the hips are then.
    fn move_body(
        &self,
        pose: &mut (impl PoseWrite + ?Sized),
        space: &Space,
        stances: &[Stance; MOST_LEGS],
        supports: [f32; 2],
        offset: &mut f32,
    ) -> [Vec3; MOST_LEGS] {
        let (up, local) = (self.settings.up, pose.local(self.pelvis));
        let mut hips = stances.map(|stance| stance.hip);
        *offset = supports[0];
        if let Some(pitch) = self.body_pitch(stances, supports) {
            let pivot = space.outward.transform_point3(local.translation);
            hips = hips.map(|hip| pivot + pitch * (hip - pivot));
            let room = |leg: usize| supports[leg / 2] - (hips[leg] - stances[leg].hip).dot(up);
            *offset = (0..MOST_LEGS).map(room).fold(f32::MAX, f32::min);
            pose.set_rotation(self.pelvis, (space.turn(pitch) * local.rotation).normalize());
        } else if self.legs.len() == MOST_LEGS {
            *offset = supports[0].min(supports[1]);
        }
        if offset.abs() <= NEGLIGIBLE * stances[0].length {
            *offset = 0.0;
            return hips;
        }
        pose.set_translation(self.pelvis, local.translation + space.vector(up * *offset));
        hips.map(|hip| hip + up * *offset)
    }

    fn body_pitch(&self, stances: &[Stance; MOST_LEGS], supports: [f32; 2]) -> Option<Quat> {
        let (settings, [hind_a, hind_b, fore_a, fore_b]) = (&self.settings, stances);
        let back =
            ((fore_a.hip + fore_b.hip - hind_a.hip - hind_b.hip) * 0.5).reject_from(settings.up);
        let angle = Lane::atan2(supports[1] - supports[0], back.length()) * settings.body_tilt;
        let axis = back.cross(settings.up).try_normalize()?;
        let angle = angle.clamp(-settings.max_tilt, settings.max_tilt);
        (self.legs.len() == MOST_LEGS && angle.abs() > NEGLIGIBLE)
            .then(|| Q::from_axis_angle(axis.into(), angle).into())
    }

    /// `None` where neither end of the leg has moved.
    fn goal(&self, stance: &Stance, hip: Vec3, foot: Placement) -> Option<Goal> {
        let (settings, length) = (&self.settings, stance.length);
        let still = foot.rise.abs() <= NEGLIGIBLE * length && foot.slope.length() <= NEGLIGIBLE;
        if still && hip == stance.hip {
            return None;
        }
        let wanted = stance.ankle + settings.up * foot.rise - hip;
        let (base, softness) = (stance.ankle.distance(stance.hip), settings.softness * length);
        let slack = foot.clearance.max(0.0) * 0.5 + settings.max_sink * length;
        let reach = Vec3::from(soft_reach(base, wanted.into(), length, softness, slack));
        let normal = (settings.up + foot.slope).normalize();
        let tilt =
            Quat::from(Q::shortest_arc(settings.up.into(), normal.into(), Vec3::ZERO.into()));
        Some(Goal::at(hip + reach).with_rotation(tilt * stance.rotation))
    }
}

/// The height that a pair of legs stands at: its lower ground. It rises no sooner than the feet and
/// falls no later, so that no leg has to reach further than it was animated to.
fn support([a, b]: [Ground; 2], stance: &Stance, state: &mut Smoothed<f32>, easing: Easing) -> f32 {
    let lower = a.height.min(b.height);
    state.keep_up(lower, -a.glide(stance, easing).max(b.glide(stance, easing)), 0.0);
    state.follow(lower, easing, NEGLIGIBLE * stance.length)
}
