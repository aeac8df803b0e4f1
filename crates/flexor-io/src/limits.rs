//! The largest data that is read or written. Anything larger is refused before it is allocated.
//!
//! Internal: it may change in any release.

use flexor::{ModelPose, Skeleton};

use crate::error::{Error, ErrorKind, Result};

/// The size of one input file, and of all of a model's buffers together.
pub const FILE_BYTES: u64 = 2 << 30;
/// The nodes of one file.
pub const NODES: usize = 65_535;
/// How many nodes may lie on the way from a root to a leaf.
pub const DEPTH: usize = 4_096;
/// The keys of all of a file's curves, or of a new clip.
pub const KEYS: usize = 200_000_000;
/// The frames of a new clip.
pub const FRAMES: usize = 5_000_000;
/// The frames times bones of a job that keeps something for each: a bake, a check, a fit, a repeat or
/// a foot lock. The costliest takes about 200 bytes for each, so that a job fits in 4 GB.
pub const BONE_FRAMES: usize = 18_000_000;

/// The most frames that a job on this many bones may have.
pub fn most_frames(bones: usize) -> usize {
    FRAMES.min(BONE_FRAMES / bones.max(1))
}

/// Checks the size of a job before it starts.
///
/// # Errors
/// There would be more than [`FRAMES`] frames, or more than [`BONE_FRAMES`] frames times bones.
pub fn check_output(frames: usize, bones: usize) -> Result<()> {
    let most = most_frames(bones);
    if frames <= most {
        return Ok(());
    }
    let cause = format!(
        "{frames} frames are more than the limit of {most} for {bones} bones \
         (a job may have {FRAMES} frames, and {BONE_FRAMES} frames times bones)"
    );
    Err(Error::new(ErrorKind::TooLarge, cause))
}

pub(crate) fn check(count: usize, limit: usize, what: &str) -> Result<()> {
    if count <= limit {
        return Ok(());
    }
    Err(Error::new(
        ErrorKind::TooLarge,
        format!("{count} {what} are more than the limit of {limit}"),
    ))
}

pub(crate) fn check_file(bytes: u64) -> Result<()> {
    check(usize::try_from(bytes).unwrap_or(usize::MAX), FILE_BYTES as usize, "bytes")
}

/// Checks a skeleton's depth, and that its transforms, each finite, stay so when multiplied.
pub(crate) fn check_skeleton(skeleton: &Skeleton) -> Result<()> {
    let model = ModelPose::rest(skeleton);
    let mut depths = vec![0; skeleton.bone_count()];
    for &bone in skeleton.order() {
        let depth = skeleton.parent(bone).map_or(0, |parent| depths[parent.index()]) + 1;
        depths[bone.index()] = depth;
        if !model[bone].is_finite() {
            let place = format!("node `{}`", skeleton.name(bone));
            return Err(Error::invalid("its transform in the scene is not finite").at(place));
        }
    }
    check(depths.into_iter().max().unwrap_or(0), DEPTH, "levels of nodes")
}

/// A count that is spent as a file is read.
#[derive(Debug)]
pub(crate) struct Allowance {
    spent: std::cell::Cell<usize>,
    limit: usize,
    what: &'static str,
}

impl Allowance {
    pub(crate) fn keys() -> Self {
        Self { spent: 0.into(), limit: KEYS, what: "keys" }
    }

    /// A small file can name the same data over and over, or data that is all zeros. This keeps
    /// memory in proportion to the file.
    pub(crate) fn numbers(file_bytes: usize) -> Self {
        let limit = file_bytes.saturating_mul(16).saturating_add(1 << 25);
        Self { spent: 0.into(), limit, what: "decoded numbers, for a file of this size," }
    }

    /// A few bytes of compressed data can claim to be gigabytes.
    pub(crate) fn decompressed_bytes(file_bytes: usize) -> Self {
        let limit = file_bytes.saturating_mul(256).saturating_add(1 << 26).min(FILE_BYTES as usize);
        Self { spent: 0.into(), limit, what: "decompressed bytes, for a file of this size," }
    }

    pub(crate) fn plus(self, count: usize) -> Self {
        Self { limit: self.limit.saturating_add(count), ..self }
    }

    pub(crate) fn spent(&self) -> usize {
        self.spent.get()
    }

    pub(crate) fn left(&self) -> usize {
        self.limit.saturating_sub(self.spent.get())
    }

    pub(crate) fn spend(&self, count: usize) -> Result<()> {
        self.spent.set(self.spent.get().saturating_add(count));
        check(self.spent.get(), self.limit, self.what)
    }
}
