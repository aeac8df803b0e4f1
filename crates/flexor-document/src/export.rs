//! Exporting: a character's file, with a baked clip added.

use std::path::Path;

use flexor::Clip;
use flexor_io::{Export, FileSystem};

use crate::origin::Origin;
use crate::performance::Performance;
use crate::rigging::RiggedCharacter;
use crate::{BakeSettings, Error, simulate};

/// The character's file in the rig's rest pose, with `clip`, a bake of the performance, as its last
/// animation.
pub(crate) fn assemble(
    rigged: &RiggedCharacter,
    performance: &Performance,
    clip: &Clip,
) -> Result<Export, Error> {
    let mut export = rigged.asset.export()?;
    if let Some(reposed) = &rigged.reposed {
        export.set_rest(reposed)?;
    }
    if performance.bake.write_ragdoll && simulate::own_ragdoll(rigged).is_none() {
        export.set_ragdoll(simulate::ragdoll_of(rigged)?.description())?;
    }
    match (performance.base.clip, &performance.clip_source) {
        // One of the file's own clips may animate more than bones, and the new clip keeps that.
        (Some(base), None) => export.add_clip_over(clip, base, performance.base.repeat)?,
        _ => export.add_clip(clip)?,
    }
    Ok(export)
}

/// Writes an export of this character, all or not at all, to the document's file system.
pub(crate) fn save(
    export: &Export,
    rigged: &RiggedCharacter,
    files: &dyn FileSystem,
    path: &Path,
) -> Result<(), Error> {
    match rigged.origin {
        // The asset was read from `files`, and refuses to replace its own buffers and images there.
        Origin::File { .. } => export.save(path)?,
        Origin::Demo(_) | Origin::Program => files.write_whole(path, &[&export.to_bytes(path)?])?,
    }
    Ok(())
}

/// What someone who exports a bake with these settings should know, beyond the bake's own warnings.
pub(crate) fn warnings(settings: &BakeSettings) -> Vec<String> {
    let springs_remain = "the output still has its spring bones, and a viewer that simulates them \
                          will override the baked motion";
    if settings.springs { vec![springs_remain.to_owned()] } else { Vec::new() }
}
