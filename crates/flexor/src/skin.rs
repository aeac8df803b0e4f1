use glam::{Affine3A, Mat3A, Vec3, Vec3A};

use crate::skeleton::expect_count;
use crate::{Bone, Error, ModelPose, Skeleton};

/// The bones that deform a mesh, and where each stood when the mesh was bound.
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
}

impl Influences {
    /// Takes `per_vertex` joints and weights for each vertex in turn. Each vertex's weights are
    /// scaled to total 1; a vertex with no weight at all stays where it was bound.
    ///
    /// # Errors
    /// The counts do not fit, or a weight is negative or not finite.
    pub fn new(per_vertex: usize, joints: Vec<u16>, mut weights: Vec<f32>) -> Result<Self, Error> {
        expect_count("skin weights", joints.len(), weights.len())?;
        if per_vertex == 0 || !joints.len().is_multiple_of(per_vertex) {
            let problem = format!("do not divide into vertices of {per_vertex} each");
            return Err(Error::Invalid { what: format!("{} skin weights", joints.len()), problem });
        }
        for (vertex, weights) in weights.chunks_exact_mut(per_vertex).enumerate() {
            let total: f32 = weights.iter().sum();
            if !total.is_finite() || weights.iter().any(|weight| *weight < 0.0) {
                let what = format!("a skin weight of vertex {vertex}");
                return Err(Error::Invalid { what, problem: "is negative or not finite".into() });
            }
            if total > 0.0 {
                weights.iter_mut().for_each(|weight| *weight /= total);
            }
        }
        Ok(Self { per_vertex, joints, weights })
    }

    /// How many joints each vertex lists.
    pub fn per_vertex(&self) -> usize {
        self.per_vertex
    }

    /// For each vertex, its indices into [`Skin::joints`] and their weights.
    pub fn vertices(&self) -> impl ExactSizeIterator<Item = (&[u16], &[f32])> {
        self.joints.chunks_exact(self.per_vertex).zip(self.weights.chunks_exact(self.per_vertex))
    }

    /// Moves bound positions by the skinning matrices, into `posed`.
    pub fn skin_positions(&self, matrices: &[Affine3A], bound: &[Vec3], posed: &mut [Vec3]) {
        for ((matrix, bound), posed) in self.blended(matrices).zip(bound).zip(posed) {
            *posed = matrix.transform_point3(*bound);
        }
    }

    /// Moves bound positions and normals together. Normals are not brought back to length 1.
    pub fn skin_vertices(
        &self,
        matrices: &[Affine3A],
        (positions, normals): (&[Vec3], &[Vec3]),
        (posed_positions, posed_normals): (&mut [Vec3], &mut [Vec3]),
    ) {
        let bound = positions.iter().zip(normals);
        let posed = posed_positions.iter_mut().zip(posed_normals);
        for ((matrix, bound), posed) in self.blended(matrices).zip(bound).zip(posed) {
            *posed.0 = matrix.transform_point3(*bound.0);
            *posed.1 = matrix.transform_vector3(*bound.1);
        }
    }

    fn blended<'a>(&'a self, matrices: &'a [Affine3A]) -> impl Iterator<Item = Affine3A> + 'a {
        self.vertices().map(|(joints, weights)| {
            let mut sum = Affine3A { matrix3: Mat3A::ZERO, translation: Vec3A::ZERO };
            let mut total = 0.0;
            for (&joint, &weight) in joints.iter().zip(weights) {
                let matrix = matrices.get(usize::from(joint)).unwrap_or(&Affine3A::IDENTITY);
                sum.matrix3 += matrix.matrix3 * weight;
                sum.translation += matrix.translation * weight;
                total += weight;
            }
            if total > 0.0 { sum } else { Affine3A::IDENTITY }
        })
    }
}
