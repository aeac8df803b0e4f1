//! A head stops at its neck's range.

use flexor::{Quat, Vec3};
use flexor_rig::{Character, Ease, Operation, Rig, WarningKind};

use super::fixture::*;
use crate::harness::assert_near;

fn with_range(degrees: f32) -> Plan {
    let mut plan = person();
    plan.description.components.get_mut("head").unwrap().range = Some(degrees);
    plan
}

fn gaze(puppet: &Puppet, frame: f32) -> Vec3 {
    puppet.turn_of(frame, "Head") * Vec3::Z
}

#[test]
fn a_target_behind_turns_the_head_as_far_as_the_neck_goes_and_warns() {
    for (plan, range) in
        [(person(), 90.0_f32), (with_range(50.0), 50.0), (with_range(140.0), 140.0)]
    {
        plan.seven_ways(&[0.0], |puppet| {
            let warnings =
                puppet.apply(0, "head.target", Operation::MoveTo(Vec3::new(0.2, 1.7, -2.0)));
            let WarningKind::NeckRange { degrees, .. } = warnings[0].kind else { panic!() };
            assert_close(degrees, 180.0 - 0.1_f32.atan().to_degrees() - range, 0.05);
            assert_near(
                gaze(puppet, 0.0),
                Quat::from_rotation_y(range.to_radians()) * Vec3::Z,
                1e-3,
            );
            assert_near(puppet.handle(0.0, "head.target"), [0.2, 1.7, -2.0], 1e-4);
        });
    }
    let mut owl = with_range(180.0).plain();
    owl.move_to(0, "head.target", [0.2, 1.7, -2.0]);
    assert_near(gaze(&owl, 0.0), Vec3::new(0.1, 0.0, -1.0).normalize(), 1e-4);
}

#[test]
fn a_head_that_is_turned_by_hand_stops_there_too() {
    for degrees in [150.0, 200.0, 360.0] {
        let mut puppet = person().plain();
        let warnings = puppet.apply(0, "head.head", Operation::rotate_by(Vec3::Y, degrees));
        assert!(matches!(warnings[0].kind, WarningKind::NeckRange { .. }));
        assert_near(gaze(&puppet, 0.0), Vec3::X, 1e-4);
    }
}

#[test]
fn a_head_does_not_snap_as_the_body_turns_its_back_on_the_target() {
    let mut puppet = person().plain();
    puppet.move_to(0, "head.target", [0.0, 1.7, 3.0]);
    puppet.space(0, "head", "world");
    puppet.key(0, "hips", Ease::Linear);
    puppet.turn(120, "hips", Vec3::Y, 360.0);
    let on_chest =
        |frame: f32| puppet.turn_of(frame, "Chest").inverse() * puppet.turn_of(frame, "Head");
    for frame in (0..120).map(|frame| frame as f32) {
        assert!(degrees_between(on_chest(frame), Quat::IDENTITY) < 90.01);
        assert!(degrees_between(on_chest(frame), on_chest(frame + 1.0)) < 6.1);
    }
    assert_near(gaze(&puppet, 25.0), Vec3::Z, 1e-4);
}

#[test]
fn a_range_that_is_no_angle_is_refused() {
    for degrees in [-1.0, 181.0, f32::NAN] {
        let plan = with_range(degrees);
        let error = Rig::new(&Character::new(plan.skeleton), &plan.description).unwrap_err();
        assert_eq!((error.component.as_deref(), error.field), (Some("head"), "range"));
    }
}
