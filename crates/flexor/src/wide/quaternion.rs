//! Quaternions, at any number of lanes.

use std::ops::{Add, Mul, Neg, Sub};

use glam::{Quat, Vec3, Vec4};

use super::lane::Pack;
use super::{Lane, LaneMask, V3};

/// `1 + cos(140 degrees)`. For a wider arc, `1 + dot` has lost too many digits to cancellation.
const WIDEST_QUICK_ARC: f32 = 0.234;

/// A rotation in each lane, as a quaternion (x, y, z, w).
///
/// Some methods give or accept an *unnormalised* quaternion, which stands for the same rotation as
/// it would at length 1. These multiply as others do, so a kernel that chains several rotations
/// normalises only once, at the end.
#[derive(Clone, Copy)]
pub struct Q<L: Lane>(L::Quad);

impl<L: Lane + std::fmt::Debug> std::fmt::Debug for Q<L> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.to_array().fmt(formatter)
    }
}

impl<L: Lane> Q<L> {
    #[inline(always)]
    pub fn new(vector: V3<L>, w: L) -> Self {
        let [x, y, z] = vector.to_array();
        Self::from_array([x, y, z, w])
    }

    #[inline(always)]
    pub fn from_array(xyzw: [L; 4]) -> Self {
        Self(Pack::from_axes(xyzw))
    }

    #[inline(always)]
    pub fn to_array(self) -> [L; 4] {
        self.0.axes()
    }

    #[inline(always)]
    pub fn splat(token: L::Token, rotation: Quat) -> Self {
        Self::new(V3::splat(token, rotation.xyz()), L::splat(token, rotation.w))
    }

    #[inline(always)]
    pub fn identity(token: L::Token) -> Self {
        Self::new(V3::splat(token, Vec3::ZERO), L::splat(token, 1.0))
    }

    /// About a unit axis, in radians.
    #[inline(always)]
    pub fn from_axis_angle(axis: V3<L>, angle: L) -> Self {
        let (sin, cos) = (angle * 0.5).sin_cos();
        Self::new(axis * sin, cos)
    }

    /// About the vector, by its length in radians.
    #[inline(always)]
    pub fn from_scaled_axis(scaled_axis: V3<L>) -> Self {
        Self::from_axis_angle(scaled_axis.normalize(), scaled_axis.length())
    }

    /// The unnormalised rotation about a unit axis by the angle `atan2(y, x)`, with no trigonometry.
    /// `r` is the length of (`x`, `y`).
    #[inline(always)]
    pub fn unnormalized_about(axis: V3<L>, y: L, x: L, r: L) -> Self {
        // A quaternion holds the cosine and sine of half the angle. By the half-angle formulas they
        // are in proportion to (r + x, y), and also to (|y|, ±(r - x)). The first cancels near 180
        // degrees and the second near 0, but their sum never does. Adding 0 makes -0 positive.
        let sum = r + y.abs();
        Self::new(axis * (sum - x).copysign(y + 0.0), sum + x)
    }

    /// The shortest rotation from one unit vector to another, accurate at every angle. Between opposite
    /// vectors it is half a turn about `fallback_axis`, which must not lie along them.
    #[inline(always)]
    pub fn shortest_arc(from: V3<L>, to: V3<L>, fallback_axis: V3<L>) -> Self {
        // The sum and the difference have lengths 2 cos and 2 sin of half the angle. Unlike 1 + dot,
        // the smaller of them is nearly exact, and so is its cross product with `from`.
        let sum = from + to;
        let difference = to - from;
        let cos = sum.length();
        let sin = difference.length();
        let axis = from.cross(V3::select(cos.lt(sin), sum, difference));
        let axis_length = axis.length();
        let axis = V3::select(axis_length.above(1e-7) | sin.lt(cos), axis, fallback_axis);
        Self::new(axis.reject(from).normalize() * sin, cos).normalize()
    }

    /// The same rotation as [`shortest_arc`](Self::shortest_arc), unnormalised. Up to 140 degrees it
    /// is just (`from × to`, `1 + from · to`), which is much quicker.
    #[inline(always)]
    pub fn unnormalized_arc(from: V3<L>, to: V3<L>, fallback_axis: V3<L>) -> Self {
        let w = from.dot(to) + 1.0;
        let arc = Self::new(from.cross(to), w);
        let cancels = w.below(WIDEST_QUICK_ARC);
        if cancels.any() {
            return Self::select(cancels, Self::wide_arc(from, to, fallback_axis), arc);
        }
        arc
    }

    /// Rotates `perpendicular`, which is at right angles to `from`, by this quaternion, which must be
    /// the unnormalised arc from `from` to `to`. Returns the rotated vector times a positive factor,
    /// and that factor.
    #[inline(always)]
    pub fn rotate_perpendicular(self, from: V3<L>, to: V3<L>, perpendicular: V3<L>) -> (V3<L>, L) {
        // The arc is a reflection in the plane normal to `from`, which leaves `perpendicular` alone,
        // and then one in the plane normal to `from + to`. Multiplying through by `w` saves that
        // reflection's division.
        let w = from.dot(to) + 1.0;
        let reflected = perpendicular * w - (from + to) * perpendicular.dot(to);
        let cancels = w.below(WIDEST_QUICK_ARC);
        if cancels.any() {
            return (
                V3::select(cancels, self * perpendicular, reflected),
                L::select(cancels, w.constant(1.0), w),
            );
        }
        (reflected, w)
    }

    /// The rare case of the quick arc, kept out of line so that it is compiled once for each width.
    #[cold]
    #[inline(never)]
    fn wide_arc(from: V3<L>, to: V3<L>, fallback_axis: V3<L>) -> Self {
        L::enabled(
            from.token(),
            #[inline(always)]
            || Self::shortest_arc(from, to, fallback_axis),
        )
    }

