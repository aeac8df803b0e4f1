//! The settings of the whole shot: its base clip, its timing and its export.

use eframe::egui::{Button, Ui};
use flexor_document::BakeSettings;

use crate::command::Command;
use crate::session::Session;
use crate::style;
use crate::widgets::{self, Number};

pub(super) fn show(ui: &mut Ui, session: &mut Session, commands: &mut Vec<Command>) {
    figure(ui, session);
    super::clips::show(ui, session, commands);
    base(ui, session);
    for command in [Command::TakeClip, Command::LockFeet] {
        let button = widgets::row(ui, "", |ui| ui.button(command.name()));
        commands.extend(command.explain(button).clicked().then_some(command));
    }
    timing(ui, session);
    simulation(ui, session);
    widgets::section(ui, "Export");
    export_rate(ui, session);
    super::clip_tools::travel(ui, session);
    reduction(ui, session);
    own_clips(ui, session);
    let export =
        widgets::row(ui, "", |ui| ui.add(Button::new("Bake and export…").fill(style::SELECTED)));
    commands.extend(export.clicked().then_some(Command::Export));
    faults(ui, session);
}

/// Lists the faults. A click on one goes to its frame and component.
fn faults(ui: &mut Ui, session: &mut Session) {
    const MOST_LISTED: usize = 100;
    widgets::section(ui, "Faults");
    let found = session.faults.found();
    if found.is_empty() {
        let outcome = session.faults.refusal().unwrap_or("None found.");
        widgets::hint(ui, if session.faults.is_checking() { "Checking…" } else { outcome });
    }
    let mut clicked = None;
    for fault in found.iter().take(MOST_LISTED) {
        let frame = fault.frame.map_or("rig".to_owned(), |frame| format!("frame {frame}"));
        let button =
            Button::new(format!("{}: {}", fault.kind.name().replace('-', " "), fault.bone));
        let button =
            button.shortcut_text(frame).truncate().min_size([ui.available_width(), 0.0].into());
        if ui.add(button).on_hover_text(&fault.message).clicked() {
            clicked = Some((fault.frame, fault.component.clone()));
        }
    }
    if found.len() > MOST_LISTED {
        widgets::hint(ui, &format!("{} more are marked on the ruler.", found.len() - MOST_LISTED));
    }
    if let Some((frame, component)) = clicked {
        session.go_to(frame.unwrap_or(session.frame()));
        session.controls.select(component.as_deref());
    }
}

/// The choice among a file's figures, if it has several.
fn figure(ui: &mut Ui, session: &mut Session) {
    let document = session.document();
    let figures = document.figures();
    if figures.len() < 2 {
        return;
    }
    widgets::section(ui, "Figure");
    let options = figures.iter().enumerate().map(|(index, name)| (index, (*name).to_owned()));
    let chosen = widgets::row(ui, "Rigged", |ui| {
        widgets::choice(ui, "Figure that is rigged", document.figure(), options)
    });
    if let Some(name) = chosen.map(|index| figures[index].to_owned()) {
        let warnings = session.change(|document| document.set_figure(&name));
        session.messages.warn_of(warnings.unwrap_or_default());
    }
}

fn base(ui: &mut Ui, session: &mut Session) {
    widgets::section(ui, "Base clip");
    widgets::row(ui, "Keys ride on", |ui| {
        crate::timeline::base_choice(ui, session, "Clip under the keys")
    });
    if let Some(source) = session.document().clip_source() {
        let name = source.file_name().unwrap_or_default().display().to_string();
        widgets::row(ui, "Fitted from", |ui| widgets::hint(ui, &name));
        if widgets::row(ui, "", |ui| ui.button("Use its own clips again")).clicked() {
            session.change(|document| document.use_own_clips());
        }
    }
    if session.document().shot().base().is_none() {
        return;
    }
    super::clip_tools::show(ui, session);
    let base = session.document().base().clone();
    let repeat =
        Number::new("Repeat", base.repeat as f32).steps(0.03, 0).range(1.0..=10_000.0).suffix(" ×");
    if let Some(count) = widgets::row(ui, "Plays", |ui| repeat.settled(ui)) {
        session.change(|document| document.set_base(base.with_repeat(count.round() as u32)));
    }
}

