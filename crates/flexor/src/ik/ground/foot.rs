//! One foot on one frame: how far it shifts over the ground, rises and tilts.
//!
//! 1. A planted foot is held where it is. A swinging one moves toward a seat on its next tread.
//! 2. Its height follows the ground under it, or a step that it is about to reach.
//! 3. If it meets a step that it cannot climb on this frame, it waits at the riser while it rises.
//!
//! The first two make the motion natural. The third keeps the foot out of the step without a jump,
//! however wrong their forecast was. Lengths in the constants are fractions of the leg's length.

use glam::{Quat, Vec3};

use super::GroundingSettings;
use super::body::NEGLIGIBLE;
use super::leg::LegPose;
use super::smoothing::{SmoothedValue, SmoothingStep};
use super::sole::PosedFoot;
use super::stride::{PLANTED_LIFT, Stride, Swing, seems_planted};
use super::terrain::{Footing, Ground, Terrain};
use super::travel::Movement;
use crate::ik::Outcome;
use crate::wide::{Lane, Q};

/// A foot's height is smoothed over this share of the body's time.
pub(super) const FOOT_SMOOTHING: f32 = 0.4;
/// A swinging foot looks ahead by this share of the body's smoothing time.
const LOOK_AHEAD: f32 = 0.5;
/// It looks no further than this.
const LONGEST_SIGHT: f32 = 1.3;
/// A foot is taken to cross a ramp at up to this speed, each second, whatever it seems to do.
const FASTEST_FOOT: f32 = 12.0;
/// A foot goes up or down a step at up to this speed, and half of its speed over the ground.
const CLIMB: f32 = 3.5;
/// At a riser, its climb gains this much speed each second, or its speed squared over the run-up.
const CLIMB_START: f32 = 15.0;
const CLIMB_RUN_UP: f32 = 0.25;
/// A foot that lifts takes this share of the body's smoothing time to start letting go in full.
const RELEASE: f32 = 0.4;
/// A foot that is slower than this, each second, has not walked into a step.
const STILL_FOOT: f32 = 0.05;
/// A planted foot is held up to this far from where the animation has it, and is then dragged.
const LONGEST_HOLD: f32 = 0.15;
/// Against a riser it is held up to this far, and then climbs it.
const LONGEST_WAIT: f32 = 0.25;
/// Ground that is higher by less than this is no step.
const LOWEST_STEP: f32 = 0.01;
/// On its way down, a foot aims this far below the tread that it is over, so it leaves the edge falling.
const DIVE: f32 = 0.15;
/// The body aims to be down at a lower seat by this share of the stride.
const DOWN_BY: f32 = 0.65;
/// The body's speed, each second, in a slow walk.
const SLOW_WALK: f32 = 0.5;
/// A seat is sought again once the expected footprint has moved this far.
const SEAT_TOLERANCE: f32 = 0.02;
/// On uneven ground, a foot that the clip has in its floor is lifted out by up to this.
const DEEPEST_SINK: f32 = 0.2;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct FootState {
    /// What it stands at, above the animation's floor.
    height: SmoothedValue,
    /// How fast that rose on the last frame.
    climb_speed: f32,
    /// How far above that it had to be on the last frame, to be out of its ground.
    lifted_out: f32,
    /// The ground's, along each axis of model space.
    slope: [SmoothedValue; 3],
    /// From where the animation has it. It is level.
    shift: Vec3,
    /// Where the animation had these on the last frame.
    ankle: Vec3,
    heel: Vec3,
    toe: Vec3,
    /// Over the ground: the ankle's or the toe's, whichever is faster.
    velocity: Vec3,
    is_planted: bool,
    /// How long ago it was last planted.
    seconds_up: f32,
    stride: Stride,
    seat: Option<Seat>,
    /// What was under it on the last frame, and when it was last planted.
    pub(super) ground: Option<Ground>,
    left_ground: Ground,
    /// The height of that ground's plane under the hip.
    under_hip: f32,
    /// How far it is from ground that is too high or too low for it.
    pub(super) miss: Option<f32>,
    pub(super) outcome: Option<Outcome>,
}

/// Where a swing is to end.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Seat {
    /// Where the animation is expected to put the ankle.
    expected: Vec3,
    /// From there to where the foot stands well.
    shift: Vec3,
    ground: Ground,
}

