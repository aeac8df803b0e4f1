use std::path::PathBuf;

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::batch::{PoseArray, sampled};
use crate::convert::{failed, finite};
use crate::skeleton::PyPose;

#[pyclass(name = "Clip", frozen, module = "flexor._native")]
pub(crate) struct PyClip {
    pub(crate) skeleton: flexor::Skeleton,
    pub(crate) clip: flexor::Clip,
}

#[pymethods]
impl PyClip {
    fn name(&self) -> &str {
        self.clip.name()
    }

    fn seconds(&self) -> f32 {
        self.clip.seconds()
    }

    fn pose(&self, seconds: f32) -> PyResult<PyPose> {
        Ok(PyPose(self.sample(finite(seconds, "seconds")?)))
    }

    fn named_values(&self, seconds: f32) -> PyResult<Vec<(String, f32)>> {
        Ok(self.clip.sample_named(finite(seconds, "seconds")?).into_iter().collect())
    }

    fn poses<'py>(&self, seconds: PyReadonlyArray1<'py, f32>) -> PyResult<PoseArray<'py>> {
        let sample = |times: &[f32]| times.iter().map(|&time| self.sample(time)).collect();
        sampled(&seconds, &self.skeleton, sample)
    }
}

impl PyClip {
    fn sample(&self, seconds: f32) -> flexor::Pose {
        let mut pose = self.skeleton.rest_pose();
        self.clip.sample(seconds, &mut pose);
        pose
    }
}

#[pyclass(name = "Baked", frozen, module = "flexor._native")]
pub(crate) struct PyBaked {
    pub(crate) document: flexor_document::Document,
    pub(crate) baked: flexor_document::Baked,
}

#[pymethods]
impl PyBaked {
    fn clip(&self) -> PyClip {
        PyClip { skeleton: self.document.rig().skeleton().clone(), clip: self.baked.clip.clone() }
    }

    fn frames(&self) -> usize {
        self.baked.frames
    }

    fn fps(&self) -> f32 {
        self.baked.fps
    }

    fn warnings(&self) -> Vec<String> {
        self.baked.warnings.clone()
    }

    fn export(&self, py: Python<'_>, path: PathBuf) -> PyResult<Vec<String>> {
        py.detach(|| self.document.export_with_warnings(&self.baked, path)).map_err(failed)
    }
}
