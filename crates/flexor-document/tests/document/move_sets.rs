//! A shot of several clips, and adding the clips of a folder.

use flexor::{Clip, Vec3};
use flexor_document::{BakeSettings, Base, ClipBatch, Document, MemoryFiles, ReadOptions, Travel};
use flexor_rig::{Edit, Operation};

use crate::{assert_says, mannequin, position};

const HIGH: Vec3 = Vec3::new(0.3, 1.4, 0.3);
const LOW: Vec3 = Vec3::new(0.2, 1.1, 0.35);

fn open(files: &MemoryFiles, path: &str) -> Document {
    Document::open(path, &ReadOptions::default().with_files(files.clone())).unwrap()
}

/// Takes the left wrist from rest to a place at frame 10.
fn reach(document: &mut Document, place: Vec3) {
    let edits = [
        Edit::new(0, "arm.L", Operation::Key),
        Edit::new(10, "arm.L.wrist", Operation::MoveTo(place)),
    ];
    document.apply_all(&edits).unwrap();
}

/// The mannequin's file, with clips of these names that reach to these places.
fn model(clips: &[(&str, Vec3)]) -> Vec<u8> {
    let mut export = mannequin().asset().export().unwrap();
    for &(name, place) in clips {
        let mut document = mannequin();
        reach(&mut document, place);
        export.add_clip(&document.bake().unwrap().clip.with_name(name)).unwrap();
    }
    export.to_glb().unwrap()
}

fn own_names(document: &Document) -> Vec<&str> {
    document.character().clips.iter().map(Clip::name).collect()
}

/// Where one of a file's own clips has the left wrist at frame 10.
fn reached(file: &Document, clip: &str) -> Vec3 {
    let mut document = file.clone();
    document.set_base(Base::clip(file.find_clip(clip).unwrap())).unwrap();
    position(&document, "Hand.L", 10.0)
}

fn exported(document: &Document, files: &MemoryFiles) -> Document {
    document.export_all(&document.bake_all().unwrap(), "out.glb").unwrap();
    open(files, "out.glb")
}

#[test]
fn each_change_to_the_list_is_one_undo_step_and_keys_stay_with_their_clip() {
    let mut document = mannequin();
    reach(&mut document, HIGH);
    document.rename_clip(0, "high").unwrap();
    assert_eq!(document.add_clip("low").unwrap(), 1);
    reach(&mut document, LOW);
    assert_eq!(document.copy_clip(0).unwrap(), 1);
    document.choose_clip(2).unwrap();
    document.choose_clip(2).unwrap();
    document.delete_clip(0).unwrap();

    let history: [(&[&str], usize, Vec3); 4] = [
        (&["high-2", "low"], 1, LOW),
        (&["high", "high-2", "low"], 2, LOW),
        (&["high", "high-2", "low"], 1, HIGH),
        (&["high", "low"], 1, LOW),
    ];
    for (names, chosen, place) in history {
        assert_eq!((&document.clip_names()[..], document.chosen_clip()), (names, chosen));
        assert!(position(&document, "Hand.L", 10.0).distance(place) < 1e-4);
        assert!(document.undo());
    }
}

#[test]
fn what_would_spoil_the_list_is_refused() {
    let mut document = mannequin();
    assert!(document.delete_clip(0).unwrap_err().cause().contains("only clip"));
    document.add_clip("wave").unwrap();
    let as_first = BakeSettings::default();
    assert!(document.set_bake_settings(as_first).unwrap_err().cause().contains("already has"));
    assert!(document.rename_clip(0, " ").is_err() && document.add_clip("").is_err());
    assert!(document.choose_clip(2).is_err() && document.copy_clip(2).is_err());
    assert!(document.clip_index("wav").unwrap_err().cause().contains("\"wave\""));
    assert!(document.undo() && !document.can_undo());
}

#[test]
fn a_corrected_rig_reaches_every_clip() {
    let mut document = mannequin();
    reach(&mut document, HIGH);
    document.add_clip("other").unwrap();
    let mut description = document.rig().description().clone();
    description.components.remove("neck");
    document.set_rig(&description).unwrap();
    document.choose_clip(0).unwrap();
    assert!(document.rig().component("neck").is_none());
    assert!(position(&document, "Hand.L", 10.0).distance(HIGH) < 1e-4);
}

