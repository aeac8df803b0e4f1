//! Numbers, vectors and matrices as C has them.

use flexor::Affine3A;
use flexor::glam::Mat4;
// It is three floats in C's layout.
pub(crate) use flexor::Vec3;

use super::{Argument, Check, Name, Result, pointer};

by_value!(u32, usize, f32, Bool, Bone, Weight, Seconds, Vec3, Quat);

impl Check for u8 {}
impl Check for u16 {}
impl Check for u32 {}
impl Check for usize {}

impl Check for f32 {
    fn check(&self, name: Name<'_>) -> Result {
        if self.is_finite() { Ok(()) } else { refuse!(NotFinite, "{name} is {self}") }
    }
}

impl Check for Vec3 {
    fn check(&self, name: Name<'_>) -> Result {
        if self.is_finite() { Ok(()) } else { refuse!(NotFinite, "{name} is {self}") }
    }
}

/// A direction, for which zero means that none is given.
pub(crate) fn nonzero(direction: Vec3) -> Option<Vec3> {
    (direction != Vec3::ZERO).then_some(direction)
}

#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub(crate) struct Bool(u32);

impl Bool {
    pub(crate) const FALSE: Self = Self(0);

    pub(crate) fn get(self) -> bool {
        self.0 != 0
    }

    pub(crate) fn then_some<T>(self, value: T) -> Option<T> {
        self.get().then_some(value)
    }
}

impl Check for Bool {}

impl From<bool> for Bool {
    fn from(value: bool) -> Self {
        Self(value.into())
    }
}

/// Only a skeleton can check one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct Bone(pub(crate) i32);

impl Bone {
    pub(crate) const NONE: Self = Self(-1);
}

impl Check for Bone {}

impl Default for Bone {
    fn default() -> Self {
        Self::NONE
    }
}

impl From<flexor::Bone> for Bone {
    fn from(bone: flexor::Bone) -> Self {
        Self(bone.index() as i32)
    }
}

impl From<Option<flexor::Bone>> for Bone {
    fn from(bone: Option<flexor::Bone>) -> Self {
        bone.map_or(Self::NONE, Self::from)
    }
}

/// From 0 to 1.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub(crate) struct Weight(pub(crate) f32);

impl Check for Weight {
    fn check(&self, name: Name<'_>) -> Result {
        self.0.check(name)?;
        if !(0.0..=1.0).contains(&self.0) {
            refuse!(OutOfRange, "{name} is {}, but must be from 0 to 1", self.0);
        }
        Ok(())
    }
}

/// A length of time.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub(crate) struct Seconds(pub(crate) f32);

impl Check for Seconds {
    fn check(&self, name: Name<'_>) -> Result {
        self.0.check(name)?;
        if self.0 < 0.0 {
            refuse!(OutOfRange, "{name} is {}, but must not be negative", self.0);
        }
        Ok(())
    }
}

/// Unlike glam's, it needs only the alignment of a float.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub(crate) struct Quat {
    x: f32,
    y: f32,
    z: f32,
    w: f32,
}

impl Quat {
    pub(crate) const IDENTITY: Self = Self { x: 0.0, y: 0.0, z: 0.0, w: 1.0 };

    fn as_given(self) -> flexor::Quat {
        flexor::Quat::from_xyzw(self.x, self.y, self.z, self.w)
    }

    /// At length 1. One that is off only by rounding keeps its bits.
    pub(crate) fn unit(self) -> flexor::Quat {
        let given = self.as_given();
        if (given.length_squared() - 1.0).abs() < 1e-6 { given } else { given.normalize() }
    }
}

impl Check for Quat {
    fn check(&self, name: Name<'_>) -> Result {
        let given = self.as_given();
        if !given.is_finite() {
            refuse!(NotFinite, "{name} is {given}");
        }
        if !given.length_squared().is_normal() {
            refuse!(Invalid, "{name} is {given}, which is no rotation");
        }
        Ok(())
    }
}

impl From<flexor::Quat> for Quat {
    fn from(rotation: flexor::Quat) -> Self {
        let [x, y, z, w] = rotation.to_array();
        Self { x, y, z, w }
    }
}

fixed! {
    /// A place within another: scaled, then rotated, then translated.
    struct Transform {
        translation: Vec3,
        rotation: Quat,
        scale: Vec3,
    }
}

impl Transform {
    pub(crate) const IDENTITY: Self =
        Self { translation: Vec3::ZERO, rotation: Quat::IDENTITY, scale: Vec3::ONE };
}

impl Argument for Transform {
    type Raw = *const Self;

    unsafe fn accept(raw: *const Self, name: &'static str) -> Result<Self> {
        // SAFETY: the pointer is checked, and C gave one transform.
        let value = unsafe { pointer(raw, &name)?.read() };
        value.check(&name).map(|()| value)
    }
}

impl From<Transform> for flexor::Transform {
    fn from(Transform { translation, rotation, scale }: Transform) -> Self {
        Self { translation, rotation: rotation.unit(), scale }
    }
}

impl From<flexor::Transform> for Transform {
    fn from(flexor::Transform { translation, rotation, scale }: flexor::Transform) -> Self {
        Self { translation, rotation: rotation.into(), scale }
    }
}

/// Four columns of four.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(crate) struct Matrix([f32; 16]);

impl Check for Matrix {
    fn check(&self, name: Name<'_>) -> Result {
        let matrix = Mat4::from_cols_array(&self.0);
        if !matrix.is_finite() {
            refuse!(NotFinite, "{name} is {matrix}");
        }
        if !matrix.row(3).abs_diff_eq(flexor::glam::Vec4::W, 1e-4) {
            refuse!(Invalid, "the last row of {name} is {}; is it transposed?", matrix.row(3));
        }
        Ok(())
    }
}

impl From<Affine3A> for Matrix {
    fn from(matrix: Affine3A) -> Self {
        Self(Mat4::from(matrix).to_cols_array())
    }
}

impl From<Matrix> for Affine3A {
    fn from(matrix: Matrix) -> Self {
        Self::from_mat4(Mat4::from_cols_array(&matrix.0))
    }
}
