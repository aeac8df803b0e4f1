//! Real characters, and independent programs as judges.

use std::path::{Path, PathBuf};

use flexor::{Bone, ModelPose, Vec3};
use flexor_io::{Asset, Format, UpAxis};
use flexor_rig::Character;
use serde_json::Value;

use crate::gltf_writing::{assert_contains, awkward_character};
use crate::players::plain_scene;
use crate::samples::{bvh::Glide, fbx};
use crate::support::{node, open, posed, read, repository, split_glb, turning};

fn characters(extensions: &[&str]) -> Vec<PathBuf> {
    let list =
        |folder: &Path| folder.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path());
    // The folder `wild` is left out: it collects damaged files and bodies of any size.
    let shared = repository().join("../shared/characters");
    let folders = ["bvh", "fbx", "gltf", "omi", "vrm"].map(|folder| shared.join(folder));
    let files = folders.iter().flat_map(|folder| list(folder));
    let mut files: Vec<_> = files
        .filter(|path| extensions.iter().any(|e| path.extension() == Some(e.as_ref())))
        .collect();
    assert!(!files.is_empty(), "the characters are missing");
    files.sort();
    files
}

pub(crate) fn every_character() -> Vec<PathBuf> {
    characters(&["glb", "gltf", "vrm", "fbx", "bvh"])
}

/// Saves the asset with a clip that turns every node, and returns the path.
fn save_turning(asset: &Asset, folder: &Path, name: &str) -> String {
    let (mut export, path) = (asset.export().unwrap(), folder.join(name));
    export.add_clip(&turning(asset.character(), asset.character().skeleton.bones(), 9)).unwrap();
    std::fs::write(&path, export.to_bytes(&path).unwrap()).unwrap();
    path.to_str().unwrap().to_owned()
}

/// The longest side of the box round the joints at rest, or round the nodes if there are no joints.
fn size(character: &Character) -> f32 {
    let rest = ModelPose::rest(&character.skeleton);
    let joints = character.skins.iter().flat_map(|skin| skin.joints().iter().copied());
    let bones = joints.chain(character.skeleton.bones().filter(|_| character.skins.is_empty()));
    let points: Vec<Vec3> = bones.map(|bone| rest.position(bone)).collect();
    let corner = |pick: fn(Vec3, Vec3) -> Vec3| points.iter().copied().reduce(pick).unwrap();
    (corner(Vec3::max) - corner(Vec3::min)).max_element().max(1e-3)
}

/// Asserts that three.js, playing a clip of a file, puts each node where our `clip` does.
fn assert_plays_alike(file: &str, character: &Character, clip: usize, (rate, unit): (f32, f32)) {
    let played = node("joints.mjs", &[file, &clip.to_string(), &rate.to_string()]).remove(0);
    let frames: Vec<Vec<Vec3>> = serde_json::from_value(played["frames"].clone()).unwrap();
    let (clip, size) = (&character.clips[clip], size(character));
    let own_rate = if file.ends_with(".bvh") { clip.frame_rate().unwrap() } else { rate };
    assert_eq!(frames.len(), (clip.seconds() * own_rate).round() as usize + 1, "{file}");
    for (frame, positions) in frames.iter().enumerate() {
        let model = posed(character, clip, frame as f32 / own_rate);
        for bone in character.skeleton.bones() {
            let miss = model.position(bone).distance(positions[bone.index()] * unit) / size;
            assert!(
                miss < 1e-4,
                "{file}: {} on frame {frame}: {miss}",
                character.skeleton.name(bone)
            );
        }
    }
}

#[test]
#[ignore = "needs the shared characters"]
fn every_character_comes_back_as_it_was_read() {
    for path in every_character() {
        let source = open(&path);
        println!("{}: {:?} {:?}", path.display(), source.notes(), source.warnings());
        let glb = source.export().unwrap().to_glb().unwrap();
        let written = read(&glb);
        let (before, after) = (source.character(), written.character());
        assert_eq!(before.skeleton.rest(), &after.skeleton.rest()[..before.skeleton.bone_count()]);
        assert_eq!(
            (before.clips.len(), before.meshes.len()),
            (after.clips.len(), after.meshes.len())
        );
        if let Some(json) = source.gltf_json() {
            assert!(
                before.meshes == after.meshes
                    && before.clips == after.clips
                    && before.images == after.images
            );
            let (mut kept, written) = (json.as_object().unwrap().clone(), split_glb(&glb).0);
            kept.retain(|key, _| !["buffers", "bufferViews", "images"].contains(&key.as_str()));
            assert_contains(&written, &kept.into(), "");
        }
    }
}

