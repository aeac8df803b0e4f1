//! Small files, written out without the code under test.

pub(crate) mod bvh;
pub(crate) mod compressed;
pub(crate) mod fbx;
pub(crate) mod gltf;
