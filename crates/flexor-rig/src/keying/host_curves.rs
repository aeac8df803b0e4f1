//! Asking a host what its own curves play.

use std::fmt::Debug;
use std::ops::RangeInclusive;
use std::sync::Arc;

use flexor::Pose;

use crate::rig::ComponentId;
use crate::shot::time::KeyTime;
use crate::shot::track::{Keyframe, find_key};
use crate::{Channels, Shot};

/// What a host plays. It is asked about a frame many times, so it should remember its answers.
pub trait HostCurves: Debug + Send + Sync {
    /// The base pose at a frame. It has the rig's number of bones.
    fn base_pose(&self, frame: u32) -> Pose;

    /// The channels that the host's curves give at a frame.
    fn channels(&self, frame: u32) -> Channels;
}

/// What a timeline keeps of the host whose keys it has.
#[derive(Clone, Debug)]
pub(super) struct HostLink {
    pub(super) curves: Arc<dyn HostCurves>,
    /// Each component that has been keyed, with the frames that this can reach. Their followers
    /// cannot be repaired until the host has put the new keys in its curves.
    pub(super) unrepaired: Vec<(ComponentId, RangeInclusive<KeyTime>)>,
}

impl HostLink {
    /// What the host plays at a frame, except where `shot` has a key on that very frame: such a
    /// component, or layer of one, has its channels from `sampled`.
    pub(super) fn channels(&self, shot: &Shot, frame: KeyTime, sampled: &Channels) -> Channels {
        let rig = shot.rig();
        let mut channels = Channels::new(rig);
        for (id, played) in self.curves.channels(frame.nearest_frame()).iter() {
            channels.of_mut(rig.component_at(id)).copy_from(played);
        }
        let has_key = |keys: &[Keyframe]| find_key(keys, frame).is_ok();
        for (&id, track) in &shot.tracks {
            let component = rig.component_at(id);
            let fk_keys = if component.is_layered() { &track.fk_keys } else { &track.keys };
            let keyed = sampled.of(component);
            let values = channels.of_mut(component);
            let played = values.clone();
            if has_key(&track.keys) {
                values.copy_from(keyed);
            }
            values.take_fk_from(if has_key(fk_keys) { keyed } else { &played });
        }
        channels
    }
}
