//! How plain values are written as bytes, and read back from bytes that cannot be trusted.

use glam::{Affine3A, Quat, Vec3};

use crate::{Bone, Curve, Interpolation, Keyable};

/// Why some bytes are not the value that was expected. It completes "the pack is damaged in its …:".
pub(super) struct Damage(pub(super) String);

impl Damage {
    pub(super) fn unknown(what: &str, code: u8) -> Self {
        Self(format!("{code} is no kind of {what}"))
    }
}

impl From<crate::Error> for Damage {
    fn from(error: crate::Error) -> Self {
        Self(error.to_string())
    }
}

/// The bytes that are still to be read.
pub(super) struct Reader<'a>(pub(super) &'a [u8]);

impl<'a> Reader<'a> {
    pub(super) fn read<T: Stored>(&mut self) -> Result<T, Damage> {
        T::read(self)
    }

    /// A count, and then that many bytes.
    pub(super) fn bytes(&mut self) -> Result<&'a [u8], Damage> {
        let count = self.read()?;
        let (bytes, rest) = self.0.split_at_checked(count).ok_or_else(past_the_end)?;
        self.0 = rest;
        Ok(bytes)
    }

    fn chunk<const N: usize>(&mut self) -> Result<[u8; N], Damage> {
        let (chunk, rest) = self.0.split_first_chunk().ok_or_else(past_the_end)?;
        self.0 = rest;
        Ok(*chunk)
    }
}

fn past_the_end() -> Damage {
    Damage("a value runs past the end".to_owned())
}

/// A value that has a place in a pack. Each takes at least one byte.
pub(super) trait Stored: Sized {
    fn write(&self, bytes: &mut Vec<u8>);
    fn read(reader: &mut Reader<'_>) -> Result<Self, Damage>;
}

/// A count, and then the items.
pub(super) fn write_list<T: Stored>(items: &[T], bytes: &mut Vec<u8>) {
    items.len().write(bytes);
    items.iter().for_each(|item| item.write(bytes));
}

/// Stores a struct as these fields, in this order.
macro_rules! stored_struct {
    ($name:ident { $($field:ident),+ }) => {
        impl Stored for $name {
            fn write(&self, bytes: &mut Vec<u8>) {
                $(self.$field.write(bytes);)+
            }

            fn read(reader: &mut Reader<'_>) -> Result<Self, Damage> {
                Ok(Self { $($field: reader.read()?),+ })
            }
        }
    };
}

/// Stores an enum as one byte for its variant, and then that variant's fields.
macro_rules! stored_enum {
    ($name:ident, $what:literal {
        $($code:literal => $variant:ident $({ $($field:ident),+ })? $(($value:ident))?),+
    }) => {
        impl Stored for $name {
            fn write(&self, bytes: &mut Vec<u8>) {
                match self {
                    $(Self::$variant $({ $($field),+ })? $(($value))? => {
                        bytes.push($code);
                        $($($field.write(bytes);)+)?
                        $($value.write(bytes);)?
                    })+
                }
            }

            fn read(reader: &mut Reader<'_>) -> Result<Self, Damage> {
                match reader.read()? {
                    $($code => {
                        $($(let $field = reader.read()?;)+)?
                        $(let $value = reader.read()?;)?
                        Ok(Self::$variant $({ $($field),+ })? $(($value))?)
                    })+
                    code => Err(Damage::unknown($what, code)),
                }
            }
        }
    };
}

/// Stores a value as the simpler one that it converts to and from.
macro_rules! stored_as {
    ($name:ty, $simpler:ty, $to:expr, $from:expr) => {
        impl Stored for $name {
            fn write(&self, bytes: &mut Vec<u8>) {
                <$simpler>::write(&$to(self), bytes);
            }

            fn read(reader: &mut Reader<'_>) -> Result<Self, Damage> {
                reader.read::<$simpler>().map($from)
            }
        }
    };
}

macro_rules! stored_integers {
    ($($name:ty),+) => {$(
        impl Stored for $name {
            fn write(&self, bytes: &mut Vec<u8>) {
                bytes.extend(self.to_le_bytes());
            }

            fn read(reader: &mut Reader<'_>) -> Result<Self, Damage> {
                reader.chunk().map(Self::from_le_bytes)
            }
        }
    )+};
}

pub(super) use {stored_enum, stored_struct};

stored_integers!(u8, u16, u32, u64);
stored_as!(usize, u32, |&index: &usize| index as u32, |index| index as usize);
stored_as!(Bone, usize, |bone: &Bone| bone.index(), Bone::new);
stored_as!(Vec3, [f32; 3], Vec3::to_array, Vec3::from_array);
stored_as!(Quat, [f32; 4], |rotation: &Quat| rotation.to_array(), Quat::from_array);
stored_as!(Affine3A, [f32; 12], Affine3A::to_cols_array, |all| Affine3A::from_cols_array(&all));
stored_enum!(Interpolation, "interpolation" { 0 => Step, 1 => Linear, 2 => Cubic });

impl Stored for f32 {
    fn write(&self, bytes: &mut Vec<u8>) {
        self.to_bits().write(bytes);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, Damage> {
        let number = Self::from_bits(reader.read()?);
        if number.is_finite() {
            Ok(number)
        } else {
            Err(Damage("a number is not finite".to_owned()))
        }
    }
}

impl Stored for bool {
    fn write(&self, bytes: &mut Vec<u8>) {
        bytes.push(u8::from(*self));
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, Damage> {
        match reader.read()? {
            0 => Ok(false),
            1 => Ok(true),
            code => Err(Damage::unknown("flag", code)),
        }
    }
}

impl Stored for String {
    fn write(&self, bytes: &mut Vec<u8>) {
        write_list(self.as_bytes(), bytes);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, Damage> {
        let text = str::from_utf8(reader.bytes()?);
        text.map(str::to_owned).map_err(|_| Damage("a name is not UTF-8".to_owned()))
    }
}

impl<T: Stored> Stored for Option<T> {
    fn write(&self, bytes: &mut Vec<u8>) {
        self.is_some().write(bytes);
        self.iter().for_each(|value| value.write(bytes));
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, Damage> {
        reader.read::<bool>()?.then(|| reader.read()).transpose()
    }
}

impl<T: Stored> Stored for Vec<T> {
    fn write(&self, bytes: &mut Vec<u8>) {
        write_list(self, bytes);
    }

    /// The list grows only as its items are read, so a false count allocates nothing.
    fn read(reader: &mut Reader<'_>) -> Result<Self, Damage> {
        (0..reader.read::<usize>()?).map(|_| reader.read()).collect()
    }
}

impl<T: Stored + Copy + Default, const N: usize> Stored for [T; N] {
    fn write(&self, bytes: &mut Vec<u8>) {
        self.iter().for_each(|item| item.write(bytes));
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, Damage> {
        let mut items = [T::default(); N];
        for item in &mut items {
            *item = reader.read()?;
        }
        Ok(items)
    }
}

impl<A: Stored, B: Stored> Stored for (A, B) {
    fn write(&self, bytes: &mut Vec<u8>) {
        self.0.write(bytes);
        self.1.write(bytes);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, Damage> {
        Ok((reader.read()?, reader.read()?))
    }
}

impl<T: Stored + Keyable> Stored for Curve<T> {
    fn write(&self, bytes: &mut Vec<u8>) {
        self.interpolation().write(bytes);
        write_list(self.times(), bytes);
        write_list(self.values(), bytes);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, Damage> {
        Ok(Self::new(reader.read()?, reader.read::<Vec<f32>>()?, reader.read()?)?)
    }
}
