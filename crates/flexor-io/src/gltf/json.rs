//! Checked reading of JSON, with errors that give the path to the value.

use std::fmt::Display;

use serde_json::Value;

use crate::error::{Error, Result};
use crate::message::excerpt;

/// A JSON value and where it is. One that is absent is null.
#[derive(Clone, Debug)]
pub(crate) struct Json<'a> {
    pub(crate) value: &'a Value,
    pub(crate) place: String,
}

impl<'a> Json<'a> {
    pub(crate) fn root(value: &'a Value) -> Self {
        Self { value, place: String::new() }
    }

    pub(crate) fn get(&self, key: &str) -> Self {
        let dot = if self.place.is_empty() { "" } else { "." };
        // This is a fifth of the time to read a file of many clips, if `concat` does it.
        let place = String::with_capacity(self.place.len() + 1 + key.len());
        Self { value: &self.value[key], place: place + &self.place + dot + key }
    }

    pub(crate) fn item(&self, index: usize) -> Self {
        Self { value: &self.value[index], place: format!("{}[{index}]", self.place) }
    }

    pub(crate) fn extension(&self, name: &str) -> Self {
        self.get("extensions").get(name)
    }

    pub(crate) fn present(self) -> Option<Self> {
        (!self.value.is_null()).then_some(self)
    }

    /// How many items a list has.
    pub(crate) fn len(&self) -> usize {
        self.value.as_array().map_or(0, Vec::len)
    }

    pub(crate) fn fault(&self, cause: impl Display) -> Error {
        Error::invalid(cause).at(&self.place)
    }

    fn expected(&self, what: &str) -> Error {
        match self.value {
            Value::Null => self.fault(format!("should be {what}, but is missing or null")),
            other => self.fault(format!("should be {what}, not {}", excerpt(&other.to_string()))),
        }
    }

    /// The items of a list. An absent list has none.
    pub(crate) fn items(&self) -> Result<impl Iterator<Item = Self> + use<'a>> {
        if !self.value.is_null() && !self.value.is_array() {
            return Err(self.expected("a list"));
        }
        let list = self.clone();
        Ok((0..self.len()).map(move |index| list.item(index)))
    }

    /// The items of a list of objects.
    pub(crate) fn objects(&self) -> Result<impl Iterator<Item = Self> + use<'a>> {
        let other = self.value.as_array().and_then(|list| list.iter().position(|v| !v.is_object()));
        other.map_or_else(|| self.items(), |index| Err(self.item(index).expected("an object")))
    }

    /// The text, or none if this is anything else.
    pub(crate) fn text(&self) -> &'a str {
        self.value.as_str().unwrap_or("")
    }

    /// A count or offset. Some exporters write `3.0` for 3.
    pub(crate) fn count(&self) -> Result<usize> {
        let whole = |number: &f64| number.fract() == 0.0 && *number >= 0.0;
        let count = self.value.as_f64().filter(whole).map(|number| number as usize);
        count.ok_or_else(|| self.expected("a whole number, 0 or more"))
    }

    pub(crate) fn count_or(&self, default: usize) -> Result<usize> {
        if self.value.is_null() { Ok(default) } else { self.count() }
    }

    /// An index into a list.
    pub(crate) fn index(&self, list: &Json<'_>) -> Result<usize> {
        let (index, length) = (self.count()?, list.len());
        if index < length {
            return Ok(index);
        }
        Err(self.fault(format!("index {index} is out of range: `{}` has {length}", list.place)))
    }

    pub(crate) fn optional_index(&self, list: &Json<'_>) -> Result<Option<usize>> {
        if self.value.is_null() { Ok(None) } else { self.index(list).map(Some) }
    }

    /// The item of a list that this index names.
    pub(crate) fn follow<'b>(&self, list: &Json<'b>) -> Result<Json<'b>> {
        Ok(list.item(self.index(list)?))
    }

    pub(crate) fn number(&self) -> Result<f32> {
        match self.value.as_f64().map(|number| number as f32) {
            Some(number) if number.is_finite() => Ok(number),
            Some(_) => Err(self.fault(format!("{} is not finite as a 32-bit number", self.value))),
            None if self.value.is_null() => Err(self.fault("is null (NaN), not a finite number")),
            None => Err(self.expected("a finite number")),
        }
    }

    pub(crate) fn number_or(&self, default: f32) -> Result<f32> {
        if self.value.is_null() { Ok(default) } else { self.number() }
    }

    pub(crate) fn numbers_or<const N: usize>(&self, default: [f32; N]) -> Result<[f32; N]> {
        let mut numbers = default;
        if self.value.is_null() {
            return Ok(numbers);
        }
        if self.len() != N {
            let hint =
                if self.len() > N { " (a decimal comma splits a number in two)" } else { "" };
            return Err(self.expected(&format!("a list of {N} numbers{hint}")));
        }
        for (index, number) in numbers.iter_mut().enumerate() {
            *number = self.item(index).number()?;
        }
        Ok(numbers)
    }

    /// Its place, with its name if it has one, as in ``meshes[2] `Hair` ``.
    pub(crate) fn label(&self) -> String {
        match self.get("name").text() {
            "" => self.place.clone(),
            name => format!("{} `{}`", self.place, excerpt(name)),
        }
    }
}

/// Parses a glTF document's JSON.
pub(crate) fn parse(text: &str) -> Result<Value> {
    serde_json::from_str(text).map_err(|error| {
        let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or("").as_bytes();
        let rest = line.get(error.column().saturating_sub(2)..).unwrap_or_default();
        let near = String::from_utf8_lossy(&rest[..rest.len().min(4)]).to_lowercase();
        Error::invalid(if error.is_eof() {
            format!("is cut off: {error}")
        } else if near.contains("nan") || near.contains("inf") {
            let (line, column) = (error.line(), error.column());
            format!(
                "has a number that is not finite (NaN or infinity) at line {line} column {column}"
            )
        } else {
            format!("is not valid JSON: {error}")
        })
    })
}

/// An index that need not be there. Some VRM exporters write -1 for one that names nothing.
pub(crate) fn index(value: &Value) -> Option<usize> {
    value.as_f64().filter(|number| *number >= 0.0).map(|number| number as usize)
}