#[test]
fn a_saved_set_has_each_source_once_and_exports_the_same_bytes() {
    let files = MemoryFiles::new()
        .with_file("hero.glb", model(&[("Own", HIGH)]))
        .with_file("pack.glb", model(&[("High", HIGH), ("Low", LOW)]));
    let mut document = open(&files, "hero.glb");
    document.add_clips(&ClipBatch::from_paths(["pack.glb"])).unwrap();
    document.add_clip("keyed").unwrap();
    reach(&mut document, LOW);
    document.set_bake_settings(document.bake_settings().clone().with_fps(60.0)).unwrap();
    document.set_only_new(true);
    document.save("set.shot").unwrap();
    let text = document.shot_text("set.shot").unwrap();
    assert!(text.contains("version = 4"));
    assert_eq!(text.matches("pack.glb").count(), 1);

    let again = open(&files, "set.shot");
    assert_eq!((again.clip_names(), again.chosen_clip()), (vec!["High", "Low", "keyed"], 2));
    assert_eq!(again.shot_text("set.shot").unwrap(), text);
    let bytes = |document: &Document| {
        document.to_export_all(&document.bake_all().unwrap()).unwrap().to_glb().unwrap()
    };
    assert!(bytes(&again) == bytes(&document));

    let options = ReadOptions::default().with_files(files.clone());
    for (old, new, words) in [
        ("source = 0", "source = 7", "no source 7"),
        ("name = \"Low\"", "name = \"High\"", "earlier clip"),
        ("clip = \"Low\"", "clip = \"Lost\"", "no clip \"Lost\""),
    ] {
        files.insert("bad.shot", text.replacen(old, new, 1).into_bytes());
        let line = text.lines().position(|line| line == old).unwrap() + 1;
        assert_says(&Document::open("bad.shot", &options).unwrap_err(), line, &[words]);
    }
}

#[test]
fn a_folder_gives_its_clips_names_of_their_own_and_its_bad_files_are_named() {
    let dog = Document::open("demo:dog", &ReadOptions::default()).unwrap();
    let mut wagging = dog.clone();
    wagging.apply(&Edit::new(0, "tail", Operation::Key)).unwrap();
    wagging.apply(&Edit::new(9, "tail", Operation::set("curl", 20.0))).unwrap();
    let wag = dog.to_export(&wagging.bake().unwrap()).unwrap().to_glb().unwrap();
    let files = MemoryFiles::new()
        .with_file("clips/hero.glb", model(&[("Own", HIGH)]))
        .with_file("clips/a.glb", model(&[("Walk", HIGH), ("Own", LOW)]))
        .with_file("clips/b.glb", model(&[("Walk", LOW), ("Walk-2", HIGH)]))
        .with_file("clips/cut.glb", &model(&[])[..900])
        .with_file("clips/more/Jump.glb", model(&[("mixamo.com", LOW)]))
        .with_file("clips/more/no-extension", model(&[("Take 001", LOW)]))
        .with_file("clips/wag.glb", wag)
        .with_file("clips/a.glb.bak", model(&[("Old", LOW)]))
        .with_file("clips/.hidden/c.glb", model(&[("Hidden", LOW)]))
        .with_file("clips/pack.json", b"{}".as_slice())
        .with_file("clips/README", b"Clips.".as_slice());
    let mut document = open(&files, "clips/hero.glb");
    let batch = ClipBatch::from_paths(["clips", "clips/a.glb"]);
    let added = document.add_clips(&batch).unwrap();
    assert_eq!(
        document.clip_names(),
        ["Walk", "Own-2", "Walk-3", "Walk-2", "Jump", "no-extension"]
    );
    let [cut, wag] = &added.failures[..] else { panic!("{:?}", added.failures) };
    assert!(cut.to_string().contains("cut.glb"), "{cut}");
    assert!(wag.to_string().contains("wag.glb") && wag.cause().contains("quadruped"), "{wag}");

    let output = exported(&document, &files);
    for (clip, place) in [("Own", HIGH), ("Own-2", LOW), ("Walk", HIGH), ("Walk-3", LOW)] {
        assert!(reached(&output, clip).distance(place) < 1e-3, "{clip}");
    }
    let over_a_source = document.export_all(&document.bake_all().unwrap(), "clips/b.glb");
    assert!(over_a_source.unwrap_err().cause().contains("would be lost"));

    assert!(document.add_clips(&batch).unwrap().clips.is_empty(), "they were added twice");
    assert!(document.undo() && !document.can_undo());
}

