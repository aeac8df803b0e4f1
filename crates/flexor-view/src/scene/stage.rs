use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use flexor::constraint::Constraints;
use flexor::glam::{Mat3, Vec4};
use flexor::{Affine3A, Bone, ModelPose, Pose, Quat, Skeleton, Vec3};
use flexor_rig::{Character, Material, Mesh};

use super::{Ground, Layer, Surface, Texture, Vertex, bones, bounds};

/// Stands in for plain white, which would hide the shading and the handles.
const CLAY: Vec4 = Vec4::new(0.62, 0.6, 0.57, 1.0);
const GHOST_BEFORE: Vec4 = Vec4::new(0.25, 0.55, 1.0, 1.0);
const GHOST_AFTER: Vec4 = Vec4::new(0.3, 0.9, 0.5, 1.0);

/// A character made ready to draw in any pose.
#[derive(Clone, Debug)]
pub struct Stage {
    character: Character,
    /// `None` if a program gave the character unsound ones.
    constraints: Option<Constraints>,
    /// For each of the character's meshes, and then each of its hidden ones.
    parts: Vec<Part>,
    links: Vec<[Bone; 2]>,
    facing: Quat,
    size: f32,
    warnings: Vec<String>,
}

/// What no pose changes about a mesh.
#[derive(Clone, Debug)]
struct Part {
    triangles: Arc<[[u32; 3]]>,
    color: Vec4,
    texture: Option<Arc<Texture>>,
    alpha_cutoff: Option<f32>,
    has_normals: bool,
}

impl Stage {
    /// Decodes the character's textures and measures it. It is taken to face +Z, with +Y up.
    pub fn new(character: &Character) -> Self {
        let mut warnings = Vec::new();
        let mut textures = BTreeMap::new();
        let mut texture = |index: usize| {
            let decode = || {
                let image = character.images.get(index).filter(|image| !image.bytes.is_empty())?;
                let warn =
                    |error: &_| warnings.push(format!("image {index} is not drawn: {error}"));
                Texture::decode(&image.bytes).inspect_err(warn).ok().map(Arc::new)
            };
            textures.entry(index).or_insert_with(decode).clone()
        };
        let plain = Material::default();
        let parts = character.meshes.iter().chain(&character.hidden_meshes).map(|mesh| {
            let material = mesh.material.and_then(|index| character.materials.get(index));
            let material = material.unwrap_or(&plain);
            let image = material.image.filter(|_| !mesh.uvs.is_empty());
            Part::new(mesh, material, image.and_then(&mut texture))
        });
        let (parts, links) = (parts.collect(), bones::links(character));
        let (character, facing) = (character.clone(), Quat::IDENTITY);
        let constraints = Constraints::new(&character.skeleton, &character.constraints).ok();
        let mut stage = Self { character, constraints, parts, links, facing, size: 1.0, warnings };
        let extent = bounds(stage.points(&ModelPose::rest(stage.skeleton())));
        let size = extent.map(|(low, high)| (high - low).max_element());
        stage.size = size.filter(|size| size.is_normal()).unwrap_or(1.0);
        stage
    }

    /// The same stage for a character that faces another way. Views and the floor follow it.
    #[must_use]
    pub fn facing(self, forward: Vec3, up: Vec3) -> Self {
        let up = up.normalize_or(Vec3::Y);
        let left = up.cross(forward).normalize_or(up.any_orthonormal_vector());
        Self { facing: Quat::from_mat3(&Mat3::from_cols(left, up, left.cross(up))), ..self }
    }

    /// From the character's axes (X left, Y up, Z forward) to the scene's.
    pub fn orientation(&self) -> Quat {
        self.facing
    }

    /// The character's skeleton.
    pub fn skeleton(&self) -> &Skeleton {
        &self.character.skeleton
    }

    /// Applies the character's constraints to a pose that no bake has made.
    pub fn constrain(&self, pose: &mut Pose) {
        self.constraints.iter().for_each(|constraints| constraints.apply(pose));
    }

    /// The longest side of the box around the figure at rest.
    pub fn size(&self) -> f32 {
        self.size
    }

    /// Whether there is a mesh to see. Without one, the figure is its bones.
    pub fn has_meshes(&self) -> bool {
        self.parts[..self.character.meshes.len()].iter().any(|part| !part.triangles.is_empty())
    }

    /// A message for each texture that could not be decoded.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The figure's vertices in a pose, or its joints if it has no mesh: what a camera should frame.
    pub fn points(&self, model: &ModelPose) -> Vec<Vec3> {
        if !self.has_meshes() {
            return self.joints(model).collect();
        }
        let meshes = self.character.meshes.iter();
        meshes.flat_map(|mesh| self.character.posed_positions(mesh, model)).collect()
    }

