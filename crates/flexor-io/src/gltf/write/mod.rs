//! Writing glTF: a source document with additions, or a character from nothing.

mod builder;
mod carry;
mod character;
mod clip;
mod constraints;
mod dressing;
mod mesh;
mod morphs;
mod named_curves;
mod physics;
mod prune;
mod rebase;
mod repack;
mod rest;
mod root;
mod springs;

use flexor::ragdoll::Profile;
use flexor::{Bone, Clip, Skeleton, Skin};
use flexor_character::{Character, Face};
use serde_json::Value;

use self::builder::Builder;
pub use self::carry::Timing;
pub(crate) use self::named_curves::morph_curves;
use super::{GltfDocument, container, uri};
use crate::dressing::Dressing;
use crate::error::{Error, Result};

/// A glTF file that is being put together. Where a method takes a `source`, it is the one that the
/// file was started from.
#[derive(Clone, Debug)]
pub(crate) struct GltfWriter {
    builder: Builder,
    /// The rest pose and the skins as the file has them now.
    skeleton: Skeleton,
    skins: Vec<Skin>,
    face: Face,
    /// With this, clips are packed.
    packed_keys: Option<clip::WrittenKeys>,
}

impl GltfWriter {
    /// Starts from all that a glTF source had, or else from the character.
    pub(crate) fn new(character: &Character, source: Option<&GltfDocument>) -> Result<Self> {
        let builder = match source {
            Some(document) => repack::repack(document)?,
            None => character::build(character)?,
        };
        Ok(Self {
            builder,
            skeleton: character.skeleton.clone(),
            skins: character.skins.clone(),
            face: character.face.clone(),
            packed_keys: None,
        })
    }

    /// Adds a bone that the character has and its glTF source has not. This was just started from them.
    pub(crate) fn add_root(
        &mut self,
        character: &Character,
        source: &GltfDocument,
        root: Bone,
    ) -> Result<()> {
        root::add(&mut self.builder, source, character, root)
    }

    /// Adds what an FBX file had besides its character, which this was just started from.
    pub(crate) fn with_dressing(mut self, dressing: Option<&Dressing>) -> Self {
        dressing.inspect(|dressing| dressing::add(&mut self.builder, dressing));
        self
    }

    pub(crate) fn skeleton(&self) -> &Skeleton {
        &self.skeleton
    }

    pub(crate) fn set_rest(
        &mut self,
        changed: &Character,
        source: Option<&GltfDocument>,
    ) -> Result<()> {
        let same_joints = |(a, b): (&Skin, &Skin)| a.joints() == b.joints();
        if changed.skeleton.bone_count() != self.skeleton.bone_count()
            || changed.skins.len() != self.skins.len()
            || !changed.skins.iter().zip(&self.skins).all(same_joints)
        {
            return Err(Error::invalid("the new rest pose is of another skeleton or other skins"));
        }
        if let Some(document) = source {
            rest::check_binds_were_read(document, &self.skins, &changed.skins)?;
        }
        rest::write_changes(&mut self.builder, &self.skeleton, &self.skins, changed);
        self.skeleton = changed.skeleton.clone();
        self.skins = changed.skins.clone();
        Ok(())
    }

    /// With `base`, the clip also gets what else that animation of the source drives.
    pub(crate) fn add_clip(
        &mut self,
        clip: &Clip,
        base: Option<(&GltfDocument, usize, Timing)>,
    ) -> Result<()> {
        let mut animation = match &mut self.packed_keys {
            Some(written) => {
                clip::packed_animation(&mut self.builder, &self.skeleton, clip, written)?
            }
            None => clip::animation(&mut self.builder, &self.skeleton, clip)?,
        };
        let Self { builder, skeleton, face, .. } = self;
        let written = named_curves::add_channels(builder, &mut animation, skeleton, face, clip)?;
        if let Some((document, index, timing)) = base {
            let timing = (timing, clip.seconds());
            carry::other_channels(builder, &mut animation, document, index, timing, &written)?;
        }
        animation.finish(&mut self.builder);
        Ok(())
    }

    /// From now on, clips are written in as few bytes as hold them.
    pub(crate) fn pack_clips(&mut self) {
        self.packed_keys.get_or_insert_default();
    }

    /// Drops the data that nothing uses. After this no clip may be added over one of the source's.
    pub(crate) fn drop_unused_data(&mut self) {
        prune::drop_unused_data(&mut self.builder);
        // The accessors have new numbers.
        self.packed_keys.iter_mut().for_each(|written| *written = clip::WrittenKeys::default());
    }

    pub(crate) fn set_ragdoll(&mut self, profile: &Profile) {
        physics::write(&mut self.builder, profile);
    }

    pub(crate) fn json(&self) -> &Value {
        &self.builder.json
    }

    pub(crate) fn json_mut(&mut self) -> &mut Value {
        &mut self.builder.json
    }

    /// The file as JSON text, with its data in a data URI.
    pub(crate) fn text(&self) -> String {
        let mut json = self.builder.finished_json();
        let binary = &self.builder.binary;
        if binary.is_empty() {
            return format!("{json:#}\n");
        }
        // The data may be a gigabyte, so it is encoded straight into the text. Its place is where
        // two texts with different URIs differ.
        let [empty, marked] = ["", "?"].map(|uri| {
            json["buffers"][0]["uri"] = uri.into();
            format!("{json:#}\n")
        });
        let place = empty.bytes().zip(marked.bytes()).take_while(|(a, b)| a == b).count();
        let (before, after) = empty.split_at(place);
        uri::data_between(before, binary, after)
    }

    /// Hands the file as GLB to `take`, in parts, so that its large buffer is not copied.
    pub(crate) fn glb<T>(
        &self,
        source: Option<&GltfDocument>,
        take: impl FnOnce(&[&[u8]]) -> Result<T>,
    ) -> Result<T> {
        let other_chunks = source.map_or(&[][..], |document| &document.other_chunks);
        let json = self.builder.finished_json().to_string();
        let [before, after] = container::wrap(&json, self.builder.binary.len(), other_chunks)?;
        take(&[&before, &self.builder.binary, &after])
    }
}
