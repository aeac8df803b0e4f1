//! What stays as it was on the way into FBX and back.

use flexor::{Interpolation, Quat};
use flexor_io::Asset;
use image::ImageFormat;
use serde_json::{Value, json};

use crate::samples::fbx::arm;
use crate::samples::gltf::{Sample, data_uri, picture};
use crate::support::{assert_near, position, read, split_glb};

/// The file, and the warnings that came with it.
fn as_fbx(asset: &Asset) -> (Vec<u8>, String) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("x.fbx");
    let warnings = asset.export().unwrap().save_with_warnings(&path).unwrap();
    (std::fs::read(path).unwrap(), warnings.join("\n"))
}

fn as_json(asset: &Asset) -> Value {
    split_glb(&asset.export().unwrap().to_glb().unwrap()).0
}

fn unconverted(fbx: &[u8]) -> ufbx::SceneRoot {
    ufbx::load_memory(fbx, Default::default()).unwrap()
}

/// Asserts a joint's `TransformLink`, as four columns.
#[track_caller]
fn assert_link(fbx: &[u8], joint: &str, expected: [f64; 12]) {
    let scene = unconverted(fbx);
    let mut clusters = scene.skin_clusters.iter();
    let cluster = clusters.find(|one| one.bone_node.as_ref().unwrap().element.name == joint);
    let m = &cluster.unwrap().bind_to_world;
    let link = [m.m00, m.m10, m.m20, m.m01, m.m11, m.m21, m.m02, m.m12, m.m22, m.m03, m.m13, m.m23];
    assert!(link.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-3), "{joint}: {link:?}");
}

fn unturned(x: f64, y: f64) -> [f64; 12] {
    [1., 0., 0., 0., 1., 0., 0., 0., 1., x, y, 0.]
}

/// The arm under a joint with no weights. The inverse binds of `Löwer` and of that have these scales.
fn arm_bound_with(lower: f32, top: f32) -> Asset {
    let mut arm = Sample::arm();
    let bind = |s: f32, x: f32, y: f32| {
        [s, 0., 0., 0., 0., s, 0., 0., 0., 0., s, 0., -x * s, -y * s, 0., 1.]
    };
    let binds =
        arm.floats("MAT4", &[bind(1., 0., 1.), bind(lower, 1., 1.), bind(top, 0., 0.)].concat());
    arm.push("nodes", json!({ "name": "Top", "children": [0] }));
    let skin = json!({ "joints": [0, 1, 3], "inverseBindMatrices": binds });
    read(arm.with("/skins/0", skin).with("/scenes/0/nodes", json!([3, 2])).glb())
}

#[test]
fn a_joint_with_no_weights_is_bound_as_its_neighbours_are() {
    let (fbx, said) = as_fbx(&arm_bound_with(1.0, 100.0));
    assert_link(&fbx, "Top", unturned(0.0, 0.0));
    assert_link(&fbx, "Upper", unturned(0.0, 100.0));
    assert_link(&fbx, "Löwer", unturned(100.0, 100.0));
    assert!(!said.contains("Blender drops"), "{said}");
    let said = as_fbx(&arm_bound_with(2.0, 1.0)).1;
    assert!(said.contains("misplace the skin at \"Löwer\""), "{said}");
}

#[test]
fn an_fbx_source_keeps_its_bind_pose() {
    // The whole arm was bound 30 to one side of where it rests.
    let link = |matrix: &str| format!("TransformLink: *16 {{\na: {matrix}");
    let at_origin = link("1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1");
    let source = arm()
        .replacen(&at_origin, &link("0,1,0,0,-1,0,0,0,0,0,1,0,30,100,0,1"), 1)
        .replace(&at_origin, &link("1,0,0,0,0,1,0,0,0,0,1,0,30,0,0,1"));
    let sign = "CoordAxisSign\", \"int\", \"Integer\", \"\",";
    for source in [source.replace(&format!("{sign}1"), &format!("{sign}-1")), source] {
        let fbx = as_fbx(&read(source)).0;
        assert_link(&fbx, "Upper", [0., 1., 0., -1., 0., 0., 0., 0., 1., 30., 100., 0.]);
        assert_link(&fbx, "Spare12", unturned(30.0, 0.0));
    }
}

fn textured_arm(uri: &str) -> Sample {
    let mut arm = Sample::arm();
    let uvs = arm.accessor("VEC2", 5126, 3, &[0; 24]);
    let surface = json!({ "baseColorTexture": { "index": 0 }, "metallicFactor": 0.75,
        "baseColorFactor": [1, 0.25, 0.5, 1] });
    let material = json!({ "name": "Cloth", "pbrMetallicRoughness": surface, "doubleSided": true,
        "emissiveTexture": { "index": 0 }, "emissiveFactor": [0, 0.5, 0],
        "alphaMode": "MASK", "alphaCutoff": 0.2 });
    arm.with("/images", json!([{ "uri": uri }]))
        .with("/samplers", json!([{ "wrapS": 33648, "magFilter": 9728 }]))
        .with("/textures", json!([{ "source": 0, "sampler": 0 }]))
        .with("/materials", json!([material]))
        .with("/meshes/0/primitives/0/material", 0)
        .with("/meshes/0/primitives/0/attributes/TEXCOORD_0", uvs)
}

