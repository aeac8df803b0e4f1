//! A slim body for a skeleton that has no skin, such as a capture's.
//!
//! Constants are radii, as shares of the figure's height.

use std::f32::consts::{PI, TAU};

use flexor::anatomy::{Anatomy, Role};
use flexor::{Bone, ModelPose, Skeleton, Vec3};

use crate::{Character, Mesh};

/// A person's height over that of the base of their skull.
const HEIGHT_OVER_HEAD: f32 = 1.13;
/// From side to side, and from front to back.
const TRUNK: [f32; 2] = [0.08, 0.06];
const HEAD: f32 = 0.052;
/// The first segment, any later one, and the hand or foot.
const ARM: [f32; 3] = [0.024, 0.019, 0.02];
const LEG: [f32; 3] = [0.04, 0.028, 0.022];
/// From the wrist to the middle of the fingers.
const HAND_LENGTH: f32 = 0.075;
/// How many rings a capsule has, and how many vertices each ring has.
const RINGS: u32 = 6;
const ROUND: u32 = 8;

pub(super) fn plain_body(skeleton: &Skeleton, anatomy: &Anatomy) -> Character {
    let rest = ModelPose::rest(skeleton);
    let mut body = Character::new(skeleton.clone());
    let Some(top) = anatomy.head.or(anatomy.trunk().last()) else { return body };
    let bones = anatomy.limbs.iter().flat_map(|limb| limb.bones()).chain(anatomy.trunk());
    let lowest =
        bones.map(|bone| rest.position(bone).dot(anatomy.up)).fold(f32::INFINITY, f32::min);
    let height = HEIGHT_OVER_HEAD * (rest.position(top).dot(anatomy.up) - lowest);
    let mut add = |bone: Bone, ends: [Vec3; 2], radii: [f32; 2]| {
        let (points, triangles) =
            capsule(ends, radii.map(|radius| radius * height), anatomy.left());
        let to_bone = rest[bone].inverse();
        let points = points.into_iter().map(|point| to_bone.transform_point3(point));
        body.meshes.push(Mesh::new(bone, points.collect(), triangles));
    };

    let trunk: Vec<Bone> = anatomy.trunk().collect();
    let shoulders =
        anatomy.limbs_of(Role::Arm).map(|arm| rest.position(arm.joints[0].bone).dot(anatomy.up));
    let chest_top = shoulders.fold(f32::NEG_INFINITY, f32::max) - 0.5 * TRUNK[1] * height;
    for (index, &bone) in trunk.iter().enumerate() {
        let start = rest.position(bone);
        let to_chest_top = anatomy.up * (chest_top - start.dot(anatomy.up)).max(0.0);
        let end = trunk.get(index + 1).map_or(start + to_chest_top, |&next| rest.position(next));
        add(bone, [start, end], TRUNK);
    }
    if let Some(head) = anatomy.head {
        let chin = rest.position(head) + anatomy.up * 0.5 * HEAD * height;
        add(head, [chin, chin + anatomy.up * 0.6 * HEAD * height], [HEAD; 2]);
    }
    for limb in &anatomy.limbs {
        let radii = if limb.part.role == Role::Arm { ARM } else { LEG };
        let mut start = limb.end;
        for (index, joint) in limb.joints.iter().enumerate() {
            start = rest.position(joint.bone);
            let end = limb.joints.get(index + 1).map_or(limb.end, |next| rest.position(next.bone));
            add(joint.bone, [start, end], [radii[index.min(1)]; 2]);
        }
        let fingers = limb.end + (limb.end - start).normalize_or_zero() * HAND_LENGTH * height;
        if let Some(end_bone) = limb.end_bone {
            add(end_bone, [limb.end, limb.sole.map_or(fingers, |sole| sole.ball)], [radii[2]; 2]);
        }
    }
    body
}

/// The first radius is toward `side`.
fn capsule(ends: [Vec3; 2], radii: [f32; 2], side: Vec3) -> (Vec<Vec3>, Vec<[u32; 3]>) {
    let along = (ends[1] - ends[0]).normalize_or(side.any_orthonormal_vector());
    let across = along.cross(side).normalize_or(along.any_orthonormal_vector());
    let side = across.cross(along);
    let mut points = Vec::new();
    let mut triangles = Vec::new();
    for ring in 0..RINGS {
        // The two middle rings are both at the equator.
        let half = ring / (RINGS / 2);
        let (width, rise) = (PI * (ring - half) as f32 / (RINGS - 2) as f32).sin_cos();
        for step in 0..ROUND {
            let (sin, cos) = (TAU * step as f32 / ROUND as f32).sin_cos();
            let out = side * radii[0] * cos + across * radii[1] * sin;
            points.push(ends[half as usize] + out * width - along * radii[1] * rise);
            let [own, next] = [step, (step + 1) % ROUND].map(|step| ring * ROUND + step);
            if ring + 1 < RINGS {
                triangles.extend([[own, next, next + ROUND], [own, next + ROUND, own + ROUND]]);
            }
        }
    }
    (points, triangles)
}
