//! Clips from other characters, locked feet, and faults.

use std::path::Path;
use std::sync::Arc;

use flexor::Clip;
use flexor_io::{Asset, limits};
use flexor_rig::{
    Character, Checked, MotionError, Rig, check_rig, check_shot, fit_clip, lock_feet,
};

use crate::base::natural_fps;
use crate::open::Origin;
use crate::{Base, Document, Error};

/// A character whose clips are fitted to the document's.
#[derive(Debug)]
pub(crate) struct ClipSource {
    pub(crate) asset: Asset,
    pub(crate) origin: Origin,
    pub(crate) rig: Rig,
    reposed: Option<Arc<Character>>,
}

impl ClipSource {
    pub(crate) fn of(document: &Document) -> Arc<Self> {
        Arc::new(Self {
            asset: document.asset.clone(),
            origin: document.origin.clone(),
            rig: document.rig().clone(),
            reposed: document.state().reposed.clone(),
        })
    }

    pub(crate) fn character(&self) -> &Character {
        self.reposed.as_deref().unwrap_or(self.asset.character())
    }

    /// One of its clips, which must exist, on another character; and what has no counterpart, in words.
    pub(crate) fn fit(
        &self,
        index: usize,
        character: &Character,
        rig: &Rig,
    ) -> Result<(Clip, Vec<String>), Error> {
        self.asset.check_clip(index)?;
        let clip = &self.character().clips[index];
        let frames = (f64::from(clip.seconds()) * f64::from(natural_fps(Some(clip)))) as usize;
        let bones = rig.skeleton().bone_count().max(self.rig.skeleton().bone_count());
        limits::check_output(frames.saturating_add(1), bones)?;
        let fitted =
            fit_clip(clip, (self.character(), &self.rig), (character, rig)).map_err(|error| {
                match error {
                    MotionError::SourceLacks(_) => {
                        Error::new(format!("{error}; apply that file to the clip's character"))
                    }
                    MotionError::TargetLacks(_) => {
                        Error::new(format!("{error}; apply that file to the character"))
                    }
                    error => Error::new(error),
                }
            })?;
        let lists = [
            ("the character has no counterpart for the clip's", fitted.unused),
            ("the clip has no counterpart for the character's", fitted.unmoved),
        ];
        let lists = lists.into_iter().filter(|(_, names)| !names.is_empty());
        Ok((
            fitted.clip,
            lists.map(|(words, names)| format!("{words} {}", names.join(", "))).collect(),
        ))
    }
}

impl Document {
    /// Puts the keys on a clip of another document's character, fitted to this one, and says what has
    /// no counterpart. Only that document's character and rig count, and not its keys. From then on
    /// [`set_base`](Self::set_base) chooses among its clips.
    ///
    /// # Errors
    /// There is no such clip, either rig lacks hips or legs, or one is a biped and the other is not.
    pub fn fit_clip_from(&mut self, source: &Self, clip: usize) -> Result<Vec<String>, Error> {
        self.step(|state, document| {
            state.source = Some(ClipSource::of(source));
            state.base = Base::clip(clip);
            state.load_base(&document.asset).map_err(|error| error.in_file(source.character_path()))
        })
    }

    /// Goes back to the rest pose, and to choosing among the character's own clips.
    ///
    /// # Errors
    /// As [`set_base`](Self::set_base).
    pub fn use_own_clips(&mut self) -> Result<(), Error> {
        self.step(|state, document| {
            (state.source, state.base) = (None, Base::default());
            state.load_base(&document.asset).map(drop)
        })
    }

    /// The file that clips are fitted from, if they are.
    pub fn clip_source(&self) -> Option<&Path> {
        self.state().source.as_ref().map(|source| source.origin.path())
    }

    /// The clips that [`Base::clip`] chooses among: those of the [source](Self::clip_source) if there
    /// is one, and else the character's own.
    pub fn base_clips(&self) -> &[Clip] {
        self.state().base_clips(&self.asset)
    }

    pub(crate) fn clips_path(&self) -> &Path {
        self.clip_source().unwrap_or(self.character_path())
    }

    /// Pins each foot while it is on the ground, as one undo step, and says what was done.
    ///
    /// # Errors
    /// The rig has no legs, or the shot is past the limit on frames.
    pub fn lock_feet(&mut self) -> Result<Vec<String>, Error> {
        let bones = self.rig().skeleton().bone_count();
        limits::check_output(self.last_frame() as usize + 1, bones)
            .map_err(|error| self.blame(error))?;
        let locked = self.step(|state, document| {
            lock_feet(&mut state.shot, document.last_frame()).map_err(|error| document.blame(error))
        })?;
        let summary = match (locked.in_place, locked.contacts) {
            (Some(speed), _) => {
                format!("the clip walks in place at {speed:.2} m/s, so its feet are left to move")
            }
            (None, 0) => "no foot is on the ground without a pin, so none was locked".to_owned(),
            (None, count) => format!(
                "locked {count} ground contact{}, lowering the hips by at most {:.1} cm",
                if count == 1 { "" } else { "s" },
                100.0 * locked.lowered
            ),
        };
        Ok([summary].into_iter().chain(locked.warnings.iter().map(ToString::to_string)).collect())
    }

    /// The rig's faults, then the shot's in order of time. It evaluates every frame, before any springs
    /// or ragdoll.
    pub fn check(&self) -> Checked {
        let mut checked = check_shot(self.character(), self.shot(), self.last_frame());
        checked.faults.splice(..0, check_rig(self.character(), self.rig()));
        checked
    }
}
