//! Which clip is taken, where its cycle starts, and whether it walks in place.

use flexor::{Clip, Curve, Interpolation, Keyable, Track, Vec3};
use flexor_io::{Asset, ReadOptions};

use crate::harness::{Folder, Played, assert_near, shared};
use crate::motion::{played, run, save, with_walk};

/// Saves the walk of `walk.glb` one frame later. With `from_rest`, the rest pose is put before it.
fn save_delayed(folder: &Folder, name: &str, from_rest: bool) {
    fn delayed<T: Keyable>(curve: Option<&Curve<T>>, first: Option<T>) -> Option<Curve<T>> {
        let curve = curve?;
        let times = first
            .map(|_| 0.0)
            .into_iter()
            .chain(curve.times().iter().map(|time| time + 1.0 / 30.0));
        let values = first.into_iter().chain(curve.values().iter().copied()).collect();
        Curve::new(Interpolation::Linear, times.collect::<Vec<f32>>(), values).ok()
    }
    let walk = Asset::open(folder.path("walk.glb"), &ReadOptions::default()).unwrap();
    let figure = flexor_io::mannequin();
    let track = |source: &Track| {
        let rest = from_rest.then(|| figure.skeleton.rest()[source.bone.index()]);
        let mut track = Track::new(source.bone);
        track.translation = delayed(source.translation.as_ref(), rest.map(|rest| rest.translation));
        track.rotation = delayed(source.rotation.as_ref(), rest.map(|rest| rest.rotation));
        track
    };
    let clip = Clip::new("Walk", walk.character().clips[0].tracks().iter().map(track).collect());
    save(folder, name, figure.with_clip(clip));
}

/// That from frame `start` on, `long` is the walk again and again.
#[track_caller]
fn assert_cycles(long: &Played, walk: &Played, start: usize, plays: usize) {
    assert_eq!(long.frames.len(), start + 60 * plays + 1);
    for frame in 0..60 * plays {
        let expected = walk.at("Foot.R", frame % 60) + Vec3::Z * 1.2 * (frame / 60) as f32;
        assert_near(long.at("Foot.R", start + frame), expected, 1e-3, &format!("frame {frame}"));
    }
}

#[test]
fn the_default_take_is_the_first_that_moves() {
    let folder = with_walk(0.0);
    let walk = Asset::open(folder.path("walk.glb"), &ReadOptions::default()).unwrap();
    let hips = flexor::Bone::new(1);
    let held = Curve::new(Interpolation::Linear, [0.0, 1.0], vec![Vec3::Y; 2]).unwrap();
    let takes = flexor_io::mannequin()
        .with_clip(Clip::new("Take 001", Vec::new()))
        .with_clip(Clip::new("Held", vec![Track::new(hips).with_translation(held)]))
        .with_clip(walk.character().clips[0].clone());
    save(&folder, "takes.glb", takes);
    let said = run(&folder, "bake demo:mannequin --clip-from takes.glb -o out.glb");
    assert!(said.contains("taking \"Walk\""), "{said}");
    assert_cycles(&played(&folder, "out.glb"), &played(&folder, "walk.glb"), 0, 1);
}

#[test]
fn a_late_first_key_or_a_leading_t_pose_is_no_part_of_the_cycle() {
    let folder = with_walk(0.0);
    let walk = played(&folder, "walk.glb");
    for from_rest in [false, true] {
        save_delayed(&folder, "late.glb", from_rest);
        for base in ["late.glb --clip Walk", "demo:mannequin --clip-from late.glb"] {
            run(&folder, &format!("bake {base} -o once.glb"));
            assert_cycles(&played(&folder, "once.glb"), &walk, 1, 1);
            run(&folder, &format!("bake {base} --repeat 3 -o long.glb --save long.shot"));
            assert_cycles(&played(&folder, "long.glb"), &walk, 0, 3);
            assert!(folder.faults(0, &["long.shot"]).is_empty());
            run(&folder, "bake long.shot -o again.glb");
            assert!(folder.read("again.glb") == folder.read("long.glb"));
        }
    }
}

#[test]
fn a_late_cycle_that_ends_a_frame_short_skips_no_frame() {
    fn without_first_key<T: Keyable>(curve: Option<&Curve<T>>) -> Option<Curve<T>> {
        let curve = curve.filter(|curve| curve.times().len() > 1)?;
        Curve::new(Interpolation::Linear, &curve.times()[1..], curve.values()[1..].to_vec()).ok()
    }
    let folder = with_walk(0.0);
    let walk = Asset::open(folder.path("walk.glb"), &ReadOptions::default()).unwrap();
    let mut tracks = walk.character().clips[0].tracks().to_vec();
    for track in &mut tracks {
        track.translation = without_first_key(track.translation.as_ref());
        track.rotation = without_first_key(track.rotation.as_ref());
    }
    save(&folder, "short.glb", flexor_io::mannequin().with_clip(Clip::new("Walk", tracks)));
    run(&folder, "bake short.glb --clip Walk --repeat 3 -o long.glb");
    let mut long = played(&folder, "long.glb");
    let walk = played(&folder, "walk.glb");
    long.frames.insert(0, walk.frames[0].clone());
    assert_cycles(&long, &walk, 0, 3);
}

const NOD: &str = "edit = [{ frame = 0, on = 'head', key = true },
    { frame = 90, on = 'head.head', rotate_by = { axis = [1, 0, 0], degrees = 20 } }]";

