//! Which way each joint of a solver's limb bends.
//!
//! The rule is that of [`crate::anatomy`]: a clear rest bend is believed, and a slight one only if it
//! is as expected. A solver is told no role, so this file infers what to expect from the skeleton.
//! Every vector here is in model space at rest.

use glam::{DVec3, Vec3};

use crate::anatomy::{CLEARLY_BENT_DEGREES, STRAIGHT_DEGREES, rest_hinges};
use crate::ik::kernel::HINGE_ZONE;
use crate::{Bone, ModelPose, Skeleton};

/// A limb is upright if its cosine with the vertical is above this: within 30 degrees.
const UPRIGHT: f32 = 0.87;
/// Bones within this fraction of a limb's length of the level of its end stand on the same floor.
const SAME_FLOOR: f32 = 0.25;

/// What the skeleton shows of the way that a limb's first hinge should point.
#[derive(Clone, Copy, Debug)]
pub(super) enum BendEvidence {
    /// It is a standing leg, and these toes, its own or another foot's, point forward.
    LegWithToes(Vec3),
    /// It has toes, but may be a foreleg, whose elbow points away from them.
    ToesOnly(Vec3),
    /// It is upright, and the only limb that reaches the floor.
    LoneLeg,
    /// It does not stand, in a figure whose feet point this way.
    ArmOfFigure(Vec3),
    Nothing,
}

/// Looks at the feet of the skeleton that has a limb from `first` to `end`.
pub(super) fn bend_evidence(skeleton: &Skeleton, first: Bone, end: Bone) -> BendEvidence {
    let rest = ModelPose::rest(skeleton);
    let limb = rest.position(end) - rest.position(first);
    let own_toes = toe_direction(skeleton, &rest, end, limb);

    // The other bones that are about as far along the limb's direction as its end, or farther.
    let from_end = |bone: Bone| rest.position(bone) - rest.position(end);
    let depth = |bone: Bone| from_end(bone).dot(limb) / limb.length_squared();
    let is_elsewhere = |&bone: &Bone| {
        bone != first && !skeleton.is_below(bone, first) && !skeleton.is_below(first, bone)
    };
    let others: Vec<Bone> = skeleton.bones().filter(is_elsewhere).collect();
    let low_bones: Vec<Bone> =
        others.iter().copied().filter(|&bone| depth(bone) > -SAME_FLOOR).collect();
    // An arm that hangs by the side has the legs below it, and one held out has no other beside it.
    let is_upright = limb.normalize_or_zero().y < -UPRIGHT;
    let stands = low_bones.iter().all(|&bone| depth(bone) < SAME_FLOOR)
        && (is_upright || others.is_empty() || !low_bones.is_empty());

    let is_ankle = |&&bone: &&Bone| {
        let shin = skeleton.parent(bone).map(|knee| rest.position(bone) - rest.position(knee));
        shin.is_some_and(|shin| shin.normalize_or_zero().dot(limb.normalize()) > UPRIGHT)
    };
    let mut ankles = low_bones.iter().filter(is_ankle);
    let any_toes =
        own_toes.or_else(|| ankles.find_map(|&ankle| toe_direction(skeleton, &rest, ankle, limb)));
    let has_feet_behind = |forward: Vec3| {
        low_bones.iter().any(|&bone| from_end(bone).dot(forward) < -0.5 * limb.length())
    };
    match (any_toes, own_toes) {
        (Some(forward), _) if stands && !has_feet_behind(forward) => {
            BendEvidence::LegWithToes(forward)
        }
        (_, Some(forward)) => BendEvidence::ToesOnly(forward),
        _ if low_bones.is_empty() && is_upright => BendEvidence::LoneLeg,
        _ if stands => BendEvidence::Nothing,
        _ => facing(skeleton, &rest, &others)
            .map_or(BendEvidence::Nothing, BendEvidence::ArmOfFigure),
    }
}

/// The way that the feet among these bones point on average, in a figure that stands along Y.
fn facing(skeleton: &Skeleton, rest: &ModelPose, bones: &[Bone]) -> Option<Vec3> {
    let lowest = bones.iter().map(|&bone| rest.position(bone).y).reduce(f32::min)?;
    let toes = |&ankle: &Bone| {
        let shin = rest.position(ankle) - rest.position(skeleton.parent(ankle)?);
        // A leg is about twice as long as its shin.
        let leg = Vec3::NEG_Y * (2.0 * shin.length());
        let stands = shin.normalize_or_zero().y < -UPRIGHT
            && rest.position(ankle).y - lowest < SAME_FLOOR * leg.length();
        toe_direction(skeleton, rest, ankle, leg).filter(|_| stands)
    };
    bones.iter().filter_map(toes).sum::<Vec3>().try_normalize()
}

