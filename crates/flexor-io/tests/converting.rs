//! Writing FBX and BVH.

use flexor::{Bone, Clip, Curve, Interpolation, Quat, Skeleton, Track, Transform, Vec3};
use flexor_io::{Asset, Format, ImportSettings, MemoryFiles, ReadOptions, UpAxis};
use flexor_rig::Character;
use image::ImageFormat;
use serde_json::json;

use crate::gltf_writing::awkward_character;
use crate::players::{Shown, by_blender, by_three_js, by_ufbx, named_joints, plain_scene};
use crate::real_files::every_character;
use crate::samples::bvh::Glide;
use crate::samples::fbx::{arm, vector};
use crate::samples::gltf::{Sample, data_uri, picture};
use crate::support::{assert_near, open, posed, position, read};

/// A third of a second in which every joint turns about an axis of its own, the first two also slide,
/// and every morph target comes half in.
fn writhing(character: &Character) -> Clip {
    let skeleton = &character.skeleton;
    let times: Vec<f32> = (0..=10_u8).map(|frame| f32::from(frame) / 30.0).collect();
    let joints = named_joints(character);
    let joints = skeleton.order().iter().filter(|bone| joints.contains(bone));
    let rest_pose = flexor::ModelPose::rest(skeleton);
    let track = |(count, &bone): (usize, &Bone)| {
        let rest = skeleton.rest()[bone.index()];
        let axis = Vec3::new((count as f32).sin(), 0.6, (count as f32).cos());
        let turns = times.iter().map(|time| rest.rotation * Quat::from_scaled_axis(axis * *time));
        let turns = Curve::new(Interpolation::Linear, times.clone(), turns.collect()).unwrap();
        let scale = skeleton.parent(bone).map_or(1.0, |parent| rest_pose[parent].x_axis.length());
        let places = times.iter().map(|time| rest.translation + axis * 0.1 * *time / scale);
        let mut track = Track::new(bone).with_rotation(turns);
        if count < 2 {
            track.translation =
                Curve::new(Interpolation::Linear, times.clone(), places.collect()).ok();
        }
        track
    };
    let half = Curve::new(Interpolation::Linear, [0.0, times[10]], vec![0.0, 0.5]).unwrap();
    let morphs = character.face.morphs.iter().map(|morph| (morph.name.clone(), half.clone()));
    let clip = Clip::new("writhing", joints.enumerate().map(track).collect());
    clip.with_frame_rate(30.0).with_named_curves(morphs)
}

fn written(asset: &Asset, clip: &Clip, name: &str) -> Vec<u8> {
    let mut export = asset.export().unwrap();
    export.add_clip(clip).unwrap();
    export.to_bytes(name).unwrap()
}

fn warnings(asset: &Asset, clip: &Clip, name: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let mut export = asset.export().unwrap();
    export.add_clip(clip).unwrap();
    export.save_with_warnings(folder.path().join(name)).unwrap().join("\n")
}

fn same_name(name: &str) -> Option<String> {
    Some(name.to_owned())
}

/// What is whitespace in a name is `_` in BVH. An end site of a capture has no name there.
fn bvh_name(asset: &Asset) -> impl Fn(&str) -> Option<String> + use<> {
    let is_capture = asset.format() == Format::Bvh;
    move |name| {
        (!(is_capture && name.ends_with("_end"))).then(|| name.replace(char::is_whitespace, "_"))
    }
}

