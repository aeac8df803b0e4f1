//! The order of the components, which can differ from one character to the next.

use flexor::wide::lanes_of;

use super::lanes::Lanes;
use super::turn::Turn;
use crate::Channels;
use crate::evaluate::order::{followed, hangs_from};
use crate::rig::{Component, ComponentId, Rig};
use crate::values::{ComponentChannels, ResolvedSpace};

/// The components that have yet to act, each with the lanes in which it has.
///
/// They are tried in rounds, by their ids, so a character's order depends on its channels alone.
#[derive(Clone, Debug, Default)]
pub(super) struct Queue {
    pub(super) waiting: Vec<(ComponentId, u16)>,
    by_id: Vec<u16>,
}

impl Queue {
    pub(super) fn fill(&mut self, rig: &Rig, channels: &[Option<&Channels>], lanes: Lanes) {
        let unkeyed = |component: &Component| if component.acts_unkeyed() { lanes.bits } else { 0 };
        self.by_id.clear();
        self.by_id.extend(rig.components().iter().map(unkeyed));
        self.by_id.resize(rig.components().len() + rig.skeleton().bone_count(), 0);
        let may_act =
            |values: &ComponentChannels| values.space != ResolvedSpace::Parent || !values.is_base();
        for lane in lanes_of(lanes.bits) {
            for (&id, values) in channels[lane].iter().flat_map(|channels| &channels.values) {
                self.by_id[id] |= u16::from(may_act(values)) << lane;
            }
        }
        self.waiting.clear();
        self.waiting.reserve(self.by_id.len());
        self.waiting.extend(self.by_id.iter().copied().enumerate().filter(|&(_, bits)| bits != 0));
    }

    /// The lanes in which something that has yet to act moves what the component hangs from.
    pub(super) fn above(&self, rig: &Rig, component: &Component) -> u16 {
        let above = |&&(id, bits): &&(ComponentId, u16)| {
            bits != 0 && hangs_from(rig, component, rig.get(id))
        };
        self.waiting.iter().filter(above).fold(0, |lanes, (_, bits)| lanes | bits)
    }

    /// The lanes in which it moves a bone that the component's space or pin follows.
    pub(super) fn ahead(&self, rig: &Rig, turn: &Turn<'_>, lanes: Lanes) -> u16 {
        let waits = |lane: usize| {
            followed(turn.values[lane]).any(|bone| {
                self.waiting.iter().any(|&(id, bits)| {
                    bits >> lane & 1 == 1 && rig.get(id).moves(rig.skeleton(), bone)
                })
            })
        };
        lanes.filter(waits).bits
    }
}
