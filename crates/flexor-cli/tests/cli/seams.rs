//! Loops that jump or stall where they start again, and loops that do not.

use serde_json::Value;

use crate::harness::*;

/// Bakes these edits of the mannequin as the only clip of `clip.glb`.
fn with_clip(edits: &str) -> Folder {
    let folder = Folder::new();
    folder.write("clip.toml", format!("edit = [{edits}]"));
    folder.write("loop.toml", "loop = true\nedit = []");
    folder.ok(&["bake", "demo:mannequin", "--edits", "clip.toml", "-o", "clip.glb"]);
    folder
}

fn seams(folder: &Folder, args: &[&str]) -> Vec<Value> {
    let output = folder.command(&[&["check", "--json"], args].concat()).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let faults = report["faults"].as_array().unwrap().iter();
    faults.filter(|fault| fault["kind"] == "seam").cloned().collect()
}

/// The two ways to loop a clip.
const LOOPED: [[&str; 5]; 2] = [
    ["clip.glb", "--clip", "0", "--repeat", "3"],
    ["clip.glb", "--clip", "0", "--edits", "loop.toml"],
];

#[test]
fn a_jump_is_a_fault_only_in_a_clip_that_is_looped() {
    let folder = with_clip(
        "{ frame = 0, on = 'head', key = true },
        { frame = 20, on = 'head.head', rotate_by = { axis = [0, 1, 0], degrees = 30 } }",
    );
    assert!(seams(&folder, &["clip.glb", "--clip", "0"]).is_empty());
    for args in LOOPED {
        let [fault] = &seams(&folder, &args)[..] else { panic!("{args:?}") };
        assert!(fault["component"] == "head" && fault["frame"] == 20, "{fault}");
        assert!(fault["message"].as_str().unwrap().contains("30 degrees"), "{fault}");
        let said = folder.ok(&[&["bake", "-o", "out.glb"], &args[..]].concat());
        assert!(!said.contains("seam"), "the clip had that fault already: {said}");
    }
}

#[test]
fn a_frame_that_is_held_in_mid_travel_is_a_stall() {
    let folder = with_clip(
        "{ frame = 1, on = 'root', key = true, ease = 'linear' },
        { frame = 20, on = 'root', move_by = [0, 0, 1] }",
    );
    for args in LOOPED {
        let [fault] = &seams(&folder, &args)[..] else { panic!("{args:?}") };
        assert_eq!(fault["message"], "stalls for 1 frame at the loop's seam");
    }
}

#[test]
fn a_loop_may_travel_turn_ease_to_a_stop_or_pause_and_go_back() {
    for edits in [
        "{ frame = 0, on = 'root', key = true, ease = 'linear' },
        { frame = 20, on = 'root', move_by = [0.3, 0, 1] },
        { frame = 20, on = 'root', rotate_by = { axis = [0, 1, 0], degrees = 40 } }",
        "{ frame = 0, on = 'root', key = true }, { frame = 20, on = 'root', move_by = [0, 0, 1] }",
        "{ frame = 1, on = 'root', key = true, ease = 'linear' },
        { frame = 20, on = 'root', key = true },
        { frame = 10, on = 'root', move_by = [0, 0, 1], ease = 'linear' }",
    ] {
        let folder = with_clip(edits);
        for args in LOOPED {
            assert_eq!(seams(&folder, &args), [] as [Value; 0], "{edits}");
        }
    }
}

#[test]
#[ignore = "needs ../shared/characters"]
fn the_cycles_of_real_characters_have_no_seam() {
    let folder = Folder::new();
    folder.write("loop.toml", "loop = true\nedit = []");
    for (file, clip) in [
        ("gltf/Knight.glb", "Walking_A"),
        ("gltf/Knight.glb", "Running_A"),
        ("gltf/Fox.glb", "Walk"),
        ("gltf/AnimationLibrary_Godot_Standard.gltf", "Jog_Fwd_Loop"),
        ("fbx/pab_run.fbx", "run"),
    ] {
        let file = shared(file);
        for looped in [["--repeat", "2"], ["--edits", "loop.toml"]] {
            let found = seams(&folder, &[&[&file, "--clip", clip], &looped[..]].concat());
            assert_eq!(found, [] as [Value; 0], "{clip}");
        }
    }
}

#[test]
fn a_seam_of_the_clip_is_blamed_on_neither_the_keys_nor_the_fit() {
    let folder = with_clip(
        "{ frame = 0, on = 'leg.L', key = true },
        { frame = 20, on = 'leg.L.ankle', move_by = [0, 0.35, 0.1] }",
    );
    folder.write("nudge.toml", "edit = [{ frame = 5, on = 'leg.L.ankle', move_by = [0, 0.1, 0] }]");
    folder.write("lap.toml", "loop = true\nedit = [{ frame = 0, on = 'head', key = true }]");
    let jobs: [&[&str]; 3] = [
        &["clip.glb", "--clip", "0", "--repeat", "3", "--edits", "nudge.toml"],
        &["clip.glb", "--clip", "0", "--seconds", "2", "--edits", "lap.toml"],
        &["demo:mannequin", "--clip-from", "clip.glb", "--repeat", "3"],
    ];
    for job in jobs {
        let said = folder.ok(&[&["bake", "-o", "out.glb"], job].concat());
        assert!(!said.contains("added a"), "{job:?}: {said}");
        assert_eq!(seams(&folder, job).len(), 1, "{job:?}");
    }
}
