//! Ranges, cycles, mirror images, speeds and root motion.

use flexor::{Bone, Clip, Curve, Interpolation, ModelPose, Quat, Skeleton, Track, Transform, Vec3};
use flexor_io::{Asset, ReadOptions};
use flexor_rig::{
    Character, Rig, Travel, find_rig, mirror_clip, move_travel, speed_clip, trim_clip,
};
use serde_json::{Value, json};

use crate::harness::{Folder, Played, assert_near, point, shared, validator_errors};
use crate::motion::{played, run, save, with_gait, with_walk};

const JOINTS: [&str; 8] =
    ["Hips", "Head", "Hand.L", "Hand.R", "Shin.L", "Shin.R", "Foot.L", "Foot.R"];

/// A walk whose hips sway, and whose strides are not quite alike.
fn with_uneven_walk() -> Folder {
    let legs = [("leg.L.ankle", 0), ("leg.R.ankle", 15)];
    let folder = with_gait("demo:mannequin", &legs, 0.6, |on, frame| match on {
        "hips" => Vec3::Y * -0.0003 * frame as f32,
        _ => Vec3::ZERO,
    });
    let sway = |frame: u32| {
        let x = if frame % 30 == 7 { 0.03 } else { -0.03 };
        format!("[[edit]]\nframe = {frame}\non = 'hips'\nset = {{ 'move.x' = {x} }}\n")
    };
    folder.write("sway.toml", [7, 22, 37, 52].map(sway).concat());
    run(&folder, "bake walk.glb --clip Walk --edits sway.toml --name Walk -o walk.glb");
    folder
}

fn opened(folder: &Folder, file: &str) -> Asset {
    Asset::open(folder.path(file), &ReadOptions::default()).unwrap()
}

fn other_side(name: &str) -> String {
    name.replace(".L", ".#").replace(".R", ".L").replace(".#", ".R")
}

fn model_at(skeleton: &Skeleton, clip: &Clip, seconds: f32) -> ModelPose {
    let mut pose = skeleton.rest_pose();
    clip.sample(seconds, &mut pose);
    ModelPose::new(skeleton, &pose)
}

/// Every node ends one `travel` from where it starts, and its step changes no more at the seam than it
/// does on some other frame. Gives that travel.
#[track_caller]
fn assert_seamless(played: &Played, bones: &[&str]) -> Vec3 {
    let last = played.frames.len() - 1;
    let travel = played.at(bones[0], last) - played.at(bones[0], 0);
    for bone in bones {
        assert_near(played.at(bone, last) - played.at(bone, 0), travel, 1e-4, bone);
        let step = |frame: usize| played.at(bone, frame + 1) - played.at(bone, frame);
        let most = (1..last).map(|frame| step(frame).distance(step(frame - 1))).fold(0.0, f32::max);
        assert_near(step(0), step(last - 1), most + 1e-5, bone);
    }
    travel
}

/// The root goes at one speed, on the floor.
#[track_caller]
fn assert_steady(played: &Played, root: &str, travel: Vec3) {
    let last = played.frames.len() - 1;
    for frame in 0..=last {
        let expected = played.at(root, 0).with_y(0.0) + travel * frame as f32 / last as f32;
        assert_near(played.at(root, frame), expected, 1e-4, root);
    }
}

#[test]
fn a_range_and_a_speed_pick_the_frames_that_they_say() {
    let folder = with_uneven_walk();
    let whole = played(&folder, "walk.glb");
    run(&folder, "bake walk.glb --clip Walk --range 10:50 --speed 2 -o part.glb");
    let part = played(&folder, "part.glb");
    assert_eq!(part.frames.len(), 21);
    for (frame, bone) in (0..=20).flat_map(|frame| JOINTS.map(|bone| (frame, bone))) {
        assert_near(part.at(bone, frame), whole.at(bone, 10 + 2 * frame), 1e-5, bone);
    }
}

#[test]
fn splines_and_steps_keep_their_shapes_through_a_range_and_a_speed() {
    let tangents = [0.0, 0.0, 3.0, -1.0, 1.0, 2.0, 4.0, -2.0, 0.0].map(|x| Vec3::X * x).to_vec();
    let spline = Curve::new(Interpolation::Cubic, [0.0, 1.0, 2.0], tangents).unwrap();
    let steps = Curve::new(Interpolation::Step, [0.0, 0.4, 1.0, 1.5], vec![0.0, 0.2, 0.7, 1.0]);
    let clip = Clip::new("", vec![Track::new(Bone::new(0)).with_translation(spline.clone())])
        .with_named_curves([("smile".to_owned(), steps.unwrap())]);
    let part = speed_clip(&trim_clip(&clip, 12..=45).unwrap(), 0.5).unwrap();
    assert!((part.seconds() - 2.2).abs() < 1e-6);
    let curve = part.tracks()[0].translation.as_ref().unwrap();
    for time in (0..=22).map(|tenth| tenth as f32 / 10.0) {
        assert_near(curve.sample(time), spline.sample(0.4 + time / 2.0), 1e-5, "the spline");
    }
    let smile = &part.named_curves()["smile"];
    assert_eq!(smile.interpolation(), Interpolation::Step);
    assert_eq!(
        [0.0, 1.19, 1.21, 2.19, 2.2].map(|time| smile.sample(time)),
        [0.2, 0.2, 0.7, 0.7, 1.0]
    );
}

