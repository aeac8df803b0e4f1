//! How far a clip takes a figure, and which bones take it there.

use std::collections::BTreeMap;

use flexor::Bone;
use flexor::anatomy::Role;
use flexor::glam::{DAffine3, DQuat, DVec3};

use super::sole::{last_bone, limbs};
use crate::Rig;
use crate::rotation::{angle_of, twist_about};
use crate::scene::{ScenePose, SceneTransform};

/// A clip that is no cycle must turn by this many degrees for it to be a turn and not a sway.
const MIN_TURN_DEGREES: f64 = 25.0;
/// A stretch of a clip that is to become a cycle goes straight if it turns by less than this,
const MIN_CYCLE_TURN_DEGREES: f64 = 8.0;
/// and is level if it climbs by less than this share of the rig's largest component, as on a stair.
const MIN_CLIMB: f64 = 0.2;
/// One that does not go this share along the floor must climb by as much, as on a ladder. Less is the
/// bounce of a run in place.
const MIN_CLIMB_IN_PLACE: f64 = 0.7;
/// A clip is a cycle if every hand and foot ends this near to where it started, once the body's travel
/// is taken out. It is a share of the rig's largest component.
const CYCLE_TOLERANCE: f64 = 0.005;
/// A clip that travels less than this share of that size, and turns less than this many radians, stays
/// in place. What little it fails to close by must not add up.
const IN_PLACE_DISTANCE: f64 = 0.03;
const IN_PLACE_RADIANS: f64 = 0.03;
/// A loose bone follows a figure if the travel accounts for all but this share of its move.
const FOLLOWS: f64 = 0.25;

/// A bone that has a clip's root motion.
pub(super) struct TravellingBone {
    pub(super) bone: Bone,
    /// The root motion of one play, in the space of the bone's parent.
    pub(super) travel: SceneTransform,
}

/// The bone whose motion is the body's travel.
pub(super) fn main_bone(rig: &Rig) -> Option<Bone> {
    let roles = [Role::Hips, Role::Spine, Role::Tail, Role::Head, Role::Root];
    let component = roles.into_iter().find_map(|role| rig.components_of(role).next())?;
    component.bones().first().copied()
}

/// The topmost bones that go with each figure from the pose `start` to the pose `end`. A figure that
/// stays in place has none. The rigs are of one skeleton. Each goes on in a straight line for the share
/// `beyond` of its way.
pub(super) fn travelling_bones(
    figures: &[&Rig],
    start: &mut ScenePose,
    end: &mut ScenePose,
    beyond: f64,
) -> Vec<TravellingBone> {
    bones_going_with(figures, root_motion, start, end, beyond)
}

/// As [`travelling_bones`], where `travel_of` measures a figure as [`root_motion`] does.
pub(super) fn bones_going_with(
    figures: &[&Rig],
    travel_of: fn(&Rig, Bone, &mut ScenePose, &mut ScenePose) -> Option<SceneTransform>,
    start: &mut ScenePose,
    end: &mut ScenePose,
    beyond: f64,
) -> Vec<TravellingBone> {
    let skeleton = start.skeleton().clone();
    // For each bone, the highest at or above it whose own transform has changed.
    let mut topmost: Vec<Option<Bone>> = vec![None; skeleton.bone_count()];
    for &bone in skeleton.order() {
        let is_same =
            start.pose()[bone].to_matrix().abs_diff_eq(end.pose()[bone].to_matrix(), 1e-5);
        let above = skeleton.parent(bone).and_then(|parent| topmost[parent.index()]);
        topmost[bone.index()] = above.or((!is_same).then_some(bone));
    }

    // A figure's limbs go with it, wherever they hang and even if they have kept still. The first claim
    // counts.
    let mut claims: BTreeMap<Bone, Option<SceneTransform>> = BTreeMap::new();
    let mut travels = Vec::new();
    for rig in figures {
        let Some(hips) = main_bone(rig) else { continue };
        let from = start.get(hips).position();
        let travel = travel_of(rig, hips, start, end).map(|mut travel| {
            travel.matrix.translation += (travel.matrix.transform_point3(from) - from) * beyond;
            travel
        });
        travels.extend(travel);
        let riders = rig.anatomy().riders.iter().map(|rider| rider.bone);
        let own = limbs(rig).flat_map(|limb| limb.bones()).copied().chain(riders).chain([hips]);
        for bone in own.filter(|&bone| !skeleton.is_below(hips, bone)) {
            claims.entry(topmost[bone.index()].unwrap_or(bone)).or_insert(travel);
        }
    }
    // So does anything else that ends about where a figure's travel takes it, such as a prop.
    for bone in skeleton.bones().filter(|&bone| topmost[bone.index()] == Some(bone)) {
        let from = start.get(bone);
        let to = end.get(bone).position();
        let explains = |travel: &SceneTransform| {
            (*travel * from).position().distance(to) < FOLLOWS * from.position().distance(to)
        };
        claims.entry(bone).or_insert_with(|| travels.iter().copied().find(explains));
    }

    // A bone takes along all that hangs from it.
    let mut is_carried = vec![false; skeleton.bone_count()];
    let mut travelling = Vec::new();
    for &bone in skeleton.order() {
        let has_carrier = skeleton.parent(bone).is_some_and(|parent| is_carried[parent.index()]);
        let own = claims.get(&bone).copied().flatten().filter(|_| !has_carrier);
        is_carried[bone.index()] = has_carrier || own.is_some();
        if let Some(travel) = own {
            let parent = start.parent_of(bone);
            travelling.push(TravellingBone { bone, travel: parent.inverse() * travel * parent });
        }
    }
    travelling
}

