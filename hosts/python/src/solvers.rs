//! The run-time solvers, each over a batch of poses.

use flexor::ik::{
    Aim, AimAxes, Body, Ccd, Chain, DampedChain, Effector, Fabrik, Fold, FoldShape, Goal, Method,
    Outcome, Restarts, TwoBone,
};
use flexor::{Bone, Vec3};
use numpy::{PyReadonlyArray1, PyReadwriteArray1};
use pyo3::exceptions::{PyOverflowError, PyTypeError};
use pyo3::prelude::*;

use crate::batch::{OutcomeArrays, outcome_arrays, poses_mut};
use crate::convert::{Any, Record, choose, invalid, vector};
use crate::limits::read_limits;
use crate::skeleton::PySkeleton;

/// The floats of one goal: position, rotation, pole, twist, the three weights, and a fold's shape.
const GOAL: usize = 17;
const RESTARTS: [(&str, Restarts); 3] =
    [("never", Restarts::Never), ("from-rest", Restarts::FromRest), ("always", Restarts::Always)];
const METHODS: [(&str, Method); 3] = [
    ("damped", Method::Damped),
    ("selectively-damped", Method::SelectivelyDamped),
    ("xpbd", Method::Xpbd),
];

pub(crate) enum AnySolver {
    TwoBone(TwoBone),
    Fold(Fold),
    Aim(Aim),
    Damped(DampedChain),
    Fabrik(Fabrik),
    Ccd(Ccd),
    Body(Body),
}

#[pyclass(name = "Solver", frozen, module = "flexor._native")]
pub(crate) struct PySolver {
    pub(crate) kind: AnySolver,
    bones: usize,
}

/// The keywords of a constructor in `flexor.ik`, with bones as indices.
struct SolverKeywords<'a, 'py>(&'a Record<'py>);

impl<'py> SolverKeywords<'_, 'py> {
    fn get<T: FromPyObjectOwned<'py>>(&self, name: &str) -> PyResult<T> {
        let given = self.0.as_any().get_item(name)?;
        given.extract().map_err(Into::into).map_err(|error: PyErr| {
            if error.is_instance_of::<PyOverflowError>(given.py()) {
                invalid(format!("`{name}` is out of range: {given}"))
            } else {
                PyTypeError::new_err(format!("`{name}`: {}", error.value(given.py())))
            }
        })
    }

    fn vector(&self, name: &str) -> PyResult<Vec3> {
        vector(&self.0.as_any().get_item(name)?, name)
    }

    fn bones(&self, name: &str) -> PyResult<Vec<Bone>> {
        Ok(self.get::<Vec<usize>>(name)?.into_iter().map(Bone::new).collect())
    }

    fn by_bone<T>(
        &self,
        name: &str,
        read: impl Fn(&Any<'py>) -> PyResult<T>,
    ) -> PyResult<Vec<(Bone, T)>> {
        let pairs: Vec<(usize, Any<'py>)> = self.get(name)?;
        pairs.iter().map(|(bone, value)| Ok((Bone::new(*bone), read(value)?))).collect()
    }

    fn vectors(&self, name: &str) -> PyResult<Vec<(Bone, Vec3)>> {
        self.by_bone(name, |value| vector(value, name))
    }

    fn numbers(&self, name: &str) -> PyResult<Vec<(Bone, f32)>> {
        self.by_bone(name, |value| value.extract())
    }

    fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> PyResult<T> {
        choose(name, &self.get::<String>(name)?, choices)
    }
}

#[pymethods]
impl PySolver {
    #[new]
    fn new(skeleton: &PySkeleton, kind: &str, keywords: &Record<'_>) -> PyResult<Self> {
        type BuildSolver = fn(&flexor::Skeleton, &SolverKeywords<'_, '_>) -> PyResult<AnySolver>;
        let builds: [(&str, BuildSolver); 5] = [
            ("two-bone", two_bone),
            ("fold", fold),
            ("aim", aim),
            ("chain", chain),
            ("body", body),
        ];
        let kind = choose("kind", kind, &builds)?(&skeleton.0, &SolverKeywords(keywords))?;
        Ok(Self { kind, bones: skeleton.0.bone_count() })
    }

    fn solve<'py>(
        &self,
        py: Python<'py>,
        mut poses: PyReadwriteArray1<'_, f32>,
        goals: PyReadonlyArray1<'_, f32>,
        has_rotation: bool,
        has_pole: bool,
    ) -> PyResult<OutcomeArrays<'py>> {
        let (poses, (records, _)) = (poses.as_slice_mut()?, goals.as_slice()?.as_chunks());
        let goals = GoalRecords { records, has_rotation, has_pole };
        Ok(outcome_arrays(py, &py.detach(|| self.solve_all(poses, &goals))))
    }
}

