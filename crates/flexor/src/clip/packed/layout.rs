//! A packed clip's tracks as they lie in memory, and their decoding.
//!
//! All the samples of a frame are together, so a pose reads two short runs of bytes. Rotations are
//! decoded in blocks, with *tracks* as SIMD lanes. So the cost for one character does not depend on
//! what its neighbours in a crowd play.

use glam::{Quat, Vec3A, Vec4};

use super::rotation::{Slerp, normalized};
use super::track::{Encoding, PackedTrack, Quantizer, TrackValues};
use crate::transform::Property;
use crate::wide::{Lane, Q, V3};
use crate::{Bone, Skeleton};

/// Bones are decoded this many at a time, so that the scratch memory fits on the stack.
pub(crate) const PAGE_BONES: usize = 64;
/// How many tracks a block has room for. The width of every [`Lane`] divides it.
pub(super) const BLOCK_TRACKS: usize = 8;
/// How many blocks are decoded together.
const BLOCKS_AT_ONCE: usize = 8;
/// A block's rows are read whole even if it is not full, so spare bytes follow the last frame.
const PADDING: usize = BLOCK_TRACKS * size_of::<f32>();

/// A vector's sample is read as four numbers, of which the last belongs to something else.
const PADDED_SAMPLE: usize = 4 * size_of::<f32>();

/// The rotations of a page's bones, by their places in the page.
pub(crate) type PageRotations = [Quat; PAGE_BONES];

/// Every track of a clip.
#[derive(Debug, PartialEq)]
pub(super) struct TrackLayout {
    pub(super) pages: Box<[Page]>,
    /// Frame after frame.
    samples: Box<[u8]>,
    frame_size: usize,
}

/// The tracks of up to [`PAGE_BONES`] consecutive bones.
#[derive(Debug, PartialEq)]
pub(crate) struct Page {
    /// Each bone's rotation unless a block has it: a constant, or the rest pose's.
    held_rotations: Box<[Quat]>,
    blocks: Box<[RotationBlock]>,
    vectors: Box<[VectorTrack]>,
    /// A bit for each bone whose translation is among the vectors.
    pub(crate) translated: u64,
    /// The same for scales.
    pub(crate) scaled: u64,
}

/// Rotation tracks that have one encoding. In a frame they have a row of X, then of Y, then of Z.
#[derive(Debug, PartialEq)]
struct RotationBlock {
    /// Each track's [`Quantizer`], by axis and then by track.
    lows: [[f32; BLOCK_TRACKS]; 3],
    steps: [[f32; BLOCK_TRACKS]; 3],
    /// Each track's bone, as its place in the page. Unused lanes repeat the first.
    places: [u8; BLOCK_TRACKS],
    track_count: u8,
    encoding: Encoding,
    /// Where its rows start in a frame.
    start: u32,
}

/// A translation or a scale. A constant has no start, and is its quantizer's `low`.
#[derive(Debug, PartialEq)]
struct VectorTrack {
    quantizer: Quantizer,
    start: Option<u32>,
    place: u8,
    property: Property,
}

/// The two frames that a time lies between.
#[derive(Clone, Copy, Default)]
pub(crate) struct FramePair<'a> {
    from: &'a [u8],
    to: &'a [u8],
    fraction: f32,
}

/// One number of a track: its samples, and its axis in them.
struct Column<'a> {
    samples: &'a [u8],
    size: usize,
    axis: usize,
}

impl TrackLayout {
    /// The tracks must be in order, and each sampled one must have `frame_count` samples.
    pub(super) fn new(skeleton: &Skeleton, tracks: &[PackedTrack], frame_count: usize) -> Self {
        let mut frame = FrameBuilder::default();
        let mut pages = Vec::new();
        let mut remaining = tracks;
        for (page, rest) in skeleton.rest().chunks(PAGE_BONES).enumerate() {
            let count = remaining.partition_point(|track| track.bone.index() / PAGE_BONES == page);
            let (own, later) = remaining.split_at(count);
            remaining = later;
            pages.push(Page::new(
                rest.iter().map(|local| local.rotation).collect(),
                own,
                &mut frame,
            ));
        }
        let mut samples = Vec::with_capacity(frame.size * frame_count + PADDING);
        for index in 0..frame_count {
            for column in &frame.columns {
                samples.extend(
                    &column.samples[(index * 3 + column.axis) * column.size..][..column.size],
                );
            }
        }
        samples.extend([0; PADDING]);
        Self { pages: pages.into(), samples: samples.into(), frame_size: frame.size }
    }

