//! `--all-clips`, `--only-new`, and shots of several clips.

use serde_json::Value;

use crate::harness::{Folder, Played, shared, validator_errors};

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

fn names(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|clip| clip["name"].as_str().unwrap()).collect()
}

/// The hero, and `clips/` with two clips at different rates. In `Slide` the left foot glides 4 cm.
fn with_clips() -> Folder {
    let folder = Folder::with_hero();
    folder.write("clips/README.md", "Clips.");
    folder.write("clips/textures/skin.png", b"\x89PNG");
    let slide = "fps = 60\nedit = [
        { frame = 0, on = 'hips', move_by = [0, -0.05, 0] },
        { frame = 0, on = 'leg.L', key = true, ease = 'linear' },
        { frame = 60, on = 'leg.L.ankle', move_by = [0, 0, 0.04] },
    ]";
    folder.write("slide.toml", slide);
    folder
        .ok(&words("bake demo:mannequin --edits slide.toml --name mixamo.com -o clips/Slide.glb"));
    folder.write("clips/pack.glb", folder.read("hero.glb"));
    folder
}

const BAKE_ALL: &str = "bake hero.glb --clip-from clips --all-clips --lock-feet --only-new";

#[test]
fn each_clip_of_a_folder_is_what_it_would_be_alone_on_any_number_of_threads() {
    let folder = with_clips();
    let line = format!("{BAKE_ALL} -o clips/moves.glb --save clips/moves.shot");
    let said = folder.ok(&words(&line));
    let last: Vec<_> = said.lines().rev().take(2).collect();
    assert!(last[1].starts_with("Slide: 61 frames at 60 fps; no faults"), "{said}");
    assert!(last[0].starts_with("Walk: 25 frames at 24 fps; "), "{said}");
    assert_eq!(names(&folder.inspect(&["clips/moves.glb"])["clips"]), ["Slide", "Walk"]);

    folder.ok(&words("bake hero.glb --clip-from clips/pack.glb --lock-feet -o alone.glb"));
    let [in_set, alone] =
        ["clips/moves.glb", "alone.glb"].map(|file| Played::by_flexor(&folder.path(file), 24.0));
    assert_eq!(in_set.frames, alone.frames);

    // The output and the shot now lie in the folder.
    let first = folder.read("clips/moves.glb");
    for threads in ["1", "5"] {
        let mut command = folder.command(&words(&line));
        assert!(command.env("RAYON_NUM_THREADS", threads).output().unwrap().status.success());
        assert!(folder.read("clips/moves.glb") == first);
    }
    folder.ok(&words("bake clips/moves.shot -o again.glb"));
    assert!(folder.read("again.glb") == first);
}

#[test]
fn a_bad_file_is_named_and_the_rest_are_written() {
    let folder = with_clips();
    folder.write("clips/empty.fbx", "");
    folder.refuses(&words(&format!("{BAKE_ALL} -o moves.glb")), &["left out", "empty.fbx"]);
    assert_eq!(names(&folder.inspect(&["moves.glb"])["clips"]), ["Slide", "Walk"]);
}

#[test]
fn mistakes_are_refused_before_anything_is_written() {
    let folder = with_clips();
    folder.refuses(&words("bake hero.glb --clip-from clips -o o.glb"), &["--all-clips"]);
    folder.refuses(&words("bake hero.glb --clip-from clps --all-clips -o o.glb"), &["clps"]);
    folder.refuses(&words("bake demo:dog --all-clips -o o.glb"), &["no clip that moves"]);
    folder.refuses(&words("bake demo:dog --clip-from clips --all-clips -o o.glb"), &["pack.glb"]);
    let over_a_source = "bake demo:dog --clip-from clips --all-clips -o clips/pack.glb";
    folder.refuses(&words(over_a_source), &["would be lost"]);
    folder.run(2, &words("bake hero.glb --clip-from hero.glb --clip-from hero.glb -o o.glb"));
    folder.run(2, &words("bake hero.glb --all-clips --name Run -o o.glb"));
    assert!(!folder.path("o.glb").exists());
}

#[test]
fn check_inspect_and_render_take_a_whole_set() {
    let folder = with_clips();
    let all = words("hero.glb --clip-from clips/Slide.glb --clip-from clips/pack.glb --all-clips");
    let faults = folder.faults(1, &all);
    assert!(faults.iter().any(|fault| fault["clip"] == "Slide" && fault["kind"] == "foot-slide"));
    // The hero has a Walk of its own.
    assert_eq!(names(&folder.inspect(&all)["shot_clips"]), ["Slide", "Walk-2"]);
    folder.ok(&[&words("render --size 40x30 -o set.png"), &all[..]].concat());
    let sheet = image::open(folder.path("set.png")).unwrap();
    assert_eq!((sheet.width(), sheet.height()), (82, 30));
}

#[test]
fn a_saved_set_grows_by_a_clip_and_one_of_its_clips_is_changed_alone() {
    let folder = with_clips();
    folder.ok(&words(&format!("{BAKE_ALL} -o o.glb --save set.shot")));
    let add = "bake set.shot --clip-from hero.glb --repeat 3 --name Bob -o o.glb --save set.shot";
    folder.ok(&words(add));
    assert!(folder.ok(&words(add)).contains("replaces the shot's clip \"Bob\""));
    assert_eq!(names(&folder.inspect(&["o.glb"])["clips"]), ["Slide", "Walk", "Bob"]);

    folder.ok(&words("bake set.shot --clip Walk --repeat 2 -o one.glb --save set.shot"));
    assert_eq!(names(&folder.inspect(&["one.glb"])["clips"]), ["Walk"]);
    let report = folder.inspect(&["set.shot"]);
    let ends = report["shot_clips"].as_array().unwrap().iter().map(|clip| &clip["last_frame"]);
    assert_eq!(ends.collect::<Vec<_>>(), [60, 48, 72]);
    folder.refuses(&words("bake set.shot --name All -o o.glb"), &["--clip"]);
}

#[test]
#[ignore = "needs the shared characters, and npm's gltf-validator"]
fn a_file_without_its_own_clips_is_valid_and_has_the_same_meshes() {
    let folder = Folder::new();
    for file in ["gltf/Knight.glb", "wild/robot-meshopt.glb", "wild/robot-draco.glb"] {
        let input = shared(file);
        let walk = shared("fbx/pab_run.fbx");
        folder.ok(&["bake", &input, "--clip-from", &walk, "--only-new", "-o", "new.glb"]);
        folder.ok(&["bake", &input, "--clip-from", &walk, "-o", "all.glb"]);
        assert_eq!(validator_errors(&folder.path("new.glb")), [""; 0], "{file}");
        assert!(folder.read("new.glb").len() < folder.read("all.glb").len(), "{file}");
        let [new, all] = ["new.glb", "all.glb"].map(|name| {
            flexor_io::Asset::open(folder.path(name), &Default::default())
                .unwrap()
                .character()
                .clone()
        });
        assert!(new.meshes == all.meshes && new.images == all.images, "{file}");
        assert!(new.clips.len() == 1 && new.clips.last() == all.clips.last(), "{file}");
    }
}
