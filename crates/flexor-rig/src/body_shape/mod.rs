//! The shape of a body, measured on its skin: what a hand can touch, and what it can be buried in.
//!
//! `zones` shares the skin among the trunk, the head and the sections of each arm and leg. Each of those
//! becomes a `solid`, whose `field` gives the distance to its skin. Each limb also gets `probes`, which
//! are the points that are tried against the solids. A skeleton with no skin gets a `plain` body.
//!
//! Lengths are in body heights.

mod field;
mod plain;
mod points;
mod probes;
mod solid;
mod zones;

use std::ops::Range;

use flexor::anatomy::{Anatomy, Role};
use flexor::glam::Vec3A;
use flexor::{Affine3A, ModelPose};

pub(crate) use self::field::Nearest;
pub(crate) use self::points::outermost;
pub(crate) use self::probes::{LimbProbes, Probe};
pub(crate) use self::solid::PosedSolid;
use self::solid::Solid;
pub(crate) use self::zones::{Section, Zone, main_bones};
use crate::Character;

/// Two bodies are the same if no zone's size differs by more than this.
const SAME_SIZE: f32 = 5e-4;

#[derive(Debug)]
pub(crate) struct BodyShape {
    solids: Vec<Solid>,
    /// The arms and the legs.
    pub(crate) limbs: Vec<LimbProbes>,
    /// From its lowest skin to its highest at rest, in the scene.
    pub(crate) height: f32,
    /// Whether it is measured, and not a plain body.
    pub(crate) has_skin: bool,
}

impl BodyShape {
    pub(crate) fn new(character: &Character, anatomy: &Anatomy) -> Self {
        let measured = Self::of_meshes(character, anatomy);
        if measured.solids.iter().any(|solid| !solid.zone.is_arm()) {
            return measured;
        }
        let plain = plain::plain_body(&character.skeleton, anatomy);
        Self { has_skin: false, ..Self::of_meshes(&plain, anatomy) }
    }

    fn of_meshes(character: &Character, anatomy: &Anatomy) -> Self {
        let rest = ModelPose::rest(&character.skeleton);
        let meshes = zones::rest_meshes(character, anatomy, &rest);
        let vertices = meshes.iter().flat_map(|mesh| mesh.positions.iter().zip(&mesh.owners));
        let heights = vertices
            .filter(|(_, owner)| owner.is_some())
            .map(|(position, _)| position.dot(anatomy.up.into()));
        let [low, high] =
            heights.fold([f32::MAX, f32::MIN], |[low, high], at| [low.min(at), high.max(at)]);
        let height = high - low;
        if !(height > 0.0 && height.is_normal()) {
            return Self { solids: Vec::new(), limbs: Vec::new(), height: 1.0, has_skin: false };
        }

        let limbs =
            anatomy.limbs.iter().filter(|limb| matches!(limb.part.role, Role::Arm | Role::Leg));
        let mut shape = Self {
            solids: solid::solids(character, &meshes, anatomy, &rest, height),
            limbs: limbs
                .map(|limb| LimbProbes::new(character, &meshes, limb, &rest, height))
                .collect(),
            height,
            has_skin: true,
        };
        let sunk: Vec<Vec<_>> = {
            let posed = shape.posed(&rest);
            let sunk_at = |point: Vec3A| {
                let inside = |solid: PosedSolid<'_>| {
                    Some((solid.solid.zone, solid.nearest(point, 0.0)?.distance))
                };
                posed.solids().filter_map(inside).collect()
            };
            shape
                .limbs
                .iter()
                .flat_map(|limb| posed.probes(limb, 0..limb.probes.len(), &rest))
                .map(sunk_at)
                .collect()
        };
        for (probe, sunk) in shape.limbs.iter_mut().flat_map(|limb| &mut limb.probes).zip(sunk) {
            probe.sunk_at_rest = sunk;
        }
        shape
    }

    /// Whether the two are one body, but for their size.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        self.solids
            .iter()
            .all(|solid| other.solids.iter().any(|theirs| solid.is_like(theirs, SAME_SIZE)))
    }

    pub(crate) fn posed(&self, model: &ModelPose) -> PosedBody<'_> {
        let pieces = self.solids.iter().flat_map(|solid| &solid.pieces);
        let origin =
            pieces.clone().next().map_or(Vec3A::ZERO, |piece| model[piece.joint].translation);
        let to_solid = |piece: &solid::Piece| {
            let Affine3A { matrix3, translation } = model[piece.joint];
            let joint = Affine3A {
                matrix3: matrix3 / self.height,
                translation: (translation - origin) / self.height,
            };
            let to_body = joint * piece.to_joint;
            // A clip hides a part by scaling it to nothing. It is then far from everything.
            let is_shown = to_body.matrix3.determinant().abs() > 1e-3 && to_body.is_finite();
            if is_shown {
                to_body.inverse()
            } else {
                Affine3A::from_translation(flexor::Vec3::splat(1e3))
            }
        };
        PosedBody { shape: self, origin, to_solids: pieces.map(to_solid).collect() }
    }
}

