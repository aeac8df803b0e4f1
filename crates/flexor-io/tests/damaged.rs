use flexor::Vec3;
use flexor_io::{Asset, ErrorKind, ReadOptions, limits};
use serde_json::{Value, json};

use crate::samples::gltf::Sample;
use crate::support::{assert_near, assert_refused, posed, read, try_read};

const POINTER: &str = "version https://git-lfs.github.com/spec/v1\noid sha256:0123\nsize 99\n";

#[track_caller]
fn assert_change_refused(pointer: &str, value: impl Into<Value>, words: &[&str]) {
    assert_refused(Sample::arm().with(pointer, value).glb(), words);
}

#[test]
fn what_is_no_model_is_named_for_what_it_is() {
    assert_refused("", &["is empty"]);
    assert_refused("\u{FEFF} \r\n", &["is empty"]);
    assert_refused(POINTER, &["Git LFS pointer"]);
    assert_refused("<html>", &["is not a glTF, VRM, FBX or BVH"]);
    assert_refused("{}", &["not glTF"]);
    assert_change_refused("/asset/version", "1.0", &["glTF 1.0"]);
}

#[test]
fn a_file_cut_off_anywhere_is_refused() {
    for whole in [Sample::arm().glb(), Sample::arm().text().into_bytes()] {
        for length in 2..whole.len() {
            let message = try_read(&whole[..length]).unwrap_err().to_string();
            assert!(message.contains("cut off"), "{length}: {message}");
        }
    }
}

#[test]
fn a_buffer_file_that_is_missing_short_or_a_pointer_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let model = folder.path().join("arm.gltf");
    std::fs::write(&model, Sample::arm().text_with_uri("arm.bin")).unwrap();
    let message = || Asset::open(&model, &ReadOptions::default()).unwrap_err().to_string();
    assert!(message().ends_with("arm.gltf: buffers[0] `arm.bin`: is missing"));
    for (content, cause) in [("short", "cut off"), (POINTER, "Git LFS pointer")] {
        std::fs::write(folder.path().join("arm.bin"), content).unwrap();
        assert!(message().contains(cause) && message().contains("arm.bin"));
    }
}

#[test]
fn cycles_and_indices_out_of_range_are_refused() {
    assert_change_refused("/nodes/1/children", json!([0]), &["cycle", "Löwer"]);
    assert_change_refused("/nodes/1/children", json!([1]), &["nodes[1].children[0]", "cycle"]);
    let indices = [
        ("/nodes/0/children/0", "nodes[0].children[0]"),
        ("/nodes/2/mesh", "nodes[2].mesh"),
        ("/nodes/2/camera", "nodes[2].camera"),
        ("/skins/0/skeleton", "skins[0].skeleton"),
        ("/nodes/2/skin", "nodes[2].skin"),
        ("/skins/0/joints/1", "skins[0].joints[1]"),
        ("/scenes/0/nodes/0", "scenes[0].nodes[0]"),
        ("/accessors/0/bufferView", "accessors[0].bufferView"),
        ("/bufferViews/0/buffer", "bufferViews[0].buffer"),
        ("/meshes/0/primitives/0/material", "primitives[0].material"),
        ("/meshes/0/primitives/0/attributes/TANGENT", "attributes.TANGENT"),
        ("/meshes/0/primitives/0/targets/0/POSITION", "targets[0].POSITION"),
        ("/animations/0/channels/0/sampler", "channels[0].sampler"),
        ("/animations/0/channels/1/target/node", "channels[1].target.node"),
        ("/animations/0/samplers/1/output", "samplers[1].output"),
    ];
    for (pointer, place) in indices {
        assert_change_refused(pointer, 99, &[place, "99 is out of range"]);
    }
    assert_change_refused("/textures", json!([{ "source": 0 }]), &["textures[0].source"]);
    let material = json!([{ "normalTexture": { "index": 0 } }]);
    assert_change_refused("/materials", material, &["materials[0].normalTexture.index"]);
    assert!(try_read(Sample::arm().with("/skins/0/skeleton", -1).glb()).is_ok());
    assert_change_refused("/skins/0/joints", json!([0]), &["joint 1 of vertex 1 is out of range"]);
}

#[test]
fn counts_larger_than_their_data_are_refused() {
    for count in [4, 1 << 40, u64::MAX] {
        assert_change_refused(
            "/accessors/0/count",
            count,
            &["accessors[0]", "larger than its buffer"],
        );
    }
    assert_change_refused("/bufferViews/0/byteOffset", u64::MAX, &["bufferViews[0]", "do not fit"]);
    assert_change_refused("/accessors/3/count", 1, &["skins[0]", "inverse binds"]);
    assert_change_refused("/accessors/5/count", 1, &["samplers[0]", "expected 2, found 1"]);
}

