use glam::{Affine3A, Vec3A, Vec4};

use super::Batch;
use crate::ModelPose;
use crate::walk::SLOTS;
use crate::wide::{Job, Lane, MAX_WIDTH, Matrix, Part, V3};

type Outputs<'a> = [&'a mut [Affine3A]; MAX_WIDTH];

impl Batch {
    /// [`ModelPose::update`] for each character. It allocates only for one that has too few bones.
    #[inline]
    pub fn update_models<'a>(&self, models: impl IntoIterator<Item = &'a mut ModelPose>) {
        let count = self.bones.len();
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
        self.instructions.run(ToModel { batch: self, outputs });
    }
}

struct ToModel<'a, 'b> {
    batch: &'a Batch,
    outputs: &'a mut Outputs<'b>,
}

impl Job for ToModel<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lane>(self, token: L::Token) {
        let Self { batch, outputs } = self;
        let identity = Matrix::<L>::splat(token, Affine3A::IDENTITY);
        let mut kept = [identity; SLOTS];
        for part in Part::<L>::each(token, batch.len()) {
            let outputs = &mut outputs[part.first()..][..L::WIDTH];
            for step in batch.skeleton().walk() {
                let local = Matrix::of(part.local(&batch.bones[step.bone.index()]));
                let matrix = match step.parent {
                    None => local,
                    Some(slot) => kept[slot % SLOTS] * local,
                };
                kept[step.slot % SLOTS] = matrix;
                write(matrix, step.bone.index(), outputs);
            }
        }
    }
}

#[inline(always)]
fn write<L: Lane>(matrix: Matrix<L>, bone: usize, outputs: &mut [&mut [Affine3A]]) {
    let ([x, y, z], w) = (matrix.axes, matrix.translation);
    let (x, y, z, w) = (column(x), column(y), column(z), column(w));
    for (lane, output) in outputs.iter_mut().enumerate() {
        if let Some(output) = output.get_mut(bone) {
            let [x, y, z, w] = [x[lane], y[lane], z[lane], w[lane]].map(Vec3A::from_vec4);
            *output = Affine3A::from_cols(x, y, z, w);
        }
    }
}

#[inline(always)]
fn column<L: Lane>(vector: V3<L>) -> [Vec4; MAX_WIDTH] {
    let [x, y, z] = vector.to_array();
    L::to_quads([x, y, z, z])
}
