//! Which of a source's components moves which of a target's.

use flexor::ModelPose;
use flexor_rig::{BodyPart, FaultKind, MotionError, Role, check_rig, fit_clip};

use super::{LAST_FRAME, RiggedFigure};

/// The figure with a component under a new name and of no known role, or removed if there is no name.
fn with_unknown_role(figure: &RiggedFigure, name: &str, new_name: Option<&str>) -> RiggedFigure {
    let mut description = figure.rig.description().clone();
    let fields = description.components.remove(name).unwrap().with_part(BodyPart::new(Role::Other));
    description.components.extend(new_name.map(|new_name| (new_name.to_owned(), fields)));
    figure.described(&description)
}

#[test]
fn parts_of_no_known_role_correspond_only_by_name() {
    let dog = RiggedFigure::found(flexor_io::dog());
    let clip = dog.creeping_walk();
    let bone = dog.rig.component("tail").unwrap().bones()[0];
    let source = with_unknown_role(&dog, "tail", Some("stinger"));
    let rotation_in = |figure: &RiggedFigure, clip| {
        let pose = figure.playing(clip).pose(LAST_FRAME as f32);
        ModelPose::new(figure.rig.skeleton(), &pose)[bone].matrix3
    };
    let long_legged = dog.with_legs_scaled(1.3);

    let same_name = with_unknown_role(&long_legged, "tail", Some("stinger"));
    let fitted = fit_clip(&clip, source.pair(), same_name.pair()).unwrap();
    assert!(fitted.unused.is_empty() && fitted.unmoved.is_empty());
    assert!(rotation_in(&same_name, &fitted.clip).abs_diff_eq(rotation_in(&source, &clip), 1e-5));

    let other_name = with_unknown_role(&long_legged, "tail", Some("whip"));
    let fitted = fit_clip(&clip, source.pair(), other_name.pair()).unwrap();
    assert_eq!(fitted.unused, ["stinger"]);
    assert_eq!(fitted.unmoved, ["whip"]);

    // A name is no evidence against a role.
    let called_tail = with_unknown_role(&dog, "tail", Some("tail"));
    let fitted = fit_clip(&clip, called_tail.pair(), long_legged.pair()).unwrap();
    assert_eq!(fitted.unused, ["tail"]);
    assert_eq!(fitted.unmoved, ["tail"]);
}

#[test]
fn a_missing_part_is_reported_by_its_usual_name() {
    let mannequin = RiggedFigure::found(flexor_io::mannequin());
    let one_legged = with_unknown_role(&mannequin, "leg.R", None);
    let error =
        fit_clip(&mannequin.creeping_walk(), mannequin.pair(), one_legged.pair()).unwrap_err();
    assert_eq!(error, MotionError::TargetLacks(vec!["leg.R".to_owned()]));
    assert!(error.to_string().contains(r#"[components."leg.R"] with kind = "limb""#), "{error}");

    let faults = check_rig(&one_legged.character, &one_legged.rig);
    assert_eq!(faults.len(), 1);
    assert_eq!(faults[0].kind, FaultKind::SidesDiffer);
    assert_eq!(faults[0].message, r#"has no other side: there is no "leg.R""#);
}
