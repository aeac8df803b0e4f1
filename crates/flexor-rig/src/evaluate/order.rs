//! Which component must run before which. It can differ from frame to frame.

use std::collections::BTreeMap;

use flexor::Bone;

use crate::EditError;
use crate::rig::{Component, ComponentId, Rig};
use crate::values::{ComponentChannels, ResolvedSpace};

/// The bones that a component follows at one instant, apart from its parent.
pub(crate) fn followed(values: &ComponentChannels) -> impl Iterator<Item = Bone> + use<> {
    values.space.bone().into_iter().chain(values.hold.and_then(|hold| hold.to))
}

/// Whether `other` moves what `component` hangs from.
pub(crate) fn hangs_from(rig: &Rig, component: &Component, other: &Component) -> bool {
    let goes_first = (other.rank, other.id) < (component.rank, component.id);
    let is_under = |top: Bone| {
        other
            .tops
            .iter()
            .any(|&above| rig.skeleton().is_below(top, above) || (top == above && goes_first))
    };
    component.carrier.is_some_and(|carrier| other.moves(rig.skeleton(), carrier))
        || other.id != component.id && component.tops.iter().copied().any(is_under)
}

fn waits_for(
    rig: &Rig,
    component: &Component,
    values: &ComponentChannels,
    other: &Component,
) -> bool {
    hangs_from(rig, component, other)
        || (values.space == ResolvedSpace::World && other.is_root() && !component.is_root())
        || followed(values).any(|bone| other.moves(rig.skeleton(), bone))
}

/// An order in which to run `wanted` and all that they wait for.
pub(crate) fn order(
    rig: &Rig,
    values: &BTreeMap<ComponentId, ComponentChannels>,
    wanted: impl Iterator<Item = ComponentId>,
) -> Result<Vec<ComponentId>, EditError> {
    let mut done = Vec::with_capacity(values.len());
    // Each component that is waiting, and those that it has yet to be compared with.
    let mut waiting = Vec::new();
    for id in wanted {
        if !done.contains(&id) {
            waiting.push((id, values.keys()));
        }
        while let Some((id, others)) = waiting.last_mut() {
            let (component, own) = (rig.get(*id), &values[id]);
            match others.find(|&other| {
                waits_for(rig, component, own, rig.get(*other)) && !done.contains(other)
            }) {
                None => done.extend(waiting.pop().map(|(id, _)| id)),
                Some(&other) => {
                    if let Some(start) = waiting.iter().position(|(id, _)| *id == other) {
                        let components =
                            waiting[start..].iter().map(|(id, _)| rig.get(*id).name().to_owned());
                        return Err(EditError::Cycle {
                            frame: None,
                            components: components.collect(),
                        });
                    }
                    waiting.push((other, values.keys()));
                }
            }
        }
    }
    Ok(done)
}
