//! What the pointer does in the viewport.

use eframe::egui::{Event, Modifiers, PointerButton, Response, Ui};
use flexor::Vec3;
use flexor::glam::Vec2;
use flexor_rig::Operation;

use super::gesture::Gesture;
use super::{Viewport, joints};
use crate::session::Session;
use crate::widgets;

/// A press is a click until the pointer has gone this far, in points.
const CLICK: f32 = 4.0;
/// Scrolling this many points makes things e times as large.
const SCROLL_TO_ZOOM: f32 = 300.0;

impl Viewport {
    pub(super) fn follow_pointer(&mut self, ui: &Ui, response: &Response, session: &mut Session) {
        if widgets::escaped(ui) {
            session.controls.cancel();
            session.touch();
            self.gesture = Gesture::Idle;
        }
        let is_ours =
            response.hovered() || response.is_pointer_button_down_on() || response.clicked();
        let events = ui.input(|input| input.events.clone());
        for (index, event) in events.iter().enumerate() {
            let is_overtaken = matches!(events.get(index + 1), Some(Event::PointerMoved(_)));
            match *event {
                Event::PointerButton { pos, button, pressed: true, modifiers }
                    if is_ours && self.rect.contains(pos) =>
                {
                    self.press(self.pixel_of(pos), button, modifiers, session);
                }
                Event::PointerButton { pressed: false, .. } => self.release(session),
                Event::PointerMoved(place) if !is_overtaken => {
                    self.drag(self.pixel_of(place), session)
                }
                _ => {}
            }
        }
        if response.hovered() && matches!(self.gesture, Gesture::Idle) {
            let zoom = ui.input(|input| {
                input.zoom_delta() * (input.smooth_scroll_delta().y / SCROLL_TO_ZOOM).exp()
            });
            if let Some(pointer) = response.hover_pos().filter(|_| zoom != 1.0) {
                // What is under the pointer stays there.
                let aside = self.pixel_of(pointer) - self.camera.viewport / 2.0;
                self.camera.pan(-aside);
                self.camera.zoom(zoom);
                self.camera.pan(aside);
            }
        }
    }

    fn press(
        &mut self,
        pixel: Vec2,
        button: PointerButton,
        modifiers: Modifiers,
        session: &mut Session,
    ) {
        // A second button cancels a drag, as in most 3D programs.
        session.controls.cancel();
        session.touch();
        self.gesture = if button != PointerButton::Primary || modifiers.shift {
            Gesture::Pan(pixel)
        } else if modifiers.alt {
            Gesture::Orbit(pixel)
        } else if session.rigging.is_some() {
            joints::press(session, &self.camera, pixel)
        } else if self.shows.handles && !session.is_playing() {
            let shot = session.settled().clone();
            let frame = session.frame();
            let pick = session.controls.press(&shot, frame, &self.camera, pixel);
            pick.map_or(Gesture::Missed(pixel), |_| Gesture::Handle)
        } else {
            Gesture::Orbit(pixel)
        };
    }

    fn drag(&mut self, pixel: Vec2, session: &mut Session) {
        match &mut self.gesture {
            Gesture::Missed(start) if start.distance(pixel) < CLICK => {}
            Gesture::Missed(last) | Gesture::Orbit(last) => {
                self.camera.orbit(pixel - *last);
                self.gesture = Gesture::Orbit(pixel);
            }
            Gesture::Pan(last) => self.camera.pan(pixel - std::mem::replace(last, pixel)),
            Gesture::Handle => {
                if let Err(error) = session.controls.drag(pixel) {
                    session.messages.error(error);
                }
                session.touch();
            }
            Gesture::Joint(drag, moved) => {
                if let Operation::MoveBy(offset) = drag.follow(pixel) {
                    *moved = offset;
                }
            }
            Gesture::Idle => {}
        }
    }

    fn release(&mut self, session: &mut Session) {
        match std::mem::replace(&mut self.gesture, Gesture::Idle) {
            Gesture::Missed(_) => match &mut session.rigging {
                Some(rigging) => rigging.joint = None,
                None => session.controls.select(None),
            },
            Gesture::Handle => {
                if let Some(dragged) = session.controls.release() {
                    session.keep_pose(dragged.shot, &dragged.warnings);
                }
            }
            Gesture::Joint(_, moved) if moved != Vec3::ZERO => {
                if let Some((joint, position)) = joints::selected(session) {
                    session.move_rest_joint(joint, position + moved);
                }
            }
            _ => {}
        }
    }
}
