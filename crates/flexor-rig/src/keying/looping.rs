//! Closing a loop: making the pose at one end of a shot match the pose at the other.

use flexor::Vec3;
use flexor::glam::DVec3;

use super::pins::PinEditor;
use super::repair;
use super::timeline::Timeline;
use crate::rig::Component;
use crate::shot::track::{ALL_FRAMES, KeyExtent, KeyTrack, Keyframe};
use crate::values::ResolvedSpace;
use crate::{EditError, Warning, WarningKind};

/// A key whose end handle a loop moves by more than this is reported, in sizes of its component.
const REPORTED_MOVE: f64 = 0.05;

/// The end of a loop that stays as it is. The other is made to match it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LeadingEnd {
    First,
    Last,
}

/// After an edit at `frame`, in a loop that had this seam before it. An edit at either end changes
/// both, unless it has changed where the ends are.
pub(super) fn keep_closed(
    timeline: &mut Timeline,
    seam: KeyExtent,
    frame: u32,
) -> Result<(), EditError> {
    if timeline.shot.seam() != Some(seam) || seam.first == seam.last {
        Ok(())
    } else if frame == seam.first {
        close(timeline, LeadingEnd::First)
    } else if frame == seam.last {
        close(timeline, LeadingEnd::Last)
    } else {
        Ok(())
    }
}

/// Makes each component's key at one end a copy of its key at the other, moved by the travel.
pub(super) fn close(timeline: &mut Timeline, leading: LeadingEnd) -> Result<(), EditError> {
    let rig = timeline.shot.rig().clone();
    let components: Vec<&Component> =
        timeline.shot.tracks.keys().map(|&id| rig.component_at(id)).collect();
    let hips_track = rig.hips().and_then(|hips| timeline.track(hips));
    let hips_travel = hips_track.map_or(Vec3::ZERO, level_travel);
    for component in &components {
        let is_hips = rig.hips().is_some_and(|hips| hips.id == component.id);
        let track = timeline.track_mut(component, ALL_FRAMES);
        let leading_key = match leading {
            LeadingEnd::First => track.keys.first(),
            LeadingEnd::Last => track.keys.last(),
        };
        let travel = if component.is_root() || is_hips {
            level_travel(track)
        } else if leading_key.is_some_and(|key| key.values.space == ResolvedSpace::World) {
            hips_travel
        } else {
            Vec3::ZERO
        };
        match_ends(component, &mut track.keys, leading, travel);
        match_ends(component, &mut track.fk_keys, leading, Vec3::ZERO);
    }
    repair::space_switches(timeline, &components, ALL_FRAMES)?;
    for component in components {
        carry_pin_across(timeline, component, leading)?;
    }
    repair::reconcile_every_key(timeline);
    Ok(())
}

/// A warning for each component whose last key was moved by closing the loop, although the shot goes
/// on after that key.
pub(super) fn lost_poses(open: &Timeline, closed: &Timeline) -> Vec<Warning> {
    let shot = &open.shot;
    let warning_for = |component: &Component| {
        let frame = open.track(component)?.extent()?.last;
        if frame == shot.last_key()? {
            return None;
        }
        let old = open.editor(component, frame).ok()?.end_placement().position;
        let new = closed.editor(component, frame).ok()?.end_placement().position;
        (old.distance(new) > REPORTED_MOVE * component.size)
            .then(|| Warning::new(component.name(), frame, WarningKind::LastKeyReplaced))
    };
    shot.tracks.keys().filter_map(|&id| warning_for(shot.rig().component_at(id))).collect()
}

/// How far a track's goal goes over the floor from its first key to its last, along the character's
/// left, up and forward. Zero if those keys are in different spaces or follow a bone.
fn level_travel(track: &KeyTrack) -> Vec3 {
    let [first, .., last] = &track.keys[..] else { return Vec3::ZERO };
    if first.values.space != last.values.space || first.values.space.bone().is_some() {
        return Vec3::ZERO;
    }
    (last.values.offsets.goal - first.values.offsets.goal).with_y(0.0)
}

/// `travel` is from the first key to the last.
fn match_ends(component: &Component, keys: &mut [Keyframe], leading: LeadingEnd, travel: Vec3) {
    let [first, .., last] = keys else { return };
    let (source, copy, shift) = match leading {
        LeadingEnd::First => (first, last, travel),
        LeadingEnd::Last => (last, first, -travel),
    };
    let mut values = source.values.clone();
    values.offsets.goal += shift;
    if component.limb().is_some_and(|limb| !limb.is_chain()) {
        values.offsets.pole += shift;
    }
    *copy = Keyframe { frame: copy.frame, ease: source.ease, values, arrival: None };
}

/// Moves a pin on the copied end to where the component is at the leading end, one cycle away.
fn carry_pin_across(
    timeline: &mut Timeline,
    component: &Component,
    leading: LeadingEnd,
) -> Result<(), EditError> {
    let Some(track) = timeline.track(component) else { return Ok(()) };
    let Some(KeyExtent { first, last }) = track.extent() else { return Ok(()) };
    let (source, copy) = match leading {
        LeadingEnd::First => (first, last),
        LeadingEnd::Last => (last, first),
    };
    let Some(pin) = track.pin_at(copy).filter(|&pin| track.pin_at(source) != Some(pin)) else {
        return Ok(());
    };
    let editor = timeline.editor(component, source)?;
    let mut placement = editor.pin_placement(&editor.values, track.pins[pin].hold.pivot);
    placement.position += body_position(timeline, copy)? - body_position(timeline, source)?;
    PinEditor::new(timeline, component).place(pin, copy, placement)
}

/// Where the hips are in the scene, or else the root.
fn body_position(timeline: &Timeline, frame: u32) -> Result<DVec3, EditError> {
    let rig = timeline.shot.rig();
    let Some(body) = rig.hips().or(rig.root()) else { return Ok(DVec3::ZERO) };
    let editor = timeline.editor(body, frame)?;
    Ok(editor.placements(&editor.values)[0].position)
}
