//! FBX, through ufbx. A bone's index is its node's `typed_id`.

mod blend_shapes;
mod cameras_and_lights;
mod corners;
mod layout;
mod load;
mod materials;
mod meshes;
mod picture;
mod properties;
mod steps;
mod takes;
mod textures;
mod visibility;

use flexor::{Affine3A, Bone, Quat, Skeleton, Transform, Vec3};
use flexor_character::Character;

use self::meshes::MeshReader;
use self::properties::extras;
use crate::ReadOptions;
use crate::contents::Contents;
use crate::dressing::Dressing;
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
    let mut dressing = Dressing::default();
    let needs = materials::read(scene, folder, &mut character, &mut dressing, &mut warnings);
    // Binary FBX deflates its arrays, so it holds more for its size than glTF does.
    let allowance = Allowance::numbers(bytes.len().saturating_mul(4));
    let channels = MeshReader {
        character: &mut character,
        dressing: &mut dressing,
        needs: &needs,
        allowance,
        warnings: &mut warnings,
    }
    .read(scene)?;
    let visibility = visibility::read(scene, &character.skeleton, &mut warnings);
    character.hidden_nodes = visibility.hidden;
    character.set_hidden_meshes_aside();
    dress_nodes(scene, loaded.import.unit.unwrap_or(1.0), &mut dressing, &mut warnings);
    let bones = scene.nodes.iter().filter(|node| node.bone.is_some()).map(|node| bone(node));
    let bones: Vec<Bone> = bones.collect();
    if character.skins.is_empty() && !bones.is_empty() {
        character.skins.push(bare_skin(&character.skeleton, bones)?);
    }
    let animated = takes::Animated { channels: &channels, switchable: &visibility.switchable };
    takes::read(scene, &mut character, animated, options)?;
    dressing.clip_extras = scene.anim_stacks.iter().map(|take| extras([&take.element])).collect();
    let mut contents = Contents::new(character);
    (contents.import, contents.warnings) = (loaded.import, warnings);
    contents.dressing = Some(dressing);
    contents.fbx_layout = Some(layout::of(scene, loaded.root_turn));
    Ok(contents)
}

/// Custom properties, cameras and lights. `unit` is the file's, in metres.
fn dress_nodes(
    scene: &ufbx::Scene,
    unit: f64,
    dressing: &mut Dressing,
    warnings: &mut Vec<String>,
) {
    for node in &scene.nodes {
        let own = dressing.nodes.entry(bone(node)).or_default();
        own.extras = extras(node.bone.iter().map(|bone| &bone.element).chain([&node.element]));
        own.mesh_extras = extras(node.mesh.iter().map(|mesh| &mesh.element));
        let metres = unit / scene.metadata.geometry_scale;
        own.camera = node.camera.as_ref().map(|own| cameras_and_lights::camera(node, own, metres));
        own.light =
            node.light.as_ref().map(|own| cameras_and_lights::light(node, own, unit, warnings));
    }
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
