//! An asset on its way to a file.

mod for_pack;
mod formats;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use flexor::Clip;
use flexor::ragdoll::{Profile, RagdollDescription};
use flexor_character::Character;
use serde_json::Value;

use crate::convert::t_pose::StandingBody;
use crate::error::{Error, ErrorKind, Result};
use crate::gltf::{GltfWriter, Timing};
use crate::{Asset, reduce_keys};

/// A file that is being put together. [`Asset::export`] starts one. It is held as glTF, and any other
/// format is made from that when it is written.
///
/// It needs no other file: a source's buffers and images are taken into it. A step that fails may
/// leave unused data in it, but nothing invalid.
#[derive(Clone, Debug)]
pub struct Export {
    source: Asset,
    writer: GltfWriter,
    /// One for each of its animations. The first `own_clips` are the source's.
    clips: Vec<Clip>,
    own_clips: usize,
    /// Whether its clips have had keys dropped.
    is_reduced: bool,
    body: Option<BodySource>,
}

/// Works out how the character stands, which takes time, and which only a VRM animation needs.
#[derive(Clone)]
struct BodySource(Arc<dyn Fn() -> StandingBody + Send + Sync>);

impl fmt::Debug for BodySource {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("BodySource")
    }
}

impl Asset {
    /// Starts a file that has all that the source had.
    ///
    /// # Errors
    /// A character that a program made is inconsistent, as with an index out of range.
    pub fn export(&self) -> Result<Export> {
        Ok(self.export_of(self.character())?.dressed())
    }

    /// Internal: as [`export`](Self::export), for clips that have been through [`reduce_keys`] with this
    /// distance. The source's own go through it too, unless they are glTF's, which are kept as they are.
    ///
    /// # Errors
    /// As [`export`](Self::export).
    #[doc(hidden)]
    pub fn export_reduced(&self, metres: f32) -> Result<Export> {
        let mut character = self.character().clone();
        let to_reduce = match self.document() {
            Some(_) => Vec::new(),
            None => std::mem::take(&mut character.clips),
        };
        let mut export = self.export_of(&character)?;
        export.is_reduced = true;
        export.writer.pack_clips();
        for clip in &to_reduce {
            export.add_clip(&reduce_keys(&character.skeleton, clip, metres))?;
        }
        export.own_clips = export.clips.len();
        Ok(export.dressed())
    }

    fn export_of(&self, character: &Character) -> Result<Export> {
        let mut writer =
            GltfWriter::new(character, self.document()).map_err(|error| self.blame(error))?;
        if let Some((source, root)) = self.document().zip(self.added_root()) {
            writer.add_root(character, source, root).map_err(|error| self.blame(error))?;
        }
        let clips = character.clips.clone();
        Ok(Export {
            source: self.clone(),
            writer,
            own_clips: clips.len(),
            clips,
            is_reduced: false,
            body: None,
        })
    }
}

