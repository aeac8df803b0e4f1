//! The program itself, and what it draws.

use std::path::Path;
use std::process::Command;

use eframe::egui::{Key, Modifiers};
use flexor_editor::Startup;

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
    flexor_document::Document::open("demo:dog", &Default::default()).unwrap().save(&shot).unwrap();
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
    let saved = flexor_document::Document::open(&shot, &Default::default()).unwrap();
    assert_eq!(saved.shot().key_marks("hind.L").len(), 1);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn the_viewport_shows_the_pose_and_its_ghosts() {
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
}

/// Writes `editor.png` into Cargo's folder for tests, or to the file that `FLEXOR_PICTURE` names.
#[test]
#[ignore = "needs a graphics adapter"]
fn picture() {
    let mut user = User::start(window().wgpu(), Startup::default());
    user.press_with(Modifiers::SHIFT, Key::S);
    user.drag_handle(WRIST, [-40.0, 110.0]);
    user.drag_handle("arm.R.wrist", [50.0, 110.0]);
    user.scrub(18);
    user.select("hips");
    user.drag_handle("hips", [-12.0, 26.0]);
    user.drag_handle("leg.L.ankle", [30.0, 0.0]);
    user.drag_handle(WRIST, [60.0, -130.0]);
    user.scrub(36);
    user.drag_handle(WRIST, [-30.0, -130.0]);
    user.scrub(30);
    user.harness.remove_cursor();
    user.wait();
    let usual = Path::new(env!("CARGO_TARGET_TMPDIR")).join("editor.png");
    let path = std::env::var_os("FLEXOR_PICTURE").map_or(usual, Into::into);
    user.harness.render().unwrap().save(&path).unwrap();
    assert!(path.metadata().unwrap().len() < 300_000);
}