fn timing(ui: &mut Ui, session: &mut Session) {
    widgets::section(ui, "Timing");
    let fps = session.document().shot().fps();
    let rate = rate_field("Frames a second", fps);
    if let Some(fps) = widgets::row(ui, "Frame rate", |ui| rate.settled(ui)) {
        session.change(|document| document.set_fps(fps));
    }
    widgets::row(ui, "Last frame", |ui| {
        let last = session.document().last_frame() as f32;
        if let Some(last) = Number::new("Ends at frame", last)
            .range(0.0..=flexor_rig::Shot::MAX_FRAME as f32)
            .settled(ui)
        {
            set(session, |settings| settings.with_seconds(last.round() / fps));
        }
        let mut is_automatic = session.document().bake_settings().seconds.is_none();
        if ui.checkbox(&mut is_automatic, "at the last key").changed() {
            set(session, |settings| settings.with_seconds((!is_automatic).then_some(last / fps)));
        }
    });
    let mut loops = session.document().shot().is_looping();
    let toggle = widgets::row(ui, "", |ui| ui.checkbox(&mut loops, "Loop"));
    if toggle.on_hover_text("Ends each component on its first pose, and changes no key").changed() {
        let warnings = session.change(|document| document.set_looping(loops));
        session.messages.warn_of(warnings.unwrap_or_default());
    }
}

fn simulation(ui: &mut Ui, session: &mut Session) {
    widgets::section(ui, "Simulated on export");
    let BakeSettings { mut springs, wind, ragdoll_from, .. } = *session.document().bake_settings();
    if session.has_springs() {
        if widgets::row(ui, "Springs", |ui| ui.checkbox(&mut springs, "bake them")).changed() {
            set(session, |settings| settings.with_springs(springs));
        }
        let blown = widgets::row(ui, "Wind", |ui| {
            widgets::point(ui, "wind", wind.unwrap_or_default().into(), 3.0)
        });
        if let Some((wind, _)) = blown.filter(|(_, entry)| entry.is_final) {
            let wind = Some(wind.to_array()).filter(|wind| *wind != [0.0; 3]);
            set(session, |settings| settings.with_wind(wind));
        }
    }
    widgets::row(ui, "Ragdoll", |ui| {
        let mut falls = ragdoll_from.is_some();
        let fps = session.shown().fps();
        let now = session.frame() as f32;
        if ui.checkbox(&mut falls, "falls from frame").changed() {
            set(session, |settings| settings.with_ragdoll_from(falls.then_some(now / fps)));
        }
        let from = ragdoll_from
            .map(|seconds| Number::new("Ragdoll from frame", seconds * fps).range(0.0..=f32::MAX));
        if let Some(frame) = from.and_then(|from| from.settled(ui)) {
            set(session, |settings| settings.with_ragdoll_from(frame.round() / fps));
        }
    });
}

fn rate_field(name: &str, fps: f32) -> Number<'_> {
    let decimals = if fps.fract() == 0.0 { 0 } else { 2 };
    Number::new(name, fps).suffix(" fps").steps(0.1, decimals).range(1.0..=1000.0)
}

/// How densely an export is sampled. It changes neither the keys nor the length.
fn export_rate(ui: &mut Ui, session: &mut Session) {
    let own = session.document().bake_settings().fps;
    let fps = own.unwrap_or(session.document().shot().fps());
    widgets::row(ui, "Sampled at", |ui| {
        if let Some(fps) = rate_field("Frames a second of the export", fps).settled(ui) {
            set(session, |settings| settings.with_fps(fps));
        }
        let mut follows = own.is_none();
        if ui.checkbox(&mut follows, "the shot's rate").changed() {
            set(session, |settings| settings.with_fps((!follows).then_some(fps)));
        }
    });
}

/// How far a joint may stray so that an export has fewer keys.
fn reduction(ui: &mut Ui, session: &mut Session) {
    let reduce = session.document().bake_settings().reduce;
    widgets::row(ui, "Keys", |ui| {
        let mut drops = reduce.is_some();
        if ui.checkbox(&mut drops, "reduce to within").changed() {
            set(session, |settings| settings.with_reduce(drops.then_some(1.0)));
        }
        let field = |reduce| Number::new("Reduce to within", reduce).suffix(" mm").steps(0.02, 2);
        if let Some(reduce) =
            reduce.and_then(|reduce| field(reduce).range(0.0..=1000.0).settled(ui))
        {
            set(session, |settings| settings.with_reduce(reduce));
        }
    });
}

/// Whether the character's own clips go into an export, if it has any.
fn own_clips(ui: &mut Ui, session: &mut Session) {
    let mut keeps = !session.document().only_new();
    if !session.document().character().clips.is_empty()
        && widgets::row(ui, "Own clips", |ui| ui.checkbox(&mut keeps, "export too")).changed()
    {
        session.alter(|document| document.set_only_new(!keeps));
    }
}

/// Changes the settings of the bake, as one undo step.
fn set(session: &mut Session, change: impl FnOnce(BakeSettings) -> BakeSettings) {
    let settings = change(session.document().bake_settings().clone());
    session.change(|document| document.set_bake_settings(settings));
}
