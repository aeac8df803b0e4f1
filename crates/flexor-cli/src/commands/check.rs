//! `flexor check`: names the faults of a rig and its motion.

use flexor_document::front_end;
use flexor_io::printable;
use flexor_rig::{Checked, Fault};
use serde::Serialize;

use crate::options::{Opened, ShotArgs};
use crate::{Result, terminal};

#[derive(Debug, clap::Args)]
pub(crate) struct CheckArgs {
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    shot: ShotArgs,
}

#[derive(Serialize)]
struct CheckReport<'a> {
    frames: u32,
    faults: Vec<FaultReport<'a>>,
    /// Only for a move set.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    clips: Vec<ClipReport<'a>>,
}

#[derive(Serialize)]
struct ClipReport<'a> {
    name: &'a str,
    frames: u32,
    /// How many of the faults are its own.
    faults: usize,
}

#[derive(Serialize)]
struct FaultReport<'a> {
    /// In a move set, the clip that has it. A fault of the rig has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    clip: Option<&'a str>,
    kind: &'static str,
    bone: &'a str,
    component: Option<&'a str>,
    frame: Option<u32>,
    last_frame: Option<u32>,
    amount: f32,
    message: &'a str,
}

impl<'a> From<&'a Fault> for FaultReport<'a> {
    fn from(fault: &'a Fault) -> Self {
        Self {
            clip: None,
            kind: fault.kind.name(),
            bone: &fault.bone,
            component: fault.component.as_deref(),
            frame: fault.frame,
            last_frame: fault.last_frame,
            amount: fault.amount,
            message: &fault.message,
        }
    }
}

/// Prints the faults, and returns how many there are.
pub(crate) fn run(args: &CheckArgs) -> Result<usize> {
    let mut opened = args.shot.open()?;
    if opened.is_move_set {
        let count = check_move_set(&mut opened, args.json)?;
        return opened.finish().map(|()| count);
    }
    let document = opened.document;
    let frames = document.last_frame() + 1;
    if document.base().clip.is_none() && !document.base_clips().is_empty() {
        terminal::note("no clip is checked unless --clip names it");
    }
    if document.rig().components().iter().all(|component| !component.has_foot()) {
        terminal::note("the rig has no legs, so no foot is checked");
    }
    let Checked { faults, in_place, .. } = terminal::during("checking", || document.try_check())?;
    if let Some(speed) = in_place {
        terminal::note(format!(
            "the clip walks in place at {speed:.2} m/s, so its feet are not checked for slides"
        ));
    }
    if args.json {
        terminal::print_json(&CheckReport {
            frames,
            faults: faults.iter().map(FaultReport::from).collect(),
            clips: Vec::new(),
        })?;
    } else {
        let lines: String = faults.iter().map(|fault| format!("{fault}\n")).collect();
        let found = in_words(faults.len());
        terminal::print(&format!(
            "{lines}checked the rig and {}: {found}\n",
            terminal::count(frames as usize, "frame")
        ))?;
    }
    Ok(faults.len())
}

/// Prints the rig's faults and then each clip's, and returns how many there are.
fn check_move_set(opened: &mut Opened, as_json: bool) -> Result<usize> {
    let document = &opened.document;
    let results = terminal::during("checking", || document.check_all());
    // Each fault with its clip.
    let mut faults: Vec<(Option<&str>, &Fault)> = Vec::new();
    let mut clips = Vec::new();
    for (index, (name, result)) in document.clip_names().into_iter().zip(&results).enumerate() {
        let checked = match result {
            Ok(checked) => checked,
            Err(error) => {
                opened.failures.push(error.clone());
                continue;
            }
        };
        let (of_clip, of_rig): (Vec<_>, Vec<_>) =
            checked.faults.iter().partition(|fault| fault.frame.is_some());
        if clips.is_empty() {
            faults.extend(of_rig.into_iter().map(|fault| (None, fault)));
        }
        let frames = front_end::only_clip(document, index).last_frame() + 1;
        clips.push(ClipReport { name, frames, faults: of_clip.len() });
        faults.extend(of_clip.into_iter().map(|fault| (Some(name), fault)));
    }
    if as_json {
        let report = |&(clip, fault)| FaultReport { clip, ..FaultReport::from(fault) };
        terminal::print_json(&CheckReport {
            frames: clips.iter().map(|clip| clip.frames).fold(0, u32::saturating_add),
            faults: faults.iter().map(report).collect(),
            clips,
        })?;
    } else {
        let mut text = String::new();
        for (clip, fault) in &faults {
            text += &format!("{}: {fault}\n", printable(clip.unwrap_or("the rig")));
        }
        for clip in &clips {
            let frames = terminal::count(clip.frames as usize, "frame");
            text += &format!("{}: {frames}; {}\n", printable(clip.name), in_words(clip.faults));
        }
        let all = terminal::count(clips.len(), "clip");
        terminal::print(&format!("{text}checked the rig and {all}: {}\n", in_words(faults.len())))?;
    }
    Ok(faults.len())
}

fn in_words(faults: usize) -> String {
    if faults == 0 { "no faults".to_owned() } else { terminal::count(faults, "fault") }
}
