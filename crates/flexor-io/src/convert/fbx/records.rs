//! An FBX file as a tree of records, and that as bytes.

use std::io::Cursor;
use std::rc::Rc;
use std::sync::Arc;

use fbxcel::low::FbxVersion;
use fbxcel::writer::v7400::binary::{self, FbxFooter, Writer};
use flexor::glam::{DAffine3, DMat4, DVec3};

use crate::error::{Error, ErrorKind, Result};

/// Autodesk's reader checks a file's time, its identifier and its footer against one another, by a rule
/// that is not published. These three are known to agree. A fixed time also makes outputs repeatable.
pub(super) const CREATION_TIME: &str = "1970-01-01 10:00:00:000";
pub(super) const FILE_ID: [u8; 16] = 0x28b3_2aeb_b624_ccc2_bfc8_b02a_a92b_fcf1_u128.to_be_bytes();
const FOOTER_ID: [u8; 16] = 0xfabc_ab09_d0c8_d466_b176_fb83_1cf7_267e_u128.to_be_bytes();

/// One of the values that follow a record's name. Readers insist on the types.
#[derive(Clone, Debug)]
pub(super) enum Field {
    Bool(bool),
    I32(i32),
    I64(i64),
    F64(f64),
    Text(String),
    Bytes(Arc<[u8]>),
    I32s(Vec<i32>),
    /// Key times, which a node's curves share.
    I64s(Rc<[i64]>),
    F32s(Vec<f32>),
    F64s(Vec<f64>),
}

