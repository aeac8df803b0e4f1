//! Fitting, repeating, locking feet and checking.

use flexor::{Clip, Curve, Interpolation, ModelPose, Quat, Skeleton, Track, Transform, Vec3};
use flexor_io::{Asset, ReadOptions};
use flexor_rig::Character;
use serde_json::Value;

use crate::harness::{Folder, Played, assert_near, shared};

/// The frames through which each foot of the walk is down.
const STANCES: [(&str, usize, usize); 4] =
    [("Foot.L", 0, 18), ("Foot.R", 15, 33), ("Foot.L", 30, 48), ("Foot.R", 45, 60)];

/// A folder with `walk.glb`: the mannequin, through two strides of 0.6 m in two seconds. The ground
/// slips forward under it by `slip` metres a second.
pub(crate) fn with_walk(slip: f32) -> Folder {
    let legs = [("leg.L.ankle", 0), ("leg.R.ankle", 15)];
    with_gait("demo:mannequin", &legs, 0.6, |_, frame| Vec3::Z * slip * frame as f32 / 30.0)
}

/// The same for any figure, whose legs land at these frames. `astray` moves a handle at a frame.
pub(crate) fn with_gait(
    figure: &str,
    legs: &[(&str, i32)],
    pace: f32,
    astray: impl Fn(&str, i32) -> Vec3,
) -> Folder {
    let at_rest = flexor_document::Document::open(figure, &ReadOptions::default());
    let at_rest = at_rest.unwrap().shot().evaluate(0.0);
    let mut script = String::from("fps = 30\n");
    let mut key = |frame: i32, on: &str, y: f32, z: f32| {
        let to = at_rest.handle(on).unwrap().position + Vec3::new(0.0, y, z) + astray(on, frame);
        script +=
            &format!("[[edit]]\nframe = {frame}\non = '{on}'\nmove_to = {to}\nease = 'linear'\n");
    };
    key(0, "hips", -0.05, 0.0);
    key(60, "hips", -0.05, 2.0 * pace);
    for &(leg, lands) in legs {
        for frame in 0..=60_i32 {
            let (stride, phase) = ((frame - lands).div_euclid(30), (frame - lands).rem_euclid(30));
            let swing = (phase - 18).max(0) as f32 / 12.0;
            let gone = stride as f32 + swing * swing * (3.0 - 2.0 * swing);
            key(
                frame,
                leg,
                0.28 * swing * (1.0 - swing),
                pace * (lands as f32 / 30.0 + 0.3 + gone),
            );
        }
    }
    let folder = Folder::new();
    folder.write("walk.toml", script);
    run(&folder, &format!("bake {figure} --edits walk.toml --name Walk -o walk.glb"));
    folder
}

pub(crate) fn run(folder: &Folder, line: &str) -> String {
    folder.run(0, &line.split(' ').collect::<Vec<_>>()).1
}

pub(crate) fn played(folder: &Folder, file: &str) -> Played {
    Played::by_flexor(&folder.path(file), 30.0)
}

/// The farthest that a foot strays in any stance.
fn slide(walk: &Played) -> f32 {
    let strays = |(foot, first, last): (&'static str, usize, usize)| {
        (first..=last).map(move |frame| walk.at(foot, frame).distance(walk.at(foot, first)))
    };
    STANCES.into_iter().flat_map(strays).fold(0.0, f32::max)
}

pub(crate) fn save(folder: &Folder, name: &str, character: Character) {
    Asset::from_character(character).export().unwrap().save(folder.path(name)).unwrap();
}

/// The skeleton with each bone's axes turned, and then the whole of it placed.
fn with_other_axes(skeleton: &Skeleton, placement: Transform) -> Skeleton {
    let model = ModelPose::rest(skeleton);
    let placed = |bone: flexor::Bone| {
        let index = bone.index() as f32;
        let axes = Quat::from_scaled_axis(Vec3::new(index.sin(), index.cos(), 0.7) * 1.9);
        Transform::at(placement.to_matrix().transform_point3(model.position(bone)))
            .with_rotation(axes)
            .to_matrix()
    };
    let local = |bone| {
        let parent = skeleton.parent(bone).map(placed).unwrap_or_default();
        Transform::from_matrix(parent.inverse() * placed(bone)).with_scale(Vec3::ONE)
    };
    skeleton.with_rest(&skeleton.bones().map(local).collect::<Vec<_>>()).unwrap()
}

