//! The limb kernel's inputs and outputs for many frames or characters, laid out so that those are SIMD
//! lanes.
//!
//! Each quantity is a *row*, and each frame or character a *column*. Columns are stored in *blocks* of
//! one register's width, so that all the numbers of one solve lie together.

use flexor::ik::kernel::Segment;
use flexor::wide::{Lane, Q, V3};
use flexor::{Quat, Vec3};

use crate::values::Setting;

/// Numbers the rows: each name takes as many as its count, and `$end` is one past the last.
macro_rules! rows {
    ($end:ident from $at:expr;) => { pub(crate) const $end: usize = $at; };
    ($end:ident from $at:expr; $(#[$doc:meta])* $name:ident: $count:expr, $($rest:tt)*) => {
        $(#[$doc])* pub(crate) const $name: usize = $at;
        rows!($end from $name + $count; $($rest)*);
    };
}

/// The first row of each quantity. Points and frames are in limb space unless they say otherwise, and
/// Euler angles are degrees. The kernel writes the `OUT_` rows, and reads the rest.
pub(crate) mod row {
    rows! { LIMB_ROWS from 0;
        /// In `ik-on-fk`, this and the pole are offsets from where FK puts them.
        GOAL: 3,
        POLE: 3,
        /// The end's frame at `orient` zero.
        SPACE_FRAME: 4,
        ORIENT: 3,
        OVERREACH: 1,
        /// 1 if an edit is dragging the end, and 0 if the limb is being played.
        IS_DRAGGED: 1,
        /// The `ROLL_SHIFT` that the FK leg has already made.
        FK_ROLL_SHIFT: 3,
        /// One row for each setting.
        SETTINGS: super::Setting::COUNT,
        /// How `roll` and `bank` move and rotate the end, in its own frame.
        ROLL_SHIFT: 3,
        ROLL_ROTATION: 4,
        PIN_POSITION: 3,
        PIN_FRAME: 4,
        /// The point that is held, in the end's own frame.
        PIN_PIVOT: 3,
        PIN_WEIGHT: 1,
        PIN_ROTATION_WEIGHT: 1,
        /// The shoulder blade's joint, and its Euler channels.
        BLADE_PIVOT: 3,
        BLADE_ROTATE: 3,
        OUT_END_FRAME: 4,
        /// The shoulder blade's rotation from the base pose.
        OUT_BLADE_CHANGE: 4,
        /// The factor by which every segment was lengthened.
        OUT_STRETCH: 1,
        /// Where the end was asked to be, before any pin and foot roll.
        OUT_TARGET: 3,
        /// The same, after them.
        OUT_SOLVER_TARGET: 3,
        OUT_POLE: 3,
    }

    // These follow, once for each segment's first joint and once more for the end.
    rows! { JOINT_ROWS from 0;
        /// The joint's own frame in the base pose.
        FRAME: 4,
        /// From the joint to the next in the base pose, lengthened by its `length` channel.
        SEGMENT: 3,
        /// Its Euler channels.
        ROTATE: 3,
        /// For a hinge, its `HingeValues`.
        HINGE: 3,
        /// Its rotation from the base pose.
        OUT_CHANGE: 4,
    }

    pub(crate) const fn of_joint(joint: usize, row: usize) -> usize {
        LIMB_ROWS + joint * JOINT_ROWS + row
    }
}

/// The table of one limb. It keeps its memory from one limb to the next.
#[derive(Debug, Default)]
pub(crate) struct LimbTable {
    numbers: Vec<f32>,
    /// How many of the numbers are in blocks.
    used: usize,
    rows: usize,
    /// The columns in a block.
    width: usize,
    /// Room for the kernel to solve a chain that is too long for its stack, on one lane.
    pub(super) long_chain: Vec<Segment<f32>>,
}

impl LimbTable {
    /// Makes it a table of zeros, with at least this many columns.
    pub(super) fn reset(&mut self, segment_count: usize, columns: usize, width: usize) {
        self.rows = row::of_joint(segment_count + 1, 0);
        self.width = width;
        self.used = self.rows * columns.next_multiple_of(width);
        self.numbers.clear();
        self.numbers.resize(self.used, 0.0);
    }

    pub(super) fn column(&mut self, column: usize) -> TableColumn<'_> {
        let start = self.start_of_block_with(column) + column % self.width;
        TableColumn { numbers: &mut self.numbers[start..], stride: self.width }
    }

    /// Copies the last column that is in use into the rest of its block. The kernel skips a stage that
    /// no lane needs, and so the spare lanes then ask for no extra work.
    pub(super) fn pad(&mut self, columns: usize) {
        let filled = columns % self.width;
        if filled > 0 {
            let start = self.start_of_block_with(columns);
            for lanes in self.numbers[start..self.used].chunks_exact_mut(self.width) {
                let last = lanes[filled - 1];
                lanes[filled..].fill(last);
            }
        }
    }

    /// The numbers of each block.
    #[inline(always)]
    pub(super) fn blocks(&mut self) -> impl Iterator<Item = &mut [f32]> {
        self.numbers[..self.used].chunks_exact_mut(self.rows * self.width)
    }

    fn start_of_block_with(&self, column: usize) -> usize {
        column / self.width * self.width * self.rows
    }
}

/// A batch fills its table a block at a time, and writes every row that the kernel will use.
#[cfg(feature = "crowd")]
impl LimbTable {
    /// Makes it a table of no blocks, with room for a batch.
    pub(super) fn clear(&mut self, segment_count: usize, width: usize) {
        self.rows = row::of_joint(segment_count + 1, 0);
        self.width = width;
        self.used = 0;
        self.numbers.resize(self.numbers.len().max(self.rows * flexor::wide::MAX_WIDTH), 0.0);
    }

    /// One more block. It holds whatever was last there.
    #[inline(always)]
    pub(super) fn add_block<L: Lane>(&mut self, token: L::Token) -> TableBlock<'_, L> {
        let start = self.used;
        self.used += self.rows * L::WIDTH;
        TableBlock { numbers: &mut self.numbers[start..self.used], token }
    }

    #[inline(always)]
    pub(super) fn block<L: Lane>(&mut self, index: usize, token: L::Token) -> TableBlock<'_, L> {
        let size = self.rows * L::WIDTH;
        TableBlock { numbers: &mut self.numbers[index * size..][..size], token }
    }
}

