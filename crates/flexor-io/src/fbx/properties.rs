//! Custom properties, as glTF's `extras`.

use serde_json::{Map, Value};
use ufbx::{PropFlags, PropType};

/// The properties that a user added to these elements, by name, or null if there are none.
pub(super) fn extras<'a>(elements: impl IntoIterator<Item = &'a ufbx::Element>) -> Value {
    let all = elements.into_iter().flat_map(|element| element.props.props.iter());
    let custom = all.filter(|property| property.flags.has_any(PropFlags::USER_DEFINED));
    let extras: Map<String, Value> =
        custom.filter_map(|property| Some((property.name.to_string(), value(property)?))).collect();
    if extras.is_empty() { Value::Null } else { extras.into() }
}

fn value(property: &ufbx::Prop) -> Option<Value> {
    let ufbx::Vec4 { x, y, z, w } = property.value_vec4;
    Some(match property.type_ {
        PropType::Boolean => (property.value_int != 0).into(),
        PropType::Integer => property.value_int.into(),
        PropType::Number | PropType::Distance => x.into(),
        PropType::Vector
        | PropType::Color
        | PropType::Translation
        | PropType::Rotation
        | PropType::Scaling => vec![x, y, z].into(),
        PropType::ColorWithAlpha => vec![x, y, z, w].into(),
        PropType::String | PropType::DateTime => (*property.value_str).into(),
        PropType::Compound | PropType::Reference | PropType::Blob => return None,
        PropType::Unknown if property.flags.has_any(PropFlags::VALUE_REAL) => x.into(),
        PropType::Unknown => (*property.value_str).into(),
    })
}
