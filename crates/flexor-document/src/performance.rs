//! One character's animation: its keys, the base clip under them, and how they are baked.

use std::sync::Arc;

use flexor_io::limits;
use flexor_rig::{
    Checked, Edit, Plays, Shot, Warning, before_lock, check_rig, check_shot, lock_feet,
};

use crate::base::{self, Base, ClipPart, LeadIn, natural_fps};
use crate::rebase::{Playback, carried_keys};
use crate::rigging::RiggedCharacter;
use crate::{BakeSettings, Error};

/// All that makes one baked clip, apart from the character, which its methods are given.
///
/// A method that fails may leave it half changed, so a document calls them on a copy.
#[derive(Clone, Debug)]
pub(crate) struct Performance {
    /// The keys. Its base clip is the one that `base` and `clip_source` describe.
    pub(crate) shot: Shot,
    pub(crate) base: Base,
    pub(crate) lead_in: LeadIn,
    /// What those two come to on the clip.
    pub(crate) plays: Plays,
    pub(crate) part: ClipPart,
    /// Another character, whose clips `base` chooses among in place of this one's.
    pub(crate) clip_source: Option<Arc<RiggedCharacter>>,
    /// Whether the frame rate was asked for, and so no longer follows the base clip's.
    pub(crate) fps_is_chosen: bool,
    pub(crate) bake: BakeSettings,
}

impl Performance {
    /// The rest pose, with no keys.
    pub(crate) fn new(rigged: &RiggedCharacter) -> Self {
        Self {
            shot: Shot::new(rigged.rig.clone()),
            base: Base::default(),
            lead_in: LeadIn::Once,
            plays: 1.into(),
            part: ClipPart::default(),
            clip_source: None,
            fps_is_chosen: false,
            bake: BakeSettings::default(),
        }
    }

    pub(crate) fn has_keys(&self) -> bool {
        self.shot.last_key().is_some()
    }

    pub(crate) fn has_face_keys(&self) -> bool {
        self.shot.keyed_components().any(|name| self.shot.rig().is_face(name))
    }

    /// The frame at which a bake ends, numbered as keys are.
    pub(crate) fn last_frame(&self) -> u32 {
        self.bake.last_frame(&self.shot)
    }

    /// Puts the keys on another motion, and says what of a fitted clip has no counterpart.
    pub(crate) fn set_base(
        &mut self,
        rigged: &RiggedCharacter,
        base: Base,
    ) -> Result<Vec<String>, Error> {
        // A foot lock belongs to one motion, so it is taken off and made again.
        let unlocked = self
            .base
            .clip
            .and_then(|_| before_lock(&self.shot, &|shot| self.bake.last_frame(shot)));
        let locks_again = unlocked.is_some() && base.clip.is_some();
        if let Some(unlocked) = unlocked {
            self.shot = unlocked;
        }
        // Keys stay on the poses that they were made on, however often the clip then plays.
        let keeps_poses = self.has_keys() && base.clip == self.base.clip;
        let lead_in = if keeps_poses { self.lead_in } else { LeadIn::usual_for(&base) };
        let keyed = self.shot.clone();
        let old = self.playback();
        let mut notes = self.set_base_with(rigged, base, lead_in)?;
        if keeps_poses && old.part.is_known() {
            let clip = self.shot.base().cloned();
            self.shot = carried_keys(keyed, &old, &self.playback())?;
            self.shot.set_base(clip);
        }
        if locks_again {
            notes.extend(self.lock_feet()?);
        }
        Ok(notes)
    }

    fn playback(&self) -> Playback {
        Playback { base: self.base.clone(), part: self.part.clone(), plays: self.plays }
    }

    /// Has the next base chosen among the clips of `source`, or else of the character itself.
    pub(crate) fn set_clip_source(&mut self, source: Option<Arc<RiggedCharacter>>) {
        let is_same = match (&source, &self.clip_source) {
            (Some(new), Some(old)) => new.origin.is_same(&old.origin),
            (new, old) => new.is_none() && old.is_none(),
        };
        if !is_same {
            self.part = ClipPart::default();
        }
        self.clip_source = source;
    }

