//! The panel on the right: the channel box, the shot's settings and the rig.

mod channel_box;
mod clip_tools;
mod clips;
mod face;
mod holding;
mod rig;
mod shot;

use eframe::egui::{Button, ScrollArea, Ui};

use crate::command::Command;
use crate::session::Session;
use crate::widgets;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Tab {
    #[default]
    Channels,
    Shot,
    Rig,
}

#[derive(Debug, Default)]
pub(crate) struct Inspector {
    tab: Tab,
    new_pin: holding::NewPin,
    face: face::FacePanel,
    rig: rig::RigPanel,
}

impl Inspector {
    pub(crate) fn show(&mut self, ui: &mut Ui, session: &mut Session, commands: &mut Vec<Command>) {
        ui.horizontal(|ui| {
            let size = [widgets::share(ui, 3), 26.0];
            for (tab, name) in [(Tab::Channels, "Channels"), (Tab::Shot, "Shot"), (Tab::Rig, "Rig")]
            {
                if ui.add_sized(size, Button::selectable(self.tab == tab, name)).clicked() {
                    self.tab = tab;
                }
            }
        });
        ui.separator();
        session.rigging =
            (self.tab == Tab::Rig).then(|| session.rigging.take().unwrap_or_default());
        ScrollArea::vertical().id_salt(self.tab).auto_shrink(false).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 4.0;
            match self.tab {
                Tab::Channels if session.is_face_selected() => self.face.show(ui, session),
                Tab::Channels => channel_box::show(ui, session, &mut self.new_pin),
                Tab::Shot => shot::show(ui, session, commands),
                Tab::Rig => self.rig.show(ui, session),
            }
        });
    }
}

/// The selected component's handles, to choose among.
fn handles(ui: &mut Ui, session: &mut Session, component: &flexor_rig::Component) {
    if component.handles().len() < 2 {
        return;
    }
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        for handle in component.handles() {
            let button = widgets::toggle(
                ui,
                session.controls.selected() == Some(handle.path()),
                handle.name(),
            );
            if widgets::named(button, handle.path()).clicked() {
                session.controls.select(Some(handle.path()));
            }
        }
    });
}
