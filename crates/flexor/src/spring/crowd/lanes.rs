//! Moves numbers between the characters' own states and registers.

use glam::Vec4;

use crate::spring::kernel::{Frame, Local};
use crate::wide::{Lane, MAX_WIDTH, Part, Q, V3};

/// Each character's numbers. The list is empty for one that takes no part.
pub(super) type Numbers<'a> = [&'a mut [Vec4]; MAX_WIDTH];

/// The states in one register. A lane that takes no part reads zeros, and is not written.
pub(super) struct States<'a, 'b, L: Lane> {
    pub(super) part: Part<L>,
    pub(super) numbers: &'a mut Numbers<'b>,
}

#[inline(always)]
pub(super) fn gather<L: Lane>(
    part: Part<L>,
    numbers: &[impl AsRef<[Vec4]>; MAX_WIDTH],
    place: usize,
) -> [L; 4] {
    L::from_quads(
        part.token,
        #[inline(always)]
        |lane| numbers[part.first() + lane].as_ref().get(place).copied().unwrap_or(Vec4::ZERO),
    )
}

impl<L: Lane> States<'_, '_, L> {
    #[inline(always)]
    fn get(&self, place: usize) -> [L; 4] {
        gather(self.part, self.numbers, place)
    }

    #[inline(always)]
    fn set(&mut self, place: usize, values: [L; 4]) {
        let quads = L::to_quads(values);
        for (numbers, quad) in self.numbers[self.part.first()..][..L::WIDTH].iter_mut().zip(&quads)
        {
            if let Some(number) = numbers.get_mut(place) {
                *number = *quad;
            }
        }
    }

    #[inline(always)]
    pub(super) fn vector(&self, place: usize) -> V3<L> {
        let [x, y, z, _] = self.get(place);
        V3::new(x, y, z)
    }

    #[inline(always)]
    pub(super) fn set_vector(&mut self, place: usize, vector: V3<L>) {
        let [x, y, z] = vector.to_array();
        self.set(place, [x, y, z, z]);
    }

    #[inline(always)]
    pub(super) fn rotation(&self, place: usize) -> Q<L> {
        Q::from_array(self.get(place))
    }

    #[inline(always)]
    pub(super) fn set_rotation(&mut self, place: usize, rotation: Q<L>) {
        self.set(place, rotation.to_array());
    }

    /// Rotation, translation, scale.
    #[inline(always)]
    pub(super) fn local(&self, place: usize) -> Local<L> {
        let ([x, y, z, sx], [sy, sz, ..]) = (self.get(place + 1), self.get(place + 2));
        let (translation, scale) = (V3::new(x, y, z), V3::new(sx, sy, sz));
        Local { rotation: self.rotation(place), translation, scale }
    }

    #[inline(always)]
    pub(super) fn set_local(&mut self, place: usize, local: &Local<L>) {
        let ([x, y, z], [sx, sy, sz]) = (local.translation.to_array(), local.scale.to_array());
        self.set_rotation(place, local.rotation);
        self.set(place + 1, [x, y, z, sx]);
        self.set(place + 2, [sy, sz, sz, sz]);
    }

    /// By columns.
    #[inline(always)]
    pub(super) fn frame(&self, place: usize) -> Frame<L> {
        let [a, b, c] = [self.get(place), self.get(place + 1), self.get(place + 2)];
        let axes =
            [V3::new(a[0], a[1], a[2]), V3::new(a[3], b[0], b[1]), V3::new(b[2], b[3], c[0])];
        Frame { axes, origin: V3::new(c[1], c[2], c[3]) }
    }

    #[inline(always)]
    pub(super) fn set_frame(&mut self, place: usize, frame: &Frame<L>) {
        let (x, y) = (frame.axes[0].to_array(), frame.axes[1].to_array());
        let (z, origin) = (frame.axes[2].to_array(), frame.origin.to_array());
        self.set(place, [x[0], x[1], x[2], y[0]]);
        self.set(place + 1, [y[1], y[2], z[0], z[1]]);
        self.set(place + 2, [z[2], origin[0], origin[1], origin[2]]);
    }
}
