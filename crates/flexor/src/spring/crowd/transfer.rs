//! The lane jobs that go between a batch's poses and its characters' states.

use glam::Vec4;

use super::registers::{BatchQuads, StateRegisters, gather};
use super::state::{INPUT, Moment, OUTPUT, QuadOffsets};
use crate::spring::layout::StrandLayout;
use crate::spring::state::{LastRotations, can_simulate};
use crate::wide::{Job, Lane, LanePoseMut, LaneTransform, MAX_WIDTH, PoseRows, Q, RowPart};

/// Gives a bit for each character whose pose can be used.
pub(super) struct CheckPosesJob<'a> {
    pub(super) layout: &'a StrandLayout,
    pub(super) poses: &'a PoseRows,
    pub(super) count: usize,
}

impl Job for CheckPosesJob<'_> {
    type Output = u16;

    #[inline(always)]
    fn run<L: Lane>(self, token: L::Token) -> u16 {
        let carriers = self.layout.carriers.iter().filter_map(|carrier| carrier.bone);
        let strand_bones = self.layout.bones.iter().map(|strand_bone| strand_bone.bone);
        let mut unusable = 0;
        for bone in carriers.chain(strand_bones) {
            for part in RowPart::<L>::each(token, self.count) {
                unusable |= part.bits(!can_simulate(&self.poses.local(part, bone)));
            }
        }
        !unusable
    }
}

/// Copies each character's pose into its state as this frame, and restores the animated rotation of
/// each bone that still holds the springs' last output.
pub(super) struct ReadPosesJob<'a, 'b> {
    pub(super) layout: &'a StrandLayout,
    pub(super) poses: &'a PoseRows,
    pub(super) count: usize,
    pub(super) quads: &'a mut BatchQuads<'b>,
    /// A bit for each character that has been stepped before.
    pub(super) have_output: u16,
}

impl Job for ReadPosesJob<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lane>(self, token: L::Token) {
        let offsets = QuadOffsets::new(self.layout);
        for part in RowPart::<L>::each(token, self.count) {
            let mut states = StateRegisters { part, quads: &mut *self.quads };
            for (index, carrier) in self.layout.carriers.iter().enumerate() {
                if let Some(bone) = carrier.bone {
                    let now = self.poses.local(part, bone);
                    states.set_local(offsets.carrier_local(Moment::This, index), &now);
                }
            }
            for (index, strand_bone) in self.layout.bones.iter().enumerate() {
                let motion = offsets.motion(index);
                let last = LastRotations {
                    animated: states.rotation(offsets.bone_local(Moment::Last, index)),
                    input: states.rotation(motion + INPUT),
                    output: states.rotation(motion + OUTPUT),
                };
                let given = self.poses.local(part, strand_bone.bone);
                let rotation = last.animated_rotation(given.rotation, part.mask(self.have_output));
                states.set_rotation(motion + INPUT, given.rotation);
                states.set_local(
                    offsets.bone_local(Moment::This, index),
                    &LaneTransform { rotation, ..given },
                );
            }
        }
    }
}

/// Writes each joint's output into the poses. A character whose quads are empty is left alone.
pub(super) struct WritePosesJob<'a> {
    pub(super) layout: &'a StrandLayout,
    pub(super) poses: &'a mut PoseRows,
    pub(super) count: usize,
    pub(super) quads: [&'a [Vec4]; MAX_WIDTH],
}

impl Job for WritePosesJob<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lane>(self, token: L::Token) {
        let offsets = QuadOffsets::new(self.layout);
        let bone_count = self.poses.bone_count();
        let given = super::lanes_where(|lane| !self.quads[lane].is_empty());
        for part in RowPart::<L>::each(token, self.count) {
            let mut poses = self.poses.part_mut(part);
            for (index, strand_bone) in self.layout.bones.iter().enumerate() {
                if strand_bone.joint.is_some() && strand_bone.bone.index() < bone_count {
                    let output = gather(part, &self.quads, offsets.motion(index) + OUTPUT);
                    poses.set_rotation(strand_bone.bone, part.mask(given), Q::from_array(output));
                }
            }
        }
    }
}