#[test]
fn a_copy_with_other_axes_units_and_facing_gets_the_same_joints() {
    let folder = with_walk(0.0);
    let script = "edit = [
        { frame = 20, on = 'arm.L.wrist', move_to = [0.3, 1.3, 0.7] },
        { frame = 30, on = 'spine.2', rotate_by = { axis = [1, 1, 0], degrees = 25 } },
        { frame = 40, on = 'bone:Ponytail2', rotate_by = { axis = [1, 0, 0], degrees = 50 } },
    ]";
    folder.write("more.toml", script);
    run(&folder, "bake walk.glb --clip Walk --edits more.toml -o source.glb");
    let placement = Transform::at(Vec3::ZERO)
        .with_rotation(Quat::from_rotation_y(std::f32::consts::PI))
        .with_scale(Vec3::splat(100.0));
    save(
        &folder,
        "copy.glb",
        Character::new(with_other_axes(&flexor_io::mannequin().skeleton, placement)),
    );
    run(&folder, "bake copy.glb --clip-from source.glb --clip flexor -o fitted.glb");

    let (source, fitted) = (played(&folder, "source.glb"), played(&folder, "fitted.glb"));
    let skeleton = flexor_io::mannequin().skeleton;
    assert_eq!(fitted.frames.len(), 61);
    for (frame, bone) in (0..=60).flat_map(|frame| skeleton.bones().map(move |bone| (frame, bone)))
    {
        let name = skeleton.name(bone);
        let expected = placement.to_matrix().transform_point3(source.at(name, frame));
        assert_near(fitted.at(name, frame), expected, 1e-4 * 170.0, name);
    }
}

#[test]
fn other_proportions_scale_the_travel_and_keep_feet_planted() {
    let folder = with_walk(0.0);
    let skeleton = flexor_io::mannequin().skeleton;
    let mut rest = skeleton.rest_pose();
    let bone = |name: &str| skeleton.find(name).unwrap();
    for (side, sign) in [("L", 1.0), ("R", -1.0)] {
        rest[bone(&format!("Shin.{side}"))].translation *= 0.5;
        rest[bone(&format!("Foot.{side}"))].translation *= 0.7;
        rest[bone(&format!("Thigh.{side}"))].translation.x *= 1.5;
        rest[bone(&format!("UpperArm.{side}"))].rotation = Quat::from_rotation_z(sign * -0.5);
    }
    let height = |pose: &flexor::Pose| ModelPose::new(&skeleton, pose).position(bone("Foot.L")).y;
    let risen = height(&rest) - height(&skeleton.rest_pose());
    rest[bone("Hips")].translation.y -= risen;
    let short = with_other_axes(&skeleton.with_rest(&rest).unwrap(), Transform::default());
    save(&folder, "short.glb", Character::new(short));
    run(&folder, "bake short.glb --clip-from walk.glb -o fitted.glb --save fitted.shot");

    let (source, fitted) = (played(&folder, "walk.glb"), played(&folder, "fitted.glb"));
    let span = |walk: &Played, from, to| walk.at(to, 0) - walk.at(from, 0);
    let leg =
        |walk| span(walk, "Thigh.L", "Shin.L").length() + span(walk, "Shin.L", "Foot.L").length();
    let travel = Vec3::Z * 1.2 * leg(&fitted) / leg(&source);
    assert_near(fitted.at("Hips", 60) - fitted.at("Hips", 0), travel, 1e-3, "travel");
    assert!(slide(&fitted) < 1e-3, "{}", slide(&fitted));
    let arm = |walk| span(walk, "UpperArm.L", "Forearm.L").normalize();
    assert_near(arm(&fitted), arm(&source), 1e-3, "the arm's direction");

    run(&folder, "bake fitted.shot -o again.glb");
    assert!(folder.read("again.glb") == folder.read("fitted.glb"));
}

