//! Characters and rigs that have no file.

use flexor::Vec3;
use flexor_document::{Document, ReadOptions, RigFile, front_end};
use flexor_rig::{Edit, Operation, RigDescription};

use super::{assert_says, mannequin, position};

#[test]
fn a_rig_goes_through_text_with_no_document() {
    let document = mannequin();
    let (description, nothing) = (document.rig().measured_description(), RigDescription::default());
    let text = RigFile::text_of(&description).unwrap();
    let build = |text: &str| RigFile::parse("rig", text)?.build(document.character(), &nothing);
    assert_eq!(*build(&text).unwrap().description(), description);
    assert_says(&build(&text.replace("version = 1", "version = 2")).unwrap_err(), 1, &["2"]);
    let misspelt = "[components.a]\nkind = 'bone'\nbones = ['Hipz']";
    assert_says(&build(misspelt).unwrap_err(), 3, &["Hipz", "Hips"]);
}

#[test]
fn a_programs_character_exports_but_has_no_shot() {
    let folder = tempfile::tempdir().unwrap();
    let (glb, shot) = (folder.path().join("own.glb"), folder.path().join("own.shot"));
    let mut document = Document::from_character(flexor_io::dog()).unwrap();
    let missing = Document::open(&glb, &ReadOptions::default()).unwrap_err();
    assert_eq!(missing.io_kind(), Some(std::io::ErrorKind::NotFound));
    document.export(&document.bake().unwrap(), &glb).unwrap();
    let opened = Document::open(&glb, &ReadOptions::default()).unwrap();
    assert_eq!(opened.rig().components().len(), document.rig().components().len());
    assert!(document.save(&shot).unwrap_err().cause().contains("export it"));
    assert!(!shot.exists());
}

#[test]
fn several_changes_are_one_step_or_none() {
    let mut document = mannequin();
    let rest = position(&document, "Hips", 0.0);
    let lower = Edit::new(0, "hips", Operation::MoveBy(Vec3::Y * -0.1));
    let at_rate = |fps| {
        let lower = &lower;
        move |document: &mut Document| document.apply(lower).and_then(|_| document.set_fps(fps))
    };
    assert!(front_end::as_one_step(&mut document, at_rate(-1.0)).is_err());
    assert!(!document.can_undo() && position(&document, "Hips", 0.0) == rest);
    front_end::as_one_step(&mut document, at_rate(24.0)).unwrap();
    assert!(document.shot().fps() == 24.0 && position(&document, "Hips", 0.0) != rest);
    assert!(document.undo() && !document.can_undo());
}
