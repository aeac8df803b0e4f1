//! GIFs: one palette for all frames, so that nothing flickers, and only changed pixels stored.

use std::collections::HashMap;

use color_quant::NeuQuant;
use gif::{DisposalMethod, Encoder, Frame, Repeat};

use super::Picture;
use crate::Error;

/// The palette index that leaves a pixel as the last frame had it.
const UNCHANGED: u8 = 255;
/// How many frames the palette is learnt from.
const PALETTE_FRAMES: usize = 4;

/// A looping GIF. `picture` draws each frame, and `delays` gives their hundredths of a second.
pub(crate) fn encode_gif(
    delays: &[u16],
    picture: impl Fn(usize) -> Result<Picture, Error>,
) -> Result<Vec<u8>, Error> {
    let stride = delays.len().div_ceil(PALETTE_FRAMES).max(1);
    let samples = (0..delays.len().max(1)).step_by(stride).map(&picture);
    let samples = samples.collect::<Result<Vec<_>, _>>()?;
    let (width, height) = (samples[0].width(), samples[0].height());
    let mut palette = Palette::learn(&samples);
    let colors = palette.network.color_map_rgb();
    let mut encoder = Encoder::new(Vec::new(), width as u16, height as u16, &colors)?;
    encoder.set_repeat(Repeat::Infinite)?;

    let mut samples = samples.into_iter();
    let mut shown = vec![UNCHANGED; width * height];
    for (index, &delay) in delays.iter().enumerate() {
        let drawn = index.is_multiple_of(stride).then(|| samples.next()).flatten();
        let next = palette.indices(&drawn.map_or_else(|| picture(index), Ok)?);
        encoder.write_frame(&Frame { delay, ..difference(&shown, &next, width) })?;
        shown = next;
    }
    Ok(encoder.into_inner()?)
}

/// The smallest frame that turns one picture into the next.
fn difference(shown: &[u8], next: &[u8], width: usize) -> Frame<'static> {
    let mut rows = None;
    let mut columns: Option<[usize; 2]> = None;
    for (y, (old, new)) in shown.chunks_exact(width).zip(next.chunks_exact(width)).enumerate() {
        let differs = |x: &usize| old[*x] != new[*x];
        let Some(first) = (0..width).find(differs) else { continue };
        let last = (0..width).rfind(differs).unwrap_or(first);
        let [left, right] = columns.unwrap_or([first, last]);
        columns = Some([left.min(first), right.max(last)]);
        rows.get_or_insert([y, y])[1] = y;
    }
    let [left, right] = columns.unwrap_or_default();
    let [top, bottom] = rows.unwrap_or_default();
    let stored = |at: usize| if shown[at] == next[at] { UNCHANGED } else { next[at] };
    let mut buffer = Vec::new();
    for y in top..=bottom {
        buffer.extend((y * width + left..y * width + right + 1).map(stored));
    }
    Frame {
        left: left as u16,
        top: top as u16,
        width: (right - left + 1) as u16,
        height: (bottom - top + 1) as u16,
        dispose: DisposalMethod::Keep,
        transparent: Some(UNCHANGED),
        buffer: buffer.into(),
        ..Frame::default()
    }
}

struct Palette {
    network: NeuQuant,
    known: HashMap<[u8; 4], u8>,
}

impl Palette {
    fn learn(pictures: &[Picture]) -> Self {
        const LESSONS: usize = 40_000;
        let mut pixels: Vec<u32> =
            pictures.iter().flat_map(Picture::pixels).map(|&at| u32::from_le_bytes(at)).collect();
        pixels.sort_unstable();
        // A colour counts by the root of its area, or the backdrop would crowd out the handles.
        let weighted = pixels.chunk_by(|a, b| a == b).flat_map(|run| &run[..run.len().isqrt()]);
        let weighted: Vec<u32> = weighted.copied().collect();
        let lessons = (0..LESSONS).map(|lesson| weighted[lesson * weighted.len() / LESSONS]);
        let lessons: Vec<u8> = lessons.flat_map(u32::to_le_bytes).collect();
        Self { network: NeuQuant::new(1, usize::from(UNCHANGED), &lessons), known: HashMap::new() }
    }

    fn indices(&mut self, picture: &Picture) -> Vec<u8> {
        let mut indices = Vec::with_capacity(picture.pixels().len());
        for run in picture.pixels().chunk_by(|a, b| a == b) {
            let nearest = || self.network.index_of(&run[0]) as u8;
            let index = *self.known.entry(run[0]).or_insert_with(nearest);
            indices.resize(indices.len() + run.len(), index);
        }
        indices
    }
}