#[test]
fn a_drift_of_three_centimetres_is_named_and_then_locked_without_a_pop() {
    let folder = with_walk(0.05);
    let before = played(&folder, "walk.glb");
    assert!((slide(&before) - 0.03).abs() < 1e-3);
    let found = folder.faults(1, &["walk.glb", "--clip", "Walk"]);
    assert!(found.iter().all(|fault| fault["kind"] == "foot-slide"), "{found:?}");
    assert!(
        found.iter().any(|fault| fault["bone"] == "Foot.L" && fault["frame"] == 30),
        "{found:?}"
    );

    run(&folder, "bake walk.glb --clip Walk --lock-feet -o locked.glb --save locked.shot");
    let after = played(&folder, "locked.glb");
    assert!(slide(&after) < 1e-3, "{}", slide(&after));
    for bone in ["Hips", "Shin.L", "Shin.R", "Foot.L", "Foot.R"] {
        let change = |frame| after.at(bone, frame) - before.at(bone, frame);
        assert!((0..60).all(|frame| change(frame).distance(change(frame + 1)) < 0.008), "{bone}");
    }
    assert!(folder.faults(0, &["locked.glb", "--clip", "flexor"]).is_empty());
    run(&folder, "bake locked.shot -o again.glb");
    assert!(folder.read("again.glb") == folder.read("locked.glb"));
}

/// A walk in which one left foot is dragged by `drag` from frame 30 to 48, and then recovers.
fn with_drag(drag: Vec3) -> Folder {
    with_gait("demo:mannequin", &[("leg.L.ankle", 0), ("leg.R.ankle", 15)], 0.6, |on, frame| {
        let share = ((frame - 30) as f32 / 18.0).min((60 - frame) as f32 / 12.0).max(0.0);
        if on == "leg.L.ankle" { drag * share } else { Vec3::ZERO }
    })
}

#[test]
fn a_long_drag_is_named_and_locked_by_lowering_the_hips() {
    let folder = with_drag(Vec3::Z * 0.22);
    let found = folder.faults(1, &["walk.glb", "--clip", "Walk"]);
    let is_it = |fault: &Value| fault["kind"] == "foot-slide" && fault["bone"] == "Foot.L";
    assert!(found.iter().any(|fault| is_it(fault) && fault["frame"] == 30), "{found:?}");
    run(&folder, "bake walk.glb --clip Walk --lock-feet -o locked.glb");
    let (before, after) = (played(&folder, "walk.glb"), played(&folder, "locked.glb"));
    assert!(slide(&before) > 0.21 && slide(&after) < 1e-3, "{}", slide(&after));
    assert!(after.at("Hips", 30).y < before.at("Hips", 30).y - 1e-3);
}

#[test]
fn four_legs_are_locked() {
    let legs = [("hind.L.foot", 0), ("fore.R.foot", 0), ("hind.R.foot", 15), ("fore.L.foot", 15)];
    let folder = with_gait("demo:dog", &legs, 0.3, |_, frame| Vec3::Z * frame as f32 / 600.0);
    assert_eq!(folder.faults(1, &["walk.glb", "--clip", "Walk"])[0]["kind"], "foot-slide");
    run(&folder, "bake walk.glb --clip Walk --lock-feet -o locked.glb");
    let after = played(&folder, "locked.glb");
    for (paw, lands) in [("HindPaw.L", 30), ("HindPaw.R", 15)] {
        assert_near(after.at(paw, lands + 18), after.at(paw, lands), 1e-3, paw);
    }
    assert!(folder.faults(0, &["locked.glb", "--clip", "flexor"]).is_empty());
}

#[test]
fn four_quarter_turns_come_round() {
    let folder = Folder::new();
    let script = "edit = [
        { frame = 0, on = 'root', key = true },
        { frame = 30, on = 'root', move_by = [0.5, 0, 1] },
        { frame = 30, on = 'root', rotate_by = { axis = [0, 1, 0], degrees = 90 } },
    ]";
    folder.write("turn.toml", script);
    run(&folder, "bake demo:mannequin --edits turn.toml -o turn.glb");
    run(&folder, "bake turn.glb --clip flexor --repeat 4 -o round.glb");
    let round = played(&folder, "round.glb");
    let start = round.at("Foot.L", 0);
    let halfway = Vec3::new(1.5 - start.x, start.y, 0.5 - start.z);
    assert_near(round.at("Foot.L", 60), halfway, 1e-4, "after two turns");
    assert_near(round.at("Foot.L", 120), start, 1e-4, "after four");
}