pub(crate) struct GoalRecords<'a> {
    pub(crate) records: &'a [[f32; GOAL]],
    pub(crate) has_rotation: bool,
    pub(crate) has_pole: bool,
}

impl GoalRecords<'_> {
    pub(crate) fn goal(&self, record: &[f32; GOAL]) -> Goal {
        let [x, y, z, i, j, k, w, pole @ .., twist, weight, turn, pull, _, _, _] = *record;
        let mut goal = Goal::at([x, y, z]).with_twist(twist.to_radians()).with_weight(weight);
        if self.has_rotation {
            goal = goal.with_rotation([i, j, k, w]).with_rotation_weight(turn);
        }
        if self.has_pole { goal.with_pole(pole).with_pole_weight(pull) } else { goal }
    }
}

pub(crate) fn shape(&[.., pitch, bow, twist]: &[f32; GOAL]) -> FoldShape {
    FoldShape::default().with_pitch(pitch).with_bow(bow.to_radians()).with_twist(twist.to_radians())
}

impl PySolver {
    /// The one loop over a batch.
    fn solve_all(&self, floats: &mut [f32], goals: &GoalRecords<'_>) -> Vec<Outcome> {
        let poses = poses_mut(floats, self.bones);
        macro_rules! each {
            (|$pose:ident, $goal:ident, $record:ident| $solve:expr) => {{
                let solve = |(mut pose, $record)| {
                    let ($pose, $goal) = (&mut pose, goals.goal($record));
                    $solve
                };
                poses.zip(goals.records).map(solve).collect()
            }};
            ($solver:ident) => {
                each!(|pose, goal, record| $solver.solve(pose, goal))
            };
        }
        match &self.kind {
            AnySolver::TwoBone(solver) => each!(solver),
            AnySolver::Fold(leg) => {
                each!(|pose, goal, own| leg.solve_shaped(pose, goal, shape(own)))
            }
            AnySolver::Aim(solver) => each!(solver),
            AnySolver::Damped(solver) => each!(solver),
            AnySolver::Fabrik(solver) => each!(solver),
            AnySolver::Ccd(solver) => each!(solver),
            AnySolver::Body(body) => {
                let (mut scratch, mut own) = (body.scratch(), Vec::new());
                let solve = |(mut pose, records): (_, &[_])| {
                    own.clear();
                    own.extend(records.iter().map(|record| goals.goal(record)));
                    body.solve(&mut pose, &own, &mut scratch)
                };
                poses.zip(goals.records.chunks(body.effectors().len().max(1))).map(solve).collect()
            }
        }
    }
}

fn two_bone(skeleton: &flexor::Skeleton, given: &SolverKeywords<'_, '_>) -> PyResult<AnySolver> {
    let miscounted = |joints: Vec<_>| invalid(format!("`joints` needs 3, not {}", joints.len()));
    let joints = given.bones("joints")?.try_into().map_err(miscounted)?;
    let mut limb = TwoBone::new(skeleton, joints).map_err(invalid)?;
    if let Some(toward) = given.get::<Option<Any<'_>>>("bend_direction")? {
        limb = limb.with_bend_direction(vector(&toward, "bend_direction")?).map_err(invalid)?;
    }
    let (softness, stretch) = (given.get("softness")?, given.get("stretch")?);
    let limb = limb.with_softness(softness).and_then(|limb| limb.with_stretch(stretch));
    limb.map(AnySolver::TwoBone).map_err(invalid)
}

