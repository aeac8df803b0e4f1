//! The aim solver, against positions and angles from geometry.

use std::f32::consts::{FRAC_PI_2, PI};

use flexor::ik::{Aim, AimAxes, Goal, Status};
use flexor::{Bone, ModelPose, Pose, Quat, Vec3};

use crate::figures::biped;
use crate::harness::*;

const PELVIS: Bone = Bone::new(0);
const SPINE: Bone = Bone::new(9);
const NECK: Bone = Bone::new(10);
const HEAD: Bone = Bone::new(11);
const ALONE: &[(Bone, f32)] = &[(HEAD, 1.0)];
const SHARED: &[(Bone, f32)] = &[(SPINE, 1.0), (NECK, 1.0), (HEAD, 2.0)];
const EYES: Vec3 = Vec3::new(0.03, 0.1, 0.08);

fn aim(variant: &Variant, bones: &[(Bone, f32)], offset: Vec3) -> Aim {
    let axes = AimAxes::at_rest(variant.direction(Vec3::Z), variant.direction(Vec3::Y));
    let axes = axes.with_offset(variant.direction(offset) * variant.length(1.0));
    Aim::chain(&variant.skeleton, bones, axes).unwrap()
}

fn facing(variant: &Variant, pose: &Pose) -> Vec3 {
    variant.turn_from_rest(pose, HEAD) * Vec3::Z
}

#[test]
fn the_sight_line_meets_the_target_under_a_turned_parent() {
    let target = Vec3::new(1.0, 2.2, -0.4);
    for (bones, offset) in
        [(ALONE, Vec3::ZERO), (ALONE, EYES), (SHARED, Vec3::ZERO), (SHARED, EYES)]
    {
        seven_ways(&biped(), 1e-4, |variant, pose| {
            let lean = Aim::new(
                &variant.skeleton,
                PELVIS,
                AimAxes::at_rest(variant.direction(Vec3::Z), variant.direction(Vec3::Y)),
            );
            lean.unwrap().solve(pose, Goal::at(variant.point([-1.0, 0.5, 1.0])));
            let outcome = aim(variant, bones, offset).solve(pose, Goal::at(variant.point(target)));
            let eye =
                variant.positions(pose)[HEAD.index()] + variant.turn_from_rest(pose, HEAD) * offset;
            assert_near(facing(variant, pose), (target - eye).normalize(), 1e-4);
            assert!(outcome.reached() && outcome.miss < 1e-5, "{}: {outcome:?}", variant.name);
            true
        });
    }
}

#[test]
fn a_chain_shares_the_turn_by_its_weights() {
    seven_ways(&biped(), 1e-4, |variant, pose| {
        aim(variant, SHARED, Vec3::ZERO).solve(pose, Goal::at(variant.point([1e5, 1.6, 0.0])));
        for (bone, part) in [(SPINE, 0.25), (NECK, 0.5), (HEAD, 1.0)] {
            let expected = Quat::from_rotation_y(FRAC_PI_2 * part) * Vec3::Z;
            assert_near(variant.turn_from_rest(pose, bone) * Vec3::Z, expected, 1e-4);
        }
        true
    });
}

#[test]
fn the_up_axis_turns_to_the_pole_and_then_by_the_twist() {
    for (bones, twist, up) in
        [(ALONE, 0.0, Vec3::X), (SHARED, 0.0, Vec3::X), (SHARED, FRAC_PI_2, Vec3::Y)]
    {
        seven_ways(&biped(), 1e-4, |variant, pose| {
            let goal =
                Goal::at(variant.point([0.0, 1.6, 1e5])).with_pole(variant.point([1e5, 1.6, 0.0]));
            let outcome = aim(variant, bones, Vec3::ZERO).solve(pose, goal.with_twist(twist));
            assert_near(variant.turn_from_rest(pose, HEAD) * Vec3::Y, up, 1e-4);
            outcome.reached()
        });
    }
}

#[test]
fn a_pole_that_crosses_the_line_of_sight_fades() {
    let variant = &variants(&biped())[0];
    let ups = (-200..=200).map(|step| {
        let mut pose = variant.skeleton.rest_pose();
        let goal = Goal::at([0.0, 1.6, 2.0]).with_pole([step as f32 * 5e-4, 1.6, 1.0]);
        aim(variant, ALONE, Vec3::ZERO).solve(&mut pose, goal);
        pose[HEAD].rotation * Vec3::Y
    });
    let ups: Vec<Vec3> = ups.collect();
    ups.windows(2).for_each(|pair| assert_near(pair[1], pair[0], 0.03));
    assert_near(ups[200], Vec3::Y, 1e-6);
    assert_near(ups[400], Vec3::X, 1e-6);
}

