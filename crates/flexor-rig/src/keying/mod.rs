//! Changing a [`Shot`]: which keys an edit writes, and which others must then be repaired.
//!
//! What an edit does to a pose is the business of `pose_edit`. `frame_store` is the store that it is
//! given here, and turns its changes into keys. Every change is made on a [`Timeline`], which can take
//! it back, so that a refused one leaves the shot as it was.

mod backup;
mod frame_store;
mod host_curves;
mod hosted;
mod key_writer;
mod looping;
mod pins;
mod repair;
mod rerig;
mod retime;
mod spaces;
mod timeline;

use flexor::Clip;

#[doc(hidden)]
pub use host_curves::HostCurves;
#[doc(hidden)]
pub use hosted::{HostKey, HostPin, HostTrack, HostedShot};
use timeline::Timeline;

use crate::shot::checked_fps;
use crate::{Edit, EditError, Rig, Shot, Warning};

impl Shot {
    /// Applies an edit: it starts from the pose as evaluated at its frame, and keys the component there.
    /// What could only be done in part, such as a move out of reach, comes back as warnings.
    ///
    /// # Errors
    /// A name is unknown, the handle does not take the operation, a value is out of range, or
    /// components would follow each other in a cycle. The shot is then as it was.
    pub fn apply(&mut self, edit: &Edit) -> Result<Vec<Warning>, EditError> {
        // The shot is moved, since writing to a clone would copy every key of the track.
        let unkeyed = Self::new(self.rig().clone());
        let mut timeline = Timeline::new(std::mem::replace(self, unkeyed));
        let result = timeline.attempt(|timeline| frame_store::apply(timeline, edit));
        *self = timeline.shot;
        result
    }

    /// Puts the keys on a clip, which holds its last pose, or with `None` on the rest pose.
    pub fn set_base(&mut self, clip: Option<Clip>) {
        *self = on_new_base(Self { base: clip, ..self.clone() });
    }

    /// Sets the rate that numbers the frames. Keys stay on their frames.
    ///
    /// # Errors
    /// The rate is not from 0.01 to 10,000.
    pub fn set_fps(&mut self, fps: f32) -> Result<(), EditError> {
        let fps = checked_fps(fps)?;
        let retimes_base = self.base().is_some() && fps != self.fps();
        self.fps = Some(fps);
        if retimes_base {
            *self = on_new_base(self.clone());
        }
        Ok(())
    }

    /// Turning it on rewrites each component's last key to match its first, apart from the level
    /// distance that the root and the hips have travelled; so make the keys first. Splines then run
    /// across the seam, a pin on the last frame holds where the end was on the first, and an edit at
    /// either end of the shot changes both.
    ///
    /// It warns of each component that loses a pose because its keys end before the shot's do.
    ///
    /// # Errors
    /// The first keys' spaces make a cycle at the last keys. The shot is then as it was.
    pub fn set_looping(&mut self, looping: bool) -> Result<Vec<Warning>, EditError> {
        let open = Timeline::new(self.clone());
        let mut closed = Timeline::new(Self { looping, ..self.clone() });
        if looping {
            looping::close(&mut closed, looping::LeadingEnd::First)?;
        }
        let warnings = looping::lost_poses(&open, &closed);
        *self = closed.shot;
        Ok(warnings)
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
        let carried = rerig::carry_keys(&Timeline::new(self.clone()), rig)?;
        Ok((carried.shot, carried.left_behind))
    }
}

/// Repairs a shot whose base pose has changed under all its keys.
fn on_new_base(shot: Shot) -> Shot {
    let mut timeline = Timeline::new(shot);
    repair::reconcile_every_key(&mut timeline);
    timeline.shot
}
