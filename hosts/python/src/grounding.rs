//! Feet on the ground, over a batch of poses.

use flexor::Bone;
use flexor::ik::{self, GroundingFrame, GroundingSettings, Hit, Leg};
use numpy::{PyArray1, PyReadonlyArray1, PyReadwriteArray1};
use pyo3::prelude::*;

use crate::batch::{self, FlatArray, OutcomeArrays, outcome_arrays, poses_mut};
use crate::convert::{Any, invalid, vector};
use crate::skeleton::PySkeleton;
use crate::solvers::{AnySolver, PySolver};

/// The floats of one probe: origin, direction and length.
const PROBE: usize = 7;

#[pyclass(name = "Grounding", frozen, module = "flexor._native")]
pub(crate) struct PyGrounding {
    grounding: ik::Grounding,
    bones: usize,
    probes: usize,
}

/// One for each character of a batch, from its first solve.
#[pyclass(name = "GroundingState", module = "flexor._native")]
pub(crate) struct PyGroundingState(Vec<ik::GroundingState>);

#[pymethods]
impl PyGroundingState {
    #[new]
    fn new() -> Self {
        Self(Vec::new())
    }

    fn copy(&self) -> Self {
        Self(self.0.clone())
    }
}

#[pymethods]
impl PyGrounding {
    #[new]
    fn new(
        skeleton: &PySkeleton,
        pelvis: usize,
        legs: Vec<(PyRef<'_, PySolver>, Option<usize>)>,
        up: &Any<'_>,
        numbers: [f32; 8],
    ) -> PyResult<Self> {
        let probes = legs.len() + legs.iter().filter(|(_, toe)| toe.is_some()).count();
        let legs: Vec<Leg> =
            legs.iter().map(|(solver, toe)| leg(solver, *toe)).collect::<PyResult<_>>()?;
        let grounding = ik::Grounding::new(&skeleton.0, Bone::new(pelvis), legs);
        let mut settings = GroundingSettings::default();
        settings.up = vector(up, "up")?;
        [
            settings.floor,
            settings.max_step,
            settings.max_tilt,
            settings.swing_height,
            settings.smoothing,
            settings.softness,
            settings.max_sink,
            settings.body_tilt,
        ] = numbers;
        settings.max_tilt = settings.max_tilt.to_radians();
        let grounding = grounding.and_then(|grounding| grounding.with_settings(settings));
        Ok(Self { grounding: grounding.map_err(invalid)?, bones: skeleton.0.bone_count(), probes })
    }

    /// A pose that cannot be used has probes of no length.
    fn probes<'py>(
        &self,
        py: Python<'py>,
        poses: PyReadonlyArray1<'_, f32>,
    ) -> PyResult<FlatArray<'py>> {
        let (poses, mut records) = (poses.as_slice()?, Vec::<[f32; PROBE]>::new());
        py.detach(|| {
            for pose in batch::poses(poses, self.bones) {
                let first = records.len();
                records.extend(self.grounding.probes(&pose).map(|probe| {
                    let (from, along) = (probe.origin, probe.direction);
                    [from.x, from.y, from.z, along.x, along.y, along.z, probe.length]
                }));
                records.resize(first + self.probes, [0.0; PROBE]);
            }
        });
        Ok(PyArray1::from_vec(py, records.into_flattened()))
    }

    /// `hits` has a point and a normal for each probe, and `frames` the seconds, elevation and
    /// weight of each pose.
    fn solve<'py>(
        &self,
        py: Python<'py>,
        mut poses: PyReadwriteArray1<'_, f32>,
        hits: PyReadonlyArray1<'_, f32>,
        frames: PyReadonlyArray1<'_, f32>,
        state: &mut PyGroundingState,
    ) -> PyResult<OutcomeArrays<'py>> {
        let (poses, states) = (poses.as_slice_mut()?, &mut state.0);
        let (hits, frames) = (hits.as_slice()?.as_chunks().0, frames.as_slice()?.as_chunks().0);
        if !states.is_empty() && states.len() != frames.len() {
            let (own, given) = (states.len(), frames.len());
            return Err(invalid(format!("`state` is for {own} characters, not {given}")));
        }
        states.resize(frames.len(), ik::GroundingState::default());
        let outcomes: Vec<_> = py.detach(|| {
            let inputs = frames.iter().zip(hits.chunks(self.probes));
            let characters = poses_mut(poses, self.bones).zip(states).zip(inputs);
            let solved = characters.map(|((mut pose, state), (frame, hits))| {
                let [seconds, elevation, weight]: [f32; 3] = *frame;
                let frame =
                    GroundingFrame::after(seconds).with_elevation(elevation).with_weight(weight);
                self.grounding.solve(&mut pose, state, frame, |probe| {
                    let [x, y, z, normal @ ..]: [f32; 6] = *hits.get(probe.index)?;
                    Some(Hit::new([x, y, z], normal))
                })
            });
            solved.collect()
        });
        Ok(outcome_arrays(py, &outcomes))
    }
}

fn leg(solver: &PySolver, toe: Option<usize>) -> PyResult<Leg> {
    let leg = match &solver.kind {
        AnySolver::TwoBone(limb) => Leg::from(limb.clone()),
        AnySolver::Fold(limb) => Leg::from(limb.clone()),
        _ => return Err(invalid("a leg must be a TwoBone or a Fold")),
    };
    match toe {
        Some(toe) => leg.with_toe(Bone::new(toe)).map_err(invalid),
        None => Ok(leg),
    }
}
