//! Springs for a [`Batch`], with characters as lanes.

mod pass;
mod registers;
mod state;
mod transfer;

use glam::Vec4;

use self::pass::BatchPassJob;
use self::registers::BatchQuads;
pub use self::state::CrowdSpringState;
use self::transfer::{CheckPosesJob, ReadPosesJob, WritePosesJob};
use super::kernel::PassKind;
use super::schedule::{FrameSchedule, PassRunner, run_frame};
use super::set::Springs;
use super::single::SpringState;
use super::state::SpringRecord;
use super::step::{Step, Stepped, usable_transform};
use crate::batch::Batch;
use crate::wide::{LaneRow, MAX_WIDTH, lanes_of};

/// What [`Springs::step_batch`] did for each character that it was given. It derefs to a slice.
#[derive(Clone, Copy, Debug)]
pub struct SteppedBatch {
    reports: [Stepped; MAX_WIDTH],
    len: usize,
}

impl std::ops::Deref for SteppedBatch {
    type Target = [Stepped];

    fn deref(&self) -> &[Stepped] {
        &self.reports[..self.len]
    }
}

impl Springs {
    /// [`step`](Self::step) for each character, with its own state, time, placement and force.
    /// A state that belongs to other chains starts afresh; only that allocates.
    ///
    /// ```
    /// use flexor::crowd::Crowd;
    /// use flexor::spring::{SpringChain, SpringDescription, Springs, Step};
    /// use flexor::{Bone, PoseRead, Quat, Skeleton, Transform};
    ///
    /// let down = Transform::at([0.0, -0.1, 0.0]);
    /// let skeleton = Skeleton::new(&[None, Some(0), Some(1), Some(2)], &[down; 4])?;
    /// let hair = SpringChain::new([1, 2, 3], Default::default());
    /// let springs = Springs::new(&skeleton, SpringDescription::default().with_chain(hair))?;
    ///
    /// let mut crowd = Crowd::new(&skeleton, 100);
    /// let mut states = vec![springs.crowd_state(); 100];
    /// let windy = Step::new(1.0 / 60.0).with_force([1.0, 0.0, 0.0]);
    /// crowd.update(&mut states, |batch, states| {
    ///     springs.step_batch(batch, states.iter_mut().map(|state| (state, windy)));
    ///     springs.apply_batch(batch, states.iter());
    /// });
    /// assert_ne!(crowd.pose(99).unwrap().local(Bone::new(1)).rotation, Quat::IDENTITY);
    /// # Ok::<(), flexor::Error>(())
    /// ```
    pub fn step_batch<'a>(
        &self,
        batch: &Batch,
        characters: impl IntoIterator<Item = (&'a mut CrowdSpringState, Step)>,
    ) -> SteppedBatch {
        let mut frame = BatchFrame::new(self, batch);
        let mut len = 0;
        for (lane, (state, step)) in (0..batch.len()).zip(characters) {
            frame.add(lane, state, step);
            len += 1;
        }
        SteppedBatch { reports: frame.advance(), len }
    }

    /// [`apply`](Self::apply) for each character.
    pub fn apply_batch<'a>(
        &self,
        batch: &mut Batch,
        states: impl IntoIterator<Item = &'a CrowdSpringState>,
    ) {
        let mut quads = [&[][..]; MAX_WIDTH];
        for (quads, state) in quads[..batch.len()].iter_mut().zip(states) {
            if state.clock.has_output(&self.layout) {
                *quads = &state.quads;
            }
        }
        self.apply_quads(batch, quads);
    }

    /// Not generic, so that the kernel is compiled once, in this crate.
    fn apply_quads(&self, batch: &mut Batch, quads: [&[Vec4]; MAX_WIDTH]) {
        let count = batch.len();
        let instructions = batch.instructions();
        instructions.run(WritePosesJob {
            layout: &self.layout,
            poses: batch.rows_mut(),
            count,
            quads,
        });
    }

    /// The state for one character of a crowd, sized so that not even its first step allocates.
    pub fn crowd_state(&self) -> CrowdSpringState {
        CrowdSpringState::from_record(&self.layout, &SpringRecord::new(&self.layout))
    }

    /// The same motion, to carry on in a crowd. A state that belongs to other chains starts afresh.
    pub fn join_crowd(&self, state: &SpringState) -> CrowdSpringState {
        CrowdSpringState::from_record(&self.layout, &state.to_record(&self.layout))
    }

    /// The inverse of [`join_crowd`](Self::join_crowd), to carry on alone or to [`save`](Self::save).
    pub fn leave_crowd(&self, state: &CrowdSpringState) -> SpringState {
        SpringState::from_record(&self.layout, &state.to_record(&self.layout))
    }
}

/// One frame of one batch. Its arrays and rows are by character.
struct BatchFrame<'a> {
    springs: &'a Springs,
    batch: &'a Batch,
    is_pose_too_short: bool,
    /// A bit for each character whose pose can be simulated.
    usable_poses: u16,
    /// `None` for a character that was not given, or whose frame is refused.
    states: [Option<&'a mut CrowdSpringState>; MAX_WIDTH],
    seconds: LaneRow,
    phases: LaneRow,
    /// Multiplied by the duration of a step.
    forces: [LaneRow; 3],
}

