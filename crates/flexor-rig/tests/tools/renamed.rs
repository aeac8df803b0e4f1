//! A rig whose components are all renamed gives the same results, to the bit.

use flexor_rig::manipulate::Color;
use flexor_rig::{
    Fault, FaultKind, check_rig, check_shot, fit_clip, fit_ragdoll, lock_feet, repeat_clip,
};

use super::{LAST_FRAME, RiggedFigure, poses_of};

fn figures() -> [RiggedFigure; 2] {
    [flexor_io::mannequin(), flexor_io::dog()].map(RiggedFigure::found)
}

/// The figure with every component renamed and its part kept, in two ways: to names that say nothing
/// and sort the other way round, and each to the name of the next, so that `arm.L` is called `arm.R`.
fn renamings(figure: &RiggedFigure) -> [RiggedFigure; 2] {
    let names: Vec<&String> = figure.rig.description().components.keys().collect();
    let meaningless = |index: usize| format!("part {}", 999 - index);
    let misleading = |index: usize| names[(index + 1) % names.len()].clone();
    [&meaningless as &dyn Fn(usize) -> String, &misleading].map(|new_name| {
        let mut description = figure.rig.description().clone();
        let components = std::mem::take(&mut description.components);
        for (index, (name, fields)) in components.into_iter().enumerate() {
            let part = figure.rig.component(&name).unwrap().part();
            description.components.insert(new_name(index), fields.with_part(part));
        }
        figure.described(&description)
    })
}

/// Faults, with each component's name replaced by the usual name of its part.
fn by_part(figure: &RiggedFigure, mut faults: Vec<Fault>) -> Vec<Fault> {
    for name in faults.iter_mut().flat_map(|fault| &mut fault.component) {
        *name = figure.rig.component(name).unwrap().part().to_string();
    }
    faults
}

#[test]
fn a_clip_fits_from_and_onto_a_renamed_rig() {
    for figure in figures() {
        let clip = figure.creeping_walk();
        let mid_stride = figure.resting_in(&figure.playing(&clip).pose(12.0));
        let long_legged = figure.with_legs_scaled(1.3);
        let cases = [
            [&figure, &figure],
            [&figure, &long_legged],
            [&figure, &mid_stride.with_legs_scaled(0.8)],
            [&mid_stride, &long_legged],
        ];
        for [source, target] in cases {
            let expected = fit_clip(&clip, source.pair(), target.pair()).unwrap();
            let expected_poses = poses_of(&target.playing(&expected.clip));
            assert_ne!(expected_poses[0], expected_poses[LAST_FRAME as usize]);
            let [meaningless_source, misleading_source] = renamings(source);
            let [meaningless_target, misleading_target] = renamings(target);
            for [renamed_source, renamed_target] in [
                [&misleading_source, target],
                [source, &misleading_target],
                [&meaningless_source, &misleading_target],
                [&misleading_source, &meaningless_target],
            ] {
                let fitted = fit_clip(&clip, renamed_source.pair(), renamed_target.pair()).unwrap();
                assert!(poses_of(&target.playing(&fitted.clip)) == expected_poses);
                assert_eq!(fitted.scale, expected.scale);
                assert_eq!(fitted.unused, expected.unused);
                assert_eq!(fitted.unmoved, expected.unmoved);
            }
        }
    }
}

#[test]
fn a_renamed_rig_repeats_a_clip() {
    for figure in figures() {
        let clip = figure.creeping_walk();
        let last_pose = |rigged: &RiggedFigure| {
            let repeated = repeat_clip(&rigged.rig, &clip, 3).unwrap();
            figure.playing(&repeated).pose(3.0 * LAST_FRAME as f32)
        };
        assert_ne!(last_pose(&figure), figure.playing(&clip).pose(LAST_FRAME as f32));
        for renamed in renamings(&figure) {
            assert_eq!(last_pose(&renamed), last_pose(&figure));
        }
    }
}

#[test]
fn a_renamed_rig_locks_its_feet() {
    for figure in figures() {
        let clip = figure.creeping_walk();
        let mut expected_shot = figure.playing(&clip);
        let expected = lock_feet(&mut expected_shot, LAST_FRAME).unwrap();
        assert!(expected.contacts >= 4, "{expected:?}");
        for renamed in renamings(&figure) {
            let mut shot = renamed.playing(&clip);
            let locked = lock_feet(&mut shot, LAST_FRAME).unwrap();
            assert_eq!(locked.contacts, expected.contacts);
            assert_eq!(locked.lowered, expected.lowered);
            assert!(poses_of(&shot) == poses_of(&expected_shot));
        }
    }
}

#[test]
fn a_renamed_rig_has_the_same_faults() {
    for figure in figures() {
        let clip = figure.creeping_walk();
        let motion_faults = |rigged: &RiggedFigure| {
            by_part(
                rigged,
                check_shot(&rigged.character, &rigged.playing(&clip), LAST_FRAME).faults,
            )
        };
        let expected = motion_faults(&figure);
        assert!(expected.iter().any(|fault| fault.kind == FaultKind::FootSlide), "{expected:?}");
        for renamed in renamings(&figure) {
            assert_eq!(motion_faults(&renamed), expected);
        }

        // One segment is made a quarter longer, so its twin is a fifth shorter than it.
        let leg = figure.rig.components().iter().find(|component| component.has_foot()).unwrap();
        let mut pose = figure.rig.skeleton().rest_pose();
        pose[leg.bones()[1]].translation *= 1.25;
        let lopsided = figure.resting_in(&pose);
        let expected = check_rig(&lopsided.character, &lopsided.rig);
        assert_eq!(expected.len(), 1);
        assert_eq!(expected[0].kind, FaultKind::SidesDiffer);
        assert!((expected[0].amount - 0.2).abs() < 1e-5);
        for renamed in renamings(&lopsided) {
            assert_eq!(by_part(&renamed, check_rig(&renamed.character, &renamed.rig)), expected);
        }
    }
}

#[test]
fn a_renamed_rig_gets_the_same_ragdoll() {
    for figure in figures() {
        let expected = fit_ragdoll(&figure.character, figure.rig.description()).unwrap();
        for renamed in renamings(&figure) {
            assert_eq!(
                fit_ragdoll(&renamed.character, renamed.rig.description()).unwrap(),
                expected
            );
        }
    }
}

#[test]
fn a_renamed_component_keeps_the_colour_of_its_side() {
    let [figure, _] = figures();
    let color = |name| Color::of_component(figure.rig.component(name).unwrap());
    assert_ne!(color("arm.L"), color("arm.R"));
    assert_ne!(color("arm.L"), color("hips"));
    for renamed in renamings(&figure) {
        for component in figure.rig.components() {
            let same_part = renamed.rig.component_for(component.part()).unwrap();
            assert_eq!(Color::of_component(same_part), Color::of_component(component));
        }
    }
}
