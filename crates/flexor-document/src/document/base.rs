//! The motion under the chosen clip's keys.

use std::ops::RangeInclusive;
use std::path::Path;

use flexor::Clip;
use flexor_rig::{ClipMotion, measure_clip};

use super::Document;
use crate::{Base, Error, bake, base};

/// The base clip.
impl Document {
    /// The motion that keys are offsets from.
    pub fn base(&self) -> &Base {
        &self.performance().base
    }

    /// The clips that [`Base::clip`] chooses among: those of the [source](Self::clip_source) if there
    /// is one, and else the character's own.
    pub fn base_clips(&self) -> &[Clip] {
        self.history.now().base_clips()
    }

    /// The frames of the base clip that are played, if a [range](Base::range) or a [cycle](Base::cycle)
    /// chose them.
    pub fn base_frames(&self) -> Option<RangeInclusive<u32>> {
        self.performance().part.frames.clone()
    }

    /// The velocity and the ground contacts of the chosen clip, with its keys and its
    /// [travel](crate::BakeSettings::travel), before any simulation.
    ///
    /// # Errors
    /// The shot is too long to bake.
    pub fn measure(&self) -> Result<ClipMotion, Error> {
        let played = bake::as_exported(self.rigged(), self.performance());
        let played = played.map_err(|error| self.name_in(error))?;
        Ok(played.base().map(|clip| measure_clip(played.rig(), clip)).unwrap_or_default())
    }

    /// The file that clips are fitted from, if they are.
    pub fn clip_source(&self) -> Option<&Path> {
        self.performance().clip_source.as_ref().map(|source| source.origin.path())
    }

    /// The index of the [base clip](Self::base_clips) that has this name, or else this number. Of
    /// several with one name it is the last, which is the one most recently baked.
    ///
    /// # Errors
    /// There is no such clip. The message gives the nearest name.
    pub fn find_clip(&self, name_or_index: &str) -> Result<usize, Error> {
        let index = base::find_clip(self.base_clips(), name_or_index);
        index.map_err(|error| error.in_file(self.history.now().clip_owner().origin.path()))
    }

    /// The [base clip](Self::base_clips) to take when none is named: the first that moves. If none
    /// does it is the first, and `None` if there are no clips.
    pub fn default_clip(&self) -> Option<usize> {
        self.history.now().clip_owner().default_clip()
    }

    /// Puts the keys on another motion. Frames are numbered at the clip's own rate, unless there are
    /// keys already or a rate was chosen.
    ///
    /// A [foot lock](Self::lock_feet) is made again. On the same clip, other keys and pins follow its
    /// range and its speed.
    ///
    /// # Errors
    /// There is no such clip, it cannot be decoded, or it would be too long; or its range is outside
    /// it, it has no cycle, or its speed is out of range; or keys that were made by hand would have to
    /// be mirrored, or such pins put on another cycle.
    pub fn set_base(&mut self, base: Base) -> Result<(), Error> {
        let result = self.history.step(|state| state.set_base(base).map(drop));
        result.map_err(|error| error.in_file(self.history.now().clip_owner().origin.path()))
    }

    /// Puts the keys on a clip of another document's character, fitted to this one, and says what has
    /// no counterpart. Only that document's character and rig count, and not its keys. From then on
    /// [`set_base`](Self::set_base) chooses among its clips.
    ///
    /// # Errors
    /// There is no such clip, either rig lacks hips or legs, or one is a biped and the other is not.
    pub fn fit_clip_from(&mut self, source: &Self, clip: usize) -> Result<Vec<String>, Error> {
        self.fit_base_from(source, Base::clip(clip))
    }

    /// As [`fit_clip_from`](Self::fit_clip_from), with all the settings of a base.
    ///
    /// # Errors
    /// Those of [`fit_clip_from`](Self::fit_clip_from) and of [`set_base`](Self::set_base).
    pub fn fit_base_from(&mut self, source: &Self, base: Base) -> Result<Vec<String>, Error> {
        let notes = self.history.step(|state| {
            state.performance.set_clip_source(Some(source.history.now().rigged.clone()));
            state.set_base(base).map_err(|error| error.in_file(source.character_path()))
        })?;
        self.ledger.note_clip_source(&*self.files, &source.ledger);
        Ok(notes)
    }

    /// Goes back to the rest pose, and to choosing among the character's own clips.
    ///
    /// # Errors
    /// As [`set_base`](Self::set_base).
    pub fn use_own_clips(&mut self) -> Result<(), Error> {
        self.history.step(|state| {
            state.performance.set_clip_source(None);
            state.set_base(Base::default()).map(drop)
        })
    }
}
