//! What an FBX file has besides its skeleton and its skin.

use flexor::{ModelPose, Vec3};
use flexor_io::{Asset, MemoryFiles, ReadOptions};
use serde_json::{Value, json};

use crate::samples::fbx::dressed_arm;
use crate::support::{assert_near, assert_refused, read, split_glb};

fn png<const N: usize>(pixels: [[u8; 3]; N]) -> Vec<u8> {
    let image = image::RgbImage::from_raw(N as u32, 1, pixels.concat()).unwrap();
    let mut bytes = std::io::Cursor::new(Vec::new());
    image.write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    bytes.into_inner()
}

/// The file, with its pictures beside it.
pub(crate) fn with_pictures(text: String) -> Asset {
    let files = MemoryFiles::new()
        .with_file("arm.fbx", text.into_bytes())
        .with_file("weave.tga", png([[255, 0, 0]]))
        .with_file("normal.png", png([[128, 128, 255]]))
        .with_file("grey.png", png([[0; 3], [255; 3]]))
        .with_file("height.png", png([[9; 3]]));
    Asset::open("arm.fbx", &ReadOptions::default().with_files(files)).unwrap()
}

fn written(asset: &Asset) -> (Value, Asset) {
    let glb = asset.export().unwrap().to_glb().unwrap();
    (split_glb(&glb).0, read(glb))
}

fn node<'a>(json: &'a Value, name: &str) -> &'a Value {
    json["nodes"].as_array().unwrap().iter().find(|node| node["name"] == name).unwrap()
}

fn shown_nodes(asset: &Asset) -> Vec<&str> {
    let character = asset.character();
    character.meshes.iter().map(|mesh| character.skeleton.name(mesh.bone)).collect()
}

#[test]
fn maps_and_vertex_sets_reach_gltf() {
    let source = with_pictures(dressed_arm());
    let (json, again) = written(&source);
    let material = &json["materials"][0];
    let pixels = |info: &Value| {
        let image = &json["textures"][info["index"].as_u64().unwrap() as usize]["source"];
        let bytes = &again.character().images[image.as_u64().unwrap() as usize].bytes;
        image::load_from_memory(bytes).unwrap().to_rgba8().into_raw()
    };
    let surface = &material["pbrMetallicRoughness"];
    assert_eq!(pixels(&surface["baseColorTexture"]), [255, 0, 0, 0, 255, 0, 0, 255]);
    // Where it is shiny it is not rough.
    assert_eq!(
        pixels(&surface["metallicRoughnessTexture"]),
        [255, 255, 255, 255, 255, 0, 255, 255]
    );
    assert_eq!(pixels(&material["normalTexture"]), [128, 128, 255, 255]);
    assert_eq!(material["normalTexture"]["texCoord"], 1);
    // V from 0 to 1 goes from 0.25 to 0.75, measured from either edge.
    let placed = json!({ "offset": [0.0, 0.25], "rotation": 0.0, "scale": [2.0, 0.5] });
    assert_eq!(material["normalTexture"]["extensions"]["KHR_texture_transform"], placed);
    assert_eq!(material["alphaMode"], "MASK");
    assert_eq!(material["emissiveFactor"], json!([0.0, 1.0, 0.5]));
    assert_eq!(material["extensions"]["KHR_materials_emissive_strength"]["emissiveStrength"], 2.0);
    assert!(source.warnings().iter().any(|line| line.contains("no place for a texture of `Bump`")));

    let mesh = &json["meshes"][node(&json, "Sleeve")["mesh"].as_u64().unwrap() as usize];
    assert!(mesh["primitives"][0]["attributes"]["TEXCOORD_1"].is_u64());
    assert_eq!(again.character().meshes[0].colors[0], [1.0, 0.5, 0.25, 1.0]);
}

#[test]
fn a_transparency_with_no_map_is_blended() {
    let (json, _) =
        written(&with_pictures(dressed_arm().replace("23, \"TransparentColor\"", "99")));
    assert_eq!(json["materials"][0]["alphaMode"], "BLEND");
    assert_eq!(json["materials"][0]["pbrMetallicRoughness"]["baseColorFactor"][3], 0.25);
}

