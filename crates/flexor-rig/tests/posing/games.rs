//! What a game makes from the anatomy of any figure: solvers, grounding and a ragdoll.

use flexor::anatomy::Role;
use flexor::crowd::Crowd;
use flexor::ik::{AnyLimb, Goal, Grounding, GroundingFrame, GroundingState, Hit, Probe, Status};
use flexor::ragdoll::{BodyState, Posture, Profile};
use flexor::{ModelPose, Pose, Quat, Transform, Vec3};
use flexor_rig::{Character, fit_ragdoll};

use super::creatures::*;
use super::fixture::*;
use crate::harness::{Random, assert_near, bits};

/// The pose after one frame on ground that gives its height and normal at a point.
fn grounded(puppet: &Puppet, ground: impl Fn(Vec3) -> (f32, Vec3)) -> Pose {
    let rig = puppet.shot.rig();
    let variant = &puppet.variant;
    let query = |probe: Probe| {
        let from_origin = probe.origin - variant.point(Vec3::ZERO);
        let along = |axis| from_origin.dot(variant.direction(axis)) / variant.length(1.0);
        let point = Vec3::from(Vec3::AXES.map(along));
        let (height, normal) = ground(point);
        Some(Hit::new(variant.point(point.with_y(height)), variant.direction(normal)))
    };
    let grounding = Grounding::from_anatomy(rig.skeleton(), rig.anatomy()).unwrap();
    let mut pose = rig.skeleton().rest_pose();
    grounding.solve(&mut pose, &mut grounding.state(), GroundingFrame::after(0.0), query);
    pose
}

#[test]
fn a_flat_floor_changes_no_bit_of_any_figure() {
    for plan in [spider(), blocks(), bird(), control_rig(true), dog(), person()] {
        let puppet = plan.plain();
        let floor = puppet.shot.rig().anatomy().floor;
        assert_eq!(bits(&grounded(&puppet, |_| (floor, Vec3::Y))), bits(plan.skeleton.rest()));
    }
    let snake = snake().plain();
    let error = Grounding::from_anatomy(snake.shot.rig().skeleton(), snake.shot.rig().anatomy());
    assert!(error.unwrap_err().to_string().contains("legs, but has 0"));
}

#[test]
fn a_spider_stands_on_a_slope_with_its_body_along_it() {
    let height = |point: Vec3| 0.05 + 0.2 * point.x - 0.1 * point.z;
    let normal = Vec3::new(-0.2, 1.0, 0.1).normalize();
    for puppet in spider().every_way() {
        let pose = grounded(&puppet, |point| (height(point), normal));
        let joints = puppet.variant.positions(&pose);
        for foot in (1..=4).flat_map(|leg| ["L", "R"].map(|side| format!("Leg{leg}End.{side}"))) {
            let at_rest = puppet.at(0.0, &foot);
            assert_near(joints[puppet.bone(&foot).index()], at_rest.with_y(height(at_rest)), 2e-4);
        }
        let tilt = puppet.variant.turn_from_rest(&pose, puppet.bone("Hips"));
        assert_near(tilt * Vec3::Y, normal, 1e-3);
    }
}

#[test]
fn a_crowd_of_spiders_is_grounded_as_one_is() {
    let puppet = spider().plain();
    let rig = puppet.shot.rig();
    let grounding = Grounding::from_anatomy(rig.skeleton(), rig.anatomy()).unwrap();
    let height = |point: Vec3| if point.x > 0.0 { 0.1 } else { 0.0 };
    let query = |probe: Probe| Some(Hit::new(probe.origin.with_y(height(probe.origin)), Vec3::Y));
    let expected = puppet.variant.positions(&grounded(&puppet, |at| (height(at), Vec3::Y)));
    let mut crowd = Crowd::new(rig.skeleton(), 3);
    let mut states = [GroundingState::default(); 3];
    for batch in crowd.batches_mut() {
        let characters = states.iter_mut().map(|state| (state, GroundingFrame::after(0.0), query));
        grounding.solve_batch(batch, characters);
        let model = ModelPose::new(rig.skeleton(), &batch.pose_mut(2).unwrap());
        let joints: Vec<Vec3> = rig.skeleton().bones().map(|bone| model.position(bone)).collect();
        assert_same(&joints, &expected, 1e-5);
    }
    assert!(states[2].has_ground(7) && states[2].outcome(7).unwrap().reached());
}

