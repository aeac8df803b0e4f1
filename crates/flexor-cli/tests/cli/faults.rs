//! What `check` names in short scripts, baked so that it sees only the motion.

use serde_json::Value;

use crate::harness::*;

/// The faults of the mannequin with its hips a little lowered, and these edits after that.
fn faults_of(status: i32, edits: &str) -> Vec<Value> {
    let folder = Folder::new();
    let crouch = "{ frame = 0, on = 'hips', move_by = [0, -0.05, 0] }";
    folder.write("edits.toml", format!("edit = [{crouch},\n{edits}]"));
    folder.run(
        0,
        &["bake", "demo:mannequin", "--edits", "edits.toml", "--seconds", "3", "-o", "out.glb"],
    );
    folder.faults(status, &["out.glb", "--clip", "flexor"])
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
        1,
        "{ frame = 20, on = 'leg.L', key = true, ease = 'linear' },
        { frame = 26, on = 'leg.L.ankle', move_by = [0.04, 0, 0] }",
    );
    assert!((the_one(&found, "foot-slide", "Foot.L", [20, 26]) - 0.04).abs() < 1e-4);
}

#[test]
fn a_foot_may_swivel_on_the_spot_but_not_skate_as_it_turns() {
    let swivel = "{ frame = 20, on = 'leg.L', key = true, ease = 'linear' },
        { frame = 28, on = 'leg.L.ankle', rotate_by = { axis = [0, 1, 0], degrees = 15 } }";
    assert_eq!(faults_of(0, swivel), [] as [Value; 0]);
    let found = faults_of(
        1,
        &format!("{swivel}, {{ frame = 28, on = 'leg.L.ankle', move_by = [0, 0, -0.2] }}"),
    );
    assert!((the_one(&found, "foot-slide", "Foot.L", [20, 28]) - 0.2).abs() < 0.01);
}

#[test]
fn a_foot_may_pivot_on_its_heel_and_then_on_its_toe() {
    let found = faults_of(
        0,
        "{ frame = 0, on = 'hips', move_by = [0, -0.07, 0] },
        { frame = 20, on = 'leg.L', pin_until = 35, pivot = 'heel', fade = 0 },
        { frame = 35, on = 'leg.L.ankle', rotate_by = { axis = [0, 1, 0], degrees = 30 } },
        { frame = 65, on = 'leg.L', pin_until = 80, pivot = 'toe', fade = 0 },
        { frame = 80, on = 'leg.L.ankle', rotate_by = { axis = [0, 1, 0], degrees = -30 } }",
    );
    assert_eq!(found, [] as [Value; 0]);
}

#[test]
fn a_swivel_excuses_no_slide_at_another_time() {
    let later = "{ frame = 70, on = 'leg.L', key = true, ease = 'linear' },
        { frame = 80, on = 'leg.L.ankle', rotate_by = { axis = [0, 1, 0], degrees = 10 } }";
    let out = "{ frame = 20, on = 'leg.L', key = true, ease = 'linear' },
        { frame = 28, on = 'leg.L.ankle', move_by = [0.07, 0, 0], ease = 'linear' }";
    let back = "{ frame = 36, on = 'leg.L.ankle', move_by = [-0.07, 0, 0], ease = 'linear' }";
    for (edits, last) in [(format!("{out}, {later}"), 28), (format!("{out}, {back}, {later}"), 36)]
    {
        assert!(
            (the_one(&faults_of(1, &edits), "foot-slide", "Foot.L", [20, last]) - 0.07).abs()
                < 1e-3
        );
    }
}

#[test]
fn a_skid_that_comes_back_is_still_a_skid() {
    let found = faults_of(
        1,
        "{ frame = 20, on = 'leg.L', key = true, ease = 'linear' },
        { frame = 28, on = 'leg.L.ankle', rotate_by = { axis = [0, 1, 0], degrees = 15 } },
        { frame = 28, on = 'leg.L.ankle', move_by = [0, 0, -0.15], ease = 'linear' },
        { frame = 36, on = 'leg.L.ankle', rotate_by = { axis = [0, 1, 0], degrees = -15 } },
        { frame = 36, on = 'leg.L.ankle', move_by = [0, 0, 0.15] }",
    );
    assert!((the_one(&found, "foot-slide", "Foot.L", [20, 36]) - 0.15).abs() < 0.01);
}

#[test]
fn a_bone_that_is_mostly_stretched_is_measured_from_its_rest_length() {
    let found = faults_of(
        1,
        "{ frame = 0, on = 'arm.L', key = true, ease = 'step' },
        { frame = 10, on = 'arm.L.elbow', scale_by = [1.2, 1, 1] }",
    );
    assert!((the_one(&found, "bone-length", "Forearm.L", [10, 90]) - 0.2).abs() < 1e-3);
    assert_eq!(found[0]["message"], "is 20% longer than at rest");

    let nearly_at_rest = faults_of(
        1,
        "{ frame = 0, on = 'arm.L.elbow', scale_by = [1.02, 1, 1], ease = 'step' },
        { frame = 10, on = 'arm.L.elbow', scale_by = [1.25, 1, 1] }",
    );
    assert!((the_one(&nearly_at_rest, "bone-length", "Forearm.L", [10, 90]) - 0.275).abs() < 1e-3);
}

#[test]
fn toes_deep_in_the_floor_are_named_though_the_heel_is_above_it() {
    let found = faults_of(
        1,
        "{ frame = 0, on = 'leg.L', key = true, ease = 'step' },
        { frame = 10, on = 'leg.L.ankle', rotate_by = { axis = [1, 0, 0], degrees = 80 } },
        { frame = 10, on = 'leg.L.ankle', move_by = [0, -0.03, 0] }",
    );
    assert!(the_one(&found, "under-floor", "Foot.L", [10, 90]) > 0.13);
}
