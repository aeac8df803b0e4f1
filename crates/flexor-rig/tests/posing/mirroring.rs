//! Mirrored edits, and mirroring and flipping a pose.

use flexor::{Quat, Vec3};
use flexor_rig::{Mix, Operation, Side, WarningKind};

use super::fixture::*;
use crate::harness::assert_near;

/// Each joint's other side, reflected in the plain figure's middle.
pub(super) fn mirror_image(puppet: &Puppet, frame: f32) -> Vec<Vec3> {
    let joints = puppet.joints(frame);
    let skeleton = &puppet.variant.skeleton;
    let image = |bone: flexor::Bone| match skeleton.name(bone) {
        name if name.starts_with("Sword") => joints[bone.index()],
        name => {
            let other = if name.ends_with(".L") {
                name.replace(".L", ".R")
            } else {
                name.replace(".R", ".L")
            };
            joints[puppet.bone(&other).index()] * Vec3::new(-1.0, 1.0, 1.0)
        }
    };
    skeleton.bones().take(joints.len()).map(image).collect()
}

fn left_side_edits() -> Vec<(&'static str, Operation)> {
    let turn = |axis: [f32; 3], degrees| Operation::rotate_by(axis, degrees);
    vec![
        ("clavicle.L", turn([0.0, 0.3, 1.0], 15.0)),
        ("arm.L.wrist", Operation::MoveTo(Vec3::new(0.5, 1.35, 0.25))),
        ("arm.L.pole", Operation::MoveBy(Vec3::new(0.1, 0.3, 0.0))),
        ("arm.L.wrist", turn([1.0, 0.5, 0.2], 50.0)),
        ("arm.L.elbow", Operation::ScaleBy(Vec3::splat(1.2))),
        ("index.L", Operation::set("curl", 30.0)),
        ("index.L.1", turn([0.0, 1.0, 0.0], 20.0)),
        ("leg.L", Operation::set("roll", 25.0)),
        ("leg.L", Operation::set("bank", 10.0)),
        ("leg.L", Operation::set("stretch", 1.0)),
        ("leg.L.ankle", Operation::MoveBy(Vec3::new(0.2, -0.3, 0.3))),
        ("toes.L", turn([1.0, 0.2, 0.0], -20.0)),
        ("bone:Thumb.L", Operation::MoveBy(Vec3::new(0.01, 0.02, 0.0))),
    ]
}

#[test]
fn mirrored_edits_keep_the_figure_symmetrical() {
    for mix in [Mix::Synced, Mix::IkOnFk] {
        person().with_mix(mix).seven_ways(&[0.0], |puppet| {
            for (on, operation) in left_side_edits() {
                assert_eq!(
                    puppet.shot.apply(&puppet.edit(0, on, operation).with_mirror(true)).unwrap(),
                    []
                );
            }
            for on in ["arm.L.wrist", "clavicle.L"] {
                let turned = puppet.variant.turn(Quat::from_rotation_y(0.4))
                    * puppet.shot.evaluate(0.0).handle(on).unwrap().rotation;
                puppet
                    .shot
                    .apply(&puppet.edit(0, on, Operation::RotateTo(turned)).with_mirror(true))
                    .unwrap();
            }
            assert_same(&puppet.joints(0.0), &mirror_image(puppet, 0.0), 1e-4);
        });
    }
}

#[test]
fn a_fold_s_settings_mirror_too() {
    dog().seven_ways(&[0.0], |puppet| {
        for leg in ["hind.L", "fore.L"] {
            for (name, value) in
                [("pitch", 0.4), ("bow", 20.0), ("twist", -15.0), ("softness", 0.1), ("roll", 20.0)]
            {
                puppet
                    .shot
                    .apply(&puppet.edit(0, leg, Operation::set(name, value)).with_mirror(true))
                    .unwrap();
            }
            let edit =
                puppet.edit(0, &format!("{leg}.foot"), Operation::MoveBy(Vec3::new(0.1, 0.2, 0.1)));
            assert_eq!(puppet.shot.apply(&edit.with_mirror(true)).unwrap(), []);
        }
        assert_same(&puppet.joints(0.0), &mirror_image(puppet, 0.0), 1e-4);
    });
}

#[test]
fn a_whole_pose_mirrors_flips_copies_and_resets() {
    for mix in [Mix::Synced, Mix::FkOnIk] {
        person().with_mix(mix).seven_ways(&[0.0, 10.0], |puppet| {
            let rest = puppet.joints(0.0);
            left_side_edits()
                .into_iter()
                .for_each(|(on, operation)| puppet.exactly(0, on, operation));
            puppet.exactly(0, "pose", Operation::Key);
            puppet.exactly(10, "pose", Operation::MirrorFrom(Side::Left));
            assert_same(&puppet.joints(10.0), &mirror_image(puppet, 10.0), 1e-4);
            assert_near(puppet.at(10.0, "Hand.L"), puppet.at(0.0, "Hand.L"), 5e-5);

            puppet.move_by(0, "hips", [0.1, -0.1, 0.0]);
            puppet.turn(0, "spine.2", [0.3, 1.0, 0.5], 25.0);
            puppet.move_by(0, "head.target", [0.3, 0.1, 0.0]);
            let posed = puppet.joints(0.0);
            let image = mirror_image(puppet, 0.0);
            puppet.exactly(20, "pose", Operation::CopyFrom(0));
            assert_same(&puppet.joints(20.0), &posed, 5e-5);
            puppet.exactly(20, "pose", Operation::Flip);
            assert_same(&puppet.joints(20.0), &image, 1e-4);
            puppet.exactly(30, "pose", Operation::Reset);
            assert_same(&puppet.joints(30.0), &rest, 5e-5);
        });
    }
}

#[test]
fn the_plane_goes_with_the_body() {
    let mut puppet = person().plain();
    puppet.turn(0, "root", Vec3::Y, 90.0);
    puppet.move_by(0, "root", [3.0, 0.0, 1.0]);
    for (on, to) in [("arm.L.wrist", [3.3, 1.3, 0.7]), ("leg.L.ankle", [3.2, 0.3, 0.7])] {
        puppet
            .shot
            .apply(&puppet.edit(0, on, Operation::MoveTo(to.into())).with_mirror(true))
            .unwrap();
        assert_near(puppet.handle(0.0, &on.replace(".L", ".R")), [to[0], to[1], 1.3], 1e-5);
    }
    let warnings =
        puppet.shot.apply(&puppet.edit(0, "hips", Operation::Key).with_mirror(true)).unwrap();
    assert_eq!(warnings[0].kind, WarningKind::NoOtherSide);
}
