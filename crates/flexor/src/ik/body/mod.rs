//! The whole-body solver.

mod builder;

use glam::Mat3A;

pub use builder::{BodyBuilder, Effector};

use super::iterative::{
    Aim, Descent, Entry, Erased, Figure, Freedom, Link, Row, Slot, Stop, System, Target, Tree,
};
use super::{Goal, Method, Outcome, Restarts, Status};
use crate::{Bone, PoseWrite, Skeleton};

/// Brings several effectors to their goals at once, by turning every bone between them and a top bone.
///
/// ```
/// use flexor::ik::{Body, Goal};
/// use flexor::{Bone, Skeleton, Transform};
///
/// // A trunk with two arms of two bones each.
/// let parents = [None, Some(0), Some(1), Some(2), Some(1), Some(4)];
/// let offsets = [[0.0; 3], [0.0, 0.5, 0.0], [0.3, 0.0, 0.0], [0.3, 0.0, 0.0], [-0.3, 0.0, 0.0], [-0.3, 0.0, 0.0]];
/// let skeleton = Skeleton::new(&parents, &offsets.map(Transform::at))?;
/// let body = Body::builder(&skeleton, Bone::new(0)).effector(Bone::new(3)).effector(Bone::new(5)).build()?;
/// let mut scratch = body.scratch();
///
/// let mut pose = skeleton.rest_pose();
/// let goals = [Goal::at([0.5, 0.6, 0.2]), Goal::at([-0.4, 0.3, 0.2])];
/// assert!(body.solve(&mut pose, &goals, &mut scratch).reached());
/// # Ok::<(), flexor::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Body {
    tree: Tree,
    effectors: Vec<Effector>,
    /// Each effector's joint in the tree.
    ends: Vec<usize>,
    /// For each effector, the joint that turns its limb toward a pole.
    rolls: Vec<Option<usize>>,
    /// The most entries that its linear system can have.
    entries: usize,
    method: Method,
    restarts: Restarts,
    stop: Stop,
}

/// Working memory for [`Body::solve`]. Nothing in it affects the next solve, so one for each thread
/// can serve any number of characters.
#[derive(Clone, Debug, Default)]
pub struct BodyScratch {
    links: Vec<Link>,
    targets: Vec<Target>,
    /// For each target, its effector and how much of the way it is to go.
    shares: Vec<(usize, f32)>,
    freedoms: Vec<Freedom>,
    entries: Vec<Entry>,
    rows: Vec<Row>,
    blocks: Vec<Mat3A>,
    numbers: Vec<f32>,
    misses: Vec<f32>,
}

impl BodyScratch {
    /// How far each effector was from its position after the last solve, in model space. It is 0
    /// for one that was not solved.
    pub fn misses(&self) -> &[f32] {
        &self.misses
    }

    fn fit(&mut self, body: &Body) {
        fn grow<T: Clone>(list: &mut Vec<T>, length: usize, value: T) {
            list.resize(length.max(list.len()), value);
        }
        let (joints, targets) = (body.tree.joints.len(), 2 * body.ends.len());
        let freedoms = 4 * joints + 3;
        grow(&mut self.links, joints, Link::default());
        grow(&mut self.targets, targets, Target::new(0, Aim::Point(glam::Vec3A::ZERO), 0.0));
        grow(&mut self.shares, targets, (0, 0.0));
        grow(&mut self.freedoms, freedoms, Freedom::default());
        grow(&mut self.entries, body.entries, Entry::default());
        grow(&mut self.rows, targets, Row::default());
        grow(&mut self.blocks, System::blocks_for(targets), Mat3A::ZERO);
        if body.method == Method::SelectivelyDamped {
            grow(&mut self.numbers, System::numbers_for(targets, freedoms), 0.0);
        }
        self.misses.clear();
        self.misses.resize(body.ends.len(), 0.0);
    }
}

impl Body {
    /// The most effectors that a body may have. A later release may raise it. There is no cap on
    /// bones.
    pub const MAX_EFFECTORS: usize = 32;

    /// Starts to describe a body that hangs from `top`, such as the hips.
    pub fn builder(skeleton: &Skeleton, top: Bone) -> BodyBuilder {
        BodyBuilder::new(skeleton, top)
    }

    /// Working memory of the size that this body needs.
    pub fn scratch(&self) -> BodyScratch {
        let mut scratch = BodyScratch::default();
        scratch.fit(self);
        scratch
    }

    /// The effectors, in the order of their goals.
    pub fn effectors(&self) -> &[Effector] {
        &self.effectors
    }

