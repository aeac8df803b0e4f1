//! Corrections to the rig that was found.

use eframe::egui::{Button, RichText, Ui};
use flexor::anatomy::{BodyPart, Place, Role, Side};
use flexor::{Bone, ModelPose};
use flexor_rig::{Component, ComponentDescription, ControlShape, Kind, Mix, Shot};

use crate::session::Session;
use crate::{style, widgets};

const KINDS: [(Kind, &str); 5] = [
    (Kind::Limb, "Limb: one or two segments"),
    (Kind::Fold, "Fold: three or more"),
    (Kind::Chain, "Chain: spine, tail, finger"),
    (Kind::Aim, "Aim: a head"),
    (Kind::Bone, "Bone: moves freely"),
];
const MIXES: [(Mix, &str); 3] =
    [(Mix::Synced, "Synced"), (Mix::FkOnIk, "FK on top of IK"), (Mix::IkOnFk, "IK on top of FK")];
const ROLES: [Role; 14] = {
    use Role::*;
    [Root, Hips, Spine, Neck, Head, Tail, Arm, Leg, Wing, Fin, Clavicle, Finger, Toes, Other]
};

/// The component whose bones are being picked.
#[derive(Debug)]
pub(super) struct RigPanel {
    name: String,
    kind: Kind,
}

impl Default for RigPanel {
    fn default() -> Self {
        Self { name: String::new(), kind: Kind::Chain }
    }
}

impl RigPanel {
    pub(super) fn show(&mut self, ui: &mut Ui, session: &mut Session) {
        if let Some(picked) = session.rigging.as_mut().and_then(|rigging| rigging.picked.take()) {
            let picked = self.picking(ui, session, picked);
            return set_picked(session, picked);
        }
        let described = &session.document().rig().description().components;
        match session
            .component()
            .filter(|component| described.contains_key(component.name()))
            .cloned()
        {
            Some(component) => self.component(ui, session, &component),
            None => widgets::hint(
                ui,
                "Select a component in the list to change its bones or its handles.",
            ),
        }
        widgets::section(ui, "Missing something?");
        if ui.button("New component").clicked() {
            *self = Self::default();
            set_picked(session, Some(Vec::new()));
        }
        rest_joint(ui, session);
        if !session.document().rig_notes().is_empty() {
            widgets::section(ui, "Notes on the rig that was found");
            session.document().rig_notes().iter().for_each(|note| widgets::hint(ui, note));
        }
    }

    fn component(&mut self, ui: &mut Ui, session: &mut Session, component: &Component) {
        let name = component.name().to_owned();
        ui.label(RichText::new(&name).heading().color(style::side_color(component)));
        widgets::row(ui, "Kind", |ui| ui.label(kind_name(component.kind())));
        if let Some(part) = part_choice(ui, component) {
            session.correct_rig(|rig| {
                let described = rig.components.entry(name.clone()).or_default();
                *described = described.clone().with_part(part);
            });
        }
        widgets::row(ui, "Bones", |ui| {
            widgets::hint(ui, &names_of(session, component.bones()).join(", "))
        });
        widgets::row(ui, "", |ui| {
            if ui.button("Pick bones").clicked() {
                *self = Self { name: name.clone(), kind: component.kind() };
                set_picked(session, Some(Vec::new()));
            }
            if ui.button("Remove").clicked() {
                session.correct_rig(|rig| _ = rig.components.remove(&name));
            }
        });
        if matches!(component.kind(), Kind::Limb | Kind::Fold) {
            let current =
                MIXES.iter().find(|(own, _)| *own == component.mix()).map_or("", |own| own.1);
            if let Some(mix) =
                widgets::row(ui, "FK and IK", |ui| widgets::choice(ui, "Mix", current, MIXES))
            {
                session.correct_rig(|rig| rig.components.entry(name).or_default().mix = Some(mix));
            }
        }
        widgets::section(ui, "Handle shape");
        super::handles(ui, session, component);
        shape(ui, session, component);
    }

