//! Copying a pose, and pasting it as it was when it was copied.

use std::collections::BTreeMap;

use flexor_rig::{Channel, Channels, Component, Edit, Mix, Operation, Shot};

use super::Session;

/// The channels of one frame, with FK and IK in agreement as they are at a key.
#[derive(Debug)]
pub(super) struct CopiedPose {
    channels: Channels,
    /// The plain bones that had keys. They are no components of the rig.
    keyed_bones: Vec<String>,
    /// Each of the face's settings.
    face: Vec<(String, f32)>,
}

impl Session {
    pub(crate) fn can_paste(&self) -> bool {
        self.copied.is_some()
    }

    /// Copies the pose as it is shown, keyed or not.
    pub(crate) fn copy_pose(&mut self) {
        let mut shot = self.settled().clone();
        if let Err(error) = shot.apply(&self.edit(Edit::WHOLE_POSE, Operation::Key)) {
            return self.messages.error(error);
        }
        let channels = shot.channels(self.frame as f32);
        let face = shot.face_settings(self.frame as f32).into_iter();
        let face = face.map(|(name, value)| (name.to_owned(), value)).collect();
        self.copied = Some(CopiedPose { channels, keyed_bones: keyed_bones(&shot), face });
        self.messages.note(format!("Copied frame {}. V pastes it on another.", self.frame));
    }

    /// Pastes on the selected component, or on the whole pose if there is none.
    pub(crate) fn paste_pose(&mut self) {
        let Some(copied) = &self.copied else { return };
        let shot = self.settled();
        let rig = shot.rig();
        let bones = [keyed_bones(shot), copied.keyed_bones.clone()].concat();
        let components: Vec<&Component> = match self.component() {
            Some(selected) => {
                let partner = rig.partner(selected).filter(|_| self.controls.mirror);
                [selected].into_iter().chain(partner).collect()
            }
            None if self.is_face_selected() => Vec::new(),
            None => {
                let bones = bones.iter().filter_map(|name| rig.component(name));
                rig.components().iter().chain(bones).collect()
            }
        };
        let now = shot.channels(self.frame as f32);
        let mut edits = Vec::new();
        for component in components {
            let operations = copied.operations(component, &now);
            edits.extend(operations.into_iter().map(|one| self.edit(component.name(), one)));
        }
        if self.component().is_none() && rig.is_face(Edit::FACE) {
            let key = self.edit(Edit::FACE, Operation::Key);
            edits.push(self.face_edit(shot, &copied.face).unwrap_or(key));
        }
        self.pose_all(&edits);
    }
}

impl CopiedPose {
    /// What gives a component its copied channels. In a synced limb, setting FK or IK rewrites the
    /// other to match. So the one that leads is set last.
    fn operations(&self, component: &Component, now: &Channels) -> Vec<Operation> {
        let name = component.name();
        let is_off = |setting| self.channels.get(name, setting).is_some_and(|value| value < 0.5);
        let is_synced = component.mix() == Mix::Synced;
        let is_leading_ik = |channel: &Channel| {
            let setting = if channel.name().starts_with("pole.") { "pole_hold" } else { "path" };
            let follows_fk = is_synced && (is_off(setting) || is_off("look"));
            !channel.is_fk() && !channel.is_setting() && !follows_fk
        };
        let set = |is_wanted: &dyn Fn(&Channel) -> bool| {
            let mut values = BTreeMap::new();
            for channel in component.channels().iter().filter(|channel| is_wanted(channel)) {
                let value = self.channels.get(name, channel.name());
                let range = channel.range();
                let value = value.unwrap_or(channel.default_value());
                values.insert(channel.name().to_owned(), value.clamp(*range.start(), *range.end()));
            }
            (!values.is_empty()).then_some(Operation::Set(values))
        };
        let space =
            self.channels.space(name).filter(|space| now.space(name).as_ref() != Some(space));
        let operations = [
            space.map(Operation::Space),
            set(&Channel::is_setting),
            set(&Channel::is_fk),
            set(&is_leading_ik),
        ];
        operations.into_iter().flatten().collect()
    }
}

fn keyed_bones(shot: &Shot) -> Vec<String> {
    shot.keyed_components().filter(|name| name.starts_with("bone:")).map(str::to_owned).collect()
}