#[test]
fn keys_on_one_play_keep_their_poses_when_it_is_repeated() {
    let folder = with_walk(0.0);
    save_delayed(&folder, "late.glb", false);
    folder.write("nod.toml", NOD);
    run(&folder, "bake late.glb --clip Walk --edits nod.toml -o once.glb --save once.shot");
    assert!(folder.text("once.shot").contains("version = 2"));
    run(&folder, "bake once.shot --repeat 3 -o long.glb --save long.shot");
    assert_cycles(&played(&folder, "long.glb"), &played(&folder, "walk.glb"), 1, 3);
    run(&folder, "bake long.shot -o again.glb");
    assert!(folder.read("again.glb") == folder.read("long.glb"));
}

#[test]
fn a_shot_of_version_1_or_2_still_plays_the_whole_clip_each_time() {
    let folder = with_walk(0.0);
    save_delayed(&folder, "late.glb", false);
    folder.write("nod.toml", NOD);
    run(
        &folder,
        "bake late.glb --clip Walk --repeat 2 --edits nod.toml -o new.glb --save new.shot",
    );
    let text = folder.text("new.shot");
    assert!(text.contains("version = 3") && text.contains("lead_in = \"never\"\n"), "{text}");
    let walk = played(&folder, "walk.glb");
    for version in ["version = 1", "version = 2"] {
        folder.write(
            "old.shot",
            text.replace("version = 3", version).replace("lead_in = \"never\"\n", ""),
        );
        run(&folder, "bake old.shot -o old.glb --save saved.shot");
        let old = played(&folder, "old.glb");
        assert_eq!(old.frames.len(), 123);
        assert_near(
            old.at("Foot.R", 90),
            walk.at("Foot.R", 28) + Vec3::Z * 1.2,
            1e-3,
            "the keyed pose",
        );
        run(&folder, "bake saved.shot -o again.glb");
        assert!(folder.read("again.glb") == folder.read("old.glb"));
    }
}

fn walks_in_place(folder: &Folder, args: &[&str]) -> bool {
    let output = folder.command(&[&["check"], args].concat()).output().unwrap();
    String::from_utf8(output.stderr).unwrap().contains("walks in place")
}

#[test]
fn a_walk_that_then_holds_still_is_in_place_and_a_lunge_is_not() {
    let folder = with_walk(-0.6);
    assert!(walks_in_place(&folder, &["walk.glb", "--clip", "Walk", "--seconds", "6"]));
    let lunge = "edit = [{ frame = 0, on = 'hips', move_by = [0, -0.1, 0] },
        { frame = 0, on = 'leg.L', key = true }, { frame = 40, on = 'leg.L', key = true },
        { frame = 0, on = 'leg.R', key = true }, { frame = 40, on = 'leg.R', key = true },
        { frame = 5, on = 'leg.L.ankle', move_by = [0, 0, 0.3], ease = 'linear' },
        { frame = 5, on = 'leg.R.ankle', move_by = [0, 0, -0.3], ease = 'linear' }]";
    folder.write("lunge.toml", lunge);
    assert!(!walks_in_place(&folder, &["demo:mannequin", "--edits", "lunge.toml"]));
}

#[test]
#[ignore = "needs the shared characters"]
fn real_walks_in_place_are_told_from_throws_dodges_and_falls() {
    let folder = Folder::new();
    let library = "gltf/AnimationLibrary_Godot_Standard.gltf";
    for (file, clip, is_walk) in [
        ("wild/cow.fbx", "Armature|Walk", true),
        ("wild/cow.fbx", "Armature|Run", true),
        ("gltf/Knight.glb", "Running_Strafe_Left", true),
        ("gltf/Knight.glb", "Walking_Backwards", true),
        ("gltf/Knight.glb", "Throw", false),
        ("gltf/Knight.glb", "Dodge_Left", false),
        ("gltf/Knight.glb", "Death_B", false),
        ("gltf/Knight.glb", "Hit_A", false),
        (library, "Crouch_Fwd_Loop", true),
        (library, "Death01", false),
        (library, "Swim_Idle_Loop", false),
    ] {
        assert_eq!(walks_in_place(&folder, &[&shared(file), "--clip", clip]), is_walk, "{clip}");
    }
}

#[test]
#[ignore = "needs the shared characters"]
fn real_takes_are_chosen_and_repeated_and_what_is_left_out_is_named() {
    let folder = Folder::new();
    let bake = |source: &str| {
        folder.ok(&["bake", "demo:mannequin", "--clip-from", &shared(source), "-o", "out.glb"])
    };
    assert!(bake("wild/still-first-take.fbx").contains("taking \"mixamo.com\""));
    assert!(bake("wild/arm-and-face.vrma").contains("expression \"happy\", gaze"));

    let horse = shared("gltf/horse-animations.glb");
    for base in [&[&*horse][..], &[&shared("gltf/Fox.glb"), "--clip-from", &horse]] {
        let args = [&["check", "--clip", "Trot", "--repeat", "3"], base].concat();
        let said = String::from_utf8(folder.command(&args).output().unwrap().stdout).unwrap();
        assert!(said.contains("checked") && !said.contains("seam"), "{said}");
    }
    folder.ok(&["bake", &shared("bvh/cmu_walk.bvh"), "--repeat", "2", "-o", "cmu.glb"]);
    let walk = Played::by_flexor(&folder.path("cmu.glb"), 120.0);
    let hand_is_down = |frame| walk.at("LeftHand", frame).y < walk.at("LeftArm", frame).y - 0.2;
    assert!((0..walk.frames.len()).all(hand_is_down));
}
