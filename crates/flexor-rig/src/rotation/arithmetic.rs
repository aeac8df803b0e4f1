//! One vocabulary for the two kinds of numbers that a rig is evaluated in, so that a formula is
//! written once: [`InDoubles`] for one character, and [`InLanes`] for many at a time.
//!
//! As in any lane kernel, a function that is generic over [`Arithmetic`] must be
//! `#[inline(always)]`. Angles are degrees throughout.

use std::f64::consts::PI;
use std::ops::{Add, Mul, Neg, Sub};

use flexor::Vec3;
use flexor::glam::{DQuat, DVec3};
use flexor::wide::{Lane, LaneMask, Q, V3};

use crate::trigonometry;

/// [`InLanes`] does not blend two rotations whose difference has a shorter vector part than this.
const SMALLEST_BLEND: f32 = 3e-6;

/// Numbers, vectors and unit quaternions of one precision and width.
pub(crate) trait Arithmetic: Copy {
    type Number: Copy
        + Add<Output = Self::Number>
        + Sub<Output = Self::Number>
        + Mul<Output = Self::Number>
        + Neg<Output = Self::Number>;
    type Vector: Copy
        + Add<Output = Self::Vector>
        + Sub<Output = Self::Vector>
        + Mul<Self::Number, Output = Self::Vector>;
    type Rotation: Copy + Mul<Output = Self::Rotation> + Mul<Self::Vector, Output = Self::Vector>;

    fn constant(self, value: f64) -> Self::Number;
    fn sqrt(self, value: Self::Number) -> Self::Number;
    fn round(self, value: Self::Number) -> Self::Number;
    /// The angle of the point (`x`, `y`). It is 0 at the origin.
    fn atan2(self, y: Self::Number, x: Self::Number) -> Self::Number;
    /// The sine and cosine of half an angle. Zero gives exactly (0, 1).
    fn sin_cos_of_half(self, degrees: Self::Number) -> (Self::Number, Self::Number);
    /// `if value < bound { below } else { otherwise }`, in each lane.
    fn if_below(
        self,
        value: Self::Number,
        bound: f32,
        below: Self::Number,
        otherwise: Self::Number,
    ) -> Self::Number;
    /// Whether any lane is above zero. Use it only to skip work that would change nothing.
    fn any_positive(self, value: Self::Number) -> bool;

    fn vector(self, coordinates: [Self::Number; 3]) -> Self::Vector;
    fn axis(self, axis: Vec3) -> Self::Vector;
    fn coordinates(self, vector: Self::Vector) -> [Self::Number; 3];
    fn dot(self, one: Self::Vector, other: Self::Vector) -> Self::Number;
    /// At length 1. A zero vector stays zero.
    fn normalize(self, vector: Self::Vector) -> Self::Vector;
    /// Exactly `from` at 0, and exactly `to` at 1.
    fn lerp(self, from: Self::Vector, to: Self::Vector, fraction: Self::Number) -> Self::Vector;

    fn quaternion(self, vector: Self::Vector, w: Self::Number) -> Self::Rotation;
    /// The inverse of [`quaternion`](Self::quaternion).
    fn vector_and_w(self, rotation: Self::Rotation) -> (Self::Vector, Self::Number);
    fn inverse(self, rotation: Self::Rotation) -> Self::Rotation;
    /// Along the shorter arc.
    fn slerp(
        self,
        from: Self::Rotation,
        to: Self::Rotation,
        fraction: Self::Number,
    ) -> Self::Rotation;

    /// A rotation about a unit axis.
    #[inline(always)]
    fn about_axis(self, axis: Self::Vector, degrees: Self::Number) -> Self::Rotation {
        let (sin, cos) = self.sin_cos_of_half(degrees);
        self.quaternion(axis * sin, cos)
    }

    /// The twist of a swing-twist decomposition about a unit axis, from -180 to 180. For the
    /// quaternion (v, w) with w >= 0, it is `2 atan2(v . axis, w)`.
    #[inline(always)]
    fn twist_about(self, rotation: Self::Rotation, axis: Self::Vector) -> Self::Number {
        let (vector, w) = self.vector_and_w(rotation);
        let along = self.dot(vector, axis);
        let along = self.if_below(w, 0.0, -along, along);
        let half = self.atan2(along, self.if_below(w, 0.0, -w, w));
        half + half
    }

