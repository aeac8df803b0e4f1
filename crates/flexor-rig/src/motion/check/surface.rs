//! A few of a character's vertices, chosen to stand for its whole surface in any pose.
//!
//! Skin that has one set of weights moves rigidly. So it can stretch only along an edge whose ends are
//! weighted differently, and it reaches lowest at one of the outermost vertices of some bone.

use std::collections::BTreeMap;
use std::ops::Range;

use flexor::{Bone, ModelPose, Skin, Vec3};

use super::body::Body;
use crate::motion::moved::extent;
use crate::{Character, Mesh};

/// A bone's outermost vertices are those furthest along each of these, and against it.
const DIRECTIONS: [[f32; 3]; 7] = [
    [1.0, 0.0, 0.0],
    [0.0, 1.0, 0.0],
    [0.0, 0.0, 1.0],
    [1.0, 1.0, 1.0],
    [1.0, 1.0, -1.0],
    [1.0, -1.0, 1.0],
    [-1.0, 1.0, 1.0],
];
/// How many edges are kept for each pair of bones, from those that the pair can stretch most.
const EDGES_PER_PAIR: usize = 4;
/// A bone's weight must differ by this between the ends of an edge for it to stretch that edge.
const MIN_WEIGHT_CHANGE: f32 = 0.01;

/// One bone's share of a vertex.
#[derive(Clone, Copy)]
struct Pull {
    bone: Bone,
    weight: f32,
    /// The vertex in the bone's space.
    local: Vec3,
}

/// The skin on which one bone has the greatest weight. In a figure with no skin, it is the bone's joint.
pub(super) struct Patch {
    pub(super) bone: Bone,
    /// Whether it is of a mesh with no skin, on the node `bone`.
    pub(super) is_rigid: bool,
    /// Its outermost points.
    pub(super) points: Range<usize>,
}

/// An edge of a triangle, along which weight passes from one bone to another.
pub(super) struct Edge {
    pub(super) points: [usize; 2],
    pub(super) bones: [Bone; 2],
}

#[derive(Default)]
pub(super) struct Surface {
    pulls: Vec<Pull>,
    /// For each point, its range of `pulls`.
    points: Vec<Range<usize>>,
    /// Each point in the scene, with the skeleton at rest.
    pub(super) rest: Vec<Vec3>,
    /// Those of the whole file, since a part that is left behind may hang anywhere.
    pub(super) patches: Vec<Patch>,
    /// Those of each skin that has a bone of the body.
    pub(super) edges: Vec<Edge>,
    /// Whether the body has any mesh.
    pub(super) has_skin: bool,
    /// The longest side of the box round the body at rest.
    pub(super) size: f32,
}

/// A mesh's vertices, as the bones that pull them.
#[derive(Clone, Copy)]
struct WeightedMesh<'a> {
    mesh: &'a Mesh,
    skin: Option<&'a Skin>,
    /// For each vertex, its joints and their weights.
    weights: &'a [(&'a [u16], &'a [f32])],
}

impl WeightedMesh<'_> {
    fn pulls(self, vertex: usize) -> impl Iterator<Item = Pull> {
        let position = self.mesh.positions[vertex];
        let (joints, weights) = self.weights.get(vertex).copied().unwrap_or_default();
        let pull = move |(&joint, &weight): (&u16, &f32)| {
            let skin = self.skin.filter(|_| weight > 0.0)?;
            let local = skin.inverse_binds().get(usize::from(joint))?.transform_point3(position);
            Some(Pull { bone: skin.joints()[usize::from(joint)], weight, local })
        };
        let rigid = self.skin.is_none().then_some(Pull {
            bone: self.mesh.bone,
            weight: 1.0,
            local: position,
        });
        joints.iter().zip(weights).filter_map(pull).chain(rigid)
    }
}

/// A vertex that may be chosen, and how well it suits.
#[derive(Clone, Copy)]
struct Candidate<'a, const N: usize> {
    score: f32,
    mesh: WeightedMesh<'a>,
    vertices: [usize; N],
}

type Outermost<'a> = BTreeMap<(Bone, bool), [Candidate<'a, 1>; 2 * DIRECTIONS.len()]>;
type WeakestEdges<'a> = BTreeMap<[Bone; 2], Vec<Candidate<'a, 2>>>;