    /// Where the ends of the drawn bones are in a pose.
    pub fn joints<'a>(&'a self, model: &'a ModelPose) -> impl Iterator<Item = Vec3> + 'a {
        let matrices =
            self.links.iter().flatten().filter_map(|end| model.matrices().get(end.index()));
        matrices.map(|matrix| matrix.translation.into())
    }

    /// A floor under these [`points`](Self::points) of a motion. A figure that rests on the scene's
    /// own floor keeps it; any other, such as motion capture, gets one at the lowest point.
    pub fn ground(&self, points: &[Vec3]) -> Ground {
        self.ground_under(points.iter().copied())
    }

    pub(crate) fn ground_under(&self, points: impl Iterator<Item = Vec3>) -> Ground {
        let upright = |point: Vec3| self.facing.inverse() * point;
        let at_rest = self.points(&ModelPose::rest(self.skeleton()));
        let rest = bounds(at_rest.into_iter().map(upright)).unwrap_or_default();
        let (low, high) = bounds(points.map(upright)).unwrap_or(rest);
        let level = if rest.0.y.abs() < 0.05 * self.size { rest.0.y } else { low.y };
        Ground {
            center: self.facing * ((low + high) / 2.0).with_y(level),
            rotation: self.facing,
            radius: 0.6 * (high - low).with_y(0.0).length() + 1.3 * self.size,
            spacing: Ground::spacing_for(self.size),
            figure_size: self.size,
        }
    }

    /// The figure in a pose: its meshes, or its bones if it has none.
    pub fn figure(&self, model: &ModelPose) -> Layer {
        self.figure_as(model, &self.appearance(&BTreeMap::new()))
    }

    /// The morphs and the visibility that go with the [values](flexor::Clip::sample_named) of a
    /// clip's named curves. With none it is the character at rest.
    pub fn appearance(&self, values: &BTreeMap<String, f32>) -> Appearance {
        let weights = self.character.face.morph_weights(values);
        Appearance { weights, visible: self.character.visible_nodes(values) }
    }

    /// As [`figure`](Self::figure), with this appearance.
    pub fn figure_as(&self, model: &ModelPose, appearance: &Appearance) -> Layer {
        let all = self.character.meshes.iter().chain(&self.character.hidden_meshes);
        let shown = all.zip(&self.parts).filter(|(mesh, _)| appearance.shows(mesh.bone));
        let surface = |(mesh, part)| self.surface(mesh, part, model, &appearance.weights);
        let surfaces: Vec<Surface> = shown.map(surface).collect();
        if !self.has_meshes() && surfaces.iter().all(|surface| surface.triangles.is_empty()) {
            return self.bones(model);
        }
        Layer { surfaces, opacity: 1.0 }
    }

    /// The bones in a pose, to go over the figure. They are thinner where there is a mesh to see.
    pub fn bones(&self, model: &ModelPose) -> Layer {
        let girth = self.size * if self.has_meshes() { 0.012 } else { 0.022 };
        Layer { surfaces: vec![bones::surface(&self.links, model, girth)], opacity: 1.0 }
    }

    /// A see-through figure, to go under the real one. `when` runs from -1, the earliest ghost, to 1,
    /// the latest. Earlier ones are blue, later ones green, and both fade with distance from 0.
    pub fn ghost(&self, model: &ModelPose, when: f32) -> Layer {
        self.ghost_as(model, &self.appearance(&BTreeMap::new()), when)
    }

    /// As [`ghost`](Self::ghost), with this appearance.
    pub fn ghost_as(&self, model: &ModelPose, appearance: &Appearance, when: f32) -> Layer {
        let tint = if when < 0.0 { GHOST_BEFORE } else { GHOST_AFTER };
        let mut surfaces = self.figure_as(model, appearance).surfaces;
        for surface in &mut surfaces {
            surface.vertices.iter_mut().for_each(|vertex| vertex.color = tint);
            (surface.texture, surface.alpha_cutoff) = (None, None);
        }
        Layer { surfaces, opacity: 0.34 - 0.2 * when.abs().min(1.0) }
    }

    fn surface(&self, mesh: &Mesh, part: &Part, model: &ModelPose, weights: &[f32]) -> Surface {
        let (positions, normals) = self.posed(mesh, part, model, weights);
        let normals = normals.unwrap_or_else(|| normals_from_faces(&positions, &part.triangles));
        let vertex = |(index, (position, normal)): (usize, (Vec3, Vec3))| Vertex {
            position,
            normal: normal.normalize_or_zero(),
            uv: mesh.uvs.get(index).copied().unwrap_or_default(),
            color: mesh.colors.get(index).map_or(part.color, |&own| part.color * Vec4::from(own)),
        };
        Surface {
            vertices: positions.into_iter().zip(normals).enumerate().map(vertex).collect(),
            triangles: part.triangles.clone(),
            texture: part.texture.clone(),
            alpha_cutoff: part.alpha_cutoff,
        }
    }