#[test]
fn a_cycle_is_one_stride_with_no_seam_and_its_feet_planted() {
    let folder = with_uneven_walk();
    for more in ["", " --lock-feet", " --mirror-clip --lock-feet", " --clip-from walk.glb"] {
        let shot = format!("walk.glb --clip Walk --range 3:55 --cycle{more}");
        run(&folder, &format!("bake {shot} -o cycle.glb"));
        let cycle = played(&folder, "cycle.glb");
        assert_eq!(cycle.frames.len(), 31, "{more}");
        assert_near(assert_seamless(&cycle, &JOINTS), Vec3::Z * 0.6, 0.01, "the travel");
        let repeated = format!("{shot} --repeat 3");
        assert_eq!(folder.faults(0, &repeated.split(' ').collect::<Vec<_>>()), [] as [Value; 0]);
    }
}

#[test]
fn a_cycle_has_whole_frames_at_any_speed_and_rate() {
    let folder = with_uneven_walk();
    for (more, steps) in [("--speed 1.3", 23), ("--speed 1.3 --fps 24", 18)] {
        run(&folder, &format!("bake walk.glb --clip Walk --cycle {more} -o cycle.glb"));
        let seconds = opened(&folder, "cycle.glb").character().clips.last().unwrap().seconds();
        assert!((seconds - 23.0 / 30.0).abs() < 1e-5, "{more}: {seconds}");
        assert_seamless(
            &Played::by_flexor(&folder.path("cycle.glb"), steps as f32 / seconds),
            &JOINTS,
        );
    }
}

#[test]
fn a_loop_stays_as_it_is_and_one_that_ends_short_gains_its_frame() {
    let folder = with_walk(0.0);
    let walk = played(&folder, "walk.glb");
    for (range, last) in [("0:60", 60), ("0:29", 30)] {
        run(&folder, &format!("bake walk.glb --clip Walk --range {range} --cycle -o cycle.glb"));
        let cycle = played(&folder, "cycle.glb");
        assert_eq!(cycle.frames.len(), last + 1);
        for (frame, bone) in (0..=last).flat_map(|frame| JOINTS.map(|bone| (frame, bone))) {
            assert_near(cycle.at(bone, frame), walk.at(bone, frame), 1e-3, bone);
        }
    }
}

#[test]
fn a_loop_that_ends_short_with_an_arm_astray_is_closed_smoothly() {
    let folder = with_walk(0.0);
    let lift = "edit = [{ frame = 0, on = 'arm.L', key = true, ease = 'linear' },
        { frame = 60, on = 'arm.L.shoulder', rotate_by = { axis = [0, 1, 0], degrees = 6 } }]";
    folder.write("lift.toml", lift);
    run(&folder, "bake walk.glb --clip Walk --edits lift.toml --name Walk -o walk.glb");
    run(&folder, "bake walk.glb --clip Walk --range 6:34 --cycle -o cycle.glb");
    let cycle = played(&folder, "cycle.glb");
    assert_eq!(cycle.frames.len(), 31);
    assert_near(assert_seamless(&cycle, &JOINTS), Vec3::Z * 0.6, 0.01, "the travel");
    // The hand swings out by a millimetre a frame, and must not snap back on the added frames.
    let from_hips = |frame: usize| cycle.at("Hand.L", frame) - cycle.at("Hips", frame);
    assert_near(from_hips(30), from_hips(28), 0.003, "the hand");
}

#[test]
fn a_coil_with_no_limbs_is_mirrored_along_its_whole_length() {
    let parents: Vec<_> = (0..9_usize).map(|bone| bone.checked_sub(1)).collect();
    let link = Transform {
        rotation: Quat::from_scaled_axis(Vec3::new(0.2, 0.5, 0.0)),
        ..Transform::at(Vec3::Z)
    };
    let names: Vec<String> = (0..9).map(|bone| format!("b{bone}")).collect();
    let character = Character::new(Skeleton::named(&parents, &[link; 9], &names).unwrap());
    let components = json!({
        "hips": { "kind": "bone", "bones": names[..1] },
        "spine": { "kind": "chain", "bones": names[1..4] },
        "rest": { "kind": "chain", "bones": names[4..] },
    });
    let description = serde_json::from_value(json!({ "components": components })).unwrap();
    let rig = Rig::new(&character, &description).unwrap();
    let clip = Clip::new("", Vec::new());
    let mirrored = mirror_clip(&character, &rig, &clip).unwrap();
    let [before, after] = [&clip, &mirrored].map(|clip| model_at(&character.skeleton, clip, 0.0));
    for bone in (2..9).map(Bone::new) {
        let link =
            |pose: &ModelPose| pose.position(bone) - pose.position(Bone::new(bone.index() - 1));
        assert_near(
            link(&after),
            link(&before) * Vec3::new(-1.0, 1.0, 1.0),
            1e-4,
            &names[bone.index()],
        );
    }
}