/// The way that the foot at `ankle` points, square to `limb`. Fingers go on along an arm, and a socket
/// or a prop is of another size than a foot, so they give `None`.
fn toe_direction(skeleton: &Skeleton, rest: &ModelPose, ankle: Bone, limb: Vec3) -> Option<Vec3> {
    let bones = skeleton.subtree(ankle).iter();
    let offsets = bones.map(|&bone| rest.position(bone) - rest.position(ankle));
    let foot = offsets.max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()))?;
    let ahead = foot.reject_from(limb);
    let is_foot_sized = (0.08..0.5).contains(&(ahead.length() / limb.length()));
    (is_foot_sized && ahead.length() > 0.7 * foot.length()).then(|| ahead.normalize())
}

/// For each joint between these unit directions, the way that it points as it bends.
pub(super) fn bend_directions(directions: &[Vec3], evidence: BendEvidence) -> Vec<Vec3> {
    let segments: Vec<DVec3> = directions.iter().copied().map(Vec3::as_dvec3).collect();
    // A joint points one way as the end moves the other.
    let expected_bend = -expected_direction(directions, evidence).as_dvec3();
    let hinges = rest_hinges(&segments, expected_bend);
    segments.iter().zip(hinges).map(|(along, hinge)| along.cross(hinge.axis).as_vec3()).collect()
}

/// The way that the first hinge is expected to point.
fn expected_direction(directions: &[Vec3], evidence: BendEvidence) -> Vec3 {
    let degrees = |joint: usize| {
        f64::from(directions[joint].angle_between(directions[joint + 1]).to_degrees())
    };
    let joints = 0..directions.len() - 1;
    let sharpest = joints.max_by(|&a, &b| degrees(a).total_cmp(&degrees(b))).unwrap_or(0);

    // What the rest pose suggests. Legs zigzag, so every second joint bends as the sharpest does.
    let sharpest_axis = directions[sharpest].cross(directions[sharpest + 1]);
    let first_axis = if sharpest.is_multiple_of(2) { sharpest_axis } else { -sharpest_axis };
    let from_rest = directions[0].cross(first_axis).try_normalize();
    let from_rest = from_rest.filter(|_| degrees(sharpest) > STRAIGHT_DEGREES);

    match (evidence, from_rest) {
        (_, Some(from_rest)) if degrees(sharpest) > CLEARLY_BENT_DEGREES => from_rest,
        (BendEvidence::LegWithToes(forward), _) => forward,
        // A knee that points sideways more likely belongs to a figure that faces that way.
        (BendEvidence::LoneLeg, Some(from_rest)) if from_rest.z < -0.7 => Vec3::Z,
        (_, Some(from_rest)) => from_rest,
        (BendEvidence::ToesOnly(forward), None) => forward,
        (BendEvidence::ArmOfFigure(forward), None) => {
            // An elbow points back, or down in an arm that is held out ahead.
            if directions[0].dot(forward).abs() < UPRIGHT { -forward } else { Vec3::NEG_Y }
        }
        (_, None) => usual_direction(directions[0]),
    }
}

/// Knees forward and elbows back, for a figure that stands along Y and faces +Z.
fn usual_direction(along: Vec3) -> Vec3 {
    if along.y.abs() > UPRIGHT {
        Vec3::Z
    } else if along.z.abs() < UPRIGHT {
        Vec3::NEG_Z
    } else {
        Vec3::NEG_Y
    }
}

/// A joint's rest bend about its hinge, as `tan(bend / 2) = sin(bend) / (1 + cos(bend))`. `before` and
/// `after` are its segments' unit directions, and `bend_direction` the way that it points as it bends.
pub(super) fn rest_bend(before: Vec3, after: Vec3, bend_direction: Vec3) -> f32 {
    let hinge = bend_direction.cross(before).normalize_or_zero();
    before.cross(after).dot(hinge) / (1.0 + before.dot(after)).max(1e-6)
}

/// The sine of half the bend below which the hinge alone decides the plane. It takes in a rest pose
/// that is bent a little the wrong way.
pub(super) fn hinge_zone(before: Vec3, after: Vec3, bend_direction: Vec3) -> f32 {
    let half_bend_sin = (after - before).length() * 0.5;
    let is_wrong_way = rest_bend(before, after, bend_direction) < 0.5 * half_bend_sin;
    if is_wrong_way { half_bend_sin.max(HINGE_ZONE) } else { HINGE_ZONE }
}
