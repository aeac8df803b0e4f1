//! A packed clip as bytes. This is a stored format: a change needs a new version, and every earlier
//! one must still be read. It does not depend on the layout in memory.
//!
//! Numbers are little-endian, with no padding.
//!
//! | field | as |
//! | --- | --- |
//! | `FXPC`, and the version | 4 bytes, `u32` |
//! | the name | `u32` length, UTF-8 |
//! | the skeleton's number of bones, and its fingerprint | `u32`, `u64` |
//! | the length in seconds | `f32` |
//! | the frames' times | `u32` count, `f32` for each |
//! | the tracks, in order of bone and then of property | `u32` count, and each as below |
//! | a checksum of all that is before it | `u64`, FNV-1a |
//!
//! A track has a `u32` bone, a `u8` [`Property`] and a `u8` that is 0 for a constant and otherwise an
//! [`Encoding`]. A constant is four `f32`. Any other track has its [`Quantizer`]'s `low` and `step`,
//! three `f32` each, and then a sample of three numbers for each frame.

use glam::{Quat, Vec3A, Vec4};

use super::rotation::LARGEST_PROJECTION;
use super::track::{Encoding, LARGEST_VECTOR, PackedTrack, PackedTracks, Quantizer, TrackValues};
use crate::skeleton::fnv1a;
use crate::transform::Property;
use crate::{Bone, Error, Skeleton};

const MAGIC: [u8; 4] = *b"FXPC";
const VERSION: u32 = 1;

pub(super) fn write(packed: &PackedTracks, skeleton: &Skeleton) -> Vec<u8> {
    let count = |count: usize| (count as u32).to_le_bytes();
    let floats = |bytes: &mut Vec<u8>, numbers: &[f32]| {
        bytes.extend(numbers.iter().flat_map(|number| number.to_le_bytes()));
    };
    let mut bytes = MAGIC.to_vec();
    bytes.extend(VERSION.to_le_bytes());
    bytes.extend(count(packed.name.len()));
    bytes.extend(packed.name.as_bytes());
    bytes.extend(count(skeleton.bone_count()));
    bytes.extend(skeleton.fingerprint().to_le_bytes());
    floats(&mut bytes, &[packed.seconds]);
    bytes.extend(count(packed.times.len()));
    floats(&mut bytes, &packed.times);
    bytes.extend(count(packed.tracks.len()));
    for track in &packed.tracks {
        bytes.extend(count(track.bone.index()));
        bytes.push(track.property as u8);
        match &track.values {
            TrackValues::Constant(value) => {
                bytes.push(0);
                floats(&mut bytes, &value.to_array());
            }
            TrackValues::Sampled { quantizer, samples } => {
                bytes.push(quantizer.encoding as u8);
                floats(&mut bytes, &quantizer.low.to_array());
                floats(&mut bytes, &quantizer.step.to_array());
                bytes.extend(samples);
            }
        }
    }
    bytes.extend(fnv1a(bytes.iter().copied()).to_le_bytes());
    bytes
}

/// Checks every field as well as the checksum, since bytes can be made to match one.
pub(super) fn read(bytes: &[u8], skeleton: &Skeleton) -> Result<PackedTracks, Error> {
    let mut reader = Reader { bytes, position: 0, name: None };
    if reader.array()? != MAGIC {
        return Err(Error::invalid("the data", "is not a packed clip"));
    }
    let version = u32::from_le_bytes(reader.array()?);
    if version != VERSION {
        return Err(reader
            .error(format!("has version {version}, but this release reads version {VERSION}")));
    }
    let name_length = reader.count()?;
    let name = std::str::from_utf8(reader.take(name_length, 1)?);
    let name = name.map_err(|_| reader.damaged("its name is not UTF-8"))?;
    let Some((checked, _)) = bytes
        .split_last_chunk()
        .filter(|(checked, sum)| fnv1a(checked.iter().copied()) == u64::from_le_bytes(**sum))
    else {
        return Err(reader.error("is cut short or damaged: its checksum does not match"));
    };
    reader.bytes = checked;
    reader.name = Some(name);

    let bone_count = reader.count()?;
    check_skeleton(name, bone_count, u64::from_le_bytes(reader.array()?), skeleton)?;
    let [seconds] = reader.floats()?;
    reader
        .require(seconds.is_finite() && seconds >= 0.0, "its length is negative or not finite")?;
    let times = reader.times(seconds)?;

    let mut tracks: Vec<PackedTrack> = Vec::new();
    for _ in 0..reader.count()? {
        let track = reader.track(times.len())?;
        reader.require(track.bone.index() < bone_count, "a track's bone is out of range")?;
        let follows =
            |last: &PackedTrack| (last.bone, last.property) < (track.bone, track.property);
        reader.require(tracks.last().is_none_or(follows), "its tracks are out of order")?;
        tracks.push(track);
    }
    reader.require(reader.position == checked.len(), "there are bytes after its last track")?;
    Ok(PackedTracks { name: name.to_owned(), seconds, times, tracks })
}