fn fold(skeleton: &flexor::Skeleton, given: &SolverKeywords<'_, '_>) -> PyResult<AnySolver> {
    let mut leg = Fold::new(skeleton, &given.bones("joints")?).map_err(invalid)?;
    for (joint, toward) in given.vectors("bend_directions")? {
        leg = leg.with_bend_direction(joint, toward).map_err(invalid)?;
    }
    let (softness, stretch) = (given.get("softness")?, given.get("stretch")?);
    let leg = leg.with_softness(softness).and_then(|leg| leg.with_stretch(stretch));
    leg.map(AnySolver::Fold).map_err(invalid)
}

fn aim(skeleton: &flexor::Skeleton, given: &SolverKeywords<'_, '_>) -> PyResult<AnySolver> {
    let axes = AimAxes::at_rest(given.vector("forward")?, given.vector("up")?);
    let axes = axes.with_offset(given.vector("offset")?);
    let mut aim = Aim::chain(skeleton, &given.numbers("bones")?, axes).map_err(invalid)?;
    if let Some(cone) = given.get::<Option<f32>>("cone")? {
        aim = aim.with_cone(cone.to_radians()).map_err(invalid)?;
    }
    Ok(AnySolver::Aim(aim))
}

fn chain(skeleton: &flexor::Skeleton, given: &SolverKeywords<'_, '_>) -> PyResult<AnySolver> {
    let mut chain = Chain::new(skeleton, given.bones("bones")?).map_err(invalid)?;
    for (bone, limits) in given.by_bone("limits", read_limits)? {
        chain = chain.with_limits(bone, limits).map_err(invalid)?;
    }
    for (bone, axis) in given.vectors("preferred_bends")? {
        chain = chain.with_preferred_bend(bone, axis).map_err(invalid)?;
    }
    chain = chain.with_tolerance(given.get("tolerance")?).map_err(invalid)?;
    chain = chain.with_max_passes(given.get("max_passes")?).map_err(invalid)?;
    if given.get("lenient_limits")? {
        chain = chain.with_lenient_limits();
    }
    type BuildChainSolver = fn(Chain, Restarts) -> AnySolver;
    let methods: [(&str, BuildChainSolver); 3] = [
        ("damped", |chain, restarts| {
            AnySolver::Damped(DampedChain::new(chain).with_restarts(restarts))
        }),
        ("fabrik", |chain, _| AnySolver::Fabrik(Fabrik::new(chain))),
        ("ccd", |chain, _| AnySolver::Ccd(Ccd::new(chain))),
    ];
    Ok(given.choice("method", &methods)?(chain, given.choice("restarts", &RESTARTS)?))
}

fn body(skeleton: &flexor::Skeleton, given: &SolverKeywords<'_, '_>) -> PyResult<AnySolver> {
    let mut body = Body::builder(skeleton, Bone::new(given.get("top")?))
        .all_limits(given.by_bone("limits", read_limits)?)
        .method(given.choice("method", &METHODS)?)
        .restarts(given.choice("restarts", &RESTARTS)?)
        .tolerance(given.get("tolerance")?)
        .max_passes(given.get("max_passes")?);
    for (bone, strength, weight) in given.get::<Vec<(usize, f32, f32)>>("effectors")? {
        let effector = Effector::new(Bone::new(bone)).with_strength(strength);
        body = body.effector(effector.with_position_weight(weight));
    }
    for (bone, stiffness) in given.numbers("stiffness")? {
        body = body.stiffness(bone, stiffness);
    }
    for (bone, stretch) in given.numbers("stretch")? {
        body = body.stretch(bone, stretch);
    }
    for (bone, axis) in given.vectors("preferred_bends")? {
        body = body.preferred_bend(bone, axis);
    }
    if let Some(joints) = given.get::<Option<Vec<usize>>>("joints")? {
        body = body.joints(joints.into_iter().map(Bone::new));
    }
    if given.get("free_top")? {
        body = body.free_top();
    }
    if given.get("lenient_limits")? {
        body = body.lenient_limits();
    }
    body.build().map(AnySolver::Body).map_err(invalid)
}