#[test]
fn a_texture_index_of_minus_one_is_no_texture() {
    let source = textured_arm(&data_uri(&picture(ImageFormat::Png)))
        .with("/materials/0/normalTexture", json!({ "index": -1 }));
    let material = &as_json(&read(as_fbx(&read(source.glb())).0))["materials"][0];
    assert!(material["emissiveTexture"].is_object());
    assert!(material["normalTexture"].is_null(), "{material}");
}

#[test]
fn tints_metal_and_a_lights_range_come_back_and_the_rest_is_named() {
    let lights = json!({ "lights": [{ "type": "point", "range": 3 }] });
    let source = textured_arm(&data_uri(&picture(ImageFormat::Png)))
        .with("/extensions", json!({ "KHR_lights_punctual": lights }))
        .with("/nodes/1/extensions", json!({ "KHR_lights_punctual": { "light": 0 } }))
        .with("/scenes/0/extras", json!({ "level": 1 }))
        .with("/asset/copyright", "Someone");
    let (fbx, said) = as_fbx(&read(source.glb()));
    let json = as_json(&read(fbx));
    let surface = &json["materials"][0]["pbrMetallicRoughness"];
    assert_eq!(surface["baseColorFactor"], json!([1.0, 0.25, 0.5, 1.0]));
    assert_eq!(surface["metallicFactor"], 0.75);
    assert_eq!(json["materials"][0]["emissiveFactor"], json!([0.0, 0.5, 0.0]));
    assert_eq!(json["extensions"]["KHR_lights_punctual"]["lights"][0]["range"], 3.0);
    for words in ["tints", "double-sided", "cutoff", "mirrored", "nearest", "scenes", "copyright"] {
        assert!(said.contains(words), "{words}: {said}");
    }
}

#[test]
fn a_texture_that_is_not_on_this_disk_is_still_named() {
    let base_file = |asset: &Asset| {
        let scene = unconverted(&as_fbx(asset).0);
        let material = &scene.materials[0];
        assert!(material.element.props.find_prop("missingTextures").is_none());
        material.fbx.diffuse_color.texture.as_ref().unwrap().relative_filename.to_string()
    };
    let (source, path) = (read(arm()), "..\\maps\\weave.tga");
    let missing = &as_json(&source)["materials"][0]["extras"]["missingTextures"];
    assert_eq!(missing["DiffuseColor"]["file"], path);
    assert_eq!(base_file(&source), path);
    assert_eq!(base_file(&read(source.export().unwrap().to_glb().unwrap())), path);
    assert_eq!(base_file(&read(textured_arm("maps/a%20b.png").glb())), "maps/a b.png");
}

#[test]
fn stepped_keys_are_read_as_steps() {
    let constant = read(arm().replace("KeyAttrFlags: *1 {\na: 4", "KeyAttrFlags: *1 {\na: 2"));
    assert_near(position(&constant, "Löwer", 0.999), [0.0, 1.5, 0.0], 1e-5);
    assert_near(position(&constant, "Löwer", 1.0), [0.5, 1.0, 0.0], 1e-5);

    // Of the turn and the morph, one steps while the other goes on smoothly.
    for stepped in [0, 1] {
        let pointer = format!("/animations/0/samplers/{stepped}/interpolation");
        let back = read(as_fbx(&read(Sample::arm().with(&pointer, "STEP").glb())).0);
        let clip = &back.character().clips[0];
        let turn = clip.tracks().iter().find_map(|track| track.rotation.as_ref()).unwrap();
        let weight = clip.named_curves().values().next().unwrap();
        let mut expected = [Interpolation::Linear; 2];
        expected[stepped] = Interpolation::Step;
        assert_eq!([turn.interpolation(), weight.interpolation()], expected);
        let quarters = |time| turn.sample(time).angle_between(Quat::IDENTITY).to_degrees() / 90.0;
        let done = |time| [quarters(time), weight.sample(time)];
        assert!(done(0.99)[stepped] < 1e-3 && (done(0.99)[1 - stepped] - 0.99).abs() < 1e-3);
        assert!(done(1.0).iter().all(|part| (part - 1.0).abs() < 1e-3));
    }
}

#[test]
fn a_joint_keeps_a_name_that_another_node_shares() {
    let mut arm = Sample::arm().with("/nodes/2/name", "Upper_2");
    arm.push("nodes", json!({ "name": "Upper", "children": [0, 2] }));
    let scene = unconverted(&as_fbx(&read(arm.with("/scenes/0/nodes", json!([3])).glb())).0);
    assert!(scene.find_node("Upper").unwrap().bone.is_some());
    assert!(scene.find_node("Upper_2").unwrap().mesh.is_some());
    assert_eq!(scene.find_node("Upper_3").unwrap().children.len(), 2);
}
