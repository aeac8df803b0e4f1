//! From a base pose and channels to a pose. It reads the channels and never writes them.

mod batch;
#[doc(hidden)]
pub mod benchmark;
mod context;
pub(crate) mod kernel;
mod limb_base;
mod limb_pose;
mod limb_write;
mod one;
pub(crate) mod order;
mod posed;
mod single;
mod stance;
mod table;

use std::collections::BTreeMap;
use std::sync::Arc;

use flexor::{Bone, InstructionSet, Pose};

pub use batch::Scratch;
pub(crate) use context::{ComponentBase, ComponentContext, IkTargets};
pub(crate) use limb_base::LimbBase;
pub(crate) use limb_pose::LimbPose;
use limb_write::Solved;
pub(crate) use posed::handle_places;
pub use posed::{Posed, PosedHandle};
pub(crate) use single::SinglePose;
use stance::LimbGeometry;
use table::Table;

use crate::rig::{Component, ComponentId, Rig, RigLimb};
use crate::scene::{ScenePose, SceneTransform};
use crate::values::ComponentChannels;

/// One frame, or one character of a crowd, on its way from base pose to pose.
#[derive(Clone, Debug)]
pub(crate) struct Evaluation {
    pub(crate) scenes: ScenePoses,
    pub(crate) values: BTreeMap<ComponentId, ComponentChannels>,
    pub(crate) order: Vec<ComponentId>,
    /// What each component found when its turn came, where [`Keep`] asked.
    pub(crate) contexts: BTreeMap<ComponentId, ComponentContext>,
    pub(crate) sheared: Vec<ComponentId>,
    /// In the first of a block's instants to need one, each limb's last stance, which the next block may share.
    stances: BTreeMap<ComponentId, Option<Arc<LimbGeometry>>>,
}

/// The figure before any component has acted, and as far as they have.
#[derive(Clone, Debug)]
pub(crate) struct ScenePoses {
    pub(crate) base: ScenePose,
    pub(crate) posed: ScenePose,
    /// What `root` has done to the scene, if anything.
    world: Option<SceneTransform>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Keep {
    PoseOnly,
    Contexts,
    ContextOf(ComponentId),
}

impl Evaluation {
    pub(crate) fn new(
        rig: &Rig,
        base: Pose,
        values: BTreeMap<ComponentId, ComponentChannels>,
        order: Vec<ComponentId>,
    ) -> Self {
        let base = ScenePose::new(rig.skeleton(), base);
        let scenes = ScenePoses { posed: base.clone(), base, world: None };
        let (contexts, stances) = (BTreeMap::new(), BTreeMap::new());
        Self { scenes, values, order, contexts, sheared: Vec::new(), stances }
    }

    /// Goes back to the base pose, or to the base as a host has `moved` it.
    pub(crate) fn start_from(&mut self, moved: Option<&Pose>) {
        self.scenes.posed.pose_mut().copy_from_slice(moved.unwrap_or(self.scenes.base.pose()));
        self.scenes.world = None;
        self.contexts.clear();
        self.sheared.clear();
    }

    pub(crate) fn pose(&self) -> &Pose {
        self.scenes.posed.pose()
    }
}

impl ScenePoses {
    pub(crate) fn world(&self) -> SceneTransform {
        self.world.unwrap_or(SceneTransform::IDENTITY)
    }

    /// What has been done so far to the space round a bone.
    fn carry_of(&mut self, bone: Bone) -> SceneTransform {
        let [base, posed] = self.spaces_round(bone);
        posed * base.inverse()
    }

    /// The inverse of [`carry_of`](Self::carry_of).
    #[inline(always)]
    fn carry_back(&mut self, bone: Bone) -> SceneTransform {
        let [base, posed] = self.spaces_round(bone);
        base * posed.inverse()
    }

