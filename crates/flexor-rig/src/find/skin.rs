//! The skin at rest, sorted by the bone that moves it. Points are in the scene.

use std::collections::BTreeSet;

use flexor::{Bone, ModelPose, Quat, Vec3};

use super::choose::{best, mean};
use crate::{Character, Mesh};

/// A vertex belongs to each bone that has at least this share of its weight.
const OWNING_WEIGHT: f32 = 0.25;
/// Two bones are joined by a vertex of whose weight each has at least this share.
const JOINING_WEIGHT: f32 = 0.1;
/// With fewer points than this, a bone's skin has no shape.
const FEWEST_POINTS: usize = 4;
/// How many of a bone's points are tried in measuring its gap to another.
const GAP_SAMPLES: usize = 48;
/// The far end of a bone's skin is this share of its length.
const FAR_END: f32 = 0.15;

/// A box along the axes of some frame.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bounds {
    pub low: Vec3,
    pub high: Vec3,
}

impl Bounds {
    pub(super) fn round(points: impl IntoIterator<Item = Vec3>) -> Option<Self> {
        let boxes = points.into_iter().map(|point| Self { low: point, high: point });
        boxes.reduce(|all, one| Self { low: all.low.min(one.low), high: all.high.max(one.high) })
    }

    pub(super) fn centre(self) -> Vec3 {
        self.low.midpoint(self.high)
    }

    pub(super) fn diagonal(self) -> f32 {
        self.low.distance(self.high)
    }

    /// Whether the two overlap, or nearly do.
    pub(super) fn touches(self, other: Self) -> bool {
        let margin = 0.05 * self.diagonal().max(other.diagonal());
        self.low.cmple(other.high + margin).all() && other.low.cmple(self.high + margin).all()
    }

    fn nearest(self, point: Vec3) -> Vec3 {
        point.max(self.low).min(self.high)
    }
}

/// The skin of one bone. It lies within both of two boxes, which is tighter than either.
#[derive(Clone, Debug)]
pub(super) struct SkinShape {
    pub points: Vec<Vec3>,
    /// Along the scene's axes.
    pub bounds: Bounds,
    /// From the scene's axes to those of `along_bone`, whose X runs from the joint into the skin.
    to_bone_axes: Quat,
    along_bone: Bounds,
}

impl SkinShape {
    fn new(points: Vec<Vec3>, joint: Vec3) -> Option<Self> {
        let bounds = Bounds::round(points.iter().copied())?;
        let along = (bounds.centre() - joint).normalize_or(Vec3::X);
        let to_bone_axes = Quat::from_rotation_arc(along, Vec3::X);
        let along_bone = Bounds::round(points.iter().map(|&point| to_bone_axes * point))?;
        let has_shape = points.len() >= FEWEST_POINTS && bounds.diagonal().is_normal();
        has_shape.then_some(Self { points, bounds, to_bone_axes, along_bone })
    }

    /// It is 0 for a point inside.
    pub(super) fn distance_to(&self, point: Vec3) -> f32 {
        let turned = self.to_bone_axes * point;
        let from_bounds = self.bounds.nearest(point).distance(point);
        from_bounds.max(self.along_bone.nearest(turned).distance(turned))
    }

    /// About how far apart the two skins are.
    pub(super) fn gap_to(&self, other: &Self) -> f32 {
        let one_way = |from: &Self, to: &Self| {
            let samples = from.points.iter().step_by(from.points.len().div_ceil(GAP_SAMPLES));
            samples.map(|&point| to.distance_to(point)).fold(f32::INFINITY, f32::min)
        };
        one_way(self, other).min(one_way(other, self))
    }

    /// How broad and how thick it is across a unit direction: the standard deviations of its points
    /// along the two principal axes of that plane.
    pub(super) fn spread_across(&self, along: Vec3) -> Option<[f32; 2]> {
        let (first, second) = along.any_orthonormal_pair();
        let centre = mean(self.points.iter().copied())?;
        // The covariance's three entries, whose eigenvalues are the two variances.
        let products = self.points.iter().map(|&point| {
            let [x, y] = [first, second].map(|axis| (point - centre).dot(axis));
            Vec3::new(x * x, x * y, y * y)
        });
        let [xx, xy, yy] = mean(products)?.to_array();
        let half_gap = ((xx - yy) / 2.0).hypot(xy);
        Some([half_gap, -half_gap].map(|gap| ((xx + yy) / 2.0 + gap).max(0.0).sqrt()))
    }

    /// Where the bone that starts at `joint` ends: in the middle of the far end of its skin.
    pub(super) fn far_end(&self, joint: Vec3) -> Option<Vec3> {
        self.end_toward(joint, self.bounds.centre() - joint)
    }

