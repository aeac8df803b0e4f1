//! Draco and meshopt.

use std::f32::consts::FRAC_PI_2;

use flexor::{Bone, ModelPose, Quat, Vec3};
use flexor_io::{Character, ErrorKind};
use meshoptimizer_rs::{Workspace, codec};
use serde_json::json;

use crate::gltf_writing::assert_contains;
use crate::samples::compressed::{DRACO, MESHOPT_EXT, MESHOPT_KHR, TUBES, sample};
use crate::samples::gltf::{Sample, data_uri};
use crate::support::{
    assert_near, assert_refused, node, open, posed, read, repository, split_glb, try_read, turning,
};

const DRACO_SETTINGS: &str = "/meshes/0/primitives/0/extensions/KHR_draco_mesh_compression";
const MESHOPT_SETTINGS: &str = "/bufferViews/0/extensions/EXT_meshopt_compression";

/// Asserts the shape, colours and motion that `samples::compressed` describes.
#[track_caller]
fn assert_is_the_tube(character: &Character) {
    let mesh = &character.meshes[0];
    assert_eq!((mesh.positions.len(), mesh.triangles.len()), (35, 48));
    let rest = character.posed_positions(mesh, &ModelPose::rest(&character.skeleton));
    let bent = character.posed_positions(mesh, &posed(character, &character.clips[0], 1.0));
    let elbow = Vec3::new(1.0, 1.0, 0.0);
    for (vertex, &point) in rest.iter().enumerate() {
        let along = (2.0 * point.x).round() / 4.0;
        let outward = point - Vec3::new(2.0 * along, 1.0, 0.0);
        assert_near(mesh.normals[vertex] * 0.25, outward, 4e-3);
        assert_near(Vec3::from_slice(&mesh.colors[vertex]), [along, 1.0 - along, 0.5], 0.02);
        let turned = elbow + Quat::from_rotation_z(FRAC_PI_2) * (point - elbow);
        assert_near(bent[vertex], point.lerp(turned, along) + Vec3::Z * 0.5, 0.01);
    }
    // Six flat sides, each 2 by 0.25.
    let area = |corners: &[u32; 3]| {
        let [a, b, c] = corners.map(|corner| rest[corner as usize]);
        (b - a).cross(c - a).length() / 2.0
    };
    assert!((mesh.triangles.iter().map(area).sum::<f32>() - 3.0).abs() < 2e-3);
}

#[test]
fn compressed_meshes_and_clips_are_read_and_written_back_compressed() {
    for glb in TUBES {
        let asset = read(glb);
        assert_eq!(asset.warnings(), [""; 0]);
        assert_is_the_tube(asset.character());

        let mut export = asset.export().unwrap();
        export.add_clip(&turning(asset.character(), [Bone::new(1)].into_iter(), 4)).unwrap();
        let written = export.to_glb().unwrap();
        assert_is_the_tube(read(&written).character());
        assert_is_the_tube(read(export.to_gltf()).character());
        let ((source, packed), (json, binary)) = (split_glb(glb), split_glb(&written));
        for key in ["meshes", "accessors", "bufferViews", "extensionsRequired"] {
            assert_contains(&json[key], &source[key], key);
        }
        assert!(binary.starts_with(packed) && binary.len() < packed.len() + 100);
    }
}

#[test]
fn a_compressed_skin_stays_in_place_under_a_new_rest_pose() {
    for glb in TUBES {
        let asset = read(glb);
        let skeleton = &asset.character().skeleton;
        let mut rest = skeleton.rest().to_vec();
        rest[skeleton.find("Lower").unwrap().index()].translation.x = 1.5;
        let mut export = asset.export().unwrap();
        export.set_rest(&asset.character().with_rest_pose(&rest).unwrap()).unwrap();
        let [before, after] = [asset, read(export.to_glb().unwrap())].map(|asset| {
            let character = asset.character();
            character.posed_positions(&character.meshes[0], &ModelPose::rest(&character.skeleton))
        });
        before.into_iter().zip(after).for_each(|(before, after)| assert_near(after, before, 1e-5));
    }
}