    /// The inverse of [`new`](Self::new).
    pub(super) fn tracks(&self, skeleton: &Skeleton, frame_count: usize) -> Vec<PackedTrack> {
        let sampled = |quantizer: Quantizer, start: usize, axis_stride: usize| {
            let mut samples = Vec::new();
            for frame in self.samples.chunks(self.frame_size).take(frame_count) {
                for axis in 0..3 {
                    samples
                        .extend(&frame[start + axis * axis_stride..][..quantizer.encoding.size()]);
                }
            }
            TrackValues::Sampled { quantizer, samples }
        };
        let mut tracks = Vec::new();
        for (index, page) in self.pages.iter().enumerate() {
            let mut add = |place: usize, property, values| {
                let bone = Bone::new(index * PAGE_BONES + place);
                tracks.push(PackedTrack { bone, property, values });
            };
            let rest = &skeleton.rest()[index * PAGE_BONES..];
            for (place, (&held, rest)) in page.held_rotations.iter().zip(rest).enumerate() {
                if held != rest.rotation {
                    add(place, Property::Rotation, TrackValues::Constant(held.into()));
                }
            }
            for block in &page.blocks {
                let size = block.encoding.size();
                let count = usize::from(block.track_count);
                for lane in 0..count {
                    let low = block.lows.map(|row| row[lane]).into();
                    let step = block.steps.map(|row| row[lane]).into();
                    let quantizer = Quantizer { encoding: block.encoding, low, step };
                    let values =
                        sampled(quantizer, block.start as usize + lane * size, count * size);
                    add(block.places[lane].into(), Property::Rotation, values);
                }
            }
            for &VectorTrack { quantizer, start, place, property } in &page.vectors {
                let values = match start {
                    Some(start) => sampled(quantizer, start as usize, quantizer.encoding.size()),
                    None => TrackValues::Constant(quantizer.low.extend(0.0)),
                };
                add(place.into(), property, values);
            }
        }
        tracks.sort_by_key(|track| (track.bone, track.property));
        tracks
    }

    #[inline]
    pub(super) fn frames(&self, from: usize, to: usize, fraction: f32) -> FramePair<'_> {
        let [from, to] = [from, to].map(|frame| &self.samples[frame * self.frame_size..]);
        FramePair { from, to, fraction }
    }

    /// The bytes that it has allocated.
    pub(super) fn heap_size(&self) -> usize {
        let page_size = |page: &Page| {
            size_of_val(page)
                + size_of_val(&*page.held_rotations)
                + size_of_val(&*page.blocks)
                + size_of_val(&*page.vectors)
        };
        self.samples.len() + self.pages.iter().map(page_size).sum::<usize>()
    }
}

/// Widens the 8-bit rotations that would have a block to themselves, where a block of 16-bit ones has
/// room for them. No value changes.
pub(super) fn fill_blocks(tracks: &mut [PackedTrack]) {
    let page = |track: &PackedTrack| track.bone.index() / PAGE_BONES;
    for tracks in tracks.chunk_by_mut(|one, other| page(one) == page(other)) {
        let rotations = tracks.iter_mut().filter_map(|track| match &mut track.values {
            TrackValues::Sampled { quantizer, samples } if track.property == Property::Rotation => {
                Some((quantizer, samples))
            }
            _ => None,
        });
        let (narrow, others): (Vec<_>, Vec<_>) =
            rotations.partition(|(quantizer, _)| quantizer.encoding == Encoding::U8);
        let wide_count =
            others.iter().filter(|(quantizer, _)| quantizer.encoding == Encoding::U16).count();
        let left_over = narrow.len() % BLOCK_TRACKS;
        if wide_count + left_over <= wide_count.next_multiple_of(BLOCK_TRACKS) {
            for (quantizer, samples) in narrow.into_iter().take(left_over) {
                quantizer.encoding = Encoding::U16;
                *samples =
                    samples.iter().flat_map(|&number| u16::from(number).to_le_bytes()).collect();
            }
        }
    }
}

/// What a frame holds, in order.
#[derive(Default)]
struct FrameBuilder<'a> {
    columns: Vec<Column<'a>>,
    size: usize,
}

