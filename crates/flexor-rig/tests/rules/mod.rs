//! The six rules of what an edit may change, which `docs/what-an-edit-changes.md` lists, held over
//! seeded sequences of every operation.
#![allow(clippy::unwrap_used, reason = "helpers of tests")]

mod edits;
mod figures;
mod motion;
mod nudges;
mod poses;

use flexor_rig::{Edit, Mix, Shot};

use self::figures::Figure;
use crate::harness::Random;

const LAST_FRAME: u32 = 60;
const EDITS_IN_SEQUENCE: usize = 25;
const MIXES: [Mix; 3] = [Mix::Synced, Mix::FkOnIk, Mix::IkOnFk];

/// What breaks a rule in one sequence, with the edits that led to it.
fn breach_in(figure: &Figure, seed: u64) -> Option<String> {
    let mut random = Random::new(seed);
    // Half of the sequences are synced, as most rigs are.
    let mix = [Mix::Synced, MIXES[seed as usize / 4 % 3]][seed as usize / 2 % 2];
    let mut shot = figure.shot(mix, seed % 2 == 1);
    let mut history: Vec<Edit> = Vec::new();
    while history.len() < EDITS_IN_SEQUENCE {
        let edit = edits::random_edit(&mut random, &shot);
        let before: Shot = shot.clone();
        let Ok(warnings) = shot.apply(&edit) else { continue };
        let step = poses::Step { before: &before, after: &shot, edit: &edit, warnings: &warnings };
        let breach = step.breach().or_else(|| motion::breach(&shot));
        history.push(edit);
        if let Some(breach) = breach {
            let edits: Vec<String> = history.iter().map(edits::summary).collect();
            let name = &figure.name;
            return Some(format!("{name}, seed {seed}, {mix:?}: {breach}\n  {}", edits.join("\n  ")));
        }
    }
    poses::switch_breach(&shot).map(|breach| format!("{}, seed {seed}: {breach}", figure.name))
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
