use glam::{Quat, Vec3};

use super::columns::flatten;
use super::joint::Work;
use super::pass::{Admit, Pass};
use super::schedule::Schedule;
use super::state::Progress;
use super::{SpringState, Springs};
use crate::transform::unit_rotation;
use crate::{PoseRead, PoseWrite, Refused, Transform};

/// What happens in one frame.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Step {
    /// The time since the last frame.
    pub seconds: f32,
    /// Where the character is in the world at the end of the frame.
    pub placement: Transform,
    /// Wind or any other force in world space, in the units of
    /// [`JointSettings::gravity`](super::JointSettings::gravity).
    pub force: Vec3,
}

impl Step {
    /// A frame of this length, at the origin and with no wind.
    pub fn new(seconds: f32) -> Self {
        Self { seconds, placement: Transform::IDENTITY, force: Vec3::ZERO }
    }

    /// The same frame with a [`placement`](Self::placement).
    #[must_use]
    pub fn with_placement(self, placement: Transform) -> Self {
        Self { placement, ..self }
    }

    /// The same frame with a [`force`](Self::force).
    #[must_use]
    pub fn with_force(self, force: impl Into<Vec3>) -> Self {
        Self { force: force.into(), ..self }
    }

    pub(super) fn is_usable(&self) -> bool {
        self.seconds.is_finite() && self.seconds >= 0.0 && self.force.is_finite()
    }
}

/// What [`Springs::step`] did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stepped {
    /// How many fixed steps it took.
    pub steps: u32,
    /// Why the frame could not be used: the time was negative, a number was not finite, or the pose
    /// had too few bones. The chains keep their shape, and carry on calmly from the next good frame.
    pub refused: Option<Refused>,
}

impl Springs {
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
        if state.fingerprint != self.layout.fingerprint {
            *state = self.state();
        }
        let usable = step.is_usable()
            && self.read(state, pose, step.placement).is_some()
            && self.instructions.run(Admit { springs: self, state });
        if !usable {
            state.teleport();
            return self.refusal(pose.bone_count());
        }
        let steps = self.advance(state, step);
        if steps.is_none() {
            // Finite numbers overflowed. Show the pose as it came.
            state.reset();
            self.run(state, Work::Seat, 1.0, step);
            state.teleport();
        }
        std::mem::swap(&mut state.before, &mut state.now);
        Stepped {
            steps: steps.unwrap_or(0),
            refused: steps.is_none().then_some(Refused::BadNumber),
        }
    }

    /// Writes the local rotations of the bones that swing, as of the last [`step`](Self::step).
    /// It does nothing before the first.
    pub fn apply(&self, state: &SpringState, pose: &mut (impl PoseWrite + ?Sized)) {
        if state.fingerprint != self.layout.fingerprint || state.progress == Progress::New {
            return;
        }
        let bone_count = pose.bone_count();
        for slot in &self.layout.slots {
            if slot.joint.is_some() && slot.bone.index() < bone_count {
                let shown = state.rows[slot.cell.row].shown.get(slot.cell.lane);
                pose.set_rotation(slot.bone, Quat::from_array(shown));
            }
        }
    }

    /// The report of a frame that cannot be used, with a pose of this many bones.
    pub(super) fn refusal(&self, bone_count: usize) -> Stepped {
        let is_short = bone_count < self.skeleton.bone_count();
        Stepped {
            steps: 0,
            refused: Some(if is_short { Refused::TooShort } else { Refused::BadNumber }),
        }
    }

    fn read(
        &self,
        state: &mut SpringState,
        pose: &(impl PoseRead + ?Sized),
        placement: Transform,
    ) -> Option<()> {
        if pose.bone_count() < self.skeleton.bone_count() {
            return None;
        }
        for (carrier, now) in self.layout.carriers.iter().zip(&mut state.now.carriers) {
            *now = usable_local(carrier.bone.map_or(placement, |bone| pose.local(bone)))?;
        }
        for slot in &self.layout.slots {
            state.now.rows[slot.cell.row].set(slot.cell.lane, flatten(pose.local(slot.bone)));
        }
        Some(())
    }

    /// Runs the frame from `state.before` to `state.now`. Gives the number of steps, if all of
    /// them stayed finite.
    fn advance(&self, state: &mut SpringState, step: Step) -> Option<u32> {
        let cut = state.progress != Progress::Running;
        if cut {
            state.before.carriers.copy_from_slice(&state.now.carriers);
            state.before.rows.copy_from_slice(&state.now.rows);
            state.progress = Progress::Running;
        }
        let schedule = Schedule::new(&self.description, step.seconds, state.phase, cut);
        state.phase = schedule.phase();
        let mut run = |work, fraction: Option<f32>| {
            fraction.is_none_or(|fraction| self.run(state, work, fraction, step))
        };
        let mut finite = run(Work::Seat, schedule.seat());
        for index in 0..schedule.steps {
            finite &= run(Work::Step, schedule.step(index));
        }
        finite &= run(Work::Show, schedule.show());
        finite.then_some(schedule.steps)
    }

    fn run(&self, state: &mut SpringState, work: Work, fraction: f32, step: Step) -> bool {
        let force = step.force / self.description.reference_rate;
        self.instructions.run(Pass { springs: self, state, work, fraction, force })
    }
}

/// With a unit rotation, if it is finite.
#[inline]
pub(super) fn usable_local(local: Transform) -> Option<Transform> {
    Some(local.with_rotation(unit_rotation(local.rotation).filter(|_| local.is_finite())?))
}
