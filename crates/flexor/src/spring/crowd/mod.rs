//! Springs for a [`Batch`], with characters as lanes.

mod lanes;
mod pass;
mod state;
mod transfer;

use glam::Vec4;
pub use state::CrowdSpringState;

use self::lanes::Numbers;
use self::pass::Pass;
use self::state::{Places, When};
use self::transfer::{Admit, Apply, Check};
use super::joint::Work;
use super::schedule::Schedule;
use super::state::Progress;
use super::step::usable_local;
use super::{Springs, Step, Stepped};
use crate::batch::Batch;
use crate::wide::{MAX_WIDTH, Row, lanes_of};

/// What [`Springs::step_batch`] did for each character that it was given. It derefs to a slice.
#[derive(Clone, Copy, Debug)]
pub struct SteppedBatch {
    each: [Stepped; MAX_WIDTH],
    len: usize,
}

impl std::ops::Deref for SteppedBatch {
    type Target = [Stepped];

    fn deref(&self) -> &[Stepped] {
        &self.each[..self.len]
    }
}

/// One frame of one batch.
struct Frame<'a> {
    springs: &'a Springs,
    batch: &'a Batch,
    /// Those of the characters whose frames can be used.
    states: [Option<&'a mut CrowdSpringState>; MAX_WIDTH],
    seconds: Row,
    phases: Row,
    forces: [Row; 3],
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
        let mut frame = Frame::new(self, batch);
        let (usable, mut len) = (frame.usable_poses(), 0);
        for (lane, (state, step)) in (0..batch.len()).zip(characters) {
            frame.add(lane, state, step, usable >> lane & 1 == 1);
            len += 1;
        }
        SteppedBatch { each: frame.advance(), len }
    }

    /// [`apply`](Self::apply) for each character.
    pub fn apply_batch<'a>(
        &self,
        batch: &mut Batch,
        states: impl IntoIterator<Item = &'a CrowdSpringState>,
    ) {
        let mut numbers = [&[][..]; MAX_WIDTH];
        for (numbers, state) in numbers[..batch.len()].iter_mut().zip(states) {
            if state.fingerprint == self.layout.fingerprint && state.progress != Progress::New {
                *numbers = &state.numbers;
            }
        }
        self.apply_numbers(batch, numbers);
    }

    /// Not generic, so that the kernel is compiled once, here.
    fn apply_numbers(&self, batch: &mut Batch, numbers: [&[Vec4]; MAX_WIDTH]) {
        let (layout, count) = (&self.layout, batch.len());
        batch.instructions().run(Apply { layout, bones: batch.rows_mut(), count, numbers });
    }
}

impl<'a> Frame<'a> {
    fn new(springs: &'a Springs, batch: &'a Batch) -> Self {
        let zero = Row::default();
        let states = Default::default();
        Self { springs, batch, states, seconds: zero, phases: zero, forces: [zero; 3] }
    }

    fn usable_poses(&self) -> u16 {
        let (bones, count) = (self.batch.rows(), self.batch.len());
        if bones.bone_count() < self.springs.skeleton.bone_count() {
            return 0;
        }
        self.batch.instructions().run(Check { layout: &self.springs.layout, bones, count })
    }

    fn add(&mut self, lane: usize, state: &'a mut CrowdSpringState, step: Step, posed: bool) {
        let springs = self.springs;
        if state.fingerprint != springs.layout.fingerprint {
            *state = springs.crowd_state();
        }
        let Some(placement) = usable_local(step.placement).filter(|_| posed && step.is_usable())
        else {
            return state.teleport();
        };
        state.set_local(state.places.carrier(When::Now, 0), placement);
        Row::set(&mut self.forces, lane, step.force / springs.description.reference_rate);
        self.seconds.0[lane] = step.seconds;
        self.states[lane] = Some(state);
    }