#[test]
fn a_scattered_figure_is_grounded_as_if_its_bones_hung_together() {
    let ground = |point: Vec3| (if point.x > 0.0 { 0.1 } else { -0.1 }, Vec3::new(0.1, 1.0, 0.2));
    let [usual, scattered] = [false, true].map(|is| control_rig(is).plain());
    let joints = |puppet: &Puppet| puppet.variant.positions(&grounded(puppet, ground));
    assert_same(&joints(&scattered), &joints(&usual), 1e-4);
    assert!(joints(&scattered)[scattered.bone("Hand.L").index()].y < 1.45);
}

#[test]
fn any_limb_reaches_a_goal_or_points_at_it() {
    let solve = |puppet: &Puppet, name: &str, goal: Vec3, pole: Vec3| {
        let rig = puppet.shot.rig();
        let limb = rig.anatomy().limb(rig.component(name).unwrap().part()).unwrap();
        let solver = AnyLimb::from_anatomy(rig.skeleton(), rig.anatomy(), limb).unwrap();
        let mut pose = rig.skeleton().rest_pose();
        assert_eq!(solver.solve(&mut pose, Goal::at(Vec3::NAN)).status, Status::InvalidGoal);
        let goal = Goal::at(puppet.variant.point(goal)).with_pole(puppet.variant.point(pole));
        (solver.solve(&mut pose, goal).status, puppet.variant.positions(&pose))
    };
    for puppet in bird().every_way() {
        // Two sides of 0.5 over a base of 0.6 are 0.4 high.
        let (status, joints) = solve(&puppet, "leg.L", Vec3::new(0.1, 0.2, 0.0), Vec3::X * 5.0);
        assert_eq!(status, Status::Reached);
        assert_near(joints[puppet.bone("Shin.L").index()], [0.5, 0.5, 0.0], 2e-4);
    }
    for puppet in blocks().every_way() {
        let (status, joints) = solve(&puppet, "arm.L", Vec3::new(0.9, 0.2, 0.0), Vec3::Z);
        assert_eq!(status, Status::OutOfReach);
        assert_near(joints[puppet.bone("ArmEnd.L").index()], [0.6, 0.6, 0.0], 2e-4);
    }
}

fn profile_of(plan: &Plan) -> Profile {
    let ragdoll = fit_ragdoll(&Character::new(plan.skeleton.clone()), &plan.description).unwrap();
    Profile::new(&plan.skeleton, ragdoll).unwrap()
}

#[test]
fn every_figure_gets_a_ragdoll_in_one_piece() {
    let cases = [
        (spider(), 1 + 2 * (2 + 3 + 3 + 2), Posture::AllFours),
        (blocks(), 1 + 4, Posture::Upright),
        (bird(), 1 + 2 * (5 + 2), Posture::Upright),
        (snake(), 1 + 10, Posture::AllFours),
    ];
    for (plan, bodies, posture) in cases {
        let profile = profile_of(&plan);
        assert_eq!((profile.bodies().len(), profile.description().posture), (bodies, posture));
        assert_eq!(profile.joints().len(), bodies - 1);
        let rig = plan.plain().shot.rig().clone();
        for joint in rig.anatomy().limbs_of(Role::Leg).flat_map(|leg| &leg.joints) {
            assert!(profile.bodies().iter().any(|body| body.bone == joint.bone));
        }
    }
}

#[test]
fn a_scattered_ragdoll_poses_as_if_its_bones_hung_together() {
    let [usual, scattered] = [false, true].map(|is_scattered| {
        let plan = control_rig(is_scattered);
        let profile = profile_of(&plan);
        let mut random = Random::new(1);
        let state =
            |_| BodyState::new([1.0, 0.3, 2.0], Quat::from_rotation_x(1.0) * random.rotation(0.5));
        let bodies: Vec<BodyState> = profile.bodies().iter().map(state).collect();
        let mut pose = plan.skeleton.rest_pose();
        profile.pose_from_bodies(&bodies, Transform::IDENTITY, &mut pose).unwrap();
        plan.plain().variant.positions(&pose)
    });
    assert_same(&scattered, &usual, 1e-5);
}
