//! Many characters whose poses stay in SIMD lanes from call to call. No call holds the GIL.

use flexor::crowd::{Batch, Crowd};
use flexor::ik::Outcome;
use flexor::{Affine3A, Bone, PoseRead, PoseWrite};
use numpy::{PyReadonlyArray1, PyReadwriteArray1};
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;

use crate::batch::{self, OutcomeArrays, outcome_arrays, row_major};
use crate::convert::invalid;
use crate::pack::PyPack;
use crate::skeleton::PySkeleton;
use crate::solvers::{AnySolver, GoalRecords, PySolver, shape};

/// The most characters times bones. Their poses take 4 GB.
const MOST_TRANSFORMS: usize = 100_000_000;

#[pyclass(name = "Crowd", module = "flexor._native")]
pub(crate) struct PyCrowd(pub(crate) Crowd);

#[pymethods]
impl PyCrowd {
    #[new]
    fn new(skeleton: &PySkeleton, count: usize) -> PyResult<Self> {
        let bones = skeleton.0.bone_count();
        if count.saturating_mul(bones.max(1)) > MOST_TRANSFORMS {
            return Err(PyMemoryError::new_err(format!("{count} characters of {bones} bones")));
        }
        Ok(Self(Crowd::new(&skeleton.0, count)))
    }

    fn copy(&self) -> Self {
        Self(self.0.clone())
    }

    fn rest(&mut self, py: Python<'_>) {
        py.detach(|| self.0.batches_mut().iter_mut().for_each(Batch::rest));
    }

    /// `plays` has a time and a weight for each character.
    fn play(
        &mut self,
        py: Python<'_>,
        pack: &PyPack,
        clips: PyReadonlyArray1<'_, u32>,
        plays: PyReadonlyArray1<'_, f32>,
    ) -> PyResult<()> {
        let animations = pack.animations(clips.as_slice()?)?;
        if let Some(animation) = animations.first() {
            animation.clip().check_skeleton(self.0.skeleton()).map_err(invalid)?;
        }
        let (plays, _) = plays.as_slice()?.as_chunks::<2>();
        py.detach(|| {
            let mut played = animations.iter().zip(plays).map(|(animation, &[time, weight])| {
                (animation.clip(), animation.clip_time(time), weight)
            });
            for batch in self.0.batches_mut() {
                batch.blend_packed(played.by_ref().take(batch.len()));
            }
        });
        Ok(())
    }

    fn solve<'py>(
        &mut self,
        py: Python<'py>,
        solver: &PySolver,
        goals: PyReadonlyArray1<'_, f32>,
        has_rotation: bool,
        has_pole: bool,
    ) -> PyResult<OutcomeArrays<'py>> {
        let goals =
            GoalRecords { records: goals.as_slice()?.as_chunks().0, has_rotation, has_pole };
        let mut outcomes = Vec::with_capacity(self.0.len());
        py.detach(|| {
            let parts = goals.records.chunks(Batch::CAPACITY);
            for (batch, records) in self.0.batches_mut().iter_mut().zip(parts) {
                solve_batch(&solver.kind, batch, &GoalRecords { records, ..goals }, &mut outcomes);
            }
        });
        Ok(outcome_arrays(py, &outcomes))
    }

    fn set_poses(&mut self, py: Python<'_>, poses: PyReadonlyArray1<'_, f32>) -> PyResult<()> {
        let poses = batch::poses(poses.as_slice()?, self.0.skeleton().bone_count());
        py.detach(|| {
            for (character, pose) in poses.enumerate() {
                self.0.pose_mut(character).into_iter().for_each(|mut own| own.copy_pose(&pose));
            }
        });
        Ok(())
    }

    fn write_poses(&self, py: Python<'_>, mut poses: PyReadwriteArray1<'_, f32>) -> PyResult<()> {
        let skeleton = self.0.skeleton();
        let poses = batch::poses_mut(poses.as_slice_mut()?, skeleton.bone_count());
        py.detach(|| {
            let own = (0..).map_while(|character| self.0.pose(character));
            for (mut pose, own) in poses.zip(own) {
                skeleton.bones().for_each(|bone| pose.set_local(bone, own.local(bone)));
            }
        });
        Ok(())
    }

    /// Writes the model matrix of each bone, or the skinning matrix of each joint of a pack's skin.
    fn write_matrices(
        &self,
        py: Python<'_>,
        mut matrices: PyReadwriteArray1<'_, f32>,
        skin: Option<(PyRef<'_, PyPack>, usize)>,
    ) -> PyResult<()> {
        let skeleton = self.0.skeleton();
        let skin = skin.as_ref().map(|(pack, index)| {
            pack.0.skins().get(*index).ok_or_else(|| invalid(format!("there is no skin {index}")))
        });
        let skin = skin.transpose()?;
        let mut slots = matrices.as_slice_mut()?.as_chunks_mut::<16>().0.iter_mut();
        let bones = skeleton.bone_count().max(1);
        py.detach(|| {
            let mut models = vec![Affine3A::IDENTITY; Batch::CAPACITY * bones];
            let mut write = |matrix: Affine3A| slots.next().map(|slot| *slot = row_major(matrix));
            for batch in self.0.batches() {
                batch.write_matrices(models.chunks_mut(bones));
                for model in models.chunks(bones).take(batch.len()) {
                    let skinning = |(joint, bind): (&Bone, &Affine3A)| {
                        model.get(joint.index()).map_or(*bind, |matrix| *matrix * *bind)
                    };
                    match skin {
                        Some(skin) => {
                            let joints = skin.joints().iter().zip(skin.inverse_binds());
                            joints.map(skinning).try_for_each(&mut write)
                        }
                        None => model.iter().copied().try_for_each(&mut write),
                    };
                }
            }
        });
        Ok(())
    }
}

/// Limbs and aims run in lanes, and chains one character at a time. The package refuses a body.
fn solve_batch(
    solver: &AnySolver,
    batch: &mut Batch,
    given: &GoalRecords<'_>,
    outcomes: &mut Vec<Outcome>,
) {
    let goals = given.records.iter().map(|record| given.goal(record));
    macro_rules! one_by_one {
        ($chain:ident) => {
            outcomes.extend(
                goals.enumerate().filter_map(|(place, goal)| {
                    Some($chain.solve(&mut batch.pose_mut(place)?, goal))
                }),
            )
        };
    }
    match solver {
        AnySolver::TwoBone(limb) => outcomes.extend(limb.solve_batch(batch, goals).iter()),
        AnySolver::Fold(leg) => {
            let shaped = goals.zip(given.records.iter().map(shape));
            outcomes.extend(leg.solve_batch_shaped(batch, shaped).iter());
        }
        AnySolver::Aim(aim) => outcomes.extend(aim.solve_batch(batch, goals).iter()),
        AnySolver::Damped(chain) => one_by_one!(chain),
        AnySolver::Fabrik(chain) => one_by_one!(chain),
        AnySolver::Ccd(chain) => one_by_one!(chain),
        AnySolver::Body(_) => {}
    }
}