#[test]
fn a_bounce_on_the_spot_that_ends_short_does_not_climb() {
    let character = flexor_io::mannequin();
    let rig = Rig::new(&character, &find_rig(&character).description).unwrap();
    let skeleton = &character.skeleton;
    let [hips, arm] = ["Hips", "UpperArm.L"].map(|name| skeleton.find(name).unwrap());
    let mut recorder = flexor::PoseRecorder::new(skeleton);
    // Eighteen frames make a whole bounce, and the last two are missing.
    for frame in 0..=16 {
        let swing = (frame as f32 / 18.0 * std::f32::consts::TAU).sin();
        let mut pose = skeleton.rest_pose();
        pose[hips].translation.y += 0.4 * swing;
        pose[arm].rotation *=
            Quat::from_rotation_z(0.8 * (frame as f32 / 18.0 * std::f32::consts::TAU - 1.2).sin());
        recorder.record(&pose);
    }
    let cycle = flexor_rig::cycle_clip(&rig, &recorder.into_clip("", 30.0).unwrap()).unwrap().clip;
    let [first, last] =
        [0.0, cycle.seconds()].map(|time| model_at(skeleton, &cycle, time).position(hips));
    assert_near(last, first, 1e-5, "the hips");
}

#[test]
fn check_judges_the_seam_of_a_cycle() {
    let folder = with_uneven_walk();
    let lift = "edit = [{ frame = 0, on = 'arm.L', key = true },
        { frame = 30, on = 'arm.L.wrist', move_by = [-0.2, 0.2, 0.2] }]";
    folder.write("lift.toml", lift);
    let faults =
        folder.faults(1, &["walk.glb", "--clip", "Walk", "--cycle", "--edits", "lift.toml"]);
    assert_eq!((&faults[0]["kind"], &faults[0]["component"]), (&json!("seam"), &json!("arm.L")));
}

#[test]
fn what_cannot_be_done_to_a_clip_is_said() {
    let folder = with_walk(0.0);
    let with = |more: &[&'static str]| {
        [&["bake", "walk.glb", "-o", "out.glb", "--clip", "Walk"], more].concat()
    };
    folder.refuses(&with(&["--range", "10:61"]), &["walk.glb", "10:61", "outside", "0 to 60"]);
    folder.refuses(&with(&["--range", "20:10"]), &["20:10", "backward"]);
    folder.refuses(&with(&["--range", "0:17", "--cycle"]), &["\"Walk\" has no cycle"]);
    folder.refuses(&with(&["--speed", "1e9"]), &["speed", "0.01 to 100"]);
    folder.refuses(&["check", "walk.glb", "--mirror-clip"], &["no base clip to mirror"]);
    for (option, value) in [
        ("--speed", "0"),
        ("--speed", "-1"),
        ("--speed", "nan"),
        ("--range", "-3:5"),
        ("--travel", "feet"),
    ] {
        assert!(folder.run(2, &with(&[option, value])).1.contains(option));
    }
    assert!(!folder.path("out.glb").exists());
}

/// The character with other axes on every bone, and moved and turned as a whole.
fn with_other_axes(character: &Character, placed: Transform) -> Character {
    let skeleton = &character.skeleton;
    let turn = |bone: Bone| Quat::from_scaled_axis(Vec3::new(1.0, 0.4, -0.7) * bone.index() as f32);
    let mut rest = skeleton.rest().to_vec();
    for bone in skeleton.bones() {
        let above = skeleton.parent(bone).map_or(Quat::IDENTITY, turn).inverse();
        let local = &mut rest[bone.index()];
        local.translation = above * local.translation;
        local.rotation = above * local.rotation * turn(bone);
    }
    let turned = character.with_rest_pose(&rest).unwrap();
    let tops: Vec<Bone> =
        skeleton.bones().filter(|&bone| skeleton.parent(bone).is_none()).collect();
    let mut moved = turned.with_root_above(&tops, "Stand").unwrap();
    rest.push(placed);
    moved.skeleton = moved.skeleton.with_rest(&rest).unwrap();
    moved
}

