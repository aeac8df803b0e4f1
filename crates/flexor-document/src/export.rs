//! Exporting: a character's file, with baked clips added.

use std::path::Path;

use flexor::Clip;
use flexor::sort::CompactSort;
use flexor_io::{Export, FileSystem, Timing};
use flexor_rig::{Plays, Travel};

use crate::base::ClipPart;
use crate::clip_names::Replacement;
use crate::ledger::{FileRole, Ledger, NewFile};
use crate::performance::Performance;
use crate::rigging::RiggedCharacter;
use crate::standing::standing_body;
use crate::{Error, simulate, travel};

/// A performance, and its bake.
pub(crate) type NewClip<'a> = (&'a Performance, &'a Clip);

/// The character's file in the rig's rest pose, with `clips` as its last animations. They take the place
/// of its own clips of the same names, or with `only_new` of all its own.
pub(crate) fn assemble(
    own: &RiggedCharacter,
    clips: &[NewClip<'_>],
    only_new: bool,
) -> Result<Export, Error> {
    let settings = || clips.iter().map(|(performance, _)| &performance.bake);
    let rigged = &*travel::exported(own, settings().map(|bake| bake.travel))?;
    let mut export = match settings().filter_map(|bake| bake.reduction()).reduce(f32::min) {
        Some(metres) => rigged.asset.export_reduced(metres)?,
        None => rigged.asset.export()?,
    };
    let figure = rigged.clone();
    export.set_body(move || standing_body(&figure));
    if let Some(reposed) = &rigged.reposed {
        export.set_rest(reposed)?;
    }
    if settings().any(|bake| bake.write_ragdoll) && simulate::own_ragdoll(rigged).is_none() {
        export.set_ragdoll(simulate::ragdoll_of(rigged)?.description())?;
    }
    for (performance, clip) in clips {
        let clip = travel::on_added_root(own, rigged, clip, performance.bake.travel)?;
        add_clip(&mut export, rigged, performance, &clip)?;
        travel::describe(&mut export, &rigged.rig, &clip)?;
    }
    remove_own_clips(&mut export, rigged, clips, only_new);
    Ok(export)
}

/// Adds `clip`, a bake of the performance, as the last animation.
fn add_clip(
    export: &mut Export,
    rigged: &RiggedCharacter,
    performance: &Performance,
    clip: &Clip,
) -> Result<(), Error> {
    match (performance.base.clip, &performance.clip_source) {
        // One of the file's own clips may animate more than bones, and the new clip keeps that.
        (Some(base), None) => {
            let Plays { count, first_from, later_from, gap } = performance.plays;
            let ClipPart { from, speed, seconds: period, .. } = performance.part;
            let starts = [first_from, later_from];
            let timing = Timing { from, speed, period, plays: count, starts, gap };
            export.add_clip_over_part(clip, base, timing)?;
        }
        _ => export.add_clip(clip)?,
    }
    if let Some(base) = performance.base.clip {
        export.copy_clip_extras(&performance.clip_source.as_deref().unwrap_or(rigged).asset, base);
    }
    Ok(())
}

/// Takes out those of the character's own clips that `clips` replace, or with `only_new` all of them.
fn remove_own_clips(
    export: &mut Export,
    rigged: &RiggedCharacter,
    clips: &[NewClip<'_>],
    only_new: bool,
) {
    let own: Vec<_> = rigged.character().clips.iter().map(Clip::name).collect();
    let new = names_of(clips);
    let mut removed = Vec::new();
    if only_new {
        removed.extend(0..own.len());
    } else {
        for replacement in new.iter().filter_map(|name| Replacement::among(&own, &new, name)) {
            for (index, name) in &replacement.renamed {
                export.rename_clip(*index, name);
            }
            removed.push(replacement.removed);
        }
        removed.order_by_key(|&index| index);
    }
    removed.iter().rev().for_each(|&index| export.remove_clip(index));
    // Dropping data numbers the file's accessors anew, which one replaced clip is not worth.
    if removed.len() > usize::from(!only_new) {
        export.drop_unused_data();
    }
}

fn names_of<'a>(clips: &[NewClip<'a>]) -> Vec<&'a str> {
    clips.iter().map(|(_, clip)| clip.name()).collect()
}

/// Writes an export that adds `clips`, and any `shot` that goes with it: both files or neither. Returns
/// a warning for each thing that the file could not hold.
pub(crate) fn save(
    export: &Export,
    clips: &[NewClip<'_>],
    files: &dyn FileSystem,
    ledger: &Ledger,
    path: &Path,
    shot: Option<NewFile<'_>>,
) -> Result<Vec<String>, Error> {
    let added_clips = &names_of(clips);
    let (written, warnings) = export.encode(path, |parts| {
        let model = NewFile { path, role: FileRole::Character, parts, added_clips };
        let all: Vec<_> = [model].into_iter().chain(shot).collect();
        Ok(ledger.write(files, &all))
    })?;
    written.map(|()| warnings)
}

/// What someone who exports these clips to `path` should know of their simulations and their travel.
pub(crate) fn warnings(clips: &[NewClip<'_>], path: &Path) -> Vec<String> {
    let springs_remain = "the output still has its spring bones, and a viewer that simulates them \
                          will override the baked motion";
    let no_ragdoll = "only glTF and VRM hold a ragdoll, so none is written";
    let mut settings = clips.iter().map(|(performance, _)| &performance.bake);
    let warning = match Export::keeps_extensions(path) {
        true => settings.any(|bake| bake.springs).then_some(springs_remain),
        false => settings.any(|bake| bake.write_ragdoll).then_some(no_ragdoll),
    };
    let no_root = "a VRM animation has no root bone, so its travel is on the hips";
    let is_vrma = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("vrma"));
    let wants_root = clips.iter().any(|(performance, _)| performance.bake.travel == Travel::Root);
    warning
        .into_iter()
        .chain((is_vrma && wants_root).then_some(no_root))
        .map(str::to_owned)
        .collect()
}
