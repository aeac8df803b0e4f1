//! Pictures that surfaces show, and the conversions of sRGB.

use std::io::Cursor;
use std::sync::LazyLock;

use flexor::glam::{Vec2, Vec4};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

type DecodeError = Box<dyn std::error::Error>;

/// Every GPU takes a texture of this size.
const LONGEST_SIDE: u32 = 2048;
/// The most that is decoded: 512 MiB of RGBA.
const MOST_TEXELS: u64 = 1 << 27;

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
    /// Decodes a PNG, a JPEG or a WebP, and shrinks it until every GPU takes it.
    pub(super) fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        let mut texture = match bytes {
            [0x89, b'P', b'N', b'G', ..] => Self::from_png(bytes)?,
            [0xFF, 0xD8, ..] => Self::from_jpeg(bytes)?,
            [b'R', b'I', b'F', b'F', ..] => Self::from_webp(bytes)?,
            _ => return Err("it is not a PNG, a JPEG or a WebP".into()),
        };
        while texture.width.max(texture.height) > LONGEST_SIDE {
            texture = texture.halved();
        }
        Ok(texture)
    }

    fn from_png(bytes: &[u8]) -> Result<Self, DecodeError> {
        let mut decoder = png::Decoder::new(Cursor::new(bytes));
        // Every kind of PNG then comes out as bytes of either grey and alpha, or RGBA.
        decoder.set_transformations(png::Transformations::STRIP_16 | png::Transformations::ALPHA);
        let mut reader = decoder.read_info()?;
        let (width, height) = reader.info().size();
        check_size(width, height)?;
        let mut rgba = vec![0; reader.output_buffer_size().unwrap_or(0)];
        if reader.next_frame(&mut rgba)?.color_type == png::ColorType::GrayscaleAlpha {
            let texels = rgba.as_chunks().0.iter();
            rgba = texels.flat_map(|&[grey, alpha]| [grey, grey, grey, alpha]).collect();
        }
        Ok(Self { width, height, rgba })
    }

    fn from_jpeg(bytes: &[u8]) -> Result<Self, DecodeError> {
        let options = DecoderOptions::default()
            .set_strict_mode(false)
            .jpeg_set_out_colorspace(ColorSpace::RGB);
        let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
        decoder.decode_headers()?;
        let (width, height) = decoder.dimensions().unwrap_or_default();
        let (width, height) = (width as u32, height as u32);
        check_size(width, height)?;
        Ok(Self { width, height, rgba: opaque(&decoder.decode()?) })
    }

    fn from_webp(bytes: &[u8]) -> Result<Self, DecodeError> {
        let mut decoder = image_webp::WebPDecoder::new(Cursor::new(bytes))?;
        let (width, height) = decoder.dimensions();
        check_size(width, height)?;
        let mut texels = vec![0; decoder.output_buffer_size().unwrap_or(0)];
        decoder.read_image(&mut texels)?;
        let rgba = if decoder.has_alpha() { texels } else { opaque(&texels) };
        Ok(Self { width, height, rgba })
    }

    /// Half as wide and high, each texel the mean of four. An odd side repeats its last texel.
    fn halved(&self) -> Self {
        let texels = self.rgba.as_chunks::<4>().0;
        let texel = |x: u32, y: u32| {
            let index = y.min(self.height - 1) * self.width + x.min(self.width - 1);
            texels.get(index as usize).map_or(Vec4::ZERO, |texel| texel.map(f32::from).into())
        };
        let width = self.width.div_ceil(2);
        let height = self.height.div_ceil(2);
        let mut rgba = Vec::with_capacity(4 * width as usize * height as usize);
        for y in (0..self.height).step_by(2) {
            for x in (0..self.width).step_by(2) {
                let sum = texel(x, y) + texel(x + 1, y) + texel(x, y + 1) + texel(x + 1, y + 1);
                rgba.extend((sum / 4.0 + 0.5).to_array().map(|level| level as u8));
            }
        }
        Self { width, height, rgba }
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

/// RGB as RGBA.
fn opaque(rgb: &[u8]) -> Vec<u8> {
    rgb.as_chunks().0.iter().flat_map(|&[r, g, b]| [r, g, b, 255]).collect()
}

fn check_size(width: u32, height: u32) -> Result<(), DecodeError> {
    if (1..=MOST_TEXELS).contains(&(u64::from(width) * u64::from(height))) {
        return Ok(());
    }
    Err(format!("it is {width} by {height}, and the most is {MOST_TEXELS} texels").into())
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
