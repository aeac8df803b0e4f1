//! Affine matrices, at any number of lanes.

use std::ops::Mul;

use glam::Affine3A;

use super::{Lane, LaneTransform, Q, V3};

/// An affine matrix in each lane. It rounds as [`Affine3A`] does.
#[derive(Clone, Copy, Debug)]
pub struct LaneMatrix<L: Lane> {
    /// The columns: where the matrix takes X, Y and Z.
    pub axes: [V3<L>; 3],
    pub translation: V3<L>,
}

impl<L: Lane> LaneMatrix<L> {
    #[inline(always)]
    pub fn splat(token: L::Token, matrix: Affine3A) -> Self {
        let axes = [
            V3::splat(token, matrix.x_axis.into()),
            V3::splat(token, matrix.y_axis.into()),
            V3::splat(token, matrix.z_axis.into()),
        ];
        Self { axes, translation: V3::splat(token, matrix.translation.into()) }
    }

    /// The matrix that scales, rotates and then translates. The rotation must have length 1.
    #[inline(always)]
    pub fn from_transform(
        LaneTransform { translation, rotation, scale }: LaneTransform<L>,
    ) -> Self {
        Self { axes: Self::axes_of(rotation, scale), translation }
    }

    /// The columns of the matrix that scales and then rotates.
    #[inline(always)]
    pub(crate) fn axes_of(rotation: Q<L>, scale: V3<L>) -> [V3<L>; 3] {
        let [x, y, z, w] = rotation.to_array();
        let [sx, sy, sz] = scale.to_array();
        // The rotation matrix of a quaternion. Each name of two letters is twice that product.
        let x2 = x + x;
        let y2 = y + y;
        let z2 = z + z;
        let xx = x * x2;
        let xy = x * y2;
        let xz = x * z2;
        let yy = y * y2;
        let yz = y * z2;
        let zz = z * z2;
        let wx = w * x2;
        let wy = w * y2;
        let wz = w * z2;
        [
            V3::new((yy + zz).one_minus(), xy + wz, xz - wy) * sx,
            V3::new(xy - wz, (xx + zz).one_minus(), yz + wx) * sy,
            V3::new(xz + wy, yz - wx, (xx + yy).one_minus()) * sz,
        ]
    }

    /// Transforms a vector, which the translation does not move.
    #[inline(always)]
    pub fn vector(self, vector: V3<L>) -> V3<L> {
        let [x, y, z] = vector.to_array();
        self.axes[0] * x + self.axes[1] * y + self.axes[2] * z
    }

    /// Transforms a point.
    #[inline(always)]
    pub fn point(self, point: V3<L>) -> V3<L> {
        self.vector(point) + self.translation
    }
}

impl<L: Lane> Mul for LaneMatrix<L> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, inner: Self) -> Self {
        let [x, y, z] = inner.axes;
        let axes = [self.vector(x), self.vector(y), self.vector(z)];
        Self { axes, translation: self.point(inner.translation) }
    }
}
