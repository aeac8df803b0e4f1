//! What the reader of any format makes of a file.

use std::collections::BTreeMap;
use std::sync::Arc;

use flexor_character::Character;

use crate::dressing::Dressing;
use crate::error::Error;
use crate::options::ImportSettings;

/// A file's character, and what was noticed while it was read.
#[derive(Clone, Debug)]
pub(crate) struct Contents {
    pub(crate) character: Character,
    /// What else an FBX file had.
    pub(crate) dressing: Option<Dressing>,
    pub(crate) import: ImportSettings,
    pub(crate) warnings: Vec<String>,
    pub(crate) notes: Vec<String>,
    /// Why a clip has none of its motion, by its index.
    pub(crate) undecoded_clips: BTreeMap<usize, Error>,
    /// Why the character has none of the file's springs, or of its physics.
    pub(crate) spring_fault: Option<Error>,
    pub(crate) ragdoll_fault: Option<Error>,
    #[cfg(feature = "fbx")]
    pub(crate) fbx_layout: Option<crate::fbx_layout::FbxLayout>,
}

impl Contents {
    pub(crate) fn new(character: Character) -> Self {
        Self {
            character,
            dressing: None,
            import: ImportSettings::default(),
            warnings: Vec::new(),
            notes: Vec::new(),
            undecoded_clips: BTreeMap::new(),
            spring_fault: None,
            ragdoll_fault: None,
            #[cfg(feature = "fbx")]
            fbx_layout: None,
        }
    }

    /// A copy without what only drawing and exporting need.
    pub(crate) fn motion_and_shape(&self) -> Self {
        let mut character = self.character.clone();
        character.images = Vec::new();
        character.materials = Vec::new();
        for mesh in character.meshes.iter_mut().chain(&mut character.hidden_meshes) {
            mesh.material = None;
            mesh.normals = Vec::new();
            mesh.uvs = Vec::new();
            mesh.colors = Vec::new();
            mesh.targets.iter_mut().for_each(|target| target.normals = Arc::default());
        }
        let only_extras = |dressing: &Dressing| Dressing {
            clip_extras: dressing.clip_extras.clone(),
            ..Dressing::default()
        };
        Self {
            dressing: self.dressing.as_ref().map(only_extras),
            import: self.import.clone(),
            warnings: self.warnings.clone(),
            notes: self.notes.clone(),
            undecoded_clips: self.undecoded_clips.clone(),
            ..Self::new(character)
        }
    }
}
