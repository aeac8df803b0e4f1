//! The contents of a document at one step of its history.

use std::sync::Arc;

use flexor::Clip;
use flexor_rig::RigDescription;

use crate::performance::Performance;
use crate::rigging::{RigFault, RiggedCharacter};
use crate::{Base, Error};

/// All that undo restores and that a shot file holds. A clone shares the character and the clips.
#[derive(Clone, Debug)]
pub(crate) struct DocumentState {
    pub(crate) rigged: Arc<RiggedCharacter>,
    /// Its shot is always on the rig of `rigged`.
    pub(crate) performance: Performance,
}

impl DocumentState {
    /// A character in its rest pose, with no keys.
    pub(crate) fn new(rigged: RiggedCharacter) -> Self {
        Self { performance: Performance::new(&rigged), rigged: Arc::new(rigged) }
    }

    /// Replaces the rig, and warns of any keys that no longer fit it.
    pub(crate) fn set_rig(
        &mut self,
        description: &RigDescription,
    ) -> Result<Vec<String>, RigFault> {
        self.rigged = Arc::new(self.rigged.with_rig(description)?);
        Ok(self.performance.change_rig(&self.rigged)?)
    }

    /// Puts the keys on another motion, and says what of a fitted clip has no counterpart.
    pub(crate) fn set_base(&mut self, base: Base) -> Result<Vec<String>, Error> {
        self.performance.set_base(&self.rigged, base)
    }

    /// The character whose clips the base chooses among.
    pub(crate) fn clip_owner(&self) -> &RiggedCharacter {
        self.performance.clip_source.as_ref().unwrap_or(&self.rigged)
    }

    /// The clips that the base chooses among.
    pub(crate) fn base_clips(&self) -> &[Clip] {
        &self.clip_owner().character().clips
    }
}
