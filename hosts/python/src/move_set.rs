//! Adding many clips to a document, and the bake of them all.

use std::path::PathBuf;

use flexor_document::{AddedClips, BakedSet, ClipBatch, Document};
use pyo3::prelude::*;

use crate::convert::{Record, failed, from_json};
use crate::motion::{GivenBase, PyClip};

/// The arguments of `flexor.Document.add_clips`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct GivenBatch {
    paths: Vec<PathBuf>,
    base: GivenBase,
    settings: String,
    lock_feet: bool,
    output: Option<PathBuf>,
    outside_files: bool,
}

impl GivenBatch {
    pub(crate) fn read(self) -> PyResult<ClipBatch> {
        let mut batch = ClipBatch::from_paths(self.paths)
            .with_base(self.base.to_base())
            .with_bake(from_json(&self.settings)?)
            .with_lock_feet(self.lock_feet);
        batch.output = self.output;
        batch.outside_files = self.outside_files;
        Ok(batch)
    }
}

/// A `flexor.AddedClips`.
pub(crate) fn added_record<'py>(py: Python<'py>, added: &AddedClips) -> PyResult<Record<'py>> {
    let mut notes = added.notes.clone();
    for clip in &added.clips {
        notes.extend(clip.notes.iter().map(|note| format!("{}: {note}", clip.name)));
    }
    Ok(record!(py, {
        names: added.clips.iter().map(|clip| &clip.name).collect::<Vec<_>>(),
        failures: added.failures.iter().map(ToString::to_string).collect::<Vec<_>>(),
        notes: notes,
    }))
}

#[pyclass(name = "BakedSet", frozen, module = "flexor._native")]
pub(crate) struct PyBakedSet {
    pub(crate) document: Document,
    pub(crate) set: BakedSet,
}

#[pymethods]
impl PyBakedSet {
    fn clips(&self) -> Vec<PyClip> {
        let skeleton = self.document.rig().skeleton();
        let clips = self.set.clips.iter().map(|baked| baked.clip.clone());
        clips.map(|clip| PyClip { skeleton: skeleton.clone(), clip }).collect()
    }

    fn failures(&self) -> Vec<String> {
        self.set.failures.iter().map(ToString::to_string).collect()
    }

    fn warnings(&self) -> Vec<String> {
        self.set.warnings()
    }

    fn export(&self, py: Python<'_>, path: PathBuf) -> PyResult<Vec<String>> {
        py.detach(|| self.document.export_all(&self.set, path)).map_err(failed)
    }
}