#[test]
fn a_mirror_image_depends_on_neither_axes_nor_place_nor_a_symmetric_rest_pose() {
    let folder = with_uneven_walk();
    folder.write(
        "wave.toml",
        "edit = [{ frame = 20, on = 'arm.L.wrist', move_to = [0.3, 1.5, 0.7] }]",
    );
    run(&folder, "bake walk.glb --clip Walk --edits wave.toml --name Walk -o walk.glb");
    let plain = opened(&folder, "walk.glb").character().clone();
    let description = find_rig(&plain).description;
    let placed =
        Transform { rotation: Quat::from_rotation_y(0.8), ..Transform::at([4.0, 0.0, -2.0]) };

    // With no skin, only the joints can show that one arm is stored hanging down.
    let mut rest = plain.skeleton.rest().to_vec();
    let arm = plain.skeleton.find("UpperArm.R").unwrap();
    rest[arm.index()].rotation *= Quat::from_scaled_axis(Vec3::new(0.6, 0.0, 0.8));
    let lopsided =
        Character::new(plain.skeleton.with_rest(&rest).unwrap()).with_clip(plain.clips[0].clone());

    let cases = [
        (with_other_axes(&plain, placed), placed),
        (lopsided, Transform::IDENTITY),
        (plain, Transform::IDENTITY),
    ];
    for (character, placed) in cases {
        let mut description = description.clone();
        description.forward = Some((placed.rotation * Vec3::Z).into());
        description.components.values_mut().for_each(|fields| fields.bends_toward = None);
        let rig = Rig::new(&character, &description).unwrap();
        let skeleton = &character.skeleton;
        let clip = &character.clips[0];
        let mirrored = mirror_clip(&character, &rig, clip).unwrap();
        for seconds in [0.0, 0.7, 1.3, 2.0] {
            let [before, after] = [clip, &mirrored].map(|clip| model_at(skeleton, clip, seconds));
            for name in JOINTS {
                let at = |pose: &ModelPose, name: &str| {
                    placed.rotation.inverse()
                        * (pose.position(skeleton.find(name).unwrap()) - placed.translation)
                };
                let image = at(&before, &other_side(name)) * Vec3::new(-1.0, 1.0, 1.0);
                assert_near(at(&after, name), image, 2e-4, name);
            }
        }
    }
}

#[test]
fn a_mirror_image_swaps_the_face_keeps_steps_and_takes_a_prop_along() {
    let figure = flexor_io::mannequin();
    let old = &figure.skeleton;
    let parents: Vec<_> =
        old.bones().map(|bone| old.parent(bone).map(Bone::index)).chain([None]).collect();
    let names: Vec<&str> = old.bones().map(|bone| old.name(bone)).chain(["Ball"]).collect();
    let rest = [old.rest(), &[Transform::at([0.5, 1.0, 0.0])]].concat();
    let character = Character::new(Skeleton::named(&parents, &rest, &names).unwrap());
    let rig = Rig::new(&character, &find_rig(&figure).description).unwrap();
    let [left, right, ball] =
        ["Forearm.L", "Forearm.R", "Ball"].map(|name| character.skeleton.find(name).unwrap());

    let bends = [0.0, 0.9].map(|angle| rest[left.index()].rotation * Quat::from_rotation_z(angle));
    let flight = vec![Vec3::new(0.5, 1.0, 0.0), Vec3::new(2.0, 1.0, 3.0)];
    let tracks = vec![
        Track::new(left)
            .with_rotation(Curve::new(Interpolation::Step, [0.0, 0.51], bends.to_vec()).unwrap()),
        Track::new(ball)
            .with_translation(Curve::new(Interpolation::Linear, [0.0, 1.0], flight).unwrap()),
    ];
    let ramp = |to: f32| Curve::new(Interpolation::Linear, [0.0, 1.0], vec![0.0, to]).unwrap();
    let curves = [("blinkLeft", 1.0), ("blinkRight", 0.25), ("happy", 0.5), ("gaze.yaw", 20.0)];
    let clip = Clip::new("", tracks)
        .with_named_curves(curves.map(|(name, to)| (name.to_owned(), ramp(to))));

    let mirrored = mirror_clip(&character, &rig, &clip).unwrap();
    let values: Vec<f32> = mirrored.sample_named(1.0).into_values().collect();
    assert_eq!(values, [0.25, 1.0, -20.0, 0.5]);
    let track = mirrored.tracks().iter().find(|track| track.bone == right).unwrap();
    let curve = track.rotation.as_ref().unwrap();
    assert_eq!((curve.interpolation(), curve.times()), (Interpolation::Step, &[0.0, 0.51][..]));
    let end = model_at(&character.skeleton, &mirrored, 1.0);
    assert_near(end.position(ball), Vec3::new(-2.0, 1.0, 3.0), 1e-5, "the ball");
}

