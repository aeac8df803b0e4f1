//! The two frame rates, and what else a shot saves besides its keys.

use eframe::egui::{Event, Key, Modifiers};

use crate::driver::User;

#[test]
fn a_hidden_mesh_and_the_rate_of_an_export_are_saved_with_the_shot() {
    let folder = tempfile::tempdir().unwrap();
    let shot = folder.path().join("wave.shot");
    let mut user = User::new();
    user.wave();
    let character = user.editor().document().character().clone();
    let node = character.meshes[0].bone;
    user.click("Meshes");
    user.harness.run_steps(10);
    user.click(character.skeleton.name(node));
    user.click("Shot");
    user.type_into("Frames a second of the export", "60");
    user.file_command(Key::S, &shot);

    let mut user = User::new();
    user.drop_file(&shot);
    let document = user.editor().document();
    assert_eq!(*document.hidden_meshes(), [node].into());
    assert_eq!((document.shot().fps(), user.keys("arm.L")), (30.0, vec![0, 20]));
    assert_eq!(document.bake().unwrap().frames, 41);
    user.click("Shot");
    user.click("the shot's rate");
    assert_eq!(user.editor().document().bake().unwrap().frames, 21);
}

#[test]
fn the_playhead_and_the_ruler_keep_their_times_when_the_rate_changes() {
    let mut user = User::new();
    user.scrub(20);
    user.harness.hover_at(user.editor().place_of_frame(20));
    user.harness.event(Event::Zoom(2.0));
    user.wait();
    let places = [15, 25].map(|frame| user.editor().place_of_frame(frame));
    user.click("Shot");
    user.type_into("Frames a second", "120");
    assert_eq!(user.editor().frame(), 80);
    for (frame, place) in [60, 100].into_iter().zip(places) {
        assert!(user.editor().place_of_frame(frame).distance(place) < 0.1);
    }
    user.press_with(Modifiers::COMMAND, Key::Z);
    assert_eq!(user.editor().frame(), 20);
}

#[test]
fn an_export_has_the_format_and_the_fewer_keys_that_were_chosen() {
    let folder = tempfile::tempdir().unwrap();
    let mut user = User::new();
    user.wave();
    user.click("Shot");
    user.click("reduce to within");
    user.type_into("Reduce to within", "2.5");
    assert_eq!(user.editor().document().bake_settings().reduce, Some(2.5));
    user.file_command(Key::E, &folder.path().join("first.bvh"));
    assert!(std::fs::read(folder.path().join("first.bvh")).unwrap().starts_with(b"HIERARCHY"));

    user.press_with(Modifiers::COMMAND, Key::E);
    user.enter(folder.path().to_str().unwrap());
    user.harness.event(Event::Text("second.glb".to_owned()));
    user.click(".fbx");
    user.click("Export");
    assert!(std::fs::read(folder.path().join("second.fbx")).unwrap().starts_with(b"Kaydara"));
}
