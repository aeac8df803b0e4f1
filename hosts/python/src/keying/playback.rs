//! What the host plays at a frame, asked of Python once.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use flexor::Pose;
use flexor_rig::{Channels, HostCurves, Rig};
use pyo3::prelude::*;

use super::frames::FrameNumbers;
use crate::channels::PyChannels;
use crate::convert::{Any, invalid};
use crate::skeleton::PyPose;

/// A base pose, and the channels that act on it.
#[derive(Clone, Debug)]
pub(super) struct HostSample {
    pub(super) base: Pose,
    pub(super) channels: Channels,
}

impl HostSample {
    /// From a `flexor._keying.Sample`.
    pub(super) fn read(rig: &Rig, sample: &Any<'_>) -> PyResult<Self> {
        let native = |name: &str| sample.getattr(name)?.getattr("_native");
        let base = native("base")?.cast::<PyPose>()?.get().0.clone();
        let channels = native("channels")?.cast::<PyChannels>()?.borrow().channels.clone();
        if base.len() != rig.skeleton().bone_count() {
            return Err(invalid("the base pose is not of the rig's skeleton"));
        }
        Ok(Self { base, channels })
    }
}

/// One sample stands for every frame.
impl HostCurves for HostSample {
    fn base_pose(&self, _frame: u32) -> Pose {
        self.base.clone()
    }

    fn channels(&self, _frame: u32) -> Channels {
        self.channels.clone()
    }
}

/// A Python function from a time to a sample, with its answers so far.
#[derive(Debug)]
pub(super) struct PythonCurves {
    rig: Rig,
    play: Py<PyAny>,
    pub(super) numbers: FrameNumbers,
    answers: Mutex<CurveAnswers>,
}

#[derive(Debug, Default)]
struct CurveAnswers {
    samples: BTreeMap<u32, Arc<HostSample>>,
    /// The first that Python raised. The rest pose stands in from then on.
    error: Option<PyErr>,
}

impl PythonCurves {
    pub(super) fn new(rig: Rig, play: Py<PyAny>, numbers: FrameNumbers) -> Self {
        Self { rig, play, numbers, answers: Mutex::default() }
    }

    /// Puts what the host shows at a frame, unkeyed changes and all, in place of what it plays.
    pub(super) fn show(&self, frame: u32, shown: HostSample) {
        self.answers().samples.insert(frame, Arc::new(shown));
    }

    pub(super) fn sample(&self, frame: u32) -> Arc<HostSample> {
        let mut answers = self.answers();
        if let Some(known) = answers.samples.get(&frame) {
            return known.clone();
        }
        if answers.error.is_none() {
            match self.ask_python(frame) {
                Ok(sample) => return answers.samples.entry(frame).or_insert(sample).clone(),
                Err(error) => answers.error = Some(error),
            }
        }
        let base = self.rig.skeleton().rest_pose();
        Arc::new(HostSample { base, channels: Channels::new(&self.rig) })
    }

    /// Raises what Python raised, since whatever was worked out after that is wrong.
    pub(super) fn check(&self) -> PyResult<()> {
        self.answers().error.take().map_or(Ok(()), Err)
    }

    fn ask_python(&self, frame: u32) -> PyResult<Arc<HostSample>> {
        Python::attach(|py| {
            let sample = self.play.bind(py).call1((self.numbers.time(frame),))?;
            HostSample::read(&self.rig, &sample).map(Arc::new)
        })
    }

    fn answers(&self) -> MutexGuard<'_, CurveAnswers> {
        self.answers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl HostCurves for PythonCurves {
    fn base_pose(&self, frame: u32) -> Pose {
        self.sample(frame).base.clone()
    }

    fn channels(&self, frame: u32) -> Channels {
        self.sample(frame).channels.clone()
    }
}
