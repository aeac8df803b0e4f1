//! The formats that `bake` writes, and what its keys keep.

use std::collections::BTreeMap;

use flexor::{Clip, Curve, Interpolation, ModelPose, Quat, Track, Vec3};
use flexor_io::{Asset, ReadOptions};
use serde_json::{Value, json};

use crate::harness::{Folder, Played, assert_near, node, shared, validator_errors};

/// The left arm swings up and the hips sink and turn, over a second.
const SWING: &str = "edit = [
    { frame = 0, on = 'arm.L', key = true },
    { frame = 0, on = 'hips', key = true },
    { frame = 30, on = 'arm.L.shoulder', rotate_by = { axis = [0, 0, 1], degrees = 60 } },
    { frame = 30, on = 'arm.L.elbow', rotate_by = { axis = [0, 1, 0], degrees = -50 } },
    { frame = 30, on = 'hips', move_by = [0.1, -0.1, 0.2] },
    { frame = 30, on = 'hips', rotate_by = { axis = [0, 1, 0], degrees = 40 } },
]";

fn open(folder: &Folder, name: &str) -> Asset {
    Asset::open(folder.path(name), &ReadOptions::default()).unwrap()
}

fn posed(asset: &Asset, clip: &Clip, time: f32) -> ModelPose {
    let mut pose = asset.character().skeleton.rest_pose();
    clip.sample(time, &mut pose);
    ModelPose::new(&asset.character().skeleton, &pose)
}

fn last_clip(asset: &Asset) -> &Clip {
    asset.character().clips.last().unwrap()
}

fn track_of<'a>(asset: &'a Asset, bone: &str) -> &'a Track {
    let bone = asset.character().skeleton.find(bone).unwrap();
    last_clip(asset).tracks().iter().find(|track| track.bone == bone).unwrap()
}

/// A folder with `swing.toml`, `swing.glb` and `swing.vrma`, and the mannequin in its T-pose as
/// `avatar.vrm`, which has the expression `happy`.
fn with_avatar() -> Folder {
    let folder = Folder::with_hero();
    folder.write("swing.toml", SWING);
    for output in ["swing.glb", "swing.vrma"] {
        folder.ok(&["bake", "demo:mannequin", "--edits", "swing.toml", "-o", output]);
    }
    let mut avatar = open(&folder, "swing.vrma").export().unwrap();
    let json = avatar.gltf_json_mut();
    let humanoid = json["extensions"]["VRMC_vrm_animation"]["humanoid"].take();
    let expressions = json!({ "preset": { "happy": {} } });
    json["extensions"] =
        json!({ "VRMC_vrm": { "humanoid": humanoid, "expressions": expressions } });
    json.as_object_mut().unwrap().remove("animations");
    avatar.save(folder.path("avatar.vrm")).unwrap();
    folder
}

#[test]
fn fbx_and_bvh_play_as_the_glb_does() {
    let folder = with_avatar();
    let expected = Played::by_flexor(&folder.path("swing.glb"), 30.0);
    for (output, lacks) in [("swing.fbx", "spring bones"), ("swing.BVH", "no mesh")] {
        let said = folder.ok(&["bake", "demo:mannequin", "--edits", "swing.toml", "-o", output]);
        assert!(said.contains(lacks), "{said}");
        let played = Played::by_flexor(&folder.path(output), 30.0);
        for (bone, frame) in [("Hand.L", 0), ("Hand.L", 17), ("Foot.R", 30), ("Head", 30)] {
            assert_near(played.at(bone, frame), expected.at(bone, frame), 1e-5, output);
        }
    }
}

#[test]
fn a_vrm_animation_rests_in_a_t_pose_and_moves_as_its_source() {
    let folder = with_avatar();
    let (source, animation) = (open(&folder, "swing.glb"), open(&folder, "swing.vrma"));
    let character = animation.character();
    assert!(character.skeleton.rest().iter().all(|rest| rest.rotation == Quat::IDENTITY));
    for (bone, way) in [
        ("leftLowerArm", Vec3::X),
        ("leftHand", Vec3::X),
        ("leftIndexDistal", Vec3::X),
        ("rightHand", Vec3::NEG_X),
        ("rightThumbDistal", Vec3::new(-1.0, 0.0, 1.0).normalize()),
        ("leftLowerLeg", Vec3::NEG_Y),
        ("rightFoot", Vec3::NEG_Y),
    ] {
        let offset = character.skeleton.rest()[character.humanoid[bone].index()].translation;
        assert_near(offset.normalize(), way, 1e-4, bone);
    }
    for track in last_clip(&animation).tracks() {
        let is_hips = track.bone == character.humanoid["hips"];
        assert!(track.scale.is_none() && track.translation.is_some() == is_hips);
    }
    for time in [0.0, 0.5, 1.0] {
        let [expected, played] =
            [&source, &animation].map(|file| posed(file, last_clip(file), time));
        for &bone in character.humanoid.values() {
            let name = character.skeleton.name(bone);
            let own = source.character().skeleton.find(name).unwrap();
            assert_near(played.position(bone), expected.position(own), 1e-3, name);
        }
    }
}

