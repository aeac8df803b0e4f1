use flexor::Vec3;
use flexor_document::{Document, Error, RigFile};
use flexor_rig::{Edit, Kind, Mix, Operation, Role};

use crate::{assert_says, mannequin, mutations, position};

fn corrected(mut document: Document, text: &str) -> Result<(Document, Vec<String>), Error> {
    let warnings = document.apply_rig_file(&RigFile::parse("rig.toml", text)?)?;
    Ok((document, warnings))
}

const CORRECTIONS: &str = r#"[components.ARM.l]
Mix = "FK-on-IK"

[components.ponytail]
kind = "chain"
bones = ["ponytail1", "Ponytail2"]

[components."little.R"]
bones = []

[rest."Forearm.R"]
position = [-0.375, 1.19, -0.04]
"#;

#[test]
fn a_rig_file_replaces_only_the_fields_that_it_gives() {
    let mut expected = mannequin().rig().description().components["arm.L"].clone();
    expected.mix = Some(Mix::FkOnIk);
    let (document, _) = corrected(mannequin(), CORRECTIONS).unwrap();
    assert_eq!(document.rig().description().components["arm.L"], expected);
    assert_eq!(document.rig().component("ponytail").unwrap().kind(), Kind::Chain);
    assert!(document.rig().component("little.R").is_none());
    assert!(
        position(&document, "Forearm.R", 0.0).abs_diff_eq(Vec3::new(-0.375, 1.19, -0.04), 1e-6)
    );

    let (again, _) = corrected(mannequin(), &document.rig_text().unwrap()).unwrap();
    assert_eq!(again.rig().description(), document.rig().description());
}

#[test]
fn a_found_component_gives_way_to_a_table_that_takes_its_joint() {
    let stub = "components.stub = { kind = 'chain', bones = ['Index2.L', 'Index3.L'] }\n";
    let (document, _) = corrected(mannequin(), stub).unwrap();
    assert!(document.rig().component("stub").is_some());
    assert!(document.rig().component("index.L").is_none());
    assert!(document.rig().component("index.R").is_some());

    let both = format!("{stub}components.'index.L'.bends_toward = [0, -1, 0]");
    let error = corrected(mannequin(), &both).map(drop).unwrap_err();
    assert!(error.to_string().contains("is a joint of"), "{error}");
}

#[test]
fn a_fold_in_an_older_shot_keeps_its_foot() {
    let fold = "components.'arm.L'.bones = []\n\
        [components.'wing.L']\nkind = 'fold'\ntip = [0.9, 1.2, 0]\n\
        bones = ['UpperArm.L', 'Forearm.L', 'Hand.L']";
    let (mut document, _) = corrected(mannequin(), fold).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.shot");
    document.save(&path).unwrap();
    let text = std::fs::read_to_string(&path).unwrap();
    assert!(text.contains("version = 3"));

    for (version, role, has_end_bone) in [(3, Role::Wing, false), (2, Role::Other, true)] {
        std::fs::write(&path, text.replace("version = 3", &format!("version = {version}")))
            .unwrap();
        let reopened = Document::open(&path, &flexor_io::ReadOptions::default()).unwrap();
        let wing = reopened.rig().component("wing.L").unwrap();
        let limb = reopened.rig().anatomy().limb(wing.part()).unwrap();
        assert_eq!((wing.role(), limb.end_bone.is_some()), (role, has_end_bone));
        assert_eq!(wing.has_foot(), has_end_bone);
    }
}

#[test]
fn what_was_found_about_replaced_joints_is_forgotten() {
    let swap = "components.'arm.L'.bones = ['UpperArm.R', 'Forearm.R', 'Hand.R']\n\
                components.'arm.R'.bones = ['UpperArm.L', 'Forearm.L', 'Hand.L']";
    let (document, _) = corrected(mannequin(), swap).unwrap();
    assert_eq!(document.rig().description().components["arm.L"].twist_bones, Some(Vec::new()));
}

#[test]
fn a_fold_that_is_described_afresh_with_no_tip_ends_at_its_last_bone() {
    let fold =
        "[components.'arm.L']\nkind = 'fold'\nbones = ['UpperArm.L', 'Forearm.L', 'Hand.L']\n";
    let ends_at_bone = |document: &Document| {
        document.rig().component("arm.L").unwrap().end_handle().bone().is_some()
    };
    let (document, _) = corrected(mannequin(), &format!("{fold}tip = [0.7, 0.9, 0.0]")).unwrap();
    assert!(!ends_at_bone(&document));
    let (document, _) = corrected(document, "components.'arm.L'.mix = 'fk-on-ik'").unwrap();
    assert!(!ends_at_bone(&document));
    assert!(ends_at_bone(&corrected(document, fold).unwrap().0));
}

