//! `flexor check`: names the faults of a rig and its motion.

use flexor_rig::{Checked, Fault};
use serde::Serialize;

use crate::options::ShotArgs;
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
}

#[derive(Serialize)]
struct FaultReport<'a> {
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
    let document = args.shot.open()?;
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
        })?;
    } else {
        let lines: String = faults.iter().map(|fault| format!("{fault}\n")).collect();
        let found = if faults.is_empty() {
            "no faults".to_owned()
        } else {
            terminal::count(faults.len(), "fault")
        };
        terminal::print(&format!(
            "{lines}checked the rig and {}: {found}\n",
            terminal::count(frames as usize, "frame")
        ))?;
    }
    Ok(faults.len())
}