#[test]
#[ignore = "needs the shared characters and npm's gltf-validator"]
fn the_validator_finds_no_error_that_the_input_lacked() {
    let folder = tempfile::tempdir().unwrap();
    let made =
        [flexor_io::mannequin(), flexor_io::dog(), awkward_character()].map(Asset::from_character);
    let made = made.into_iter().chain([
        read(fbx::arm()),
        crate::fbx_whole::with_pictures(fbx::dressed_arm()),
        read(Glide::default().text()),
    ]);
    let real = every_character().into_iter().map(|path| (open(&path), path));
    let (mut files, mut pairs) = (Vec::new(), Vec::new());
    for (index, (asset, path)) in real.chain(made.map(|asset| (asset, PathBuf::new()))).enumerate()
    {
        let input = asset.gltf_json().map(|_| files.len());
        files.extend(input.map(|_| path.to_str().unwrap().to_owned()));
        for extension in ["glb", "gltf"] {
            pairs.push((path.clone(), input, files.len()));
            files.push(save_turning(&asset, folder.path(), &format!("{index}.{extension}")));
        }
    }
    let reports = node("validate.mjs", &files.iter().map(String::as_str).collect::<Vec<_>>());
    let errors = |file: usize| -> Vec<(&Value, &Value)> {
        reports[file]["errors"]
            .as_array()
            .unwrap()
            .iter()
            .map(|e| (&e["code"], &e["pointer"]))
            .collect()
    };
    for (path, input, output) in pairs {
        let had = input.map(errors).unwrap_or_default();
        let new: Vec<_> = errors(output).into_iter().filter(|error| !had.contains(error)).collect();
        assert!(new.is_empty(), "{} as {}: {new:?}", path.display(), files[output]);
    }
}

#[test]
#[ignore = "needs the shared characters and npm's three"]
fn three_js_plays_what_we_write_as_we_do() {
    let folder = tempfile::tempdir().unwrap();
    for path in every_character() {
        let source = open(&path);
        let file = save_turning(
            &source,
            folder.path(),
            &format!("{}.glb", path.file_stem().unwrap().display()),
        );
        let mut character = source.character().clone();
        character.clips.push(turning(&character, character.skeleton.bones(), 9));
        assert_plays_alike(&file, &character, character.clips.len() - 1, (30.0, 1.0));
        if character.clips.len() > 1 {
            assert_plays_alike(
                &file,
                &character,
                0,
                (character.clips[0].frame_rate().unwrap_or(30.0), 1.0),
            );
        }
    }
}

#[test]
#[ignore = "needs the shared characters and npm's three"]
fn bvh_joints_agree_with_three_js() {
    for path in characters(&["bvh"]) {
        let (asset, text) = (open(&path), std::fs::read_to_string(&path).unwrap());
        assert_eq!((asset.format(), asset.import().up), (Format::Bvh, Some(UpAxis::Y)));
        assert!((1.3..2.0).contains(&size(asset.character())), "{}", path.display());
        // three.js adds a root's positions to its offset, so it is given a root that has none.
        let start = text.find("OFFSET").unwrap();
        let offset = text[start..].lines().next().unwrap();
        let copy = tempfile::Builder::new().suffix(".bvh").tempfile().unwrap();
        std::fs::write(&copy, text.replacen(offset, "OFFSET 0 0 0", 1)).unwrap();
        let frame_time =
            text.split("Frame Time:").nth(1).unwrap().split_whitespace().next().unwrap();
        let scale = (1.0 / frame_time.parse::<f32>().unwrap(), asset.import().unit.unwrap() as f32);
        assert_plays_alike(copy.path().to_str().unwrap(), asset.character(), 0, scale);
    }
}

