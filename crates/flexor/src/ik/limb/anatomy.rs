//! Which way each joint of a limb bends, from the rest pose.

use glam::Vec3;

use crate::ik::kernel::HINGE_ZONE;
use crate::{Bone, ModelPose, Skeleton};

/// A limb with no joint bent by more than this (2 degrees) says nothing of its hinges.
const STRAIGHT: f32 = 0.035;
/// Beside a sharper joint, a bend below this (10 degrees) is as likely a sideways kink.
const CLEARLY_BENT: f32 = 0.175;

/// For each joint between these unit directions, the way that it points as it bends. `toes` is
/// from [`toes`].
pub(super) fn fronts(directions: &[Vec3], toes: Option<Vec3>) -> Vec<Vec3> {
    let bends: Vec<f32> = directions.windows(2).map(|it| it[0].angle_between(it[1])).collect();
    let own_hinge = |joint: usize| directions[joint].cross(directions[joint + 1]).try_normalize();
    let sharpest = (0..bends.len()).max_by(|&a, &b| bends[a].total_cmp(&bends[b])).unwrap_or(0);
    let (lead, lead_hinge) = match own_hinge(sharpest).filter(|_| bends[sharpest] > STRAIGHT) {
        Some(hinge) => (sharpest, hinge),
        None => (0, toes.unwrap_or(usual_front(directions[0])).cross(directions[0])),
    };
    let front = |joint: usize| {
        // Legs zigzag, so a joint with no clear bend goes the other way from its neighbour.
        let zigzag = if joint.abs_diff(lead).is_multiple_of(2) { lead_hinge } else { -lead_hinge };
        let hinge = own_hinge(joint).filter(|_| bends[joint] > CLEARLY_BENT).unwrap_or(zigzag);
        let along = directions[joint];
        along.cross(hinge).try_normalize().unwrap_or(along.any_orthonormal_vector())
    };
    (0..bends.len()).map(front).collect()
}

/// The way that a limb's foot points, square to the limb. Fingers go on along an arm, and a socket or
/// a prop is of another size than a foot, so they give `None`.
pub(super) fn toes(skeleton: &Skeleton, first: Bone, end: Bone) -> Option<Vec3> {
    let model = ModelPose::rest(skeleton);
    let limb = model.position(end) - model.position(first);
    let offsets =
        skeleton.subtree(end).iter().map(|&bone| model.position(bone) - model.position(end));
    let foot = offsets.max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()))?;
    let ahead = foot.reject_from(limb);
    let foot_sized = (0.08..0.5).contains(&(ahead.length() / limb.length()));
    (foot_sized && ahead.length() > 0.7 * foot.length()).then(|| ahead.normalize())
}

/// Knees forward and elbows back, for a figure that stands along Y and faces +Z.
fn usual_front(along: Vec3) -> Vec3 {
    if along.y.abs() > 0.87 {
        Vec3::Z
    } else if along.z.abs() < 0.87 {
        Vec3::NEG_Z
    } else {
        Vec3::NEG_Y
    }
}

/// A joint's rest bend as `tan(bend / 2)` about its hinge.
pub(super) fn rest_bend(before: Vec3, after: Vec3, front: Vec3) -> f32 {
    let hinge = front.cross(before).normalize_or_zero();
    before.cross(after).dot(hinge) / (1.0 + before.dot(after)).max(1e-6)
}

/// Where the hinge, and not the present bend, decides the plane. It takes in a rest pose that is
/// bent a little the wrong way.
pub(super) fn hinge_zone(before: Vec3, after: Vec3, front: Vec3) -> f32 {
    let half_bend_sin = (after - before).length() * 0.5;
    let wrong_way = rest_bend(before, after, front) < 0.5 * half_bend_sin;
    if wrong_way { half_bend_sin.max(HINGE_ZONE) } else { HINGE_ZONE }
}
