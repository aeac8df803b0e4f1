//! Varied inputs that are the same in every run.

use glam::{Quat, Vec3};

/// A seeded source of numbers, points and rotations.
#[derive(Clone, Debug)]
pub struct Random(fastrand::Rng);

impl Random {
    /// The same `seed` gives the same values.
    pub fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    /// A number from `low` to `high`.
    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.0.f32()
    }

    /// An index below `count`.
    pub fn below(&mut self, count: usize) -> usize {
        self.0.u64(..count as u64) as usize
    }

    /// A point within `half_side` of the origin along each axis.
    pub fn point(&mut self, half_side: f32) -> Vec3 {
        Vec3::from_array([(); 3].map(|()| self.between(-half_side, half_side)))
    }

    /// A unit vector, with every direction as likely as any other.
    pub fn direction(&mut self) -> Vec3 {
        let height = self.between(-1.0, 1.0);
        let (sin, cos) = self.between(0.0, std::f32::consts::TAU).sin_cos();
        let radius = (1.0 - height * height).sqrt();
        Vec3::new(radius * cos, height, radius * sin)
    }

    /// A turn of at most `largest` radians about any axis.
    pub fn rotation(&mut self, largest: f32) -> Quat {
        Quat::from_axis_angle(self.direction(), self.between(-largest, largest))
    }
}
