//! Writing glTF: a source document with additions, or a character from nothing.

mod builder;
mod carry;
mod character;
mod clip;
mod mesh;
mod physics;
mod repack;
mod rest;
mod springs;

use std::path::Path;

use flexor::ragdoll::{Profile, RagdollDescription};
use flexor::{Clip, Skeleton, Skin};
use flexor_character::Character;
use serde_json::Value;

use self::builder::Builder;
use super::{container, uri};
use crate::Asset;
use crate::disk::write_parts;
use crate::error::{Error, Result};

/// A glTF file that is being put together. [`Asset::export`] starts one.
///
/// It needs no other file: a source's buffers and images are taken into it. A step that fails may
/// leave unused data in it, but nothing invalid.
#[derive(Clone, Debug)]
pub struct Export {
    source: Asset,
    builder: Builder,
    /// The rest pose and the skins as the file has them now.
    skeleton: Skeleton,
    skins: Vec<Skin>,
}

impl Export {
    pub(crate) fn new(source: &Asset) -> Result<Self> {
        let character = source.character();
        let builder = match source.document() {
            Some(document) => repack::repack(document)?,
            None => character::build(character)?,
        };
        let (skeleton, skins) = (character.skeleton.clone(), character.skins.clone());
        Ok(Self { source: source.clone(), builder, skeleton, skins })
    }

    /// Takes the rest pose and inverse binds of a changed copy of the source's character. Only
    /// those that differ are written.
    ///
    /// # Errors
    /// The character has other bones or skins than the source, or changes inverse binds that are
    /// compressed.
    pub fn set_rest(&mut self, character: &Character) -> Result<()> {
        let same_joints = |(a, b): (&Skin, &Skin)| a.joints() == b.joints();
        if character.skeleton.bone_count() != self.skeleton.bone_count()
            || character.skins.len() != self.skins.len()
            || !character.skins.iter().zip(&self.skins).all(same_joints)
        {
            let error = Error::invalid("the new rest pose is of another skeleton or other skins");
            return Err(self.source.blame(error));
        }
        if let Some(document) = self.source.document() {
            let checked = rest::check_binds_were_read(document, &self.skins, &character.skins);
            checked.map_err(|error| self.source.blame(error))?;
        }
        rest::write_changes(&mut self.builder, &self.skeleton, &self.skins, character);
        (self.skeleton, self.skins) = (character.skeleton.clone(), character.skins.clone());
        Ok(())
    }

    /// Adds a clip as the last animation.
    ///
    /// # Errors
    /// The clip moves a bone that the character lacks, or is past a size limit.
    pub fn add_clip(&mut self, clip: &Clip) -> Result<()> {
        let animation = clip::animation(&mut self.builder, &self.skeleton, clip);
        animation.map_err(|error| self.source.blame(error))?.finish(&mut self.builder);
        Ok(())
    }

    /// Internal: it may change in any release.
    ///
    /// Adds a clip that was made on top of the source's clip `base`, played `plays` times. What that
    /// clip animates besides bones, such as morph weights, is carried over to the new one.
    ///
    /// # Errors
    /// As [`add_clip`](Self::add_clip), or the source has no such clip, or it is damaged.
    #[doc(hidden)]
    pub fn add_clip_over(&mut self, clip: &Clip, base: usize, plays: u32) -> Result<()> {
        let mut add = || {
            let base_clip = self.source.character().clips.get(base);
            let base_clip =
                base_clip.ok_or_else(|| Error::invalid(format!("has no clip {base}")))?;
            let mut animation = clip::animation(&mut self.builder, &self.skeleton, clip)?;
            if let Some(document) = self.source.document() {
                let timing =
                    carry::Timing { period: base_clip.seconds(), plays, end: clip.seconds() };
                carry::other_channels(&mut self.builder, &mut animation, document, base, timing)?;
            }
            animation.finish(&mut self.builder);
            Ok(())
        };
        add().map_err(|error| self.source.blame(error))
    }

    /// Writes a ragdoll as `OMI_physics_body`, `OMI_physics_shape` and `OMI_physics_joint`, in place
    /// of any bodies and joints that the file had. Its shapes and joints go on new nodes, after all
    /// the others. Call it after [`set_rest`](Self::set_rest).
    ///
    /// # Errors
    /// The description does not fit the character, as [`Profile::new`] says.
    pub fn set_ragdoll(&mut self, ragdoll: &RagdollDescription) -> Result<()> {
        let profile = Profile::new(&self.skeleton, ragdoll.clone());
        physics::write(
            &mut self.builder,
            &profile.map_err(|error| self.source.blame(error.into()))?,
        );
        Ok(())
    }

    /// Internal, and no part of the stable API: the JSON, for adding extensions.
    #[doc(hidden)]
    pub fn gltf_json_mut(&mut self) -> &mut Value {
        &mut self.builder.json
    }

    /// The file as GLB, which is also VRM's container.
    ///
    /// # Errors
    /// It would be larger than GLB's 4 GiB.
    pub fn to_glb(&self) -> Result<Vec<u8>> {
        let [before, after] = self.glb_wrapping()?;
        Ok([&before[..], &self.builder.binary, &after].concat())
    }

    /// The file as JSON text, with its data in a data URI.
    pub fn to_gltf(&self) -> String {
        let mut json = self.builder.finished_json();
        if !self.builder.binary.is_empty() {
            json["buffers"][0]["uri"] = uri::encode_data(&self.builder.binary).into();
        }
        format!("{json:#}\n")
    }

    /// Writes the file as [`write_atomically`](crate::write_atomically) does: as text if its name
    /// ends in `.gltf`, and otherwise as GLB. It may be a glTF or VRM source itself.
    ///
    /// # Errors
    /// The file is too large or cannot be written, is named as another format such as `.fbx`, or
    /// is another file that the source is made from.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let refuse =
            |cause: &str| Err(Error::new(crate::ErrorKind::Unsupported, cause).in_file(path));
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "fbx" | "bvh" => {
                refuse("FBX and BVH are only read; name the output .glb, .gltf or .vrm")
            }
            _ if self.source.is_made_from(path) => {
                refuse("is a file that the character is made from, which would be lost")
            }
            "obj" | "dae" | "stl" | "blend" | "usd" | "usda" | "usdc" | "usdz" | "png" | "jpg"
            | "gif" | "mp4" => refuse("a model is written as glTF; name it .glb, .gltf or .vrm"),
            "gltf" => write_parts(path, &[self.to_gltf().as_bytes()]),
            _ => {
                let [before, after] = self.glb_wrapping().map_err(|error| error.in_file(path))?;
                write_parts(path, &[&before, &self.builder.binary, &after])
            }
        }
    }

    fn glb_wrapping(&self) -> Result<[Vec<u8>; 2]> {
        let others = self.source.document().map_or(&[][..], |document| &document.other_chunks);
        container::wrap(
            &self.builder.finished_json().to_string(),
            self.builder.binary.len(),
            others,
        )
    }
}
