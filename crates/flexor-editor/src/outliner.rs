//! The list of components.

use eframe::egui::{Button, CollapsingHeader, Color32, Rect, ScrollArea, Ui, vec2};
use flexor::anatomy::{Role, Side};
use flexor_rig::{Component, Edit, Kind};

use crate::session::Session;
use crate::{style, widgets};

/// A heading in the list.
#[derive(Clone, Copy, PartialEq)]
enum ComponentGroup {
    Body,
    /// Limbs, and whatever else has a side and is no chain.
    Limbs,
    Chains(Side),
}

impl ComponentGroup {
    const ALL: [Self; 4] =
        [Self::Body, Self::Limbs, Self::Chains(Side::Left), Self::Chains(Side::Right)];

    fn of(component: &Component) -> Self {
        match (component.kind(), component.side()) {
            (Kind::Chain, Some(side)) => Self::Chains(side),
            (Kind::Limb | Kind::Fold, _) | (_, Some(_)) => Self::Limbs,
            _ => Self::Body,
        }
    }

    fn title(self, members: &[&Component]) -> &'static str {
        let has_fingers = members.iter().any(|member| member.role() == Role::Finger);
        match self {
            Self::Body => "Body",
            Self::Limbs => "Limbs",
            Self::Chains(Side::Left) if has_fingers => "Left fingers",
            Self::Chains(Side::Right) if has_fingers => "Right fingers",
            Self::Chains(Side::Left) => "Left chains",
            Self::Chains(Side::Right) => "Right chains",
        }
    }
}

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

/// Lists the components under their headings, and then any plain bones that have keys.
fn grouped(ui: &mut Ui, session: &mut Session) {
    let rig = session.document().rig().clone();
    for group in ComponentGroup::ALL {
        let mut members: Vec<_> =
            rig.components().iter().filter(|member| ComponentGroup::of(member) == group).collect();
        if members.is_empty() {
            continue;
        }
        if group == ComponentGroup::Limbs {
            members.sort_by_key(|member| (member.kind() == Kind::Bone, member.name()));
        }
        let starts_open = !matches!(group, ComponentGroup::Chains(_));
        CollapsingHeader::new(group.title(&members)).default_open(starts_open).show(ui, |ui| {
            members.iter().for_each(|member| row(ui, session, member.name()));
        });
    }
    if rig.is_face(Edit::FACE) {
        row(ui, session, Edit::FACE);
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

/// Lets each mesh be hidden. A file often holds every prop at once, and they cover the limbs.
fn meshes(ui: &mut Ui, session: &mut Session) {
    let nodes = session.mesh_nodes();
    let rig = session.document().rig().clone();
    if nodes.is_empty() {
        return;
    }
    ui.collapsing("Meshes", |ui| {
        ui.style_mut().wrap_mode = Some(eframe::egui::TextWrapMode::Truncate);
        for node in nodes {
            let mut is_shown = !session.document().hidden_meshes().contains(&node);
            if ui.checkbox(&mut is_shown, rig.skeleton().name(node)).changed() {
                let mut hidden = session.document().hidden_meshes().clone();
                _ = if is_shown { hidden.remove(&node) } else { hidden.insert(node) };
                session.change(|document| document.set_hidden_meshes(hidden));
            }
        }
    });
}

/// Lists the components and bones whose names hold `search`.
fn found(ui: &mut Ui, session: &mut Session, search: &str) {
    let rig = session.document().rig().clone();
    let face = rig.is_face(Edit::FACE).then_some(Edit::FACE);
    let names = rig.components().iter().map(Component::name).chain(face);
    names
        .filter(|name| name.to_lowercase().contains(&search.to_lowercase()))
        .for_each(|name| row(ui, session, name));
    for bone in widgets::bones_matching(rig.skeleton(), search) {
        row(ui, session, &format!("bone:{}", rig.skeleton().name(bone)));
    }
}

/// A name, with a diamond if it has keys: a solid one if there is a key at this frame.
fn row(ui: &mut Ui, session: &mut Session, name: &str) {
    let is_selected = session.component_name().as_deref() == Some(name);
    let button = Button::selectable(is_selected, name).right_text("").truncate();
    let response = widgets::named(ui.add(button.min_size(vec2(ui.available_width(), 22.0))), name);
    let rect = response.rect;
    let color = session.document().rig().component(name).map_or(style::TEXT, style::side_color);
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