/// Asserts that joints and skinned vertices, through a written file, are where ufbx evaluates them.
pub(crate) fn assert_agrees_with_ufbx(bytes: &[u8], name: &str) {
    let (scene, written) =
        (plain_scene(bytes), read(read(bytes).export().unwrap().to_glb().unwrap()));
    let (character, rate) = (written.character(), scene.settings.frames_per_second);
    let (size, mut worst) = (size(character), 0.0_f32);
    let point = |v: ufbx::Vec3| Vec3::new(v.x as f32, v.y as f32, v.z as f32);
    assert_eq!(scene.anim_stacks.len(), character.clips.len());
    for (take, clip) in scene.anim_stacks.iter().zip(&character.clips) {
        let last = ((take.time_end - take.time_begin) * rate + 1e-3) as usize;
        for frame in 0..=last {
            let options =
                ufbx::EvaluateOpts { evaluate_skinning: frame == last, ..Default::default() };
            let exact = ufbx::evaluate_scene(
                &scene,
                &take.anim,
                take.time_begin + frame as f64 / rate,
                options,
            )
            .unwrap();
            let model = posed(character, clip, (frame as f64 / rate) as f32);
            for node in exact.nodes.iter().filter(|node| !node.is_root) {
                let bone: Bone = character.skeleton.find(&node.element.name).unwrap();
                let expected =
                    point(ufbx::transform_position(&node.node_to_world, ufbx::Vec3::default()));
                worst = worst.max(model.position(bone).distance(expected) / size);
                assert!(worst < 1e-4, "{name}: {} on frame {frame}: {worst}", node.element.name);
                let Some(mesh) = node.mesh.as_ref().filter(|_| frame == last) else { continue };
                let weights =
                    character.face.morph_weights(&clip.sample_named((frame as f64 / rate) as f32));
                let posed = |mesh: &flexor_io::Mesh| {
                    let mut morphed = mesh.clone();
                    morphed.positions =
                        mesh.morphed_positions(&character.face, &weights).into_owned();
                    character.posed_positions(&morphed, &model)
                };
                let ours: Vec<Vec3> = character
                    .meshes
                    .iter()
                    .chain(&character.hidden_meshes)
                    .flat_map(posed)
                    .collect();
                for corner in (0..mesh.num_indices).step_by(mesh.num_indices.div_ceil(100)) {
                    let vertex = mesh.skinned_position[corner];
                    let vertex = point(if mesh.skinned_is_local {
                        ufbx::transform_position(&node.geometry_to_world, vertex)
                    } else {
                        vertex
                    });
                    let miss = ours
                        .iter()
                        .map(|ours| ours.distance(vertex) / size)
                        .fold(f32::MAX, f32::min);
                    assert!(
                        miss < 1e-4,
                        "{name}: corner {corner} of {}: {miss}",
                        node.element.name
                    );
                }
            }
        }
    }
    println!("{name}: joints within {worst:e} of the figure's size");
}

#[test]
#[ignore = "needs the shared characters"]
fn fbx_joints_and_vertices_agree_with_ufbx() {
    for path in characters(&["fbx"]) {
        assert_agrees_with_ufbx(
            &std::fs::read(&path).unwrap(),
            &path.file_name().unwrap().to_string_lossy(),
        );
    }
}

#[test]
#[ignore = "needs the shared characters"]
fn snapping_a_clip_stills_its_rounding_and_keeps_its_motion() {
    const TOLERANCE: f32 = 1e-3;
    let mut stilled = 0;
    for path in characters(&["glb", "gltf", "fbx"]) {
        let asset = open(&path);
        let skeleton = &asset.character().skeleton;
        let (mut before, mut after) = (0, 0);
        for clip in &asset.character().clips {
            let snapped = clip.clone().snapped_to_rest(skeleton, TOLERANCE);
            for time in (0..5).map(|step| clip.seconds() * step as f32 / 4.0) {
                let [given, found] = [clip, &snapped].map(|clip| {
                    let mut pose = skeleton.rest_pose();
                    clip.sample(time, &mut pose);
                    pose
                });
                for ((given, found), rest) in given.iter().zip(found.iter()).zip(skeleton.rest()) {
                    assert!(given.rotation.abs_diff_eq(found.rotation, 1e-6), "{path:?}");
                    let parts = [given, found, rest].map(|local| [local.translation, local.scale]);
                    for [given, found, rest] in [0, 1].map(|part| parts.map(|parts| parts[part])) {
                        assert!(given.distance(found) <= TOLERANCE * rest.length(), "{path:?}");
                        before += usize::from(given != rest);
                        after += usize::from(found != rest);
                    }
                }
            }
        }
        println!("{}: {before} values off their rest, then {after}", path.display());
        stilled += usize::from(after * 4 < before);
    }
    assert!(stilled > 0, "no file lost most of its rounding");
}
