//! An object's `extras` as its user properties.

use flexor::glam::DVec3;
use serde_json::Value;

use super::records::Properties;

/// How the names of FBX's own properties start, among those that place, show or colour an object. A
/// user property of such a name would take the place of FBX's.
const RESERVED: [&str; 22] = [
    "Lcl ",
    "Lcl_",
    "PreRotation",
    "PostRotation",
    "RotationOrder",
    "RotationActive",
    "RotationOffset",
    "RotationPivot",
    "ScalingOffset",
    "ScalingPivot",
    "Geometric",
    "InheritType",
    "LookAtProperty",
    "DefaultAttributeIndex",
    "Visibility",
    "ShadingModel",
    "DiffuseColor",
    "EmissiveColor",
    "Transparen",
    "Opacity",
    "LocalStart",
    "LocalStop",
];

/// Switches, numbers, text and lists of three numbers keep their types. Anything else is JSON text.
pub(super) fn with_extras(mut properties: Properties, owner: &Value) -> Properties {
    let whole = [("extras".to_owned(), owner["extras"].clone())];
    let entries: Vec<(&String, &Value)> = match &owner["extras"] {
        Value::Null => Vec::new(),
        Value::Object(all) => all.iter().collect(),
        _ => whole.iter().map(|(name, value)| (name, value)).collect(),
    };
    for (name, value) in entries {
        let is_reserved = name.is_empty() || RESERVED.iter().any(|start| name.starts_with(start));
        let name = format!("{}{}", if is_reserved { "user_" } else { "" }, name.replace('\0', "_"));
        let whole_number = value.as_i64().and_then(|number| i32::try_from(number).ok());
        let vector = serde_json::from_value::<[f64; 3]>(value.clone()).ok();
        properties = if let Value::Bool(is_on) = value {
            properties.with(&name, ["Bool", "", "A+U"], &[i32::from(*is_on).into()])
        } else if let Some(number) = whole_number {
            properties.with(&name, ["int", "Integer", "A+U"], &[number.into()])
        } else if let Some(number) = value.as_f64() {
            properties.with(&name, ["Number", "", "A+U"], &[number.into()])
        } else if let Some(vector) = vector {
            properties.vector(&name, ["Vector", "", "A+U"], DVec3::from(vector))
        } else {
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            properties.with(&name, ["KString", "", "U"], &[text.as_str().into()])
        };
    }
    properties
}
