//! Which format a file's name asks for, and an export in that format.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use super::Export;
use crate::Format;
use crate::convert::humanoid::{Humanoid, VRM_0, VRM_1, VRM_ANIMATION, has_extension};
use crate::convert::{Converted, bvh, naming, t_pose, vrma};
use crate::error::{Error, ErrorKind, Result};
use crate::message::printable;

/// Files that people might expect, and that are not written.
const OTHER_FORMATS: [&str; 12] =
    ["obj", "dae", "stl", "blend", "usd", "usda", "usdc", "usdz", "png", "jpg", "gif", "mp4"];

const CLIP_IN_VRM: &str = "VRM applications ignore a clip inside a .vrm; \
                           for one that they play, name the output .vrma";
const CLIP_NOT_FIRST: &str = "VRM applications play a file's first clip, and the new one is its last; \
                              for one that they play, name the output .vrma";
const KEYS_ON_EVERY_FRAME: &str = "in FBX and BVH whatever moves has a key on every frame, \
                                   so dropping keys makes the file no smaller";

impl Export {
    /// Internal: hands `take` the parts of the file, in the format that `path` names. With the result
    /// comes a warning for each thing that the format cannot hold.
    ///
    /// # Errors
    /// As [`to_bytes`](Self::to_bytes), and those of `take`.
    #[doc(hidden)]
    pub fn encode<T>(
        &self,
        path: &Path,
        take: impl FnOnce(&[&[u8]]) -> Result<T>,
    ) -> Result<(T, Vec<String>)> {
        let extension = extension_of(path);
        let encoded = self.check_name(path, &extension).and_then(|()| {
            let converted = match &*extension {
                "fbx" => self.to_fbx()?,
                "bvh" => self.to_bvh()?,
                "vrma" => self.to_vrma()?,
                "gltf" => return Ok((take(&[self.to_gltf().as_bytes()])?, Vec::new())),
                _ => {
                    let taken = self.writer.glb(self.source.document(), take)?;
                    return Ok((taken, self.unplayed_clip(&extension).into_iter().collect()));
                }
            };
            let is_dense = self.is_reduced && extension != "vrma";
            // Many clips may each give the same warning.
            let mut seen = BTreeSet::new();
            let warnings = converted.warnings.iter().filter(|&warning| seen.insert(warning));
            let warnings = warnings.map(|warning| printable(warning).into_owned());
            let warnings = warnings.chain(is_dense.then(|| KEYS_ON_EVERY_FRAME.to_owned()));
            Ok((take(&[&converted.bytes])?, warnings.collect()))
        });
        encoded.map_err(|error| error.in_file(path))
    }

    /// Internal: whether a file of this name is written with the source's springs and physics.
    #[doc(hidden)]
    pub fn keeps_extensions(path: &Path) -> bool {
        !["fbx", "bvh", "vrma"].contains(&&*extension_of(path))
    }

    /// Internal: whether a file of this name holds only the last clip.
    #[doc(hidden)]
    pub fn holds_one_clip(path: &Path) -> bool {
        extension_of(path) == "bvh"
    }

    fn has(&self, extension: &str) -> bool {
        has_extension(self.writer.json(), extension)
    }

    fn check_name(&self, path: &Path, extension: &str) -> Result<()> {
        let is_whole =
            Self::keeps_extensions(path) || (extension == "vrma" && self.has(VRM_ANIMATION));
        let cause = if OTHER_FORMATS.contains(&extension) {
            "a model is written as glTF, VRM, FBX or BVH; name it .glb, .gltf, .vrm, .vrma, .fbx or .bvh"
        } else if extension == "flexor" {
            "a pack needs the character's rig; export it from a document"
        } else if extension == "vrm" && !(self.has(VRM_0) || self.has(VRM_1)) {
            "the character is no VRM, so this would be none either; name it .glb, \
             or .vrma for a clip that VRM applications play"
        } else if !is_whole && self.source.is_read_from(path) {
            "is the character's own file, which would be lost; choose another name"
        } else {
            return Ok(());
        };
        Err(Error::new(ErrorKind::Unsupported, cause))
    }

