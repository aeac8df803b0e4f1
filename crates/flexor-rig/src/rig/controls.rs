//! The handles and channels that each kind of component has.

use flexor::Bone;
use flexor::anatomy::{BodyPart, JointKind, Role};
use flexor::glam::DQuat;

use super::{
    Allowed, Component, ComponentId, Handle, HandleKind, LimbSolver, Mechanism, RestFigure, RigLimb,
};
use crate::values::{Channel, ChannelSlot, ComponentChannels, ResolvedSpace, Setting};
use crate::{Kind, Mix};

pub(super) fn component(
    figure: &RestFigure,
    id: ComponentId,
    name: &str,
    (kind, part): (Kind, BodyPart),
    bones: &[Bone],
    body: Mechanism,
    size: f64,
) -> Component {
    let mut component = Component {
        id,
        name: name.to_owned(),
        kind,
        part,
        bends_toward: None,
        bones: bones.to_vec(),
        body: body.clone(),
        tops: bones.to_vec(),
        carrier: None,
        rank: 1,
        size,
        handles: Vec::new(),
        channels: Vec::new(),
        defaults: ComponentChannels::new(1, ResolvedSpace::Parent),
    };
    match body {
        Mechanism::Root { frame, .. } => {
            component.rank = 0;
            component.add_free_handle(None, frame);
        }
        Mechanism::Bone(single) => {
            component.add_free_handle(
                Some(single.bone),
                figure.rest(single.bone).rotation * single.frame,
            );
        }
        Mechanism::Aim(single) => {
            let frame = figure.rest(single.bone).rotation * single.frame;
            component.rank = 2;
            component.add_settings(&[Setting::Look]);
            component.add_handle(
                "head",
                HandleKind::Joint(0),
                Allowed::ROTATE,
                Some(single.bone),
                frame,
            );
            component.add_handle("target", HandleKind::Tip, Allowed::MOVE, None, frame);
            component.add_triple("rotate", |axis| ChannelSlot::Rotate(0, axis));
            component.add_triple("target", ChannelSlot::Goal);
        }
        Mechanism::Limb(limb) => component.add_limb_controls(figure, &limb),
    }
    component
}

impl Component {
    fn add_free_handle(&mut self, bone: Option<Bone>, frame: DQuat) {
        self.add_handle(&self.name.clone(), HandleKind::Joint(0), Allowed::ALL, bone, frame);
        self.handles[0].path.clone_from(&self.name);
        self.add_triple("move", ChannelSlot::Goal);
        self.add_triple("rotate", ChannelSlot::Orient);
        self.add_triple("scale", |axis| ChannelSlot::Scale(0, axis));
    }

    fn add_limb_controls(&mut self, figure: &RestFigure, limb: &RigLimb) {
        let loose = limb.joints.iter().filter(|joint| !joint.attached).map(|joint| joint.bone);
        let top = limb.blade.unwrap_or(limb.joints[0].bone);
        self.tops = [top].into_iter().chain(loose).chain(limb.followers.iter().copied()).collect();
        self.rank = 2;
        let stands = limb.foot.is_some();
        self.defaults = ComponentChannels::new(
            limb.joints.len(),
            if stands { ResolvedSpace::World } else { ResolvedSpace::Parent },
        );
        self.defaults.settings[Setting::Path] = f32::from(stands);
        if limb.is_chain() {
            return self.add_chain_controls(figure, limb);
        }

        self.add_settings(&[Setting::Path, Setting::PoleHold, Setting::Softness, Setting::Stretch]);
        if stands {
            self.add_settings(&[Setting::Roll, Setting::Bank]);
        }
        if limb.shape == LimbSolver::Fold {
            self.add_settings(&[Setting::Pitch, Setting::Bow, Setting::Twist]);
        }
        let end = limb.segment_count();
        for (index, joint) in limb.joints.iter().enumerate() {
            let (name, aliases) = joint_names(self.part, index, end);
            let allows = if index == end { Allowed::ALL } else { Allowed::ROTATE_SCALE };
            self.add_handle(
                &name,
                HandleKind::Joint(index),
                allows,
                Some(joint.bone),
                limb.rest_frame(figure, index),
            );
            self.handles[index].aliases = aliases.iter().map(|&alias| alias.to_owned()).collect();
            self.add_triple(&format!("{name}.rotate"), |axis| ChannelSlot::Rotate(index, axis));
            for (axis, measure) in ["length", "thickness.y", "thickness.z"].into_iter().enumerate()
            {
                self.add_channel(format!("{name}.{measure}"), ChannelSlot::Scale(index, axis));
            }
        }
        self.add_handle("pole", HandleKind::Pole, Allowed::MOVE, None, limb.rest_frame(figure, 1));
        if limb.blade.is_some() {
            self.add_triple("blade.rotate", ChannelSlot::Blade);
        }
        if limb.mix == Mix::Synced {
            self.add_channel("fk.overreach".to_owned(), ChannelSlot::Overreach);
        }
        if limb.mix == Mix::Synced && stands {
            self.add_channel("fk.roll".to_owned(), ChannelSlot::Rolled(0));
            self.add_channel("fk.bank".to_owned(), ChannelSlot::Rolled(1));
        }
        self.add_triple("goal", ChannelSlot::Goal);
        self.add_triple("orient", ChannelSlot::Orient);
        self.add_triple("pole", ChannelSlot::Pole);
    }

