//! What a packed clip holds, whatever its layout in memory: frames, and a track for each property of
//! a bone that is not at rest.

use glam::{Vec3A, Vec4};

use crate::Bone;
use crate::transform::Property;

/// No translation or scale is larger than this, so that no sum or square of them overflows.
pub(super) const LARGEST_VECTOR: f32 = 1e18;

/// The contents of a packed clip, as the packer makes them and as bytes store them.
pub(super) struct PackedTracks {
    pub(super) name: String,
    pub(super) seconds: f32,
    /// The frames' times in seconds, each later than the one before. The first is 0.
    pub(super) times: Vec<f32>,
    /// In order of bone, and then of property.
    pub(super) tracks: Vec<PackedTrack>,
}

pub(super) struct PackedTrack {
    pub(super) bone: Bone,
    pub(super) property: Property,
    pub(super) values: TrackValues,
}

pub(super) enum TrackValues {
    /// As [`Property::of`] gives it.
    Constant(Vec4),
    /// Three numbers for each frame: a vector, or a [projected](super::rotation::project) rotation.
    Sampled { quantizer: Quantizer, samples: Vec<u8> },
}

/// How a sample's numbers are stored, little-endian. Each has the value of its size in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Encoding {
    U8 = 1,
    U16 = 2,
    F32 = 4,
}

impl Encoding {
    pub(super) const ALL: [Self; 3] = [Self::U8, Self::U16, Self::F32];

    #[inline(always)]
    pub(super) fn size(self) -> usize {
        self as usize
    }

    /// The sample that the bytes start with.
    #[inline(always)]
    pub(super) fn read(self, bytes: &[u8]) -> Vec3A {
        match self {
            Self::U8 => Vec3A::from_array([bytes[0], bytes[1], bytes[2]].map(f32::from)),
            Self::U16 => {
                let (numbers, _) = bytes[..6].as_chunks();
                Vec3A::from_array([0, 1, 2].map(|axis| u16::from_le_bytes(numbers[axis]).into()))
            }
            Self::F32 => {
                let (numbers, _) = bytes[..12].as_chunks();
                Vec3A::from_array([0, 1, 2].map(|axis| f32::from_le_bytes(numbers[axis])))
            }
        }
    }

    pub(super) fn write(self, sample: Vec3A, bytes: &mut Vec<u8>) {
        for number in sample.to_array() {
            match self {
                Self::U8 => bytes.push(number as u8),
                Self::U16 => bytes.extend((number as u16).to_le_bytes()),
                Self::F32 => bytes.extend(number.to_le_bytes()),
            }
        }
    }
}

/// Maps a track's range of values to the numbers that an encoding has: `value = low + step * sample`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Quantizer {
    pub(super) encoding: Encoding,
    pub(super) low: Vec3A,
    pub(super) step: Vec3A,
}

impl Quantizer {
    pub(super) fn spanning(encoding: Encoding, low: Vec3A, high: Vec3A) -> Self {
        match encoding {
            Encoding::U8 => Self { encoding, low, step: (high - low) / f32::from(u8::MAX) },
            Encoding::U16 => Self { encoding, low, step: (high - low) / f32::from(u16::MAX) },
            Encoding::F32 => Self { encoding, low: Vec3A::ZERO, step: Vec3A::ONE },
        }
    }

    /// The sample that is nearest to the value.
    pub(super) fn sample(&self, value: Vec3A) -> Vec3A {
        let largest = match self.encoding {
            Encoding::U8 => f32::from(u8::MAX),
            Encoding::U16 => f32::from(u16::MAX),
            Encoding::F32 => return value,
        };
        let steps = Vec3A::select(
            self.step.cmpgt(Vec3A::ZERO),
            (value - self.low) / self.step,
            Vec3A::ZERO,
        );
        steps.round().clamp(Vec3A::ZERO, Vec3A::splat(largest))
    }

    #[inline(always)]
    pub(super) fn value(&self, sample: Vec3A) -> Vec3A {
        self.low + self.step * sample
    }

    /// The vector at a fraction of the way from one sample to another.
    #[inline(always)]
    pub(super) fn vector_between(&self, from: Vec3A, to: Vec3A, fraction: f32) -> Vec3A {
        self.value(from + (to - from) * fraction)
    }
}
