//! Faults that a character has before it moves.

use flexor::Bone;

use super::{Fault, FaultKind};
use crate::motion::sole::rest_scene;
use crate::{Character, Component, Kind, Rig};

/// The greatest ratio between a joint's scales that passes as even.
const UNEVEN: f32 = 1.02;
/// Sides may differ by this fraction of a segment. People do, and so do their captures.
const LOPSIDED: f64 = 0.08;

/// The faults of a character at rest: uneven scale, unweighted vertices and sides that do not match.
pub fn check_rig(character: &Character, rig: &Rig) -> Vec<Fault> {
    let mut faults = uneven_scales(rig);
    faults.extend(unweighted_vertices(character, rig));
    let limbs = rig.components().iter().filter(|one| matches!(one.kind(), Kind::Limb | Kind::Fold));
    faults.extend(limbs.flat_map(|limb| unlike_other_side(rig, limb)));
    faults
}

/// Only a scale at or above a joint shears what turns.
fn uneven_scales(rig: &Rig) -> Vec<Fault> {
    let skeleton = rig.skeleton();
    let mut carries_joint = vec![false; skeleton.bone_count()];
    // Every file has a root, even a prop with nothing to shear.
    let jointed = rig.components().iter().filter(|one| one.name() != "root");
    for &joint in jointed.flat_map(Component::bones) {
        skeleton
            .ancestors(joint)
            .chain([joint])
            .for_each(|bone| carries_joint[bone.index()] = true);
    }
    let fault = |bone: Bone| {
        let scale = skeleton.rest()[bone.index()].scale;
        let ratio = scale.abs().max_element() / scale.abs().min_element().max(1e-9);
        (carries_joint[bone.index()] && ratio > UNEVEN).then(|| {
            let message =
                format!("is scaled by {scale:.3}, which shears the joints below it as they turn");
            Fault::new(FaultKind::UnevenScale, rig, bone, f64::from(ratio), message)
        })
    };
    skeleton.bones().filter_map(fault).collect()
}

fn unweighted_vertices(character: &Character, rig: &Rig) -> Vec<Fault> {
    let fault = |mesh: &crate::Mesh| {
        let (bones, influences) =
            (character.skins.get(mesh.skin?)?.joints(), mesh.influences.as_ref()?);
        // An FBX file's unweighted vertices are read as following the mesh's own node.
        let is_leaf = rig.skeleton().children(mesh.bone).is_empty();
        let pulls = |(joint, weight): (&u16, &f32)| {
            *weight > 0.0 && !(is_leaf && bones.get(usize::from(*joint)) == Some(&mesh.bone))
        };
        let count = influences
            .vertices()
            .filter(|(joints, weights)| !joints.iter().zip(*weights).any(pulls))
            .count();
        (count > 0).then(|| {
            let message =
                format!("no bone moves {count} of its mesh's {} vertices", mesh.positions.len());
            Fault::new(FaultKind::UnweightedVertices, rig, mesh.bone, count as f64, message)
        })
    };
    character.meshes.iter().filter_map(fault).collect()
}

/// Lengths are compared and not places, so that a rest pose in mid-stride passes.
fn unlike_other_side(rig: &Rig, limb: &Component) -> Vec<Fault> {
    let fault =
        |bone, amount, message| Fault::new(FaultKind::SidesDiffer, rig, bone, amount, message);
    let (name, is_left) = match limb.name().rsplit_once('.') {
        Some((stem, "L")) => (format!("{stem}.R"), true),
        Some((stem, "R")) => (format!("{stem}.L"), false),
        _ => return Vec::new(),
    };
    let Some(other) = rig.component(&name) else {
        return vec![fault(
            limb.bones()[0],
            1.0,
            format!("has no other side: there is no {name:?}"),
        )];
    };
    let (count, other_count) = (limb.bones().len(), other.bones().len());
    if !is_left {
        return Vec::new();
    } else if count != other_count {
        let message = format!("starts a limb of {count} joints, but {name:?} has {other_count}");
        return vec![fault(limb.bones()[0], 1.0, message)];
    }
    let mut rest = rest_scene(rig);
    let compare = |(ours, theirs): (&[Bone], &[Bone])| {
        let [own, other] = [ours, theirs]
            .map(|ends| rest.get(ends[0]).position().distance(rest.get(ends[1]).position()));
        let difference = (own - other).abs() / own.max(other);
        (difference > LOPSIDED).then(|| {
            let twin = rig.skeleton().name(theirs[0]);
            fault(ours[0], difference, format!("is {own:.3} long, but {twin:?} is {other:.3}"))
        })
    };
    limb.bones().windows(2).zip(other.bones().windows(2)).filter_map(compare).collect()
}
