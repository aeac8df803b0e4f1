//! The whole-body solver: goals for several effectors become the targets of one tree of joints.

mod builder;

pub use builder::{BodyBuilder, Effector};
use glam::{Mat3A, Vec3A};

use super::iterative::{
    Descent, JacobianColumn, JacobianEntry, JacobianRow, JointTree, LinearSystem, LinkGoal,
    PosedTree, SaveSlot, SizedPose, StopRule, SystemSize, TreeLink, TreeTarget,
};
use super::{Goal, Method, Outcome, Restarts, Status};
use crate::{Bone, PoseWrite, Skeleton};

/// Brings several effectors to their goals at once, by rotating every bone between them and a top
/// bone.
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
    tree: JointTree,
    effectors: Vec<Effector>,
    /// Each effector's joint in the tree.
    effector_joints: Vec<usize>,
    /// For each effector, the joint that swivels its limb toward a pole.
    swivel_joints: Vec<Option<usize>>,
    /// The most entries that its Jacobian can have.
    max_entries: usize,
    method: Method,
    restarts: Restarts,
    stop: StopRule,
}

/// Where a target came from.
#[derive(Clone, Copy, Debug, Default)]
struct TargetOrigin {
    effector: usize,
    /// How much of the way to its goal it is to go.
    fraction: f32,
}

/// Working memory for [`Body::solve`]. Nothing in it affects the next solve, so one for each thread
/// can serve any number of characters.
#[derive(Clone, Debug, Default)]
pub struct BodyScratch {
    links: Vec<TreeLink>,
    targets: Vec<TreeTarget>,
    origins: Vec<TargetOrigin>,
    columns: Vec<JacobianColumn>,
    entries: Vec<JacobianEntry>,
    rows: Vec<JacobianRow>,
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

    /// Grows the memory to what this body needs, and clears the misses.
    fn prepare_for(&mut self, body: &Body) {
        fn grow<T: Clone>(list: &mut Vec<T>, length: usize, value: T) {
            list.resize(length.max(list.len()), value);
        }
        let joints = body.tree.joints.len();
        let targets = 2 * body.effectors.len();
        let columns = LinearSystem::columns_for(joints);
        grow(&mut self.links, joints, TreeLink::default());
        grow(&mut self.targets, targets, TreeTarget::new(0, LinkGoal::Position(Vec3A::ZERO), 0.0));
        grow(&mut self.origins, targets, TargetOrigin::default());
        grow(&mut self.columns, columns, JacobianColumn::default());
        grow(&mut self.entries, body.max_entries, JacobianEntry::default());
        grow(&mut self.rows, targets, JacobianRow::default());
        grow(&mut self.blocks, LinearSystem::blocks_for(targets), Mat3A::ZERO);
        if body.method == Method::SelectivelyDamped {
            grow(&mut self.numbers, LinearSystem::numbers_for(targets, columns), 0.0);
        }
        self.misses.clear();
        self.misses.resize(body.effectors.len(), 0.0);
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
        scratch.prepare_for(self);
        scratch
    }

    /// The effectors, in the order of their goals.
    pub fn effectors(&self) -> &[Effector] {
        &self.effectors
    }

    /// The bones that it may rotate, parents first.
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
    /// A pole and a twist then swivel the effector's own limb about the line to its end, as far as
    /// limits allow. They do nothing for an effector that has another below it.
    ///
    /// It allocates only if `scratch` has never served a body as large.
    pub fn solve(
        &self,
        pose: &mut (impl PoseWrite + ?Sized),
        goals: &[Goal],
        scratch: &mut BodyScratch,
    ) -> Outcome {
        self.try_solve(&mut SizedPose(pose), goals, scratch).unwrap_or_else(Outcome::from)
    }

