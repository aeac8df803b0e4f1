//! Limbs with no hand or foot bone, limbs of one bone, wings, many legs and none.

use flexor::Vec3;
use flexor::anatomy::Role;
use flexor_rig::{
    Allowed, BakeOptions, Character, Ease, Kind, Mix, Operation, Pin, Pivot, Rig, Shot, Side,
    WarningKind, lock_feet,
};

use super::creatures::*;
use super::crowds::MIXES;
use super::fixture::*;
use super::mirroring::mirror_image;
use crate::harness::{assert_near, figure};

#[test]
fn a_leg_with_no_foot_bone_stands_on_its_tip() {
    let puppet = bird().plain();
    let rig = puppet.shot.rig();
    let leg = rig.component("leg.L").unwrap();
    assert!(leg.has_foot() && leg.bones().len() == 2);
    let ankle = leg.end_handle();
    assert_eq!((ankle.path(), ankle.allows(), ankle.bone()), ("leg.L.ankle", Allowed::MOVE, None));

    let anatomy = rig.anatomy().limb(leg.part()).unwrap();
    let sole = anatomy.sole.unwrap();
    assert_eq!((anatomy.end_bone, anatomy.joints.len()), (None, 2));
    let pivots = [Pivot::Heel, Pivot::Ball, Pivot::Toe, Pivot::End];
    let posed = pivots.map(|pivot| puppet.shot.evaluate(0.0).pivot("leg.L", pivot).unwrap());
    for point in [anatomy.end, sole.heel, sole.ball, sole.toe].into_iter().chain(posed) {
        assert_near(point, [0.1, 0.0, 0.0], 1e-6);
    }
}

#[test]
fn a_tip_is_dragged_and_planted_as_an_ankle_is() {
    for mix in MIXES {
        bird().with_mix(mix).seven_ways(&[0.0, 5.0, 10.0], |puppet| {
            puppet.key(0, "pose", Ease::Linear);
            puppet.move_by(10, "hips", [0.0, -0.2, 0.0]);
            // Two sides of 0.5 over a base of 0.6 are 0.4 high.
            assert_near(puppet.at(10.0, "Shin.R"), [-0.1, 0.3, 0.4], 5e-5);
            assert_near(puppet.at(5.0, "ShinEnd.R"), [-0.1, 0.0, 0.0], 5e-5);
            puppet.move_to(10, "leg.L.ankle", [0.3, 0.1, 0.2]);
            puppet.move_by(10, "leg.L.pole", [0.2, 0.0, 0.0]);
            assert_near(puppet.at(10.0, "ShinEnd.L"), [0.3, 0.1, 0.2], 5e-5);
            assert_near(puppet.handle(10.0, "leg.L.ankle"), [0.3, 0.1, 0.2], 5e-5);
        });
    }
}

#[test]
fn a_leg_that_leaves_out_its_foot_ends_at_the_ankle_and_not_at_the_toes() {
    let mut plan = control_rig(false);
    plan.add("leg.{}", Kind::Limb, &["Shin.{}", "Hock.{}"], |_, _| {});
    plan.seven_ways(&[], |puppet| {
        assert_near(puppet.handle(0.0, "leg.L.ankle"), [0.1, 0.1, 0.0], 1e-4)
    });
}

#[test]
fn a_tip_refuses_to_rotate_or_roll() {
    let mut puppet = bird().plain();
    let turn = puppet.edit(0, "leg.L.ankle", Operation::rotate_by(Vec3::X, 10.0));
    assert!(puppet.shot.apply(&turn).unwrap_err().to_string().contains("leg.L.knee"));
    let roll = puppet.edit(0, "leg.L", Operation::set("roll", 10.0));
    assert!(puppet.shot.apply(&roll).unwrap_err().to_string().contains("leg.L.roll"));
}

#[test]
fn a_stretched_limb_grows_right_to_its_tip() {
    // Each limb lies along one of its bone's own axes, so it grows without shear.
    let mut puppet = blocks().plain();
    puppet.set(0, "leg.L", "stretch", 1.0);
    puppet.move_to(0, "leg.L.ankle", [0.1, -0.1, 0.8]);
    assert_near(puppet.at(0.0, "LegEnd.L"), [0.1, -0.1, 0.8], 1e-5);
    puppet.exactly(0, "arm.L.shoulder", Operation::ScaleBy(Vec3::new(1.5, 1.0, 1.0)));
    assert_near(puppet.at(0.0, "ArmEnd.L"), [0.3, 0.25, 0.0], 1e-5);
}