/// What is to be done with one foot.
#[derive(Clone, Copy, Default)]
pub(super) struct FootPlacement {
    /// How far the ankle goes up from where the animation has it, and how far over the ground.
    pub(super) rise: f32,
    pub(super) shift: Vec3,
    /// The slope that the foot tilts to.
    pub(super) slope: Vec3,
    /// The turn that keeps it behind the clip's [roll](super::roll).
    pub(super) lag: Quat,
    /// How far it could go down before it touched the ground.
    pub(super) clearance: f32,
    /// The height at which the body should be for this leg's sake, at its hip.
    pub(super) support: f32,
    /// How much higher than that it could be, or must be lower if this is negative.
    pub(super) spare: f32,
    /// The smoothed slope of the ground, whether or not the foot is on it.
    pub(super) ground_slope: Vec3,
    /// How far travel along a ramp has raised the ground under its hip on this frame.
    pub(super) ramp_rise: f32,
}

impl FootPlacement {
    pub(super) fn weighted(self, weight: f32) -> Self {
        Self {
            rise: self.rise * weight,
            shift: self.shift * weight,
            slope: self.slope * weight,
            lag: Quat::IDENTITY.lerp(self.lag, weight),
            ground_slope: self.ground_slope * weight,
            ..self
        }
    }
}

/// The rotation that lays a foot on a slope.
pub(super) fn tilt_to(slope: Vec3, up: Vec3) -> Quat {
    Q::shortest_arc(up.into(), (up + slope).normalize().into(), Vec3::ZERO.into()).into()
}

/// All that one foot needs to know of a frame.
pub(super) struct FootFrame<'a> {
    pub(super) settings: &'a GroundingSettings,
    pub(super) leg: &'a LegPose,
    pub(super) foot: &'a PosedFoot,
    /// `None` on a first frame, and after a teleport.
    pub(super) movement: Option<Movement>,
    pub(super) seconds: f32,
    /// The smoothing of the body, and that of a foot's height.
    pub(super) slow: SmoothingStep,
    pub(super) quick: SmoothingStep,
    /// Whether the foot is planted, if the program says.
    pub(super) contact: Option<bool>,
    /// From 0 on the animation's own floor to 1 on any other ground.
    pub(super) unevenness: f32,
    /// Whether rays give only the ground under the animated ankle and toe.
    pub(super) has_few_hits: bool,
}

impl FootState {
    /// How far the lower end of the sole has moved since the last frame, with `carry` applied to
    /// where it was.
    pub(super) fn slip(&self, foot: &PosedFoot, up: Vec3, carry: impl Fn(Vec3) -> Vec3) -> Vec3 {
        let is_on_toe = foot.toe.dot(up) < foot.heel.dot(up);
        let slip =
            if is_on_toe { foot.toe - carry(self.toe) } else { foot.heel - carry(self.heel) };
        slip.reject_from_normalized(up)
    }

