//! A kick, a fall or a swim is no walk: it is not recut, and it does not move the floor.

use std::f32::consts::{PI, TAU};

use flexor::{Bone, Clip, Pose, Quat};
use flexor_rig::{FaultKind, check_shot, fit_clip};

use super::RiggedFigure;
use super::sketch::{BEAD, PERSON_LEG, Played, Sketch, animated, least, most};

/// Short legs under a big head, with feet that reach this far ahead.
fn toy(foot: f32) -> RiggedFigure {
    let leg = [[0.1, 0.3, 0.0], [0.1, 0.16, 0.01], [0.1, BEAD, 0.0]];
    Sketch::person(&leg)
        .bead("head/0", [0.0, 1.2, 0.0], 0.3)
        .bead("leg.L/2", [0.1, BEAD, foot], BEAD)
        .bead("leg.R/2", [-0.1, BEAD, foot], BEAD)
        .build()
}

fn bone(figure: &RiggedFigure, name: &str) -> Bone {
    figure.rig.skeleton().find(name).unwrap()
}

/// Swings the left and the right leg backward by these radians, and tips their feet down by `pointed`.
fn swing_legs(figure: &RiggedFigure, pose: &mut Pose, swings: [f32; 2], pointed: f32) {
    for (leg, swing) in ["leg.L", "leg.R"].into_iter().zip(swings) {
        pose[bone(figure, &format!("{leg}/0"))].rotation = Quat::from_rotation_x(swing);
        pose[bone(figure, &format!("{leg}/2"))].rotation = Quat::from_rotation_x(pointed - swing);
    }
}

fn walks_in_place(figure: &RiggedFigure, clip: &Clip) -> bool {
    check_shot(&figure.character, &figure.playing(clip), 30).in_place.is_some()
}

#[test]
fn a_kick_from_short_legs_keeps_its_reach() {
    let toy = toy(0.05);
    let kick = animated(&toy, |time, pose| {
        let out = (PI * time).sin().powi(2);
        swing_legs(&toy, pose, [-1.4 * out, 0.25 * out], 0.0);
    });
    let person = Sketch::person(&PERSON_LEG).build();
    let played = Played::fitted(&person, &toy, &kick);
    // The leg is 0.88 long, and is raised by 1.4 radians.
    let reach = most(played.between("leg.L/0", "leg.L/2").iter().map(|leg| leg.z));
    assert!((reach - 0.88 * 1.4_f32.sin()).abs() < 0.05, "{reach}");
}

#[test]
fn a_split_jump_and_a_lunge_are_no_walks_in_place() {
    let toy = toy(0.05);
    let with = |swings: fn(f32) -> [f32; 2], height: f32| {
        animated(&toy, |time, pose| {
            pose[bone(&toy, "hips/0")].translation.y += height * (PI * time).sin().powi(2);
            swing_legs(&toy, pose, swings(time), 0.0);
        })
    };
    let walk = with(|time| [0.5, -0.5].map(|most| most * (TAU * time).sin()), 0.0);
    let jump = with(|time| [0.8, -0.8].map(|most| most * (PI * time).sin().powi(2)), 0.16);
    let lunge = with(|time| [0.2, -0.5].map(|most| most * (PI * time).sin().powi(2)), 0.0);
    assert_eq!([walk, jump, lunge].map(|clip| walks_in_place(&toy, &clip)), [true, false, false]);
}

#[test]
fn a_fall_starts_on_the_floor_though_its_feet_end_under_it() {
    let toy = toy(0.15);
    let fall = animated(&toy, |time, pose| {
        let fallen = (2.0 * time).min(1.0);
        let hips = bone(&toy, "hips/0");
        pose[hips].rotation = Quat::from_rotation_x(1.5 * fallen);
        pose[hips].translation.y -= 0.3 * fallen;
    });
    let lowest = Played::fitted(&Sketch::person(&PERSON_LEG).build(), &toy, &fall).lowest();
    assert!(lowest[0].abs() < 0.01 && least(lowest.clone()) > -0.02, "{lowest:?}");
}

#[test]
fn feet_that_tread_water_are_not_scraped_along_the_floor() {
    let with_feet = |leg: &[[f32; 3]]| {
        Sketch::person(leg)
            .bead("leg.L/2", [0.1, BEAD, 0.2], BEAD)
            .bead("leg.R/2", [-0.1, BEAD, 0.2], BEAD)
            .build()
    };
    let swimmer = with_feet(&PERSON_LEG);
    let treads = animated(&swimmer, |time, pose| {
        swing_legs(&swimmer, pose, [0.15 * (TAU * time).sin(); 2], 0.9);
    });
    let target = with_feet(&[[0.1, 0.8, 0.0], [0.1, 0.45, 0.02], [0.1, BEAD, 0.0]]);
    let fitted = fit_clip(&treads, swimmer.pair(), target.pair()).unwrap().clip;
    let spans = Played::new(&target, &fitted).between("leg.L/0", "leg.L/2");
    assert!(least(spans.iter().map(|span| span.length())) > 0.77, "the knees stay straight");
    let faults = check_shot(&target.character, &target.playing(&fitted), 30).faults;
    assert!(faults.iter().all(|fault| fault.kind != FaultKind::FootSlide), "{faults:?}");
}