impl Surface {
    pub(super) fn new(character: &Character, body: &Body, rest: &ModelPose) -> Self {
        let all_weights: Vec<Vec<_>> = (character.meshes.iter())
            .map(|mesh| mesh.influences.iter().flat_map(|all| all.vertices()).collect())
            .collect();
        let bone_count = rest.matrices().len();
        let mut outermost = Outermost::new();
        let mut weakest = WeakestEdges::new();
        for (mesh, weights) in character.meshes.iter().zip(&all_weights) {
            let skin = mesh
                .skin
                .and_then(|skin| character.skins.get(skin))
                .filter(|_| !weights.is_empty());
            let bones = skin.map_or(std::slice::from_ref(&mesh.bone), Skin::joints);
            if bones.iter().all(|bone| bone.index() < bone_count) {
                let weighted = WeightedMesh { mesh, skin, weights };
                let positions = character.posed_positions(mesh, rest);
                find_outermost(weighted, &positions, &mut outermost);
                if bones.iter().any(|&bone| body.has(bone)) {
                    find_weakest(weighted, &positions, rest, &mut weakest);
                }
            }
        }

        let has_skin = outermost.keys().any(|&(bone, _)| body.holds(bone));
        let mut surface = Self { has_skin, ..Self::default() };
        for ((bone, is_rigid), candidates) in outermost {
            let first = surface.points.len();
            for Candidate { mesh, vertices: [vertex], .. } in candidates {
                surface.add_point(mesh.pulls(vertex));
            }
            surface.patches.push(Patch { bone, is_rigid, points: first..surface.points.len() });
        }
        for (bones, candidates) in weakest {
            for edge in candidates {
                let points = edge.vertices.map(|vertex| surface.add_point(edge.mesh.pulls(vertex)));
                surface.edges.push(Edge { points, bones });
            }
        }
        for bone in (0..bone_count).map(Bone::new).filter(|&bone| !has_skin && body.holds(bone)) {
            let point =
                surface.add_point([Pull { bone, weight: 1.0, local: Vec3::ZERO }].into_iter());
            surface.patches.push(Patch { bone, is_rigid: false, points: point..point + 1 });
        }

        surface.rest = surface.posed(rest);
        let of_body = surface.patches.iter().filter(|patch| body.holds(patch.bone));
        surface.size = extent(of_body.flat_map(|patch| patch.of(&surface.rest)));
        surface
    }

    fn add_point(&mut self, pulls: impl Iterator<Item = Pull>) -> usize {
        let first = self.pulls.len();
        self.pulls.extend(pulls);
        self.points.push(first..self.pulls.len());
        self.points.len() - 1
    }

    /// Each point in the scene.
    pub(super) fn posed(&self, model: &ModelPose) -> Vec<Vec3> {
        let pulled = |pull: &Pull| model[pull.bone].transform_point3(pull.local) * pull.weight;
        self.points.iter().map(|pulls| self.pulls[pulls.clone()].iter().map(pulled).sum()).collect()
    }

    /// The bones that move a point.
    pub(super) fn bones_of(&self, point: usize) -> impl Iterator<Item = Bone> {
        self.pulls[self.points[point].clone()].iter().map(|pull| pull.bone)
    }
}

impl Patch {
    /// Its own of all the surface's points.
    pub(super) fn of<'a>(&self, points: &'a [Vec3]) -> impl Iterator<Item = Vec3> + use<'a> {
        points[self.points.clone()].iter().copied()
    }
}

fn find_outermost<'a>(mesh: WeightedMesh<'a>, positions: &[Vec3], found: &mut Outermost<'a>) {
    for (vertex, position) in positions.iter().enumerate() {
        let strongest = mesh.pulls(vertex).max_by(|a, b| a.weight.total_cmp(&b.weight));
        let Some(Pull { bone, .. }) = strongest else { continue };
        let candidate = |score| Candidate { score, mesh, vertices: [vertex] };
        let best =
            found.entry((bone, mesh.skin.is_none())).or_insert_with(|| [candidate(f32::MIN); _]);
        for (pair, direction) in best.chunks_exact_mut(2).zip(DIRECTIONS) {
            let along = position.dot(direction.into());
            for (best, score) in pair.iter_mut().zip([along, -along]) {
                if score > best.score {
                    *best = candidate(score);
                }
            }
        }
    }
}

/// An edge stretches by the change of weight along it, times how far apart the two bones would put it.
/// For a rotation, that grows with its distance from their joints.
fn find_weakest<'a>(
    mesh: WeightedMesh<'a>,
    positions: &[Vec3],
    rest: &ModelPose,
    found: &mut WeakestEdges<'a>,
) {
    let triangles = mesh.mesh.triangles.iter().filter(|_| mesh.skin.is_some());
    let edges = triangles.flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
    let count = positions.len().min(mesh.weights.len());
    let mut changes: Vec<(Bone, f32)> = Vec::new();
    for vertices in edges.map(|[a, b]| [a.min(b) as usize, a.max(b) as usize]) {
        if vertices[1] >= count || mesh.weights[vertices[0]] == mesh.weights[vertices[1]] {
            continue;
        }
        changes.clear();
        for (vertex, sign) in vertices.into_iter().zip([-1.0, 1.0]) {
            for Pull { bone, weight, .. } in mesh.pulls(vertex) {
                match changes.iter_mut().find(|(known, _)| *known == bone) {
                    Some((_, change)) => *change += sign * weight,
                    None => changes.push((bone, sign * weight)),
                }
            }
        }
        for &(bone, change) in changes.iter().filter(|(_, change)| change.abs() > MIN_WEIGHT_CHANGE)
        {
            // Its partner is the bone whose weight changes most the other way.
            let opposite = changes.iter().min_by(|a, b| (a.1 * change).total_cmp(&(b.1 * change)));
            let Some(&(partner, _)) = opposite.filter(|other| other.0 != bone) else { continue };
            let lever = |bone: Bone| positions[vertices[0]].distance(rest.position(bone));
            let score = change.abs() * (lever(bone) + lever(partner));
            let best = found.entry([bone.min(partner), bone.max(partner)]).or_default();
            let place = best.partition_point(|known| known.score > score);
            if place < EDGES_PER_PAIR && best.iter().all(|known| known.vertices != vertices) {
                best.insert(place, Candidate { score, mesh, vertices });
                best.truncate(EDGES_PER_PAIR);
            }
        }
    }
}