/// The arm under a node that is turned and in centimetres, with a texture and a rest weight.
fn dressed_arm() -> Asset {
    let mut arm = Sample::face();
    let uvs = [0_f32, 0., 1., 0., 1., 0.25].map(f32::to_le_bytes);
    let uvs = arm.accessor("VEC2", 5126, 3, uvs.as_flattened());
    let holder = json!({ "name": "Holder", "children": [0, 2], "scale": [0.01, 0.01, 0.01],
        "rotation": [0.6, 0, 0, 0.8], "extras": { "team": 3, "PreRotation": "no", "tags": ["a"] } });
    arm.push("nodes", holder);
    let map = json!({ "index": 0, "extensions": { "KHR_texture_transform": { "scale": [2, 2] } } });
    let surface = json!({ "baseColorTexture": map, "metallicRoughnessTexture": map });
    let material = json!({ "name": "Cloth", "pbrMetallicRoughness": surface, "normalTexture": map,
        "emissiveFactor": [0.5, 0, 0] });
    let arm = arm
        .with("/scenes/0/nodes", json!([3]))
        .with(
            "/images",
            json!([{ "name": "../weave", "uri": data_uri(&picture(ImageFormat::Png)) }]),
        )
        .with("/textures", json!([{ "source": 0 }]))
        .with("/materials", json!([material]))
        .with("/meshes/0/weights", json!([0, 0.25]))
        .with("/meshes/0/primitives/0/material", 0)
        .with("/meshes/0/primitives/0/attributes/TEXCOORD_0", uvs);
    read(arm.glb())
}

/// Text FBX files in other units, with Z up, left-handed, and with a scale that is not passed on.
fn fbx_samples() -> Vec<String> {
    let plain = arm().replace("P: \"PreRotation\"", "P: \"RotationActive\", \"bool\", \"\", \"\",1\nP: \"RotationOrder\", \"enum\", \"\", \"\",4\nP: \"PreRotation\"");
    let set = |text: &str, name: &str, from: i32, to: i32| {
        let setting = |value| format!("\"{name}\", \"int\", \"Integer\", \"\",{value}");
        assert!(text.contains(&setting(from)));
        text.replace(&setting(from), &setting(to))
    };
    let z_up = set(&set(&set(&plain, "UpAxis", 1, 2), "FrontAxis", 2, 1), "FrontAxisSign", 1, -1);
    let upper = vector("Lcl Translation", "0,100,0");
    let lower = vector("Lcl Translation", "50,0,0");
    let unscaled_child = plain
        .replace(&upper, &format!("{upper}\n{}", vector("Lcl Scaling", "2,1,3")))
        .replace(&lower, &format!("{lower}\nP: \"InheritType\", \"enum\", \"\", \"\",2"));
    let inches = z_up.replace("\"Number\", \"\",1", "\"Number\", \"\",2.54");
    vec![set(&plain, "CoordAxisSign", 1, -1), inches, unscaled_child, plain]
}

#[test]
fn ufbx_shows_joints_and_skin_where_the_clip_has_them() {
    let made = [flexor_io::mannequin(), flexor_io::dog()].map(Asset::from_character);
    let read_in = fbx_samples().into_iter().chain([Glide::default().text()]).map(read);
    for (index, asset) in made.into_iter().chain(read_in).chain([dressed_arm()]).enumerate() {
        let (character, clip) = (asset.character(), writhing(asset.character()));
        let shown = by_ufbx(&written(&asset, &clip, "x.fbx"));
        let errors =
            [shown.joint_error(character, &clip, same_name), shown.vertex_error(character, &clip)];
        // A child that turns under an uneven scale, which it does not take, would need shear to undo that.
        let has_shear = character.skeleton.find("Upper_scale").is_some();
        assert_eq!(warnings(&asset, &clip, "x.fbx").contains("shear"), has_shear, "sample {index}");
        assert!(errors[0] < 1e-5 && (errors[1] < 1e-5 || has_shear), "sample {index}: {errors:?}");
    }
}

#[test]
fn skins_that_break_every_rule_deform_alike_in_fbx() {
    let character = awkward_character();
    let asset = Asset::from_character(character.clone());
    let shown = by_ufbx(&asset.export().unwrap().to_bytes("x.fbx").unwrap());
    assert!(shown.vertex_error(&character, &character.clips[0]) < 1e-5);
}

