//! Two-bone limbs whose FK and IK describe one pose.

use flexor::{Quat, Vec3};
use flexor_rig::{BakeOptions, Ease, Kind, Mix, Operation, Pivot, WarningKind};

use super::fixture::*;
use crate::harness::{assert_near, figure};

const ARM: [&str; 3] = ["UpperArm.L", "Forearm.L", "Hand.L"];
const LEG: [&str; 3] = ["Thigh.L", "Shin.L", "Foot.L"];

#[test]
fn the_knee_goes_where_geometry_says() {
    person().seven_ways(&[0.0], |puppet| {
        puppet.move_to(0, "leg.L.ankle", [0.1, 0.4, 0.0]);
        assert_near(puppet.at(0.0, "Shin.L"), [0.1, 0.7, 0.4], 5e-5);
        assert!(degrees_between(puppet.turn_of(0.0, "Foot.L"), Quat::IDENTITY) < 0.01);
    });
}

#[test]
fn straight_and_wrong_way_limbs_bend_as_anatomy_says() {
    for knee in [[0.1, 0.6, 0.0], [0.1, 0.6, -0.015], [0.13, 0.6, 0.0]] {
        person_with_knee(knee).seven_ways(&[0.0], |puppet| {
            puppet.move_to(0, "leg.L.ankle", [0.1, 0.5, 0.0]);
            puppet.move_to(0, "arm.L.wrist", [0.56, 1.5, 0.0]);
            assert_near(puppet.at(0.0, "Shin.L"), [0.1, 0.75, 0.313], 0.015);
            assert_near(puppet.at(0.0, "Forearm.L"), [0.38, 1.5, -0.24], 5e-5);
        });
    }
}

#[test]
fn a_wrong_way_knee_comes_round_without_a_jump() {
    let mut puppet = person_with_knee([0.1, 0.6, -0.015]).plain();
    puppet.key(0, "hips", Ease::Linear);
    puppet.move_by(10, "hips", [0.0, -0.02, 0.0]);
    assert!(largest_step(&puppet, 0.0, 10.0, 2000) < 1e-3);
    assert!(puppet.at(10.0, "Shin.L").z > 0.08);
}

#[test]
fn path_chooses_between_an_arc_and_a_line() {
    person().seven_ways(&[5.0, 15.0], |puppet| {
        puppet.move_to(0, "arm.L.wrist", [0.6, 1.4, 0.2]);
        let shoulder = Vec3::new(0.2, 1.5, 0.0);
        let start = Vec3::new(0.6, 1.4, 0.2);
        let axis = Vec3::new(0.3, 0.5, 1.0).normalize();
        puppet.turn(10, "arm.L.shoulder", axis, -80.0);
        puppet.set(10, "arm.L", "path", 1.0);
        let middle = puppet.at(10.0, "Hand.L");
        let finish = Vec3::new(0.3, 1.6, 0.4);
        puppet.move_to(20, "arm.L.wrist", finish);
        for step in 0..=10 {
            let eased = smoothstep(step as f32 / 10.0);
            let on_arc = shoulder
                + Quat::from_axis_angle(axis, (-80.0 * eased).to_radians()) * (start - shoulder);
            assert_near(puppet.at(step as f32, "Hand.L"), on_arc, 5e-5);
            assert_near(puppet.at(10.0 + step as f32, "Hand.L"), middle.lerp(finish, eased), 5e-5);
        }
    });
}

#[test]
fn the_pole_rolls_the_limb_about_its_line() {
    person().seven_ways(&[0.0], |puppet| {
        puppet.move_to(0, "leg.L.pole", [2.0, 0.3, 0.0]);
        assert_near(puppet.at(0.0, "Shin.L"), [0.4, 0.6, 0.0], 5e-5);
        assert_near(puppet.at(0.0, "Foot.L"), [0.1, 0.2, 0.0], 5e-5);
        assert!(
            degrees_between(puppet.turn_of(0.0, "Thigh.L"), puppet.turn_of(0.0, "Shin.L")) < 0.01
        );
        puppet.set(0, "leg.L", "pole_hold", 1.0);
        puppet.move_to(0, "leg.L.ankle", [0.1, 0.4, 0.2]);
        let [hip, knee, ankle] = LEG.map(|bone| puppet.at(0.0, bone));
        assert_near(puppet.handle(0.0, "leg.L.pole"), [2.0, 0.3, 0.0], 5e-5);
        assert!(
            (knee - hip).cross(ankle - hip).normalize().dot(Vec3::new(2.0, 0.3, 0.0) - hip).abs()
                < 2e-4
        );
    });
}

