//! What every solver promises, on one chain.

use std::f32::consts::TAU;

use flexor::ik::{Goal, Limits, Status};
use flexor::{Bone, ModelPose, Pose, Quat, Skeleton, Vec3};

use super::figures::*;
use crate::harness::{Random, Variant, assert_near, bits, leg, seven_ways, straight_leg};

const KNEE: Bone = Bone::new(1);
const ANKLE: Bone = Bone::new(2);
const HIP_AT: Vec3 = Vec3::Y;

/// The joints of a leg solved in all seven ways, where each way must report `status`.
fn solved(
    solver: SolverUnderTest,
    leg: &Skeleton,
    status: Status,
    goal: impl Fn(&Variant) -> Goal,
) -> Vec<Vec3> {
    seven_ways(leg, 2e-3, |variant, pose| {
        let forward = Some(variant.direction(Vec3::X)).filter(|_| variant.name == "far away");
        let outcome = solver.with(&variant.skeleton, 3, &[], forward, 1e-4)(pose, goal(variant));
        assert_eq!(outcome.status, status, "{solver:?}, {}: {outcome:?}", variant.name);
        outcome.reached()
    })
}

#[test]
fn a_leg_bends_forward_even_from_straight() {
    for (solver, leg) in
        SOLVERS.into_iter().flat_map(|solver| [(solver, leg()), (solver, straight_leg())])
    {
        let joints = solved(solver, &leg, Status::Reached, |variant| {
            Goal::at(variant.point([0.0, 0.4, 0.0]))
        });
        assert_near(joints[1], [0.0, 0.7, 0.4], 3e-4);
        assert_near(joints[2], [0.0, 0.4, 0.0], 1.1e-4);
    }
}

#[test]
fn a_straightened_leg_bends_as_it_does_at_rest() {
    for solver in SOLVERS {
        let joints = seven_ways(&leg(), 2e-3, |variant, pose| {
            let straight = Goal::at(variant.point([0.0, -1.0, 0.0]));
            SolverUnderTest::Fabrik.on(&variant.skeleton, 3, &[])(pose, straight);
            solver.on(&variant.skeleton, 3, &[])(pose, Goal::at(variant.point([0.0, 0.4, 0.0])));
            false
        });
        assert_near(joints[1], [0.0, 0.7, 0.4], 3e-4);
    }
}

#[test]
fn awkward_goals_get_the_nearest_reach() {
    for (solver, leg) in
        SOLVERS.into_iter().flat_map(|solver| [(solver, leg()), (solver, straight_leg())])
    {
        for goal in
            [[0.0, 1.0, 0.0], [0.0, 1.0, -0.3], [0.0, 1.6, 0.0], [0.0, 3.0, 0.0], [1e9, 0.0, 0.0]]
        {
            let nearest = HIP_AT + (Vec3::from(goal) - HIP_AT).clamp_length_max(1.0);
            for variant in crate::harness::variants(&leg) {
                let mut pose = variant.skeleton.rest_pose();
                solver.on(&variant.skeleton, 3, &[])(&mut pose, Goal::at(variant.point(goal)));
                let off = variant.positions(&pose)[2].distance(nearest);
                assert!(
                    off < 3e-3,
                    "{solver:?}, {}: {off} from the nearest to {goal:?}",
                    variant.name
                );
            }
        }
    }
}

#[test]
fn a_goal_out_of_reach_keeps_the_lengths() {
    for solver in SOLVERS {
        let joints = solved(solver, &leg(), Status::OutOfReach, |variant| {
            Goal::at(variant.point([1.2, 1.0, 1.6]))
        });
        assert_near(joints[2], [0.6, 1.0, 0.8], 2e-3);
        let skeleton = leg();
        let mut pose = leg().rest_pose();
        let outcome = solver.on(&skeleton, 3, &[])(&mut pose, Goal::at([1.2, 1.0, 1.6]));
        assert!((outcome.miss - 1.0).abs() < 1e-4, "{outcome:?}");
        assert!(
            pose.iter()
                .zip(skeleton.rest())
                .all(|(now, rest)| now.with_rotation(rest.rotation) == *rest)
        );
    }
}

#[test]
fn the_end_takes_the_goals_rotation() {
    let turn = Quat::from_axis_angle(Vec3::new(0.6, 0.0, 0.8), 2.0);
    for solver in SOLVERS {
        seven_ways(&leg(), 2e-3, |variant, pose| {
            let goal = Goal::at(variant.point([0.2, 0.4, 0.1]))
                .with_rotation(variant.rotation(ANKLE, turn));
            assert!(solver.on(&variant.skeleton, 3, &[])(pose, goal).reached());
            for axis in Vec3::AXES {
                assert_near(variant.turn_from_rest(pose, ANKLE) * axis, turn * axis, 1e-4);
            }
            true
        });
    }
}

#[test]
fn a_goal_that_circles_the_hip_turns_no_bone_far() {
    for solver in SOLVERS {
        for variant in crate::harness::variants(&leg()).iter().skip(25) {
            let mut solve = solver.on(&variant.skeleton, 3, &[]);
            let mut pose = variant.skeleton.rest_pose();
            for step in 0..=300 {
                let angle = TAU * step as f32 / 300.0;
                let turn = Quat::from_rotation_y(2.0 * angle) * Quat::from_rotation_z(angle);
                let before = pose.clone();
                assert!(
                    solve(&mut pose, Goal::at(variant.point(HIP_AT - turn * Vec3::Y * 0.8)))
                        .reached()
                );
                let turned = largest_turn(&before, &pose);
                assert!(turned < 0.1, "{solver:?}, {}: {turned} at step {step}", variant.name);
            }
        }
    }
}

