//! Linear blend skinning: each vertex is moved by the weighted sum of its joints' matrices.

use glam::{Affine3A, Vec3};

use crate::error::expect_count;
use crate::wide::{Job, Lane, LaneRow};
use crate::{Bone, Error, InstructionSet, ModelPose, Skeleton};

/// The bones that deform a mesh, and the inverse of each one's matrix in the bind pose.
#[derive(Clone, Debug, PartialEq)]
pub struct Skin {
    joints: Vec<Bone>,
    inverse_binds: Vec<Affine3A>,
}

impl Skin {
    /// Builds a skin. Each inverse bind takes a vertex into the space of its joint.
    ///
    /// # Errors
    /// The counts differ, a joint is out of range, or a matrix is not finite.
    pub fn new(
        skeleton: &Skeleton,
        joints: Vec<Bone>,
        inverse_binds: Vec<Affine3A>,
    ) -> Result<Self, Error> {
        expect_count("a skin's inverse binds", joints.len(), inverse_binds.len())?;
        for (&joint, inverse_bind) in joints.iter().zip(&inverse_binds) {
            skeleton.check(joint, "a joint of the skin")?;
            if !inverse_bind.is_finite() {
                return Err(skeleton.invalid(joint, "inverse bind matrix", "is not finite"));
            }
        }
        Ok(Self { joints, inverse_binds })
    }

    /// The bones, in the order that [`Influences`] index them.
    pub fn joints(&self) -> &[Bone] {
        &self.joints
    }

    /// One matrix for each joint.
    pub fn inverse_binds(&self) -> &[Affine3A] {
        &self.inverse_binds
    }

    /// Each joint's skinning matrix: its model matrix times its inverse bind.
    pub fn matrices<'a>(&'a self, model: &'a ModelPose) -> impl Iterator<Item = Affine3A> + 'a {
        self.joints.iter().zip(&self.inverse_binds).map(|(joint, inverse_bind)| {
            model.matrices().get(joint.index()).map_or(Affine3A::IDENTITY, |m| *m * *inverse_bind)
        })
    }
}

/// Which joints of a [`Skin`] move each vertex of a mesh, and by how much.
#[derive(Clone, Debug, PartialEq)]
pub struct Influences {
    per_vertex: usize,
    joints: Vec<u16>,
    weights: Vec<f32>,
    /// The vertices that have no weight, in order.
    unweighted: Vec<usize>,
    /// The highest joint index that any vertex lists.
    last_joint: u16,
}

impl Influences {
    /// Takes `per_vertex` joints and weights for each vertex in turn. Each vertex's weights are
    /// scaled to total 1; a vertex with no weight at all stays at its bind position.
    ///
    /// # Errors
    /// The counts do not fit, or a weight is negative or not finite.
    pub fn new(per_vertex: usize, joints: Vec<u16>, mut weights: Vec<f32>) -> Result<Self, Error> {
        expect_count("skin weights", joints.len(), weights.len())?;
        if per_vertex == 0 || !joints.len().is_multiple_of(per_vertex) {
            let problem = format!("do not divide into vertices of {per_vertex} each");
            return Err(Error::Invalid { what: format!("{} skin weights", joints.len()), problem });
        }
        let mut unweighted = Vec::new();
        for (vertex, weights) in weights.chunks_exact_mut(per_vertex).enumerate() {
            let total: f32 = weights.iter().sum();
            if !total.is_finite() || weights.iter().any(|weight| *weight < 0.0) {
                let what = format!("a skin weight of vertex {vertex}");
                return Err(Error::Invalid { what, problem: "is negative or not finite".into() });
            }
            if total > 0.0 {
                weights.iter_mut().for_each(|weight| *weight /= total);
            } else {
                unweighted.push(vertex);
            }
        }
        let last_joint = joints.iter().copied().max().unwrap_or(0);
        Ok(Self { per_vertex, joints, weights, unweighted, last_joint })
    }

    /// How many joints each vertex lists.
    pub fn per_vertex(&self) -> usize {
        self.per_vertex
    }

    /// For each vertex, its indices into [`Skin::joints`] and their weights.
    pub fn vertices(&self) -> impl ExactSizeIterator<Item = (&[u16], &[f32])> {
        self.joints.chunks_exact(self.per_vertex).zip(self.weights.chunks_exact(self.per_vertex))
    }

