//! Choosing the pose in which a character stands: the stored one, the bind pose, or a frame of a clip
//! that has been squared. Vectors are in the scene.

use flexor::anatomy::{BodyPart, Role};
use flexor::glam::DVec3;
use flexor::{Bone, Transform};

use super::bind_pose::bind_pose;
use super::facing::{heading, left_in};
use super::puppet::{Puppet, rotate_to};
use super::squaring::{is_upright, square, straighten_chains, trunk_direction};
use crate::Character;
use crate::motion::body_plan::{leg_pairs, limb_pairs};
use crate::motion::sole::last_bone;
use crate::rotation::angle_of;
use crate::scene::ScenePose;

/// Left and right are side by side if one is no further ahead or above than this share of its length.
const SIDE_BY_SIDE: f64 = 0.1;
/// A bone is as stored if it has rotated by less than this many degrees: in a frame, and as bound.
const SAME_IN_FRAME: f32 = 1.0;
const SAME_AS_BOUND: f64 = 3.0;
/// How many degrees from the vertical the trunk, the neck and the crown of a standing person may lean.
const USUAL_LEANS: [f64; 3] = [12.0, 30.0, 22.0];
/// A marker on the head is at its crown if it is within this many degrees of the line of the neck.
const CROWN: f64 = 60.0;
/// A stored frame that leans this many degrees more than usual is not neutral.
const MAX_EXTRA_LEAN: f64 = 5.0;
/// The most frames that are tried as a standing pose, and the most clips that are searched.
const MAX_TRIES: usize = 64;

/// Where a standing pose comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    Stored,
    Bound,
    /// It was made symmetrical, so it is an estimate.
    Squared,
}

/// The puppet standing square and facing any way. `frames` are poses of the character in its clips.
pub(super) fn standing_pose(
    character: &Character,
    puppet: &Puppet,
    frames: &mut [ScenePose],
) -> (ScenePose, Origin) {
    let mut stored = puppet.rest();
    let has_legs = !leg_pairs(&puppet.rig).is_empty();
    let is_square = |pose: &mut ScenePose| unevenness(puppet, pose, &[Role::Leg]) < SIDE_BY_SIDE;
    // A skin that no mesh uses was usually made from the stored pose, and then says nothing of it.
    let mut bound = bind_pose(character, puppet);
    bound.take_if(|pose| character.meshes.is_empty() && is_as_stored(puppet, pose));
    if !has_legs {
        // The body is a chain, which a swim or a slither bends from side to side.
        let mut pose = bound.unwrap_or(stored);
        straighten_chains(puppet, &mut pose);
        return (pose, Origin::Squared);
    }

    let stored_is_square = is_square(&mut stored);
    let is_frame = is_a_frame(character, puppet, frames);
    if let Some(pose) = &mut bound
        && is_square(pose)
    {
        // An animal may be modelled with its legs spread, and stored as it should stand.
        let stored_is_meant = !is_frame
            && !is_upright(puppet, pose)
            && unevenness(puppet, &mut stored, &[Role::Wing, Role::Arm]) < SIDE_BY_SIDE;
        if stored_is_square && (stored_is_meant || is_as_stored(puppet, pose)) {
            return (stored, Origin::Stored);
        }
        return (pose.clone(), Origin::Bound);
    }
    if stored_is_square && (!is_frame || extra_lean(puppet, &mut stored) < MAX_EXTRA_LEAN) {
        return (stored, Origin::Stored);
    }
    let is_bound = bound.is_some();
    let mut pose = bound.unwrap_or_else(|| best_frame(puppet, frames));
    square(puppet, &mut pose, frames, !is_bound);
    (pose, Origin::Squared)
}

/// The most that the end of a limb with one of these roles is ahead of or above its partner's, as a
/// share of its length.
fn unevenness(puppet: &Puppet, pose: &mut ScenePose, roles: &[Role]) -> f64 {
    let rig = &puppet.rig;
    let left = left_in(rig, pose).reject_from_normalized(rig.figure().up()).normalize_or_zero();
    let of_pair = |[one, other]: [BodyPart; 2]| {
        let limb = puppet.limb(one)?;
        let apart =
            pose.get(limb.end()).position() - pose.get(puppet.limb(other)?.end()).position();
        Some((apart - left * apart.dot(left)).length() / limb.length())
    };
    roles.iter().flat_map(|&role| limb_pairs(rig, role)).filter_map(of_pair).fold(0.0, f64::max)
}

/// Whether a pose differs from the stored one only in the way that it faces.
fn is_as_stored(puppet: &Puppet, pose: &mut ScenePose) -> bool {
    let turn = heading(&puppet.rig, pose.get(puppet.body.hips).rotation);
    let is_trunk = |role: Role| role.is_central() && role != Role::Root;
    let parts = puppet.rig.components().iter();
    let parts = parts.filter(|part| is_trunk(part.role()) || part.role().is_limb());
    parts.flat_map(|part| part.bones()).all(|&bone| {
        angle_of(turn.inverse() * pose.get(bone).rotation) < SAME_AS_BOUND.to_radians()
    })
}