/// How the body has moved between two poses, if it has: a turn about the vertical and a shift, in
/// the scene.
pub(super) fn root_motion(
    rig: &Rig,
    hips: Bone,
    start: &mut ScenePose,
    end: &mut ScenePose,
) -> Option<SceneTransform> {
    let from = start.get(hips);
    let to = end.get(hips);
    // A cycle ends in the pose that it started in, so all that its hips have moved by is travel.
    let of_hips = whole_travel(rig, from, to);
    let size = largest_size(rig);
    let closes = |bone: Bone| {
        let expected = (of_hips * start.get(bone)).position();
        expected.distance(end.get(bone).position()) < CYCLE_TOLERANCE * size
    };
    let is_cycle = limbs(rig).next().is_some() && limbs(rig).map(last_bone).all(closes);
    // In any other clip, a change of height or a slight turn is part of the pose.
    let travel =
        if is_cycle { of_hips } else { travel_beyond(rig, from, to, MIN_TURN_DEGREES, f64::MAX) };
    unless_in_place(rig, from, travel)
}

/// As [`root_motion`], between two poses that are to become the ends of a cycle.
pub(super) fn travel_of_cycle(
    rig: &Rig,
    hips: Bone,
    start: &mut ScenePose,
    end: &mut ScenePose,
) -> Option<SceneTransform> {
    let from = start.get(hips);
    let size = largest_size(rig);
    let level = (end.get(hips).position() - from.position()).reject_from(rig.figure().up());
    let goes_on = level.length() > MIN_CLIMB_IN_PLACE * size;
    let min_climb = size * if goes_on { MIN_CLIMB } else { MIN_CLIMB_IN_PLACE };
    let travel = travel_beyond(rig, from, end.get(hips), MIN_CYCLE_TURN_DEGREES, min_climb);
    unless_in_place(rig, from, travel)
}

/// The turn about the vertical, and the shift, that take the hips from one placement to another.
pub(super) fn whole_travel(rig: &Rig, from: SceneTransform, to: SceneTransform) -> SceneTransform {
    travel_beyond(rig, from, to, 0.0, 0.0)
}

/// The same, without a turn or a change of height that is less than these.
fn travel_beyond(
    rig: &Rig,
    from: SceneTransform,
    to: SceneTransform,
    min_degrees: f64,
    min_climb: f64,
) -> SceneTransform {
    let up = rig.up().as_dvec3();
    let degrees = twist_about(to.rotation * from.rotation.inverse(), up);
    let degrees = if degrees.abs() < min_degrees { 0.0 } else { degrees };
    let climb = (to.position() - from.position()).dot(up);
    let end = to.position() - if climb.abs() < min_climb { up * climb } else { DVec3::ZERO };
    let rotation = DQuat::from_axis_angle(up, degrees.to_radians());
    let translation = end - rotation * from.position();
    SceneTransform { matrix: DAffine3::from_rotation_translation(rotation, translation), rotation }
}

fn unless_in_place(
    rig: &Rig,
    hips: SceneTransform,
    travel: SceneTransform,
) -> Option<SceneTransform> {
    let distance = (travel * hips).position().distance(hips.position());
    let travels = distance > IN_PLACE_DISTANCE * largest_size(rig)
        || angle_of(travel.rotation) > IN_PLACE_RADIANS;
    travels.then_some(travel)
}

/// The length of the rig's largest component, which is usually a leg.
pub(super) fn largest_size(rig: &Rig) -> f64 {
    rig.components().iter().map(|component| f64::from(component.size())).fold(0.0, f64::max)
}
