//! The contents of a document at one step of its history.

use std::collections::BTreeSet;
use std::sync::Arc;

use flexor::{Bone, Clip};
use flexor_rig::{Edit, RigDescription, Warning};

use crate::history::Replay;
use crate::performance::Performance;
use crate::rigging::{RigFault, RiggedCharacter};
use crate::{Base, Error};

/// All that undo restores and that a shot file holds. A clone shares the character and the clips.
#[derive(Clone, Debug)]
pub(crate) struct DocumentState {
    pub(crate) rigged: Arc<RiggedCharacter>,
    /// Its shot is always on the rig of `rigged`.
    pub(crate) performance: Performance,
    /// The nodes whose meshes are not drawn.
    pub(crate) hidden_meshes: BTreeSet<Bone>,
}

impl Replay for DocumentState {
    type Change = Arc<[Edit]>;

    fn replay(&mut self, edits: &Arc<[Edit]>) {
        _ = self.performance.apply(&mut edits.iter());
    }
}

impl DocumentState {
    /// A character in its rest pose, with no keys.
    pub(crate) fn new(rigged: RiggedCharacter) -> Self {
        Self {
            performance: Performance::new(&rigged),
            rigged: Arc::new(rigged),
            hidden_meshes: BTreeSet::new(),
        }
    }

    /// Applies all of the edits, or none.
    pub(crate) fn apply(&mut self, edits: &[&Edit]) -> Result<Vec<Warning>, Error> {
        // A shot takes back one failed edit by itself, with no copy of its keys.
        let before = (edits.len() > 1).then(|| self.performance.clone());
        let result = self.performance.apply(&mut edits.iter().copied());
        if let Some(before) = before.filter(|_| result.is_err()) {
            self.performance = before;
        }
        result
    }

    /// Whether a node holds a mesh.
    pub(crate) fn has_mesh(&self, node: Bone) -> bool {
        self.rigged.character().meshes.iter().any(|mesh| mesh.bone == node)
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
        self.follow_clip(base.clip)?;
        self.performance.set_base(&self.rigged, base)
    }

    /// Goes over to the figure that a base clip moves, unless one is chosen or has keys.
    pub(crate) fn follow_clip(&mut self, clip: Option<usize>) -> Result<(), Error> {
        let Some(owner) = self.clip_owner().following(clip)? else { return Ok(()) };
        if self.performance.clip_source.is_some() {
            self.performance.clip_source = Some(Arc::new(owner));
        } else if !self.performance.has_keys() {
            self.rigged = Arc::new(owner);
            self.performance.change_rig(&self.rigged)?;
        }
        Ok(())
    }

    /// Rigs the figure of this name, and warns of any keys that do not fit it.
    pub(crate) fn choose_figure(&mut self, name: &str) -> Result<Vec<String>, Error> {
        let figure = self.rigged.figures.named(name)?;
        let is_change = figure != self.rigged.figure;
        self.rigged = Arc::new(self.rigged.with_chosen_figure(figure)?);
        if is_change { self.performance.change_rig(&self.rigged) } else { Ok(Vec::new()) }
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