#[test]
fn keys_outlive_a_correction_unless_their_component_goes() {
    let mut document = mannequin();
    let target = Vec3::new(0.3, 1.3, 0.3);
    document.apply(&Edit::new(5, "arm.L.wrist", Operation::MoveTo(target))).unwrap();
    document.apply(&Edit::new(5, "little.R", Operation::set("curl", 30.0))).unwrap();
    let (mut document, warnings) = corrected(document, "components.'little.R'.bones = []").unwrap();
    assert!(position(&document, "Hand.L", 5.0).abs_diff_eq(target, 1e-5));
    assert!(warnings.len() == 1 && warnings[0].contains("little.R"), "{warnings:?}");
    document.undo();
    assert_eq!(document.shot().key_marks("little.R").len(), 1);
}

#[test]
fn a_slip_is_reported_with_its_line_and_cause() {
    for (from, to, line, words) in [
        ("ARM.l", "'arn.L'", 1, &["arn.L", "\"arm.L\""][..]),
        ("Mix", "mixx", 2, &["\"mix\""]),
        ("FK-on-IK", "fk-in-ik", 2, &["\"fk-on-ik\""]),
        ("\"chain\"", "\"fold\"", 6, &["ponytail", "bones"]),
        ("Ponytail2", "Ponytial2", 6, &["Ponytail2"]),
        ("-0.375,", "-0,375,", 12, &["decimal comma"]),
        ("Forearm.R", "Forarm.R", 11, &["Forearm.R"]),
    ] {
        assert_says(
            &corrected(mannequin(), &CORRECTIONS.replace(from, to)).unwrap_err(),
            line,
            words,
        );
    }
}

#[test]
fn a_mutated_rig_file_is_refused_or_gives_a_finite_pose() {
    let clean = mannequin();
    for text in mutations(CORRECTIONS, 300) {
        match corrected(clean.clone(), &text) {
            Ok((document, _)) => assert!(position(&document, "Hand.R", 0.0).is_finite(), "{text}"),
            Err(error) => assert!(error.file().is_some(), "{error}"),
        }
    }
}

/// The usual name of the part that a component is, if the rig has that component.
fn part_of(document: &Document, component: &str) -> Option<String> {
    document.rig().component(component).map(|component| component.part().to_string())
}

const LEFT_LEG: &str = "bones = ['Thigh.L', 'Shin.L', 'Foot.L']";

#[test]
fn a_new_name_on_the_same_bones_renames_a_component_and_keeps_its_fields() {
    let found = mannequin().rig().description().components["leg.L"].clone();
    for removal in ["", "role = 'leg'\n[components.'leg.L']\nbones = []"] {
        let text = format!("[components.port]\nkind = 'limb'\n{LEFT_LEG}\n{removal}");
        let (document, _) = corrected(mannequin(), &text).unwrap();
        assert_eq!(document.rig().description().components["port"], found);
        assert_eq!(part_of(&document, "leg.L"), None);

        let (again, _) = corrected(mannequin(), &document.rig_text().unwrap()).unwrap();
        assert_eq!(again.rig().description(), document.rig().description());
    }
}

#[test]
fn a_component_with_no_role_in_place_of_a_removed_one_inherits_nothing() {
    let text =
        format!("components.'leg.L'.bones = []\n[components.'strut.L']\nkind = 'limb'\n{LEFT_LEG}");
    let (document, _) = corrected(mannequin(), &text).unwrap();
    assert_eq!(document.rig().component("strut.L").unwrap().role(), Role::Other);
    assert!(document.shot().evaluate(0.0).handle("strut.L.wrist").is_some());
}

#[test]
fn keys_go_with_a_component_that_is_renamed_or_exchanges_its_name() {
    let keyed = || {
        let mut document = mannequin();
        let edits = "edit = [\r{ frame = 9, on = 'leg.L.ankle', move_by = [0, 0.2, 0.1] },\r\
                     { frame = 9, on = 'arm.R.wrist', move_by = [0, 0.2, 0.1] },\r\
                     { frame = 9, on = 'hips', move_by = [0, -0.1, 0] }]";
        document.apply_script(&flexor_document::Script::parse("edits", edits).unwrap()).unwrap();
        document
    };
    let whole = mannequin().rig_text().unwrap().replace(".hips]", ".pelvis]");
    let whole = whole.replace("\"leg.L\"]", "\"swap\"]").replace("\"arm.R\"]", "\"leg.L\"]");
    for text in [format!("[components.port]\n{LEFT_LEG}"), whole.replace("swap", "arm.R")] {
        let (renamed, warnings) = corrected(keyed(), &text).unwrap();
        assert_eq!(warnings, [""; 0]);
        assert!(renamed.shot().pose(9.0) == keyed().shot().pose(9.0));
    }
}

