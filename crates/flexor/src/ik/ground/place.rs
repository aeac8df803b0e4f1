//! One frame of grounding, up to the legs' goals: place the feet, and move the pelvis over them.
//!
//! Everything is in model space, and heights are measured up from the animation's floor.

use glam::{Quat, Vec3};

use super::body::{BodyPlacement, NEGLIGIBLE, body_over_many, body_over_pairs};
use super::foot::{FOOT_SMOOTHING, FootFrame, FootPlacement, tilt_to};
use super::leg::LegPose;
use super::smoothing::{SmoothedValue, SmoothingStep};
use super::sole::PosedFoot;
use super::stride::PLANTED_LIFT;
use super::terrain::{Rays, Terrain};
use super::travel::Movement;
use super::{Grounding, GroundingFrame, GroundingState, Hit, Probe};
use crate::PoseWrite;
use crate::ik::kernel::{soften, unsoften};
use crate::ik::riders::RigidMotion;
use crate::ik::space::NestedSpace;
use crate::ik::{Goal, Status};
use crate::wide::Lane;

/// A model that goes faster than this many leg lengths a second has been teleported.
const FASTEST_BODY: f32 = 60.0;

/// After a frame of more seconds than this, the last one says nothing of the feet.
const LONGEST_FRAME: f32 = 2.0;

/// A foot that cannot reach its ground yet hangs at this share of its leg's length, or as animated.
const HANGING_SPAN: f32 = 0.99;

/// A hip stays above its ankle by at least this share of their animated height apart.
const DEEPEST_CROUCH: f32 = 0.15;

/// A foot is drawn along a ramp by at most this many times the distance that it is out of reach.
const LONGEST_DRAW: f32 = 3.0;
/// The tangent of the angle below which it is drawn less.
const GENTLE_SLOPE: f32 = 0.2;

/// Ground within this fraction of a leg's length of the animation's floor is that floor.
const ON_FLOOR: f32 = 1e-3;

impl Grounding {
    /// Moves the pelvis, and returns a goal for each leg that must move. An error is the status to
    /// give, with the pose untouched.
    pub(in crate::ik) fn place_pelvis<const N: usize>(
        &self,
        pose: &mut (impl PoseWrite + ?Sized),
        legs: Option<[LegPose; N]>,
        state: &mut GroundingState,
        frame: GroundingFrame,
        mut query: impl FnMut(Probe) -> Option<Hit>,
    ) -> Result<[Option<Goal>; N], Status> {
        let frame = frame.checked().ok_or(Status::InvalidGoal)?;
        if frame.weight <= 0.0 {
            *state = GroundingState::default();
            return Err(Status::Skipped);
        }
        let legs = legs.ok_or(Status::InvalidPose)?;
        let legs = &legs[..self.legs.len()];
        let pelvis_parent = self.ancestry.parent_space(pose).ok_or(Status::InvalidPose)?;

        // 1. Place each foot on its ground.
        let (feet, step) = self.place_feet::<N>(legs, state, &frame, &mut query);

        // 2. Move the body onto its feet.
        let pelvis = pelvis_parent.to_outer.transform_point3(pose.local(self.pelvis).translation);
        let (body, is_propped) = self.place_body(legs, feet, frame.weight, pelvis, state, step);
        state.pelvis_offset = body.rise;
        self.move_body(pose, &pelvis_parent, body);

        // 3. Give each leg its goal.
        Ok(std::array::from_fn(|index| {
            let leg = legs.get(index)?;
            let hip = body.tilted(leg.hip) + self.settings.up * body.rise;
            let (goal, hanging) = self.foot_goal(leg, hip, feet[index].weighted(frame.weight))?;
            state.feet[index].hang(hanging, is_propped);
            Some(goal)
        }))
    }

