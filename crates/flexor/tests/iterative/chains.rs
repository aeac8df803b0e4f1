//! What only the chain solvers do.

use flexor::ik::{Ccd, Chain, DampedChain, Fabrik, Goal, Limits, Restarts, Status};
use flexor::{Bone, Quat, Vec3};

use super::figures::*;
use crate::harness::{Random, assert_near, bits, leg, seven_ways, straight_leg};

const KNEE: Bone = Bone::new(1);

#[test]
fn a_pole_rolls_the_upper_bone() {
    for solver in CHAIN_SOLVERS {
        let joints = seven_ways(&leg(), 1e-3, |variant, pose| {
            let goal =
                Goal::at(variant.point([0.0, 0.4, 0.0])).with_pole(variant.point([2.0, 0.7, 0.0]));
            let reached = solver.on(&variant.skeleton, 3, &[])(pose, goal).reached();
            for bone in [HIPS, KNEE] {
                assert_near(variant.turn_from_rest(pose, bone) * Vec3::X, Vec3::NEG_Z, 1e-3);
            }
            reached
        });
        assert_near(joints[1], [0.4, 0.7, 0.0], 3e-4);
    }
}

#[test]
fn a_twist_is_right_handed_about_the_goal_line() {
    let joints = seven_ways(&leg(), 1e-3, |variant, pose| {
        let goal = Goal::at(variant.point([0.0, 0.4, 0.0])).with_twist(std::f32::consts::FRAC_PI_2);
        SolverUnderTest::Fabrik.on(&variant.skeleton, 3, &[])(pose, goal);
        false
    });
    assert_near(joints[1], [-0.4, 0.7, 0.0], 3e-4);
}

#[test]
fn a_poles_pull_fades_on_the_goal_line() {
    let mut solve = SolverUnderTest::Fabrik.on(&leg(), 3, &[]);
    let mut knee = |aside: f32| {
        let mut pose = leg().rest_pose();
        solve(&mut pose, Goal::at([0.0, 0.4, 0.0]).with_pole([aside, 0.0, 0.0]));
        position(&leg(), &pose, KNEE)
    };
    assert_near(knee(0.0), [0.0, 0.7, 0.4], 3e-4);
    for step in -100..100 {
        assert_near(knee(step as f32 * 1e-3), knee((step + 1) as f32 * 1e-3), 0.025);
    }
}

#[test]
fn a_pole_stops_at_the_top_bones_limits() {
    seven_ways(&leg(), 1e-3, |variant, pose| {
        let limits = [(HIPS, Limits::twist(-0.3, 0.3))];
        let goal =
            Goal::at(variant.point([0.0, 0.4, 0.0])).with_pole(variant.point([2.0, 0.7, 0.0]));
        assert!(SolverUnderTest::Damped.on(&variant.skeleton, 3, &limits)(pose, goal).reached());
        assert_within(&variant.skeleton, &limits, pose);
        assert!((0.1..0.25).contains(&variant.positions(pose)[1].x));
        true
    });
}

#[test]
fn a_chain_of_hinges_follows_a_moving_goal_without_snapping() {
    let plain = rope(4);
    let end = Bone::new(4);
    let axes = [Vec3::X, Vec3::Z, Vec3::X, Vec3::Z];
    let goal_at = |time: f32| {
        let mut pose = plain.rest_pose();
        for (index, axis) in axes.into_iter().enumerate() {
            let angle = 0.75 - 0.75 * (time * (1.0 + 0.4 * index as f32)).cos();
            pose[Bone::new(index)].rotation = Quat::from_axis_angle(axis, angle);
        }
        position(&plain, &pose, end)
    };
    seven_ways(&plain, 0.01, |variant, pose| {
        let hinge = |index: usize| {
            (Bone::new(index), Limits::hinge(variant.direction(axes[index]), 0.0, 2.0))
        };
        let limits = [0, 1, 2, 3].map(hinge);
        let mut solve = SolverUnderTest::Damped.on(&variant.skeleton, 5, &limits);
        for step in 1..200 {
            let before = pose.clone();
            let outcome = solve(pose, Goal::at(variant.point(goal_at(step as f32 * 0.02))));
            assert!(outcome.reached(), "{} at step {step}: {outcome:?}", variant.name);
            assert!(largest_turn(&before, pose) < 0.3, "{} at step {step}", variant.name);
        }
        assert_within(&variant.skeleton, &limits, pose);
        false
    });
}

