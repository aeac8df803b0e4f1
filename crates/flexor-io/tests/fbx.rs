use flexor_io::{Asset, ImportSettings, ReadOptions, UpAxis};
use image::ImageFormat;

use crate::samples::fbx::{arm, vector};
use crate::samples::gltf::picture;
use crate::support::{assert_near, assert_refused, open, posed, position, read, windows_forms};

/// The sample with pre-rotation turned on, as it must be to count.
fn rotated_arm() -> String {
    arm().replace(
        "P: \"PreRotation\"",
        "P: \"RotationActive\", \"bool\", \"\", \"\",1\nP: \"PreRotation\"",
    )
}

fn through_glb(asset: &Asset) -> Asset {
    read(asset.export().unwrap().to_glb().unwrap())
}

#[test]
fn a_take_starts_at_zero_in_metres_with_its_pre_rotation() {
    let source = read(rotated_arm());
    for asset in [through_glb(&source), source] {
        let clip = &asset.character().clips[0];
        assert_eq!((clip.name(), clip.seconds(), clip.frame_rate()), ("Drop", 1.0, Some(24.0)));
        let side = 0.5 * std::f32::consts::FRAC_1_SQRT_2;
        assert_near(position(&asset, "Löwer", 0.0), [0.0, 1.5, 0.0], 1e-5);
        assert_near(position(&asset, "Löwer", 0.5), [side, 1.0 + side, 0.0], 1e-5);
        assert_near(position(&asset, "Löwer", 1.0), [0.5, 1.0, 0.0], 1e-5);
    }
}

#[test]
fn a_pivot_stays_where_it_is() {
    let offset = vector("Lcl Translation", "0,100,0");
    let asset = read(
        rotated_arm().replace(&offset, &format!("{offset}\n{}", vector("RotationPivot", "50,0,0"))),
    );
    for time in [0.0, 0.5, 1.0] {
        assert_near(position(&asset, "Löwer", time), [0.5, 1.0, 0.0], 1e-5);
    }
}

#[test]
fn a_take_that_waits_for_its_first_key_keeps_that_key_late() {
    let early = crate::samples::fbx::arm().replace(r#""",46186158000"#, r#""",23093079000"#);
    let asset = read(early);
    let clip = &asset.character().clips[0];
    let times = clip.tracks()[0].rotation.as_ref().unwrap().times();
    assert_eq!((times[0], clip.seconds()), (0.5, 1.5));
}

#[test]
fn skins_keep_five_weights_and_unweighted_vertices() {
    let source = read(rotated_arm());
    for asset in [through_glb(&source), source] {
        let character = asset.character();
        let mesh = &character.meshes[0];
        let vertex = |at: [f32; 3]| {
            mesh.positions.iter().position(|p| p.distance(at.into()) < 1e-5).unwrap()
        };
        let influences = mesh.influences.as_ref().unwrap();
        let weights = influences.vertices().nth(vertex([0.0, 1.0, 0.0])).unwrap().1;
        assert!(weights[..5].iter().all(|weight| (weight - 0.2).abs() < 1e-6), "{weights:?}");
        let moved = character.posed_positions(mesh, &posed(character, &character.clips[0], 1.0));
        assert_near(moved[vertex([0.1, 1.5, 0.0])], [0.5, 0.9, 0.0], 1e-5);
        assert_near(moved[vertex([0.0, 1.5, 0.0])], [0.0, 1.5, 0.0], 1e-5);
        assert_eq!(
            (mesh.triangles.len(), mesh.uvs[vertex([0.1, 1.5, 0.0])].to_array()),
            (2, [1.0, 0.25])
        );
        assert_eq!(character.materials[mesh.material.unwrap()].color, [0.25, 0.5, 1.0, 1.0]);
    }
}

#[test]
fn black_does_not_show_from_under_a_missing_texture() {
    let color = |text: &str| read(text).character().materials[0].color;
    let black = arm().replace("0.25,0.5,1", "0,0,0");
    assert_eq!(color(&black), [1.0; 4]);
    assert_eq!(color(&black.replace("\"OP\",24,23", "\"OP\",24,99")), [0.0, 0.0, 0.0, 1.0]);
}

#[test]
fn the_header_can_be_overridden() {
    let declared = read(rotated_arm()).import().clone();
    assert_eq!((declared.unit, declared.up), (Some(0.01), Some(UpAxis::Y)));
    let mut import = ImportSettings::default();
    (import.unit, import.up) = (Some(0.1), Some(UpAxis::Z));
    let options = ReadOptions::default().with_import(import);
    let asset = Asset::from_bytes(rotated_arm().as_bytes(), &options).unwrap();
    assert_near(position(&asset, "Löwer", 1.0), [5.0, 0.0, -10.0], 1e-4);
}

#[test]
fn a_texture_is_a_warning_until_it_is_beside_the_model_or_allowed() {
    let top = tempfile::tempdir().unwrap();
    let place = |path: &str, bytes: &[u8]| {
        let path = top.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).map(|()| path).unwrap()
    };
    let model = place("model/arm.fbx", arm().as_bytes());
    let color = |asset: &Asset| {
        let written = through_glb(asset);
        let image = &written.character().images[written.character().materials[0].image?];
        Some(image::load_from_memory(&image.bytes).unwrap().to_rgb8().get_pixel(0, 0).0)
    };
    assert!(
        open(&model).warnings().iter().any(|warning| warning.contains("weave.tga`: is missing"))
    );
    place("maps/weave.tga", &picture(ImageFormat::Tga));
    assert!(open(&model).warnings().iter().any(|warning| warning.contains("allow outside files")));
    assert_eq!(color(&open(&model)), None);
    let allowed = Asset::open(&model, &ReadOptions::default().with_outside_files(true)).unwrap();
    assert_eq!(color(&allowed), Some([255, 0, 0]));
    place("model/Textures/WEAVE.tga", &picture(ImageFormat::Tga));
    assert_eq!(color(&open(&model)), Some([255, 0, 0]));
}

