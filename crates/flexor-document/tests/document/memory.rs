//! Documents with no disk. These tests also run with every feature off.

use flexor::Vec3;
use flexor_document::{BakeSettings, Base, Document, MemoryFiles, ReadOptions, RigFile, Script};
use flexor_io::Asset;
use flexor_rig::{Edit, Operation};

use crate::position;

const HAND: Vec3 = Vec3::new(0.3, 1.4, 0.3);
const REACH: &str = "[[edit]]\nframe = 0\non = 'arm.L'\nkey = true\n\n\
                     [[edit]]\nframe = 30\non = 'arm.L.wrist'\nmove_to = [0.3, 1.4, 0.3]";

fn mannequin_glb() -> Vec<u8> {
    Asset::from_character(flexor_io::mannequin()).export().unwrap().to_glb().unwrap()
}

fn open(files: &MemoryFiles, name: &str) -> Result<Document, flexor_document::Error> {
    Document::open(name, &ReadOptions::default().with_files(files.clone()))
}

fn lift(document: &mut Document) {
    document.apply_script(&Script::parse("reach.toml", REACH).unwrap()).unwrap();
}

/// A GLB's JSON, with its binary chunk moved to a file that it calls `uri`.
fn split_glb(glb: &[u8], uri: &str) -> (Vec<u8>, Vec<u8>) {
    let json_end = 20 + u32::from_le_bytes(glb[12..16].try_into().unwrap()) as usize;
    let mut json: serde_json::Value = serde_json::from_slice(&glb[20..json_end]).unwrap();
    json["buffers"][0]["uri"] = uri.into();
    (json.to_string().into_bytes(), glb[json_end + 8..].to_vec())
}