/// Asserts that two FBX files have the same unit, axes and nodes, each where the other has it.
fn assert_same_skeleton(source: &[u8], output: &[u8], name: &str) {
    let [before, after] =
        [source, output].map(|bytes| ufbx::load_memory(bytes, Default::default()).unwrap());
    let header = |scene: &ufbx::Scene| {
        let axes = scene.settings.axes;
        (scene.settings.unit_meters as f32, axes.right, axes.up, axes.front)
    };
    assert_eq!(header(&before), header(&after), "{name}");
    let nodes = |scene: &ufbx::Scene| {
        let described = |node: &ufbx::Node| {
            let parent = node.parent.as_ref().map(|parent| parent.element.name.to_string());
            let m = &node.node_to_world;
            let axes = [m.m00, m.m10, m.m20, m.m01, m.m11, m.m21, m.m02, m.m12, m.m22];
            (
                (node.element.name.to_string(), parent, node.bone.is_some()),
                axes,
                [m.m03, m.m13, m.m23],
            )
        };
        let mut nodes: Vec<_> = (&scene.nodes).into_iter().map(described).collect();
        nodes.sort_by(|a, b| a.0.cmp(&b.0));
        nodes
    };
    let (before, after) = (nodes(&before), nodes(&after));
    assert_eq!(before.len(), after.len(), "{name}");
    let largest =
        |numbers: &[f64]| numbers.iter().fold(0.0_f64, |most, number| most.max(number.abs()));
    let size = before.iter().map(|node| largest(&node.2)).fold(1e-3, f64::max);
    for (before, after) in before.iter().zip(&after) {
        assert_eq!(before.0, after.0, "{name}");
        let is_near = |a: &[f64], b: &[f64], size: f64| {
            a.iter().zip(b).all(|(a, b)| (a - b).abs() < 2e-5 * size)
        };
        let is_alike =
            is_near(&before.1, &after.1, largest(&before.1)) && is_near(&before.2, &after.2, size);
        assert!(is_alike, "{name}: {before:?} became {after:?}");
    }
}

#[test]
fn an_fbx_source_keeps_its_unit_axes_and_nodes_even_if_it_was_read_with_others() {
    let overridden = ImportSettings::default().with_unit(0.1).with_up(UpAxis::X);
    for (index, source) in fbx_samples().iter().enumerate() {
        for import in [ImportSettings::default(), overridden.clone()] {
            let asset =
                Asset::from_bytes(source.as_bytes(), &ReadOptions::default().with_import(import))
                    .unwrap();
            let output = asset.export().unwrap().to_bytes("x.fbx").unwrap();
            assert_same_skeleton(source.as_bytes(), &output, &format!("sample {index}"));
        }
    }
}

#[test]
fn motion_of_the_added_root_goes_to_the_nodes_below_it() {
    let asset = read(arm());
    let root = asset.character().skeleton.find("RootNode").unwrap();
    let walk = Curve::new(Interpolation::Linear, [0.0, 1.0], vec![Vec3::ZERO, Vec3::Z]).unwrap();
    let output = read(written(
        &asset,
        &Clip::new("walk", vec![Track::new(root).with_translation(walk)]),
        "x.fbx",
    ));
    assert_eq!(output.character().skeleton.bone_count(), asset.character().skeleton.bone_count());
    assert_near(position(&output, "Löwer", 0.5), [0.0, 1.5, 0.5], 1e-5);
}