#[test]
fn text_as_windows_saves_it_gives_the_same_character() {
    for form in windows_forms(&arm()) {
        assert_eq!(read(form).character().skeleton, read(arm()).character().skeleton);
    }
}

#[test]
fn damage_is_refused() {
    let text = arm();
    assert_refused(&text[..text.len() - 40], &["cut off"]);
    assert_refused(text.replace("50,0,0", "1e300,0,0"), &["Löwer", "not finite"]);
    let line = text.lines().position(|line| line.contains("50,0,0")).unwrap() + 1;
    assert_refused(text.replace("50,0,0", "nan,0,0"), &[&format!("line {line}"), "not finite"]);
    assert_refused(text.replace("0,1,2,-4", "0,1,77,-4"), &["index is out of range"]);
    assert_refused(text.replace("\"OO\",10,0", "\"OO\",10,11"), &["cycle"]);
    assert_refused(text.replace("\"\",92372316000", "\"\",92372316000000000"), &["Drop", "limit"]);
    assert_refused(b"Kaydara FBX Binary  \0\x1a\0\xe8\x1c\0\0\x10", &["cut off"]);
}

#[test]
fn every_way_of_inheriting_scale_agrees_with_ufbx() {
    let (upper, lower) =
        (vector("Lcl Translation", "0,100,0"), vector("Lcl Translation", "50,0,0"));
    for mode in 0..3 {
        for (scale, animated) in [("2,2,2", false), ("1,2,3", false), ("2,2,2", true)] {
            let inherit = format!("P: \"InheritType\", \"enum\", \"\", \"\",{mode}");
            let mut text = rotated_arm()
                .replace(&upper, &format!("{upper}\n{}", vector("Lcl Scaling", scale)))
                .replace(
                    &lower,
                    &format!("{lower}\n{inherit}\n{}", vector("Lcl Rotation", "10,20,30")),
                )
                .replace(
                    "Spare12\", \"LimbNode\" {\nProperties70: {",
                    &format!("Hand\", \"LimbNode\" {{\nProperties70: {{\n{lower}\n{inherit}"),
                )
                .replace("\"OO\",12,0", "\"OO\",12,11");
            if animated {
                text = text
                    .replace("10, \"Lcl Rotation\"", "10, \"Lcl Scaling\"")
                    .replace("a: 0,-90", "a: 1,3")
                    .replace("d|Z", "d|X");
                text = text.replace("R\", \"\" {", "S\", \"\" {\nProperties70: {\nP: \"d|Y\", \"Number\", \"\", \"A\",2\nP: \"d|Z\", \"Number\", \"\", \"A\",2\n}");
            }
            crate::real_files::assert_agrees_with_ufbx(
                text.as_bytes(),
                &format!("mode {mode}, scale {scale}, {animated}"),
            );
        }
    }
}