impl<'a> BatchFrame<'a> {
    fn new(springs: &'a Springs, batch: &'a Batch) -> Self {
        let poses = batch.rows();
        let is_pose_too_short = poses.bone_count() < springs.skeleton.bone_count();
        let check = CheckPosesJob { layout: &springs.layout, poses, count: batch.len() };
        Self {
            springs,
            batch,
            is_pose_too_short,
            usable_poses: if is_pose_too_short { 0 } else { batch.instructions().run(check) },
            states: Default::default(),
            seconds: LaneRow::default(),
            phases: LaneRow::default(),
            forces: Default::default(),
        }
    }

    /// Takes a character into the frame, or refuses its frame.
    fn add(&mut self, lane: usize, state: &'a mut CrowdSpringState, step: Step) {
        if !state.clock.fits(&self.springs.layout) {
            *state = self.springs.crowd_state();
        }
        let is_usable = self.usable_poses >> lane & 1 == 1 && step.is_usable();
        let Some(placement) = usable_transform(step.placement).filter(|_| is_usable) else {
            return state.teleport();
        };
        state.set_placement(placement);
        LaneRow::set(&mut self.forces, lane, self.springs.force_per_step(step.force));
        self.seconds.0[lane] = step.seconds;
        self.states[lane] = Some(state);
    }

    /// Simulates each character from its last frame to this one, which then becomes the last.
    fn advance(&mut self) -> [Stepped; MAX_WIDTH] {
        let mut reports = [Stepped::refusal(self.is_pose_too_short); MAX_WIDTH];
        let lanes = lanes_where(|lane| self.states[lane].is_some());
        if lanes == 0 {
            return reports;
        }
        self.read_poses(lanes);
        let schedules = self.advance_clocks();
        let overflowed = run_frame(self, &schedules);
        for (lane, state) in self.states.iter_mut().enumerate() {
            let Some(state) = state else { continue };
            state.keep_frame();
            reports[lane] = Stepped::after(schedules[lane].steps, overflowed >> lane & 1 == 1);
        }
        reports
    }

    fn read_poses(&mut self, lanes: u16) {
        let layout = &self.springs.layout;
        let have_output = lanes_where(|lane| {
            self.states[lane].as_ref().is_some_and(|state| state.clock.has_output(layout))
        });
        self.batch.instructions().run(ReadPosesJob {
            layout,
            poses: self.batch.rows(),
            count: self.batch.len(),
            quads: &mut quads_of(&mut self.states, lanes),
            have_output,
        });
    }

    fn advance_clocks(&mut self) -> [FrameSchedule; MAX_WIDTH] {
        let mut schedules = [FrameSchedule::default(); MAX_WIDTH];
        for (lane, state) in self.states.iter_mut().enumerate() {
            let Some(state) = state else { continue };
            schedules[lane] = state.clock.advance(&self.springs.description, self.seconds.0[lane]);
            if schedules[lane].is_cut {
                state.keep_frame();
            }
            self.phases.0[lane] = state.clock.phase;
        }
        schedules
    }
}

impl PassRunner for BatchFrame<'_> {
    fn run_pass(&mut self, kind: PassKind, fraction_of: &dyn Fn(usize) -> Option<f32>) -> u16 {
        let fractions: [_; MAX_WIDTH] = std::array::from_fn(fraction_of);
        let lanes = lanes_where(|lane| fractions[lane].is_some());
        if lanes == 0 {
            return 0;
        }
        let overflowed = self.batch.instructions().run(BatchPassJob {
            springs: self.springs,
            quads: &mut quads_of(&mut self.states, lanes),
            lanes,
            kind,
            fractions: &LaneRow(fractions.map(|fraction| fraction.unwrap_or(1.0))),
            phases: &self.phases,
            forces: &self.forces,
        });
        if kind != PassKind::Preview {
            for lane in lanes_of(lanes) {
                if let Some(state) = &mut self.states[lane] {
                    state.keep_step();
                }
            }
        }
        overflowed
    }

    fn reset(&mut self, character: usize) {
        if let Some(state) = &mut self.states[character] {
            state.reset();
        }
    }
}

/// The quads of the characters whose bits are in `lanes`.
fn quads_of<'a>(states: &'a mut [Option<&mut CrowdSpringState>], lanes: u16) -> BatchQuads<'a> {
    let mut quads = BatchQuads::default();
    for (lane, state) in states.iter_mut().enumerate() {
        if let Some(state) = state.as_mut().filter(|_| lanes >> lane & 1 == 1) {
            quads[lane] = &mut state.quads;
        }
    }
    quads
}

/// A bit for each lane that passes the test.
#[inline]
fn lanes_where(test: impl Fn(usize) -> bool) -> u16 {
    (0..MAX_WIDTH).fold(0, |bits, lane| bits | u16::from(test(lane)) << lane)
}
