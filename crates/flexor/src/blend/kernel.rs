//! The arithmetic of blends and additive layers for one bone, at any number of lanes.

use crate::wide::{Lane, LaneTransform, Q, V3};

/// The ways to combine a pose with another.
#[derive(Clone, Copy, Debug)]
pub(crate) enum BlendKind {
    /// Interpolates toward the other pose.
    Blend,
    /// Takes the difference from the other pose, for use as an additive layer.
    Difference,
    /// Applies the other pose as an additive layer.
    Layer,
}

impl BlendKind {
    /// One bone's result for a weight from 0 to 1, and the lanes in which it is to replace `own`.
    #[inline(always)]
    pub(crate) fn apply<L: Lane>(
        self,
        own: LaneTransform<L>,
        other: LaneTransform<L>,
        weight: L,
    ) -> (LaneTransform<L>, L::Mask) {
        let local = match self {
            Self::Blend => own.blend(other, weight),
            Self::Difference => own.difference(other),
            Self::Layer => own.with_layer(other, weight),
        };
        (local, weight.above(0.0) & local.is_usable())
    }
}

impl<L: Lane> LaneTransform<L> {
    #[inline(always)]
    pub(crate) fn blend(self, other: Self, weight: L) -> Self {
        Self {
            translation: blend_vectors(self.translation, other.translation, weight),
            rotation: blend_rotations(self.rotation, other.rotation, weight),
            scale: blend_vectors(self.scale, other.scale, weight),
        }
    }

    /// The same result as [`blend`](Self::blend), for a weight that is known to be below 1.
    #[inline(always)]
    pub(crate) fn blend_partly(self, other: Self, weight: L) -> Self {
        Self {
            translation: self.translation.lerp(other.translation, weight),
            rotation: nlerp(self.rotation, other.rotation, weight),
            scale: self.scale.lerp(other.scale, weight),
        }
    }

    /// The layer that takes `reference` to this transform. Its scale is the ratio of the two, or 1
    /// on an axis where the reference's is 0.
    #[inline(always)]
    pub(crate) fn difference(self, reference: Self) -> Self {
        let [x, y, z] = self.scale.to_array();
        let [reference_x, reference_y, reference_z] = reference.scale.to_array();
        Self {
            translation: self.translation - reference.translation,
            rotation: (reference.rotation.inverse() * self.rotation).normalize(),
            scale: V3::new(ratio(x, reference_x), ratio(y, reference_y), ratio(z, reference_z)),
        }
    }

    /// Applies a fraction of a [`difference`](Self::difference). Its rotation multiplies on the right,
    /// so it acts about the bone's own axes.
    #[inline(always)]
    pub(crate) fn with_layer(self, difference: Self, weight: L) -> Self {
        let one = weight.constant(1.0);
        let weighted_rotation =
            blend_rotations(Q::identity(weight.token()), difference.rotation, weight);
        Self {
            translation: self.translation + difference.translation * weight,
            rotation: self.rotation * weighted_rotation,
            scale: self.scale.times(V3::new(one, one, one).lerp(difference.scale, weight)),
        }
    }
}

#[inline(always)]
fn ratio<L: Lane>(scale: L, reference: L) -> L {
    L::select(reference.abs().above(0.0), scale / reference, scale.constant(1.0))
}

/// At a weight of 1 this and [`blend_rotations`] return exactly `to`, with no rounding.
#[inline(always)]
pub(crate) fn blend_vectors<L: Lane>(from: V3<L>, to: V3<L>, weight: L) -> V3<L> {
    V3::select(weight.below(1.0), from.lerp(to, weight), to)
}

#[inline(always)]
pub(crate) fn blend_rotations<L: Lane>(from: Q<L>, to: Q<L>, weight: L) -> Q<L> {
    Q::select(weight.below(1.0), nlerp(from, to, weight), to)
}

/// A normalised linear interpolation. Where the quaternions point apart, `to` is negated so that it
/// goes the short way round.
#[inline(always)]
pub(crate) fn nlerp<L: Lane>(from: Q<L>, to: Q<L>, weight: L) -> Q<L> {
    let from_weight = weight.one_minus();
    let to_weight = L::select(from.dot(to).below(0.0), -weight, weight);
    (from.scaled(from_weight) + to.scaled(to_weight)).normalize()
}
