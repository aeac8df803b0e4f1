//! `EXT_meshopt_compression` and `KHR_meshopt_compression`. Either may use what the later one added.

use meshoptimizer_rs::{Limits, Workspace, codec};

use crate::error::Result;
use crate::gltf::GltfDocument;
use crate::gltf::json::Json;
use crate::limits::{Allowance, FILE_BYTES};

type Decoder = fn(usize, usize, &[u8], &mut Workspace) -> Result<Vec<u8>, meshoptimizer_rs::Error>;
type Filter = fn(&mut [u8], usize, usize, &mut Workspace) -> Result<(), meshoptimizer_rs::Error>;

/// The bytes of `view`, whose extension has these `settings`.
pub(super) fn decode(
    document: &GltfDocument,
    view: &Json<'_>,
    settings: &Json<'_>,
    allowance: &Allowance,
) -> Result<Vec<u8>> {
    // The view's own place is not read, but it is written back.
    view.get("buffer").index(&document.list("buffers"))?;
    view.get("byteOffset").count_or(0)?;

    let source = document.view(settings)?;
    let count = settings.get("count").count()?;
    let stride = settings.get("byteStride").count()?;
    let length = view.get("byteLength").count()?;
    if count.checked_mul(stride) != Some(length) {
        let cause = format!("{count} elements of {stride} bytes do not make its view's {length}");
        return Err(settings.fault(cause));
    }
    let decoder = decoder(&settings.get("mode"))?;
    let filter = filter(&settings.get("filter"))?;
    // Many views may name the same source, so that counts too.
    allowance.spend(length.max(source.len())).map_err(|error| error.at(&settings.place))?;

    let damaged = |error| settings.fault(format!("its meshopt data is damaged: {error}"));
    let limits = Limits { max_bytes: FILE_BYTES as usize, ..Limits::default() };
    let mut workspace = Workspace::new(limits);
    let mut bytes = decoder(count, stride, source, &mut workspace).map_err(damaged)?;
    if let Some(filter) = filter {
        filter(&mut bytes, count, stride, &mut workspace).map_err(damaged)?;
    }
    Ok(bytes)
}

fn decoder(mode: &Json<'_>) -> Result<Decoder> {
    match mode.text() {
        "ATTRIBUTES" => Ok(codec::decode_vertex_buffer),
        "TRIANGLES" => Ok(codec::decode_index_buffer),
        "INDICES" => Ok(codec::decode_index_sequence),
        _ => Err(mode.fault("is none of ATTRIBUTES, TRIANGLES and INDICES")),
    }
}

fn filter(name: &Json<'_>) -> Result<Option<Filter>> {
    match name.text() {
        "" | "NONE" => Ok(None),
        "OCTAHEDRAL" => Ok(Some(codec::decode_filter_oct)),
        "QUATERNION" => Ok(Some(codec::decode_filter_quat)),
        "EXPONENTIAL" => Ok(Some(codec::decode_filter_exp)),
        "COLOR" => Ok(Some(codec::decode_filter_color)),
        _ => Err(name.fault("is none of NONE, OCTAHEDRAL, QUATERNION, EXPONENTIAL and COLOR")),
    }
}
