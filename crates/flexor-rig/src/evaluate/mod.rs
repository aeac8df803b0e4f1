//! From a base pose and channels to a pose. It reads the channels and never writes them.

#[doc(hidden)]
pub mod benchmark;
mod context;
pub(crate) mod kernel;
mod limb_base;
mod limb_pose;
pub(crate) mod order;
mod single;
mod table;

use std::collections::BTreeMap;

use flexor::{Bone, InstructionSet, Pose};

pub(crate) use context::{Base, Context, Places};
pub(crate) use limb_base::LimbBase;
pub(crate) use limb_pose::LimbPose;
pub(crate) use single::SinglePose;
use table::Table;

use crate::rig::{Component, ComponentId, Limb, Rig};
use crate::scene::{Placed, Scene};
use crate::values::Values;

/// One frame, or one character of a crowd, on its way from base pose to pose.
#[derive(Clone, Debug)]
pub(crate) struct Instant {
    pub(crate) base: Scene,
    pub(crate) posed: Scene,
    /// What `root` has done to the scene.
    pub(crate) world: Placed,
    pub(crate) values: BTreeMap<ComponentId, Values>,
    pub(crate) order: Vec<ComponentId>,
    /// What each component found when its turn came, where [`Keep`] asked.
    pub(crate) contexts: BTreeMap<ComponentId, Context>,
    pub(crate) sheared: Vec<ComponentId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Keep {
    PoseOnly,
    Contexts,
    ContextOf(ComponentId),
}

impl Instant {
    pub(crate) fn new(
        rig: &Rig,
        base: Pose,
        values: BTreeMap<ComponentId, Values>,
        order: Vec<ComponentId>,
    ) -> Self {
        let base = Scene::new(rig.skeleton(), base);
        let (contexts, sheared) = (BTreeMap::new(), Vec::new());
        Self {
            posed: base.clone(),
            base,
            world: Placed::IDENTITY,
            values,
            order,
            contexts,
            sheared,
        }
    }

    /// What has been done so far to the space round a bone.
    fn carry_of(&mut self, bone: Bone) -> Placed {
        self.posed.get(bone) * self.base.get(bone).inverse()
    }
}

/// Poses every instant. Neighbours whose components run in the same order share lanes.
pub(crate) fn evaluate(
    rig: &Rig,
    instants: &mut [Instant],
    instructions: InstructionSet,
    keep: Keep,
) {
    for group in instants.chunk_by_mut(|one, next| one.order == next.order) {
        for id in group[0].order.clone() {
            let component = rig.get(id);
            let mut turns: Vec<Turn<'_>> = group
                .iter_mut()
                .filter_map(|instant| Turn::new(rig, component, instant, keep))
                .collect();
            match component.limb() {
                Some(limb) => pose_limb(component, limb, &mut turns, instructions),
                None => turns.iter_mut().for_each(|turn| turn.pose_single(component)),
            }
        }
    }
}

/// One component's turn in one instant.
struct Turn<'a> {
    instant: &'a mut Instant,
    context: Context,
    values: Values,
}

impl<'a> Turn<'a> {
    /// `None` if the component has nothing to do.
    fn new(rig: &Rig, component: &Component, instant: &'a mut Instant, keep: Keep) -> Option<Self> {
        let values = instant.values.get(&component.id)?.clone();
        if let Some(carrier) = component.carrier {
            let carried = instant.carry_of(carrier) * instant.base.get(component.tops[0]);
            instant.posed.place(
                component.tops[0],
                carried.position(),
                carried.rotation,
                1e-9 * component.size,
            );
        }
        let is_idle = Context::is_idle(component, &values, instant, rig);
        let keeps = keep == Keep::Contexts || keep == Keep::ContextOf(component.id);
        if is_idle && !keeps {
            return None;
        }
        let context = Context::new(rig, component, &values, instant)?;
        if keeps {
            instant.contexts.insert(component.id, context.clone());
        }
        (!is_idle).then_some(Self { instant, context, values })
    }

    fn pose_single(&mut self, component: &Component) {
        let pose = SinglePose::new(component, &self.context, &self.values);
        if pose.write(component, &self.context, &self.values, self.instant) {
            self.instant.sheared.push(component.id);
        }
    }
}

fn load(limb: &Limb, turns: &[Turn<'_>], width: usize) -> Table {
    let mut table = Table::new(limb.segment_count(), turns.len(), width);
    for (index, turn) in turns.iter().enumerate() {
        if let Base::Limb(base) = &turn.context.base {
            base.load(limb, &turn.context, &turn.values, table.column(index));
        }
    }
    table.pad(turns.len());
    table
}

fn solve(limb: &Limb, table: &mut Table, instructions: InstructionSet) {
    instructions.run(kernel::SolveLimb { limb, table });
}

fn pose_limb(
    component: &Component,
    limb: &Limb,
    turns: &mut [Turn<'_>],
    instructions: InstructionSet,
) {
    let mut table = load(limb, turns, instructions.width());
    solve(limb, &mut table, instructions);
    for (index, turn) in turns.iter_mut().enumerate() {
        if let Base::Limb(base) = &turn.context.base {
            let pose = LimbPose::read(limb, base, &turn.values, &table.column(index));
            if pose.write(limb, base, &turn.values, &mut turn.instant.posed) {
                turn.instant.sheared.push(component.id);
            }
        }
    }
}
