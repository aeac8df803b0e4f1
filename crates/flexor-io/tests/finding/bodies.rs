//! Bodies of other builds than a person's or a dog's, and rigs whose hierarchy is not the body's.

use std::collections::BTreeSet;
use std::path::Path;

use flexor::{Bone, Clip, Curve, Interpolation, Quat, Skeleton, Track, Vec3};
use flexor_rig::{Edit, Operation, Rig, Shot, find_rig};

use super::disguise::{Change, Names};
use super::sketch::sketch;
use super::{faults_after, found};

/// Such a body is found with Y up, so these leave it so.
const UPRIGHT: [Change; 4] = [Change::None, Change::BoneAxes, Change::Hundredth, Change::Mirrored];

fn bodies() -> impl Iterator<Item = (String, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/finding/bodies");
    let files: BTreeSet<_> =
        folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(files.len() >= 12);
    files.into_iter().map(|file| {
        let name = file.file_stem().unwrap().to_str().unwrap().to_owned();
        (name, std::fs::read_to_string(file).unwrap())
    })
}

#[test]
fn every_build_is_found_with_names_and_without() {
    let faults = bodies().flat_map(|(name, text)| {
        let (character, expectations) = sketch(&text);
        faults_after(
            &[Names::Kept, Names::Stripped],
            &UPRIGHT,
            &name,
            &character,
            &expectations,
            Vec3::Z,
        )
    });
    let faults: Vec<_> = faults.collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn every_build_gets_a_ragdoll() {
    for (name, text) in bodies() {
        let character = sketch(&text).0;
        let ragdoll = flexor_rig::fit_ragdoll(&character, &find_rig(&character).description);
        assert!(ragdoll.is_ok_and(|ragdoll| ragdoll.bodies.len() > 2), "{name}");
    }
}

#[test]
fn all_the_skin_goes_with_the_hips_once_the_legs_do() {
    for (name, text) in bodies() {
        let character = sketch(&text).0;
        let rig = Rig::new(&character, &find_rig(&character).description).unwrap();
        let Some(hips) = rig.hips().map(|hips| hips.name().to_owned()) else { continue };
        let legs = rig.components().iter().filter(|component| component.has_foot());
        let feet: Vec<String> = legs.map(|leg| leg.end_handle().path().to_owned()).collect();
        let mut shot = Shot::new(rig);
        let rest = shot.evaluate(0.0);
        let shift = Vec3::new(0.3, 0.1, 0.5);
        for handle in [&hips].into_iter().chain(&feet) {
            let start = Shot::new(shot.rig().clone()).trail(handle, &[0.0]).unwrap()[0];
            shot.apply(&Edit::new(0, handle, Operation::MoveTo(start + shift))).unwrap();
        }
        let posed = shot.evaluate(0.0);
        let mesh = &character.meshes[0];
        let [before, after] =
            [&rest, &posed].map(|pose| character.posed_positions(mesh, pose.model()));
        let lag = before.iter().zip(after).map(|(before, after)| after.distance(*before + shift));
        // A leg that has been pulled straight may come back with its knee a little aside.
        assert!(lag.fold(0.0, f32::max) < 0.03, "{name}");
    }
}

/// The skin stays where it is, so each bone that is moved or hung elsewhere looks loose.
#[test]
fn a_body_whose_bones_are_hung_anyhow_still_makes_a_rig() {
    let mut errors = Vec::new();
    let mut state = 7_u64;
    let mut random = |count: usize| {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % count
    };
    for (name, text) in bodies() {
        let whole = sketch(&text).0;
        let skeleton = &whole.skeleton;
        let rest = flexor::ModelPose::rest(skeleton);
        for round in 0..200 {
            let mut parents: Vec<_> = skeleton.bones().map(|bone| skeleton.parent(bone)).collect();
            for _ in 0..=round % 12 {
                let bone = 1 + random(parents.len() - 1);
                parents[bone] = [None, Some(0), Some(random(bone))][random(3)].map(Bone::new);
            }
            let place = |bone: Option<Bone>| bone.map_or(Vec3::ZERO, |bone| rest.position(bone));
            let local = |bone: Bone| {
                flexor::Transform::at(place(Some(bone)) - place(parents[bone.index()]))
            };
            let locals: Vec<_> = skeleton.bones().map(local).collect();
            let parents: Vec<_> = parents.iter().map(|parent| parent.map(Bone::index)).collect();
            let names: Vec<_> = skeleton
                .bones()
                .map(|bone| if round % 2 == 0 { skeleton.name(bone) } else { "" })
                .collect();
            let mut character = whole.clone();
            character.skeleton = Skeleton::named(&parents, &locals, &names).unwrap();
            let error = Rig::new(&character, &find_rig(&character).description).err();
            errors.extend(error.map(|error| format!("{name}, round {round}: {error}")));
        }
    }
    assert!(errors.is_empty(), "{}", errors.join("\n"));
}

#[test]
fn a_snake_faces_along_itself_however_it_is_turned() {
    let mut character = sketch(include_str!("bodies/snake.txt")).0;
    let turn = Quat::from_rotation_y(0.6);
    let mut rest = character.skeleton.rest().to_vec();
    rest[0].rotation = turn;
    character.skeleton = character.skeleton.with_rest(&rest).unwrap();
    let forward = Vec3::from(find_rig(&character).description.forward.unwrap());
    assert!(forward.distance(turn * Vec3::Z) < 1e-2, "{forward}");
}

#[test]
fn a_prefix_that_every_bone_has_says_nothing() {
    let meshes: String = (0..30).map(|index| format!("\n. > ^Mesh{index} origin")).collect();
    let text = include_str!("skeletons/mixamo.txt").replace("mixamorig:", "LowMan");
    let description = find_rig(&sketch(&(text + &meshes)).0).description;
    let arm = ["LowManLeftArm", "LowManLeftForeArm", "LowManLeftHand"];
    assert_eq!(found(&description, "arm.L"), arm);
}

#[test]
fn a_bird_faces_its_head_though_its_sides_are_misnamed() {
    let text = include_str!("bodies/bird.txt").replace("{L|R}", "{R|L}");
    let found = find_rig(&sketch(&text.replace("8,2,9", "8,0,-1")).0);
    assert_eq!(found.description.forward, Some([0.0, 0.0, 1.0]));
    assert!(found.notes[0].starts_with("The bones named left are on"), "{:?}", found.notes);
}

#[test]
fn a_lone_arm_faces_as_the_scene_does() {
    let plain = ". > shoulder shoulder > elbow elbow > wrist wrist";
    for text in [plain, &format!("{plain} > finger1 index > finger2 86,143,0 > finger3 89,143,0")] {
        assert_eq!(find_rig(&sketch(text).0).description.forward, Some([0.0, 0.0, 1.0]), "{text}");
    }
}

#[test]
fn a_leg_with_no_foot_ends_on_its_sole() {
    let character = sketch(include_str!("bodies/no_hands_or_feet.txt")).0;
    let description = find_rig(&character).description;
    let tip = |name: &str| Vec3::from(description.components[name].tip.unwrap());
    assert!(tip("leg.L").distance(Vec3::new(0.09, 0.0, 0.0)) < 0.02, "{}", tip("leg.L"));
    assert!(tip("arm.R").distance(Vec3::new(-0.72, 1.43, -0.03)) < 0.02, "{}", tip("arm.R"));
}

#[test]
fn what_is_a_guess_or_left_over_is_named() {
    let unnamed = include_str!("bodies/fish.txt").replace("fin", "b");
    let notes = find_rig(&sketch(&unnamed.replace("= b", "// ")).0).notes.join("\n");
    assert!(notes.contains("No names say what `fin.L`, `fin.R`"), "{notes}");

    let notes = find_rig(&sketch(include_str!("bodies/sleeve_and_ears.txt")).0).notes.join("\n");
    assert!(notes.contains("`ear.L`, `ear.R` are no known part"), "{notes}");
    assert!(notes.contains("`loose hand_ik.L`"), "{notes}");
}

/// Four like legs under a body with like ends, which only a clip can give a front.
#[test]
fn a_walk_shows_which_way_a_figure_faces() {
    let table = "flesh 4\n. > a 0,50,0 > !x 0,60,0\n\
        a > b{1|2} 16,46,30 > c{1|2} 16,24,30 > !x 16,0,30\n\
        a > d{1|2} 16,46,-30 > e{1|2} 16,24,-30 > !x 16,0,-30";
    for heading in [1.0, -1.0] {
        let character = sketch(table).0;
        let times: Vec<f32> = (0..=32).map(|key| key as f32 / 32.0).collect();
        // A thigh swings to and fro, and the knee is bent while the leg goes toward the heading.
        let track = |name: &str, radians: &dyn Fn(f32) -> f32| {
            let turn = |time: &f32| Quat::from_rotation_x(radians(time * std::f32::consts::TAU));
            let keys: Vec<Quat> = times.iter().map(turn).collect();
            let curve = Curve::new(Interpolation::Linear, times.clone(), keys).unwrap();
            Track::new(character.skeleton.find(name).unwrap()).with_rotation(curve)
        };
        let thighs =
            ["b1", "b2", "d1", "d2"].map(|name| track(name, &|at| -0.4 * heading * at.sin()));
        let shins =
            ["c1", "c2", "e1", "e2"].map(|name| track(name, &|at| heading * at.cos().max(0.0)));
        let walk = Clip::new("Walk", thighs.into_iter().chain(shins).collect::<Vec<_>>());
        let forward = find_rig(&character.clone().with_clip(walk)).description.forward;
        assert_eq!(forward, Some([0.0, 0.0, heading]));
    }
}

#[test]
#[ignore = "needs the real characters"]
fn the_wild_characters_are_found_as_labelled() {
    let mut faults = Vec::new();
    let characters = super::labelled_characters("wild/chains.json");
    for (file, character, expectations) in characters {
        let description = find_rig(&character).description;
        Rig::new(&character, &description).unwrap();
        for expected in expectations {
            // Its eyes, toes and knees face +Z, so the bones that it calls left are on its right.
            let what = match expected
                .what
                .rsplit_once('.')
                .filter(|_| file == "wild/platformer-robot.glb")
            {
                Some((limb, side)) => format!("{limb}.{}", if side == "L" { "R" } else { "L" }),
                None => expected.what,
            };
            let wanted: Vec<&str> =
                expected.bones.iter().map(|&bone| character.skeleton.name(bone)).collect();
            if found(&description, &what) != wanted {
                faults.push(format!("{file}: {what} is {:?}", found(&description, &what)));
            }
        }
        assert_eq!(description.up, Some([0.0, 1.0, 0.0]), "{file}");
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
