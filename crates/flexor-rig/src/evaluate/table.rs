//! One limb's numbers for many instants, laid out so that instants are lanes.

use flexor::wide::{Lane, MAX_WIDTH, Q, V3};
use flexor::{Quat, Vec3};

macro_rules! rows {
    ($end:ident from $at:expr;) => { pub(crate) const $end: usize = $at; };
    ($end:ident from $at:expr; $(#[$doc:meta])* $name:ident: $count:expr, $($rest:tt)*) => {
        $(#[$doc])* pub(crate) const $name: usize = $at;
        rows!($end from $name + $count; $($rest)*);
    };
}

/// Points and frames are in limb space; see [`LimbBase`](super::LimbBase).
pub(crate) mod row {
    rows! { LIMB_ROWS from 0;
        /// In `ik-on-fk`, this and the pole are offsets from where FK puts them.
        GOAL: 3,
        POLE: 3,
        /// The end's frame at `orient` zero.
        SPACE_FRAME: 4,
        ORIENT: 3,
        OVERREACH: 1,
        /// The `ROLL_SHIFT` that the FK leg has already made.
        FK_SHIFT: 3,
        /// One row for each setting.
        SETTINGS: crate::values::Setting::Look as usize + 1,
        ROLL_SHIFT: 3,
        ROLL_TURN: 4,
        PIN_POSITION: 3,
        PIN_FRAME: 4,
        PIN_PIVOT: 3,
        PIN_WEIGHT: 1,
        PIN_TURN_WEIGHT: 1,
        BLADE_PIVOT: 3,
        BLADE: 3,
        OUT_END: 4,
        OUT_BLADE: 4,
        OUT_STRETCH: 1,
        OUT_TARGET: 3,
        OUT_WANTED: 3,
        OUT_POLE: 3,
    }

    // These follow, once for each joint and once more for the end.
    rows! { JOINT_ROWS from 0;
        FRAME: 4,
        VECTOR: 3,
        ROTATE: 3,
        OUT_TURN: 4,
    }

    pub(crate) const fn of_joint(joint: usize, row: usize) -> usize {
        LIMB_ROWS + joint * JOINT_ROWS + row
    }
}

/// Blocks of `width` instants, each a run of rows, so that one block's numbers lie together.
#[derive(Clone, Debug, Default)]
pub(crate) struct Table {
    numbers: Vec<f32>,
    /// How many of the numbers are in blocks.
    used: usize,
    rows: usize,
    width: usize,
}

impl Table {
    pub(crate) fn new(segment_count: usize, instants: usize, width: usize) -> Self {
        let rows = row::of_joint(segment_count + 1, 0);
        let used = rows * instants.next_multiple_of(width);
        Self { numbers: vec![0.0; used], used, rows, width }
    }

    /// Makes it a table of no blocks, keeping its memory.
    pub(crate) fn clear(&mut self, segment_count: usize, width: usize) {
        (self.used, self.rows, self.width) = (0, row::of_joint(segment_count + 1, 0), width);
        self.numbers.resize(self.numbers.len().max(self.rows * MAX_WIDTH), 0.0);
    }

    /// One more block, up to [`MAX_WIDTH`] instants in all. It holds whatever was last there.
    #[inline(always)]
    pub(crate) fn add_block<L: Lane>(&mut self, token: L::Token) -> Block<'_, L> {
        let start = self.used;
        self.used += self.rows * L::WIDTH;
        Block { numbers: &mut self.numbers[start..self.used], token }
    }

    #[inline(always)]
    pub(crate) fn block<L: Lane>(&mut self, index: usize, token: L::Token) -> Block<'_, L> {
        let size = self.rows * L::WIDTH;
        Block { numbers: &mut self.numbers[index * size..][..size], token }
    }

    /// One instant's numbers.
    pub(crate) fn column(&mut self, instant: usize) -> Column<'_> {
        let start = instant / self.width * self.width * self.rows + instant % self.width;
        Column { numbers: &mut self.numbers[start..], stride: self.width }
    }

    /// Fills the last block's spare lanes from its last instant, so that they ask for no extra work.
    pub(crate) fn pad(&mut self, instants: usize) {
        let (used, start) = (instants % self.width, instants / self.width * self.width * self.rows);
        if used > 0 {
            for lanes in self.numbers[start..].chunks_exact_mut(self.width) {
                let last = lanes[used - 1];
                lanes[used..].fill(last);
            }
        }
    }

    /// The table must have been made for the width of `L`.
    #[inline(always)]
    pub(crate) fn blocks(&mut self) -> impl Iterator<Item = &mut [f32]> {
        self.numbers[..self.used].chunks_exact_mut(self.rows * self.width)
    }
}

pub(crate) struct Column<'a> {
    numbers: &'a mut [f32],
    stride: usize,
}

impl Column<'_> {
    pub(crate) fn set<const N: usize>(&mut self, row: usize, values: impl Into<[f32; N]>) {
        for (offset, value) in values.into().into_iter().enumerate() {
            self.numbers[(row + offset) * self.stride] = value;
        }
    }

    pub(crate) fn get<const N: usize>(&self, row: usize) -> [f32; N] {
        std::array::from_fn(|offset| self.numbers[(row + offset) * self.stride])
    }

    pub(crate) fn vector(&self, row: usize) -> Vec3 {
        Vec3::from_array(self.get(row))
    }

    pub(crate) fn rotation(&self, row: usize) -> Quat {
        Quat::from_array(self.get(row))
    }
}

/// One block, read and written a row at a time.
pub(crate) struct Block<'a, L: Lane> {
    pub(crate) numbers: &'a mut [f32],
    pub(crate) token: L::Token,
}

impl<L: Lane> Block<'_, L> {
    #[inline(always)]
    pub(crate) fn number(&self, row: usize) -> L {
        L::load(self.token, &self.numbers[row * L::WIDTH..])
    }

    #[inline(always)]
    pub(crate) fn vector(&self, row: usize) -> V3<L> {
        V3::new(self.number(row), self.number(row + 1), self.number(row + 2))
    }

    #[inline(always)]
    pub(crate) fn rotation(&self, row: usize) -> Q<L> {
        Q::new(self.vector(row), self.number(row + 3))
    }

    #[inline(always)]
    pub(crate) fn set_number(&mut self, row: usize, value: L) {
        value.store(&mut self.numbers[row * L::WIDTH..]);
    }

    #[inline(always)]
    pub(crate) fn set_vector(&mut self, row: usize, vector: V3<L>) {
        let [x, y, z] = vector.to_array();
        self.set_number(row, x);
        self.set_number(row + 1, y);
        self.set_number(row + 2, z);
    }

    #[inline(always)]
    pub(crate) fn set_rotation(&mut self, row: usize, rotation: Q<L>) {
        self.set_vector(row, rotation.vector());
        self.set_number(row + 3, rotation.w());
    }
}