    /// Gives the bones back, unless picking is over.
    fn picking(
        &mut self,
        ui: &mut Ui,
        session: &mut Session,
        mut picked: Vec<Bone>,
    ) -> Option<Vec<Bone>> {
        ui.heading("Pick the bones");
        widgets::hint(
            ui,
            "Click joints in the viewport, or add them by name. A usual name, such as arm.L, gives a new component its role and side.",
        );
        widgets::row(ui, "Name", |ui| widgets::text_field(ui, "Component name", &mut self.name));
        let kind = widgets::row(ui, "Kind", |ui| {
            widgets::choice(ui, "Kind of component", kind_name(self.kind), KINDS)
        });
        self.kind = kind.unwrap_or(self.kind);
        let skeleton = session.document().rig().skeleton();
        let mut number = 0;
        picked.retain(|&bone| {
            number += 1;
            let button = widgets::row(ui, &format!("Joint {number}"), |ui| {
                ui.add(Button::new(skeleton.name(bone)).truncate())
            });
            !button.on_hover_text("Click to take it out").clicked()
        });
        picked.extend(widgets::row(ui, "", |ui| {
            widgets::bone_choice(ui, "Add a bone", "Add a bone", skeleton)
        }));
        ui.add_space(6.0);
        let is_ready = !picked.is_empty() && !self.name.trim().is_empty();
        let mut applies = false;
        let mut cancels = false;
        widgets::row(ui, "", |ui| {
            let apply = Button::new("Apply").fill(style::SELECTED);
            applies = ui.add_enabled(is_ready, apply).clicked();
            cancels = ui.button("Cancel").clicked();
        });
        let is_over = cancels || (applies && self.apply(session, &picked));
        (!is_over).then_some(picked)
    }

    /// Gives the component the picked bones, and says whether they make a rig.
    fn apply(&self, session: &mut Session, picked: &[Bone]) -> bool {
        let old = session.document().rig().component(self.name.trim()).cloned();
        let name = old.as_ref().map_or(self.name.trim(), Component::name);
        let mut new = ComponentDescription::new(self.kind, names_of(session, picked));
        // It stays the same part of the body, whatever its name and its bones.
        if let Some(old) = old.as_ref().filter(|old| self.kind.suits(old.role())) {
            new = new.with_part(old.part());
        }
        let is_done = session.correct_rig(|rig| {
            // What was measured from the old bones does not describe others.
            if let Some((old, described)) =
                old.as_ref().filter(|old| old.kind() == self.kind).zip(rig.components.get(name))
            {
                new.mix = described.mix;
                if old.bones().last() == picked.last() {
                    new.tip = described.tip;
                }
                // The same number of joints gives the same handles, so their shapes still apply.
                if old.bones().len() == picked.len() {
                    new.shapes = described.shapes.clone();
                }
                if old.bones() == picked {
                    new = described.clone();
                }
            }
            rig.components.insert(name.to_owned(), new);
        });
        if is_done {
            session.controls.select(Some(name));
        }
        is_done
    }
}

