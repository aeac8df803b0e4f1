use flexor::{Affine3A, Bone, Vec3};
use flexor_io::{Asset, Format};
use serde_json::json;

use crate::samples::gltf::Sample;
use crate::support::{assert_near, open, posed, position, read, windows_forms};

const ATTRIBUTES: &str = "/meshes/0/primitives/0/attributes";
const LIFTED: [[f32; 3]; 3] = [[0.0, 1.0, 0.0], [0.0, 2.0, 0.0], [0.0, 3.0, 0.5]];

#[track_caller]
fn assert_vertices(asset: &Asset, mesh: usize, expected: [[f32; 3]; 3]) {
    let character = asset.character();
    let model = posed(character, &character.clips[0], 1.0);
    let found = character.posed_positions(&character.meshes[mesh], &model);
    (0..3).for_each(|vertex| assert_near(found[vertex], expected[vertex], 2e-4));
}

#[test]
fn every_container_and_encoding_gives_the_same_character() {
    let arm = Sample::arm();
    let retyped = arm
        .clone()
        .with("/accessors/0/count", 3.0)
        .with("/animations/0/samplers/0/interpolation", "linear");
    let mut forms = windows_forms(&arm.text());
    forms.extend([arm.glb(), retyped.text().replace("  ", "\t").into_bytes()]);
    for form in forms {
        let asset = read(form);
        assert_near(position(&asset, "Löwer", 1.0), [0.0, 2.0, 0.0], 1e-6);
        assert_vertices(&asset, 0, LIFTED);
    }
}

#[test]
fn content_tells_the_format_and_file_names_may_be_escaped() {
    let (arm, folder) = (Sample::arm(), tempfile::tempdir().unwrap());
    let write = |name: &str, bytes: &[u8]| std::fs::write(folder.path().join(name), bytes).unwrap();
    write("bras é.bin", &arm.binary);
    write("100%25.bin", &arm.binary);
    for uri in ["bras%20%C3%A9.bin", "bras é.bin", ".\\BRAS É.BIN", "100%25.bin"] {
        write("腕.GLB", arm.text_with_uri(uri).as_bytes());
        let asset = open(folder.path().join("腕.GLB"));
        assert_eq!(asset.format(), Format::Gltf);
        assert_vertices(&asset, 0, LIFTED);
    }
    write("shot.glb", b"version = 1\n");
    assert_eq!(Format::of_file(folder.path().join("shot.glb")), Ok(None));
}

#[test]
fn sparse_accessors_patch_their_base_or_zeros() {
    let mut arm = Sample::arm();
    let (indices, values) =
        (arm.view(&[1]), arm.view([3_f32, 1.0, 0.0].map(f32::to_le_bytes).as_flattened()));
    let sparse = json!({ "count": 1, "indices": { "bufferView": indices, "componentType": 5121 }, "values": { "bufferView": values } });
    let arm = arm.with("/accessors/0/sparse", sparse);
    assert_vertices(&read(arm.glb()), 0, [LIFTED[0], [0.0, 4.0, 0.0], LIFTED[2]]);
    let zeros = read(arm.with("/accessors/0/bufferView", ()).glb());
    assert_eq!(
        zeros.character().meshes[0].positions,
        [Vec3::ZERO, Vec3::new(3.0, 1.0, 0.0), Vec3::ZERO]
    );
}

#[test]
fn quantised_and_strided_accessors_are_decoded() {
    let mut arm = Sample::arm();
    let positions = arm.accessor("VEC3", 5120, 3, &[0, 127, 0, 9, 127, 127, 0, 9, 128, 127, 0, 9]);
    let turns = [0, 0, 0, 32_767, 0, 0, 23_170, 23_170].map(i16::to_le_bytes);
    let turns = arm.accessor("VEC4", 5122, 2, turns.as_flattened());
    let arm = arm
        .with(&format!("/bufferViews/{positions}/byteStride"), 4)
        .with(&format!("/accessors/{positions}/normalized"), true)
        .with(&format!("{ATTRIBUTES}/POSITION"), positions)
        .with("/animations/0/samplers/0/output", turns);
    assert_vertices(&read(arm.glb()), 0, [LIFTED[0], LIFTED[1], [0.0, 0.0, 0.0]]);
}

