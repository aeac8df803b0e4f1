//! A character with the file that it came from.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use flexor::Bone;
use flexor_character::Character;

use crate::contents::Contents;
use crate::dressing::Dressing;
use crate::error::{Error, Result};
use crate::file_system::{FileSystem, Fingerprint, read_file};
use crate::folder::Folder;
use crate::gltf::{self, GltfDocument};
use crate::text::ENCODINGS;
use crate::{Format, ImportSettings, ReadOptions, bvh, printable};

/// A character, with all that is needed to write its file again. Clones share their data.
#[derive(Clone, Debug)]
pub struct Asset(Arc<AssetData>);

#[derive(Clone, Debug)]
struct AssetData {
    contents: Contents,
    /// A glTF or VRM source as it is, which an export adds to.
    document: Option<Arc<GltfDocument>>,
    /// The character's last bone, if the source does not have it.
    added_root: Option<Bone>,
    format: Format,
    /// Where it was read from, and where an export is saved.
    files: Arc<dyn FileSystem>,
    path: Option<PathBuf>,
    /// The files that it is made from and that an export cannot replace, with their links resolved.
    parts: BTreeSet<PathBuf>,
    /// Of the bytes that were read from `path`.
    fingerprint: Option<Fingerprint>,
}

impl Asset {
    /// Reads a glTF, VRM, FBX or BVH file. The content tells which it is, not the name.
    ///
    /// # Errors
    /// The file or one of its buffers cannot be read, is damaged, or is past a
    /// size limit. An image that cannot be read is only a [warning](Self::warnings).
    pub fn open(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        let path = path.as_ref();
        let bytes = read_file(&*options.files, path);
        let asset = bytes.and_then(|bytes| Self::read(&bytes, Some(path), options));
        asset.map_err(|error| error.in_file(path))
    }

    /// Reads a file that is in memory. It never touches the disk, so the model must be whole. For
    /// one in several files, [`open`](Self::open) it from [`MemoryFiles`](crate::MemoryFiles).
    ///
    /// # Errors
    /// As [`open`](Self::open).
    pub fn from_bytes(bytes: &[u8], options: &ReadOptions) -> Result<Self> {
        crate::limits::check_file(bytes.len() as u64)?;
        Self::read(bytes, None, options)
    }

    /// Wraps a character that a program made, so that it can be exported.
    pub fn from_character(character: Character) -> Self {
        Self(Arc::new(AssetData {
            contents: Contents::new(character),
            document: None,
            added_root: None,
            format: Format::Glb,
            files: crate::file_system::default_files(),
            path: None,
            parts: BTreeSet::new(),
            fingerprint: None,
        }))
    }

    fn read(bytes: &[u8], path: Option<&Path>, options: &ReadOptions) -> Result<Self> {
        options.import.check()?;
        let format = Format::of_bytes(bytes)?.ok_or_else(|| {
            if bytes.starts_with(&flexor::pack::Pack::MAGIC) {
                return Error::invalid(
                    "is a pack, which only a game loads; open what it was baked from",
                );
            }
            let cause = "is not a glTF, VRM, FBX or BVH file, or is cut off at its very start";
            Error::invalid(format!("{cause}; {ENCODINGS}"))
        })?;
        let folder = Folder::of(path, options);
        let mut document = None;
        let mut contents = match format {
            Format::Glb | Format::Gltf => {
                let (contents, source) = gltf::read(bytes, format, &folder, options)?;
                document = Some(Arc::new(source));
                contents
            }
            #[cfg(feature = "fbx")]
            Format::Fbx => crate::fbx::read(bytes, &folder, options)?,
            #[cfg(not(feature = "fbx"))]
            Format::Fbx => {
                let cause = "is an FBX file, and Flexor was built without its `fbx` feature";
                return Err(Error::new(crate::ErrorKind::Unsupported, cause));
            }
            Format::Bvh => {
                let name = path.and_then(Path::file_stem).unwrap_or("motion".as_ref());
                bvh::read(bytes, &name.to_string_lossy(), options)?
            }
        };
        for message in contents.warnings.iter_mut().chain(&mut contents.notes) {
            *message = printable(message).into_owned();
        }
        let Character { skeleton, clips, .. } = &mut contents.character;
        *clips = clips.drain(..).map(|clip| clip.made_for(skeleton)).collect();
        options.report(1.0);
        let mut parts = folder.into_found();
        let files = options.files.clone();
        if document.is_none() {
            parts.extend(path.and_then(|path| files.resolve(path).ok()));
        }
        let fingerprint = path.map(|_| Fingerprint::of(&[bytes]));
        let path = path.map(Path::to_owned);
        Ok(Self(Arc::new(AssetData {
            contents,
            document,
            added_root: None,
            format,
            files,
            path,
            parts,
            fingerprint,
        })))
    }

    /// The figure, in metres with Y up.
    pub fn character(&self) -> &Character {
        &self.0.contents.character
    }

    /// What kind of file it came from. A character that a program made counts as GLB.
    pub fn format(&self) -> Format {
        self.0.format
    }

