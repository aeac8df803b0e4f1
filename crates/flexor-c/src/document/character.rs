//! What a game takes from a character.

use flexor::{Affine3A, Influences};

use super::{Document, file_fault, invalid};
use crate::boundary::{New, Out, Read, Result};
use crate::clip::Clip;
use crate::mesh::Mesh;
use crate::ragdoll::profile::Ragdoll;
use crate::skeleton::{Skeleton, item};
use crate::skin::Skin;
use crate::springs::set::Springs;

export!(
    /// The character's skeleton, which has every node of the file.
    fn flexor_document_skeleton(document: Read<Document>, skeleton: New<Skeleton>) -> Result {
        skeleton.set(document.mirror.skeleton.clone())
    }

    /// One of the character's clips.
    fn flexor_document_clip(document: Read<Document>, index: u32, clip: New<Clip>) -> Result {
        let found = item(&document.inner.character().clips, index, &"index")?;
        document.inner.asset().check_clip(index as usize).map_err(file_fault)?;
        clip.set(Clip::new(&document.mirror.skeleton, found.clone()))
    }

    /// The index of the character's last clip that has exactly this name.
    fn flexor_document_find_clip(document: Read<Document>, name: &str, index: Out<u32>) -> Result {
        let found = document.inner.character().clips.iter().rposition(|clip| clip.name() == name);
        index.set(found.ok_or_else(|| failure!(NotFound, "there is no clip {name:?}"))? as u32)
    }

    /// One of the character's meshes, and a skin to deform it. A rigid mesh gets a skin of one
    /// joint.
    fn flexor_document_mesh(
        document: Read<Document>,
        index: u32,
        mesh: New<Mesh>,
        skin: New<Skin>,
    ) -> Result {
        let character = document.inner.character();
        let skeleton = &document.mirror.skeleton;
        let found = item(&character.meshes, index, &"index")?;
        let own = found.skin.and_then(|skin| character.skins.get(skin)).cloned();
        let (joints, influences) = match own.zip(found.influences.clone()) {
            Some(both) => both,
            None => (
                flexor::Skin::new(skeleton, vec![found.bone], vec![Affine3A::IDENTITY])?,
                Influences::new(
                    1,
                    vec![0; found.positions.len()],
                    vec![1.0; found.positions.len()],
                )?,
            ),
        };
        let triangles = found.triangles.as_flattened();
        mesh.set(Mesh::new(&found.positions, &found.normals, triangles, influences))?;
        skin.set(Skin::new(skeleton, joints))
    }

    /// The character's spring bones. FLEXOR_ERROR_NOT_FOUND says that it has none.
    fn flexor_document_springs(document: Read<Document>, springs: New<Springs>) -> Result {
        document.inner.asset().check_springs().map_err(file_fault)?;
        if document.inner.character().springs.is_empty() {
            refuse!(NotFound, "the character has no spring bones");
        }
        springs.set(Springs::new(
            &document.mirror.skeleton,
            document.inner.springs().map_err(invalid)?,
        ))
    }

    /// The file's own ragdoll, or else one that is fitted to the rig and the skin.
    fn flexor_document_ragdoll(document: Read<Document>, ragdoll: New<Ragdoll>) -> Result {
        ragdoll.set(Ragdoll::new(
            &document.mirror.skeleton,
            document.inner.ragdoll().map_err(invalid)?,
        ))
    }
);
