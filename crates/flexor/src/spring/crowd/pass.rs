//! Runs the kernel over a batch, with its characters as lanes.

use glam::{Affine3A, Vec3};

use super::registers::{BatchQuads, StateRegisters};
use super::state::{Moment, OUTPUT, PREVIOUS_TAIL, QuadOffsets, SWING, TAIL};
use crate::spring::collider::{ColliderGeometry, ColliderKind};
use crate::spring::kernel::{JointMotion, PassKind, PlacedCollider, StrandPass, between_frames};
use crate::spring::layout::{StrandBlock, StrandCell};
use crate::spring::set::Springs;
use crate::wide::{Job, Lane, LaneMatrix, LaneRow, LaneTransform, MAX_WIDTH, RowPart, V3};

/// This many of a chain's colliders are placed once, on the stack. Any more are placed for each joint.
const CACHED_COLLIDERS: usize = 32;

/// One pass over every strand. Its output has a bit for each character whose result is not finite.
pub(super) struct BatchPassJob<'a, 'b> {
    pub(super) springs: &'a Springs,
    pub(super) quads: &'a mut BatchQuads<'b>,
    /// A bit for each character that takes part.
    pub(super) lanes: u16,
    pub(super) kind: PassKind,
    /// How far the pass's pose is from the last frame's to this one's.
    pub(super) fractions: &'a LaneRow,
    /// The fraction of a step that a preview shows.
    pub(super) phases: &'a LaneRow,
    /// Multiplied by the duration of a step.
    pub(super) forces: &'a [LaneRow; 3],
}

impl Job for BatchPassJob<'_, '_> {
    type Output = u16;

    #[inline(always)]
    fn run<L: Lane>(self, token: L::Token) -> u16 {
        let springs = self.springs;
        let mut overflowed = 0;
        let mut cached = [PlacedCollider::placeholder(token); CACHED_COLLIDERS];
        for part in RowPart::<L>::each(token, MAX_WIDTH) {
            if part.bits(part.mask(self.lanes)) == 0 {
                continue;
            }
            let mut register = RegisterPass {
                springs,
                offsets: QuadOffsets::new(&springs.layout),
                states: StateRegisters { part, quads: &mut *self.quads },
                fraction: part.number(self.fractions),
            };
            let mut depth = None;
            for block in &springs.layout.blocks {
                if depth.replace(block.depth) != Some(block.depth) {
                    register.place_carriers(block.depth);
                }
                let pass = StrandPass {
                    kind: self.kind,
                    phase: part.number(self.phases),
                    from_last_step: register.transform_from_last_step(block),
                    force: part.vector(self.forces),
                };
                for (collider, &index) in cached.iter_mut().zip(&block.colliders) {
                    *collider = register.collider(index, &pass.from_last_step);
                }
                for strand in 0..block.strands.len() {
                    overflowed |= register.run_strand(block, strand, &pass, &cached);
                }
            }
        }
        overflowed & self.lanes
    }
}

/// The pass over the characters that one register holds.
struct RegisterPass<'a, 'b, L: Lane> {
    springs: &'a Springs,
    offsets: QuadOffsets,
    states: StateRegisters<'a, 'b, L>,
    fraction: L,
}

impl<L: Lane> RegisterPass<'_, '_, L> {
    /// A local transform on its way from the last frame to this one, given its offset in each.
    #[inline(always)]
    fn local(&self, last_offset: usize, this_offset: usize) -> LaneTransform<L> {
        let this = self.states.local(this_offset);
        let local = between_frames(&self.states.local(last_offset), &this, self.fraction);
        // Far from the world's origin, a lerp at 1 does not give back its end exactly.
        let translation = V3::select(self.fraction.below(1.0), local.translation, this.translation);
        LaneTransform { translation, ..local }
    }

    /// Computes the simulation-space matrices of the carriers at this depth, now that the strands
    /// above them have swung. At depth 0 it computes every carrier's, with the last pass's swings.
    #[inline(always)]
    fn place_carriers(&mut self, depth: usize) {
        let layout = &self.springs.layout;
        let offsets = self.offsets;
        let token = self.states.part.token;
        for (index, carrier) in layout.carriers.iter().enumerate() {
            if depth != 0 && carrier.depth != depth {
                continue;
            }
            let strand_bone = carrier.cell.map(|cell| layout.bone_at(cell));
            let local_offset = |moment| match strand_bone {
                Some(bone) => offsets.bone_local(moment, bone),
                None => offsets.carrier_local(moment, index),
            };
            let mut local = self.local(local_offset(Moment::Last), local_offset(Moment::This));
            if let Some(bone) = strand_bone {
                local.rotation =
                    self.states.rotation(offsets.motion(bone) + SWING) * local.rotation;
            }
            let parent = if index == 0 {
                // The placement's translation is the origin of simulation space.
                self.states.set_vector(offsets.origin(Moment::This), local.translation);
                local.translation = V3::splat(token, Vec3::ZERO);
                LaneMatrix::splat(token, Affine3A::IDENTITY)
            } else {
                self.matrix(Moment::This, carrier.parent)
            };
            let matrix = parent * LaneMatrix::from_transform(local);
            self.states.set_matrix(offsets.carrier_matrix(Moment::This, index), &matrix);
        }
    }