    /// Also returns the body's smoothing for this frame.
    fn place_feet<const N: usize>(
        &self,
        legs: &[LegPose],
        state: &mut GroundingState,
        frame: &GroundingFrame,
        query: &mut dyn FnMut(Probe) -> Option<Hit>,
    ) -> ([FootPlacement; N], SmoothingStep) {
        let settings = &self.settings;
        let mut posed = [PosedFoot::default(); N];
        for ((foot, sole), leg) in posed.iter_mut().zip(&self.soles).zip(legs) {
            *foot = sole.posed(leg, settings);
        }
        let movement = self.advance(legs, &posed, state, frame);
        let [slow, quick] = [1.0, FOOT_SMOOTHING].map(|share| match movement {
            Some(_) => SmoothingStep::new(share * settings.smoothing, frame.seconds),
            None => SmoothingStep::AT_ONCE,
        });
        let unevenness = self.unevenness(legs, state, movement, quick);
        let unevenness = if frame.has_solid_floor { 1.0 } else { unevenness };

        let mut feet = [FootPlacement::default(); N];
        let rays = Rays::new(settings, legs, 0);
        for (index, leg) in legs.iter().enumerate() {
            let roll = &mut state.rolls[index];
            let foot =
                roll.follow(posed[index], (leg, &self.soles[index]), settings, quick, unevenness);
            let foot_frame = FootFrame {
                settings,
                leg,
                foot: &foot,
                movement,
                seconds: frame.seconds,
                slow,
                quick,
                contact: frame.contacts.map(|bits| bits >> index & 1 == 1),
                unevenness,
                has_few_hits: frame.has_few_hits,
            };
            let mut terrain = Terrain { rays: Rays { leg: index, ..rays }, query, too_high: None };
            let placement = state.feet[index].place(&foot_frame, &mut terrain);
            feet[index] = FootPlacement { lag: roll.lag, ..placement };
        }
        (feet, slow)
    }

    /// How the model has moved, unless this is a first frame or a teleport. The body's smoothed
    /// heights stay where they were in the world.
    fn advance(
        &self,
        legs: &[LegPose],
        posed: &[PosedFoot],
        state: &mut GroundingState,
        frame: &GroundingFrame,
    ) -> Option<Movement> {
        let up = self.settings.up;
        let length = legs[0].length;
        let feet = posed.iter().zip(&state.feet).take(legs.len());
        let low_feet = feet.filter(|(foot, _)| foot.lift < PLANTED_LIFT * length);
        let slips = low_feet.map(|(foot, state)| state.slip(foot, up, |point| point));
        let movement = state.travel.advance(frame, up, slips)?;

        let highest = 2.0 * self.settings.max_step * length;
        let farthest = length.max(FASTEST_BODY * length * frame.seconds);
        let is_continuous = movement.rise.abs() <= highest
            && movement.carry.translation.length() <= farthest
            && frame.seconds <= LONGEST_FRAME;
        if !is_continuous {
            state.travel.stop();
            return None;
        }
        state.supports.iter_mut().for_each(|support| support.raise_origin(movement.rise));
        Some(movement)
    }

    /// From 0 on the animation's own floor, where no bit may change, to 1 on any other ground.
    fn unevenness(
        &self,
        legs: &[LegPose],
        state: &mut GroundingState,
        movement: Option<Movement>,
        step: SmoothingStep,
    ) -> f32 {
        let tolerance = ON_FLOOR * legs[0].length;
        let mut grounds = state.feet[..legs.len()].iter().filter_map(|foot| foot.ground);
        let is_uneven = grounds.any(|ground| ground.height.abs() > tolerance)
            || movement.is_some_and(|movement| movement.rise.abs() > tolerance);
        // The feet of a slow walk are on one stair for a while.
        let seconds = movement.map_or(f32::MAX, |_| step.seconds);
        state.uneven_seconds =
            if is_uneven { 1.0 } else { (state.uneven_seconds - seconds).max(0.0) };
        state.unevenness.follow(f32::from(state.uneven_seconds > 0.0), step, NEGLIGIBLE)
    }