    /// The unit, up axis and so on that a BVH or FBX file was read with, whether given, declared or
    /// inferred. Reading it again with these gives the same character. Empty for glTF.
    pub fn import(&self) -> &ImportSettings {
        &self.0.contents.import
    }

    /// What was missing or could not be decoded, one printable line each.
    pub fn warnings(&self) -> &[String] {
        &self.0.contents.warnings
    }

    /// What had to be inferred, one printable line each.
    pub fn notes(&self) -> &[String] {
        &self.0.contents.notes
    }

    /// Checks that the clip with this index can be played. One that could not be decoded keeps its
    /// place, name and length in the character, and is exported intact, but moves nothing.
    ///
    /// # Errors
    /// The clip could not be decoded.
    pub fn check_clip(&self, index: usize) -> Result<()> {
        self.0
            .contents
            .undecoded_clips
            .get(&index)
            .map_or(Ok(()), |error| Err(self.blame(error.clone())))
    }

    /// Checks that the character has whatever spring bones the file has.
    ///
    /// # Errors
    /// They are broken, and were left out with a warning.
    pub fn check_springs(&self) -> Result<()> {
        self.0.contents.spring_fault.clone().map_or(Ok(()), |error| Err(self.blame(error)))
    }

    /// Checks that the character has whatever physics bodies the file has.
    ///
    /// # Errors
    /// They are broken, and were left out with a warning.
    pub fn check_ragdoll(&self) -> Result<()> {
        self.0.contents.ragdoll_fault.clone().map_or(Ok(()), |error| Err(self.blame(error)))
    }

    /// Internal, and no part of the stable API: the JSON of a glTF or VRM source.
    #[doc(hidden)]
    pub fn gltf_json(&self) -> Option<&serde_json::Value> {
        self.document().map(|document| &document.json)
    }

    /// Internal: whether the animation with this index drives anything that its clip does not hold.
    #[doc(hidden)]
    pub fn has_other_channels(&self, clip: usize) -> bool {
        self.document().is_some_and(|document| gltf::has_other_channels(document, clip))
    }

    /// Internal: the full paths of its buffers and images, and of the FBX or BVH file that it came from.
    #[doc(hidden)]
    pub fn parts(&self) -> impl Iterator<Item = &Path> {
        self.0.parts.iter().map(PathBuf::as_path)
    }

    /// Internal: a copy with no images, no shading and none of the file's own bytes. Its clips can be
    /// fitted, but it cannot be drawn or exported.
    #[doc(hidden)]
    #[must_use]
    pub fn motion_and_shape(&self) -> Self {
        Self(Arc::new(AssetData {
            contents: self.0.contents.motion_and_shape(),
            document: self.document().map(|document| Arc::new(document.without_data())),
            added_root: self.0.added_root,
            format: self.0.format,
            files: self.0.files.clone(),
            path: self.0.path.clone(),
            parts: self.0.parts.clone(),
            fingerprint: self.0.fingerprint,
        }))
    }

    /// Internal: a copy whose exports have a root bone, as [`Character::with_root_above`] adds it.
    ///
    /// # Errors
    /// As that.
    #[doc(hidden)]
    pub fn with_root_above(&self, children: &[Bone], name: &str) -> Result<Self> {
        let character = self.character().with_root_above(children, name);
        let mut data = AssetData::clone(&self.0);
        data.contents.character = character.map_err(|error| self.blame(error.into()))?;
        let root = Bone::new(self.character().skeleton.bone_count());
        data.added_root = Some(root);
        #[cfg(feature = "fbx")]
        if let Some(layout) = &mut data.contents.fbx_layout {
            layout.add_root(&data.contents.character.skeleton, root);
        }
        Ok(Self(Arc::new(data)))
    }

    pub(crate) fn added_root(&self) -> Option<Bone> {
        self.0.added_root
    }

    /// Internal: what its file held when it was read.
    #[doc(hidden)]
    pub fn fingerprint(&self) -> Option<Fingerprint> {
        self.0.fingerprint
    }

    pub(crate) fn document(&self) -> Option<&GltfDocument> {
        self.0.document.as_deref()
    }

    pub(crate) fn dressing(&self) -> Option<&Dressing> {
        self.0.contents.dressing.as_ref()
    }

    /// How an FBX source was stored.
    #[cfg(feature = "fbx")]
    pub(crate) fn fbx_layout(&self) -> Option<&crate::fbx_layout::FbxLayout> {
        self.0.contents.fbx_layout.as_ref()
    }

    /// Whether a file is the one that it was opened from.
    pub(crate) fn is_read_from(&self, path: &Path) -> bool {
        self.0.path.as_ref().is_some_and(|own| self.0.files.is_same_file(own, path))
    }

    pub(crate) fn files(&self) -> &dyn FileSystem {
        &*self.0.files
    }

    /// Whether a file is one of its buffers or images, or the FBX or BVH file that it came from.
    pub(crate) fn is_made_from(&self, path: &Path) -> bool {
        self.parts().any(|part| self.0.files.is_same_file(part, path))
    }

    /// Names this asset's file in an error.
    pub(crate) fn blame(&self, error: Error) -> Error {
        match &self.0.path {
            Some(path) => error.in_file(path),
            None => error,
        }
    }
}
