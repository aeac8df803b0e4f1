//! Lit triangles: find the nearest at each sample, then shade only that one.

use std::ops::Range;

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
    /// The least and the greatest of their coordinates.
    low: Vec2,
    high: Vec2,
    /// For each corner, a value that is linear across the screen and larger for nearer points.
    nearness: Vec3,
    /// What undoes the foreshortening of weights measured on the screen.
    correction: Vec3,
    /// -1 where the back is seen, which is lit as a front.
    side: f32,
}

pub(super) fn draw(picture: &mut Picture, layer: &Layer, camera: &Camera) {
    let triangle_count = layer.surfaces.iter().map(|surface| surface.triangles.len()).sum();
    let mut facets = Vec::with_capacity(triangle_count);
    for surface in &layer.surfaces {
        facets.extend(facets_of(surface, camera));
    }
    let width = picture.width();
    for_each_band(picture.pixels_mut(), width * BAND, &|band, pixels| {
        let rows = band * BAND..band * BAND + pixels.len() / width;
        let Some(tile) = Tile::new(&facets, width, rows) else { return };
        for (y, row) in pixels.chunks_exact_mut(width).enumerate() {
            for (x, pixel) in row[tile.columns.clone()].iter_mut().enumerate() {
                let (light, covered) = tile.shade(x, y, camera);
                if covered > 0.0 {
                    let alpha = layer.opacity * covered / (SAMPLES * SAMPLES) as f32;
                    let color = (light / covered).map(to_srgb);
                    *pixel = to_pixel(from_pixel(*pixel).lerp(color, alpha));
                }
            }
        }
    });
}

/// The part of a band of rows that facets reach, with the facet that is seen at each sample.
struct Tile<'a> {
    /// In pixels.
    columns: Range<usize>,
    /// Its top left, in samples from the picture's.
    origin: Vec2,
    /// In rows of samples.
    nearest: Vec<Option<&'a Facet<'a>>>,
}

impl<'a> Tile<'a> {
    /// `None` if no facet reaches these rows of a picture that is `width` pixels wide.
    fn new(facets: &'a [Facet<'a>], width: usize, rows: Range<usize>) -> Option<Self> {
        let top = (rows.start * SAMPLES) as f32;
        let bottom = (rows.end * SAMPLES) as f32;
        let reaches = |facet: &&Facet<'_>| facet.high.y >= top && facet.low.y <= bottom;
        let reaching: Vec<&Facet<'_>> = facets.iter().filter(reaches).collect();
        let left = reaching.iter().map(|facet| facet.low.x).reduce(f32::min)?;
        let right = reaching.iter().map(|facet| facet.high.x).reduce(f32::max)?;
        let column_of = |x: f32| (x as usize / SAMPLES).min(width - 1);
        let columns = column_of(left)..column_of(right) + 1;

        let origin = Vec2::new((columns.start * SAMPLES) as f32, top);
        let grid = [columns.len() * SAMPLES, rows.len() * SAMPLES];
        let mut nearest = vec![None; grid[0] * grid[1]];
        let mut nearness = vec![f32::NEG_INFINITY; nearest.len()];
        for facet in reaching {
            cover(facet.corners.map(|corner| corner - origin), grid, |sample, weights| {
                let here = weights.dot(facet.nearness);
                if here > nearness[sample] && !facet.is_cut_away(weights) {
                    nearness[sample] = here;
                    nearest[sample] = Some(facet);
                }
            });
        }
        Some(Self { columns, origin, nearest })
    }

    /// The sum of the light at the covered samples of one of its pixels, and how many those are.
    fn shade(&self, x: usize, y: usize, camera: &Camera) -> (Vec3, f32) {
        let stride = self.columns.len() * SAMPLES;
        let mut light = Vec3::ZERO;
        let mut covered = 0.0;
        // Light changes little across a pixel, so a facet with no texture is shaded once in it.
        let mut last: Option<(&Facet<'_>, Vec3)> = None;
        for y in y * SAMPLES..(y + 1) * SAMPLES {
            for x in x * SAMPLES..(x + 1) * SAMPLES {
                let Some(facet) = self.nearest[y * stride + x] else { continue };
                let here = match last {
                    Some((shaded, light)) if std::ptr::eq(shaded, facet) => light,
                    _ => facet.shade(self.origin + Vec2::new(x as f32, y as f32) + 0.5, camera),
                };
                last = facet.surface.texture.is_none().then_some((facet, here));
                light += here;
                covered += 1.0;
            }
        }
        (light, covered)
    }
}

/// The triangles that lie wholly ahead of the eye.
fn facets_of<'a>(surface: &'a Surface, camera: &'a Camera) -> impl Iterator<Item = Facet<'a>> {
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
        let low = a.min(b).min(c).xy();
        let high = a.max(b).max(c).xy();
        Some(Facet { surface, vertices, corners, low, high, nearness, correction, side })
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