#[test]
fn fbx_has_materials_pictures_shapes_and_extras_and_names_what_it_lacks() {
    let asset = dressed_arm();
    let clip = writhing(asset.character());
    let scene = plain_scene(&written(&asset, &clip, "x.fbx"));
    let material = &scene.materials[0];
    assert_eq!((&*material.element.name, material.pbr.emission_color.value_vec4.x), ("Cloth", 0.5));
    for map in [&material.pbr.base_color, &material.pbr.normal_map] {
        let texture = map.texture.as_ref().unwrap();
        assert_eq!(*texture.content, *picture(ImageFormat::Png));
        assert_eq!(&*texture.relative_filename, "___weave_0.png");
    }
    let uv = scene.meshes[0].vertex_uv[2];
    assert_eq!([uv.x, uv.y], [2.0, 0.5]);
    let shapes: Vec<_> =
        scene.blend_channels.iter().map(|one| (&*one.element.name, one.weight)).collect();
    assert_eq!(shapes, [("Wide", 0.0), ("Shut", 0.25)]);
    let takes: Vec<_> = scene.anim_stacks.iter().map(|take| &*take.element.name).collect();
    assert_eq!(takes, ["Lift", "writhing"]);
    let holder = &scene.find_node("Holder").unwrap().element.props;
    assert_eq!(holder.find_prop("team").unwrap().value_int, 3);
    assert_eq!(&*holder.find_prop("user_PreRotation").unwrap().value_str, "no");
    assert_eq!(&*holder.find_prop("tags").unwrap().value_str, "[\"a\"]");
    assert!(
        warnings(&asset, &clip, "x.fbx")
            .contains("roughness or occlusion map, and leaves out those of \"Cloth\"")
    );
    let said = warnings(&asset, &clip, "x.bvh");
    assert!(["no mesh", "\"Lift\"", "\"Shut\""].iter().all(|words| said.contains(words)), "{said}");
}

#[test]
fn a_stepped_key_holds_until_its_frame_in_fbx() {
    let asset = read(Sample::arm().with("/animations/0/samplers/0/interpolation", "STEP").glb());
    let scene = plain_scene(&asset.export().unwrap().to_bytes("x.fbx").unwrap());
    let angle_at = |time| {
        let upper = scene.find_node("Upper").unwrap();
        2.0 * ufbx::evaluate_transform(&scene.anim_stacks[0].anim, upper, time)
            .rotation
            .z
            .asin()
            .to_degrees()
    };
    assert!(angle_at(0.999).abs() < 1e-4 && (angle_at(1.0) - 90.0).abs() < 1e-4);
}

#[test]
fn bvh_is_read_back_as_it_was_written() {
    let made = [flexor_io::mannequin(), flexor_io::dog()].map(Asset::from_character);
    for asset in made.into_iter().chain([read(arm()), dressed_arm()]) {
        let (character, clip) = (asset.character(), writhing(asset.character()));
        let import = ImportSettings::default().with_unit(1.0).with_up(UpAxis::Y);
        let options = ReadOptions::default().with_import(import);
        let back = Asset::from_bytes(&written(&asset, &clip, "x.bvh"), &options).unwrap();
        for (bone, time) in
            named_joints(character).into_iter().flat_map(|bone| [(bone, 0.0), (bone, 0.3)])
        {
            let expected = posed(character, &clip, time).position(bone);
            assert_near(position(&back, character.skeleton.name(bone), time), expected, 1e-5);
        }
    }
}

#[test]
fn a_capture_keeps_its_unit_joints_and_motion() {
    let source = read(Glide::default().text());
    let back = read(source.export().unwrap().to_bytes("x.bvh").unwrap());
    let skeleton = &source.character().skeleton;
    assert_eq!(
        (back.import().unit, back.character().skeleton.bone_count()),
        (source.import().unit, skeleton.bone_count())
    );
    for name in skeleton.bones().map(|bone| skeleton.name(bone)) {
        assert_near(
            position(&back, &name.replace(' ', "_"), 0.2),
            position(&source, name, 0.2),
            1e-5,
        );
    }
}

const HOSTILE_NAMES: [&str; 6] =
    ["two words", "two_words", "\"quoted\"", "a\r\n}\nMOTION", "End Site {", "nul\0\u{1}Model"];

fn hostile_character() -> Asset {
    let parents: Vec<_> = (0..HOSTILE_NAMES.len()).map(|bone| bone.checked_sub(1)).collect();
    let skeleton =
        Skeleton::named(&parents, &[Transform::at(Vec3::Y * 0.3); 6], &HOSTILE_NAMES).unwrap();
    Asset::from_character(Character::new(skeleton))
}