    pub(super) fn place(
        &mut self,
        frame: &FootFrame<'_>,
        terrain: &mut Terrain<'_>,
    ) -> FootPlacement {
        let FootFrame { leg, foot, .. } = *frame;

        // 1. Follow the foot over the ground, and hold it or move it toward its seat.
        let mut last_place = leg.ankle;
        let mut swing = None;
        if let Some(movement) = frame.movement {
            last_place = movement.carry.transform_point3(self.ankle + self.shift);
            swing = self.follow(frame, movement);
            self.choose_seat(frame, terrain, swing);
            self.ease_shift(frame);
        } else {
            *self = Self { is_planted: foot.lift < PLANTED_LIFT * leg.length, ..Self::default() };
        }
        self.ankle = leg.ankle;
        self.heel = foot.heel;
        self.toe = foot.toe;

        // 2. Find its ground. It stops at a riser that it is not expected to climb.
        terrain.too_high = None;
        let mut footing = self.footing_at(frame, terrain, leg.ankle + self.shift);
        self.miss = terrain.too_high.filter(|_| footing.is_none()).map(|top| top - foot.lift);
        let speed = (FASTEST_FOOT * leg.length).max(2.0 * self.velocity.length());
        let slope_of = |ground: Option<Ground>| ground.map_or(0.0, |ground| ground.slope.length());
        let steepness = slope_of(footing.map(|footing| footing.ground));
        let ramp_change = steepness * speed * frame.slow.seconds;
        let allowance = ramp_change.max(slope_of(self.ground) * speed * frame.slow.seconds);
        if let Some(highest) = self.highest_expected().filter(|_| frame.slow.seconds > 0.0) {
            let highest = highest + allowance + LOWEST_STEP * leg.length;
            let waiting = self.wait_at_riser(frame, terrain, footing, last_place, highest);
            let is_near = |at: Vec3| {
                let shift = at - leg.ankle;
                shift.length() < LONGEST_WAIT * leg.length
                    && leg.within_reach(shift, frame.settings.up) == shift
            };
            footing = waiting.filter(|waiting| is_near(waiting.ground.at)).or(footing);
        }

        // 3. Smooth its height toward that ground, or toward what is ahead.
        let ground = footing.map_or(Ground::default(), |footing| footing.ground);
        let target =
            ground.height + footing.map_or(0.0, |_| self.step_ahead(frame, terrain, ground, swing));
        // A foot that was lifted out of a tread leaves its edge from that height.
        if self.ground.is_some_and(|last| last.step_to(&ground) < -LOWEST_STEP * leg.length) {
            self.height.nudge(self.lifted_out);
        }
        let last_height = self.height.value();
        self.height.keep_up(target, -ramp_change, ramp_change);
        let smoothed = self.height.follow(target, frame.quick, NEGLIGIBLE * leg.length);
        let mut climb = f32::MAX;
        if frame.slow.seconds > 0.0 {
            climb = allowance + (CLIMB * leg.length + 0.5 * self.velocity.length()) * frame.seconds;
            self.height
                .nudge(smoothed.max(last_height - climb).min(last_height + climb) - smoothed);
        }

        // 4. Where that leaves it inside a step, it climbs as fast as it may, and waits.
        let lift = foot.lift.max(0.0);
        let mut lowest = ground.height - lift;
        if let Some(last_ground) = self.ground {
            // A foot that is already over its tread has no riser to wait at.
            if last_ground.step_to(&ground) > LOWEST_STEP * leg.length {
                climb = climb.min(allowance + self.eased_climb(frame, last_height));
            }
            let climbed = last_height + climb;
            let waiting = if frame.has_few_hits {
                self.wait_where_it_was(frame, footing, climbed + lift)
            } else {
                self.wait_at_riser(frame, terrain, footing, last_place, climbed + lift)
            };
            if let Some(waiting) = waiting {
                footing = Some(waiting);
                lowest = climbed;
            }
        }
        self.ground = footing.map(|footing| footing.ground);
        if let Some(ground) = self.ground {
            self.height.raise_to(lowest, frame.quick);
            // Subtracting would leave a rounding error in a foot that has no shift.
            if ground.at != leg.ankle + self.shift {
                self.shift = (ground.at - leg.ankle).reject_from_normalized(frame.settings.up);
            }
        }
        if frame.seconds > 0.0 {
            self.climb_speed = (self.height.value() - last_height) / frame.seconds;
        }
        if self.is_planted || frame.movement.is_none() {
            self.left_ground = self.ground.unwrap_or_default();
        }

        // 5. Tilt it, and say where the body should be.
        let placement = self.tilted(frame, footing);
        let spare = leg.spare_height(leg.hip, self.shift, frame.settings.up);
        // A figure that stands keeps its lower leg as it is posed. One that walks may straighten it.
        let pace = frame.movement.map_or(0.0, |movement| movement.velocity.length()) / leg.length;
        let needed = if self.is_planted { spare.min(0.0) } else { 0.0 };
        let spare = needed + spare.max(0.0) * (pace / SLOW_WALK).min(1.0);
        let under_hip = self.ground.map_or(0.0, |ground| ground.height_under(leg.hip));
        let ramp_rise = (under_hip - self.under_hip).max(-ramp_change).min(ramp_change);
        self.under_hip = under_hip;
        FootPlacement { support: under_hip + self.body_lead(swing), spare, ramp_rise, ..placement }
    }