#[test]
fn a_target_right_behind_holds_steady_on_the_cones_edge() {
    let cone = 70.0_f32.to_radians();
    for bones in [ALONE, SHARED] {
        for variant in variants(&biped()) {
            let aim = aim(&variant, bones, Vec3::ZERO).with_cone(cone).unwrap();
            let mut random = Random::new(3);
            let mut carried = variant.skeleton.rest_pose();
            for _ in 0..20 {
                let goal =
                    Goal::at(variant.point(Vec3::new(0.0, 1.6, -5.0) + random.direction() * 0.02));
                for pose in [&mut variant.skeleton.rest_pose(), &mut carried] {
                    let outcome = aim.solve(pose, goal);
                    assert_eq!(outcome.status, Status::Limited);
                    assert!((outcome.miss - (PI - cone)).abs() < 0.02, "{outcome:?}");
                    assert_near(facing(&variant, pose), [cone.sin(), 0.0, cone.cos()], 1e-4);
                }
            }
        }
    }
}

#[test]
fn a_cone_does_not_creep_when_fed_back() {
    for variant in variants(&biped()).iter().step_by(4) {
        let aim = aim(variant, SHARED, EYES).with_cone(0.8).unwrap();
        let mut pose = variant.skeleton.rest_pose();
        let goal = Goal::at(variant.point([-2.0, 2.5, -0.5]));
        assert_eq!(aim.solve(&mut pose, goal).status, Status::Limited);
        let first = variant.turn_from_rest(&pose, HEAD);
        assert!((facing(variant, &pose).angle_between(Vec3::Z) - 0.8).abs() < 0.01);
        for _ in 0..1000 {
            aim.solve(&mut pose, goal);
        }
        let drift = (variant.turn_from_rest(&pose, HEAD).inverse() * first).xyz().length();
        assert!(drift < 1e-5, "{}: {drift}", variant.name);
    }
}

#[test]
fn weight_degenerate_targets_and_bad_input() {
    let variant = &variants(&biped())[0];
    let rest = variant.skeleton.rest_pose();
    let head = aim(variant, ALONE, Vec3::ZERO);
    let solve = |aim: &Aim, goal| {
        let mut pose = rest.clone();
        (aim.solve(&mut pose, goal).status, pose)
    };
    let half = solve(&head, Goal::at([3.0, 1.6, 0.0]).with_weight(0.5)).1;
    assert_near(facing(variant, &half), Vec3::new(1.0, 0.0, 1.0).normalize(), 1e-6);
    let pivot = ModelPose::rest(&variant.skeleton).position(HEAD);
    assert_eq!(solve(&head, Goal::at(pivot)), (Status::OutOfReach, rest.clone()));
    assert_eq!(solve(&head, Goal::at(Vec3::NAN)), (Status::InvalidGoal, rest.clone()));
    let behind = solve(&head, Goal::at(pivot - Vec3::Z)).1;
    assert_near(behind[HEAD].rotation * Vec3::new(0.0, 1.0, 1.0), [0.0, 1.0, -1.0], 1e-6);
    let (status, inside) = solve(&aim(variant, SHARED, EYES), Goal::at(pivot + Vec3::X * 0.01));
    assert!(status == Status::OutOfReach && inside.iter().all(|local| local.is_finite()));

    let mut broken = rest.clone();
    broken[HEAD].rotation = Quat::NAN;
    assert_eq!(
        aim(variant, SHARED, EYES).solve(&mut broken, Goal::at(Vec3::X)).status,
        Status::InvalidPose
    );
    assert_eq!(broken[SPINE], rest[SPINE]);
}

#[test]
fn a_bone_above_or_below_the_turn_that_is_not_finite_is_refused() {
    let skeleton = biped();
    let axes = AimAxes::local(Vec3::Z, Vec3::Y);
    let mut endless = skeleton.rest_pose();
    let mut nowhere = skeleton.rest_pose();
    endless[PELVIS].scale.y = f32::INFINITY;
    nowhere[HEAD].translation.x = f32::NAN;
    for bones in [ALONE, SHARED, &[(NECK, 1.0), (HEAD, 0.0)]] {
        for broken in [&endless, &nowhere] {
            let aim = Aim::chain(&skeleton, bones, axes).unwrap();
            let mut pose = broken.clone();
            assert_eq!(aim.solve(&mut pose, Goal::at(Vec3::X)), Status::InvalidPose.into());
            assert_eq!(bits(&pose), bits(broken));
        }
    }
}

#[test]
fn build_errors_name_the_bone() {
    let figure = biped();
    let axes = AimAxes::local(Vec3::Z, Vec3::Y);
    for (result, expected) in [
        (Aim::chain(&figure, &[(HEAD, 1.0), (NECK, 1.0)], axes), "bone `neck` is not below `head`"),
        (Aim::chain(&figure, &[(NECK, -1.0), (HEAD, 1.0)], axes), "bone `neck`: aim weight is -1"),
        (Aim::chain(&figure, &[(HEAD, 0.0)], axes), "bone `head`: aim weight is 0"),
        (Aim::chain(&figure, &[], axes), "a bone of the aim is missing"),
        (Aim::new(&figure, HEAD, AimAxes::local(Vec3::Z, Vec3::Z)), "bone `head`: up axis"),
        (Aim::new(&figure, HEAD, axes).unwrap().with_cone(-0.1), "bone `head`: aim cone is -0.1"),
    ] {
        let message = result.unwrap_err().to_string();
        assert!(message.starts_with(expected), "{message}");
    }
}
