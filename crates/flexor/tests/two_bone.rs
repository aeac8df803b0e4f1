//! The two-bone solver, against positions and angles from geometry.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use flexor::anatomy::{Anatomy, BodyPart, LimbAnatomy, Role};
use flexor::ik::{Goal, Status, TwoBone};
use flexor::{Bone, ModelPose, Pose, Quat, Skeleton, Transform, Vec3};

use crate::figures::biped;
use crate::harness::*;

const JOINTS: [Bone; 3] = [Bone::new(0), Bone::new(1), Bone::new(2)];
const HIP: Vec3 = Vec3::Y;

fn solver(skeleton: &Skeleton) -> TwoBone {
    TwoBone::new(skeleton, JOINTS).unwrap()
}

/// The joints after one solve from rest, which must end with `status` in every variant.
fn solved(figure: &Skeleton, status: Status, goal: impl Fn(&Variant) -> Goal) -> Vec<Vec3> {
    seven_ways(figure, 1e-4, |variant, pose| {
        let outcome = solver(&variant.skeleton).solve(pose, goal(variant));
        assert_eq!(outcome.status, status, "{}", variant.name);
        outcome.reached()
    })
}

#[test]
fn the_knee_goes_where_geometry_puts_it() {
    let joints = solved(&leg(), Status::Reached, |it| Goal::at(it.point([0.0, 0.4, 0.0])));
    assert_near(joints[1], [0.0, 0.7, 0.4], 1e-6);
    assert_near(joints[2], [0.0, 0.4, 0.0], 1e-6);
}

#[test]
fn a_straight_leg_bends_forward() {
    let joints = seven_ways(&straight_leg(), 1e-4, |variant, pose| {
        let leg = variant.facing(solver(&variant.skeleton), TwoBone::with_bend_direction);
        leg.solve(pose, Goal::at(variant.point([0.0, 0.4, 0.0]))).reached()
    });
    assert_near(joints[1], [0.0, 0.7, 0.4], 1e-6);
}

#[test]
fn a_straightened_leg_bends_as_it_rests() {
    let joints = seven_ways(&leg(), 1e-4, |variant, pose| {
        let leg = solver(&variant.skeleton);
        leg.solve(pose, Goal::at(variant.point([0.0, -5.0, 0.0])));
        assert!(leg.solve(pose, Goal::at(variant.point([0.0, 0.4, 0.0]))).reached());
        false
    });
    assert_near(joints[1], [0.0, 0.7, 0.4], 1e-5);
}

#[test]
fn a_straight_arm_bends_back_unless_told_otherwise() {
    let arm = chain(&[[0.0, 1.0, 0.0], [0.5, 1.0, 0.0], [1.0, 1.0, 0.0]]);
    let elbow = |build: fn(TwoBone, &Variant) -> TwoBone| {
        seven_ways(&arm, 1e-4, |variant, pose| {
            let arm = build(solver(&variant.skeleton), variant);
            arm.solve(pose, Goal::at(variant.point([0.6, 1.0, 0.0]))).reached()
        })[1]
    };
    let down = elbow(|arm, it| arm.with_bend_direction(it.direction(-Vec3::Y)).unwrap());
    assert_near(down, [0.3, 0.6, 0.0], 1e-6);
    let hinged = elbow(|arm, it| arm.with_hinge(it.direction(Vec3::Z)).unwrap());
    assert_near(hinged, down, 1e-6);

    let mut pose = arm.rest_pose();
    solver(&arm).solve(&mut pose, Goal::at([0.6, 1.0, 0.0]));
    assert_near(ModelPose::new(&arm, &pose).position(JOINTS[1]), [0.3, 1.0, -0.4], 1e-6);
}

#[test]
fn a_knee_that_rests_a_little_backward_comes_forward_without_a_jump() {
    let figure = chain(&[[0.0, 1.0, 0.0], [0.0, 0.5, -0.04], [0.0, 0.0, 0.0]]);
    let leg = solver(&figure).with_bend_direction(Vec3::Z).unwrap();
    let mut last = Vec3::new(0.0, 0.5, -0.04);
    for step in 0..=2000 {
        let mut pose = figure.rest_pose();
        leg.solve(&mut pose, Goal::at([0.0, step as f32 * 1e-4, 0.0]));
        let knee = ModelPose::new(&figure, &pose).position(JOINTS[1]);
        assert_near(knee, last, 0.005);
        last = knee;
    }
    assert!(last.z > 0.29, "{last}");
}

