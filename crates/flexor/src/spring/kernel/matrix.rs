//! What the spring kernel needs of a matrix beyond products: its inverse and its size.

use glam::Affine3A;

use crate::wide::{Lane, LaneMatrix, V3};

/// A determinant below this counts as 0: the matrix is flat, and has no inverse.
const LEAST_DETERMINANT: f32 = 1e-30;

/// A measure of a matrix's scale that no rotation changes: the Frobenius norm of its axes.
#[inline]
pub(in crate::spring) fn matrix_size(matrix: &Affine3A) -> f32 {
    let axes = matrix.matrix3;
    let squares = axes.x_axis * axes.x_axis + axes.y_axis * axes.y_axis + axes.z_axis * axes.z_axis;
    squares.element_sum().sqrt()
}

impl<L: Lane> LaneMatrix<L> {
    /// The rows of the inverse times the determinant, and the determinant: Cramer's rule.
    #[inline(always)]
    fn cofactors(&self) -> ([V3<L>; 3], L) {
        let [x, y, z] = self.axes;
        let rows = [y.cross(z), z.cross(x), x.cross(y)];
        (rows, x.dot(rows[0]))
    }

    /// The unit direction that the matrix takes to `direction`, or `fallback` if it is flat.
    #[inline(always)]
    pub(super) fn inverse_direction(&self, direction: V3<L>, fallback: V3<L>) -> V3<L> {
        let ([x, y, z], determinant) = self.cofactors();
        let inner = V3::new(x.dot(direction), y.dot(direction), z.dot(direction));
        let is_flat = determinant.abs().below(LEAST_DETERMINANT);
        V3::select(is_flat, fallback, (inner * determinant.recip()).normalize())
    }

    /// Transforms a plane's normal, by the inverse transpose. The result has length 1, or is zero if
    /// the matrix is flat.
    #[inline(always)]
    pub(in crate::spring) fn normal(&self, normal: V3<L>) -> V3<L> {
        let (axes, determinant) = self.cofactors();
        let is_flat = determinant.abs().below(LEAST_DETERMINANT);
        let scale = L::select(is_flat, determinant.constant(0.0), determinant.recip());
        (Self { axes, ..*self }.vector(normal) * scale).normalize()
    }

    /// As [`matrix_size`].
    #[inline(always)]
    pub(in crate::spring) fn size(&self) -> L {
        let [x, y, z] = self.axes;
        (x.length_squared() + y.length_squared() + z.length_squared()).sqrt()
    }

    /// `self * other⁻¹`.
    #[inline(always)]
    pub(in crate::spring) fn times_inverse(&self, other: &Self) -> Self {
        let (rows, determinant) = other.cofactors();
        let x = rows[0].to_array();
        let y = rows[1].to_array();
        let z = rows[2].to_array();
        let scale = determinant.recip();
        let axes = [
            self.vector(V3::new(x[0], y[0], z[0]) * scale),
            self.vector(V3::new(x[1], y[1], z[1]) * scale),
            self.vector(V3::new(x[2], y[2], z[2]) * scale),
        ];
        let translation = self.translation - Self { axes, ..*self }.vector(other.translation);
        Self { axes, translation }
    }

    /// This matrix in the lanes where it is finite, and `other` in the rest.
    #[inline(always)]
    pub(in crate::spring) fn finite_or(&self, other: &Self) -> Self {
        let is_finite = (self.size() + self.translation.length_squared()).below(f32::MAX);
        let axes = [
            V3::select(is_finite, self.axes[0], other.axes[0]),
            V3::select(is_finite, self.axes[1], other.axes[1]),
            V3::select(is_finite, self.axes[2], other.axes[2]),
        ];
        Self { axes, translation: V3::select(is_finite, self.translation, other.translation) }
    }
}
