//! Baking and inspecting packs.

use flexor::pack::Pack;
use flexor_io::{Asset, ReadOptions};

use crate::harness::Folder;

#[test]
fn a_pack_has_every_clip_that_a_glb_would_have() {
    let folder = Folder::with_hero();
    let script = "examples/mannequin.toml";
    folder.ok(&["bake", "hero.glb", "--edits", script, "--name", "Bow", "-o", "hero.flexor"]);
    let pack = Pack::from_bytes(&folder.read("hero.flexor")).unwrap();
    let names: Vec<&str> = pack.animations().iter().map(|animation| animation.name()).collect();
    assert_eq!(names, ["Walk", "Bow"]);

    let hips = pack.anatomy().hips.unwrap();
    let mut pose = pack.skeleton().rest_pose();
    let standing = pose[hips].translation.y;
    pack.animations()[0].clip().sample(0.5, &mut pose);
    assert!((standing - pose[hips].translation.y - 0.1).abs() < 1e-3);

    let report = folder.inspect(&["hero.flexor"]);
    assert_eq!(report["bones"].as_array().unwrap().len(), pack.skeleton().bone_count());
    assert_eq!(report["clips"][0]["seconds"], 1.0);
    assert_eq!(report["clips"][1]["name"], "Bow");
    let (text, _) = folder.run(0, &["inspect", "hero.flexor"]);
    assert!(
        ["2 clips", "Walk", "leg.L", "ragdoll"].iter().all(|word| text.contains(word)),
        "{text}"
    );
}

#[test]
fn a_pack_follows_the_options_that_choose_clips_and_add_a_root() {
    let folder = Folder::with_hero();
    let options =
        ["bake", "demo:mannequin", "--clip-from", "hero.glb", "--all-clips", "--only-new"];
    let options = [&options[..], &["--travel", "root", "--reduce", "2", "-o"]].concat();
    folder.ok(&[&options[..], &["set.flexor"]].concat());
    folder.ok(&[&options[..], &["set.glb"]].concat());
    let pack = Pack::from_bytes(&folder.read("set.flexor")).unwrap();
    let glb = Asset::from_bytes(&folder.read("set.glb"), &ReadOptions::default()).unwrap();
    let names: Vec<&str> = glb.character().clips.iter().map(flexor::Clip::name).collect();
    assert_eq!(names, ["Walk"]);
    assert_eq!((pack.animations().len(), pack.find("Walk")), (1, Some(0)));
    let nodes = &glb.character().skeleton;
    assert!(pack.skeleton().bones().all(|bone| pack.skeleton().parent(bone) == nodes.parent(bone)));
}

#[test]
fn a_pack_that_cannot_be_used_is_named_with_the_cause() {
    let folder = Folder::with_hero();
    folder.ok(&["bake", "hero.glb", "-o", "hero.flexor"]);
    let bytes = folder.read("hero.flexor");
    for length in [0, 5, bytes.len() / 2] {
        folder.write("cut.flexor", &bytes[..length]);
        folder.refuses(&["inspect", "cut.flexor"], &["cut.flexor", "cut short"]);
    }
    folder.refuses(&["check", "hero.flexor"], &["hero.flexor", "is a pack"]);
}

#[test]
fn a_pack_replaces_a_pack_but_no_character() {
    let folder = Folder::with_hero();
    folder.ok(&["bake", "hero.glb", "-o", "hero.flexor"]);
    let first = folder.read("hero.flexor");
    folder.ok(&["bake", "hero.glb", "-o", "hero.flexor", "--save", "hero.shot"]);
    folder.ok(&["bake", "hero.shot", "-o", "again.flexor"]);
    assert!(folder.read("hero.flexor") == first && folder.read("again.flexor") == first);

    folder.write("model.flexor", folder.read("hero.glb"));
    folder.refuses(&["bake", "model.flexor", "-o", "model.flexor"], &["model.flexor", "GLB"]);
    assert!(folder.read("model.flexor") == folder.read("hero.glb"));
}
