//! Internal: lets a benchmark time the limb kernel alone. It may change in any release.

use flexor::InstructionSet;

use super::table::Table;
use super::{Keep, Turn, load, solve};
use crate::Shot;
use crate::rig::Limb;

/// One limb of a shot with its channels sampled at many frames, ready to solve.
#[derive(Debug)]
pub struct LoadedLimb {
    limb: Limb,
    table: Table,
    instructions: InstructionSet,
}

impl LoadedLimb {
    /// `None` if the component is not a limb with keys.
    pub fn new(
        shot: &Shot,
        component: &str,
        frames: &[f64],
        instructions: InstructionSet,
    ) -> Option<Self> {
        let component = shot.rig().component(component)?;
        let mut instants =
            shot.instants(frames.iter().map(|&frame| (frame, shot.base_pose(frame))), None);
        let turns = instants
            .iter_mut()
            .map(|instant| Turn::new(shot.rig(), component, instant, Keep::PoseOnly));
        let limb = component.limb()?.clone();
        let table = load(&limb, &turns.collect::<Option<Vec<_>>>()?, instructions.width());
        Some(Self { limb, table, instructions })
    }

    /// Runs the kernel that a bake runs.
    pub fn solve(&mut self) {
        solve(&self.limb, &mut self.table, self.instructions);
    }
}
