//! A spring state laid out for one character, with its strands as lanes.

use glam::{Affine3A, Quat, Vec3};

use crate::Transform;
use crate::spring::kernel::PlacedCollider;
use crate::spring::layout::{StrandCell, StrandLayout};
use crate::spring::state::{CarrierRecord, SpringClock, SpringRecord, StrandBoneRecord};
use crate::wide::{BoneRows, LaneRow};

/// The motion of one character's [`Springs`](crate::spring::Springs). Clone it to keep a moment, or
/// [`save`](crate::spring::Springs::save) it as bytes.
///
/// The default state fits any springs, and starts at the first pose that it is stepped against.
#[derive(Debug, Default)]
pub struct SpringState {
    pub(super) clock: SpringClock,
    /// By row of the layout.
    pub(super) motion: Vec<MotionRows>,
    pub(super) last_frame: FrameLocals,
    pub(super) last_step: CarrierMatrices,
    // The rest is working memory, which holds nothing between frames.
    pub(super) this_frame: FrameLocals,
    pub(super) this_step: CarrierMatrices,
    pub(super) colliders: Vec<PlacedCollider<f32>>,
}

impl Clone for SpringState {
    fn clone(&self) -> Self {
        let mut clone = Self::default();
        clone.clone_from(self);
        clone
    }

    /// This does not allocate between states of the same springs.
    fn clone_from(&mut self, source: &Self) {
        self.clock = source.clock;
        self.motion.clone_from(&source.motion);
        self.colliders.clone_from(&source.colliders);
        for (own, source) in
            [(&mut self.last_frame, &source.last_frame), (&mut self.this_frame, &source.this_frame)]
        {
            own.carriers.clone_from(&source.carriers);
            own.rows.clone_from(&source.rows);
        }
        for (own, source) in
            [(&mut self.last_step, &source.last_step), (&mut self.this_step, &source.this_step)]
        {
            own.origin = source.origin;
            own.matrices.clone_from(&source.matrices);
        }
    }
}

/// The motion of one row of joints. The fields are those of [`StrandBoneRecord`].
#[derive(Clone, Copy, Debug)]
pub(super) struct MotionRows {
    pub(super) tail: [LaneRow; 3],
    pub(super) previous_tail: [LaneRow; 3],
    pub(super) swing: [LaneRow; 4],
    pub(super) output: [LaneRow; 4],
    pub(super) input: [LaneRow; 4],
}

/// The local transforms that the springs read from one frame's pose.
#[derive(Clone, Debug, Default)]
pub(super) struct FrameLocals {
    pub(super) carriers: Vec<Transform>,
    /// The strands' bones, by row of the layout.
    pub(super) rows: Vec<BoneRows>,
}

/// The carriers at one step, in that step's simulation space.
#[derive(Clone, Debug, Default)]
pub(super) struct CarrierMatrices {
    /// The origin of that space, in the world.
    pub(super) origin: Vec3,
    pub(super) matrices: Vec<Affine3A>,
}

const IDENTITY_ROWS: [LaneRow; 4] =
    [LaneRow::splat(0.0), LaneRow::splat(0.0), LaneRow::splat(0.0), LaneRow::splat(1.0)];

impl SpringState {
    /// Starts again from the next pose, still and with no swing.
    pub fn reset(&mut self) {
        self.clock.cut();
        self.motion.iter_mut().for_each(|row| row.swing = IDENTITY_ROWS);
    }

    /// Carries the chains to the next pose and placement in the shape that they have, so hair that
    /// had settled need not fall again. Their speed is lost.
    pub fn teleport(&mut self) {
        self.clock.cut();
    }

    pub(in crate::spring) fn from_record(layout: &StrandLayout, record: &SpringRecord) -> Self {
        // Lanes that hold no bone are stepped with the rest, so they too need usable numbers.
        let still = MotionRows {
            tail: Default::default(),
            previous_tail: Default::default(),
            swing: IDENTITY_ROWS,
            output: IDENTITY_ROWS,
            input: IDENTITY_ROWS,
        };
        let mut motion = vec![still; layout.row_count];
        let mut rows = vec![BoneRows::splat(&Transform::IDENTITY); layout.row_count];
        for (strand_bone, bone) in layout.bones.iter().zip(&record.bones) {
            let StrandCell { row, lane } = strand_bone.cell;
            rows[row].set(lane, bone.local);
            let motion = &mut motion[row];
            LaneRow::set(&mut motion.tail, lane, bone.tail);
            LaneRow::set(&mut motion.previous_tail, lane, bone.previous_tail);
            LaneRow::set(&mut motion.swing, lane, bone.swing);
            LaneRow::set(&mut motion.output, lane, bone.output);
            LaneRow::set(&mut motion.input, lane, bone.input);
        }
        let carriers = record.carriers.iter().map(|carrier| carrier.local).collect();
        let matrices = record.carriers.iter().map(|carrier| carrier.matrix).collect();
        let last_frame = FrameLocals { carriers, rows };
        let last_step = CarrierMatrices { origin: record.origin, matrices };
        Self {
            clock: record.clock,
            motion,
            this_frame: last_frame.clone(),
            this_step: last_step.clone(),
            last_frame,
            last_step,
            colliders: vec![PlacedCollider::placeholder(()); layout.collider_carriers.len()],
        }
    }

    /// A state that does not fit the layout gives a new record.
    pub(in crate::spring) fn to_record(&self, layout: &StrandLayout) -> SpringRecord {
        let mut record = SpringRecord::new(layout);
        if !self.clock.fits(layout) {
            return record;
        }
        record.clock = self.clock;
        record.origin = self.last_step.origin;
        for (index, carrier) in record.carriers.iter_mut().enumerate() {
            *carrier = CarrierRecord {
                local: self.last_frame.carriers[index],
                matrix: self.last_step.matrices[index],
            };
        }
        for (strand_bone, bone) in layout.bones.iter().zip(&mut record.bones) {
            let StrandCell { row, lane } = strand_bone.cell;
            let motion = &self.motion[row];
            *bone = StrandBoneRecord {
                local: self.last_frame.rows[row].get(lane),
                tail: LaneRow::get(&motion.tail, lane).into(),
                previous_tail: LaneRow::get(&motion.previous_tail, lane).into(),
                swing: Quat::from_array(LaneRow::get(&motion.swing, lane)),
                output: Quat::from_array(LaneRow::get(&motion.output, lane)),
                input: Quat::from_array(LaneRow::get(&motion.input, lane)),
            };
        }
        record
    }
}
