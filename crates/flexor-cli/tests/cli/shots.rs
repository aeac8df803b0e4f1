use std::fs;

use serde_json::json;

use crate::commands::REACH;
use crate::harness::Folder;

#[test]
fn a_shot_bakes_to_the_same_bytes_wherever_it_is_moved_and_whatever_it_is_called() {
    let folder = Folder::with_hero();
    folder.write("première/héros.glb", folder.read("hero.glb"));
    folder.write(
        "rig.toml",
        "components.'arm.R'.mix = 'fk-on-ik'\nrest.'Shin.L'.position = [0.1, 0.5, 0.03]",
    );
    fs::create_dir(folder.path("première/shots")).unwrap();
    let options = "--clip Walk --repeat 3 --fps 50 --seconds 2.5 --name Hello --rig rig.toml \
        --edits examples/mannequin.toml -o first.glb --save première/shots/a.shot";
    folder.ok(&["bake", "première/héros.glb"]
        .into_iter()
        .chain(options.split(' '))
        .collect::<Vec<_>>());
    assert!(folder.text("première/shots/a.shot").contains("character = \"../héros.glb\""));

    fs::rename(folder.path("première"), folder.path("moved")).unwrap();
    fs::copy(folder.path("moved/shots/a.shot"), folder.path("moved/shots/a.GLB")).unwrap();
    folder.ok(&["bake", "moved/shots/a.GLB", "-o", "second.glb", "--save", "moved/shots/b.shot"]);
    assert!(folder.read("first.glb") == folder.read("second.glb"));
    assert_eq!(folder.text("moved/shots/a.shot"), folder.text("moved/shots/b.shot"));
}

#[test]
fn a_script_in_two_parts_through_a_shot_is_the_script_whole() {
    let folder = Folder::new();
    let more = "[[edit]]\nframe = 6\non = 'hips'\nmove_by = [0, -0.1, 0]\n[[edit]]\nframe = 6\non = 'arm.L'\nspace = 'world'";
    folder.write("reach.toml", REACH);
    folder.write("more.toml", more);
    folder.ok(&[
        "bake",
        "demo:mannequin",
        "--edits",
        "reach.toml",
        "--edits",
        "more.toml",
        "-o",
        "whole.glb",
    ]);
    folder.ok(&[
        "bake",
        "demo:mannequin",
        "--edits",
        "reach.toml",
        "-o",
        "parts.glb",
        "--save",
        "a.shot",
    ]);
    folder.ok(&["bake", "a.shot", "--edits", "more.toml", "-o", "parts.glb", "--save", "a.shot"]);
    assert!(folder.read("whole.glb") == folder.read("parts.glb"));

    folder.write("more.toml", format!("fps = 24\n{more}"));
    folder.refuses(&["inspect", "a.shot", "--edits", "more.toml"], &["more.toml:1", "24", "30"]);
}

#[test]
fn a_shot_that_is_newer_cut_off_or_without_its_character_is_refused() {
    let folder = Folder::with_hero();
    folder.write("reach.toml", REACH);
    folder.write("secret.txt", "not for the output");
    folder.ok(&[
        "bake",
        "hero.glb",
        "--clip",
        "Walk",
        "--edits",
        "reach.toml",
        "-o",
        "out.glb",
        "--save",
        "a.shot",
    ]);
    let shot = folder.text("a.shot");
    for (from, to, words) in [
        ("version = 2", "version = 7\nunheard_of = 1", &["b.shot:2", "version 7", "newer"][..]),
        ("[end]", "", &["b.shot", "cut off"]),
        ("hero.glb", "gone.glb", &["b.shot:3", "gone.glb"]),
        ("hero.glb", "secret.txt", &["b.shot:3", "is not a glTF"]),
        ("hero.glb", "b.shot", &["b.shot:3", "is not a glTF"]),
        ("\"Walk\"", "\"Run\"", &["b.shot", "Run", "Walk"]),
        ("[base]", "allow_outside_files = true\n[base]", &["unknown key"]),
    ] {
        folder.write("b.shot", shot.replace(from, to));
        folder.refuses(&["inspect", "b.shot"], words);
    }
}

#[test]
fn a_shot_does_not_remember_leave_to_read_outside_its_characters_folder() {
    let folder = Folder::new();
    folder.write("outside.bin", [0; 4]);
    let buffers = json!([{ "uri": "../outside.bin", "byteLength": 4 }]);
    folder.write(
        "model/a.gltf",
        json!({ "asset": { "version": "2.0" }, "nodes": [{}], "buffers": buffers }).to_string(),
    );
    folder.ok(&[
        "bake",
        "model/a.gltf",
        "--allow-outside-files",
        "-o",
        "out.glb",
        "--save",
        "a.shot",
    ]);
    folder.refuses(&["bake", "a.shot", "-o", "out.glb"], &["outside.bin", "--allow-outside-files"]);
    folder.ok(&["bake", "a.shot", "--allow-outside-files", "-o", "out.glb"]);
}
