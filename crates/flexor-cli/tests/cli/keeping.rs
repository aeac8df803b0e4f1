//! Nothing that the user has is lost.

use std::fs;
use std::process::Stdio;

use crate::harness::Folder;

fn clip_names(folder: &Folder, file: &str) -> Vec<String> {
    let clips = folder.inspect(&[file])["clips"].clone();
    clips.as_array().unwrap().iter().map(|clip| clip["name"].as_str().unwrap().into()).collect()
}

fn assert_no_temporary_file(folder: &Folder) {
    for entry in fs::read_dir(folder.path("")).unwrap() {
        let name = entry.unwrap().file_name();
        assert!(!name.to_string_lossy().starts_with('.'), "{name:?}");
    }
}

#[test]
fn the_source_of_a_clip_is_kept_by_any_path_or_link() {
    let folder = Folder::with_hero();
    let before = folder.read("hero.glb");
    let mut names = vec!["hero.glb", "examples/../hero.glb"];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("hero.glb", folder.path("soft.glb")).unwrap();
        fs::hard_link(folder.path("hero.glb"), folder.path("hard.glb")).unwrap();
        names.extend(["soft.glb", "hard.glb"]);
    }
    for name in names.drain(..) {
        let args = ["bake", "demo:mannequin", "--clip-from", "hero.glb", "-o", name];
        folder.refuses(&args, &[name, "the clip is taken from"]);
    }
    assert!(folder.read("hero.glb") == before);
    folder.ok(&["bake", "hero.glb", "--clip-from", "hero.glb", "-o", "hero.glb"]);
    assert_eq!(clip_names(&folder, "hero.glb"), ["Walk", "flexor"]);
}

#[test]
fn no_command_replaces_a_texture_or_an_edit_script() {
    let folder = Folder::new();
    folder.ok(&["render", "demo:dog", "--size", "8x8", "-o", "skin.png"]);
    let model = r#"{"asset":{"version":"2.0"},"nodes":[{}],"images":[{"uri":"skin.png"}]}"#;
    folder.write("a.gltf", model);
    let script = "examples/wave.toml";
    let files = || [folder.read("skin.png"), folder.read(script)];
    let before = files();
    for args in [
        &["render", "a.gltf", "-o", "skin.png"][..],
        &["rig", "a.gltf", "-o", "skin.png"],
        &["bake", "a.gltf", "-o", "b.glb", "--save", "skin.png"],
        &["rig", "a.gltf", "-o", script],
        &["bake", "a.gltf", "-o", script],
        &["bake", "a.gltf", "-o", "b.glb", "--save", script],
    ] {
        folder.refuses(args, &[args[args.len() - 1], "would be lost"]);
    }
    assert!(files() == before && !folder.path("b.glb").exists());
}

#[test]
fn a_demo_that_fails_replaces_nothing() {
    let folder = Folder::new();
    folder.write("out/mannequin.glb", "earlier");
    fs::create_dir(folder.path("out/dog-stretch.gif")).unwrap();
    folder.refuses(&["demo", "-o", "out"], &["dog-stretch.gif"]);
    assert_eq!(folder.text("out/mannequin.glb"), "earlier");
}

/// The limit on a file's size lets the small model through, and stops the longer shot.
#[cfg(unix)]
#[test]
fn a_shot_that_cannot_be_written_leaves_the_model_as_it_was() {
    let folder = Folder::new();
    folder.write("a.gltf", r#"{"asset":{"version":"2.0"},"nodes":[{"name":"a"}]}"#);
    folder.write("out.glb", "earlier");
    let key =
        |frame| format!("[[edit]]\nframe = {frame}\non = 'prop'\nmove_by = [0.1, 0.2, 0.3]\n");
    folder.write("keys.toml", (0..400).map(key).collect::<String>());
    folder.write("rig.toml", "[components.prop]\nkind = 'bone'\nbones = ['a']");
    let script = "ulimit -f 8; exec \"$0\" bake a.gltf --rig rig.toml --edits keys.toml \
                  --seconds 0 -o out.glb --save out.shot";
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_flexor")]).current_dir(folder.path(""));
    let said = String::from_utf8(shell.output().unwrap().stderr).unwrap();
    assert!(said.contains("out.shot: cannot be written"), "{said}");
    assert_eq!(folder.text("out.glb"), "earlier");
    assert_no_temporary_file(&folder);
}

#[test]
fn of_bakes_in_place_at_once_each_is_refused_or_keeps_its_clip() {
    let folder = Folder::with_hero();
    let start = |name| {
        let mut command = folder.command(&["bake", "hero.glb", "--name", name, "-o", "hero.glb"]);
        (name, command.stderr(Stdio::null()).spawn().unwrap())
    };
    let mut expected = vec!["Walk"];
    for (name, mut bake) in ["A", "B", "C"].map(start) {
        expected.extend(bake.wait().unwrap().success().then_some(name));
    }
    let mut found = clip_names(&folder, "hero.glb");
    found[1..].sort();
    assert!(found == expected && found.len() > 1, "{found:?}, and not {expected:?}");
    assert_no_temporary_file(&folder);
}

#[test]
fn a_given_name_replaces_its_clip_and_the_default_takes_a_number() {
    let folder = Folder::with_hero();
    let bake = |more: &[&str]| folder.ok(&[&["bake", "hero.glb", "-o", "hero.glb"], more].concat());
    bake(&[]);
    let said = bake(&[]);
    assert!(said.contains("\"flexor-2\"") && !said.contains("warning"), "{said}");
    assert!(bake(&["--name", "Walk"]).contains("replaces the clip \"Walk\""));
    assert!(bake(&["--name", "flexor", "--save", "a.shot"]).contains("replaces the clip"));
    assert_eq!(clip_names(&folder, "hero.glb"), ["flexor-2", "Walk", "flexor"]);
    folder.ok(&["bake", "a.shot", "-o", "again.glb"]);
    assert_eq!(clip_names(&folder, "again.glb"), ["flexor-2", "Walk", "flexor"]);
}