#[test]
fn only_a_cold_start_goes_round_a_hinges_gap() {
    let skeleton = rope(1);
    let chain = Chain::new(&skeleton, skeleton.bones()).unwrap();
    let solver =
        DampedChain::new(chain.with_limits(HIPS, Limits::hinge(Vec3::X, 0.0, 5.0)).unwrap());
    let goal = Goal::at(Quat::from_rotation_x(4.8) * Vec3::Y);
    assert!(solver.solve(&mut skeleton.rest_pose(), goal).reached());
    let mut moving = skeleton.rest_pose();
    moving[HIPS].rotation = Quat::from_rotation_x(0.1);
    assert_eq!(solver.solve(&mut moving.clone(), goal).status, Status::Limited);
    assert!(solver.with_restarts(Restarts::Always).solve(&mut moving, goal).reached());
}

#[test]
fn the_chain_helps_a_limited_end_to_its_rotation() {
    let skeleton = rope(4);
    let limits: Vec<_> =
        skeleton.bones().map(|bone| (bone, Limits::cone(0.6).with_twist(-0.4, 0.4))).collect();
    let mut solve = SolverUnderTest::Damped.on(&skeleton, 5, &limits);
    let mut random = Random::new(4);
    for _ in 0..50 {
        let model =
            flexor::ModelPose::new(&skeleton, &valid_pose(&skeleton, &limits, 0.9, &mut random));
        let goal =
            Goal::at(model.position(Bone::new(4))).with_rotation(model.rotation(Bone::new(4)));
        assert!(solve(&mut skeleton.rest_pose(), goal).reached());
    }
    let impossible = Goal::at([0.0, 0.95, 0.0]).with_rotation(Quat::from_rotation_x(3.0));
    let outcome = solve(&mut skeleton.rest_pose(), impossible);
    assert!(outcome.status == Status::Limited && outcome.miss < 1.1e-4, "{outcome:?}");
}

#[test]
fn ccd_keeps_to_its_caps() {
    let skeleton = rope(8);
    let chain = Chain::new(&skeleton, skeleton.bones()).unwrap().with_max_passes(3).unwrap();
    let mut pose = skeleton.rest_pose();
    let outcome =
        Ccd::new(chain).with_max_step(0.02).unwrap().solve(&mut pose, Goal::at([0.5, 0.0, 0.0]));
    assert_eq!((outcome.status, outcome.passes), (Status::OutOfPasses, 3));
    assert!((0.04..0.0601).contains(&largest_turn(&skeleton.rest_pose(), &pose)));
}

#[test]
fn lenient_limits_keep_a_small_correction_small() {
    let skeleton = straight_leg();
    let mut captured = skeleton.rest_pose();
    captured[KNEE].rotation = Quat::from_rotation_y(0.8) * Quat::from_rotation_x(1.0);
    let goal = Goal::at(position(&skeleton, &captured, Bone::new(2)) + Vec3::Y * 0.01);
    let chain = Chain::new(&skeleton, skeleton.bones()).unwrap();
    let strict = chain.with_limits(KNEE, Limits::hinge(Vec3::X, 0.0, 2.5)).unwrap();
    let [strict, lenient] = [strict.clone(), strict.with_lenient_limits()].map(|chain| {
        let mut pose = captured.clone();
        assert!(DampedChain::new(chain).solve(&mut pose, goal).reached());
        largest_turn(&captured, &pose)
    });
    assert!(strict > 0.7 && lenient < 0.05, "{strict}, {lenient}");
}

#[test]
fn two_legs_solve_alike_in_either_order() {
    let skeleton = person();
    let solved = |order: [usize; 2]| {
        let mut pose = skeleton.rest_pose();
        for first in order {
            let chain = Chain::new(&skeleton, (first..first + 3).map(Bone::new)).unwrap();
            assert!(Fabrik::new(chain).solve(&mut pose, Goal::at([0.0, 0.3, 0.2])).reached());
        }
        bits(&pose)
    };
    assert_eq!(solved([14, 18]), solved([18, 14]));
}

#[test]
fn faults_are_found_when_a_chain_is_built() {
    let skeleton = person();
    let chain = |bones: &[usize]| Chain::new(&skeleton, bones.iter().copied().map(Bone::new));
    let leg = || chain(&[14, 15, 16]).unwrap();
    for (result, expected) in [
        (chain(&[14, 19]), "`knee.R` is not below `hip.L`"),
        (chain(&[14, 99]), "bone 99"),
        (chain(&[14]), "from 2 to 64 bones"),
        (
            leg().with_limits(KNEES[0], Limits::twist(1.0, 0.0)),
            "`knee.L`: twist range from 1 to 0 is inside out",
        ),
        (leg().with_limits(HEAD, Limits::LOCKED), "`head`: limits cannot be set"),
        (leg().with_preferred_bend(KNEES[0], Vec3::ZERO), "`knee.L`: preferred bend"),
        (leg().with_tolerance(f32::NAN), "tolerance"),
    ] {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
