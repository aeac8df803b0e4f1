//! Many poses in one NumPy array, worked on without the GIL.

use flexor::glam::Mat4;
use flexor::ik::{Outcome, Status};
use flexor::{Affine3A, InterleavedPose, Layout, ModelPose, Pose};
use numpy::{PyArray1, PyArray3, PyArrayMethods, PyReadonlyArray1, PyReadwriteArray1};
use pyo3::prelude::*;

use crate::convert::invalid;
use crate::skeleton::{PySkeleton, RECORD, records};

const LAYOUT: Layout = Layout::new(RECORD, 0, 3).with_scale(7);
/// How many sampled poses are held at a time on their way into an array.
const BLOCK: usize = 1024;

pub(crate) type FlatArray<'py, T = f32> = Bound<'py, PyArray1<T>>;
pub(crate) type PoseArray<'py> = Bound<'py, PyArray3<f32>>;
/// Each solve's status, miss and passes.
pub(crate) type OutcomeArrays<'py> = (FlatArray<'py, u8>, FlatArray<'py>, FlatArray<'py, u32>);

/// Each pose of a flat array, to be read.
pub(crate) fn poses(floats: &[f32], bones: usize) -> impl Iterator<Item = InterleavedPose<&[f32]>> {
    let poses = floats.chunks_exact((bones * RECORD).max(1));
    poses.filter_map(|pose| InterleavedPose::new(pose, LAYOUT).ok())
}

/// Each pose of a flat array, to be changed in place.
pub(crate) fn poses_mut(
    floats: &mut [f32],
    bones: usize,
) -> impl Iterator<Item = InterleavedPose<&mut [f32]>> {
    let poses = floats.chunks_exact_mut((bones * RECORD).max(1));
    poses.filter_map(|pose| InterleavedPose::new(pose, LAYOUT).ok())
}

/// A pose for each of these times or frames. NumPy allocates, so too many is a `MemoryError`.
pub(crate) fn sampled<'py>(
    times: &PyReadonlyArray1<'py, f32>,
    skeleton: &flexor::Skeleton,
    sample: impl Fn(&[f32]) -> Vec<Pose> + Sync,
) -> PyResult<PoseArray<'py>> {
    let (py, times, bones) = (times.py(), times.as_slice()?, skeleton.bone_count());
    let zeros = py.import("numpy")?.call_method1("zeros", ((times.len(), bones, RECORD), "f4"))?;
    let array: PoseArray<'py> = zeros.cast_into()?;
    let mut writable = array.readwrite();
    let mut slots = writable.as_slice_mut()?.iter_mut();
    py.detach(|| {
        for pose in times.chunks(BLOCK).flat_map(&sample) {
            records(&pose).zip(&mut slots).for_each(|(value, slot)| *slot = value);
        }
    });
    Ok(array)
}

/// The numbers are those of `flexor.ik.Status`.
pub(crate) fn outcome_arrays<'py>(py: Python<'py>, outcomes: &[Outcome]) -> OutcomeArrays<'py> {
    let status = |outcome: &Outcome| match outcome.status {
        Status::Reached => 0,
        Status::OutOfReach => 1,
        Status::Softened => 2,
        Status::Limited => 3,
        Status::OutOfPasses => 4,
        Status::Skipped => 5,
        Status::InvalidGoal => 6,
        _ => 7,
    };
    (
        PyArray1::from_iter(py, outcomes.iter().map(status)),
        PyArray1::from_iter(py, outcomes.iter().map(|outcome| outcome.miss)),
        PyArray1::from_iter(py, outcomes.iter().map(|outcome| outcome.passes)),
    )
}

/// A matrix as NumPy holds it.
pub(crate) fn row_major(matrix: Affine3A) -> [f32; 16] {
    Mat4::from(matrix).transpose().to_cols_array()
}

/// Fills `matrices` with sixteen floats for each bone, row by row.
#[pyfunction]
pub(crate) fn model_matrices(
    py: Python<'_>,
    skeleton: &PySkeleton,
    poses: PyReadonlyArray1<'_, f32>,
    mut matrices: PyReadwriteArray1<'_, f32>,
) -> PyResult<()> {
    let (skeleton, floats, matrices) = (&skeleton.0, poses.as_slice()?, matrices.as_slice_mut()?);
    if floats.len() / RECORD != matrices.len() / 16 {
        return Err(invalid("there is not one matrix for each bone"));
    }
    py.detach(|| {
        let (mut model, mut slots) = (ModelPose::default(), matrices.chunks_exact_mut(16));
        for pose in self::poses(floats, skeleton.bone_count()) {
            model.update(skeleton, &pose);
            for (&matrix, slot) in model.matrices().iter().zip(&mut slots) {
                slot.copy_from_slice(&row_major(matrix));
            }
        }
    });
    Ok(())
}
