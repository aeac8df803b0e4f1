//! Clips from other files, locked feet and faults.

use std::time::{Duration, Instant};

use eframe::egui::Key;
use flexor::Vec3;
use flexor_document::{Document, ReadOptions};
use flexor_rig::{Ease, Edit, Operation};

use crate::driver::{User, WRIST};

const ANKLE: &str = "leg.L.ankle";

/// The check runs in the background, so its answer takes a moment.
fn wait_until(user: &mut User, is_done: impl Fn(&User) -> bool) {
    let start = Instant::now();
    while !is_done(user) {
        assert!(start.elapsed() < Duration::from_secs(120), "the check never said so");
        user.wait();
    }
}

/// Takes a clip in which the mannequin crouches and lifts a hand, while its left foot drifts 3 cm.
fn take_sliding_clip(user: &mut User, folder: &std::path::Path) -> Vec3 {
    let mut source = Document::open("demo:mannequin", &ReadOptions::default()).unwrap();
    let lifted = Vec3::new(0.3, 1.4, 0.3);
    let edits = [
        Edit::new(0, "hips", Operation::MoveBy(Vec3::Y * -0.05)),
        Edit::new(0, Edit::WHOLE_POSE, Operation::Key).with_ease(Ease::Linear),
        Edit::new(30, ANKLE, Operation::MoveBy(Vec3::Z * 0.03)),
        Edit::new(30, WRIST, Operation::MoveTo(lifted)),
    ];
    source.apply_all(&edits).unwrap();
    let path = folder.join("slide.glb");
    source.export(&source.bake().unwrap(), &path).unwrap();
    user.choose("Shot", "Take a clip from another file…");
    user.enter(path.to_str().unwrap());
    lifted
}

#[test]
fn a_clip_is_taken_and_its_slide_is_marked_then_locked() {
    let folder = tempfile::tempdir().unwrap();
    let mut user = User::new();
    let lifted = take_sliding_clip(&mut user, folder.path());
    user.press(Key::End);
    assert!(user.position(WRIST).distance(lifted) < 0.01);
    wait_until(&mut user, |user| user.sees("Mark of foot-slide on Foot.L"));

    user.click("Lock feet");
    wait_until(&mut user, |user| !user.sees("Mark of foot-slide"));
    let [early, late] = [5, 25].map(|frame| {
        user.scrub(frame);
        user.position(ANKLE)
    });
    assert!(early.distance(late) < 1e-3);
    user.undo();
    assert!(user.keyed().is_empty());
}

#[test]
fn a_biped_clip_on_the_dog_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let mut user = User::new();
    user.choose("File", "Open the dog");
    take_sliding_clip(&mut user, folder.path());
    assert!(user.sees("The clip was not taken"));
    assert!(!user.editor().document().can_undo());
}

#[test]
fn the_base_clip_is_trimmed_mirrored_and_sped_up() {
    let folder = tempfile::tempdir().unwrap();
    let mut user = User::new();
    let lifted = take_sliding_clip(&mut user, folder.path());
    user.click("Shot");
    user.type_into("First frame of the clip", "10");
    user.type_into("Speed of the clip", "2");
    user.click("left for right");
    assert_eq!(user.editor().document().last_frame(), 10);
    user.scrub(10);
    let image = lifted * Vec3::new(-1.0, 1.0, 1.0);
    assert!(user.position("arm.R.wrist").distance(image) < 1e-3);

    // This clip never comes back to a pose.
    user.click("cut to one");
    assert!(user.sees("has no cycle") && !user.editor().document().base().cycle);
    user.undo();
    assert!(user.position(WRIST).distance(lifted) < 1e-3);
}