impl<'a> FrameBuilder<'a> {
    /// Adds a row for each axis of these tracks' samples, and returns where the first starts.
    fn add_rows(&mut self, encoding: Encoding, tracks: &[&'a [u8]]) -> u32 {
        let start = self.size;
        let size = encoding.size();
        for axis in 0..3 {
            self.columns.extend(tracks.iter().map(|&samples| Column { samples, size, axis }));
        }
        self.size += 3 * size * tracks.len();
        start as u32
    }
}

impl Page {
    fn new<'a>(
        mut held_rotations: Box<[Quat]>,
        tracks: &'a [PackedTrack],
        frame: &mut FrameBuilder<'a>,
    ) -> Self {
        let mut rotations = Vec::new();
        let mut vectors = Vec::new();
        for &PackedTrack { bone, property, ref values } in tracks {
            let place = (bone.index() % PAGE_BONES) as u8;
            match (property, values) {
                (Property::Rotation, TrackValues::Constant(value)) => {
                    held_rotations[usize::from(place)] = Quat::from_vec4(*value);
                }
                (Property::Rotation, TrackValues::Sampled { quantizer, samples }) => {
                    rotations.push((place, quantizer, &samples[..]));
                }
                (_, TrackValues::Constant(value)) => {
                    let quantizer = Quantizer::spanning(
                        Encoding::U8,
                        value.truncate().into(),
                        value.truncate().into(),
                    );
                    vectors.push(VectorTrack { quantizer, start: None, place, property });
                }
                (_, &TrackValues::Sampled { quantizer, ref samples }) => {
                    let start = Some(frame.add_rows(quantizer.encoding, &[samples]));
                    vectors.push(VectorTrack { quantizer, start, place, property });
                }
            }
        }
        let mut blocks = Vec::new();
        for encoding in Encoding::ALL {
            let alike: Vec<_> =
                rotations.iter().copied().filter(|track| track.1.encoding == encoding).collect();
            blocks
                .extend(alike.chunks(BLOCK_TRACKS).map(|tracks| RotationBlock::new(tracks, frame)));
        }
        let bones_with = |property| {
            let tracks = vectors.iter().filter(|track| track.property == property);
            tracks.fold(0, |bits, track| bits | 1 << track.place)
        };
        Self {
            held_rotations,
            blocks: blocks.into(),
            translated: bones_with(Property::Translation),
            scaled: bones_with(Property::Scale),
            vectors: vectors.into(),
        }
    }

    /// Each bone's rotation, apart from those that [`decode_rotations`](Self::decode_rotations) gives.
    #[inline(always)]
    pub(crate) fn held_rotations(&self) -> &[Quat] {
        &self.held_rotations
    }

    /// Every bone's rotation.
    #[inline(always)]
    pub(crate) fn write_rotations<L: Lane>(
        &self,
        token: L::Token,
        frames: &FramePair<'_>,
        rotations: &mut PageRotations,
    ) {
        rotations[..self.held_rotations.len()].copy_from_slice(&self.held_rotations);
        self.decode_rotations::<L>(
            token,
            frames,
            #[inline(always)]
            |place, rotation| {
                if let Some(decoded) = rotations.get_mut(place) {
                    *decoded = rotation
                }
            },
        );
    }

    /// Each rotation that changes, with its bone's place in the page. Where a place comes twice, the
    /// later rotation counts.
    #[inline(always)]
    pub(crate) fn decode_rotations<L: Lane>(
        &self,
        token: L::Token,
        frames: &FramePair<'_>,
        mut found: impl FnMut(usize, Quat),
    ) {
        let slerp = Slerp::new(frames.fraction);
        // One block's arithmetic is a long chain. In two short loops, the processor overlaps several.
        let mut sums = [[[0.0; BLOCK_TRACKS]; 4]; BLOCKS_AT_ONCE];
        for blocks in self.blocks.chunks(BLOCKS_AT_ONCE) {
            for (block, [x, y, z, w]) in blocks.iter().zip(&mut sums) {
                for first in block.registers::<L>() {
                    let [from, to] = block.projections::<L>(token, frames, first);
                    let sum = slerp.unnormalized(from, to).to_array();
                    sum[0].store(&mut x[first..]);
                    sum[1].store(&mut y[first..]);
                    sum[2].store(&mut z[first..]);
                    sum[3].store(&mut w[first..]);
                }
            }
            for (block, [vector @ .., w]) in blocks.iter().zip(&sums) {
                // Backward, so that the first lane overwrites what the unused ones wrote.
                for first in block.registers::<L>().rev() {
                    let sum =
                        Q::new(load_rows::<L>(token, vector, first), L::load(token, &w[first..]));
                    let quads = L::to_quads(normalized(sum).to_array());
                    for lane in (0..L::WIDTH).rev() {
                        found(block.places[first + lane].into(), Quat::from_vec4(quads[lane]));
                    }
                }
            }
        }
    }

