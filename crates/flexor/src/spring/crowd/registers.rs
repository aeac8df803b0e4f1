//! Gathers values from the characters' own states into registers, and scatters them back. Every
//! `offset` is an index into a state's quads.

use glam::Vec4;

use crate::wide::{Lane, LaneMatrix, LaneTransform, MAX_WIDTH, Q, RowPart, V3};

/// Each character's quads. The list is empty for one that takes no part.
pub(super) type BatchQuads<'a> = [&'a mut [Vec4]; MAX_WIDTH];

/// The states in one register. A lane that takes no part reads zeros, and is not written.
pub(super) struct StateRegisters<'a, 'b, L: Lane> {
    pub(super) part: RowPart<L>,
    pub(super) quads: &'a mut BatchQuads<'b>,
}

/// The quad at one offset of each character in a register, as four registers.
#[inline(always)]
pub(super) fn gather<L: Lane>(
    part: RowPart<L>,
    quads: &[impl AsRef<[Vec4]>; MAX_WIDTH],
    offset: usize,
) -> [L; 4] {
    L::from_quads(
        part.token,
        #[inline(always)]
        |lane| quads[part.first() + lane].as_ref().get(offset).copied().unwrap_or(Vec4::ZERO),
    )
}

impl<L: Lane> StateRegisters<'_, '_, L> {
    #[inline(always)]
    fn get(&self, offset: usize) -> [L; 4] {
        gather(self.part, self.quads, offset)
    }

    #[inline(always)]
    fn set(&mut self, offset: usize, values: [L; 4]) {
        let by_lane = L::to_quads(values);
        let characters = &mut self.quads[self.part.first()..][..L::WIDTH];
        for (quads, value) in characters.iter_mut().zip(&by_lane) {
            if let Some(quad) = quads.get_mut(offset) {
                *quad = *value;
            }
        }
    }

    #[inline(always)]
    pub(super) fn vector(&self, offset: usize) -> V3<L> {
        let [x, y, z, _] = self.get(offset);
        V3::new(x, y, z)
    }

    #[inline(always)]
    pub(super) fn set_vector(&mut self, offset: usize, vector: V3<L>) {
        let [x, y, z] = vector.to_array();
        self.set(offset, [x, y, z, z]);
    }

    #[inline(always)]
    pub(super) fn rotation(&self, offset: usize) -> Q<L> {
        Q::from_array(self.get(offset))
    }

    #[inline(always)]
    pub(super) fn set_rotation(&mut self, offset: usize, rotation: Q<L>) {
        self.set(offset, rotation.to_array());
    }

    /// Ten numbers in three quads: rotation, translation, scale.
    #[inline(always)]
    pub(super) fn local(&self, offset: usize) -> LaneTransform<L> {
        let [x, y, z, scale_x] = self.get(offset + 1);
        let [scale_y, scale_z, ..] = self.get(offset + 2);
        LaneTransform {
            rotation: self.rotation(offset),
            translation: V3::new(x, y, z),
            scale: V3::new(scale_x, scale_y, scale_z),
        }
    }

    #[inline(always)]
    pub(super) fn set_local(&mut self, offset: usize, local: &LaneTransform<L>) {
        let [x, y, z] = local.translation.to_array();
        let [scale_x, scale_y, scale_z] = local.scale.to_array();
        self.set_rotation(offset, local.rotation);
        self.set(offset + 1, [x, y, z, scale_x]);
        self.set(offset + 2, [scale_y, scale_z, scale_z, scale_z]);
    }

    /// Twelve numbers in three quads, by columns.
    #[inline(always)]
    pub(super) fn matrix(&self, offset: usize) -> LaneMatrix<L> {
        let a = self.get(offset);
        let b = self.get(offset + 1);
        let c = self.get(offset + 2);
        let axes =
            [V3::new(a[0], a[1], a[2]), V3::new(a[3], b[0], b[1]), V3::new(b[2], b[3], c[0])];
        LaneMatrix { axes, translation: V3::new(c[1], c[2], c[3]) }
    }

    #[inline(always)]
    pub(super) fn set_matrix(&mut self, offset: usize, matrix: &LaneMatrix<L>) {
        let x = matrix.axes[0].to_array();
        let y = matrix.axes[1].to_array();
        let z = matrix.axes[2].to_array();
        let origin = matrix.translation.to_array();
        self.set(offset, [x[0], x[1], x[2], y[0]]);
        self.set(offset + 1, [y[1], y[2], z[0], z[1]]);
        self.set(offset + 2, [z[2], origin[0], origin[1], origin[2]]);
    }
}
