use std::path::{Path, PathBuf};
use std::sync::Arc;

use flexor_io::Asset;
use flexor_rig::{Character, FoundRig, Rig, Shot};

use crate::history::History;
use crate::motion::ClipSource;
use crate::open::Origin;
use crate::{BakeSettings, Base, Error};

/// A character with its rig, its keys and the settings of its bake.
///
/// Every method that changes it makes one undo step, or fails and changes nothing. Clones share the
/// character, so one can be baked or saved on another thread.
#[derive(Clone, Debug)]
pub struct Document {
    pub(crate) asset: Asset,
    pub(crate) origin: Origin,
    pub(crate) found: Arc<FoundRig>,
    pub(crate) history: History<State>,
    pub(crate) path: Option<PathBuf>,
    pub(crate) warnings: Vec<String>,
}

/// All that undo restores.
#[derive(Clone, Debug)]
pub(crate) struct State {
    /// The asset's character in the rig's rest pose, where that is another.
    pub(crate) reposed: Option<Arc<Character>>,
    pub(crate) shot: Shot,
    pub(crate) base: Base,
    /// The other character whose clips `base` chooses among.
    pub(crate) source: Option<Arc<ClipSource>>,
    /// Whether the frame rate was asked for, and so no longer follows the base clip's.
    pub(crate) fps_is_chosen: bool,
    pub(crate) bake: BakeSettings,
}

impl State {
    pub(crate) fn character<'a>(&'a self, asset: &'a Asset) -> &'a Character {
        self.reposed.as_deref().unwrap_or(asset.character())
    }
}

impl Document {
    pub(crate) fn state(&self) -> &State {
        self.history.now()
    }

    /// Runs `change` on a copy of the state, which becomes the next step if it succeeds.
    pub(crate) fn step<T>(
        &mut self,
        change: impl FnOnce(&mut State, &Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut state = self.state().clone();
        let result = change(&mut state, self)?;
        self.history.push(state);
        Ok(result)
    }

    /// Internal: it may change in any release.
    ///
    /// Makes whatever `changes` does to the rig, keys and settings one undo step.
    ///
    /// # Errors
    /// Those of `changes`, and then none of them is made.
    #[doc(hidden)]
    pub fn as_one_step<T>(
        &mut self,
        changes: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.step(|state, document| {
            let mut changed = document.clone();
            let result = changes(&mut changed)?;
            state.clone_from(changed.state());
            Ok(result)
        })
    }

    /// The file as it was read: its format, its import settings and what was inferred.
    pub fn asset(&self) -> &Asset {
        &self.asset
    }

    /// The character, in the rig's rest pose.
    pub fn character(&self) -> &Character {
        self.state().character(&self.asset)
    }

    /// Where the character comes from: its file, or a name such as `demo:dog`.
    pub fn character_path(&self) -> &Path {
        self.origin.path()
    }

    /// The rig.
    pub fn rig(&self) -> &Rig {
        self.shot().rig()
    }

    /// The keys, to be evaluated. To preview a drag, edit a clone and then [`commit`](Self::commit) it.
    pub fn shot(&self) -> &Shot {
        &self.state().shot
    }

    /// The shot file that this was opened from or last saved to.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// What was amiss while opening, though not enough to stop it.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Whether it differs from what was opened or last saved. Undoing back to that clears it.
    pub fn is_dirty(&self) -> bool {
        self.history.is_dirty()
    }

    /// Internal: it may change in any release.
    ///
    /// A number that is the same only while the contents are: a key for whatever is derived from them.
    #[doc(hidden)]
    pub fn revision(&self) -> u64 {
        self.history.revision()
    }

    /// Whether there is a step to undo. The last 1,000 are kept.
    pub fn can_undo(&self) -> bool {
        self.history.can_undo()
    }

    /// Whether there is a step to redo.
    pub fn can_redo(&self) -> bool {
        self.history.can_redo()
    }

    /// Takes back the last step, and says whether there was one.
    pub fn undo(&mut self) -> bool {
        self.history.undo()
    }

    /// Makes the last undone step again, and says whether there was one.
    pub fn redo(&mut self) -> bool {
        self.history.redo()
    }
}
