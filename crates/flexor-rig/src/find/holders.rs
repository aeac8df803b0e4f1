//! A quantised character as it was before its meshes were moved to [holders](Character::mesh_holders).

use std::borrow::Cow;
use std::collections::BTreeSet;

use flexor::{Bone, Skeleton};

use crate::Character;

/// The character with each holder's meshes on its parent. The holders keep their indices, but hang
/// from nothing. Of a mesh that moves, only the positions are kept right.
pub(super) fn without_holders<'a>(
    character: &'a Character,
    holders: &BTreeSet<Bone>,
) -> Cow<'a, Character> {
    if holders.is_empty() {
        return Cow::Borrowed(character);
    }
    let skeleton = &character.skeleton;
    let parent = |bone: Bone| skeleton.parent(bone).filter(|_| !holders.contains(&bone));
    let parents: Vec<_> = skeleton.bones().map(|bone| parent(bone).map(Bone::index)).collect();
    let names: Vec<_> = skeleton.bones().map(|bone| skeleton.given_name(bone)).collect();
    let Ok(pruned) = Skeleton::named(&parents, skeleton.rest(), &names) else {
        return Cow::Borrowed(character);
    };
    let mut plain = character.clone();
    plain.skeleton = pruned;
    for mesh in plain.meshes.iter_mut().filter(|mesh| holders.contains(&mesh.bone)) {
        if mesh.skin.is_none() {
            let to_parent = skeleton.rest()[mesh.bone.index()].to_matrix();
            mesh.positions.iter_mut().for_each(|point| *point = to_parent.transform_point3(*point));
        }
        mesh.bone = skeleton.parent(mesh.bone).unwrap_or(mesh.bone);
    }
    Cow::Owned(plain)
}