#[test]
fn a_character_is_opened_edited_saved_reopened_and_exported() {
    let utf16 = "\u{feff}".encode_utf16().chain(REACH.encode_utf16()).flat_map(u16::to_le_bytes);
    let files = MemoryFiles::new()
        .with_file("cast/hero.glb", mannequin_glb())
        .with_file("reach.toml", utf16.collect::<Vec<u8>>());
    let mut document = open(&files, "cast/hero.glb").unwrap();
    let no_thumb = RigFile::parse("rig.toml", "[components.'thumb.L']\nbones = []").unwrap();
    document.apply_rig_file(&no_thumb).unwrap();
    document.apply_script(&Script::read_from(&files, "reach.toml").unwrap()).unwrap();
    document.save("shots/reach.shot").unwrap();
    document.save_rig("hero-rig.toml").unwrap();

    let text = document.shot_text("shots/reach.shot").unwrap();
    assert!(text.contains(r#"character = "../cast/hero.glb""#), "{text}");
    assert_eq!(&*files.get("shots/reach.shot").unwrap(), text.as_bytes());
    assert_eq!(&*files.get("hero-rig.toml").unwrap(), document.rig_text().unwrap().as_bytes());

    let reopened = open(&files, "shots/reach.shot").unwrap();
    assert!(!reopened.is_dirty() && reopened.rig().component("thumb.L").is_none());
    assert!(position(&reopened, "Hand.L", 30.0).abs_diff_eq(HAND, 1e-5));

    let baked = reopened.bake().unwrap();
    reopened.export(&baked, "reach.glb").unwrap();
    let bytes = reopened.to_export(&baked).unwrap().to_bytes("reach.glb").unwrap();
    assert!(*files.get("reach.glb").unwrap() == *bytes);
    let mut exported = open(&files, "reach.glb").unwrap();
    exported.set_base(Base::clip(exported.find_clip("flexor").unwrap())).unwrap();
    assert!(position(&exported, "Hand.L", 30.0).abs_diff_eq(HAND, 1e-4));
}

#[test]
fn a_shot_brings_back_its_clip_source() {
    let files = MemoryFiles::new().with_file("hero.glb", mannequin_glb());
    let mut donor = open(&files, "demo:mannequin").unwrap();
    lift(&mut donor);
    donor.export(&donor.bake().unwrap(), "clips/reach.glb").unwrap();

    let mut hero = open(&files, "hero.glb").unwrap();
    hero.fit_clip_from(&open(&files, "clips/reach.glb").unwrap(), 0).unwrap();
    hero.save("fitted.shot").unwrap();
    let reopened = open(&files, "fitted.shot").unwrap();
    assert!(reopened.clip_source().unwrap().ends_with("clips/reach.glb"));
    assert!(position(&reopened, "Hand.L", 30.0).abs_diff_eq(HAND, 1e-3));

    files.remove("clips/reach.glb");
    assert!(open(&files, "fitted.shot").unwrap_err().cause().contains("clips/reach.glb"));
}

#[test]
fn a_gltf_finds_its_buffer_only_in_its_own_folder() {
    let (beside, buffer) = split_glb(&mannequin_glb(), "hero.bin");
    let (outside, _) = split_glb(&mannequin_glb(), "../hero/hero.bin");
    let files = MemoryFiles::new()
        .with_file("hero/hero.gltf", beside)
        .with_file("hero/hero.bin", buffer.clone())
        .with_file("other/other.gltf", outside);
    let document = open(&files, "hero/hero.gltf").unwrap();
    let refusal = open(&files, "other/other.gltf").unwrap_err();
    assert!(refusal.cause().contains("outside the model's folder"), "{refusal}");

    document.export(&document.bake().unwrap(), "hero/hero.bin").unwrap_err();
    assert!(*files.get("hero/hero.bin").unwrap() == *buffer);
}

#[test]
fn text_never_replaces_a_character() {
    let files = MemoryFiles::new().with_file("hero.glb", mannequin_glb());
    let mut document = open(&files, "hero.glb").unwrap();
    document.apply(&Edit::new(0, "hips", Operation::Key)).unwrap();
    assert!(document.save("hero.glb").unwrap_err().cause().contains("would destroy"));
    assert!(document.save_rig("./hero.glb").unwrap_err().cause().contains("would destroy"));
    assert!(document.is_dirty() && *files.get("hero.glb").unwrap() == *mannequin_glb());
}

#[test]
fn a_shot_with_a_fall_is_kept_whole_with_or_without_physics() {
    let files = MemoryFiles::new();
    let mut document = open(&files, "demo:mannequin").unwrap();
    let settings = BakeSettings::default().with_seconds(0.1).with_ragdoll_from(0.0);
    document.set_bake_settings(settings.clone()).unwrap();
    document.save("fall.shot").unwrap();
    let reopened = open(&files, "fall.shot").unwrap();
    assert_eq!(*reopened.bake_settings(), settings);
    assert_eq!(reopened.shot_text("fall.shot"), document.shot_text("fall.shot"));

    match reopened.bake() {
        Ok(baked) => assert!(cfg!(feature = "physics") && baked.frames == 4),
        Err(error) => assert!(!cfg!(feature = "physics") && error.cause().contains("`physics`")),
    }
}

#[cfg(feature = "fs")]
#[test]
fn memory_gets_the_same_bytes_as_the_disk() {
    let write_all = |mut document: Document, folder: &std::path::Path| {
        lift(&mut document);
        document.save(folder.join("a.shot")).unwrap();
        document.save_rig(folder.join("a.toml")).unwrap();
        let baked = document.bake().unwrap();
        document.export(&baked, folder.join("a.glb")).unwrap();
        document.export(&baked, folder.join("a.gltf")).unwrap();
    };
    let folder = tempfile::tempdir().unwrap();
    let hero = folder.path().join("hero.glb");
    std::fs::write(&hero, mannequin_glb()).unwrap();
    write_all(Document::open(hero, &ReadOptions::default()).unwrap(), folder.path());
    let files = MemoryFiles::new().with_file("hero.glb", mannequin_glb());
    write_all(open(&files, "hero.glb").unwrap(), "".as_ref());

    for name in ["a.shot", "a.toml", "a.glb", "a.gltf"] {
        let on_disk = std::fs::read(folder.path().join(name)).unwrap();
        assert!(*files.get(name).unwrap() == *on_disk, "{name}");
    }
}