    /// A bone in the base pose and as it is now. If it has not itself been moved, its parent will do.
    #[inline(always)]
    fn spaces_round(&mut self, bone: Bone) -> [SceneTransform; 2] {
        if self.base.pose()[bone] == self.posed.pose()[bone] {
            [self.base.parent_of(bone), self.posed.parent_of(bone)]
        } else {
            [self.base.get(bone), self.posed.get(bone)]
        }
    }
}

/// This crate's kernels are compiled with it, and with no optimisation wide ones overflow the stack.
fn runnable(instructions: InstructionSet) -> InstructionSet {
    if cfg!(unoptimized) { InstructionSet::ONE_LANE } else { instructions }
}

/// Poses every instant. Neighbours whose components run in the same order share lanes.
pub(crate) fn evaluate(
    rig: &Rig,
    instants: &mut [Evaluation],
    instructions: InstructionSet,
    keep: Keep,
) {
    for group in instants.chunk_by_mut(|one, next| one.order == next.order) {
        for id in group[0].order.clone() {
            let component = rig.get(id);
            let mut turns = Turn::all(rig, component, group, keep);
            match component.limb() {
                Some(limb) => pose_limb(component, limb, &mut turns, instructions),
                None => turns.iter_mut().for_each(|turn| turn.pose_single(component)),
            }
        }
    }
}

/// One component's turn in one instant.
struct Turn<'a> {
    scenes: &'a mut ScenePoses,
    sheared: &'a mut Vec<ComponentId>,
    values: &'a ComponentChannels,
    context: ComponentContext,
}

impl<'a> Turn<'a> {
    /// One for each instant in which the component has something to do.
    fn all(
        rig: &Rig,
        component: &Component,
        instants: &'a mut [Evaluation],
        keep: Keep,
    ) -> Vec<Self> {
        let keeps = keep == Keep::Contexts || keep == Keep::ContextOf(component.id);
        let mut turns = Vec::with_capacity(instants.len());
        let mut last_stance = None;
        for Evaluation { scenes, values, contexts, sheared, stances, .. } in instants {
            let Some(values) = values.get(&component.id) else { continue };
            if let Some(carrier) = component.carrier {
                let top = component.tops[0];
                let carried = scenes.carry_of(carrier) * scenes.base.get(top);
                scenes.posed.place(
                    top,
                    carried.position(),
                    carried.rotation,
                    1e-9 * component.size,
                );
            }
            let is_idle = ComponentContext::is_idle(component, values, scenes, rig);
            if is_idle && !keeps {
                continue;
            }
            let stance =
                last_stance.get_or_insert_with(|| stances.entry(component.id).or_default());
            let Some(context) = ComponentContext::new(rig, component, values, scenes, stance)
            else {
                continue;
            };
            if keeps {
                contexts.insert(component.id, context.clone());
            }
            if !is_idle {
                turns.push(Self { scenes, sheared, values, context });
            }
        }
        turns
    }

    fn pose_single(&mut self, component: &Component) {
        let pose = SinglePose::new(component, &self.context, self.values);
        if pose.write(component, &self.context, self.values, self.scenes) {
            self.sheared.push(component.id);
        }
    }
}

fn load(limb: &RigLimb, turns: &[Turn<'_>], width: usize) -> Table {
    let mut table = Table::new(limb.segment_count(), turns.len(), width);
    for (index, turn) in turns.iter().enumerate() {
        if let ComponentBase::Limb(base) = &turn.context.base {
            base.load(limb, &turn.context, turn.values, table.column(index));
        }
    }
    table.pad(turns.len());
    table
}

fn solve(limb: &RigLimb, table: &mut Table, instructions: InstructionSet) {
    instructions.run(kernel::SolveLimb { limb, table });
}

fn pose_limb(
    component: &Component,
    limb: &RigLimb,
    turns: &mut [Turn<'_>],
    instructions: InstructionSet,
) {
    let instructions = runnable(instructions);
    let mut table = load(limb, turns, instructions.width());
    solve(limb, &mut table, instructions);
    for (index, turn) in turns.iter_mut().enumerate() {
        if let ComponentBase::Limb(base) = &turn.context.base {
            let solved = Solved { limb, base, values: turn.values, column: table.column(index) };
            if solved.write(&mut turn.scenes.posed) {
                turn.sheared.push(component.id);
            }
        }
    }
}
