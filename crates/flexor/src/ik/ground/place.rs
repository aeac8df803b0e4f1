//! One frame of grounding, up to the legs' goals: find the ground, smooth it, and move the pelvis.
//!
//! Everything is in model space, and heights are measured up from the animation's floor.
//!
//! A *slope* is the level part of the ground's normal, scaled so that the normal's upward part is
//! one. It points downhill, and its length is the tangent of the ground's angle. Slopes can be
//! averaged and scaled, which unit normals cannot.

use glam::{Quat, Vec3};

use super::body::{BodyPlacement, NEGLIGIBLE, body_over_many, body_over_pairs};
use super::leg::LegPose;
use super::smoothing::{SmoothedValue, SmoothingStep};
use super::state::FootState;
use super::{Grounding, GroundingFrame, GroundingState, Hit, Probe};
use crate::PoseWrite;
use crate::ik::kernel::{soften, unsoften};
use crate::ik::riders::RigidMotion;
use crate::ik::space::NestedSpace;
use crate::ik::{Goal, Status};
use crate::wide::{Lane, Q, V3};

/// No foot crosses the ground faster than this many leg lengths a second.
const FASTEST_FOOT: f32 = 12.0;

/// A probe reaches half its length above the floor and half below. The rest allows for rounding.
const HALF_PROBE: f32 = 0.500_01;

/// The ground under one foot.
#[derive(Clone, Copy, Default)]
struct GroundPlane {
    /// Under the ankle.
    height: f32,
    slope: Vec3,
}

impl GroundPlane {
    /// The most that travel along the slope can change the height in one frame. A change within
    /// this is no step, and smoothing it would leave a foot in the air on the way down a ramp.
    fn max_ramp_change(&self, leg: &LegPose, step: SmoothingStep) -> f32 {
        self.slope.length() * FASTEST_FOOT * leg.length * step.seconds
    }
}

/// What is to be done with one foot.
#[derive(Clone, Copy, Default)]
struct FootPlacement {
    /// How far the ankle goes up from where the animation has it.
    rise: f32,
    /// The slope that the foot tilts to.
    slope: Vec3,
    /// From its sole down to the ground, once it has risen.
    clearance: f32,
}

impl Grounding {
    /// Moves the pelvis, and returns a goal for each leg that must move. An error is the status to
    /// give, with the pose untouched.
    pub(in crate::ik) fn place_pelvis<const N: usize>(
        &self,
        pose: &mut (impl PoseWrite + ?Sized),
        legs: Option<[LegPose; N]>,
        state: &mut GroundingState,
        frame: GroundingFrame,
        query: impl FnMut(Probe) -> Option<Hit>,
    ) -> Result<[Option<Goal>; N], Status> {
        if !(frame.elevation.is_finite() && frame.weight.is_finite()) {
            return Err(Status::InvalidGoal);
        }
        if frame.weight <= 0.0 {
            *state = GroundingState::default();
            return Err(Status::Skipped);
        }
        let weight = frame.weight.min(1.0);
        let legs = legs.ok_or(Status::InvalidPose)?;
        let pelvis_parent = self.ancestry.parent_space(pose).ok_or(Status::InvalidPose)?;

        // 1. Find the ground under each foot.
        let grounds = self.find_ground(legs, query);

        // 2. Smooth each foot's height and tilt, unless this is a first frame or a teleport.
        let teleport = 2.0 * self.settings.max_step * legs[0].length;
        let step = if state.move_to(frame.elevation, teleport, self.legs.len()) {
            SmoothingStep::new(self.settings.smoothing, frame.seconds.max(0.0))
        } else {
            SmoothingStep::AT_ONCE
        };
        let mut feet = [FootPlacement::default(); N];
        for leg in 0..self.legs.len() {
            let foot = self.place_foot(leg, &legs[leg], grounds[leg], &mut state.feet[leg], step);
            feet[leg] =
                FootPlacement { rise: foot.rise * weight, slope: foot.slope * weight, ..foot };
        }

        // 3. Move the body onto its feet. Each pair of two or four legs stands at a smoothed height.
        let legs = &legs[..self.legs.len()];
        let pivot = pelvis_parent.to_outer.transform_point3(pose.local(self.pelvis).translation);
        let body = if let 2 | 4 = legs.len() {
            let mut supports = [0.0; 2];
            for pair in 0..legs.len() / 2 {
                let under = [2 * pair, 2 * pair + 1].map(|leg| grounds[leg].unwrap_or_default());
                supports[pair] =
                    support_height(under, &legs[2 * pair], &mut state.supports[pair], step)
                        * weight;
            }
            body_over_pairs(&self.settings, legs, supports, pivot)
        } else {
            body_over_many(&self.settings, legs, &feet.map(|foot| foot.rise), pivot)
        };
        let is_negligible = body.rise.abs() <= NEGLIGIBLE * legs[0].length;
        let body = BodyPlacement { rise: if is_negligible { 0.0 } else { body.rise }, ..body };
        state.pelvis_offset = body.rise;
        self.move_body(pose, &pelvis_parent, body);

        // 4. Give each leg its goal.
        Ok(std::array::from_fn(|index| {
            let leg = legs.get(index)?;
            self.foot_goal(leg, body.tilted(leg.hip) + self.settings.up * body.rise, feet[index])
        }))
    }

