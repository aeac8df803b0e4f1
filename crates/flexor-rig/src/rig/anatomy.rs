//! The [`Anatomy`] of a rig's components, for everything that needs to know what they are.

use flexor::anatomy::{Anatomy, BodyPart, ChainAnatomy, LimbAnatomy, Role};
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
    for chain in &mut anatomy.chains {
        chain.limb = owning_limb(&figure.skeleton, &anatomy.limbs, chain);
    }
    let soles = anatomy.limbs.iter().filter_map(|limb| limb.sole);
    let heights = soles.flat_map(|sole| [sole.heel, sole.toe]).map(|point| point.dot(anatomy.up));
    anatomy.floor = heights.reduce(f32::min).unwrap_or(0.0);
    Ok(anatomy)
}

fn limb_anatomy(figure: &RestFigure, component: &Component, limb: &RigLimb) -> LimbAnatomy {
    let joints = &component.bones()[..limb.segment_count()];
    let end_bone = component.bones()[limb.segment_count()];
    let mut anatomy =
        LimbAnatomy::new(component.part(), joints, figure.position(end_bone).as_vec3())
            .with_end_bone(end_bone)
            .with_twist_bones(&limb.twist_bones)
            .with_followers(&limb.followers);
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

/// The limb that hangs from a clavicle, or that a finger or toes hang from.
fn owning_limb(
    skeleton: &Skeleton,
    limbs: &[LimbAnatomy],
    chain: &ChainAnatomy,
) -> Option<BodyPart> {
    let top = chain.bones[0];
    let carries_top = |bone: Bone| bone == top || skeleton.is_below(top, bone);
    let owns = |limb: &&LimbAnatomy| match chain.part.role {
        Role::Clavicle => skeleton.is_below(limb.joints[0].bone, top),
        Role::Finger | Role::Toes => {
            limb.bones().chain(limb.followers.iter().copied()).any(carries_top)
        }
        _ => false,
    };
    limbs.iter().find(owns).map(|limb| limb.part)
}
