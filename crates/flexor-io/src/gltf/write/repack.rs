//! A source document as one file: its buffers joined into one, and its images taken in.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::builder::{Builder, Usage, remove};
use super::mesh::write_influences;
use crate::error::Result;
use crate::gltf::GltfDocument;
use crate::gltf::compression::{DRACO, MESHOPT};
use crate::gltf::json::Json;
use crate::picture;

pub(super) fn repack(document: &GltfDocument) -> Result<Builder> {
    let binary = Vec::with_capacity(document.buffer_bytes());
    let mut builder = Builder { json: document.json.clone(), binary };
    let places = join_buffers(&mut builder, document);
    let views = builder.json.get_mut("bufferViews").and_then(Value::as_array_mut);
    for view in views.into_iter().flatten() {
        relocate(view, &places)?;
        for name in MESHOPT {
            let compressed = view.get_mut("extensions").and_then(|all| all.get_mut(name));
            compressed.filter(|c| c.is_object()).map_or(Ok(()), |c| relocate(c, &places))?;
        }
    }
    embed_images(&mut builder, document);
    write_mended_weights(&mut builder, document);
    Ok(builder)
}

fn write_mended_weights(builder: &mut Builder, document: &GltfDocument) {
    for (&(mesh, primitive), influences) in &document.mended {
        let old = &document.json["meshes"][mesh]["primitives"][primitive]["attributes"];
        let mut attributes = old.clone();
        let mut replaced = Vec::new();
        for set in 0..influences.per_vertex() / 4 {
            replaced.extend(old[format!("WEIGHTS_{set}")].as_u64());
            remove(&mut attributes, &format!("JOINTS_{set}"));
            remove(&mut attributes, &format!("WEIGHTS_{set}"));
        }
        write_influences(builder, &mut attributes, influences, 0);
        let primitive = &mut builder.json["meshes"][mesh]["primitives"][primitive];
        primitive["attributes"] = attributes;
        // Draco's own weights would prevail over the mended ones.
        let compressed = primitive.pointer_mut(&format!("/extensions/{DRACO}/attributes"));
        if let Some(Value::Object(ids)) = compressed {
            ids.retain(|name, _| !name.starts_with("JOINTS_") && !name.starts_with("WEIGHTS_"));
        }

        // glTF allows no NaN even in an accessor that nothing uses, so the old ones get sound numbers.
        for (set, accessor) in replaced.into_iter().enumerate() {
            let four = |(_, weights): (&[u16], &[f32])| [0, 1, 2, 3].map(|n| weights[4 * set + n]);
            builder.floats(Some(Usage::Vertices), influences.vertices().map(four));
            if let Some(accessors) = builder.json["accessors"].as_array_mut() {
                accessors.swap_remove(accessor as usize);
            }
        }
    }
}

/// Returns each old buffer's new index, and its offset there.
fn join_buffers(builder: &mut Builder, document: &GltfDocument) -> Vec<(usize, usize)> {
    let mut buffers = vec![json!({})];
    let mut places = Vec::new();
    for (index, data) in document.buffers.iter().enumerate() {
        let mut entry = document.json["buffers"][index].clone();
        remove(&mut entry, "uri");
        let stands_in = MESHOPT.iter().any(|name| entry["extensions"][name]["fallback"] == true);
        match data.as_ref().filter(|_| !stands_in) {
            Some(data) => {
                places.push((0, builder.align()));
                builder.binary.extend_from_slice(data);
                keep_properties(&mut buffers[0], entry);
            }
            None => {
                if let Some(data) = data {
                    entry["uri"] = crate::gltf::uri::data_between("", data, "").into();
                }
                places.push((buffers.len(), 0));
                buffers.push(entry);
            }
        }
    }
    builder.json["buffers"] = buffers.into();
    places
}

/// Gives the joined buffer the name, extras and extensions that it does not have yet.
fn keep_properties(joined: &mut Value, source: Value) {
    if let (Some(joined), Value::Object(source)) = (joined.as_object_mut(), source) {
        for (key, value) in source {
            match joined.get_mut(&key) {
                Some(existing) => keep_properties(existing, value),
                None => drop(joined.insert(key, value)),
            }
        }
    }
}

/// `view` has been checked to lie in a buffer.
fn relocate(view: &mut Value, places: &[(usize, usize)]) -> Result<()> {
    let old = Json::root(view);
    let (buffer, offset) = (old.get("buffer").count()?, old.get("byteOffset").count_or(0)?);
    let (buffer, start) = places.get(buffer).copied().unwrap_or((buffer, 0));
    view["buffer"] = buffer.into();
    if start > 0 {
        view["byteOffset"] = start.saturating_add(offset).into();
    }
    Ok(())
}

/// An image that could not be read keeps its URI.
fn embed_images(builder: &mut Builder, document: &GltfDocument) {
    let mut views = BTreeMap::new();
    for (&index, bytes) in &document.images {
        let Some(media_type) = picture::media_type(bytes) else { continue };
        let add = || builder.view(None, |binary| binary.extend_from_slice(bytes));
        let view = *views.entry(bytes.as_ptr()).or_insert_with(add);
        let image = &mut builder.json["images"][index];
        remove(image, "uri");
        (image["bufferView"], image["mimeType"]) = (view.into(), media_type.into());
    }
}
