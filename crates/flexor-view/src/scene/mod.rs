//! What to draw, whoever draws it.

mod bones;
mod ground;
mod lighting;
mod shadow;
mod stage;
mod texture;

use std::sync::Arc;

use flexor::Vec3;
use flexor::glam::{Vec2, Vec4};
use flexor_rig::manipulate::DrawList;

pub use ground::{Ground, Theme};
pub use lighting::Lighting;
pub use shadow::Shadow;
pub use stage::{Appearance, Stage};
pub use texture::Texture;
pub(crate) use texture::to_srgb;

/// One instant, in drawing order: the ground with its shadow, each layer, then the overlay.
#[derive(Clone, Debug)]
pub struct Scene {
    /// The floor. It lies behind everything and hides nothing.
    pub ground: Ground,
    /// What the figure casts on the floor.
    pub shadow: Shadow,
    /// Ghosts, then the figure, then its bones.
    pub layers: Vec<Layer>,
    /// Trails, handles and manipulators.
    pub overlay: DrawList,
}

impl Scene {
    /// A figure standing on the ground.
    pub fn new(ground: Ground, figure: Layer) -> Self {
        let shadow = Shadow::cast(&figure, &ground);
        Self { ground, shadow, layers: vec![figure], overlay: DrawList::default() }
    }
}

/// Surfaces that hide one another by depth. Only the nearest is blended over earlier layers.
#[derive(Clone, Debug)]
pub struct Layer {
    /// Its surfaces, seen from both sides.
    pub surfaces: Vec<Surface>,
    /// From 0, unseen, to 1, solid.
    pub opacity: f32,
}

impl Layer {
    /// Where each vertex is.
    pub fn points(&self) -> impl Iterator<Item = Vec3> + '_ {
        self.surfaces.iter().flat_map(|surface| &surface.vertices).map(|vertex| vertex.position)
    }
}

/// Posed triangles of one material.
#[derive(Clone, Debug)]
pub struct Surface {
    /// Its vertices, in the scene.
    pub vertices: Vec<Vertex>,
    /// Indices into `vertices`, all in range.
    pub triangles: Arc<[[u32; 3]]>,
    /// Multiplied into the vertices' colours. A stage gives the same `Arc` in every pose.
    pub texture: Option<Arc<Texture>>,
    /// Parts with less alpha than this are not drawn.
    pub alpha_cutoff: Option<f32>,
}

/// A corner of a [`Surface`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Vertex {
    /// In the scene.
    pub position: Vec3,
    /// A unit vector in the scene, or zero where the surface has no area.
    pub normal: Vec3,
    /// In the texture, from its top left. It repeats.
    pub uv: Vec2,
    /// Linear RGBA, with the material's colour multiplied in.
    pub color: Vec4,
}

/// The lowest and highest corner of the box around the finite points, if there are any.
pub(crate) fn bounds(points: impl IntoIterator<Item = Vec3>) -> Option<(Vec3, Vec3)> {
    let boxes = points.into_iter().filter(|point| point.is_finite()).map(|point| (point, point));
    boxes.reduce(|all, next| (all.0.min(next.0), all.1.max(next.1)))
}
