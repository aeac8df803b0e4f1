use crate::harness::{Folder, Played, assert_near, validator_errors};

const PAWS: [&str; 4] = ["ForePaw.L", "HindPaw.R", "ForePaw.R", "HindPaw.L"];

fn perform(character: &str, name: &str) -> Played {
    let (folder, script) = (Folder::new(), format!("examples/{name}.toml"));
    let said = folder.ok(&["bake", character, "--edits", &script, "-o", "out.glb"]);
    assert!(!said.contains("warning"), "{said}");
    Played::by_flexor(&folder.path("out.glb"), 30.0)
}

#[test]
fn the_mannequins_arm_goes_from_a_line_to_an_arc() {
    let played = perform("demo:mannequin", "mannequin");
    let wrist = |frame| played.at("Hand.L", frame);
    let off_line = |from, to, frame| {
        (wrist(frame) - wrist(from)).reject_from(wrist(to) - wrist(from)).length()
    };
    assert!(wrist(34).distance(wrist(66)) > 0.5);
    assert!((34..66).all(|frame| off_line(34, 66, frame) < 5e-5));
    assert!(off_line(72, 102, 87) > 0.1);
    for frame in 0..played.frames.len() {
        assert_near(played.at("Foot.R", frame), played.at("Foot.R", 0), 5e-5, "the planted foot");
    }
}

#[test]
fn the_dog_trots_on_diagonal_pairs_in_a_closed_loop() {
    let played = perform("demo:dog", "dog-trot");
    for (first, last) in played.frames[0].iter().zip(&played.frames[16]) {
        assert_near(*last, *first, 1e-5, "the seam");
    }
    let on_the_ground = |frame| PAWS.map(|paw| played.at(paw, frame).y < 0.0351);
    assert_eq!(on_the_ground(4), [true, true, false, false]);
    assert_eq!(on_the_ground(12), [false, false, true, true]);
}

#[test]
fn the_dog_crouches_and_stretches_with_no_paw_under_the_floor() {
    let played = perform("demo:dog", "dog-stretch");
    assert!(played.at("Hips", 0).y - played.at("Hips", 30).y > 0.15);
    for paw in PAWS {
        assert!((0..played.frames.len()).all(|frame| played.at(paw, frame).y > 0.0349), "{paw}");
    }
}

#[test]
#[ignore = "draws 400 pictures, and needs the npm packages of .ci/node"]
fn demo_writes_valid_models_and_pictures() {
    let folder = Folder::new();
    assert!(!folder.ok(&["demo", "-o", "new/folder"]).contains("warning"));
    for name in ["mannequin", "dog-trot", "dog-stretch"] {
        let file = |extension| format!("new/folder/{name}.{extension}");
        assert_eq!(validator_errors(&folder.path(&file("glb"))), [""; 0]);
        assert!(folder.read(&file("png")).starts_with(b"\x89PNG"));
        assert!(folder.read(&file("gif")).starts_with(b"GIF89a"));
    }
}
