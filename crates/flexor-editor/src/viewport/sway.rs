//! Spring bones, swinging live on the pose that is seen.

use eframe::egui;
use flexor::{Pose, Skeleton};
use flexor_document::LiveSprings;

use crate::session::Session;

/// Springs that have been still for this many seconds are left to sleep.
const CALM: f32 = 1.0;
/// A quaternion whose parts change by less than this is still.
const STILL: f32 = 2e-5;

#[derive(Debug)]
pub(super) struct Sway {
    springs: LiveSprings,
    /// What the springs were made for.
    setup: (Skeleton, Option<[f32; 3]>),
    /// The session's version and time at the last step.
    seen: (u64, f32),
    still_for: f32,
    pub(super) pose: Pose,
    /// It changes whenever `pose` does.
    pub(super) steps: u64,
}

impl Sway {
    /// The springs a frame later, starting them if need be. A character may have none.
    pub(super) fn advanced(
        old: Option<Self>,
        context: &egui::Context,
        session: &Session,
    ) -> Option<Self> {
        let (skeleton, wind) =
            (session.stage().skeleton(), session.document().bake_settings().wind);
        let kept = old.filter(|old| old.setup.0 == *skeleton && old.setup.1 == wind);
        let mut sway = kept.or_else(|| {
            Some(Self {
                springs: LiveSprings::new(session.document()).ok()?,
                setup: (skeleton.clone(), wind),
                seen: (session.version(), session.time()),
                still_for: 0.0,
                pose: skeleton.rest_pose(),
                steps: 1,
            })
        })?;
        sway.step(context, session);
        Some(sway)
    }

    fn step(&mut self, context: &egui::Context, session: &Session) {
        let now = (session.version(), session.time());
        let before = std::mem::replace(&mut self.seen, now);
        if before == now && self.still_for > CALM {
            return;
        }
        let (seconds, shot) = (context.input(|input| input.stable_dt), session.shown());
        // Playback that comes round, or a click on the ruler, is no motion of the character's.
        let has_jumped = if session.is_playing() {
            now.1 < before.1
        } else {
            (now.1 - before.1).abs() > 0.2 * shot.fps()
        };
        if has_jumped {
            self.springs.teleport();
        }
        let mut pose = shot.pose(now.1);
        self.springs.advance(&mut pose, seconds);
        let is_still = pose
            .iter()
            .zip(self.pose.iter())
            .all(|(new, old)| new.rotation.abs_diff_eq(old.rotation, STILL));
        self.still_for = if is_still && before == now { self.still_for + seconds } else { 0.0 };
        (self.pose, self.steps) = (pose, self.steps + 1);
        context.request_repaint();
    }
}
