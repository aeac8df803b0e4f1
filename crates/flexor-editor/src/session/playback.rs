//! Which frame is shown.

use eframe::egui;
use flexor_rig::Shot;

use super::Session;

impl Session {
    pub(crate) fn frame(&self) -> u32 {
        self.frame
    }

    /// The frame, with its fraction while playing.
    pub(crate) fn time(&self) -> f32 {
        self.playing.unwrap_or(self.frame as f32)
    }

    pub(crate) fn is_playing(&self) -> bool {
        self.playing.is_some()
    }

    /// Stops playing and shows a frame.
    pub(crate) fn go_to(&mut self, frame: u32) {
        if frame != self.frame {
            self.drop_unkeyed();
        }
        self.frame = frame.min(Shot::MAX_FRAME);
        self.playing = None;
    }

    /// Keeps the playhead at its time, after a change that may have left the rate `old_fps` behind.
    pub(super) fn keep_time(&mut self, old_fps: f32) {
        let ratio = f64::from(self.document().shot().fps()) / f64::from(old_fps);
        self.frame = ((f64::from(self.frame) * ratio).round() as u32).min(Shot::MAX_FRAME);
        self.playing = self.playing.map(|time| time * ratio as f32);
    }

    pub(crate) fn pause(&mut self) {
        self.playing = None;
    }

    pub(crate) fn play(&mut self) {
        let last = self.document().last_frame();
        if last == 0 {
            return self.messages.note(
                "There is nothing to play yet: key a pose on a later frame, or choose a clip.",
            );
        }
        self.drop_unkeyed();
        self.playing = Some(if self.frame < last { self.frame as f32 } else { 0.0 });
    }

    /// Plays on in real time, round and round.
    pub(crate) fn advance(&mut self, context: &egui::Context) {
        let Some(time) = self.playing else { return };
        let frames = context.input(|input| input.stable_dt) * self.shown().fps();
        let time = (time + frames) % self.document().last_frame().max(1) as f32;
        self.frame = time.round() as u32;
        self.playing = Some(time);
        context.request_repaint();
    }

    /// The frames on which the selected component has keys, or any component if that has none.
    pub(crate) fn key_frames(&self) -> Vec<u32> {
        let shot = self.document().shot();
        let mut keys = self.component_name().map(|name| shot.key_marks(&name)).unwrap_or_default();
        if keys.is_empty() {
            keys = shot.keyed_components().flat_map(|name| shot.key_marks(name)).collect();
        }
        keys.iter().map(|key| key.frame).collect()
    }
}