/// Whether the stored pose is one of `frames`, or the start or the end of one of the character's clips.
fn is_a_frame(character: &Character, puppet: &Puppet, frames: &[ScenePose]) -> bool {
    let skeleton = puppet.rig.skeleton();
    let is_stored = |pose: &[Transform]| {
        let parts = puppet.rig.components().iter().filter(|part| !part.is_root());
        parts.flat_map(|part| part.bones()).all(|bone| {
            let rest = skeleton.rest()[bone.index()].rotation;
            pose[bone.index()].rotation.angle_between(rest) < SAME_IN_FRAME.to_radians()
        })
    };
    let clips = character.clips.iter().filter(|clip| clip.seconds() > 0.0).take(MAX_TRIES);
    let mut ends = clips.flat_map(|clip| [(clip, 0.0), (clip, clip.seconds())]);
    frames.iter().any(|frame| is_stored(frame.pose()))
        || ends.any(|(clip, time)| {
            let mut pose = skeleton.rest_pose();
            clip.sample(time, &mut pose);
            is_stored(&pose)
        })
}

/// Of the stored pose and the frames, the one that is nearest to standing.
fn best_frame(puppet: &Puppet, frames: &mut [ScenePose]) -> ScenePose {
    let mut best = puppet.rest();
    let mut least = distance_from_standing(puppet, &mut best);
    let step = frames.len().div_ceil(MAX_TRIES).max(1);
    for frame in frames.iter_mut().step_by(step) {
        let mut pose = puppet.rest();
        for bone in puppet.body_bones() {
            rotate_to(&mut pose, bone, puppet.delta(frame, bone));
        }
        let distance = distance_from_standing(puppet, &mut pose);
        if distance < least {
            least = distance;
            best = pose;
        }
    }
    best
}

/// Roughly in radians: legs that are uneven, that do not reach down or do not end on one level, and a
/// body that leans.
fn distance_from_standing(puppet: &Puppet, pose: &mut ScenePose) -> f64 {
    let up = puppet.rig.figure().up();
    let legs = leg_pairs(&puppet.rig).concat();
    let legs: Vec<_> = legs.into_iter().filter_map(|leg| puppet.limb(leg)).collect();
    let mut height = |bone: Bone| pose.get(bone).position().dot(up);
    let lowest = legs.iter().map(|leg| height(leg.end())).fold(f64::INFINITY, f64::min);
    let mut sum = 0.0;
    for leg in &legs {
        let depth = height(leg.joints[0]) - height(leg.end());
        sum += 1.0 + (height(leg.end()) - lowest - depth) / leg.length();
    }
    let lean: f64 = leans(puppet, pose).into_iter().sum();
    sum / legs.len() as f64
        + 0.5 * unevenness(puppet, pose, &[Role::Leg])
        + (extra_lean(puppet, pose) + 0.3 * lean).to_radians()
}

/// By how many degrees in all an upright figure leans more than a standing person does.
fn extra_lean(puppet: &Puppet, pose: &mut ScenePose) -> f64 {
    let leans = leans(puppet, pose).into_iter().zip(USUAL_LEANS);
    leans.map(|(lean, usual)| (lean - usual).max(0.0)).sum()
}

/// The degrees from the vertical of the trunk, the neck and the crown. They are 0 for a part that is
/// missing, and for a figure whose stored pose is not upright.
fn leans(puppet: &Puppet, pose: &mut ScenePose) -> [f64; 3] {
    let rig = &puppet.rig;
    let figure = rig.figure();
    if !is_upright(puppet, &mut puppet.rest()) {
        return [0.0; 3];
    }
    let trunk = trunk_direction(puppet, pose);
    let mut between = |from: Bone, to: Bone| pose.get(to).position() - pose.get(from).position();
    let head = rig.head().map(last_bone);
    let neck = rig.component_for(BodyPart::new(Role::Neck)).map(|neck| neck.bones()[0]);
    let crown = head.and_then(|head| {
        let rising = neck.map_or(figure.up(), |neck| figure.position(head) - figure.position(neck));
        let angle = |&child: &Bone| {
            (figure.position(child) - figure.position(head)).angle_between(rising).to_degrees()
        };
        let markers = rig.skeleton().children(head).iter().copied();
        let markers = markers.filter(|&child| rig.skeleton().children(child).is_empty());
        let markers = markers.filter(|child| angle(child) < CROWN);
        markers.min_by(|one, other| angle(one).total_cmp(&angle(other)))
    });
    let neck = neck.zip(head).map(|(neck, head)| between(neck, head));
    let crown = head.zip(crown).map(|(head, crown)| between(head, crown));
    [trunk, neck, crown].map(|direction| {
        let direction = direction.and_then(DVec3::try_normalize);
        direction.map_or(0.0, |direction| direction.angle_between(figure.up()).to_degrees())
    })
}