    /// For each leg, the highest ground that its probes find within their range.
    fn find_ground<const N: usize>(
        &self,
        legs: [LegPose; N],
        mut query: impl FnMut(Probe) -> Option<Hit>,
    ) -> [Option<GroundPlane>; N] {
        let up = self.settings.up;
        let (sin, cos) = Lane::sin_cos(self.settings.max_tilt);
        let mut grounds = [None::<GroundPlane>; N];
        for (leg, probe) in self.probes_under(legs) {
            let Some(hit) = query(probe).filter(|hit| hit.normal.is_finite()) else { continue };
            let slope = slope_of(hit.normal.normalize_or(up), up, sin / cos);
            let height_under = |point: Vec3| {
                hit.point.dot(up) + slope.dot(hit.point - point) - self.settings.floor
            };
            let height = height_under(legs[leg].ankle);
            let in_range = height_under(probe.origin).abs() <= HALF_PROBE * probe.length;
            if in_range && grounds[leg].is_none_or(|ground| ground.height < height) {
                grounds[leg] = Some(GroundPlane { height, slope });
            }
        }
        grounds
    }

    /// Steps one foot's smoothing toward its ground, or toward the animation's floor if it has
    /// none.
    fn place_foot(
        &self,
        index: usize,
        leg: &LegPose,
        ground: Option<GroundPlane>,
        state: &mut FootState,
        step: SmoothingStep,
    ) -> FootPlacement {
        let settings = &self.settings;
        state.has_ground = ground.is_some();
        let ground = ground.unwrap_or_default();

        // The lift is how much higher the animation has the foot than the rest pose does, allowing
        // for a pose that scales the leg.
        let rest = &self.rest_legs[index];
        let scale = leg.length / rest.length;
        let above_floor = |point: Vec3| point.dot(settings.up) - settings.floor;
        let lift_of = |posed, at_rest| above_floor(posed) - above_floor(at_rest) * scale;
        let toe_lift = leg.toe.zip(rest.toe).map(|(posed, at_rest)| lift_of(posed, at_rest));
        let lift = lift_of(leg.ankle, rest.ankle).min(toe_lift.unwrap_or(f32::MAX)).max(0.0);

        // A foot tilts with the ground only as far as it is planted.
        let planted = 1.0 - (lift / (settings.swing_height * leg.length)).smoothstep();
        let follow = |axis: usize| state.slope[axis].follow(ground.slope[axis], step, NEGLIGIBLE);
        let slope = Vec3::from([0, 1, 2].map(follow)) * planted;

        let ramp_change = ground.max_ramp_change(leg, step);
        state.height.keep_up(ground.height, -ramp_change, ramp_change);
        let mut rise = state.height.follow(ground.height, step, NEGLIGIBLE * leg.length);
        // Smoothing may use up a swinging foot's lift, but never leaves it in the ground.
        if state.has_ground {
            rise = state.height.raise_to(ground.height - lift, step);
        }

        // To be h from a plane at angle a, the ankle must be h / cos a = h sqrt(1 + tan² a) above
        // it.
        let ankle_height = (above_floor(leg.ankle) - lift).max(0.0);
        let for_slope = ((slope.length_squared() + 1.0).sqrt() - 1.0) * ankle_height;
        FootPlacement { rise: rise + for_slope, slope, clearance: rise + lift - ground.height }
    }

