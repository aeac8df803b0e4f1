//! The list of components.

use eframe::egui::{Button, CollapsingHeader, Color32, Rect, ScrollArea, Ui, vec2};
use flexor_rig::{Component, Kind};

use crate::session::Session;
use crate::{style, widgets};

/// Each group's title, and whether it starts open.
const GROUPS: [(&str, bool); 4] =
    [("Body", true), ("Limbs", true), ("Left chains", false), ("Right chains", false)];

#[derive(Debug, Default)]
pub(crate) struct Outliner {
    search: String,
}

impl Outliner {
    pub(crate) fn show(&mut self, ui: &mut Ui, session: &mut Session) {
        widgets::text_field(ui, "Find a part or bone", &mut self.search);
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 1.0;
            ui.spacing_mut().indent = 12.0;
            ui.visuals_mut().indent_has_left_vline = false;
            if self.search.is_empty() {
                grouped(ui, session);
                meshes(ui, session);
            } else {
                found(ui, session, &self.search)
            }
        });
    }
}

fn group_of(component: &Component) -> usize {
    match (component.kind(), component.name().rsplit_once('.')) {
        (Kind::Chain, Some((_, "L"))) => 2,
        (Kind::Chain, Some((_, "R"))) => 3,
        (Kind::Limb | Kind::Fold, _) | (_, Some((_, "L" | "R"))) => 1,
        _ => 0,
    }
}

fn grouped(ui: &mut Ui, session: &mut Session) {
    let rig = session.document().rig().clone();
    for (group, (title, is_open)) in GROUPS.into_iter().enumerate() {
        let mut members: Vec<_> =
            rig.components().iter().filter(|one| group_of(one) == group).collect();
        if group == 1 {
            members.sort_by_key(|one| (one.kind() == Kind::Bone, one.name()));
        }
        let has_fingers = group > 1 && members.iter().any(|one| one.name().starts_with("index"));
        let title = if has_fingers { title.replace("chains", "fingers") } else { title.to_owned() };
        if !members.is_empty() {
            CollapsingHeader::new(title).default_open(is_open).show(ui, |ui| {
                members.iter().for_each(|member| row(ui, session, member.name()));
            });
        }
    }
    let keyed = session.document().shot().keyed_components();
    let bones: Vec<String> =
        keyed.filter(|name| name.starts_with("bone:")).map(str::to_owned).collect();
    if !bones.is_empty() {
        CollapsingHeader::new("Keyed bones").default_open(true).show(ui, |ui| {
            bones.iter().for_each(|name| row(ui, session, name));
        });
    }
}

/// A file often holds every prop at once, and they cover the limbs.
fn meshes(ui: &mut Ui, session: &mut Session) {
    let (nodes, rig) = (session.mesh_nodes(), session.document().rig().clone());
    if nodes.is_empty() {
        return;
    }
    ui.collapsing("Meshes", |ui| {
        ui.style_mut().wrap_mode = Some(eframe::egui::TextWrapMode::Truncate);
        for node in nodes {
            let mut is_shown = !session.hidden.contains(&node);
            if ui.checkbox(&mut is_shown, rig.skeleton().name(node)).changed() {
                _ = if is_shown {
                    session.hidden.remove(&node)
                } else {
                    session.hidden.insert(node)
                };
                session.touch();
            }
        }
    });
}

fn found(ui: &mut Ui, session: &mut Session, search: &str) {
    let rig = session.document().rig().clone();
    let names = rig.components().iter().map(Component::name);
    names
        .filter(|name| name.to_lowercase().contains(&search.to_lowercase()))
        .for_each(|name| row(ui, session, name));
    for bone in widgets::bones_matching(rig.skeleton(), search) {
        row(ui, session, &format!("bone:{}", rig.skeleton().name(bone)));
    }
}

/// A name, with a diamond if it has keys: a solid one if there is a key at this frame.
fn row(ui: &mut Ui, session: &mut Session, name: &str) {
    let is_selected = session.component().is_some_and(|component| component.name() == name);
    let button = Button::selectable(is_selected, name).right_text("").truncate();
    let response = widgets::named(ui.add(button.min_size(vec2(ui.available_width(), 22.0))), name);
    let (rect, color) = (response.rect, style::side_color(name));
    ui.painter().rect_filled(
        Rect::from_center_size(rect.left_center() + vec2(2.0, 0.0), vec2(3.0, 12.0)),
        1.5,
        color,
    );
    let keys = session.document().shot().key_marks(name);
    if !keys.is_empty() {
        let is_here = keys.iter().any(|key| key.frame == session.frame());
        let fill = if is_here { color } else { Color32::TRANSPARENT };
        widgets::diamond(ui.painter(), rect.right_center() - vec2(14.0, 0.0), 4.0, fill, color);
    }
    if response.clicked() {
        session.controls.select(Some(name));
    }
}