#[test]
fn custom_properties_cameras_and_lights_reach_gltf() {
    let (json, again) = written(&read(dressed_arm()));
    let extras = json!({ "hits": 42, "note": "a \"b\"", "solid": true, "tint": [0.5, 0.0, 1.0] });
    assert_eq!(node(&json, "Eye")["extras"], extras);
    let lens = &json["cameras"][0]["perspective"];
    let numbers = ["yfov", "znear", "zfar"].map(|name| lens[name].as_f64().unwrap() as f32);
    assert_near(numbers.into(), [30_f32.to_radians(), 0.2, 50.0], 1e-5);
    let light = &json["extensions"]["KHR_lights_punctual"]["lights"][0];
    assert_eq!((&light["type"], &light["intensity"]), (&json!("spot"), &json!(2.5)));
    assert_eq!(light["spot"]["outerConeAngle"], 30_f32.to_radians());

    let skeleton = &again.character().skeleton;
    let aim = |name| ModelPose::rest(skeleton).rotation(skeleton.find(name).unwrap()) * Vec3::NEG_Z;
    assert_near(aim("Eye_camera"), Vec3::X, 1e-5);
    assert_near(aim("Lamp_light"), Vec3::NEG_Y, 1e-5);
}

#[test]
fn blend_shapes_go_through_their_in_betweens() {
    let source = read(dressed_arm());
    for asset in [written(&source).1, source] {
        let character = asset.character();
        assert_eq!(character.face.settings(), [("Puff 50%", 0.5), ("Puff", 0.0)]);
        let corner_at = |time: f32| {
            let weights = character.face.morph_weights(&character.clips[0].sample_named(time));
            character.meshes[0].morphed_positions(&character.face, &weights)[0]
        };
        assert_near(character.meshes[0].positions[0], [0.1, 1.0, 0.0], 1e-6);
        assert_near(corner_at(0.0), [0.0, 1.0, 0.0], 1e-6);
        assert_near(corner_at(0.5), [0.2, 1.0, 0.0], 1e-6);
        assert_near(corner_at(0.75), [0.1, 1.0, 0.2], 1e-6);
    }
}

#[test]
fn blend_shapes_agree_with_ufbx() {
    for last in ["-30", "40", "80", "130"] {
        let text = dressed_arm().replace("a: 0,100\n", &format!("a: 0,{last}\n"));
        // With the shapes the other way round zero, a weight below it has one of its own.
        let text = if last == "-30" { text.replace("a: 50,100", "a: -50,100") } else { text };
        crate::real_files::assert_agrees_with_ufbx(text.as_bytes(), last);
    }
}

#[test]
fn hidden_meshes_and_lower_levels_stay_hidden() {
    let source = read(dressed_arm());
    for asset in [written(&source).1, source] {
        assert_eq!(shown_nodes(&asset), ["Sleeve", "Near"]);
        let character = asset.character();
        assert_eq!(character.hidden_meshes.len(), 2);
        let cuff = character.skeleton.find("Cuff").unwrap().index();
        let shows = |time| character.visible_nodes(&character.clips[0].sample_named(time))[cuff];
        assert_eq!([shows(0.0), shows(1.0)], [false, true]);
    }
    let by_name = dressed_arm().replace("\"OO\",71,70", "\"OO\",71,99");
    assert_eq!(shown_nodes(&read(&by_name)), ["Sleeve", "Near", "Far"]);
    let by_name = by_name.replace("::Near", "::Coat_LOD1").replace("::Far", "::Coat_LOD0");
    assert_eq!(shown_nodes(&read(by_name)), ["Sleeve", "Coat_LOD0"]);
}

#[test]
fn a_blend_shape_that_does_not_fit_is_refused() {
    let text = dressed_arm();
    assert_refused(
        text.replace("Indexes: *1 {\na: 0\n}\nVertices", "Indexes: *1 {\na: 9\n}\nVertices"),
        &["mesh `Sleeve`", "blend shape `Puff 50%`", "moves vertex 9, but the mesh has 4"],
    );
    assert_refused(
        text.replace("*3 {\na: 0,0,40", "*6 {\na: 0,0,40,0,0,0"),
        &["blend shape `Full`", "has 6 numbers for the offsets of 1 vertices"],
    );
}

#[test]
fn a_wholly_clear_material_takes_its_alpha_from_its_texture() {
    let text =
        dressed_arm().replace("23, \"TransparentColor\"", "99").replace("\"A\",0.75", "\"A\",1");
    let other = "Material: 90, \"Material::Plain\", \"\" {\n}\nDeformer: 22";
    let (json, _) = written(&with_pictures(text.replace("Deformer: 22", other)));
    let mut materials = json["materials"].as_array().unwrap().iter();
    let cloth = materials.find(|material| material["name"] == "Cloth").unwrap();
    assert_eq!(cloth["alphaMode"], "MASK");
    assert_eq!(cloth["pbrMetallicRoughness"]["baseColorFactor"][3], 1.0);
}
