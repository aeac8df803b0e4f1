//! Lit triangles: find the nearest at each sample, then shade only that one.

use flexor::Vec3;
use flexor::glam::{Vec2, Vec3Swizzles, Vec4};
use flexor_rig::manipulate::{Camera, Projection};

use super::{Picture, for_each_band, from_pixel, to_pixel};
use crate::scene::to_srgb;
use crate::triangle::{areas, cover};
use crate::{Layer, Lighting, Surface, Vertex};

/// Along each side of a pixel.
const SAMPLES: usize = 3;
/// Pixel rows drawn together. It bounds the memory that a large picture needs.
const BAND: usize = 32;

/// A triangle as the camera sees it.
struct Facet<'a> {
    surface: &'a Surface,
    vertices: [&'a Vertex; 3],
    /// In samples, from the picture's top left.
    corners: [Vec2; 3],
    /// For each corner, a value that is linear across the screen and larger for nearer points.
    nearness: Vec3,
    /// What undoes the foreshortening of weights measured on the screen.
    correction: Vec3,
    /// -1 where the back is seen, which is lit as a front.
    side: f32,
}

pub(super) fn draw(picture: &mut Picture, layer: &Layer, camera: &Camera) {
    let facets: Vec<Facet<'_>> =
        layer.surfaces.iter().flat_map(|surface| facets(surface, camera)).collect();
    let width = picture.width();
    for_each_band(picture.pixels_mut(), width * BAND, &|band, pixels| {
        let top = Vec2::new(0.0, (band * BAND * SAMPLES) as f32);
        let grid = [width * SAMPLES, pixels.len() / width * SAMPLES];
        let Some(nearest) = nearest_facets(&facets, top, grid) else { return };
        for (index, pixel) in pixels.iter_mut().enumerate() {
            let (left, upper) = (index % width * SAMPLES, index / width * SAMPLES);
            let (mut light, mut covered) = (Vec3::ZERO, 0.0);
            for y in upper..upper + SAMPLES {
                for x in left..left + SAMPLES {
                    if let Some(facet) = nearest[y * width * SAMPLES + x] {
                        light += facet.shade(top + Vec2::new(x as f32, y as f32) + 0.5, camera);
                        covered += 1.0;
                    }
                }
            }
            if covered > 0.0 {
                let under = from_pixel(*pixel);
                let alpha = layer.opacity * covered / (SAMPLES * SAMPLES) as f32;
                *pixel = to_pixel(under.lerp((light / covered).map(to_srgb), alpha));
            }
        }
    });
}

/// The facet seen at each sample of the band that starts at `top`, unless none reaches it.
fn nearest_facets<'a>(
    facets: &'a [Facet<'a>],
    top: Vec2,
    grid: [usize; 2],
) -> Option<Vec<Option<&'a Facet<'a>>>> {
    let reaches = |facet: &&Facet<'_>| {
        let rows = Vec3::from(facet.corners.map(|corner| corner.y - top.y));
        rows.max_element() >= 0.0 && rows.min_element() <= grid[1] as f32
    };
    let mut reaching = facets.iter().filter(reaches).peekable();
    reaching.peek()?;
    let mut nearest = vec![None; grid[0] * grid[1]];
    let mut nearness = vec![f32::NEG_INFINITY; nearest.len()];
    for facet in reaching {
        cover(facet.corners.map(|corner| corner - top), grid, |sample, weights| {
            let here = weights.dot(facet.nearness);
            if here > nearness[sample] && !facet.is_cut_away(weights) {
                (nearness[sample], nearest[sample]) = (here, Some(facet));
            }
        });
    }
    Some(nearest)
}

/// The triangles that lie wholly ahead of the eye.
fn facets<'a>(surface: &'a Surface, camera: &'a Camera) -> impl Iterator<Item = Facet<'a>> {
    let see = |vertex: &Vertex| {
        let pixel = camera.project(vertex.position)?;
        Some((pixel * SAMPLES as f32).extend(camera.depth(vertex.position)))
    };
    let seen: Vec<Option<Vec3>> = surface.vertices.iter().map(see).collect();
    surface.triangles.iter().filter_map(move |triangle| {
        let [a, b, c] = triangle.map(|index| seen[index as usize]);
        let (a, b, c) = (a?, b?, c?);
        let depths = Vec3::new(a.z, b.z, c.z);
        let (nearness, correction) = match camera.projection {
            Projection::Perspective => (depths.recip(), depths.recip()),
            Projection::Orthographic => (-depths, Vec3::ONE),
        };
        let vertices = triangle.map(|index| &surface.vertices[index as usize]);
        let [p, q, r] = vertices.map(|vertex| vertex.position);
        // The normals say which side is out, since a mirrored parent reverses the winding. Along a
        // silhouette they lean a little away without the back being seen.
        let normal = vertices.iter().map(|vertex| vertex.normal).sum::<Vec3>().normalize_or_zero();
        let (face, sight) = ((q - p).cross(r - p).normalize_or_zero(), camera.sight(p));
        let from_behind = face.dot(normal) * face.dot(sight) > 0.0 && normal.dot(sight) > 0.1;
        let side = if from_behind { -1.0 } else { 1.0 };
        let corners = [a.xy(), b.xy(), c.xy()];
        Some(Facet { surface, vertices, corners, nearness, correction, side })
    })
}

impl Facet<'_> {
    fn is_cut_away(&self, on_screen: Vec3) -> bool {
        self.surface.alpha_cutoff.is_some_and(|least| self.color(self.weights(on_screen)).w < least)
    }

    /// The linear light that reaches the camera at a sample.
    fn shade(&self, sample: Vec2, camera: &Camera) -> Vec3 {
        let weights = self.weights(areas(self.corners, sample));
        let [a, b, c] = self.vertices;
        let normal =
            (a.normal * weights.x + b.normal * weights.y + c.normal * weights.z) * self.side;
        let lighting = Lighting::on((camera.rotation.inverse() * normal).normalize_or(Vec3::Z));
        (self.color(weights).truncate() * lighting.diffuse + lighting.sheen).min(Vec3::ONE)
    }

    fn weights(&self, on_screen: Vec3) -> Vec3 {
        let weights = on_screen * self.correction;
        weights / weights.element_sum()
    }

    fn color(&self, weights: Vec3) -> Vec4 {
        let [a, b, c] = self.vertices;
        let color = a.color * weights.x + b.color * weights.y + c.color * weights.z;
        let uv = a.uv * weights.x + b.uv * weights.y + c.uv * weights.z;
        self.surface.texture.as_ref().map_or(color, |texture| color * texture.sample(uv))
    }
}
