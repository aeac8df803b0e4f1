//! Nodes that only scale a quantised mesh.
//!
//! A program that stores vertices as integers, as gltfpack does, moves each mesh to a new child of its
//! node. That *holder* has no name, and its scale and offset turn the integers back into lengths. It
//! stands at a corner of the mesh's box, which is no joint.

use std::collections::BTreeSet;

use flexor::{Bone, Quat, Vec3};

use crate::Character;

impl Character {
    /// Internal: it may change in any release.
    ///
    /// The nodes that only scale a quantised mesh of their parent's.
    #[doc(hidden)]
    pub fn mesh_holders(&self) -> BTreeSet<Bone> {
        let skeleton = &self.skeleton;
        let only_scales = |&bone: &Bone| {
            let Some(local) = skeleton.rest().get(bone.index()) else { return false };
            local.rotation == Quat::IDENTITY
                && local.scale != Vec3::ONE
                && skeleton.given_name(bone).is_empty()
                && skeleton.children(bone).is_empty()
                && skeleton.parent(bone).is_some()
        };
        let with_meshes = self.meshes.iter().chain(&self.hidden_meshes).map(|mesh| mesh.bone);
        let mut holders: BTreeSet<Bone> = with_meshes.filter(only_scales).collect();
        let joints = self.skins.iter().flat_map(|skin| skin.joints()).copied();
        let animated = self.clips.iter().flat_map(|clip| clip.tracks()).map(|track| track.bone);
        for bone in joints.chain(animated) {
            holders.remove(&bone);
        }
        holders
    }
}
