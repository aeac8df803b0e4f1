//! Left and right as a viewer sees them.
//!
//! A rig takes its sides from the bones' names. Under a parent with a negative scale, or where the
//! names were given as seen from the front, the limbs called left are on the figure's right.

use flexor::anatomy::{BodyPart, Role};

use super::body_plan::limb_pairs;
use crate::{Character, Component, Rig};

/// Whether the limbs that are called left start on the figure's right.
fn is_mirrored(rig: &Rig) -> bool {
    let figure = rig.figure();
    let start = |part| Some(figure.position(rig.component_for(part)?.bones()[0]));
    let end = |part| Some(rig.anatomy().limb(part)?.end.as_dvec3());
    let leftward = |[left, right]: [BodyPart; 2]| {
        let apart = start(left)? - start(right)? + end(left)? - end(right)?;
        Some(apart.dot(figure.left()))
    };
    let roles = [Role::Leg, Role::Arm, Role::Wing, Role::Fin];
    let pairs = roles.into_iter().flat_map(|role| limb_pairs(rig, role));
    let sum: f64 = pairs.filter_map(leftward).sum();
    sum < 0.0
}

/// The rig with each component on the side that it is seen on. Names stay as they are.
pub(super) fn as_seen(character: &Character, rig: &Rig) -> Rig {
    if !is_mirrored(rig) {
        return rig.clone();
    }
    let mut description = rig.description().clone();
    for (name, fields) in &mut description.components {
        if let Some(part) = rig.component(name).and_then(|component| component.part().opposite()) {
            *fields = std::mem::take(fields).with_part(part);
        }
    }
    Rig::new(character, &description).unwrap_or_else(|_| rig.clone())
}

/// The component of `other` that is the same part of the body. For one with no known role, nothing
/// but a shared name can say.
pub(super) fn counterpart<'a>(component: &Component, other: &'a Rig) -> Option<&'a Component> {
    match component.role() {
        Role::Other => {
            other.component(component.name()).filter(|found| found.role() == Role::Other)
        }
        _ => other.component_for(component.part()),
    }
}

/// The same for a component of `own`, where either rig may be mirrored.
pub(super) fn counterpart_as_seen<'a>(
    component: &Component,
    own: &Rig,
    other: &'a Rig,
) -> Option<&'a Component> {
    match component.part().opposite() {
        Some(part) if part.role != Role::Other && is_mirrored(own) != is_mirrored(other) => {
            other.component_for(part)
        }
        _ => counterpart(component, other),
    }
}