#[test]
fn draco_data_prevails_over_what_its_accessors_say() {
    let stale = (0..7).fold(sample(DRACO), |tube, accessor| {
        tube.with(&format!("/accessors/{accessor}/count"), 30)
    });
    for tube in [
        stale,
        sample(DRACO).with("/accessors/5/componentType", 5123),
        sample(DRACO).with("/meshes/0/primitives/0/indices", ()),
        sample(DRACO).with("/meshes/0/primitives/0/mode", 5),
    ] {
        assert_is_the_tube(read(tube.glb()).character());
    }
}

#[test]
fn mended_weights_take_the_place_of_dracos() {
    let mut tube = sample(DRACO);
    let weights: Vec<f32> = (0..35).flat_map(|_| [1.0, -0.5, 0.0, 0.0]).collect();
    let weights = tube.floats("VEC4", &weights);
    let ids = tube.json.pointer_mut(&format!("{DRACO_SETTINGS}/attributes")).unwrap();
    ids.as_object_mut().unwrap().remove("WEIGHTS_0");
    let asset = read(tube.with("/meshes/0/primitives/0/attributes/WEIGHTS_0", weights).glb());
    assert_eq!(asset.warnings().len(), 1);

    let written = asset.export().unwrap().to_glb().unwrap();
    assert!(
        split_glb(&written).0.pointer(&format!("{DRACO_SETTINGS}/attributes/JOINTS_0")).is_none()
    );
    assert_eq!(read(&written).warnings(), [""; 0]);
    let [before, after] = [asset, read(&written)].map(|asset| {
        let character = asset.character();
        character.posed_positions(&character.meshes[0], &posed(character, &character.clips[0], 1.0))
    });
    assert_eq!(before, after);
}

#[test]
fn a_meshopt_index_sequence_is_read() {
    let encoding = codec::IndexEncoding::default();
    let packed = codec::encode_index_sequence(&[2, 0, 1], encoding, &mut Workspace::default());
    let mut arm = Sample::arm();
    let view = arm.accessor("SCALAR", 5123, 3, &packed.unwrap());
    let mut settings = arm.json["bufferViews"][view].clone();
    for (key, value) in [("mode", json!("INDICES")), ("count", json!(3)), ("byteStride", json!(2))]
    {
        settings[key] = value;
    }
    arm.push("buffers", json!({ "byteLength": 6 }));
    arm.json["bufferViews"][view] = json!({ "buffer": 1, "byteLength": 6, "extensions": { "KHR_meshopt_compression": settings } });
    let asset = read(arm.with("/meshes/0/primitives/0/indices", view).glb());
    assert_eq!(asset.character().meshes[0].triangles, [[2, 0, 1]]);
}

#[test]
fn meshopt_data_in_a_later_buffer_is_found_again_in_the_output() {
    let mut tube = sample(MESHOPT_EXT);
    let length = tube.binary.len();
    tube.push("buffers", json!({ "byteLength": length, "uri": data_uri(&tube.binary) }));
    for view in tube.json["bufferViews"].as_array_mut().unwrap() {
        view["extensions"]["EXT_meshopt_compression"]["buffer"] = 2.into();
    }
    tube.binary.fill(0);
    assert_is_the_tube(read(read(tube.glb()).export().unwrap().to_glb().unwrap()).character());
}

#[test]
fn damaged_compressed_data_is_named() {
    let meshopt = |key: &str, value: serde_json::Value| {
        sample(MESHOPT_EXT).with(&format!("{MESHOPT_SETTINGS}/{key}"), value).glb()
    };
    let place = "bufferViews[0].extensions.EXT_meshopt_compression";
    assert_refused(meshopt("byteLength", json!(60)), &[place, "damaged"]);
    assert_refused(meshopt("byteOffset", json!(1)), &[place, "damaged"]);
    assert_refused(meshopt("byteOffset", json!(1 << 20)), &[place, "do not fit"]);
    assert_refused(meshopt("count", json!(36)), &[place, "36 elements"]);
    assert_refused(meshopt("mode", json!("ZIP")), &[place, "mode", "ATTRIBUTES"]);
    assert_refused(meshopt("filter", json!("BLUR")), &[place, "filter", "OCTAHEDRAL"]);

    let draco = |pointer: &str, value: u32| sample(DRACO).with(pointer, value).glb();
    let place = "`Sleeve`: meshes[0].primitives[0].extensions.KHR_draco_mesh_compression";
    assert_refused(draco("/bufferViews/2/byteLength", 300), &[place, "damaged"]);
    assert_refused(draco(&format!("{DRACO_SETTINGS}/bufferView"), 0), &[place, "damaged"]);
    let normals = format!("{DRACO_SETTINGS}/attributes/NORMAL");
    assert_refused(draco(&normals, 9), &[place, "NORMAL", "no attribute"]);
    assert_refused(draco(&normals, 2), &["`Sleeve`", "3 numbers where 2"]);
}