    /// As [`set_base`](Self::set_base), with the lead-in given.
    pub(crate) fn set_base_with(
        &mut self,
        rigged: &RiggedCharacter,
        base: Base,
        lead_in: LeadIn,
    ) -> Result<Vec<String>, Error> {
        let motion = base::build(&base, lead_in, rigged, self.clip_source.as_deref())?;
        if !self.fps_is_chosen && !self.has_keys() {
            self.shot.set_fps(natural_fps(motion.clip.as_ref())).map_err(Error::new)?;
        }
        self.shot.set_base(motion.clip);
        self.base = base;
        self.lead_in = lead_in;
        self.plays = motion.plays;
        self.part = motion.part;
        Ok(motion.notes)
    }

    /// Sets the rate that numbers the frames, which from then on does not follow the base clip's.
    pub(crate) fn choose_fps(&mut self, fps: f32) -> Result<(), Error> {
        self.fps_is_chosen = true;
        self.shot.set_fps(fps).map_err(Error::new)
    }

    /// Moves the keys to the character's new rig, and warns of any that had to be dropped.
    pub(crate) fn change_rig(&mut self, rigged: &RiggedCharacter) -> Result<Vec<String>, Error> {
        let rest_changes = rigged.rig.description().rest != self.shot.rig().description().rest;
        let (shot, dropped) = self.shot.with_rig(&rigged.rig).map_err(Error::new)?;
        self.shot = shot;
        // A fit, a cycle, a mirror image and the travel of a repeated clip depend on the rig.
        let is_as_stored = self.base.repeat == 1 && !self.base.changes_clip();
        if rest_changes || self.clip_source.is_some() || !is_as_stored {
            self.set_base_with(rigged, self.base.clone(), self.lead_in)?;
        }
        let warning =
            |name| format!("the keys of {name:?} were dropped, since the rig has lost it");
        Ok(dropped.iter().map(warning).collect())
    }

    pub(crate) fn apply(
        &mut self,
        edits: &mut dyn Iterator<Item = &Edit>,
    ) -> Result<Vec<Warning>, Error> {
        let mut warnings = Vec::new();
        for edit in edits {
            warnings.extend(self.shot.apply(edit).map_err(Error::new)?);
        }
        Ok(warnings)
    }

    /// Takes the keys, the rate and the looping of an edited clone of the shot.
    pub(crate) fn take_keys(&mut self, mut edited: Shot) -> Result<(), Error> {
        let ours = self.shot.rig();
        let theirs = edited.rig();
        if ours.description() != theirs.description() || ours.skeleton() != theirs.skeleton() {
            return Err(Error::new("the shot was made on another rig than this document's"));
        }
        // A saved shot names its base clip by `self.base`, so no other clip may come in this way.
        if edited.base() != self.shot.base() {
            edited.set_base(self.shot.base().cloned());
        }
        self.fps_is_chosen |= edited.fps() != self.shot.fps();
        self.shot = edited;
        Ok(())
    }

    /// Pins each foot while it is on the ground. Gives a summary, and then any warnings.
    pub(crate) fn lock_feet(&mut self) -> Result<Vec<String>, Error> {
        let last_frame = self.last_frame();
        let bones = self.shot.rig().skeleton().bone_count();
        limits::check_output(last_frame as usize + 1, bones).map_err(Error::new)?;
        let locked = lock_feet(&mut self.shot, last_frame).map_err(Error::new)?;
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
        let mut notes = vec![summary];
        notes.extend(locked.warnings.iter().map(ToString::to_string));
        Ok(notes)
    }

    /// The rig's faults, and then the motion's in order of time.
    pub(crate) fn check(&self, rigged: &RiggedCharacter) -> Checked {
        let mut checked = check_shot(rigged.character(), &self.shot, self.last_frame());
        checked.faults.splice(..0, check_rig(rigged.character(), &rigged.rig));
        checked
    }
}