#[test]
fn goals_on_behind_and_opposite_the_hip_give_the_nearest_reach() {
    for (goal, reached) in [
        ([0.1, 1.0, 0.0], [0.1, 1.0, 0.0]),
        ([0.1, 1.6, 0.0], [0.1, 1.6, 0.0]),
        ([0.1, 1.0, -3.0], [0.1, 1.0, -1.0]),
    ] {
        for mut puppet in person().every_way() {
            puppet.apply(0, "leg.L.ankle", Operation::MoveTo(goal.into()));
            assert_near(puppet.at(0.0, "Foot.L"), reached, 5e-5);
            assert_close(puppet.at(0.0, "Shin.L").distance(Vec3::new(0.1, 1.0, 0.0)), 0.5, 5e-5);
        }
    }
}

#[test]
fn a_goal_out_of_reach_warns_and_is_kept() {
    let mut puppet = person().plain();
    let warnings = puppet.apply(0, "leg.L.ankle", Operation::MoveTo(Vec3::new(0.1, -0.3, 0.0)));
    assert!(
        matches!(warnings[0].kind, WarningKind::OutOfReach { distance: by, .. } if (by - 0.3).abs() < 1e-5),
        "{warnings:?}"
    );
    assert!(puppet.bend(0.0, LEG) < 0.01);
    puppet.move_by(0, "hips", [0.0, -0.5, 0.0]);
    assert_near(puppet.at(0.0, "Foot.L"), [0.1, -0.3, 0.0], 1e-5);
}

#[test]
fn stretch_makes_up_its_share_once_and_goes_back() {
    for (stretch, reached) in [(1.0, 1.1), (0.5, 0.95)] {
        person().seven_ways(&[0.0], |puppet| {
            puppet.set(0, "arm.L", "stretch", stretch);
            puppet.apply(0, "arm.L.wrist", Operation::MoveTo(Vec3::new(1.1, 1.5, 0.0)));
            for path in [0.0, 1.0, 0.4] {
                puppet.set(0, "arm.L", "path", path);
                assert_near(puppet.at(0.0, "Hand.L"), [reached, 1.5, 0.0], 5e-5);
                assert_near(
                    puppet.at(0.0, "ForearmTwist.L"),
                    [0.2 + (reached - 0.2) * 0.75, 1.5, 0.0],
                    5e-5,
                );
                assert_near(puppet.at(0.0, "Index1.L"), [reached + 0.1, 1.5, 0.0], 5e-5);
            }
            puppet.move_to(0, "arm.L.wrist", [0.56, 1.5, 0.0]);
            assert_near(puppet.at(0.0, "Forearm.L"), [0.38, 1.5, -0.24], 5e-5);
        });
    }
}

#[test]
fn softness_eases_the_last_of_the_reach() {
    let mut puppet = person().plain();
    puppet.set(0, "leg.L", "softness", 0.1);
    // The goal stays, and the hips take it to 0.95, 1 and 1.1 of the length.
    for (rise, reach) in
        [(0.15, 0.95 - 0.05 * 0.05 / 0.4), (0.2, 1.0 - 0.1 * 0.1 / 0.4), (0.3, 1.0)]
    {
        puppet.move_to(0, "hips", [0.0, 1.05 + rise, 0.0]);
        assert_close(puppet.at(0.0, "Thigh.L").distance(puppet.at(0.0, "Foot.L")), reach, 1e-5);
    }
    puppet.move_to(0, "leg.L.ankle", [0.1, 0.31, 0.0]);
}

