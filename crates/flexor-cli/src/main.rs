//! The `flexor` command.

mod commands;
mod flags;
mod interrupt;
mod options;
mod outputs;
mod terminal;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Whatever makes a command end with status 1.
type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const EXAMPLES: &str = "\
Examples:
  flexor demo
  flexor inspect hero.glb
  flexor bake hero.glb --clip Walk --edits wave.toml -o hero-wave.glb

Exit status: 0 done, 1 bad input or faults found, 2 bad usage.";

/// Pose and animate characters with limbs that have no IK/FK switch.
#[derive(Debug, Parser)]
#[command(name = "flexor", version, after_help = EXAMPLES, arg_required_else_help = true)]
struct Cli {
    #[command(subcommand)]
    command: CliCommand,
}

#[derive(Debug, Subcommand)]
enum CliCommand {
    /// Pose the built-in mannequin and dog; write GLBs and pictures
    Demo(commands::demo::DemoArgs),
    /// List bones, clips and components, and where each handle is
    Inspect(commands::inspect::InspectArgs),
    /// Write the rig that was found, to be corrected by hand
    Rig(commands::rig::RigArgs),
    /// Evaluate, and write the character with the result as a new clip
    Bake(commands::bake::BakeArgs),
    /// Name the faults of a rig or clip, by bone and frame
    Check(commands::check::CheckArgs),
    /// Draw a PNG or a GIF, with no GPU and no display
    Render(commands::render::RenderArgs),
}

fn main() -> ExitCode {
    let result = match Cli::parse().command {
        CliCommand::Demo(args) => commands::demo::run(&args),
        CliCommand::Inspect(args) => commands::inspect::run(&args),
        CliCommand::Rig(args) => commands::rig::run(&args),
        CliCommand::Bake(args) => commands::bake::run(&args),
        CliCommand::Check(args) => match commands::check::run(&args) {
            Ok(faults) if faults > 0 => return ExitCode::FAILURE,
            result => result.map(drop),
        },
        CliCommand::Render(args) => commands::render::run(&args),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::error(&*error);
            ExitCode::FAILURE
        }
    }
}
