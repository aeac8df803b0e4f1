//! Running a step on some of a batch's characters, and the transforms that the steps work with.
//!
//! A batch holds 16 characters, and a SIMD register holds 1 to 16 of them. So a step runs once for each
//! register that holds a character in need of it.

use std::ops::Mul;

use flexor::wide::{Job, Lane, LaneRow, MAX_WIDTH, Q, RowPart, V3, lanes_of};
use flexor::{InstructionSet, Quat, Vec3};

/// Work on one register of characters at a time. Mark `run` `#[inline(always)]`.
pub(super) trait LaneStep {
    /// The lanes that are not `chosen` hold numbers that mean nothing.
    fn run<L: Lane>(&mut self, register: RowPart<L>, chosen: L::Mask);
}

/// Some of a batch's characters, and the instructions to work on them with.
#[derive(Clone, Copy)]
pub(super) struct LaneSet {
    pub(super) instructions: InstructionSet,
    /// One bit for each character.
    pub(super) bits: u16,
}

impl LaneSet {
    pub(super) fn all(instructions: InstructionSet) -> Self {
        Self { instructions, bits: u16::MAX }
    }

    /// Those that are also in `bits`.
    pub(super) fn and(self, bits: u16) -> Self {
        Self { bits: self.bits & bits, ..self }
    }

    #[inline]
    pub(super) fn filter(self, keeps: impl Fn(usize) -> bool) -> Self {
        self.and(lanes_of(self.bits).fold(0, |bits, lane| bits | u16::from(keeps(lane)) << lane))
    }

    /// Each different key, with the lanes that have it.
    pub(super) fn group_by<K: PartialEq>(
        mut self,
        key_of: impl Fn(usize) -> K,
    ) -> impl Iterator<Item = (K, Self)> {
        std::iter::from_fn(move || {
            let key = key_of(lanes_of(self.bits).next()?);
            let group = self.filter(|lane| key_of(lane) == key);
            self = self.and(!group.bits);
            Some((key, group))
        })
    }

    /// Runs a step on each register that holds one of these characters.
    pub(super) fn run(self, step: &mut impl LaneStep) {
        self.instructions.run(EachRegister { bits: self.bits, step });
    }
}

struct EachRegister<'a, S> {
    bits: u16,
    step: &'a mut S,
}

impl<S: LaneStep> Job for EachRegister<'_, S> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lane>(self, token: L::Token) {
        let one_register = u16::MAX >> (MAX_WIDTH - L::WIDTH);
        for register in RowPart::<L>::each(token, MAX_WIDTH) {
            if (self.bits >> register.first()) & one_register != 0 {
                self.step.run(register, register.mask(self.bits));
            }
        }
    }
}

/// An even scale, then a rotation, then a translation, in each lane.
#[derive(Clone, Copy)]
pub(super) struct Similarity<L: Lane> {
    pub(super) position: V3<L>,
    pub(super) rotation: Q<L>,
    pub(super) scale: L,
}

impl<L: Lane> Similarity<L> {
    /// With a scale of 1.
    #[inline(always)]
    pub(super) fn rigid(position: V3<L>, rotation: Q<L>) -> Self {
        Self { position, rotation, scale: rotation.w().constant(1.0) }
    }

    /// The same in every lane, with no translation.
    #[inline(always)]
    pub(super) fn linear(token: L::Token, rotation: Quat, scale: f32) -> Self {
        Self {
            position: V3::splat(token, Vec3::ZERO),
            rotation: Q::splat(token, rotation),
            scale: L::splat(token, scale),
        }
    }

    #[inline(always)]
    pub(super) fn transform_vector(self, vector: V3<L>) -> V3<L> {
        self.rotation * vector * self.scale
    }

    #[inline(always)]
    pub(super) fn transform_point(self, point: V3<L>) -> V3<L> {
        self.position + self.transform_vector(point)
    }

    /// `self * from⁻¹`: the motion that takes `from` to this.
    #[inline(always)]
    pub(super) fn since(self, from: Self) -> Self {
        let rotation = self.rotation * from.rotation.inverse();
        let scale = self.scale / from.scale;
        Self { position: self.position - rotation * from.position * scale, rotation, scale }
    }
}

impl<L: Lane> Mul for Similarity<L> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, inner: Self) -> Self {
        Self {
            position: self.transform_point(inner.position),
            rotation: self.rotation * inner.rotation,
            scale: self.scale * inner.scale,
        }
    }
}

/// A [`Similarity`] for each character of a batch. The default is the identity.
#[derive(Clone, Copy, Debug)]
pub(super) struct SimilarityRows {
    pub(super) position: [LaneRow; 3],
    rotation: [LaneRow; 4],
    scale: LaneRow,
}

impl Default for SimilarityRows {
    fn default() -> Self {
        const ZERO: LaneRow = LaneRow::splat(0.0);
        const ONE: LaneRow = LaneRow::splat(1.0);
        Self { position: [ZERO; 3], rotation: [ZERO, ZERO, ZERO, ONE], scale: ONE }
    }
}

impl SimilarityRows {
    #[inline(always)]
    pub(super) fn get<L: Lane>(&self, register: RowPart<L>) -> Similarity<L> {
        Similarity {
            position: register.vector(&self.position),
            rotation: register.rotation(&self.rotation),
            scale: register.number(&self.scale),
        }
    }

    #[inline(always)]
    pub(super) fn set<L: Lane>(&mut self, register: RowPart<L>, new: Similarity<L>) {
        register.set_vector(&mut self.position, new.position);
        register.set_rotation(&mut self.rotation, new.rotation);
        register.set_number(&mut self.scale, new.scale);
    }

    /// Sets only the `chosen` lanes.
    #[inline(always)]
    pub(super) fn set_where<L: Lane>(
        &mut self,
        register: RowPart<L>,
        chosen: L::Mask,
        new: Similarity<L>,
    ) {
        let old = self.get(register);
        let merged = Similarity {
            position: V3::select(chosen, new.position, old.position),
            rotation: Q::select(chosen, new.rotation, old.rotation),
            scale: L::select(chosen, new.scale, old.scale),
        };
        self.set(register, merged);
    }
}
