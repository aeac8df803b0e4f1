use flexor::sort::CompactSort;
use flexor::{Affine3A, Bone, Error, Influences, Skeleton, Skin, Transform, Vec3};
use flexor_character::{Character, Material, Mesh};

use super::blob::{Blob, runs};
use super::surface::Surface;

const WEIGHTS_PER_VERTEX: usize = 4;

/// One side of a figure that faces +Z.
#[derive(Clone, Copy, Debug)]
pub(super) struct Side {
    /// 1 on the left, -1 on the right.
    pub sign: f32,
    suffix: &'static str,
}

impl Side {
    pub(super) const BOTH: [Self; 2] =
        [Self { sign: 1.0, suffix: ".L" }, Self { sign: -1.0, suffix: ".R" }];

    /// The point `out` from the middle on this side.
    pub(super) fn point(self, out: f32, y: f32, z: f32) -> Vec3 {
        Vec3::new(out * self.sign, y, z)
    }

    pub(super) fn name(self, stem: &str) -> String {
        format!("{stem}{}", self.suffix)
    }
}

/// A point on the figure's middle plane.
pub(super) fn middle(y: f32, z: f32) -> Vec3 {
    Vec3::new(0.0, y, z)
}

/// Everything of one material.
#[derive(Debug, Default)]
struct Layer {
    material: Material,
    surface: Surface,
    joints: Vec<u16>,
    weights: Vec<f32>,
    colors: Vec<[f32; 4]>,
}

/// A material of a [`Figure`].
#[derive(Clone, Copy, Debug)]
pub(super) struct Paint(usize);

/// A character being modelled.
#[derive(Debug, Default)]
pub(super) struct Figure {
    names: Vec<String>,
    parents: Vec<Option<usize>>,
    places: Vec<Vec3>,
    layers: Vec<Layer>,
}

impl Figure {
    /// A figure with only its root bone, on the ground.
    pub(super) fn with_root() -> (Self, Bone) {
        let mut figure = Self::default();
        let root = figure.add_node("Root".into(), None, Vec3::ZERO);
        (figure, root)
    }

    fn add_node(&mut self, name: String, parent: Option<Bone>, place: Vec3) -> Bone {
        self.names.push(name);
        self.parents.push(parent.map(Bone::index));
        self.places.push(place);
        Bone::new(self.names.len() - 1)
    }

    pub(super) fn bone(&mut self, name: impl Into<String>, parent: Bone, place: Vec3) -> Bone {
        self.add_node(name.into(), Some(parent), place)
    }

    /// Bones that each hang from the one before.
    pub(super) fn chain<const N: usize>(
        &mut self,
        mut parent: Bone,
        bones: [(impl Into<String>, Vec3); N],
    ) -> [Bone; N] {
        bones.map(|(name, place)| {
            parent = self.bone(name, parent, place);
            parent
        })
    }

    pub(super) fn at(&self, bone: Bone) -> Vec3 {
        self.places[bone.index()]
    }

    /// A cone that `from` carries, reaching to `to`.
    pub(super) fn segment(&self, from: (Bone, f32), to: (Bone, f32)) -> Blob {
        Blob::cone(from.0, (self.at(from.0), from.1), (self.at(to.0), to.1))
    }

    /// A new material, of a colour in linear RGB.
    pub(super) fn paint(&mut self, name: &str, [red, green, blue]: [f32; 3]) -> Paint {
        let mut layer = Layer::default();
        layer.material.name = name.into();
        layer.material.color = [red, green, blue, 1.0];
        self.layers.push(layer);
        Paint(self.layers.len() - 1)
    }

    /// Adds one blob by itself.
    pub(super) fn add(&mut self, paint: Paint, blob: Blob) {
        self.layers[paint.0].append(Surface::of_blob(&blob), &[blob], 1.0);
    }

    /// Adds blobs as one piece: see [`Surface::fused`].
    pub(super) fn fuse(&mut self, paint: Paint, blobs: &[Blob], blend: f32, cell: f32) {
        self.layers[paint.0].append(Surface::fused(blobs, blend, cell), blobs, blend);
    }

