//! The rest pose: node transforms and inverse binds.

use std::collections::BTreeSet;

use flexor::glam::Mat4;
use flexor::{Affine3A, ModelPose, Skeleton, Skin, Transform};
use flexor_character::Character;
use serde_json::{Value, json};

use super::builder::{Builder, push, remove, set_transform};
use super::rebase::{self, Carries};
use crate::error::Result;
use crate::gltf::GltfDocument;
use crate::gltf::accessor::Accessor;

/// Compressed inverse binds were only guessed at, so new ones made from them would spoil the mesh.
pub(super) fn check_binds_were_read(
    document: &GltfDocument,
    old: &[Skin],
    new: &[Skin],
) -> Result<()> {
    for (skin, (old, new)) in document.list("skins").items()?.zip(old.iter().zip(new)) {
        if let Some(binds) = skin.get("inverseBindMatrices").present().filter(|_| old != new) {
            Accessor::at(document, &binds).map_err(|error| error.at(&binds.place))?;
        }
    }
    Ok(())
}

/// Writes whatever `changed` has otherwise than `skeleton` and `skins`.
pub(super) fn write_changes(
    builder: &mut Builder,
    skeleton: &Skeleton,
    skins: &[Skin],
    changed: &Character,
) {
    for (index, (old, new)) in skeleton.rest().iter().zip(changed.skeleton.rest()).enumerate() {
        if old != new {
            set_transform(&mut builder.json["nodes"][index], new);
        }
    }
    let carries = carries(skeleton, &changed.skeleton);
    keep_rigid_meshes_in_place(builder, &carries, changed);
    rebase::springs(&mut builder.json, &carries, skeleton, changed);
    rebase::physics(builder, &carries, skeleton);
    for (index, (old, new)) in skins.iter().zip(&changed.skins).enumerate() {
        if old != new {
            let joints = builder.json["skins"][index]["joints"].as_array().map_or(0, Vec::len);
            let accessor = inverse_binds(builder, new, joints);
            builder.json["skins"][index]["inverseBindMatrices"] = accessor.into();
        }
    }
}

fn carries(old: &Skeleton, new: &Skeleton) -> Carries {
    let (before, after) = (ModelPose::rest(old), ModelPose::rest(new));
    let carry = |bone| {
        let carry =
            (after[bone].as_daffine3().inverse() * before[bone].as_daffine3()).as_affine3a();
        (carry.is_finite() && !carry.abs_diff_eq(Affine3A::IDENTITY, 1e-6)).then_some(carry)
    };
    Carries(old.bones().map(carry).collect())
}

/// Hands the mesh of a node that moved to a new child, which stays where the node was.
fn keep_rigid_meshes_in_place(builder: &mut Builder, carries: &Carries, changed: &Character) {
    let rigid =
        changed.meshes.iter().chain(&changed.hidden_meshes).filter(|mesh| mesh.skin.is_none());
    for bone in rigid.map(|mesh| mesh.bone).collect::<BTreeSet<_>>() {
        let Some(carry) = carries.0[bone.index()] else { continue };
        let node = &mut builder.json["nodes"][bone.index()];
        let mut holder = json!({});
        for key in ["mesh", "weights"] {
            if let Some(value) = node.get(key) {
                holder[key] = value.clone();
            }
            remove(node, key);
        }
        set_transform(&mut holder, &Transform::from_matrix(carry));
        let holder = builder.push("nodes", holder);
        push(&mut builder.json["nodes"][bone.index()]["children"], holder.into());
        let animations = builder.json.get_mut("animations").and_then(Value::as_array_mut);
        let channels = animations
            .into_iter()
            .flatten()
            .filter_map(|clip| clip.get_mut("channels")?.as_array_mut());
        for target in channels.flatten().filter_map(|channel| channel.get_mut("target")) {
            if target["path"] == "weights" && target["node"] == bone.index() {
                target["node"] = holder.into();
            }
        }
    }
}

/// Adds an accessor of `count` matrices: the skin's, then identities for joints that were added.
pub(super) fn inverse_binds(builder: &mut Builder, skin: &Skin, count: usize) -> usize {
    let matrices =
        skin.inverse_binds().iter().copied().chain(std::iter::repeat(Affine3A::IDENTITY));
    builder.floats(None, matrices.take(count).map(|matrix| Mat4::from(matrix).to_cols_array()))
}
