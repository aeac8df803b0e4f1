//! Playing, and keys in time.

use eframe::egui::{Key, PointerButton, Vec2, pos2, vec2};
use flexor_rig::Ease;

use crate::driver::{User, WRIST, assert_near};

fn frames(user: &User, count: f32) -> Vec2 {
    (user.editor().place_of_frame(1) - user.editor().place_of_frame(0)) * count
}

#[test]
fn keys_are_added_moved_retimed_and_deleted() {
    let mut user = User::new();
    user.wave();
    let raised = user.position(WRIST);
    let place = pos2(user.editor().place_of_frame(6).x, user.widget("Track of arm.L").y);
    user.clicks(place, PointerButton::Primary, 2);
    assert_eq!(user.keys("arm.L"), [0, 6, 20]);

    user.drag(user.widget("Key of arm.L at 6"), frames(&user, 4.0));
    assert_eq!(user.keys("arm.L"), [0, 10, 20]);
    user.drag(user.widget("Key of arm.L at 10"), frames(&user, 10.0));
    assert!(user.keys("arm.L") == [0, 10, 20] && user.sees("would replace another key"));

    let [first, last] = ["Key of arm.L at 0", "Key of arm.L at 20"].map(|key| user.widget(key));
    user.drag(last + vec2(40.0, 30.0), first - last - vec2(50.0, 35.0));
    user.drag(user.widget("Retime from the end"), frames(&user, 20.0));
    assert_eq!(user.keys("arm.L"), [0, 20, 40]);
    user.click("Key of arm.L at 40");
    assert_near(user.position(WRIST), raised);

    user.press(Key::Delete);
    assert_eq!(user.keys("arm.L"), [0, 20]);
    user.undo();
    user.undo();
    assert_eq!(user.keys("arm.L"), [0, 10, 20]);
}

#[test]
fn a_stepped_key_holds_and_the_shot_plays_round() {
    let mut user = User::new();
    let rest = user.position(WRIST);
    user.wave();
    user.clicks(user.widget("Key of arm.L at 0"), PointerButton::Secondary, 1);
    user.click("Step");
    assert_eq!(user.editor().document().shot().key_marks("arm.L")[0].ease, Ease::Step);
    user.scrub(19);
    assert_near(user.position(WRIST), rest);

    user.press(Key::Space);
    let before = user.editor().frame();
    // A second is 30 frames, and the shot has 20.
    user.harness.run_steps(20);
    assert!(user.editor().frame().abs_diff((before + 30) % 20) <= 1);
    user.press(Key::Space);
    user.press(Key::Period);
    assert_eq!(user.editor().frame(), 20);
}

#[test]
fn the_camera_follows_travel_unless_told_not_to() {
    let mut user = User::new();
    let start = user.place("hips");
    user.select("root");
    user.press(Key::S);
    user.scrub(20);
    user.type_into("move.x", "3");
    user.press(Key::ArrowLeft);
    assert!(user.place("hips").distance(start) < 200.0);
    user.choose("View", "Follow the character");
    user.press(Key::Home);
    assert!(user.place("hips").distance(start) > 300.0);
}

#[test]
fn a_curve_is_dragged_at_its_key() {
    let mut user = User::new();
    user.wave();
    user.click("Curves");
    assert!(user.sees("goal.x at 20"));
    user.click("Curves of elbow");
    assert!(!user.sees("goal.x at 20"));
    let bend = user.channel("arm.L", "elbow.rotate.z");
    user.drag(user.widget("elbow.bend at 20"), vec2(0.0, 30.0));
    assert!(user.channel("arm.L", "elbow.rotate.z") < bend - 5.0);
    user.undo();
    assert_eq!(user.channel("arm.L", "elbow.rotate.z"), bend);
}

#[test]
fn an_exported_clip_becomes_the_base_and_repeats() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("wave.glb");
    let mut user = User::new();
    user.wave();
    let raised = user.position(WRIST);
    user.click("Shot");
    user.type_into("Name of the new clip", " wave");
    user.file_command(Key::E, &out);

    let mut user = User::new();
    user.drop_file(&out);
    user.choose("Base clip", "flexor wave");
    user.press(Key::End);
    assert_near(user.position(WRIST), raised);
    user.click("Shot");
    user.type_into("Repeat", "3");
    assert_eq!(user.editor().document().last_frame(), 60);
}

#[test]
fn a_zoomed_timeline_keeps_the_playhead_in_sight() {
    let mut user = User::new();
    user.wave();
    user.press(Key::Home);
    let [left, right] = [0, 60].map(|frame| user.editor().place_of_frame(frame));
    user.harness.hover_at(left);
    user.harness.event(eframe::egui::Event::Zoom(8.0));
    user.wait();
    assert!(user.editor().place_of_frame(20).x > right.x);
    user.press(Key::End);
    assert!((left.x..right.x).contains(&user.editor().place_of_frame(20).x));
}
