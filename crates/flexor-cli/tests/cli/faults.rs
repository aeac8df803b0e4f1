//! What `check` names in short scripts, baked so that it sees only the motion.

use serde_json::Value;

use crate::harness::*;

/// The faults of the mannequin with its hips a little lowered, and these edits after that.
fn faults_of(edits: &str) -> Vec<Value> {
    let folder = Folder::new();
    let crouch = "{ frame = 0, on = 'hips', move_by = [0, -0.05, 0] }";
    folder.write("edits.toml", format!("edit = [{crouch},\n{edits}]"));
    folder.run(
        0,
        &["bake", "demo:mannequin", "--edits", "edits.toml", "--seconds", "3", "-o", "out.glb"],
    );
    let report =
        folder.command(&["check", "--json", "out.glb", "--clip", "flexor"]).output().unwrap();
    serde_json::from_slice::<Value>(&report.stdout).unwrap()["faults"].as_array().unwrap().clone()
}

/// That there is one fault, and its kind, bone and frames. Returns its amount.
fn the_one(found: &[Value], kind: &str, bone: &str, [first, last]: [u32; 2]) -> f64 {
    let [fault] = found else { panic!("{found:?}") };
    assert!(fault["kind"] == kind && fault["bone"] == bone, "{fault}");
    assert!(fault["frame"] == first && fault["last_frame"] == last, "{fault}");
    fault["amount"].as_f64().unwrap()
}

#[test]
fn a_brief_slide_in_a_long_stand_is_named_where_it_happens() {
    let found = faults_of(
        "{ frame = 20, on = 'leg.L', key = true, ease = 'linear' },
        { frame = 26, on = 'leg.L.ankle', move_by = [0.04, 0, 0] }",
    );
    assert!((the_one(&found, "foot-slide", "Foot.L", [20, 26]) - 0.04).abs() < 1e-4);
}

#[test]
fn a_foot_may_swivel_on_the_spot_but_not_skate_as_it_turns() {
    let swivel = "{ frame = 20, on = 'leg.L', key = true, ease = 'linear' },
        { frame = 28, on = 'leg.L.ankle', rotate_by = { axis = [0, 1, 0], degrees = 15 } }";
    assert_eq!(faults_of(swivel), [] as [Value; 0]);
    let found = faults_of(&format!(
        "{swivel}, {{ frame = 28, on = 'leg.L.ankle', move_by = [0, 0, -0.2] }}"
    ));
    assert!((the_one(&found, "foot-slide", "Foot.L", [20, 28]) - 0.2).abs() < 0.01);
}

#[test]
fn a_bone_that_is_mostly_stretched_is_measured_from_its_rest_length() {
    let found = faults_of(
        "{ frame = 0, on = 'arm.L', key = true, ease = 'step' },
        { frame = 10, on = 'arm.L.elbow', scale_by = [1.2, 1, 1] }",
    );
    assert!((the_one(&found, "bone-length", "Forearm.L", [10, 90]) - 0.2).abs() < 1e-3);
    assert_eq!(found[0]["message"], "is 20% longer than usual");
}

#[test]
fn toes_deep_in_the_floor_are_named_though_the_heel_is_above_it() {
    let found = faults_of(
        "{ frame = 0, on = 'leg.L', key = true, ease = 'step' },
        { frame = 10, on = 'leg.L.ankle', rotate_by = { axis = [1, 0, 0], degrees = 80 } },
        { frame = 10, on = 'leg.L.ankle', move_by = [0, -0.03, 0] }",
    );
    assert!(the_one(&found, "under-floor", "Foot.L", [10, 90]) > 0.13);
}
