//! How types and functions are written in the header.

use std::ffi::c_void;

use super::{Array, Bone, Bool, Borrowed, Kind, Matrix, Quat, Ref, Seconds, Text, Vec3, Weight};

const COLUMNS: usize = 100;

pub(crate) trait CType {
    fn name() -> String;

    /// Empty for a type that C or the header's opening defines.
    fn definition() -> String {
        String::new()
    }
}

c_name!(c_void, "void");
c_name!(u16, "uint16_t");
c_name!(u32, "uint32_t");
c_name!(usize, "size_t");
c_name!(f32, "float");
c_name!(Weight, "float");
c_name!(Seconds, "float");
c_name!(Bool, "FlexorBool");
c_name!(Bone, "FlexorBone");
c_name!(Vec3, "FlexorVec3");
c_name!(Quat, "FlexorQuat");
c_name!(Matrix, "FlexorMatrix");
c_name!(Text, "const char *");
c_name!(Borrowed, "void *");
c_name!(u8, "uint8_t");

impl<T: CType> CType for *const T {
    fn name() -> String {
        match T::name() {
            name if name.ends_with('*') => format!("{name}const *"),
            name => format!("const {name} *"),
        }
    }
}

impl<T: CType> CType for *mut T {
    fn name() -> String {
        declaration::<T>("*")
    }
}

impl<T: CType> CType for Array<T> {
    fn name() -> String {
        <*const T>::name()
    }
}

impl<T: Kind> CType for Ref<T> {
    fn name() -> String {
        format!("const {} *", T::NAME)
    }
}

pub(crate) fn declaration<T: CType>(name: &str) -> String {
    let kind = T::name();
    if kind.ends_with('*') { format!("{kind}{name}") } else { format!("{kind} {name}") }
}

/// Joins words into lines that start with `first`, and then with `later`.
fn wrap(first: &str, later: &str, words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut text = String::new();
    let mut line = first.to_owned();
    for (index, word) in words.into_iter().enumerate() {
        let word = word.as_ref();
        if line.chars().count() + 1 + word.chars().count() > COLUMNS {
            text += &(std::mem::replace(&mut line, later.to_owned()) + "\n");
        } else if index > 0 {
            line.push(' ');
        }
        line += word;
    }
    text + &line + "\n"
}

fn comment(indent: &str, doc: &[&str]) -> String {
    let mut words: Vec<_> = doc.iter().flat_map(|line| line.split_whitespace()).collect();
    let Some(last) = words.pop().map(|word| format!("{word} */")) else { return String::new() };
    words.push(&last);
    wrap(&format!("{indent}/** "), &format!("{indent} *  "), words)
}

fn prototype(name: &str, parameters: &[String]) -> String {
    let ended = parameters.iter().enumerate().map(|(index, parameter)| {
        format!("{parameter}{}", if index + 1 == parameters.len() { ");" } else { "," })
    });
    wrap(&format!("FlexorStatus {name}("), "    ", ended)
}

pub(crate) fn function(doc: &[&str], name: &str, parameters: &[String]) -> String {
    format!("{}{}\n", comment("", doc), prototype(name, parameters))
}

pub(crate) fn field<T: CType>(doc: &[&str], name: &str) -> String {
    format!("{}    {};\n", comment("    ", doc), declaration::<T>(name))
}

pub(crate) fn fixed<T: CType>(doc: &[&str], fields: &[String]) -> String {
    let name = T::name();
    format!("{}typedef struct {name} {{\n{}}} {name};\n\n", comment("", doc), fields.concat())
}

pub(crate) fn growable<T: CType>(doc: &[&str], stem: &str, fields: &[String]) -> String {
    let name = T::name();
    let definition = fixed::<T>(doc, &[&[field::<u32>(&[], "size")], fields].concat());
    let parameters = [declaration::<*mut T>("value"), "size_t size".to_owned()];
    let init = prototype(&format!("flexor_{stem}_init"), &parameters);
    let defaults =
        [format!("{name},"), format!("flexor_{stem}_defaults,"), format!("flexor_{stem}_init)")];
    format!("{}\n{init}{}\n", definition.trim_end(), wrap("FLEXOR_DEFAULTS(", "    ", defaults))
}

pub(crate) fn enumeration<T: CType>(
    doc: &[&str],
    prefix: &str,
    values: &[(&[&str], &str, i32)],
) -> String {
    let value = |(doc, name, number): &(&[&str], &str, i32)| {
        format!("{}#define FLEXOR_{prefix}_{name} {number}\n", comment("", doc))
    };
    let values: String = values.iter().map(value).collect();
    format!("{}typedef int32_t {};\n{values}\n", comment("", doc), T::name())
}

pub(crate) fn handle<T: CType>(doc: &[&str], stem: &str) -> String {
    let name = T::name();
    let free = prototype(&format!("flexor_{stem}_free"), &[declaration::<*mut T>("handle")]);
    format!("{}typedef struct {name} {name};\n{free}\n", comment("", doc))
}
