//! A spring state laid out for a member of a crowd: one flat list of *quads*, which are groups of
//! four numbers. Four registers are filled quickest by transposing one quad from each character.

use std::ops::Range;

use glam::{Affine3A, Quat, Vec3, Vec4};

use crate::Transform;
use crate::spring::layout::StrandLayout;
use crate::spring::state::{
    CarrierRecord, SpringClock, SpringRecord, StrandBoneRecord, transform_from_array,
    transform_to_array,
};

/// The motion of one character's [`Springs`](crate::spring::Springs), as
/// [`step_batch`](crate::spring::Springs::step_batch) keeps it. It is not tied to a place in a crowd,
/// and is far smaller than a [`SpringState`](crate::spring::SpringState).
///
/// The default state fits any springs, and starts at the first pose that it is stepped against.
#[derive(Clone, Debug, Default)]
pub struct CrowdSpringState {
    pub(super) clock: SpringClock,
    pub(super) quads: Vec<Vec4>,
    pub(super) offsets: QuadOffsets,
}

/// Where things are in a state's quads. In order, they are the last frame and this frame, the last
/// step and this step, and each strand bone's motion.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct QuadOffsets {
    carrier_count: usize,
    bone_count: usize,
}

/// A local transform and a matrix each take this many quads.
const TRANSFORM_QUADS: usize = 3;

// The quads of one bone's motion, counted from its first. They are the fields of `StrandBoneRecord`.
pub(super) const TAIL: usize = 0;
pub(super) const PREVIOUS_TAIL: usize = 1;
pub(super) const SWING: usize = 2;
pub(super) const OUTPUT: usize = 3;
pub(super) const INPUT: usize = 4;
const MOTION_QUADS: usize = 5;

/// Which of the two frames, or of the two steps, that a state holds.
#[derive(Clone, Copy)]
pub(super) enum Moment {
    Last,
    /// Working memory, which holds nothing between frames.
    This,
}

impl QuadOffsets {
    pub(super) fn new(layout: &StrandLayout) -> Self {
        Self { carrier_count: layout.carriers.len(), bone_count: layout.bones.len() }
    }

    /// A frame's local transforms: the carriers', then the strand bones'.
    #[inline(always)]
    fn frame(self, moment: Moment) -> Range<usize> {
        let length = TRANSFORM_QUADS * (self.carrier_count + self.bone_count);
        let start = moment as usize * length;
        start..start + length
    }

    #[inline(always)]
    pub(super) fn carrier_local(self, moment: Moment, carrier: usize) -> usize {
        self.frame(moment).start + TRANSFORM_QUADS * carrier
    }

    #[inline(always)]
    pub(super) fn bone_local(self, moment: Moment, bone: usize) -> usize {
        self.carrier_local(moment, self.carrier_count + bone)
    }

    /// A step's origin, then its carriers' matrices.
    #[inline(always)]
    fn step(self, moment: Moment) -> Range<usize> {
        let length = 1 + TRANSFORM_QUADS * self.carrier_count;
        let start = self.frame(Moment::This).end + moment as usize * length;
        start..start + length
    }

    #[inline(always)]
    pub(super) fn origin(self, moment: Moment) -> usize {
        self.step(moment).start
    }

    #[inline(always)]
    pub(super) fn carrier_matrix(self, moment: Moment, carrier: usize) -> usize {
        self.origin(moment) + 1 + TRANSFORM_QUADS * carrier
    }

    #[inline(always)]
    pub(super) fn motion(self, bone: usize) -> usize {
        self.step(Moment::This).end + MOTION_QUADS * bone
    }
}

impl CrowdSpringState {
    /// As [`SpringState::reset`](crate::spring::SpringState::reset).
    pub fn reset(&mut self) {
        self.clock.cut();
        for bone in 0..self.offsets.bone_count {
            self.quads[self.offsets.motion(bone) + SWING] = Quat::IDENTITY.into();
        }
    }

    /// As [`SpringState::teleport`](crate::spring::SpringState::teleport).
    pub fn teleport(&mut self) {
        self.clock.cut();
    }

    pub(super) fn set_placement(&mut self, placement: Transform) {
        self.set(self.offsets.carrier_local(Moment::This, 0), transform_to_array(placement));
    }

    /// Makes this frame the last frame.
    pub(super) fn keep_frame(&mut self) {
        let last = self.offsets.frame(Moment::Last);
        self.quads.copy_within(self.offsets.frame(Moment::This), last.start);
    }

    /// Makes this step the last step.
    pub(super) fn keep_step(&mut self) {
        let last = self.offsets.step(Moment::Last);
        self.quads.copy_within(self.offsets.step(Moment::This), last.start);
    }

    pub(super) fn from_record(layout: &StrandLayout, record: &SpringRecord) -> Self {
        let offsets = QuadOffsets::new(layout);
        let quads = vec![Vec4::ZERO; offsets.motion(offsets.bone_count)];
        let mut state = Self { clock: record.clock, quads, offsets };
        state.set(offsets.origin(Moment::Last), record.origin.to_array());
        for (index, carrier) in record.carriers.iter().enumerate() {
            state
                .set(offsets.carrier_local(Moment::Last, index), transform_to_array(carrier.local));
            state.set(offsets.carrier_matrix(Moment::Last, index), carrier.matrix.to_cols_array());
        }
        for (index, bone) in record.bones.iter().enumerate() {
            let motion = offsets.motion(index);
            state.set(offsets.bone_local(Moment::Last, index), transform_to_array(bone.local));
            state.set(motion + TAIL, bone.tail.to_array());
            state.set(motion + PREVIOUS_TAIL, bone.previous_tail.to_array());
            state.set(motion + SWING, bone.swing.to_array());
            state.set(motion + OUTPUT, bone.output.to_array());
            state.set(motion + INPUT, bone.input.to_array());
        }
        state
    }

    /// A state that does not fit the layout gives a new record.
    pub(super) fn to_record(&self, layout: &StrandLayout) -> SpringRecord {
        let mut record = SpringRecord::new(layout);
        if !self.clock.fits(layout) {
            return record;
        }
        let offsets = self.offsets;
        record.clock = self.clock;
        record.origin = Vec3::from_array(self.get(offsets.origin(Moment::Last)));
        for (index, carrier) in record.carriers.iter_mut().enumerate() {
            let matrix = self.get(offsets.carrier_matrix(Moment::Last, index));
            *carrier = CarrierRecord {
                local: transform_from_array(self.get(offsets.carrier_local(Moment::Last, index))),
                matrix: Affine3A::from_cols_array(&matrix),
            };
        }
        for (index, bone) in record.bones.iter_mut().enumerate() {
            let motion = offsets.motion(index);
            *bone = StrandBoneRecord {
                local: transform_from_array(self.get(offsets.bone_local(Moment::Last, index))),
                tail: Vec3::from_array(self.get(motion + TAIL)),
                previous_tail: Vec3::from_array(self.get(motion + PREVIOUS_TAIL)),
                swing: Quat::from_array(self.get(motion + SWING)),
                output: Quat::from_array(self.get(motion + OUTPUT)),
                input: Quat::from_array(self.get(motion + INPUT)),
            };
        }
        record
    }

    /// Writes numbers into as many quads as they take, from `offset` on.
    fn set<const N: usize>(&mut self, offset: usize, numbers: [f32; N]) {
        for (index, number) in numbers.into_iter().enumerate() {
            self.quads[offset + index / 4][index % 4] = number;
        }
    }

    fn get<const N: usize>(&self, offset: usize) -> [f32; N] {
        std::array::from_fn(|index| self.quads[offset + index / 4][index % 4])
    }
}