    /// Brings the state into this frame's model space, and holds a planted foot.
    fn follow(&mut self, frame: &FootFrame<'_>, movement: Movement) -> Option<Swing> {
        let FootFrame { settings, leg, foot, seconds, .. } = *frame;
        let carry = |point| movement.carry.transform_point3(point);
        self.height.raise_origin(movement.rise);
        self.under_hip -= movement.rise;
        self.shift =
            movement.carry.transform_vector3(self.shift).reject_from_normalized(settings.up);
        let seat_ground = self.seat.iter_mut().map(|seat| &mut seat.ground);
        for ground in seat_ground.chain(&mut self.ground).chain([&mut self.left_ground]) {
            ground.at = carry(ground.at);
            ground.height -= movement.rise;
        }
        if let Some(seat) = &mut self.seat {
            seat.expected = carry(seat.expected);
        }

        let was_planted = self.is_planted;
        let moved = (leg.ankle - carry(self.ankle)).reject_from_normalized(settings.up);
        let slip = self.slip(foot, settings.up, carry);
        if (moved / seconds).is_finite() {
            let toe_moved = (foot.toe - carry(self.toe)).reject_from_normalized(settings.up);
            self.velocity =
                if toe_moved.length() > moved.length() { toe_moved } else { moved } / seconds;
            self.is_planted =
                seems_planted(foot.lift, slip / seconds, movement.velocity, leg.length);
        }
        self.is_planted = frame.contact.unwrap_or(self.is_planted);
        if !self.is_planted {
            return self.stride.swing(moved, leg.length);
        }
        self.stride.stand(moved, settings.height_of(leg.ankle), foot.footprint);
        if movement.is_known && slip.length() > NEGLIGIBLE * leg.length {
            let longest = self.shift.length().max(LONGEST_HOLD * leg.length);
            // A foot that has just landed was in the air for part of this frame.
            let slip = if was_planted { slip } else { slip * 0.5 };
            let held = (self.shift - slip).clamp_length_max(longest);
            self.shift +=
                leg.within_reach(held, settings.up) - leg.within_reach(self.shift, settings.up);
        }
        None
    }

    /// Finds the least shift along the stride with which the foot will land on one tread: with its
    /// ball on the highest ground that it covers.
    fn choose_seat(
        &mut self,
        frame: &FootFrame<'_>,
        terrain: &mut Terrain<'_>,
        swing: Option<Swing>,
    ) {
        let leg = frame.leg;
        let Some(swing) = swing.filter(|_| frame.slow.seconds > 0.0) else {
            self.seat = self.seat.filter(|_| swing.is_some());
            return;
        };
        let expected = leg.ankle + swing.remaining;
        let tolerance = SEAT_TOLERANCE * leg.length;
        let has_moved = |seat: Seat| {
            (seat.expected - expected).reject_from_normalized(frame.settings.up).length()
                > tolerance
        };
        if !self.seat.is_none_or(has_moved) {
            return;
        }
        let footprint = swing.footprint.lengthened(tolerance);
        let spacing = footprint.to_front.length() / 5.0;
        let mut seat_at = |spacings: f32| {
            let shift = swing.direction * (spacing * spacings);
            let ground = terrain.under_foot(expected + shift, footprint, None)?.ground;
            let ball = expected + shift + footprint.middle + footprint.to_front * 0.2;
            let drop = terrain.under(ball, true, None).map(|under| under.step_to(&ground));
            let is_seated = drop.is_some_and(|drop| drop < LOWEST_STEP * leg.length);
            Some((Seat { expected, shift, ground }, is_seated))
        };
        self.seat = match seat_at(0.0) {
            Some((perched, false)) => {
                let mut others = [-1.0, 1.0, -2.0, 2.0, -3.0, 3.0, -4.0, 4.0].into_iter();
                let seated = others.find_map(|spacings| seat_at(spacings).filter(|seat| seat.1));
                Some(seated.map_or(perched, |(seat, _)| seat))
            }
            found => found.map(|(seat, _)| seat),
        };
    }

    /// The height of the highest ground that it should be on before its next swing, if that is known.
    fn highest_expected(&self) -> Option<f32> {
        let stood = self.ground?.height;
        if self.is_planted { Some(stood) } else { Some(stood.max(self.seat?.ground.height)) }
    }

    /// How far above `last_height` it may climb on this frame, so that its knee starts to bend
    /// gradually. A fast foot has less time to wait at a riser, so it starts harder.
    fn eased_climb(&self, frame: &FootFrame<'_>, last_height: f32) -> f32 {
        if frame.slow.seconds <= 0.0 {
            return f32::MAX;
        }
        let length = frame.leg.length;
        let acceleration =
            (CLIMB_START * length).max(self.velocity.length_squared() / (CLIMB_RUN_UP * length));
        let speed = self.climb_speed.max(0.0) + acceleration * frame.seconds;
        (speed * frame.seconds).max(self.height.value() - last_height)
    }

