//! Giving a mirrored limb the way that its other side turned to its pose.
//!
//! A mirror reflects a pose, and a pose alone does not show a long turn.

use std::collections::BTreeMap;

use super::repair;
use super::timeline::Timeline;
use crate::EditError;
use crate::rig::{Component, ComponentId};
use crate::shot::time::KeyTime;
use crate::shot::track::{KeyTrack, Keyframe, find_key};
use crate::shot::turns::{forget_revolutions, mirror_long_turns, was_swung};

/// How every keyed component turns around one frame.
pub(super) struct TurnsBeforeMirror {
    frame: KeyTime,
    /// For the main layer and the FK layer of each.
    layers: BTreeMap<ComponentId, [LayerTurns; 2]>,
}

#[derive(Clone, Default)]
struct LayerTurns {
    /// The first two keys from the frame on. Each has the turns that lead to it.
    keys: Vec<Keyframe>,
    was_swung: bool,
}

impl LayerTurns {
    fn has_long_turn(&self) -> bool {
        self.keys.iter().any(|key| !key.turns.is_empty())
    }
}

impl TurnsBeforeMirror {
    pub(super) fn read(timeline: &Timeline, frame: KeyTime) -> Self {
        let mut layers = BTreeMap::new();
        for (&id, track) in &timeline.shot.tracks {
            let slot = timeline.shot.rig().component_at(id).free_rotation();
            let turns_of = |keys: &Vec<Keyframe>| {
                let later = &keys[keys.partition_point(|key| key.frame < frame)..];
                let was_swung = was_swung(keys, frame, slot);
                LayerTurns { keys: later.iter().take(2).cloned().collect(), was_swung }
            };
            layers.insert(id, [&track.keys, &track.fk_keys].map(turns_of));
        }
        Self { frame, layers }
    }

    /// `mirrored` are the components that have since taken their other side's pose.
    pub(super) fn reflect(
        &self,
        timeline: &mut Timeline,
        mirrored: &[ComponentId],
    ) -> Result<(), EditError> {
        let rig = timeline.shot.rig().clone();
        let components = mirrored.iter().map(|&id| rig.component_at(id));
        for limb in components.filter(|component| component.limb().is_some()) {
            let turns_of = |one: &Component| self.layers.get(&one.id).cloned().unwrap_or_default();
            let sources = turns_of(rig.other_side(limb).unwrap_or(limb));
            let frames = timeline.influence_of(limb, self.frame..=self.frame);
            let KeyTrack { keys, fk_keys, .. } = timeline.track_mut(limb, frames);
            let mut has_changed = false;
            for (keys, (source, own)) in
                [keys, fk_keys].into_iter().zip(sources.iter().zip(turns_of(limb)))
            {
                let Ok(index) = find_key(keys, self.frame) else { continue };
                let old: Vec<Keyframe> = keys[index..].iter().take(2).cloned().collect();
                if source.has_long_turn() || own.has_long_turn() {
                    mirror_long_turns(keys, index, &source.keys);
                }
                if source.was_swung || own.was_swung {
                    forget_revolutions(keys, index, limb.free_rotation());
                }
                has_changed |= !keys[index..].starts_with(&old);
            }
            if has_changed {
                repair::after_key(timeline, limb, self.frame)?;
            }
        }
        Ok(())
    }
}