#[test]
fn goals_on_the_hip_behind_it_and_opposite_give_the_nearest_reach() {
    let uneven = chain(&[[0.0, 1.0, 0.0], [0.0, 0.6, 0.3], [0.0, 0.36, 0.12]]);
    for (figure, nearest) in [(leg(), 0.0), (uneven, 0.2)] {
        for goal in [HIP, Vec3::new(0.0, 1.0, -0.5), Vec3::new(0.0, 1.6, 0.0)] {
            for variant in variants(&figure) {
                let mut pose = variant.skeleton.rest_pose();
                let outcome =
                    solver(&variant.skeleton).solve(&mut pose, Goal::at(variant.point(goal)));
                let miss = if goal == HIP { nearest } else { 0.0 };
                let found = variant.positions(&pose)[2].distance(goal);
                assert!((found - miss).abs() < 1e-4, "{}: {found}", variant.name);
                assert!((outcome.miss / variant.length(1.0) - miss).abs() < 1e-4);
            }
        }
    }
}

#[test]
fn a_goal_that_sweeps_a_sphere_turns_no_bone_far() {
    for variant in variants(&leg()) {
        let leg = solver(&variant.skeleton);
        let mut pose = variant.skeleton.rest_pose();
        for step in 0..1200 {
            let t = step as f32 / 1200.0;
            let turn = Quat::from_rotation_y(t * 3.0 * TAU) * Quat::from_rotation_x(t * TAU);
            let before = pose.clone();
            assert!(
                leg.solve(&mut pose, Goal::at(variant.point(HIP - turn * Vec3::Y * 0.8))).reached()
            );
            for joint in JOINTS {
                assert!(pose[joint].rotation.angle_between(before[joint].rotation) < 0.03);
            }
        }
    }
}

#[test]
fn a_pole_that_crosses_the_goal_line_fades() {
    for variant in variants(&leg()).iter().step_by(3) {
        let leg = solver(&variant.skeleton);
        let knees = (-400..=400).map(|step| {
            let mut pose = variant.skeleton.rest_pose();
            let pole = variant.point([step as f32 * 2.5e-4, 0.0, 0.0]);
            leg.solve(&mut pose, Goal::at(variant.point([0.0, 0.4, 0.0])).with_pole(pole));
            variant.positions(&pose)[1]
        });
        let knees: Vec<Vec3> = knees.collect();
        knees.windows(2).for_each(|pair| assert_near(pair[1], pair[0], 0.006));
        assert_near(knees[0], [-0.4, 0.7, 0.0], 1e-4);
        assert_near(knees[400], [0.0, 0.7, 0.4], 1e-4);
        assert_near(knees[800], [0.4, 0.7, 0.0], 1e-4);
    }
}

#[test]
fn a_pole_to_one_side_rolls_the_thigh_and_keeps_the_hinge() {
    let joints = seven_ways(&leg(), 1e-4, |variant, pose| {
        let goal =
            Goal::at(variant.point([0.0, 0.4, 0.0])).with_pole(variant.point([2.0, 0.5, 0.0]));
        let outcome = solver(&variant.skeleton).solve(pose, goal);
        for bone in &JOINTS[..2] {
            assert_near(variant.turn_from_rest(pose, *bone) * Vec3::X, -Vec3::Z, 1e-4);
        }
        outcome.reached()
    });
    assert_near(joints[1], [0.4, 0.7, 0.0], 1e-6);
}

#[test]
fn twist_turns_about_the_goal_line_after_the_pole() {
    let joints = solved(&leg(), Status::Reached, |it| {
        let goal = Goal::at(it.point([0.0, 0.4, 0.0])).with_pole(it.point([2.0, 0.5, 0.0]));
        goal.with_twist(FRAC_PI_2)
    });
    // A right-handed quarter turn about -Y takes +X to +Z.
    assert_near(joints[1], [0.0, 0.7, 0.4], 1e-6);
}

#[test]
fn out_of_reach_it_is_straight_and_keeps_its_lengths() {
    let joints = seven_ways(&leg(), 1e-4, |variant, pose| {
        let outcome =
            solver(&variant.skeleton).solve(pose, Goal::at(variant.point([3.0, 1.0, 0.0])));
        assert_eq!(outcome.status, Status::OutOfReach);
        assert!((outcome.miss / variant.length(2.0) - 1.0).abs() < 1e-4);
        for (local, rest) in pose.iter().zip(variant.skeleton.rest()) {
            assert_eq!((local.translation, local.scale), (rest.translation, rest.scale));
        }
        false
    });
    assert_near(joints[1], [0.5, 1.0, 0.0], 1e-6);
    assert_near(joints[2], [1.0, 1.0, 0.0], 1e-6);
}

