//! What the source's body does about the floor on one frame, which the target is to match.
//!
//! Constants give lengths in the source's leg lengths.

use flexor::Bone;
use flexor::anatomy::{BodyPart, Role};

use super::neutral::NeutralPose;
use super::pairing::Pairing;
use crate::motion::series::smoothstep;
use crate::scene::ScenePose;

/// A body leaves its feet as it tilts from the first of these degrees to the second,
const TILTS: [f64; 2] = [30.0, 60.0];
/// or as its hips sink from the first of these shares of their standing height to the second.
const HEIGHTS: [f64; 2] = [0.7, 0.5];
/// A joint this far under the floor was meant to be there, as in a swim or a climb down a hole.
const MEANT_DEPTH: f64 = 0.05;
/// The floor then gives way to the target by this many times the depth, so that it is soon free of it.
const GIVE: f64 = 4.0;
/// A trunk lies on the floor at the first of these heights, and is clear of it at the second.
const LYING: [f64; 2] = [0.05, 0.25];

#[derive(Clone, Copy)]
pub(super) struct Posture {
    /// 0 while the body is up on its feet, and 1 while it rolls, kneels or lies.
    pub(super) grounded: f64,
    /// The height in the target's scene that no part is to go under.
    pub(super) floor: f64,
    /// How far the target's trunk is to be above its floor, and how much that counts, from 0 to 1.
    pub(super) trunk_clearance: f64,
    pub(super) lying: f64,
}

/// Measures postures.
pub(super) struct PostureGauge<'a> {
    pairing: &'a Pairing<'a>,
    scale: f64,
    standing_height: f64,
    /// The source's joints that stay above a floor, which the tips of its parts may not.
    joints: Vec<Bone>,
    trunk: Vec<Bone>,
}

impl<'a> PostureGauge<'a> {
    /// `standing_height` is that of the source's hip center as it stands.
    pub(super) fn new(pairing: &'a Pairing<'a>, scale: f64, standing_height: f64) -> Self {
        let anatomy = pairing.source.rig.anatomy();
        let limb_joints =
            anatomy.limbs.iter().flat_map(|limb| &limb.joints).map(|joint| joint.bone);
        let joints = anatomy.trunk().chain(anatomy.head).chain(limb_joints).collect();
        Self { pairing, scale, standing_height, joints, trunk: trunk_bones(pairing.source) }
    }

    pub(super) fn measure(&self, pose: &mut ScenePose) -> Posture {
        let pairing = self.pairing;
        let source = pairing.source;
        let ramp = |value: f64, [from, to]: [f64; 2]| smoothstep((value - from) / (to - from));
        let height = |point| pairing.source_height(point) - source.floor();

        let chest = source.rig.anatomy().trunk().last();
        let tilt = |bone| (pairing.delta(pose, bone) * pairing.up).angle_between(pairing.up);
        let tilt = chest.into_iter().chain([source.puppet.body.hips]).map(tilt).fold(0.0, f64::max);
        let standing = (self.standing_height - source.floor()).max(f64::MIN_POSITIVE);
        let sunk = ramp(height(source.puppet.hip_center(pose)) / standing, HEIGHTS);

        let heights = self.joints.iter().map(|&bone| height(pose.get(bone).position()));
        let depth = -heights.fold(f64::INFINITY, f64::min) - MEANT_DEPTH * source.leg_length();
        let clearance = pairing.source_surface.lowest(pose, &self.trunk) - source.floor();
        let is_measured = pairing.source_surface.has_skin && clearance.is_finite();
        let clear = if is_measured { ramp(clearance / source.leg_length(), LYING) } else { 1.0 };
        Posture {
            grounded: ramp(tilt.to_degrees(), TILTS).max(sunk),
            floor: pairing.target.floor() - GIVE * self.scale * depth.max(0.0),
            trunk_clearance: if is_measured { self.scale * clearance.max(0.0) } else { 0.0 },
            lying: (1.0 - clear) * sunk,
        }
    }
}

/// The bones of the hips, the spine, the neck and the head.
pub(super) fn trunk_bones(neutral: &NeutralPose<'_>) -> Vec<Bone> {
    let roles = [Role::Spine, Role::Neck, Role::Head].map(BodyPart::new);
    let parts = roles.into_iter().filter_map(|part| neutral.rig.component_for(part));
    let mut bones: Vec<Bone> = parts.flat_map(|part| part.bones()).copied().collect();
    bones.push(neutral.puppet.body.hips);
    // A figure of rigid parts has its meshes on nodes under those bones.
    let meshes = neutral.character.meshes.iter().filter(|mesh| mesh.skin.is_none());
    let is_on_trunk = |&node: &Bone| {
        let is_part =
            |bone: &Bone| neutral.rig.components().iter().any(|part| part.bones().contains(bone));
        !is_part(&node)
            && neutral.puppet.skeleton.parent(node).is_some_and(|bone| bones.contains(&bone))
    };
    let holders: Vec<Bone> = meshes.map(|mesh| mesh.bone).filter(is_on_trunk).collect();
    [bones, holders].concat()
}
