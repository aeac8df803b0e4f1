//! Bad edits and bad descriptions: what is said, and that nothing changes.

use flexor::{Clip, Curve, Interpolation, Quat, Track, Vec3};
use flexor_rig::{Character, Edit, Kind, Operation, Rig};

use super::fixture::*;

#[test]
fn a_bad_edit_says_what_is_wrong_and_changes_nothing() {
    let mut puppet = person().plain();
    let turn = |axis: Vec3, degrees| Operation::rotate_by(axis, degrees);
    let cases = [
        ("arm.L.wirst", Operation::MoveBy(Vec3::X), "\"arm.L.wrist\"?"),
        ("amr.L", Operation::Key, "\"arm.L\"?"),
        ("bone:Swrod", Operation::Key, "\"Sword\"?"),
        ("Sword", Operation::Key, "\"bone:Sword\"?"),
        ("arm.L.shoulder", Operation::MoveBy(Vec3::X), "use \"arm.L.wrist\""),
        ("arm.L.pole", turn(Vec3::X, 5.0), "use \"arm.L.shoulder\""),
        ("spine.1", Operation::ScaleBy(Vec3::ONE), "no handle"),
        ("arm.L.wrist", Operation::Reset, "whole component"),
        ("arm.L", Operation::set("strech", 1.0), "stretch\"?"),
        ("arm.L", Operation::set("roll", 1.0), "no setting"),
        ("arm.L", Operation::set("path", 2.0), "from 0 to 1"),
        ("arm.L", Operation::set("path", f32::NAN), "from 0 to 1"),
        ("arm.L.wrist", Operation::MoveTo(Vec3::NAN), "finite"),
        ("arm.L.wrist", turn(Vec3::ZERO, 5.0), "axis"),
        ("arm.L.wrist", turn(Vec3::X, f32::INFINITY), "degrees"),
        ("arm.L.wrist", Operation::RotateTo(Quat::from_array([0.0; 4])), "not all zero"),
        ("hips", Operation::ScaleBy(Vec3::ZERO), "0.001"),
        ("leg.L", Operation::pin_until(2), "before"),
        ("leg.L", Operation::pin_until(u32::MAX), "the last"),
        ("leg.L", Operation::Unpin, "no pin"),
        ("hips", Operation::Space("hips".parse().unwrap()), "cycle"),
        ("pose", Operation::MoveBy(Vec3::X), "it takes key"),
    ];
    for (on, operation, expected) in cases {
        let message = puppet.shot.apply(&Edit::new(5, on, operation)).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
        assert!(puppet.shot.keys().is_empty());
    }
}

#[test]
fn names_ignore_case_and_a_long_quaternion_scales_nothing() {
    let mut puppet = person().plain();
    let rotation = puppet.shot.evaluate(0.0).handle("arm.L.wrist").unwrap().rotation;
    puppet.exactly(
        0,
        "ARM.l.Wrist",
        Operation::RotateTo(Quat::from_rotation_y(1.0) * rotation * 5.0),
    );
    puppet.set(0, "Arm.L", "PATH", 1.0);
    assert!(degrees_between(puppet.turn_of(0.0, "Hand.L"), Quat::from_rotation_y(1.0)) < 0.01);
    assert_close(puppet.at(0.0, "Hand.L").distance(puppet.at(0.0, "Index1.L")), 0.1, 1e-6);
}

#[test]
fn huge_moves_and_bones_scaled_to_nothing_leave_a_finite_pose() {
    let mut puppet = person().plain();
    for on in ["arm.L.wrist", "arm.L.pole", "spine.tip", "head.target", "leg.L.ankle"] {
        puppet.apply(0, on, Operation::MoveTo(Vec3::splat(1e8)));
    }
    let mut track = Track::new(puppet.bone("Hips"));
    track.scale =
        Some(Curve::new(Interpolation::Linear, [0.0, 1.0], vec![Vec3::ONE, Vec3::ZERO]).unwrap());
    puppet.shot.set_base(Some(Clip::new("vanish", vec![track])));
    for frame in [0.0, 15.0, 29.999, 30.0, f32::NAN, f32::INFINITY] {
        let posed = puppet.shot.evaluate(frame);
        assert!(posed.pose().iter().all(flexor::Transform::is_finite));
        assert!(
            posed
                .handles()
                .iter()
                .all(|handle| handle.position.is_finite() && handle.rotation.is_finite())
        );
    }
    let error = puppet.shot.apply(&Edit::new(30, "arm.L", Operation::Key)).unwrap_err();
    assert!(error.to_string().contains("scaled to nothing"));
}

#[test]
fn a_bad_description_names_the_component_and_the_bone() {
    let cases: [(Kind, &[&str], &str); 5] = [
        (Kind::Limb, &["UpperArm.L", "Forarm.L", "Hand.L"], "\"Forearm.L\"?"),
        (Kind::Limb, &["UpperArm.L", "Forearm.L", "Hand.L", "Thumb.L"], "takes 1 to 3"),
        (
            Kind::Limb,
            &["UpperArm.L", "Forearm.L", "Thumb.R"],
            "\"Thumb.R\" is not below \"Forearm.L\"",
        ),
        (Kind::Limb, &["Hand.L", "Forearm.L", "UpperArm.L"], "not a chain"),
        (Kind::Chain, &["Spine", "Neck"], "a joint of"),
    ];
    for (kind, bones, expected) in cases {
        let mut plan = person();
        plan.add("arm.L", kind, bones, |_, _| {});
        let message =
            Rig::new(&Character::new(plan.skeleton), &plan.description).unwrap_err().to_string();
        assert!(message.contains("arm.L") && message.contains(expected), "{message}");
    }
}