    /// Each translation and scale that is not at rest, with its bone's place in the page.
    #[inline(always)]
    pub(crate) fn decode_vectors(
        &self,
        frames: &FramePair<'_>,
        mut found: impl FnMut(usize, Property, Vec3A),
    ) {
        for &VectorTrack { ref quantizer, start, place, property } in &self.vectors {
            let value = match start {
                Some(start) => {
                    let from = &frames.from[start as usize..][..PADDED_SAMPLE];
                    let to = &frames.to[start as usize..][..PADDED_SAMPLE];
                    let [from, to] = match quantizer.encoding {
                        Encoding::U8 => [read_vector::<1>(from), read_vector::<1>(to)],
                        Encoding::U16 => [read_vector::<2>(from), read_vector::<2>(to)],
                        Encoding::F32 => [read_vector::<4>(from), read_vector::<4>(to)],
                    };
                    quantizer.vector_between(from, to, frames.fraction)
                }
                None => quantizer.low,
            };
            found(place.into(), property, value);
        }
    }
}

impl RotationBlock {
    /// Takes each track's place in the page, quantizer and samples. There is at least one.
    fn new<'a>(tracks: &[(u8, &Quantizer, &'a [u8])], frame: &mut FrameBuilder<'a>) -> Self {
        let (first_place, &Quantizer { encoding, .. }, _) = tracks[0];
        let samples: Vec<_> = tracks.iter().map(|&(_, _, samples)| samples).collect();
        let mut block = Self {
            lows: Default::default(),
            steps: Default::default(),
            places: [first_place; BLOCK_TRACKS],
            track_count: tracks.len() as u8,
            encoding,
            start: frame.add_rows(encoding, &samples),
        };
        for (lane, &(place, quantizer, _)) in tracks.iter().enumerate() {
            block.places[lane] = place;
            for axis in 0..3 {
                block.lows[axis][lane] = quantizer.low[axis];
                block.steps[axis][lane] = quantizer.step[axis];
            }
        }
        block
    }

    /// The first lane of each register that it takes.
    #[inline(always)]
    fn registers<L: Lane>(&self) -> impl DoubleEndedIterator<Item = usize> + use<L> {
        let count = if L::WIDTH == BLOCK_TRACKS { BLOCK_TRACKS } else { self.track_count.into() };
        (0..count.div_ceil(L::WIDTH)).map(|register| register * L::WIDTH)
    }

    /// The projected rotations at both frames, of the tracks from `first` on.
    #[inline(always)]
    fn projections<L: Lane>(
        &self,
        token: L::Token,
        frames: &FramePair<'_>,
        first: usize,
    ) -> [V3<L>; 2] {
        let [from, to] = match self.encoding {
            Encoding::U8 => self.samples::<L, 1>(token, frames, first),
            Encoding::U16 => self.samples::<L, 2>(token, frames, first),
            Encoding::F32 => self.samples::<L, 4>(token, frames, first),
        };
        let low = load_rows::<L>(token, &self.lows, first);
        let step = load_rows::<L>(token, &self.steps, first);
        [low + step.times(from), low + step.times(to)]
    }

    #[inline(always)]
    fn samples<L: Lane, const SIZE: usize>(
        &self,
        token: L::Token,
        frames: &FramePair<'_>,
        first: usize,
    ) -> [V3<L>; 2] {
        let start = self.start as usize + first * SIZE;
        let row = usize::from(self.track_count) * SIZE;
        let end = start + 2 * row + L::WIDTH * size_of::<f32>();
        [
            load_samples::<L, SIZE>(token, &frames.from[start..end], row),
            load_samples::<L, SIZE>(token, &frames.to[start..end], row),
        ]
    }
}

#[inline(always)]
fn read_vector<const SIZE: usize>(bytes: &[u8]) -> Vec3A {
    Vec3A::from_vec4(Vec4::new(
        <f32 as Lane>::from_le_bytes::<SIZE>((), bytes),
        <f32 as Lane>::from_le_bytes::<SIZE>((), &bytes[SIZE..]),
        <f32 as Lane>::from_le_bytes::<SIZE>((), &bytes[2 * SIZE..]),
        // The spare bytes might be a denormal float, which is slow to multiply.
        if SIZE == 4 { 0.0 } else { <f32 as Lane>::from_le_bytes::<SIZE>((), &bytes[3 * SIZE..]) },
    ))
}

#[inline(always)]
fn load_rows<L: Lane>(
    token: L::Token,
    [x, y, z]: &[[f32; BLOCK_TRACKS]; 3],
    first: usize,
) -> V3<L> {
    V3::new(L::load(token, &x[first..]), L::load(token, &y[first..]), L::load(token, &z[first..]))
}

/// Three rows of numbers of `SIZE` bytes, which start `row` bytes apart.
#[inline(always)]
fn load_samples<L: Lane, const SIZE: usize>(token: L::Token, bytes: &[u8], row: usize) -> V3<L> {
    V3::new(
        L::from_le_bytes::<SIZE>(token, bytes),
        L::from_le_bytes::<SIZE>(token, &bytes[row..]),
        L::from_le_bytes::<SIZE>(token, &bytes[2 * row..]),
    )
}
