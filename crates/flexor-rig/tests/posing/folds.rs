//! Legs of three segments: how they fold, and their settings.

use flexor::{Quat, Vec3};
use flexor_rig::{Ease, Kind, Operation};

use super::fixture::*;
use crate::harness::{assert_near, chain};

const HIP: Vec3 = Vec3::new(0.15, 1.0, -0.5);
const KNEE: [&str; 3] = ["Thigh.L", "Shin.L", "Hock.L"];
const HOCK: [&str; 3] = ["Shin.L", "Hock.L", "Paw.L"];

#[test]
fn knee_and_hock_share_the_fold() {
    dog().seven_ways(&[1.0, 2.0, 3.0], |puppet| {
        for (frame, (distance, bend)) in
            (0..).zip([(1.1, 0.0), (1.0, 51.32), (0.8, 91.02), (0.6, 121.19)])
        {
            puppet.move_to(frame, "hind.L.foot", HIP - Vec3::Y * distance);
            // One rounding of a distance at full reach is already a twentieth of a degree.
            let tolerance = if bend == 0.0 { 0.6 } else { 0.02 };
            assert_close(puppet.bend(frame as f32, KNEE), bend, tolerance);
            assert_close(puppet.bend(frame as f32, HOCK), bend, tolerance);
        }
        assert!(puppet.at(3.0, "Shin.L").z > HIP.z && puppet.at(3.0, "Hock.L").z < HIP.z);
        puppet.apply(4, "hind.L.foot", Operation::MoveTo(HIP - Vec3::Y * 1.101));
        assert!(puppet.bend(4.0, KNEE).max(puppet.bend(4.0, HOCK)) < 0.01);
    });
}

#[test]
fn a_horse_keeps_its_ratio_even_after_straightening() {
    let mut puppet = dog_bent(70.0, 35.0).plain();
    let ratio = |puppet: &Puppet| {
        (puppet.bend(0.0, KNEE) / 2.0).to_radians().tan()
            / (puppet.bend(0.0, HOCK) / 2.0).to_radians().tan()
    };
    let at_rest = ratio(&puppet);
    for distance in [1.05, 0.7, 1.5, 0.8] {
        puppet.apply(0, "hind.L.foot", Operation::MoveTo(HIP - Vec3::Y * distance));
        if distance < 1.1 {
            assert_close(ratio(&puppet), at_rest, 1e-3);
        }
    }
}

#[test]
fn a_leg_folds_steadily_from_straight_to_shut() {
    let mut puppet = dog().plain();
    puppet.move_to(0, "hind.L.foot", HIP - Vec3::Y * 1.09);
    puppet.key(0, "hind.L", Ease::Linear);
    puppet.apply(100, "hind.L.foot", Operation::MoveTo(HIP - Vec3::Y * 0.1));
    let bends: Vec<f32> = (0..=100).map(|frame| puppet.bend(frame as f32, KNEE)).collect();
    assert!(bends.is_sorted_by(|one, next| *one <= next + 1e-3) && bends[100] < 176.0, "{bends:?}");
    assert_close(puppet.at(100.0, "Paw.L").distance(HIP), 0.3, 0.005);
}

#[test]
fn pitch_bow_and_twist_never_move_the_foot() {
    dog().seven_ways(&[0.0], |puppet| {
        let [knee, hock, paw] = ["Shin.L", "Hock.L", "Paw.L"].map(|bone| puppet.at(0.0, bone));
        puppet.set(0, "hind.L", "pitch", 0.5);
        assert!(puppet.bend(0.0, KNEE) > 65.0 && puppet.bend(0.0, HOCK) < 40.0);
        puppet.set(0, "hind.L", "pitch", 0.0);
        puppet.set(0, "hind.L", "bow", 30.0);
        assert_near(puppet.at(0.0, "Shin.L"), knee, 5e-5);
        assert!(puppet.at(0.0, "Hock.L").x > hock.x + 0.05);
        puppet.set(0, "hind.L", "bow", 0.0);
        puppet.set(0, "hind.L", "twist", 30.0);
        assert_near(puppet.at(0.0, "Hock.L"), hock, 5e-5);
        assert!(puppet.at(0.0, "Shin.L").x > knee.x + 0.05);
        puppet.set(0, "hind.L", "bow", -20.0);
        puppet.set(0, "hind.L", "pitch", -1.0);
        assert_near(puppet.at(0.0, "Paw.L"), paw, 5e-5);
        assert!(degrees_between(puppet.turn_of(0.0, "Paw.L"), Quat::IDENTITY) < 0.01);
    });
}

#[test]
fn pitch_fades_at_both_extremes() {
    let shift = |distance: f32| {
        let mut puppet = dog().plain();
        puppet.move_to(0, "hind.L.foot", HIP - Vec3::Y * distance);
        let even = puppet.bend(0.0, HOCK);
        puppet.set(0, "hind.L", "pitch", 0.6);
        even - puppet.bend(0.0, HOCK)
    };
    assert!(shift(1.0999) < 2.0 && shift(0.305) < shift(0.8) / 2.0 && shift(0.8) > 20.0);
}

#[test]
fn the_pole_turns_the_whole_leg() {
    dog().seven_ways(&[0.0], |puppet| {
        puppet.move_to(0, "hind.L.foot", HIP - Vec3::Y * 0.8);
        let before = ["Shin.L", "Hock.L"].map(|bone| puppet.at(0.0, bone));
        puppet.move_to(0, "hind.L.pole", HIP + Vec3::X);
        let turned =
            before.map(|joint| HIP + Quat::from_rotation_y(90f32.to_radians()) * (joint - HIP));
        assert_same(&["Shin.L", "Hock.L"].map(|bone| puppet.at(0.0, bone)), &turned, 5e-5);
    });
}

#[test]
fn the_blade_follows_the_reach_and_stays_for_fk() {
    dog().seven_ways(&[0.0], |puppet| {
        let rest = puppet.at(0.0, "UpperArm.L");
        puppet.move_by(0, "fore.L.foot", [0.0, 0.2, 0.35]);
        let shoulder = puppet.at(0.0, "UpperArm.L");
        let paw = puppet.at(0.0, "ForePaw.L");
        assert!(shoulder.z > rest.z + 0.02);
        puppet.turn(0, "fore.L.shoulder", Vec3::X, 30.0);
        assert_near(puppet.at(0.0, "UpperArm.L"), shoulder, 5e-5);
        assert_near(
            puppet.at(0.0, "ForePaw.L"),
            shoulder + Quat::from_rotation_x(30f32.to_radians()) * (paw - shoulder),
            5e-5,
        );
    });
}

#[test]
fn any_number_of_segments_folds() {
    let points: Vec<[f32; 3]> =
        (0..8).map(|index| [0.0, 2.0 - 0.25 * index as f32, 0.1 * (index % 2) as f32]).collect();
    let mut plan = Plan { skeleton: chain(&points), description: Default::default() };
    plan.add("hind", Kind::Fold, &["#0", "#1", "#2", "#3", "#4", "#5", "#6", "#7"], |_, _| {});
    plan.seven_ways(&[0.0], |puppet| {
        puppet.move_to(0, "hind.foot", [0.3, 1.0, 0.2]);
        assert_close(
            puppet.bend(0.0, ["#0", "#1", "#2"]),
            puppet.bend(0.0, ["#5", "#6", "#7"]),
            0.05,
        );
    });
}
