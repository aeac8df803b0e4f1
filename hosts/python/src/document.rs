use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use flexor_document::{Document, Error, ImportSettings, ReadOptions, Script};
use flexor_rig::{Edit, Fault, KeyMark, measure_clip};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::batch::{PoseArray, sampled};
use crate::channels::{PyChannels, warning_records};
use crate::character::character;
use crate::convert::{Any, Record, failed, finite, from_json, invalid, to_json, word};
use crate::motion::{GivenBase, PyBaked, PyClip};
use crate::move_set::{GivenBatch, PyBakedSet, added_record};
use crate::posed::PyPosed;
use crate::rig::PyRig;
use crate::skeleton::PySkeleton;

/// Nothing waits for the GIL, or runs Python, while it holds the lock.
#[pyclass(name = "Document", frozen, module = "flexor._native")]
pub(crate) struct PyDocument(Mutex<Document>);

#[pymethods]
impl PyDocument {
    #[new]
    fn new(
        py: Python<'_>,
        skeleton: &PySkeleton,
        meshes: Vec<Any<'_>>,
        clips: Vec<PyRef<'_, PyClip>>,
    ) -> PyResult<Self> {
        let mut character = character(&skeleton.0, &meshes)?;
        for given in clips {
            if given.skeleton.bone_count() != skeleton.0.bone_count() {
                return Err(invalid(format!(
                    "clip {:?} is of another skeleton",
                    given.clip.name()
                )));
            }
            character.clips.push(given.clip.clone());
        }
        Ok(Self(py.detach(|| Document::from_character(character)).map_err(failed)?.into()))
    }

    #[staticmethod]
    fn open(
        py: Python<'_>,
        path: PathBuf,
        unit: Option<&str>,
        up: Option<&str>,
        root_positions: Option<&str>,
        outside_files: bool,
    ) -> PyResult<Self> {
        let mut import = ImportSettings::default();
        import.unit = unit.map(flexor_io::parse_unit).transpose().map_err(invalid)?;
        import.up = up.map(str::parse).transpose().map_err(invalid)?;
        import.root_positions = root_positions.map(str::parse).transpose().map_err(invalid)?;
        let options = ReadOptions::default().with_import(import).with_outside_files(outside_files);
        Ok(Self(py.detach(|| Document::open(path, &options)).map_err(failed)?.into()))
    }

    fn warnings(&self) -> Vec<String> {
        self.lock().warnings().to_vec()
    }

    fn copy(&self) -> Self {
        Self(self.lock().clone().into())
    }

    fn rig(&self) -> (PyRig, Vec<String>) {
        let document = self.lock();
        let has_skin = !document.character().meshes.is_empty();
        (PyRig(document.rig().clone(), has_skin), document.rig_notes().to_vec())
    }

    fn set_rig(&self, py: Python<'_>, rig: &PyRig) -> PyResult<Vec<String>> {
        self.change(py, |document| document.set_rig(&rig.whole()))
    }

    fn figures(&self) -> Vec<String> {
        self.lock().figures().into_iter().map(str::to_owned).collect()
    }

    fn figure(&self) -> String {
        self.lock().figure().to_owned()
    }

    fn set_figure(&self, py: Python<'_>, name: &str) -> PyResult<Vec<String>> {
        self.change(py, |document| document.set_figure(name))
    }

    fn default_clip(&self) -> PyResult<Option<usize>> {
        let mut document = self.lock().clone();
        document.use_own_clips().map_err(failed)?;
        Ok(document.default_clip())
    }

    fn clips(&self) -> Vec<PyClip> {
        let document = self.lock();
        let (skeleton, clips) = (&document.character().skeleton, &document.character().clips);
        clips.iter().map(|clip| PyClip { skeleton: skeleton.clone(), clip: clip.clone() }).collect()
    }

    fn set_base(
        &self,
        py: Python<'_>,
        clip: Option<&Any<'_>>,
        settings: GivenBase,
        source: Option<&Self>,
    ) -> PyResult<Vec<String>> {
        let source = source.map(|source| source.lock().clone());
        let clip = clip.map(|clip| {
            source.as_ref().map_or_else(
                || find_own_clip(self.lock().clone(), clip),
                |source| find_own_clip(source.clone(), clip),
            )
        });
        let base = settings.to_base().with_clip(clip.transpose()?);
        let choose = |document: &mut Document| match source {
            Some(source) => document.fit_base_from(&source, base),
            None => {
                document.use_own_clips()?;
                document.set_base(base).map(|()| Vec::new())
            }
        };
        self.change(py, |document| document.as_one_step(choose))
    }