    /// Transforms the bind-pose `positions` into `posed`, by the matrices that
    /// [`Skin::matrices`] gives. It stops at the end of the shorter list.
    pub fn skin_positions(&self, matrices: &[Affine3A], positions: &[Vec3], posed: &mut [Vec3]) {
        let count = positions.len().min(posed.len());
        // With both cut to one length, the loop needs no bounds checks.
        let positions = &positions[..count];
        let posed = &mut posed[..count];
        self.skin(matrices, count, |vertex, matrix| {
            posed[vertex] = matrix.transform_point3(positions[vertex])
        });
    }

    /// As [`skin_positions`](Self::skin_positions), for positions and normals together. Normals are
    /// not renormalised.
    pub fn skin_vertices(
        &self,
        matrices: &[Affine3A],
        (positions, normals): (&[Vec3], &[Vec3]),
        (posed_positions, posed_normals): (&mut [Vec3], &mut [Vec3]),
    ) {
        let count =
            positions.len().min(normals.len()).min(posed_positions.len()).min(posed_normals.len());
        let positions = &positions[..count];
        let normals = &normals[..count];
        let posed_positions = &mut posed_positions[..count];
        let posed_normals = &mut posed_normals[..count];
        self.skin(
            matrices,
            count,
            #[inline(always)]
            move |vertex, matrix| {
                posed_positions[vertex] = matrix.transform_point3(positions[vertex]);
                posed_normals[vertex] = matrix.transform_vector3(normals[vertex]);
            },
        );
    }

    /// Calls `apply` with the matrix of each of the first `count` vertices.
    fn skin(&self, matrices: &[Affine3A], count: usize, apply: impl FnMut(usize, Affine3A)) {
        InstructionSet::best().run(SkinningJob { influences: self, matrices, count, apply });
    }
}

struct SkinningJob<'a, F> {
    influences: &'a Influences,
    matrices: &'a [Affine3A],
    count: usize,
    apply: F,
}

impl<F: FnMut(usize, Affine3A)> Job for SkinningJob<'_, F> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lane>(self, token: L::Token) {
        let Self { influences, matrices, count, mut apply } = self;
        // A joint that has no matrix stays still.
        let matrix_floats = |joint: usize| -> &[f32; 16] {
            bytemuck::cast_ref(matrices.get(joint).unwrap_or(&Affine3A::IDENTITY))
        };
        if influences.per_vertex == 4
            && let Ok(last_joint) = u8::try_from(influences.last_joint)
        {
            // The fast path: four weights for each vertex, and at most 256 joints. Copied into this
            // table, each matrix is one aligned cache line, and an index that is masked to a byte
            // needs no bounds check.
            let mut table = [LaneRow::default(); 256];
            for (joint, row) in table[..=usize::from(last_joint)].iter_mut().enumerate() {
                row.0 = *matrix_floats(joint);
            }
            let (joints, _) = influences.joints.as_chunks::<4>();
            let (weights, _) = influences.weights.as_chunks::<4>();
            for (vertex, (joints, weights)) in (0..count).zip(joints.iter().zip(weights)) {
                let matrix =
                    weighted_sum::<L>(token, joints, weights, |joint| &table[joint & 255].0);
                apply(vertex, matrix);
            }
        } else {
            for (vertex, (joints, weights)) in (0..count).zip(influences.vertices()) {
                apply(vertex, weighted_sum::<L>(token, joints, weights, matrix_floats));
            }
        }
        // A vertex with no weight has just been given a matrix of zeros.
        for &vertex in influences.unweighted.iter().take_while(|&&vertex| vertex < count) {
            apply(vertex, Affine3A::IDENTITY);
        }
    }
}

/// One vertex's skinning matrix. Here the SIMD lanes are the sixteen floats of an [`Affine3A`].
#[inline(always)]
fn weighted_sum<'a, L: Lane>(
    token: L::Token,
    joints: &[u16],
    weights: &[f32],
    matrix: impl Fn(usize) -> &'a [f32; 16],
) -> Affine3A {
    let mut sum = LaneRow::default();
    for (index, (&joint, &weight)) in joints.iter().zip(weights).enumerate() {
        let numbers = matrix(usize::from(joint));
        for (sum, numbers) in sum.0.chunks_exact_mut(L::WIDTH).zip(numbers.chunks_exact(L::WIDTH)) {
            let term = L::load(token, numbers) * weight;
            let total = if index == 0 { term } else { L::load(token, sum) + term };
            total.store(sum);
        }
    }
    bytemuck::cast(sum.0)
}
