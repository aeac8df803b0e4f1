//! Which way a figure faces: in one pose, and through a clip. Vectors are in the scene.

use flexor::anatomy::{BodyPart, Role};
use flexor::glam::{DQuat, DVec3};

use crate::Rig;
use crate::motion::body_plan::{first_joints, limb_pairs};
use crate::motion::sole::{last_bone, rest_scene};
use crate::rotation::from_axis_angle;
use crate::scene::ScenePose;

/// Two joints nearer than this share of the figure's size give no direction.
const SAME_PLACE: f64 = 1e-3;
/// A direction lies along an axis of the scene if it is within this many degrees of it.
const ON_AXIS: f64 = 2.0;
/// A clip bears out a stored pose that faces along an axis if it comes within this many degrees,
const ROUGHLY: f64 = 60.0;
/// and one that faces any other way if it comes within this many.
const CLOSELY: f64 = 10.0;
/// A figure walks forward if it travels within this many degrees of the way that it faces.
const AHEAD: f64 = 25.0;
/// A clip turns if the mean of its unit facing directions is shorter than this.
const STEADY: f64 = 0.9;
/// A clip travels if it goes this share of the figure's size.
const MIN_TRAVEL: f64 = 0.2;

/// The unit direction to the figure's left in a pose of the character or of its puppet: along the line
/// between its last pair of legs or other limbs, or else square to its body.
pub(super) fn left_in(rig: &Rig, pose: &mut ScenePose) -> DVec3 {
    let figure = rig.figure();
    let direction =
        |vector: DVec3| (vector.length() > SAME_PLACE * figure.size).then(|| vector.normalize());
    let roles = [Role::Leg, Role::Wing, Role::Arm, Role::Fin];
    let mut pairs = roles.into_iter().flat_map(|role| limb_pairs(rig, role).into_iter().rev());
    let between_limbs = pairs.find_map(|pair| {
        let [left, right] = first_joints(rig, pose, pair)?;
        direction(left - right)
    });
    let across_body = || {
        let tail = rig.component_for(BodyPart::new(Role::Tail))?;
        let front = pose.get(rig.anatomy().head.unwrap_or(tail.bones()[0])).position();
        direction(figure.up().cross(front - pose.get(last_bone(tail)).position()))
    };
    between_limbs.or_else(across_body).unwrap_or(figure.left())
}

/// The level unit direction that the figure faces in a pose.
pub(super) fn forward_in(rig: &Rig, pose: &mut ScenePose) -> DVec3 {
    left_in(rig, pose).cross(rig.figure().up()).normalize_or(rig.figure().forward())
}

/// The rotation about `up` from one level direction to another.
pub(super) fn yaw_between(from: DVec3, to: DVec3, up: DVec3) -> DQuat {
    from_axis_angle(up, up.dot(from.cross(to)).atan2(from.dot(to)))
}

/// The part of a body's rotation from rest that is a turn about the vertical. It goes by the body's
/// left, which a forward roll does not move, and by its front as it comes to lie on one side.
pub(in crate::motion) fn heading(rig: &Rig, rotation: DQuat) -> DQuat {
    let figure = rig.figure();
    let up = figure.up();
    let left = rotation * figure.left();
    let left_by_front = up.cross(rotation * figure.forward());
    let level_left = left.reject_from_normalized(up) + left_by_front * left.dot(up).powi(2);
    yaw_between(figure.left(), level_left, up)
}

/// The direction that counts as straight ahead for a character, given the `poses` of one of its clips.
///
/// It is the rig's own unless the stored pose was turned. `is_modelled` says that the stored pose is
/// a neutral one, and no frame of a clip.
pub(super) fn straight_ahead(rig: &Rig, poses: &mut [ScenePose], is_modelled: bool) -> DVec3 {
    let figure = rig.figure();
    let up = figure.up();
    let stored = figure.forward();
    let is_within =
        |one: DVec3, other: DVec3, degrees: f64| one.angle_between(other) < degrees.to_radians();
    let is_on_axis = is_within(stored, nearest_axis(stored, up), ON_AXIS);
    let along_axis = if is_modelled { stored } else { nearest_axis(stored, up) };
    let facings: Vec<DVec3> = poses.iter_mut().map(|pose| forward_in(rig, pose)).collect();
    let Some(&first) = facings.first() else {
        return if is_within(stored, along_axis, AHEAD) { along_axis } else { stored };
    };
    let mean = facings.iter().sum::<DVec3>() / facings.len() as f64;
    let facing = if mean.length() > STEADY { mean.normalize() } else { first };

    // Every format has its figures face +Z, so a clip that faces elsewhere means to.
    let at_rest = forward_in(rig, &mut rest_scene(rig));
    let is_borne_out =
        |degrees| [facing, first].iter().any(|&way| is_within(way, at_rest, degrees));
    if is_on_axis && (is_within(stored, DVec3::Z, ON_AXIS) || is_borne_out(ROUGHLY)) {
        return along_axis;
    }
    if is_modelled && is_borne_out(CLOSELY) {
        return stored;
    }
    let axis = nearest_axis(facing, up);
    let travel = level_travel(rig, poses).filter(|&travel| is_within(travel, facing, AHEAD));
    travel.filter(|&travel| !is_within(travel, axis, CLOSELY)).unwrap_or(axis)
}

/// The unit direction in which the hips go from the first pose to the last, if they travel.
fn level_travel(rig: &Rig, poses: &mut [ScenePose]) -> Option<DVec3> {
    let hips = rig.anatomy().hips?;
    let start = poses.first_mut()?.get(hips).position();
    let travel = poses.last_mut()?.get(hips).position() - start;
    let level = travel.reject_from_normalized(rig.figure().up());
    (level.length() > MIN_TRAVEL * rig.figure().size).then(|| level.normalize())
}

/// The scene's six axial directions.
pub(super) fn scene_axes() -> impl Iterator<Item = DVec3> {
    DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis])
}

/// The level axis of the scene that is nearest to a direction, or that direction if none is level.
fn nearest_axis(direction: DVec3, up: DVec3) -> DVec3 {
    let level = scene_axes().filter(|axis| axis.dot(up).abs() < 1e-3);
    let nearest = level.max_by(|one, other| one.dot(direction).total_cmp(&other.dot(direction)));
    nearest.unwrap_or(direction)
}
