//! Lining a hand up with the source's, and sharing its twist along the forearm. Vectors are in the scene.

use flexor::anatomy::{Place, Role};
use flexor::glam::{DQuat, DVec3};

use super::pairing::Pairing;
use super::puppet::{Puppet, PuppetLimb, rotate_to, swing};
use crate::rotation::{frame_along, from_axis_angle, twist_about};
use crate::scene::ScenePose;

/// With no fingers, a bone on the hand marks its direction if it is within this many degrees of the
/// line of the forearm. One further off is a socket or a thumb.
const IN_LINE: f64 = 40.0;
/// A palm has an area if it is at least this share of the square of the arm's length.
const MIN_PALM_AREA: f64 = 1e-3;

/// The rotation that lays the target's hand as the source's lies at rest, in the target's scene.
/// `forearms` does that for the last segments, and stands in for whatever the hands do not show.
pub(super) fn hand_alignment(
    pairing: &Pairing<'_>,
    source: &PuppetLimb,
    target: &PuppetLimb,
    forearms: DQuat,
) -> DQuat {
    let from = Hand::new(&pairing.source.puppet, source);
    let to = Hand::new(pairing.puppet, target);
    // The two shared fingers that are furthest apart. A thumb is the last choice, as its root varies.
    let shared: Vec<usize> =
        (0..5).filter(|&at| from.knuckles[at].is_some() && to.knuckles[at].is_some()).collect();
    let fingers = shared.strip_prefix(&[0]).filter(|fingers| fingers.len() > 1).unwrap_or(&shared);
    if let [first, .., last] = *fingers
        && let Some((from, to)) = from.palm(first, last).zip(to.palm(first, last))
    {
        return pairing.to_target * from * to.inverse();
    }
    swing(forearms * to.direction, pairing.to_target * from.direction) * forearms
}

/// A hand at rest.
struct Hand {
    /// From the wrist to the first joint of each of [`Place::FINGERS`].
    knuckles: [Option<DVec3>; 5],
    /// The way that it points, which is the forearm's if nothing shows another.
    direction: DVec3,
    arm_length: f64,
}

impl Hand {
    fn new(puppet: &Puppet, arm: &PuppetLimb) -> Self {
        let figure = puppet.rig.figure();
        let from_wrist = |bone| figure.position(bone) - figure.position(arm.end());
        let knuckle = |place: Place| {
            let mut fingers = puppet.rig.anatomy().chains_of(Role::Finger);
            let finger =
                fingers.find(|one| one.part.place == Some(place) && one.limb == Some(arm.part))?;
            Some(from_wrist(finger.bones[0]))
        };
        let knuckles = Place::FINGERS.map(knuckle);
        let forearm = arm.segments[arm.segments.len() - 1];
        let markers = puppet.skeleton.children(arm.end()).iter().map(|&child| from_wrist(child));
        let in_line = markers.filter(|marker| marker.angle_between(forearm) < IN_LINE.to_radians());
        let by_fingers = knuckles[1..].iter().flatten().sum::<DVec3>().try_normalize();
        let direction = by_fingers.unwrap_or_else(|| in_line.sum::<DVec3>().normalize_or(forearm));
        Self { knuckles, direction, arm_length: arm.length() }
    }

    /// X toward the knuckles, and Z across from one finger to another. There is none if those two are
    /// in line with the wrist.
    fn palm(&self, first: usize, last: usize) -> Option<DQuat> {
        let (one, other) = self.knuckles[first].zip(self.knuckles[last])?;
        let along = if first == 0 { other } else { one.midpoint(other) };
        let across = one - other;
        let has_area = along.cross(across).length() > MIN_PALM_AREA * self.arm_length.powi(2);
        has_area.then(|| frame_along(along, across))
    }
}

/// Gives each twist bone along a forearm or a shin its share of the twist of the hand or foot.
pub(super) fn share_twist(puppet: &Puppet, pose: &mut ScenePose) {
    let figure = puppet.rig.figure();
    for (limb, anatomy) in puppet.limbs.iter().zip(&puppet.rig.anatomy().limbs) {
        let segment = limb.last_segment();
        let span = limb.segments[limb.segments.len() - 1];
        let axis = span.normalize_or(DVec3::X);
        let below = puppet.skeleton.subtree(segment)[1..].iter().copied();
        for bone in below.filter(|bone| anatomy.twist_bones.contains(bone)) {
            let offset = figure.position(bone) - figure.position(segment);
            let along = (offset.dot(span) / span.length_squared()).clamp(0.0, 1.0);
            // Some rigs stack the forearm's twist bone on the elbow; it stands for the middle.
            let share = if along < 0.05 { 0.5 } else { along };
            let end_rotation = pose.get(limb.end()).rotation;
            let segment_rotation = pose.get(segment).rotation;
            let degrees = share * twist_about(segment_rotation.inverse() * end_rotation, axis);
            rotate_to(pose, bone, segment_rotation * from_axis_angle(axis, degrees.to_radians()));
            // The hand may hang from the twist bone, and must not get the twist twice.
            rotate_to(pose, limb.end(), end_rotation);
        }
    }
}