#[test]
fn bad_goals_and_poses_are_reported_and_change_nothing() {
    let skeleton = leg();
    let near = Goal::at([0.1, 0.4, 0.0]);
    for solver in SOLVERS {
        let mut solve = solver.on(&skeleton, 3, &[]);
        let mut refuse = |mut pose: Pose, goal, status| {
            let before = bits(&pose);
            assert_eq!(solve(&mut pose, goal).status, status, "{solver:?}");
            assert_eq!(bits(&pose), before);
        };
        let rest = || skeleton.rest_pose();
        refuse(rest(), Goal::at([f32::NAN, 0.0, 0.0]), Status::InvalidGoal);
        refuse(rest(), Goal::at([0.0, f32::INFINITY, 0.0]), Status::InvalidGoal);
        refuse(rest(), near.with_rotation(Quat::IDENTITY * 0.0), Status::InvalidGoal);
        refuse(rest(), near.with_weight(0.0), Status::Skipped);
        refuse(Pose::from(skeleton.rest()[..2].to_vec()), near, Status::InvalidPose);
        let faults: [fn(&mut Pose); 4] = [
            |pose| pose[KNEE].rotation.x = f32::NAN,
            |pose| pose[KNEE].rotation = Quat::IDENTITY * 0.0,
            |pose| pose[ANKLE].translation.y = f32::INFINITY,
            |pose| pose[HIPS].scale = Vec3::ZERO,
        ];
        for fault in faults {
            let mut pose = rest();
            fault(&mut pose);
            refuse(pose, near, Status::InvalidPose);
        }
        let mut pose = rest();
        let outcome = solve(&mut pose, near.with_rotation(Quat::from_rotation_x(1.0) * 5.0));
        assert!(outcome.reached() && outcome.rotation_normalized);
        assert!(pose.iter().all(|local| local.rotation.is_normalized()));
    }
}

#[test]
fn a_weight_blends_from_the_input() {
    let skeleton = leg();
    let goal = Goal::at([0.3, 0.5, 0.2]);
    for solver in SOLVERS {
        let [mut half, mut full] = [(); 2].map(|()| skeleton.rest_pose());
        solver.on(&skeleton, 3, &[])(&mut half, goal.with_weight(0.5));
        solver.on(&skeleton, 3, &[])(&mut full, goal);
        full.iter_mut()
            .for_each(|local| local.rotation = (local.rotation + Quat::IDENTITY).normalize());
        assert!(largest_turn(&half, &full) < 1e-4, "{solver:?}");
    }
}

#[test]
fn limits_do_not_creep() {
    for solver in SOLVERS {
        let joints = seven_ways(&straight_leg(), 5e-3, |variant, pose| {
            let hinge = Limits::hinge(variant.direction(Vec3::X), 0.0, 2.0);
            let limits = [(HIPS, Limits::cone(0.5).with_twist(-0.2, 0.2)), (KNEE, hinge)];
            let mut solve = solver.on(&variant.skeleton, 3, &limits);
            for _ in 0..if variant.name == "plain" { 1000 } else { 10 } {
                let outcome = solve(pose, Goal::at(variant.point([0.0, 1.0, 0.9])));
                assert_eq!(outcome.status, Status::Limited, "{solver:?}, {}", variant.name);
            }
            assert_within(&variant.skeleton, &limits, pose);
            false
        });
        assert_near(joints[2], HIP_AT + Vec3::new(0.0, -0.5f32.cos(), 0.5f32.sin()), 2e-3);
    }
}

#[test]
fn unevenly_scaled_bones_reach_too() {
    let skeleton = leg();
    let turn = Quat::from_rotation_z(0.7);
    for (solver, scale) in
        SOLVERS.into_iter().flat_map(|s| [(s, [1.0, 1.2, 0.9]), (s, [1.0, -1.0, 1.0])])
    {
        let mut pose = skeleton.rest_pose();
        pose[HIPS].scale = scale.into();
        pose[KNEE].scale = Vec3::new(1.1, 1.0, 1.0);
        let goal = Goal::at([0.3, 0.5, 0.2]).with_rotation(turn);
        let outcome = solver.on(&skeleton, 3, &[])(&mut pose, goal);
        assert!(outcome.reached(), "{solver:?}: {outcome:?}");
        let model = ModelPose::new(&skeleton, &pose);
        assert_near(model.position(ANKLE), [0.3, 0.5, 0.2], 1.3e-4);
        assert_near(model.rotation(ANKLE) * Vec3::Y, turn * Vec3::Y, 1e-3);
    }
}

#[test]
fn no_solve_allocates() {
    let skeleton = rope(63);
    let limits = [(KNEE, Limits::hinge(Vec3::X, 0.0, 1.0)), (Bone::new(63), Limits::cone(0.2))];
    for solver in SOLVERS {
        let mut solve = solver.on(&skeleton, 64, &limits);
        let mut random = Random::new(3);
        let mut pose = skeleton.rest_pose();
        let counted = allocation_counter::measure(|| {
            for distance in [0.5, 0.9, 3.0] {
                let goal = Goal::at(random.direction() * distance).with_pole(Vec3::X);
                assert!(solve(&mut pose, goal.with_rotation(random.rotation(3.0))).passes > 0);
            }
        });
        assert_eq!(counted.count_total, 0, "{solver:?}");
    }
}
