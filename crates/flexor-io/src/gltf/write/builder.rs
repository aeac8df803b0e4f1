use flexor::Transform;
use serde_json::{Value, json};

use crate::gltf::accessor::{Component, TYPES};

/// What a buffer view holds, by glTF's code for it.
#[derive(Clone, Copy, Debug)]
pub(super) enum Usage {
    Vertices = 34962,
    Indices = 34963,
}

/// A document's JSON and its buffer 0, to which data is only ever added.
#[derive(Clone, Debug)]
pub(super) struct Builder {
    /// An object, whose `buffers` begins with an entry for `binary`.
    pub(super) json: Value,
    pub(super) binary: Vec<u8>,
}

impl Builder {
    /// Adds to one of the document's lists, and returns the index.
    pub(super) fn push(&mut self, list: &str, item: Value) -> usize {
        push(&mut self.json[list], item)
    }

    /// Adds a node below another, and returns its index. The name may be empty.
    pub(super) fn add_child(&mut self, parent: usize, name: &str, local: Transform) -> usize {
        let mut node = if name.is_empty() { json!({}) } else { json!({ "name": name }) };
        set_transform(&mut node, &local);
        let child = self.push("nodes", node);
        push(&mut self.json["nodes"][parent]["children"], child.into());
        child
    }

    /// Lists an extension as used, once.
    pub(super) fn declare_extension(&mut self, name: &str) {
        let used = &mut self.json["extensionsUsed"];
        if !used.as_array().is_some_and(|names| names.iter().any(|known| known == name)) {
            push(used, name.into());
        }
    }

    /// Pads the data so that any type can follow, and returns where that will begin.
    pub(super) fn align(&mut self) -> usize {
        self.binary.resize(self.binary.len().next_multiple_of(4), 0);
        self.binary.len()
    }

    /// Adds a buffer view of what `fill` appends.
    pub(super) fn view(&mut self, usage: Option<Usage>, fill: impl FnOnce(&mut Vec<u8>)) -> usize {
        let offset = self.align();
        fill(&mut self.binary);
        let length = self.binary.len() - offset;
        let mut view = json!({ "buffer": 0, "byteOffset": offset, "byteLength": length });
        if let Some(usage) = usage {
            view["target"] = (usage as u32).into();
        }
        self.push("bufferViews", view)
    }

    /// Adds an accessor of numbers that are given as their bytes, `width` to an element.
    pub(super) fn accessor<const SIZE: usize>(
        &mut self,
        (component, width): (Component, usize),
        usage: Option<Usage>,
        numbers: impl Iterator<Item = [u8; SIZE]>,
    ) -> usize {
        let start = self.align();
        let needed = SIZE * numbers.size_hint().0;
        if self.binary.capacity() - start < needed {
            // The data may be a gigabyte, so it grows by an eighth and does not double.
            self.binary.reserve_exact(needed.max(start / 8));
        }
        let view =
            self.view(usage, |binary| numbers.for_each(|bytes| binary.extend_from_slice(&bytes)));
        let kind = TYPES.iter().find(|kind| kind.1 == width).map(|kind| kind.0);
        let count = (self.binary.len() - start) / (SIZE * width);
        let accessor = json!({ "bufferView": view, "componentType": component as u32, "count": count, "type": kind });
        self.push("accessors", accessor)
    }

    pub(super) fn floats<const N: usize>(
        &mut self,
        usage: Option<Usage>,
        elements: impl IntoIterator<Item = [f32; N]>,
    ) -> usize {
        let numbers = elements.into_iter().flatten().map(f32::to_le_bytes);
        self.accessor((Component::F32, N), usage, numbers)
    }

    /// Gives an accessor the `min` and `max` that positions and key times must have.
    pub(super) fn set_bounds(&mut self, accessor: usize, min: &[f32], max: &[f32]) {
        let accessor = &mut self.json["accessors"][accessor];
        (accessor["min"], accessor["max"]) = (min.into(), max.into());
    }

    /// Adds key times, which must rise.
    pub(super) fn times(&mut self, times: &[f32]) -> usize {
        let accessor = self.floats(None, times.iter().map(|&time| [time]));
        self.set_bounds(
            accessor,
            &times[..times.len().min(1)],
            &times[times.len().saturating_sub(1)..],
        );
        accessor
    }

    /// The JSON as it is written.
    pub(super) fn finished_json(&self) -> Value {
        let mut json = self.json.clone();
        json["buffers"][0]["byteLength"] = self.binary.len().into();
        // glTF allows no empty buffer.
        if self.binary.is_empty() && json["buffers"][1].is_null() {
            remove(&mut json, "buffers");
        }
        json
    }
}

/// Adds to a list, which is made if it is absent, and returns the index.
pub(super) fn push(list: &mut Value, item: Value) -> usize {
    match list.as_array_mut() {
        Some(items) => {
            items.push(item);
            items.len() - 1
        }
        None => {
            *list = json!([item]);
            0
        }
    }
}

/// The object that these keys lead to. Whatever on the way is no object becomes an empty one.
pub(super) fn object_at<'a>(mut value: &'a mut Value, keys: &[&str]) -> &'a mut Value {
    for &key in keys {
        value = &mut value[key];
        if !value.is_object() {
            *value = json!({});
        }
    }
    value
}

/// Takes a key out of an object, leaving the others in their order.
pub(super) fn remove(object: &mut Value, key: &str) {
    if let Some(object) = object.as_object_mut() {
        object.shift_remove(key);
    }
}

/// Gives a node translation, rotation and scale, in place of a matrix or of those that it had.
pub(super) fn set_transform(node: &mut Value, transform: &Transform) {
    remove(node, "matrix");
    let mut set = |key: &str, numbers: &[f32], default: &[f32]| match numbers == default {
        true => remove(node, key),
        false => node[key] = numbers.into(),
    };
    set("translation", &transform.translation.to_array(), &[0.0; 3]);
    set(
        "rotation",
        &transform.rotation.to_array().map(|n| n.clamp(-1.0, 1.0)),
        &[0.0, 0.0, 0.0, 1.0],
    );
    set("scale", &transform.scale.to_array(), &[1.0; 3]);
}