    /// A mesh's positions in a pose, and its normals if it has usable ones.
    fn posed(
        &self,
        mesh: &Mesh,
        part: &Part,
        model: &ModelPose,
        weights: &[f32],
    ) -> (Vec<Vec3>, Option<Vec<Vec3>>) {
        let face = &self.character.face;
        let bound_positions = mesh.morphed_positions(face, weights);
        let bound_normals = part.has_normals.then(|| mesh.morphed_normals(face, weights));
        let mut positions = bound_positions.to_vec();
        let mut normals = bound_normals.as_deref().map(<[Vec3]>::to_vec);
        let skin = mesh.skin.and_then(|skin| self.character.skins.get(skin));
        if let Some((skin, influences)) = skin.zip(mesh.influences.as_ref()) {
            let matrices: Vec<Affine3A> = skin.matrices(model).collect();
            match bound_normals.as_deref().zip(normals.as_mut()) {
                Some((bound, normals)) => {
                    influences.skin_vertices(
                        &matrices,
                        (&bound_positions, bound),
                        (&mut positions, normals),
                    );
                }
                None => influences.skin_positions(&matrices, &bound_positions, &mut positions),
            }
            return (positions, normals);
        }
        let matrix = model.matrices().get(mesh.bone.index()).copied().unwrap_or_default();
        let inverse = matrix.matrix3.try_inverse();
        let for_normals = inverse.map_or(matrix.matrix3, |inverse| inverse.transpose());
        positions.iter_mut().for_each(|position| *position = matrix.transform_point3(*position));
        normals.iter_mut().flatten().for_each(|normal| *normal = for_normals * *normal);
        (positions, normals)
    }
}

/// How a figure looks at one instant, apart from its pose. [`Stage::appearance`] makes one.
#[derive(Clone, Debug, PartialEq)]
pub struct Appearance {
    /// Of each of the character's morphs.
    weights: Vec<f32>,
    /// By node.
    visible: Vec<bool>,
}

impl Appearance {
    /// The same, without the meshes of these nodes. Those below them stay.
    #[must_use]
    pub fn without(mut self, nodes: &BTreeSet<Bone>) -> Self {
        for node in nodes {
            self.visible.get_mut(node.index()).into_iter().for_each(|visible| *visible = false);
        }
        self
    }

    fn shows(&self, node: Bone) -> bool {
        self.visible.get(node.index()) != Some(&false)
    }
}

impl Part {
    fn new(mesh: &Mesh, material: &Material, texture: Option<Arc<Texture>>) -> Self {
        let in_range =
            |triangle: &[u32; 3]| triangle.iter().all(|&at| (at as usize) < mesh.positions.len());
        let color = Vec4::from(material.color);
        let blank = color == Vec4::ONE && texture.is_none() && mesh.colors.is_empty();
        let triangles: Arc<[_]> = mesh.triangles.iter().copied().filter(in_range).collect();
        Self {
            has_normals: normals_fit(mesh, &triangles),
            triangles,
            color: if blank { CLAY } else { color },
            texture,
            alpha_cutoff: material.alpha_cutoff,
        }
    }
}

/// Whether a mesh has normals that stand roughly square to its faces. Some exporters turn the
/// positions to Y up and forget the normals.
fn normals_fit(mesh: &Mesh, triangles: &[[u32; 3]]) -> bool {
    let from_faces = normals_from_faces(&mesh.positions, triangles);
    let cosines = from_faces
        .iter()
        .zip(&mesh.normals)
        .filter_map(|(faces, own)| Some(faces.try_normalize()?.dot(own.normalize_or_zero()).abs()));
    mesh.normals.len() == mesh.positions.len()
        && cosines.map(|cosine| cosine - 0.7).sum::<f32>() >= 0.0
}

/// Each vertex's faces, summed by area.
fn normals_from_faces(positions: &[Vec3], triangles: &[[u32; 3]]) -> Vec<Vec3> {
    let mut normals = vec![Vec3::ZERO; positions.len()];
    for triangle in triangles {
        let [a, b, c] = triangle.map(|index| positions[index as usize]);
        triangle.iter().for_each(|&index| normals[index as usize] += (b - a).cross(c - a));
    }
    normals
}
