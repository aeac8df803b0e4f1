//! The program itself, and what it draws.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use eframe::egui::Key;
use flexor_document::Document;
use flexor_editor::Startup;
use flexor_rig::{Edit, Operation};
use image::codecs::png::{CompressionType, FilterType, PngEncoder};

use crate::driver::{User, WRIST, window};

const PROGRAM: &str = env!("CARGO_BIN_EXE_flexor-editor");

#[test]
#[cfg(target_os = "linux")]
fn with_no_display_it_says_so_and_exits() {
    let mut command = Command::new(PROGRAM);
    let output = command.env_clear().output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("there is no display"));
}

#[test]
#[ignore = "needs xvfb-run"]
fn with_no_adapter_it_says_so_and_exits() {
    let mut command = Command::new("xvfb-run");
    let output = command
        .args(["-a", PROGRAM])
        .env("WGPU_BACKEND", "metal")
        .env_remove("WAYLAND_DISPLAY")
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
    let said = [output.stdout, output.stderr].concat();
    assert!(String::from_utf8_lossy(&said).contains("no graphics adapter"));
}

#[test]
#[ignore = "needs xvfb-run, xdotool and a graphics adapter"]
fn the_real_window_keys_and_saves() {
    let folder = tempfile::tempdir().unwrap();
    let shot = folder.path().join("keyed.shot");
    Document::open("demo:dog", &Default::default()).unwrap().save(&shot).unwrap();
    // The title says what the editor has done, so each step waits on it.
    let script = r#"
        timeout 120 "$0" "$1" &
        titled() { timeout 100 xdotool search --sync --onlyvisible --name "^$1 - Flexor"; }
        xdotool windowfocus --sync "$(titled keyed.shot)" || exit 1
        xdotool key shift+s && titled 'keyed.shot\*' && xdotool key ctrl+s && titled keyed.shot && xdotool key ctrl+q
        wait $!"#;
    let mut command = Command::new("xvfb-run");
    command.args(["-a", "-s", "-screen 0 1440x900x24", "sh", "-c", script, PROGRAM]).arg(&shot);
    let output = command
        .env("XDG_STATE_HOME", folder.path())
        .env_remove("WAYLAND_DISPLAY")
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    let saved = Document::open(&shot, &Default::default()).unwrap();
    assert_eq!(saved.shot().key_marks("hind.L").len(), 1);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn the_viewport_shows_the_pose_and_its_ghosts_and_hides_meshes() {
    let mut user = User::start(window().wgpu(), Startup::default());
    let rest = user.place("arm.L.elbow").lerp(user.place(WRIST), 0.5);
    user.wave();
    let raised = user.place("arm.L.elbow").lerp(user.place(WRIST), 0.5);
    user.press(Key::H);
    user.press(Key::T);
    let brightness = |user: &mut User| {
        let picture = user.harness.render().unwrap();
        [rest, raised].map(|place| {
            picture.get_pixel(place.x as u32, place.y as u32).0[..3]
                .iter()
                .map(|&part| i32::from(part))
                .sum::<i32>()
        })
    };
    let [empty, filled] = brightness(&mut user);
    assert!(filled > empty + 100, "the arm is not drawn where it is: {filled} and {empty}");
    user.scrub(0);
    assert!(brightness(&mut user)[0] > empty + 100);
    user.scrub(12);
    user.press(Key::G);
    let [ghost, _] = brightness(&mut user);
    assert!(empty + 10 < ghost && ghost < filled, "{ghost} is no ghost");

    user.scrub(20);
    user.click("Meshes");
    let character = user.editor().document().character().clone();
    let nodes = character.meshes.iter().map(|mesh| character.skeleton.name(mesh.bone));
    user.harness.run_steps(10);
    nodes.collect::<BTreeSet<_>>().into_iter().for_each(|node| user.click(node));
    assert!(brightness(&mut user)[1] < filled - 100, "hidden meshes are drawn");
}

/// The mannequin steps forward and waves.
fn greeting() -> Document {
    let turn = |frame, on: &str, axis: [f32; 3], degrees| {
        Edit::new(frame, on, Operation::rotate_by(axis, degrees))
    };
    let shift = |frame, on: &str, by: [f32; 3]| Edit::new(frame, on, Operation::MoveBy(by.into()));
    let keys = ["hips", "arm.L", "arm.R", "leg.L", "leg.R", "head"]
        .map(|name| Edit::new(0, name, Operation::Key));
    let poses = [
        shift(20, "hips", [0.0, -0.05, 0.08]),
        shift(8, "leg.R.ankle", [0.0, 0.08, 0.14]),
        shift(16, "leg.R.ankle", [0.0, -0.08, 0.18]),
        shift(12, "leg.L.ankle", [0.02, 0.0, -0.14]),
        Edit::new(22, "leg.L", Operation::set("roll", 22.0)),
        turn(18, "arm.R.shoulder", [0.0, 0.0, 1.0], 22.0),
        turn(18, "arm.R.elbow", [-1.0, 0.0, 0.0], 28.0),
        turn(28, "head.head", [0.0, 1.0, 0.0], 22.0),
        turn(24, "arm.L.elbow", [-0.74, -0.67, 0.0], 80.0),
        turn(24, "arm.L.shoulder", [0.67, -0.74, 0.0], -80.0),
        turn(24, "arm.L.shoulder", [0.0, 0.0, 1.0], 30.0),
        turn(34, "arm.L.elbow", [0.0, 0.0, 1.0], 32.0),
        turn(44, "arm.L.elbow", [0.0, 0.0, 1.0], -40.0),
    ];
    let mut document = Document::open("demo:mannequin", &Default::default()).unwrap();
    document.apply_all(keys.iter().chain(&poses)).unwrap();
    document
}

/// Writes `editor.png` into Cargo's folder for tests, or to the file that `FLEXOR_PICTURE` names.
#[test]
#[ignore = "needs a graphics adapter"]
fn picture() {
    let folder = tempfile::tempdir().unwrap();
    let shot = folder.path().join("greeting.shot");
    greeting().save(&shot).unwrap();
    let mut user =
        User::start(window().wgpu(), Startup { input: Some(shot), ..Startup::default() });
    user.choose("Axes", "World axes");
    user.select("arm.L");
    user.click_at(user.editor().place_of_frame(24));
    user.press(Key::A);
    user.harness.remove_cursor();
    user.wait();
    let usual = Path::new(env!("CARGO_TARGET_TMPDIR")).join("editor.png");
    let path = std::env::var_os("FLEXOR_PICTURE").map_or(usual, Into::into);
    let picture = image::DynamicImage::from(user.harness.render().unwrap()).into_rgb8();
    let file = std::fs::File::create(&path).unwrap();
    picture
        .write_with_encoder(PngEncoder::new_with_quality(
            file,
            CompressionType::Best,
            FilterType::Adaptive,
        ))
        .unwrap();
    assert!(path.metadata().unwrap().len() < 300_000);
}
