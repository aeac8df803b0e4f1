use flexor::{Quat, Vec3};
use flexor_document::Script;
use flexor_rig::{Ease, Edit, Operation, Pin, Pivot, Side, Space};

use crate::{assert_says, mannequin, mutations};

const CLEAN: &str = r#"fps = 24.0
loop = false

[[edit]]
frame = 12
on = "arm.L.wrist"
move_to = [0.35, 1.0, 0.3]
mirror = true
ease = "linear"

[[edit]]
frame = 20
on = "arm.L.shoulder"
rotate_by = { axis = [0.0, 0.0, 1.0], degrees = 40.0 }

[[edit]]
frame = 20
on = "leg.R"
set = { roll = 10.0 }
"#;

fn edits(text: &str) -> Vec<Edit> {
    Script::parse("a.toml", text).unwrap().edits().cloned().collect()
}

#[test]
fn each_key_is_its_operation() {
    let pin = Operation::Pin(Pin::until(9).with_bone("Sword").with_pivot(Pivot::Heel).with_fade(2));
    for (text, operation) in [
        ("move_to = [1, 2, 3]", Operation::MoveTo(Vec3::new(1.0, 2.0, 3.0))),
        ("move_by = [0, -1e-2, 0]", Operation::MoveBy(Vec3::new(0.0, -0.01, 0.0))),
        ("rotate_by = { degrees = 9, axis = [0, 1, 0] }", Operation::rotate_by(Vec3::Y, 9.0)),
        ("rotate_to = [0, 0, 0, 1]", Operation::RotateTo(Quat::IDENTITY)),
        ("scale_by = 2", Operation::ScaleBy(Vec3::splat(2.0))),
        ("scale_by = [2, 1, 1]", Operation::ScaleBy(Vec3::new(2.0, 1.0, 1.0))),
        ("set = { path = 1 }", Operation::set("path", 1.0)),
        ("set = { goal.x = 1 }", Operation::set("goal.x", 1.0)),
        ("space = 'Bone:a:b'", Operation::Space(Space::Bone("a:b".into()))),
        ("pin_until = 9", Operation::pin_until(9)),
        ("pin_until = 9\nto = 'bone:Sword'\npivot = 'heel'\nfade = 2", pin),
        ("unpin = true", Operation::Unpin),
        ("key = true", Operation::Key),
        ("reset = true", Operation::Reset),
        ("delete_key = true", Operation::DeleteKey),
        ("move_key = 4", Operation::MoveKey(4)),
        ("copy_from = 4", Operation::CopyFrom(4)),
        ("mirror_from = 'right'", Operation::MirrorFrom(Side::Right)),
        ("flip = true", Operation::Flip),
    ] {
        assert_eq!(
            edits(&format!("[[edit]]\nframe = 3\non = 'x'\n{text}")),
            [Edit::new(3, "x", operation)]
        );
    }
    let flagged = Edit::new(0, "x", Operation::Key).mirrored().pulling().with_ease(Ease::Step);
    assert_eq!(
        edits(
            "edit = [{ frame = 0, on = 'x', key = true, mirror = true, pull = true, ease = 'step' }]"
        ),
        [flagged]
    );
}