#[test]
fn one_bone_aims_at_its_goal_and_says_how_far_it_is_from_a_dragged_one() {
    for mix in MIXES {
        blocks().with_mix(mix).seven_ways(&[0.0], |puppet| {
            puppet.move_to(0, "arm.R.wrist", [-0.6, 0.6, 0.0]);
            let warnings =
                puppet.apply(0, "arm.L.wrist", Operation::MoveTo(Vec3::new(0.9, 0.2, 0.0)));
            assert!(matches!(warnings[0].kind, WarningKind::OutOfReach { .. }));
            assert_near(puppet.at(0.0, "ArmEnd.L"), [0.6, 0.6, 0.0], 5e-5);
            assert_near(puppet.at(0.0, "ArmEnd.R"), [-0.6, 0.6, 0.0], 5e-5);
        });
    }
}

#[test]
fn a_leg_of_one_bone_keeps_its_place_while_it_cannot_reach_it() {
    blocks().seven_ways(&[0.0, 10.0], |puppet| {
        puppet.key(0, "pose", Ease::Linear);
        puppet.exactly(0, "leg.R", Operation::Pin(Pin::until(10).with_pivot(Pivot::Toe)));
        puppet.key(10, "pose", Ease::Linear);
        // The hip is then 0.25 from the foot's place, which is half of the leg.
        puppet.move_by(10, "hips", [0.0, -0.3, 0.15]);
        for (bone, x) in [("LegEnd.L", 0.1), ("LegEnd.R", -0.1)] {
            assert_near(puppet.at(10.0, bone), [x, -0.2, -0.15], 5e-5);
        }
        puppet.move_by(10, "hips", [0.0, 0.3, -0.15]);
        assert_near(puppet.at(10.0, "LegEnd.L"), [0.1, 0.0, 0.0], 5e-5);
    });
}

#[test]
fn a_flat_wing_folds_in_a_zigzag_in_its_own_plane_and_mirrors() {
    bird().seven_ways(&[0.0], |puppet| {
        let wing = puppet.shot.rig().component("wing.L").unwrap();
        assert!(wing.role() == Role::Wing && !wing.has_foot());
        puppet.move_to(0, "wing.L.wrist", [0.6, 1.0, 0.0]);
        puppet.exactly(0, "wing.L", Operation::MirrorFrom(Side::Left));
        assert_same(&puppet.joints(0.0), &mirror_image(puppet, 0.0), 5e-5);

        // The elbow points back, the next joint forward, and so on.
        let joints = WING.map(|bone| puppet.at(0.0, bone));
        for (index, three) in joints.windows(3).enumerate() {
            let points = (three[1] - three[0].midpoint(three[2])).normalize();
            assert!(points.z * if index % 2 == 0 { -1.0 } else { 1.0 } > 0.9, "{index}: {points}");
            assert_close(three[1].y, 1.0, 5e-5);
        }
    });
}

#[test]
fn a_spiders_feet_stay_planted_and_its_knees_stay_up() {
    let legs = || (1..=4).flat_map(|number| ["L", "R"].map(|side| (number, side)));
    for mix in [Mix::Synced, Mix::IkOnFk] {
        spider().with_mix(mix).seven_ways(&[5.0, 10.0], |puppet| {
            assert_eq!(puppet.shot.rig().anatomy().limbs_of(Role::Leg).count(), 8);
            puppet.key(0, "hips", Ease::Linear);
            puppet.move_by(10, "hips", [0.06, 0.05, 0.08]);
            puppet.turn(10, "hips", Vec3::Y, 30.0);
            for (number, side) in legs() {
                let foot = format!("Leg{number}End.{side}");
                for frame in [3.0, 10.0] {
                    assert_near(puppet.at(frame, &foot), puppet.at(0.0, &foot), 5e-5);
                    let [hip, knee] =
                        [0, 1].map(|at| puppet.at(frame, &format!("Leg{number}_{at}.{side}")));
                    let line = puppet.at(frame, &foot) - hip;
                    let points = (knee - hip).reject_from(line).normalize();
                    assert!(points.y > 0.85, "{foot}: {points}");
                }
            }
        });
    }
}