    /// An error leaves the pose untouched.
    fn try_solve(
        &self,
        pose: &mut dyn PoseWrite,
        goals: &[Goal],
        scratch: &mut BodyScratch,
    ) -> Result<Outcome, Status> {
        scratch.prepare_for(self);
        let BodyScratch {
            links,
            targets,
            origins,
            columns,
            entries,
            rows,
            blocks,
            numbers,
            misses,
        } = scratch;

        // 1. Read the pose and the goals into tree space.
        let (largest_weight, rotation_normalized) = self.check_goals(goals)?;
        let links = &mut links[..self.tree.joints.len()];
        let mut posed = PosedTree::read(&self.tree, pose, links, self.stop.tolerance)?;
        let count = self.set_targets(&posed, goals, largest_weight, targets, origins);
        if count == 0 {
            return Err(Status::Skipped);
        }
        let targets = &mut targets[..count];
        let origins = &origins[..count];
        let used = SystemSize::default();
        let system = LinearSystem { columns, entries, rows, blocks, numbers, used };
        let mut descent = Descent::new(system, self.method, self.restarts);
        let mut method = |posed: &mut PosedTree, passes| descent.solve(posed, passes);

        // 2. A target that goes only part of the way starts from where the others would leave its
        //    effector. A trial solve of those others finds that place.
        let whole_count = origins.iter().take_while(|origin| origin.fraction == 1.0).count();
        let mut trial_passes = 0;
        if whole_count < count {
            let (whole, partial) = targets.split_at_mut(whole_count);
            let mut trial = posed.with_targets(whole);
            trial_passes = trial.run(pose, self.stop.max_passes / 2, &mut method).passes;
            for (target, origin) in partial.iter_mut().zip(&origins[whole_count..]) {
                *target = trial.part_way(target, origin.fraction);
            }
            trial.restore(SaveSlot::Input);
        }

        // 3. Solve for all the targets.
        posed.targets = targets;
        let passes_left = self.stop.max_passes - trial_passes;
        let mut progress = posed.follow(pose, passes_left, self.restarts, &mut method);
        progress.passes += trial_passes;

        // 4. Swivel the limbs toward their poles. Under shear that moves the effectors, so they are
        //    brought back.
        if self.swivel_limbs(&mut posed, goals, largest_weight)
            && posed.is_sheared
            && !posed.is_behind
        {
            let passes_left = self.stop.max_passes - progress.passes;
            progress.passes += posed.run(pose, passes_left, &mut method).passes;
        }

        // 5. Note the misses, and write the pose.
        posed.mark_if_behind();
        for (target, origin) in posed.targets.iter().zip(origins) {
            misses[origin.effector] += posed.model_miss(pose, target);
        }
        Ok(Outcome { rotation_normalized, ..posed.finish(pose, progress, largest_weight) })
    }

    /// The largest weight of any goal, and whether any rotation has to be normalised.
    fn check_goals(&self, goals: &[Goal]) -> Result<(f32, bool), Status> {
        if goals.len() != self.effectors.len() {
            return Err(Status::InvalidGoal);
        }
        let mut largest_weight = 0.0f32;
        let mut any_normalized = false;
        for goal in goals {
            match goal.checked() {
                Ok((goal, rotation_normalized)) => {
                    largest_weight = largest_weight.max(goal.weight);
                    any_normalized |= rotation_normalized;
                }
                Err(Status::Skipped) => {}
                Err(status) => return Err(status),
            }
        }
        Ok((largest_weight, any_normalized))
    }

    /// Fills in the targets, those that go the whole way first, and returns how many there are.
    fn set_targets(
        &self,
        posed: &PosedTree,
        goals: &[Goal],
        largest_weight: f32,
        targets: &mut [TreeTarget],
        origins: &mut [TargetOrigin],
    ) -> usize {
        let mut count = 0;
        let mut whole_count = 0;
        for (index, (effector, &joint)) in
            self.effectors.iter().zip(&self.effector_joints).enumerate()
        {
            let Ok((goal, _)) = goals[index].checked() else { continue };
            let mut add = |link_goal: LinkGoal, own_weight: f32| {
                let fraction = own_weight * (goal.weight / largest_weight);
                if fraction > 0.0 {
                    targets[count] = TreeTarget::new(joint, link_goal, effector.strength);
                    origins[count] = TargetOrigin { effector: index, fraction };
                    if fraction == 1.0 {
                        targets.swap(whole_count, count);
                        origins.swap(whole_count, count);
                        whole_count += 1;
                    }
                    count += 1;
                }
            };
            add(LinkGoal::Position(posed.tree_point(goal.position)), effector.position_weight);
            if let Some(rotation) = goal.rotation {
                add(LinkGoal::Rotation(posed.link_rotation(joint, rotation)), goal.rotation_weight);
            }
        }
        count
    }

    /// Applies the poles and twists, and returns whether any limb moved.
    fn swivel_limbs(&self, posed: &mut PosedTree, goals: &[Goal], largest_weight: f32) -> bool {
        let mut any_moved = false;
        for (index, goal) in goals.iter().enumerate() {
            let Some(top) = self.swivel_joints[index] else { continue };
            let Ok((goal, _)) = goal.checked() else { continue };
            let fraction = goal.weight / largest_weight;
            let goal = goal
                .with_twist(goal.twist * fraction)
                .with_pole_weight(goal.pole_weight * fraction);
            any_moved |= posed.swivel(top, self.effector_joints[index], &goal);
        }
        any_moved
    }
}
