use std::sync::{Arc, Mutex};

use flexor::{Bone, ModelPose};
use flexor_io::{Asset, ImportSettings, ReadOptions, RootPositions, UpAxis, parse_unit};

use crate::samples::bvh::Glide;
use crate::support::{assert_near, assert_refused, posed, position, read, windows_forms};

/// A joint at (1, 2, 3) with these channels, an end site 1 along its X, and one frame, in metres.
fn one_joint(channels: &str, numbers: &str) -> Asset {
    let count = channels.split(' ').count();
    let text = format!(
        "HIERARCHY ROOT Base {{ OFFSET 0 0 0 JOINT Arm {{ OFFSET 1 2 3 CHANNELS {count} {channels}
        End Site {{ OFFSET 1 0 0 }} }} }} MOTION Frames: 1 Frame Time: 1\n{numbers}"
    );
    let mut import = ImportSettings::default();
    (import.unit, import.up) = (Some(1.0), Some(UpAxis::Y));
    Asset::from_bytes(text.as_bytes(), &ReadOptions::default().with_import(import)).unwrap()
}

#[test]
fn channels_apply_in_their_order() {
    let tip = |channels, numbers| position(&one_joint(channels, numbers), "Arm_end", 0.0);
    // The last listed turns first: Y takes +X to -Z, which Z leaves; Z takes it to +Y, which Y leaves.
    assert_near(tip("Zrotation Yrotation Xrotation", "90 90 0"), [1.0, 2.0, 2.0], 1e-5);
    assert_near(tip("Yrotation Zrotation Xrotation", "90 90 0"), [1.0, 3.0, 3.0], 1e-5);
    assert_near(tip("Zrotation Yposition", "90 2.5"), [1.0, 3.5, 3.0], 1e-5);
    assert_near(tip("Xscale", "2"), [3.0, 2.0, 3.0], 1e-5);
}

#[test]
fn positions_below_the_root_replace_the_offset_unless_they_start_near_zero() {
    let joint =
        |numbers| position(&one_joint("Xposition Yposition Zposition", numbers), "Arm", 0.0);
    assert_near(joint("1.1 2 3"), [1.1, 2.0, 3.0], 1e-5);
    assert_near(joint("0.1 0 0"), [1.1, 2.0, 3.0], 1e-5);
}

#[test]
fn every_exporters_way_gives_the_same_motion_and_a_standing_rest() {
    for unit in [1.0, 0.01, 0.001, 0.0254] {
        for bits in 0..16 {
            let [z_up, named, root_adds, bones_along_x] = [1, 2, 4, 8].map(|bit| bits & bit != 0);
            let glide = Glide { unit, z_up, named, root_adds, bones_along_x, ..Glide::default() };
            let asset = read(glide.text());
            let (character, import) = (asset.character(), asset.import());
            assert_eq!(import.unit.map(|unit| unit as f32), Some(unit), "{glide:?}");
            assert_eq!(import.up, Some(if z_up { UpAxis::Z } else { UpAxis::Y }), "{glide:?}");
            assert_eq!(import.root_positions == Some(RootPositions::Add), root_adds, "{glide:?}");
            let (rest, moved) =
                (ModelPose::rest(&character.skeleton), posed(character, &character.clips[0], 0.7));
            for (model, time) in [(rest, 0.0), (moved, 0.7)] {
                for (index, expected) in glide.expected(time).into_iter().enumerate() {
                    let miss = model.position(Bone::new(index)).distance(expected);
                    assert!(miss < 1e-4, "joint {index} at {time} s is {miss} off: {glide:?}");
                }
            }
        }
    }
}

#[test]
fn up_is_found_with_no_floor_and_no_motion() {
    for (z_up, frames) in [(false, 0), (false, 1), (true, 0), (true, 1)] {
        let asset = read(Glide { z_up, frames, hips_height: 0.0, ..Glide::default() }.text());
        assert_eq!(asset.import().up, Some(if z_up { UpAxis::Z } else { UpAxis::Y }));
        assert_eq!(asset.character().clips.len(), frames);
    }
}

#[test]
fn a_figure_that_stands_near_the_origin_is_not_taken_to_lie_on_its_back() {
    // Its hips are 6 cm along +Y, and its toes 8 cm along -Y.
    let text = Glide { z_up: true, frames: 1, hips_height: 0.0, ..Glide::default() }.text();
    let (head, frame) = text.split_once("Frame Time: 0.1\n").unwrap();
    let turns = frame.splitn(4, ' ').last().unwrap();
    let asset = read(format!("{head}Frame Time: 0.1\n0 6 0 {turns}"));
    assert_eq!(asset.import().up, Some(UpAxis::Z));
}

