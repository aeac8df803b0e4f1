//! Numbers, words and errors, to and from Python.

use std::fmt::Display;

use flexor::glam::{DMat4, DVec4, Mat4};
use flexor::{Affine3A, Quat, Vec3};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) type Any<'py> = Bound<'py, PyAny>;
pub(crate) type Record<'py> = Bound<'py, PyDict>;
pub(crate) type FloatTriple = (f32, f32, f32);
pub(crate) type Quadruple = (f32, f32, f32, f32);
pub(crate) type MatrixRows = (Quadruple, Quadruple, Quadruple, Quadruple);

pub(crate) fn invalid(cause: impl Display) -> PyErr {
    PyValueError::new_err(cause.to_string())
}

/// The `OSError` that fits if the system refused, and else a `ValueError`.
pub(crate) fn failed(error: flexor_document::Error) -> PyErr {
    match error.io_kind() {
        Some(kind) => std::io::Error::new(kind, error.to_string()).into(),
        None => invalid(error),
    }
}

/// `N` finite numbers from any iterable.
fn doubles<const N: usize>(given: &Any<'_>, name: &dyn Display) -> PyResult<[f64; N]> {
    let mistyped = |_| PyTypeError::new_err(format!("`{name}` needs {N} numbers, not {given:?}"));
    let (mut numbers, mut count) = ([0.0; N], 0);
    for item in given.try_iter().map_err(mistyped)?.take(N + 1) {
        let number: f64 = item?.extract().map_err(mistyped)?;
        numbers.get_mut(count).into_iter().for_each(|slot| *slot = number);
        count += 1;
    }
    if count != N || !numbers.iter().all(|&number| (number as f32).is_finite()) {
        return Err(invalid(format!("`{name}` needs {N} finite numbers, not {given:?}")));
    }
    Ok(numbers)
}

pub(crate) fn floats<const N: usize>(given: &Any<'_>, name: impl Display) -> PyResult<[f32; N]> {
    Ok(doubles(given, &name)?.map(|number| number as f32))
}

pub(crate) fn vector(given: &Any<'_>, name: impl Display) -> PyResult<Vec3> {
    floats(given, name).map(Vec3::from)
}

pub(crate) fn direction(given: &Any<'_>, name: &str) -> PyResult<Vec3> {
    let unit = vector(given, name)?.try_normalize();
    unit.ok_or_else(|| invalid(format!("`{name}` is not a direction")))
}

/// A unit quaternion keeps its bits.
pub(crate) fn unit_rotation(numbers: [f32; 4], name: impl Display) -> PyResult<Quat> {
    let given = Quat::from_array(numbers);
    if (given.length_squared() - 1.0).abs() < 1e-6 {
        return Ok(given);
    }
    let unit = DVec4::from(given.as_dquat()).try_normalize();
    unit.map(|unit| Quat::from_vec4(unit.as_vec4()))
        .ok_or_else(|| invalid(format!("`{name}` is a rotation of length 0")))
}

/// Reads each item of an iterable, which is called `name[index]` in a message.
pub(crate) fn each<'py, T>(
    given: &Any<'py>,
    name: impl Display,
    read: impl Fn(&Any<'py>, std::fmt::Arguments<'_>) -> PyResult<T>,
) -> PyResult<Vec<T>> {
    let mistyped = |_| PyTypeError::new_err(format!("`{name}` needs a sequence, not {given:?}"));
    let items = given.try_iter().map_err(mistyped)?.enumerate();
    items.map(|(index, item)| read(&item?, format_args!("{name}[{index}]"))).collect()
}

pub(crate) fn vectors(given: &Any<'_>, name: &str) -> PyResult<Vec<Vec3>> {
    each(given, name, |item, name| vector(item, name))
}

pub(crate) fn index(given: &Any<'_>, name: impl Display, count: usize) -> PyResult<usize> {
    let index: i64 = given.extract()?;
    let within = usize::try_from(index).ok().filter(|&index| index < count);
    within.ok_or_else(|| invalid(format!("`{name}` is {index}, but there are {count}")))
}

pub(crate) fn triangles(given: &Any<'_>, point_count: usize) -> PyResult<Vec<[u32; 3]>> {
    each(given, "triangles", |triangle, name| {
        let corners = each(triangle, name, |at, name| Ok(index(at, name, point_count)? as u32))?;
        corners.try_into().map_err(|_| invalid(format!("`{name}` needs 3 indices")))
    })
}

pub(crate) fn matrix(given: &Any<'_>, name: impl Display) -> PyResult<DMat4> {
    let rows = each(given, &name, |row, name| doubles::<4>(row, &name))?;
    let rows =
        rows.try_into().map_err(|_| invalid(format!("`{name}` needs 4 rows of 4 numbers")))?;
    Ok(DMat4::from_cols_array_2d(&rows).transpose())
}

/// A matrix whose last row is 0, 0, 0, 1. One that was not transposed is the usual mistake.
pub(crate) fn affine(given: &Any<'_>, name: impl Display) -> PyResult<DMat4> {
    let matrix = matrix(given, &name)?;
    if !matrix.row(3).abs_diff_eq(DVec4::W, 1e-4) {
        let cause = "must end in the row 0, 0, 0, 1; its translation goes in the last column";
        return Err(invalid(format!("`{name}` {cause}")));
    }
    Ok(matrix)
}

pub(crate) fn rows(matrix: impl Into<Affine3A>) -> MatrixRows {
    let matrix = Mat4::from(matrix.into());
    [0, 1, 2, 3].map(|row| Quadruple::from(matrix.row(row))).into()
}

pub(crate) fn finite(number: f32, name: &str) -> PyResult<f32> {
    let error = || invalid(format!("`{name}` must be finite, not {number}"));
    Some(number).filter(|number| number.is_finite()).ok_or_else(error)
}

pub(crate) fn from_json<T: DeserializeOwned>(text: &str) -> PyResult<T> {
    // The place is in a text that the caller never saw.
    serde_json::from_str(text).map_err(|error| {
        let message = error.to_string();
        invalid(message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause))
    })
}

pub(crate) fn to_json(value: &impl Serialize) -> PyResult<String> {
    serde_json::to_string(value).map_err(invalid)
}

/// What files call a variant of an enum.
pub(crate) fn word(value: impl Serialize) -> PyResult<String> {
    from_json(&to_json(&value)?)
}

pub(crate) fn from_word<T: DeserializeOwned>(word: &str) -> PyResult<T> {
    from_json(&to_json(&word)?)
}

pub(crate) fn choose<T: Copy>(name: &str, given: &str, choices: &[(&str, T)]) -> PyResult<T> {
    let chosen = choices.iter().find(|(word, _)| *word == given);
    chosen.map(|(_, value)| *value).ok_or_else(|| {
        let words: Vec<&str> = choices.iter().map(|(word, _)| *word).collect();
        invalid(format!("`{name}` is {given:?}, but must be one of {}", words.join(", ")))
    })
}
