use std::process::Stdio;

use flexor::{InstructionSet, Vec3};
use serde_json::json;

use crate::harness::{Folder, Played, assert_near, point};

pub(crate) const REACH: &str = "\
[[edit]]
frame = 0
on = \"arm.L\"
key = true

[[edit]]
frame = 12
on = \"arm.L.wrist\"
move_to = [0.35, 1.3, 0.3]
";
const TARGET: Vec3 = Vec3::new(0.35, 1.3, 0.3);

#[test]
fn inspect_gives_roles_and_sides_whatever_the_names() {
    let folder = Folder::new();
    let rig = "[components.'arm.R']\nbones = []\n\n[components.claw]\nkind = 'limb'\nrole = 'arm'\n\
               side = 'right'\nbones = ['UpperArm.R', 'Forearm.R', 'Hand.R']";
    folder.write("rig.toml", rig);
    let components = &folder.inspect(&["demo:mannequin", "--rig", "rig.toml"])["components"];
    let part = |name: &str| json!(["role", "side", "place"].map(|key| &components[name][key]));
    assert_eq!(part("claw"), json!(["arm", "right", null]));
    assert_eq!(part("hips"), json!(["hips", null, null]));
    assert_eq!(part("thumb.L"), json!(["finger", "left", "thumb"]));

    let (text, _) = folder.run(0, &["inspect", "demo:mannequin", "--rig", "rig.toml"]);
    assert!(text.lines().any(|line| line.contains("claw") && line.contains("right arm")), "{text}");
}

#[test]
fn inspect_lists_bones_clips_components_and_handles() {
    let folder = Folder::with_hero();
    let report = folder.inspect(&["hero.glb"]);
    let bone = |name: &str| {
        report["bones"].as_array().unwrap().iter().find(|bone| bone["name"] == name).unwrap()
    };
    assert_eq!(bone("Root")["parent"], json!(null));
    assert_eq!(bone("Hand.L")["parent"], "Forearm.L");
    let clips = report["clips"].as_array().unwrap().iter();
    let clips: Vec<_> =
        clips.map(|clip| json!([clip["name"], clip["seconds"], clip["fps"]])).collect();
    assert_eq!(clips, [json!(["Walk", 1.0, 24.0])]);
    let arm = &report["components"]["arm.L"];
    assert_eq!(
        (&arm["kind"], &arm["bones"]),
        (&json!("limb"), &json!(["UpperArm.L", "Forearm.L", "Hand.L"]))
    );
    assert_eq!(
        (&arm["settings"]["path"], &report["components"]["leg.L"]["settings"]["path"]),
        (&json!(0.0), &json!(1.0))
    );
    assert_eq!(report["handles"]["arm.L.shoulder"]["operations"], json!(["rotate", "scale"]));
    assert_near(
        point(&report["handles"]["arm.L.wrist"]["position"]),
        point(&bone("Hand.L")["position"]),
        1e-6,
        "wrist",
    );

    let (text, said) = folder.run(0, &["inspect", "hero.glb"]);
    assert!(
        ["Walk", "arm.L.wrist", "UpperArm.L, Forearm.L, Hand.L"]
            .iter()
            .all(|part| text.contains(part))
    );
    assert_eq!(said, "");
}

#[test]
fn what_inspect_gives_can_be_handed_to_move_to_and_rotate_to() {
    let folder = Folder::new();
    folder.write(
        "turn.toml",
        "[[edit]]\nframe = 5\non = 'arm.L.elbow'\nrotate_by = { axis = [0, 1, 0], degrees = -50 }",
    );
    let wrist = |script| {
        folder.inspect(&["demo:mannequin", "--edits", script, "--frame", "5"])["handles"]["arm.L.wrist"].clone()
    };
    let turned = wrist("turn.toml");
    let edit = |key, value| {
        format!("[[edit]]\nframe = 5\non = 'arm.L.wrist'\n{key} = {}\n", turned[value])
    };
    folder.write("same.toml", edit("move_to", "position") + &edit("rotate_to", "rotation"));
    let same = wrist("same.toml");
    assert_near(point(&same["position"]), point(&turned["position"]), 1e-5, "wrist");
    let [a, b] = [same, turned]
        .map(|handle| serde_json::from_value::<flexor::Quat>(handle["rotation"].clone()).unwrap());
    assert!(a.dot(b).abs() > 1.0 - 1e-6);
}

#[test]
fn bake_adds_a_last_clip_and_names_its_instruction_set() {
    let folder = Folder::with_hero();
    folder.write("reach.toml", REACH);
    let (stdout, said) =
        folder.run(0, &["bake", "hero.glb", "--edits", "reach.toml", "-o", "hero.glb"]);
    assert_eq!(stdout, "");
    assert!(
        said.contains(InstructionSet::best().name()) && !said.contains(['\x1b', '\r']),
        "{said}"
    );
    let clips = &folder.inspect(&["hero.glb"])["clips"];
    assert_eq!(
        (&clips[0]["name"], &clips[1]["name"], &clips[1]["seconds"]),
        (&json!("Walk"), &json!("flexor"), &json!(0.4))
    );
    assert_near(
        Played::by_flexor(&folder.path("hero.glb"), 30.0).at("Hand.L", 12),
        TARGET,
        1e-5,
        "wrist",
    );
}