    /// Notes that the leg could not reach down to where the foot was placed, by `height`. That is a
    /// miss if the foot should be planted, and the body can come no lower.
    pub(super) fn hang(&mut self, height: f32, is_body_lowest: bool) {
        self.height.nudge(height);
        if height > 0.0 && is_body_lowest && self.is_planted {
            self.miss = Some(height);
        }
    }

    /// Lets go of a hold, or of as much of it as is too long.
    fn ease_shift(&mut self, frame: &FootFrame<'_>) {
        let wanted = if self.is_planted {
            self.shift.clamp_length_max(LONGEST_HOLD * frame.leg.length)
        } else {
            self.seat.map_or(Vec3::ZERO, |seat| seat.shift)
        };
        let wanted = frame.leg.within_reach(wanted, frame.settings.up);
        // A foot that has just lifted lets go gradually, or its knee would jerk.
        self.seconds_up = if self.is_planted { 0.0 } else { self.seconds_up + frame.seconds };
        let release_seconds = RELEASE * frame.settings.smoothing;
        let is_releasing = !self.is_planted && self.seconds_up < release_seconds;
        let released = if is_releasing { self.seconds_up / release_seconds } else { 1.0 };
        let left = (self.shift - wanted) * (1.0 - released + released * frame.slow.decay);
        self.shift =
            if left.length() > NEGLIGIBLE * frame.leg.length { wanted + left } else { wanted };
    }

    fn footing_at(
        &self,
        frame: &FootFrame<'_>,
        terrain: &mut Terrain<'_>,
        ankle: Vec3,
    ) -> Option<Footing> {
        terrain.under_foot(ankle, frame.foot.footprint, self.ground.map(|ground| ground.height))
    }

    /// If `wanted` is above `highest`, the footing nearest to it that is not, on the way from
    /// `last_place`. There is none if the ground has come up under the whole foot.
    fn wait_at_riser(
        &self,
        frame: &FootFrame<'_>,
        terrain: &mut Terrain<'_>,
        wanted: Option<Footing>,
        last_place: Vec3,
        highest: f32,
    ) -> Option<Footing> {
        let wanted = wanted.filter(|wanted| wanted.ground.height > highest)?;
        let mut blocked = wanted.ground.at;
        let back = (last_place - blocked).reject_from_normalized(frame.settings.up);
        let mut clear_at = |ankle| {
            self.footing_at(frame, terrain, ankle)
                .filter(|footing| footing.ground.height <= highest)
        };
        // A foot that turns may touch the riser even where it was.
        let away =
            if wanted.downhill == Vec3::ZERO { back.normalize_or_zero() } else { wanted.downhill };
        let places =
            [0.0, 0.01, 0.03, 0.08].map(|share| blocked + back + away * (share * frame.leg.length));
        let mut clear = places.into_iter().find_map(&mut clear_at)?;
        for _ in 0..3 {
            let between = clear.ground.at.midpoint(blocked);
            match clear_at(between) {
                Some(nearer) => clear = nearer,
                None => blocked = between,
            }
        }
        Some(clear)
    }

    /// If `wanted` is above `highest`, the last frame's footing, which is the only other that is known
    /// without rays. There is none if the ground has come up under a foot that is still.
    fn wait_where_it_was(
        &self,
        frame: &FootFrame<'_>,
        wanted: Option<Footing>,
        highest: f32,
    ) -> Option<Footing> {
        let wanted = wanted.filter(|wanted| wanted.ground.height > highest)?;
        let last = self.ground.filter(|last| last.height <= highest)?;
        let back = (last.at - wanted.ground.at).reject_from_normalized(frame.settings.up);
        let ground = Ground { at: wanted.ground.at + back, ..last };
        let has_moved = back.length() > STILL_FOOT * frame.leg.length * frame.seconds;
        let is_smoothed = frame.slow.seconds > 0.0;
        (has_moved && is_smoothed).then_some(Footing {
            ground,
            top: f32::MAX,
            downhill: Vec3::ZERO,
        })
    }

