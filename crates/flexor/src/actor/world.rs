//! Between an actor's model space and the world.

use glam::{Quat, Vec3};

use crate::even_scale::{EVEN_FOR_PHYSICS, is_even};
use crate::ik::{Hit, Probe};
use crate::transform::unit_rotation;
use crate::{Refused, Transform};

/// A point of the world has no coordinate beyond this.
const MAX_COORDINATE: f32 = 1e12;

/// The program's ray cast, in the world.
pub(super) type Ground<'a> = dyn FnMut(Probe) -> Option<Hit> + 'a;

pub(super) fn is_usable_point(point: Vec3) -> bool {
    point.abs().cmplt(Vec3::splat(MAX_COORDINATE)).all()
}

/// Takes model space to the world: an even scale, a rotation, and then a translation.
#[derive(Clone, Copy, Debug)]
pub(super) struct Placement {
    pub(super) translation: Vec3,
    pub(super) rotation: Quat,
    pub(super) scale: f32,
}

impl Placement {
    pub(super) const IDENTITY: Self =
        Self { translation: Vec3::ZERO, rotation: Quat::IDENTITY, scale: 1.0 };

    pub(super) fn new(transform: Transform) -> Result<Self, Refused> {
        let rotation = unit_rotation(transform.rotation).ok_or(Refused::BadNumber)?;
        let is_in_range = |scale: &f32| (1e-6..=1e6).contains(scale);
        Refused::BadNumber.unless(transform.scale.to_array().iter().all(is_in_range))?;
        Refused::BadNumber.unless(is_even(transform.scale, EVEN_FOR_PHYSICS))?;
        Refused::BadNumber.unless(is_usable_point(transform.translation))?;
        Ok(Self { translation: transform.translation, rotation, scale: transform.scale.y })
    }

    pub(super) fn to_transform(self) -> Transform {
        let Self { translation, rotation, scale } = self;
        Transform { translation, rotation, scale: Vec3::splat(scale) }
    }

    pub(super) fn world_point(self, model_point: Vec3) -> Vec3 {
        self.translation + self.rotation * (model_point * self.scale)
    }

    pub(super) fn model_point(self, world_point: Vec3) -> Vec3 {
        self.model_direction(world_point - self.translation) / self.scale
    }

    pub(super) fn model_direction(self, world_direction: Vec3) -> Vec3 {
        self.rotation.inverse() * world_direction
    }

    /// The placement after a rigid move in its own model space. One that would take it out of the
    /// world is not made.
    pub(super) fn moved(self, by: Transform) -> Self {
        let translation = self.world_point(by.translation);
        if by == Transform::IDENTITY || !is_usable_point(translation) {
            return self;
        }
        Self { translation, rotation: (self.rotation * by.rotation).normalize(), ..self }
    }

    /// Casts a ray of model space in the world, and gives the hit in model space.
    pub(super) fn cast(
        self,
        probe: Probe,
        ground: impl FnOnce(Probe) -> Option<Hit>,
    ) -> Option<Hit> {
        let hit = ground(Probe {
            origin: self.world_point(probe.origin),
            direction: self.rotation * probe.direction,
            length: probe.length * self.scale,
            ..probe
        })?;
        Some(Hit::new(self.model_point(hit.point), self.model_direction(hit.normal)))
    }

    /// How far the ground is above a point along `up`, if it is within `range` either way. All are in
    /// model space.
    pub(super) fn ground_above(
        self,
        point: Vec3,
        up: Vec3,
        range: f32,
        ground: &mut Ground<'_>,
    ) -> Option<f32> {
        let origin = point + up * range;
        let hit =
            self.cast(Probe { index: 0, origin, direction: -up, length: 2.0 * range }, ground)?;
        Some((hit.point - point).dot(up)).filter(|height| height.abs() <= range)
    }
}
