//! `flexor bake`: writes the character with the shot as a new clip.

use std::path::{Path, PathBuf};

use flexor_document::front_end::{self, FileRole};
use flexor_document::{BakeSettings, Baked, Document};

use crate::options::ShotArgs;
use crate::{Result, outputs, terminal};

#[derive(Debug, clap::Args)]
pub(crate) struct BakeArgs {
    /// The .glb, .gltf, .vrm, .vrma, .fbx, .bvh or .flexor file to write; a glTF or VRM input may be replaced
    #[arg(short, long, value_name = "OUT.glb")]
    output: PathBuf,
    /// The new clip's name; it replaces a clip of that name [default: flexor, numbered if taken]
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
    let mut document = args.shot.open_to_bake()?;
    document.asset().notes().iter().for_each(terminal::note);
    if document.path().is_some() {
        // A shot may be a stranger's, and the output is a copy of whatever character it names.
        let character = document.character_path().display();
        terminal::note(format_args!("the shot's character is {character}"));
    }
    let output = args.output.as_path();
    let save = args.save.as_deref();
    let mut files = vec![(output, FileRole::Character)];
    files.extend(save.map(|save| (save, FileRole::Shot)));
    outputs::check(&document, &files)?;

    let mut settings = document.bake_settings().clone();
    settings.write_ragdoll |= args.write_ragdoll;
    if let Some(name) = &args.name {
        // A name that is asked for replaces its clip, even if it is the default one.
        settings = settings.with_name(name).with_replace(*name == BakeSettings::default().name);
    }
    document.set_bake_settings(settings)?;

    let set = {
        let bar = terminal::progress("baking");
        document.bake_all_with_progress(|done| terminal::advance(&bar, done))?
    };
    terminal::warn(set.warnings());
    let warnings = terminal::during(format_args!("writing {}", output.display()), || match save {
        Some(save) => front_end::export_with_shot(&document, &set, output, save),
        None => document.export_all(&set, output),
    })?;
    set.clips.iter().for_each(|baked| report(baked, output));
    if let Some(save) = save {
        terminal::note(format_args!("saved the shot as {}", save.display()));
    }
    terminal::warn(warnings);
    Ok(())
}

/// Bakes under a progress line, and prints any warnings.
pub(crate) fn bake(document: &Document) -> Result<Baked> {
    let baked = {
        let bar = terminal::progress("baking");
        document.bake_with_progress(|done| terminal::advance(&bar, done))?
    };
    terminal::warn(&baked.warnings);
    Ok(baked)
}

/// Says what has been written.
pub(crate) fn report(baked: &Baked, output: &Path) {
    let name = baked.clip.name();
    let seconds = baked.clip.seconds();
    let set = baked.instruction_set;
    terminal::note(format_args!(
        "wrote {}: clip {name:?}, {} at {} fps ({seconds:.2} s), instruction set {set}",
        output.display(),
        terminal::count(baked.frames, "frame"),
        baked.fps,
    ));
}
