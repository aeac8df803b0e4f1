//! Paths that only Windows has.

use std::fs;

use crate::harness::Folder;

#[test]
fn a_verbatim_path_is_accepted_and_never_written() {
    let folder = Folder::with_hero();
    let verbatim = |name: &str| format!(r"\\?\{}", folder.path(name).display());
    let [hero, output, shot] = ["hero.glb", "out.glb", "a.shot"].map(verbatim);
    folder.ok(&["bake", &hero, "--clip", "Walk", "-o", &output, "--save", "a.shot"]);
    assert!(folder.text("a.shot").contains("character = \"hero.glb\""));
    folder.ok(&["bake", &shot, "-o", "again.glb"]);
    assert!(folder.read("out.glb") == folder.read("again.glb"));
    folder.refuses(
        &["bake", "demo:mannequin", "--clip-from", "HERO.GLB", "-o", &hero],
        &["hero.glb"],
    );
}

#[test]
#[ignore = "needs a folder on a second drive, in FLEXOR_OTHER_DRIVE"]
fn a_shot_opens_a_character_on_another_drive() {
    let folder = Folder::with_hero();
    let away = tempfile::tempdir_in(std::env::var("FLEXOR_OTHER_DRIVE").unwrap()).unwrap();
    let hero = away.path().join("hero.glb");
    fs::write(&hero, folder.read("hero.glb")).unwrap();
    let hero = hero.to_str().unwrap();
    folder.ok(&["bake", hero, "--clip", "Walk", "-o", "first.glb", "--save", "a.shot"]);

    let slashed = hero.replace('\\', "/");
    let text = folder.text("a.shot");
    assert!(text.contains(&format!("character = \"{slashed}\"")), "{text}");
    // Earlier releases wrote the verbatim prefix.
    folder.write("earlier.shot", text.replace(&slashed, &format!("//?/{slashed}")));
    for shot in ["a.shot", "earlier.shot"] {
        folder.ok(&["bake", shot, "-o", "second.glb"]);
        assert!(folder.read("first.glb") == folder.read("second.glb"));
    }
}
