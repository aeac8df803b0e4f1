//! The six rules of what an edit may change, which `docs/what-an-edit-changes.md` lists, held over
//! seeded sequences of every operation.
#![allow(clippy::unwrap_used, reason = "helpers of tests")]

mod edits;
mod figures;
mod motion;
mod nudges;
mod poses;

use flexor::Vec3;
use flexor_rig::{Edit, EditError, Mix, Operation, Shot};

use self::figures::Figure;
use self::motion::Motion;
use crate::harness::Random;

const LAST_FRAME: u32 = 60;
const EDITS_IN_SEQUENCE: usize = 25;
const MIXES: [Mix; 3] = [Mix::Synced, Mix::FkOnIk, Mix::IkOnFk];

/// Applies an edit, and says which rule that breaks, if any.
fn apply_checked(shot: &mut Shot, base: &Motion, edit: &Edit) -> Result<Option<String>, EditError> {
    let before = shot.clone();
    let warnings = shot.apply(edit)?;
    let step = poses::Step { before: &before, after: shot, edit, warnings: &warnings };
    Ok(step.breach().or_else(|| Motion::of(shot).breach(base)))
}

/// The breach that the last of these edits makes.
fn breach_of_last(start: &Shot, edits: &[Edit]) -> Option<String> {
    let (last, earlier) = edits.split_last()?;
    let mut shot = start.clone();
    earlier.iter().try_for_each(|edit| shot.apply(edit).map(drop)).ok()?;
    apply_checked(&mut shot, &Motion::of(start), last).ok()?
}

/// Describes a breach by as few of its edits as still make one.
fn shrunk(start: &Shot, mut edits: Vec<Edit>) -> String {
    for index in (0..edits.len() - 1).rev() {
        let removed = edits.remove(index);
        if breach_of_last(start, &edits).is_none() {
            edits.insert(index, removed);
        }
    }
    let lines: Vec<String> = edits.iter().map(edits::summary).collect();
    let breach = breach_of_last(start, &edits).unwrap();
    format!("{breach}\n  {}", lines.join("\n  "))
}

/// What breaks a rule in one sequence, with the edits that led to it.
fn breach_in(figure: &Figure, seed: u64) -> Option<String> {
    let mut random = Random::new(seed);
    // Over half of the sequences are synced, as most rigs are.
    let mix = [Mix::Synced, MIXES[seed as usize / 4 % 3]][seed as usize / 2 % 2];
    let place = format!("{}, seed {seed}, {mix:?}", figure.name);
    let start = figure.shot(mix, seed % 2 == 1);
    let mut shot = start.clone();
    let base = Motion::of(&start);
    let mut history: Vec<Edit> = Vec::new();
    while history.len() < EDITS_IN_SEQUENCE {
        let edit = edits::random_edit(&mut random, &shot);
        let Ok(breach) = apply_checked(&mut shot, &base, &edit) else { continue };
        history.push(edit);
        if breach.is_some() {
            return Some(format!("{place}: {}", shrunk(&start, history)));
        }
    }
    poses::switch_breach(&shot).map(|breach| format!("{place}: {breach}"))
}

fn hold_the_rules(figures: &[Figure], seeds: std::ops::Range<u64>) {
    let mut breaches = Vec::new();
    for figure in figures {
        breaches.extend(seeds.clone().filter_map(|seed| breach_in(figure, seed)));
    }
    assert!(breaches.is_empty(), "{}\n{} breaches", breaches.join("\n"), breaches.len());
}

#[test]
fn the_rules_hold_on_the_built_in_figures() {
    hold_the_rules(&figures::built_in(), 0..48);
}

#[test]
fn the_rules_hold_on_limbs_of_other_builds() {
    hold_the_rules(&figures::of_other_builds(), 0..16);
}

#[test]
#[ignore = "needs the characters in ../shared"]
fn the_rules_hold_over_real_clips() {
    hold_the_rules(&figures::real(), 100..124);
}

#[test]
#[ignore = "needs the characters in ../shared, and takes minutes"]
fn the_rules_hold_through_fifty_thousand_edits() {
    let figures: Vec<Figure> = figures::built_in().into_iter().chain(figures::real()).collect();
    let sequences = 50_000_usize.div_ceil(EDITS_IN_SEQUENCE * figures.len());
    hold_the_rules(&figures, 1000..1000 + sequences as u64);
}

#[test]
fn twist_bones_follow_a_limb_right_round_and_end_as_they_began() {
    let mannequin = &figures::built_in()[0];
    for axis in [Vec3::X, Vec3::Y, Vec3::Z] {
        let mut shot = mannequin.shot(Mix::Synced, false);
        shot.apply(&Edit::new(0, "pose", Operation::Key)).unwrap();
        for handle in ["arm.L.shoulder", "leg.L.hip"] {
            shot.apply(&Edit::new(360, handle, Operation::rotate_by(axis, 360.0))).unwrap();
        }
        let is_near = |one: u32, other: u32, degrees: f32| {
            let [one, other] = [one, other].map(|frame| shot.pose(frame as f32));
            let mut bones = one.iter().zip(other.iter());
            bones.all(|(one, other)| {
                one.rotation.angle_between(other.rotation).to_degrees() < degrees
            })
        };
        assert!(is_near(0, 360, 0.2), "about {axis}");
        assert!((0..360).all(|frame| is_near(frame, frame + 1, 10.0)), "about {axis}");
    }
}
