//! Finding rigs, on sketches of the conventions that people use and on real characters.

mod bodies;
mod disguise;
mod odd;
mod rest;
mod scenes;
mod sketch;

use std::collections::BTreeSet;
use std::path::Path;

use flexor::{Bone, ModelPose, Vec3};
use flexor_io::{Asset, ReadOptions};
use flexor_rig::{Character, Rig, RigDescription, find_rig};

use self::disguise::{Change, Names, disguised};

pub(crate) struct Expectation {
    /// A component, or `component:field`.
    what: String,
    /// None at all means that it must not be found.
    bones: Vec<Bone>,
    needs_names: bool,
}

fn found(description: &RigDescription, what: &str) -> Vec<String> {
    let (name, field) = what.split_once(':').unwrap_or((what, "bones"));
    let Some(component) = description.components.get(name).cloned() else { return Vec::new() };
    let sorted = |names: Option<Vec<String>>| {
        BTreeSet::from_iter(names.unwrap_or_default()).into_iter().collect()
    };
    match field {
        "bones" => component.bones.unwrap_or_default(),
        "twist_bones" => sorted(component.twist_bones),
        "followers" => sorted(component.followers),
        "blade" => component.blade.into_iter().collect(),
        "carried_by" => component.carried_by.into_iter().collect(),
        _ => unreachable!("no field {field}"),
    }
}

/// What is wrong with the rig that is found, as it is and in every disguise.
fn faults(
    title: &str,
    character: &Character,
    expectations: &[Expectation],
    forward: Vec3,
) -> Vec<String> {
    faults_after(
        &[Names::Kept, Names::Stripped, Names::Shuffled],
        &Change::ALL,
        title,
        character,
        expectations,
        forward,
    )
}

fn faults_after(
    namings: &[Names],
    changes: &[Change],
    title: &str,
    character: &Character,
    expectations: &[Expectation],
    forward: Vec3,
) -> Vec<String> {
    let mut faults = Vec::new();
    let rest = ModelPose::rest(&character.skeleton);
    let nameless_too = expectations.iter().any(|expected| !expected.needs_names);
    for names in namings.iter().copied().filter(|&names| names == Names::Kept || nameless_too) {
        for &change in changes {
            let variant =
                disguised(character, (names, change), expectations, Vec3::Y.cross(forward));
            let description = find_rig(&variant).description;
            let mut wrong = Vec::new();
            for expected in expectations.iter().filter(|e| names == Names::Kept || !e.needs_names) {
                let found = found(&description, &expected.what);
                let mut found: Vec<_> =
                    found.iter().map(|name| variant.skeleton.find(name).unwrap()).collect();
                let mut wanted = expected.bones.clone();
                if expected.what.contains(':') || expected.what == "root" {
                    found.sort();
                    wanted.sort();
                }
                // With no names, nothing tells a pelvis from a second bone in the very same place.
                let same_place =
                    |a: Bone, b: Bone| rest.position(a).distance(rest.position(b)) < 1e-4;
                let doubled = names != Names::Kept
                    && expected.what == "hips"
                    && found.first().is_some_and(|&hips| same_place(hips, wanted[0]));
                if found != wanted && !doubled {
                    let found: Vec<_> =
                        found.iter().map(|&bone| character.skeleton.name(bone)).collect();
                    wrong.push(format!("{} is {found:?}", expected.what));
                }
            }
            let turned = |direction: Vec3| {
                change.parent().to_matrix().transform_vector3(direction).normalize()
            };
            for (what, found, wanted) in
                [("forward", description.forward, forward), ("up", description.up, Vec3::Y)]
            {
                // Off the scene's axes, only the figure's own lean says which way is up.
                let least = if change == Change::Tumbled { 0.93 } else { 0.999 };
                if Vec3::from(found.unwrap()).dot(turned(wanted)) < least {
                    wrong.push(format!("{what} is {found:?}"));
                }
            }
            wrong.extend(shared_joint(&description));
            wrong.extend(Rig::new(&variant, &description).err().map(|error| error.to_string()));
            if !wrong.is_empty() {
                faults.push(format!("{title}, {names:?}, {change:?}: {}", wrong.join("; ")));
            }
        }
    }
    faults
}

