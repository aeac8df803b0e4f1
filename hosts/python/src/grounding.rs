//! Feet on the ground, over a batch of poses.

use flexor::ik::{self, GroundingFrame, GroundingSettings, Hit, Leg};
use flexor::{Bone, PoseRead};
use numpy::{PyArray1, PyReadonlyArray1, PyReadwriteArray1};
use pyo3::prelude::*;

use crate::batch::{self, FlatArray, OutcomeArrays, outcome_arrays, poses_mut};
use crate::convert::{Any, invalid, vector};
use crate::crowd::PyCrowd;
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

    fn probes<'py>(
        &self,
        py: Python<'py>,
        poses: PyReadonlyArray1<'_, f32>,
    ) -> PyResult<FlatArray<'py>> {
        let poses = poses.as_slice()?;
        Ok(PyArray1::from_vec(
            py,
            py.detach(|| self.probe_records(batch::poses(poses, self.bones))),
        ))
    }

    fn crowd_probes<'py>(&self, py: Python<'py>, crowd: &PyCrowd) -> FlatArray<'py> {
        let poses = (0..).map_while(|character| crowd.0.pose(character));
        PyArray1::from_vec(py, py.detach(|| self.probe_records(poses)))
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
        let poses = poses.as_slice_mut()?;
        let inputs = self.inputs(hits.as_slice()?, frames.as_slice()?, state)?;
        let outcomes: Vec<_> = py.detach(|| {
            let characters = poses_mut(poses, self.bones).zip(inputs);
            let solved = characters.map(|(mut pose, (state, frame, ground))| {
                self.grounding.solve(&mut pose, state, frame, ground)
            });
            solved.collect()
        });
        Ok(outcome_arrays(py, &outcomes))
    }

    fn solve_crowd<'py>(
        &self,
        py: Python<'py>,
        crowd: &mut PyCrowd,
        hits: PyReadonlyArray1<'_, f32>,
        frames: PyReadonlyArray1<'_, f32>,
        state: &mut PyGroundingState,
    ) -> PyResult<OutcomeArrays<'py>> {
        let mut inputs = self.inputs(hits.as_slice()?, frames.as_slice()?, state)?;
        let mut outcomes = Vec::with_capacity(crowd.0.len());
        py.detach(|| {
            for batch in crowd.0.batches_mut() {
                let own = inputs.by_ref().take(batch.len());
                outcomes.extend(self.grounding.solve_batch(batch, own).iter());
            }
        });
        Ok(outcome_arrays(py, &outcomes))
    }
}

impl PyGrounding {
    /// A pose that cannot be used has probes of no length.
    fn probe_records(&self, poses: impl Iterator<Item = impl PoseRead>) -> Vec<f32> {
        let mut records = Vec::<[f32; PROBE]>::new();
        for pose in poses {
            let first = records.len();
            records.extend(self.grounding.probes(&pose).map(|probe| {
                let (from, along) = (probe.origin, probe.direction);
                [from.x, from.y, from.z, along.x, along.y, along.z, probe.length]
            }));
            records.resize(first + self.probes, [0.0; PROBE]);
        }
        records.into_flattened()
    }

    /// Each character's state, its frame, and the answers to its probes.
    fn inputs<'a>(
        &self,
        hits: &'a [f32],
        frames: &'a [f32],
        PyGroundingState(states): &'a mut PyGroundingState,
    ) -> PyResult<
        impl Iterator<Item = (&'a mut ik::GroundingState, GroundingFrame, impl Ground + use<'a>)>
        + use<'a>,
    > {
        let (hits, frames) = (hits.as_chunks::<6>().0, frames.as_chunks::<3>().0);
        if !states.is_empty() && states.len() != frames.len() {
            let (own, given) = (states.len(), frames.len());
            return Err(invalid(format!("`state` is for {own} characters, not {given}")));
        }
        states.resize(frames.len(), ik::GroundingState::default());
        let given = states.iter_mut().zip(frames).zip(hits.chunks(self.probes));
        Ok(given.map(|((state, &[seconds, elevation, weight]), hits)| {
            let frame =
                GroundingFrame::after(seconds).with_elevation(elevation).with_weight(weight);
            let ground = move |probe: ik::Probe| {
                let [x, y, z, normal @ ..] = *hits.get(probe.index)?;
                Some(Hit::new([x, y, z], normal))
            };
            (state, frame.with_few_hits(), ground)
        }))
    }
}

/// What answers one character's probes.
trait Ground: FnMut(ik::Probe) -> Option<Hit> {}

impl<F: FnMut(ik::Probe) -> Option<Hit>> Ground for F {}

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
