//! Work on some of a batch's characters, and the transforms that it is done with.

use std::ops::Mul;

use flexor::wide::{Job, Lane, MAX_WIDTH, Part, Q, Row, V3, lanes_of};
use flexor::{InstructionSet, Quat, Vec3};

/// Work for one register of characters at a time. Mark `run` `#[inline(always)]`.
pub(super) trait Step {
    /// The lanes that are not `chosen` hold numbers that mean nothing.
    fn run<L: Lane>(&mut self, part: Part<L>, chosen: L::Mask);
}

/// Some of a batch's characters.
#[derive(Clone, Copy)]
pub(super) struct Lanes {
    pub(super) instructions: InstructionSet,
    pub(super) bits: u16,
}

impl Lanes {
    /// Those that are also in `bits`.
    pub(super) fn and(self, bits: u16) -> Self {
        Self { bits: self.bits & bits, ..self }
    }

    #[inline]
    pub(super) fn filter(self, keeps: impl Fn(usize) -> bool) -> Self {
        self.and(lanes_of(self.bits).fold(0, |bits, lane| bits | u16::from(keeps(lane)) << lane))
    }

    /// Each different key, with the lanes that have it.
    pub(super) fn groups<K: PartialEq>(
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

    /// Runs a step on each register that holds one of them.
    pub(super) fn run(self, step: &mut impl Step) {
        self.instructions.run(EachPart { bits: self.bits, step });
    }
}

struct EachPart<'a, S> {
    bits: u16,
    step: &'a mut S,
}

impl<S: Step> Job for EachPart<'_, S> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lane>(self, token: L::Token) {
        for part in Part::<L>::each(token, MAX_WIDTH) {
            if (self.bits >> part.first()) & (u16::MAX >> (MAX_WIDTH - L::WIDTH)) != 0 {
                self.step.run(part, part.mask(self.bits));
            }
        }
    }
}

/// An even scale, a rotation and then a move, in each lane.
#[derive(Clone, Copy)]
pub(super) struct Placed<L: Lane> {
    pub(super) position: V3<L>,
    pub(super) rotation: Q<L>,
    pub(super) scale: L,
}

impl<L: Lane> Placed<L> {
    #[inline(always)]
    pub(super) fn rigid(position: V3<L>, rotation: Q<L>) -> Self {
        Self { position, rotation, scale: rotation.w().constant(1.0) }
    }

    #[inline(always)]
    pub(super) fn linear(token: L::Token, rotation: Quat, scale: f32) -> Self {
        let (position, rotation) = (V3::splat(token, Vec3::ZERO), Q::splat(token, rotation));
        Self { position, rotation, scale: L::splat(token, scale) }
    }

    #[inline(always)]
    pub(super) fn vector(self, vector: V3<L>) -> V3<L> {
        self.rotation * vector * self.scale
    }

    #[inline(always)]
    pub(super) fn point(self, point: V3<L>) -> V3<L> {
        self.position + self.vector(point)
    }

    /// What takes `from` to this.
    #[inline(always)]
    pub(super) fn since(self, from: Self) -> Self {
        let (rotation, scale) = (self.rotation * from.rotation.inverse(), self.scale / from.scale);
        Self { position: self.position - rotation * from.position * scale, rotation, scale }
    }
}

impl<L: Lane> Mul for Placed<L> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, inner: Self) -> Self {
        Self {
            position: self.point(inner.position),
            rotation: self.rotation * inner.rotation,
            scale: self.scale * inner.scale,
        }
    }
}

/// A [`Placed`] for each character of a batch.
#[derive(Clone, Copy, Debug)]
pub(super) struct PlacedRows {
    pub(super) position: [Row; 3],
    rotation: [Row; 4],
    scale: Row,
}

impl Default for PlacedRows {
    fn default() -> Self {
        let (zero, one) = (Row::splat(0.0), Row::splat(1.0));
        Self { position: [zero; 3], rotation: [zero, zero, zero, one], scale: one }
    }
}

impl PlacedRows {
    #[inline(always)]
    pub(super) fn get<L: Lane>(&self, part: Part<L>) -> Placed<L> {
        Placed {
            position: part.vector(&self.position),
            rotation: part.rotation(&self.rotation),
            scale: part.number(&self.scale),
        }
    }

    #[inline(always)]
    pub(super) fn set<L: Lane>(&mut self, part: Part<L>, placed: Placed<L>) {
        part.set_vector(&mut self.position, placed.position);
        part.set_rotation(&mut self.rotation, placed.rotation);
        part.set_number(&mut self.scale, placed.scale);
    }

    #[inline(always)]
    pub(super) fn set_where<L: Lane>(&mut self, part: Part<L>, lanes: L::Mask, new: Placed<L>) {
        let old = self.get(part);
        let placed = Placed {
            position: V3::select(lanes, new.position, old.position),
            rotation: Q::select(lanes, new.rotation, old.rotation),
            scale: L::select(lanes, new.scale, old.scale),
        };
        self.set(part, placed);
    }
}