#[test]
fn a_clip_in_a_vrm_names_vrma_and_other_bodies_are_refused() {
    let folder = with_avatar();
    assert!(folder.ok(&["bake", "avatar.vrm", "-o", "o.vrm"]).contains("name the output .vrma"));
    assert!(!folder.ok(&["bake", "avatar.vrm", "-o", "o.glb"]).contains("warning"));
    folder.refuses(&["bake", "hero.glb", "-o", "hero.vrm"], &["hero.vrm", "no VRM", ".vrma"]);
    folder.refuses(&["bake", "demo:dog", "-o", "dog.vrma"], &["dog.vrma", "4 legs"]);
    assert!(!folder.path("hero.vrm").exists() && !folder.path("dog.vrma").exists());
}

#[test]
fn an_edited_vrm_animation_plays_its_new_clip_first_with_its_expressions() {
    let folder = with_avatar();
    folder.write("smile.toml", "edit = [{ frame = 0, on = 'face', key = true, ease = 'linear' }, { frame = 10, on = 'face', set = { happy = 1 } }]");
    folder.ok(&["bake", "avatar.vrm", "--edits", "smile.toml", "--name", "Smile", "-o", "a.vrma"]);
    folder.ok(&["bake", "a.vrma", "--clip", "Smile", "--edits", "swing.toml", "-o", "a.vrma"]);
    let asset = open(&folder, "a.vrma");
    let clips = &asset.character().clips;
    assert_eq!(clips.iter().map(Clip::name).collect::<Vec<_>>(), ["flexor", "Smile"]);
    assert!((clips[0].sample_named(5.0 / 30.0)["happy"] - 0.5).abs() < 1e-5);
    let expressions =
        &asset.gltf_json().unwrap()["extensions"]["VRMC_vrm_animation"]["expressions"];
    assert!(expressions["preset"]["happy"]["node"].is_u64());
}

#[test]
fn stepped_edits_snap_alone_and_over_a_moving_clip() {
    let folder = Folder::with_hero();
    let script = "fps = 24\nedit = [
        { frame = 0, on = 'hips', key = true, ease = 'step' },
        { frame = 6, on = 'hips', move_by = [0.5, 0, 0] },
    ]";
    folder.write("snap.toml", script);
    // At 10 frames a second the jump is between two frames.
    for options in
        [&[][..], &["--clip", "Walk"], &["--fps", "10"], &["--springs"], &["--reduce", "1"]]
    {
        folder
            .ok(&[&["bake", "hero.glb", "--edits", "snap.toml", "-o", "o.glb"], options].concat());
        let asset = open(&folder, "o.glb");
        let slide = track_of(&asset, "Hips").translation.as_ref().unwrap();
        let [before, after] =
            [5.98 / 24.0, 6.0 / 24.0].map(|time| slide.sample(time) - slide.sample(0.0));
        assert!(
            before.x.abs() < 1e-6 && (after.x - 0.5).abs() < 1e-6,
            "{options:?}: {before} {after}"
        );
        let is_over_clip = options.contains(&"Walk");
        assert_eq!(slide.interpolation() == Interpolation::Step, !is_over_clip, "{options:?}");
        assert!(!is_over_clip || (before.y + 0.05).abs() < 1e-3, "{before}");
    }
}

