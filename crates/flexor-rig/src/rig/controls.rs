//! The handles and channels that each kind of component has.

use flexor::Bone;
use flexor::glam::DQuat;

use super::anatomy::Role;
use super::{Allowed, Body, Component, ComponentId, Figure, Handle, Limb, Part, Shape};
use crate::values::{Channel, Follow, Setting, Slot, Values};
use crate::{Kind, Mix};

pub(super) fn component(
    figure: &Figure,
    id: ComponentId,
    name: &str,
    kind: Kind,
    bones: &[Bone],
    body: Body,
    size: f64,
) -> Component {
    let mut component = Component {
        id,
        name: name.to_owned(),
        kind,
        bones: bones.to_vec(),
        body: body.clone(),
        tops: bones.to_vec(),
        carrier: None,
        rank: 1,
        size,
        handles: Vec::new(),
        channels: Vec::new(),
        defaults: Values::new(1, Follow::Parent),
    };
    match body {
        Body::Root { frame, .. } => {
            component.rank = 0;
            component.add_free_handle(None, frame);
        }
        Body::Bone(single) => {
            component.add_free_handle(
                Some(single.bone),
                figure.rest(single.bone).rotation * single.frame,
            );
        }
        Body::Aim(single) => {
            let frame = figure.rest(single.bone).rotation * single.frame;
            component.rank = 2;
            component.add_settings(&[Setting::Look]);
            component.add_handle("head", Part::Joint(0), Allowed::ROTATE, Some(single.bone), frame);
            component.add_handle("target", Part::Tip, Allowed::MOVE, None, frame);
            component.add_triple("rotate", |axis| Slot::Rotate(0, axis));
            component.add_triple("target", Slot::Goal);
        }
        Body::Limb(limb) => component.add_limb_controls(figure, &limb),
    }
    component
}

impl Component {
    fn add_free_handle(&mut self, bone: Option<Bone>, frame: DQuat) {
        self.add_handle(&self.name.clone(), Part::Joint(0), Allowed::ALL, bone, frame);
        self.handles[0].path.clone_from(&self.name);
        self.add_triple("move", Slot::Goal);
        self.add_triple("rotate", Slot::Orient);
        self.add_triple("scale", |axis| Slot::Scale(0, axis));
    }

    fn add_limb_controls(&mut self, figure: &Figure, limb: &Limb) {
        let loose = limb.joints.iter().filter(|joint| !joint.attached).map(|joint| joint.bone);
        let top = limb.blade.unwrap_or(limb.joints[0].bone);
        self.tops = [top].into_iter().chain(loose).chain(limb.followers.iter().copied()).collect();
        self.rank = 2;
        let stands = limb.foot.is_some();
        self.defaults =
            Values::new(limb.joints.len(), if stands { Follow::World } else { Follow::Parent });
        self.defaults.settings[Setting::Path] = f32::from(stands);
        if limb.is_chain() {
            return self.add_chain_controls(figure, limb);
        }

        self.add_settings(&[Setting::Path, Setting::PoleHold, Setting::Softness, Setting::Stretch]);
        if stands {
            self.add_settings(&[Setting::Roll, Setting::Bank]);
        }
        if limb.shape == Shape::Fold {
            self.add_settings(&[Setting::Pitch, Setting::Bow, Setting::Twist]);
        }
        let end = limb.segment_count();
        for (index, joint) in limb.joints.iter().enumerate() {
            let (name, aliases) = joint_names(Role::of(&self.name), index, end);
            let allows = if index == end { Allowed::ALL } else { Allowed::ROTATE_SCALE };
            self.add_handle(
                &name,
                Part::Joint(index),
                allows,
                Some(joint.bone),
                limb.rest_frame(figure, index),
            );
            self.handles[index].aliases = aliases.iter().map(|&alias| alias.to_owned()).collect();
            self.add_triple(&format!("{name}.rotate"), |axis| Slot::Rotate(index, axis));
            for (axis, measure) in ["length", "thickness.y", "thickness.z"].into_iter().enumerate()
            {
                self.add_channel(format!("{name}.{measure}"), Slot::Scale(index, axis));
            }
        }
        self.add_handle("pole", Part::Pole, Allowed::MOVE, None, limb.rest_frame(figure, 1));
        if limb.blade.is_some() {
            self.add_triple("blade.rotate", Slot::Blade);
        }
        if limb.mix == Mix::Synced {
            self.add_channel("fk.overreach".to_owned(), Slot::Overreach);
        }
        if limb.mix == Mix::Synced && stands {
            self.add_channel("fk.roll".to_owned(), Slot::Rolled(0));
            self.add_channel("fk.bank".to_owned(), Slot::Rolled(1));
        }
        self.add_triple("goal", Slot::Goal);
        self.add_triple("orient", Slot::Orient);
        self.add_triple("pole", Slot::Pole);
    }