    /// How far above `ground` a swinging foot should aim: up for a step that it is about to reach,
    /// and down toward a lower seat.
    fn step_ahead(
        &self,
        frame: &FootFrame<'_>,
        terrain: &mut Terrain<'_>,
        ground: Ground,
        swing: Option<Swing>,
    ) -> f32 {
        let sight = self.velocity * (LOOK_AHEAD * frame.settings.smoothing);
        let sight = sight.clamp_length_max(LONGEST_SIGHT * frame.leg.length);
        if self.is_planted || sight.length() < LOWEST_STEP * frame.leg.length {
            return 0.0;
        }
        let to_seat = self.seat.map(|seat| ground.step_to(&seat.ground));
        let sees_seat =
            swing.is_some_and(|swing| swing.remaining.dot(swing.direction) < sight.length());
        let step = to_seat.filter(|_| sees_seat).unwrap_or_else(|| {
            let corners = frame.foot.footprint.corners();
            let leading = if frame.foot.footprint.to_front.dot(sight) < 0.0 { 0 } else { 2 };
            let ahead = corners[leading..leading + 2].iter().filter_map(|&corner| {
                Some(ground.step_to(&terrain.under(
                    frame.leg.ankle + corner + sight,
                    true,
                    None,
                )?))
            });
            let step = ahead.reduce(f32::max).unwrap_or(0.0);
            match to_seat {
                Some(to_seat) if to_seat > 0.0 => step.max(0.0).min(to_seat),
                Some(to_seat) => step.max(to_seat),
                None => step.max(0.0),
            }
        });
        // A foot is not lifted for a wall.
        let highest =
            frame.settings.max_step * frame.leg.length + terrain.rays.steepest * sight.length();
        let lift = frame.foot.lift.max(0.0);
        match step {
            step if step > highest => 0.0,
            step if step > 0.0 => (step - 0.5 * lift).max(0.0),
            step => step.max(-lift - DIVE * frame.leg.length),
        }
    }

    /// The foot at its smoothed height, tilted as far as it is planted, and with no point of it in
    /// the ground.
    fn tilted(&mut self, frame: &FootFrame<'_>, footing: Option<Footing>) -> FootPlacement {
        let FootFrame { settings, leg, foot, .. } = *frame;
        let ground = self.ground.unwrap_or_default();
        let lift = foot.lift.max(0.0);
        let planted = 1.0 - (lift / (settings.swing_height * leg.length)).smoothstep();
        let follow =
            |axis: usize| self.slope[axis].follow(ground.slope[axis], frame.slow, NEGLIGIBLE);
        let ground_slope = Vec3::from([0, 1, 2].map(follow));
        let slope = ground_slope * planted;

        // To be h from a plane at angle a, the ankle must be h / cos a = h sqrt(1 + tan² a) above it.
        let ankle_height = (settings.height_of(leg.ankle) - lift).max(0.0);
        let for_slope = ((slope.length_squared() + 1.0).sqrt() - 1.0) * ankle_height;
        let rise = self.height.value() + for_slope;

        let sink = (-foot.lift).max(0.0);
        let left_in = sink - sink.min(DEEPEST_SINK * leg.length) * frame.unevenness;
        let touching = match footing {
            Some(footing) if !foot.is_point => {
                let tilt = tilt_to(slope, settings.up);
                let depth = |&point: &Vec3| {
                    let level = ground.at + (point - leg.ankle);
                    let tilted = ground.at + tilt * (point - leg.ankle);
                    let under = ground.height_under(level).min(footing.top);
                    under + ground.slope.dot(level - tilted) - settings.height_of(tilted)
                };
                foot.points.iter().map(depth).fold(f32::MIN, f32::max) - left_in
            }
            _ => ground.height + for_slope - lift,
        };
        let is_in_ground = footing.is_some() && touching > rise + NEGLIGIBLE * leg.length;
        self.lifted_out = if is_in_ground { touching - rise } else { 0.0 };
        let rise = if is_in_ground { touching } else { rise };
        let clearance = rise - touching;
        FootPlacement {
            rise,
            shift: self.shift,
            slope,
            clearance,
            ground_slope,
            ..Default::default()
        }
    }

    /// How far the body should be above the foot's present ground. It may rise as soon as the foot
    /// leaves for a higher tread, and must be down before it lands on a lower one.
    fn body_lead(&self, swing: Option<Swing>) -> f32 {
        let (Some(ground), Some(seat), Some(swing)) = (self.ground, self.seat, swing) else {
            return 0.0;
        };
        let descent = (-self.left_ground.step_to(&seat.ground)).max(0.0);
        ground.step_to(&seat.ground) + descent * (1.0 - swing.progress / DOWN_BY).max(0.0)
    }
}
