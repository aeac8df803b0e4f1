//! Carrying a shot's keys over to a corrected rig.

use std::collections::BTreeMap;

use super::key_writer::KeyWriter;
use super::repair;
use super::timeline::Timeline;
use crate::pose_edit::{ComponentChange, ComponentEditor, LimbLayers};
use crate::rig::{Component, HandleKind, Rig, RigLimb};
use crate::shot::cycles::refuse_cycles;
use crate::shot::sampler::TrackReader;
use crate::shot::track::{ALL_FRAMES, KeyTrack};
use crate::shot::turns::put_key;
use crate::values::{Channel, ComponentChannels};
use crate::{Edit, EditError, Shot};

pub(super) struct CarriedShot {
    pub(super) shot: Shot,
    /// The names of the keyed components that the new rig lacks.
    pub(super) left_behind: Vec<String>,
}

/// Gives each component of `rig` the keys of its counterpart in `source`.
pub(super) fn carry_keys(source: &Timeline, rig: &Rig) -> Result<CarriedShot, EditError> {
    let old_rig = source.shot.rig();
    let old_count = old_rig.skeleton().bone_count();
    let new_count = rig.skeleton().bone_count();
    if old_count != new_count {
        let problem = format!("has {new_count} bones, but the shot has {old_count}");
        return Err(EditError::invalid("rig", problem));
    }

    let unkeyed = Shot { rig: rig.clone(), tracks: BTreeMap::new(), ..source.shot.clone() };
    let mut timeline = Timeline::new(unkeyed);
    let mut left_behind = Vec::new();
    if !rig.is_face(Edit::FACE) && !std::mem::take(&mut timeline.shot.face_keys).is_empty() {
        left_behind.push(Edit::FACE.to_owned());
    }
    let mut to_pose_again = Vec::new();
    for (&id, track) in &source.shot.tracks {
        let old = old_rig.component_at(id);
        let Some(new) = counterpart(old, old_rig, rig).filter(|new| can_take_keys(new, old)) else {
            left_behind.push(old.name().to_owned());
            continue;
        };
        if timeline.track(new).is_some() {
            left_behind.push(old.name().to_owned());
        } else if new.mix() == old.mix() && new.handles().len() == old.handles().len() {
            *timeline.track_mut(new, ALL_FRAMES) = with_same_channels(track, new);
        } else {
            *timeline.track_mut(new, ALL_FRAMES) = with_settings_only(track, old, new);
            to_pose_again.push((old, new));
        }
    }
    refuse_cycles(&timeline.shot, ALL_FRAMES)?;

    for (old, new) in to_pose_again {
        for frame in source.shot.tracks[&old.id].frames_within(&ALL_FRAMES) {
            let old_editor = source.editor(old, frame)?;
            let editor = timeline.editor(new, frame)?;
            let values = posed_again(&old_editor, &editor);
            let change = ComponentChange { before: &editor, values, layers: LimbLayers::Both };
            KeyWriter::new(&mut timeline, frame).put(&change);
        }
        repair::arrivals(&mut timeline, new, ALL_FRAMES)?;
    }
    repair::reconcile_every_key(&mut timeline);
    Ok(CarriedShot { shot: timeline.shot, left_behind })
}

/// What a component has become: the one that it was renamed to, or else the one of its name, unless
/// another was renamed to that.
fn counterpart<'a>(old: &Component, old_rig: &Rig, new_rig: &'a Rig) -> Option<&'a Component> {
    let namesake = new_rig.component(old.name());
    let is_renamed = |old: &Component, new: &Component| {
        let is_same = |a: &Component, b: &Component| {
            a.bones() == b.bones() && a.kind() == b.kind() && a.role() == b.role()
        };
        let stays = new_rig.component(old.name()).is_some_and(|kept| is_same(old, kept));
        let was_there = old_rig.component(new.name()).is_some_and(|known| is_same(known, new));
        is_same(old, new) && !stays && !was_there
    };
    // `bone:NAME` components are not among the described ones, and cannot be renamed.
    if old.id >= old_rig.components().len() {
        return namesake;
    }
    let renamed = new_rig.components().iter().find(|new| is_renamed(old, new));
    let is_taken = |new: &Component| old_rig.components().iter().any(|old| is_renamed(old, new));
    renamed.or(namesake.filter(|new| !is_taken(new)))
}

/// A limb can take the keys of a limb with any number of joints, and a chain those of a chain.
fn can_take_keys(new: &Component, old: &Component) -> bool {
    match (new.limb().map(RigLimb::is_chain), old.limb().map(RigLimb::is_chain)) {
        (None, None) => new.kind() == old.kind(),
        (new_is_chain, old_is_chain) => new_is_chain == old_is_chain,
    }
}

/// The track for a component whose channels mean what they did.
fn with_same_channels(track: &KeyTrack, new: &Component) -> KeyTrack {
    let mut carried = track.clone();
    for key in carried.keys.iter_mut().chain(&mut carried.fk_keys) {
        key.values = copied_channels(&key.values, new, |_| true);
    }
    carried
}

/// A track with the same frames, eases, spaces, settings and pins, but no poses.
fn with_settings_only(track: &KeyTrack, old: &Component, new: &Component) -> KeyTrack {
    let mut carried = track.clone();
    for key in std::mem::take(&mut carried.fk_keys) {
        let values = TrackReader::once(track, old, key.frame);
        put_key(&mut carried.keys, key.frame, values, Some(key.ease));
    }
    for key in &mut carried.keys {
        key.values = copied_channels(&key.values, new, Channel::is_setting);
        key.arrival = None;
        key.turns.clear();
    }
    carried
}

/// The defaults of `new`, with the space of `values` and the channels that `is_copied` picks.
fn copied_channels(
    values: &ComponentChannels,
    new: &Component,
    is_copied: fn(&Channel) -> bool,
) -> ComponentChannels {
    let mut copy = ComponentChannels { space: values.space, ..new.defaults.clone() };
    for channel in new.channels().iter().filter(|channel| is_copied(channel)) {
        copy[channel.slot] = values[channel.slot];
    }
    copy
}

/// Channels for `new` that put its end, and its pole if it has one, where those of `old` are.
fn posed_again(old: &ComponentEditor<'_>, new: &ComponentEditor<'_>) -> ComponentChannels {
    let old_end = old.end_placement();
    let end_handle = new.component.end_handle();
    let settings = copied_channels(&old.values, new.component, Channel::is_setting);
    let placed = new.moved(&new.reconciled(&settings), end_handle.kind, old_end.position);
    if new.component.limb().is_none_or(RigLimb::is_chain) {
        return placed;
    }
    let old_pole = old.placement(&old.values, HandleKind::Pole).position;
    let aimed = new.moved(&placed, HandleKind::Pole, old_pole);
    if !(end_handle.allows().rotates && old.component.end_handle().allows().rotates) {
        return aimed;
    }
    // The end's own axes may have changed with the joints, so its rotation from rest is what is kept.
    let old_rest = old.component.end_handle().rest_rotation.as_dquat();
    let orientation = old_end.rotation * old_rest.inverse() * end_handle.rest_rotation.as_dquat();
    new.rotated_to(&aimed, aimed.joints.len() - 1, orientation)
}