#[test]
fn a_stepped_clip_keeps_its_steps_and_extras_through_a_repeat_and_a_fit() {
    let folder = with_avatar();
    let character = flexor_io::mannequin();
    let head = character.skeleton.find("Head").unwrap();
    let rest = character.skeleton.rest()[head.index()].rotation;
    let nods = [0.0, 0.6, 0.0, 0.0].map(|radians| rest * Quat::from_rotation_x(radians));
    let curve = Curve::new(Interpolation::Step, [0.0, 0.1, 0.4, 0.7], nods.to_vec()).unwrap();
    let clip = Clip::new("Nod", vec![Track::new(head).with_rotation(curve)]);
    let mut export = Asset::from_character(character.with_clip(clip)).export().unwrap();
    let extras = json!({ "events": [{ "at": 0.1, "name": "nod" }] });
    export.gltf_json_mut()["animations"][0]["extras"] = extras.clone();
    export.save(folder.path("nod.glb")).unwrap();

    for input in [["nod.glb", "--clip", "Nod"], ["avatar.vrm", "--clip-from", "nod.glb"]] {
        folder.ok(&[&["bake", "--repeat", "7", "-o", "o.glb"], &input[..]].concat());
        let asset = open(&folder, "o.glb");
        let nod = track_of(&asset, "Head").rotation.as_ref().unwrap();
        for start in (0..7_u8).map(|play| 0.7 * f32::from(play)) {
            let angles = [0.098, 0.102, 0.398, 0.402]
                .map(|time| nod.sample(start + time).angle_between(nod.sample(0.0)));
            let is_near = angles
                .iter()
                .zip([0.0, 0.6, 0.6, 0.0])
                .all(|(angle, expected)| (angle - expected).abs() < 2e-3);
            assert!(is_near, "{input:?} from {start}: {angles:?}");
        }
        let animations = asset.gltf_json().unwrap()["animations"].as_array().unwrap();
        let mut kept = animations.last().unwrap()["extras"].clone();
        assert!(kept.as_object_mut().unwrap().remove("flexor").unwrap()["velocity"].is_array());
        assert_eq!(kept, extras);
    }
}

#[test]
fn reducing_is_saved_in_a_shot_and_keeps_the_joints() {
    let folder = with_avatar();
    let edits = ["demo:mannequin", "--edits", "swing.toml"];
    folder
        .ok(&[&["bake", "--reduce", "2", "-o", "a.glb", "--save", "a.shot"], &edits[..]].concat());
    assert!(folder.text("a.shot").contains("version = 3"));
    folder.ok(&["bake", "a.shot", "-o", "b.glb"]);
    assert!(folder.read("a.glb") == folder.read("b.glb"));
    let keys = |name| -> usize {
        let asset = open(&folder, name);
        last_clip(&asset).tracks().iter().flat_map(Track::key_times).map(<[f32]>::len).sum()
    };
    assert!(keys("a.glb") < keys("swing.glb"));
    let [reduced, exact] =
        ["a.glb", "swing.glb"].map(|name| Played::by_flexor(&folder.path(name), 30.0));
    for (&reduced, &exact) in reduced.frames.iter().flatten().zip(exact.frames.iter().flatten()) {
        assert_near(reduced, exact, 2e-3, "a joint");
    }
    folder.run(2, &["bake", "demo:dog", "--reduce", "-1", "-o", "c.glb"]);
}

#[test]
#[ignore = "needs the shared characters, and npm's three and gltf-validator"]
fn the_reduced_cmu_walk_is_a_third_of_the_size_and_within_a_millimetre_in_three_js() {
    let (folder, walk) = (Folder::new(), shared("bvh/cmu_walk.bvh"));
    folder.ok(&["bake", &walk, "-o", "whole.glb"]);
    folder.ok(&["bake", &walk, "--reduce", "1", "-o", "small.glb"]);
    assert!(3 * folder.read("small.glb").len() <= folder.read("whole.glb").len());
    assert_eq!(validator_errors(&folder.path("small.glb")), [""; 0]);
    let [whole, small] =
        ["whole.glb", "small.glb"].map(|name| Played::by_three_js(&folder.path(name), 120.0));
    for (&small, &whole) in small.frames.iter().flatten().zip(whole.frames.iter().flatten()) {
        assert_near(small, whole, 1e-3, "a joint");
    }
}

/// What three-vrm makes of an animation on an avatar.
struct OnAvatar {
    joints: BTreeMap<String, Vec<Vec3>>,
    expressions: Value,
}

impl OnAvatar {
    fn new(folder: &Folder, avatar: &str, animation: &str) -> Self {
        let mut played =
            node("vrma.mjs", &["30", avatar, folder.path(animation).to_str().unwrap()]);
        Self {
            joints: serde_json::from_value(played["joints"].take()).unwrap(),
            expressions: played["expressions"].take(),
        }
    }

