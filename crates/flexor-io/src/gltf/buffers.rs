//! A document's buffers, from its GLB chunk, data URIs and files.

use std::collections::BTreeSet;
use std::path::Path;

use super::compression::{MESHOPT, meshopt_settings};
use super::json::Json;
use super::uri::{self, place_of};
use crate::error::{Error, Result};
use crate::file_system::read_start;
use crate::folder::{Folder, needs_trust};
use crate::limits;
use crate::text::refuse_pointer;

/// The extensions that glTF gives to buffer files.
const EXTENSIONS: [&str; 3] = ["bin", "glbin", "glbuf"];

/// Each buffer's data, or `None` for one that only stands in for compressed data.
pub(super) fn load(
    root: &Json<'_>,
    mut embedded: Option<&[u8]>,
    folder: &Folder,
    warnings: &mut Vec<String>,
) -> Result<Vec<Option<Vec<u8>>>> {
    let used = used(root)?;
    let mut total = 0_usize;
    let load = |(index, buffer): (usize, Json<'_>)| {
        let (uri, length) = (buffer.get("uri").text(), buffer.get("byteLength").count()?);
        let stands_in = MESHOPT.iter().any(|name| buffer.extension(name).value["fallback"] == true);
        let embedded = embedded.take_if(|_| uri.is_empty() && !stands_in);
        if uri.is_empty() && embedded.is_none() {
            return Ok(None);
        }
        total = total.saturating_add(length);
        let data = limits::check_file(total as u64).and_then(|()| match embedded {
            Some(embedded) => cut_to(length, embedded.to_vec()),
            None if uri::is_data(uri) => cut_to(length, uri::decode_data(uri)?),
            None => {
                let path = uri::find_file(uri, folder)?;
                if used.contains(&index) || folder.is_trusted() {
                    return read(&path, length, folder);
                }
                let unused = needs_trust("is left out, since no buffer view uses it");
                warnings.push(unused.at(place_of(&buffer)).to_string());
                Ok(Vec::new())
            }
        });
        match data {
            Err(_) if stands_in => Ok(None),
            data => {
                let kept = |data: Vec<u8>| (!stands_in || !data.is_empty()).then_some(data);
                data.map(kept).map_err(|error| error.at(place_of(&buffer)))
            }
        }
    };
    root.get("buffers").objects()?.enumerate().map(load).collect()
}

/// The buffers that a view lies in, compressed or not.
fn used(root: &Json<'_>) -> Result<BTreeSet<usize>> {
    let with_compressed = |view| meshopt_settings(&view).chain([view]);
    let views = root.get("bufferViews").objects()?.flat_map(with_compressed);
    Ok(views.filter_map(|view| view.get("buffer").count().ok()).collect())
}

/// A buffer is copied into an export and has no mark of its own. So a file that is not named as
/// one must at least be binary, and of the stated length apart from padding.
fn read(path: &Path, length: usize, folder: &Folder) -> Result<Vec<u8>> {
    let data = read_start(&*folder.files, path, length as u64 + 32)?;
    refuse_pointer(&data)?;
    let extension = path.extension().unwrap_or_default();
    let is_named = EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known));
    let fits = data.len() < length + 4 && data.windows(2).any(|pair| pair == [0, 0]);
    if !(is_named || fits || folder.is_trusted()) {
        return Err(needs_trust("is not named .bin, and does not look like this model's data"));
    }
    cut_to(length, data)
}

fn cut_to(length: usize, mut data: Vec<u8>) -> Result<Vec<u8>> {
    refuse_pointer(&data)?;
    if data.len() < length {
        return Err(Error::invalid(format!("is cut off: it has {} bytes of {length}", data.len())));
    }
    data.truncate(length);
    Ok(data)
}