    fn move_body(
        &self,
        pose: &mut (impl PoseWrite + ?Sized),
        pelvis_parent: &NestedSpace,
        body: BodyPlacement,
    ) {
        let pelvis = pose.local(self.pelvis);
        if let Some(tilt) = body.tilt {
            let rotation = pelvis_parent.inner_rotation(tilt) * pelvis.rotation;
            pose.set_rotation(self.pelvis, rotation.normalize());
        }
        let rise = self.settings.up * body.rise;
        if body.rise != 0.0 {
            pose.set_translation(
                self.pelvis,
                pelvis.translation + pelvis_parent.inner_vector(rise),
            );
        }
        if !self.riders.is_empty() && (body.tilt.is_some() || body.rise != 0.0) {
            let motion = RigidMotion::new(body.tilt.unwrap_or(Quat::IDENTITY), body.pivot, rise);
            self.riders.follow(self.skeleton(), pose, motion);
        }
    }

    /// The goal of a leg whose hip is now at `hip`. `None` where neither end of the leg has moved.
    fn foot_goal(&self, leg: &LegPose, hip: Vec3, foot: FootPlacement) -> Option<Goal> {
        let settings = &self.settings;
        let is_still =
            foot.rise.abs() <= NEGLIGIBLE * leg.length && foot.slope.length() <= NEGLIGIBLE;
        if is_still && hip == leg.hip {
            return None;
        }
        let hip_to_ankle = leg.ankle + settings.up * foot.rise - hip;
        let distance = hip_to_ankle.length();
        let softened = self.softened_distance(leg, distance, foot.clearance);
        let position = hip + hip_to_ankle * (softened / distance.at_least(1e-18));

        let normal = (settings.up + foot.slope).normalize();
        let tilt = Q::shortest_arc(settings.up.into(), normal.into(), Vec3::ZERO.into());
        Some(Goal::at(position).with_rotation(Quat::from(tilt) * leg.ankle_rotation))
    }

    /// How far from its hip the ankle goes, when the ground alone would put it at `distance`.
    ///
    /// The change from the animated distance is applied to the *unsoftened* animated distance, so
    /// that with no change the knee stays as it was animated. That allowance fades out as the leg
    /// shortens by twice the softness.
    fn softened_distance(&self, leg: &LegPose, distance: f32, clearance: f32) -> f32 {
        let softness = self.settings.softness * leg.length;
        let animated = leg.ankle.distance(leg.hip);
        let fade = (distance - animated) / (softness * 2.0).at_least(1e-18) + 1.0;
        let allowance = unsoften(animated, leg.length, softness) - animated;
        let allowance = allowance * fade.at_least(0.0).at_most(1.0);
        let softened = soften(distance + allowance, leg.length, softness);

        // Softness may push a foot down by half of its clearance, and by `max_sink`. It never holds
        // one up: a leg that is asked to lengthen must, or its foot would hang above the ground.
        let max_extra = clearance.max(0.0) * 0.5 + self.settings.max_sink * leg.length;
        softened.min(distance + max_extra).max(distance)
    }
}

/// The slope of ground with this unit normal, no longer than `steepest`.
fn slope_of(normal: Vec3, up: Vec3, steepest: f32) -> Vec3 {
    // A face that was hit from behind is the same plane.
    let upward = normal.dot(up);
    let normal = if upward < 0.0 { -normal } else { normal };
    let level = V3::from(normal).reject(up.into());
    let tangent = level.length() / upward.abs().at_least(1e-9);
    (level.normalize() * tangent.min(steepest)).into()
}

/// The height that a pair of legs stands at: its lower ground. It rises no sooner than the feet and
/// falls no later, so that no leg has to reach further than it was animated to.
fn support_height(
    [one, other]: [GroundPlane; 2],
    leg: &LegPose,
    state: &mut SmoothedValue,
    step: SmoothingStep,
) -> f32 {
    let lower = one.height.min(other.height);
    let ramp_change = one.max_ramp_change(leg, step).max(other.max_ramp_change(leg, step));
    state.keep_up(lower, -ramp_change, 0.0);
    state.follow(lower, step, NEGLIGIBLE * leg.length)
}