/// Shows a component's role, side and place, and gives the part that it is if one of them is changed.
fn part_choice(ui: &mut Ui, component: &Component) -> Option<BodyPart> {
    let part = component.part();

    let roles = ROLES.into_iter().filter(|&role| component.kind().suits(role));
    let roles = roles.map(|role| (role, role.name()));
    let role = widgets::row(ui, "Role", |ui| {
        widgets::choice(ui, "Role of the component", part.role.name(), roles)
    });

    let side_name = |side: Option<Side>| side.map_or("none", Side::name);
    let sides = [None, Some(Side::Left), Some(Side::Right)].map(|side| (side, side_name(side)));
    let side = widgets::row(ui, "Side", |ui| {
        widgets::choice(ui, "Side of the component", side_name(part.side), sides)
    });

    let place_name = |place: Option<Place>| place.map_or("none", Place::name);
    let all_places = [Place::Fore, Place::Hind].into_iter().chain(Place::FINGERS);
    let mut places = vec![None];
    places.extend(all_places.filter(|place| place.suits(part.role)).map(Some));
    let mut place = None;
    if places.len() > 1 {
        let places = places.into_iter().map(|place| (place, place_name(place)));
        place = widgets::row(ui, "Place", |ui| {
            widgets::choice(ui, "Place of the component", place_name(part.place), places)
        });
    }

    let role = role.unwrap_or(part.role);
    let place = place.unwrap_or(part.place).filter(|place| place.suits(role));
    let chosen = BodyPart::new(role).with_side(side.unwrap_or(part.side)).with_place(place);
    // A changed part has no number, so the rig gives it one if another part is like it.
    (chosen != part.with_number(0)).then_some(chosen)
}

fn set_picked(session: &mut Session, picked: Option<Vec<Bone>>) {
    session.rigging.get_or_insert_default().picked = picked;
}

fn kind_name(kind: Kind) -> &'static str {
    KINDS.iter().find(|(own, _)| *own == kind).map_or("", |own| own.1)
}

fn names_of(session: &Session, bones: &[Bone]) -> Vec<String> {
    bones.iter().map(|&bone| session.document().rig().skeleton().name(bone).to_owned()).collect()
}

/// Gives the selected handle one of the character's meshes as its shape.
fn shape(ui: &mut Ui, session: &mut Session, component: &Component) {
    let Some(handle) =
        component.handles().iter().find(|one| Some(one.path()) == session.controls.selected())
    else {
        return;
    };
    let character = session.document().character();
    let rig = session.document().rig();
    let meshes =
        session.mesh_nodes().into_iter().map(|node| (Some(node), character.skeleton.name(node)));
    let current = if handle.shape().is_some() { "A mesh" } else { "Standard" };
    let options = [(None, "Standard")].into_iter().chain(meshes);
    let Some(chosen) = widgets::row(ui, "Shape", |ui| {
        widgets::choice(ui, "Shape of the handle", current, options)
    }) else {
        return;
    };
    let shape = chosen.and_then(|node| {
        let rest = Shot::new(rig.clone()).evaluate(0.0);
        let meshes = character.meshes.iter().filter(|mesh| mesh.bone == node);
        Some(ControlShape::from_character(
            character,
            meshes,
            rest.model(),
            &rest.handle(handle.path())?,
        ))
    });
    session.correct_rig(|rig| {
        let shapes = &mut rig.components.entry(component.name().to_owned()).or_default().shapes;
        shapes.remove(handle.name());
        shapes.extend(shape.map(|shape| (handle.name().to_owned(), shape)));
    });
}

fn rest_joint(ui: &mut Ui, session: &mut Session) {
    widgets::section(ui, "Rest joint");
    let rig = session.document().rig().clone();
    let skeleton = rig.skeleton();
    let joint = &mut session.rigging.get_or_insert_default().joint;
    let current = joint.map_or("Click one, or choose", |joint| skeleton.name(joint));
    *joint = widgets::row(ui, "Joint", |ui| {
        widgets::bone_choice(ui, "Joint to move", current, skeleton)
    })
    .or(*joint);
    let Some(joint) = *joint else { return };
    let position = ModelPose::rest(skeleton).position(joint);
    let size = session.stage().size();
    let moved =
        widgets::row(ui, "In the scene", |ui| widgets::point(ui, "rest", position, 0.2 * size));
    if let Some((position, _)) = moved.filter(|(_, entry)| entry.is_final) {
        session.move_rest_joint(joint, position);
    }
    let name = skeleton.name(joint);
    if rig.description().rest.contains_key(name)
        && widgets::row(ui, "", |ui| ui.button("Put it back")).clicked()
    {
        session.correct_rig(|rig| _ = rig.rest.remove(name));
    }
}
