//! Pictures, converted and combined into what glTF can hold.

use std::io::Cursor;

use image::codecs::bmp::BmpDecoder;
use image::codecs::jpeg::JpegDecoder;
use image::codecs::png::PngDecoder;
use image::codecs::tga::TgaDecoder;
use image::{ImageDecoder, Limits};

use crate::error::{Error, ErrorKind, Result};
use crate::picture::core_media_type;
use crate::text::refuse_pointer;

/// Values that differ by less than this, of 255, are the same but for compression.
const NOISE: u8 = 16;

/// A picture as PNG or JPEG, converted if it is BMP or TGA. `name` is its file's, since nothing
/// else marks a TGA.
pub(super) fn portable(bytes: Vec<u8>, name: &str) -> Result<Vec<u8>> {
    refuse_pointer(&bytes)?;
    let source = Cursor::new(&bytes[..]);
    if core_media_type(&bytes).is_some() {
        Ok(bytes)
    } else if bytes.starts_with(b"BM") {
        BmpDecoder::new(source).map_err(undecodable).and_then(Pixels::read)?.png()
    } else if name.to_lowercase().ends_with(".tga") {
        TgaDecoder::new(source).map_err(undecodable).and_then(Pixels::read)?.png()
    } else {
        Err(Error::new(ErrorKind::Unsupported, "is not PNG, JPEG, TGA or BMP"))
    }
}

/// What is taken from a picture for one channel of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Channel {
    Red,
    Green,
    Blue,
    Alpha,
    /// White where green is black, as roughness is to gloss.
    InverseGreen,
}

/// A decoded picture. `DynamicImage` is avoided, since it compiles every conversion between kinds of pixel.
pub(super) struct Pixels {
    width: usize,
    height: usize,
    /// Grey, grey and alpha, RGB or RGBA.
    channel_count: usize,
    /// One for each channel of each pixel, row by row.
    bytes: Vec<u8>,
}

impl Pixels {
    /// From PNG or JPEG.
    pub(super) fn decode(bytes: &[u8]) -> Result<Self> {
        let source = Cursor::new(bytes);
        match core_media_type(bytes) {
            Some("image/png") => PngDecoder::new(source).map_err(undecodable).and_then(Self::read),
            _ => JpegDecoder::new(source).map_err(undecodable).and_then(Self::read),
        }
    }

    fn read(decoder: impl ImageDecoder) -> Result<Self> {
        let (width, height) = decoder.dimensions();
        let color = decoder.color_type();
        Limits::default().reserve(decoder.total_bytes()).map_err(undecodable)?;
        let mut bytes = vec![0; decoder.total_bytes() as usize];
        decoder.read_image(&mut bytes).map_err(undecodable)?;
        if color.bytes_per_pixel() > color.channel_count() {
            bytes = bytes
                .as_chunks()
                .0
                .iter()
                .map(|&wide| (u16::from_ne_bytes(wide) >> 8) as u8)
                .collect();
        }
        if bytes.is_empty() {
            return Err(undecodable("it has no pixels"));
        }
        let channel_count = color.channel_count().into();
        Ok(Self { width: width as usize, height: height as usize, channel_count, bytes })
    }

    fn png(self) -> Result<Vec<u8>> {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, self.width as u32, self.height as u32);
        encoder.set_color(match self.channel_count {
            1 => png::ColorType::Grayscale,
            2 => png::ColorType::GrayscaleAlpha,
            3 => png::ColorType::Rgb,
            _ => png::ColorType::Rgba,
        });
        encoder.set_compression(png::Compression::Fast);
        encoder.set_filter(png::Filter::Adaptive);
        let written =
            encoder.write_header().and_then(|mut writer| writer.write_image_data(&self.bytes));
        written.map_err(undecodable)?;
        Ok(file)
    }

    fn value(&self, pixel: usize, channel: Channel) -> u8 {
        let pixel = &self.bytes[pixel * self.channel_count..][..self.channel_count];
        let color = |index: usize| pixel[if pixel.len() < 3 { 0 } else { index }];
        match channel {
            Channel::Red => color(0),
            Channel::Green => color(1),
            Channel::Blue => color(2),
            Channel::InverseGreen => u8::MAX - color(1),
            Channel::Alpha if pixel.len().is_multiple_of(2) => pixel[pixel.len() - 1],
            Channel::Alpha => u8::MAX,
        }
    }

    fn values(&self, channel: Channel) -> impl Iterator<Item = u8> {
        (0..self.width * self.height).map(move |pixel| self.value(pixel, channel))
    }

    pub(super) fn has_alpha(&self) -> bool {
        self.values(Channel::Alpha).any(|alpha| alpha < u8::MAX)
    }

    pub(super) fn is_grey(&self) -> bool {
        let mut pairs = self.values(Channel::Red).zip(self.values(Channel::Blue));
        pairs.all(|(red, blue)| red.abs_diff(blue) < NOISE)
    }

    /// Whether, with this channel as its alpha, more of it is half clear than solid. Otherwise it is a cutout.
    pub(super) fn is_mostly_see_through(&self, channel: Channel) -> bool {
        let vote = |alpha: u8| if alpha > u8::MAX - NOISE { -1 } else { i64::from(alpha >= NOISE) };
        self.values(channel).map(vote).sum::<i64>() > 0
    }
}

/// A PNG whose red, green, blue and alpha come from these pictures, at the size of the largest. A
/// channel with no picture is white. `None` if there is no picture at all.
pub(super) fn pack(sources: [Option<(&Pixels, Channel)>; 4]) -> Option<Result<Vec<u8>>> {
    let sizes = sources.iter().flatten().map(|(pixels, _)| (pixels.width, pixels.height));
    let (width, height) = sizes.max_by_key(|(width, height)| width * height)?;
    let channel_count = if sources[3].is_some() { 4 } else { 3 };
    let mut bytes = vec![u8::MAX; width * height * channel_count];
    for (place, source) in sources.into_iter().enumerate() {
        let Some((pixels, channel)) = source else { continue };
        for (y, row) in bytes.chunks_exact_mut(width * channel_count).enumerate() {
            let start = y * pixels.height / height * pixels.width;
            for (x, pixel) in row.chunks_exact_mut(channel_count).enumerate() {
                pixel[place] = pixels.value(start + x * pixels.width / width, channel);
            }
        }
    }
    Some(Pixels { width, height, channel_count, bytes }.png())
}

fn undecodable(error: impl std::fmt::Display) -> Error {
    Error::invalid(format!("cannot be decoded: {error}"))
}
