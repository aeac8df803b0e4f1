//! Internal: lets a benchmark time the limb kernel alone. It may change in any release.

use flexor::InstructionSet;

use super::context::{ComponentBase, ComponentContext};
use super::kernel::solve_limbs;
use super::limb_base::GeometryPool;
use super::space::ScenePoses;
use super::table::LimbTable;
use crate::channels::Channels;
use crate::rig::RigLimb;

/// One limb over the rest pose, with its channels at many frames, ready to solve.
#[derive(Debug)]
pub struct LoadedLimb {
    limb: RigLimb,
    table: LimbTable,
    instructions: InstructionSet,
}

impl LoadedLimb {
    /// `None` if there are no frames, or the component is not a limb.
    pub fn new(frames: &[Channels], component: &str, instructions: InstructionSet) -> Option<Self> {
        let rig = frames.first()?.rig();
        let component = rig.component(component)?;
        let limb = component.limb()?;
        let mut scenes = ScenePoses::at_rest(rig.skeleton());
        let mut geometries = GeometryPool::default();
        let mut table = LimbTable::default();
        table.reset(limb.segment_count(), frames.len(), instructions.width());
        for (column, channels) in frames.iter().enumerate() {
            let values = channels.of(component);
            let context = ComponentContext::new(
                rig.figure(),
                component,
                values,
                &mut scenes,
                &mut geometries,
            )?;
            let ComponentBase::Limb(base) = &context.base else { return None };
            base.load(limb, &context, values, table.column(column));
        }
        table.pad(frames.len());
        Some(Self { limb: limb.clone(), table, instructions })
    }

    /// Runs the kernel that a bake runs.
    pub fn solve(&mut self) {
        solve_limbs(&self.limb, &mut self.table, self.instructions);
    }
}
