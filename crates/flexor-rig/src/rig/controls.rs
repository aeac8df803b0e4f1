//! The handles and channels that each kind of component has.

use flexor::Bone;
use flexor::anatomy::{BodyPart, JointKind, Role};
use flexor::glam::DQuat;

use super::component::{Allowed, Component, Handle, HandleKind};
use super::figure::RestFigure;
use super::limb::{LimbSolver, RigLimb};
use super::mechanism::Mechanism;
use crate::Mix;
use crate::values::{Channel, ChannelSlot, Setting};

/// Where a handle is at rest.
#[derive(Clone, Copy)]
struct HandleAtRest {
    bone: Option<Bone>,
    /// Its axes in the scene.
    frame: DQuat,
}

impl HandleAtRest {
    fn on_joint(figure: &RestFigure, limb: &RigLimb, joint: usize) -> Self {
        Self { bone: Some(limb.joints[joint].bone), frame: limb.rest_frame(figure, joint) }
    }

    /// The same axes, for a handle that is on no bone.
    fn off_bone(self) -> Self {
        Self { bone: None, ..self }
    }
}

impl Component {
    /// Gives a new component its handles and channels.
    pub(super) fn add_controls(&mut self, figure: &RestFigure) {
        let on_bone = |bone: Bone, frame: DQuat| HandleAtRest {
            bone: Some(bone),
            frame: figure.rest(bone).rotation * frame,
        };
        match self.mechanism.clone() {
            Mechanism::Root { frame, .. } => {
                self.add_free_controls(HandleAtRest { bone: None, frame })
            }
            Mechanism::Bone(single) => self.add_free_controls(on_bone(single.bone, single.frame)),
            Mechanism::Aim(single, _) => self.add_aim_controls(on_bone(single.bone, single.frame)),
            Mechanism::Limb(chain) if chain.is_chain() => self.add_chain_controls(figure, &chain),
            Mechanism::Limb(limb) => self.add_limb_controls(figure, &limb),
        }
        self.label_channels(figure);
    }

    /// One handle, which goes by the component's own name.
    fn add_free_controls(&mut self, at_rest: HandleAtRest) {
        let name = self.name.clone();
        let handle = self.add_handle(&name, HandleKind::Joint(0), Allowed::ALL, at_rest);
        handle.path = name;
        self.add_xyz("move", ChannelSlot::Goal);
        self.add_xyz("rotate", ChannelSlot::Orient);
        self.add_xyz("scale", |axis| ChannelSlot::Scale(0, axis));
    }

    fn add_aim_controls(&mut self, at_rest: HandleAtRest) {
        self.add_settings(&[Setting::Look]);
        self.add_handle("head", HandleKind::Joint(0), Allowed::ROTATE, at_rest);
        self.add_handle("target", HandleKind::Tip, Allowed::MOVE, at_rest.off_bone());
        self.add_xyz("rotate", |axis| ChannelSlot::Rotate(0, axis));
        self.add_xyz("target", ChannelSlot::Goal);
    }

    fn add_limb_controls(&mut self, figure: &RestFigure, limb: &RigLimb) {
        let rolls = limb.foot.is_some() && limb.has_end_bone();
        self.add_settings(&[Setting::Path, Setting::PoleHold, Setting::Softness, Setting::Stretch]);
        if rolls {
            self.add_settings(&[Setting::Roll, Setting::Bank]);
        }
        if limb.solver == LimbSolver::Fold {
            self.add_settings(&[Setting::Pitch, Setting::Bow, Setting::Twist]);
        }

        let end = limb.segment_count();
        for joint in 0..limb.joints.len() {
            let names = joint_names(self.part, joint, end);
            let name = &names[0];
            let on_joint = HandleAtRest::on_joint(figure, limb, joint);
            let (allows, at_rest) = match joint == end {
                false => (Allowed::ROTATE_SCALE, on_joint),
                true if limb.has_end_bone() => (Allowed::ALL, on_joint),
                true => (Allowed::MOVE, on_joint.off_bone()),
            };
            let handle = self.add_handle(name, HandleKind::Joint(joint), allows, at_rest);
            handle.aliases = names[1..].to_vec();
            if !allows.rotates {
                continue;
            }
            self.add_xyz(&format!("{name}.rotate"), |axis| ChannelSlot::Rotate(joint, axis));
            for (axis, measure) in ["length", "thickness.y", "thickness.z"].iter().enumerate() {
                self.add_channel(format!("{name}.{measure}"), ChannelSlot::Scale(joint, axis));
            }
        }
        let pole_seat = HandleAtRest::on_joint(figure, limb, 1).off_bone();
        self.add_handle("pole", HandleKind::Pole, Allowed::MOVE, pole_seat);

        if limb.blade.is_some() {
            self.add_xyz("blade.rotate", ChannelSlot::Blade);
        }
        if limb.mix == Mix::Synced {
            self.add_channel("fk.overreach".to_owned(), ChannelSlot::Overreach);
        }
        if limb.mix == Mix::Synced && rolls {
            self.add_channel("fk.roll".to_owned(), ChannelSlot::Rolled(0));
            self.add_channel("fk.bank".to_owned(), ChannelSlot::Rolled(1));
        }
        self.add_xyz("goal", ChannelSlot::Goal);
        if limb.has_end_bone() {
            self.add_xyz("orient", ChannelSlot::Orient);
        }
        self.add_xyz("pole", ChannelSlot::Pole);
        for joint in limb.hinge_joints() {
            self.add_channel(format!("fk.hinge{joint}.forward"), ChannelSlot::Plane(joint, 0));
            self.add_channel(format!("fk.hinge{joint}.aside"), ChannelSlot::Plane(joint, 1));
            self.add_channel(format!("fk.hinge{joint}.slack"), ChannelSlot::Slack(joint));
        }
    }