#[test]
fn a_second_set_of_weights_and_a_second_skin_count() {
    let mut arm = Sample::arm();
    let joints = arm.accessor("VEC4", 5121, 3, &[2, 0, 0, 0, 0, 0, 0, 0, 200, 0, 0, 0]);
    let weights = arm.accessor("VEC4", 5121, 3, &[255, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]);
    arm.push("nodes", json!({ "mesh": 0, "skin": 1 }));
    let skins = json!([{ "joints": [2, 2, 0] }, { "joints": [0, 0, 2] }]);
    let arm = arm
        .with(&format!("{ATTRIBUTES}/JOINTS_1"), joints)
        .with(&format!("{ATTRIBUTES}/WEIGHTS_1"), weights);
    let asset = read(arm.with("/skins", skins).with("/scenes/0/nodes", json!([0, 2, 3])).glb());
    assert_eq!(asset.character().skins[0].inverse_binds(), [Affine3A::IDENTITY; 3]);
    // With no inverse binds, `Upper` takes (x, y, z) to (-y, 1 + x, z), and `Skin` leaves it.
    assert_vertices(&asset, 0, [[-0.5, 1.0, 0.0], [1.0, 1.0, 0.0], [2.0, 1.0, 0.5]]);
    assert_vertices(&asset, 1, [[-0.5, 1.0, 0.0], [-1.0, 2.0, 0.0], [-1.0, 3.0, 0.5]]);
}

#[test]
fn a_mesh_with_no_skin_follows_its_node_with_its_default_morphs() {
    let arm =
        Sample::arm().with("/nodes/2/skin", ()).with("/nodes/2/translation", json!([0, 0, 5]));
    let asset = read(arm.with("/meshes/0/weights", json!([1])).glb());
    assert_vertices(&asset, 0, [[0.0, 2.0, 5.0], [2.0, 2.0, 5.0], [4.0, 2.0, 6.0]]);
}

#[test]
fn keys_that_change_sign_go_the_short_way() {
    let mut arm = Sample::arm();
    let turns = arm.floats("VEC4", &[0., 0., 0., 1., 0., 0., -0.5, -0.75_f32.sqrt()]);
    let asset = read(arm.with("/animations/0/samplers/0/output", turns).glb());
    assert_near(position(&asset, "Löwer", 0.5), [0.75_f32.sqrt(), 1.5, 0.0], 1e-5);
}

#[test]
fn a_pointer_at_a_nodes_rotation_moves_it() {
    let target = json!({ "path": "pointer", "extensions": { "KHR_animation_pointer": { "pointer": "/nodes/0/rotation" } } });
    assert_vertices(
        &read(Sample::arm().with("/animations/0/channels/0/target", target).glb()),
        0,
        LIFTED,
    );
}

#[test]
fn both_humanoid_maps_use_the_current_names() {
    let old = json!({ "VRM": { "humanoid": { "humanBones": [
        { "bone": "leftThumbProximal", "node": 0 }, { "bone": "leftThumbIntermediate", "node": 1 }, { "bone": "jaw", "node": -1 },
    ] } } });
    let current = json!({ "VRMC_vrm": { "humanoid": { "humanBones": {
        "leftThumbMetacarpal": { "node": 0 }, "leftThumbProximal": { "node": 1 }, "jaw": { "node": 99 },
    } } } });
    for (extensions, warnings) in [(old, 0), (current, 1)] {
        let asset = read(Sample::arm().with("/extensions", extensions).glb());
        let expected = [
            ("leftThumbMetacarpal".into(), Bone::new(0)),
            ("leftThumbProximal".into(), Bone::new(1)),
        ];
        assert_eq!(
            (&asset.character().humanoid, asset.warnings().len()),
            (&expected.into(), warnings)
        );
    }
}
