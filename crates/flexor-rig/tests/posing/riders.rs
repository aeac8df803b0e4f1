//! Joints that the file does not hang from one another.

use flexor::Vec3;
use flexor::anatomy::Role;
use flexor_rig::{Character, Kind, Operation, Pin, Rig, Side};

use super::creatures::control_rig;
use super::crowds::MIXES;
use super::fixture::*;

#[test]
fn a_scattered_figure_poses_as_if_its_bones_hung_together() {
    let by = |x, y, z| Operation::MoveBy(Vec3::new(x, y, z));
    let pose = |puppet: &mut Puppet| {
        let edits = [
            puppet.edit(0, "pose", Operation::Key),
            puppet.edit(10, "hips", by(0.05, -0.15, 0.1)),
            puppet.edit(10, "hips", Operation::rotate_by(Vec3::Y, 25.0)),
            puppet.edit(10, "spine.2", Operation::rotate_by(Vec3::Z, 20.0)),
            puppet.edit(10, "arm.L.wrist", by(-0.2, -0.1, 0.2)),
            puppet.edit(10, "arm.L.wrist", Operation::rotate_by(Vec3::X, 60.0)),
            puppet.edit(10, "index.L.1", Operation::rotate_by(Vec3::Y, 40.0)).mirrored(),
            puppet.edit(10, "leg.L", Operation::set("roll", 20.0)),
            puppet.edit(10, "leg.R", Operation::Pin(Pin::until(20))),
            puppet.edit(20, "root", by(0.1, 0.0, 0.0)),
            puppet.edit(20, "spine.tip", by(0.0, -0.03, 0.1)),
            puppet.edit(30, "pose", Operation::MirrorFrom(Side::Left)),
            puppet.edit(40, "arm.L.wrist", by(0.1, -0.3, 0.4)).pulling(),
        ];
        for edit in edits {
            puppet.shot.apply(&edit).unwrap();
        }
        [0.0, 4.5, 10.0, 15.0, 20.0, 30.0, 40.0].map(|frame| puppet.joints(frame)).concat()
    };
    for mix in MIXES {
        let [usual, scattered] = [false, true].map(|is| control_rig(is).with_mix(mix));
        let expected = pose(&mut usual.plain());
        assert_same(&pose(&mut scattered.plain()), &expected, 2e-4);
    }
}

#[test]
fn scattered_joints_keep_their_lengths_in_any_axes() {
    control_rig(true).seven_ways(&[0.0], |puppet| {
        let length =
            |puppet: &Puppet, one, other| puppet.at(0.0, one).distance(puppet.at(0.0, other));
        let pairs = [
            ("Thigh.L", "Shin.L"),
            ("Shin.L", "Hock.L"),
            ("Hock.L", "Foot.L"),
            ("Shin.L", "Calf.L"),
            ("Spine", "Waist"),
            ("Hand.L", "Index.L"),
        ];
        let before = pairs.map(|(one, other)| length(puppet, one, other));
        puppet.move_by(0, "hips", [0.1, -0.2, 0.1]);
        puppet.turn(0, "hips", Vec3::X, 20.0);
        for ((one, other), before) in pairs.into_iter().zip(before) {
            assert_close(length(puppet, one, other), before, 5e-5);
        }
        assert_same(&[puppet.at(0.0, "Foot.L")], &[Vec3::new(0.1, 0.1, 0.0)], 5e-5);
    });
}

#[test]
fn the_anatomy_has_the_bodys_own_hierarchy() {
    let [usual, scattered] = [false, true].map(|is| control_rig(is).plain().shot.rig().clone());
    assert_eq!(usual.anatomy().riders, []);
    assert_eq!(scattered.anatomy().riders.len(), 2 + 2 * 7);
    let parents = |rig: &Rig| rig.anatomy().parents(rig.skeleton());
    assert_eq!(parents(&scattered), parents(&usual));
    for (role, limb) in
        [(Role::Finger, Role::Arm), (Role::Clavicle, Role::Arm), (Role::Toes, Role::Leg)]
    {
        for chain in scattered.anatomy().chains_of(role) {
            let owner = chain.limb.unwrap();
            assert_eq!((owner.role, owner.side), (limb, chain.part.side));
        }
    }
}

#[test]
fn a_joint_above_an_earlier_one_or_in_another_limb_is_refused() {
    let cases = [
        (["Calf.L", "Shin.L", "Thigh.L"], "\"Thigh.L\" is not below \"Shin.L\""),
        (["Thigh.L", "Shin.L", "Calf.R"], "it is part of \"leg.R\""),
        (["Thigh.L", "Shin.L", "Thigh.L"], "not a chain"),
    ];
    for (bones, expected) in cases {
        let mut plan = control_rig(true);
        plan.add("leg.L", Kind::Limb, &bones, |_, _| {});
        let error = Rig::new(&Character::new(plan.skeleton), &plan.description).unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
}
