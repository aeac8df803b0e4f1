//! Choosing points on the skin, and moving them as the skin moves.

use flexor::glam::Vec3A;
use flexor::{Affine3A, Bone, ModelPose};

use super::zones::{RestMesh, Zone};
use crate::Character;

/// The outermost vertices are the furthest each way along this many axes. For a ball, the lowest of those
/// is within 3% of the radius of the true lowest.
const AXIS_COUNT: usize = 64;

/// A point on a triangle, at rest.
#[derive(Clone, Copy)]
pub(super) struct Spot {
    mesh: usize,
    triangle: [usize; 3],
    weights: Vec3A,
    /// In the scene.
    pub(super) position: Vec3A,
    /// The joint that it moves with most.
    pub(super) joint: Bone,
    /// What it stands for, in the scene.
    pub(super) area: f32,
}

/// `count` spots that share the area of some zones equally, and up to as many vertices, which have none.
pub(super) fn scattered(
    meshes: &[RestMesh<'_>],
    count: usize,
    is_wanted: &dyn Fn(Zone) -> bool,
) -> Vec<Spot> {
    let mut triangles = Vec::new();
    for (index, mesh) in meshes.iter().enumerate() {
        for &triangle in &mesh.triangles {
            // The first vertex is one of those whose owner has most of the triangle.
            let Some(owner) = mesh.owners[triangle[0]].filter(|owner| is_wanted(owner.zone)) else {
                continue;
            };
            let [a, b, c] = triangle.map(|vertex| mesh.positions[vertex]);
            let area = 0.5 * (b - a).cross(c - a).length();
            triangles.push(Spot {
                mesh: index,
                triangle,
                weights: Vec3A::X,
                position: a,
                joint: owner.joint,
                area,
            });
        }
    }
    let step = triangles.iter().map(|spot| spot.area).sum::<f32>() / count as f32;
    let vertices = triangles.iter().step_by(triangles.len() / count + 1);
    let mut spots: Vec<Spot> = vertices.map(|&spot| Spot { area: 0.0, ..spot }).collect();
    let mut total = 0.0;
    let mut taken = 0.0_f32;
    for spot in triangles.iter().filter(|_| step.is_normal()) {
        total += spot.area;
        while (taken + 0.5) * step < total {
            taken += 1.0;
            // Multiples of two irrational numbers fill a square evenly. Folding it in half gives a triangle.
            let [u, v] =
                [0.754_877_7, 0.569_840_3].map(|irrational: f32| (irrational * taken).fract());
            let weights = Vec3A::new(u.min(v), (u - v).abs(), 1.0 - u.max(v));
            let mesh = &meshes[spot.mesh];
            let position = (0..3).map(|at| mesh.positions[spot.triangle[at]] * weights[at]).sum();
            let owner = mesh.owners[spot.triangle[weights.max_position()]]
                .filter(|owner| is_wanted(owner.zone));
            spots.push(Spot {
                weights,
                position,
                area: step,
                joint: owner.map_or(spot.joint, |owner| owner.joint),
                ..*spot
            });
        }
    }
    spots
}

/// Each in turn is the one that is furthest from those before it, so the tips and corners are among them.
pub(super) fn furthest_apart(spots: &[Spot], count: usize) -> Vec<Spot> {
    let mut chosen = Vec::new();
    let mut distances = vec![f32::INFINITY; spots.len()];
    let mut latest = spots.iter().map(|spot| spot.position).sum::<Vec3A>() / spots.len() as f32;
    while chosen.len() < count.min(spots.len()) {
        let mut furthest = (0, 0.0);
        for (index, (spot, distance)) in spots.iter().zip(&mut distances).enumerate() {
            let from_latest = spot.position.distance_squared(latest).min(*distance);
            // The middle only says where to start.
            *distance = if chosen.is_empty() { *distance } else { from_latest };
            // A tie, as on a symmetrical mesh, goes to the earlier spot whatever the rounding.
            furthest =
                if from_latest > 1.001 * furthest.1 { (index, from_latest) } else { furthest };
        }
        latest = spots[furthest.0].position;
        chosen.push(spots[furthest.0]);
    }
    chosen
}

/// One bone's share of a point.
#[derive(Clone, Copy, Debug)]
struct Pull {
    bone: Bone,
    weight: f32,
    /// The point in the bone's space.
    local: Vec3A,
}

/// A spot as the skin moves it: one pull for each bone of its triangle's vertices.
#[derive(Debug)]
pub(super) struct SkinPoint(Vec<Pull>);

impl SkinPoint {
    pub(super) fn new(character: &Character, meshes: &[RestMesh<'_>], spot: &Spot) -> Self {
        let mesh = meshes[spot.mesh].mesh;
        let skin =
            mesh.skin.and_then(|skin| character.skins.get(skin)).zip(mesh.influences.as_ref());
        let mut pulls: Vec<Pull> = Vec::new();
        for (vertex, share) in spot.triangle.into_iter().zip(spot.weights.to_array()) {
            let mut add = |bone: Bone, weight: f32, inverse_bind: &Affine3A| {
                let local = inverse_bind.transform_point3a(mesh.positions[vertex].into());
                match pulls.iter_mut().find(|pull| pull.bone == bone) {
                    _ if weight <= 0.0 => {}
                    Some(pull) => {
                        pull.weight += weight;
                        pull.local = pull.local.lerp(local, weight / pull.weight);
                    }
                    None => pulls.push(Pull { bone, weight, local }),
                }
            };
            let Some((skin, influences)) = skin else {
                add(mesh.bone, share, &Affine3A::IDENTITY);
                continue;
            };
            let (joints, weights) = influences.vertices().nth(vertex).unwrap_or_default();
            for (joint, weight) in joints.iter().map(|&joint| usize::from(joint)).zip(weights) {
                if let Some((&bone, inverse_bind)) =
                    skin.joints().get(joint).zip(skin.inverse_binds().get(joint))
                {
                    add(bone, share * weight, inverse_bind);
                }
            }
        }
        pulls.retain(|pull| pull.bone.index() < character.skeleton.bone_count());
        Self(pulls)
    }

    /// In the scene.
    pub(super) fn position(&self, model: &ModelPose) -> Vec3A {
        self.0.iter().map(|pull| model[pull.bone].transform_point3a(pull.local) * pull.weight).sum()
    }
}

/// Those that are enough to tell how low a rigid piece reaches.
pub(crate) fn outermost(vertices: &[Vec3A]) -> Vec<Vec3A> {
    let mut is_kept = vec![vertices.len() <= AXIS_COUNT; vertices.len()];
    for index in (0..AXIS_COUNT).filter(|_| vertices.len() > AXIS_COUNT) {
        // A Fibonacci spiral spreads the axes evenly over half a sphere. 2.4 is the golden angle.
        let height = (index as f32 + 0.5) / AXIS_COUNT as f32;
        let (sin, cos) = (2.399_963 * index as f32).sin_cos();
        let radius = (1.0 - height * height).sqrt();
        let axis = Vec3A::new(radius * cos, height, radius * sin);
        let mut least = (f32::INFINITY, 0);
        let mut most = (f32::NEG_INFINITY, 0);
        for (at, vertex) in vertices.iter().enumerate() {
            let along = vertex.dot(axis);
            least = if along < least.0 { (along, at) } else { least };
            most = if along > most.0 { (along, at) } else { most };
        }
        is_kept[least.1] = true;
        is_kept[most.1] = true;
    }
    let kept = vertices.iter().zip(is_kept).filter(|(_, is_kept)| *is_kept);
    kept.map(|(vertex, _)| *vertex).collect()
}
