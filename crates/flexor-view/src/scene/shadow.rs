use flexor::Vec3;
use flexor::glam::{Vec2, Vec3Swizzles};

use super::texture::bilinear;
use super::{Ground, Layer, bounds};
use crate::triangle::cover;

const SIDE: usize = Shadow::SIDE;
/// How far a shadow falls along the floor for each unit of height.
const SLANT: Vec2 = Vec2::new(0.22, -0.3);
/// For what is lower than each height: the blur's radius and the darkness. Lengths are in figure
/// sizes. A planted foot gets all three, so the shadow is tight and dark where it touches.
const BANDS: [(f32, f32, f32); 3] = [(0.05, 0.008, 0.6), (0.4, 0.018, 0.34), (4.0, 0.04, 0.42)];

/// A soft shadow, as a square picture lying on the floor.
#[derive(Clone, Debug, PartialEq)]
pub struct Shadow {
    /// The square's lowest corner, as [`Ground::locate`] gives places.
    pub corner: Vec2,
    /// The length of its sides.
    pub size: f32,
    /// From 0, lit, to 255, in rows along the floor's X. Its border is lit.
    pub darkness: Vec<u8>,
}

impl Shadow {
    /// How many texels each side has.
    pub const SIDE: usize = 256;

    pub(super) fn cast(figure: &Layer, ground: &Ground) -> Self {
        let fall = |point: Vec3| {
            let (place, height) = ground.locate(point);
            (place + SLANT * height.max(0.0)).extend(height / ground.figure_size)
        };
        let (low, high) = bounds(figure.points().map(fall)).unwrap_or_default();
        let size = (high - low).xy().max_element() * 1.05 + 0.3 * ground.figure_size;
        let corner = (low + high).xy() / 2.0 - size / 2.0;
        let texels_per_unit = SIDE as f32 / size;

        let mut lowest = vec![f32::INFINITY; SIDE * SIDE];
        for surface in &figure.surfaces {
            let fallen: Vec<Vec3> = surface.vertices.iter().map(|at| fall(at.position)).collect();
            for triangle in surface.triangles.iter() {
                let corners = triangle.map(|index| fallen[index as usize]);
                let heights = Vec3::from(corners.map(|at| at.z));
                let texels = corners.map(|at| (at.xy() - corner) * texels_per_unit);
                cover(texels, [SIDE; 2], |texel, weights| {
                    lowest[texel] = lowest[texel].min(weights.dot(heights));
                });
            }
        }
        Self { corner, size, darkness: soften(&lowest, ground.figure_size * texels_per_unit) }
    }

    /// The darkness at a place on the floor, from 0 to 1.
    pub(crate) fn at(&self, place: Vec2) -> f32 {
        let share = (place - self.corner) / self.size;
        if !(share.min_element() > 0.0 && share.max_element() < 1.0) {
            return 0.0;
        }
        let inside = |index: i64| index.clamp(0, SIDE as i64 - 1) as usize;
        let texel = |x, y| f32::from(self.darkness[inside(y) * SIDE + inside(x)]) / 255.0;
        bilinear(share * SIDE as f32, texel)
    }
}

/// Darkness from the height of the lowest thing over each texel.
fn soften(lowest: &[f32], texels_per_figure: f32) -> Vec<u8> {
    let mut light = vec![1.0; SIDE * SIDE];
    let mut spare = light.clone();
    for (top, blur, darkness) in BANDS {
        let mut mask: Vec<f32> =
            lowest.iter().map(|height| (1.0 - height / top).clamp(0.0, 1.0)).collect();
        let radius = ((blur * texels_per_figure).round() as usize).clamp(1, SIDE / 8);
        // Two box blurs each way are close enough to a Gaussian.
        for _ in 0..2 {
            blur_and_transpose(&mask, &mut spare, radius);
            blur_and_transpose(&spare, &mut mask, radius);
        }
        light.iter_mut().zip(mask).for_each(|(light, mask)| *light *= 1.0 - darkness * mask);
    }
    light.into_iter().map(|light| ((1.0 - light) * 255.0 + 0.5) as u8).collect()
}

fn blur_and_transpose(from: &[f32], to: &mut [f32], radius: usize) {
    let weight = 1.0 / (2 * radius + 1) as f32;
    for (y, row) in from.chunks_exact(SIDE).enumerate() {
        let mut sum: f32 = row[..radius].iter().sum();
        for x in 0..SIDE {
            sum += row.get(x + radius).unwrap_or(&0.0);
            to[x * SIDE + y] = sum * weight;
            sum -= row.get(x.wrapping_sub(radius)).unwrap_or(&0.0);
        }
    }
}
