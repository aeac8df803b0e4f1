//! Where frames are across the timeline, and scrubbing.

use eframe::egui::{
    Align2, Color32, FontId, Rangef, Rect, Sense, Stroke, Ui, UiBuilder, pos2, vec2,
};
use flexor_rig::Shot;

use crate::session::Session;
use crate::{style, widgets};

pub(super) const HEIGHT: f32 = 24.0;
/// Clear on each side of the frames, in points.
const MARGIN: f32 = 20.0;
/// The least distance between numbers, in points.
const SPACING: f32 = 46.0;

#[derive(Debug)]
pub(super) struct Ruler {
    tracks: Rect,
    frames: Rangef,
    /// Until it is zoomed or panned, it fits the shot.
    is_fitted: bool,
    /// The frame that was last shown.
    playhead: u32,
    /// The rate that numbers `frames`, once a shot has been shown.
    fps: Option<f32>,
}

impl Default for Ruler {
    fn default() -> Self {
        Self {
            tracks: Rect::ZERO,
            frames: Rangef::new(0.0, 60.0),
            is_fitted: true,
            playhead: 0,
            fps: None,
        }
    }
}

impl Ruler {
    /// The ruler and all that is under it.
    pub(super) fn tracks(&self) -> Rect {
        self.tracks
    }

    pub(super) fn frames(&self) -> Rangef {
        self.frames
    }

    pub(super) fn points_per_frame(&self) -> f32 {
        (self.tracks.width() - 2.0 * MARGIN).max(1.0) / self.frames.span()
    }

    pub(super) fn x_of(&self, frame: f32) -> f32 {
        self.tracks.left() + MARGIN + (frame - self.frames.min) * self.points_per_frame()
    }

    fn time_at(&self, x: f32) -> f32 {
        self.frames.min + (x - self.tracks.left() - MARGIN) / self.points_per_frame()
    }

    pub(super) fn frame_at(&self, x: f32) -> u32 {
        (self.time_at(x).round() as u32).min(Shot::MAX_FRAME)
    }

    pub(super) fn show(&mut self, ui: &mut Ui, tracks: Rect, session: &mut Session) {
        self.tracks = tracks;
        self.keep_times(session);
        let strip = tracks.with_max_y(tracks.top() + HEIGHT);
        let response = widgets::named(
            ui.interact(strip, ui.scope_id().with("ruler"), Sense::click_and_drag()),
            "Ruler",
        );
        if let Some(pointer) = response.interact_pointer_pos() {
            session.go_to(self.frame_at(pointer.x));
            ui.ctx().request_repaint();
        }
        self.zoom_and_pan(ui);
        let has_moved = std::mem::replace(&mut self.playhead, session.frame()) != session.frame();
        if has_moved && !self.is_fitted && response.interact_pointer_pos().is_none() {
            self.turn_page_to(session.frame() as f32);
        }
        if !self.is_fitted {
            let corner =
                Rect::from_min_size(strip.left_top() - vec2(50.0, 0.0), vec2(44.0, HEIGHT - 2.0));
            let mut corner = ui.new_child(UiBuilder::new().max_rect(corner));
            self.is_fitted = corner.button("Fit").on_hover_text("Show the whole shot").clicked();
        } else if !ui.input(|input| input.pointer.any_down()) {
            let document = session.document();
            let last = document
                .last_frame()
                .max(document.shot().last_key().unwrap_or(0))
                .max(session.frame());
            // It grows in whole seconds, with room to add a key, so that it seldom shifts.
            let second = document.shot().fps().round().max(1.0);
            self.frames =
                Rangef::new(0.0, ((last as f32 / second + 0.2).ceil() * second).max(2.0 * second));
        }
        self.paint(ui, session);
    }

    /// Shows the same stretch of time after a change of the frame rate.
    fn keep_times(&mut self, session: &Session) {
        let fps = session.document().shot().fps();
        if let Some(old_fps) = self.fps.replace(fps).filter(|&old_fps| old_fps != fps) {
            let ratio = fps / old_fps;
            self.frames = Rangef::new(self.frames.min * ratio, self.frames.max * ratio);
            self.playhead = session.frame();
        }
    }

    fn turn_page_to(&mut self, frame: f32) {
        if !self.frames.contains(frame) {
            let span = self.frames.span();
            let lead = if frame > self.frames.max { 0.1 } else { 0.9 };
            let first = (frame - lead * span).max(0.0);
            self.frames = Rangef::new(first, first + span);
        }
    }

    fn zoom_and_pan(&mut self, ui: &Ui) {
        let (pointer, zoom, scroll) = ui.input(|input| {
            (input.pointer.hover_pos(), input.zoom_delta(), input.smooth_scroll_delta())
        });
        let Some(pointer) = pointer.filter(|_| ui.rect_contains_pointer(self.tracks)) else {
            return;
        };
        if zoom != 1.0 || scroll.x != 0.0 {
            let anchor = self.time_at(pointer.x);
            let span = (self.frames.span() / zoom).clamp(6.0, Shot::MAX_FRAME as f32);
            let first = anchor
                - (anchor - self.frames.min) * span / self.frames.span()
                - scroll.x / self.points_per_frame();
            let first = first.clamp(0.0, Shot::MAX_FRAME as f32);
            self.frames = Rangef::new(first, first + span);
            self.is_fitted = false;
        }
    }

    fn paint(&self, ui: &Ui, session: &Session) {
        let last_frame = session.document().last_frame();
        let playhead = self.x_of(session.time());
        let painter = ui.painter_at(self.tracks);
        let top = self.tracks.top();
        let played = Rect::from_x_y_ranges(
            self.x_of(0.0)..=self.x_of(last_frame as f32),
            top..=top + HEIGHT,
        );
        painter.rect_filled(played, 0.0, style::CONTROL);
        let steps = (0..8).flat_map(|power| [1, 2, 5].map(|step| step * 10u32.pow(power)));
        let step = steps
            .into_iter()
            .find(|&step| step as f32 * self.points_per_frame() >= SPACING)
            .unwrap_or(Shot::MAX_FRAME);
        for frame in
            (self.frames.min as u32 / step * step..=self.frames.max as u32).step_by(step as usize)
        {
            let x = self.x_of(frame as f32);
            painter.vline(
                x,
                top + HEIGHT..=self.tracks.bottom(),
                Stroke::new(1.0, Color32::from_white_alpha(10)),
            );
            if (x - playhead).abs() < 0.7 * SPACING {
                continue;
            }
            painter.text(
                pos2(x, top + HEIGHT / 2.0),
                Align2::CENTER_CENTER,
                frame,
                FontId::proportional(11.5),
                style::FAINT,
            );
        }
        painter.hline(self.tracks.x_range(), top + HEIGHT, Stroke::new(1.0, style::CONTROL));
    }

    pub(super) fn paint_playhead(&self, ui: &Ui, session: &Session) {
        let painter = ui.painter_at(self.tracks);
        let x = self.x_of(session.time());
        painter.vline(
            x,
            self.tracks.y_range(),
            Stroke::new(1.5, style::ACCENT.gamma_multiply(0.8)),
        );
        let number = painter.layout_no_wrap(
            session.frame().to_string(),
            FontId::proportional(12.5),
            style::WELL,
        );
        let rect =
            Rect::from_center_size(pos2(x, self.tracks.top() + HEIGHT / 2.0 - 1.0), number.size());
        painter.rect_filled(rect.expand2(vec2(7.0, 3.0)), 5.0, style::ACCENT);
        painter.galley(rect.min, number, style::WELL);
    }
}
