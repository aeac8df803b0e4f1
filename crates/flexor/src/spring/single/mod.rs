//! Springs for one character, with its strands as lanes.

mod pass;
mod state;

use glam::{Quat, Vec3};

use self::pass::{AcceptPoseJob, StrandsPassJob};
pub use self::state::SpringState;
use super::kernel::PassKind;
use super::schedule::{PassRunner, run_frame};
use super::set::Springs;
use super::state::SpringRecord;
use super::step::{Step, Stepped, usable_transform};
use crate::wide::LaneRow;
use crate::{Error, PoseRead, PoseWrite, Transform};

impl Springs {
    /// The state for one character, sized so that not even its first step allocates.
    pub fn state(&self) -> SpringState {
        SpringState::from_record(&self.layout, &SpringRecord::new(&self.layout))
    }

    /// Moves the state on to this pose, in fixed steps that follow the pose from the last one.
    ///
    /// The chains swing about the rotations that the pose gives their bones. A rotation that
    /// [`apply`](Self::apply) left there is recognised, so one pose can be kept from frame to frame.
    /// A state that belongs to other chains starts afresh; only that allocates.
    pub fn step(
        &self,
        state: &mut SpringState,
        pose: &(impl PoseRead + ?Sized),
        step: Step,
    ) -> Stepped {
        if !state.clock.fits(&self.layout) {
            *state = self.state();
        }
        let is_pose_too_short = pose.bone_count() < self.skeleton.bone_count();
        let is_accepted = !is_pose_too_short
            && step.is_usable()
            && self.read_pose(state, pose, step.placement).is_some()
            && self.accept_pose(state);
        if !is_accepted {
            state.teleport();
            return Stepped::refusal(is_pose_too_short);
        }
        self.advance(state, step)
    }

    /// Writes the local rotations of the bones that swing, as of the last [`step`](Self::step).
    /// It does nothing before the first.
    pub fn apply(&self, state: &SpringState, pose: &mut (impl PoseWrite + ?Sized)) {
        if !state.clock.has_output(&self.layout) {
            return;
        }
        let bone_count = pose.bone_count();
        for strand_bone in &self.layout.bones {
            if strand_bone.joint.is_some() && strand_bone.bone.index() < bone_count {
                let cell = strand_bone.cell;
                let output = LaneRow::get(&state.motion[cell.row].output, cell.lane);
                pose.set_rotation(strand_bone.bone, Quat::from_array(output));
            }
        }
    }

    /// The state as bytes, which every later release can [`restore`](Self::restore).
    pub fn save(&self, state: &SpringState) -> Vec<u8> {
        state.to_record(&self.layout).to_bytes(&self.layout)
    }

    /// Reads what [`save`](Self::save) wrote. The motion carries on bit for bit.
    ///
    /// # Errors
    /// The bytes are damaged, are from a newer release, or were saved from other chains.
    pub fn restore(&self, bytes: &[u8]) -> Result<SpringState, Error> {
        let record = SpringRecord::from_bytes(&self.layout, bytes)?;
        Ok(SpringState::from_record(&self.layout, &record))
    }

    /// Copies the bones that the springs need into `this_frame`. `None` if a carrier is not usable.
    fn read_pose(
        &self,
        state: &mut SpringState,
        pose: &(impl PoseRead + ?Sized),
        placement: Transform,
    ) -> Option<()> {
        let frame = &mut state.this_frame;
        for (carrier, local) in self.layout.carriers.iter().zip(&mut frame.carriers) {
            *local = usable_transform(carrier.bone.map_or(placement, |bone| pose.local(bone)))?;
        }
        for strand_bone in &self.layout.bones {
            let cell = strand_bone.cell;
            frame.rows[cell.row].set(cell.lane, pose.local(strand_bone.bone));
        }
        Some(())
    }

    /// Not generic, so that the kernel is compiled once, in this crate.
    fn accept_pose(&self, state: &mut SpringState) -> bool {
        self.instructions.run(AcceptPoseJob { layout: &self.layout, state })
    }

    /// Simulates from `last_frame` to `this_frame`, which then becomes the last.
    fn advance(&self, state: &mut SpringState, step: Step) -> Stepped {
        let schedule = state.clock.advance(&self.description, step.seconds);
        if schedule.is_cut {
            state.last_frame.carriers.copy_from_slice(&state.this_frame.carriers);
            state.last_frame.rows.copy_from_slice(&state.this_frame.rows);
        }
        let force = self.force_per_step(step.force);
        let overflowed =
            run_frame(&mut CharacterFrame { springs: self, state, force }, &[schedule]);
        std::mem::swap(&mut state.last_frame, &mut state.this_frame);
        Stepped::after(schedule.steps, overflowed != 0)
    }
}

/// One frame of one character, who is character 0.
struct CharacterFrame<'a> {
    springs: &'a Springs,
    state: &'a mut SpringState,
    /// Multiplied by the duration of a step.
    force: Vec3,
}

impl PassRunner for CharacterFrame<'_> {
    #[inline]
    fn run_pass(&mut self, kind: PassKind, fraction_of: &dyn Fn(usize) -> Option<f32>) -> u16 {
        let Some(fraction) = fraction_of(0) else { return 0 };
        let springs = self.springs;
        let job = StrandsPassJob { springs, state: self.state, kind, fraction, force: self.force };
        let is_finite = springs.instructions.run(job);
        u16::from(!is_finite)
    }

    fn reset(&mut self, _: usize) {
        self.state.reset();
    }
}
