use std::sync::Arc;

use flexor::Pose;

use crate::shot::BasePose;
use crate::shot::track::{Approach, KeyTrack, PinSpan, put};
use crate::{Channels, Edit, EditError, Operation, Shot, Warning};

impl Channels {
    /// Applies an edit to the channels themselves. Its frame and ease mean nothing here, and a pin
    /// holds until it is removed.
    ///
    /// # Errors
    /// As [`evaluate`](Self::evaluate) and [`Shot::apply`]. The channels are then as they were.
    pub fn apply(&mut self, base: &Pose, edit: &Edit) -> Result<Vec<Warning>, EditError> {
        self.apply_in(self.keyless_shot(base, None)?, edit)
    }

    /// As [`apply`](Self::apply), for the pose that [`evaluate_moved`](Self::evaluate_moved) gives.
    ///
    /// # Errors
    /// As [`apply`](Self::apply).
    pub fn apply_moved(
        &mut self,
        base: &Pose,
        moved: &Pose,
        edit: &Edit,
    ) -> Result<Vec<Warning>, EditError> {
        self.apply_in(self.keyless_shot(base, Some(moved))?, edit)
    }

    fn apply_in(&mut self, mut shot: Shot, edit: &Edit) -> Result<Vec<Warning>, EditError> {
        self.checked()?;
        for (&id, values) in &self.values {
            let mut track = KeyTrack::default();
            put(&mut track.keys, 0, values.unpinned(), None);
            if self.rig.get(id).is_layered() {
                track.fk_keys.clone_from(&track.keys);
            }
            track.pins.extend(values.hold.map(|hold| PinSpan { from: 0, until: 0, fade: 0, hold }));
            shot.tracks.insert(id, Arc::new(track));
        }
        let mut edit = Edit { frame: 0, ..edit.clone() };
        if let Operation::Pin(crate::Pin { until, .. }) = &mut edit.operation {
            *until = 0;
        }
        let warnings = shot.apply(&edit)?;
        self.values = shot.values(0.0, Approach::Leaving, None);
        self.values.retain(|id, _| shot.tracks.contains_key(id));
        Ok(warnings)
    }

    pub(crate) fn keyless_shot(
        &self,
        base: &Pose,
        moved: Option<&Pose>,
    ) -> Result<Shot, EditError> {
        let wanted = self.rig.skeleton().bone_count();
        for (field, given) in [("base", base.len()), ("moved", moved.map_or(wanted, |m| m.len()))] {
            if given != wanted {
                let problem = format!("has {given} bones, but the rig has {wanted}");
                return Err(EditError::invalid(field, problem));
            }
        }
        let mut shot = Shot::new(self.rig.clone());
        shot.base = BasePose::Fixed { pose: base.clone(), moved: moved.cloned() };
        Ok(shot)
    }
}
