//! FBX, through ufbx. A bone's index is its node's `typed_id`.

mod load;
mod materials;
mod meshes;
mod picture;
mod takes;

use flexor::{Affine3A, Bone, Quat, Skeleton, Transform, Vec3};
use flexor_character::Character;

use crate::ReadOptions;
use crate::contents::Contents;
use crate::error::Result;
use crate::folder::Folder;
use crate::limits::{self, Allowance};
use crate::space::bare_skin;

/// What the FBX SDK calls the node that holds a scene, which the file does not name.
const ROOT_NAME: &str = "RootNode";

pub(crate) fn read(bytes: &[u8], folder: &Folder, options: &ReadOptions) -> Result<Contents> {
    let loaded = load::load(bytes, options)?;
    let scene = &*loaded.scene;
    let mut warnings = load::warnings(scene);
    let mut character = Character::new(skeleton(scene, loaded.root_turn)?);
    materials::read(scene, folder, &mut character, &mut warnings);
    // Binary FBX deflates its arrays, so it holds more for its size than glTF does.
    let allowance = Allowance::numbers(bytes.len().saturating_mul(4));
    meshes::read(scene, &mut character, &allowance, &mut warnings)?;
    let bones = scene.nodes.iter().filter(|node| node.bone.is_some()).map(|node| bone(node));
    let bones: Vec<Bone> = bones.collect();
    if character.skins.is_empty() && !bones.is_empty() {
        character.skins.push(bare_skin(&character.skeleton, bones)?);
    }
    character.clips = takes::read(scene, &character.skeleton, options)?;
    let mut contents = Contents::new(character);
    (contents.import, contents.warnings) = (loaded.import, warnings);
    Ok(contents)
}

fn skeleton(scene: &ufbx::Scene, root_turn: Quat) -> Result<Skeleton> {
    limits::check(scene.nodes.len(), limits::NODES, "nodes")?;
    let name_is_free = scene.nodes.iter().all(|node| node.element.name != ROOT_NAME);
    let (mut parents, mut rest, mut names) = (Vec::new(), Vec::new(), Vec::new());
    for node in &scene.nodes {
        let mut local = transform(&node.local_transform);
        if node.is_root {
            local.rotation = root_turn * local.rotation;
        }
        parents.push(node.parent.as_ref().map(|parent| bone(parent).index()));
        rest.push(local);
        names.push(match &node.parent {
            Some(parent) if node.is_scale_helper => format!("{}_scale", parent.element.name),
            Some(parent) if node.is_geometry_transform_helper => {
                format!("{}_mesh", parent.element.name)
            }
            None if node.is_root && name_is_free => ROOT_NAME.to_owned(),
            _ => node.element.name.to_string(),
        });
    }
    let skeleton = Skeleton::named(&parents, &rest, &names)?;
    limits::check_skeleton(&skeleton)?;
    Ok(skeleton)
}

fn bone(node: &ufbx::Node) -> Bone {
    Bone::new(node.element.typed_id as usize)
}

fn vector(vector: ufbx::Vec3) -> Vec3 {
    Vec3::new(vector.x as f32, vector.y as f32, vector.z as f32)
}

fn transform(transform: &ufbx::Transform) -> Transform {
    let ufbx::Quat { x, y, z, w } = transform.rotation;
    Transform {
        translation: vector(transform.translation),
        rotation: Quat::from_array([x, y, z, w].map(|number| number as f32)),
        scale: vector(transform.scale),
    }
}

fn matrix(m: &ufbx::Matrix) -> Affine3A {
    let columns =
        [m.m00, m.m10, m.m20, m.m01, m.m11, m.m21, m.m02, m.m12, m.m22, m.m03, m.m13, m.m23];
    Affine3A::from_cols_array(&columns.map(|number| number as f32))
}