    /// The furthest that a human bone is from where the last clip of a VRM has it, as a part of the head's height.
    fn error(&self, vrm: &Asset) -> f32 {
        let mut worst = 0.0_f32;
        for frame in 0..self.joints["hips"].len() {
            let model = posed(vrm, last_clip(vrm), frame as f32 / 30.0);
            for (name, &bone) in &vrm.character().humanoid {
                worst = worst.max(model.position(bone).distance(self.joints[name][frame]));
            }
        }
        worst
            / ModelPose::rest(&vrm.character().skeleton)
                .position(vrm.character().humanoid["head"])
                .y
    }
}

const AVATARS: [&str; 2] = ["vrm/Godette_vrm_v4.vrm", "vrm/cool_loops.vrm"];

#[test]
#[ignore = "needs the shared characters, and npm's three-vrm-animation and gltf-validator"]
fn a_vrm_animation_of_any_biped_plays_on_an_avatar_in_three_vrm_as_it_does_here() {
    let folder = Folder::new();
    let walk = shared("bvh/cmu_walk.bvh");
    let sources = [
        ("bvh/cmu_walk.bvh", ["--fps", "30"]),
        ("fbx/pab_run.fbx", ["--clip", "0"]),
        ("gltf/cesium_man.gltf", ["--clip", "0"]),
        ("gltf/Knight.glb", ["--clip", "Walking_A"]),
        (AVATARS[0], ["--clip-from", &walk]),
    ];
    for (source, options) in sources {
        folder.ok(&[&["bake", &shared(source), "-o", "a.vrma"], &options[..]].concat());
        assert_eq!(validator_errors(&folder.path("a.vrma")), [""; 0], "{source}");
        for avatar in AVATARS.map(shared) {
            folder.ok(&["bake", &avatar, "--clip-from", "a.vrma", "--fps", "30", "-o", "a.glb"]);
            let error = OnAvatar::new(&folder, &avatar, "a.vrma").error(&open(&folder, "a.glb"));
            println!("{source} on {avatar}: {error:e}");
            assert!(error < 1e-3, "{source} on {avatar}: {error}");
        }
    }
}

#[test]
#[ignore = "needs the shared characters and npm's three-vrm-animation"]
fn three_vrm_plays_an_avatars_own_animation_as_it_was_baked() {
    let folder = Folder::new();
    folder.write("swing.toml", SWING);
    folder.write("blink.toml", "edit = [{ frame = 0, on = 'face', key = true, ease = 'linear' }, { frame = 10, on = 'face', set = { blink = 1 } }]");
    for avatar in AVATARS.map(shared) {
        for output in ["a.vrma", "a.glb"] {
            folder.ok(&[
                "bake",
                &avatar,
                "--edits",
                "swing.toml",
                "--edits",
                "blink.toml",
                "-o",
                output,
            ]);
        }
        let played = OnAvatar::new(&folder, &avatar, "a.vrma");
        let error = played.error(&open(&folder, "a.glb"));
        assert!(error < 1e-4, "{avatar}: {error}");
        assert!((played.expressions["blink"][4].as_f64().unwrap() - 0.4).abs() < 1e-5);
    }
}

#[test]
fn an_avatar_that_lacks_a_bone_turns_those_below_it_instead() {
    let folder = with_avatar();
    folder.write("bow.toml", "edit = [{ frame = 0, on = 'spine', key = true }, { frame = 30, on = 'spine.3', rotate_by = { axis = [1, 0, 0], degrees = 30 } }]");
    folder.ok(&[
        "bake",
        "demo:mannequin",
        "--edits",
        "bow.toml",
        "--edits",
        "swing.toml",
        "-o",
        "bow.vrma",
    ]);
    let mut chestless = open(&folder, "avatar.vrm").export().unwrap();
    let bones = &mut chestless.gltf_json_mut()["extensions"]["VRMC_vrm"]["humanoid"]["humanBones"];
    bones.as_object_mut().unwrap().remove("chest").unwrap();
    chestless.save(folder.path("chestless.vrm")).unwrap();
    folder.ok(&["bake", "chestless.vrm", "--clip-from", "bow.vrma", "-o", "o.glb"]);
    let [source, played] = ["bow.vrma", "o.glb"].map(|name| open(&folder, name));
    let humanoid = &source.character().humanoid;
    assert!(
        track_of(&source, source.character().skeleton.name(humanoid["chest"]))
            .rotation
            .as_ref()
            .unwrap()
            .sample(1.0)
            .xyz()
            .length()
            > 0.05
    );
    let [expected, found] = [&source, &played].map(|file| posed(file, last_clip(file), 1.0));
    for bone in ["head", "leftHand", "rightFoot"].map(|name| humanoid[name]) {
        assert!(found.rotation(bone).angle_between(expected.rotation(bone)) < 2e-3);
    }
}