macro_rules! field_from {
    ($($type:ty => $variant:ident),*) => {$(
        impl From<$type> for Field {
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}
field_from!(
    bool => Bool, i32 => I32, i64 => I64, f64 => F64, &str => Text, Arc<[u8]> => Bytes,
    Vec<i32> => I32s, Rc<[i64]> => I64s, Vec<f32> => F32s, Vec<f64> => F64s
);

impl From<DAffine3> for Field {
    fn from(matrix: DAffine3) -> Self {
        Self::F64s(DMat4::from(matrix).to_cols_array().to_vec())
    }
}

#[derive(Clone, Debug)]
pub(super) struct Record {
    name: &'static str,
    fields: Vec<Field>,
    children: Vec<Record>,
}

impl Record {
    pub(super) fn new(name: &'static str, fields: impl Into<Vec<Field>>) -> Self {
        Self { name, fields: fields.into(), children: Vec::new() }
    }

    /// A record of one value.
    pub(super) fn of(name: &'static str, value: impl Into<Field>) -> Self {
        Self::new(name, [value.into()])
    }

    /// A record that only holds others.
    pub(super) fn group(name: &'static str, children: impl Into<Vec<Self>>) -> Self {
        Self::new(name, []).with(children)
    }

    pub(super) fn with(mut self, children: impl Into<Vec<Self>>) -> Self {
        self.children.extend(children.into());
        self
    }

    pub(super) fn name(&self) -> &'static str {
        self.name
    }

    fn write(&self, writer: &mut Writer<Cursor<Vec<u8>>>) -> binary::Result<()> {
        let mut out = writer.new_node(self.name)?;
        for field in &self.fields {
            match field {
                Field::Bool(value) => out.append_bool(*value),
                Field::I32(value) => out.append_i32(*value),
                Field::I64(value) => out.append_i64(*value),
                Field::F64(value) => out.append_f64(*value),
                Field::Text(text) => out.append_string_direct(text),
                Field::Bytes(bytes) => out.append_binary_direct(bytes),
                Field::I32s(all) => out.append_arr_i32_from_iter(None, all.iter().copied()),
                Field::I64s(all) => out.append_arr_i64_from_iter(None, all.iter().copied()),
                Field::F32s(all) => out.append_arr_f32_from_iter(None, all.iter().copied()),
                Field::F64s(all) => out.append_arr_f64_from_iter(None, all.iter().copied()),
            }?;
        }
        self.children.iter().try_for_each(|child| child.write(writer))?;
        writer.close_node()
    }
}

/// The typed settings of an object. Each is a name, two words for its type, flags, and a value.
#[derive(Debug, Default)]
pub(super) struct Properties(Vec<Record>);

impl Properties {
    /// The flag `A` says that it can be animated, and `U` that it is the user's own.
    pub(super) fn with(mut self, name: &str, kind: [&str; 3], values: &[Field]) -> Self {
        let words = [name].into_iter().chain(kind).map(Field::from);
        self.0.push(Record::new("P", words.chain(values.iter().cloned()).collect::<Vec<_>>()));
        self
    }

    pub(super) fn vector(self, name: &str, kind: [&str; 3], value: DVec3) -> Self {
        self.with(name, kind, &value.to_array().map(Field::from))
    }

    pub(super) fn color(self, name: &str, value: DVec3) -> Self {
        self.vector(name, ["Color", "", "A"], value)
    }

    /// One that can be animated.
    pub(super) fn number(self, name: &str, value: f64) -> Self {
        self.with(name, ["Number", "", "A"], &[value.into()])
    }

    pub(super) fn double(self, name: &str, value: f64) -> Self {
        self.with(name, ["double", "Number", ""], &[value.into()])
    }

    pub(super) fn integer(self, name: &str, value: i32) -> Self {
        self.with(name, ["int", "Integer", ""], &[value.into()])
    }

    pub(super) fn choice(self, name: &str, value: i32) -> Self {
        self.with(name, ["enum", "", ""], &[value.into()])
    }

    pub(super) fn switch(self, name: &str, value: bool) -> Self {
        self.with(name, ["bool", "", ""], &[i32::from(value).into()])
    }

    pub(super) fn text(self, name: &str, value: &str) -> Self {
        self.with(name, ["KString", "", ""], &[value.into()])
    }

    pub(super) fn time(self, name: &str, ticks: i64) -> Self {
        self.with(name, ["KTime", "Time", ""], &[ticks.into()])
    }

    pub(super) fn record(self) -> Record {
        Record::group("Properties70", self.0)
    }
}

/// What names an object in a connection.
pub(super) type Id = i64;
/// The scene itself, which the top nodes hang from.
pub(super) const SCENE: Id = 0;
/// Lower numbers are left alone, since some readers use them.
const FIRST_ID: Id = 1_000_000;

/// A file's objects, and how they are joined. Each connection leads from a part to what has it.
#[derive(Debug, Default)]
pub(super) struct Objects {
    pub(super) records: Vec<Record>,
    pub(super) connections: Vec<Record>,
}

impl Objects {
    /// `kind` is the record's name, the object's class and its subclass.
    pub(super) fn add(
        &mut self,
        kind: [&'static str; 3],
        name: &str,
        children: impl Into<Vec<Record>>,
    ) -> Id {
        let [record, class, subclass] = kind;
        let id = FIRST_ID + self.records.len() as Id;
        // These two characters part a name from its class, so a name can hold neither.
        let label = format!("{}\0\u{1}{class}", name.replace(['\0', '\u{1}'], "_"));
        let fields = [id.into(), Field::Text(label), subclass.into()];
        self.records.push(Record::new(record, fields).with(children));
        id
    }

    pub(super) fn connect(&mut self, part: Id, owner: Id) {
        self.connections.push(Record::new("C", ["OO".into(), part.into(), owner.into()]));
    }

    pub(super) fn connect_to_property(&mut self, part: Id, owner: Id, property: &str) {
        let fields = ["OP".into(), part.into(), owner.into(), property.into()];
        self.connections.push(Record::new("C", fields));
    }
}

/// The records as binary FBX 7.4, which every program since 2014 reads.
pub(super) fn encode(records: &[Record]) -> Result<Vec<u8>> {
    let bytes = || {
        let mut writer = Writer::new(Cursor::new(Vec::new()), FbxVersion::V7_4)?;
        records.iter().try_for_each(|record| record.write(&mut writer))?;
        writer.finalize(&FbxFooter { unknown1: Some(&FOOTER_ID), ..FbxFooter::default() })
    };
    // Writing to memory can fail only by FBX's limit of 4 GiB.
    bytes().map(Cursor::into_inner).map_err(|error: binary::Error| {
        Error::new(ErrorKind::TooLarge, format!("would be too large for FBX: {error}"))
    })
}