#[test]
fn travel_moves_between_bones_and_no_joint_moves_against_the_hips() {
    let folder = with_uneven_walk();
    run(&folder, "bake walk.glb --clip Walk --cycle --name Walk -o keep.glb");
    run(&folder, "bake keep.glb --clip Walk --travel root --name Walk -o root.glb");
    run(&folder, "bake root.glb --clip Walk --travel hips -o hips.glb");
    run(&folder, "bake root.glb --clip Walk --travel none -o none.glb");
    let [keep, root, hips, none] =
        ["keep", "root", "hips", "none"].map(|name| played(&folder, &format!("{name}.glb")));
    let travel = assert_seamless(&keep, &JOINTS);
    assert_steady(&root, "Root", travel);
    assert_steady(&hips, "Root", Vec3::ZERO);
    assert_near(assert_seamless(&none, &JOINTS), Vec3::ZERO, 1e-4, "the travel");
    for (frame, bone) in (0..=30).flat_map(|frame| JOINTS.map(|bone| (frame, bone))) {
        assert_near(root.at(bone, frame), keep.at(bone, frame), 1e-5, bone);
        assert_near(hips.at(bone, frame), keep.at(bone, frame), 1e-5, bone);
        let from_hips = |played: &Played| played.at(bone, frame) - played.at("Hips", frame);
        assert_near(from_hips(&none), from_hips(&keep), 1e-5, bone);
    }
    let shown =
        folder.inspect(&["keep.glb", "--clip", "Walk", "--travel", "none", "--frame", "20"]);
    assert_near(point(&shown["handles"]["hips"]["position"]), none.at("Hips", 20), 1e-4, "inspect");

    // A fit keeps root motion on the root.
    run(&folder, "bake demo:mannequin --clip-from root.glb -o fitted.glb");
    assert_steady(&played(&folder, "fitted.glb"), "Root", travel);
}

#[test]
fn a_root_turns_with_a_walk_round_a_bend() {
    let character = flexor_io::dog();
    let rig = Rig::new(&character, &find_rig(&character).description).unwrap();
    let skeleton = &character.skeleton;
    let [root, hips] = [rig.root(), rig.hips()].map(|part| part.unwrap().bones()[0]);
    // Three quarters of a circle, with the hips wagging.
    let centre = Vec3::X * 3.0;
    let turn = |frame: usize| Quat::from_rotation_y(frame as f32 / 90.0 * 4.7);
    let rest = ModelPose::rest(skeleton);
    let mut recorder = flexor::PoseRecorder::new(skeleton);
    for frame in 0..=90 {
        let wag = Quat::from_rotation_y(0.1 * (frame as f32 / 15.0 * std::f32::consts::TAU).sin());
        let mut pose = skeleton.rest_pose();
        let from_scene = rest.rotation(root).inverse();
        pose[hips].translation =
            from_scene * (centre + turn(frame) * (rest.position(hips) - centre));
        pose[hips].rotation = from_scene * turn(frame) * wag * rest.rotation(hips);
        recorder.record(&pose);
    }
    let clip = recorder.into_clip("", 30.0).unwrap();
    let moved = move_travel(&character, &rig, &clip, Travel::Root).unwrap();
    let start = model_at(skeleton, &moved, 0.0);
    for frame in 0..=90 {
        let pose = model_at(skeleton, &moved, frame as f32 / 30.0);
        assert_near(
            pose.position(root),
            centre + turn(frame) * (start.position(root) - centre),
            1e-3,
            "the root",
        );
        assert_near(
            pose.rotation(root) * Vec3::Z,
            turn(frame) * start.rotation(root) * Vec3::Z,
            1e-3,
            "its heading",
        );
    }
    let degrees_a_second = flexor_rig::measure_clip(&rig, &clip).turn_rate;
    assert!((degrees_a_second - 4.7_f32.to_degrees() / 3.0).abs() < 0.1, "{degrees_a_second}");
}

/// The walk as `bare.glb` and `bare.bvh`, whose top joint is the hips. The old root hangs from them.
fn with_bare_walk() -> Folder {
    let folder = with_uneven_walk();
    let mut character = opened(&folder, "walk.glb").character().clone();
    let old = character.skeleton.clone();
    let [root, hips] = ["Root", "Hips"].map(|name| old.find(name).unwrap().index());
    let mut parents: Vec<_> = old.bones().map(|bone| old.parent(bone).map(Bone::index)).collect();
    parents[hips] = None;
    parents[root] = Some(hips);
    let mut names: Vec<&str> = old.bones().map(|bone| old.name(bone)).collect();
    names[root] = "Charm";
    character.skeleton = Skeleton::named(&parents, old.rest(), &names).unwrap();
    save(&folder, "bare.glb", character);
    run(&folder, "bake bare.glb --clip Walk -o bare.bvh");
    folder
}

