//! Numbers stored so that problems are lanes, in one layout for every width.

use glam::{Quat, Vec3};

use super::{Lane, Local, Locals, LocalsMut, MAX_WIDTH, Mask, Q, V3};
use crate::{Bone, Transform};

/// One number for each of [`MAX_WIDTH`] problems: one cache line.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(align(64))]
pub struct Row(pub [f32; MAX_WIDTH]);

impl Row {
    #[inline(always)]
    pub const fn splat(value: f32) -> Self {
        Self([value; MAX_WIDTH])
    }

    /// One problem's numbers.
    #[inline(always)]
    pub fn get<const N: usize>(rows: &[Self; N], lane: usize) -> [f32; N] {
        std::array::from_fn(|row| rows[row].0[lane % MAX_WIDTH])
    }

    #[inline(always)]
    pub fn set<const N: usize>(rows: &mut [Self; N], lane: usize, values: impl Into<[f32; N]>) {
        for (row, value) in rows.iter_mut().zip(values.into()) {
            row.0[lane % MAX_WIDTH] = value;
        }
    }
}

/// One bone's local transform in [`MAX_WIDTH`] poses.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BoneRows {
    pub translation: [Row; 3],
    pub rotation: [Row; 4],
    pub scale: [Row; 3],
}

impl BoneRows {
    pub fn splat(local: &Transform) -> Self {
        Self {
            translation: local.translation.to_array().map(Row::splat),
            rotation: local.rotation.to_array().map(Row::splat),
            scale: local.scale.to_array().map(Row::splat),
        }
    }

    #[inline]
    pub fn get(&self, lane: usize) -> Transform {
        Transform {
            translation: Vec3::from_array(Row::get(&self.translation, lane)),
            rotation: Quat::from_array(Row::get(&self.rotation, lane)),
            scale: Vec3::from_array(Row::get(&self.scale, lane)),
        }
    }
}

/// The lanes of a [`Row`] that one register holds.
#[derive(Clone, Copy, Debug)]
pub struct Part<L: Lane> {
    pub token: L::Token,
    first: usize,
}

impl Part<f32> {
    /// One lane of a row.
    #[inline(always)]
    pub(crate) fn alone(lane: usize) -> Self {
        Self { token: (), first: lane }
    }
}

impl<L: Lane> Part<L> {
    /// As many parts as hold the first `count` lanes.
    #[inline(always)]
    pub fn each(token: L::Token, count: usize) -> impl Iterator<Item = Self> + Clone {
        (0..count.min(MAX_WIDTH).div_ceil(L::WIDTH))
            .map(move |part| Self { token, first: part * L::WIDTH })
    }

    /// The place in a row of its first lane. The mask shows the compiler that it is in range.
    #[inline(always)]
    pub fn first(self) -> usize {
        self.first & (MAX_WIDTH - L::WIDTH)
    }

    #[inline(always)]
    pub fn number(self, row: &Row) -> L {
        L::load(self.token, &row.0[self.first()..])
    }

    #[inline(always)]
    pub fn vector(self, [x, y, z]: &[Row; 3]) -> V3<L> {
        V3::new(self.number(x), self.number(y), self.number(z))
    }

    #[inline(always)]
    pub fn rotation(self, [x, y, z, w]: &[Row; 4]) -> Q<L> {
        Q::new(V3::new(self.number(x), self.number(y), self.number(z)), self.number(w))
    }

    #[inline(always)]
    pub fn local(self, rows: &BoneRows) -> Local<L> {
        Local {
            translation: self.vector(&rows.translation),
            rotation: self.rotation(&rows.rotation),
            scale: self.vector(&rows.scale),
        }
    }

    #[inline(always)]
    pub fn set_number(self, row: &mut Row, value: L) {
        value.store(&mut row.0[self.first()..]);
    }

    #[inline(always)]
    pub fn set_vector(self, [x, y, z]: &mut [Row; 3], vector: V3<L>) {
        let axes = vector.to_array();
        self.set_number(x, axes[0]);
        self.set_number(y, axes[1]);
        self.set_number(z, axes[2]);
    }

    #[inline(always)]
    pub fn set_rotation(self, [vector @ .., w]: &mut [Row; 4], rotation: Q<L>) {
        self.set_vector(vector, rotation.vector());
        self.set_number(w, rotation.w());
    }

    #[inline(always)]
    pub fn set_local(self, rows: &mut BoneRows, local: Local<L>) {
        self.set_vector(&mut rows.translation, local.translation);
        self.set_rotation(&mut rows.rotation, local.rotation);
        self.set_vector(&mut rows.scale, local.scale);
    }

    /// A mask as bits at its lanes' places in a row.
    #[inline(always)]
    pub fn bits(self, mask: L::Mask) -> u16 {
        (mask.bits() as u16) << self.first()
    }

    /// The inverse of [`bits`](Self::bits).
    #[inline(always)]
    pub fn mask(self, bits: u16) -> L::Mask {
        L::mask(self.token, u64::from(bits >> self.first()))
    }

    /// This part of every bone, as poses. `bones` is a slice of [`BoneRows`], shared or not.
    #[inline(always)]
    pub fn of<B>(self, bones: B) -> Poses<L, B> {
        Poses { part: self, bones }
    }
}

/// The place of each bit that is set.
#[inline(always)]
pub fn lanes_of(bits: u16) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(bits), |bits| Some(bits & bits.wrapping_sub(1)))
        .take_while(|&bits| bits != 0)
        .map(|bits| bits.trailing_zeros() as usize)
}

#[allow(missing_debug_implementations, reason = "registers do not print")]
pub struct Poses<L: Lane, B> {
    part: Part<L>,
    bones: B,
}

impl<L: Lane, B: AsRef<[BoneRows]>> Locals<L> for Poses<L, B> {
    #[inline(always)]
    fn local(&self, bone: Bone) -> Local<L> {
        self.part.local(&self.bones.as_ref()[bone.index()])
    }
}

impl<L: Lane> LocalsMut<L> for Poses<L, &mut [BoneRows]> {
    #[inline(always)]
    fn set_translation(&mut self, bone: Bone, lanes: L::Mask, translation: V3<L>) {
        let (part, rows) = (self.part, &mut self.bones[bone.index()].translation);
        part.set_vector(rows, V3::select(lanes, translation, part.vector(rows)));
    }

    #[inline(always)]
    fn set_rotation(&mut self, bone: Bone, lanes: L::Mask, rotation: Q<L>) {
        let (part, rows) = (self.part, &mut self.bones[bone.index()].rotation);
        part.set_rotation(rows, Q::select(lanes, rotation, part.rotation(rows)));
    }
}