/// A body in one pose. Its space has the scene's axes, its origin in the body, and the body's height as its unit.
pub(crate) struct PosedBody<'a> {
    shape: &'a BodyShape,
    /// In the scene.
    origin: Vec3A,
    /// For each piece of each solid.
    to_solids: Vec<Affine3A>,
}

impl PosedBody<'_> {
    /// A point of the scene.
    pub(crate) fn point(&self, in_scene: Vec3A) -> Vec3A {
        (in_scene - self.origin) / self.shape.height
    }

    /// The other way.
    pub(crate) fn in_scene(&self, point: Vec3A) -> Vec3A {
        self.origin + point * self.shape.height
    }

    /// The height in this space of a floor that is at this height in the scene.
    pub(crate) fn floor(&self, in_scene: f32, up: Vec3A) -> f32 {
        (in_scene - self.origin.dot(up)) / self.shape.height
    }

    /// `model` is the pose that it was made from.
    pub(crate) fn probes(
        &self,
        limb: &LimbProbes,
        indices: Range<usize>,
        model: &ModelPose,
    ) -> Vec<Vec3A> {
        limb.probes[indices].iter().map(|probe| self.point(probe.point.position(model))).collect()
    }

    /// The points that lie all over a solid's real skin.
    pub(crate) fn marks(&self, solid: &Solid, model: &ModelPose) -> Vec<Vec3A> {
        solid.marks.iter().map(|(mark, _)| self.point(mark.position(model))).collect()
    }

    pub(crate) fn solids(&self) -> impl Iterator<Item = PosedSolid<'_>> {
        let mut left = &self.to_solids[..];
        self.shape.solids.iter().map(move |solid| {
            let to_solid;
            (to_solid, left) = left.split_at(solid.pieces.len());
            PosedSolid { solid, to_solid }
        })
    }

    /// That of a zone, or of the one that stands for it.
    pub(crate) fn solid(&self, zone: Zone) -> Option<PosedSolid<'_>> {
        let mut zones = std::iter::successors(Some(zone), |zone| zone.inner());
        zones.find_map(|zone| self.solids().find(|posed| posed.solid.zone == zone))
    }
}

/// A ball round some points.
#[derive(Clone, Copy, Default)]
pub(crate) struct Ball {
    pub(crate) center: Vec3A,
    pub(crate) radius: f32,
}

impl Ball {
    pub(crate) fn round(points: &[Vec3A]) -> Self {
        let center = points.iter().sum::<Vec3A>() / points.len().max(1) as f32;
        let furthest =
            points.iter().map(|point| point.distance_squared(center)).fold(0.0, f32::max);
        Self { center, radius: furthest.sqrt() }
    }
}