    /// `degrees`, plus as many whole turns as bring it nearest to `wanted`.
    #[inline(always)]
    fn wound_near(self, degrees: Self::Number, wanted: Self::Number) -> Self::Number {
        let turns = self.round((wanted - degrees) * self.constant(1.0 / 360.0));
        degrees + turns * self.constant(360.0)
    }
}

/// Euler degrees, factored as a twist about X and then a swing: `q = (qz qy) qx`.
#[derive(Clone, Copy)]
pub(crate) struct EulerFactors<A: Arithmetic> {
    math: A,
    x_degrees: A::Number,
    /// The quaternion `qz qy`, as x, y, z and w.
    swing: [A::Number; 4],
}

impl<A: Arithmetic> EulerFactors<A> {
    #[inline(always)]
    pub(crate) fn new(math: A, degrees: A::Vector) -> Self {
        let [x_degrees, y_degrees, z_degrees] = math.coordinates(degrees);
        let (sin_y, cos_y) = math.sin_cos_of_half(y_degrees);
        let (sin_z, cos_z) = math.sin_cos_of_half(z_degrees);
        let swing = [-(sin_z * sin_y), cos_z * sin_y, sin_z * cos_y, cos_z * cos_y];
        Self { math, x_degrees, swing }
    }

    #[inline(always)]
    pub(crate) fn rotation(self) -> A::Rotation {
        let [x, y, z, w] = self.swing;
        let (sin, cos) = self.math.sin_cos_of_half(self.x_degrees);
        let vector = self.math.vector([x * cos + w * sin, y * cos + z * sin, z * cos - y * sin]);
        self.math.quaternion(vector, w * cos - x * sin)
    }

    /// The degrees of twist about X, whole turns included. Y and Z together add some of their own.
    #[inline(always)]
    pub(crate) fn total_twist(self) -> A::Number {
        let math = self.math;
        let [x, y, z, w] = self.swing;
        let swing = math.quaternion(math.vector([x, y, z]), w);
        self.x_degrees + math.twist_about(swing, math.axis(Vec3::X))
    }
}

/// glam's `f64` types.
#[derive(Clone, Copy)]
pub(crate) struct InDoubles;

impl Arithmetic for InDoubles {
    type Number = f64;
    type Vector = DVec3;
    type Rotation = DQuat;

    #[inline(always)]
    fn constant(self, value: f64) -> f64 {
        value
    }

    #[inline(always)]
    fn sqrt(self, value: f64) -> f64 {
        value.sqrt()
    }

    #[inline(always)]
    fn round(self, value: f64) -> f64 {
        trigonometry::round(value)
    }

    #[inline(always)]
    fn atan2(self, y: f64, x: f64) -> f64 {
        trigonometry::atan2(y, x).to_degrees()
    }

    #[inline(always)]
    fn sin_cos_of_half(self, degrees: f64) -> (f64, f64) {
        trigonometry::sin_cos(degrees.to_radians() / 2.0)
    }

    #[inline(always)]
    fn if_below(self, value: f64, bound: f32, below: f64, otherwise: f64) -> f64 {
        if value < f64::from(bound) { below } else { otherwise }
    }

    #[inline(always)]
    fn any_positive(self, value: f64) -> bool {
        value > 0.0
    }

    #[inline(always)]
    fn vector(self, coordinates: [f64; 3]) -> DVec3 {
        DVec3::from_array(coordinates)
    }

    #[inline(always)]
    fn axis(self, axis: Vec3) -> DVec3 {
        axis.as_dvec3()
    }

    #[inline(always)]
    fn coordinates(self, vector: DVec3) -> [f64; 3] {
        vector.to_array()
    }

    #[inline(always)]
    fn dot(self, one: DVec3, other: DVec3) -> f64 {
        one.dot(other)
    }

    #[inline(always)]
    fn normalize(self, vector: DVec3) -> DVec3 {
        vector.normalize_or_zero()
    }

    #[inline(always)]
    fn lerp(self, from: DVec3, to: DVec3, fraction: f64) -> DVec3 {
        from.lerp(to, fraction)
    }

