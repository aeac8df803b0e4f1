//! Making a standing pose from one that is in mid-stride. Vectors are in the scene, and poses are the
//! puppet's, apart from `frames`, which are the character's own in its clips.

use flexor::Bone;
use flexor::anatomy::{BodyPart, Role};
use flexor::glam::{DQuat, DVec3};

use super::facing::{forward_in, left_in};
use super::puppet::{Puppet, PuppetLimb, rotate_by, rotate_to, swing};
use crate::motion::body_plan::{BodyPlan, first_joints, leg_pairs, limb_pairs};
use crate::motion::series::quantile;
use crate::rotation::{angle_of, frame_along, slerp};
use crate::scene::ScenePose;

/// A biped is upright if its trunk is within this many degrees of the vertical.
const UPRIGHT: f64 = 45.0;
/// An ankle is at standing height if it is lower on only this share of a clip's frames,
const STANDING_QUANTILE: f64 = 0.1;
/// give or take this many leg lengths.
const STANDING_TOLERANCE: f64 = 0.01;
/// A foot bears the body if it is below its hip by this share of the distance between them at rest.
const UNDER_HIP: f64 = 0.5;
/// A foot that rests square is not tilted by more than this on a clip's evidence.
const MAX_TILT_RADIANS: f64 = 0.7;
/// How far a standing foot drops from ankle to ball, for each unit that it goes forward.
const INSTEP_SLOPE: f64 = 0.45;

/// From between the hips to between the shoulders, or else to the neck or the head.
pub(super) fn trunk_direction(puppet: &Puppet, pose: &mut ScenePose) -> Option<DVec3> {
    let rig = &puppet.rig;
    let arms = limb_pairs(rig, Role::Arm).first().and_then(|&arms| first_joints(rig, pose, arms));
    let top = arms.map(|[left, right]| left.midpoint(right)).or_else(|| {
        let neck = rig.component_for(BodyPart::new(Role::Neck)).or(rig.head())?;
        Some(pose.get(neck.bones()[0]).position())
    })?;
    (top - puppet.hip_center(pose)).try_normalize()
}

/// Whether it is a biped that carries its trunk above its hips, as a person does and a bird does not.
pub(super) fn is_upright(puppet: &Puppet, pose: &mut ScenePose) -> bool {
    let rises = |trunk: DVec3| trunk.angle_between(puppet.rig.figure().up()) < UPRIGHT.to_radians();
    BodyPlan::of(&puppet.rig) == BodyPlan::Biped && trunk_direction(puppet, pose).is_none_or(rises)
}

/// Levels the hips and shoulders, straightens the back, gives each pair of limbs its mean pose, and
/// sets the feet flat. With `may_lean`, an upright figure's lean is part of the pose, and is taken out.
pub(super) fn square(
    puppet: &Puppet,
    pose: &mut ScenePose,
    frames: &mut [ScenePose],
    may_lean: bool,
) {
    let rig = &puppet.rig;
    let up = rig.figure().up();
    let left = up.cross(forward_in(rig, pose));
    let head = rig.anatomy().head.map(|head| (head, pose.get(head).rotation));
    let legs = leg_pairs(rig).concat();
    let legs = legs.into_iter().filter_map(|leg| puppet.limb(leg));
    let feet: Vec<_> = legs.map(|leg| (leg, pose.get(leg.end()).rotation)).collect();

    let levelling = swing(left_in(rig, pose), left);
    rotate_by(pose, puppet.body.top, levelling);
    square_shoulders(puppet, pose, left);
    straighten_chains(puppet, pose);
    if may_lean
        && is_upright(puppet, pose)
        && let Some(trunk) = trunk_direction(puppet, pose)
    {
        rotate_by(pose, puppet.body.top, swing(trunk.reject_from_normalized(left), up));
    }
    for role in [Role::Leg, Role::Arm, Role::Wing, Role::Fin] {
        for [one, other] in limb_pairs(rig, role) {
            if let Some((one, other)) = puppet.limb(one).zip(puppet.limb(other)) {
                average_pair(pose, [one, other], left);
            }
        }
    }
    // The head keeps its nod. On average over a clip, it faces the way that the body does.
    if let Some((head, rotation)) = head {
        let own_left = mean_in_bone(puppet, frames.iter_mut(), head, left_in);
        let turn = own_left.map_or(DQuat::IDENTITY, |own_left| swing(rotation * own_left, left));
        rotate_to(pose, head, turn * rotation);
    }
    for (leg, rotation) in feet.into_iter().filter(|(leg, _)| leg.oriented_by.is_some()) {
        let by_frames = planted_foot(puppet, leg, frames)
            .map(|foot| frame_along(up, left) * frame_along(foot.up, foot.left).inverse());
        let flat = by_frames.or_else(|| flat_by_instep(puppet, leg, rotation, left));
        rotate_to(pose, leg.end(), flat.unwrap_or(rotation));
    }
}

/// Turns the spine until the line between the foremost limbs runs along `left`.
fn square_shoulders(puppet: &Puppet, pose: &mut ScenePose, left: DVec3) -> Option<()> {
    let rig = &puppet.rig;
    let spine = rig.component_for(BodyPart::new(Role::Spine))?.bones();
    let roles = [Role::Arm, Role::Wing, Role::Leg];
    let pair = roles.into_iter().flat_map(|role| limb_pairs(rig, role)).next()?;
    let [one, other] = first_joints(rig, pose, pair)?;
    let share = slerp(DQuat::IDENTITY, swing(one - other, left), 1.0 / spine.len() as f64);
    for &bone in spine {
        rotate_by(pose, bone, share);
    }
    Some(())
}

