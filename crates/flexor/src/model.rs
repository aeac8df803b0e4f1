//! Model space: each bone's local transform multiplied through its ancestors.

use std::ops::Index;

use glam::{Affine3A, Mat3A, Quat, Vec3, Vec3A};

use crate::wide::{Job, Lane, LaneMatrix, Q, V3};
use crate::{Bone, InstructionSet, PoseRead, Skeleton, Transform};

/// Each bone's matrix in model space, as of the last [`update`](Self::update).
///
/// It is a separate value from the local pose: changing the pose does not change it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ModelPose(Vec<Affine3A>);

impl ModelPose {
    /// The model matrices of a pose. Bones that the pose lacks are taken at rest.
    pub fn new(skeleton: &Skeleton, pose: &(impl PoseRead + ?Sized)) -> Self {
        let mut model = Self::default();
        model.update(skeleton, pose);
        model
    }

    /// The model matrices of the rest pose.
    pub fn rest(skeleton: &Skeleton) -> Self {
        Self::new(skeleton, skeleton.rest())
    }

    /// Computes the matrices again. It allocates only if the skeleton has grown.
    pub fn update(&mut self, skeleton: &Skeleton, pose: &(impl PoseRead + ?Sized)) {
        self.0.resize(skeleton.bone_count(), Affine3A::IDENTITY);
        if let Some(locals) = pose.as_transforms().and_then(|locals| locals.get(..self.0.len())) {
            return write_matrices(skeleton, locals, &mut self.0);
        }
        for &bone in skeleton.order() {
            let index = bone.index();
            let local =
                if index < pose.bone_count() { pose.local(bone) } else { skeleton.rest()[index] };
            self.0[index] = match skeleton.parent(bone) {
                Some(parent) => self.0[parent.index()] * local.to_matrix(),
                None => local.to_matrix(),
            };
        }
    }

    /// Room for this many matrices, for a caller that computes them itself.
    pub(crate) fn resized(&mut self, bone_count: usize) -> &mut [Affine3A] {
        self.0.resize(bone_count, Affine3A::IDENTITY);
        &mut self.0
    }

    /// All the matrices, by bone index.
    pub fn matrices(&self) -> &[Affine3A] {
        &self.0
    }

    /// The bone's origin in model space.
    ///
    /// # Panics
    /// The bone is out of range.
    #[inline]
    pub fn position(&self, bone: Bone) -> Vec3 {
        self[bone].translation.into()
    }

    /// The bone's rotation in model space. In a mirrored bone, X counts as the reversed axis.
    ///
    /// # Panics
    /// The bone is out of range.
    #[inline]
    pub fn rotation(&self, bone: Bone) -> Quat {
        rotation_of(self[bone].matrix3)
    }
}

/// Not generic, so that the kernel is compiled once, in this crate.
fn write_matrices(skeleton: &Skeleton, locals: &[Transform], matrices: &mut [Affine3A]) {
    InstructionSet::best().run(ModelMatricesJob {
        by_depth: skeleton.by_depth(),
        locals,
        matrices,
    });
}

/// Makes one pose's local matrices with bones as lanes, and then multiplies each by its parent's.
struct ModelMatricesJob<'a> {
    /// Breadth first, so that a product seldom waits for the one before.
    by_depth: &'a [[Bone; 2]],
    locals: &'a [Transform],
    matrices: &'a mut [Affine3A],
}

impl Job for ModelMatricesJob<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lane>(self, token: L::Token) {
        let Self { by_depth, locals, matrices } = self;
        match locals.len().checked_sub(L::WIDTH) {
            // The last register overlaps the one before.
            Some(last) => {
                for register in 0..locals.len().div_ceil(L::WIDTH) {
                    let first = last.min(register * L::WIDTH);
                    write_local_matrices::<L>(
                        token,
                        &locals[first..][..L::WIDTH],
                        &mut matrices[first..][..L::WIDTH],
                    );
                }
            }
            None => matrices
                .iter_mut()
                .zip(locals)
                .for_each(|(matrix, local)| *matrix = local.to_matrix()),
        }
        for [bone, parent] in by_depth {
            matrices[bone.index()] =
                L::matrix_product(token, matrices[parent.index()], matrices[bone.index()]);
        }
    }
}

/// [`Transform::to_matrix`] for a register's worth of bones.
#[inline(always)]
fn write_local_matrices<L: Lane>(token: L::Token, locals: &[Transform], matrices: &mut [Affine3A]) {
    let rotation = Q::from_array(L::from_quads(
        token,
        #[inline(always)]
        |lane| locals[lane].rotation.into(),
    ));
    let [x, y, z, _] = L::from_quads(
        token,
        #[inline(always)]
        |lane| locals[lane].scale.extend(0.0),
    );
    let scale = V3::new(x, y, z);
    let [x_axes, y_axes, z_axes] = LaneMatrix::axes_of(rotation, scale);
    let [x_axes, y_axes, z_axes] = [x_axes.by_lane(), y_axes.by_lane(), z_axes.by_lane()];
    for lane in 0..L::WIDTH {
        // The fourth number is padding. With the one that follows in memory, a column is one load.
        let columns = [
            x_axes[lane],
            y_axes[lane],
            z_axes[lane],
            locals[lane].translation.extend(locals[lane].scale.x),
        ];
        let [x, y, z, translation] = columns.map(Vec3A::from_vec4);
        matrices[lane] = Affine3A::from_cols(x, y, z, translation);
    }
}

impl Skeleton {
    /// One bone's matrix in model space, from its ancestors alone. Bones that the pose lacks are
    /// taken at rest.
    pub fn model_matrix(&self, pose: &(impl PoseRead + ?Sized), bone: Bone) -> Affine3A {
        let local = |bone: Bone| match self.rest().get(bone.index()) {
            Some(_) if bone.index() < pose.bone_count() => pose.local(bone).to_matrix(),
            Some(rest) => rest.to_matrix(),
            None => Affine3A::IDENTITY,
        };
        self.ancestors(bone).fold(local(bone), |below, ancestor| local(ancestor) * below)
    }
}

/// The rotation of a matrix that may be scaled, sheared or mirrored.
///
/// It keeps the direction of the matrix's Y axis, and that of its Z axis as nearly as shear allows.
/// X is rebuilt from those two, so it is the axis that a mirror reverses. Where Y and Z do not span
/// a plane, the result is the identity.
#[inline]
pub(crate) fn rotation_of(matrix: Mat3A) -> Quat {
    let y = matrix.y_axis.normalize();
    let x = y.cross(matrix.z_axis).normalize();
    if x.is_finite() {
        Quat::from_mat3a(&Mat3A::from_cols(x, y, x.cross(y))).normalize()
    } else {
        Quat::IDENTITY
    }
}

impl Index<Bone> for ModelPose {
    type Output = Affine3A;

    #[inline]
    fn index(&self, bone: Bone) -> &Affine3A {
        &self.0[bone.index()]
    }
}
