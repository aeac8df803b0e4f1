//! A skeleton as something to see.

use flexor::glam::{Vec2, Vec4};
use flexor::{Bone, ModelPose, Skeleton, Vec3};
use flexor_rig::Character;

use super::{Surface, Vertex, bounds};

const BONE_COLOR: Vec4 = Vec4::new(0.78, 0.8, 0.84, 1.0);
const JOINT_COLOR: Vec4 = Vec4::new(0.95, 0.42, 0.1, 1.0);

/// The parents and children between which bones are drawn. Nodes that only carry the figure, and
/// cameras or lights beside it, are left out: they would stretch the picture across the scene.
pub(super) fn links(character: &Character) -> Vec<[Bone; 2]> {
    let skeleton = &character.skeleton;
    let mut tops = weighted_joints(character);
    if tops.is_empty() {
        tops.extend(top_of_figure(skeleton));
    }
    let mut inside = vec![false; skeleton.bone_count()];
    tops.iter().for_each(|top| inside[top.index()] = true);
    let mut links = Vec::new();
    let holders = character.mesh_holders();
    for &bone in skeleton.order().iter().filter(|bone| !holders.contains(bone)) {
        if let Some(parent) = skeleton.parent(bone).filter(|parent| inside[parent.index()]) {
            inside[bone.index()] = true;
            links.push([parent, bone]);
        }
    }
    links
}

/// The joints that move a vertex.
fn weighted_joints(character: &Character) -> Vec<Bone> {
    let mut weighted = vec![false; character.skeleton.bone_count()];
    for mesh in &character.meshes {
        let skin = mesh.skin.and_then(|skin| character.skins.get(skin));
        let Some((skin, influences)) = skin.zip(mesh.influences.as_ref()) else { continue };
        for (joints, weights) in influences.vertices() {
            for (&joint, _) in joints.iter().zip(weights).filter(|(_, weight)| **weight > 0.0) {
                let bone = skin.joints().get(usize::from(joint));
                if let Some(weighted) = bone.and_then(|bone| weighted.get_mut(bone.index())) {
                    *weighted = true;
                }
            }
        }
    }
    character.skeleton.bones().filter(|bone| weighted[bone.index()]).collect()
}

/// The top of the largest tree, below any nodes that stand under it at the scene's origin.
fn top_of_figure(skeleton: &Skeleton) -> Option<Bone> {
    let rest = ModelPose::rest(skeleton);
    let weight = |bone: &Bone| skeleton.subtree(*bone).len();
    let roots = skeleton.bones().filter(|&bone| skeleton.parent(bone).is_none());
    let mut top = roots.max_by_key(weight)?;
    while let Some(child) = skeleton.children(top).iter().copied().max_by_key(weight) {
        let (low, high) = bounds(skeleton.subtree(child).iter().map(|&bone| rest.position(bone)))?;
        let size = low.distance(high);
        let carries = rest.position(top).length() < 1e-4 * size && low.y > -0.1 * size;
        if !carries {
            break;
        }
        top = child;
    }
    Some(top)
}

/// A tapered bone for each link and a ball for each joint. `girth` is the greatest radius.
pub(super) fn surface(links: &[[Bone; 2]], model: &ModelPose, girth: f32) -> Surface {
    let mut vertices = Vec::new();
    let mut radii = vec![0.0f32; model.matrices().len()];
    for &[parent, child] in links {
        let matrix = |bone: Bone| model.matrices().get(bone.index());
        let Some(frame) = matrix(child).and(matrix(parent)) else { continue };
        let (from, to) = (model.position(parent), model.position(child));
        let Some(along) = (to - from).try_normalize() else { continue };
        let radius = (0.14 * from.distance(to)).min(girth);
        // One of the parent's own axes sets the roll, so that twist can be seen.
        let axes = [Vec3::X, Vec3::Y].map(|axis| frame.transform_vector3(axis).normalize_or_zero());
        let across = if axes[0].dot(along).abs() < 0.75 { axes[0] } else { axes[1] };
        let side = along.cross(across).normalize_or(along.any_orthonormal_vector()) * radius;
        let waist = [side, along.cross(side), -side, -along.cross(side)];
        let waist = waist.map(|offset| from.lerp(to, 0.18) + offset);
        for (index, &corner) in waist.iter().enumerate() {
            let next = waist[(index + 1) % 4];
            vertices.extend(facet([from, next, corner]));
            vertices.extend(facet([to, corner, next]));
        }
        for joint in [parent, child] {
            radii[joint.index()] = radii[joint.index()].max(0.6 * radius);
        }
    }
    for (matrix, radius) in model.matrices().iter().zip(radii).filter(|joint| joint.1 > 0.0) {
        vertices.extend(ball(matrix.translation.into(), radius));
    }
    let starts = (0..vertices.len() as u32).step_by(3);
    let triangles = starts.map(|first| [first, first + 1, first + 2]).collect();
    Surface { vertices, triangles, texture: None, alpha_cutoff: None }
}

fn facet(corners: [Vec3; 3]) -> [Vertex; 3] {
    let normal = (corners[1] - corners[0]).cross(corners[2] - corners[0]).normalize_or_zero();
    corners.map(|position| Vertex { position, normal, uv: Vec2::ZERO, color: BONE_COLOR })
}

/// An octahedron with each face cut in four, pushed out to a sphere.
fn ball(center: Vec3, radius: f32) -> impl Iterator<Item = Vertex> {
    let octant = |index: u8| {
        let sign = |bit: u8| if index & bit == 0 { 1.0 } else { -1.0 };
        let (x, y, z) = (Vec3::X * sign(1), Vec3::Y * sign(2), Vec3::Z * sign(4));
        let (y, z) = if x.cross(y).dot(z) > 0.0 { (y, z) } else { (z, y) };
        let [xy, yz, zx] = [x + y, y + z, z + x].map(Vec3::normalize);
        [x, xy, zx, y, yz, xy, z, zx, yz, xy, yz, zx]
    };
    (0..8).flat_map(octant).map(move |normal| Vertex {
        position: center + normal * radius,
        normal,
        uv: Vec2::ZERO,
        color: JOINT_COLOR,
    })
}
