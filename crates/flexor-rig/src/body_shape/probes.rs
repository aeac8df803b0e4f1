//! A few points on a limb's skin, which stand for it in any pose.

use std::ops::Range;

use flexor::anatomy::{LimbAnatomy, Role};
use flexor::glam::Vec3A;
use flexor::{Bone, ModelPose};

use super::points::{SkinPoint, Spot, furthest_apart, outermost, scattered};
use super::zones::{RestMesh, Section, Zone};
use crate::Character;

/// By section, how many probes an arm has, and how many a leg has.
const ARM_COUNTS: [usize; 3] = [8, 24, 48];
const LEG_COUNTS: [usize; 3] = [8, 14, 18];
/// They are chosen from about this many times as many candidates.
const CANDIDATES: usize = 8;
/// An upper arm or a thigh runs into the trunk, so only what is beyond this share of its length has probes.
const CLEAR_OF_TRUNK: f32 = 0.55;
/// On a limb with no hand or foot, the skin beyond this share of the last segment's stands for one.
const STUMP: f32 = 0.7;

#[derive(Debug)]
pub(crate) struct Probe {
    pub(super) point: SkinPoint,
    /// The index of the limb's joint that it moves with most.
    pub(crate) joint: usize,
    /// The area that it stands for, in square body heights.
    pub(crate) area: f32,
    /// Its distance at rest from the wrist or the ankle, as a share of the greatest in its section.
    pub(crate) along: f32,
    /// Each solid that it is inside at rest, and its distance there, which is negative.
    pub(super) sunk_at_rest: Vec<(Zone, f32)>,
}

impl Probe {
    /// Its distance from a zone's skin at rest, if it is inside. It is 0 otherwise.
    pub(crate) fn sunk_in(&self, zone: Zone) -> f32 {
        self.sunk_at_rest
            .iter()
            .find(|(other, _)| *other == zone)
            .map_or(0.0, |(_, distance)| *distance)
    }
}

/// An arm or a leg.
#[derive(Debug)]
pub(crate) struct LimbProbes {
    pub(crate) limb: LimbAnatomy,
    /// From the body outward.
    pub(crate) probes: Vec<Probe>,
    sections: [Range<usize>; 3],
    /// The outermost points of what it holds, in the space of its last bone.
    held: Vec<Vec3A>,
}

impl LimbProbes {
    pub(super) fn new(
        character: &Character,
        meshes: &[RestMesh<'_>],
        limb: &LimbAnatomy,
        rest: &ModelPose,
        height: f32,
    ) -> Self {
        let mut spots = spots_by_section(meshes, limb, rest);
        let counts = if limb.part.role == Role::Arm { ARM_COUNTS } else { LEG_COUNTS };
        let joints: Vec<Bone> = limb.bones().collect();
        let mut probes = Vec::new();
        let sections = [0, 1, 2].map(|section| {
            let spots = std::mem::take(&mut spots[section]);
            let chosen = furthest_apart(&spots, counts[section]);
            let area = spots.iter().map(|spot| spot.area).sum::<f32>()
                / (height * height * chosen.len() as f32);
            let from_end = |spot: &Spot| spot.position.distance(limb.end.into());
            let furthest = chosen.iter().map(from_end).fold(f32::MIN_POSITIVE, f32::max);
            let probe = |spot: &Spot| Probe {
                along: from_end(spot) / furthest,
                point: SkinPoint::new(character, meshes, spot),
                joint: joint_index(&joints, spot),
                area,
                sunk_at_rest: Vec::new(),
            };
            probes.extend(chosen.iter().map(probe));
            probes.len() - chosen.len()..probes.len()
        });
        let to_bone = rest[joints[joints.len() - 1]].inverse();
        let held = meshes.iter().flat_map(|mesh| &mesh.held).filter(|(arm, _)| *arm == limb.part);
        let held: Vec<Vec3A> = held.map(|&(_, point)| to_bone.transform_point3a(point)).collect();
        Self { limb: limb.clone(), probes, sections, held: outermost(&held) }
    }

    /// The outermost points of what it holds, in the scene.
    pub(crate) fn held(&self, model: &ModelPose) -> impl Iterator<Item = Vec3A> {
        let matrix = self.limb.bones().last().map(|bone| model[bone]).unwrap_or_default();
        self.held.iter().map(move |&point| matrix.transform_point3a(point))
    }

    /// The indices of a section's probes.
    pub(crate) fn section(&self, section: Section) -> Range<usize> {
        self.sections[section as usize].clone()
    }
}

/// Spots all over a limb. Each has an equal share of its area, but for some vertices, which have none.
fn spots_by_section(
    meshes: &[RestMesh<'_>],
    limb: &LimbAnatomy,
    rest: &ModelPose,
) -> [Vec<Spot>; 3] {
    let joints: Vec<Bone> = limb.bones().collect();
    let count = CANDIDATES * ARM_COUNTS.iter().sum::<usize>();
    let spots = scattered(meshes, count, &|zone| zone.limb() == Some(limb.part));
    let joint_of = |spot: &Spot| joint_index(&joints, spot);

    // How far along its segment a spot is, from 0 to 1.
    let last = limb.joints.len() - 1;
    let along = |spot: &Spot| {
        let joint = joint_of(spot);
        let start = rest.position(joints[joint]);
        let end = if joint < last { rest.position(joints[joint + 1]) } else { limb.end };
        (spot.position - Vec3A::from(start)).dot((end - start).into()) / start.distance_squared(end)
    };
    let has_end = spots.iter().any(|spot| joint_of(spot) > last && spot.area > 0.0);
    let tip = spots.iter().filter(|spot| joint_of(spot) == last).map(along).fold(0.0, f32::max);
    let mut sections = [Vec::new(), Vec::new(), Vec::new()];
    for spot in spots {
        let section = match joint_of(&spot) {
            joint if joint > last => Section::End,
            joint if joint == last && !has_end && along(&spot) > STUMP * tip => Section::End,
            0 if last == 0 && along(&spot) > 0.5 * CLEAR_OF_TRUNK => Section::Lower,
            0 if along(&spot) > CLEAR_OF_TRUNK => Section::Upper,
            0 => continue,
            _ => Section::Lower,
        };
        sections[section as usize].push(spot);
    }
    sections
}

/// Among a limb's joints. Toes go with the last.
fn joint_index(joints: &[Bone], spot: &Spot) -> usize {
    joints.iter().position(|&joint| joint == spot.joint).unwrap_or(joints.len() - 1)
}
