//! The shape of one zone, and how its joints carry it.
//!
//! A solid has its own space, whose unit is the body's height. At rest its Y runs up the trunk, or along a
//! limb toward the body, and its Z is as near to forward as it can be.

use flexor::anatomy::Anatomy;
use flexor::glam::{Mat3A, Vec3A};
use flexor::{Affine3A, Bone, ModelPose};

use super::field::{DistanceField, Nearest};
use super::points::{SkinPoint, Spot, furthest_apart, scattered};
use super::zones::{RestMesh, Section, Zone};
use crate::Character;

/// In body heights, how far a joint's share of a solid reaches beyond its own vertices.
const OVERLAP: f32 = 0.015;
/// The nearest skin to a point this deep may be on the far side. The way out is then away from the core.
const DEEP: f32 = 0.04;
/// How much an ear or a braid counts toward a solid's middle and size.
const LOOSE_WEIGHT: f32 = 0.01;
/// How many marks a solid has. They are on skin that is no deeper in it than `OUTER_SKIN`.
const MARKS: usize = 80;
const OUTER_SKIN: f32 = 0.005;

#[derive(Debug)]
pub(crate) struct Solid {
    pub(crate) zone: Zone,
    field: DistanceField,
    pub(super) pieces: Vec<Piece>,
    /// The mean and the standard deviation of its skin's area.
    center: Vec3A,
    spread: Vec3A,
    /// Points all over its outer skin, each with its place at rest.
    pub(super) marks: Vec<(SkinPoint, Vec3A)>,
    /// How far apart they are.
    pub(crate) mark_spacing: f32,
}

/// The part of a solid that moves with one joint.
#[derive(Debug)]
pub(super) struct Piece {
    pub(super) joint: Bone,
    /// From the solid's space to the joint's.
    pub(super) to_joint: Affine3A,
    /// The corners of its box.
    low: Vec3A,
    high: Vec3A,
}

impl Piece {
    /// The square of a point's distance from its box.
    fn distance_squared(&self, point: Vec3A) -> f32 {
        (self.low - point).max(point - self.high).max(Vec3A::ZERO).length_squared()
    }
}

/// A zone's triangles, as they are gathered.
struct Gathered {
    zone: Zone,
    from_scene: Affine3A,
    triangles: Vec<[Vec3A; 3]>,
    /// By triangle, how much it counts toward the solid's middle and size.
    weights: Vec<f32>,
    pieces: Vec<Piece>,
}

