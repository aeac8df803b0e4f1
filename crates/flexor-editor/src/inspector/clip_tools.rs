//! What is done to the base clip before the keys go on it, and where an export has its travel.

use eframe::egui::Ui;
use flexor_document::{Base, Travel};

use crate::session::Session;
use crate::widgets::{self, Number};

/// In the order that they apply.
pub(super) fn show(ui: &mut Ui, session: &mut Session) {
    let document = session.document();
    let base = document.base().clone();
    let Some(clip) = base.clip.and_then(|index| document.base_clips().get(index)) else { return };
    let last_frame = flexor_rig::last_frame_of(clip);
    let cycle = document.base_frames().filter(|_| base.cycle);
    let mut changed = base.clone();

    if document.clip_source().is_some() {
        widgets::row(ui, "Contacts", |ui| ui.checkbox(&mut changed.contacts, "keep them"))
            .on_hover_text("Holds hands to what they touch, and keeps limbs out of the body");
    }
    widgets::row(ui, "Frames", |ui| range(ui, &mut changed, last_frame));
    widgets::row(ui, "Cycle", |ui| {
        ui.checkbox(&mut changed.cycle, "cut to one")
            .on_hover_text("Finds the best whole cycle, and closes its seam");
        if let Some(frames) = cycle {
            ui.weak(format!("{} to {}", frames.start(), frames.end()));
        }
    });
    widgets::row(ui, "Mirror", |ui| ui.checkbox(&mut changed.mirror, "left for right"));
    let speed = Number::new("Speed of the clip", base.speed).steps(0.01, 2).range(0.01..=100.0);
    changed.speed =
        widgets::row(ui, "Speed", |ui| speed.suffix(" ×").settled(ui)).unwrap_or(base.speed);

    if changed != base {
        session.change(|document| document.set_base(changed));
    }
}

fn range(ui: &mut Ui, base: &mut Base, last_frame: u32) {
    let (first, last) = base.range.clone().unwrap_or(0..=last_frame).into_inner();
    let field = |name, frame: u32, least: u32, most: u32| {
        Number::new(name, frame as f32).range(least as f32..=most as f32).width(48.0)
    };
    if let Some(first) = field("First frame of the clip", first, 0, last).settled(ui) {
        base.range = Some(first.round() as u32..=last);
    }
    ui.label("to");
    if let Some(last) = field("Last frame of the clip", last, first, last_frame).settled(ui) {
        base.range = Some(first..=last.round() as u32);
    }
    base.range.take_if(|range| *range == (0..=last_frame));
}

pub(super) fn travel(ui: &mut Ui, session: &mut Session) {
    let title = |travel: Travel| match travel {
        Travel::Root => "on a root bone",
        Travel::Hips => "on the hips",
        Travel::None => "none: in place",
        _ => "where the clip has it",
    };
    let settings = session.document().bake_settings().clone();
    let options = Travel::ALL.map(|travel| (travel, title(travel)));
    let chosen = widgets::row(ui, "Travel", |ui| {
        widgets::choice(ui, "Travel in an export", title(settings.travel), options)
    });
    if let Some(travel) = chosen {
        session.change(|document| document.set_bake_settings(settings.with_travel(travel)));
    }
}
