//! No work is lost.

use std::fs;
use std::path::Path;

use eframe::App;
use eframe::egui::{Key, Modifiers, ViewportCommand, ViewportEvent, ViewportId};
use flexor_editor::Startup;

use crate::driver::{User, WRIST, assert_near, window};

fn recovering_in(folder: &Path) -> User {
    User::start(
        window(),
        Startup { recovery_folder: Some(folder.to_owned()), ..Startup::default() },
    )
}

#[test]
fn a_file_that_fails_to_open_leaves_the_shot_alone() {
    let folder = tempfile::tempdir().unwrap();
    let broken = folder.path().join("broken.glb");
    fs::write(&broken, b"glTF\x02\0\0\0 and no more").unwrap();
    let mut user = User::new();
    user.wave();
    user.drop_file(&broken);
    user.click("Discard");
    assert!(user.sees("The file was not opened") && user.sees("broken.glb"));
    user.click("OK");
    assert_eq!(user.keys("arm.L"), [0, 20]);
    assert!(user.editor().document().is_dirty());
}

#[test]
fn it_asks_before_discarding_or_replacing() {
    let folder = tempfile::tempdir().unwrap();
    let shot = folder.path().join("wave.shot");
    fs::write(&shot, "precious").unwrap();
    let mut user = User::new();
    user.wave();
    user.choose("File", "Open the dog");
    user.click("Cancel");
    assert_eq!(user.keys("arm.L"), [0, 20]);

    user.choose("File", "Open the dog");
    user.click("Save");
    user.enter(folder.path().join("wave").to_str().unwrap());
    assert_eq!(fs::read_to_string(&shot).unwrap(), "precious");
    user.click("Replace");
    assert!(user.editor().document().rig().component("hind.L").is_some());

    user.press_with(Modifiers::COMMAND, Key::O);
    user.choose("wave.shot", "Open");
    assert_eq!(user.keys("arm.L"), [0, 20]);
}

#[test]
fn closing_the_window_on_unsaved_work_asks_first() {
    let mut user = User::new();
    user.wave();
    let root = user.harness.input_mut().viewports.entry(ViewportId::ROOT).or_default();
    root.events.push(ViewportEvent::Close);
    user.harness.step();
    let commands = &user.harness.output().viewport_output[&ViewportId::ROOT].commands;
    assert!(commands.contains(&ViewportCommand::CancelClose));
    user.wait();
    assert!(user.sees("Save your changes?"));
}

#[test]
fn work_outlives_a_crash_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let (state, shot) = (folder.path().join("state"), folder.path().join("wave.shot"));
    let mut user = recovering_in(&state);
    user.file_command(Key::S, &shot);
    user.wave();
    let raised = user.position(WRIST);
    user.harness.run_steps(45);
    assert!(!recovering_in(&state).sees("Recover"), "its editor is still running");
    drop(user);

    let mut user = recovering_in(&state);
    user.click("Recover");
    user.press(Key::End);
    assert_near(user.position(WRIST), raised);
    let before = fs::read(&shot).unwrap();
    user.press_with(Modifiers::COMMAND, Key::S);
    assert_ne!(fs::read(&shot).unwrap(), before);
    assert_eq!(fs::read_dir(&state).unwrap().count(), 0);

    user.drag_handle(WRIST, [10.0, 20.0]);
    user.press_with(Modifiers::COMMAND, Key::Q);
    user.click("Discard");
    user.harness.state_mut().on_exit();
    assert_eq!(fs::read_dir(&state).unwrap().count(), 0);
}

#[test]
fn motion_capture_opens_with_its_clip() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("hop.bvh");
    let text = "HIERARCHY\nROOT Hips {\nOFFSET 0 0 0\nCHANNELS 3 Xposition Yposition Zposition\n\
        End Site {\nOFFSET 0 50 0\n}\n}\nMOTION\nFrames: 3\nFrame Time: 0.04\n0 90 0\n0 95 0\n0 90 0\n";
    fs::write(&path, text).unwrap();
    let mut user = User::new();
    user.drop_file(&path);
    user.press(Key::End);
    assert_eq!((user.editor().frame(), user.editor().document().shot().fps()), (2, 25.0));
}

#[test]
fn an_unkeyed_pose_is_work_too() {
    let folder = tempfile::tempdir().unwrap();
    let shot = folder.path().join("pose.shot");
    let mut user = User::new();
    user.click("Auto-key");
    user.drag_handle(WRIST, [-50.0, -30.0]);
    let posed = user.position(WRIST);
    user.file_command(Key::S, &shot);
    assert!(user.sees("not the unkeyed pose of arm.L"));

    user.choose("File", "Open the dog");
    assert!(user.sees("Saving also keys arm.L at frame 0"));
    user.click("Save");
    user.file_command(Key::O, &shot);
    assert_near(user.position(WRIST), posed);
}
