//! The lane jobs for one character. Carriers and colliders are few, and are placed in scalar code.

use glam::{Affine3A, Quat, Vec3};

use super::state::SpringState;
use crate::Transform;
use crate::spring::collider::{Collider, ColliderGeometry, ColliderKind};
use crate::spring::kernel::{
    JointMotion, PassKind, PlacedCollider, StrandPass, between_frames, matrix_size,
};
use crate::spring::layout::{StrandBlock, StrandCell, StrandLayout};
use crate::spring::set::Springs;
use crate::spring::state::{LastRotations, can_simulate};
use crate::wide::{Job, Lane, LaneMask, LaneMatrix, LaneRow, MatrixRows, RowPart, V3};

/// Checks the strands' bones in `this_frame`, and restores the animated rotation of each that still
/// holds the springs' last output. If any cannot be simulated, it changes nothing and returns false.
pub(super) struct AcceptPoseJob<'a> {
    pub(super) layout: &'a StrandLayout,
    pub(super) state: &'a mut SpringState,
}

impl Job for AcceptPoseJob<'_> {
    type Output = bool;

    #[inline(always)]
    fn run<L: Lane>(self, token: L::Token) -> bool {
        let Self { layout, state } = self;
        let mut is_usable = true;
        for block in &layout.blocks {
            for part in RowPart::<L>::each(token, block.strands.len()) {
                for row in block.rows(part.first()) {
                    is_usable &= can_simulate(&state.this_frame.rows[row].local(part)).all();
                }
            }
        }
        if !is_usable {
            return false;
        }
        let has_output = L::mask(token, if state.clock.has_output(layout) { u64::MAX } else { 0 });
        for block in &layout.blocks {
            for part in RowPart::<L>::each(token, block.strands.len()) {
                for row in block.rows(part.first()) {
                    let motion = &mut state.motion[row];
                    let last = LastRotations {
                        animated: part.rotation(&state.last_frame.rows[row].rotation),
                        input: part.rotation(&motion.input),
                        output: part.rotation(&motion.output),
                    };
                    let rotation = &mut state.this_frame.rows[row].rotation;
                    let given = part.rotation(rotation);
                    let animated = last.animated_rotation(given, has_output);
                    // In this order the compiler makes no masked stores, which are slow on AMD.
                    part.set_rotation(&mut motion.input, given);
                    part.set_rotation(rotation, animated);
                }
            }
        }
        true
    }
}

/// One pass over every strand. It returns whether the result is finite.
pub(super) struct StrandsPassJob<'a> {
    pub(super) springs: &'a Springs,
    pub(super) state: &'a mut SpringState,
    pub(super) kind: PassKind,
    /// How far the pass's pose is from the last frame's to this one's.
    pub(super) fraction: f32,
    /// Multiplied by the duration of a step.
    pub(super) force: Vec3,
}

impl Job for StrandsPassJob<'_> {
    type Output = bool;

    #[inline(always)]
    fn run<L: Lane>(mut self, token: L::Token) -> bool {
        let mut is_finite = true;
        let mut depth = 0;
        self.place_carriers(depth);
        for block in &self.springs.layout.blocks {
            if block.depth != depth {
                depth = block.depth;
                self.place_carriers(depth);
            }
            let from_last_step = self.transform_from_last_step(block);
            self.place_colliders(block, &from_last_step);
            let mut anchors = MatrixRows::default();
            self.gather_anchors(block, &mut anchors);
            for part in RowPart::<L>::each(token, block.strands.len()) {
                is_finite &= self.run_strands(part, block, &anchors, &from_last_step);
            }
        }
        if self.kind != PassKind::Preview {
            std::mem::swap(&mut self.state.last_step, &mut self.state.this_step);
        }
        is_finite
    }
}

