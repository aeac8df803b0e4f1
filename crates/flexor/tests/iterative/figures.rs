//! Figures to solve, and valid poses of them.

use std::f32::consts::PI;

use flexor::ik::{
    Body, BodyBuilder, Ccd, Chain, DampedChain, Fabrik, Goal, HumanoidLimits, Limits, Method,
    Outcome,
};
use flexor::{Bone, ModelPose, Pose, Quat, Skeleton, Vec3};

use crate::harness::{Random, chain, figure};

pub(crate) type BoneLimits = Vec<(Bone, Limits)>;

/// A person of 22 bones, 1.7 m tall, in a T pose with straight limbs, facing +Z.
pub(crate) fn person() -> Skeleton {
    figure(&[
        ("hips", None, [0.0, 0.95, 0.0]),
        ("spine", Some(0), [0.0, 1.05, 0.0]),
        ("ribs", Some(1), [0.0, 1.18, 0.0]),
        ("chest", Some(2), [0.0, 1.32, 0.0]),
        ("neck", Some(3), [0.0, 1.48, 0.0]),
        ("head", Some(4), [0.0, 1.58, 0.0]),
        ("clavicle.L", Some(3), [0.04, 1.43, 0.0]),
        ("shoulder.L", Some(6), [0.18, 1.43, 0.0]),
        ("elbow.L", Some(7), [0.46, 1.43, 0.0]),
        ("wrist.L", Some(8), [0.72, 1.43, 0.0]),
        ("clavicle.R", Some(3), [-0.04, 1.43, 0.0]),
        ("shoulder.R", Some(10), [-0.18, 1.43, 0.0]),
        ("elbow.R", Some(11), [-0.46, 1.43, 0.0]),
        ("wrist.R", Some(12), [-0.72, 1.43, 0.0]),
        ("hip.L", Some(0), [0.09, 0.92, 0.0]),
        ("knee.L", Some(14), [0.09, 0.5, 0.0]),
        ("ankle.L", Some(15), [0.09, 0.08, 0.0]),
        ("toes.L", Some(16), [0.09, 0.02, 0.13]),
        ("hip.R", Some(0), [-0.09, 0.92, 0.0]),
        ("knee.R", Some(18), [-0.09, 0.5, 0.0]),
        ("ankle.R", Some(19), [-0.09, 0.08, 0.0]),
        ("toes.R", Some(20), [-0.09, 0.02, 0.13]),
    ])
}

pub(crate) const HIPS: Bone = Bone::new(0);
pub(crate) const HEAD: Bone = Bone::new(5);
pub(crate) const WRISTS: [Bone; 2] = [Bone::new(9), Bone::new(13)];
pub(crate) const KNEES: [Bone; 2] = [Bone::new(15), Bone::new(19)];
pub(crate) const ANKLES: [Bone; 2] = [Bone::new(16), Bone::new(20)];
pub(crate) const ENDS: [Bone; 5] = [WRISTS[0], WRISTS[1], ANKLES[0], ANKLES[1], HEAD];

/// For [`person`] or a variant of it.
pub(crate) fn human_limits(skeleton: &Skeleton, forward: Vec3, up: Vec3) -> HumanoidLimits {
    let three = |first: usize| [first, first + 1, first + 2].map(Bone::new);
    let trunk = HumanoidLimits::new(skeleton, forward, up).spine(&three(1)).neck(&three(4)[..2]);
    let arms = trunk.clavicle(Bone::new(6)).arm(three(7)).clavicle(Bone::new(10)).arm(three(11));
    arms.leg(three(14)).leg(three(18))
}

/// [`person`] with human limits, and the hands, feet and head as effectors.
pub(crate) fn five_point_body(skeleton: &Skeleton) -> (BodyBuilder, BoneLimits) {
    let limits = human_limits(skeleton, Vec3::Z, Vec3::Y).build().unwrap();
    let body = Body::builder(skeleton, HIPS).all_limits(limits.clone());
    (ENDS.into_iter().fold(body, BodyBuilder::effector), limits)
}

/// A straight chain of length 1 that stands along Y, with one more bone than links.
pub(crate) fn rope(links: usize) -> Skeleton {
    chain(&(0..=links).map(|link| [0.0, link as f32 / links as f32, 0.0]).collect::<Vec<_>>())
}

/// [`rope`], with links that differ in length by up to two and a half times.
pub(crate) fn uneven_rope(links: usize, random: &mut Random) -> Skeleton {
    let next = |height: &f32| Some(height + random.between(0.4, 1.0));
    let heights: Vec<_> = std::iter::successors(Some(0.0), next).take(links + 1).collect();
    chain(&heights.iter().map(|height| [0.0, height / heights[links], 0.0]).collect::<Vec<_>>())
}