    /// The bones that it may turn, parents first.
    pub fn bones(&self) -> impl ExactSizeIterator<Item = Bone> + '_ {
        self.tree.joints.iter().map(|joint| joint.bone)
    }

    /// The longest way along the bones from the top to an effector, at rest in model space.
    pub fn length(&self) -> f32 {
        self.tree.length
    }

    /// The skeleton that the body was built against.
    pub fn skeleton(&self) -> &Skeleton {
        &self.tree.skeleton
    }

    /// Solves for one goal for each effector, in order. Any other number of goals is
    /// [`Status::InvalidGoal`]. The outcome gives the largest miss; `scratch` has them all.
    ///
    /// The largest of the goals' weights blends the whole result with the input pose. A goal with a
    /// smaller weight, or a rotation weight below 1, takes its effector that part of the way from
    /// where the others would leave it; at 0 the effector is free.
    ///
    /// A pole and a twist then roll the effector's own limb about the line to its end, as far as
    /// limits allow. They do nothing for an effector that has another below it.
    ///
    /// It allocates only if `scratch` has never served a body as large.
    pub fn solve(
        &self,
        pose: &mut (impl PoseWrite + ?Sized),
        goals: &[Goal],
        scratch: &mut BodyScratch,
    ) -> Outcome {
        self.try_solve(&mut Erased(pose), goals, scratch).unwrap_or_else(Outcome::from)
    }

    fn try_solve(
        &self,
        pose: &mut dyn PoseWrite,
        goals: &[Goal],
        scratch: &mut BodyScratch,
    ) -> Result<Outcome, Status> {
        scratch.fit(self);
        let BodyScratch {
            links,
            targets,
            shares,
            freedoms,
            entries,
            rows,
            blocks,
            numbers,
            misses,
        } = scratch;
        let (weight, rotation_normalized) = self.check(goals)?;
        let links = &mut links[..self.tree.joints.len()];
        let mut figure = Figure::read(&self.tree, pose, links, self.stop.tolerance)?;
        let count = self.set_targets(&figure, goals, weight, targets, shares);
        if count == 0 {
            return Err(Status::Skipped);
        }
        let system = System { freedoms, entries, rows, blocks, numbers, used: [0; 3] };
        let mut descent = Descent::new(system, self.method, self.restarts);
        let mut method = |figure: &mut Figure, passes| descent.solve(figure, passes);
        let (targets, shares) = (&mut targets[..count], &shares[..count]);

        // Targets that go only part of the way come last, and start from where the rest leave them.
        let whole = shares.iter().take_while(|(_, share)| *share == 1.0).count();
        let mut passes = 0;
        if whole < count {
            let (whole_targets, partial) = targets.split_at_mut(whole);
            let mut trial = figure.with_targets(whole_targets);
            passes = trial.run(pose, self.stop.max_passes / 2, &mut method).passes;
            for (target, (_, share)) in partial.iter_mut().zip(&shares[whole..]) {
                *target = trial.part_way(target, *share);
            }
            trial.restore(Slot::Input);
        }
        figure.targets = targets;
        let mut progress = figure.run(pose, self.stop.max_passes - passes, &mut method);
        progress.passes += passes;
        if self.roll_limbs(&mut figure, goals, weight) && figure.sheared {
            let left = self.stop.max_passes - progress.passes;
            progress.passes += figure.run(pose, left, &mut method).passes;
        }
        for (target, &(effector, _)) in figure.targets.iter().zip(shares) {
            misses[effector] += figure.model_miss(pose, target);
        }
        Ok(Outcome { rotation_normalized, ..figure.finish(pose, progress, weight) })
    }

    /// Applies the poles and twists, and returns whether any limb turned.
    fn roll_limbs(&self, figure: &mut Figure, goals: &[Goal], largest_weight: f32) -> bool {
        let mut turned = false;
        for ((goal, &roll), &end) in goals.iter().zip(&self.rolls).zip(&self.ends) {
            let (Some(top), Ok((goal, _))) = (roll, goal.checked()) else { continue };
            let share = goal.weight / largest_weight;
            let goal =
                goal.with_twist(goal.twist * share).with_pole_weight(goal.pole_weight * share);
            turned |= figure.swivel([top, end], &goal);
        }
        turned
    }

    /// The largest weight, and whether any rotation has to be normalised.
    fn check(&self, goals: &[Goal]) -> Result<(f32, bool), Status> {
        if goals.len() != self.ends.len() {
            return Err(Status::InvalidGoal);
        }
        goals.iter().try_fold((0.0f32, false), |(weight, any), goal| match goal.checked() {
            Ok((goal, normalized)) => Ok((weight.max(goal.weight), any || normalized)),
            Err(Status::Skipped) => Ok((weight, any)),
            Err(status) => Err(status),
        })
    }

    /// Fills in the targets, those that go the whole way first, and returns how many there are.
    fn set_targets(
        &self,
        figure: &Figure,
        goals: &[Goal],
        largest_weight: f32,
        targets: &mut [Target],
        shares: &mut [(usize, f32)],
    ) -> usize {
        let (mut count, mut whole) = (0, 0);
        for (index, (effector, &joint)) in self.effectors.iter().zip(&self.ends).enumerate() {
            let Ok((goal, _)) = goals[index].checked() else { continue };
            let position = (Aim::Point(figure.point(goal.position)), effector.position_weight);
            let rotation = goal.rotation.map(|rotation| {
                (Aim::Rotation(figure.rotation(joint, rotation)), goal.rotation_weight)
            });
            for (aim, own_weight) in std::iter::once(position).chain(rotation) {
                let share = own_weight * (goal.weight / largest_weight);
                if share > 0.0 {
                    targets[count] = Target::new(joint, aim, effector.strength);
                    shares[count] = (index, share);
                    if share == 1.0 {
                        targets.swap(whole, count);
                        shares.swap(whole, count);
                        whole += 1;
                    }
                    count += 1;
                }
            }
        }
        count
    }
}