    fn base_frames(&self) -> Option<(u32, u32)> {
        self.lock().base_frames().map(|frames| frames.into_inner())
    }

    fn measure(&self, py: Python<'_>, clip: Option<&Any<'_>>) -> PyResult<String> {
        let document = self.lock().clone();
        let own = clip.map(|clip| find_own_clip(document.clone(), clip)).transpose()?;
        let measure = || match own {
            Some(index) => Ok(measure_clip(document.rig(), &document.character().clips[index])),
            None => document.measure(),
        };
        to_json(&py.detach(measure).map_err(failed)?)
    }

    fn fps(&self) -> f32 {
        self.lock().shot().fps()
    }

    fn set_fps(&self, fps: f32) -> PyResult<()> {
        self.lock().set_fps(fps).map_err(failed)
    }

    fn last_frame(&self) -> u32 {
        self.lock().last_frame()
    }

    fn looping(&self) -> bool {
        self.lock().shot().is_looping()
    }

    fn set_looping<'py>(&self, py: Python<'py>, looping: bool) -> PyResult<Vec<Record<'py>>> {
        warning_records(py, &self.change(py, |document| document.set_looping(looping))?)
    }

    fn apply<'py>(&self, py: Python<'py>, edits: Vec<String>) -> PyResult<Vec<Record<'py>>> {
        let edits: Vec<Edit> = edits.iter().map(|edit| from_json(edit)).collect::<PyResult<_>>()?;
        warning_records(py, &self.change(py, |document| document.apply_all(&edits))?)
    }

    fn apply_script(&self, py: Python<'_>, path: PathBuf) -> PyResult<Vec<String>> {
        self.change(py, |document| document.apply_script(&Script::read(path)?))
    }

    fn lock_feet(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        self.change(py, Document::lock_feet)
    }

    fn undo(&self) -> bool {
        self.lock().undo()
    }

    fn redo(&self) -> bool {
        self.lock().redo()
    }

    fn keys<'py>(&self, py: Python<'py>, component: &str) -> PyResult<Vec<Record<'py>>> {
        let shot = self.lock().shot().clone();
        if !shot.rig().is_face(component) {
            shot.rig().find_component(component).map_err(invalid)?;
        }
        let one = |key: KeyMark| {
            Ok(record!(py, { frame: key.frame, ease: word(key.ease)?, fk: key.fk, ik: key.ik }))
        };
        shot.key_marks(component).into_iter().map(one).collect()
    }

    fn evaluate(&self, frame: f32) -> PyResult<PyPosed> {
        let (frame, document) = (finite(frame, "frame")?, self.lock());
        Ok(PyPosed { rig: document.rig().clone(), posed: document.shot().evaluate(frame) })
    }

    fn face(&self, frame: f32) -> PyResult<Vec<(String, f32)>> {
        let document = self.lock();
        let settings = document.shot().face_settings(finite(frame, "frame")?);
        Ok(settings.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
    }

    fn channels(&self, frame: f32) -> PyResult<PyChannels> {
        let (frame, document) = (finite(frame, "frame")?, self.lock());
        Ok(PyChannels { rig: document.rig().clone(), channels: document.shot().channels(frame) })
    }

    fn poses<'py>(&self, frames: PyReadonlyArray1<'py, f32>) -> PyResult<PoseArray<'py>> {
        let shot = self.lock().shot().clone();
        sampled(&frames, shot.rig().skeleton(), |frames| shot.poses(frames))
    }

    fn check<'py>(&self, py: Python<'py>) -> PyResult<Vec<Record<'py>>> {
        let document = self.lock().clone();
        fault_records(py, &py.detach(|| document.try_check()).map_err(failed)?.faults)
    }

    fn check_all<'py>(&self, py: Python<'py>) -> PyResult<Vec<(String, Vec<Record<'py>>)>> {
        let document = self.lock().clone();
        let results = py.detach(|| document.check_all());
        let named = document.clip_names().into_iter().zip(results);
        named
            .map(|(name, result)| {
                Ok((name.to_owned(), fault_records(py, &result.map_err(failed)?.faults)?))
            })
            .collect()
    }

    fn clip_names(&self) -> Vec<String> {
        self.lock().clip_names().into_iter().map(str::to_owned).collect()
    }

    fn chosen_clip(&self) -> String {
        self.lock().bake_settings().name.clone()
    }

    fn choose_clip(&self, clip: &Any<'_>) -> PyResult<()> {
        let index = self.clip_index(clip)?;
        self.lock().choose_clip(index).map_err(failed)
    }

    fn add_clip(&self, name: &str) -> PyResult<String> {
        self.lock().add_clip(name).map_err(failed)?;
        Ok(self.chosen_clip())
    }

    fn copy_clip(&self, clip: &Any<'_>) -> PyResult<String> {
        let index = self.clip_index(clip)?;
        self.lock().copy_clip(index).map_err(failed)?;
        Ok(self.chosen_clip())
    }

    fn rename_clip(&self, clip: &Any<'_>, name: &str) -> PyResult<()> {
        let index = self.clip_index(clip)?;
        self.lock().rename_clip(index, name).map_err(failed)
    }

    fn delete_clip(&self, clip: &Any<'_>) -> PyResult<()> {
        let index = self.clip_index(clip)?;
        self.lock().delete_clip(index).map_err(failed)
    }

    fn add_clips<'py>(&self, py: Python<'py>, batch: GivenBatch) -> PyResult<Record<'py>> {
        let batch = batch.read()?;
        let added = self.change(py, |document| document.add_clips(&batch))?;
        added_record(py, &added)
    }

    fn only_new(&self) -> bool {
        self.lock().only_new()
    }

    fn set_only_new(&self, only_new: bool) {
        self.lock().set_only_new(only_new);
    }

    fn bake_all(&self, py: Python<'_>) -> PyResult<PyBakedSet> {
        let document = self.lock().clone();
        let set = py.detach(|| document.bake_all()).map_err(failed)?;
        Ok(PyBakedSet { document, set })
    }

    fn bake_settings(&self) -> PyResult<String> {
        to_json(self.lock().bake_settings())
    }

    fn set_bake_settings(&self, settings: &str) -> PyResult<()> {
        self.lock().set_bake_settings(from_json(settings)?).map_err(failed)
    }

    fn bake(&self, py: Python<'_>, settings: Option<&str>) -> PyResult<PyBaked> {
        let mut document = self.lock().clone();
        if let Some(settings) = settings {
            document.set_bake_settings(from_json(settings)?).map_err(failed)?;
        }
        let baked = py.detach(|| document.bake()).map_err(failed)?;
        Ok(PyBaked { document, baked })
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        self.change(py, |document| document.save(path))
    }
}