/// A pose of a figure whose resting bones are not rotated, drawn evenly from `spread` (0 to 1) of
/// each bone's range. It is built from the limits' numbers alone.
pub(crate) fn valid_pose(
    skeleton: &Skeleton,
    limits: &[(Bone, Limits)],
    spread: f32,
    random: &mut Random,
) -> Pose {
    let mut pose = skeleton.rest_pose();
    for (bone, limits) in limits {
        let along = limits.bone_direction().unwrap_or(Vec3::Y);
        let [min, max] = limits.twist_range().unwrap_or([-PI, PI]);
        let twist = Quat::from_axis_angle(along, spread * random.between(min, max));
        let swing =
            if let (Some(axis), Some([min, max])) = (limits.hinge_axis(), limits.hinge_range()) {
                Quat::from_axis_angle(axis.normalize(), spread * random.between(min, max))
            } else {
                let centre = limits.cone_center().unwrap_or(along).normalize();
                let angle = limits.cone_angle().unwrap_or(PI) * random.between(0.0, 1.0);
                let off_centre =
                    Quat::from_axis_angle(random.direction().cross(centre).normalize(), angle);
                let direction = Quat::IDENTITY
                    .slerp(Quat::from_rotation_arc(along, off_centre * centre), spread)
                    * along;
                let from_centre = |to: Vec3| exact_arc(centre, to);
                from_centre(direction) * from_centre(along).inverse()
            };
        pose[*bone].rotation = (swing * twist).normalize();
    }
    pose
}

fn exact_arc(from: Vec3, to: Vec3) -> Quat {
    Quat::from_vec4(from.cross(to).extend(1.0 + from.dot(to))).normalize()
}

pub(crate) fn position(skeleton: &Skeleton, pose: &Pose, bone: Bone) -> Vec3 {
    skeleton.model_matrix(pose, bone).translation.into()
}

/// Goals where a pose has these bones.
pub(crate) fn goals_from<const N: usize>(
    skeleton: &Skeleton,
    pose: &Pose,
    bones: [Bone; N],
) -> [Goal; N] {
    let model = ModelPose::new(skeleton, pose);
    bones.map(|bone| Goal::at(model.position(bone)))
}

#[track_caller]
pub(crate) fn assert_within(skeleton: &Skeleton, limits: &[(Bone, Limits)], pose: &Pose) {
    for (bone, limits) in limits {
        let excess = limits.bind(skeleton, *bone).unwrap().excess(pose[*bone].rotation);
        assert!(excess < 2e-4, "{} is {excess} beyond its limits", skeleton.name(*bone));
    }
}

/// The largest angle by which a local rotation differs.
pub(crate) fn largest_turn(from: &Pose, to: &Pose) -> f32 {
    let angle = |turn: Quat| 2.0 * turn.xyz().length().atan2(turn.w.abs());
    from.iter()
        .zip(to.iter())
        .map(|(a, b)| angle(a.rotation.inverse() * b.rotation))
        .fold(0.0, f32::max)
}

/// Every solver of this module, set to work on one chain.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum SolverUnderTest {
    Ccd,
    Fabrik,
    Damped,
    Body(Method),
}

pub(crate) const METHODS: [Method; 3] = [Method::Damped, Method::SelectivelyDamped, Method::Xpbd];
pub(crate) const CHAIN_SOLVERS: [SolverUnderTest; 3] =
    [SolverUnderTest::Ccd, SolverUnderTest::Fabrik, SolverUnderTest::Damped];
pub(crate) const SOLVERS: [SolverUnderTest; 6] = [
    SolverUnderTest::Ccd,
    SolverUnderTest::Fabrik,
    SolverUnderTest::Damped,
    SolverUnderTest::Body(METHODS[0]),
    SolverUnderTest::Body(METHODS[1]),
    SolverUnderTest::Body(METHODS[2]),
];

pub(crate) type BoxedSolve = Box<dyn FnMut(&mut Pose, Goal) -> Outcome>;

impl SolverUnderTest {
    /// For the chain of the skeleton's first `count` bones, to a tolerance of 1e-4.
    pub(crate) fn on(
        self,
        skeleton: &Skeleton,
        count: usize,
        limits: &[(Bone, Limits)],
    ) -> BoxedSolve {
        self.with(skeleton, count, limits, None, 1e-4)
    }

    /// `bend` is the second bone's preferred bend.
    pub(crate) fn with(
        self,
        skeleton: &Skeleton,
        count: usize,
        limits: &[(Bone, Limits)],
        bend: Option<Vec3>,
        tolerance: f32,
    ) -> BoxedSolve {
        let bones = (0..count).map(Bone::new);
        let mut chain =
            Chain::new(skeleton, bones.clone()).unwrap().with_tolerance(tolerance).unwrap();
        let mut body = Body::builder(skeleton, HIPS).joints(bones).effector(Bone::new(count - 1));
        for &(bone, limits) in limits {
            chain = chain.with_limits(bone, limits).unwrap();
            body = body.limits(bone, limits);
        }
        if let Some(axis) = bend {
            chain = chain.with_preferred_bend(Bone::new(1), axis).unwrap();
            body = body.preferred_bend(Bone::new(1), axis);
        }
        macro_rules! boxed {
            ($solver:expr) => {{
                let solver = $solver;
                Box::new(move |pose: &mut Pose, goal| solver.solve(pose, goal))
            }};
        }
        match self {
            Self::Ccd => boxed!(Ccd::new(chain)),
            Self::Fabrik => boxed!(Fabrik::new(chain)),
            Self::Damped => boxed!(DampedChain::new(chain)),
            Self::Body(method) => {
                let body = body.method(method).tolerance(tolerance).build().unwrap();
                let mut scratch = body.scratch();
                Box::new(move |pose, goal| body.solve(pose, &[goal], &mut scratch))
            }
        }
    }
}
