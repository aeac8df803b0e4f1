//! Independent programs that play an FBX or a BVH, and how what they show compares with a character.

use std::collections::BTreeMap;
use std::process::Command;

use flexor::{Bone, Clip, ModelPose, Vec3};
use flexor_rig::Character;
use serde::Deserialize;

use crate::support::{node, posed, repository};

/// The frames a second at which they are sampled.
pub(crate) const FPS: f32 = 30.0;
const VERTICES_OF_A_MESH: usize = 40;

/// A file's last clip, in metres with Y up.
#[derive(Debug, Default, Deserialize)]
pub(crate) struct Shown {
    /// By name, and then by frame.
    pub(crate) joints: BTreeMap<String, Vec<Vec3>>,
    /// Some of each mesh, on the last frame.
    pub(crate) vertices: Vec<Vec3>,
    /// How many pictures are inside the file.
    pub(crate) textures: usize,
    pub(crate) shapes: Vec<String>,
}

/// The scene with nothing rearranged: only its root is turned and scaled.
pub(crate) fn plain_scene(bytes: &[u8]) -> ufbx::SceneRoot {
    let target_axes = ufbx::CoordinateAxes::right_handed_y_up();
    let options = ufbx::LoadOpts { target_axes, target_unit_meters: 1.0, ..Default::default() };
    ufbx::load_memory(bytes, options).unwrap()
}

pub(crate) fn by_ufbx(bytes: &[u8]) -> Shown {
    let scene = plain_scene(bytes);
    assert!(scene.metadata.warnings.is_empty());
    let take = &scene.anim_stacks[scene.anim_stacks.len() - 1];
    let last = (take.time_end * f64::from(FPS)).round() as usize;
    let point = |v: ufbx::Vec3| Vec3::new(v.x as f32, v.y as f32, v.z as f32);
    let mut shown = Shown::default();
    for frame in 0..=last {
        let options = ufbx::EvaluateOpts { evaluate_skinning: frame == last, ..Default::default() };
        let time = frame as f64 / f64::from(FPS);
        for node in ufbx::evaluate_scene(&scene, &take.anim, time, options).unwrap().nodes.iter() {
            let place = ufbx::transform_position(&node.node_to_world, ufbx::Vec3::default());
            shown.joints.entry(node.element.name.to_string()).or_default().push(point(place));
            let Some(mesh) = node.mesh.as_ref().filter(|_| frame == last && node.visible) else {
                continue;
            };
            for corner in
                (0..mesh.num_indices).step_by(mesh.num_indices.div_ceil(VERTICES_OF_A_MESH))
            {
                let vertex = mesh.skinned_position[corner];
                let to_scene = |vertex| ufbx::transform_position(&node.geometry_to_world, vertex);
                shown.vertices.push(point(if mesh.skinned_is_local {
                    to_scene(vertex)
                } else {
                    vertex
                }));
            }
        }
    }
    shown.textures = scene.videos.iter().filter(|video| !video.content.is_empty()).count();
    shown.shapes = scene.blend_channels.iter().map(|one| one.element.name.to_string()).collect();
    shown
}

pub(crate) fn by_three_js(files: &[&str]) -> Vec<Shown> {
    let lines = node("converted.mjs", &[&[&*FPS.to_string()], files].concat());
    lines.into_iter().map(|line| serde_json::from_value(line).unwrap()).collect()
}

/// Uses the Python that `FLEXOR_BPY` names, or else the one that `.ci/blender` sets up.
pub(crate) fn by_blender(files: &[&str]) -> Vec<Shown> {
    let python = std::env::var_os("FLEXOR_BPY").map(Into::into);
    let python = python.unwrap_or(repository().join("target/bpy-venv/bin/python"));
    let lines = tempfile::NamedTempFile::new().unwrap();
    let mut command = Command::new(python);
    command.arg(repository().join(".ci/converted.py")).arg(lines.path()).arg(FPS.to_string());
    let output = command.args(files).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let lines = std::fs::read_to_string(lines).unwrap();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The joints of its skins, or else every node, that an output has under their own names.
pub(crate) fn named_joints(character: &Character) -> Vec<Bone> {
    let skeleton = &character.skeleton;
    let is_in_skin = |bone: &Bone| character.skins.iter().any(|skin| skin.joints().contains(bone));
    // The FBX reader may put a joint's scale, and its part in a skin, on an added child.
    let holds_scale = |child: &Bone| is_in_skin(child) && skeleton.name(*child).ends_with("_scale");
    let is_joint = |bone: &Bone| {
        character.skins.is_empty()
            || is_in_skin(bone)
            || skeleton.children(*bone).iter().any(holds_scale)
    };
    let is_sole = |&bone: &Bone| {
        let name = skeleton.given_name(bone);
        let is_added = ["RootNode", ""].contains(&name) || name.ends_with("_scale");
        !is_added
            && skeleton.bones().filter(|&other| skeleton.given_name(other) == name).count() == 1
    };
    skeleton.bones().filter(is_joint).filter(is_sole).collect()
}

/// The height of the skin and the joints at rest. For a figure that lies flat it is a part of the length.
fn height(character: &Character) -> f32 {
    let rest = ModelPose::rest(&character.skeleton);
    let skin = character.meshes.iter().flat_map(|mesh| character.posed_positions(mesh, &rest));
    let joints = named_joints(character).into_iter().map(|bone| rest.position(bone));
    let corners = |(low, high): (Vec3, Vec3), point: Vec3| (low.min(point), high.max(point));
    let (low, high) = skin.chain(joints).fold((Vec3::MAX, Vec3::MIN), corners);
    (high.y - low.y).max(0.3 * (high - low).max_element())
}

impl Shown {
    /// The furthest that a joint is from where the clip has it, as a part of the figure's height.
    /// `name_in_file` gives what a joint is called here, if it is here.
    pub(crate) fn joint_error(
        &self,
        character: &Character,
        clip: &Clip,
        name_in_file: impl Fn(&str) -> Option<String>,
    ) -> f32 {
        let mut worst = 0.0_f32;
        for frame in 0..=(clip.seconds() * FPS).round() as usize {
            let model = posed(character, clip, frame as f32 / FPS);
            for bone in named_joints(character) {
                let Some(name) = name_in_file(character.skeleton.name(bone)) else { continue };
                let frames = self.joints.get(&name).unwrap_or_else(|| panic!("no joint {name:?}"));
                worst = worst.max(frames[frame].distance(model.position(bone)));
            }
        }
        worst / height(character)
    }

    /// The same for how far a vertex is from the nearest of the character's, at the clip's end.
    pub(crate) fn vertex_error(&self, character: &Character, clip: &Clip) -> f32 {
        assert_eq!(self.vertices.is_empty(), character.meshes.is_empty());
        let end = (clip.seconds() * FPS).round() / FPS;
        let model = posed(character, clip, end);
        let weights = character.face.morph_weights(&clip.sample_named(end));
        let mut skin = Vec::new();
        for mesh in character.meshes.iter().chain(&character.hidden_meshes) {
            let mut morphed = mesh.clone();
            morphed.positions = mesh.morphed_positions(&character.face, &weights).into_owned();
            skin.extend(character.posed_positions(&morphed, &model));
        }
        let miss =
            |vertex: &Vec3| skin.iter().map(|own| own.distance(*vertex)).fold(f32::MAX, f32::min);
        self.vertices.iter().map(miss).fold(0.0, f32::max) / height(character)
    }
}
