//! A turn plays the way that it was made, through any angle.

use flexor::{Quat, Vec3};
use flexor_rig::{Ease, Mix, Operation, Side};

use super::fixture::*;
use crate::harness::Random;

/// `bone` must go from `from` to `to` degrees about `axis` at an even speed, over frames 0 to 20.
#[track_caller]
fn assert_turns(puppet: &Puppet, bone: &str, axis: Vec3, from: f32, to: f32) {
    for frame in (0..=40).map(|half| half as f32 / 2.0) {
        let degrees = from + (to - from) * frame / 20.0;
        let expected = Quat::from_axis_angle(axis.normalize(), degrees.to_radians());
        let off = degrees_between(puppet.turn_of(frame, bone), expected);
        assert!(off < 0.05, "{bone} is {off} off {degrees} about {axis} at frame {frame}");
    }
}

#[test]
fn one_key_holds_any_turn_about_any_axis() {
    let handles = [
        ("root", "root", "Root"),
        ("hips", "hips", "Hips"),
        ("bone:Sword", "bone:Sword", "Sword"),
        ("arm.L", "arm.L.shoulder", "UpperArm.L"),
        ("arm.L", "arm.L.wrist", "Hand.L"),
        ("leg.L", "leg.L.hip", "Thigh.L"),
        ("leg.L", "leg.L.ankle", "Foot.L"),
        ("spine", "spine.1", "Spine"),
    ];
    let mut random = Random::new(1);
    for (component, handle, bone) in handles {
        for degrees in [181.0, -270.0, 360.0, 365.0, -540.0, 720.0, 1000.0] {
            for axis in [Vec3::X, Vec3::Y, Vec3::Z, random.direction(), random.direction()] {
                let mut puppet = person().plain();
                puppet.key(0, component, Ease::Linear);
                puppet.turn(20, handle, axis, degrees);
                assert_turns(&puppet, bone, axis, 0.0, degrees);
            }
        }
    }
}

#[test]
fn two_keys_that_were_turned_apart_play_through_where_they_came_from() {
    for mix in [Mix::Synced, Mix::FkOnIk, Mix::IkOnFk] {
        for order in [[(0, 35.0), (20, -150.0)], [(20, -150.0), (0, 35.0)]] {
            let mut puppet = person().with_mix(mix).plain();
            [0, 20].into_iter().for_each(|frame| puppet.key(frame, "arm.L", Ease::Linear));
            for (frame, degrees) in order {
                puppet.turn(frame, "arm.L.shoulder", Vec3::Y, degrees);
            }
            assert_turns(&puppet, "UpperArm.L", Vec3::Y, 35.0, -150.0);
        }
    }
}

#[test]
fn a_turn_adds_up_from_small_ones_and_comes_apart_again() {
    let axis = Vec3::new(1.0, 0.2, 0.5);
    let mut puppet = person().plain();
    puppet.key(0, "root", Ease::Linear);
    for step in (1..=16).chain((0..16).rev()).collect::<Vec<_>>().windows(2) {
        let [from, to] = [step[0], step[1]].map(|count| (count - 1) as f32 * 50.0);
        puppet.turn(20, "root", axis, to - from);
        assert_turns(&puppet, "Root", axis, 0.0, to);
    }
}

#[test]
fn a_somersault_survives_keys_that_come_and_go_and_ends_with_a_reset() {
    let mut puppet = person().plain();
    puppet.key(0, "root", Ease::Linear);
    puppet.turn(30, "root", Vec3::X, 720.0);
    puppet.exactly(30, "root", Operation::MoveKey(20));
    puppet.move_by(20, "root", [0.0, 0.0, 2.0]);
    for frame in [10, 3, 17] {
        puppet.key(frame, "root", Ease::Linear);
        assert_turns(&puppet, "Root", Vec3::X, 0.0, 720.0);
    }
    for frame in [10, 17, 3] {
        puppet.exactly(frame, "root", Operation::DeleteKey);
        assert_turns(&puppet, "Root", Vec3::X, 0.0, 720.0);
    }
    puppet.shot.set_looping(true).unwrap();
    assert_turns(&puppet, "Root", Vec3::X, 0.0, 720.0);
    puppet.shot.set_looping(false).unwrap();

    // A lean at its end leaves it a somersault: halfway round each time, the figure is upside down.
    puppet.turn(20, "root", Vec3::Z, 20.0);
    assert!([5.0, 15.0].into_iter().all(|frame| puppet.at(frame, "Head").y < -1.6));
    puppet.exactly(20, "root", Operation::Reset);
    assert_turns(&puppet, "Root", Vec3::X, 0.0, 0.0);
}

