use std::path::{Path, PathBuf};

use flexor_document::{Baked, Document};

use crate::options::ShotArgs;
use crate::{Result, outputs, terminal};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The .glb, .vrm or .gltf file to write; it may be the input
    #[arg(short, long, value_name = "OUT.glb")]
    output: PathBuf,
    /// The new clip's name [default: flexor]
    #[arg(long)]
    name: Option<String>,
    /// Also save the shot (rig and keys), which bakes to the same result
    #[arg(long, value_name = "F")]
    save: Option<PathBuf>,
    /// Also write the ragdoll into the output, as OMI physics
    #[arg(long, help_heading = "Physics")]
    write_ragdoll: bool,
    #[command(flatten)]
    shot: ShotArgs,
}

pub(crate) fn run(args: &Args) -> Result {
    let mut document = args.shot.open()?;
    document.asset().notes().iter().for_each(terminal::note);
    if document.path().is_some() {
        // A shot may be a stranger's, and the output is a copy of whatever character it names.
        let character = document.character_path().display();
        terminal::note(format_args!("the shot's character is {character}"));
    }
    outputs::check(&args.output, args.shot.typed_files().chain(document.path()))?;
    if let Some(save) = &args.save {
        let kept = [args.output.as_path(), document.character_path()]
            .into_iter()
            .chain(document.clip_source());
        outputs::check(save, args.shot.typed_files().chain(kept))?;
    }
    let mut settings = document.bake_settings().clone();
    settings.name = args.name.clone().unwrap_or(settings.name);
    settings.write_ragdoll |= args.write_ragdoll;
    document.set_bake_settings(settings)?;
    bake(&document, &args.output, args.save.as_deref())?;
    terminal::warn(document.export_warnings());
    Ok(())
}

/// Bakes and writes the clip, and the shot if there is a place to `save` it.
pub(crate) fn bake(document: &Document, output: &Path, save: Option<&Path>) -> Result<Baked> {
    let baked = {
        let bar = terminal::progress("baking");
        document.bake_with_progress(|done| terminal::advance(&bar, done))?
    };
    terminal::warn(&baked.warnings);
    terminal::during(format_args!("writing {}", output.display()), || match save {
        Some(save) => document.export_with_shot(&baked, output, save),
        None => document.export(&baked, output),
    })?;
    let (name, seconds, set) = (baked.clip.name(), baked.clip.seconds(), baked.instruction_set);
    terminal::note(format_args!(
        "wrote {}: clip {name:?}, {} at {} fps ({seconds:.2} s), instruction set {set}",
        output.display(),
        terminal::count(baked.frames, "frame"),
        baked.fps,
    ));
    if let Some(save) = save {
        terminal::note(format_args!("saved the shot as {}", save.display()));
    }
    Ok(baked)
}