fn shared_joint(description: &RigDescription) -> Option<String> {
    let mut seen = BTreeSet::new();
    let components = description.components.iter().filter(|(name, _)| *name != "root");
    let mut joints = components.flat_map(|(_, component)| component.bones.iter().flatten());
    joints.find(|&joint| !seen.insert(joint)).map(|joint| format!("{joint} is in two components"))
}

#[test]
fn every_convention_is_found_in_every_disguise() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/finding/skeletons");
    let files: BTreeSet<_> =
        folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(files.len() >= 20);
    let faults = files.iter().flat_map(|file| {
        let (character, expectations) = sketch::sketch(&std::fs::read_to_string(file).unwrap());
        faults(file.file_stem().unwrap().to_str().unwrap(), &character, &expectations, Vec3::Z)
    });
    let faults: Vec<_> = faults.collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_built_in_figures_are_found_whole() {
    let mannequin = "root Root; hips Hips; spine Spine Spine1 Chest; neck Neck; head Head; tail; \
        clavicle.L Clavicle.L; arm.L UpperArm.L Forearm.L Hand.L; leg.L Thigh.L Shin.L Foot.L; \
        arm.L:twist_bones UpperArmTwist.L ForearmTwist.L; leg.L:twist_bones ThighTwist.L; \
        toes.L Toes.L; thumb.L Thumb1.L Thumb2.L Thumb3.L; index.L Index1.L Index2.L Index3.L; \
        middle.L Middle1.L Middle2.L Middle3.L; little.L Little1.L Little2.L Little3.L";
    let dog = "root Root; hips Hips; spine Spine Spine1 Chest; neck Neck Neck1; head Head; \
        tail Tail1 Tail2 Tail3 Tail4; hind.L Thigh.L Shin.L Hock.L HindPaw.L; \
        fore.L UpperArm.L Forearm.L Pastern.L ForePaw.L; fore.L:blade Blade.L";
    for (character, left) in [(flexor_io::mannequin(), mannequin), (flexor_io::dog(), dog)] {
        let both = format!("{left}; {}", left.replace(".L", ".R"));
        let entries = BTreeSet::from_iter(both.split("; ")).into_iter().map(|entry| {
            let mut words = entry.split(' ');
            expectation(&character, words.next().unwrap(), words)
        });
        let faults = faults("figure", &character, &entries.collect::<Vec<_>>(), Vec3::Z);
        assert!(faults.is_empty(), "{}", faults.join("\n"));
        assert_eq!(find_rig(&character).notes, [""; 0]);
    }
}

fn expectation<'a>(
    character: &Character,
    what: &str,
    names: impl Iterator<Item = &'a str>,
) -> Expectation {
    let bones = names.map(|name| character.skeleton.find(name).expect(name)).collect();
    Expectation { what: what.into(), bones, needs_names: false }
}

/// Each labelled real character, with its file's name and its components.
fn real_characters() -> impl Iterator<Item = (String, Character, Vec<Expectation>)> {
    labelled_characters("chains.json")
}

fn labelled_characters(
    labels: &str,
) -> impl Iterator<Item = (String, Character, Vec<Expectation>)> + use<> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/characters");
    let chains = std::fs::read_to_string(folder.join(labels)).unwrap();
    let chains: serde_json::Map<_, _> = serde_json::from_str(&chains).unwrap();
    chains.into_iter().map(move |(file, components)| {
        let character =
            Asset::open(folder.join(&file), &ReadOptions::default()).unwrap().character().clone();
        let components = components.as_object().unwrap().iter().map(|(what, bones)| {
            let bones = bones.as_array().map_or(std::slice::from_ref(bones), Vec::as_slice);
            expectation(&character, what, bones.iter().map(|name| name.as_str().unwrap()))
        });
        let expectations = components.collect();
        (file, character, expectations)
    })
}

#[test]
#[ignore = "needs the real characters"]
fn real_characters_are_found_as_labelled_in_every_disguise() {
    let faults = real_characters().flat_map(|(file, character, expectations)| {
        let forward = match file.as_str() {
            "gltf/cesium_man.gltf" => Vec3::X,
            "vrm/cool_loops.vrm" | "vrm/Godette_vrm_v4.vrm" => Vec3::NEG_Z,
            _ => Vec3::Z,
        };
        faults(&file, &character, &expectations, forward)
    });
    let faults: Vec<_> = faults.collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
