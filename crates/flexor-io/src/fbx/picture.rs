//! Textures, converted to what glTF can hold.

use std::io::Cursor;

use image::codecs::bmp::BmpDecoder;
use image::codecs::tga::TgaDecoder;
use image::{ImageDecoder, Limits};

use crate::error::{Error, ErrorKind, Result};
use crate::picture::core_media_type;
use crate::text::refuse_pointer;

/// A picture as PNG or JPEG, converted if it is BMP or TGA. `name` is its file's, since nothing
/// else marks a TGA.
pub(super) fn portable(bytes: Vec<u8>, name: &str) -> Result<Vec<u8>> {
    refuse_pointer(&bytes)?;
    let source = Cursor::new(&bytes[..]);
    if core_media_type(&bytes).is_some() {
        Ok(bytes)
    } else if bytes.starts_with(b"BM") {
        BmpDecoder::new(source).map_err(undecodable).and_then(to_png)
    } else if name.to_lowercase().ends_with(".tga") {
        TgaDecoder::new(source).map_err(undecodable).and_then(to_png)
    } else {
        Err(Error::new(ErrorKind::Unsupported, "is not PNG, JPEG, TGA or BMP"))
    }
}

/// Both formats decode to one byte a channel. `DynamicImage` is avoided, since it compiles every
/// conversion between kinds of pixel.
fn to_png(decoder: impl ImageDecoder) -> Result<Vec<u8>> {
    let (width, height) = decoder.dimensions();
    let color = match decoder.color_type().channel_count() {
        1 => png::ColorType::Grayscale,
        2 => png::ColorType::GrayscaleAlpha,
        3 => png::ColorType::Rgb,
        _ => png::ColorType::Rgba,
    };
    Limits::default().reserve(decoder.total_bytes()).map_err(undecodable)?;
    let mut pixels = vec![0; decoder.total_bytes() as usize];
    decoder.read_image(&mut pixels).map_err(undecodable)?;

    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(color);
    encoder.set_compression(png::Compression::Fast);
    encoder.set_filter(png::Filter::Adaptive);
    encoder
        .write_header()
        .and_then(|mut writer| writer.write_image_data(&pixels))
        .map_err(undecodable)?;
    Ok(file)
}

fn undecodable(error: impl std::fmt::Display) -> Error {
    Error::invalid(format!("cannot be decoded: {error}"))
}
