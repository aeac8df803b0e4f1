//! A [`SpringRecord`] as bytes: little-endian words of 32 bits, with bones in skeleton order so that
//! it does not depend on how strands are assigned to lanes.
//!
//! | words | version 1 |
//! | --- | --- |
//! | 3 | `FXSP`, the version, and 0 (new), 1 (cut) or 2 (running) |
//! | 4 | the phase, and the origin of the last step |
//! | 1 + 23 each | the count, then each carrier: its bone (all ones for the placement), local, matrix |
//! | 1 + 29 each | the count, then each strand bone: its bone, local, tail, previous tail, swing, output, input |

use glam::{Affine3A, Quat, Vec3};

use super::layout::{CarrierBone, StrandLayout};
use super::state::{Continuity, SpringRecord, transform_from_array, transform_to_array};
use crate::Error;

const MAGIC: u32 = u32::from_le_bytes(*b"FXSP");
const VERSION: u32 = 1;
/// Each is stored as its index here.
const CONTINUITIES: [Continuity; 3] = [Continuity::New, Continuity::Cut, Continuity::Running];

impl SpringRecord {
    pub(super) fn to_bytes(&self, layout: &StrandLayout) -> Vec<u8> {
        let continuity = CONTINUITIES.iter().position(|&listed| listed == self.clock.continuity);
        let mut words = vec![MAGIC, VERSION, continuity.unwrap_or(0) as u32];
        push_numbers(&mut words, &[self.clock.phase]);
        push_numbers(&mut words, self.origin.as_ref());

        words.push(self.carriers.len() as u32);
        for (carrier, record) in layout.carriers.iter().zip(&self.carriers) {
            words.push(carrier_word(carrier));
            push_numbers(&mut words, &transform_to_array(record.local));
            push_numbers(&mut words, &record.matrix.to_cols_array());
        }

        words.push(self.bones.len() as u32);
        for (strand_bone, record) in layout.bones.iter().zip(&self.bones) {
            words.push(strand_bone.bone.index() as u32);
            push_numbers(&mut words, &transform_to_array(record.local));
            push_numbers(&mut words, record.tail.as_ref());
            push_numbers(&mut words, record.previous_tail.as_ref());
            push_numbers(&mut words, record.swing.as_ref());
            push_numbers(&mut words, record.output.as_ref());
            push_numbers(&mut words, record.input.as_ref());
        }
        words.into_iter().flat_map(u32::to_le_bytes).collect()
    }

    pub(super) fn from_bytes(layout: &StrandLayout, bytes: &[u8]) -> Result<Self, Error> {
        let mut reader = SavedWords(bytes);
        if reader.word().ok() != Some(MAGIC) {
            return Err(invalid("does not begin with `FXSP`"));
        }
        let version = reader.word()?;
        if version != VERSION {
            return Err(invalid(format!(
                "has version {version}, but this release reads {VERSION}"
            )));
        }
        let mut state = Self::new(layout);
        state.clock.continuity = *CONTINUITIES.get(reader.word()? as usize).ok_or_else(damaged)?;
        [state.clock.phase] = reader.finite_numbers()?;
        state.origin = Vec3::from_array(reader.finite_numbers()?);

        reader.expect(state.carriers.len() as u32)?;
        for (carrier, record) in layout.carriers.iter().zip(&mut state.carriers) {
            reader.expect(carrier_word(carrier))?;
            record.local = transform_from_array(reader.finite_numbers()?);
            record.matrix = Affine3A::from_cols_array(&reader.any_numbers()?);
        }

        reader.expect(state.bones.len() as u32)?;
        for (strand_bone, record) in layout.bones.iter().zip(&mut state.bones) {
            reader.expect(strand_bone.bone.index() as u32)?;
            record.local = transform_from_array(reader.finite_numbers()?);
            record.tail = Vec3::from_array(reader.any_numbers()?);
            record.previous_tail = Vec3::from_array(reader.any_numbers()?);
            record.swing = reader.unit_rotation()?;
            record.output = reader.unit_rotation()?;
            record.input = Quat::from_array(reader.finite_numbers()?);
        }

        let is_whole = reader.0.is_empty() && (0.0..1.0).contains(&state.clock.phase);
        if is_whole { Ok(state) } else { Err(damaged()) }
    }
}

fn push_numbers(words: &mut Vec<u32>, numbers: &[f32]) {
    words.extend(numbers.iter().map(|number| number.to_bits()));
}

fn carrier_word(carrier: &CarrierBone) -> u32 {
    carrier.bone.map_or(u32::MAX, |bone| bone.index() as u32)
}

fn invalid(problem: impl Into<String>) -> Error {
    Error::invalid("the saved spring state", problem)
}

fn damaged() -> Error {
    invalid("is damaged")
}

/// The bytes that are still to be read.
struct SavedWords<'a>(&'a [u8]);

impl SavedWords<'_> {
    fn word(&mut self) -> Result<u32, Error> {
        let (word, rest) = self.0.split_first_chunk().ok_or_else(|| invalid("is cut short"))?;
        self.0 = rest;
        Ok(u32::from_le_bytes(*word))
    }

    /// Reads a count or a bone, which must be the one that these springs have.
    fn expect(&mut self, word: u32) -> Result<(), Error> {
        if self.word()? == word {
            Ok(())
        } else {
            Err(invalid("belongs to other chains or colliders"))
        }
    }

    /// For values that an overflow may have left infinite or NaN. The next step recovers from those.
    fn any_numbers<const N: usize>(&mut self) -> Result<[f32; N], Error> {
        let mut numbers = [0.0; N];
        for number in &mut numbers {
            *number = f32::from_bits(self.word()?);
        }
        Ok(numbers)
    }

    fn finite_numbers<const N: usize>(&mut self) -> Result<[f32; N], Error> {
        let numbers = self.any_numbers()?;
        if numbers.iter().all(|number| number.is_finite()) { Ok(numbers) } else { Err(damaged()) }
    }

    fn unit_rotation(&mut self) -> Result<Quat, Error> {
        let rotation = Quat::from_array(self.finite_numbers()?);
        if (rotation.length() - 1.0).abs() <= 0.01 { Ok(rotation) } else { Err(damaged()) }
    }
}