#[test]
fn a_root_is_added_in_every_format_and_harms_no_other_clip() {
    let folder = with_bare_walk();
    run(&folder, "bake bare.glb --clip Walk -o bare.fbx");
    for input in ["bare.glb --clip Walk", "bare.fbx --clip Walk", "bare.bvh"] {
        run(&folder, &format!("bake {input} --cycle -o keep.glb"));
        let keep = played(&folder, "keep.glb");
        let travel = assert_seamless(&keep, &JOINTS);
        for output in ["root.glb", "root.gltf", "root.fbx", "root.bvh"] {
            run(&folder, &format!("bake {input} --cycle --travel root -o {output}"));
            let root = played(&folder, output);
            assert_steady(&root, "Root", travel);
            for (frame, bone) in (0..=30).flat_map(|frame| JOINTS.map(|bone| (frame, bone))) {
                assert_near(root.at(bone, frame), keep.at(bone, frame), 1e-4, output);
            }
        }
        // It is found again, and not added twice.
        let [added, again] = [&[][..], &["--clip", "flexor", "--travel", "root"]]
            .map(|more| folder.inspect(&[&["root.glb"], more].concat()));
        assert_eq!(added["components"]["root"]["bones"][0], "Root");
        assert_eq!(
            added["bones"].as_array().unwrap().len(),
            again["bones"].as_array().unwrap().len()
        );
    }
    run(&folder, "bake bare.glb --clip Walk --travel root -o root.glb");
    let [before, after] =
        ["bare.glb", "root.glb"].map(|file| opened(&folder, file).character().clone());
    let [before, after] = [before, after].map(|one| {
        one.posed_positions(&one.meshes[0], &model_at(&one.skeleton, &one.clips[0], 1.2))
    });
    before
        .into_iter()
        .zip(after)
        .for_each(|(before, after)| assert_near(after, before, 1e-5, "the skin"));
    assert!(
        run(&folder, "bake bare.glb --clip Walk --travel root -o root.vrma")
            .contains("no root bone")
    );
}

#[test]
fn velocity_and_contacts_are_reported_and_written_to_the_extras() {
    let folder = with_walk(0.0);
    let asset = opened(&folder, "walk.glb");
    let written = &asset.gltf_json().unwrap()["animations"][0]["extras"]["flexor"];
    let report = folder.inspect(&["walk.glb", "--clip", "Walk"]);
    for motion in [written, &report["clips"][0], &report["motion"]] {
        assert_near(point(&motion["velocity"]), Vec3::Z * 0.6, 1e-4, "the velocity");
        assert_eq!(motion["loops"], true);
        let contacts = motion["contacts"].as_array().unwrap().iter();
        let left: Vec<_> = contacts.filter(|contact| contact["component"] == "leg.L").collect();
        assert_eq!(left.len(), 2);
        for (contact, [from, until]) in left.into_iter().zip([[0.0, 0.6], [1.0, 1.6]]) {
            assert!((contact["from"].as_f64().unwrap() - from).abs() < 0.04, "{contact}");
            assert!((contact["until"].as_f64().unwrap() - until).abs() < 0.04, "{contact}");
        }
    }
    let in_place = &folder.inspect(&["walk.glb", "--clip", "Walk", "--travel", "none"])["motion"];
    assert_near(point(&in_place["velocity"]), Vec3::ZERO, 1e-4, "the velocity");
    assert_near(point(&in_place["in_place_velocity"]), Vec3::Z * 0.6, 0.01, "the ground");
    let text = folder.run(0, &["inspect", "walk.glb"]).0;
    assert!(
        text.contains("velocity 0.60 m/s along +Z") && text.contains("ground contacts of leg.R")
    );
}

#[test]
fn a_shot_holds_the_clip_tools_and_older_ones_bake_as_they_did() {
    let folder = with_uneven_walk();
    let options = "--no-contacts --range 3:55 --cycle --mirror-clip --speed 1.5 --travel root";
    run(
        &folder,
        &format!("bake demo:mannequin --clip-from walk.glb {options} -o first.glb --save all.shot"),
    );
    run(&folder, "bake all.shot -o again.glb");
    assert_eq!(folder.read("again.glb"), folder.read("first.glb"));
    assert!(folder.text("all.shot").contains("version = 4"));

    run(&folder, "bake demo:mannequin --clip-from first.glb -o new.glb --save new.shot");
    assert_eq!(folder.inspect(&["new.shot"])["base"]["contacts"], true);
    run(
        &folder,
        "bake demo:mannequin --clip-from first.glb --no-contacts -o old.glb --save old.shot",
    );
    for (version, travel) in [(1, "hips"), (2, "keep"), (3, "keep")] {
        let text = folder.text("old.shot").replace("version = 2", &format!("version = {version}"));
        folder.write("older.shot", text);
        let report = folder.inspect(&["older.shot"]);
        assert_eq!(
            (&report["base"]["contacts"], &report["travel"]),
            (&json!(false), &json!(travel))
        );
    }
}

