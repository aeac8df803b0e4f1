//! Reading keys as a loop.
//!
//! A looping shot keeps its keys as they were made, and plays a copy that is closed at the seam. After
//! every change the copy is made again, so turning the loop off gives back exactly what was there.

use std::sync::Arc;

use flexor::Vec3;
use flexor::glam::{DQuat, DVec3};

use super::pins::PinEditor;
use super::repair;
use super::timeline::Timeline;
use crate::pose_edit::{fk_layer_of, ik_layer_of};
use crate::rig::{Component, ComponentId};
use crate::rotation::{from_euler, to_euler};
use crate::scene::ScenePose;
use crate::shot::lap::{LapTravel, RootLever, ShotLoop, shift_offsets};
use crate::shot::sampler::TrackReader;
use crate::shot::time::KeyTime;
use crate::shot::track::{ALL_FRAMES, KeyExtent, KeyTrack, Keyframe};
use crate::shot::turns::{forget_revolutions, was_swung};
use crate::values::{ComponentChannels, ResolvedSpace, Unit};
use crate::{Ease, EditError, Shot};

/// A clip's length in seconds is rounded. One that is this near to a whole frame ends on it.
const CLIP_END_ROUNDING: f64 = 0.01;
/// Closing leaves a channel as it was if it changes by less than these.
const SAME_DEGREES: f32 = 0.01;
const SAME_FRACTION: f32 = 1e-5;

/// The shot with its keys as they were made. If it loops, it must be [`closed`] before it is played.
pub(super) fn opened(shot: &Shot) -> Shot {
    Shot { tracks: shot.keyed_tracks().clone(), shot_loop: None, ..shot.clone() }
}

/// An [`opened`] shot, ready to play.
pub(super) fn closed(open: &Shot) -> Result<Shot, EditError> {
    let Some(extent) = loop_extent(open) else { return Ok(open.clone()) };
    let rig = open.rig();
    let travel = keyed_travel(open, extent);
    let mut timeline = Timeline::new(open.clone());
    let keyed = open.tracks.clone();
    let mut shot_loop = ShotLoop { keyed, extent, travel };
    timeline.shot.shot_loop = Some(Arc::new(shot_loop.clone()));

    // A foot that was never keyed must keep up with the body too.
    let is_left_behind = |component: &&Component| {
        !open.tracks.contains_key(&component.id)
            && shot_loop.travel.of(component, component.defaults.space) != Vec3::ZERO
    };
    let keyed = open.tracks.iter().filter(|(_, track)| !track.closes_itself);
    let keyed = keyed.map(|(&id, _)| rig.component_at(id));
    let components: Vec<&Component> =
        keyed.chain(rig.components().iter().filter(is_left_behind)).collect();
    for component in &components {
        let track = Arc::make_mut(timeline.shot.tracks.entry(component.id).or_default());
        give_a_key(track, component, open);
        close_track(track, component, &shot_loop);
    }
    repair::space_switches(&mut timeline, &components, extent.last..=extent.last)?;

    shot_loop.travel.in_scene = level(
        &timeline.shot,
        body_position(&timeline, extent.last)? - body_position(&timeline, extent.first)?,
    )
    .as_vec3();
    for component in &components {
        carry_pin_across(&mut timeline, component, &shot_loop)?;
    }
    for component in components {
        let track = timeline.track(component);
        if track == open.tracks.get(&component.id).map(Arc::as_ref) && !starts_on_spline(track) {
            continue;
        }
        let last_pin =
            track.and_then(|track| track.pins.last()).filter(|pin| pin.until == extent.last);
        let changed = last_pin.map_or(extent.last, |pin| pin.from)..=extent.last;
        if starts_on_spline(track) {
            repair::after_key(&mut timeline, component, extent.first)?;
        }
        repair::after_keys(&mut timeline, component, changed.clone())?;
        PinEditor::new(&mut timeline, component).ease_between_pins(&changed)?;
    }
    shot_loop.travel.of_base = base_travel(open, extent);
    shot_loop.travel.root_lever = root_lever(open, &shot_loop);
    Ok(Shot { shot_loop: Some(Arc::new(shot_loop)), ..timeline.shot })
}

/// The spline across the seam then changes the track's first span too.
fn starts_on_spline(track: Option<&KeyTrack>) -> bool {
    let firsts = track.into_iter().flat_map(|track| [track.keys.first(), track.fk_keys.first()]);
    firsts.flatten().any(|key| key.ease == Ease::Spline)
}

/// From the first key to the last, or over all of the base clip and any keys past it. `None` if the
/// shot does not loop, or has no length.
fn loop_extent(open: &Shot) -> Option<KeyExtent> {
    let of_clip = open.base().map(|clip| {
        let frames = f64::from(clip.seconds()) * f64::from(open.fps());
        let is_whole = (frames - frames.round()).abs() < CLIP_END_ROUNDING;
        let last = KeyTime::from_frames(if is_whole { frames.round() } else { frames });
        KeyExtent { first: KeyTime::ZERO, last }
    });
    let extent = of_clip.into_iter().chain(open.extent()).reduce(KeyExtent::union)?;
    (open.looping && extent.first < extent.last).then_some(extent)
}

