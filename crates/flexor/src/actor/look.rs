//! Easing a look target, so that the head turns to it and does not snap.

use glam::Vec3;

use super::world::Placement;
use crate::anatomy::Anatomy;
use crate::easing::{Damped, Fader};
use crate::ik::{Outcome, Status};

/// A gaze within this many radians of its target has arrived.
const ARRIVED: f32 = 1e-4;
/// No neck turns further than this many radians, so the gaze waits here for a target that is.
const MAX_YAW: f32 = 2.0;
/// The head lets go of a target at this yaw, and takes it up again at a little less.
const LETS_GO: f32 = 2.6;
const TAKES_UP: f32 = 2.4;

/// Where an actor is looking. The angles are in radians, from the head, in model space.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Gaze {
    /// In the world.
    pub(super) target: Option<Vec3>,
    fader: Fader,
    /// To the figure's left.
    yaw: Damped,
    /// Upward.
    pitch: Damped,
    distance: f32,
    /// The target's own yaw, to either side.
    target_yaw: f32,
    is_behind: bool,
    /// The point to look at in this frame, in model space.
    pub(super) point: Vec3,
}

impl Gaze {
    /// `head` is in model space. A gaze with no target keeps its direction as it fades.
    pub(super) fn advance(
        &mut self,
        anatomy: &Anatomy,
        head: Vec3,
        placement: Placement,
        seconds: f32,
        fade: f32,
    ) {
        let left = anatomy.left();
        if let Some(target) = self.target {
            let to_target = placement.model_point(target) - head;
            let ahead = to_target.dot(anatomy.forward);
            let across = to_target.dot(left);
            let yaw = across.atan2(ahead);
            let pitch = to_target.dot(anatomy.up).atan2(ahead.hypot(across));
            self.target_yaw = yaw.abs();
            self.is_behind = self.target_yaw > if self.is_behind { TAKES_UP } else { LETS_GO };
            // A gaze that does not show yet starts on its target, and only its weight eases.
            let duration = if self.weight() > 0.0 { fade } else { 0.0 };
            if !self.is_behind {
                self.yaw.follow(yaw.clamp(-MAX_YAW, MAX_YAW), seconds, duration, ARRIVED);
                self.pitch.follow(pitch, seconds, duration, ARRIVED);
                self.distance = to_target.length();
            }
        }
        self.fader.advance(self.target.is_some() && !self.is_behind, seconds, fade);
        if self.weight() > 0.0 {
            let (yaw_sin, yaw_cos) = self.yaw.value.sin_cos();
            let (pitch_sin, pitch_cos) = self.pitch.value.sin_cos();
            let level = anatomy.forward * yaw_cos + left * yaw_sin;
            self.point = head + (level * pitch_cos + anatomy.up * pitch_sin) * self.distance;
        }
    }

    /// The outcome for the target itself, given the solver's for the point that it was shown.
    pub(super) fn outcome(&self, solved: Option<Outcome>) -> Option<Outcome> {
        let beyond = if self.target.is_some() { self.target_yaw - MAX_YAW } else { 0.0 };
        match solved {
            Some(solved) if beyond > 0.0 => {
                Some(Outcome::new(Status::Limited, solved.miss + beyond))
            }
            None if beyond > 0.0 => Some(Outcome::new(Status::Limited, self.target_yaw)),
            solved => solved,
        }
    }

    pub(super) fn weight(&self) -> f32 {
        self.fader.weight()
    }
}
