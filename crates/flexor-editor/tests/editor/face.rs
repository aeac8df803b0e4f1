//! The face in the outliner, the channel box and the timeline.

use eframe::egui::Key;
use flexor_editor::Startup;
use flexor_io::{Asset, Morph};

use crate::driver::{User, window};

#[test]
fn a_morph_is_typed_keyed_pasted_and_undone() {
    let mut character = flexor_io::mannequin();
    character.face.morphs.push(Morph::new(character.meshes[0].bone, "smile"));
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("face.glb");
    Asset::from_character(character).export().unwrap().save(&path).unwrap();
    let mut user = User::start(window(), Startup { input: Some(path), ..Startup::default() });
    let smile = |user: &User, frame| user.editor().document().shot().face_settings(frame)[0].1;

    user.click("face");
    user.type_into("face.smile", "0.25");
    user.press(Key::C);
    user.scrub(10);
    user.type_into("face.smile", "1");
    user.scrub(20);
    user.press(Key::V);
    assert_eq!(user.keys("face"), [0, 10, 20]);
    assert_eq!([0.0, 10.0, 20.0].map(|frame| smile(&user, frame)), [0.25, 1.0, 0.25]);
    assert_eq!(user.keyed(), ["face"]);
    user.undo();
    assert_eq!(smile(&user, 20.0), 1.0);
}
