//! One pass over a shot that finds all that is judged on the surface: tears, buried arms, stillness and the floor.

use super::fault::Fault;
use super::floor::{FloorChecker, FloorFault};
use super::frozen::Movement;
use super::inside::InsideChecker;
use super::subject::Subject;
use super::tears::TearChecker;
use crate::motion::leg_motion::LegMotion;
use crate::{Character, Shot};

pub(super) struct ShapeFaults<'a> {
    /// Tears and buried arms.
    pub(super) of_skin: Vec<Fault>,
    pub(super) off_floor: Vec<FloorFault>,
    pub(super) movement: Movement<'a>,
}

impl<'a> ShapeFaults<'a> {
    /// `motion` is that of frames 0 to `last_frame`. Each limit is multiplied by `tolerance`.
    pub(super) fn find(
        character: &Character,
        subject: &'a Subject,
        shot: &Shot,
        last_frame: u32,
        motion: &LegMotion,
        tolerance: f32,
    ) -> Self {
        let mut tears = TearChecker::new(subject, shot, tolerance);
        let mut inside = InsideChecker::new(character, &subject.rig, tolerance);
        let mut floor = FloorChecker::new(subject, tolerance);
        let mut movement = Movement::new(subject);
        subject.watch(shot, last_frame, &mut |sample| {
            tears.add(sample);
            inside.add(sample);
            floor.add(sample);
            movement.add(sample);
        });
        let of_skin = [tears.faults(), inside.faults()].concat();
        Self { of_skin, off_floor: floor.faults(motion, movement.flies()), movement }
    }

    /// Those that are faults whatever the motion was made from.
    pub(super) fn certain(self, shot: &Shot) -> Vec<Fault> {
        let off_floor = self.off_floor.into_iter().filter(|found| !found.may_be_meant);
        // Keys on a still clip are a pose too.
        let is_plain_clip = shot.base().is_some() && shot.last_key().is_none();
        let frozen =
            self.movement.of_whole().filter(|_| is_plain_clip && !self.movement.is_a_pose(shot));
        self.of_skin.into_iter().chain(off_floor.map(|found| found.fault)).chain(frozen).collect()
    }
}