    /// The vector part, (x, y, z).
    #[inline(always)]
    pub fn vector(self) -> V3<L> {
        let [x, y, z, _] = self.to_array();
        V3::new(x, y, z)
    }

    #[inline(always)]
    pub fn w(self) -> L {
        self.to_array()[3]
    }

    /// The axis times the angle in radians, the short way round. It accepts any length.
    #[inline(always)]
    pub fn to_scaled_axis(self) -> V3<L> {
        let vector = V3::select(self.w().below(0.0), -self.vector(), self.vector());
        vector.normalize() * (vector.length().atan2(self.w().abs()) * 2.0)
    }

    /// A fraction of the rotation, the short way round: the slerp to it from the identity. A fraction
    /// of 1 or more gives the rotation itself.
    #[inline(never)]
    pub fn partial(self, fraction: L) -> Self {
        L::enabled(
            fraction.token(),
            #[inline(always)]
            || {
                let part = Self::from_scaled_axis(self.to_scaled_axis() * fraction);
                Self::select(fraction.below(1.0), part, self)
            },
        )
    }

    /// Whether it rotates by more than a small angle in radians. It accepts any length.
    #[inline(always)]
    pub fn angle_exceeds(self, angle: L) -> L::Mask {
        // |vector| / w is the tangent of half its angle, and a small angle is its own tangent.
        let bound = self.w() * (angle * 0.5);
        (bound * bound).lt(self.vector().length_squared())
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> L {
        let [x, y, z, w] = (self.0 * other.0).axes();
        (x + z) + (y + w)
    }

    /// Whether it is finite, and has some length.
    #[inline(always)]
    pub fn is_usable(self) -> L::Mask {
        let length_squared = self.dot(self);
        length_squared.zero_if_finite().lt(length_squared)
    }

    #[inline(always)]
    pub fn scaled(self, factor: L) -> Self {
        Self(self.0 * Pack::from_axes([factor; 4]))
    }

    #[inline(always)]
    pub fn normalize(self) -> Self {
        Self(self.0 / Pack::from_axes([self.dot(self).at_least(1e-36).sqrt(); 4]))
    }

    /// The conjugate, which is the inverse rotation at the same length.
    #[inline(always)]
    pub fn inverse(self) -> Self {
        self.signed([-1.0, -1.0, -1.0, 1.0])
    }

    /// The conjugation `self * inner * self⁻¹`: the angle of `inner`, about its axis rotated by this.
    /// It takes a rotation from this one's local space to its parent's.
    #[inline(always)]
    pub fn rotate_axis_of(self, inner: Self) -> Self {
        Self::new(self * inner.vector(), inner.w())
    }

    /// A vector rotated by the inverse.
    #[inline(always)]
    pub fn inverse_rotate(self, vector: V3<L>) -> V3<L> {
        let twice_cross = vector.cross(self.vector() + self.vector());
        vector + twice_cross * self.w() + twice_cross.cross(self.vector())
    }

    /// A vector rotated by an unnormalised quaternion, times that quaternion's squared length.
    #[inline(always)]
    pub fn unnormalized_rotate(self, vector: V3<L>) -> V3<L> {
        let cross = self.vector().cross(vector);
        let twice_cross = cross + cross;
        vector * self.dot(self) + twice_cross * self.w() + self.vector().cross(twice_cross)
    }

    #[inline(always)]
    pub fn select(mask: L::Mask, if_true: Self, if_false: Self) -> Self {
        Self(Pack::choose(mask, if_true.0, if_false.0))
    }

    /// Multiplies each of (x, y, z, w) by its sign.
    #[inline(always)]
    fn signed(self, signs: [f32; 4]) -> Self {
        Self(self.0 * Self::splat(self.w().token(), Quat::from_array(signs)).0)
    }
}

impl<L: Lane> Add for Q<L> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl<L: Lane> Sub for Q<L> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }
}

impl<L: Lane> Neg for Q<L> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl<L: Lane> Mul for Q<L> {
    type Output = Self;

    /// The Hamilton product. Its terms are summed in pairs that cancel exactly in a rotation times
    /// its own inverse, so that the vector part of that product is exactly zero.
    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        let [x, y, z, w] = self.to_array();
        let by_x = Self(other.0.shuffled([3, 2, 1, 0])).signed([1.0, -1.0, 1.0, -1.0]);
        let by_y = Self(other.0.shuffled([2, 3, 0, 1])).signed([1.0, 1.0, -1.0, -1.0]);
        let by_z = Self(other.0.shuffled([1, 0, 3, 2])).signed([-1.0, 1.0, 1.0, -1.0]);
        (other.scaled(w) + by_x.scaled(x)) + (by_y.scaled(y) + by_z.scaled(z))
    }
}

impl<L: Lane> Mul<V3<L>> for Q<L> {
    type Output = V3<L>;

    /// `v + 2 w (u × v) + 2 u × (u × v)`, for a unit quaternion with vector part `u`.
    #[inline(always)]
    fn mul(self, vector: V3<L>) -> V3<L> {
        let twice_cross = (self.vector() + self.vector()).cross(vector);
        vector + twice_cross * self.w() + self.vector().cross(twice_cross)
    }
}

impl From<Quat> for Q<f32> {
    #[inline(always)]
    fn from(rotation: Quat) -> Self {
        Self(Vec4::from(rotation))
    }
}

impl From<Q<f32>> for Quat {
    #[inline(always)]
    fn from(rotation: Q<f32>) -> Self {
        Self::from_vec4(rotation.0)
    }
}
