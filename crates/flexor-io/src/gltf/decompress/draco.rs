//! `KHR_draco_mesh_compression`.

use draco_core::{
    DataType, DecodeLimits, DecoderBuffer, Mesh, MeshDecoder, PointAttribute, PointIndex,
};

use crate::error::{Error, ErrorKind, Result};
use crate::gltf::GltfDocument;
use crate::gltf::accessor::{Accessor, Component};
use crate::gltf::compression::{DRACO, Decompressed, DracoAttribute};
use crate::gltf::json::Json;
use crate::limits::Allowance;

/// About what the decoder needs for each triangle while it works, in bytes.
const WORKING_BYTES_PER_TRIANGLE: usize = 64;

/// Adds a primitive's attributes and triangles to `all`, if only Draco has them.
pub(super) fn decode(
    document: &GltfDocument,
    primitive: &Json<'_>,
    allowance: &Allowance,
    all: &mut Decompressed,
) -> Result<()> {
    let Some(settings) = primitive.extension(DRACO).present() else { return Ok(()) };
    let attributes = primitive.get("attributes");
    let accessors = document.list("accessors");
    let ids = settings.get("attributes");
    let names = ids.value.as_object().into_iter().flat_map(|ids| ids.keys());
    let names: Vec<&String> = names.filter(|name| !attributes.value[name].is_null()).collect();
    let has_plain_copy = |index: Json<'_>| {
        index.follow(&accessors).is_ok_and(|accessor| !accessor.value["bufferView"].is_null())
    };
    let positions = attributes.get("POSITION");
    if has_plain_copy(positions.clone())
        && has_plain_copy(primitive.get("indices"))
        && names.iter().all(|name| has_plain_copy(attributes.get(name)))
    {
        return Ok(());
    }
    if ids.value["POSITION"].is_null() && !has_plain_copy(positions) {
        return Err(ids.fault("lists no POSITION"));
    }

    let view = settings.get("bufferView").follow(&document.list("bufferViews"))?;
    let mesh = decode_mesh(document.view(&view)?, allowance);
    let mesh = mesh.map_err(|error| error.at(&settings.place))?;
    for name in names {
        let (index, id) = (attributes.get(name), ids.get(name));
        let unique_id = u32::try_from(id.count()?).ok();
        let stored = unique_id.and_then(|unique_id| mesh.attribute_by_unique_id(unique_id));
        let stored = stored.ok_or_else(|| id.fault("names no attribute of the Draco data"))?;
        let accessor = Accessor::at(document, &index)?;
        let accessor = accessor.of_width(stored.num_components().into())?;
        let attribute = by_vertex(stored, mesh.num_points(), &accessor, allowance);
        all.attributes.insert(index.place, attribute.map_err(|error| error.at(&id.place))?);
    }
    let triangles = mesh.faces().iter().map(|face| face.map(|corner| corner.0)).collect();
    all.triangles.insert(primitive.place.clone(), triangles);
    Ok(())
}

fn decode_mesh(source: &[u8], allowance: &Allowance) -> Result<Mesh> {
    // Many primitives may name the same source, so that counts too.
    allowance.spend(source.len())?;
    let limits = DecodeLimits::default()
        .with_max_faces((allowance.left() / WORKING_BYTES_PER_TRIANGLE) as u64)
        .with_max_decoded_bytes(allowance.left() as u64);
    let mut mesh = Mesh::new();
    let mut buffer = DecoderBuffer::new(source).with_limits(limits);
    MeshDecoder::new().decode(&mut buffer, &mut mesh).map_err(|error| match error.kind() {
        draco_core::ErrorKind::LimitExceeded => Error::new(
            ErrorKind::TooLarge,
            format!("its Draco data is past the limit for a file of this size: {error}"),
        ),
        _ => Error::invalid(format!("its Draco data is damaged: {error}")),
    })?;
    let stored = (0..mesh.num_attributes()).map(|id| mesh.attribute(id).buffer().data_size());
    allowance.spend(size_of_val(mesh.faces()) + stored.sum::<usize>())?;
    Ok(mesh)
}

/// Draco stores each distinct value once. This lists the value of each of `count` vertices.
///
/// Exporters often leave the accessor's count and type as they were before the compression, so those
/// of the data are taken.
fn by_vertex(
    stored: &PointAttribute,
    count: usize,
    declared: &Accessor<'_>,
    allowance: &Allowance,
) -> Result<DracoAttribute> {
    let component = match stored.data_type() {
        DataType::Int8 => Component::I8,
        DataType::Uint8 => Component::U8,
        DataType::Int16 => Component::I16,
        DataType::Uint16 => Component::U16,
        DataType::Int32 | DataType::Uint32 => Component::U32,
        DataType::Float32 => Component::F32,
        other => return Err(Error::invalid(format!("is of type {other:?}, which glTF lacks"))),
    };
    let size = declared.width * stored.data_type().byte_length();
    allowance.spend(count.saturating_mul(size))?;
    let stride = stored.byte_stride() as usize;
    let data = stored.buffer().data();
    let mut bytes = Vec::with_capacity(count * size);
    for vertex in 0..count {
        let index = stored.mapped_index(PointIndex(vertex as u32)).0 as usize;
        let value = data.get(index.saturating_mul(stride)..).and_then(|rest| rest.get(..size));
        let missing = || Error::invalid(format!("is damaged: vertex {vertex} has no value"));
        bytes.extend_from_slice(value.ok_or_else(missing)?);
    }

    let mut accessor = declared.json.value.clone();
    if accessor["componentType"] == Component::F32 as u32 {
        accessor["normalized"] = stored.normalized().into();
    }
    accessor["count"] = count.into();
    accessor["componentType"] = (component as u32).into();
    accessor["bufferView"].take();
    Ok(DracoAttribute { accessor, bytes })
}