/// Takes the sideways bends out of the spine, the neck and the tail. Each joint in turn brings its
/// segment into the middle plane, with all that follows, so even a coil unrolls.
pub(super) fn straighten_chains(puppet: &Puppet, pose: &mut ScenePose) {
    let rig = &puppet.rig;
    let left = left_in(rig, pose);
    let roles = [Role::Spine, Role::Neck, Role::Tail];
    for chain in roles.into_iter().filter_map(|role| rig.anatomy().chain(BodyPart::new(role))) {
        let joints = chain.bones.iter().skip(1).map(|&bone| rig.figure().position(bone));
        for (&bone, end) in chain.bones.iter().zip(joints.chain(chain.tip.map(DVec3::from))) {
            let segment = pose.get(bone).rotation * (end - rig.figure().position(bone));
            rotate_by(pose, bone, swing(segment, segment.reject_from_normalized(left)));
        }
    }
}

/// Puts each segment of a left and a right limb halfway between itself and its twin's mirror image.
fn average_pair(pose: &mut ScenePose, limbs: [&PuppetLimb; 2], left: DVec3) {
    if limbs[0].segments.len() != limbs[1].segments.len() {
        return;
    }
    // A hinge is an axis, so its mirror image points the other way.
    let mirrored = |frame: DQuat| {
        frame_along((frame * DVec3::X).reflect(left), -(frame * DVec3::Z).reflect(left))
    };
    let mean = |segment: usize| {
        let [one, other] =
            limbs.map(|limb| pose.get(limb.joints[segment]).rotation * limb.frame(segment));
        slerp(one, mirrored(other), 0.5)
    };
    let means: Vec<DQuat> = (0..limbs[0].segments.len()).map(mean).collect();
    for (segment, mean) in means.into_iter().enumerate() {
        for (limb, frame) in limbs.into_iter().zip([mean, mirrored(mean)]) {
            rotate_to(pose, limb.joints[segment], frame * limb.frame(segment).inverse());
        }
    }
}

/// The mean of a direction over some frames, in the axes that one of the puppet's bones has.
fn mean_in_bone<'a>(
    puppet: &Puppet,
    frames: impl Iterator<Item = &'a mut ScenePose>,
    bone: Bone,
    direction: impl Fn(&crate::Rig, &mut ScenePose) -> DVec3,
) -> Option<DVec3> {
    let in_bone =
        |frame: &mut ScenePose| puppet.delta(frame, bone).inverse() * direction(&puppet.rig, frame);
    frames.map(in_bone).sum::<DVec3>().try_normalize()
}

/// The scene's up and the figure's left, in the axes of a foot of the puppet while it is flat.
struct PlantedFoot {
    up: DVec3,
    left: DVec3,
}

/// The mean of the frames on which the ankle is under the hip and near its lowest.
fn planted_foot(
    puppet: &Puppet,
    leg: &PuppetLimb,
    frames: &mut [ScenePose],
) -> Option<PlantedFoot> {
    let up = puppet.rig.figure().up();
    let foot = leg.oriented_by?;
    let ankle_height = |frame: &mut ScenePose| {
        let ankle = frame.get(leg.end()).position().dot(up);
        let hip = frame.get(leg.joints[0]).position().dot(up);
        (hip - ankle > UNDER_HIP * leg.span().length()).then_some(ankle)
    };
    let heights: Vec<Option<f64>> = frames.iter_mut().map(ankle_height).collect();
    let standing = quantile(heights.iter().flatten().copied().collect(), STANDING_QUANTILE)?;
    let is_planted = |height: f64| (height - standing).abs() < STANDING_TOLERANCE * leg.length();
    let mut mean = |direction: &dyn Fn(&crate::Rig, &mut ScenePose) -> DVec3| {
        let frames = frames.iter_mut().zip(&heights);
        let planted = frames.filter(|(_, height)| height.is_some_and(is_planted));
        mean_in_bone(puppet, planted.map(|(frame, _)| frame), foot, direction)
    };
    Some(PlantedFoot { up: mean(&|_, _| up)?, left: mean(&left_in)? })
}

/// The rotation that points a foot forward, sloping down to its ball as a standing one does.
fn flat_by_instep(
    puppet: &Puppet,
    leg: &PuppetLimb,
    rotation: DQuat,
    left: DVec3,
) -> Option<DQuat> {
    let figure = puppet.rig.figure();
    let ball = puppet.rig.anatomy().limb(leg.part)?.sole?.ball_bone?;
    let instep = rotation * (figure.position(ball) - figure.position(leg.end()));
    let standing = left.cross(figure.up()) - INSTEP_SLOPE * figure.up();
    let flat = frame_along(standing, left) * frame_along(instep, left).inverse() * rotation;
    Some(flat).filter(|_| BodyPlan::of(&puppet.rig) == BodyPlan::Biped)
}

/// Tilts each foot of the stored pose as the frames show it to stand. Where no skin shows the soles,
/// the stored feet may point anywhere. Returns whether any has moved.
pub(super) fn flatten_feet(
    puppet: &Puppet,
    pose: &mut ScenePose,
    frames: &mut [ScenePose],
) -> bool {
    let mut has_moved = false;
    for leg in leg_pairs(&puppet.rig).concat().into_iter().filter_map(|leg| puppet.limb(leg)) {
        let Some(foot) = planted_foot(puppet, leg, frames) else { continue };
        let tilt = swing(foot.up, puppet.rig.figure().up());
        if angle_of(tilt) < MAX_TILT_RADIANS {
            rotate_to(pose, leg.end(), tilt);
            has_moved = true;
        }
    }
    has_moved
}
