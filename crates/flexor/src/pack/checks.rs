//! What a pack requires of its parts, so that whatever reads one can rely on them.

use glam::Vec3;

use super::Animation;
use crate::anatomy::{Anatomy, LimbAnatomy};
use crate::spring::SpringDescription;
use crate::{Bone, Error, ModelPose, Skeleton};

/// How far from 1 the length of a unit vector may be, and from 0 the cosine of a right angle.
const ROUNDING: f32 = 1e-3;
/// The most steps that springs may take in one frame.
const MOST_SPRING_STEPS: u32 = 1024;
/// The most pairs of a spring chain and a collider.
const MOST_COLLISION_PAIRS: usize = 1 << 20;

pub(super) fn check_rest(skeleton: &Skeleton) -> Result<(), Error> {
    let rest = ModelPose::rest(skeleton);
    match skeleton.order().iter().find(|&&bone| !rest[bone].is_finite()) {
        Some(&bone) => Err(skeleton.invalid(bone, "rest matrix", "is not finite in model space")),
        None => Ok(()),
    }
}

pub(super) fn check_anatomy(skeleton: &Skeleton, anatomy: &Anatomy) -> Result<(), Error> {
    let is_square = anatomy.up.dot(anatomy.forward).abs() < ROUNDING;
    if !(is_unit(anatomy.up) && is_unit(anatomy.forward) && is_square) {
        let problem = "are not unit directions at a right angle";
        return Err(Error::invalid("the anatomy's `up` and `forward`", problem));
    }
    if !anatomy.floor.is_finite() {
        return Err(Error::invalid("the anatomy's floor", "is not finite"));
    }
    let riders = anatomy.riders.iter().flat_map(|rider| [rider.bone, rider.carrier]);
    let bones = anatomy.root.iter().copied().chain(anatomy.hips).chain(anatomy.head).chain(riders);
    check_bones(skeleton, bones, "a bone of the anatomy")?;
    anatomy.limbs.iter().try_for_each(|limb| check_limb(skeleton, limb))?;
    for chain in &anatomy.chains {
        let what = format!("the chain `{}`", chain.part);
        check_bones(skeleton, chain.bones.iter().copied(), &format!("a bone of {what}"))?;
        if chain.bones.is_empty() || chain.tip.is_some_and(|tip| !tip.is_finite()) {
            return Err(Error::invalid(what, "has no bones, or a tip that is not finite"));
        }
    }

    // A skeleton that has the riders on their carriers cannot be built if they make a cycle.
    let parents = anatomy.parents(skeleton).into_iter();
    let parents: Vec<Option<usize>> = parents.map(|parent| parent.map(Bone::index)).collect();
    let names: Vec<&str> = skeleton.bones().map(|bone| skeleton.given_name(bone)).collect();
    Skeleton::named(&parents, skeleton.rest(), &names).map(drop)
}

fn check_limb(skeleton: &Skeleton, limb: &LimbAnatomy) -> Result<(), Error> {
    let what = format!("the limb `{}`", limb.part);
    let ball_bone = limb.sole.and_then(|sole| sole.ball_bone);
    let listed = limb.twist_bones.iter().chain(&limb.followers).copied();
    let bones = limb.bones().chain(limb.blade).chain(ball_bone).chain(listed);
    check_bones(skeleton, bones, &format!("a bone of {what}"))?;

    let sole_points = limb
        .sole
        .iter()
        .flat_map(|sole| [sole.heel, sole.ball, sole.toe].into_iter().chain(sole.corners));
    let problem = if limb.joints.is_empty() {
        "has no joints"
    } else if !sole_points.chain([limb.end]).all(Vec3::is_finite) {
        "has a point that is not finite"
    } else if !limb.joints.iter().filter_map(|joint| joint.hinge).all(Vec3::is_finite) {
        "has a hinge that is not finite"
    } else {
        return Ok(());
    };
    Err(Error::invalid(what, problem))
}

fn check_bones(
    skeleton: &Skeleton,
    mut bones: impl Iterator<Item = Bone>,
    what: &str,
) -> Result<(), Error> {
    bones.try_for_each(|bone| skeleton.check(bone, what).map(drop))
}

fn is_unit(direction: Vec3) -> bool {
    (direction.length() - 1.0).abs() < ROUNDING
}

/// Refuses springs that take few bytes to describe, but much memory to lay out or time to run.
pub(super) fn check_spring_cost(
    skeleton: &Skeleton,
    springs: &SpringDescription,
) -> Result<(), Error> {
    let mut depths = vec![0_usize; skeleton.bone_count()];
    for &bone in skeleton.order() {
        depths[bone.index()] = skeleton.parent(bone).map_or(0, |above| depths[above.index()] + 1);
    }
    let mut spanned_bones = 0_usize;
    let mut pairs = 0_usize;
    for chain in &springs.chains {
        let mut chain_depths =
            chain.joints.iter().filter_map(|joint| depths.get(joint.bone.index()));
        if let (Some(first), Some(last)) = (chain_depths.next(), chain_depths.next_back()) {
            spanned_bones = spanned_bones.saturating_add(last.saturating_sub(*first));
        }
        let groups = chain.collider_groups.iter();
        let groups = groups.filter_map(|&group| springs.collider_groups.get(group));
        pairs = groups.map(Vec::len).fold(pairs, usize::saturating_add);
    }

    // Chains that do not overlap span each bone once, and the bones before their end markers once more.
    let problem = if spanned_bones > MOST_COLLISION_PAIRS.max(2 * skeleton.bone_count()) {
        "have chains that overlap".to_owned()
    } else if pairs > MOST_COLLISION_PAIRS {
        format!("pair chains with colliders {pairs} times, and the limit is {MOST_COLLISION_PAIRS}")
    } else if springs.max_steps > MOST_SPRING_STEPS {
        format!(
            "take up to {} steps a frame, and the limit is {MOST_SPRING_STEPS}",
            springs.max_steps
        )
    } else {
        return Ok(());
    };
    Err(Error::invalid("the springs", problem))
}

pub(super) fn check_animation(
    animation: &Animation,
    limb_count: usize,
    morph_count: usize,
) -> Result<(), Error> {
    let seconds = animation.seconds();
    let refuse =
        |problem: String| Err(Error::invalid(format!("clip `{}`", animation.name()), problem));
    let is_within = |time: f32| (0.0..=seconds).contains(&time);
    for contact in &animation.contacts {
        let super::Contact { limb, start, end } = *contact;
        if limb >= limb_count {
            return refuse(format!(
                "has a contact of limb {limb}, but there are {limb_count} limbs"
            ));
        }
        let latest = if animation.is_looping { start + seconds } else { seconds };
        if !is_within(start) || !(start..=latest).contains(&end) {
            return refuse(format!("lasts {seconds} s, but has a contact from {start} to {end} s"));
        }
    }
    if let Some(event) = animation.events.iter().find(|event| !is_within(event.time)) {
        let super::Event { time, name } = event;
        return refuse(format!("lasts {seconds} s, but has the event `{name}` at {time} s"));
    }
    if let Some((morph, _)) = animation.morph_curves.iter().find(|(morph, _)| *morph >= morph_count)
    {
        return refuse(format!("animates morph {morph}, but there are {morph_count} morphs"));
    }
    let is_sorted = animation.contacts.is_sorted_by_key(|contact| contact.start)
        && animation.events.is_sorted_by_key(|event| event.time)
        && animation.morph_curves.is_sorted_by(|one, next| one.0 < next.0);
    if is_sorted {
        Ok(())
    } else {
        refuse("has contacts, events or curves out of order".to_owned())
    }
}
