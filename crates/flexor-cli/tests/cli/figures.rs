//! Several figures in one file.

use flexor::{Bone, Clip, Curve, Interpolation, Quat, Skeleton, Track, Transform, Vec3};
use flexor_rig::Character;
use serde_json::Value;

use crate::harness::{Folder, assert_near};
use crate::motion::{played, run, save};

/// A folder with `two.glb`: the mannequin's skeleton under `Ann`, and again under `Bob` with `Bob` before
/// each name. In a second, a clip takes Ann 1 m along Z, or Bob 2 m, or both.
fn with_two() -> Folder {
    let one = flexor_io::mannequin().skeleton;
    let count = one.bone_count();
    let mut parents = Vec::new();
    let mut names = Vec::new();
    let mut rest = Vec::new();
    for (top, prefix, x) in [("Ann", "", 0.0), ("Bob", "Bob", 2.0)] {
        let first = parents.len();
        let parent = |bone| Some(first + one.parent(bone).map_or(count, Bone::index));
        parents.extend(one.bones().map(parent).chain([None]));
        names.extend(
            one.bones().map(|bone| format!("{prefix}{}", one.name(bone))).chain([top.to_owned()]),
        );
        rest.extend(one.rest().iter().copied().chain([Transform::at(Vec3::X * x)]));
    }
    let skeleton = Skeleton::named(&parents, &rest, &names).unwrap();
    let moves = |prefix: &str, metres: f32| {
        let [hips, arm] =
            ["Hips", "UpperArm.L"].map(|name| skeleton.find(&format!("{prefix}{name}")).unwrap());
        let start = rest[hips.index()].translation;
        let path =
            Curve::new(Interpolation::Linear, [0.0, 1.0], vec![start, start + Vec3::Z * metres]);
        let swing = [0.0, 0.5, 0.0].map(Quat::from_rotation_y).to_vec();
        let swing = Curve::new(Interpolation::Linear, [0.0, 0.5, 1.0], swing);
        vec![
            Track::new(hips).with_translation(path.unwrap()),
            Track::new(arm).with_rotation(swing.unwrap()),
        ]
    };
    let character = Character::new(skeleton.clone())
        .with_clip(Clip::new("OfAnn", moves("", 1.0)))
        .with_clip(Clip::new("OfBob", moves("Bob", 2.0)))
        .with_clip(Clip::new("Both", [moves("", 1.0), moves("Bob", 2.0)].concat()));
    let folder = Folder::new();
    save(&folder, "two.glb", character);
    folder
}

/// The figure that is rigged, and its hips.
fn rigged(folder: &Folder, line: &str) -> [Value; 2] {
    let report = folder.inspect(&line.split(' ').collect::<Vec<_>>());
    [report["figure"].clone(), report["components"]["hips"]["bones"][0].clone()]
}

#[test]
fn the_figure_is_the_one_that_is_named_or_else_the_one_that_the_clip_moves() {
    let folder = with_two();
    let listed = folder.inspect(&["two.glb"])["figures"].to_string();
    assert!(listed == r#"["Ann","Bob"]"# || listed == r#"["Bob","Ann"]"#, "{listed}");
    folder.write("mix.toml", "components.'arm.R'.mix = 'fk-on-ik'");
    for (name, hips) in [("Ann", "Hips"), ("Bob", "BobHips")] {
        assert_eq!(rigged(&folder, &format!("two.glb --clip Of{name}")), [name, hips]);
        assert_eq!(
            rigged(&folder, &format!("two.glb --clip Of{name} --rig mix.toml")),
            [name, hips]
        );
        assert_eq!(rigged(&folder, &format!("two.glb --clip OfAnn --figure {name}")), [name, hips]);

        run(&folder, &format!("rig two.glb --figure {name} -o rig.toml"));
        assert_eq!(rigged(&folder, "two.glb --clip Both --rig rig.toml"), [name, hips]);
        run(&folder, &format!("bake two.glb --clip Both --figure {name} -o out.glb --save a.shot"));
        assert_eq!(rigged(&folder, "a.shot"), [name, hips]);
        let unnamed = folder.text("a.shot").replace(&format!("figure = \"{name}\"\n"), "");
        folder.write("old.shot", unnamed.replace("version = 3", "version = 2"));
        assert_eq!(rigged(&folder, "old.shot"), [name, hips]);
    }
    folder.refuses(
        &["inspect", "two.glb", "--figure", "Cat"],
        &["two.glb", "\"Cat\"", "\"Ann\"", "\"Bob\""],
    );
    assert_eq!(
        folder.faults(1, &["two.glb", "--clip", "OfAnn", "--figure", "Bob"])[0]["kind"],
        "frozen"
    );
}

#[test]
fn a_clip_is_fitted_from_the_figure_that_it_moves() {
    let folder = with_two();
    for (options, metres) in [
        ("--clip OfAnn", 1.0),
        ("--clip OfBob", 2.0),
        ("--clip-figure Bob", 2.0),
        ("--clip Both --clip-figure Ann", 1.0),
        ("--clip Both --clip-figure Bob", 2.0),
    ] {
        run(
            &folder,
            &format!("bake demo:mannequin --clip-from two.glb {options} -o out.glb --save a.shot"),
        );
        let out = played(&folder, "out.glb");
        assert_near(out.at("Hips", 30) - out.at("Hips", 0), Vec3::Z * metres, 0.02, options);
        run(&folder, "bake a.shot -o again.glb");
        assert!(folder.read("again.glb") == folder.read("out.glb"), "{options}");
    }
}

#[test]
fn a_repeat_carries_every_figure_on() {
    let folder = with_two();
    run(&folder, "bake two.glb --clip Both --repeat 2 -o out.glb");
    let out = played(&folder, "out.glb");
    for (hips, metres) in [("Hips", 2.0), ("BobHips", 4.0)] {
        assert_near(out.at(hips, 60) - out.at(hips, 0), Vec3::Z * metres, 1e-4, hips);
    }
}