#[test]
fn feet_stay_under_the_hips_and_go_with_the_root() {
    person().seven_ways(&[5.0, 10.0], |puppet| {
        puppet.key(0, "hips", Ease::Smooth);
        puppet.move_by(10, "hips", [0.1, -0.2, 0.1]);
        puppet.turn(10, "hips", [0.2, 1.0, 0.0], 40.0);
        for frame in 0..=10 {
            assert_near(puppet.at(frame as f32, "ToeTip.R"), [-0.1, 0.0, 0.25], 5e-5);
        }
        let before = puppet.joints(10.0);
        puppet.turn(0, "root", Vec3::Y, 90.0);
        puppet.exactly(0, "root", Operation::ScaleBy(Vec3::splat(2.0)));
        puppet.move_by(0, "root", [1.0, 0.0, 2.0]);
        let carried: Vec<_> = before
            .iter()
            .map(|joint| Vec3::new(joint.z, joint.y, -joint.x) * 2.0 + Vec3::new(1.0, 0.0, 2.0))
            .collect();
        assert_same(&puppet.joints(10.0), &carried, 1e-4);
    });
}

#[test]
fn moving_the_body_keeps_a_leg_s_two_descriptions_together() {
    let mut puppet = person().plain();
    puppet.set(0, "leg.L", "path", 0.0);
    puppet.set(10, "leg.L", "path", 1.0);
    puppet.key(0, "hips", Ease::Smooth);
    puppet.move_by(10, "hips", [0.1, -0.3, 0.0]);
    assert_near(puppet.at(10.0, "Foot.L"), [0.1, 0.2, 0.0], 1e-5);
    assert_same(&puppet.joints(9.999), &puppet.joints(10.0), 1e-5);
}

#[test]
fn twist_bones_follow_past_half_a_turn() {
    let shin = Vec3::new(0.0, -0.8, -0.6);
    for (handle, bone, axis) in
        [("arm.L.wrist", "ForearmTwist.L", Vec3::X), ("leg.L.ankle", "ShinTwist.L", shin)]
    {
        for degrees in [91.0, 181.0, 350.0, -540.0] {
            person().seven_ways(&[], |puppet| {
                puppet.key(0, handle.rsplit_once('.').unwrap().0, Ease::Linear);
                puppet.turn(10, handle, axis, degrees);
                for step in 0..=10 {
                    let half =
                        Quat::from_axis_angle(axis, (degrees * step as f32 / 20.0).to_radians());
                    assert!(
                        degrees_between(puppet.turn_of(step as f32, bone), half) < 0.05,
                        "{degrees} at {step}"
                    );
                }
            });
        }
    }
}

#[test]
fn long_turns_and_half_turns_play_the_way_asked() {
    let mut puppet = person().plain();
    puppet.key(0, "arm.L", Ease::Linear);
    let warnings = puppet.apply(10, "arm.L.shoulder", Operation::rotate_by(Vec3::Z, 270.0));
    assert_eq!(warnings, []);
    assert!(
        degrees_between(
            puppet.turn_of(5.0, "UpperArm.L"),
            Quat::from_rotation_z(135f32.to_radians())
        ) < 0.01
    );
    for way in [1.0, -1.0] {
        puppet.exactly(10, "arm.L", Operation::Reset);
        puppet.turn(10, "arm.L.shoulder", Vec3::Z, 180.0 * way);
        assert_near(puppet.at(5.0, "Hand.L"), [0.2, 1.5 + 0.6 * way, 0.0], 1e-4);
    }
}

#[test]
fn roll_rocks_on_heel_ball_and_toe_and_bank_on_an_edge() {
    person().seven_ways(&[0.0], |puppet| {
        let about = |pivot: [f32; 3], degrees: f32, point: Vec3| {
            Vec3::from(pivot)
                + Quat::from_rotation_x(degrees.to_radians()) * (point - Vec3::from(pivot))
        };
        let ankle = Vec3::new(0.1, 0.2, 0.0);
        let tip = Vec3::new(0.1, 0.0, 0.25);
        puppet.set(0, "leg.L", "roll", -20.0);
        assert_near(puppet.at(0.0, "ToeTip.L"), about([0.1, 0.0, -0.05], -20.0, tip), 5e-5);
        puppet.set(0, "leg.L", "roll", 30.0);
        assert_near(puppet.at(0.0, "Foot.L"), about([0.1, 0.0, 0.15], 30.0, ankle), 5e-5);
        assert_near(puppet.at(0.0, "ToeTip.L"), tip, 5e-5);
        puppet.set(0, "leg.L", "roll", 70.0);
        assert_near(
            puppet.at(0.0, "Toes.L"),
            about(tip.into(), 25.0, Vec3::new(0.1, 0.0, 0.15)),
            5e-5,
        );
        assert_near(
            puppet.shot.evaluate(0.0).pivot("leg.L", Pivot::Toe).unwrap(),
            puppet.variant.point(tip),
            puppet.variant.length(5e-5),
        );
        puppet.set(0, "leg.L", "roll", 0.0);
        for (leg, foot, outward) in [("leg.L", "Foot.L", 1.0), ("leg.R", "Foot.R", -1.0)] {
            puppet.set(0, leg, "bank", 15.0);
            assert!(
                degrees_between(
                    puppet.turn_of(0.0, foot),
                    Quat::from_rotation_z(-15f32.to_radians() * outward)
                ) < 0.01
            );
        }
    });
}

