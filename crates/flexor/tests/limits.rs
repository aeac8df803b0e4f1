//! Limits by themselves, against rotations built from known angles.

use flexor::ik::Limits;
use flexor::{Bone, Error, ModelPose, Pose, Quat, Transform, Vec3};

use crate::harness::{Variant, assert_near, leg, seven_ways, straight_leg};

const KNEE: Bone = Bone::new(1);

/// Gives the knee a model-space turn from rest, clamps it, and checks the turn that is left.
fn assert_clamps(limits: impl Fn(&Variant) -> Limits, given: Quat, expected: Quat) {
    let turn_and_clamp = |variant: &Variant, pose: &mut Pose| {
        let skeleton = &variant.skeleton;
        let parent = ModelPose::rest(skeleton)[skeleton.parent(KNEE).unwrap()];
        let turn = flexor::Affine3A::from_quat(variant.turn(given));
        let turn = Transform::from_matrix(parent.inverse() * turn * parent).rotation;
        let bound = limits(variant).bind(skeleton, KNEE).unwrap();
        let clamped = bound.clamp(turn * pose[KNEE].rotation);
        assert_eq!(bound.clamp(clamped), clamped, "{}", variant.name);
        pose[KNEE].rotation = clamped;
        for axis in Vec3::AXES {
            assert_near(variant.turn_from_rest(pose, KNEE) * axis, expected * axis, 1e-4);
        }
        false
    };
    seven_ways(&straight_leg(), 1e-4, turn_and_clamp);
}

#[test]
fn a_hinge_keeps_its_range_and_drops_the_rest() {
    let hinge = |variant: &Variant| Limits::hinge(variant.direction(Vec3::X), 0.0, 2.5);
    let bend = Quat::from_rotation_x;
    assert_clamps(hinge, bend(1.0), bend(1.0));
    assert_clamps(hinge, bend(-0.5), bend(0.0));
    assert_clamps(hinge, bend(3.3), bend(2.5));
    assert_clamps(hinge, bend(1.0) * Quat::from_rotation_y(0.6), bend(1.0));
    let forearm = |variant: &Variant| hinge(variant).with_twist(-0.2, 0.4);
    let twist = |angle| Quat::from_axis_angle(Vec3::NEG_Y, angle);
    assert_clamps(forearm, bend(2.0) * twist(0.6), bend(2.0) * twist(0.4));
}

#[test]
fn a_cone_stops_the_swing_at_its_edge() {
    let swing = Quat::from_rotation_z;
    let twist = Quat::from_rotation_y(1.0);
    assert_clamps(|_| Limits::cone(0.5), swing(1.2) * twist, swing(0.5) * twist);
    let leaning = |variant: &Variant| {
        Limits::cone(0.5).with_cone_center(variant.direction(swing(0.3) * Vec3::NEG_Y))
    };
    assert_clamps(leaning, swing(1.2), swing(0.8));
    assert_clamps(leaning, swing(-1.2), swing(-0.2));
    assert_clamps(|_| Limits::LOCKED, swing(1.2) * twist, Quat::IDENTITY);
}

#[test]
fn a_twist_range_of_270_degrees_acts_as_270() {
    let twist = |degrees: f32| Quat::from_axis_angle(Vec3::NEG_Y, degrees.to_radians());
    let wide = |_: &Variant| Limits::twist(0.0, 270f32.to_radians());
    for (given, expected) in [(100.0, 100.0), (260.0, 260.0), (290.0, 270.0), (-20.0, 0.0)] {
        assert_clamps(wide, twist(given), twist(expected));
    }
}

#[test]
fn unusable_limits_name_the_bone_and_field() {
    for (limits, expected) in [
        (Limits::hinge(Vec3::X, 1.0, -1.0), "hinge range"),
        (Limits::hinge(Vec3::X, 0.0, 140.0), "hinge range"),
        (Limits::hinge(Vec3::ZERO, 0.0, 1.0), "hinge axis"),
        (Limits::twist(f32::NAN, 1.0), "twist range"),
        (Limits::cone(-0.1), "cone"),
        (Limits::FREE.with_cone_center(Vec3::X), "cone centre"),
    ] {
        let error = limits.bind(&leg(), KNEE).unwrap_err();
        let named = matches!(&error, Error::InvalidBone { bone, field, .. } if bone == "knee" && *field == expected);
        assert!(named, "{error}");
    }
}
