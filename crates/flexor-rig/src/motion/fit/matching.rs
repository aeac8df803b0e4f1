//! What corresponds between two rigs: their legs, their components and their directions.

use flexor::anatomy::Role;
use flexor::glam::{DMat3, DQuat};

use crate::motion::body_plan::BodyPlan;
use crate::motion::error::{MotionError, usual_names};
use crate::{Component, Rig};

/// The source's body plan, if the target has all the parts for it too.
pub(super) fn shared_body_plan(source: &Rig, target: &Rig) -> Result<BodyPlan, MotionError> {
    let target_plan = BodyPlan::of(target);
    let Some(plan) = BodyPlan::of(source) else {
        let missing = target_plan.unwrap_or(BodyPlan::Biped).missing_from(source);
        return Err(MotionError::SourceLacks(usual_names(&missing)));
    };
    let missing = usual_names(&plan.missing_from(target));
    if missing.is_empty() {
        Ok(plan)
    } else if target_plan.is_none() {
        Err(MotionError::TargetLacks(missing))
    } else {
        Err(MotionError::OtherBuild { source_is_biped: plan == BodyPlan::Biped, missing })
    }
}

/// The component of `other` that is the same part of the body. For one with no known role, nothing
/// but a shared name can say.
pub(in crate::motion) fn counterpart<'a>(
    component: &Component,
    other: &'a Rig,
) -> Option<&'a Component> {
    match component.role() {
        Role::Other => {
            other.component(component.name()).filter(|found| found.role() == Role::Other)
        }
        _ => other.component_for(component.part()),
    }
}

/// The components that take part in a fit. The root does not: travel goes on the hips.
pub(super) fn fitted_components(rig: &Rig) -> impl Iterator<Item = &Component> {
    rig.components().iter().filter(|component| !component.is_root())
}

/// The names of those that `other` has nothing for.
pub(super) fn without_counterpart(rig: &Rig, other: &Rig) -> Vec<String> {
    let lone = fitted_components(rig).filter(|component| counterpart(component, other).is_none());
    lone.map(|component| component.name().to_owned()).collect()
}

/// The rotation from the source's scene to the target's, which makes the two face the same way.
pub(super) fn source_to_target(source: &Rig, target: &Rig) -> DQuat {
    let figure_to_scene = |rig: &Rig| {
        let axes =
            DMat3::from_cols(rig.left().as_dvec3(), rig.up().as_dvec3(), rig.forward().as_dvec3());
        DQuat::from_mat3(&axes).normalize()
    };
    figure_to_scene(target) * figure_to_scene(source).inverse()
}
