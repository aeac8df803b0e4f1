//! `flexor render`.

use crate::harness::Folder;

/// Draws the walking hero at 60 by 80, and gives the file.
fn draw(folder: &Folder, output: &str, options: &[&str]) -> Vec<u8> {
    let command = ["render", "hero.glb", "--clip", "Walk", "--size", "60x80", "-o", output];
    folder.ok(&[&command, options].concat());
    folder.read(output)
}

fn png_size(file: &[u8]) -> [u32; 2] {
    assert!(file.starts_with(b"\x89PNG"));
    [16, 20].map(|at| u32::from_be_bytes(file[at..at + 4].try_into().unwrap()))
}

#[test]
fn it_writes_a_still_a_sheet_or_a_gif() {
    let folder = Folder::with_hero();
    assert_eq!(png_size(&draw(&folder, "still.png", &[])), [60, 80]);
    assert_eq!(png_size(&draw(&folder, "sheet.PNG", &["--sheet", "3"])), [3 * 60 + 2 * 2, 80]);
    assert!(draw(&folder, "walk.gif", &["--fps", "4"]).starts_with(b"GIF89a\x3c\0\x50\0"));
}

#[test]
fn each_option_changes_the_picture_and_nothing_else_does() {
    let folder = Folder::with_hero();
    let at_12 = |options: &[&str]| draw(&folder, "a.png", &[&["--frame", "12"], options].concat());
    let mut seen = vec![at_12(&[]), draw(&folder, "a.png", &[])];
    assert!(seen[0] == at_12(&[]) && seen[0] != seen[1]);
    let flags = ["--trails", "--trail=hips", "--handles", "--bones", "--ghosts=2", "--light"];
    for option in flags.into_iter().chain(["--orthographic", "--view=back", "--view=-40,30"]) {
        let picture = at_12(&[option]);
        assert!(!seen.contains(&picture), "{option} changes nothing");
        seen.push(picture);
    }
}

#[test]
fn mistakes_are_named_and_leave_the_output_alone() {
    let folder = Folder::new();
    folder.write("a.png", "kept");
    let render = |options: &[&'static str]| [&["render", "demo:dog", "-o"], options].concat();
    folder.refuses(&render(&["a.png", "--frame", "7"]), &["a.png", "no frame 7"]);
    folder.refuses(&render(&["a.png", "--trail", "hind.L.fot"]), &["--trail", "hind.L.foot"]);
    let misuses: [&[&str]; 4] =
        [&["a.jpg"], &["a.gif", "--sheet"], &["a.png", "--size=0x9"], &["a.png", "--view=under"]];
    for options in misuses {
        folder.run(2, &render(options));
    }
    assert_eq!(folder.text("a.png"), "kept");
}

#[test]
fn a_mesh_that_a_shot_hides_is_not_drawn() {
    let folder = Folder::new();
    let mut document =
        flexor_document::Document::open("demo:mannequin", &Default::default()).unwrap();
    document.save(folder.path("whole.shot")).unwrap();
    let node = document.character().meshes[0].bone;
    document.set_hidden_meshes([node].into()).unwrap();
    document.save(folder.path("hidden.shot")).unwrap();
    let [whole, hidden] = ["whole.shot", "hidden.shot"].map(|shot| {
        folder.ok(&["render", shot, "--size", "64", "-o", "out.png"]);
        folder.read("out.png")
    });
    assert_ne!(whole, hidden);
}
