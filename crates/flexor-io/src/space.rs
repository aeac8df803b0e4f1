//! Transforms that the readers share.

use flexor::Affine3A;

/// A node that is scaled to nothing has no inverse.
pub(crate) fn inverse_or_identity(matrix: Affine3A) -> Affine3A {
    Some(matrix.inverse()).filter(Affine3A::is_finite).unwrap_or(Affine3A::IDENTITY)
}