/// The numbers of one frame or character.
pub(super) struct TableColumn<'a> {
    numbers: &'a mut [f32],
    stride: usize,
}

impl TableColumn<'_> {
    pub(super) fn set<const N: usize>(&mut self, row: usize, values: impl Into<[f32; N]>) {
        for (offset, value) in values.into().into_iter().enumerate() {
            self.numbers[(row + offset) * self.stride] = value;
        }
    }

    pub(super) fn get<const N: usize>(&self, row: usize) -> [f32; N] {
        std::array::from_fn(|offset| self.numbers[(row + offset) * self.stride])
    }

    pub(super) fn vector(&self, row: usize) -> Vec3 {
        Vec3::from_array(self.get(row))
    }

    pub(super) fn rotation(&self, row: usize) -> Quat {
        Quat::from_array(self.get(row))
    }
}

/// One block, read and written a register at a time. Its table must have the width of `L`.
pub(super) struct TableBlock<'a, L: Lane> {
    pub(super) numbers: &'a mut [f32],
    pub(super) token: L::Token,
}

impl<L: Lane> TableBlock<'_, L> {
    #[inline(always)]
    pub(super) fn number(&self, row: usize) -> L {
        L::load(self.token, &self.numbers[row * L::WIDTH..])
    }

    #[inline(always)]
    pub(super) fn setting(&self, setting: Setting) -> L {
        self.number(row::SETTINGS + setting as usize)
    }

    #[inline(always)]
    pub(super) fn vector(&self, row: usize) -> V3<L> {
        V3::new(self.number(row), self.number(row + 1), self.number(row + 2))
    }

    #[inline(always)]
    pub(super) fn rotation(&self, row: usize) -> Q<L> {
        Q::new(self.vector(row), self.number(row + 3))
    }

    /// A joint's own frame in the base pose. One past the last segment is the end.
    #[inline(always)]
    pub(super) fn base_frame(&self, joint: usize) -> Q<L> {
        self.rotation(row::of_joint(joint, row::FRAME))
    }

    #[inline(always)]
    pub(super) fn set_number(&mut self, row: usize, value: L) {
        value.store(&mut self.numbers[row * L::WIDTH..]);
    }

    #[inline(always)]
    pub(super) fn set_vector(&mut self, row: usize, vector: V3<L>) {
        let [x, y, z] = vector.to_array();
        self.set_number(row, x);
        self.set_number(row + 1, y);
        self.set_number(row + 2, z);
    }

    #[inline(always)]
    pub(super) fn set_rotation(&mut self, row: usize, rotation: Q<L>) {
        self.set_vector(row, rotation.vector());
        self.set_number(row + 3, rotation.w());
    }
}
