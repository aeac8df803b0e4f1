//! Spring bones, swinging live on the pose that is seen.

use eframe::egui;
use flexor::{Pose, Skeleton};
use flexor_document::front_end::LiveSprings;

use crate::session::Session;

/// Springs that have been still for this many seconds are left to sleep.
const CALM: f32 = 1.0;
/// A quaternion whose parts change by less than this is still.
const STILL: f32 = 2e-5;
/// Scrubbing further than this at once is a jump.
const JUMP_SECONDS: f32 = 0.2;

#[derive(Debug)]
pub(super) struct ViewportSprings {
    springs: LiveSprings,
    /// The skeleton and the wind that the springs were made for.
    skeleton: Skeleton,
    wind: Option<[f32; 3]>,
    /// The session's version at the last step.
    version: u64,
    /// The frame of the last step, with its fraction.
    time: f32,
    /// For how many seconds nothing has moved.
    still_for: f32,
    pub(super) pose: Pose,
    /// It changes whenever `pose` does.
    pub(super) steps: u64,
}

impl ViewportSprings {
    /// The springs a frame later, starting them if need be. A character may have none.
    pub(super) fn advanced(
        old: Option<Self>,
        context: &egui::Context,
        session: &Session,
    ) -> Option<Self> {
        let skeleton = session.stage().skeleton();
        let wind = session.document().bake_settings().wind;
        let kept = old.filter(|old| old.skeleton == *skeleton && old.wind == wind);
        let mut sway = kept.or_else(|| {
            Some(Self {
                springs: LiveSprings::new(session.document()).ok()?,
                skeleton: skeleton.clone(),
                wind,
                version: session.version(),
                time: session.time(),
                still_for: 0.0,
                pose: skeleton.rest_pose(),
                steps: 1,
            })
        })?;
        sway.step(context, session);
        Some(sway)
    }

    fn step(&mut self, context: &egui::Context, session: &Session) {
        let time = session.time();
        let time_before = std::mem::replace(&mut self.time, time);
        let version_before = std::mem::replace(&mut self.version, session.version());
        let is_unchanged = time == time_before && self.version == version_before;
        if is_unchanged && self.still_for > CALM {
            return;
        }
        let seconds = context.input(|input| input.stable_dt);
        let shot = session.shown();
        // Playback that comes round, or a click on the ruler, is no motion of the character's.
        let has_jumped = if session.is_playing() {
            time < time_before
        } else {
            (time - time_before).abs() > JUMP_SECONDS * shot.fps()
        };
        if has_jumped {
            self.springs.teleport();
        }
        let mut pose = session.constrained_pose(time);
        self.springs.advance(&mut pose, seconds);
        let is_still = pose
            .iter()
            .zip(self.pose.iter())
            .all(|(new, old)| new.rotation.abs_diff_eq(old.rotation, STILL));
        self.still_for = if is_still && is_unchanged { self.still_for + seconds } else { 0.0 };
        self.pose = pose;
        self.steps += 1;
        context.request_repaint();
    }
}