    #[inline(always)]
    fn quaternion(self, vector: DVec3, w: f64) -> DQuat {
        DQuat::from_vec4(vector.extend(w))
    }

    #[inline(always)]
    fn vector_and_w(self, rotation: DQuat) -> (DVec3, f64) {
        (rotation.xyz(), rotation.w)
    }

    #[inline(always)]
    fn inverse(self, rotation: DQuat) -> DQuat {
        rotation.inverse()
    }

    #[inline(always)]
    fn slerp(self, from: DQuat, to: DQuat, fraction: f64) -> DQuat {
        super::slerp(from, to, fraction)
    }
}

/// `f32` in SIMD lanes. No lane's result depends on the width, or on what the other lanes hold.
#[derive(Clone, Copy)]
pub(crate) struct InLanes<L: Lane>(pub(crate) L::Token);

impl<L: Lane> Arithmetic for InLanes<L> {
    type Number = L;
    type Vector = V3<L>;
    type Rotation = Q<L>;

    #[inline(always)]
    fn constant(self, value: f64) -> L {
        L::splat(self.0, value as f32)
    }

    #[inline(always)]
    fn sqrt(self, value: L) -> L {
        value.sqrt()
    }

    #[inline(always)]
    fn round(self, value: L) -> L {
        value.round()
    }

    #[inline(always)]
    fn atan2(self, y: L, x: L) -> L {
        y.atan2(x) * self.constant(180.0 / PI)
    }

    #[inline(always)]
    fn sin_cos_of_half(self, degrees: L) -> (L, L) {
        (degrees * (1.0 / 720.0)).sin_cos_turns()
    }

    #[inline(always)]
    fn if_below(self, value: L, bound: f32, below: L, otherwise: L) -> L {
        L::select(value.below(bound), below, otherwise)
    }

    #[inline(always)]
    fn any_positive(self, value: L) -> bool {
        value.above(0.0).any()
    }

    #[inline(always)]
    fn vector(self, [x, y, z]: [L; 3]) -> V3<L> {
        V3::new(x, y, z)
    }

    #[inline(always)]
    fn axis(self, axis: Vec3) -> V3<L> {
        V3::splat(self.0, axis)
    }

    #[inline(always)]
    fn coordinates(self, vector: V3<L>) -> [L; 3] {
        vector.to_array()
    }

    #[inline(always)]
    fn dot(self, one: V3<L>, other: V3<L>) -> L {
        one.dot(other)
    }

    #[inline(always)]
    fn normalize(self, vector: V3<L>) -> V3<L> {
        vector.normalize()
    }

    /// A lane whose fraction is 0 may have anything for `to`, even NaN.
    #[inline(always)]
    fn lerp(self, from: V3<L>, to: V3<L>, fraction: L) -> V3<L> {
        V3::select(fraction.above(0.0), lerp_to_end(from, to, fraction), from)
    }

    #[inline(always)]
    fn quaternion(self, vector: V3<L>, w: L) -> Q<L> {
        Q::new(vector, w)
    }

    #[inline(always)]
    fn vector_and_w(self, rotation: Q<L>) -> (V3<L>, L) {
        (rotation.vector(), rotation.w())
    }

    #[inline(always)]
    fn inverse(self, rotation: Q<L>) -> Q<L> {
        rotation.inverse()
    }

    /// It gives exactly `from` at 0 and where the two differ only by rounding, and exactly `to` at 1.
    #[inline(always)]
    fn slerp(self, from: Q<L>, to: Q<L>, fraction: L) -> Q<L> {
        let change = from.inverse() * to;
        let differs = change.vector().length_squared().above(SMALLEST_BLEND * SMALLEST_BLEND);
        let moves = differs & fraction.above(0.0);
        if !moves.any() {
            return from;
        }
        let arrives = !fraction.below(1.0);
        let between = if arrives.all() { to } else { from * change.partial(fraction) };
        Q::select(moves, Q::select(arrives, to, between), from)
    }
}

/// A linear blend of two finite points that is exactly `to` at 1, however far apart they are.
#[inline(always)]
pub(crate) fn lerp_to_end<L: Lane>(from: V3<L>, to: V3<L>, fraction: L) -> V3<L> {
    V3::select(fraction.below(1.0), from.lerp(to, fraction), to)
}