#[test]
#[ignore = "needs the shared characters, and the npm packages of .ci/node"]
fn a_raw_capture_becomes_a_walk_with_root_motion_and_its_mirror() {
    let folder = Folder::new();
    let capture = shared("bvh/cmu_walk.bvh");
    for file in
        ["gltf/Knight.glb", "wild/bunny.glb", "vrm/Godette_vrm_v4.vrm", "gltf/RiggedFigure.glb"]
    {
        let character = shared(file);
        let walk =
            [&*character, "--clip-from", &capture, "--cycle", "--lock-feet", "--travel", "root"];
        folder.ok(&[&["bake", "-o", "walk.glb"], &walk[..]].concat());
        folder.ok(&[&["bake", "-o", "mirror.glb", "--mirror-clip"], &walk[..]].concat());
        folder.ok(&["bake", &character, "-o", "as-it-was.glb"]);
        let [new, old] =
            ["walk.glb", "as-it-was.glb"].map(|file| validator_errors(&folder.path(file)));
        assert_eq!(new, old, "{file}");

        let report = folder.inspect(&["walk.glb"]);
        let parts = ["root", "hips", "leg.L", "leg.R", "arm.L", "arm.R"].into_iter();
        let bones = parts.flat_map(|part| report["components"][part]["bones"].as_array().unwrap());
        let bones: Vec<&str> = bones.map(|bone| bone.as_str().unwrap()).collect();
        let [travel, mirrored] = ["walk.glb", "mirror.glb"].map(|output| {
            let played = Played::by_flexor(&folder.path(output), 120.0);
            assert!((125..140).contains(&played.frames.len()), "{file} has no whole stride");
            let travel = assert_seamless(&played, &bones);
            assert_steady(&played, bones[0], travel);
            folder.faults(0, &[output, "--clip", "flexor", "--repeat", "3"]);
            travel
        });
        assert!(travel.dot(point(&report["forward"])) > 0.4, "{file}: {travel}");
        assert_near(mirrored, travel * Vec3::new(-1.0, 1.0, 1.0), 1e-3, file);
    }
}

#[track_caller]
fn assert_alike(found: &Played, expected: &Played, tolerance: f32, what: &str) {
    assert_eq!(found.frames.len(), expected.frames.len(), "{what}");
    for (frame, bone) in (0..found.frames.len()).flat_map(|frame| JOINTS.map(|bone| (frame, bone)))
    {
        let what = format!("{what}: {bone} at {frame}");
        assert_near(found.at(bone, frame), expected.at(bone, frame), tolerance, &what);
    }
}

#[test]
fn a_clip_tool_on_a_saved_foot_lock_gives_what_one_command_does() {
    let folder = with_walk(0.05);
    run(&folder, "bake walk.glb --clip Walk --lock-feet -o locked.glb --save locked.shot");
    for tool in ["--mirror-clip", "--speed 2", "--range 10:50", "--cycle", "--repeat 2"] {
        run(&folder, &format!("bake locked.shot {tool} -o later.glb"));
        run(&folder, &format!("bake walk.glb --clip Walk {tool} --lock-feet -o at-once.glb"));
        assert_alike(&played(&folder, "later.glb"), &played(&folder, "at-once.glb"), 1e-5, tool);
    }
}

#[test]
fn keys_and_pins_follow_a_range_and_a_speed_and_refuse_a_mirror() {
    let folder = with_walk(0.0);
    let script = "edit = [
        { frame = 0, on = 'arm.L', key = true, ease = 'linear' },
        { frame = 60, on = 'arm.L.wrist', move_by = [-0.2, 0.2, 0.1], ease = 'linear' },
        { frame = 6, on = 'arm.R', pin_until = 16 },
    ]";
    folder.write("reach.toml", script);
    run(&folder, "bake walk.glb --clip Walk --edits reach.toml -o whole.glb --save keyed.shot");
    let whole = played(&folder, "whole.glb");
    for (tools, first, speed, last) in [
        ("--speed 2", 0, 2, 30),
        ("--range 10:50", 10, 1, 40),
        ("--range 10:50 --speed 2", 10, 2, 20),
    ] {
        run(&folder, &format!("bake keyed.shot {tools} -o part.glb"));
        let part = played(&folder, "part.glb");
        assert_eq!(part.frames.len(), last + 1, "{tools}");
        for (frame, bone) in (0..=last).flat_map(|frame| JOINTS.map(|bone| (frame, bone))) {
            let what = format!("{tools}: {bone} at {frame}");
            assert_near(part.at(bone, frame), whole.at(bone, first + speed * frame), 1e-3, &what);
        }
    }
    for (tool, cause) in [("--mirror-clip", "keys made by hand"), ("--cycle", "a pin made by hand")]
    {
        folder.refuses(&["bake", "keyed.shot", tool, "-o", "no.glb"], &[cause]);
    }
}

/// What `inspect` reports of the motion that these options give.
fn motion_of(folder: &Folder, options: &str) -> Value {
    let line = format!("inspect {options} --json");
    let said = folder.run(0, &line.split(' ').collect::<Vec<_>>()).0;
    serde_json::from_str::<Value>(&said).unwrap()["motion"].clone()
}

#[test]
fn a_foot_that_bobs_in_its_stance_is_locked_through_it() {
    let legs = [("leg.L.ankle", 0), ("leg.R.ankle", 15)];
    let folder = with_gait("demo:mannequin", &legs, 0.6, |on, frame| match (on, frame) {
        ("leg.R.ankle", 21..=26) => Vec3::Y * 0.04,
        _ => Vec3::ZERO,
    });
    run(&folder, "bake walk.glb --clip Walk --lock-feet -o locked.glb");
    let locked = played(&folder, "locked.glb");
    for frame in 16..=32 {
        assert_near(locked.at("Foot.R", frame), locked.at("Foot.R", 16), 1e-3, "the foot");
    }
}

