//! Copying and pasting poses.

use eframe::egui::Key;
use flexor::Vec3;
use flexor_document::Document;
use flexor_editor::Startup;
use flexor_rig::{Edit, Mix, Operation, Space};

use crate::driver::{User, WRIST, assert_near, window};

#[test]
fn paste_gives_the_pose_as_it_was_copied() {
    let mut user = User::new();
    user.wave();
    let copied = user.position(WRIST);
    user.press(Key::C);
    user.drag_handle(WRIST, [30.0, 60.0]);
    let changed = user.position(WRIST);
    user.scrub(30);
    user.press(Key::V);
    assert_near(user.position(WRIST), copied);
    user.undo();
    assert_eq!(user.keys("arm.L"), [0, 20]);
    assert_near(user.position(WRIST), changed);
}

#[test]
fn a_whole_pose_is_pasted_from_between_keys_in_any_mix() {
    let shift = |frame, on: &str, by: [f32; 3]| Edit::new(frame, on, Operation::MoveBy(by.into()));
    let turn = |frame, on: &str| Edit::new(frame, on, Operation::rotate_by([1.0, 1.0, 0.0], 25.0));
    let set = |frame, on: &str, name, value| Edit::new(frame, on, Operation::set(name, value));
    let edits = [
        Edit::new(0, Edit::WHOLE_POSE, Operation::Key),
        shift(20, "hips", [0.05, -0.1, 0.1]),
        turn(20, "hips"),
        turn(20, "head.head"),
        turn(20, "arm.R.shoulder"),
        shift(20, "arm.R.wrist", [0.1, 0.1, 0.1]),
        shift(20, WRIST, [-0.2, 0.1, 0.2]),
        shift(20, "leg.R.ankle", [0.0, 0.2, 0.1]),
        set(20, "leg.L", "roll", 30.0),
        set(20, "spine", "curl", 10.0),
        set(20, "arm.L", "elbow.length", 1.1),
        Edit::new(25, "arm.L", Operation::Space(Space::World)),
        shift(40, "hips", [0.0, 0.05, -0.3]),
        set(40, "leg.L", "roll", -10.0),
        turn(40, "bone:Toes.L"),
    ];
    for mix in [Mix::Synced, Mix::FkOnIk, Mix::IkOnFk] {
        let folder = tempfile::tempdir().unwrap();
        let shot = folder.path().join("posed.shot");
        let mut document = Document::open("demo:mannequin", &Default::default()).unwrap();
        let mut rig = document.rig().description().clone();
        for limb in ["arm.R", "leg.R"] {
            rig.components.get_mut(limb).unwrap().mix = Some(mix);
        }
        document.set_rig(&rig).unwrap();
        document.apply_all(&edits).unwrap();
        document.save(&shot).unwrap();

        let mut user = User::start(window(), Startup { input: Some(shot), ..Startup::default() });
        user.scrub(13);
        let copied = user.editor().posed();
        user.press(Key::C);
        user.scrub(35);
        user.press(Key::V);
        let pasted = user.editor().posed();
        let skeleton = document.rig().skeleton();
        for bone in skeleton.bones() {
            for point in Vec3::AXES.map(|axis| 0.1 * axis) {
                let [was, is] =
                    [&copied, &pasted].map(|of| of.model()[bone].transform_point3(point));
                assert!(was.distance(is) < 1e-3, "{mix:?}: {} {was} {is}", skeleton.name(bone));
            }
        }
    }
}