#[test]
#[ignore = "needs the shared characters"]
fn ordinary_walks_runs_and_idles_are_clean() {
    let folder = Folder::new();
    for (character, clip) in [
        ("bvh/cmu_walk.bvh", "0"),
        ("bvh/mass_run.bvh", "0"),
        ("gltf/Knight.glb", "Walking_B"),
        ("gltf/Fox.glb", "Run"),
        ("gltf/fox-animations.glb", "Run"),
        ("gltf/cesium_man.gltf", "0"),
        ("wild/cow.fbx", "Armature|Walk"),
        ("gltf/mannequiny.glb", "fight_idle_root.001"),
    ] {
        assert!(folder.faults(0, &[&shared(character), "--clip", clip]).is_empty(), "{clip}");
    }
}

#[test]
fn a_longer_tail_is_kept_out_of_the_floor() {
    let folder = Folder::new();
    let mut long = flexor_io::dog();
    let rig = flexor_rig::Rig::new(&long, &flexor_rig::find_rig(&long).description).unwrap();
    let tail = rig.component("tail").unwrap().bones();
    let (mut rest, model) = (long.skeleton.rest_pose(), ModelPose::rest(&long.skeleton));
    tail[1..].iter().for_each(|&bone| rest[bone].translation *= 3.0);
    let last = tail[tail.len() - 1];
    let span = (model.position(last) - model.position(tail[0])).normalize();
    let (axis, angle) = Quat::from_rotation_arc(span, Vec3::NEG_Y).to_axis_angle();
    long.skeleton = long.skeleton.with_rest(&rest).unwrap();
    save(&folder, "long.glb", long);
    let turn = format!("{{ axis = {axis}, degrees = {} }}", angle.to_degrees());
    folder.write("hang.toml", format!("[[edit]]\nframe = 0\non = 'tail.1'\nrotate_by = {turn}"));
    run(&folder, "bake demo:dog --edits hang.toml --seconds 0.2 -o hang.glb");
    run(&folder, "bake long.glb --clip-from hang.glb --clip flexor -o fitted.glb");
    let height = played(&folder, "fitted.glb").at(rig.skeleton().name(last), 3).y;
    assert!(height > 0.0 && height < 0.35, "{height}");
}

#[test]
fn a_walk_in_place_is_clean_and_is_left_alone() {
    let folder = with_walk(-0.6);
    assert!(folder.faults(0, &["walk.glb", "--clip", "Walk"]).is_empty());
    let note = folder.ok(&["check", "walk.glb", "--clip", "Walk"]);
    assert!(note.contains("0.60 m/s, so its feet are not checked for slides"), "{note}");
    assert!(
        run(&folder, "bake walk.glb --clip Walk --repeat 2 --lock-feet -o out.glb")
            .contains("in place at 0.60")
    );
    let (source, out) = (played(&folder, "walk.glb"), played(&folder, "out.glb"));
    (0..60).for_each(|frame| {
        assert_near(out.at("Foot.L", 60 + frame), source.at("Foot.L", frame), 1e-4, "foot")
    });
}

#[test]
fn repeats_travel_on() {
    let folder = with_walk(0.0);
    run(&folder, "bake walk.glb --clip Walk --repeat 3 -o long.glb");
    let (once, long) = (played(&folder, "walk.glb"), played(&folder, "long.glb"));
    for frame in 0..180 {
        let expected = once.at("Foot.R", frame % 60) + Vec3::Z * 1.2 * (frame / 60) as f32;
        assert_near(long.at("Foot.R", frame), expected, 1e-4, "foot");
    }
    assert!(folder.faults(0, &["long.glb", "--clip", "flexor"]).is_empty());
}

