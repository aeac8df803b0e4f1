//! `flexor bake`: writes the character with the shot as a new clip.

use std::path::{Path, PathBuf};

use flexor_document::{Baked, Document, front_end};

use crate::options::ShotArgs;
use crate::{Result, outputs, terminal};

#[derive(Debug, clap::Args)]
pub(crate) struct BakeArgs {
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

pub(crate) fn run(args: &BakeArgs) -> Result {
    let mut document = args.shot.open()?;
    document.asset().notes().iter().for_each(terminal::note);
    if document.path().is_some() {
        // A shot may be a stranger's, and the output is a copy of whatever character it names.
        let character = document.character_path().display();
        terminal::note(format_args!("the shot's character is {character}"));
    }
    outputs::check(&args.output, args.shot.hand_written_files().chain(document.path()))?;
    if let Some(save) = &args.save {
        let kept = [args.output.as_path(), document.character_path()]
            .into_iter()
            .chain(document.clip_source());
        outputs::check(save, args.shot.hand_written_files().chain(kept))?;
    }
    let saved = document.bake_settings();
    let settings = saved
        .clone()
        .with_name(args.name.as_ref().unwrap_or(&saved.name))
        .with_write_ragdoll(args.write_ragdoll || saved.write_ragdoll);
    document.set_bake_settings(settings)?;
    bake(&document, &args.output, args.save.as_deref())?;
    terminal::warn(front_end::export_warnings(&document));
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
        Some(save) => front_end::export_with_shot(document, &baked, output, save),
        None => document.export(&baked, output),
    })?;
    let name = baked.clip.name();
    let seconds = baked.clip.seconds();
    let set = baked.instruction_set;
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