#[test]
fn softness_and_stretch_follow_their_formulas() {
    for (softness, stretch, distance, expected, status) in [
        (0.1, 0.0, 0.85, 0.85, Status::Reached),
        (0.1, 0.0, 1.0, 0.975, Status::Softened),
        (0.1, 0.0, 1.3, 1.0, Status::OutOfReach),
        (0.0, 1.0, 1.5, 1.5, Status::Reached),
        (0.0, 0.5, 1.5, 1.25, Status::OutOfReach),
        (0.1, 1.0, 1.5, 1.5, Status::Reached),
        (0.1, 1.0, 1.0, 1.0, Status::Reached),
        (0.1, 0.5, 1.0, 0.9875, Status::Softened),
    ] {
        let joints = seven_ways(&leg(), 1e-4, |variant, pose| {
            let leg = solver(&variant.skeleton).with_softness(softness).unwrap();
            let goal = Goal::at(variant.point(HIP + Vec3::X * distance));
            let outcome = leg.with_stretch(stretch).unwrap().solve(pose, goal);
            assert_eq!(outcome.status, status, "{} at {distance}", variant.name);
            outcome.reached()
        });
        assert_near(joints[2], HIP + Vec3::X * expected, 2e-6);
    }
}

#[test]
fn the_end_takes_the_goals_rotation() {
    let turn = Quat::from_euler(flexor::glam::EulerRot::XYZ, 0.4, -2.0, 1.1);
    seven_ways(&leg(), 1e-4, |variant, pose| {
        let rotation = variant.rotation(JOINTS[2], turn);
        let goal = Goal::at(variant.point([0.2, 0.4, 0.1])).with_rotation(rotation);
        let outcome = solver(&variant.skeleton).solve(pose, goal);
        let found = ModelPose::new(&variant.skeleton, pose).rotation(JOINTS[2]);
        assert!((found.inverse() * rotation).xyz().length() < 1e-6, "{}", variant.name);
        assert_near(variant.turn_from_rest(pose, JOINTS[2]) * Vec3::ONE, turn * Vec3::ONE, 1e-4);
        outcome.reached()
    });
}

#[test]
fn weight_makes_that_part_of_each_turn() {
    let figure = leg();
    let goal = Goal::at([0.4, 0.6, 0.1]).with_rotation(Quat::from_rotation_y(2.0));
    let pose_at = |weight| {
        let mut pose = figure.rest_pose();
        (solver(&figure).solve(&mut pose, goal.with_weight(weight)).status, pose)
    };
    assert_eq!(pose_at(0.0), (Status::Skipped, figure.rest_pose()));
    assert_eq!(pose_at(7.0), pose_at(1.0));
    for joint in JOINTS {
        let expected = Quat::IDENTITY.slerp(pose_at(1.0).1[joint].rotation, 0.3);
        assert!(pose_at(0.3).1[joint].rotation.abs_diff_eq(expected, 1e-5));
    }
}

#[test]
fn bad_goals_and_poses_are_reported_and_change_nothing() {
    let figure = leg();
    let good = Goal::at([0.0, 0.4, 0.0]);
    let leg = solver(&figure);
    let mut pose = figure.rest_pose();
    for goal in [
        Goal::at([f32::NAN, 0.0, 0.0]),
        Goal::at([0.0, f32::INFINITY, 0.0]),
        Goal::at([0.0, f32::MAX, 0.0]),
        good.with_pole(Vec3::NAN),
        good.with_twist(f32::INFINITY),
        good.with_weight(f32::NAN),
        good.with_rotation([0.0; 4]),
        good.with_rotation(Quat::NAN),
    ] {
        assert_eq!(leg.solve(&mut pose, goal).status, Status::InvalidGoal, "{goal:?}");
        assert_eq!(bits(&pose), bits(figure.rest()));
    }
    assert_eq!(leg.solve(pose.split_at_mut(2).0, good).status, Status::InvalidPose);
    for broken in [Transform::at(Vec3::NAN), Transform::IDENTITY, pose[1].with_scale(Vec3::ZERO)] {
        let mut pose = Pose::from(vec![pose[0], broken, pose[2]]);
        let before = bits(&pose);
        assert_eq!(leg.solve(&mut pose, good).status, Status::InvalidPose);
        assert_eq!(bits(&pose), before);
    }

    let outcome = leg.solve(&mut pose, good.with_rotation([0.0, 3.0, 0.0, 4.0]));
    assert!(outcome.reached() && outcome.rotation_normalized);
    let found = ModelPose::new(&figure, &pose)[JOINTS[2]].matrix3;
    assert!(
        found
            .abs_diff_eq(flexor::glam::Mat3A::from_quat(Quat::from_xyzw(0.0, 0.6, 0.0, 0.8)), 1e-6)
    );
}

