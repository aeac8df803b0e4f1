use std::sync::LazyLock;

use flexor::glam::{Vec2, Vec4};

/// Every GPU takes a texture of this size.
const LONGEST_SIDE: u32 = 2048;

static LINEAR: LazyLock<[f32; 256]> = LazyLock::new(|| {
    std::array::from_fn(|level| {
        let value = level as f32 / 255.0;
        if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
    })
});

/// A decoded picture.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Texture {
    /// In texels, at least 1.
    pub width: u32,
    /// In texels, at least 1.
    pub height: u32,
    /// sRGB and alpha, four bytes a texel, in rows from the top.
    pub rgba: Vec<u8>,
}

impl Texture {
    pub(super) fn decode(bytes: &[u8]) -> Result<Self, image::ImageError> {
        let mut image = image::load_from_memory(bytes)?;
        if image.width().max(image.height()) > LONGEST_SIDE {
            image = image.thumbnail(LONGEST_SIDE, LONGEST_SIDE);
        }
        let image = image.into_rgba8();
        Ok(Self { width: image.width(), height: image.height(), rgba: image.into_raw() })
    }

    /// Linear RGBA, blended from the four nearest texels.
    pub(crate) fn sample(&self, uv: Vec2) -> Vec4 {
        let linear = &*LINEAR;
        bilinear(uv * Vec2::new(self.width as f32, self.height as f32), |x, y| {
            let column = x.rem_euclid(i64::from(self.width.max(1)));
            let row = y.rem_euclid(i64::from(self.height.max(1)));
            let index = (row * i64::from(self.width) + column) as usize;
            let texel = self.rgba.as_chunks::<4>().0.get(index).copied().unwrap_or([255; 4]);
            let [red, green, blue, _] = texel.map(|level| linear[usize::from(level)]);
            Vec4::new(red, green, blue, f32::from(texel[3]) / 255.0)
        })
    }
}

/// Blends the four cells around a place. Cell (0, 0) has its middle at (0.5, 0.5).
pub(super) fn bilinear<Value>(place: Vec2, cell: impl Fn(i64, i64) -> Value) -> Value
where
    Value: std::ops::Add<Output = Value> + std::ops::Mul<f32, Output = Value>,
{
    let corner = (place - 0.5).floor();
    let share = place - 0.5 - corner;
    let (x, y) = (i64::from(corner.x as i32), i64::from(corner.y as i32));
    let row = |y| cell(x, y) * (1.0 - share.x) + cell(x + 1, y) * share.x;
    row(y) * (1.0 - share.y) + row(y + 1) * share.y
}

/// From linear light to sRGB, both from 0 to 1.
pub(crate) fn to_srgb(linear: f32) -> f32 {
    if linear <= 0.003_130_8 { linear * 12.92 } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}