    /// Says so if VRM applications would not play the clips that were added.
    fn unplayed_clip(&self, extension: &str) -> Option<String> {
        let is_added = self.clips.len() > self.own_clips;
        let is_hidden = self.has(VRM_ANIMATION) && self.own_clips > 0;
        let warning = if extension == "vrm" {
            Some(CLIP_IN_VRM)
        } else {
            is_hidden.then_some(CLIP_NOT_FIRST)
        };
        warning.filter(|_| is_added).map(str::to_owned)
    }

    #[cfg(feature = "fbx")]
    fn to_fbx(&self) -> Result<Converted> {
        let options = crate::ReadOptions::default();
        // A model that is read from memory can name no other file.
        let folder = crate::folder::Folder::of(None, &options);
        let (mut contents, document) =
            crate::gltf::read(&self.to_glb()?, Format::Glb, &folder, &options)?;
        // glTF does not say at what rate a clip was made.
        for (clip, known) in contents.character.clips.iter_mut().zip(&self.clips) {
            if let Some(rate) = known.frame_rate() {
                *clip = clip.clone().with_frame_rate(rate);
            }
        }
        let mut converted =
            crate::convert::fbx::write(&contents.character, &document, self.source.fbx_layout())?;
        let undecoded =
            contents.undecoded_clips.keys().map(|&index| contents.character.clips[index].name());
        converted
            .warnings
            .extend(naming("these clips could not be decoded, and move nothing:", undecoded));
        Ok(converted)
    }

    #[cfg(not(feature = "fbx"))]
    fn to_fbx(&self) -> Result<Converted> {
        Err(Error::new(ErrorKind::Unsupported, "Flexor was built without its `fbx` feature"))
    }

    fn to_bvh(&self) -> Result<Converted> {
        let character = self.source.character();
        let capture = (self.source.format() == Format::Bvh).then(|| self.source.import());
        let still = flexor::Clip::new("", Vec::new());
        let (clip, others) = self.clips.split_last().unwrap_or((&still, &[]));
        let mut converted = bvh::write(character, self.writer.skeleton(), clip, capture)?;
        converted.warnings.extend(self.meshes_left_out("BVH"));
        // A capture's one clip is what the new one was made from.
        let others = others.iter().filter(|_| capture.is_none()).map(flexor::Clip::name);
        converted.warnings.extend(naming("BVH holds one clip, and leaves out", others));
        Ok(converted)
    }

    /// The clips that were added come first. Only a VRM animation's own follow them.
    fn to_vrma(&self) -> Result<Converted> {
        let (character, skeleton) = (self.source.character(), self.writer.skeleton());
        let json = self.writer.json();
        let humanoid = match (Humanoid::of_vrm(json, skeleton, &character.humanoid), &self.body) {
            (Some(humanoid), _) => humanoid,
            (None, Some(body)) => t_pose::humanoid(skeleton, &(body.0)())?,
            (None, None) => {
                let cause = "a VRM animation of a character that is no VRM needs its rig; export it from a document";
                return Err(Error::new(ErrorKind::Unsupported, cause));
            }
        };
        let extras = |index: usize| -> &Value { &json["animations"][index]["extras"] };
        let mut clips: Vec<_> =
            self.clips.iter().enumerate().map(|(index, clip)| (clip, extras(index))).collect();
        clips.rotate_left(self.own_clips);
        let added = self.clips.len() - self.own_clips;
        let kept = if added == 0 || self.has(VRM_ANIMATION) { clips.len() } else { added };
        let others = clips.split_off(kept);
        let mut converted = vrma::write(&vrma::Animations {
            skeleton,
            humanoid: &humanoid,
            clips,
            expressions: &character.face.expressions,
            is_reduced: self.is_reduced,
        })?;
        if added > 1 {
            let first = self.clips[self.own_clips].name();
            converted.warnings.push(format!(
                "all {added} new clips are written, but most VRM applications play only the first, {first:?}"
            ));
        }
        let others = others
            .iter()
            .filter(|_| self.source.format() != Format::Bvh)
            .map(|(clip, _)| clip.name());
        converted.warnings.extend(naming(
            "VRM applications play one clip of a file, so it leaves out the character's own:",
            others,
        ));
        Ok(converted)
    }

    fn meshes_left_out(&self, format: &str) -> Option<String> {
        let has_meshes = !self.source.character().meshes.is_empty();
        has_meshes
            .then(|| format!("{format} holds a skeleton and its motion, and no mesh or material"))
    }
}

fn extension_of(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