#[test]
fn a_pull_takes_the_body_along_and_leaves_the_other_tips() {
    let cases = [
        (spider(), "leg1.L.foot", Vec3::new(0.15, 0.2, 0.15), ["Leg4End.R", "Leg2End.L"]),
        (bird(), "wing.L.wrist", Vec3::new(0.2, -0.2, 0.1), ["ShinEnd.L", "ShinEnd.R"]),
        (blocks(), "arm.L.wrist", Vec3::new(0.0, -0.03, 0.2), ["LegEnd.L", "LegEnd.R"]),
    ];
    for (plan, handle, by, feet) in cases {
        let mut puppet = plan.plain();
        let target = puppet.handle(0.0, handle) + by;
        let planted = feet.map(|foot| puppet.at(0.0, foot));
        let pull = puppet.edit(0, handle, Operation::MoveTo(target)).pulling();
        puppet.shot.apply(&pull).unwrap();
        assert_near(puppet.handle(0.0, handle), target, 2e-3);
        assert_same(&feet.map(|foot| puppet.at(0.0, foot)), &planted, 2e-3);
    }
}

#[test]
fn a_snake_has_no_hips_and_still_poses_pulls_and_flips() {
    snake().seven_ways(&[0.0], |puppet| {
        let curl = puppet.edit(0, "tail.tip", Operation::MoveTo(Vec3::new(0.8, 0.05, -1.4)));
        assert_eq!(puppet.shot.apply(&curl.pulling()).unwrap(), []);
        puppet.exactly(0, "pose", Operation::Flip);
        assert_near(puppet.at(0.0, "Tail20"), [-0.8, 0.05, -1.4], 1e-4);
    });
}

#[test]
fn any_legs_are_locked_with_no_warning() {
    for (plan, foot, count) in
        [(spider(), "Leg3End.R", 8), (bird(), "ShinEnd.L", 2), (blocks(), "LegEnd.L", 2)]
    {
        // The whole figure creeps forward by 4 cm in two seconds, and its feet slide with it.
        let mut puppet = plan.plain();
        puppet.key(0, "root", Ease::Linear);
        puppet.move_by(60, "root", [0.0, 0.0, 0.04]);
        let clip = puppet.shot.bake(&BakeOptions::default()).unwrap().clip;
        puppet.shot = Shot::new(puppet.shot.rig().clone());
        puppet.shot.set_base(Some(clip));

        let locked = lock_feet(&mut puppet.shot, 60).unwrap();
        assert_eq!((locked.contacts, locked.warnings), (count, Vec::new()), "{foot}");
        assert_near(puppet.at(55.0, foot), puppet.at(5.0, foot), 2e-3);
        assert_eq!(puppet.shot.bake(&BakeOptions::default()).unwrap().warnings, []);
    }
    assert!(lock_feet(&mut snake().plain().shot, 10).is_err());
}

#[test]
fn three_hundred_components_on_ten_thousand_bones_build_and_pose() {
    let names: Vec<String> = (0..10_000).map(|index| format!("b{index}")).collect();
    // One line of 9,700 bones, and 300 more that hang from the top but ride along that line.
    let row = |index: usize| {
        let parent = if index < 9_700 { index.checked_sub(1) } else { Some(0) };
        (names[index].as_str(), parent, [0.0, (index % 9_700) as f32 * 1e-3, 0.0])
    };
    let mut plan = Plan::new(figure(&(0..names.len()).map(row).collect::<Vec<_>>()));
    plan.add("spine", Kind::Chain, &["b1", "b4000", "b9000"], |_, _| {});
    for (index, name) in names[9_700..].iter().enumerate() {
        let carrier = &names[9_699 - index];
        plan.add(&format!("loose {name}"), Kind::Bone, &[name], |loose, _| {
            loose.carried_by = Some(carrier.clone())
        });
    }
    let started = std::time::Instant::now();
    let rig = Rig::new(&Character::new(plan.skeleton), &plan.description).unwrap();
    eprintln!("built in {:?}", started.elapsed());
    assert_eq!(rig.anatomy().riders.len(), 300);

    let mut shot = Shot::new(rig);
    shot.apply(&flexor_rig::Edit::new(0, "spine.1", Operation::rotate_by(Vec3::Z, 90.0))).unwrap();
    let last = shot.evaluate(0.0).model().position(flexor::Bone::new(9_999));
    assert_near(last, [-0.298, 0.001, 0.0], 1e-4);
    eprintln!("posed in {:?}", started.elapsed());
}
