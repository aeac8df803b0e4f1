//! The viewport, its tools and keying.

use eframe::egui::{Event, Key, Modifiers, PointerButton, vec2};
use flexor::{ModelPose, Vec3};
use flexor_io::{Asset, ReadOptions};
use flexor_rig::manipulate::Part;

use crate::driver::{User, WRIST, assert_near};

#[test]
fn a_shot_is_posed_saved_reopened_and_exported() {
    let folder = tempfile::tempdir().unwrap();
    let [hero, shot, out] =
        ["hero.glb", "wave.shot", "wave.glb"].map(|name| folder.path().join(name));
    Asset::from_character(flexor_io::mannequin()).export().unwrap().save(&hero).unwrap();
    let mut user = User::new();
    user.file_command(Key::O, &hero);
    assert!(user.editor().document().character_path().ends_with("hero.glb"));

    let (rest, grabbed) = (user.position(WRIST), user.place(WRIST));
    user.click_at(grabbed);
    assert_eq!(user.editor().selected(), Some(WRIST));
    user.press(Key::S);
    user.scrub(12);
    user.drag_handle(WRIST, [-50.0, -30.0]);
    assert!(user.place(WRIST).distance(grabbed + vec2(-50.0, -30.0)) < 1.0);
    let reached = user.position(WRIST);

    user.scrub(24);
    user.click("arm.L.shoulder");
    user.press(Key::E);
    let shoulder = user.position("arm.L.shoulder");
    user.drag(user.editor().place_of_part(Part::View).unwrap(), vec2(35.0, -45.0));
    let turned = user.position(WRIST);
    assert!(turned.distance(reached) > 0.05);
    assert!((turned.distance(shoulder) - reached.distance(shoulder)).abs() < 1e-4);
    assert_eq!(user.keys("arm.L"), [0, 12, 24]);

    user.undo();
    assert_eq!((user.keys("arm.L"), user.position(WRIST)), (vec![0, 12], reached));
    user.press_with(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z);
    user.file_command(Key::S, &shot);
    assert!(!user.editor().document().is_dirty());

    let mut user = User::new();
    user.file_command(Key::O, &shot);
    user.file_command(Key::E, &out);
    let exported = Asset::open(&out, &ReadOptions::default()).unwrap();
    let (skeleton, clip) =
        (&exported.character().skeleton, exported.character().clips.last().unwrap());
    for (frame, wrist) in [(0.0, rest), (12.0, reached), (24.0, turned)] {
        let mut pose = skeleton.rest_pose();
        clip.sample(frame / 30.0, &mut pose);
        let model = ModelPose::new(skeleton, &pose);
        assert_near(model.position(skeleton.find("Hand.L").unwrap()), wrist);
        assert_near(model.position(skeleton.find("UpperArm.L").unwrap()), shoulder);
    }
}

#[test]
fn escape_cancels_a_drag_exactly() {
    let mut user = User::new();
    let (rest, grabbed) = (user.position(WRIST), user.place(WRIST));
    user.hold(grabbed, vec2(-50.0, -30.0));
    assert_ne!(user.position(WRIST), rest);
    user.press(Key::Escape);
    user.button(grabbed, PointerButton::Primary, false);
    user.wait();
    assert_eq!(user.position(WRIST), rest);
    assert!(!user.editor().document().can_undo());
}

#[test]
fn arrows_follow_the_chosen_axes_and_cubes_scale() {
    let mut user = User::new();
    user.select("hips");
    user.choose("Axes", "World axes");
    let hips = user.position("hips");
    user.drag(user.editor().place_of_part(Part::Y).unwrap(), vec2(25.0, 30.0));
    let moved = user.position("hips") - hips;
    assert_near(moved.normalize(), Vec3::NEG_Y);

    user.press(Key::R);
    user.drag(user.editor().place_of_part(Part::View).unwrap(), vec2(30.0, -10.0));
    assert!(user.channel("hips", "scale.y") > 1.05);
}

#[test]
fn without_auto_key_only_what_is_keyed_lasts() {
    let mut user = User::new();
    user.click("Auto-key");
    let right = user.position("arm.R.wrist");
    user.drag_handle("arm.R.wrist", [30.0, -40.0]);
    user.drag_handle(WRIST, [-50.0, -30.0]);
    let (left, unkeyed) = (user.position(WRIST), user.position("arm.R.wrist"));
    assert!(user.keyed().is_empty() && unkeyed.distance(right) > 0.05);

    user.press(Key::S);
    assert_eq!(user.keyed(), ["arm.L"]);
    assert_near(user.position("arm.R.wrist"), unkeyed);
    user.press(Key::ArrowRight);
    assert_near(user.position(WRIST), left);
    assert_near(user.position("arm.R.wrist"), right);
}

