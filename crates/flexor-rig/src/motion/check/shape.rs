//! One pass over a shot that finds all that is judged on the surface: tears, stillness and the floor.

use super::fault::Fault;
use super::floor::{FloorChecker, FloorFault};
use super::frozen::Movement;
use super::subject::Subject;
use super::tears::TearChecker;
use crate::Shot;
use crate::motion::leg_motion::LegMotion;

pub(super) struct ShapeFaults<'a> {
    pub(super) tears: Vec<Fault>,
    pub(super) off_floor: Vec<FloorFault>,
    pub(super) movement: Movement<'a>,
}

impl<'a> ShapeFaults<'a> {
    /// `motion` is that of frames 0 to `last_frame`. Each limit is multiplied by `tolerance`.
    pub(super) fn find(
        subject: &'a Subject,
        shot: &Shot,
        last_frame: u32,
        motion: &LegMotion,
        tolerance: f32,
    ) -> Self {
        let mut tears = TearChecker::new(subject, shot, tolerance);
        let mut floor = FloorChecker::new(subject, tolerance);
        let mut movement = Movement::new(subject);
        subject.watch(shot, last_frame, &mut |sample| {
            tears.add(sample);
            floor.add(sample);
            movement.add(sample);
        });
        Self { tears: tears.faults(), off_floor: floor.faults(motion, movement.flies()), movement }
    }

    /// Those that are faults whatever the motion was made from.
    pub(super) fn certain(self, shot: &Shot) -> Vec<Fault> {
        let off_floor = self.off_floor.into_iter().filter(|found| !found.may_be_meant);
        // Keys on a still clip are a pose too.
        let is_plain_clip = shot.base().is_some() && shot.last_key().is_none();
        let frozen =
            self.movement.of_whole().filter(|_| is_plain_clip && !self.movement.is_a_pose(shot));
        self.tears.into_iter().chain(off_floor.map(|found| found.fault)).chain(frozen).collect()
    }
}
