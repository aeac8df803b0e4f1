//! What a component's end follows, and where it is pinned.

use eframe::egui::Ui;
use flexor_rig::{Channels, Component, Operation, Pin, PinMark, Pivot, Shot, Space};

use crate::session::Session;
use crate::widgets::{self, Number};

const PIVOTS: [(Pivot, &str); 4] =
    [(Pivot::End, "whole foot"), (Pivot::Heel, "heel"), (Pivot::Ball, "ball"), (Pivot::Toe, "toe")];
const SCENE: &str = "the scene";

/// The pin that the button would make.
#[derive(Debug)]
pub(super) struct NewPin {
    frames: u32,
    pivot: Pivot,
    to: Option<String>,
    fade: Option<u32>,
}

impl Default for NewPin {
    fn default() -> Self {
        Self { frames: 12, pivot: Pivot::End, to: None, fade: None }
    }
}

pub(super) fn show(
    ui: &mut Ui,
    session: &mut Session,
    component: &Component,
    values: &Channels,
    new_pin: &mut NewPin,
) {
    widgets::section(ui, "Space and pin");
    let pins = session.document().shot().pin_marks(component.name());
    let space = values.space(component.name()).and_then(|space| choose_space(ui, session, &space));
    let pin = match pins.iter().find(|pin| pin.frames.contains(&session.frame())) {
        Some(pin) => held(ui, session, pin),
        None => new_pin.show(ui, session, component),
    };
    if let Some(operation) = space.map(Operation::Space).or(pin) {
        // Both hold what is seen, so that is keyed first.
        let mut edits = session.unkeyed_edits();
        edits.retain(|edit| edit.on == component.name());
        edits.push(session.mirrored(session.edit(component.name(), operation)));
        session.apply(&edits);
    }
}

fn choose_space(ui: &mut Ui, session: &Session, current: &Space) -> Option<Space> {
    widgets::row(ui, "Follows", |ui| {
        ui.spacing_mut().button_padding.x = 5.0;
        let mut chosen = None;
        for space in [Space::World, Space::Parent, Space::Hips] {
            let button = widgets::toggle(ui, space == *current, &space.to_string());
            chosen = widgets::named(button, &format!("Follow {space}"))
                .clicked()
                .then_some(space)
                .or(chosen);
        }
        let skeleton = session.document().rig().skeleton();
        let shown = if let Space::Bone(name) = current { name } else { "bone" };
        let bone = widgets::bone_choice(ui, "Follow a bone", shown, skeleton);
        chosen.or(bone.map(|bone| Space::Bone(skeleton.name(bone).to_owned())))
    })
}

fn held(ui: &mut Ui, session: &Session, pin: &PinMark) -> Option<Operation> {
    let to = pin.to.map_or(SCENE, |bone| session.document().rig().skeleton().name(bone));
    let part = PIVOTS[1..]
        .iter()
        .find(|(own, _)| *own == pin.pivot)
        .map(|(_, name)| format!(" by the {name}"));
    let from = pin.frames.start();
    let until = pin.frames.end();
    widgets::hint(
        ui,
        &format!("Pinned{} to {to} from frame {from} to {until}.", part.unwrap_or_default()),
    );
    widgets::row(ui, "", |ui| ui.button("Unpin").clicked()).then_some(Operation::Unpin)
}

impl NewPin {
    fn show(&mut self, ui: &mut Ui, session: &Session, component: &Component) -> Option<Operation> {
        let frame = session.frame();
        let is_asked = widgets::row(ui, "Hold until", |ui| {
            let until = Number::new("Pin until frame", (frame + self.frames) as f32)
                .width(widgets::share(ui, 3));
            if let Some(entry) = until.range((frame + 1) as f32..=Shot::MAX_FRAME as f32).show(ui) {
                self.frames = (entry.value.round() as u32).saturating_sub(frame);
            }
            ui.button("Pin")
                .on_hover_text("Hold the end still from this frame to that one")
                .clicked()
        });
        ui.collapsing("Pin options", |ui| self.options(ui, session, component));
        let pivot = if component.has_foot() { self.pivot } else { Pivot::End };
        is_asked.then(|| {
            let mut pin = Pin::until(frame + self.frames).with_pivot(pivot);
            if let Some(bone) = &self.to {
                pin = pin.with_bone(bone);
            }
            if let Some(fade) = self.fade {
                pin = pin.with_fade(fade);
            }
            Operation::Pin(pin)
        })
    }

    fn options(&mut self, ui: &mut Ui, session: &Session, component: &Component) {
        let skeleton = session.document().rig().skeleton();
        widgets::row(ui, "Hold on to", |ui| {
            if self.to.is_some() && ui.button("Scene").clicked() {
                self.to = None;
            }
            if let Some(bone) =
                widgets::bone_choice(ui, "Pin to", self.to.as_deref().unwrap_or(SCENE), skeleton)
            {
                self.to = Some(skeleton.name(bone).to_owned());
            }
        });
        if component.has_foot() {
            let current = PIVOTS.iter().find(|(own, _)| *own == self.pivot).map_or("", |own| own.1);
            let chosen =
                widgets::row(ui, "By the", |ui| widgets::choice(ui, "Pivot", current, PIVOTS));
            self.pivot = chosen.unwrap_or(self.pivot);
        }
        widgets::row(ui, "Ease over", |ui| {
            let mut is_automatic = self.fade.is_none();
            ui.checkbox(&mut is_automatic, "auto");
            self.fade = (!is_automatic).then(|| {
                let fade = self.fade.unwrap_or(3);
                let number = Number::new("Pin fade", fade as f32)
                    .range(0.0..=1000.0)
                    .suffix(" frames")
                    .width(84.0);
                number.show(ui).map_or(fade, |entry| entry.value.round() as u32)
            });
        });
    }
}