    /// The same, for a bone that points this way.
    pub(super) fn end_toward(&self, joint: Vec3, direction: Vec3) -> Option<Vec3> {
        let along = direction.try_normalize()?;
        let reach_of = |point: &Vec3| (*point - joint).dot(along);
        let reach = reach_of(best(&self.points, |point| reach_of(point))?);
        let far = self.points.iter().filter(|point| reach_of(point) >= (1.0 - FAR_END) * reach);
        // A box's far end is one of its corners unless it lies square, so the line counts as much.
        let on_line = joint + along * reach;
        let middle = mean(far.copied())?.midpoint(on_line);
        Some(self.bounds.nearest(middle + along * (reach - reach_of(&middle))))
    }
}

/// What each node of a character moves.
#[derive(Debug)]
pub(super) struct BodySkin {
    /// The pose that the shapes are in.
    pub rest: ModelPose,
    /// By bone: the sum of its skin weights, and the vertices of the rigid meshes that it holds.
    pub weights: Vec<f32>,
    shapes: Vec<Option<SkinShape>>,
    /// Bones that share vertices or triangles, the lower index first.
    joined: BTreeSet<[Bone; 2]>,
}

impl BodySkin {
    /// `owner` gives the bone whose shape a rigid mesh on this node is part of, if any.
    pub(super) fn new(
        character: &Character,
        rest: &ModelPose,
        owner: impl Fn(Bone) -> Option<Bone>,
    ) -> Self {
        let count = character.skeleton.bone_count();
        let mut skin = Self {
            rest: rest.clone(),
            weights: vec![0.0; count],
            shapes: Vec::new(),
            joined: BTreeSet::new(),
        };
        let mut points = vec![Vec::new(); count];
        for mesh in character.meshes.iter().filter(|mesh| mesh.bone.index() < count) {
            let positions = character.posed_positions(mesh, rest);
            let joints = mesh.skin.and_then(|skin| character.skins.get(skin));
            if let Some(joints) = joints.filter(|_| mesh.influences.is_some()) {
                skin.add_skinned(mesh, joints.joints(), &positions, &mut points);
                continue;
            }
            skin.weights[mesh.bone.index()] += positions.len() as f32;
            if let Some(owner) = owner(mesh.bone) {
                points[owner.index()].extend(positions.iter().filter(|point| point.is_finite()));
            }
        }
        let shape = |(points, bone)| SkinShape::new(points, rest.position(bone));
        skin.shapes = points.into_iter().zip(character.skeleton.bones()).map(shape).collect();
        skin
    }

    fn add_skinned(
        &mut self,
        mesh: &Mesh,
        joints: &[Bone],
        positions: &[Vec3],
        points: &mut [Vec<Vec3>],
    ) {
        let vertices = mesh.influences.iter().flat_map(|influences| influences.vertices());
        let mut heaviest: Vec<Option<Bone>> = Vec::with_capacity(positions.len());
        for ((indices, weights), &position) in vertices.zip(positions) {
            let influences = indices.iter().zip(weights).filter_map(|(&index, &weight)| {
                let bone = joints.get(usize::from(index))?;
                (weight > 0.0 && bone.index() < points.len()).then_some((*bone, weight))
            });
            let influences: Vec<(Bone, f32)> = influences.collect();
            let main = best(&influences, |(_, weight)| *weight).map(|(bone, _)| *bone);
            for (bone, weight) in influences {
                self.weights[bone.index()] += weight;
                if weight >= OWNING_WEIGHT && position.is_finite() {
                    points[bone.index()].push(position);
                }
                if weight >= JOINING_WEIGHT {
                    self.join(main, Some(bone));
                }
            }
            heaviest.push(main);
        }
        for triangle in &mesh.triangles {
            let [a, b, c] = triangle.map(|at| heaviest.get(at as usize).copied().flatten());
            self.join(a, b);
            self.join(b, c);
        }
    }

    fn join(&mut self, one: Option<Bone>, other: Option<Bone>) {
        if let Some((one, other)) = one.zip(other).filter(|(one, other)| one != other) {
            self.joined.insert([one.min(other), one.max(other)]);
        }
    }

    pub(super) fn shape(&self, bone: Bone) -> Option<&SkinShape> {
        self.shapes.get(bone.index())?.as_ref()
    }

    /// The box round the skins of these bones.
    pub(super) fn bounds_of(&self, bones: &[Bone]) -> Option<Bounds> {
        let shapes = bones.iter().filter_map(|&bone| self.shape(bone));
        Bounds::round(shapes.flat_map(|shape| [shape.bounds.low, shape.bounds.high]))
    }

    /// Whether one unbroken surface runs from one bone's skin to the other's.
    pub(super) fn are_joined(&self, one: Bone, other: Bone) -> bool {
        self.joined.contains(&[one.min(other), one.max(other)])
    }
}
