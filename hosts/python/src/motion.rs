use std::path::PathBuf;

use flexor_document::Base;
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::batch::{PoseArray, sampled};
use crate::convert::{failed, finite, invalid};
use crate::skeleton::{PyPose, PySkeleton};

#[pyclass(name = "Clip", frozen, module = "flexor._native")]
pub(crate) struct PyClip {
    pub(crate) skeleton: flexor::Skeleton,
    pub(crate) clip: flexor::Clip,
}

#[pymethods]
impl PyClip {
    #[staticmethod]
    fn from_poses(
        skeleton: &PySkeleton,
        poses: Vec<PyRef<'_, PyPose>>,
        fps: f32,
        name: &str,
    ) -> PyResult<Self> {
        let skeleton = skeleton.0.clone();
        let bones = skeleton.bone_count();
        if poses.is_empty() || poses.iter().any(|pose| pose.0.len() != bones) {
            return Err(invalid(format!("a clip needs one pose or more, each of {bones} bones")));
        }
        let mut recorder = flexor::PoseRecorder::new(&skeleton);
        poses.iter().for_each(|pose| recorder.record(&pose.0));
        let clip = recorder.into_clip(name, fps).map_err(invalid)?;
        Ok(Self { skeleton, clip })
    }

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

/// The settings of a base, as the keywords of `set_base` give them.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct GivenBase {
    repeat: u32,
    contacts: bool,
    range: Option<(u32, u32)>,
    cycle: bool,
    mirror: bool,
    speed: f32,
}

impl GivenBase {
    /// It has no clip yet.
    pub(crate) fn to_base(&self) -> Base {
        Base::default()
            .with_repeat(self.repeat)
            .with_contacts(self.contacts)
            .with_range(self.range.map(|(first, last)| first..=last))
            .with_cycle(self.cycle)
            .with_mirror(self.mirror)
            .with_speed(self.speed)
    }
}