#[test]
fn a_script_gives_the_same_keys_however_it_is_typed_or_saved() {
    let folder = tempfile::tempdir().unwrap();
    let keys = |bytes: &[u8]| {
        let (path, mut document) = (folder.path().join("é.toml"), mannequin());
        std::fs::write(&path, bytes).unwrap();
        document.apply_script(&Script::read(path).unwrap()).unwrap();
        (document.shot().keys(), document.shot().fps())
    };
    let utf16 = |unit: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(unit).collect()
    };
    let saved: [Vec<u8>; _] = [
        format!("\u{feff}{CLEAN}").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        CLEAN.replace('\n', "\r\n\r\n").into(),
        CLEAN.replace('\n', "\r").into(),
        CLEAN.replace(' ', "\t").into(),
        CLEAN.replace(".0", "").into(),
        CLEAN.replace("= 20", "= 20.0").into(),
        CLEAN.to_uppercase().into(),
        CLEAN
            .replace("[[edit]]\nframe = 20\non = \"arm", "[[Edit]]\nframe = 20\non = \"arm")
            .replace("true", "True")
            .into(),
    ];
    let clean = keys(CLEAN.as_bytes());
    for bytes in saved {
        assert_eq!(keys(&bytes), clean, "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn a_slip_is_reported_with_its_line_and_cause() {
    for (from, to, line, words) in [
        ("fps = 24.0", "fsp = 24", 1, &["fsp", "\"fps\""][..]),
        ("fps = 24.0", "fps = 0", 1, &["fps"]),
        ("fps = 24.0", "fps = 23,976", 1, &["decimal comma", "23.976"]),
        ("fps = 24.0", "version = 2\nnew = 1", 1, &["version 2", "newer"]),
        ("move_to", "move_too", 7, &["move_too", "\"move_to\""]),
        ("0.35, 1.0, 0.3", "0,35, 1, 0,3", 7, &["3 numbers", "decimal comma", "0.35"]),
        ("0.35, 1.0, 0.3", "0,05, 1, 0", 7, &["decimal comma", "0.05"]),
        ("0.35,", "nan,", 7, &["move_to", "finite"]),
        ("0.35,", "1e39,", 7, &["move_to", "finite"]),
        ("0.35,", "'0.35',", 7, &["move_to", "a number"]),
        ("frame = 12", "frame = -1", 5, &["frame", "whole number"]),
        ("frame = 12", "frame = 1.5", 5, &["frame", "whole number"]),
        ("frame = 12", "frame = 99999999999999", 5, &["frame", "4999999"]),
        ("frame = 12\n", "", 4, &["`frame` is missing"]),
        ("mirror = true", "key = true", 8, &["second operation", "move_to"]),
        ("mirror = true", "MOVE_TO = [0, 0, 0]", 8, &["twice"]),
        ("mirror = true", "fade = 2", 8, &["pin_until"]),
        ("mirror = true", "fps = 30", 8, &["top of the file"]),
        ("\"linear\"", "\"liner\"", 9, &["liner", "\"linear\""]),
        ("\"linear\"", "“linear”", 9, &["curly"]),
        ("degrees", "degree", 14, &["\"degrees\""]),
        ("arm.L.shoulder", "arm.L.sholder", 13, &["arm.L.shoulder"]),
        ("arm.L.shoulder", "arm.L.pole", 14, &["rotate_by"]),
        ("roll", "rol", 19, &["roll"]),
        ("set = { roll = 10.0 }", "", 16, &["no operation"]),
        ("set = { roll = 10.0 }", "key = false", 19, &["must be true"]),
        ("set = { roll = 10.0 }", "space = 'wrold'", 19, &["\"world\""]),
        ("set = { roll = 10.0 }", "pin_until = 30\nto = 'bone:Hps'", 20, &["Hips"]),
    ] {
        let mut document = mannequin();
        let script = Script::parse("a.toml", &CLEAN.replace(from, to));
        let error = script.and_then(|script| document.apply_script(&script)).expect_err(to);
        assert_says(&error, line, words);
        assert!(error.to_string().starts_with(&format!("a.toml:{line}: ")) && !document.is_dirty());
    }
}

#[test]
fn a_mutated_script_is_refused_or_gives_a_finite_pose() {
    let clean = mannequin();
    for text in mutations(CLEAN, 2000) {
        let mut document = clean.clone();
        match Script::parse("a.toml", &text).and_then(|script| document.apply_script(&script)) {
            Ok(_) => assert!(
                document.shot().evaluate(15.0).model().matrices().iter().all(|m| m.is_finite()),
                "{text}"
            ),
            Err(error) => assert!(error.line().is_some(), "{error}"),
        }
    }
}