#[test]
fn two_legs_give_the_same_pose_in_either_order() {
    let figure = biped();
    let legs =
        [1, 5].map(|hip| TwoBone::new(&figure, [0, 1, 2].map(|at| Bone::new(hip + at))).unwrap());
    let goals = [Goal::at([0.3, 0.4, 0.2]), Goal::at([-0.1, 0.3, -0.3])];
    let [one, other] = [[0, 1], [1, 0]].map(|order| {
        let mut pose = figure.rest_pose();
        order.iter().for_each(|&leg| assert!(legs[leg].solve(&mut pose, goals[leg]).reached()));
        bits(&pose)
    });
    assert_eq!(one, other);
}

#[test]
fn uneven_scale_above_or_inside_the_limb_still_reaches() {
    let figure = chain(&[[0.0; 3], [0.0, 1.0, 0.0], [0.0, 0.6, 0.3], [0.0, 0.2, 0.0]]);
    let leg = TwoBone::new(&figure, [1, 2, 3].map(Bone::new)).unwrap();
    for scaled in 0..3 {
        let mut pose = figure.rest_pose();
        let goal = Vec3::new(0.2, 0.5, 0.1);
        pose[scaled].scale = Vec3::new(1.3, 1.0, -0.8);
        assert!(leg.solve(&mut pose, Goal::at(goal)).reached(), "bone {scaled}");
        assert_near(ModelPose::new(&figure, &pose).position(Bone::new(3)), goal, 2e-6);
    }
}

#[test]
fn a_leg_that_a_clip_stretches_reaches_and_sets_its_foot() {
    let mut random = Random::new(4);
    let joints = [1, 3, 4].map(Bone::new);
    let mut worst = 0.0_f32;
    for case in 0..3000 {
        // The thigh runs along its own Y, through a twist bone.
        let turned = |offset: Vec3, rotation| Transform::at(offset).with_rotation(rotation);
        let rest = [
            turned(random.direction(), random.rotation(PI)),
            turned(random.direction() * 0.1, random.rotation(PI)),
            turned(Vec3::Y * 0.2, Quat::from_rotation_y(random.between(-1.0, 1.0))),
            turned(Vec3::Y * 0.25, random.rotation(if case % 5 == 0 { 0.01 } else { 2.5 })),
            turned(Vec3::Y * 0.4, random.rotation(PI)),
        ];
        let figure = Skeleton::new(&[None, Some(0), Some(1), Some(2), Some(3)], &rest).unwrap();
        let leg = TwoBone::new(&figure, joints).unwrap();
        let mut pose = figure.rest_pose();
        let depth = if case % 3 == 0 { random.between(0.9, 1.1) } else { 1.0 };
        pose[joints[0]].scale =
            Vec3::new(1.0, random.between(0.85, 1.25), depth) * random.between(0.5, 2.0);
        pose[joints[1]].scale = Vec3::new(1.02, random.between(0.9, 1.1), 0.97);
        let size = pose[joints[0]].scale.y;
        let hip = ModelPose::new(&figure, &pose).position(joints[0]);
        let target = hip + random.direction() * size * random.between(0.3, 0.75);
        let rotation = random.rotation(PI);
        let goal = Goal::at(target).with_pole(hip + random.direction()).with_rotation(rotation);

        let mut far = pose.clone();
        assert!(leg.solve(&mut pose, goal).reached(), "case {case}");
        let model = ModelPose::new(&figure, &pose);
        worst = worst.max(model.position(joints[2]).distance(target) / size);
        assert_near(model.rotation(joints[2]) * Vec3::Y, rotation * Vec3::Y, 1e-4);
        let before = bits(&pose);
        leg.solve(&mut pose, Goal::at(target));
        assert_eq!(bits(&pose), before, "case {case} changed when solved again");

        // Out of reach, the leg is straight and the outcome has the true miss.
        let beyond = hip + random.direction() * size * 1.5;
        let outcome = leg.solve(&mut far, Goal::at(beyond));
        let miss = ModelPose::new(&figure, &far).position(joints[2]).distance(beyond);
        let length = 0.45 + 0.4 * far[joints[1]].scale.y;
        assert!((miss / size - (1.5 - length)).abs() < 1e-4, "case {case}");
        assert!((outcome.miss - miss).abs() < 1e-4, "case {case}");
    }
    assert!(worst <= 5e-6, "{worst:e}");
}