    fn add_chain_controls(&mut self, figure: &Figure, limb: &Limb) {
        self.add_settings(&[Setting::Path, Setting::Curl]);
        for (index, joint) in limb.joints.iter().enumerate() {
            let name = (index + 1).to_string();
            self.add_handle(
                &name,
                Part::Joint(index),
                Allowed::ROTATE,
                Some(joint.bone),
                limb.rest_frame(figure, index),
            );
            self.add_triple(&format!("{name}.rotate"), |axis| Slot::Rotate(index, axis));
        }
        self.add_handle(
            "tip",
            Part::Tip,
            Allowed::MOVE,
            None,
            limb.rest_frame(figure, limb.joints.len() - 1),
        );
        self.add_triple("goal", Slot::Goal);
    }

    fn add_handle(
        &mut self,
        name: &str,
        part: Part,
        allows: Allowed,
        bone: Option<Bone>,
        frame: DQuat,
    ) {
        self.handles.push(Handle {
            name: name.to_owned(),
            path: format!("{}.{name}", self.name),
            aliases: Vec::new(),
            part,
            allows,
            shape: None,
            bone,
            rest_rotation: frame.as_quat(),
        });
    }

    fn add_settings(&mut self, settings: &[Setting]) {
        for &setting in settings {
            self.add_channel(setting.name().to_owned(), Slot::Setting(setting));
        }
    }

    fn add_triple(&mut self, name: &str, slot: impl Fn(usize) -> Slot) {
        for (axis, letter) in ["x", "y", "z"].into_iter().enumerate() {
            self.add_channel(format!("{name}.{letter}"), slot(axis));
        }
    }

    fn add_channel(&mut self, name: String, slot: Slot) {
        self.channels.push(Channel { name, slot, default: self.defaults[slot] });
    }
}

/// A joint's name, and the others that it answers to where a limb could go by either set.
fn joint_names(role: Role, index: usize, end: usize) -> (String, &'static [&'static str]) {
    let is_two_bone = end == 2;
    let is_hind = matches!(role, Role::Leg | Role::Hind) || (role == Role::Other && !is_two_bone);
    let usual = if is_hind { ["hip", "knee", "hock"] } else { ["shoulder", "elbow", "carpus"] };
    let is_biped = is_two_bone && matches!(role, Role::Arm | Role::Leg);
    let (name, aliases): (&str, &[&str]) = match index {
        _ if index == end && is_biped => (if is_hind { "ankle" } else { "wrist" }, &[]),
        _ if index == end && is_two_bone && role == Role::Other => ("wrist", &["ankle", "foot"]),
        _ if index == end => ("foot", &["ankle", "wrist"]),
        0 | 1 if is_biped => (usual[index], &[]),
        0 => (usual[0], &["hip", "shoulder"]),
        1 => (usual[1], &["knee", "elbow"]),
        2 => (usual[2], &["hock", "carpus"]),
        _ => return (format!("{}{}", usual[2], index - 1), &[]),
    };
    (name.to_owned(), aliases)
}
