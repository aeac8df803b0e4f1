//! A fitted character moves as one piece, and stays out of the floor.

use std::f32::consts::TAU;

use flexor::anatomy::{BodyPart, Role};
use flexor::{Clip, Quat, Vec3};

use super::RiggedFigure;
use super::fitting::gait;
use super::sketch::{PERSON_LEG, Played, Sketch, animated, least, most};

/// The mannequin, and a walk of its own.
pub(super) fn walker() -> (RiggedFigure, Clip) {
    let mannequin = RiggedFigure::found(flexor_io::mannequin());
    let walk = gait(&mannequin, 0, 0.8, 0.0);
    (mannequin, walk)
}

#[test]
fn parts_that_hang_from_the_root_move_as_if_they_were_joined() {
    let (source, walk) = walker();
    let person = Sketch::person(&PERSON_LEG);
    let joined = person.build();
    let expected = Played::fitted(&joined, &source, &walk);
    for loose in [["leg.L/0", "leg.R/0"], ["leg.L/2", "arm.R/2"], ["leg.L/1", "spine/0"]] {
        let figure = person.clone().hung_from_root(loose[0]).hung_from_root(loose[1]).build();
        let played = Played::fitted(&figure, &source, &walk);
        for bone in ["leg.L/0", "leg.L/1", "leg.L/2", "leg.R/2", "arm.R/2", "head/0"] {
            let pairs = played.path(bone).into_iter().zip(expected.path(bone));
            let gap = most(pairs.map(|(one, other)| one.distance(other)));
            assert!(gap < 1e-4, "{loose:?}: {bone} is {gap} off");
        }
    }
}

#[test]
fn a_root_that_moves_skin_and_a_bone_beside_the_hips_go_with_the_travel() {
    let (source, _) = walker();
    let hips = source.rig.anatomy().hips.unwrap();
    let walk = animated(&source, |time, pose| pose[hips].translation.z += time);
    let with_prop = Sketch::person(&PERSON_LEG).bone("prop", "root", [0.5, 0.3, 0.0]);
    for (sketch, root_moves) in
        [(with_prop.clone(), false), (with_prop.bead("root", [0.0, 0.1, 0.0], 0.05), true)]
    {
        let figure = sketch.build();
        let played = Played::fitted(&figure, &source, &walk);
        let travel = played.travel("hips/0");
        assert!(travel.z > 0.5 && played.travel("prop").distance(travel) < 1e-3);
        let expected = if root_moves { travel } else { Vec3::ZERO };
        assert!(played.travel("root").distance(expected) < 1e-3);
    }
}

#[test]
fn travel_stays_on_the_root_if_the_source_has_it_there() {
    let source = Sketch::person(&PERSON_LEG).build();
    let target = Sketch::person(&PERSON_LEG.map(|[x, y, z]| [x, 0.5 * y + 0.01, z])).build();
    let played = Played::fitted(&target, &source, &gait(&source, 0, 0.8, 0.0));
    assert!(played.travel("root").z > 0.3);
    assert!(played.travel("root").distance(played.travel("hips/0")) < 1e-3);
    assert!(most(played.path("root").iter().map(|root| root.y.abs())) < 1e-5);
}

#[test]
fn a_big_head_stays_above_the_floor_through_a_roll() {
    let source = Sketch::person(&PERSON_LEG).build();
    let hips = source.rig.anatomy().hips.unwrap();
    let roll =
        animated(&source, |time, pose| pose[hips].rotation = Quat::from_rotation_x(TAU * time));
    assert!(least(Played::new(&source, &roll).lowest()) > -0.01);

    let short_leg = PERSON_LEG.map(|[x, y, z]| [x, 0.5 * y + 0.01, z]);
    let target = Sketch::person(&short_leg).bead("head/0", [0.0, 1.4, 0.0], 0.4).build();
    let played = Played::fitted(&target, &source, &roll);
    assert!(least(played.lowest()) > -0.01, "{:?}", played.lowest());
    let heights: Vec<f32> = played.path("hips/0").iter().map(|hips| hips.y).collect();
    let kinks = heights.windows(3).map(|three| (three[0] - 2.0 * three[1] + three[2]).abs());
    assert!(most(kinks) < 0.07, "{heights:?}");
}

#[test]
fn a_head_and_a_hand_grow_as_the_sources_do() {
    let source = RiggedFigure::found(flexor_io::mannequin());
    let bone = |name| source.rig.skeleton().find(name).unwrap();
    let grows = animated(&source, |time, pose| {
        pose[bone("Head")].scale *= 1.0 + time;
        pose[bone("Hand.L")].scale *= 1.0 + time;
        // That is how a rig stretches a bone, which the target does not take.
        pose[bone("Forearm.R")].scale.y *= 1.0 + time;
    });
    let target = Sketch::person(&PERSON_LEG).build();
    let played = Played::fitted(&target, &source, &grows);
    for (name, size) in [("head/0", 2.0), ("arm.L/2", 2.0), ("arm.R/1", 1.0), ("hips/0", 1.0)] {
        let (scale, ..) = played.frames[30][played.bone(name)].to_scale_rotation_translation();
        assert!(scale.abs_diff_eq(Vec3::splat(size), 1e-3), "{name}: {scale}");
    }
}

#[test]
fn a_long_neck_is_raised_out_of_the_floor() {
    let with_neck = |length: f32| {
        let neck = [[0.0, 0.5, 0.5], [0.0, 0.5, 0.5 + 0.5 * length]];
        Sketch::quadruped(-0.08)
            .without_head()
            .part(BodyPart::new(Role::Neck), "spine/1", &neck)
            .part(BodyPart::new(Role::Head), "neck/1", &[[0.0, 0.5, 0.5 + length]])
            .build()
    };
    let source = with_neck(0.4);
    let neck = source.rig.skeleton().find("neck/0").unwrap();
    let grazes = animated(&source, |time, pose| pose[neck].rotation = Quat::from_rotation_x(time));
    let target = with_neck(1.0);
    let played = Played::fitted(&target, &source, &grazes);
    assert!(least(played.lowest()) > -0.02, "{:?}", played.lowest());
    assert!(played.path("head/0")[30].y < 0.15 && played.travel("hips/0").length() < 1e-3);
}

#[test]
fn a_long_tail_swings_clear_of_the_floor_as_the_body_falls_back() {
    let source = Sketch::person(&PERSON_LEG).build();
    let hips = source.rig.anatomy().hips.unwrap();
    let falls = animated(&source, |time, pose| {
        pose[hips].rotation = Quat::from_rotation_x(-1.5 * time);
        pose[hips].translation.y = 0.1 + 0.9 * (1.5 * time).cos();
    });
    let tail = [1.0, 2.0, 3.0, 4.0].map(|at| [0.0, 0.9, -0.3 * at + 0.2]);
    let wide_leg = PERSON_LEG.map(|[x, y, z]| [2.0 * x, y, z]);
    let target = Sketch::person(&wide_leg).part(BodyPart::new(Role::Tail), "hips/0", &tail).build();
    let played = Played::fitted(&target, &source, &falls);
    assert!(least(played.lowest()) > -0.02, "{:?}", played.lowest());
    assert!(played.path("hips/0")[30].y < 0.25);
}
