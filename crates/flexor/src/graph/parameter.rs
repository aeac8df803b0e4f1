//! The values that a program sets on an instance, and the inputs through which nodes read them.

use std::fmt;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering};

use glam::{Quat, Vec3};

use crate::Pose;
use crate::transform::unit_rotation;

/// Marks nodes and parameters, so that those of one graph are refused by another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct GraphId(u64);

impl GraphId {
    pub(super) fn unique() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// A value that the program sets on each [`Instance`](super::Instance): an `f32`, a [`Vec3`], a
/// [`Quat`] or a [`Pose`].
pub struct Parameter<T> {
    pub(super) graph: GraphId,
    /// Among the parameters of its type.
    pub(super) index: usize,
    pub(super) marker: PhantomData<fn() -> T>,
}

// These are written out, because deriving them would require the same of `T`.
impl<T> Clone for Parameter<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Parameter<T> {}

impl<T> PartialEq for Parameter<T> {
    fn eq(&self, other: &Self) -> bool {
        self.graph == other.graph && self.index == other.index
    }
}

impl<T: ParameterType> fmt::Debug for Parameter<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Parameter({} {})", T::KIND, self.index)
    }
}

/// What a node reads: a constant or a [`Parameter`]. Both convert into it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Input<T: Value> {
    /// The same on every frame.
    Constant(T),
    /// Whatever the instance was last given.
    Parameter(Parameter<T>),
}

impl<T: Value> From<T> for Input<T> {
    fn from(value: T) -> Self {
        Self::Constant(value)
    }
}

impl<T: Value> From<Parameter<T>> for Input<T> {
    fn from(parameter: Parameter<T>) -> Self {
        Self::Parameter(parameter)
    }
}

impl From<[f32; 3]> for Input<Vec3> {
    fn from(value: [f32; 3]) -> Self {
        Self::Constant(value.into())
    }
}

impl From<[f32; 4]> for Input<Quat> {
    fn from(value: [f32; 4]) -> Self {
        Self::Constant(Quat::from_array(value))
    }
}

/// What a [`Parameter`] can hold: `f32`, [`Vec3`], [`Quat`] or [`Pose`].
pub trait ParameterType: sealed::StoredParameter {}

/// What an [`Input`] can hold: `f32`, [`Vec3`] or [`Quat`].
pub trait Value: ParameterType + Copy {}

impl Value for f32 {}
impl Value for Vec3 {}
impl Value for Quat {}

/// A [`Value`], or a plain array for a vector or an (x, y, z, w) rotation.
pub trait IntoValue<T: Value> {
    /// The value.
    fn into_value(self) -> T;
}

impl<T: Value> IntoValue<T> for T {
    fn into_value(self) -> T {
        self
    }
}

impl IntoValue<Vec3> for [f32; 3] {
    fn into_value(self) -> Vec3 {
        self.into()
    }
}

impl IntoValue<Quat> for [f32; 4] {
    fn into_value(self) -> Quat {
        Quat::from_array(self)
    }
}

pub(super) use sealed::ParameterValues;

mod sealed {
    use super::{Pose, Quat, Vec3};

    /// The value of every parameter.
    #[derive(Clone, Debug, Default)]
    pub struct ParameterValues {
        pub(super) floats: Vec<f32>,
        pub(super) vectors: Vec<Vec3>,
        pub(super) rotations: Vec<Quat>,
        pub(super) poses: Vec<Pose>,
    }

    pub trait StoredParameter: Sized {
        /// The type's name in messages.
        const KIND: &'static str;
        /// The values of all the parameters of this type.
        fn list(values: &ParameterValues) -> &[Self];
        fn list_mut(values: &mut ParameterValues) -> &mut Vec<Self>;
        fn is_usable(&self) -> bool;
    }
}

macro_rules! parameter_types {
    ($($type:ty, $kind:literal, $list:ident, $is_usable:expr;)*) => {$(
        impl ParameterType for $type {}

        impl sealed::StoredParameter for $type {
            const KIND: &'static str = $kind;

            fn list(values: &ParameterValues) -> &[Self] {
                &values.$list
            }

            fn list_mut(values: &mut ParameterValues) -> &mut Vec<Self> {
                &mut values.$list
            }

            fn is_usable(&self) -> bool {
                $is_usable(self)
            }
        }
    )*};
}

parameter_types! {
    f32, "float", floats, |value: &f32| value.is_finite();
    Vec3, "vector", vectors, |value: &Vec3| value.is_finite();
    Quat, "rotation", rotations, |value: &Quat| unit_rotation(*value).is_some();
    Pose, "pose", poses, |pose: &Pose| pose.iter().all(crate::Transform::is_finite);
}

impl ParameterValues {
    /// The builder has checked that the input belongs to this graph.
    #[inline]
    pub(crate) fn get<T: Value>(&self, input: Input<T>) -> T {
        match input {
            Input::Constant(value) => value,
            Input::Parameter(parameter) => *self.stored(parameter),
        }
    }

    #[inline]
    pub(crate) fn stored<T: ParameterType>(&self, parameter: Parameter<T>) -> &T {
        &T::list(self)[parameter.index]
    }

    pub(crate) fn stored_mut<T: ParameterType>(&mut self, parameter: Parameter<T>) -> &mut T {
        &mut T::list_mut(self)[parameter.index]
    }
}