/// One for each zone that has skin. A triangle that lies across two is in both.
pub(super) fn solids(
    character: &Character,
    meshes: &[RestMesh<'_>],
    anatomy: &Anatomy,
    rest: &ModelPose,
    height: f32,
) -> Vec<Solid> {
    let mut all: Vec<Gathered> = Vec::new();
    // By joint, its place in `all` and among the pieces there.
    let mut places: Vec<Option<(usize, usize)>> = vec![None; rest.matrices().len()];
    for mesh in meshes {
        for triangle in &mesh.triangles {
            let owners = triangle.map(|vertex| mesh.owners[vertex]);
            let mut added = [usize::MAX; 3];
            for (corner, owner) in owners.iter().enumerate() {
                let Some(owner) = owner.filter(|_| !owners[..corner].contains(owner)) else {
                    continue;
                };
                let (solid, piece) = *places[owner.joint.index()].get_or_insert_with(|| {
                    let solid =
                        all.iter().position(|known| known.zone == owner.zone).unwrap_or(all.len());
                    if solid == all.len() {
                        let from_scene = space_of(owner.zone, anatomy, rest, height).inverse();
                        all.push(Gathered {
                            zone: owner.zone,
                            from_scene,
                            triangles: Vec::new(),
                            weights: Vec::new(),
                            pieces: Vec::new(),
                        });
                    }
                    let to_joint = (all[solid].from_scene * rest[owner.joint]).inverse();
                    let piece = Piece {
                        joint: owner.joint,
                        to_joint,
                        low: Vec3A::INFINITY,
                        high: Vec3A::NEG_INFINITY,
                    };
                    all[solid].pieces.push(piece);
                    (solid, all[solid].pieces.len() - 1)
                });
                let gathered = &mut all[solid];
                let corners = triangle
                    .map(|vertex| gathered.from_scene.transform_point3a(mesh.positions[vertex]));
                let piece = &mut gathered.pieces[piece];
                piece.low = corners.into_iter().fold(piece.low, Vec3A::min);
                piece.high = corners.into_iter().fold(piece.high, Vec3A::max);
                if !added.contains(&solid) {
                    gathered.triangles.push(corners);
                    gathered.weights.push(if owner.is_loose { LOOSE_WEIGHT } else { 1.0 });
                    added[corner] = solid;
                }
            }
        }
    }
    all.into_iter().filter_map(|gathered| Solid::new(character, meshes, gathered)).collect()
}

/// From a zone's space to the scene, at rest.
fn space_of(zone: Zone, anatomy: &Anatomy, rest: &ModelPose, height: f32) -> Affine3A {
    let limb = zone.limb().and_then(|part| anatomy.limb(part));
    let along = match (zone, limb) {
        (Zone::Limb(_, section), Some(limb)) if section != Section::End || zone.is_arm() => {
            let start = |joint: usize| {
                limb.joints.get(joint).map_or(limb.end, |joint| rest.position(joint.bone))
            };
            match section {
                Section::Upper => start(0) - start(1),
                _ => start(1.min(limb.joints.len() - 1)) - limb.end,
            }
        }
        (Zone::Trunk, _) => {
            let ends = anatomy.hips.zip(anatomy.head.or(anatomy.trunk().last()));
            ends.map_or(anatomy.up, |(hips, top)| rest.position(top) - rest.position(hips))
        }
        _ => anatomy.up,
    };
    let y = along.normalize_or(anatomy.up);
    // For a part that points forward, X is the figure's left.
    let x = (y.cross(anatomy.forward) + 1e-3 * anatomy.left().reject_from_normalized(y))
        .normalize_or(y.any_orthonormal_vector());
    let axes = Mat3A::from_cols(x.into(), y.into(), x.cross(y).into());
    let origin = anatomy.hips.map_or(Vec3A::ZERO, |hips| rest[hips].translation);
    Affine3A { matrix3: axes * height, translation: origin }
}

impl Solid {
    /// `None` if it has no area.
    fn new(character: &Character, meshes: &[RestMesh<'_>], gathered: Gathered) -> Option<Self> {
        let Gathered { zone, from_scene, triangles, weights, mut pieces } = gathered;
        let mut area = 0.0;
        let mut sum = Vec3A::ZERO;
        let mut squares = Vec3A::ZERO;
        for (&[a, b, c], weight) in triangles.iter().zip(weights) {
            let own = weight * (b - a).cross(c - a).length();
            area += own;
            sum += own * (a + b + c) / 3.0;
            // The mean of a square over a triangle.
            squares += own * (a * a + b * b + c * c + (a + b + c) * (a + b + c)) / 12.0;
        }
        let center = Some(sum / area).filter(|center| center.is_finite())?;
        let spread = (squares / area - center * center).max(Vec3A::splat(1e-6)).map(f32::sqrt);
        let low = pieces.iter().map(|piece| piece.low).reduce(Vec3A::min)?;
        let high = pieces.iter().map(|piece| piece.high).reduce(Vec3A::max)?;
        pieces.retain(|piece| piece.to_joint.is_finite());
        for piece in &mut pieces {
            piece.low -= OVERLAP;
            piece.high += OVERLAP;
        }
        let field = DistanceField::new(&triangles, low, high);

        let own = |spot: &Spot| from_scene.transform_point3a(spot.position);
        let mut spots = scattered(meshes, 3 * MARKS, &|other| other == zone);
        spots.retain(|spot| field.nearest(own(spot)).distance > -OUTER_SKIN);
        let chosen = furthest_apart(&spots, MARKS);
        let outer_area = spots.iter().map(|spot| spot.area).sum::<f32>()
            * from_scene.matrix3.x_axis.length_squared();
        let marks = chosen
            .iter()
            .map(|spot| (SkinPoint::new(character, meshes, spot), own(spot)))
            .collect();
        let mark_spacing = (outer_area / MARKS as f32).sqrt().max(OUTER_SKIN);
        (!pieces.is_empty()).then_some(Self {
            zone,
            field,
            pieces,
            center,
            spread,
            marks,
            mark_spacing,
        })
    }

    /// Whether it has the other's size and shape, to this many body heights.
    pub(super) fn is_like(&self, other: &Self, tolerance: f32) -> bool {
        self.zone == other.zone && self.spread.abs_diff_eq(other.spread, tolerance)
    }

    /// By mark, its distance at rest from a [place](PosedSolid::place_of).
    pub(crate) fn distances_from(&self, place: Vec3A) -> impl Iterator<Item = f32> {
        let own = self.center + place * self.spread;
        self.marks.iter().map(move |(_, mark)| mark.distance(own))
    }

    /// Half its width, for one that is round.
    pub(crate) fn radius(&self) -> f32 {
        std::f32::consts::SQRT_2 * self.spread.x.min(self.spread.z)
    }

    /// The unit direction away from the line along its middle.
    fn away_from_core(&self, point: Vec3A) -> Vec3A {
        let half_length = 1.5 * (self.spread.y - self.spread.x.min(self.spread.z)).max(0.0);
        let offset = point - self.center;
        (offset - Vec3A::Y * offset.y.clamp(-half_length, half_length)).normalize_or(Vec3A::Z)
    }
}

/// A solid in one pose. Points are in the space of the [`PosedBody`](super::PosedBody).
#[derive(Clone, Copy)]
pub(crate) struct PosedSolid<'a> {
    pub(crate) solid: &'a Solid,
    /// By piece, to the solid's space.
    pub(super) to_solid: &'a [Affine3A],
}

impl PosedSolid<'_> {
    /// A point in the solid's space as each piece has it, with its squared distance from that piece's box.
    fn in_pieces(self, point: Vec3A) -> impl Iterator<Item = (Vec3A, f32)> {
        self.solid.pieces.iter().zip(self.to_solid).map(move |(piece, to_solid)| {
            let own = to_solid.transform_point3a(point);
            (own, piece.distance_squared(own))
        })
    }

    /// Whether its skin may be within `radius` of a point.
    pub(crate) fn may_be_within(self, point: Vec3A, radius: f32) -> bool {
        // The grid overestimates a distance by up to a tenth.
        self.in_pieces(point).any(|(own, from_box)| {
            from_box < radius * radius
                && self.solid.field.nearest(own).distance < 1.1 * radius + OVERLAP
        })
    }

    /// The skin that is nearest to a point, unless that is more than `range` away.
    pub(crate) fn nearest(self, point: Vec3A, range: f32) -> Option<Nearest> {
        let mut best: Option<(usize, Vec3A, Nearest)> = None;
        for (piece, (own, from_box)) in self.in_pieces(point).enumerate() {
            let limit = best.map_or(range, |(_, _, nearest)| nearest.distance);
            if from_box > 0.0 && from_box >= limit * limit.abs() {
                continue;
            }
            let mut nearest = self.solid.field.nearest(own);
            if from_box > 0.0 {
                nearest.distance = nearest.distance.max(from_box.sqrt());
            }
            if nearest.distance < limit {
                best = Some((piece, own, nearest));
            }
        }
        let (piece, own, Nearest { distance, outward }) = best?;
        let deep = (-distance / DEEP).clamp(0.01, 0.8);
        let outward = outward.lerp(self.solid.away_from_core(own), deep);
        let outward = self.to_solid[piece].matrix3.transpose() * outward;
        Some(Nearest { distance, outward: outward.normalize_or_zero() })
    }

    /// Where a point is on it, in a measure that is the same for a slim body and a stout one: standard
    /// deviations from its middle.
    pub(crate) fn place_of(self, point: Vec3A) -> Vec3A {
        let mut sum = Vec3A::ZERO;
        let mut total = 0.0;
        for (own, from_box) in self.in_pieces(point) {
            let weight = (from_box + OVERLAP * OVERLAP).powi(-2);
            sum += weight * own;
            total += weight;
        }
        (sum / total - self.solid.center) / self.solid.spread
    }
}