#[test]
fn mirror_poses_both_sides() {
    let mut user = User::new();
    user.press(Key::M);
    user.drag_handle(WRIST, [-30.0, -30.0]);
    assert_eq!(user.keyed().len(), 2);
    assert_near(user.position("arm.R.wrist"), user.position(WRIST) * Vec3::new(-1.0, 1.0, 1.0));
}

#[test]
fn pull_brings_the_body_and_leaves_the_feet() {
    let mut user = User::new();
    let [shoulder, ankle] = ["arm.L.shoulder", "leg.L.ankle"].map(|handle| user.position(handle));
    user.click("Pull");
    user.drag_handle(WRIST, [90.0, 0.0]);
    assert!(user.position("arm.L.shoulder").distance(shoulder) > 0.02);
    assert!(user.position("leg.L.ankle").distance(ankle) < 1e-3);
}

#[test]
fn the_camera_orbits_pans_zooms_and_frames() {
    let mut user = User::new();
    let (start, empty) = (user.place(WRIST), user.widget("Viewport") + vec2(-350.0, -100.0));
    let height = |user: &User| user.place("head.head").distance(user.place("hips"));
    let tall = height(&user);
    user.drag(empty, vec2(120.0, 0.0));
    assert!(user.place(WRIST).distance(start) > 10.0);
    user.press(Key::Num4);

    user.button(empty, PointerButton::Secondary, true);
    user.harness.hover_at(empty + vec2(80.0, 0.0));
    user.button(empty + vec2(80.0, 0.0), PointerButton::Secondary, false);
    user.wait();
    assert!((user.place(WRIST).x - start.x - 80.0).abs() < 10.0);
    user.harness.event(Event::Zoom(2.0));
    user.wait();
    assert!((height(&user) / tall - 2.0).abs() < 0.2);

    user.press(Key::F);
    assert!(user.place(WRIST).distance(start) < 1.0);
    assert!(!user.editor().document().can_undo());
}

#[test]
fn live_springs_swing_the_ponytail_and_change_no_key() {
    let mut user = User::new();
    let tip = user.editor().document().rig().skeleton().find("Ponytail_end").unwrap();
    let lag = |user: &User| {
        user.editor().figure().position(tip) - user.editor().posed().model().position(tip)
    };
    user.click("Springs");
    user.select("root");
    user.type_into("move.x", "0.2");
    assert!(lag(&user).length() > 0.01);
    user.click("Springs");
    assert_near(lag(&user), Vec3::ZERO);
    assert_eq!(user.keyed(), ["root"]);
}

#[test]
fn the_shortcuts_are_listed() {
    let mut user = User::new();
    user.press(Key::F1);
    assert!(user.sees("Frame selection") && user.sees("Shift+S"));
}

#[test]
fn an_unkeyed_pose_is_undone_redone_and_brought_back() {
    let mut user = User::new();
    user.click("Auto-key");
    let rest = user.position(WRIST);
    user.drag_handle(WRIST, [-50.0, -30.0]);
    let posed = user.position(WRIST);
    user.undo();
    assert_near(user.position(WRIST), rest);
    user.press_with(Modifiers::COMMAND, Key::Y);
    assert_near(user.position(WRIST), posed);

    user.scrub(10);
    assert_near(user.position(WRIST), rest);
    user.undo();
    assert_eq!(user.editor().frame(), 0);
    assert_near(user.position(WRIST), posed);

    user.click("Shot");
    user.type_into("Frames a second", "24");
    assert_eq!(user.editor().document().shot().fps(), 24.0);
    assert_near(user.position(WRIST), posed);
    assert!(user.keyed().is_empty());
}

#[test]
fn zooming_keeps_what_is_under_the_pointer() {
    let mut user = User::new();
    let [wrist, elbow] = [WRIST, "arm.L.elbow"].map(|handle| user.place(handle));
    user.harness.hover_at(wrist);
    user.harness.event(Event::Zoom(3.0));
    user.wait();
    assert!(user.place(WRIST).distance(wrist) < 1.0);
    assert!(user.place("arm.L.elbow").distance(wrist) > 2.0 * elbow.distance(wrist));
}