#[test]
fn what_is_inferred_is_reported_and_can_be_overridden() {
    let text = Glide::default().text();
    let notes = read(&text).notes().join("\n");
    assert!(notes.contains("centimetres") && notes.contains("Y is taken to be up"), "{notes}");
    let import =
        serde_json::from_str(r#"{ "unit": 1, "up": "Z", "root_positions": "Add" }"#).unwrap();
    let asset =
        Asset::from_bytes(text.as_bytes(), &ReadOptions::default().with_import(import)).unwrap();
    assert_near(position(&asset, "Hips", 1.0), [0.0, 100.0, -95.0], 1e-3);
    assert!(asset.notes().iter().all(|note| !note.contains("overrides")));
    let stored = serde_json::to_string(asset.import()).unwrap();
    assert_eq!(stored, r#"{"unit":1.0,"up":"z","root_positions":"add"}"#);
    assert_eq!(
        ["CM", "meters", "inch", "0.5"].map(|unit| parse_unit(unit).unwrap()),
        [0.01, 1.0, 0.0254, 0.5]
    );
    assert!(["0", "-1", "nan", "yard"].iter().all(|unit| parse_unit(unit).is_err()));
}

#[test]
fn rounded_frame_times_give_the_rate_that_was_meant() {
    for (time, rate) in [(".0083333", 120.0), ("0.0333", 30.0), ("0.0333667", 29.97), ("0.4", 2.5)]
    {
        let asset = read(Glide::default().text().replace("Time: 0.1", &format!("Time: {time}")));
        let clip = &asset.character().clips[0];
        assert!((clip.frame_rate().unwrap() - rate).abs() < 1e-3, "{time}");
        assert!((clip.seconds() - 10.0 / rate).abs() < 1e-5, "{time}");
    }
}

#[test]
fn text_as_people_save_it_gives_the_same_character() {
    let text = Glide::default().text();
    let mut forms = windows_forms(&text);
    let retyped = [
        text.replace('\n', "\n\n\t").replace(" 0", "\t 0"),
        text.replace('\n', "\r"),
        text.replace('.', ","),
        text.replace("\n{", " {")
            .replace("Frames:", "FRAMES :")
            .replace("OFFSET", "offset")
            .replace("rotation", "ROTATION"),
        text.replace("HIERARCHY", "# exported\nHierarchy").replace(" 95 ", "\n95 "),
    ];
    forms.extend(retyped.map(String::into_bytes));
    let latin_1: Vec<u8> = text.chars().map(|character| character as u8).collect();
    assert_refused(latin_1, &["line 54", "not UTF-8", "save text as UTF-8"]);
    let clean = read(&text);
    assert!(
        ["Nück", "Head Top", "rig:RightFinger"].iter().all(|n| clean
            .character()
            .skeleton
            .find(n)
            .is_some())
    );
    for form in forms {
        let asset = read(form);
        assert_eq!(asset.character().skeleton, clean.character().skeleton);
        assert_eq!(asset.character().clips, clean.character().clips);
    }
}

#[test]
fn a_long_prop_does_not_change_the_unit() {
    let spear = "JOINT Spear { OFFSET 0 0 250 }\nJOINT LeftFinger";
    let asset = read(Glide::default().text().replace("JOINT LeftFinger", spear));
    assert_eq!(asset.import().unit, Some(0.01));
    assert!(asset.notes()[0].contains("about 1.8 m"), "{:?}", asset.notes());
}

#[test]
fn several_roots_are_kept() {
    let text = Glide::default().text().replace("MOTION", "ROOT Ball\n{\nOFFSET 100 0 0\n}\nMOTION");
    let written = read(read(text).export().unwrap().to_glb().unwrap());
    assert_near(position(&written, "Ball", 0.0), [1.0, 0.0, 0.0], 1e-6);
    assert_near(position(&written, "Hips", 1.0), [0.0, 0.95, 1.0], 1e-6);
}

#[test]
fn damage_is_refused_by_line_and_cause() {
    let text = Glide::default().text();
    let first_frame = format!("line {}", text.lines().count() - 10);
    assert_refused(&text[..text.len() - 30], &["cut off after 10 of its 11 frames"]);
    assert_refused(&text[..200], &["cut off"]);
    assert_refused(text.replacen(" 95 ", " NaN ", 1), &[&first_frame, "NaN", "finite"]);
    assert_refused(text.replacen(" 95 ", " ", 1), &[&first_frame, "68 numbers for 69 channels"]);
    assert_refused(
        text.replacen(" 95 ", " 95 1 ", 1),
        &[&first_frame, "70 numbers for 69 channels"],
    );
    assert_refused(text.replacen(" 95 ", ",95,", 1), &[&first_frame, "comma"]);
    assert_refused(text.replace("Xposition", "Wposition"), &["line 5", "Wposition"]);
    assert_refused(text.replace("Time: 0.1", "Time: 0"), &["frame time"]);
    assert_refused(text.replace("Frames: 11", "Frames: 4000000"), &["cut off"]);
    assert_refused(text.replace("Frames: 11", "Frames: 99999999999"), &["limit"]);
    assert_refused(
        format!("HIERARCHY ROOT a {{{}", "JOINT a {".repeat(5000)),
        &["levels", "limit"],
    );
    assert!(read(text.replace("Frames: 11", "Frames: 9")).warnings()[0].contains("has 11"));
}

#[test]
fn progress_rises_to_one() {
    let reports = Arc::new(Mutex::new(Vec::new()));
    let sink = reports.clone();
    let options = ReadOptions::default().with_progress(move |done| sink.lock().unwrap().push(done));
    Asset::from_bytes(Glide { frames: 5000, ..Glide::default() }.text().as_bytes(), &options)
        .unwrap();
    let reports = reports.lock().unwrap();
    assert!(
        reports.len() > 10 && reports.is_sorted() && reports[0] < 0.6 && reports.ends_with(&[1.0])
    );
}
