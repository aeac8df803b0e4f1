//! Internal: lets a benchmark time the limb kernel alone. It may change in any release.

use flexor::InstructionSet;

use super::table::Table;
use super::{Keep, Turn, load, solve};
use crate::Shot;
use crate::rig::RigLimb;
use crate::shot::Player;

/// One limb of a shot with its channels sampled at many frames, ready to solve.
#[derive(Debug)]
pub struct LoadedLimb {
    limb: RigLimb,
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
        let mut player = Player::new(shot, None);
        frames.iter().for_each(|&frame| player.cue(frame, None));
        let turns = Turn::all(shot.rig(), component, player.take_block(), Keep::PoseOnly);
        let limb = component.limb()?.clone();
        let table = load(&limb, &turns, instructions.width());
        (turns.len() == frames.len()).then_some(Self { limb, table, instructions })
    }

    /// Runs the kernel that a bake runs.
    pub fn solve(&mut self) {
        solve(&self.limb, &mut self.table, self.instructions);
    }
}
