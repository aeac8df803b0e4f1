//! An asset on its way to a file.

use std::path::Path;

use flexor::Clip;
use flexor::ragdoll::{Profile, RagdollDescription};
use flexor_character::Character;
use serde_json::Value;

use crate::Asset;
use crate::error::{Error, ErrorKind, Result};
use crate::gltf::{GltfWriter, Timing};

/// A glTF file that is being put together. [`Asset::export`] starts one.
///
/// It needs no other file: a source's buffers and images are taken into it. A step that fails may
/// leave unused data in it, but nothing invalid.
#[derive(Clone, Debug)]
pub struct Export {
    source: Asset,
    writer: GltfWriter,
}

impl Asset {
    /// Starts a glTF file that has all that the source had.
    ///
    /// # Errors
    /// A character that a program made is inconsistent, as with an index out of range.
    pub fn export(&self) -> Result<Export> {
        let writer = GltfWriter::new(self.character(), self.document());
        let writer = writer.map(|writer| writer.with_dressing(self.dressing()));
        Ok(Export { source: self.clone(), writer: writer.map_err(|error| self.blame(error))? })
    }
}

impl Export {
    /// Takes the rest pose and inverse binds of a changed copy of the source's character. Only
    /// those that differ are written. The file's colliders and physics stay where they were.
    ///
    /// # Errors
    /// The character has other bones or skins than the source, or changes inverse binds that are
    /// compressed.
    pub fn set_rest(&mut self, character: &Character) -> Result<()> {
        let written = self.writer.set_rest(character, self.source.document());
        written.map_err(|error| self.source.blame(error))
    }

    /// Adds a clip as the last animation.
    ///
    /// # Errors
    /// The clip moves a bone that the character lacks, or is past a size limit.
    pub fn add_clip(&mut self, clip: &Clip) -> Result<()> {
        self.writer.add_clip(clip, None).map_err(|error| self.source.blame(error))
    }

    /// Internal: it may change in any release.
    ///
    /// Adds a clip that was made on top of the source's clip `base`, played `plays` times. What that
    /// clip animates and the new one does not, such as a material's colour, is carried over to the new one.
    ///
    /// # Errors
    /// As [`add_clip`](Self::add_clip), or the source has no such clip, or it is damaged.
    #[doc(hidden)]
    pub fn add_clip_over(&mut self, clip: &Clip, base: usize, plays: u32) -> Result<()> {
        self.add_clip_over_part(clip, base, plays, [0.0; 2], 0.0)
    }

    /// Internal: as [`add_clip_over`](Self::add_clip_over), where the first play and the later ones
    /// start at these two times in the base clip, and `gap` seconds pass between them.
    ///
    /// # Errors
    /// As [`add_clip_over`](Self::add_clip_over).
    #[doc(hidden)]
    pub fn add_clip_over_part(
        &mut self,
        clip: &Clip,
        base: usize,
        plays: u32,
        starts: [f32; 2],
        gap: f32,
    ) -> Result<()> {
        let Some(base_clip) = self.source.character().clips.get(base) else {
            return Err(self.source.blame(Error::invalid(format!("has no clip {base}"))));
        };
        let timing =
            Timing { period: base_clip.seconds(), plays, starts, gap, end: clip.seconds() };
        let base = self.source.document().map(|document| (document, base, timing));
        self.writer.add_clip(clip, base).map_err(|error| self.source.blame(error))
    }

    /// Internal: takes out the animation with this index, if there is one. Its data stays.
    #[doc(hidden)]
    pub fn remove_clip(&mut self, index: usize) {
        if let Some(animations) = self.animations().filter(|all| index < all.len()) {
            animations.remove(index);
        }
    }

    /// Internal: renames the animation with this index, if there is one.
    #[doc(hidden)]
    pub fn rename_clip(&mut self, index: usize, name: &str) {
        if let Some(Value::Object(animation)) = self.animations().and_then(|all| all.get_mut(index))
        {
            animation.insert("name".to_owned(), name.into());
        }
    }

    fn animations(&mut self) -> Option<&mut Vec<Value>> {
        self.writer.json_mut().get_mut("animations")?.as_array_mut()
    }

    /// Writes a ragdoll as `OMI_physics_body`, `OMI_physics_shape` and `OMI_physics_joint`, in place
    /// of any bodies and joints that the file had. Its shapes and joints go on new nodes, after all
    /// the others. Call it after [`set_rest`](Self::set_rest).
    ///
    /// # Errors
    /// The description does not fit the character, as [`Profile::new`] says.
    pub fn set_ragdoll(&mut self, ragdoll: &RagdollDescription) -> Result<()> {
        let profile = Profile::new(self.writer.skeleton(), ragdoll.clone());
        self.writer.set_ragdoll(&profile.map_err(|error| self.source.blame(error.into()))?);
        Ok(())
    }

    /// Internal, and no part of the stable API: the JSON, for adding extensions.
    #[doc(hidden)]
    pub fn gltf_json_mut(&mut self) -> &mut Value {
        self.writer.json_mut()
    }

    /// The file as GLB, which is also VRM's container.
    ///
    /// # Errors
    /// It would be larger than GLB's 4 GiB.
    pub fn to_glb(&self) -> Result<Vec<u8>> {
        self.writer.glb(self.source.document(), |parts| Ok(parts.concat()))
    }

    /// The file as JSON text, with its data in a data URI.
    pub fn to_gltf(&self) -> String {
        self.writer.text()
    }

    /// The bytes that [`save`](Self::save) writes to a file of this name.
    ///
    /// # Errors
    /// The file is too large, or is named as another format such as `.fbx`.
    pub fn to_bytes(&self, name: impl AsRef<Path>) -> Result<Vec<u8>> {
        self.encode(name.as_ref(), |parts| Ok(parts.concat()))
    }

    /// Writes the file, all or not at all: as text if its name ends in `.gltf`, and otherwise as GLB.
    /// It goes to the [file system](crate::ReadOptions::with_files) that the source was read with, and
    /// may replace a glTF or VRM source itself.
    ///
    /// # Errors
    /// As [`to_bytes`](Self::to_bytes), or the file cannot be written, or is another file that the
    /// source is made from.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        self.encode(path, |parts| {
            if self.source.is_made_from(path) {
                return refuse("is a file that the character is made from, which would be lost");
            }
            self.source.files().write_whole(path, parts)
        })
    }

    /// Internal: hands `take` the parts of the file, in the format that `path` names.
    ///
    /// # Errors
    /// As [`to_bytes`](Self::to_bytes), and those of `take`.
    #[doc(hidden)]
    pub fn encode<T>(&self, path: &Path, take: impl FnOnce(&[&[u8]]) -> Result<T>) -> Result<T> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let taken = match extension.as_str() {
            "fbx" | "bvh" => {
                refuse("FBX and BVH are only read; name the output .glb, .gltf or .vrm")
            }
            "obj" | "dae" | "stl" | "blend" | "usd" | "usda" | "usdc" | "usdz" | "png" | "jpg"
            | "gif" | "mp4" => refuse("a model is written as glTF; name it .glb, .gltf or .vrm"),
            "gltf" => take(&[self.to_gltf().as_bytes()]),
            _ => self.writer.glb(self.source.document(), take),
        };
        taken.map_err(|error| error.in_file(path))
    }
}

fn refuse<T>(cause: &str) -> Result<T> {
    Err(Error::new(ErrorKind::Unsupported, cause))
}