#[test]
fn each_fault_is_named_by_bone_and_frame() {
    let folder = Folder::new();
    let bend = |degrees: f32| {
        Transform::default().with_rotation(Quat::from_rotation_x(degrees.to_radians()))
    };
    let cases = [
        ("pop", "Shin.L", "Shin.L", bend(40.0)),
        ("bends-backward", "Shin.R", "Shin.R", bend(-40.0)),
        (
            "twist-flip",
            "Thigh.L",
            "Thigh.L",
            Transform::default().with_rotation(Quat::from_rotation_y(3.0)),
        ),
        ("bone-length", "Shin.L", "Thigh.L", Transform::at(Vec3::Y * 0.05)),
        ("under-floor", "Hips", "Foot.L", Transform::at(Vec3::Y * -0.05)),
    ];
    for (kind, moved, blamed, change) in cases {
        let mut character = flexor_io::mannequin();
        let mut track = Track::new(character.skeleton.find(moved).unwrap());
        let rest = character.skeleton.rest()[track.bone.index()].translation;
        let times: Vec<f32> = (0..20).map(|frame| frame as f32 / 30.0).collect();
        let changes =
            || (0..20).map(|frame| if frame == 10 { change } else { Transform::default() });
        let (turns, places): (Vec<_>, Vec<_>) =
            changes().map(|at| (at.rotation, rest + at.translation)).unzip();
        track.rotation = Some(Curve::new(Interpolation::Linear, times.clone(), turns).unwrap());
        track.translation = Some(Curve::new(Interpolation::Linear, times, places).unwrap());
        character.clips = vec![Clip::new("bad", vec![track])];
        save(&folder, "bad.glb", character);
        let found = folder.faults(1, &["bad.glb", "--clip", "bad"]);
        let is_it = |fault: &Value| {
            fault["kind"] == kind && fault["bone"] == blamed && fault["frame"] == 10
        };
        assert!(found.iter().any(is_it), "{kind}: {found:?}");
    }
}

#[test]
fn a_rig_has_faults_of_its_own() {
    let mut character = flexor_io::mannequin();
    let description = flexor_rig::find_rig(&character).description;
    let mut rest = character.skeleton.rest_pose();
    rest[character.skeleton.find("Head").unwrap()].scale.y = 1.3;
    rest[character.skeleton.find("Hand.R").unwrap()].translation *= 1.2;
    character.skeleton = character.skeleton.with_rest(&rest).unwrap();
    let count = character.meshes[0].positions.len();
    let weights = (0..count).map(|vertex| if vertex < 3 { 0.0 } else { 1.0 }).collect();
    character.meshes[0].influences = flexor::Influences::new(1, vec![0; count], weights).ok();
    let faults =
        flexor_rig::check_rig(&character, &flexor_rig::Rig::new(&character, &description).unwrap());
    let kinds: Vec<_> = faults.iter().map(|fault| fault.kind.name()).collect();
    assert_eq!(kinds, ["uneven-scale", "unweighted-vertices", "sides-differ"]);
    assert_eq!((&*faults[0].bone, faults[1].amount, &*faults[2].bone), ("Head", 3.0, "Forearm.L"));
}

#[test]
fn a_clip_that_cannot_fit_says_what_is_missing() {
    let folder = Folder::with_hero();
    folder.refuses(
        &["check", "demo:dog", "--clip-from", "hero.glb"],
        &["biped", "leg.L", "rig file"],
    );
    folder.write("none.toml", "[components.\"leg.R\"]\nbones = []");
    let args = ["check", "demo:mannequin", "--clip-from", "hero.glb", "--clip-rig", "none.toml"];
    folder.refuses(&args, &["hero.glb", "leg.R", "--clip-rig"]);
}

#[test]
#[ignore = "needs the shared characters"]
fn real_clips_fit_real_characters_and_come_out_clean() {
    let folder = Folder::new();
    let bipeds = [
        "vrm/Godette_vrm_v4.vrm",
        "vrm/cool_loops.vrm",
        "gltf/AnimationLibrary_Godot_Standard.gltf",
        "gltf/Knight.glb",
        "gltf/RiggedFigure.glb",
        "gltf/cesium_man.gltf",
        "gltf/human-male.glb",
        "gltf/mannequiny.glb",
        "fbx/Male_Adult_17.fbx",
        "fbx/maya_kenney_character_7700_binary.fbx",
        "fbx/pab_arnaud.fbx",
    ];
    let walks = bipeds.map(|biped| (biped, "bvh/cmu_walk.bvh", "0"));
    let trots = ["gltf/Fox.glb", "gltf/fox-animations.glb"]
        .map(|fox| (fox, "gltf/horse-animations.glb", "Trot"));
    for (character, source, clip) in walks.into_iter().chain(trots) {
        let args =
            [&shared(character), "--clip-from", &shared(source), "--clip", clip, "--lock-feet"];
        assert!(folder.faults(0, &args).is_empty(), "{character}");
    }
}