#[test]
fn a_reachable_goal_is_missed_by_two_millionths_at_most() {
    let mut random = Random::new(1);
    let mut worst = 0.0_f32;
    for case in 0..20_000 {
        let upper = random.between(0.25, 0.55);
        let lower = random.between(0.25, 0.55);
        let rest = [0.5, 0.4, upper, lower].map(|length| {
            Transform::at(random.direction() * length).with_rotation(random.rotation(PI))
        });
        let figure = Skeleton::new(&[None, Some(0), Some(1), Some(2)], &rest).unwrap();
        let joints = [1, 2, 3].map(Bone::new);
        let leg = TwoBone::new(&figure, joints).unwrap();
        let mut pose = figure.rest_pose();
        let nearest = (upper - lower).abs();
        let length = upper + lower;
        let edge = 10.0_f32.powf(random.between(-6.0, -1.0));
        let fraction = [random.between(0.0, 1.0), edge, 1.0 - edge][case % 3];
        let hip = ModelPose::rest(&figure).position(joints[0]);
        let target = hip + random.direction() * (nearest + (length - nearest) * fraction);
        let goal = Goal::at(target);
        let goal = if case % 2 == 0 { goal } else { goal.with_pole(hip + random.direction()) };
        assert!(leg.solve(&mut pose, goal).reached(), "case {case}");
        worst =
            worst.max(ModelPose::new(&figure, &pose).position(joints[2]).distance(target) / length);

        let before = bits(&pose);
        leg.solve(&mut pose, Goal::at(target));
        assert_eq!(bits(&pose), before, "case {case} changed when solved again");
    }
    println!("the largest miss is {worst:e} of the limb's length");
    assert!(worst <= 2e-6, "{worst:e}");
}

#[test]
fn build_errors_name_the_bone() {
    let figure = leg();
    let message = |result: Result<TwoBone, flexor::Error>| result.unwrap_err().to_string();
    let new = |joints: [usize; 3]| TwoBone::new(&figure, joints.map(Bone::new));
    assert_eq!(
        message(new([0, 2, 1])),
        "bone `knee` is not below `ankle`, so they are not a chain"
    );
    assert_eq!(
        message(new([0, 1, 9])),
        "a joint of the limb is bone 9, but the skeleton has 3 bones"
    );
    assert!(
        message(solver(&figure).with_softness(-1.0)).starts_with("bone `ankle`: softness is -1")
    );
    assert!(message(solver(&figure).with_hinge(Vec3::ZERO)).starts_with("bone `knee`: hinge axis"));
    let squashed = chain(&[[0.0; 3], [0.0; 3], [0.0, 1.0, 0.0]]);
    assert!(message(TwoBone::new(&squashed, JOINTS)).starts_with("bone `#1`: rest position"));
}

#[test]
fn a_straight_leg_bends_toward_its_toes_however_the_figure_stands() {
    for (up, ahead) in [(Vec3::Y, Vec3::NEG_Z), (Vec3::Y, Vec3::X), (Vec3::Z, Vec3::NEG_Y)] {
        let joints = [up * 1.1, up * 0.6, up * 0.1, up * 0.02 + ahead * 0.15];
        let skeleton = chain(&joints.map(|joint| joint.to_array()));
        let mut pose = skeleton.rest_pose();
        TwoBone::new(&skeleton, JOINTS).unwrap().solve(&mut pose, Goal::at(up * 0.5));
        let knee = ModelPose::new(&skeleton, &pose).position(JOINTS[1]);
        assert_near(knee, up * 0.8 + ahead * 0.4, 1e-5);
    }
}

#[test]
fn a_limb_from_an_anatomy_bends_the_way_that_its_figure_faces() {
    let skeleton = straight_leg();
    let part = BodyPart::new(Role::Leg);
    let facing_x = Anatomy::new(Vec3::Y, Vec3::X).unwrap();
    let leg = facing_x.measure_limb(&skeleton, part, &JOINTS).unwrap();
    let mut pose = skeleton.rest_pose();
    TwoBone::from_anatomy(&skeleton, &leg).unwrap().solve(&mut pose, Goal::at([0.0, 0.4, 0.0]));
    assert_near(ModelPose::new(&skeleton, &pose).position(JOINTS[1]), [0.4, 0.7, 0.0], 1e-6);

    let no_foot = LimbAnatomy::new(part, &JOINTS[..2], Vec3::ZERO);
    let one_segment = facing_x.measure_limb(&skeleton, part, &JOINTS[..2]).unwrap();
    for (limb, expected) in [(no_foot, "has no end bone"), (one_segment, "needs 2 segments")] {
        let message = TwoBone::from_anatomy(&skeleton, &limb).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
