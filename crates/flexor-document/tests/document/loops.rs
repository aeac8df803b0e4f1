//! Loops and frame rates in saved shots.

use flexor::Vec3;
use flexor_document::{Document, ReadOptions};
use flexor_rig::{Edit, Operation};

use crate::{mannequin, position};

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/document/samples");

fn open(path: impl AsRef<std::path::Path>) -> Document {
    Document::open(path, &ReadOptions::default()).unwrap()
}

/// The sample has splines, pins, keys that end early, a target in `world` and a leg with no keys.
#[test]
fn a_loop_of_version_1_plays_as_it_did_and_still_does_once_saved_again() {
    const BONES: [&str; 5] = ["Shin.L", "Foot.L", "Foot.R", "Hand.L", "Ponytail1"];
    // As the release that saved it gave them.
    let expected: [(f32, [[f32; 3]; 5]); 4] = [
        (
            3.0,
            [
                [0.10286, 0.48957, 0.08074],
                [0.105, 0.085, -0.018],
                [-0.105, 0.085, -0.018],
                [0.54114, 1.01205, 0.12318],
                [-0.03732, 1.68218, -0.06455],
            ],
        ),
        (
            10.0,
            [
                [0.12205, 0.52454, 0.3486],
                [0.105, 0.19611, 0.09311],
                [-0.105, 0.085, -0.018],
                [0.55597, 1.01916, 0.30603],
                [-0.02606, 1.61811, -0.01598],
            ],
        ),
        (
            21.0,
            [
                [0.10238, 0.49649, 0.301],
                [0.105, 0.085, 0.237],
                [-0.10452, 0.10484, -0.01225],
                [0.54057, 0.99855, 0.22932],
                [-0.04431, 1.68469, 0.13143],
            ],
        ),
        (
            24.0,
            [
                [0.098, 0.5, 0.271],
                [0.105, 0.085, 0.237],
                [-0.10418, 0.12492, -0.00487],
                [0.53773, 1.00992, 0.26511],
                [-0.04803, 1.69704, 0.16945],
            ],
        ),
    ];
    let folder = tempfile::tempdir().unwrap();
    let mut old = open(format!("{SAMPLES}/version-1-loop.shot"));
    old.save(folder.path().join("new.shot")).unwrap();
    for document in [old, open(folder.path().join("new.shot"))] {
        assert!(document.shot().is_looping());
        for (frame, positions) in expected {
            for (bone, expected) in BONES.into_iter().zip(positions) {
                let found = position(&document, bone, frame);
                assert!(found.abs_diff_eq(expected.into(), 2e-5), "{bone} at {frame}: {found}");
            }
        }
    }
}

#[test]
fn turns_switches_and_keys_between_frames_are_saved() {
    let mut document = mannequin();
    let edits = [
        Edit::new(0, "pose", Operation::Key),
        Edit::new(21, "root", Operation::rotate_by([1.0, 0.0, 1.0], 400.0)),
        Edit::new(7, "arm.L", Operation::Space(flexor_rig::Space::World)),
        Edit::new(3, "leg.L", Operation::pin_until(19)),
        Edit::new(17, "leg.L.ankle", Operation::MoveBy(Vec3::Y * 0.1)),
    ];
    document.apply_all(&edits).unwrap();
    let keys = document.shot().keys();
    document.set_fps(24.0).unwrap();
    document.set_looping(true).unwrap();
    let folder = tempfile::tempdir().unwrap();
    document.save(folder.path().join("a.shot")).unwrap();

    let mut reopened = open(folder.path().join("a.shot"));
    assert!(
        (0..40)
            .all(|frame| reopened.shot().pose(frame as f32) == document.shot().pose(frame as f32))
    );
    reopened.set_fps(30.0).unwrap();
    assert!(reopened.shot().keys() == keys);
}

/// The sample was keyed at 30 frames a second and saved at 24. Its root makes a somersault in 0.7
/// seconds, at an even speed, and the keys loop.
#[test]
fn a_shot_of_version_2_keeps_its_turn_and_its_key_between_frames() {
    let document = open(format!("{SAMPLES}/version-2.shot"));
    let at_rest = position(&mannequin(), "Head", 0.0);
    for frame in [0.0, 4.0, 11.0, 16.8, 20.0] {
        let turned = flexor::Quat::from_rotation_x(std::f32::consts::TAU * frame / 16.8);
        let found = position(&document, "Head", frame);
        assert!(found.abs_diff_eq(turned * at_rest, 1e-4), "at {frame}: {found}");
    }
}

/// In the sample the left arm has no hand, and its tip, where the hand is, was moved to a point.
#[test]
fn a_shot_of_version_3_keeps_its_limb_with_no_hand_and_its_reduction() {
    let document = open(format!("{SAMPLES}/version-3.shot"));
    let found = position(&document, "Hand.L", 10.0);
    assert!(found.abs_diff_eq(Vec3::new(0.3, 1.2, 0.3), 1e-4), "{found}");
    assert_eq!(document.bake_settings().reduce, Some(2.0));
}
