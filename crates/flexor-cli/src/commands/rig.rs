//! `flexor rig`: writes the rig as a rig file.

use std::path::PathBuf;

use flexor_document::front_end::FileRole;

use crate::options::InputArgs;
use crate::{Result, outputs, terminal};

#[derive(Debug, clap::Args)]
pub(crate) struct RigArgs {
    /// The rig file to write [default: standard output]
    #[arg(short, long, value_name = "F.toml")]
    output: Option<PathBuf>,
    #[command(flatten)]
    character: InputArgs,
}

pub(crate) fn run(args: &RigArgs) -> Result {
    let document = args.character.open()?;
    document.asset().notes().iter().chain(document.rig_notes()).for_each(terminal::note);
    let Some(output) = &args.output else { return terminal::print(&document.rig_text()?) };
    outputs::check(&document, &[(output, FileRole::Rig)])?;
    document.save_rig(output)?;
    let components = terminal::count(document.rig().components().len(), "component");
    terminal::note(format_args!("wrote {}: {components}", output.display()));
    Ok(())
}
