//! A shot of several clips.

use std::path::Path;

use eframe::egui::{Key, Modifiers};
use flexor::Vec3;
use flexor_document::{Document, ReadOptions};
use flexor_editor::Startup;
use flexor_rig::{Edit, Operation};

use crate::driver::{User, WRIST, assert_near, window};

fn names(user: &User) -> Vec<&str> {
    user.editor().document().clip_names()
}

fn rename(user: &mut User, name: &str) {
    user.click("Name of the new clip");
    user.press_with(Modifiers::COMMAND, Key::A);
    user.enter(name);
}

/// A folder of two clips that take the left wrist to these places by frame 20, and a damaged file.
fn write_clips(folder: &Path) -> [Vec3; 2] {
    let places = [Vec3::new(0.3, 1.4, 0.3), Vec3::new(0.2, 1.1, 0.35)];
    for (name, place) in ["high.glb", "low.glb"].into_iter().zip(places) {
        let mut source = Document::open("demo:mannequin", &ReadOptions::default()).unwrap();
        source.apply(&Edit::new(0, "arm.L", Operation::Key)).unwrap();
        source.apply(&Edit::new(20, WRIST, Operation::MoveTo(place))).unwrap();
        source.export(&source.bake().unwrap(), folder.join(name)).unwrap();
    }
    std::fs::write(folder.join("damaged.fbx"), "not a model").unwrap();
    places
}

fn add_folder(user: &mut User, folder: &Path) {
    user.choose("File", "Add clips from a file or folder…");
    user.enter(folder.to_str().unwrap());
    user.click("Add");
}

#[test]
fn clips_are_added_named_copied_and_deleted_and_each_keeps_its_keys() {
    let mut user = User::new();
    user.wave();
    let raised = user.position(WRIST);
    user.click("Shot");
    rename(&mut user, "wave");
    user.click("New clip");
    assert_eq!(names(&user), ["wave", "clip"]);
    assert!(user.keyed().is_empty());
    rename(&mut user, "wave");
    assert!(user.sees("already has a clip"));
    rename(&mut user, "idle");

    user.choose("Clip on the timeline", "wave");
    user.click("Copy the clip");
    assert_eq!(names(&user), ["wave", "wave-2", "idle"]);
    user.press(Key::End);
    assert_near(user.position(WRIST), raised);
    user.click("Delete the clip");
    assert_eq!(names(&user), ["wave", "idle"]);
    assert_eq!(user.editor().frame(), 0, "the playhead is past the end of the next clip");
    user.undo();
    assert_eq!(names(&user), ["wave", "wave-2", "idle"]);
    assert_eq!(user.keys("arm.L"), [0, 20]);
}

#[test]
fn an_unkeyed_pose_does_not_follow_into_another_clip() {
    let mut user = User::new();
    let rest = user.position(WRIST);
    user.press(Key::K);
    user.drag_handle(WRIST, [-60.0, -70.0]);
    assert!(user.keyed().is_empty() && user.position(WRIST).distance(rest) > 0.05);
    user.choose("Shot", "New clip");
    assert_near(user.position(WRIST), rest);
}

#[test]
fn a_folder_is_added_in_one_step_and_one_export_has_every_clip() {
    let folder = tempfile::tempdir().unwrap();
    let places = write_clips(folder.path());
    let mut user = User::new();
    add_folder(&mut user, folder.path());
    assert_eq!(names(&user), ["high", "low"]);
    assert!(user.sees("damaged.fbx"));
    user.choose("Clip on the timeline", "low");
    user.press(Key::End);
    assert!(user.position(WRIST).distance(places[1]) < 0.01);

    let output = folder.path().join("moves.glb");
    user.file_command(Key::E, &output);
    let written = Document::open(&output, &ReadOptions::default()).unwrap();
    let clips: Vec<_> = written.base_clips().iter().map(flexor::Clip::name).collect();
    assert_eq!(clips, ["high", "low"]);
    user.undo();
    user.undo();
    assert_eq!(names(&user), ["flexor"]);
}

/// Writes `move-set.png` into Cargo's folder for tests.
#[test]
#[ignore = "needs a graphics adapter"]
fn picture_of_a_move_set() {
    let folder = tempfile::tempdir().unwrap();
    write_clips(folder.path());
    let mut user = User::start(window().wgpu(), Startup::default());
    add_folder(&mut user, folder.path());
    user.click("Shot");
    user.press(Key::End);
    assert!(user.sees("CLIP 1 OF 2"));
    let picture = user.harness.render().unwrap();
    picture.save(Path::new(env!("CARGO_TARGET_TMPDIR")).join("move-set.png")).unwrap();
}
