//! Changing a [`Shot`]: which keys an edit writes, and which others must then be repaired.
//!
//! What an edit does to a pose is the business of `pose_edit`. `frame_store` is the store that it is
//! given here, and turns its changes into keys. Every change is made on a [`Timeline`], which can take
//! it back, so that a refused one leaves the shot as it was.

mod backup;
mod face;
mod frame_store;
mod host_curves;
mod hosted;
mod key_writer;
mod loop_edit;
mod looping;
mod mirrored_turns;
mod neighbours;
mod pins;
mod repair;
mod rerig;
mod retime;
mod spaces;
mod timeline;

use std::ops::RangeInclusive;
use std::sync::Arc;

use flexor::Clip;

#[doc(hidden)]
pub use host_curves::HostCurves;
#[doc(hidden)]
pub use hosted::{HostKey, HostPin, HostTrack, HostedShot};
use timeline::Timeline;

use crate::shot::checked_fps;
use crate::shot::time::KeyTime;
use crate::{Edit, EditError, Keys, Operation, Rig, Shot, Warning};

impl Shot {
    /// Applies an edit: it starts from the pose as evaluated at its frame, and keys the component there.
    /// What could only be done in part, such as a move out of reach, comes back as warnings.
    ///
    /// # Errors
    /// A name is unknown, the handle does not take the operation, a value is out of range, or
    /// components would follow each other in a cycle. The shot is then as it was.
    pub fn apply(&mut self, edit: &Edit) -> Result<Vec<Warning>, EditError> {
        if self.rig.is_face(&edit.on) {
            return face::apply(self, edit);
        }
        if !(edit.on.eq_ignore_ascii_case(Edit::WHOLE_POSE) && face::is_reached_by(self, edit)) {
            return self.apply_to_body(edit);
        }
        // It is an error to delete or move no key at all, but the face's is enough.
        let shown = KeyTime::from(edit.frame).shown_with();
        if matches!(edit.operation, Operation::DeleteKey | Operation::MoveKey(_))
            && self.keyed_tracks().values().all(|track| track.frames_within(&shown).is_empty())
        {
            return face::apply(self, edit);
        }
        let keys = face::edited_keys(self, edit, &mut Vec::new())?;
        let old_keys = std::mem::replace(&mut self.face_keys, keys.into());
        self.apply_to_body(edit).inspect_err(|_| self.face_keys = old_keys)
    }

    fn apply_to_body(&mut self, edit: &Edit) -> Result<Vec<Warning>, EditError> {
        if self.looping {
            return loop_edit::apply(self, edit);
        }
        // The shot is moved, since writing to a clone would copy every key of the track.
        let unkeyed = Self::new(self.rig().clone());
        let mut timeline = Timeline::new(std::mem::replace(self, unkeyed));
        let result =
            timeline.attempt(|timeline| frame_store::apply(timeline, edit, edit.frame.into()));
        *self = timeline.shot;
        let applied = result?;
        looping::close_from_now_on(self, &applied.written);
        Ok(applied.warnings)
    }

    /// Puts the keys on a clip, which holds its last pose, or with `None` on the rest pose.
    pub fn set_base(&mut self, clip: Option<Clip>) {
        let mut timeline = Timeline::new(Self { base: clip, ..looping::opened(self) });
        repair::reconcile_every_key(&mut timeline);
        // The same keys closed before, so they make no cycle now.
        *self = looping::closed(&timeline.shot).unwrap_or(timeline.shot);
    }

    /// Sets the rate that numbers the frames. Keys and pins keep their times, and so the motion stays
    /// as it is. One that then lies between two frames is shown, and edited, on the nearer.
    ///
    /// # Errors
    /// The rate is not from 0.01 to 10,000, or a key would be past [`MAX_FRAME`](Self::MAX_FRAME).
    pub fn set_fps(&mut self, fps: f32) -> Result<(), EditError> {
        let mut changed = Self { fps: Some(checked_fps(fps)?), ..looping::opened(self) };
        if fps != self.fps() {
            let ratio = f64::from(fps) / f64::from(self.fps());
            retime::change_rate(&mut changed.tracks, ratio)?;
            let face_keys = Arc::make_mut(&mut changed.face_keys).iter_mut();
            retime::renumber(face_keys.map(|key| &mut key.frame), ratio)?;
        }
        *self = looping::closed(&changed)?;
        Ok(())
    }

