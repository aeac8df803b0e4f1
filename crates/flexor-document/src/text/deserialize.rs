//! Lets any `Deserialize` type be read from a [`Node`], with its leniency and its errors.

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, IntoDeserializer, Visitor};

use super::names::{did_you_mean, keyword};
use super::{Node, Value};
use crate::Error;

impl de::Error for Error {
    fn custom<T: std::fmt::Display>(message: T) -> Self {
        Self::new(message)
    }
}

impl IntoDeserializer<'_, Error> for Node {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl Node {
    fn float<T: std::str::FromStr + Into<f64> + Copy>(&self) -> Result<T, Error> {
        let Value::Number(digits) = &self.value else { return Err(self.mismatch("a number")) };
        let finite = digits.parse::<T>().ok().filter(|&number| number.into().is_finite());
        finite.ok_or_else(|| self.mismatch("a finite number"))
    }

    /// A whole number from 0 to `max`, which may be written as `24.0`.
    pub(crate) fn whole(&self, max: u32) -> Result<u32, Error> {
        let fits = |number: &f64| number.fract() == 0.0 && (0.0..=max.into()).contains(number);
        let number = self.float::<f64>().ok().filter(fits).map(|number| number as u32);
        number.ok_or_else(|| self.mismatch(&format!("a whole number from 0 to {max}")))
    }

    fn variant(&self, typed: &str, variants: &[&'static str]) -> Result<&'static str, Error> {
        keyword(typed, variants).ok_or_else(|| {
            let nearest = did_you_mean(typed, variants.iter().copied());
            self.error(format!("is one of {}, not {typed:?}{nearest}", variants.join(", ")))
        })
    }
}

fn map<'de>(
    entries: Vec<Node>,
) -> MapDeserializer<'de, impl Iterator<Item = (String, Node)>, Error> {
    MapDeserializer::new(entries.into_iter().map(|entry| (entry.name.clone(), entry)))
}

impl<'de> de::Deserializer<'de> for Node {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let result: Result<_, Error> = match self.value {
            Value::Number(ref digits) => match digits.parse() {
                Ok(whole) => visitor.visit_i64(whole),
                Err(_) => visitor.visit_f64(self.float()?),
            },
            Value::Text(text) => visitor.visit_string(text),
            Value::Flag(flag) => visitor.visit_bool(flag),
            Value::List { items, .. } => {
                SeqDeserializer::new(items.into_iter()).deserialize_any(visitor)
            }
            Value::Table(entries) => visitor.visit_map(map(entries)),
        };
        result.map_err(|error| error.at_line(self.line))
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.value {
            Value::Flag(flag) => visitor.visit_bool(flag),
            _ => Err(self.mismatch("true or false")),
        }
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_f32(self.float()?)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_f64(self.float()?)
    }

    fn deserialize_u32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_u32(self.whole(u32::MAX)?)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.value {
            Value::Text(_) => self.deserialize_any(visitor),
            _ => Err(self.mismatch("text in quotes")),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let line = self.line;
        visitor.visit_some(self).map_err(|error| error.at_line(line))
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.value {
            Value::List { .. } => self.deserialize_any(visitor),
            _ => Err(self.mismatch("a list in [ ]")),
        }
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Error> {
        match &self.value {
            Value::List { items, .. } if items.len() == len => self.deserialize_any(visitor),
            Value::List { items, hint } => {
                Err(self.error(format!("needs {len} numbers, but has {}{hint}", items.len())))
            }
            _ => Err(self.mismatch(&format!("a list of {len} numbers in [ ]"))),
        }
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.deserialize_tuple(len, visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_map(map(self.entries()?))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        keys: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let table = self.fields(keys)?;
        visitor.visit_map(map(table.fields)).map_err(|error| error.at_line(table.line))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        match &self.value {
            Value::Text(typed) => {
                visitor.visit_enum(self.variant(typed, variants)?.into_deserializer())
            }
            _ => Err(self.mismatch(&format!("one of {}, in quotes", variants.join(", ")))),
        }
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 i128 u8 u16 u64 u128 char str bytes byte_buf unit unit_struct identifier
        ignored_any
    }
}
