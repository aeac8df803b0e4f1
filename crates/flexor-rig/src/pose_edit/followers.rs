//! Which components a change to one of them can leave with FK and IK channels that disagree.

use std::collections::{BTreeMap, BTreeSet};

use flexor::Bone;

use crate::rig::{Component, ComponentId, Rig};
use crate::values::ResolvedSpace;

/// `changed` and every component that it can move, directly or through others.
///
/// `bones_followed` has each component with channels of its own, and the bones that its spaces and
/// pins name.
pub(crate) fn followers_of(
    rig: &Rig,
    changed: &Component,
    mut bones_followed: BTreeMap<ComponentId, BTreeSet<Bone>>,
) -> BTreeSet<ComponentId> {
    for component in rig.components().iter().filter(|component| component.acts_unkeyed()) {
        bones_followed.entry(component.id).or_default();
    }
    let mut followers = BTreeSet::from([changed.id]);
    let mut unvisited = vec![changed];
    while let Some(leader) = unvisited.pop() {
        for (&id, bones) in &bones_followed {
            let candidate = rig.component_at(id);
            let follows = leader.is_root()
                || candidate.hangs_from(rig.skeleton(), leader)
                || bones.iter().any(|&bone| leader.moves(rig.skeleton(), bone));
            if follows && followers.insert(id) {
                unvisited.push(candidate);
            }
        }
    }
    followers
}

/// Whether a follower's FK and IK channels can come to disagree. In its parent's space and with no
/// pin they cannot, because both move with the body.
pub(crate) fn can_drift(space: ResolvedSpace, is_pinned: bool) -> bool {
    space != ResolvedSpace::Parent || is_pinned
}