    fn add_chain_controls(&mut self, figure: &RestFigure, limb: &RigLimb) {
        self.add_settings(&[Setting::Path, Setting::Curl]);
        for (index, joint) in limb.joints.iter().enumerate() {
            let name = (index + 1).to_string();
            self.add_handle(
                &name,
                HandleKind::Joint(index),
                Allowed::ROTATE,
                Some(joint.bone),
                limb.rest_frame(figure, index),
            );
            self.add_triple(&format!("{name}.rotate"), |axis| ChannelSlot::Rotate(index, axis));
        }
        self.add_handle(
            "tip",
            HandleKind::Tip,
            Allowed::MOVE,
            None,
            limb.rest_frame(figure, limb.joints.len() - 1),
        );
        self.add_triple("goal", ChannelSlot::Goal);
    }

    fn add_handle(
        &mut self,
        name: &str,
        part: HandleKind,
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
            self.add_channel(setting.name().to_owned(), ChannelSlot::Setting(setting));
        }
    }

    fn add_triple(&mut self, name: &str, slot: impl Fn(usize) -> ChannelSlot) {
        for (axis, letter) in ["x", "y", "z"].into_iter().enumerate() {
            self.add_channel(format!("{name}.{letter}"), slot(axis));
        }
    }

    fn add_channel(&mut self, name: String, slot: ChannelSlot) {
        self.channels.push(Channel { name, slot, default: self.defaults[slot] });
    }
}

/// A joint's name, and the others that it answers to where a limb could go by either set.
fn joint_names(part: BodyPart, index: usize, end: usize) -> (String, &'static [&'static str]) {
    let is_two_bone = end == 2;
    let is_hind = JointKind::of(part, 0, end) == JointKind::Hip;
    let usual = if is_hind { ["hip", "knee", "hock"] } else { ["shoulder", "elbow", "carpus"] };
    let is_biped =
        is_two_bone && matches!(part.role, Role::Arm | Role::Leg) && part.place.is_none();
    let has_wrist =
        matches!(part.role, Role::Wing | Role::Fin) || (is_two_bone && part.role == Role::Other);
    let (name, aliases): (&str, &[&str]) = match index {
        _ if index == end && is_biped => (if is_hind { "ankle" } else { "wrist" }, &[]),
        _ if index == end && has_wrist => ("wrist", &["ankle", "foot"]),
        _ if index == end => ("foot", &["ankle", "wrist"]),
        0 | 1 if is_biped => (usual[index], &[]),
        0 => (usual[0], &["hip", "shoulder"]),
        1 => (usual[1], &["knee", "elbow"]),
        2 => (usual[2], &["hock", "carpus"]),
        _ => return (format!("{}{}", usual[2], index - 1), &[]),
    };
    (name.to_owned(), aliases)
}
