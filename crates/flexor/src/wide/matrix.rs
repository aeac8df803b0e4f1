use std::ops::Mul;

use glam::Affine3A;

use super::{Lane, Local, V3};

/// An affine matrix in each lane. It rounds as [`Affine3A`] does.
#[derive(Clone, Copy, Debug)]
pub struct Matrix<L: Lane> {
    pub axes: [V3<L>; 3],
    pub translation: V3<L>,
}

impl<L: Lane> Matrix<L> {
    #[inline(always)]
    pub fn splat(token: L::Token, matrix: Affine3A) -> Self {
        let (x, y) =
            (V3::splat(token, matrix.x_axis.into()), V3::splat(token, matrix.y_axis.into()));
        let axes = [x, y, V3::splat(token, matrix.z_axis.into())];
        Self { axes, translation: V3::splat(token, matrix.translation.into()) }
    }

    #[inline(always)]
    pub fn of(Local { translation, rotation, scale }: Local<L>) -> Self {
        let ([x, y, z], w, [sx, sy, sz]) =
            (rotation.vector().to_array(), rotation.w(), scale.to_array());
        let (x2, y2, z2) = (x + x, y + y, z + z);
        let (xx, xy, xz, yy, yz, zz) = (x * x2, x * y2, x * z2, y * y2, y * z2, z * z2);
        let (wx, wy, wz) = (w * x2, w * y2, w * z2);
        let axes = [
            V3::new((yy + zz).one_minus(), xy + wz, xz - wy) * sx,
            V3::new(xy - wz, (xx + zz).one_minus(), yz + wx) * sy,
            V3::new(xz + wy, yz - wx, (xx + yy).one_minus()) * sz,
        ];
        Self { axes, translation }
    }

    #[inline(always)]
    pub fn vector(self, vector: V3<L>) -> V3<L> {
        let [x, y, z] = vector.to_array();
        self.axes[0] * x + self.axes[1] * y + self.axes[2] * z
    }

    #[inline(always)]
    pub fn point(self, point: V3<L>) -> V3<L> {
        self.vector(point) + self.translation
    }
}

impl<L: Lane> Mul for Matrix<L> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, inner: Self) -> Self {
        let [x, y, z] = inner.axes;
        let axes = [self.vector(x), self.vector(y), self.vector(z)];
        Self { axes, translation: self.point(inner.translation) }
    }
}
