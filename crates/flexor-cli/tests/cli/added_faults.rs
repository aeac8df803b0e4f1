//! What `bake` blames on its own edits and fit, and what it does not.

use crate::harness::*;

/// A step that bends an elbow at once, on frame 10.
fn snap(side: &str, inward: f32) -> String {
    format!(
        "edit = [{{ frame = 0, on = 'arm.{side}', key = true, ease = 'step' }},
        {{ frame = 10, on = 'arm.{side}.wrist', move_by = [{inward}, 0.1, 0.1] }},
        {{ frame = 20, on = 'arm.{side}', key = true }}]"
    )
}

fn added(stderr: &str) -> Vec<&str> {
    stderr.lines().filter(|line| line.contains(" added a")).collect()
}

#[test]
fn a_pop_is_blamed_on_the_edits_that_made_it_and_on_no_later_ones() {
    let folder = Folder::new();
    folder.write("left.toml", snap("L", -0.15));
    folder.write("right.toml", snap("R", 0.15));
    let said = folder.ok(&["bake", "demo:mannequin", "--edits", "left.toml", "-o", "a.glb"]);
    let [warning] = added(&said)[..] else { panic!("{said}") };
    assert!(warning.starts_with("warning: arm.L at frame 10: the edits added a `pop`"), "{said}");

    for base in [&["a.glb", "--clip", "0"][..], &["demo:mannequin", "--clip-from", "a.glb"]] {
        let said = folder.ok(&[&["bake", "-o", "b.glb"], base].concat());
        assert!(added(&said).is_empty(), "{said}");
        let said = folder.ok(&[&["bake", "-o", "b.glb", "--edits", "right.toml"], base].concat());
        let [warning] = added(&said)[..] else { panic!("{said}") };
        assert!(warning.contains("arm.R at frame 10: the edits"), "{said}");
    }
}