    /// Colours each vertex that a material has so far, from its position and normal.
    pub(super) fn tint(&mut self, paint: Paint, color: impl Fn(Vec3, Vec3) -> Vec3) {
        let Layer { surface, colors, .. } = &mut self.layers[paint.0];
        let vertices = surface.positions.iter().zip(&surface.normals);
        *colors = vertices.map(|(&at, &normal)| color(at, normal).extend(1.0).into()).collect();
    }

    /// The character, with its meshes on a node called `name`.
    #[expect(clippy::expect_used, reason = "the figures take no input, and tests build both")]
    pub(super) fn finish(self, name: &str) -> Character {
        self.into_character(name).expect("a built-in figure is well formed")
    }

    fn into_character(mut self, name: &str) -> Result<Character, Error> {
        let joints = (0..self.places.len()).map(Bone::new).collect();
        let inverse_binds = self.places.iter().map(|&at| Affine3A::from_translation(-at)).collect();
        let holder = self.add_node(name.into(), None, Vec3::ZERO);
        let local = |(&place, parent): (&Vec3, &Option<usize>)| {
            Transform::at(place - parent.map_or(Vec3::ZERO, |parent| self.places[parent]))
        };
        let rest: Vec<_> = self.places.iter().zip(&self.parents).map(local).collect();
        let mut character = Character::new(Skeleton::named(&self.parents, &rest, &self.names)?);
        character.skins.push(Skin::new(&character.skeleton, joints, inverse_binds)?);
        for layer in self.layers {
            let mut mesh = Mesh::new(holder, layer.surface.positions, layer.surface.triangles);
            mesh.normals = layer.surface.normals;
            mesh.colors = layer.colors;
            mesh.skin = Some(0);
            mesh.influences =
                Some(Influences::new(WEIGHTS_PER_VERTEX, layer.joints, layer.weights)?);
            mesh.material = Some(character.materials.len());
            character.materials.push(layer.material);
            character.meshes.push(mesh);
        }
        Ok(character)
    }
}

impl Layer {
    fn append(&mut self, piece: Surface, blobs: &[Blob], blend: f32) {
        for &point in &piece.positions {
            let mut shares = bone_shares(point, blobs, blend);
            shares.resize(WEIGHTS_PER_VERTEX, (Bone::new(0), 0.0));
            let total: f32 = shares.iter().map(|share| share.1).sum();
            self.joints.extend(shares.iter().map(|share| share.0.index() as u16));
            self.weights.extend(shares.iter().map(|share| share.1 / total));
        }
        let first = self.surface.positions.len() as u32;
        let moved = piece.triangles.iter().map(|triangle| triangle.map(|vertex| vertex + first));
        self.surface.triangles.extend(moved);
        self.surface.positions.extend(piece.positions);
        self.surface.normals.extend(piece.normals);
    }
}

/// The bones of the blobs that are within `blend` of being the nearest, strongest first.
fn bone_shares(point: Vec3, blobs: &[Blob], blend: f32) -> Vec<(Bone, f32)> {
    let measured = |run: &[Blob]| {
        let measures = run.iter().map(|blob| (*blob, blob.measure(point)));
        measures.min_by(|a, b| a.1.0.total_cmp(&b.1.0))
    };
    let measures: Vec<_> = runs(blobs).filter_map(measured).collect();
    let nearest = measures.iter().fold(f32::MAX, |nearest, (_, measure)| nearest.min(measure.0));
    let mut shares: Vec<(Bone, f32)> = Vec::new();
    for (blob, (distance, along)) in measures {
        let strength = (1.0 - (distance - nearest) / blend).max(0.0).powi(2);
        let second = blob.shares[0] + (blob.shares[1] - blob.shares[0]) * along;
        for (bone, weight) in blob.bones.into_iter().zip([1.0 - second, second]) {
            match shares.iter_mut().find(|share| share.0 == bone) {
                Some(share) => share.1 += strength * weight,
                None if strength * weight > 0.0 => shares.push((bone, strength * weight)),
                None => {}
            }
        }
    }
    shares.order_by(|a, b| b.1.total_cmp(&a.1));
    shares
}