    /// Internal: it may change in any release.
    ///
    /// Drops the keys outside `kept`, and cuts pins short there. A component that loses keys gets one
    /// at that end, which holds its pose. Then frame `f` becomes `(f - origin) * ratio`.
    ///
    /// # Errors
    /// A key would be past [`MAX_FRAME`](Self::MAX_FRAME), or two could not be told apart.
    #[doc(hidden)]
    pub fn cut_and_retime(
        &mut self,
        kept: RangeInclusive<u32>,
        origin: f64,
        ratio: f64,
    ) -> Result<(), EditError> {
        let mut open = Self { looping: false, ..looping::opened(self) };
        retime::cut(&mut open, kept)?;
        retime::shift(&mut open, -origin);
        retime::change_rate(&mut open.tracks, ratio)?;
        let face_keys = Arc::make_mut(&mut open.face_keys).iter_mut();
        retime::renumber(face_keys.map(|key| &mut key.frame), ratio)?;
        self.set_keys(&open.keys())
    }

    /// A loop is a way of reading the keys, and changes none. On its last frame each component shows
    /// its first pose, moved on by the level distance that the root and the hips have travelled. One
    /// whose keys end sooner runs on to that. Splines run across the seam, and later frames go round
    /// again with the travel carried.
    ///
    /// It runs from the first key to the last, or over all of a base clip. Its two ends are one pose,
    /// so an edit at either changes both. At present it gives no warnings.
    ///
    /// # Errors
    /// The first keys' spaces make a cycle with a pin on the last frame. The shot is then as it was.
    pub fn set_looping(&mut self, looping: bool) -> Result<Vec<Warning>, EditError> {
        *self = looping::closed(&Self { looping, ..looping::opened(self) })?;
        Ok(Vec::new())
    }

    /// Replaces every key and pin with stored ones, exactly as they were. Set the base and the rate
    /// first.
    ///
    /// # Errors
    /// They name something that the rig lacks, a value is out of range, or they make a cycle.
    pub fn set_keys(&mut self, keys: &Keys) -> Result<(), EditError> {
        *self = looping::closed(&self.with_stored_keys(keys)?)?;
        Ok(())
    }

    /// Internal: it may change in any release.
    ///
    /// For a loop whose keys were closed when they were made, as in a shot file of version 1. Any
    /// component that closing would move plays its keys as they are, until it is next edited.
    ///
    /// # Errors
    /// As [`set_looping`](Self::set_looping).
    #[doc(hidden)]
    pub fn keep_loop_as_keyed(&mut self) -> Result<(), EditError> {
        let mut open = looping::opened(self);
        for component in looping::moved_by_closing(self) {
            let track = Arc::make_mut(open.tracks.entry(component.id).or_default());
            track.closes_itself = true;
            looping::give_a_key(track, component, self);
        }
        *self = looping::closed(&open)?;
        Ok(())
    }

    /// The same shot on another rig of the same bones, with the names of any components whose keys
    /// were left behind because the new rig lacks them. A renamed component keeps its keys.
    ///
    /// Keys are offsets, so they ride on a changed rest pose. Where a limb's `mix` or number of joints
    /// has changed, each key is posed again with its end and pole where they were.
    ///
    /// # Errors
    /// The rig has another number of bones, or the keys make a cycle on it.
    pub fn with_rig(&self, rig: &Rig) -> Result<(Self, Vec<String>), EditError> {
        let carried = rerig::carry_keys(&Timeline::new(looping::opened(self)), rig)?;
        Ok((looping::closed(&carried.shot)?, carried.left_behind))
    }
}
