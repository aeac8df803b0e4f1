//! A figure under a parent with a negative scale is fitted as it is seen.

use flexor::{Quat, Vec3};

use super::RiggedFigure;
use super::sketch::{PERSON_LEG, Played, Sketch, animated, degrees_apart};

/// The same symmetrical figure, with each left bone where the right one was.
fn mirrored(figure: &RiggedFigure) -> RiggedFigure {
    let mut rest = figure.rig.skeleton().rest_pose();
    rest[figure.rig.anatomy().root[0]].scale = Vec3::new(-1.0, 1.0, 1.0);
    let mut character = figure.character.clone();
    character.skeleton = character.skeleton.with_rest(&rest).unwrap();
    RiggedFigure { character, rig: figure.rig.clone() }.described(figure.rig.description())
}

#[test]
fn a_mirrored_source_or_target_moves_the_limbs_that_are_seen_to_move() {
    let source = Sketch::person(&PERSON_LEG).build();
    let target = Sketch::person(&PERSON_LEG.map(|[x, y, z]| [1.5 * x, y, z])).build();
    let bone = |name| source.rig.skeleton().find(name).unwrap();
    let reaches = |figure: &RiggedFigure| {
        animated(figure, |time, pose| {
            pose[bone("arm.L/0")].rotation = Quat::from_rotation_z(time);
            pose[bone("arm.L/1")].rotation = Quat::from_rotation_y(-time);
            pose[bone("leg.L/0")].rotation = Quat::from_rotation_z(0.5 * time);
        })
    };
    for (source, target) in [(&mirrored(&source), &target), (&source, &mirrored(&target))] {
        let clip = reaches(source);
        let own = Played::new(source, &clip);
        let fitted = Played::fitted(target, source, &clip);
        for (moved, follows) in [("arm.L", "arm.R"), ("arm.R", "arm.L"), ("leg.L", "leg.R")] {
            let span = |played: &Played<'_>, limb: &str| {
                played.between(&format!("{limb}/0"), &format!("{limb}/2"))
            };
            assert!(degrees_apart(&span(&own, moved), &span(&fitted, follows)) < 2.0, "{moved}");
        }
    }
}