    /// The joints' handles are numbered from 1.
    fn add_chain_controls(&mut self, figure: &RestFigure, chain: &RigLimb) {
        self.add_settings(&[Setting::Path, Setting::Curl]);
        for joint in 0..chain.joints.len() {
            let name = (joint + 1).to_string();
            let at_rest = HandleAtRest::on_joint(figure, chain, joint);
            self.add_handle(&name, HandleKind::Joint(joint), Allowed::ROTATE, at_rest);
            self.add_xyz(&format!("{name}.rotate"), |axis| ChannelSlot::Rotate(joint, axis));
        }
        let tip_seat = HandleAtRest::on_joint(figure, chain, chain.joints.len() - 1).off_bone();
        self.add_handle("tip", HandleKind::Tip, Allowed::MOVE, tip_seat);
        self.add_xyz("goal", ChannelSlot::Goal);
    }

    fn add_handle(
        &mut self,
        name: &str,
        kind: HandleKind,
        allows: Allowed,
        at_rest: HandleAtRest,
    ) -> &mut Handle {
        let index = self.handles.len();
        self.handles.push(Handle {
            name: name.to_owned(),
            path: format!("{}.{name}", self.name),
            aliases: Vec::new(),
            kind,
            allows,
            shape: None,
            bone: at_rest.bone,
            rest_rotation: at_rest.frame.as_quat(),
            figure_axes: None,
        });
        &mut self.handles[index]
    }

    fn add_settings(&mut self, settings: &[Setting]) {
        for &setting in settings {
            self.add_channel(setting.name().to_owned(), ChannelSlot::Setting(setting));
        }
    }

    /// Three channels: `NAME.x`, `NAME.y` and `NAME.z`.
    fn add_xyz(&mut self, name: &str, slot: impl Fn(usize) -> ChannelSlot) {
        for (axis, letter) in ["x", "y", "z"].into_iter().enumerate() {
            self.add_channel(format!("{name}.{letter}"), slot(axis));
        }
    }

    fn add_channel(&mut self, name: String, slot: ChannelSlot) {
        self.channels.push(Channel {
            label: name.clone(),
            name,
            slot,
            default: self.defaults[slot],
        });
    }
}

/// The name of a joint's handle, then the others that it answers to. A biped's limbs have one name
/// for each joint. Any other limb answers to both an arm's words and a leg's, since riggers differ.
fn joint_names(part: BodyPart, joint: usize, segment_count: usize) -> Vec<String> {
    let is_short = segment_count <= 2;
    let is_biped = is_short && matches!(part.role, Role::Arm | Role::Leg) && part.place.is_none();
    let names: &[&str] = if joint == segment_count {
        match part.role {
            Role::Leg if is_biped => &["ankle", "foot", "wrist"],
            Role::Arm if is_biped => &["wrist"],
            Role::Wing | Role::Fin => &["wrist", "ankle", "foot"],
            Role::Other if is_short => &["wrist", "ankle", "foot"],
            _ => &["foot", "ankle", "wrist"],
        }
    } else {
        match JointKind::of(part, joint.min(2), segment_count) {
            JointKind::Hip => &["hip", "shoulder"],
            JointKind::Knee => &["knee", "elbow"],
            JointKind::Hock => &["hock", "carpus"],
            JointKind::Shoulder => &["shoulder", "hip"],
            JointKind::Elbow => &["elbow", "knee"],
            _ => &["carpus", "hock"],
        }
    };
    if joint > 2 && joint < segment_count {
        // Further hinges are `hock2`, `hock3` and so on.
        return vec![format!("{}{}", names[0], joint - 1)];
    }
    let count = if is_biped && part.number == 0 { 1 } else { names.len() };
    names[..count].iter().map(|&name| name.to_owned()).collect()
}