#[test]
fn frames_are_numbered_by_the_script_or_else_the_clip_and_fps_never_retimes() {
    let folder = Folder::with_hero();
    folder.write("plain.toml", REACH);
    folder.write("ten.toml", format!("fps = 10\n{REACH}"));
    for (options, seconds) in [
        (&["--edits", "plain.toml"][..], 0.4),
        (&["--edits", "plain.toml", "--fps", "60"], 0.4),
        (&["--edits", "plain.toml", "--clip", "walk"], 0.5),
        (&["--edits", "ten.toml", "--clip", "0", "--fps", "60"], 1.2),
    ] {
        folder.ok(&[&["bake", "hero.glb", "-o", "out.glb"], options].concat());
        let played = Played::by_flexor(&folder.path("out.glb"), 60.0);
        assert_near(
            played.at("Hand.L", (seconds * 60.0_f32).round() as usize),
            TARGET,
            1e-5,
            &options.join(" "),
        );
    }
}

#[test]
fn a_clip_holds_its_last_pose_unless_it_repeats() {
    let folder = Folder::with_hero();
    let dips = |options: &[&str]| {
        folder.ok(&[&["bake", "hero.glb", "-o", "out.glb"], options].concat());
        let played = Played::by_flexor(&folder.path("out.glb"), 2.0);
        let dip = |frame| ((played.at("Hips", 0).y - played.at("Hips", frame).y) * 1e3).round();
        (0..played.frames.len()).map(dip).collect::<Vec<_>>()
    };
    assert_eq!(dips(&[]), [0.0]);
    assert_eq!(dips(&["--clip", "Walk", "--seconds", "2"]), [0.0, 100.0, 0.0, 0.0, 0.0]);
    assert_eq!(dips(&["--clip", "Walk", "--repeat", "2"]), [0.0, 100.0, 0.0, 100.0, 0.0]);
}

#[test]
fn an_edit_out_of_reach_warns_with_handle_frame_and_distance() {
    let folder = Folder::new();
    let shoulder =
        point(&folder.inspect(&["demo:mannequin"])["handles"]["arm.L.shoulder"]["position"]);
    folder.write(
        "far.toml",
        format!("[[edit]]\nframe = 7\non = 'arm.L.wrist'\nmove_to = {}", shoulder + Vec3::Z),
    );
    let said = folder.ok(&["bake", "demo:mannequin", "--edits", "far.toml", "-o", "out.glb"]);
    // The arm is 0.285 + 0.25 long.
    assert!(
        ["warning", "far.toml:4", "arm.L.wrist", "frame 7", "0.465"]
            .iter()
            .all(|part| said.contains(part)),
        "{said}"
    );
}

#[test]
fn the_written_rig_changes_nothing_until_it_is_corrected() {
    let folder = Folder::new();
    folder.write("reach.toml", REACH);
    folder.ok(&["rig", "demo:mannequin", "-o", "rig.toml"]);
    assert_eq!(folder.run(0, &["rig", "demo:mannequin"]).0, folder.text("rig.toml"));
    folder.ok(&["bake", "demo:mannequin", "--edits", "reach.toml", "-o", "a.glb"]);
    folder.ok(&[
        "bake",
        "demo:mannequin",
        "--edits",
        "reach.toml",
        "--rig",
        "rig.toml",
        "-o",
        "b.glb",
    ]);
    assert!(folder.read("a.glb") == folder.read("b.glb"));

    folder.write(
        "rig.toml",
        folder
            .text("rig.toml")
            .replace("[components.\"arm.L\"]", "[components.\"ARM.l\"]\nmix = 'IK-on-FK'"),
    );
    assert_eq!(
        folder.inspect(&["demo:mannequin", "--rig", "rig.toml"])["components"]["arm.L"]["mix"],
        "ik-on-fk"
    );
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let folder = Folder::new();
    let output = folder
        .command(&["inspect", "demo:dog"])
        .stdout(writer)
        .stderr(Stdio::piped())
        .output()
        .unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn names_from_a_file_stay_text() {
    let name = "a\u{1b}[2J\u{9b}\n[components.x]\"é";
    let folder = Folder::new();
    let nodes =
        json!([{ "name": name, "children": [1] }, { "name": "tip", "translation": [0, 1, 0] }]);
    folder.write(
        "odd.gltf",
        json!({ "asset": { "version": "2.0" }, "nodes": nodes, "scenes": [{ "nodes": [0] }] })
            .to_string(),
    );
    assert_eq!(folder.inspect(&["odd.gltf"])["bones"][0]["name"], name);
    folder.ok(&["rig", "odd.gltf", "-o", "rig.toml"]);
    folder.ok(&[
        "bake", "odd.gltf", "--rig", "rig.toml", "--name", name, "--save", "odd.shot", "-o",
        "odd.glb",
    ]);
    for args in [
        &["inspect", "odd.shot"][..],
        &["inspect", "odd.glb", "--json"],
        &["inspect", "odd.glb", "--clip", "0"],
        &["rig", "odd.gltf"],
    ] {
        let (stdout, stderr) = folder.run(0, args);
        assert!(!(stdout + &stderr).contains(['\u{1b}', '\u{9b}']), "{args:?}");
    }
}
