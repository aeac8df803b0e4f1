//! Drawing a scene in software.

mod animation;
mod backdrop;
mod digits;
mod layer;
mod overlay;

use flexor::Vec3;
use flexor::glam::Vec2;
use flexor_rig::manipulate::{Camera, Color};
use rayon::prelude::*;
use tiny_skia::Pixmap;

use crate::{Error, Ground, Scene, Theme};
pub(crate) use animation::encode_gif;

/// An opaque picture in sRGB.
#[derive(Clone, Debug, PartialEq)]
pub struct Picture(Pixmap);

impl Picture {
    /// The most pixels that a side may have.
    pub const LONGEST_SIDE: usize = 8192;

    /// Draws a scene, at the size of the camera's viewport.
    ///
    /// # Errors
    /// A side of the viewport is under one pixel, or over [`LONGEST_SIDE`](Self::LONGEST_SIDE).
    pub fn of(scene: &Scene, camera: &Camera, theme: &Theme) -> Result<Self, Error> {
        Ok(Self::backdrop(&scene.ground, camera, theme)?.with_scene(scene, camera, theme))
    }

    /// The floor alone, which is the same in every frame while the camera stands still.
    pub(crate) fn backdrop(ground: &Ground, camera: &Camera, theme: &Theme) -> Result<Self, Error> {
        let size = camera.viewport.to_array().map(|side| side as usize);
        let mut picture = Self::filled(size, theme.backdrop)?;
        backdrop::draw(&mut picture, ground, camera, theme);
        Ok(picture)
    }

    /// This backdrop, with the rest of a scene drawn over it.
    pub(crate) fn with_scene(mut self, scene: &Scene, camera: &Camera, theme: &Theme) -> Self {
        backdrop::draw_shadow(&mut self, scene, camera, theme);
        scene.layers.iter().for_each(|layer| layer::draw(&mut self, layer, camera));
        overlay::draw(&mut self.0, &scene.overlay.project(camera));
        self
    }

    /// Its width, in pixels.
    pub fn width(&self) -> usize {
        self.0.width() as usize
    }

    /// Its height, in pixels.
    pub fn height(&self) -> usize {
        self.0.height() as usize
    }

    /// Red, green, blue and 255 for each pixel, in rows from the top.
    pub fn pixels(&self) -> &[[u8; 4]] {
        self.0.data().as_chunks().0
    }

    /// The bytes of a PNG file.
    ///
    /// # Errors
    /// The encoder failed.
    pub fn png(&self) -> Result<Vec<u8>, Error> {
        let rgb: Vec<u8> = self.pixels().iter().flat_map(|&[r, g, b, _]| [r, g, b]).collect();
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, self.0.width(), self.0.height());
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Balanced);
        encoder.set_filter(png::Filter::Adaptive);
        encoder.write_header()?.write_image_data(&rgb)?;
        Ok(file)
    }

    pub(crate) fn filled([width, height]: [usize; 2], color: Vec3) -> Result<Self, Error> {
        let fits = width.max(height) <= Self::LONGEST_SIDE;
        let pixmap = fits.then(|| Pixmap::new(width as u32, height as u32)).flatten();
        let mut picture =
            Self(pixmap.ok_or(Error::Size { width, height, longest: Self::LONGEST_SIDE })?);
        picture.pixels_mut().fill(to_pixel(color));
        Ok(picture)
    }

    /// Copies in a picture that fits, with its top left at a pixel.
    pub(crate) fn paste(&mut self, other: &Self, [left, top]: [usize; 2]) {
        let width = self.width();
        let rows = self.pixels_mut().chunks_exact_mut(width).skip(top);
        for (row, source) in rows.zip(other.pixels().chunks_exact(other.width())) {
            row[left..][..source.len()].copy_from_slice(source);
        }
    }

    /// Writes a number in the top left corner.
    pub(crate) fn number(&mut self, number: usize, color: Vec3) {
        let text = number.to_string();
        let middle = Vec2::new(12.0 + digits::width(&text) / 2.0, 17.0);
        overlay::write(&mut self.0, &text, middle, Color(to_pixel(color)));
    }

    fn pixels_mut(&mut self) -> &mut [[u8; 4]] {
        self.0.data_mut().as_chunks_mut().0
    }
}

/// Draws each run of `length` pixels, with its index, on every core.
fn for_each_band(pixels: &mut [[u8; 4]], length: usize, draw: &DrawBand<'_>) {
    pixels.par_chunks_mut(length).enumerate().for_each(|(index, band)| draw(index, band));
}

type DrawBand<'a> = dyn Fn(usize, &mut [[u8; 4]]) + Sync + 'a;

fn from_pixel([red, green, blue, _]: [u8; 4]) -> Vec3 {
    Vec3::new(red.into(), green.into(), blue.into()) / 255.0
}

fn to_pixel(srgb: Vec3) -> [u8; 4] {
    let level = srgb * 255.0 + 0.5;
    [level.x as u8, level.y as u8, level.z as u8, 255]
}
