use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use flexor::Influences;
use serde_json::Value;

use super::compression::Decompressed;
use super::json::{self, Json};
use super::uri::place_of;
use super::{buffers, container, uri};
use crate::error::{Error, ErrorKind, Result};
use crate::file_system::{read_file, read_start};
use crate::folder::Folder;
use crate::limits::Allowance;
use crate::message::excerpt;
use crate::text::{decode_text, refuse_pointer};
use crate::{Format, limits, picture};

/// A glTF file as it is, with the files that it names.
#[derive(Debug)]
pub(crate) struct GltfDocument {
    pub(crate) json: Value,
    /// `None` for a buffer that only stands in for compressed data.
    pub(super) buffers: Vec<Option<Vec<u8>>>,
    pub(super) decompressed: Decompressed,
    /// The images that have a URI and could be read, by index.
    pub(super) images: BTreeMap<usize, Arc<[u8]>>,
    pub(super) other_chunks: Vec<u8>,
    /// The skin weights that had to be mended, by mesh and primitive. They are written in place of
    /// the file's own.
    pub(super) mended: BTreeMap<(usize, usize), Influences>,
}

impl GltfDocument {
    pub(super) fn load(
        bytes: &[u8],
        format: Format,
        folder: &Folder,
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        let chunks = match format {
            Format::Glb => container::split(bytes)?,
            _ => container::Chunks { json: bytes, ..Default::default() },
        };
        let json = json::parse(&decode_text(chunks.json, |_| false)?)?;
        let root = Json::root(&json);
        check_version(&root)?;
        limits::check(root.get("nodes").len(), limits::NODES, "nodes")?;
        let buffers = buffers::load(&root, chunks.binary, folder, warnings)?;
        let images = load_images(&root, folder, warnings)?;
        Ok(Self {
            json,
            buffers,
            decompressed: Decompressed::default(),
            images,
            other_chunks: chunks.others,
            mended: BTreeMap::new(),
        })
    }

    /// A copy of its JSON, without the bytes or the tables that lead to them.
    pub(crate) fn without_data(&self) -> Self {
        let is_data = |key: &str| ["accessors", "bufferViews", "buffers", "images"].contains(&key);
        let entries = self.json.as_object().into_iter().flatten().filter(|(key, _)| !is_data(key));
        Self {
            json: entries.map(|(key, value)| (key.clone(), value.clone())).collect(),
            buffers: Vec::new(),
            decompressed: Decompressed::default(),
            images: BTreeMap::new(),
            other_chunks: Vec::new(),
            mended: BTreeMap::new(),
        }
    }

    pub(super) fn list(&self, name: &str) -> Json<'_> {
        Json::root(&self.json).get(name)
    }

    pub(super) fn buffer_bytes(&self) -> usize {
        self.buffers.iter().flatten().map(Vec::len).sum()
    }

    /// How many numbers may be read from its accessors.
    pub(crate) fn allowance(&self) -> Allowance {
        Allowance::numbers(self.buffer_bytes()).plus(self.decompressed.bytes)
    }

    /// The decoded bytes of a buffer view, or the compressed ones that its extension names.
    pub(super) fn view(&self, view: &Json<'_>) -> Result<&[u8]> {
        if let Some(bytes) = self.decompressed.views.get(&view.place) {
            return Ok(bytes);
        }
        let index = view.get("buffer").index(&self.list("buffers"))?;
        let (offset, length) =
            (view.get("byteOffset").count_or(0)?, view.get("byteLength").count()?);
        let Some(buffer) = &self.buffers[index] else {
            return Err(
                match view.value["extensions"].as_object().and_then(|all| all.keys().next()) {
                    Some(extension) => undecoded(extension),
                    None => view.fault(format!("is in buffers[{index}], which has no data")),
                },
            );
        };
        buffer.get(offset..offset.saturating_add(length)).ok_or_else(|| {
            let has = buffer.len();
            view.fault(format!("{length} bytes from byte {offset} do not fit its buffer of {has}"))
        })
    }
}

/// The fault of a view whose data is held by an extension that Flexor does not know.
fn undecoded(extension: &str) -> Error {
    let cause = format!("is compressed with {}, which Flexor does not decode", excerpt(extension));
    Error::new(ErrorKind::Unsupported, cause)
}

fn check_version(root: &Json<'_>) -> Result<()> {
    let version = root.get("asset").get("version");
    match version.value.to_string().trim_matches('"') {
        "null" => Err(Error::invalid("is JSON, but not glTF: it has no `asset.version`")),
        version if version.split('.').next() == Some("2") => Ok(()),
        version => {
            let cause = format!("is glTF {}, and Flexor reads glTF 2", excerpt(version));
            Err(Error::new(ErrorKind::Unsupported, cause))
        }
    }
}

fn load_images(
    root: &Json<'_>,
    folder: &Folder,
    warnings: &mut Vec<String>,
) -> Result<BTreeMap<usize, Arc<[u8]>>> {
    let mut files: BTreeMap<PathBuf, Arc<[u8]>> = BTreeMap::new();
    let mut load = |uri: &str| -> Result<Arc<[u8]>> {
        if uri::is_data(uri) {
            return Ok(uri::decode_data(uri)?.into());
        }
        let path = uri::find_file(uri, folder)?;
        if let Some(known) = files.get(&path) {
            return Ok(known.clone());
        }
        // Only pictures are taken, or a model could have any file of its folder copied.
        let start = read_start(&*folder.files, &path, 32)?;
        refuse_pointer(&start)?;
        picture::media_type(&start)
            .ok_or_else(|| Error::invalid("is not a picture that glTF allows"))?;
        let bytes = read_file(&*folder.files, &path)?.into();
        Ok(files.entry(path).or_insert(bytes).clone())
    };
    let mut images = BTreeMap::new();
    for (index, image) in root.get("images").objects()?.enumerate() {
        match image.get("uri").value.as_str().map(&mut load) {
            Some(Ok(bytes)) => drop(images.insert(index, bytes)),
            Some(Err(error)) => warnings.push(error.at(place_of(&image)).to_string()),
            None => {}
        }
    }
    Ok(images)
}
