//! The floor, worked out exactly at each pixel.

use flexor::Vec3;
use flexor::glam::Vec2;
use flexor_rig::manipulate::{Camera, Color, DrawList, Projection};

use super::{Picture, for_each_band, from_pixel, overlay, to_pixel};
use crate::{Ground, Scene, Theme};

/// Draws the floor and its grid, with no shadow.
pub(super) fn draw(picture: &mut Picture, ground: &Ground, camera: &Camera, theme: &Theme) {
    if is_edge_on(ground, camera) {
        return draw_edge(picture, ground, camera, theme);
    }
    let floor = FloorView::new(ground, camera);
    let (center, _) = ground.locate(ground.center);
    paint(picture, |pixel, _| {
        let place = floor.place(pixel)?;
        let pool = 1.0 - place.distance(center) / ground.radius;
        (pool > 0.0).then_some(())?;
        let across = floor.place(pixel + Vec2::X)? - place;
        let down = floor.place(pixel + Vec2::Y)? - place;
        let footprint = (across * across + down * down).map(f32::sqrt) / ground.spacing;
        let lit = theme.floor.lerp(theme.grid, grid_cover(place / ground.spacing, footprint));
        Some(theme.backdrop.lerp(lit, pool * pool * (3.0 - 2.0 * pool)))
    });
}

/// Darkens the floor under the scene's shadow.
pub(super) fn draw_shadow(picture: &mut Picture, scene: &Scene, camera: &Camera, theme: &Theme) {
    if is_edge_on(&scene.ground, camera) {
        return;
    }
    let floor = FloorView::new(&scene.ground, camera);
    paint(picture, |pixel, under| {
        let darkness = scene.shadow.at(floor.place(pixel)?);
        (darkness > 0.0).then(|| from_pixel(under).lerp(theme.shadow, darkness))
    });
}

/// Gives each pixel the colour that comes from its middle and its present colour, if one does.
fn paint(picture: &mut Picture, color_at: impl Fn(Vec2, [u8; 4]) -> Option<Vec3> + Sync) {
    let width = picture.width();
    for_each_band(picture.pixels_mut(), width, &|y, row| {
        for (x, pixel) in row.iter_mut().enumerate() {
            if let Some(color) = color_at(Vec2::new(x as f32, y as f32) + 0.5, *pixel) {
                *pixel = to_pixel(color);
            }
        }
    });
}

fn is_edge_on(ground: &Ground, camera: &Camera) -> bool {
    let is_level = camera.forward().dot(ground.rotation * Vec3::Y).abs() < 1e-3;
    is_level && camera.projection == Projection::Orthographic
}

/// A floor seen exactly edge on is a line.
fn draw_edge(picture: &mut Picture, ground: &Ground, camera: &Camera, theme: &Theme) {
    let aside = camera.forward().cross(ground.rotation * Vec3::Y) * ground.radius;
    let mut edge = DrawList::default();
    edge.line([ground.center - aside, ground.center + aside], 1.5, Color(to_pixel(theme.grid)));
    overlay::draw(&mut picture.0, &edge.project(camera));
}

/// How much of a pixel the grid's lines cover. Both arguments are in grid cells.
fn grid_cover(place: Vec2, footprint: Vec2) -> f32 {
    let pixels_from_line = (place - place.round()).abs() / footprint.max(Vec2::splat(1e-9));
    // Lines fade out before they crowd into a moiré.
    let clear = (1.0 - 4.0 * footprint).max(Vec2::ZERO);
    ((1.1 - pixels_from_line).clamp(Vec2::ZERO, Vec2::ONE) * clear).max_element()
}

/// A camera's rays in the floor's axes, with the floor at Y = 0.
struct FloorView {
    eye: Vec3,
    /// From the eye to the top left pixel, in the target's plane.
    corner: Vec3,
    /// One pixel right and one down, in that plane.
    steps: [Vec3; 2],
    /// The direction of every ray, in an orthographic view.
    parallel: Option<Vec3>,
}

impl FloorView {
    fn new(ground: &Ground, camera: &Camera) -> Self {
        let to_floor = ground.rotation.inverse();
        let (place, height) = ground.locate(camera.eye());
        let aside = |pixels| to_floor * camera.in_view_plane(pixels, camera.target);
        let forward = to_floor * camera.forward();
        Self {
            eye: Vec3::new(place.x, height, place.y),
            corner: forward * camera.distance + aside(-camera.viewport / 2.0),
            steps: [Vec2::X, Vec2::Y].map(aside),
            parallel: (camera.projection == Projection::Orthographic).then_some(forward),
        }
    }

    /// Where a pixel's ray meets the floor.
    fn place(&self, pixel: Vec2) -> Option<Vec2> {
        let through = self.corner + self.steps[0] * pixel.x + self.steps[1] * pixel.y;
        let (origin, direction) =
            self.parallel.map_or((self.eye, through), |forward| (self.eye + through, forward));
        let distance = -origin.y / direction.y;
        let hit = origin + direction * distance;
        let seen = distance.is_finite() && (distance > 0.0 || self.parallel.is_some());
        seen.then_some(Vec2::new(hit.x, hit.z))
    }
}