#[test]
fn names_stay_names_whatever_they_hold() {
    let asset = hostile_character();
    let clip = writhing(asset.character()).with_name("a \"take\"\n");
    let names_in = |file: &str| {
        let back = read(written(&asset, &clip, file));
        let skeleton = &back.character().skeleton;
        let names: Vec<_> = skeleton.bones().map(|bone| skeleton.name(bone).to_owned()).collect();
        (names, back.character().clips[0].name().to_owned())
    };
    let (in_fbx, take) = names_in("x.fbx");
    assert_eq!(
        (&in_fbx[1..6], &*in_fbx[6], &*take),
        (&HOSTILE_NAMES.map(str::to_owned)[..5], "nul__Model", clip.name())
    );
    let in_bvh = [
        "two_words",
        "two_words_2",
        "\"quoted\"",
        "a____MOTION",
        "End_Site__",
        "nul__Model",
        "nul__Model_end",
    ];
    assert_eq!(names_in("x.bvh").0, in_bvh);
    let said = warnings(&asset, &clip, "x.bvh");
    assert!(said.contains("\"two words\"") && !said.contains(char::is_control), "{said}");
}

#[test]
fn a_name_that_would_mislead_or_lose_the_source_is_refused() {
    let files = MemoryFiles::new().with_file("arm.fbx", Sample::arm().glb());
    let export = Asset::open("arm.fbx", &ReadOptions::default().with_files(files))
        .unwrap()
        .export()
        .unwrap();
    for (name, words) in
        [("x.vrm", "no VRM"), ("x.vrma", "rig"), ("arm.fbx", "own file"), ("x.obj", ".fbx")]
    {
        let message = export.save(name).unwrap_err().to_string();
        assert!(message.contains(name) && message.contains(words), "{message}");
    }
}

#[test]
fn takes_that_are_too_long_to_sample_are_refused_at_once() {
    let character = flexor_io::dog();
    let long = Clip::new("long", Vec::new()).lasting(1e4);
    let many = (0..100).fold(character.clone(), |character, _| character.with_clip(long.clone()));
    let endless = character.with_clip(long.lasting(1e30));
    for (character, name) in [(many, "x.fbx"), (endless.clone(), "x.fbx"), (endless, "x.bvh")] {
        let error = Asset::from_character(character).export().unwrap().to_bytes(name).unwrap_err();
        assert_eq!(error.kind(), flexor_io::ErrorKind::TooLarge);
    }
}

/// Every real character that has named joints, and the made ones.
fn real_assets() -> Vec<(String, Asset)> {
    let files =
        every_character().into_iter().filter(|path| !path.parent().unwrap().ends_with("omi"));
    let real = files.map(|path| (path.file_name().unwrap().display().to_string(), open(path)));
    let made =
        [("mannequin", Asset::from_character(flexor_io::mannequin())), ("arm", dressed_arm())];
    let all = real.chain(made.map(|(name, asset)| (name.to_owned(), asset)));
    all.filter(|(_, asset)| {
        !(asset.character().skins.is_empty() || named_joints(asset.character()).is_empty())
    })
    .collect()
}

