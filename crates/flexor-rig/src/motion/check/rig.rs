//! Faults that a character has before it moves.

use flexor::Bone;
use flexor::anatomy::{Role, Side};
use flexor::even_scale::{EVEN_TO_THE_EYE, is_even};

use super::fault::{Fault, FaultKind};
use crate::motion::sole::{limbs, rest_scene};
use crate::{Character, Component, Mesh, Rig};

/// Left and right may differ by this fraction of a segment. People do, and so do their captures.
const MAX_ASYMMETRY: f64 = 0.08;

/// The faults of a character at rest: uneven scale, unweighted vertices and sides that do not match.
pub fn check_rig(character: &Character, rig: &Rig) -> Vec<Fault> {
    let mut faults = uneven_scales(rig);
    let meshes = character.meshes.iter();
    faults.extend(meshes.filter_map(|mesh| unweighted_vertices(character, rig, mesh)));
    faults.extend(limbs(rig).flat_map(|limb| asymmetries(rig, limb)));
    faults
}

/// An uneven scale shears what rotates below it, so it is a fault only at or above a joint.
fn uneven_scales(rig: &Rig) -> Vec<Fault> {
    let skeleton = rig.skeleton();
    let mut carries_joint = vec![false; skeleton.bone_count()];
    // Every file has a root, even a prop with nothing to shear.
    let jointed = rig.components().iter().filter(|component| !component.is_root());
    for &joint in jointed.flat_map(Component::bones) {
        for bone in skeleton.ancestors(joint).chain([joint]) {
            carries_joint[bone.index()] = true;
        }
    }
    let mut faults = Vec::new();
    for bone in skeleton.bones().filter(|bone| carries_joint[bone.index()]) {
        let scale = skeleton.rest()[bone.index()].scale;
        if !is_even(scale.abs(), EVEN_TO_THE_EYE) {
            let ratio = scale.abs().max_element() / scale.abs().min_element().max(1e-9);
            let message =
                format!("is scaled by {scale:.3}, which shears the joints below it as they turn");
            faults.push(Fault::new(FaultKind::UnevenScale, rig, bone, f64::from(ratio), message));
        }
    }
    faults
}

fn unweighted_vertices(character: &Character, rig: &Rig, mesh: &Mesh) -> Option<Fault> {
    let skin_joints = character.skins.get(mesh.skin?)?.joints();
    // An FBX file's unweighted vertices are read as following the mesh's own node.
    let is_mesh_node = |joint: u16| {
        skin_joints.get(usize::from(joint)) == Some(&mesh.bone)
            && rig.skeleton().children(mesh.bone).is_empty()
    };
    let moves_vertex = |(&joint, &weight): (&u16, &f32)| weight > 0.0 && !is_mesh_node(joint);
    let vertices = mesh.influences.as_ref()?.vertices();
    let count =
        vertices.filter(|(joints, weights)| !joints.iter().zip(*weights).any(moves_vertex)).count();
    (count > 0).then(|| {
        let message =
            format!("no bone moves {count} of its mesh's {} vertices", mesh.positions.len());
        Fault::new(FaultKind::UnweightedVertices, rig, mesh.bone, count as f64, message)
    })
}

/// Lengths are compared and not places, so that a rest pose in mid-stride passes.
fn asymmetries(rig: &Rig, limb: &Component) -> Vec<Fault> {
    let fault =
        |bone, amount, message| Fault::new(FaultKind::SidesDiffer, rig, bone, amount, message);
    let Some(opposite) = limb.part().opposite() else { return Vec::new() };
    let Some(other) = rig.partner(limb) else {
        let message = match opposite.role {
            Role::Other => "has no other side".to_owned(),
            _ => format!("has no other side: there is no \"{opposite}\""),
        };
        return vec![fault(limb.bones()[0], 1.0, message)];
    };
    // Each pair is reported once, on its left limb.
    if limb.side() != Some(Side::Left) {
        return Vec::new();
    }
    let count = limb.bones().len();
    let other_count = other.bones().len();
    if count != other_count {
        let other_name = other.name();
        let message =
            format!("starts a limb of {count} joints, but {other_name:?} has {other_count}");
        return vec![fault(limb.bones()[0], 1.0, message)];
    }

    let mut rest = rest_scene(rig);
    let mut length_of =
        |ends: &[Bone]| rest.get(ends[0]).position().distance(rest.get(ends[1]).position());
    let mut faults = Vec::new();
    for (left, right) in limb.bones().windows(2).zip(other.bones().windows(2)) {
        let left_length = length_of(left);
        let right_length = length_of(right);
        let difference = (left_length - right_length).abs() / left_length.max(right_length);
        if difference > MAX_ASYMMETRY {
            let right_name = rig.skeleton().name(right[0]);
            let message =
                format!("is {left_length:.3} long, but {right_name:?} is {right_length:.3}");
            faults.push(fault(left[0], difference, message));
        }
    }
    faults
}