#[test]
fn a_rig_with_no_roles_is_written_with_them() {
    let mut document = mannequin();
    let with_roles = document.rig_text().unwrap();
    let mut description = document.rig().description().clone();
    for fields in description.components.values_mut() {
        fields.role = None;
        fields.side = None;
        fields.place = None;
    }
    document.set_rig(&description).unwrap();
    assert_eq!(document.rig_text().unwrap(), with_roles);
}

#[test]
fn a_ragdoll_s_knee_bends_the_way_that_the_rig_s_does() {
    let backward = "rest.'Shin.L'.position = [0.0965, 0.5, -0.06]";
    let bird = "components.'leg.L'.bends_toward = [0, 0, 1]";
    let numbered = format!("{backward}\ncomponents.'leg.L'.number = 2");
    // A knee that folds back turns about the character's left, which is +X.
    for (text, leftward) in [("", 1.0), (backward, 1.0), (&numbered, 1.0), (bird, -1.0)] {
        let (document, _) = corrected(mannequin(), text).unwrap();
        let shin = document.rig().skeleton().find("Shin.L").unwrap();
        let ragdoll = document.ragdoll().unwrap();
        let knee = ragdoll.joints().iter().find(|joint| joint.child == shin).unwrap();
        assert!(knee.limits.hinge_axis().unwrap().x * leftward > 0.9, "{text}");
    }
}

#[test]
fn two_components_can_exchange_names() {
    let text = mannequin().rig_text().unwrap().replace("\"leg.L\"]", "\"swap\"]");
    let text = text.replace("\"arm.R\"]", "\"leg.L\"]").replace("\"swap\"]", "\"arm.R\"]");
    let (document, _) = corrected(mannequin(), &text).unwrap();
    let found = mannequin().rig().description().components.clone();
    assert_eq!(document.rig().description().components["arm.R"], found["leg.L"]);
    assert_eq!(document.rig().description().components["leg.L"], found["arm.R"]);
}

#[test]
fn a_second_bone_component_is_no_rename_unless_it_claims_the_role() {
    let pelvis = "[components.pelvis]\nkind = 'bone'\nbones = ['Hips']\n";
    let (added, _) = corrected(mannequin(), pelvis).unwrap();
    assert_eq!(added.rig().hips().unwrap().name(), "hips");
    assert_eq!(added.rig().component("pelvis").unwrap().role(), Role::Other);

    let (renamed, _) = corrected(mannequin(), &format!("{pelvis}role = 'hips'")).unwrap();
    assert_eq!(renamed.rig().hips().unwrap().name(), "pelvis");
    assert_eq!(part_of(&renamed, "hips"), None);
}

#[test]
fn a_usual_name_or_another_kind_overrules_the_role_that_was_found() {
    let text = format!(
        "components.'leg.L'.bones = []\ncomponents.'arm.L'.kind = 'chain'\n\
         [components.'hind.L']\nkind = 'limb'\n{LEFT_LEG}"
    );
    let (document, _) = corrected(mannequin(), &text).unwrap();
    assert_eq!(part_of(&document, "hind.L").as_deref(), Some("hind.L"));
    assert_eq!(document.rig().component("arm.L").unwrap().role(), Role::Other);
}

#[test]
fn a_wrong_role_is_reported_with_its_line() {
    for (component, field, words) in [
        ("hips", "side = 'left'", &["side", "middle"][..]),
        ("leg.L", "role = 'legg'", &["legg", "\"leg\""][..]),
        ("leg.L", "role = 'spine'", &["role", "chain"]),
        ("spine", "role = 'arm'", &["role", "limb or fold"]),
        ("leg.L", "place = 'thumb'", &["place", "thumb", "leg"]),
        ("neck", "role = 'hips'", &["role", "only one"]),
    ] {
        let text = format!("[components.'{component}']\n{field}");
        assert_says(&corrected(mannequin(), &text).unwrap_err(), 2, words);
    }
}
