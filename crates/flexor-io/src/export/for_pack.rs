//! What a pack takes from an export, whose clips it holds.

use flexor::{Clip, Curve};
use serde_json::Value;

use super::Export;
use crate::error::Result;

impl Export {
    /// Internal: each clip that it would write, with that animation's `extras`, which may be null.
    #[doc(hidden)]
    pub fn clips_with_extras(&self) -> impl Iterator<Item = (&Clip, &Value)> {
        let animations = &self.writer.json()["animations"];
        self.clips.iter().enumerate().map(|(index, clip)| (clip, &animations[index]["extras"]))
    }

    /// Internal: the weights that a clip's morphs and expressions come to, by the index of the morph.
    /// A morph that stays at rest has no curve.
    ///
    /// # Errors
    /// They would be past the limit on keys.
    #[doc(hidden)]
    pub fn morph_curves(&self, clip: &Clip) -> Result<Vec<(usize, Curve<f32>)>> {
        let curves = crate::gltf::morph_curves(&self.source.character().face, clip);
        curves.map_err(|error| self.source.blame(error))
    }
}
