//! What corresponds between two rigs: their legs, their components and their directions.

use flexor::anatomy::{BodyPart, Role};
use flexor::glam::{DMat3, DQuat};

use super::backbone::Backbone;
use crate::motion::body_plan::{BodyPlan, leg_pairs, missing_partners};
use crate::motion::error::{MotionError, usual_names};
use crate::motion::sides::counterpart;
use crate::{Component, Rig};

/// Internal: it may change in any release.
///
/// Refuses two rigs that have too little in common. They must walk on the same plan of legs, or both
/// have wings, or have no legs and share some other part.
///
/// # Errors
/// They do not.
#[doc(hidden)]
pub fn check_body_plans(source: &Rig, target: &Rig) -> Result<(), MotionError> {
    let source_plan = BodyPlan::of(source);
    let target_plan = BodyPlan::of(target);
    let has_wings = |rig: &Rig| rig.components_of(Role::Wing).next().is_some();
    if (source_plan == target_plan && source_plan != BodyPlan::Legless)
        || (has_wings(source) && has_wings(target))
    {
        return Ok(());
    }
    let lacking = |rig: &Rig, legs: Vec<BodyPart>| {
        let hips = rig.hips().is_none().then_some(BodyPart::new(Role::Hips));
        usual_names(&hips.into_iter().chain(legs).collect::<Vec<_>>())
    };
    let [source_halves, target_halves] = [source, target].map(missing_partners);
    if !source_halves.is_empty() && source_plan != BodyPlan::ManyLegged {
        return Err(MotionError::SourceLacks(lacking(source, source_halves)));
    }
    if !target_halves.is_empty() && target_plan != BodyPlan::ManyLegged {
        return Err(MotionError::TargetLacks(lacking(target, target_halves)));
    }
    match (source_plan, target_plan) {
        (BodyPlan::Legless, BodyPlan::Legless) => check_shared_parts(source, target),
        (BodyPlan::Legless, plan) => Err(MotionError::SourceLacks(lacking(source, plan.legs()))),
        (plan, BodyPlan::Legless) => Err(MotionError::TargetLacks(lacking(target, plan.legs()))),
        (plan, _) => Err(MotionError::OtherBuild {
            source_is_biped: plan == BodyPlan::Biped,
            source_legs: 2 * leg_pairs(source).len(),
            missing: usual_names(&plan.missing_from(target)),
        }),
    }
}

/// Between figures with no legs, some limb or chain must correspond. Hips and a head are too little.
fn check_shared_parts(source: &Rig, target: &Rig) -> Result<(), MotionError> {
    fn movers(rig: &Rig) -> Vec<&Component> {
        let is_mover = |part: &&Component| !matches!(part.role(), Role::Hips | Role::Head);
        fitted_components(rig).filter(is_mover).collect()
    }
    let known_parts = |rig: &Rig| {
        let parts = movers(rig).into_iter().map(Component::part);
        usual_names(&parts.filter(|part| part.role != Role::Other).collect::<Vec<_>>())
    };
    if Backbone::of_both(source, target).is_some()
        || movers(source).iter().any(|part| counterpart(part, target).is_some())
    {
        return Ok(());
    }
    let usual = [vec![BodyPart::new(Role::Hips)], BodyPlan::Biped.legs()].concat();
    Err(match (known_parts(source), known_parts(target)) {
        (needed, _) if !needed.is_empty() => MotionError::TargetLacks(needed),
        (_, offered) if !offered.is_empty() => MotionError::SourceLacks(offered),
        _ => MotionError::SourceLacks(usual_names(&usual)),
    })
}

/// For each of the target's legs, the index of the source's that it follows. Both are in the order of
/// [`leg_pairs`]. There are none if either has no legs.
///
/// Where the target has more pairs, each extra one follows the second before it, since neighbouring
/// legs step in turn. Between different plans, which wings allow, pairs are matched from the back. A
/// single pair then moves every other pair crosswise, as in a trot.
pub(super) fn leg_sources(source: &Rig, target: &Rig) -> Vec<usize> {
    let source_pairs = leg_pairs(source).len();
    let target_pairs = leg_pairs(target).len();
    if source_pairs == 0 {
        return Vec::new();
    }
    let is_same_plan = BodyPlan::of(source) == BodyPlan::of(target);
    let count = 2 * source_pairs;
    let source_of = |leg: usize| {
        let from_back = target_pairs - 1 - leg / 2;
        match is_same_plan {
            true if leg < count => leg,
            true => count - 4 + (leg - count) % 4,
            false if source_pairs == 1 => (leg + from_back) % 2,
            false => 2 * (source_pairs - 1 - from_back % source_pairs) + leg % 2,
        }
    };
    (0..2 * target_pairs).map(source_of).collect()
}

/// Each of the target's components that takes any motion, after the source's that it takes it from.
pub(super) fn matched_components<'a>(
    source: &'a Rig,
    target: &'a Rig,
) -> Vec<(&'a Component, &'a Component)> {
    let source_legs = leg_pairs(source).concat();
    let target_legs = leg_pairs(target).concat();
    let leg_sources = leg_sources(source, target);
    let source_of = |component: &Component| match component.role() {
        Role::Leg => {
            let index = target_legs.iter().position(|&leg| leg == component.part())?;
            source.component_for(source_legs[*leg_sources.get(index)?])
        }
        Role::Toes if leg_sources.is_empty() => None,
        _ => counterpart(component, source),
    };
    fitted_components(target).filter_map(|part| Some((source_of(part)?, part))).collect()
}

/// The components that take part in a fit. The root does not: it only takes the travel.
pub(super) fn fitted_components(rig: &Rig) -> impl Iterator<Item = &Component> {
    rig.components().iter().filter(|component| !component.is_root())
}

/// The names of a rig's components that are not among `matched`, nor in a backbone that `other` has
/// too. A single loose bone, which is there only to be carried, is not worth naming.
pub(super) fn unmatched(rig: &Rig, other: &Rig, matched: &[&Component]) -> Vec<String> {
    let by_backbone = Backbone::of_both(rig, other).is_some();
    let is_only_carried = |part: &Component| {
        part.role() == Role::Other && part.carrier.is_some() && part.bones().len() == 1
    };
    let lone = fitted_components(rig).filter(|part| {
        let is_matched = (by_backbone && Backbone::takes_in(part.role()))
            || matched.iter().any(|one| one.name() == part.name());
        !is_matched && !is_only_carried(part)
    });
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
