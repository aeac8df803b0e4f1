use crate::Transform;
use crate::wide::{Lane, Q, V3};

/// A [`Transform`] in each lane.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Local<L> {
    pub(crate) translation: V3<L>,
    pub(crate) rotation: Q<L>,
    pub(crate) scale: V3<L>,
}

impl<L: Lane> Local<L> {
    #[inline(always)]
    pub(crate) fn blend(self, other: Self, weight: L) -> Self {
        let partly = weight.below(1.0);
        let translation = self.translation.lerp(other.translation, weight);
        let rotation = blend_rotations(self.rotation, other.rotation, weight);
        Self {
            translation: V3::select(partly, translation, other.translation),
            rotation: Q::select(partly, rotation, other.rotation),
            scale: V3::select(partly, self.scale.lerp(other.scale, weight), other.scale),
        }
    }

    /// An axis that the reference scales to nothing has a ratio of 1.
    #[inline(always)]
    pub(crate) fn difference(self, reference: Self) -> Self {
        let (own, base) = (self.scale.to_array(), reference.scale.to_array());
        Self {
            translation: self.translation - reference.translation,
            rotation: (reference.rotation.inverse() * self.rotation).normalize(),
            scale: V3::new(ratio(own[0], base[0]), ratio(own[1], base[1]), ratio(own[2], base[2])),
        }
    }

    #[inline(always)]
    pub(crate) fn with_layer(self, difference: Self, weight: L) -> Self {
        let one = weight.constant(1.0);
        let turn = blend_rotations(Q::identity(weight.token()), difference.rotation, weight);
        let own = self.scale.to_array();
        let factor = V3::new(one, one, one).lerp(difference.scale, weight).to_array();
        Self {
            translation: self.translation + difference.translation * weight,
            rotation: self.rotation * turn,
            scale: V3::new(own[0] * factor[0], own[1] * factor[1], own[2] * factor[2]),
        }
    }
}

#[inline(always)]
fn ratio<L: Lane>(own: L, base: L) -> L {
    L::select(base.abs().above(0.0), own / base, own.constant(1.0))
}

#[inline(always)]
fn blend_rotations<L: Lane>(from: Q<L>, to: Q<L>, weight: L) -> Q<L> {
    let (keep, take) = (weight.one_minus(), L::select(from.dot(to).below(0.0), -weight, weight));
    Q::new(from.vector() * keep + to.vector() * take, from.w() * keep + to.w() * take).normalize()
}

impl From<Transform> for Local<f32> {
    #[inline(always)]
    fn from(Transform { translation, rotation, scale }: Transform) -> Self {
        Self { translation: translation.into(), rotation: rotation.into(), scale: scale.into() }
    }
}

impl From<Local<f32>> for Transform {
    #[inline(always)]
    fn from(Local { translation, rotation, scale }: Local<f32>) -> Self {
        Self { translation: translation.into(), rotation: rotation.into(), scale: scale.into() }
    }
}
