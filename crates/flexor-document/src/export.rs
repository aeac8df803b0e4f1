//! Exporting: a character's file, with a baked clip added.

use std::path::Path;

use flexor::Clip;
use flexor_io::{Export, FileSystem};
use flexor_rig::Plays;

use crate::clip_names::Replacement;
use crate::ledger::{FileRole, Ledger, NewFile};
use crate::performance::Performance;
use crate::rigging::RiggedCharacter;
use crate::standing::standing_body;
use crate::{BakeSettings, Error, simulate};

/// The character's file in the rig's rest pose, with `clip`, a bake of the performance, as its last
/// animation and in place of any other of its name.
pub(crate) fn assemble(
    rigged: &RiggedCharacter,
    performance: &Performance,
    clip: &Clip,
) -> Result<Export, Error> {
    let mut export = match performance.bake.reduction() {
        Some(metres) => rigged.asset.export_reduced(metres)?,
        None => rigged.asset.export()?,
    };
    let figure = rigged.clone();
    export.set_body(move || standing_body(&figure));
    if let Some(reposed) = &rigged.reposed {
        export.set_rest(reposed)?;
    }
    if performance.bake.write_ragdoll && simulate::own_ragdoll(rigged).is_none() {
        export.set_ragdoll(simulate::ragdoll_of(rigged)?.description())?;
    }
    match (performance.base.clip, &performance.clip_source) {
        // One of the file's own clips may animate more than bones, and the new clip keeps that.
        (Some(base), None) => {
            let Plays { count, first_from, later_from, gap } = performance.plays;
            export.add_clip_over_part(clip, base, count, [first_from, later_from], gap)?;
        }
        _ => export.add_clip(clip)?,
    }
    if let Some(base) = performance.base.clip {
        export.copy_clip_extras(&performance.clip_source.as_deref().unwrap_or(rigged).asset, base);
    }
    if let Some(replacement) = Replacement::among(&rigged.character().clips, clip.name()) {
        for (index, name) in &replacement.renamed {
            export.rename_clip(*index, name);
        }
        export.remove_clip(replacement.removed);
    }
    Ok(export)
}

/// Writes an export that adds `clip`, and any `shot` that goes with it: both files or neither. Returns
/// a warning for each thing that the file could not hold.
pub(crate) fn save(
    export: &Export,
    clip: &Clip,
    files: &dyn FileSystem,
    ledger: &Ledger,
    path: &Path,
    shot: Option<NewFile<'_>>,
) -> Result<Vec<String>, Error> {
    let (written, warnings) = export.encode(path, |parts| {
        let model =
            NewFile { path, role: FileRole::Character, parts, added_clip: Some(clip.name()) };
        let all: Vec<_> = [model].into_iter().chain(shot).collect();
        Ok(ledger.write(files, &all))
    })?;
    written.map(|()| warnings)
}

/// What someone who exports a bake with these settings to `path` should know of its simulations.
pub(crate) fn warnings(settings: &BakeSettings, path: &Path) -> Option<String> {
    let springs_remain = "the output still has its spring bones, and a viewer that simulates them \
                          will override the baked motion";
    let no_ragdoll = "only glTF and VRM hold a ragdoll, so none is written";
    let warning = match Export::keeps_extensions(path) {
        true => settings.springs.then_some(springs_remain),
        false => settings.write_ragdoll.then_some(no_ragdoll),
    };
    warning.map(str::to_owned)
}