    /// Where the body goes, and whether a folded leg holds it above where it would be. Each pair of two
    /// or four legs stands at a smoothed height.
    fn place_body<const N: usize>(
        &self,
        legs: &[LegPose],
        feet: [FootPlacement; N],
        weight: f32,
        pelvis: Vec3,
        state: &mut GroundingState,
        step: SmoothingStep,
    ) -> (BodyPlacement, bool) {
        let weighted = feet.map(|foot| foot.weighted(weight));
        let mut is_propped = false;
        let tolerance = NEGLIGIBLE * legs[0].length;
        let mut body = if let 2 | 4 = legs.len() {
            let mut supports = [0.0; 2];
            for (pair, support) in state.supports.iter_mut().enumerate().take(legs.len() / 2) {
                let both = [2 * pair, 2 * pair + 1];
                let smoothed = support_height(both.map(|leg| feet[leg]), support, step, tolerance);
                let [one, other] =
                    both.map(|leg| self.lowest_rise(leg, legs, legs[leg].hip, feet[leg]));
                if one.max(other) > smoothed + tolerance {
                    support.raise_to(one.max(other), step);
                    is_propped = true;
                }
                supports[pair] = support.value() * weight;
            }
            let slopes = weighted.map(|foot| foot.ground_slope);
            let (body, stoop) = body_over_pairs(&self.settings, legs, &slopes, supports);
            BodyPlacement { rise: body.rise - state.stoop.follow(stoop, step, tolerance), ..body }
        } else {
            body_over_many(&self.settings, legs, &weighted.map(|foot| foot.rise), pelvis)
        };
        for (index, leg) in legs.iter().enumerate() {
            let lowest = self.lowest_rise(index, legs, body.tilted(leg.hip), weighted[index]);
            if lowest > body.rise + tolerance {
                body.rise = lowest;
                is_propped = true;
            }
        }
        if body.rise.abs() <= tolerance {
            body.rise = 0.0;
        }
        (body, is_propped)
    }

    /// The least that one leg's hip may rise from `hip`, for it not to be folded further than it can be.
    fn lowest_rise(&self, index: usize, legs: &[LegPose], hip: Vec3, foot: FootPlacement) -> f32 {
        let up = self.settings.up;
        let leg = &legs[index];
        let to_hip = hip - (leg.ankle + foot.shift + up * foot.rise);
        let level_squared = to_hip.reject_from_normalized(up).length_squared();
        let shortest = self.shortest_spans[index] * leg.length;
        let folded = (shortest * shortest - level_squared).max(0.0).sqrt();
        let animated = (leg.hip - leg.ankle).dot(up);
        folded.max(DEEPEST_CROUCH * animated).min(animated) - to_hip.dot(up)
    }

    fn move_body(
        &self,
        pose: &mut (impl PoseWrite + ?Sized),
        pelvis_parent: &NestedSpace,
        body: BodyPlacement,
    ) {
        let pelvis = pose.local(self.pelvis);
        let rise = self.settings.up * body.rise;
        let mut shift = rise;
        if let Some(tilt) = body.tilt {
            let rotation = pelvis_parent.inner_rotation(tilt) * pelvis.rotation;
            pose.set_rotation(self.pelvis, rotation.normalize());
            let position = pelvis_parent.to_outer.transform_point3(pelvis.translation);
            shift += body.tilted(position) - position;
        }
        if shift != Vec3::ZERO {
            pose.set_translation(
                self.pelvis,
                pelvis.translation + pelvis_parent.inner_vector(shift),
            );
        }
        if !self.riders.is_empty() && (body.tilt.is_some() || body.rise != 0.0) {
            let motion = RigidMotion::new(body.tilt.unwrap_or(Quat::IDENTITY), body.pivot, rise);
            self.riders.follow(self.skeleton(), pose, motion);
        }
    }

