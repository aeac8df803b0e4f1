use glam::{Affine3A, Quat, Vec3};

use super::Springs;
use super::collider::Placed;
use super::columns::{Columns, flatten};
use crate::Transform;

/// The motion of one character's [`Springs`]. Clone it to keep a moment, or
/// [`save`](Springs::save) it as bytes.
///
/// The default state fits any springs, and starts at the first pose that it is stepped against.
#[derive(Clone, Debug, Default)]
pub struct SpringState {
    /// Of the layout that the lists are sized for.
    pub(super) fingerprint: u64,
    pub(super) progress: Progress,
    /// The time since the last step, as a fraction of a step.
    pub(super) phase: f32,
    pub(super) rows: Vec<MotionRow>,
    /// The last good frame, and room for the next.
    pub(super) before: Sample,
    pub(super) now: Sample,
    /// The carriers at the last step, and room for the next.
    pub(super) stepped: Carriers,
    pub(super) current: Carriers,
    pub(super) colliders: Vec<Placed>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Progress {
    /// It has seen no pose.
    #[default]
    New,
    /// The next pose has no connection with the last.
    Cut,
    Running,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct MotionRow {
    pub(super) tail: Columns<3>,
    pub(super) tail_before: Columns<3>,
    /// From the pose's rotation to the one shown, in the parent's space.
    pub(super) turn: Columns<4>,
    /// The local rotation that `apply` writes.
    pub(super) shown: Columns<4>,
    /// The local rotation that the last pose held, which may have been an earlier `shown`.
    pub(super) seen: Columns<4>,
}

/// What the springs read from one frame.
#[derive(Clone, Debug, Default)]
pub(super) struct Sample {
    pub(super) carriers: Vec<Transform>,
    pub(super) rows: Vec<Columns<10>>,
}

/// Matrices in the world's axes. They and the tails are measured from the placement's position,
/// which keeps their precision wherever the character stands.
#[derive(Clone, Debug, Default)]
pub(super) struct Carriers {
    pub(super) origin: Vec3,
    pub(super) matrices: Vec<Affine3A>,
}

impl Springs {
    /// The state for one character, sized so that not even its first step allocates.
    pub fn state(&self) -> SpringState {
        let layout = &self.layout;
        let (zero, identity) = (Columns::filled([0.0; 3]), Columns::filled(Quat::IDENTITY.into()));
        let row = MotionRow {
            tail: zero,
            tail_before: zero,
            turn: identity,
            shown: identity,
            seen: identity,
        };
        let sample = Sample {
            carriers: vec![Transform::IDENTITY; layout.carriers.len()],
            rows: vec![Columns::filled(flatten(Transform::IDENTITY)); layout.row_count],
        };
        let matrices = vec![Affine3A::IDENTITY; layout.carriers.len()];
        let carriers = Carriers { origin: Vec3::ZERO, matrices };
        SpringState {
            fingerprint: layout.fingerprint,
            progress: Progress::New,
            phase: 0.0,
            rows: vec![row; layout.row_count],
            before: sample.clone(),
            now: sample,
            stepped: carriers.clone(),
            current: carriers,
            colliders: vec![Placed::default(); layout.collider_carriers.len()],
        }
    }
}

impl SpringState {
    /// Starts again from the next pose, still and with no swing.
    pub fn reset(&mut self) {
        self.teleport();
        let identity = Columns::filled(Quat::IDENTITY.into());
        self.rows.iter_mut().for_each(|row| row.turn = identity);
    }

    /// Carries the chains to the next pose and placement in the shape that they have, so hair that
    /// had settled need not fall again. Their speed is lost.
    pub fn teleport(&mut self) {
        if self.progress == Progress::Running {
            self.progress = Progress::Cut;
        }
    }
}