impl StrandsPassJob<'_> {
    /// Computes the simulation-space matrices of the carriers at this depth, now that the strands
    /// above them have swung. At depth 0 it computes every carrier's, with the last pass's swings.
    #[inline(always)]
    fn place_carriers(&mut self, depth: usize) {
        let SpringState { last_frame, this_frame, this_step, motion, .. } = &mut *self.state;
        for (index, carrier) in self.springs.layout.carriers.iter().enumerate() {
            if depth != 0 && carrier.depth != depth {
                continue;
            }
            let local = match carrier.cell {
                None => lerp(last_frame.carriers[index], this_frame.carriers[index], self.fraction),
                Some(StrandCell { row, lane }) => {
                    let last = last_frame.rows[row].get(lane);
                    let local = lerp(last, this_frame.rows[row].get(lane), self.fraction);
                    let swing = Quat::from_array(LaneRow::get(&motion[row].swing, lane));
                    local.with_rotation((swing * local.rotation).normalize())
                }
            };
            this_step.matrices[index] = if index == 0 {
                // The placement's translation is the origin of simulation space.
                this_step.origin = local.translation;
                Transform { translation: Vec3::ZERO, ..local }.to_matrix()
            } else {
                this_step.matrices[carrier.parent] * local.to_matrix()
            };
        }
    }

    /// Takes a stationary point from the last step's simulation space to this one's. Stationary means
    /// relative to the block's centre if there is one, and otherwise to the world.
    #[inline(always)]
    fn transform_from_last_step(&self, block: &StrandBlock) -> Affine3A {
        let SpringState { last_step, this_step, .. } = &*self.state;
        let relative_to_center = block
            .center
            .map(|center| this_step.matrices[center] * last_step.matrices[center].inverse());
        let relative_to_world = Affine3A::from_translation(last_step.origin - this_step.origin);
        relative_to_center.filter(Affine3A::is_finite).unwrap_or(relative_to_world)
    }

    #[inline(always)]
    fn place_colliders(&mut self, block: &StrandBlock, from_last_step: &Affine3A) {
        let springs = self.springs;
        let state = &mut *self.state;
        for &index in &block.colliders {
            let carrier = springs.layout.collider_carriers[index];
            state.colliders[index] = PlacedCollider::new(
                &springs.description.colliders[index],
                &state.this_step.matrices[carrier],
                &(*from_last_step * state.last_step.matrices[carrier]),
                springs.collider_rest_sizes[index],
            );
        }
    }

    /// Puts in each lane the matrix that the lane's strand hangs from.
    #[inline(always)]
    fn gather_anchors(&self, block: &StrandBlock, anchors: &mut MatrixRows) {
        for (lane, strand) in block.strands.iter().enumerate() {
            let columns = self.state.this_step.matrices[strand.anchor].to_cols_array_2d();
            for (rows, column) in anchors.iter_mut().zip(columns) {
                LaneRow::set(rows, lane, column);
            }
        }
    }

    /// Runs down the strands that one register holds, and returns whether they stayed finite.
    #[inline(always)]
    fn run_strands<L: Lane>(
        &mut self,
        part: RowPart<L>,
        block: &StrandBlock,
        anchors: &MatrixRows,
        from_last_step: &Affine3A,
    ) -> bool {
        let state = &mut *self.state;
        let token = part.token;
        let pass = StrandPass {
            kind: self.kind,
            phase: L::splat(token, state.clock.phase),
            from_last_step: LaneMatrix::splat(token, *from_last_step),
            force: V3::splat(token, self.force),
        };
        let mut parent = part.matrix(anchors);
        let mut is_finite = true;
        for row in block.rows(part.first()) {
            let mut local = between_frames(
                &state.last_frame.rows[row].local(part),
                &state.this_frame.rows[row].local(part),
                L::splat(token, self.fraction),
            );
            let stored = &mut state.motion[row];
            let mut motion = JointMotion {
                tail: part.vector(&stored.tail),
                previous_tail: part.vector(&stored.previous_tail),
                swing: part.rotation(&stored.swing),
            };
            pass.run_joint(
                &parent,
                &local,
                &mut motion,
                (
                    &self.springs.settings[row],
                    #[inline(always)]
                    |setting: &LaneRow| part.number(setting),
                ),
                (
                    block.colliders.len(),
                    #[inline(always)]
                    |index: usize| state.colliders[block.colliders[index]].widen(token),
                ),
            );
            local.rotation = motion.swing * local.rotation;
            part.set_vector(&mut stored.tail, motion.tail);
            part.set_vector(&mut stored.previous_tail, motion.previous_tail);
            part.set_rotation(&mut stored.swing, motion.swing);
            part.set_rotation(&mut stored.output, local.rotation);
            is_finite &= motion.is_finite().all();
            parent = parent * LaneMatrix::from_transform(local);
        }
        is_finite
    }
}

impl PlacedCollider<f32> {
    /// `now` and `before` are its bone's matrices at this step and the last, both in this step's
    /// simulation space. `rest_size` is the [`matrix_size`] of that bone at rest.
    #[inline]
    fn new(collider: &Collider, now: &Affine3A, before: &Affine3A, rest_size: f32) -> Self {
        let ColliderGeometry { kind, point, vector, radius } = collider.geometry();
        let vector_now = match kind {
            ColliderKind::Plane => (now.matrix3.inverse().transpose() * vector).normalize_or_zero(),
            _ => now.transform_vector3(vector),
        };
        Self {
            kind,
            inside: collider.inside,
            now: [now.transform_point3(point).into(), vector_now.into()],
            before: [
                before.transform_point3(point).into(),
                before.transform_vector3(vector).into(),
            ],
            radius: radius * matrix_size(now) / rest_size,
        }
    }

    /// The same collider in every lane.
    #[inline(always)]
    fn widen<L: Lane>(&self, token: L::Token) -> PlacedCollider<L> {
        PlacedCollider {
            kind: self.kind,
            inside: self.inside,
            now: [self.now[0].widen(token), self.now[1].widen(token)],
            before: [self.before[0].widen(token), self.before[1].widen(token)],
            radius: L::splat(token, self.radius),
        }
    }
}

/// A carrier's local transform between two frames. At a fraction of 1 it is exactly `to`.
#[inline(always)]
fn lerp(from: Transform, to: Transform, fraction: f32) -> Transform {
    if fraction >= 1.0 {
        return to;
    }
    Transform {
        translation: from.translation + (to.translation - from.translation) * fraction,
        rotation: from.rotation.lerp(to.rotation, fraction),
        scale: from.scale + (to.scale - from.scale) * fraction,
    }
}
