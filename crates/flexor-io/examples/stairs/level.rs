//! The stairs and the ball.

use flexor::{Bone, Skeleton, Transform, Vec3};
use flexor_rig::{Character, Material, Mesh};

use crate::parts::Result;
use crate::walk::{LANDING, STEP};

const STAIRS: usize = 5;
const RISE: f32 = 0.15;
/// Where the first stair begins. Each footprint falls in the middle of a tread.
const FOOT_OF_STAIRS: f32 = STEP + LANDING - 0.15;
const END: f32 = 4.0;

pub(crate) fn ground_under(point: Vec3) -> Vec3 {
    let stairs_climbed = ((point.z - FOOT_OF_STAIRS) / STEP).ceil().clamp(0.0, STAIRS as f32);
    point.with_y(stairs_climbed * RISE)
}

pub(crate) fn ball_at(seconds: f32) -> Vec3 {
    let (sin, cos) = (seconds * 1.5).sin_cos();
    Vec3::new(0.9 * sin, 1.6 + 0.15 * seconds + 0.3 * cos, 0.8 + 0.7 * seconds)
}

/// The character with two more nodes, `Stairs` and `Ball`, and their meshes.
pub(crate) fn around(mut character: Character) -> Result<Character> {
    let figure = &character.skeleton;
    let [stairs, ball] = [0, 1].map(|added| Bone::new(figure.bone_count() + added));
    let parents = figure.bones().map(|bone| figure.parent(bone).map(Bone::index));
    let parents: Vec<_> = parents.chain([None, None]).collect();
    let names = figure.bones().map(|bone| figure.name(bone));
    let names: Vec<_> = names.chain(["Stairs", "Ball"]).collect();
    let rest = [figure.rest(), &[Transform::IDENTITY, Transform::at(ball_at(0.0))]].concat();
    character.skeleton = Skeleton::named(&parents, &rest, &names)?;

    let blocks = (0..STAIRS).flat_map(|stair| {
        let near = Vec3::new(-0.6, stair as f32 * RISE, FOOT_OF_STAIRS + stair as f32 * STEP);
        let size = Vec3::new(1.2, RISE, END - near.z);
        cube(1).map(move |corners| corners.map(|corner| near + (corner + 1.0) * 0.5 * size))
    });
    add_mesh(&mut character, stairs, blocks, [0.3, 0.33, 0.38, 1.0]);
    let sphere = cube(6).map(|corners| corners.map(|corner| corner.normalize() * 0.07));
    add_mesh(&mut character, ball, sphere, [0.9, 0.15, 0.05, 1.0]);
    Ok(character)
}

/// The triangles of the cube from -1 to 1, with each face cut into `cuts` by `cuts` squares.
fn cube(cuts: usize) -> impl Iterator<Item = [Vec3; 3]> {
    (0..6 * cuts * cuts).flat_map(move |square| {
        let (face, row, column) = (square % 6, square / 6 % cuts, square / 6 / cuts);
        let normal = Vec3::AXES[face % 3] * if face < 3 { 1.0 } else { -1.0 };
        let across = Vec3::AXES[(face + 1) % 3];
        let [a, b, c, d] = [(0, 0), (1, 0), (1, 1), (0, 1)].map(|(right, up)| {
            let [u, v] = [column + right, row + up].map(|at| 2.0 * at as f32 / cuts as f32 - 1.0);
            normal + across * u + normal.cross(across) * v
        });
        [[a, b, c], [a, c, d]]
    })
}

fn add_mesh(
    character: &mut Character,
    node: Bone,
    triangles: impl Iterator<Item = [Vec3; 3]>,
    color: [f32; 4],
) {
    let mut mesh = Mesh::new(node, Vec::new(), Vec::new());
    for ([a, b, c], first) in triangles.zip((0..).step_by(3)) {
        mesh.positions.extend([a, b, c]);
        mesh.normals.extend([(b - a).cross(c - a).normalize(); 3]);
        mesh.triangles.push([first, first + 1, first + 2]);
    }
    let mut material = Material::default();
    material.color = color;
    mesh.material = Some(character.materials.len());
    character.materials.push(material);
    character.meshes.push(mesh);
}
