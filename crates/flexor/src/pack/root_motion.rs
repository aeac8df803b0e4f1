//! How a clip carries its character through the world.

use glam::{Quat, Vec3};

use crate::{Curve, Error, Interpolation, Transform};

/// Where a clip has taken its character at each time, in the model space that it started in.
///
/// The clip as it was animated is [`at`](Self::at) times its packed pose, which stays in place. The
/// default goes nowhere.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RootMotion {
    pub(super) translation: Option<Curve<Vec3>>,
    pub(super) rotation: Option<Curve<Quat>>,
}

impl RootMotion {
    /// A character that is rotated about its model's origin, and then translated.
    pub fn new(translation: Curve<Vec3>, rotation: Curve<Quat>) -> Self {
        Self { translation: Some(translation), rotation: Some(rotation) }
    }

    /// A straight line at one velocity, in model units a second.
    ///
    /// # Errors
    /// A number is not finite, or `seconds` is negative.
    pub fn steady(velocity: impl Into<Vec3>, seconds: f32) -> Result<Self, Error> {
        let ends = vec![Vec3::ZERO, velocity.into() * seconds];
        let translation = Curve::new(Interpolation::Linear, [0.0, seconds], ends)?;
        Ok(Self { translation: Some(translation), rotation: None })
    }

    /// Whether it is the default, which goes nowhere.
    pub fn is_none(&self) -> bool {
        self.translation.is_none() && self.rotation.is_none()
    }

    /// The placement at a time in seconds. It has no scale, and holds its first and last values.
    pub fn at(&self, time: f32) -> Transform {
        let translation = self.translation.as_ref().map_or(Vec3::ZERO, |curve| curve.sample(time));
        let rotation = self.rotation.as_ref().map_or(Quat::IDENTITY, |curve| curve.sample(time));
        Transform::at(translation).with_rotation(rotation)
    }

    /// The move from the time `from` to the time `to`, which is `laps` laps of `seconds` later.
    ///
    /// With `M` for [`at`](Self::at), one lap is `L = M(seconds) M(0)⁻¹`, and the move is
    /// `M(from)⁻¹ Lⁿ M(to)`.
    pub(super) fn between(&self, from: f32, to: f32, laps: i32, seconds: f32) -> Transform {
        let mut moved = self.at(to);
        if laps != 0 {
            let lap = compose(self.at(seconds), inverse(self.at(0.0)));
            let lap = if laps < 0 { inverse(lap) } else { lap };
            moved = compose(power(lap, laps.unsigned_abs()), moved);
        }
        let moved = compose(inverse(self.at(from)), moved);
        if moved.is_finite() { moved } else { Transform::IDENTITY }
    }
}

/// `outer * inner`, for transforms with no scale.
fn compose(outer: Transform, inner: Transform) -> Transform {
    Transform::at(outer.translation + outer.rotation * inner.translation)
        .with_rotation((outer.rotation * inner.rotation).normalize())
}

fn inverse(rigid: Transform) -> Transform {
    let rotation = rigid.rotation.conjugate();
    Transform::at(rotation * -rigid.translation).with_rotation(rotation)
}

/// By repeated squaring.
fn power(mut rigid: Transform, mut exponent: u32) -> Transform {
    let mut product = Transform::IDENTITY;
    while exponent > 0 {
        if exponent % 2 == 1 {
            product = compose(product, rigid);
        }
        rigid = compose(rigid, rigid);
        exponent /= 2;
    }
    product
}
