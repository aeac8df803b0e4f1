use glam::{Quat, Vec3};

use super::kernel::{Frame, Local};
use crate::Transform;
use crate::wide::{Lane, MAX_WIDTH, Q, V3};

/// `N` numbers for each of [`MAX_WIDTH`] strands, laid out so that a register loads one of them for
/// several strands.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(align(64))]
pub(super) struct Columns<const N: usize>([[f32; MAX_WIDTH]; N]);

impl<const N: usize> Columns<N> {
    pub(super) fn filled(values: [f32; N]) -> Self {
        Self(values.map(|value| [value; MAX_WIDTH]))
    }

    #[inline(always)]
    pub(super) fn column(&self, at: usize) -> &[f32; MAX_WIDTH] {
        &self.0[at]
    }

    #[inline(always)]
    pub(super) fn get(&self, lane: usize) -> [f32; N] {
        std::array::from_fn(|column| self.0[column][lane % MAX_WIDTH])
    }

    #[inline(always)]
    pub(super) fn set(&mut self, lane: usize, values: [f32; N]) {
        for (column, value) in self.0.iter_mut().zip(values) {
            column[lane % MAX_WIDTH] = value;
        }
    }
}

/// The strands that one register holds.
#[derive(Clone, Copy)]
pub(super) struct Lanes<L: Lane> {
    pub(super) token: L::Token,
    first: usize,
}

impl<L: Lane> Lanes<L> {
    #[inline(always)]
    pub(super) fn new(token: L::Token, first: usize) -> Self {
        // The bound lets the compiler drop the range check from every load.
        Self { token, first: first.min(MAX_WIDTH - L::WIDTH) }
    }

    #[inline(always)]
    pub(super) fn number<const N: usize>(self, columns: &Columns<N>, at: usize) -> L {
        self.read(&columns.0[at])
    }

    #[inline(always)]
    pub(super) fn read(self, column: &[f32; MAX_WIDTH]) -> L {
        L::load(self.token, &column[self.first..])
    }

    #[inline(always)]
    pub(super) fn vector<const N: usize>(self, columns: &Columns<N>, at: usize) -> V3<L> {
        V3::new(
            self.number(columns, at),
            self.number(columns, at + 1),
            self.number(columns, at + 2),
        )
    }

    #[inline(always)]
    pub(super) fn rotation<const N: usize>(self, columns: &Columns<N>, at: usize) -> Q<L> {
        Q::new(self.vector(columns, at), self.number(columns, at + 3))
    }

    /// Reads what [`flatten`] wrote.
    #[inline(always)]
    pub(super) fn local(self, columns: &Columns<10>) -> Local<L> {
        Local {
            rotation: self.rotation(columns, 0),
            translation: self.vector(columns, 4),
            scale: self.vector(columns, 7),
        }
    }

    #[inline(always)]
    pub(super) fn frame(self, columns: &Columns<12>) -> Frame<L> {
        let axes = [self.vector(columns, 0), self.vector(columns, 3), self.vector(columns, 6)];
        Frame { axes, origin: self.vector(columns, 9) }
    }

    #[inline(always)]
    pub(super) fn store_vector<const N: usize>(self, columns: &mut Columns<N>, vector: V3<L>) {
        let [x, y, z] = vector.to_array();
        x.store(&mut columns.0[0][self.first..]);
        y.store(&mut columns.0[1][self.first..]);
        z.store(&mut columns.0[2][self.first..]);
    }

    #[inline(always)]
    pub(super) fn store_rotation<const N: usize>(self, columns: &mut Columns<N>, rotation: Q<L>) {
        self.store_vector(columns, rotation.vector());
        rotation.w().store(&mut columns.0[3][self.first..]);
    }
}

/// Rotation, translation, scale.
#[inline(always)]
pub(super) fn flatten(local: Transform) -> [f32; 10] {
    let (r, t, s) = (local.rotation.to_array(), local.translation, local.scale);
    [r[0], r[1], r[2], r[3], t.x, t.y, t.z, s.x, s.y, s.z]
}

#[inline(always)]
pub(super) fn unflatten(values: [f32; 10]) -> Transform {
    Transform {
        rotation: Quat::from_slice(&values),
        translation: Vec3::from_slice(&values[4..]),
        scale: Vec3::from_slice(&values[7..]),
    }
}
