//! Local poses to model matrices, for a whole batch.

use glam::{Affine3A, Vec3A};

use super::Batch;
use crate::ModelPose;
use crate::wide::{Job, Lane, LaneMatrix, MAX_WIDTH, MatrixRows, RowPart};

/// A slot holds a bone's matrix until its last child is computed. An ordinary character needs no
/// more slots than this.
const USUAL_SLOTS: usize = 6;
/// Enough for any skeleton of under 2 to the power of this many bones.
const MAX_SLOTS: usize = 32;

/// Where each character's matrices go. The slice is empty for a character that wants none.
type MatrixOutputs<'a> = [&'a mut [Affine3A]; MAX_WIDTH];

impl Batch {
    /// [`ModelPose::update`] for each character. It allocates only for one that has too few bones.
    #[inline]
    pub fn update_models<'a>(&self, models: impl IntoIterator<Item = &'a mut ModelPose>) {
        let count = self.bones.bone_count();
        self.write_matrices(models.into_iter().map(|model| model.resized(count)));
    }

    /// The same matrices, written by bone index into a slice for each character, such as the
    /// `chunks_mut` of one buffer for the GPU. Bones that a slice has no room for are left out.
    #[inline]
    pub fn write_matrices<'a>(&self, matrices: impl IntoIterator<Item = &'a mut [Affine3A]>) {
        let mut outputs = MatrixOutputs::default();
        outputs[..self.len()].iter_mut().zip(matrices).for_each(|(output, given)| *output = given);
        self.fill(&mut outputs);
    }

    fn fill(&self, outputs: &mut MatrixOutputs<'_>) {
        let walk = self.skeleton().walk();
        // Clearing the slots is a cost, and only a very bushy skeleton needs many.
        if walk.slot_count <= USUAL_SLOTS {
            self.fill_with(&mut [MatrixRows::default(); USUAL_SLOTS], outputs);
        } else {
            self.fill_with(&mut [MatrixRows::default(); MAX_SLOTS], outputs);
        }
    }

    #[inline(never)]
    fn fill_with(&self, slots: &mut [MatrixRows], outputs: &mut MatrixOutputs<'_>) {
        self.instructions.run(ModelMatricesJob { batch: self, slots, outputs });
    }
}

struct ModelMatricesJob<'a, 'b> {
    batch: &'a Batch,
    slots: &'a mut [MatrixRows],
    outputs: &'a mut MatrixOutputs<'b>,
}

impl Job for ModelMatricesJob<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lane>(self, token: L::Token) {
        let Self { batch, slots, outputs } = self;
        let mut discarded = Affine3A::IDENTITY;
        for part in RowPart::<L>::each(token, batch.len()) {
            for step in &batch.skeleton().walk().steps {
                let mut matrix = LaneMatrix::from_transform(
                    batch.bones.local_skipping_rest_rows(part, step.bone),
                );
                if let Some(slot) = step.parent_slot {
                    matrix = part.matrix(&slots[slot]) * matrix;
                }
                part.set_matrix(&mut slots[step.slot], matrix);

                let x_axes = matrix.axes[0].by_lane();
                let y_axes = matrix.axes[1].by_lane();
                let z_axes = matrix.axes[2].by_lane();
                let translations = matrix.translation.by_lane();
                for (lane, output) in outputs[part.first()..][..L::WIDTH].iter_mut().enumerate() {
                    let columns = [x_axes[lane], y_axes[lane], z_axes[lane], translations[lane]];
                    let [x, y, z, w] = columns.map(Vec3A::from_vec4);
                    // Every lane writes somewhere. With a branch here, the compiler would repeat the
                    // transposition for each lane.
                    let destination = output.get_mut(step.bone.index()).unwrap_or(&mut discarded);
                    *destination = Affine3A::from_cols(x, y, z, w);
                }
            }
        }
    }
}