    #[inline(always)]
    fn matrix(&self, moment: Moment, carrier: usize) -> LaneMatrix<L> {
        self.states.matrix(self.offsets.carrier_matrix(moment, carrier))
    }

    /// Takes a stationary point from the last step's simulation space to this one's. Stationary means
    /// relative to the block's centre if there is one, and otherwise to the world.
    #[inline(always)]
    fn transform_from_last_step(&self, block: &StrandBlock) -> LaneMatrix<L> {
        let translation = self.states.vector(self.offsets.origin(Moment::Last))
            - self.states.vector(self.offsets.origin(Moment::This));
        let identity = LaneMatrix::splat(translation.token(), Affine3A::IDENTITY);
        let relative_to_world = LaneMatrix { translation, ..identity };
        let Some(center) = block.center else { return relative_to_world };
        let center_before = self.matrix(Moment::Last, center);
        let relative_to_center = self.matrix(Moment::This, center).times_inverse(&center_before);
        relative_to_center.finite_or(&relative_to_world)
    }

    /// One of the description's colliders, placed. It has two callers, so it is kept out of line.
    #[inline(never)]
    fn collider(&self, index: usize, from_last_step: &LaneMatrix<L>) -> PlacedCollider<L> {
        L::enabled(
            self.states.part.token,
            #[inline(always)]
            || self.place_collider(index, from_last_step),
        )
    }

    #[inline(always)]
    fn place_collider(&self, index: usize, from_last_step: &LaneMatrix<L>) -> PlacedCollider<L> {
        let springs = self.springs;
        let token = self.states.part.token;
        let collider = &springs.description.colliders[index];
        let carrier = springs.layout.collider_carriers[index];
        let now = self.matrix(Moment::This, carrier);
        let before = self.matrix(Moment::Last, carrier);
        let ColliderGeometry { kind, point, vector, radius } = collider.geometry();
        let point = V3::splat(token, point);
        let vector = V3::splat(token, vector);
        let vector_now =
            if kind == ColliderKind::Plane { now.normal(vector) } else { now.vector(vector) };
        PlacedCollider {
            kind,
            inside: collider.inside,
            now: [now.point(point), vector_now],
            before: [
                from_last_step.point(before.point(point)),
                from_last_step.vector(before.vector(vector)),
            ],
            radius: now.size() * radius / L::splat(token, springs.collider_rest_sizes[index]),
        }
    }

    /// Runs down one strand. Returns a bit for each character whose result is not finite.
    #[inline(always)]
    fn run_strand(
        &mut self,
        block: &StrandBlock,
        strand: usize,
        pass: &StrandPass<L>,
        cached: &[PlacedCollider<L>],
    ) -> u16 {
        let springs = self.springs;
        let offsets = self.offsets;
        let part = self.states.part;
        let mut parent = self.matrix(Moment::This, block.strands[strand].anchor);
        let mut overflowed = 0;
        for row in block.rows(strand) {
            let bone = springs.layout.bone_at(StrandCell { row, lane: strand });
            let offset = offsets.motion(bone);
            let mut local = self.local(
                offsets.bone_local(Moment::Last, bone),
                offsets.bone_local(Moment::This, bone),
            );
            let mut motion = JointMotion {
                tail: self.states.vector(offset + TAIL),
                previous_tail: self.states.vector(offset + PREVIOUS_TAIL),
                swing: self.states.rotation(offset + SWING),
            };
            pass.run_joint(
                &parent,
                &local,
                &mut motion,
                (
                    &springs.settings[row],
                    #[inline(always)]
                    |setting: &LaneRow| L::splat(part.token, setting.0[strand % MAX_WIDTH]),
                ),
                (
                    block.colliders.len(),
                    #[inline(always)]
                    |index: usize| match cached.get(index) {
                        Some(collider) => *collider,
                        None => self.collider(block.colliders[index], &pass.from_last_step),
                    },
                ),
            );
            local.rotation = motion.swing * local.rotation;
            self.states.set_vector(offset + TAIL, motion.tail);
            self.states.set_vector(offset + PREVIOUS_TAIL, motion.previous_tail);
            self.states.set_rotation(offset + SWING, motion.swing);
            self.states.set_rotation(offset + OUTPUT, local.rotation);
            overflowed |= part.bits(!motion.is_finite());
            parent = parent * LaneMatrix::from_transform(local);
        }
        overflowed
    }
}
