//! `flexor bake`: writes the character with the shot as a new clip, or as several.

use std::path::{Path, PathBuf};

use flexor_document::front_end::{self, FileRole};
use flexor_document::{BakeSettings, Baked, BakedSet, Document};
use flexor_rig::{Fault, FaultKind};

use crate::options::{Opened, ShotArgs};
use crate::{Result, outputs, terminal};

#[derive(Debug, clap::Args)]
pub(crate) struct BakeArgs {
    /// The .glb, .gltf, .vrm, .vrma, .fbx, .bvh or .flexor file to write; a glTF or VRM input may be replaced
    #[arg(short, long, value_name = "OUT.glb")]
    output: PathBuf,
    /// The new clip's name; it replaces a clip of that name [default: flexor, numbered if taken]
    #[arg(long, conflicts_with = "all_clips")]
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
    let output = args.output.as_path();
    let save = args.save.as_deref();
    // A folder of clips takes a while, which a slip in a name is not to waste.
    [output].into_iter().chain(save).try_for_each(outputs::check_writable)?;
    let mut opened = args.shot.open_to_bake(output)?;
    let document = &opened.document;
    document.asset().notes().iter().for_each(terminal::note);
    if document.path().is_some() {
        // A shot may be a stranger's, and the output is a copy of whatever character it names.
        let character = document.character_path().display();
        terminal::note(format_args!("the shot's character is {character}"));
    }
    let mut files = vec![(output, FileRole::Character)];
    files.extend(save.map(|save| (save, FileRole::Shot)));
    outputs::check(document, &files)?;
    if let Some(name) = &args.name {
        rename(&mut opened, name)?;
    }
    if args.write_ragdoll {
        let settings = opened.document.bake_settings().clone().with_write_ragdoll(true);
        opened.document.set_bake_settings(settings)?;
    }

    let document = &opened.document;
    let mut set = {
        let bar = terminal::progress("baking");
        opened.subject().bake_all_with_progress(|done| terminal::advance(&bar, done))?
    };
    let failures = std::mem::take(&mut set.failures);
    terminal::warn(set.warnings());
    let warnings = terminal::during(format_args!("writing {}", output.display()), || match save {
        Some(save) => front_end::export_with_shot(document, &set, output, save),
        None => document.export_all(&set, output),
    })?;
    match &set.clips[..] {
        [only] if !opened.is_move_set => report(only, output),
        _ => report_set(&set, output),
    }
    if let Some(save) = save {
        terminal::note(format_args!("saved the shot as {}", save.display()));
    }
    terminal::warn(warnings);
    if opened.is_move_set {
        report_faults(document, &set);
    }
    opened.failures.extend(failures);
    opened.finish()
}

/// Names the chosen clip, in place of any other of the shot that has the name.
fn rename(opened: &mut Opened, name: &str) -> Result {
    let document = &mut opened.document;
    if !opened.has_one_subject {
        return Err("--name is for one clip, and the shot has several; pick one with --clip".into());
    }
    let namesake = document.clip_names().iter().position(|other| *other == name);
    if let Some(index) = namesake.filter(|&index| index != document.chosen_clip()) {
        document.delete_clip(index)?;
        terminal::warn([format!("the new clip replaces the shot's clip {name:?}")]);
    }
    // A name that is asked for replaces its clip, even if it is the default one.
    let replaces = name == BakeSettings::default().name;
    let settings = document.bake_settings().clone().with_name(name).with_replace(replaces);
    Ok(document.set_bake_settings(settings)?)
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

fn report_set(set: &BakedSet, output: &Path) {
    let count = match flexor_io::Export::holds_one_clip(output) {
        true => "1 clip".to_owned(),
        false => terminal::count(set.clips.len(), "clip"),
    };
    let instructions = set.clips[0].instruction_set;
    terminal::note(format_args!(
        "wrote {}: {count}, instruction set {instructions}",
        output.display()
    ));
}

/// A line for each clip, with what `check` finds in it. The rig's own faults come once, before those.
fn report_faults(document: &Document, set: &BakedSet) {
    let checked = terminal::during("checking", || document.check_all());
    if let Some(first) = checked.iter().flatten().next() {
        terminal::warn(first.faults.iter().filter(|fault| fault.frame.is_none()));
    }
    let names = document.clip_names();
    for (index, baked) in set.clips.iter().enumerate() {
        let in_shot = names.iter().position(|name| *name == set.name_in_shot(index));
        let verdict = match in_shot.map(|in_shot| &checked[in_shot]) {
            Some(Ok(checked)) => in_brief(&checked.faults),
            Some(Err(error)) => error.cause().to_owned(),
            None => continue,
        };
        let frames = terminal::count(baked.frames, "frame");
        terminal::note(format_args!(
            "{}: {frames} at {} fps; {verdict}",
            baked.clip.name(),
            baked.fps
        ));
    }
}

/// Each kind of fault in a motion, with where it first shows and how often.
fn in_brief(faults: &[Fault]) -> String {
    let mut kinds: Vec<FaultKind> = Vec::new();
    let mut parts = Vec::new();
    let of_motion = || faults.iter().filter_map(|fault| Some((fault, fault.frame?)));
    for (fault, frame) in of_motion() {
        if !kinds.contains(&fault.kind) {
            kinds.push(fault.kind);
            let others = of_motion().filter(|(other, _)| other.kind == fault.kind).count() - 1;
            let more = if others > 0 { format!(" and {others} more") } else { String::new() };
            let place = fault.component.as_deref().unwrap_or(&fault.bone);
            parts.push(format!("{} ({place} at frame {frame}{more})", fault.kind.name()));
        }
    }
    if parts.is_empty() { "no faults".to_owned() } else { parts.join(", ") }
}