/// Writes each with a new clip in both formats, and asserts that `play` shows them as we do.
fn assert_real_characters_play(play: fn(&[&str]) -> Vec<Shown>, formats: &[&str]) {
    let folder = tempfile::tempdir().unwrap();
    let assets = real_assets();
    let mut faults = Vec::new();
    for &format in formats {
        let paths: Vec<_> = assets
            .iter()
            .map(|(name, _)| format!("{}/{name}.{format}", folder.path().display()))
            .collect();
        for ((_, asset), path) in assets.iter().zip(&paths) {
            let mut export = asset.export().unwrap();
            // One of its own clips is enough to show that the new one is told from them.
            (1..asset.character().clips.len()).for_each(|_| export.remove_clip(1));
            export.add_clip(&writhing(asset.character())).unwrap();
            export.save(path).unwrap();
        }
        for ((name, asset), mut shown) in
            assets.iter().zip(play(&paths.iter().map(String::as_str).collect::<Vec<_>>()))
        {
            let (character, clip) = (asset.character(), writhing(asset.character()));
            let errors = if format == "bvh" {
                let unit =
                    asset.import().unit.filter(|_| asset.format() == Format::Bvh).unwrap_or(1.0);
                shown.joints.values_mut().flatten().for_each(|point| *point *= unit as f32);
                [shown.joint_error(character, &clip, bvh_name(asset)), 0.0]
            } else {
                let has_picture =
                    character.materials.iter().any(|material| material.image.is_some());
                assert!(shown.textures > 0 || !has_picture, "{name} has no picture");
                assert_eq!(shown.shapes.len(), character.face.morphs.len(), "{name}");
                [
                    shown.joint_error(character, &clip, same_name),
                    shown.vertex_error(character, &clip),
                ]
            };
            println!(
                "{name} as {format}: joints within {:e}, skin within {:e}",
                errors[0], errors[1]
            );
            faults.extend(
                (errors[0] > 1e-4 || errors[1] > 1e-4)
                    .then(|| format!("{name} as {format}: {errors:?}")),
            );
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
#[ignore = "needs the shared characters"]
fn real_characters_play_in_ufbx() {
    let play =
        |files: &[&str]| files.iter().map(|file| by_ufbx(&std::fs::read(file).unwrap())).collect();
    assert_real_characters_play(play, &["fbx"]);
}

#[test]
#[ignore = "needs the shared characters and npm's three"]
fn real_characters_play_in_three_js() {
    assert_real_characters_play(by_three_js, &["fbx", "bvh"]);
}

#[test]
#[ignore = "needs the shared characters and Blender's bpy"]
fn real_characters_play_in_blender() {
    assert_real_characters_play(by_blender, &["fbx", "bvh"]);
}

#[test]
#[ignore = "needs the shared characters"]
fn real_fbx_files_keep_their_skeletons_and_real_clips_their_motion() {
    for path in every_character() {
        let (asset, name) = (open(&path), path.display().to_string());
        let output = asset.export().unwrap().to_bytes("x.fbx").unwrap();
        if asset.format() == Format::Fbx {
            assert_same_skeleton(&std::fs::read(&path).unwrap(), &output, &name);
        }
        let character = asset.character();
        let is_on_our_frames =
            |clip: &&Clip| clip.frame_rate().is_some_and(|rate| rate % 30.0 == 0.0);
        if let Some(clip) = character.clips.last().filter(is_on_our_frames) {
            let error = by_ufbx(&output).joint_error(character, clip, same_name);
            assert!(error < 1e-4, "{name}: {error}");
        }
    }
}

#[test]
fn levels_of_detail_cameras_and_custom_properties_come_back_through_fbx() {
    let added = r#"Objects: {
Model: 60, "Model::Levels", "LodGroup" {
}
NodeAttribute: 61, "NodeAttribute::", "LodGroup" {
}
Model: 62, "Model::Coarse", "Mesh" {
}
Model: 63, "Model::Eye", "Camera" {
Properties70: {
P: "Lcl Rotation", "Lcl Rotation", "", "A",10,20,30
P: "role", "KString", "", "U", "main"
}
}
NodeAttribute: 64, "NodeAttribute::", "Camera" {
}
"#;
    let links = [(60, 0), (61, 60), (20, 60), (62, 60), (21, 62), (63, 0), (64, 63)];
    let links = links.map(|(part, owner)| format!("C: \"OO\",{part},{owner}\n")).concat();
    let source = arm().replace("Objects: {\n", added).replace("C: \"OO\",20,0\n", &links);
    let output = read(&source).export_reduced(1e-3).unwrap().to_bytes("x.fbx").unwrap();
    assert_same_skeleton(source.as_bytes(), &output, "levels");
    let scene = plain_scene(&output);
    assert!(scene.lod_groups.len() == 1 && scene.nodes.iter().all(|node| node.visible));
    let eye = scene.find_node("Eye").unwrap();
    assert!(eye.camera.is_some());
    assert_eq!(&*eye.element.props.find_prop("role").unwrap().value_str, "main");
    assert_eq!(read(output).character().hidden_meshes.len(), 1);
}
