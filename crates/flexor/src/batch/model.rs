use glam::{Affine3A, Vec3A, Vec4};

use super::Batch;
use crate::ModelPose;
use crate::wide::{Job, Lane, MAX_WIDTH, Matrix, Part, Row, V3};

const USUAL_SLOTS: usize = 6;
/// Enough for any skeleton of under 2 to the power of this many bones.
const MOST_SLOTS: usize = 32;

type MatrixRows = [[Row; 3]; 4];
type Outputs<'a> = [&'a mut [Affine3A]; MAX_WIDTH];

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
        let mut outputs = Outputs::default();
        outputs[..self.len()].iter_mut().zip(matrices).for_each(|(output, given)| *output = given);
        self.fill(&mut outputs);
    }

    fn fill(&self, outputs: &mut Outputs<'_>) {
        let walk = self.skeleton().walk();
        // Clearing the slots is a cost, and only a very bushy skeleton needs many.
        if walk.slot_count <= USUAL_SLOTS {
            self.fill_with(&mut [MatrixRows::default(); USUAL_SLOTS], outputs);
        } else {
            self.fill_with(&mut [MatrixRows::default(); MOST_SLOTS], outputs);
        }
    }

    #[inline(never)]
    fn fill_with(&self, slots: &mut [MatrixRows], outputs: &mut Outputs<'_>) {
        self.instructions.run(ToModel { batch: self, slots, outputs });
    }
}

struct ToModel<'a, 'b> {
    batch: &'a Batch,
    slots: &'a mut [MatrixRows],
    outputs: &'a mut Outputs<'b>,
}

impl Job for ToModel<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lane>(self, token: L::Token) {
        let Self { batch, slots, outputs } = self;
        let mut unwanted = Affine3A::IDENTITY;
        for part in Part::<L>::each(token, batch.len()) {
            for step in &batch.skeleton().walk().steps {
                let mut matrix = Matrix::of(batch.bones.local_sparing_memory(part, step.bone));
                if let Some(slot) = step.parent {
                    let [x, y, z, w] = &slots[slot];
                    let axes = [part.vector(x), part.vector(y), part.vector(z)];
                    matrix = Matrix { axes, translation: part.vector(w) } * matrix;
                }
                let columns = [matrix.axes[0], matrix.axes[1], matrix.axes[2], matrix.translation];
                for (rows, column) in slots[step.slot].iter_mut().zip(columns) {
                    part.set_vector(rows, column);
                }
                let [x, y, z, w] =
                    [apart(columns[0]), apart(columns[1]), apart(columns[2]), apart(columns[3])];
                for (lane, output) in outputs[part.first()..][..L::WIDTH].iter_mut().enumerate() {
                    // A choice of address, and not a branch, lets the transposing be shared.
                    let [x, y, z, w] = [x[lane], y[lane], z[lane], w[lane]].map(Vec3A::from_vec4);
                    *output.get_mut(step.bone.index()).unwrap_or(&mut unwanted) =
                        Affine3A::from_cols(x, y, z, w);
                }
            }
        }
    }
}

/// Each lane's vector.
#[inline(always)]
fn apart<L: Lane>(vector: V3<L>) -> [Vec4; MAX_WIDTH] {
    let [x, y, z] = vector.to_array();
    L::to_quads([x, y, z, z])
}
