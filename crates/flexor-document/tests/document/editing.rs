use flexor::Vec3;
use flexor_document::{Document, ReadOptions, front_end};
use flexor_rig::{Edit, Operation};

use crate::{mannequin, mutations, position};

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/document/samples/version-1.shot");

fn lift(height: f32) -> Edit {
    Edit::new(0, "arm.L.wrist", Operation::MoveTo(Vec3::new(0.3, height, 0.3)))
}

#[test]
fn undo_and_redo_restore_the_keys_and_the_dirty_flag() {
    let folder = tempfile::tempdir().unwrap();
    let mut document = mannequin();
    assert!(!document.is_dirty() && !document.undo());
    document.apply(&lift(1.2)).unwrap();
    assert!(document.is_dirty());
    document.save(folder.path().join("a.shot")).unwrap();
    let saved = document.shot().keys();

    document.apply_all(&[lift(1.3), lift(1.4)]).unwrap();
    let later = document.shot().keys();
    front_end::save_copy(&document, &folder.path().join("recovery.shot")).unwrap();
    assert!(document.is_dirty() && document.path().unwrap().ends_with("a.shot"));
    assert!(document.undo() && !document.is_dirty() && document.shot().keys() == saved);
    assert!(document.redo() && document.is_dirty() && document.shot().keys() == later);

    document.undo();
    document.undo();
    document.apply(&lift(1.1)).unwrap();
    assert!(document.is_dirty() && !document.can_redo());
}

#[test]
fn edits_that_fail_leave_no_trace() {
    let mut document = mannequin();
    document.apply_all(&[lift(1.2), Edit::new(0, "wing.L", Operation::Key)]).unwrap_err();
    assert!(!document.can_undo() && document.shot().key_marks("arm.L").is_empty());
}

#[test]
fn a_drag_is_one_step() {
    let mut document = mannequin();
    let mut preview = document.shot().clone();
    preview.apply(&lift(1.2)).unwrap();
    preview.apply(&lift(1.3)).unwrap();
    assert!(!document.is_dirty());
    document.commit(preview).unwrap();
    assert!((position(&document, "Hand.L", 0.0).y - 1.3).abs() < 1e-5);
    assert!(document.undo() && !document.can_undo());

    let dog = Document::open("DEMO:Dog", &ReadOptions::default()).unwrap();
    document.commit(dog.shot().clone()).unwrap_err();
}

/// The sample was saved after these moves, among others. It is never written again.
#[test]
fn a_shot_of_version_1_still_opens() {
    let document = Document::open(SAMPLE, &ReadOptions::default()).unwrap();
    assert!(!document.is_dirty() && !document.can_undo());
    assert!(position(&document, "Hand.L", 10.0).abs_diff_eq(Vec3::new(0.35, 1.3, 0.3), 1e-5));
    for pinned in [4.0, 9.0, 16.0] {
        assert!(position(&document, "Hand.R", pinned).abs_diff_eq(Vec3::new(-0.3, 1.1, 0.2), 1e-5));
    }
    let baked = document.bake().unwrap();
    assert_eq!((baked.clip.name(), baked.clip.seconds(), baked.frames), ("sample", 1.0, 49));
}

#[test]
fn a_mutated_shot_is_refused_or_gives_a_finite_pose() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.shot");
    for text in mutations(&std::fs::read_to_string(SAMPLE).unwrap(), 200) {
        std::fs::write(&path, &text).unwrap();
        match Document::open(&path, &ReadOptions::default()) {
            Ok(document) => assert!(position(&document, "Hand.L", 7.0).is_finite(), "{text}"),
            Err(error) => assert!(error.to_string().contains("a.shot"), "{error}"),
        }
    }
}

#[test]
fn a_long_run_of_edits_is_undone_and_redone_to_the_same_bits() {
    let mut document = mannequin();
    let mut poses = vec![document.shot().pose(7.0)];
    for step in 0..130_u32 {
        let height = 1.2 + 0.002 * step as f32;
        let edit =
            Edit::new(step % 11, "arm.L.wrist", Operation::MoveTo(Vec3::new(0.3, height, 0.3)));
        document.apply(&edit).unwrap();
        poses.push(document.shot().pose(7.0));
        let unknown = Edit::new(7, "arm.L.wirst", Operation::Key);
        assert!(document.apply_all([&lift(1.0), &unknown]).is_err());
    }
    let last_text = document.shot_text("a.shot").unwrap();
    for pose in poses.iter().rev().skip(1) {
        assert!(document.undo());
        assert_eq!(document.shot().pose(7.0), *pose);
    }
    assert!(!document.can_undo() && !document.is_dirty());
    while document.redo() {}
    assert_eq!(document.shot_text("a.shot").unwrap(), last_text);
}
