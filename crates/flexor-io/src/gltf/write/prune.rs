//! Dropping the accessors, buffer views and bytes that nothing in a file uses any more.

use std::ops::Range;

use flexor::sort::CompactSort;
use serde_json::Value;

use super::builder::Builder;
use crate::gltf::compression::{DRACO, MESHOPT};

/// Where accessors are named. `*` stands for every entry of a list or an object.
const ACCESSOR_USES: [&[&str]; 7] = [
    &["meshes", "*", "primitives", "*", "attributes", "*"],
    &["meshes", "*", "primitives", "*", "targets", "*", "*"],
    &["meshes", "*", "primitives", "*", "indices"],
    &["skins", "*", "inverseBindMatrices"],
    &["animations", "*", "samplers", "*", "input"],
    &["animations", "*", "samplers", "*", "output"],
    &["nodes", "*", "extensions", INSTANCING, "attributes", "*"],
];
/// Where buffer views are named.
const VIEW_USES: [&[&str]; 4] = [
    &["accessors", "*", "bufferView"],
    &["accessors", "*", "sparse", "*", "bufferView"],
    &["images", "*", "bufferView"],
    &["meshes", "*", "primitives", "*", "extensions", DRACO, "bufferView"],
];
const INSTANCING: &str = "EXT_mesh_gpu_instancing";
/// How the names start of the extensions that name no accessor or view, except as listed above.
const KNOWN_EXTENSIONS: [&str; 14] = [
    DRACO,
    INSTANCING,
    MESHOPT[0],
    MESHOPT[1],
    "EXT_texture_",
    "KHR_animation_pointer",
    "KHR_lights_punctual",
    "KHR_materials_",
    "KHR_mesh_quantization",
    "KHR_node_",
    "KHR_texture_",
    "KHR_xmp",
    "OMI_physics_",
    "VRM",
];

/// A file with an extension that is not known is left whole, since that may name any of its data.
pub(super) fn drop_unused_data(builder: &mut Builder) {
    let is_known = |name: &Value| {
        KNOWN_EXTENSIONS
            .iter()
            .any(|start| name.as_str().is_some_and(|name| name.starts_with(start)))
    };
    if builder.json["extensionsUsed"].as_array().into_iter().flatten().all(is_known) {
        keep_used(&mut builder.json, "accessors", &ACCESSOR_USES);
        keep_used(&mut builder.json, "bufferViews", &VIEW_USES);
        close_gaps(builder);
    }
}

/// Drops the entries of a list that none of `uses` names, and gives those the new indices.
fn keep_used(json: &mut Value, list: &str, uses: &[&[&str]]) {
    let mut is_used = vec![false; json[list].as_array().map_or(0, Vec::len)];
    for path in uses {
        visit(json, path, &mut |index| {
            if let Some(flag) = as_index(index).and_then(|index| is_used.get_mut(index)) {
                *flag = true;
            }
        });
    }
    let mut new_indices = Vec::with_capacity(is_used.len());
    let mut kept = 0_usize;
    for &flag in &is_used {
        new_indices.push(kept);
        kept += usize::from(flag);
    }
    for path in uses {
        visit(json, path, &mut |index| {
            if let Some(&new) = as_index(index).and_then(|old| new_indices.get(old)) {
                *index = new.into();
            }
        });
    }
    if let Some(Value::Array(entries)) = json.get_mut(list) {
        let mut flags = is_used.into_iter();
        entries.retain(|_| flags.next() == Some(true));
    }
}

/// Moves the bytes that views cover to the start of the buffer, and drops the others.
fn close_gaps(builder: &mut Builder) {
    let mut covered = Vec::new();
    visit_ranges(&mut builder.json, &mut |_, range| covered.push(range));
    covered.order_by_key(|range| range.start);
    // Each run of bytes that is kept, with its new start. Both starts are multiples of 4, which keeps
    // every accessor aligned.
    let mut runs: Vec<(Range<usize>, usize)> = Vec::new();
    for range in covered {
        let end = range.end.min(builder.binary.len());
        let start = range.start.min(end) / 4 * 4;
        match runs.last_mut() {
            Some((last, _)) if start <= last.end => last.end = last.end.max(end),
            Some((last, new_start)) => {
                let next = (*new_start + last.len()).next_multiple_of(4);
                runs.push((start..end, next));
            }
            None => runs.push((start..end, 0)),
        }
    }
    let mut length = 0;
    for (run, new_start) in &runs {
        builder.binary.copy_within(run.clone(), *new_start);
        length = new_start + run.len();
    }
    builder.binary.truncate(length);
    visit_ranges(&mut builder.json, &mut |place, range| {
        let after = runs.partition_point(|(run, _)| run.start <= range.start);
        if let Some((run, new_start)) = runs[..after].last() {
            place["byteOffset"] = (range.start - run.start + new_start).into();
        }
    });
}

/// Calls `act` on each view, and each compressed view's source, that lies in buffer 0.
fn visit_ranges(json: &mut Value, act: &mut dyn FnMut(&mut Value, Range<usize>)) {
    let mut in_buffer_0 = |place: &mut Value| {
        if as_index(&place["buffer"]) == Some(0) {
            let start = as_index(&place["byteOffset"]).unwrap_or(0);
            let length = as_index(&place["byteLength"]).unwrap_or(0);
            act(place, start..start.saturating_add(length));
        }
    };
    visit(json, &["bufferViews", "*"], &mut in_buffer_0);
    for name in MESHOPT {
        visit(json, &["bufferViews", "*", "extensions", name], &mut in_buffer_0);
    }
}

/// Calls `act` on every value that a path leads to.
fn visit(value: &mut Value, path: &[&str], act: &mut dyn FnMut(&mut Value)) {
    match (path, value) {
        ([], value) => act(value),
        (["*", rest @ ..], Value::Array(items)) => {
            items.iter_mut().for_each(|item| visit(item, rest, act));
        }
        (["*", rest @ ..], Value::Object(entries)) => {
            entries.values_mut().for_each(|entry| visit(entry, rest, act));
        }
        ([key, rest @ ..], value) => {
            value.get_mut(key).into_iter().for_each(|entry| visit(entry, rest, act));
        }
    }
}

/// Some writers give a whole number as `3.0`.
fn as_index(value: &Value) -> Option<usize> {
    value.as_f64().filter(|&number| number >= 0.0).map(|number| number as usize)
}
