use std::collections::BTreeMap;
use std::sync::Arc;

use flexor::glam::Vec2;
use flexor::ragdoll::RagdollDescription;
use flexor::spring::SpringDescription;
use flexor::{Affine3A, Bone, Clip, Influences, ModelPose, Skeleton, Skin, Vec3};

/// A figure as a file describes it, in scene space: metres, Y up, right-handed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Character {
    /// Every node of the file, joint or not. A glTF node keeps its index.
    pub skeleton: Skeleton,
    /// The file's animations, in its order.
    pub clips: Vec<Clip>,
    /// What is drawn: one mesh for each node and material.
    pub meshes: Vec<Mesh>,
    /// What [`Mesh::skin`] indexes.
    pub skins: Vec<Skin>,
    /// What [`Mesh::material`] indexes.
    pub materials: Vec<Material>,
    /// What [`Material::image`] indexes.
    pub images: Vec<Image>,
    /// The file's own humanoid map, if it has one, by VRM 1.0 names such as `leftUpperArm`.
    pub humanoid: BTreeMap<String, Bone>,
    /// The file's spring bones, which may be none.
    pub springs: SpringDescription,
    /// The file's own physics bodies, if it has any.
    pub ragdoll: Option<RagdollDescription>,
}

impl Character {
    /// A character that is only a skeleton.
    pub fn new(skeleton: Skeleton) -> Self {
        Self {
            skeleton,
            clips: Vec::new(),
            meshes: Vec::new(),
            skins: Vec::new(),
            materials: Vec::new(),
            images: Vec::new(),
            humanoid: BTreeMap::new(),
            springs: SpringDescription::default(),
            ragdoll: None,
        }
    }

    /// Internal: it may change in any release.
    ///
    /// Where one of the character's meshes has its vertices in a pose, in the scene.
    #[doc(hidden)]
    pub fn posed_positions(&self, mesh: &Mesh, model: &ModelPose) -> Vec<Vec3> {
        let mut posed = mesh.positions.clone();
        match (mesh.skin.and_then(|skin| self.skins.get(skin)), &mesh.influences) {
            (Some(skin), Some(influences)) => {
                let matrices: Vec<Affine3A> = skin.matrices(model).collect();
                influences.skin_positions(&matrices, &mesh.positions, &mut posed);
            }
            _ => {
                let matrix = model.matrices().get(mesh.bone.index()).copied().unwrap_or_default();
                posed.iter_mut().for_each(|point| *point = matrix.transform_point3(*point));
            }
        }
        posed
    }
}

/// Triangles of one material. Each per-vertex list is empty or as long as `positions`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mesh {
    /// The node that holds it. A mesh with no skin moves with this node.
    pub bone: Bone,
    /// Vertices as bound, or in the node's space if there is no skin.
    pub positions: Vec<Vec3>,
    /// Unit normals.
    pub normals: Vec<Vec3>,
    /// Where each vertex lies in the material's image, from its top left.
    pub uvs: Vec<Vec2>,
    /// Linear RGBA, multiplied into the material's colour.
    pub colors: Vec<[f32; 4]>,
    /// Vertex indices, anticlockwise from outside.
    pub triangles: Vec<[u32; 3]>,
    /// An index into [`Character::skins`].
    pub skin: Option<usize>,
    /// How that skin's joints move each vertex.
    pub influences: Option<Influences>,
    /// An index into [`Character::materials`].
    pub material: Option<usize>,
}

impl Mesh {
    /// A plain mesh on a node.
    pub fn new(bone: Bone, positions: Vec<Vec3>, triangles: Vec<[u32; 3]>) -> Self {
        Self {
            bone,
            positions,
            normals: Vec::new(),
            uvs: Vec::new(),
            colors: Vec::new(),
            triangles,
            skin: None,
            influences: None,
            material: None,
        }
    }
}

/// As much of a surface as posing needs to show.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Material {
    /// Its name, which may be empty.
    pub name: String,
    /// Linear RGBA, multiplied into the image.
    pub color: [f32; 4],
    /// The base colour texture: an index into [`Character::images`].
    pub image: Option<usize>,
    /// Parts with less alpha than this are not drawn. `None` is opaque.
    pub alpha_cutoff: Option<f32>,
}

impl Default for Material {
    fn default() -> Self {
        Self { name: String::new(), color: [1.0; 4], image: None, alpha_cutoff: None }
    }
}

/// A picture, still encoded as the file had it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Image {
    /// PNG or JPEG data, usually. It is empty if the picture was missing.
    pub bytes: Arc<[u8]>,
}

impl Image {
    /// Wraps encoded data.
    pub fn new(bytes: impl Into<Arc<[u8]>>) -> Self {
        Self { bytes: bytes.into() }
    }
}
