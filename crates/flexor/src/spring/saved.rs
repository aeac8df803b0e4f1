//! The stored form of a [`SpringState`]: little-endian words, with records in skeleton order so that
//! it does not depend on how strands are dealt into lanes.
//!
//! | words | version 1 |
//! | --- | --- |
//! | 3 | `FXSP`, the version, and 0 (new), 1 (cut) or 2 (running) |
//! | 4 | the phase, and the origin of the last step |
//! | 1 + 23 each | carriers: the bone (all ones for the placement), last local, stepped matrix |
//! | 1 + 29 each | strand bones: the bone, last local, tail, tail before, turn, shown, seen |

use glam::{Affine3A, Vec3};

use super::columns::{flatten, unflatten};
use super::layout::Carrier;
use super::state::Progress;
use super::{SpringState, Springs};
use crate::Error;

const MAGIC: u32 = u32::from_le_bytes(*b"FXSP");
const VERSION: u32 = 1;
const PROGRESS: [Progress; 3] = [Progress::New, Progress::Cut, Progress::Running];

impl Springs {
    /// The state as bytes, which every later release can [`restore`](Self::restore).
    pub fn save(&self, state: &SpringState) -> Vec<u8> {
        if state.fingerprint != self.layout.fingerprint {
            return self.save(&self.state());
        }
        let progress = PROGRESS.iter().position(|&progress| progress == state.progress);
        let mut words = vec![MAGIC, VERSION, progress.unwrap_or(0) as u32, state.phase.to_bits()];
        words.extend(state.stepped.origin.to_array().map(f32::to_bits));
        words.push(self.layout.carriers.len() as u32);
        for (index, carrier) in self.layout.carriers.iter().enumerate() {
            words.push(key(carrier));
            words.extend(flatten(state.before.carriers[index]).map(f32::to_bits));
            words.extend(state.stepped.matrices[index].to_cols_array().map(f32::to_bits));
        }
        words.push(self.layout.slots.len() as u32);
        for slot in &self.layout.slots {
            let (row, lane) = (&state.rows[slot.cell.row], slot.cell.lane);
            words.push(slot.bone.index() as u32);
            words.extend(state.before.rows[slot.cell.row].get(lane).map(f32::to_bits));
            let tails = [&row.tail, &row.tail_before].into_iter().flat_map(|tail| tail.get(lane));
            let turns = [&row.turn, &row.shown, &row.seen].into_iter().flat_map(|q| q.get(lane));
            words.extend(tails.chain(turns).map(f32::to_bits));
        }
        words.into_iter().flat_map(u32::to_le_bytes).collect()
    }

    /// Reads what [`save`](Self::save) wrote. The motion carries on bit for bit.
    ///
    /// # Errors
    /// The bytes are damaged, are from a newer release, or were saved from other chains.
    pub fn restore(&self, bytes: &[u8]) -> Result<SpringState, Error> {
        let mut words = Words(bytes);
        if words.next().ok() != Some(MAGIC) {
            return Err(refusal("does not begin with `FXSP`"));
        }
        let version = words.next()?;
        if version != VERSION {
            return Err(refusal(format!(
                "has version {version}, but this release reads {VERSION}"
            )));
        }
        let mut state = self.state();
        state.progress = *PROGRESS.get(words.next()? as usize).ok_or_else(damaged)?;
        [state.phase] = words.numbers()?;
        state.stepped.origin = Vec3::from_array(words.numbers()?);
        self.restore_carriers(&mut words, &mut state)?;
        self.restore_strands(&mut words, &mut state)?;
        if words.0.is_empty() && (0.0..1.0).contains(&state.phase) {
            Ok(state)
        } else {
            Err(damaged())
        }
    }

    fn restore_carriers(
        &self,
        words: &mut Words<'_>,
        state: &mut SpringState,
    ) -> Result<(), Error> {
        words.expect(self.layout.carriers.len() as u32)?;
        for (index, carrier) in self.layout.carriers.iter().enumerate() {
            words.expect(key(carrier))?;
            state.before.carriers[index] = unflatten(words.numbers()?);
            state.stepped.matrices[index] = Affine3A::from_cols_array(&words.any_numbers()?);
        }
        Ok(())
    }

    fn restore_strands(&self, words: &mut Words<'_>, state: &mut SpringState) -> Result<(), Error> {
        words.expect(self.layout.slots.len() as u32)?;
        for slot in &self.layout.slots {
            words.expect(slot.bone.index() as u32)?;
            let (row, lane) = (&mut state.rows[slot.cell.row], slot.cell.lane);
            state.before.rows[slot.cell.row].set(lane, words.numbers()?);
            for tail in [&mut row.tail, &mut row.tail_before] {
                tail.set(lane, words.any_numbers()?);
            }
            for rotation in [&mut row.turn, &mut row.shown] {
                let rotation_read = words.numbers()?;
                if (glam::Vec4::from_array(rotation_read).length() - 1.0).abs() > 0.01 {
                    return Err(damaged());
                }
                rotation.set(lane, rotation_read);
            }
            row.seen.set(lane, words.numbers()?);
        }
        Ok(())
    }
}

fn key(carrier: &Carrier) -> u32 {
    carrier.bone.map_or(u32::MAX, |bone| bone.index() as u32)
}

fn refusal(problem: impl Into<String>) -> Error {
    Error::Invalid { what: "the saved spring state".to_owned(), problem: problem.into() }
}

fn damaged() -> Error {
    refusal("is damaged")
}

struct Words<'a>(&'a [u8]);

impl Words<'_> {
    fn next(&mut self) -> Result<u32, Error> {
        let (word, rest) = self.0.split_first_chunk().ok_or_else(|| refusal("is cut short"))?;
        self.0 = rest;
        Ok(u32::from_le_bytes(*word))
    }

    fn expect(&mut self, word: u32) -> Result<(), Error> {
        if self.next()? == word {
            Ok(())
        } else {
            Err(refusal("belongs to other chains or colliders"))
        }
    }

    /// For values that an overflow may have left, and from which a step recovers.
    fn any_numbers<const N: usize>(&mut self) -> Result<[f32; N], Error> {
        let mut numbers = [0.0; N];
        for number in &mut numbers {
            *number = f32::from_bits(self.next()?);
        }
        Ok(numbers)
    }

    fn numbers<const N: usize>(&mut self) -> Result<[f32; N], Error> {
        let numbers = self.any_numbers()?;
        if numbers.iter().all(|number| number.is_finite()) { Ok(numbers) } else { Err(damaged()) }
    }
}
