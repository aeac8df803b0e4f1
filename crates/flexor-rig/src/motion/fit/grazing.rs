//! An animal that is modelled with its head down, though its clips carry it high.
//!
//! Measured from that pose, its walk would have another animal look at the sky. Poses are the puppet's,
//! apart from `frames`, which are the character's own in its clips.

use flexor::Bone;
use flexor::anatomy::Role;
use flexor::glam::DVec3;
use flexor::sort::CompactSort;

use super::puppet::{Puppet, rotate_to};
use crate::motion::body_plan::{BodyPlan, first_joints, leg_pairs};
use crate::scene::ScenePose;

/// A head that hangs below the line of the back grazes, if the clips usually have it this many degrees
/// higher.
const RAISED: f64 = 25.0;

/// Gives the neck and head of a grazing `pose` the bends of the frame on which they are at their usual
/// height. There is no result if nothing is changed.
pub(super) fn raise_head(
    puppet: &Puppet,
    pose: &mut ScenePose,
    frames: &mut [ScenePose],
) -> Option<()> {
    let rig = &puppet.rig;
    let head = rig.anatomy().head.filter(|_| BodyPlan::of(rig) == BodyPlan::Quadruped)?;
    let forelegs = leg_pairs(rig)[0];
    // The degrees by which the line from the shoulders to the head rises from that of the back.
    let carriage = |pose: &mut ScenePose| {
        let [left, right] = first_joints(rig, pose, forelegs)?;
        let shoulders = left.midpoint(right);
        let slope = |line: DVec3| 90.0 - line.angle_between(rig.figure().up()).to_degrees();
        Some(
            slope(pose.get(head).position() - shoulders)
                - slope(shoulders - puppet.hip_center(pose)),
        )
    };
    let modelled = carriage(pose).filter(|&degrees| degrees < 0.0)?;
    let mut by_carriage: Vec<_> =
        frames.iter_mut().filter_map(|frame| Some((carriage(frame)?, frame))).collect();
    by_carriage.order_by(|one, other| one.0.total_cmp(&other.0));
    let middle = by_carriage.len() / 2;
    let (_, frame) = by_carriage.get_mut(middle).filter(|usual| usual.0 > modelled + RAISED)?;

    let neck = rig.components_of(Role::Neck).flat_map(|neck| neck.bones());
    let bones: Vec<Bone> = neck.copied().chain([head]).collect();
    let chest = puppet.skeleton.parent(bones[0])?;
    let to_pose = pose.get(chest).rotation * puppet.delta(frame, chest).inverse();
    for bone in bones {
        rotate_to(pose, bone, to_pose * puppet.delta(frame, bone));
    }
    Some(())
}
