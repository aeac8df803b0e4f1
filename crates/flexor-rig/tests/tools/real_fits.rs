//! Fits between shared characters that once went wrong.

use flexor::{Clip, Vec3};

use super::RiggedFigure;
use super::fitting::shared;
use super::sketch::{Played, degrees_apart, least, most};

const LIBRARY: &str = "AnimationLibrary_Godot_Standard.gltf";

fn clip<'a>(figure: &'a RiggedFigure, name: &str) -> &'a Clip {
    figure.character.clips.iter().find(|clip| clip.name() == name).unwrap()
}

#[test]
#[ignore = "needs the shared characters"]
fn a_roll_travels_on_the_root_and_stays_above_the_floor() {
    let library = shared(LIBRARY);
    for file in ["human-male.glb", "Knight.glb", "../vrm/Godette_vrm_v4.vrm"] {
        let target = shared(file);
        let played = Played::fitted(&target, &library, clip(&library, "Roll_RM"));
        let root = target.rig.skeleton().name(target.rig.anatomy().root[0]);
        assert!(played.travel(root).length() > 2.0, "{file}");
        assert!(least(played.lowest()) > -0.025, "{file}: {:?}", played.lowest());
    }
}

#[test]
#[ignore = "needs the shared characters"]
fn a_man_walks_upright_on_the_floor_whatever_the_source() {
    let man = shared("human-male.glb");
    let sources = [
        ("turned-rest.glb", "Walk"),
        ("rest-below-floor.glb", "Walk"),
        ("rest-below-floor.glb", "WalkLow"),
        ("striding-raptor.glb", "Walk"),
        ("short-legs.glb", "Walk"),
    ];
    for (file, name) in sources {
        let source = shared(&format!("../wild/{file}"));
        let played = Played::fitted(&man, &source, clip(&source, name));
        let lowest = played.lowest();
        assert!(least(lowest.clone()) > -0.01 && most(lowest) < 0.05, "{file}");
        let trunk = played.between("pelvis", "neck_01");
        assert!(degrees_apart(&trunk, &vec![Vec3::Y; trunk.len()]) < 15.0, "{file}");
        assert!(least(played.path("calf_l").iter().map(|knee| knee.y)) > 0.35, "{file}");
        let across: Vec3 = played.between("thigh_r", "thigh_l").into_iter().sum();
        assert!(degrees_apart(&[across], &[Vec3::X]) < 3.0, "{file}");
    }
}

#[test]
#[ignore = "needs the shared characters"]
fn paws_stay_above_the_floor_when_the_sources_markers_do_not() {
    let capture = shared("../wild/dog-long-nubs.bvh");
    let dog = shared("../wild/dog.glb");
    let lowest = Played::fitted(&dog, &capture, &capture.character.clips[0]).lowest();
    assert!(least(lowest.clone()) > -0.02, "{lowest:?}");
}

#[test]
#[ignore = "needs the shared characters"]
fn a_run_that_is_stored_on_one_of_its_frames_plays_exactly_on_its_own_character() {
    let run = shared("../fbx/pab_run.fbx");
    let man = shared("../fbx/pab_arnaud.fbx");
    let own = Played::new(&run, &run.character.clips[0]);
    let played = Played::fitted(&man, &run, &run.character.clips[0]);
    for (from, to) in [("Spine2", "Spine3"), ("LeftHandRing1", "LeftHandRing2")] {
        assert!(degrees_apart(&played.between(from, to), &own.between(from, to)) < 0.1, "{to}");
    }
    assert!(least(played.lowest()).abs() < 0.03);
}
