//! The [`Anatomy`] of a rig's components, for everything that needs to know what they are.

use std::cmp::Reverse;

use flexor::anatomy::{Anatomy, BodyPart, ChainAnatomy, LimbAnatomy, Rider, Role};
use flexor::sort::CompactSort;
use flexor::{Bone, Skeleton};

use super::component::Component;
use super::figure::RestFigure;
use super::limb::RigLimb;

pub(super) fn anatomy_of(
    figure: &RestFigure,
    components: &[Component],
) -> Result<Anatomy, flexor::Error> {
    let mut anatomy = Anatomy::new(figure.up().as_vec3(), figure.forward().as_vec3())?;
    for component in components {
        let bones = component.bones();
        match (component.role(), component.limb()) {
            (Role::Root, _) => anatomy.root = bones.to_vec(),
            (Role::Hips, _) => anatomy.hips = Some(bones[0]),
            (Role::Head, _) if component.part().number == 0 => anatomy.head = Some(bones[0]),
            (_, Some(limb)) if !limb.is_chain() => {
                anatomy.limbs.push(limb_anatomy(figure, component, limb));
            }
            _ => anatomy.chains.push(chain_anatomy(figure, component)),
        }
    }
    anatomy.limbs.order_by_key(|limb| limb.part);
    anatomy.chains.order_by_key(|chain| chain.part);
    anatomy.riders = riders_of(components);
    give_chains_their_limbs(&figure.skeleton, &mut anatomy);
    let soles = anatomy.limbs.iter().filter_map(|limb| limb.sole);
    let heights = soles.flat_map(|sole| [sole.heel, sole.toe]).map(|point| point.dot(anatomy.up));
    anatomy.floor = heights.reduce(f32::min).unwrap_or(0.0);
    Ok(anatomy)
}

fn limb_anatomy(figure: &RestFigure, component: &Component, limb: &RigLimb) -> LimbAnatomy {
    let joints = &component.bones()[..limb.segment_count()];
    let end = limb.rest_position(figure, limb.segment_count());
    let mut anatomy = LimbAnatomy::new(component.part(), joints, end.as_vec3())
        .with_twist_bones(&limb.twist_bones)
        .with_followers(&limb.followers);
    anatomy.end_bone = component.bones().get(limb.segment_count()).copied();
    anatomy.blade = limb.blade;
    anatomy.sole = limb.foot.map(|foot| foot.sole);
    for (above, joint) in anatomy.joints[1..].iter_mut().enumerate() {
        let hinge = limb.rest_frame(figure, above) * limb.joints[above].next_hinge.as_dvec3();
        joint.hinge = Some(hinge.as_vec3());
    }
    anatomy
}

fn chain_anatomy(figure: &RestFigure, component: &Component) -> ChainAnatomy {
    let bones = component.bones();
    let last_bone = figure.rest(bones[bones.len() - 1]).matrix;
    let local_tip = component.limb().and_then(|chain| chain.tip);
    let mut chain = ChainAnatomy::new(component.part(), bones);
    chain.tip = local_tip.map(|tip| last_bone.transform_point3(tip).as_vec3());
    chain
}

/// By bone. Of two components that carry the same bone, the one that acts last decides.
fn riders_of(components: &[Component]) -> Vec<Rider> {
    let mut riders = Vec::new();
    for component in components {
        let carried = component.carrier.map(|carrier| Rider::new(component.tops[0], carrier));
        let own = carried.into_iter().chain(component.limb().into_iter().flat_map(RigLimb::riders));
        riders.extend(own.map(|rider| (rider, Reverse((component.rank, component.id)))));
    }
    riders.order_by_key(|&(rider, lateness)| (rider.bone, lateness));
    riders.dedup_by_key(|(rider, _)| rider.bone);
    riders.into_iter().map(|(rider, _)| rider).collect()
}

/// Finds the limb that a clavicle carries, and the one that carries a finger or toes.
fn give_chains_their_limbs(skeleton: &Skeleton, anatomy: &mut Anatomy) {
    let parents = anatomy.parents(skeleton);
    let upward = |bone: Bone| {
        std::iter::successors(Some(bone), |bone| parents[bone.index()]).take(parents.len())
    };
    // For each bone, the limb that it is part of, and the first limb that it carries.
    let mut part_of: Vec<Option<BodyPart>> = vec![None; parents.len()];
    let mut carries = part_of.clone();
    for limb in &anatomy.limbs {
        for bone in limb.bones() {
            part_of[bone.index()] = Some(limb.part);
        }
        for above in upward(limb.joints[0].bone).skip(1) {
            if carries[above.index()].is_some() {
                break;
            }
            carries[above.index()] = Some(limb.part);
        }
    }
    for chain in &mut anatomy.chains {
        let top = chain.bones[0];
        chain.limb = match chain.part.role {
            Role::Clavicle => carries[top.index()],
            Role::Finger | Role::Toes => upward(top).find_map(|bone| part_of[bone.index()]),
            _ => None,
        };
    }
}
