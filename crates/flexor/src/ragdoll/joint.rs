//! The joints between a ragdoll's bodies, and their motors.

use glam::Vec3;

use crate::checks::BoneChecks;
use crate::ik::Limits;
use crate::{Bone, Error};

/// Holds one body to another at a point.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RagdollJoint {
    /// The bone of the parent body.
    pub parent: Bone,
    /// The bone of the child body. It need not be below `parent` in the skeleton.
    pub child: Bone,
    /// The point, in model space at rest. The default is the child's bone.
    pub pivot: Option<Vec3>,
    /// How far the child may rotate.
    pub limits: Limits,
    /// The motor that rotates it toward a pose in a powered ragdoll.
    pub drive: Option<Drive>,
    /// Whether the two bodies hit each other. By default they do not.
    pub collides: bool,
}

impl RagdollJoint {
    /// A joint at the child's bone.
    pub fn new(parent: impl Into<Bone>, child: impl Into<Bone>, limits: Limits) -> Self {
        Self {
            parent: parent.into(),
            child: child.into(),
            pivot: None,
            limits,
            drive: None,
            collides: false,
        }
    }

    /// The same joint with a [`pivot`](Self::pivot).
    #[must_use]
    pub fn with_pivot(self, pivot: impl Into<Vec3>) -> Self {
        Self { pivot: Some(pivot.into()), ..self }
    }

    /// The same joint with a [`drive`](Self::drive).
    #[must_use]
    pub fn with_drive(self, drive: Drive) -> Self {
        Self { drive: Some(drive), ..self }
    }

    /// The same joint with another [`collides`](Self::collides).
    #[must_use]
    pub fn with_collides(self, collides: bool) -> Self {
        Self { collides, ..self }
    }

    pub(super) fn check(&self, checks: &BoneChecks<'_>) -> Result<(), Error> {
        checks.finite("joint pivot", self.pivot.is_none_or(Vec3::is_finite))?;
        let Some(drive) = self.drive else { return Ok(()) };
        checks.not_negative("drive stiffness", drive.stiffness)?;
        checks.not_negative("drive damping", drive.damping)?;
        checks.not_negative("drive's greatest torque", drive.max_torque.unwrap_or(0.0))
    }
}

/// A damped spring that rotates a joint toward a target. Torques are in kilograms, model units and
/// seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Drive {
    /// The torque for each radian that the joint is from its target.
    pub stiffness: f32,
    /// The torque against each radian a second of the joint's speed.
    pub damping: f32,
    /// The most that it can exert. By default there is no bound.
    pub max_torque: Option<f32>,
    /// What `stiffness` and `damping` give.
    pub mode: DriveMode,
}

impl Drive {
    /// A drive that gives a torque.
    pub fn new(stiffness: f32, damping: f32) -> Self {
        Self { stiffness, damping, max_torque: None, mode: DriveMode::Torque }
    }

    /// The same drive with a [`max_torque`](Self::max_torque).
    #[must_use]
    pub fn with_max_torque(self, max_torque: f32) -> Self {
        Self { max_torque: Some(max_torque), ..self }
    }

    /// The same drive with another [`mode`](Self::mode).
    #[must_use]
    pub fn with_mode(self, mode: DriveMode) -> Self {
        Self { mode, ..self }
    }

    /// The drive for bodies whose inertia is this many times greater.
    #[must_use]
    pub fn scaled(self, inertia: f32) -> Self {
        let gain = if self.mode == DriveMode::Torque { inertia } else { 1.0 };
        Self {
            stiffness: self.stiffness * gain,
            damping: self.damping * gain,
            max_torque: self.max_torque.map(|torque| torque * inertia),
            ..self
        }
    }
}

/// What a [`Drive`]'s spring gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum DriveMode {
    /// A torque.
    #[default]
    Torque,
    /// An angular acceleration, whatever the bodies weigh.
    Acceleration,
}
