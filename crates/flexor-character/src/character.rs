//! A character, and the meshes, materials and images that it is drawn with.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use flexor::constraint::Constraint;
use flexor::glam::Vec2;
use flexor::ragdoll::RagdollDescription;
use flexor::spring::SpringDescription;
use flexor::{Affine3A, Bone, Clip, Influences, ModelPose, Skeleton, Skin, Vec3};

use crate::{Face, MorphTarget};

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
    /// The nodes that are not drawn at rest, nor is anything below them.
    pub hidden_nodes: BTreeSet<Bone>,
    /// The meshes that those hide. They are drawn only while a clip shows them, and are no part of
    /// the body's shape.
    pub hidden_meshes: Vec<Mesh>,
    /// Its morphs and expressions, which may be none.
    pub face: Face,
    /// What [`Mesh::skin`] indexes.
    pub skins: Vec<Skin>,
    /// What [`Mesh::material`] indexes.
    pub materials: Vec<Material>,
    /// What [`Material::image`] indexes.
    pub images: Vec<Image>,
    /// The file's own humanoid map, if it has one, by VRM 1.0 names such as `leftUpperArm`.
    pub humanoid: BTreeMap<String, Bone>,
    /// The bones that follow others, which may be none.
    pub constraints: Vec<Constraint>,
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
            hidden_nodes: BTreeSet::new(),
            hidden_meshes: Vec::new(),
            face: Face::default(),
            skins: Vec::new(),
            materials: Vec::new(),
            images: Vec::new(),
            humanoid: BTreeMap::new(),
            constraints: Vec::new(),
            springs: SpringDescription::default(),
            ragdoll: None,
        }
    }

    /// Adds one to the end of [`clips`](Self::clips).
    #[must_use]
    pub fn with_clip(mut self, clip: Clip) -> Self {
        self.clips.push(clip);
        self
    }

    /// Adds one to the end of [`meshes`](Self::meshes).
    #[must_use]
    pub fn with_mesh(mut self, mesh: Mesh) -> Self {
        self.meshes.push(mesh);
        self
    }

    /// Adds one to the end of [`skins`](Self::skins).
    #[must_use]
    pub fn with_skin(mut self, skin: Skin) -> Self {
        self.skins.push(skin);
        self
    }

    /// Adds one to the end of [`materials`](Self::materials).
    #[must_use]
    pub fn with_material(mut self, material: Material) -> Self {
        self.materials.push(material);
        self
    }

    /// Adds one to the end of [`images`](Self::images).
    #[must_use]
    pub fn with_image(mut self, image: Image) -> Self {
        self.images.push(image);
        self
    }

    /// Sets [`face`](Self::face).
    #[must_use]
    pub fn with_face(self, face: Face) -> Self {
        Self { face, ..self }
    }

    /// Sets [`humanoid`](Self::humanoid).
    #[must_use]
    pub fn with_humanoid(self, humanoid: BTreeMap<String, Bone>) -> Self {
        Self { humanoid, ..self }
    }

    /// Adds one to [`constraints`](Self::constraints).
    #[must_use]
    pub fn with_constraint(mut self, constraint: Constraint) -> Self {
        self.constraints.push(constraint);
        self
    }

    /// Sets [`springs`](Self::springs).
    #[must_use]
    pub fn with_springs(self, springs: SpringDescription) -> Self {
        Self { springs, ..self }
    }

    /// Sets [`ragdoll`](Self::ragdoll).
    #[must_use]
    pub fn with_ragdoll(self, ragdoll: RagdollDescription) -> Self {
        Self { ragdoll: Some(ragdoll), ..self }
    }

    /// Internal: it may change in any release.
    ///
    /// The posed vertex positions of one of the character's meshes, in model space.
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
    /// Vertex positions in the bind pose, or in the node's space if there is no skin.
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
    /// How the morphs of its node change it.
    pub targets: Vec<MorphTarget>,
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
            targets: Vec::new(),
        }
    }

    /// Sets [`normals`](Self::normals).
    #[must_use]
    pub fn with_normals(self, normals: Vec<Vec3>) -> Self {
        Self { normals, ..self }
    }

    /// Sets [`uvs`](Self::uvs).
    #[must_use]
    pub fn with_uvs(self, uvs: Vec<Vec2>) -> Self {
        Self { uvs, ..self }
    }

    /// Sets [`colors`](Self::colors).
    #[must_use]
    pub fn with_colors(self, colors: Vec<[f32; 4]>) -> Self {
        Self { colors, ..self }
    }

    /// Sets [`skin`](Self::skin) and [`influences`](Self::influences), which only act together.
    #[must_use]
    pub fn with_skin(self, skin: usize, influences: Influences) -> Self {
        Self { skin: Some(skin), influences: Some(influences), ..self }
    }

    /// Sets [`material`](Self::material).
    #[must_use]
    pub fn with_material(self, material: usize) -> Self {
        Self { material: Some(material), ..self }
    }

    /// Adds one to the end of [`targets`](Self::targets).
    #[must_use]
    pub fn with_target(mut self, target: MorphTarget) -> Self {
        self.targets.push(target);
        self
    }

    /// The positions before skinning, given the face's [`morph_weights`](Face::morph_weights).
    pub fn morphed_positions(&self, face: &Face, weights: &[f32]) -> Cow<'_, [Vec3]> {
        self.morphed(&self.positions, |target| &target.positions, face, weights)
    }

    /// The same for the normals, which are then no longer of unit length.
    pub fn morphed_normals(&self, face: &Face, weights: &[f32]) -> Cow<'_, [Vec3]> {
        self.morphed(&self.normals, |target| &target.normals, face, weights)
    }

    fn morphed<'a>(
        &self,
        at_rest: &'a [Vec3],
        offsets: fn(&MorphTarget) -> &[(u32, Vec3)],
        face: &Face,
        weights: &[f32],
    ) -> Cow<'a, [Vec3]> {
        let mut vectors = Cow::Borrowed(at_rest);
        for target in &self.targets {
            let known = weights.get(target.morph).zip(face.morphs.get(target.morph));
            let change = known.map_or(0.0, |(weight, morph)| weight - morph.weight);
            if change == 0.0 {
                continue;
            }
            for &(vertex, offset) in offsets(target) {
                if let Some(vector) = vectors.to_mut().get_mut(vertex as usize) {
                    *vector += offset * change;
                }
            }
        }
        vectors
    }
}

/// A material's base colour and alpha cutoff: enough to draw a character for posing.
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

impl Material {
    /// Sets [`name`](Self::name).
    #[must_use]
    pub fn with_name(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Sets [`color`](Self::color).
    #[must_use]
    pub fn with_color(self, color: [f32; 4]) -> Self {
        Self { color, ..self }
    }

    /// Sets [`image`](Self::image).
    #[must_use]
    pub fn with_image(self, image: usize) -> Self {
        Self { image: Some(image), ..self }
    }

    /// Sets [`alpha_cutoff`](Self::alpha_cutoff).
    #[must_use]
    pub fn with_alpha_cutoff(self, alpha_cutoff: f32) -> Self {
        Self { alpha_cutoff: Some(alpha_cutoff), ..self }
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