#[test]
fn a_characters_own_clips_replace_themselves_and_leave_no_data_behind() {
    let hero = model(&[("High", HIGH), ("Low", LOW)]);
    let files = MemoryFiles::new().with_file("hero.glb", hero.clone());
    let mut document = open(&files, "hero.glb");
    document.add_clips(&ClipBatch::default()).unwrap();
    let output = exported(&document, &files);
    assert_eq!(own_names(&output), ["High", "Low"]);
    assert!(reached(&output, "Low").distance(LOW) < 1e-4);
    assert_eq!(output.character().meshes, document.character().meshes);
    let clip_bytes = (hero.len() - model(&[]).len()) / 2;
    assert!(files.get("out.glb").unwrap().len() < hero.len() + clip_bytes);
}

#[test]
fn a_clip_that_cannot_be_baked_is_named_and_bvh_holds_the_chosen_one() {
    let files = MemoryFiles::new();
    let mut document = open(&files, "demo:mannequin");
    document
        .set_bake_settings(BakeSettings::default().with_name("long").with_seconds(1e7))
        .unwrap();
    for (name, place) in [("high", HIGH), ("low", LOW)] {
        document.add_clip(name).unwrap();
        reach(&mut document, place);
    }
    document.choose_clip(1).unwrap();
    let set = document.bake_all().unwrap();
    assert!(set.clips.len() == 2 && set.failures[0].cause().starts_with("clip \"long\": "));

    let warnings = document.export_all(&set, "one.bvh").unwrap();
    assert!(warnings[0].contains("BVH holds one clip, so it has \"high\""), "{warnings:?}");
    let capture = open(&files, "one.bvh");
    let hand = capture.shot().evaluate(10.0).handle("arm.L.wrist").unwrap().position;
    assert!(hand.distance(HIGH) < 1e-3, "{hand}");
}

/// In the sample's source, the left wrist goes to a point by frame 20.
#[test]
fn a_shot_of_version_4_keeps_each_clips_base_keys_and_settings() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/document/samples/version-4.shot");
    let mut document = Document::open(path, &ReadOptions::default()).unwrap();
    assert_eq!(document.clip_names(), ["reach", "reach-2", "crouch"]);
    assert!(document.only_new() && document.chosen_clip() == 2);
    // The second is the last half, mirrored and twice as fast. In the third the hips are keyed lower.
    let expected = [
        ("Hand.L", 20, Vec3::new(0.3, 1.2, 0.3), true, Travel::Keep),
        ("Hand.R", 5, Vec3::new(-0.3, 1.2, 0.3), false, Travel::Keep),
        ("Hand.L", 20, Vec3::new(0.3, 1.1, 0.3), true, Travel::Root),
    ];
    for (index, (hand, last_frame, place, contacts, travel)) in expected.into_iter().enumerate() {
        document.choose_clip(index).unwrap();
        assert_eq!(document.last_frame(), last_frame);
        assert_eq!((document.base().contacts, document.bake_settings().travel), (contacts, travel));
        let found = position(&document, hand, last_frame as f32);
        assert!(found.distance(place) < 5e-3, "clip {index}: {found}");
    }
}

#[test]
fn a_batchs_base_is_each_clips_and_one_that_has_no_cycle_is_named() {
    let mut waving = mannequin();
    reach(&mut waving, HIGH);
    waving.apply(&Edit::new(20, "arm.L", Operation::CopyFrom(0))).unwrap();
    let wave = waving.to_export(&waving.bake().unwrap()).unwrap().to_glb().unwrap();
    let files = MemoryFiles::new()
        .with_file("clips/once.glb", model(&[("Once", HIGH)]))
        .with_file("clips/wave.glb", wave);
    let mut document = open(&files, "demo:mannequin");
    let base = Base::default().with_cycle(true).with_mirror(true).with_speed(2.0);
    let added = document.add_clips(&ClipBatch::from_paths(["clips"]).with_base(base)).unwrap();
    assert_eq!((document.clip_names(), document.last_frame()), (vec!["wave"], 10));
    let mirrored = HIGH * Vec3::new(-1.0, 1.0, 1.0);
    assert!(position(&document, "Hand.R", 5.0).distance(mirrored) < 0.01);
    let [failure] = &added.failures[..] else { panic!("{:?}", added.failures) };
    assert!(failure.cause().contains("\"Once\"") && failure.cause().contains("cycle"), "{failure}");
}
