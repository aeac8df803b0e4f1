//! Which component must be evaluated before which.
//!
//! What a component hangs from is fixed when the rig is built. What it follows, through its space
//! or a pin, can differ from frame to frame.

use flexor::{Bone, Skeleton};

use super::component::{Component, ComponentId};
use crate::values::{ComponentChannels, ResolvedSpace};

impl Component {
    /// Whether `other` moves a bone that this component hangs from or is carried by.
    pub(crate) fn hangs_from(&self, skeleton: &Skeleton, other: &Self) -> bool {
        if self.carrier.is_some_and(|carrier| other.moves(skeleton, carrier)) {
            return true;
        }
        let other_goes_first = (other.rank, other.id) < (self.rank, self.id);
        let is_under_other = |&top: &Bone| {
            let is_above =
                |&above: &Bone| skeleton.is_below(top, above) || (top == above && other_goes_first);
            other.tops.iter().any(is_above)
        };
        // A joint may hang from an earlier one through other bones. What poses those acts later, on
        // top of the limb. One that is carried elsewhere would take the joint away, and so is a cycle.
        let is_inside_self = |top: Bone| {
            other.carrier.is_none() && self.tops.iter().any(|&own| skeleton.is_below(top, own))
        };
        other.id != self.id
            && self.tops.iter().any(|top| is_under_other(top) && !is_inside_self(*top))
    }

    /// Whether `other` must be evaluated first, when this component has these channels.
    pub(crate) fn waits_for(
        &self,
        skeleton: &Skeleton,
        channels: &ComponentChannels,
        other: &Self,
    ) -> bool {
        self.hangs_from(skeleton, other) || self.follows(skeleton, channels, other)
    }

    /// Whether `other` moves the space or the pin that these channels hold this component in.
    pub(crate) fn follows(
        &self,
        skeleton: &Skeleton,
        channels: &ComponentChannels,
        other: &Self,
    ) -> bool {
        let follows_root = channels.space == ResolvedSpace::World && !self.is_root();
        (follows_root && other.is_root())
            || followed_bones(channels).any(|bone| other.moves(skeleton, bone))
    }
}

/// The bones that a component follows at one instant apart from its parent: those of its space and
/// of its pin.
pub(crate) fn followed_bones(channels: &ComponentChannels) -> impl Iterator<Item = Bone> + use<> {
    channels.space.bone().into_iter().chain(channels.hold.and_then(|hold| hold.to))
}

/// Components that each wait for the next, and the last for the first, even with no keys.
pub(super) fn find_cycle(
    skeleton: &Skeleton,
    components: &[Component],
) -> Option<Vec<ComponentId>> {
    let mut is_ordered = vec![false; components.len()];
    // A depth-first search. Each component of the path waits for the next.
    let mut path: Vec<ComponentId> = Vec::new();
    for start in components {
        path.push(start.id);
        while let Some(&last) = path.last() {
            let waiting = &components[last];
            let awaited = components.iter().find(|other| {
                !is_ordered[other.id] && waiting.waits_for(skeleton, &waiting.defaults, other)
            });
            let Some(awaited) = awaited else {
                is_ordered[last] = true;
                path.pop();
                continue;
            };
            if let Some(cycle_start) = path.iter().position(|&id| id == awaited.id) {
                return Some(path.split_off(cycle_start));
            }
            path.push(awaited.id);
        }
    }
    None
}