/// How far the keys of the root and the hips take them over the floor. What is in `world` space goes
/// as far as the hips, since the root carries it already.
fn keyed_travel(open: &Shot, extent: KeyExtent) -> LapTravel {
    let travel_of = |component: &Component| {
        let keys = open.tracks.get(&component.id).map_or(&[][..], |track| &track.keys);
        let [first, .., last] = keys else { return Vec3::ZERO };
        if first.values.space != last.values.space || first.values.space.bone().is_some() {
            return Vec3::ZERO;
        }
        (last.values.offsets.goal - first.values.offsets.goal).with_y(0.0)
    };
    let rig = open.rig();
    // Hips whose keys end early have only swayed, unless a planted limb went with them.
    let has_walked = |hips: &&Component| {
        let travel = travel_of(hips);
        let space_of = |limb: &Component| {
            let last = open.tracks.get(&limb.id).and_then(|track| track.keys.last());
            last.map_or(limb.defaults.space, |key| key.values.space)
        };
        let is_planted =
            |one: &&Component| one.limb().is_some() && space_of(one) == ResolvedSpace::World;
        let mut planted = rig.components().iter().filter(is_planted).peekable();
        open.tracks.get(&hips.id).is_some_and(|track| track.has_key(extent.last))
            || planted.peek().is_none()
            || planted.any(|limb| travel_of(limb).dot(travel) > travel.length_squared() / 2.0)
    };
    let of_hips = rig.hips().filter(has_walked).map_or(Vec3::ZERO, travel_of);
    let of_root = rig.root().map(|root| (root.id, travel_of(root)));
    LapTravel {
        of_body: of_root.into_iter().chain(rig.hips().map(|hips| (hips.id, of_hips))).collect(),
        in_world: of_hips,
        ..LapTravel::default()
    }
}

/// `None` unless the root has keys. What is under it travels with the base clip and with the hips' keys.
fn root_lever(open: &Shot, shot_loop: &ShotLoop) -> Option<RootLever> {
    let rig = open.rig();
    let root = rig.root()?;
    let start = TrackReader::once(open.tracks.get(&root.id)?, root, shot_loop.extent.first);
    let hips = rig.hips()?.bones()[0];
    let base_position = |frame: KeyTime| {
        ScenePose::new(rig.skeleton(), open.base_pose(frame.frames())).get(hips).position()
    };
    let KeyExtent { first, last } = shot_loop.extent;
    let from_scene = rig.figure().axes.transpose();
    let of_base = from_scene * level(open, base_position(last) - base_position(first));
    Some(RootLever {
        root: root.id,
        axes: DQuat::from_mat3(&from_scene) * root.end_handle().rest_rotation.as_dquat(),
        first_orient: start.offsets.orient,
        travel: of_base + shot_loop.travel.in_world.as_dvec3(),
    })
}

/// How far the base clip takes each bone over the floor, in its parent's space. Bones below the hips
/// only go along.
fn base_travel(open: &Shot, extent: KeyExtent) -> Vec<(flexor::Bone, Vec3)> {
    let skeleton = open.rig().skeleton();
    let hips = open.rig().hips().map(|hips| hips.bones()[0]);
    let mut start = ScenePose::new(skeleton, open.base_pose(extent.first.frames()));
    let end = open.base_pose(extent.last.frames());
    let mut travel = Vec::new();
    for bone in
        skeleton.bones().filter(|&bone| !hips.is_some_and(|hips| skeleton.is_below(bone, hips)))
    {
        let local = (end[bone].translation - start.pose()[bone].translation).as_dvec3();
        let to_scene = start.parent_of(bone).matrix.matrix3;
        let shift = (to_scene.inverse() * level(open, to_scene * local)).as_vec3();
        if shift != Vec3::ZERO && shift.is_finite() {
            travel.push((bone, shift));
        }
    }
    travel
}

fn level(shot: &Shot, vector: DVec3) -> DVec3 {
    vector.reject_from_normalized(shot.rig().figure().up())
}

/// Gives a track that has no key one at the loop's start, which changes nothing.
pub(super) fn give_a_key(track: &mut KeyTrack, component: &Component, shot: &Shot) {
    if track.keys.is_empty() {
        let frame = loop_extent(shot).map_or(KeyTime::ZERO, |extent| extent.first);
        track.keys.push(Keyframe::new(frame, Ease::default(), component.defaults.clone()));
    }
}