impl Export {
    /// With what an FBX source has besides its character. The source's clips must be there already.
    fn dressed(self) -> Self {
        Self { writer: self.writer.with_dressing(self.source.dressing()), ..self }
    }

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
        self.writer.add_clip(clip, None).map_err(|error| self.source.blame(error))?;
        self.clips.push(clip.clone());
        Ok(())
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
        let period = self.base_clip(base)?.seconds();
        let timing = Timing { from: 0.0, speed: 1.0, period, plays, starts: [0.0; 2], gap: 0.0 };
        self.add_clip_over_part(clip, base, timing)
    }

    fn base_clip(&self, index: usize) -> Result<&Clip> {
        let clip = self.source.character().clips.get(index);
        clip.ok_or_else(|| self.source.blame(Error::invalid(format!("has no clip {index}"))))
    }

    /// Internal: as [`add_clip_over`](Self::add_clip_over), where the base clip is played with this timing.
    ///
    /// # Errors
    /// As [`add_clip_over`](Self::add_clip_over).
    #[doc(hidden)]
    pub fn add_clip_over_part(&mut self, clip: &Clip, base: usize, timing: Timing) -> Result<()> {
        self.base_clip(base)?;
        let base = self.source.document().map(|document| (document, base, timing));
        self.writer.add_clip(clip, base).map_err(|error| self.source.blame(error))?;
        self.clips.push(clip.clone());
        Ok(())
    }

    /// Internal: gives the last animation the `extras` of a clip of `owner`, if that has any.
    #[doc(hidden)]
    pub fn copy_clip_extras(&mut self, owner: &Asset, clip: usize) {
        let extras = owner.gltf_json().and_then(|json| json["animations"][clip].get("extras"));
        let of_take = owner.dressing().and_then(|dressing| dressing.clip_extras.get(clip));
        let extras = extras.or(of_take).filter(|extras| !extras.is_null());
        if let (Some(extras), Some(last)) =
            (extras, self.animations().and_then(|all| all.last_mut()))
        {
            last["extras"] = extras.clone();
        }
    }

    /// Internal: sets one entry of the last animation's `extras`. Extras that are no object stay as they are.
    #[doc(hidden)]
    pub fn set_clip_extra(&mut self, key: &str, value: Value) {
        let extras =
            self.animations().and_then(|all| all.last_mut()).map(|last| &mut last["extras"]);
        if let Some(extras @ (Value::Null | Value::Object(_))) = extras {
            extras[key] = value;
        }
    }

    /// Internal: says how to find the way that the character stands, so that it can be written as a VRM
    /// animation though it is no VRM.
    #[doc(hidden)]
    pub fn set_body(&mut self, find: impl Fn() -> StandingBody + Send + Sync + 'static) {
        self.body = Some(BodySource(Arc::new(find)));
    }

    /// Internal: takes out the animation with this index, if there is one. Its data stays.
    #[doc(hidden)]
    pub fn remove_clip(&mut self, index: usize) {
        if let Some(animations) = self.animations().filter(|all| index < all.len()) {
            animations.remove(index);
        }
        if index < self.clips.len() {
            self.clips.remove(index);
            self.own_clips -= usize::from(index < self.own_clips);
        }
    }

    /// Internal: drops the data of the clips that were removed. Call it after all clips are added.
    #[doc(hidden)]
    pub fn drop_unused_data(&mut self) {
        self.writer.drop_unused_data();
    }

    /// Internal: renames the animation with this index, if there is one.
    #[doc(hidden)]
    pub fn rename_clip(&mut self, index: usize, name: &str) {
        if let Some(Value::Object(animation)) = self.animations().and_then(|all| all.get_mut(index))
        {
            animation.insert("name".to_owned(), name.into());
        }
        if let Some(clip) = self.clips.get_mut(index) {
            *clip = clip.clone().with_name(name);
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
    /// The file is too large, or the name asks for a format that is not written or cannot hold this
    /// character: `.vrm` for one that is no VRM, or `.vrma` for one that is no biped.
    pub fn to_bytes(&self, name: impl AsRef<Path>) -> Result<Vec<u8>> {
        Ok(self.encode(name.as_ref(), |parts| Ok(parts.concat()))?.0)
    }

    /// Writes the file, all or not at all, in the format that its name ends in: `.gltf`, `.fbx`, `.bvh`,
    /// `.vrma`, or else GLB. It goes to the [file system](crate::ReadOptions::with_files) that the source
    /// was read with, and may replace a glTF or VRM source itself.
    ///
    /// # Errors
    /// As [`to_bytes`](Self::to_bytes), or the file cannot be written, or is another file that the
    /// source is made from.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.save_with_warnings(path).map(drop)
    }

    /// As [`save`](Self::save), and names each thing that the format could not hold.
    ///
    /// # Errors
    /// As [`save`](Self::save).
    pub fn save_with_warnings(&self, path: impl AsRef<Path>) -> Result<Vec<String>> {
        let path = path.as_ref();
        let write = |parts: &[&[u8]]| {
            if self.source.is_made_from(path) {
                let cause = "is a file that the character is made from, which would be lost";
                return Err(Error::new(ErrorKind::Unsupported, cause));
            }
            self.source.files().write_whole(path, parts)
        };
        Ok(self.encode(path, write)?.1)
    }
}
