//! The six rules of what an edit may change, which `docs/what-an-edit-changes.md` lists, held over
//! seeded sequences of every operation.
#![allow(clippy::unwrap_used, reason = "helpers of tests")]

mod edits;
mod figures;
mod motion;
mod nudges;
mod poses;

use flexor_rig::{Edit, EditError, Mix, Shot};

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
    debug(start, &edits, &breach);
    format!("{breach}\n  {}", lines.join("\n  "))
}

fn debug(start: &Shot, edits: &[Edit], breach: &str) {
    let Ok(name) = std::env::var("SHOW") else { return };
    let mut shot = start.clone();
    edits.iter().for_each(|edit| eprintln!("{:?}", shot.apply(edit).unwrap()));
    let at: i32 = breach
        .split("frame ")
        .nth(1)
        .map_or(0, |t| t.split(|c: char| !c.is_ascii_digit()).next().unwrap().parse().unwrap());
    if name == "keys" {
        eprintln!("{:?}", shot.keys());
        return;
    }
    let limb = shot.rig().component(&name).unwrap();
    for step in -6..8 {
        let frame = (at as f32 + step as f32 / 2.0).max(0.0);
        let posed = shot.evaluate(frame);
        let p: Vec<_> =
            limb.handles().iter().map(|h| posed.handle(h.path()).unwrap().position).collect();
        let c = shot.channels(frame);
        let ch: Vec<String> = limb
            .channels()
            .iter()
            .filter_map(|k| {
                let v = c.get(&name, k.name()).unwrap();
                (v != k.default_value()
                    && !k.name().contains("orient")
                    && !k.name().contains("thick"))
                .then(|| {
                    format!("{}={v:.2}", k.name().replace("rotate.", "").replace("fk.hinge", "h"))
                })
            })
            .collect();
        eprintln!(
            "{frame} {:.0?} {:.2?} w{:?} {}",
            (if limb.kind() == flexor_rig::Kind::Chain {
                vec![]
            } else {
                motion::hinges(shot.rig(), limb)
            })
            .iter()
            .map(|h| h.bend(posed.model()))
            .collect::<Vec<_>>(),
            p.iter().map(|q| (*q - p[0]).to_array()).skip(1).collect::<Vec<_>>(),
            c.hold(&name).map(|h| h.weight),
            if step % 4 == 0 { ch.join(" ") } else { String::new() }
        );
    }
}

/// What breaks a rule in one sequence, with the edits that led to it.
fn breach_in(figure: &Figure, seed: u64) -> Option<String> {
    if let Ok(only) = std::env::var("ONLY")
        && !only.split(',').any(|one| format!("{} {seed}", figure.name).ends_with(one))
    {
        return None;
    }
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
    hold_the_rules(
        &figures::built_in(),
        0..std::env::var("SEEDS").map_or(48, |s| s.parse().unwrap()),
    );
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