#[test]
fn jumping_jacks_are_no_walk() {
    let rest = flexor_document::Document::open("demo:mannequin", &ReadOptions::default());
    let rest = rest.unwrap().shot().evaluate(0.0);
    let mut script = String::new();
    for frame in 0..=60 {
        // The feet never quite stop, as in a capture.
        let phase = frame as f32 / 30.0 * std::f32::consts::TAU;
        let height = 0.08 * phase.sin().powi(2);
        let apart = 0.15 * (1.0 - phase.cos());
        let moves =
            [("hips", 0.0, -0.12), ("leg.L.ankle", apart, 0.0), ("leg.R.ankle", -apart, 0.0)];
        for (on, x, y) in moves {
            let to = rest.handle(on).unwrap().position + Vec3::new(x, y + height, 0.0);
            script += &format!("[[edit]]\nframe = {frame}\non = '{on}'\nmove_to = {to}\n");
        }
    }
    let folder = Folder::new();
    folder.write("jacks.toml", script);
    let said = run(&folder, "bake demo:mannequin --edits jacks.toml --lock-feet -o jacks.glb");
    assert!(!said.contains("walks in place"), "{said}");
    assert_eq!(motion_of(&folder, "jacks.glb --clip flexor")["in_place_velocity"], Value::Null);
}

#[test]
fn a_cycle_is_one_stride_though_two_close_better() {
    // The hips are a little lower on every other stride.
    let legs = [("leg.L.ankle", 0), ("leg.R.ankle", 15)];
    let folder = with_gait("demo:mannequin", &legs, 0.6, |_, _| Vec3::ZERO);
    let dip = "edit = [
        { frame = 0, on = 'hips', key = true },
        { frame = 60, on = 'hips', key = true },
        { frame = 30, on = 'hips', move_by = [0, -0.03, 0] },
    ]";
    folder.write("dip.toml", dip);
    run(&folder, "bake walk.glb --clip Walk --edits dip.toml --name Walk -o dip.glb");
    run(&folder, "bake dip.glb --clip Walk --repeat 2 --name Walk -o long.glb");
    run(&folder, "bake long.glb --clip Walk --range 5:110 --cycle -o cycle.glb");
    assert_eq!(played(&folder, "cycle.glb").frames.len(), 31);
}

#[test]
fn a_set_names_its_mirror_images_and_refuses_another_animal_once() {
    let folder = with_walk(0.0);
    let wag = "edit = [{ frame = 0, on = 'hips', key = true }, { frame = 9, on = 'hips', move_by = [0, -0.1, 0] }]";
    folder.write("dip.toml", wag);
    run(&folder, "bake demo:dog --edits dip.toml --name One -o one.glb");
    run(&folder, "bake one.glb --edits dip.toml --name Two -o dog.glb");
    run(&folder, "bake demo:mannequin --clip-from walk.glb --all-clips -o set.glb --save set.shot");
    let line = "bake set.shot --clip-from walk.glb --clip-from dog.glb --all-clips --mirror-clip -o set.glb";
    let said = folder.run(1, &line.split(' ').collect::<Vec<_>>()).1;
    assert!(said.matches("quadruped").count() == 1 && !said.contains("rig file"), "{said}");
    let set = opened(&folder, "set.glb");
    let names: Vec<_> = set.character().clips.iter().map(Clip::name).collect();
    assert_eq!(names, ["Walk", "Walk-mirrored"]);
}

#[test]
#[ignore = "needs the shared characters"]
fn real_clips_have_one_cycle_on_every_body_and_no_false_travel() {
    let folder = Folder::new();
    let capture = shared("bvh/cmu_walk.bvh");
    let cycle_on = |args: &[&str]| {
        let said = folder.run(0, &[&["bake", "--cycle", "-o", "walk.glb"], args].concat()).1;
        said.lines().find(|line| line.starts_with("the cycle")).unwrap().to_owned()
    };
    let knight = shared("gltf/Knight.glb");
    assert_eq!(cycle_on(&[&capture]), cycle_on(&[&knight, "--clip-from", &capture, "--lock-feet"]));

    let horse = folder.inspect(&[&shared("gltf/horse-animations.glb"), "--clip", "Turn_Left"]);
    assert_eq!(horse["motion"]["in_place_velocity"], Value::Null);

    // Its keys start late, and end one short of its first pose.
    folder.ok(&["bake", &shared("gltf/mannequiny.glb"), "-o", "pack.flexor"]);
    let listed = folder.run(0, &["inspect", "pack.flexor"]).0;
    assert!(
        listed.lines().any(|line| line.contains("run_root") && line.contains("loops")),
        "{listed}"
    );
}