    fn advance(&mut self) -> [Stepped; MAX_WIDTH] {
        let mut stepped = [self.springs.refusal(self.batch.rows().bone_count()); MAX_WIDTH];
        let lanes = bits(|lane| self.states[lane].is_some());
        if lanes == 0 {
            return stepped;
        }
        let schedules = self.admit(lanes);
        let mut overflowed = self.run(Work::Seat, &|lane| schedules[lane].seat());
        for index in 0..schedules.iter().map(|schedule| schedule.steps).max().unwrap_or(0) {
            overflowed |= self.run(Work::Step, &|lane| schedules[lane].step(index));
        }
        overflowed |= self.run(Work::Show, &|lane| schedules[lane].show());
        // Where finite numbers overflowed, show the pose as it came.
        self.each(overflowed, |_, state| state.reset());
        self.run(Work::Seat, &|lane| (overflowed >> lane & 1 == 1).then_some(1.0));
        self.each(lanes, |_, state| {
            let places = state.places;
            state.numbers.copy_within(places.sample(When::Now), places.sample(When::Before).start);
        });
        for lane in lanes_of(lanes & !overflowed) {
            stepped[lane] = Stepped { steps: schedules[lane].steps, refused: None };
        }
        stepped
    }

    /// Reads the poses, and plans each character's passes.
    fn admit(&mut self, lanes: u16) -> [Schedule; MAX_WIDTH] {
        let (springs, batch) = (self.springs, self.batch);
        let progress = |lane: usize| self.states[lane].as_ref().map(|state| state.progress);
        let started = bits(|lane| progress(lane) != Some(Progress::New));
        batch.instructions().run(Admit {
            layout: &springs.layout,
            bones: batch.rows(),
            count: batch.len(),
            numbers: &mut numbers(&mut self.states, lanes),
            started,
        });
        let (seconds, mut schedules) = (self.seconds, [Schedule::default(); MAX_WIDTH]);
        self.each(lanes, |lane, state| {
            let (cut, places) = (state.progress != Progress::Running, state.places);
            if cut {
                state
                    .numbers
                    .copy_within(places.sample(When::Now), places.sample(When::Before).start);
            }
            schedules[lane] =
                Schedule::new(&springs.description, seconds.0[lane], state.phase, cut);
            (state.progress, state.phase) = (Progress::Running, schedules[lane].phase());
        });
        self.phases = Row(schedules.map(|schedule| schedule.phase()));
        schedules
    }

    /// One pass, for the characters that have a fraction of the frame for it. Gives a bit for each
    /// whose result is not finite.
    fn run(&mut self, work: Work, fraction: &dyn Fn(usize) -> Option<f32>) -> u16 {
        let fractions: [_; MAX_WIDTH] = std::array::from_fn(fraction);
        let lanes = bits(|lane| fractions[lane].is_some());
        if lanes == 0 {
            return 0;
        }
        let overflowed = self.batch.instructions().run(Pass {
            springs: self.springs,
            numbers: &mut numbers(&mut self.states, lanes),
            lanes,
            work,
            fractions: &Row(fractions.map(|fraction| fraction.unwrap_or(1.0))),
            phases: &self.phases,
            forces: &self.forces,
        });
        if work != Work::Show {
            let places = Places::of(&self.springs.layout);
            self.each(lanes, |_, state| {
                state.numbers.copy_within(places.step(When::Now), places.step(When::Before).start);
            });
        }
        overflowed
    }

    fn each(&mut self, lanes: u16, mut visit: impl FnMut(usize, &mut CrowdSpringState)) {
        for lane in lanes_of(lanes) {
            if let Some(state) = &mut self.states[lane] {
                visit(lane, state);
            }
        }
    }
}

fn numbers<'a>(states: &'a mut [Option<&mut CrowdSpringState>], lanes: u16) -> Numbers<'a> {
    let mut numbers = Numbers::default();
    for (lane, state) in states.iter_mut().enumerate() {
        if let Some(state) = state.as_mut().filter(|_| lanes >> lane & 1 == 1) {
            numbers[lane] = &mut state.numbers;
        }
    }
    numbers
}

/// A bit for each lane that passes the test.
#[inline]
fn bits(test: impl Fn(usize) -> bool) -> u16 {
    (0..MAX_WIDTH).fold(0, |bits, lane| bits | u16::from(test(lane)) << lane)
}