impl PyDocument {
    /// A document is whole between steps, even after a panic within one.
    fn lock(&self) -> MutexGuard<'_, Document> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// One of the shot's clips, by name or by index.
    fn clip_index(&self, clip: &Any<'_>) -> PyResult<usize> {
        if let Ok(name) = clip.extract::<String>() {
            return self.lock().clip_index(&name).map_err(failed);
        }
        let count = self.lock().clip_names().len();
        crate::convert::index(clip, "clip", count)
    }

    fn change<T: Send>(
        &self,
        py: Python<'_>,
        change: impl FnOnce(&mut Document) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        py.detach(|| change(&mut self.lock())).map_err(failed)
    }
}

/// One of a character's own clips, by name or by index.
fn find_own_clip(mut document: Document, clip: &Any<'_>) -> PyResult<usize> {
    let Ok(name) = clip.extract::<String>() else {
        return crate::convert::index(clip, "clip", document.character().clips.len());
    };
    document.use_own_clips().and_then(|()| document.find_clip(&name)).map_err(failed)
}

fn fault_records<'py>(py: Python<'py>, faults: &[Fault]) -> PyResult<Vec<Record<'py>>> {
    let one = |fault: &Fault| {
        Ok(record!(py, {
            kind: fault.kind.name(),
            bone: &fault.bone,
            component: &fault.component,
            frame: fault.frame,
            last_frame: fault.last_frame,
            amount: fault.amount,
            message: fault.to_string(),
        }))
    };
    faults.iter().map(one).collect()
}