/// Refuses a skeleton other than the one, given by its size and fingerprint, that a clip was packed for.
pub(super) fn check_skeleton(
    name: &str,
    bone_count: usize,
    fingerprint: u64,
    skeleton: &Skeleton,
) -> Result<(), Error> {
    let difference = if bone_count != skeleton.bone_count() {
        format!("of {bone_count} bones, but this one has {}", skeleton.bone_count())
    } else if fingerprint != skeleton.fingerprint() {
        "whose parents or rest pose differ from this one's".to_owned()
    } else {
        return Ok(());
    };
    Err(Error::invalid(
        format!("clip `{}`", name.escape_debug()),
        format!("was packed for another skeleton, {difference}"),
    ))
}

struct Reader<'a> {
    bytes: &'a [u8],
    position: usize,
    /// The clip's name, once it can be trusted.
    name: Option<&'a str>,
}

impl<'a> Reader<'a> {
    fn times(&mut self, seconds: f32) -> Result<Vec<f32>, Error> {
        let count = self.count()?;
        let (times, _) = self.take(count, size_of::<f32>())?.as_chunks();
        let times: Vec<f32> = times.iter().copied().map(f32::from_le_bytes).collect();
        let rise = times.windows(2).all(|pair| pair[0] < pair[1] && pair[1] <= seconds);
        self.require(
            times.first() == Some(&0.0) && rise,
            "its frames' times do not rise from 0 to its length",
        )?;
        Ok(times)
    }

    fn track(&mut self, frame_count: usize) -> Result<PackedTrack, Error> {
        let bone = Bone::new(self.count()?);
        let [property, encoding] = self.array()?;
        let property = Property::ALL.into_iter().find(|&known| known as u8 == property);
        let property = property.ok_or_else(|| self.damaged("a track's property is unknown"))?;
        let values = if encoding == 0 {
            self.constant(property)?
        } else {
            let encoding = Encoding::ALL.into_iter().find(|&known| known as u8 == encoding);
            let encoding = encoding.ok_or_else(|| self.damaged("a track's encoding is unknown"))?;
            self.sampled(property, encoding, frame_count)?
        };
        Ok(PackedTrack { bone, property, values })
    }

    fn constant(&mut self, property: Property) -> Result<TrackValues, Error> {
        let value = Vec4::from_array(self.floats()?);
        let is_usable = match property {
            Property::Rotation => Quat::from_vec4(value).is_normalized(),
            _ => is_within(Vec3A::from_vec4(value), LARGEST_VECTOR),
        };
        self.require(is_usable, "a track's value is out of range")?;
        Ok(TrackValues::Constant(value))
    }

    fn sampled(
        &mut self,
        property: Property,
        encoding: Encoding,
        frame_count: usize,
    ) -> Result<TrackValues, Error> {
        let quantizer =
            Quantizer { encoding, low: self.floats()?.into(), step: self.floats()?.into() };
        let sample_size = 3 * encoding.size();
        let samples = self.take(frame_count, sample_size)?;
        // Twice the packer's bound leaves room for its rounding.
        let largest =
            if property == Property::Rotation { LARGEST_PROJECTION } else { 2.0 * LARGEST_VECTOR };
        let is_usable = |sample| {
            is_within(sample, LARGEST_VECTOR) && is_within(quantizer.value(sample), largest)
        };
        let are_usable =
            samples.chunks_exact(sample_size).map(|bytes| encoding.read(bytes)).all(is_usable);
        self.require(are_usable, "a track's samples are out of range")?;
        Ok(TrackValues::Sampled { quantizer, samples: samples.to_vec() })
    }

    /// The next `count` items of `size` bytes.
    fn take(&mut self, count: usize, size: usize) -> Result<&'a [u8], Error> {
        let rest = self.bytes.get(self.position..).unwrap_or_default();
        let taken = rest.get(..count.saturating_mul(size));
        let taken = taken
            .ok_or_else(|| self.error(format!("is cut short after byte {}", self.position)))?;
        self.position += taken.len();
        Ok(taken)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        let mut array = [0; N];
        array.copy_from_slice(self.take(1, N)?);
        Ok(array)
    }

    fn count(&mut self) -> Result<usize, Error> {
        Ok(u32::from_le_bytes(self.array()?) as usize)
    }

    fn floats<const N: usize>(&mut self) -> Result<[f32; N], Error> {
        let (numbers, _) = self.take(N, size_of::<f32>())?.as_chunks();
        Ok(std::array::from_fn(|index| f32::from_le_bytes(numbers[index])))
    }

    fn require(&self, condition: bool, otherwise: &str) -> Result<(), Error> {
        if condition { Ok(()) } else { Err(self.damaged(otherwise)) }
    }

    fn damaged(&self, cause: &str) -> Error {
        self.error(format!("is damaged before byte {}: {cause}", self.position))
    }

    fn error(&self, problem: impl Into<String>) -> Error {
        let named = self.name.map(|name| format!("clip `{}`", name.escape_debug()));
        Error::invalid(named.unwrap_or_else(|| "a packed clip".to_owned()), problem)
    }
}

/// False for NaN too.
fn is_within(vector: Vec3A, largest: f32) -> bool {
    vector.abs().cmple(Vec3A::splat(largest)).all()
}
