//! One tube, as `.ci/node/compress.mjs` compresses it in four ways.
//!
//! It runs from (0, 1, 0) to (2, 1, 0), with radius 0.25, in five rings of six sides. With t = x / 2,
//! a vertex has the colour (t, 1 - t, 0.5), and the weight t on `Lower`, at (1, 1, 0), and the rest on
//! `Upper`. In a second, `Lower` turns a quarter about Z and `Upper` moves 0.5 along Z.

use super::gltf::Sample;
use crate::support::split_glb;

pub(crate) const DRACO: &[u8] = include_bytes!("draco.glb");
pub(crate) const MESHOPT_EXT: &[u8] = include_bytes!("meshopt-ext.glb");
pub(crate) const MESHOPT_KHR: &[u8] = include_bytes!("meshopt-khr.glb");
pub(crate) const TUBES: [&[u8]; 4] =
    [DRACO, include_bytes!("draco-sequential.glb"), MESHOPT_EXT, MESHOPT_KHR];

/// A GLB file, taken apart so that it can be changed.
pub(crate) fn sample(glb: &[u8]) -> Sample {
    let (json, binary) = split_glb(glb);
    Sample { json, binary: binary.to_vec() }
}
