//! `--springs`, `--wind`, `--ragdoll-from` and `--write-ragdoll`.

use flexor::Vec3;

use crate::harness::{Folder, Played, assert_near, validator_errors};

const WAG: &str = "fps = 30\nloop = true\n
[[edit]]\nframe = 0\non = \"hips\"\nkey = true\n
[[edit]]\nframe = 8\non = \"hips.hips\"\nrotate_by = { axis = [0, 1, 0], degrees = 30 }\n
[[edit]]\nframe = 16\non = \"hips\"\nreset = true\n";

#[test]
fn springs_settle_in_the_wind_before_the_first_frame() {
    let folder = Folder::new();
    let args =
        ["--springs", "--wind", "-2,0,0", "--seconds", "0.5", "--save", "a.shot", "-o", "a.glb"];
    let (_, messages) = folder.run(0, &[&["bake", "demo:dog"], &args[..]].concat());
    assert!(messages.contains("override"), "{messages}");
    let played = Played::by_flexor(&folder.path("a.glb"), 30.0);
    // The tail's first joint has a stiffness of 2, so it lies halfway between its rest and the wind.
    let resting = Vec3::new(0.0, 0.02, -0.065).normalize();
    let found = (played.at("Tail2", 0) - played.at("Tail1", 0)).normalize();
    assert_near(found, (resting - Vec3::X).normalize(), 1e-3, "the tail");
    assert_near(played.at("Tail_end", 15), played.at("Tail_end", 0), 1e-4, "the tail's end");
    folder.ok(&["bake", "a.shot", "-o", "b.glb"]);
    assert!(folder.read("a.glb") == folder.read("b.glb"));
}

#[test]
fn a_loop_s_springs_run_through_its_seam() {
    let folder = Folder::new();
    folder.write("wag.toml", WAG);
    folder.ok(&["bake", "demo:dog", "--edits", "wag.toml", "--springs", "-o", "a.glb"]);
    let played = Played::by_flexor(&folder.path("a.glb"), 30.0);
    let end = |frame| played.at("Tail_end", frame);
    assert_near(end(16), end(0), 1e-4, "the seam");
    assert!(
        end(0).distance(Vec3::new(0.0, 0.725, -0.49)) > 0.005,
        "it starts in mid-swing, not at {}",
        end(0)
    );
    let sharpest = (1..16)
        .map(|frame| (end(frame - 1) + end(frame + 1) - 2.0 * end(frame)).length())
        .fold(0.0, f32::max);
    assert!((end(15) + end(1) - 2.0 * end(0)).length() < 1.2 * sharpest);
}

#[test]
fn what_cannot_be_simulated_is_said() {
    let folder = Folder::new();
    folder.write("bare.gltf", r#"{"asset":{"version":"2.0"},"nodes":[{"name":"a"}]}"#);
    folder.refuses(
        &["bake", "bare.gltf", "--springs", "-o", "a.glb"],
        &["bare.gltf", "no spring bones"],
    );
    folder.refuses(&["bake", "bare.gltf", "--ragdoll-from", "0", "-o", "a.glb"], &["no ragdoll"]);
    folder.run(2, &["bake", "demo:dog", "--springs", "--wind", "1,2", "-o", "a.glb"]);
    let (_, messages) = folder.run(0, &["bake", "demo:dog", "--ragdoll-from", "1", "-o", "a.glb"]);
    assert!(messages.contains("--seconds"), "{messages}");
}

#[test]
fn a_written_ragdoll_falls_and_its_ponytail_lies_on_the_floor() {
    let folder = Folder::new();
    assert_eq!(folder.inspect(&["demo:mannequin"])["ragdoll"]["source"], "fitted");
    folder.ok(&["bake", "demo:mannequin", "--write-ragdoll", "-o", "doll.glb"]);
    let report = folder.inspect(&["doll.glb"]);
    assert_eq!(report["ragdoll"]["source"], "file");
    assert_eq!(report["springs"][0]["bones"][0], "Ponytail1");
    folder.ok(&[
        "bake",
        "doll.glb",
        "--ragdoll-from",
        "0.5",
        "--seconds",
        "3",
        "--springs",
        "-o",
        "fall.glb",
    ]);
    let played = Played::by_flexor(&folder.path("fall.glb"), 30.0);
    assert_near(played.at("Head", 15), played.at("Head", 0), 1e-6, "before the fall");
    for bone in ["Head", "Hips", "Hand.L", "Ponytail_end"] {
        assert!(
            (0.0..0.5).contains(&played.at(bone, 90).y),
            "{bone} is at {}",
            played.at(bone, 90)
        );
    }
    let shin = |frame| played.at("Shin.L", frame).distance(played.at("Foot.L", frame));
    assert!((shin(90) - shin(0)).abs() < 1e-5);
}

#[test]
fn a_jump_in_the_clip_does_not_throw_the_ragdoll() {
    let folder = Folder::new();
    let jump = "[[edit]]\nframe = 0\non = 'root'\nkey = true\n
                [[edit]]\nframe = 1\non = 'root'\nmove_by = [3, 0, 0]";
    folder.write("jump.toml", jump);
    let fall = ["--edits", "jump.toml", "--ragdoll-from", "0", "--seconds", "1", "-o", "a.glb"];
    folder.ok(&[&["bake", "demo:mannequin"], &fall[..]].concat());
    let hips = Played::by_flexor(&folder.path("a.glb"), 30.0).at("Hips", 30);
    assert!(hips.length() < 1.5, "{hips}");
}

#[test]
#[ignore = "needs node"]
fn springs_and_a_ragdoll_are_valid_gltf() {
    let folder = Folder::new();
    folder.ok(&["bake", "demo:dog", "--write-ragdoll", "--springs", "-o", "a.glb"]);
    assert_eq!(validator_errors(&folder.path("a.glb")), [""; 0]);
}
