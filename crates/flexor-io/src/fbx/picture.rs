//! Textures, converted to what glTF can hold.

use std::io::Cursor;

use image::codecs::bmp::BmpDecoder;
use image::codecs::png::PngEncoder;
use image::codecs::tga::TgaDecoder;
use image::{ImageDecoder, ImageEncoder, ImageResult, Limits};

use crate::error::{Error, ErrorKind, Result};
use crate::picture::core_media_type;
use crate::text::refuse_pointer;

/// A picture as PNG or JPEG, converted if it is BMP or TGA. `name` is its file's, since nothing
/// else marks a TGA.
pub(super) fn portable(bytes: Vec<u8>, name: &str) -> Result<Vec<u8>> {
    refuse_pointer(&bytes)?;
    let source = Cursor::new(&bytes[..]);
    let png = if core_media_type(&bytes).is_some() {
        return Ok(bytes);
    } else if bytes.starts_with(b"BM") {
        BmpDecoder::new(source).and_then(to_png)
    } else if name.to_lowercase().ends_with(".tga") {
        TgaDecoder::new(source).and_then(to_png)
    } else {
        return Err(Error::new(ErrorKind::Unsupported, "is not PNG, JPEG, TGA or BMP"));
    };
    png.map_err(|error| Error::invalid(format!("cannot be decoded: {error}")))
}

/// `DynamicImage` is avoided, since it compiles every conversion between kinds of pixel.
fn to_png(decoder: impl ImageDecoder) -> ImageResult<Vec<u8>> {
    let (width, height) = decoder.dimensions();
    let color = decoder.color_type();
    Limits::default().reserve(decoder.total_bytes())?;
    let mut pixels = vec![0; decoder.total_bytes() as usize];
    decoder.read_image(&mut pixels)?;
    let mut png = Vec::new();
    PngEncoder::new(&mut png).write_image(&pixels, width, height, color.into())?;
    Ok(png)
}