#[test]
fn scale_lengthens_by_moving_joints_and_warns_of_shear() {
    let mut puppet = person().plain();
    puppet.turn(0, "arm.L.elbow", Vec3::Y, -45.0);
    puppet.exactly(0, "arm.L.shoulder", Operation::ScaleBy(Vec3::splat(1.5)));
    let length = |puppet: &Puppet, one, other| puppet.at(0.0, one).distance(puppet.at(0.0, other));
    let lengths = |puppet: &Puppet| {
        Vec3::new(
            length(puppet, ARM[0], ARM[1]),
            length(puppet, ARM[1], ARM[2]),
            length(puppet, ARM[2], "Index1.L"),
        )
    };
    assert_near(lengths(&puppet), [0.45, 0.3, 0.1], 1e-5);
    assert_eq!(puppet.shot.bake(&BakeOptions::default()).unwrap().warnings, []);
    puppet.exactly(0, "arm.L.shoulder", Operation::ScaleBy(Vec3::new(1.0, 2.0, 2.0)));
    assert_near(lengths(&puppet).with_z(0.0), [0.45, 0.3, 0.0], 1e-5);
    assert_eq!(
        puppet.shot.bake(&BakeOptions::default()).unwrap().warnings[0].kind,
        WarningKind::Shear
    );
}

#[test]
fn a_foot_that_hangs_from_the_root_goes_with_its_leg() {
    let skeleton = figure(&[
        ("Root", None, [0.0; 3]),
        ("Hips", Some(0), [0.0, 1.05, 0.0]),
        ("Thigh", Some(1), [0.0, 1.0, 0.0]),
        ("Shin", Some(2), [0.0, 0.6, 0.3]),
        ("Shin_end", Some(3), [0.0, 0.2, 0.0]),
        ("Foot", Some(0), [0.0, 0.2, 0.0]),
        ("Toe", Some(5), [0.0, 0.0, 0.2]),
    ]);
    for (end, followers) in [("Foot", None), ("Shin_end", Some(vec!["Foot".to_owned()]))] {
        let mut plan = Plan { skeleton: skeleton.clone(), description: Default::default() };
        plan.add("hips", Kind::Bone, &["Hips"], |_, _| {});
        plan.add("leg", Kind::Limb, &["Thigh", "Shin", end], |leg, _| {
            leg.followers.clone_from(&followers)
        });
        plan.seven_ways(&[0.0, 1.0], |puppet| {
            puppet.move_by(0, "hips", [0.0, -0.2, 0.0]);
            assert_near(puppet.at(0.0, "Shin"), [0.0, 0.5, 0.4], 5e-5);
            assert_near(puppet.at(0.0, "Toe"), [0.0, 0.0, 0.2], 5e-5);
            puppet.move_by(1, "leg.ankle", [0.2, 0.1, 0.0]);
            puppet.turn(1, "leg.ankle", Vec3::Y, 90.0);
            assert_near(puppet.at(1.0, "Shin_end"), [0.2, 0.3, 0.0], 5e-5);
            assert_near(puppet.at(1.0, "Toe"), [0.4, 0.1, 0.0], 5e-5);
        });
    }
}

#[test]
fn a_kinked_limb_is_not_swivelled_by_its_own_pole() {
    for mix in [Mix::Synced, Mix::FkOnIk, Mix::IkOnFk] {
        let mut puppet = person_with_knee([0.13, 0.6, 0.0]).with_mix(mix).plain();
        let rest = puppet.at(0.0, "Shin.L");
        puppet.set(0, "leg.L", "pole_hold", 1.0);
        puppet.turn(0, "leg.L.ankle", Vec3::Y, 10.0);
        assert_near(puppet.at(0.0, "Shin.L"), rest, 1e-6);
    }
}
