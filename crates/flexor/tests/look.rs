//! Looking at a target within a neck's range.

use flexor::anatomy::{Anatomy, BodyPart, ChainAnatomy, Rider, Role};
use flexor::ik::{Goal, LookAt, Status};
use flexor::{Bone, ModelPose, Quat, Vec3};

use crate::figures::biped;
use crate::harness::*;

const NECK: Bone = Bone::new(10);
const HEAD: Bone = Bone::new(11);
const HEAD_AT_REST: Vec3 = Vec3::new(0.0, 1.6, 0.0);

fn anatomy(up: Vec3, forward: Vec3) -> Anatomy {
    let neck = ChainAnatomy::new(BodyPart::new(Role::Neck), &[NECK]);
    Anatomy::new(up, forward).unwrap().with_head(HEAD).with_chain(neck)
}

/// The status, and the rotations of the neck and the head, for a far target at these degrees.
fn looking(turn: f32, nod: f32) -> (Status, [Quat; 2]) {
    let figure = biped();
    let look = LookAt::from_anatomy(&figure, &anatomy(Vec3::Y, Vec3::Z)).unwrap();
    let mut pose = figure.rest_pose();
    let outcome = look.solve(&mut pose, Goal::at(HEAD_AT_REST + facing(turn, nod) * Vec3::Z * 1e4));
    let model = ModelPose::new(&figure, &pose);
    (outcome.status, [NECK, HEAD].map(|bone| model.rotation(bone)))
}

fn facing(turn: f32, nod: f32) -> Quat {
    Quat::from_rotation_y(turn.to_radians()) * Quat::from_rotation_x(-nod.to_radians())
}

#[test]
fn the_eyes_meet_a_near_target_whatever_the_bones_axes() {
    let eye = Vec3::new(0.0, 1.7, 0.1);
    let target = Vec3::new(0.6, 1.3, 0.7);
    seven_ways(&biped(), 3e-4, |variant, pose| {
        let anatomy = anatomy(variant.direction(Vec3::Y), variant.direction(Vec3::Z));
        let look = LookAt::from_anatomy(&variant.skeleton, &anatomy).unwrap();
        let look = look.with_eye(variant.point(eye)).unwrap();
        assert!(look.solve(pose, Goal::at(variant.point(target))).reached(), "{}", variant.name);
        let turn = variant.turn_from_rest(pose, HEAD);
        let eye = variant.positions(pose)[HEAD.index()] + turn * (eye - HEAD_AT_REST);
        assert_near(turn * Vec3::Z, (target - eye).normalize(), 1e-3);
        false
    });
}

#[test]
fn the_neck_takes_half_and_the_head_stays_level_and_in_range() {
    let (_, [neck, _]) = looking(60.0, 0.0);
    assert!(neck.abs_diff_eq(facing(30.0, 0.0), 1e-3), "{neck}");
    for (asked, status, given) in [
        ([50.0, 30.0], Status::Reached, [50.0, 30.0]),
        ([-120.0, 0.0], Status::Limited, [-80.0, 0.0]),
        ([0.0, -70.0], Status::Limited, [0.0, -60.0]),
        ([180.0, 0.0], Status::Limited, [0.0, 0.0]),
    ] {
        let (found, [_, head]) = looking(asked[0], asked[1]);
        assert_eq!(found, status);
        assert!(head.abs_diff_eq(facing(given[0], given[1]), 1e-3), "{asked:?}: {head}");
    }
}

#[test]
fn a_target_that_passes_behind_or_overhead_never_snaps_the_head() {
    for angles in [|degrees| [degrees, 20.0], |degrees| [1.0, degrees]] as [fn(f32) -> [f32; 2]; 2]
    {
        let heads = (0..=360_u16)
            .map(|step| angles(step.into()))
            .map(|[turn, nod]| looking(turn, nod).1[1]);
        let heads: Vec<Quat> = heads.collect();
        assert!(heads.windows(2).all(|pair| pair[0].angle_between(pair[1]) < 8_f32.to_radians()));
    }
}

#[test]
fn a_bone_that_rides_on_the_head_goes_with_it() {
    let figure = figure(&[
        ("root", None, [0.0; 3]),
        ("head", Some(0), [0.0, 1.0, 0.0]),
        ("nose", Some(0), [0.0, 1.0, 0.1]),
    ]);
    let [head, nose] = [1, 2].map(Bone::new);
    let headless = Anatomy::new(Vec3::Y, Vec3::Z).unwrap();
    assert!(LookAt::from_anatomy(&figure, &headless).unwrap_err().to_string().contains("no head"));
    let look =
        LookAt::from_anatomy(&figure, &headless.with_head(head).with_rider(Rider::new(nose, head)))
            .unwrap();
    let mut pose = figure.rest_pose();
    assert_eq!(look.solve(&mut pose, Goal::at(Vec3::NAN)).status, Status::InvalidGoal);
    assert!(look.solve(&mut pose, Goal::at([0.0, 1.0, 5.0])).reached());
    assert_eq!(bits(&pose), bits(figure.rest()));
    look.solve(&mut pose, Goal::at([3.0, 1.0, 4.0]));
    assert_near(pose[nose].translation, [0.06, 1.0, 0.08], 1e-5);
}
