//! Runs the kernel over a batch, with its characters as lanes.

use glam::{Affine3A, Vec3};

use super::lanes::{Numbers, States};
use super::state::{Places, SHOWN, TAIL, TAIL_BEFORE, TURN, When};
use crate::spring::Springs;
use crate::spring::collider::Form;
use crate::spring::joint::{Joints, Motion, Obstacle, Work};
use crate::spring::kernel::{Frame, Local};
use crate::spring::layout::{Block, Cell};
use crate::wide::{Job, Lane, MAX_WIDTH, Part, Row, V3};

/// This many of a chain's colliders are placed once, on the stack. Any more are placed for each joint.
const KEPT_COLLIDERS: usize = 32;

/// One pass over every strand. Its output has a bit for each character whose result is not finite.
pub(super) struct Pass<'a, 'b> {
    pub(super) springs: &'a Springs,
    pub(super) numbers: &'a mut Numbers<'b>,
    /// A bit for each character that takes part.
    pub(super) lanes: u16,
    pub(super) work: Work,
    /// How far the pose is from the last frame to this one.
    pub(super) fractions: &'a Row,
    pub(super) phases: &'a Row,
    /// Multiplied by the duration of a step.
    pub(super) forces: &'a [Row; 3],
}

impl Job for Pass<'_, '_> {
    type Output = u16;

    #[inline(always)]
    fn run<L: Lane>(self, token: L::Token) -> u16 {
        let (springs, mut overflowed) = (self.springs, 0);
        let zero = V3::splat(token, Vec3::ZERO);
        let (now, before, radius) = ([zero; 2], [zero; 2], L::splat(token, 0.0));
        let mut kept =
            [Obstacle { form: Form::Sphere, inside: false, now, before, radius }; KEPT_COLLIDERS];
        for part in Part::<L>::each(token, MAX_WIDTH) {
            if part.bits(part.mask(self.lanes)) == 0 {
                continue;
            }
            let mut register = Register {
                springs,
                places: Places::of(&springs.layout),
                states: States { part, numbers: &mut *self.numbers },
                fraction: part.number(self.fractions),
            };
            let mut wave = None;
            for block in &springs.layout.blocks {
                if wave.replace(block.wave) != Some(block.wave) {
                    register.place_carriers(block.wave);
                }
                let joints = Joints {
                    work: self.work,
                    phase: part.number(self.phases),
                    carry: register.carry(block),
                    force: part.vector(self.forces),
                };
                for (obstacle, &index) in kept.iter_mut().zip(&block.colliders) {
                    *obstacle = register.obstacle(index, &joints.carry);
                }
                for strand in 0..block.strands.len() {
                    overflowed |= register.run_strand(block, strand, &joints, &kept);
                }
            }
        }
        overflowed & self.lanes
    }
}

/// The characters that one register holds.
struct Register<'a, 'b, L: Lane> {
    springs: &'a Springs,
    places: Places,
    states: States<'a, 'b, L>,
    fraction: L,
}

impl<L: Lane> Register<'_, '_, L> {
    /// A local transform on its way from the last frame to this one, given its place in each.
    #[inline(always)]
    fn local(&self, before: usize, now: usize) -> Local<L> {
        let now = self.states.local(now);
        let local = self.states.local(before).toward(&now, self.fraction);
        // A placement may be too far out for the end of a blend to be exact.
        let translation = V3::select(self.fraction.below(1.0), local.translation, now.translation);
        Local { translation, ..local }
    }

    /// Computes the carriers that the waves before this one have moved, or at wave 0 all of them.
    #[inline(always)]
    fn place_carriers(&mut self, wave: usize) {
        let (layout, places, token) = (&self.springs.layout, self.places, self.states.part.token);
        for (index, carrier) in layout.carriers.iter().enumerate() {
            if wave != 0 && carrier.wave != wave {
                continue;
            }
            let slot = carrier.cell.map(|cell| layout.slot_at(cell));
            let place = |when| slot.map_or(places.carrier(when, index), |at| places.slot(when, at));
            let mut local = self.local(place(When::Before), place(When::Now));
            if let Some(slot) = slot {
                local.rotation = self.states.rotation(places.joint(slot) + TURN) * local.rotation;
            }
            let parent = if index == 0 {
                self.states.set_vector(places.step(When::Now).start, local.translation);
                local.translation = V3::splat(token, Vec3::ZERO);
                Frame::splat(token, &Affine3A::IDENTITY)
            } else {
                self.matrix(When::Now, carrier.parent)
            };
            self.states.set_frame(places.matrix(When::Now, index), &parent.child(&local));
        }
    }

