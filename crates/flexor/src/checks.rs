//! Validation of the settings that a description gives for a bone.

use glam::Vec3;

use crate::{Bone, Error, Skeleton};

/// Checks on the values that belong to one bone. Each error names the bone, and the `field` at fault.
pub(crate) struct BoneChecks<'a> {
    name: &'a str,
}

impl<'a> BoneChecks<'a> {
    /// `what` says where the bone was given, in case it is out of range.
    pub(crate) fn new(skeleton: &'a Skeleton, bone: Bone, what: &str) -> Result<Self, Error> {
        Ok(Self { name: skeleton.name(skeleton.check(bone, what)?) })
    }

    pub(crate) fn invalid(&self, field: &'static str, problem: impl Into<String>) -> Error {
        Error::invalid_bone(self.name, field, problem)
    }

    pub(crate) fn finite(&self, field: &'static str, is_finite: bool) -> Result<(), Error> {
        if is_finite { Ok(()) } else { Err(self.invalid(field, "is not finite")) }
    }

    pub(crate) fn not_negative(&self, field: &'static str, value: f32) -> Result<(), Error> {
        self.finite(field, value.is_finite())?;
        if value < 0.0 {
            Err(self.invalid(field, format!("is negative ({value})")))
        } else {
            Ok(())
        }
    }

    /// Requires a vector that can be normalised.
    pub(crate) fn direction(&self, field: &'static str, value: Vec3) -> Result<(), Error> {
        self.finite(field, value.is_finite())?;
        value.try_normalize().map(drop).ok_or_else(|| self.invalid(field, "has length 0"))
    }
}
