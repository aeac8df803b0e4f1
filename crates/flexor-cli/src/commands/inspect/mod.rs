//! `flexor inspect`: reports a character, its rig and its pose at one frame.

mod move_set;
mod pack;
mod physics;
mod report;
mod text;

use self::report::InspectReport;
use crate::options::{ShotArgs, not_negative};
use crate::{Result, terminal};

#[derive(Debug, clap::Args)]
pub(crate) struct InspectArgs {
    /// The frame at which to give positions and settings
    #[arg(long, value_name = "N", default_value = "0")]
    #[arg(value_parser = not_negative, allow_negative_numbers = true)]
    frame: f32,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    shot: ShotArgs,
}

pub(crate) fn run(args: &InspectArgs) -> Result {
    if pack::is_pack(&args.shot.character.input) {
        return pack::run(&args.shot.character.input, args.json);
    }
    let opened = args.shot.open()?;
    let report = InspectReport::new(&opened.document, args.frame)?;
    if args.json { terminal::print_json(&report) } else { terminal::print(&text::of(&report)) }?;
    opened.finish()
}
