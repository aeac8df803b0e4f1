//! Numbers stored so that problems are lanes, in one layout for every width.
//!
//! A row always has [`MAX_WIDTH`] lanes. A narrower register takes it in several parts. A set of a
//! row's lanes is a `u16`, with bit `i` for lane `i`.

use super::{Lane, LaneMask, LaneMatrix, LaneTransform, MAX_WIDTH, Q, V3};

/// One number for each of [`MAX_WIDTH`] problems: one cache line.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(align(64))]
pub struct LaneRow(pub [f32; MAX_WIDTH]);

/// An affine matrix for each lane, by columns: the three axes, then the translation.
pub(crate) type MatrixRows = [[LaneRow; 3]; 4];

impl LaneRow {
    #[inline(always)]
    pub const fn splat(value: f32) -> Self {
        Self([value; MAX_WIDTH])
    }

    /// One lane's number from each of the rows.
    #[inline(always)]
    pub fn get<const N: usize>(rows: &[Self; N], lane: usize) -> [f32; N] {
        std::array::from_fn(|row| rows[row].0[lane % MAX_WIDTH])
    }

    /// Writes one lane's number in each of the rows.
    #[inline(always)]
    pub fn set<const N: usize>(rows: &mut [Self; N], lane: usize, values: impl Into<[f32; N]>) {
        for (row, value) in rows.iter_mut().zip(values.into()) {
            row.0[lane % MAX_WIDTH] = value;
        }
    }
}

/// The lanes of a row that one register holds. Its methods load and store those lanes.
#[derive(Clone, Copy, Debug)]
pub struct RowPart<L: Lane> {
    pub token: L::Token,
    first: usize,
}

impl RowPart<f32> {
    /// One lane of a row.
    #[inline(always)]
    pub(crate) fn one_lane(lane: usize) -> Self {
        Self { token: (), first: lane }
    }
}

impl<L: Lane> RowPart<L> {
    /// As many parts as hold the first `count` lanes.
    #[inline(always)]
    pub fn each(token: L::Token, count: usize) -> impl Iterator<Item = Self> + Clone {
        (0..count.min(MAX_WIDTH).div_ceil(L::WIDTH))
            .map(move |part| Self { token, first: part * L::WIDTH })
    }

    /// The index in a row of its first lane. The `&` changes nothing, but shows the compiler that the
    /// part lies within the row, so that loads and stores need no bounds check.
    #[inline(always)]
    pub fn first(self) -> usize {
        self.first & (MAX_WIDTH - L::WIDTH)
    }

    #[inline(always)]
    pub fn number(self, row: &LaneRow) -> L {
        L::load(self.token, &row.0[self.first()..])
    }

    #[inline(always)]
    pub fn vector(self, [x, y, z]: &[LaneRow; 3]) -> V3<L> {
        V3::new(self.number(x), self.number(y), self.number(z))
    }

    #[inline(always)]
    pub fn rotation(self, [x, y, z, w]: &[LaneRow; 4]) -> Q<L> {
        Q::new(V3::new(self.number(x), self.number(y), self.number(z)), self.number(w))
    }

    #[inline(always)]
    pub fn local(
        self,
        translation: &[LaneRow; 3],
        rotation: &[LaneRow; 4],
        scale: &[LaneRow; 3],
    ) -> LaneTransform<L> {
        LaneTransform {
            translation: self.vector(translation),
            rotation: self.rotation(rotation),
            scale: self.vector(scale),
        }
    }

    #[inline(always)]
    pub(crate) fn matrix(self, [x, y, z, translation]: &MatrixRows) -> LaneMatrix<L> {
        let axes = [self.vector(x), self.vector(y), self.vector(z)];
        LaneMatrix { axes, translation: self.vector(translation) }
    }

    #[inline(always)]
    pub(crate) fn set_matrix(self, [x, y, z, translation]: &mut MatrixRows, matrix: LaneMatrix<L>) {
        self.set_vector(x, matrix.axes[0]);
        self.set_vector(y, matrix.axes[1]);
        self.set_vector(z, matrix.axes[2]);
        self.set_vector(translation, matrix.translation);
    }

    #[inline(always)]
    pub fn set_number(self, row: &mut LaneRow, value: L) {
        value.store(&mut row.0[self.first()..]);
    }

    #[inline(always)]
    pub fn set_vector(self, [x, y, z]: &mut [LaneRow; 3], vector: V3<L>) {
        let axes = vector.to_array();
        self.set_number(x, axes[0]);
        self.set_number(y, axes[1]);
        self.set_number(z, axes[2]);
    }

    #[inline(always)]
    pub fn set_rotation(self, [vector @ .., w]: &mut [LaneRow; 4], rotation: Q<L>) {
        self.set_vector(vector, rotation.vector());
        self.set_number(w, rotation.w());
    }

    /// A register's mask as a set of the row's lanes.
    #[inline(always)]
    pub fn bits(self, mask: L::Mask) -> u16 {
        (mask.bits() as u16) << self.first()
    }

    /// The inverse of [`bits`](Self::bits).
    #[inline(always)]
    pub fn mask(self, bits: u16) -> L::Mask {
        L::mask(self.token, u64::from(bits >> self.first()))
    }
}

/// The lanes in a set, lowest first.
#[inline(always)]
pub fn lanes_of(bits: u16) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(bits), |bits| Some(bits & bits.wrapping_sub(1)))
        .take_while(|&bits| bits != 0)
        .map(|bits| bits.trailing_zeros() as usize)
}