/// Ends each layer of a track with a key on the loop's last frame that has its first pose.
fn close_track(track: &mut KeyTrack, component: &Component, shot_loop: &ShotLoop) {
    let KeyExtent { first, last } = shot_loop.extent;
    let mut values = TrackReader::once(track, component, first).unpinned();
    let travel = shot_loop.travel.of(component, values.space);
    shift_offsets(component, &mut values, travel);
    if component.is_layered() {
        end_with(&mut track.fk_keys, component, last, fk_layer_of(component, &values));
        values = ik_layer_of(component, &values);
    } else if let (None, Some(key)) = (component.limb(), track.keys.last()) {
        // A body that has spun round is back at its first pose, and need not unwind.
        let first_pose = from_euler(values.offsets.orient);
        values.offsets.orient = to_euler(first_pose, key.values.offsets.orient, None);
    }
    end_with(&mut track.keys, component, last, values);
}

fn end_with(
    keys: &mut Vec<Keyframe>,
    component: &Component,
    frame: KeyTime,
    values: ComponentChannels,
) {
    let Some(ease) = keys.first().map(|first| first.ease) else { return };
    let forgets_swing = was_swung(keys, frame, component.free_rotation());
    match keys.last_mut() {
        Some(last) if last.frame == frame => {
            last.ease = ease;
            last.set_values(values);
        }
        _ => keys.push(Keyframe::new(frame, ease, values)),
    }
    if forgets_swing {
        let last = keys.len() - 1;
        forget_revolutions(keys, last, component.free_rotation());
    }
}

/// Moves a pin on the last frame to where the component is on the first, one lap on.
fn carry_pin_across(
    timeline: &mut Timeline,
    component: &Component,
    shot_loop: &ShotLoop,
) -> Result<(), EditError> {
    let KeyExtent { first, last } = shot_loop.extent;
    let Some(track) = timeline.track(component) else { return Ok(()) };
    let Some(pin) = track.pin_at(last).filter(|&pin| track.pin_at(first) != Some(pin)) else {
        return Ok(());
    };
    let editor = timeline.editor(component, first)?;
    let mut placement = editor.pin_placement(&editor.values, track.pins[pin].hold.pivot);
    placement.position += body_position(timeline, last)? - body_position(timeline, first)?;
    PinEditor::new(timeline, component).place(pin, last, placement)
}

/// Where the hips are in the scene, or else the root.
fn body_position(timeline: &Timeline, frame: KeyTime) -> Result<DVec3, EditError> {
    let rig = timeline.shot.rig();
    let Some(body) = rig.hips().or(rig.root()) else { return Ok(DVec3::ZERO) };
    let editor = timeline.editor(body, frame)?;
    Ok(editor.placements(&editor.values)[0].position)
}

/// The components of a [`closed`] shot that would play differently if their keys were read as they are.
pub(super) fn moved_by_closing(shot: &Shot) -> Vec<&Component> {
    let Some(shot_loop) = &shot.shot_loop else { return Vec::new() };
    let is_moved = |component: &&Component| {
        let Some(keyed) = shot_loop.keyed.get(&component.id) else { return true };
        let played = &shot.tracks[&component.id];
        let differs_at = |frame: KeyTime| {
            let [one, other] =
                [keyed, played].map(|track| TrackReader::once(track, component, frame));
            !is_same(component, &one, &other)
        };
        let loses_tangents =
            starts_on_spline(Some(keyed)) && shot.extent() != Some(shot_loop.extent);
        loses_tangents || played.frames_within(&ALL_FRAMES).into_iter().any(differs_at)
    };
    shot.tracks.keys().map(|&id| shot.rig().component_at(id)).filter(is_moved).collect()
}

/// Whether two sets of channels and their pins give the same pose, to rounding.
pub(super) fn is_same(
    component: &Component,
    one: &ComponentChannels,
    other: &ComponentChannels,
) -> bool {
    let same_length = SAME_FRACTION * component.size();
    let channels_agree = component.channels().iter().all(|channel| {
        let tolerance = match channel.unit() {
            Unit::Degrees => SAME_DEGREES,
            Unit::Length => same_length,
            Unit::Factor => SAME_FRACTION,
        };
        channel.slot.is_hinge() || (one[channel.slot] - other[channel.slot]).abs() <= tolerance
    });
    let pins_agree = one.hold.zip(other.hold).is_none_or(|(one, other)| {
        one.position.abs_diff_eq(other.position, same_length)
            && one.rotation.angle_between(other.rotation).to_degrees() <= 10.0 * SAME_DEGREES
    });
    channels_agree && pins_agree && one.space == other.space
}

/// From now on a loop closes these components' keys, which have been edited.
pub(super) fn close_from_now_on(open: &mut Shot, edited: &[ComponentId]) {
    for id in edited {
        if let Some(track) = open.tracks.get_mut(id).filter(|track| track.closes_itself) {
            Arc::make_mut(track).closes_itself = false;
        }
    }
}