    /// The goal of a leg whose hip is now at `hip`, and how far that is above where the foot was
    /// placed. `None` where neither end of the leg has moved.
    fn foot_goal(&self, leg: &LegPose, hip: Vec3, foot: FootPlacement) -> Option<(Goal, f32)> {
        let up = self.settings.up;
        let offset = up * foot.rise + foot.shift;
        let is_still =
            offset.length() <= NEGLIGIBLE * leg.length && foot.slope.length() <= NEGLIGIBLE;
        if is_still && foot.lag == Quat::IDENTITY && hip == leg.hip {
            return None;
        }
        let longest = leg.ankle.distance(leg.hip).max(HANGING_SPAN * leg.length);
        let mut position = drawn_in(leg.ankle + offset, hip, longest, foot.ground_slope, up);

        // From here the ankle moves only up or down, since a riser may be just beside it.
        let distance = position.distance(hip);
        let span = self.softened_distance(leg, distance).min(longest);
        let depth = (hip - position).dot(up);
        let mut lowered = 0.0;
        if (span - distance).abs() > NEGLIGIBLE * leg.length && depth > 0.0 {
            let level = (hip - position).reject_from_normalized(up).length();
            // Softness may push a foot down by half of its clearance, and by `max_sink`.
            let furthest = foot.clearance.max(0.0) * 0.5 + self.settings.max_sink * leg.length;
            lowered = (leg.depth_at(level, span, up) - depth).min(furthest).max(-depth);
            position -= up * lowered;
        }
        let rotation = tilt_to(foot.slope, up) * foot.lag * leg.ankle_rotation;
        Some((Goal::at(position).with_rotation(rotation), (-lowered).max(0.0)))
    }

    /// How far from its hip the ankle goes, when the ground alone would put it at `distance`.
    ///
    /// The change from the animated distance is applied to the *unsoftened* animated distance, so
    /// that with no change the knee stays as it was animated. That allowance fades out as the leg
    /// shortens by twice the softness.
    fn softened_distance(&self, leg: &LegPose, distance: f32) -> f32 {
        let softness = self.settings.softness * leg.length;
        let animated = leg.ankle.distance(leg.hip);
        let fade = (distance - animated) / (softness * 2.0).at_least(1e-18) + 1.0;
        let allowance = unsoften(animated, leg.length, softness) - animated;
        let allowance = allowance * fade.at_least(0.0).at_most(1.0);
        // Softness never holds a foot up: a leg that is asked to lengthen must.
        soften(distance + allowance, leg.length, softness).max(distance)
    }
}

/// The height that a pair of legs stands at: midway between theirs, as far as the lower can reach.
fn support_height(
    feet: [FootPlacement; 2],
    state: &mut SmoothedValue,
    step: SmoothingStep,
    tolerance: f32,
) -> f32 {
    let in_reach = (feet[0].support + feet[0].spare).min(feet[1].support + feet[1].spare);
    let target = in_reach.min(feet[0].support.midpoint(feet[1].support));
    // Travel along a ramp is not delayed.
    state.nudge(feet[0].ramp_rise.midpoint(feet[1].ramp_rise));
    state.follow(target, step, tolerance)
}

/// Where a foot at `ankle` goes on a ramp to be no more than `span` from `hip`: toward the ramp's
/// nearest point to the hip. On gentle ground it moves less, and on level ground not at all.
fn drawn_in(ankle: Vec3, hip: Vec3, span: f32, slope: Vec3, up: Vec3) -> Vec3 {
    let from_hip = ankle - hip;
    if slope == Vec3::ZERO || from_hip.length() <= span {
        return ankle;
    }
    let normal = (up + slope).normalize();
    let along_ramp = from_hip.reject_from_normalized(normal);
    let radius = (span * span - from_hip.dot(normal).powi(2)).max(0.0).sqrt();
    let excess = along_ramp - along_ramp.clamp_length_max(radius);
    // The ramp is only known near the foot, and the radius falls steeply at the edge of reach.
    let longest = LONGEST_DRAW * (from_hip.length() - span);
    ankle - excess.clamp_length_max(longest) * (slope.length() / GENTLE_SLOPE).min(1.0)
}