#[test]
fn a_typed_angle_and_a_mirrored_swing_go_the_long_way_too() {
    let mut puppet = person().plain();
    puppet.key(0, "hips", Ease::Linear);
    puppet.set(20, "hips", "turn.x", 360.0);
    assert_turns(&puppet, "Hips", Vec3::X, 0.0, 360.0);

    let mut puppet = person().plain();
    [0, 20].into_iter().for_each(|frame| puppet.key(frame, "pose", Ease::Linear));
    for (frame, degrees) in [(0, 35.0), (20, -150.0)] {
        puppet.turn(frame, "arm.L.shoulder", Vec3::Y, degrees);
        puppet.exactly(frame, "arm.L", Operation::MirrorFrom(Side::Left));
    }
    assert_turns(&puppet, "UpperArm.R", Vec3::Y, -35.0, 150.0);
}

/// At 45 degrees to the arm, so that a swing round it twists the arm too.
const SLANTING: Vec3 = Vec3::new(1.0, 1.0, 0.0);

#[test]
fn an_arm_that_has_swung_right_round_has_nothing_to_unwind() {
    for back in [Operation::Reset, Operation::CopyFrom(0)] {
        for keys in [1, 4] {
            let mut puppet = person().plain();
            puppet.key(0, "arm.L", Ease::Linear);
            for key in 1..=keys {
                puppet.key(key * 20 / keys, "arm.L", Ease::Linear);
                puppet.turn(key * 20 / keys, "arm.L.shoulder", SLANTING, 360.0 / keys as f32);
            }
            puppet.shot.set_looping(true).unwrap();
            assert_turns(&puppet, "UpperArm.L", SLANTING, 0.0, 360.0);
            puppet.shot.set_looping(false).unwrap();

            puppet.exactly(30, "arm.L", back.clone());
            puppet.exactly(30, "arm.L", Operation::MirrorFrom(Side::Left));
            for frame in 20..=30 {
                for bone in puppet.shot.rig().skeleton().bones() {
                    let name = puppet.shot.rig().skeleton().name(bone);
                    let off = degrees_between(puppet.turn_of(frame as f32, name), Quat::IDENTITY);
                    assert!(off < 0.1, "{name} is turned by {off} at frame {frame}");
                }
            }
        }
    }
}

#[test]
fn a_mirror_and_a_flip_take_a_long_turn_to_the_other_side() {
    let mirrored = SLANTING * Vec3::new(1.0, -1.0, -1.0);
    for mix in [Mix::Synced, Mix::IkOnFk] {
        for degrees in [200.0, -250.0, 360.0] {
            for (operation, left) in
                [(Operation::MirrorFrom(Side::Left), degrees), (Operation::Flip, 0.0)]
            {
                let mut puppet = person().with_mix(mix).plain();
                puppet.key(0, "pose", Ease::Linear);
                puppet.turn(20, "arm.L.shoulder", SLANTING, degrees);
                puppet.exactly(20, "pose", operation);
                assert_turns(&puppet, "UpperArm.L", SLANTING, 0.0, left);
                assert_turns(&puppet, "UpperArm.R", mirrored, 0.0, degrees);
            }
        }
    }
}

#[test]
fn an_angle_that_is_typed_beside_other_channels_is_still_a_turn() {
    let mut puppet = person().plain();
    puppet.key(0, "hips", Ease::Linear);
    let changes = [("turn.x", 360.0), ("turn.y", 0.0), ("turn.z", 0.0), ("move.z", 1.0)];
    let changes = changes.map(|(name, value)| (name.to_owned(), value));
    puppet.exactly(20, "hips", Operation::Set(changes.into()));
    assert_turns(&puppet, "Hips", Vec3::X, 0.0, 360.0);
}