#[test]
fn a_small_file_cannot_claim_much_memory() {
    let huge = sample(MESHOPT_KHR)
        .with("/bufferViews/0/byteLength", 1 << 30)
        .with("/bufferViews/0/extensions/KHR_meshopt_compression/count", 1 << 27);
    // After its header of 11 bytes, a sequential stream gives its triangles and vertices as varints.
    let mut many = sample(TUBES[1]);
    let start = many.json["bufferViews"][2]["byteOffset"].as_u64().unwrap() as usize;
    many.binary[start + 11..][..8]
        .copy_from_slice(&[0xFF, 0xFF, 0xFF, 0x7F, 0xFF, 0xFF, 0xFF, 0x7F]);
    for (glb, kinds) in [
        (huge.glb(), &[ErrorKind::TooLarge][..]),
        (many.glb(), &[ErrorKind::TooLarge, ErrorKind::Invalid]),
    ] {
        let used = allocation_counter::measure(|| {
            assert!(kinds.contains(&try_read(&glb).unwrap_err().kind()));
        });
        assert!(used.bytes_max < 1 << 20, "{}", used.bytes_max);
    }
}

#[test]
fn a_webp_texture_is_taken_where_there_is_no_other() {
    let webp = json!({ "extensions": { "EXT_texture_webp": { "source": 1 } } });
    let mut both = webp.clone();
    both["source"] = 0.into();
    let material =
        |index| json!({ "pbrMetallicRoughness": { "baseColorTexture": { "index": index } } });
    let arm = Sample::arm()
        .with("/images", json!([{ "bufferView": 0 }, { "bufferView": 1 }]))
        .with("/textures", json!([webp, both]))
        .with("/materials", json!([material(0), material(1)]));
    let asset = read(arm.glb());
    let images: Vec<_> = asset.character().materials.iter().map(|one| one.image).collect();
    assert_eq!(images, [Some(1), Some(0)]);
}

#[test]
#[ignore = "needs the shared characters, and npm's gltfpack and glTF-Transform"]
fn real_characters_decode_as_the_reference_decoders_have_them() {
    let folder = tempfile::tempdir().unwrap();
    let in_folder = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    let shared = |name: &str| {
        repository().join("../shared/characters").join(name).to_str().unwrap().to_owned()
    };
    let mut files = ["flat-fox-draco", "robot-draco", "robot-meshopt"]
        .map(|name| shared(&format!("wild/{name}.glb")))
        .to_vec();
    for method in ["draco", "draco-sequential", "meshopt-ext", "meshopt-khr"] {
        files.push(in_folder(&format!("{method}.glb")));
        node("compress.mjs", &[method, &shared("gltf/Fox.glb"), &files[files.len() - 1]]);
    }
    for file in files {
        // What we write is what the reference decodes, so this checks the output too.
        let (ours, written, plain) = (open(&file), in_folder("out.glb"), in_folder("plain.glb"));
        let mut export = ours.export().unwrap();
        export.add_clip(&turning(ours.character(), [Bone::new(0)].into_iter(), 4)).unwrap();
        export.save(&written).unwrap();
        node("compress.mjs", &["plain", &written, &plain]);
        let theirs = open(&plain);
        let (ours, theirs) = (ours.character(), theirs.character());
        assert!(!ours.meshes.is_empty() && ours.meshes == theirs.meshes, "{file}");
        for (clip, expected) in ours.clips.iter().zip(&theirs.clips) {
            let [found, expected] = [(ours, clip), (theirs, expected)]
                .map(|(character, clip)| posed(character, clip, 0.4 * clip.seconds()));
            let size =
                ours.skeleton.bones().map(|bone| found.position(bone).length()).fold(0.0, f32::max);
            for bone in ours.skeleton.bones() {
                assert_near(found.position(bone), expected.position(bone), 1e-4 * size);
            }
        }
        let reports = node("validate.mjs", &[&file, &written]);
        assert_eq!(reports[0]["errors"], reports[1]["errors"], "{file}");
    }
}