    #[inline(always)]
    fn matrix(&self, when: When, carrier: usize) -> Frame<L> {
        self.states.frame(self.places.matrix(when, carrier))
    }

    #[inline(always)]
    fn carry(&self, block: &Block) -> Frame<L> {
        let origin = self.states.vector(self.places.step(When::Before).start)
            - self.states.vector(self.places.step(When::Now).start);
        let with_world = Frame { origin, ..Frame::splat(origin.token(), &Affine3A::IDENTITY) };
        let Some(center) = block.center else { return with_world };
        let centered = self.matrix(When::Now, center).undoing(&self.matrix(When::Before, center));
        centered.finite_or(&with_world)
    }

    #[inline(never)]
    fn obstacle(&self, index: usize, carry: &Frame<L>) -> Obstacle<L> {
        L::enabled(
            self.states.part.token,
            #[inline(always)]
            || self.place_collider(index, carry),
        )
    }

    #[inline(always)]
    fn place_collider(&self, index: usize, carry: &Frame<L>) -> Obstacle<L> {
        let (springs, token) = (self.springs, self.states.part.token);
        let (collider, carrier) =
            (&springs.description.colliders[index], springs.layout.collider_carriers[index]);
        let (now, before) = (self.matrix(When::Now, carrier), self.matrix(When::Before, carrier));
        let (form, point, line, radius) = collider.parts();
        let (point, line) = (V3::splat(token, point), V3::splat(token, line));
        let line_now = if form == Form::Plane { now.normal(line) } else { now.vector(line) };
        Obstacle {
            form,
            inside: collider.inside,
            now: [now.point(point), line_now],
            before: [carry.point(before.point(point)), carry.vector(before.vector(line))],
            radius: now.size() * radius
                / L::splat(token, springs.collider_rest_sizes[index].max(f32::MIN_POSITIVE)),
        }
    }

    /// Gives a bit for each character whose result is not finite.
    #[inline(always)]
    fn run_strand(
        &mut self,
        block: &Block,
        strand: usize,
        joints: &Joints<L>,
        kept: &[Obstacle<L>],
    ) -> u16 {
        let (springs, places, part) = (self.springs, self.places, self.states.part);
        let (mut parent, mut overflowed) =
            (self.matrix(When::Now, block.strands[strand].anchor), 0);
        for row in block.rows(strand) {
            let slot = springs.layout.slot_at(Cell { row, lane: strand });
            let at = places.joint(slot);
            let mut local =
                self.local(places.slot(When::Before, slot), places.slot(When::Now, slot));
            let mut motion = Motion {
                tail: self.states.vector(at + TAIL),
                tail_before: self.states.vector(at + TAIL_BEFORE),
                turn: self.states.rotation(at + TURN),
            };
            joints.swing(
                &parent,
                &local,
                &mut motion,
                (
                    &springs.rows[row],
                    #[inline(always)]
                    |column: &[f32; MAX_WIDTH]| L::splat(part.token, column[strand % MAX_WIDTH]),
                ),
                (
                    block.colliders.len(),
                    #[inline(always)]
                    |index: usize| match kept.get(index) {
                        Some(obstacle) => *obstacle,
                        None => self.obstacle(block.colliders[index], &joints.carry),
                    },
                ),
            );
            local.rotation = motion.turn * local.rotation;
            self.states.set_vector(at + TAIL, motion.tail);
            self.states.set_vector(at + TAIL_BEFORE, motion.tail_before);
            self.states.set_rotation(at + TURN, motion.turn);
            self.states.set_rotation(at + SHOWN, local.rotation);
            overflowed |= part.bits(!motion.is_finite());
            parent = parent.child(&local);
        }
        overflowed
    }
}
