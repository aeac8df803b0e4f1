use crate::harness::{Folder, Played, assert_near, shared, validator_errors};

#[test]
#[ignore = "needs ../shared/characters and the npm packages of .ci/node"]
fn the_knight_picks_up_his_sword_carries_it_and_puts_it_down() {
    const TAKEN: usize = 24;
    const LEFT: usize = 74;
    let folder = Folder::new();
    let script = "examples/knight-sword.toml";
    let said = folder.ok(&["bake", &shared("gltf/Knight.glb"), "--edits", script, "-o", "out.glb"]);
    assert!(!said.contains("warning"), "{said}");
    assert_eq!(validator_errors(&folder.path("out.glb")), [""; 0]);

    let played = Played::by_three_js(&folder.path("out.glb"), 30.0);
    let sword = |frame| played.at("1H_Sword", frame);
    // The spare sword never leaves the hand, and rests at the same point in it.
    let grip = |frame| played.at("2H_Sword", frame);
    let end = played.frames.len() - 1;
    for frame in 0..=end {
        assert_near(sword(frame), grip(frame.clamp(TAKEN, LEFT)), 1e-4, &format!("frame {frame}"));
    }
    assert!(sword(0).distance(sword(end)) > 0.3);
    assert!(grip(0).distance(sword(0)) > 0.3 && grip(end).distance(sword(end)) > 0.3);
}