#[test]
fn numbers_that_are_not_finite_are_refused() {
    let marked = Sample::arm().with("/nodes/1/translation/0", 12_345).text();
    for word in ["NaN", "nan", "-Infinity", "null", "1e39", "\"NaN\""] {
        assert_refused(marked.replace("12345", word), &["finite"]);
    }
    assert_refused(marked.replace("12345", "1,5"), &["nodes[1].translation", "decimal comma"]);
    assert_change_refused("/nodes/0/rotation", json!([0, 0, 0, 0]), &["Upper", "length 0"]);
    for (view, place) in [(0, "POSITION"), (3, "inverse bind"), (4, "time"), (5, "samplers[0]")] {
        let mut arm = Sample::arm();
        let offset = arm.json["bufferViews"][view]["byteOffset"].as_u64().unwrap() as usize;
        arm.binary[offset..][..4].copy_from_slice(&f32::NAN.to_le_bytes());
        assert_refused(arm.glb(), &[place, "finite"]);
    }
}

/// Where the first mesh's vertices are after a second of the first clip.
fn skinned(asset: &Asset) -> Vec<Vec3> {
    let character = asset.character();
    character.posed_positions(&character.meshes[0], &posed(character, &character.clips[0], 1.0))
}

#[test]
fn bad_skin_weights_are_mended_with_a_warning_and_written_sound() {
    for bad in [f32::NAN, f32::INFINITY, -1.0] {
        let mut arm = Sample::arm();
        let offset = arm.json["bufferViews"][2]["byteOffset"].as_u64().unwrap() as usize;
        arm.binary[offset + 32..][..16].copy_from_slice(&bad.to_le_bytes().repeat(4));
        let asset = read(arm.glb());
        let [warning] = asset.warnings() else { panic!("{:?}", asset.warnings()) };
        assert!(warning.contains("Sleeve") && warning.ends_with("on vertex 2"), "{warning}");
        assert_near(skinned(&asset)[2], [0.0, 3.0, 0.5], 1e-5);

        let written = asset.export().unwrap().to_glb().unwrap();
        let again = read(&written);
        assert_eq!((again.warnings().len(), skinned(&again)), (0, skinned(&asset)));
        let json = again.gltf_json().unwrap();
        assert_ne!(json["accessors"][2]["bufferView"], 2, "an accessor still has the bad numbers");
    }
}

#[test]
fn bad_skin_weights_of_an_fbx_are_mended_too() {
    let sound = crate::samples::fbx::arm();
    for bad in ["nan", "-nan(ind)", "1.#INF", "inf", "1e39", "-1"] {
        let asset = read(sound.replace("a: 2,1,1", &format!("a: 2,1,{bad}")));
        let named = |line: &String| line.contains("`Sleeve`") && line.ends_with("on vertex 2");
        assert!(asset.warnings().iter().any(named), "{bad}: {:?}", asset.warnings());
        assert!(skinned(&asset).iter().all(|vertex| vertex.is_finite()));
        assert!(asset.export().is_ok());
    }
}

#[test]
fn limits_are_checked_before_anything_large_is_allocated() {
    let zeros =
        Sample::arm().with("/accessors/0/bufferView", ()).with("/accessors/0/count", 1 << 30).glb();
    let folder = tempfile::tempdir().unwrap();
    let huge = folder.path().join("huge.glb");
    std::fs::File::create(&huge).unwrap().set_len(limits::FILE_BYTES + 1).unwrap();
    let used = allocation_counter::measure(|| {
        assert_eq!(try_read(&zeros).unwrap_err().kind(), ErrorKind::TooLarge);
        assert_eq!(
            Asset::open(&huge, &ReadOptions::default()).unwrap_err().kind(),
            ErrorKind::TooLarge
        );
    });
    assert!(used.bytes_max < 1 << 20, "{used:?}");
    // An hour of a capture at 120 fps, and ten minutes of a character with fingers and hair.
    assert!(limits::check_output(432_001, 41).is_ok() && limits::check_output(72_001, 249).is_ok());
    assert!(
        limits::check_output(90_000, 200).is_ok() && limits::check_output(90_001, 200).is_err()
    );
    assert!(
        limits::check_output(limits::FRAMES + 1, 1).is_err()
            && limits::check_output(usize::MAX, 9).is_err()
    );
}

#[test]
fn the_deepest_allowed_hierarchy_is_read_and_one_more_is_not() {
    let chain = |depth: usize| {
        let nodes: Vec<Value> =
            (1..depth).map(|next| json!({ "children": [next] })).chain([json!({})]).collect();
        json!({ "asset": { "version": "2.0" }, "nodes": nodes }).to_string()
    };
    assert!(try_read(chain(limits::DEPTH)).is_ok());
    assert_refused(chain(limits::DEPTH + 1), &["4097 levels", "limit of 4096"]);
    assert_refused(chain(limits::NODES + 1), &["65536 nodes", "limit of 65535"]);
}
