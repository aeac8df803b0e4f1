//! Spring chains and their settings as plain data, and the checks on them.

use glam::Vec3;

use super::collider::Collider;
use crate::checks::BoneChecks;
use crate::{Bone, Error, Skeleton};

/// Chains and colliders as plain data, for [`Springs::new`](super::Springs::new).
///
/// Radii and forces are in model units with the character at rest. They grow and shrink with any
/// scale that the pose or the placement adds.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SpringDescription {
    /// What swings. A chain may hang from another, but no bone swings in two.
    pub chains: Vec<SpringChain>,
    /// What the chains can hit.
    pub colliders: Vec<Collider>,
    /// Lists of indices into `colliders`.
    pub collider_groups: Vec<Vec<usize>>,
    /// The steps a second that the settings were tuned at, and so run at. The default is 60.
    pub reference_rate: f32,
    /// The most steps that one frame takes. Of a longer frame, only the end is simulated. The
    /// default is 16.
    pub max_steps: u32,
}

impl Default for SpringDescription {
    fn default() -> Self {
        Self {
            chains: Vec::new(),
            colliders: Vec::new(),
            collider_groups: Vec::new(),
            reference_rate: 60.0,
            max_steps: 16,
        }
    }
}

impl SpringDescription {
    /// The same with one more chain.
    #[must_use]
    pub fn with_chain(mut self, chain: SpringChain) -> Self {
        self.chains.push(chain);
        self
    }

    /// The same with these colliders as one more group. Groups are numbered from 0, in the order
    /// that they are added.
    #[must_use]
    pub fn with_collider_group(mut self, colliders: impl IntoIterator<Item = Collider>) -> Self {
        self.add_collider_group(colliders);
        self
    }

    /// The same with another [`reference_rate`](Self::reference_rate).
    #[must_use]
    pub fn with_reference_rate(self, steps_per_second: f32) -> Self {
        Self { reference_rate: steps_per_second, ..self }
    }

    /// The same with another [`max_steps`](Self::max_steps).
    #[must_use]
    pub fn with_max_steps(self, max_steps: u32) -> Self {
        Self { max_steps, ..self }
    }

    /// Adds colliders as a new group, and returns its index for [`SpringChain::with_collider_groups`].
    pub fn add_collider_group(&mut self, colliders: impl IntoIterator<Item = Collider>) -> usize {
        let first = self.colliders.len();
        self.colliders.extend(colliders);
        self.collider_groups.push((first..self.colliders.len()).collect());
        self.collider_groups.len() - 1
    }

    /// Whether no bone swings.
    pub fn is_empty(&self) -> bool {
        self.chains.iter().all(|chain| chain.swinging().is_empty())
    }

    pub(super) fn check(&self, skeleton: &Skeleton) -> Result<(), Error> {
        let invalid = |what: String, problem: String| Err(Error::Invalid { what, problem });
        if !(self.reference_rate.is_finite() && self.reference_rate >= 1.0) {
            let problem = format!("is {}, but must be at least 1", self.reference_rate);
            return invalid("the springs' reference rate".into(), problem);
        }
        if self.max_steps == 0 {
            return invalid("the springs' `max_steps`".into(), "is 0".into());
        }
        self.colliders.iter().try_for_each(|collider| collider.check(skeleton))?;
        let count = self.colliders.len();
        for (group, members) in self.collider_groups.iter().enumerate() {
            if let Some(index) = members.iter().find(|&&index| index >= count) {
                let problem = format!("lists collider {index}, but there are {count}");
                return invalid(format!("collider group {group}"), problem);
            }
        }
        self.chains.iter().try_for_each(|chain| chain.check(skeleton, self.collider_groups.len()))
    }
}

/// A strand of bones, each of which swings to point at the next.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct SpringChain {
    /// What a file calls it. It may be empty.
    pub name: String,
    /// From the body outward. Bones between two joints do not swing. The last joint only marks the
    /// end, unless there is a `tip`.
    pub joints: Vec<SpringJoint>,
    /// A point in the last joint's space, for it to swing as if a bone were there.
    pub tip: Option<Vec3>,
    /// A bone whose motion does not disturb the chain. Gravity and wind stay in world space.
    pub center: Option<Bone>,
    /// Indices into [`SpringDescription::collider_groups`].
    pub collider_groups: Vec<usize>,
}

impl SpringChain {
    /// A chain whose joints all have the same settings.
    pub fn new(bones: impl IntoIterator<Item = impl Into<Bone>>, settings: JointSettings) -> Self {
        let joints = bones.into_iter().map(|bone| SpringJoint::new(bone, settings)).collect();
        Self { joints, ..Self::default() }
    }

    /// The same chain under a name.
    #[must_use]
    pub fn with_name(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// The same chain with one more joint at its end, which may have settings of its own.
    #[must_use]
    pub fn with_joint(mut self, joint: SpringJoint) -> Self {
        self.joints.push(joint);
        self
    }

    /// The same chain with a [`tip`](Self::tip).
    #[must_use]
    pub fn with_tip(self, tip: impl Into<Vec3>) -> Self {
        Self { tip: Some(tip.into()), ..self }
    }

    /// The same chain with a [`center`](Self::center).
    #[must_use]
    pub fn with_center(self, center: impl Into<Bone>) -> Self {
        Self { center: Some(center.into()), ..self }
    }

    /// The same chain, hitting these groups of colliders.
    #[must_use]
    pub fn with_collider_groups(self, groups: impl IntoIterator<Item = usize>) -> Self {
        Self { collider_groups: groups.into_iter().collect(), ..self }
    }

    /// The joints that swing: all of them if there is a tip, and otherwise all but the last.
    pub fn swinging(&self) -> &[SpringJoint] {
        let end_markers = usize::from(self.tip.is_none());
        &self.joints[..self.joints.len().saturating_sub(end_markers)]
    }

    fn check(&self, skeleton: &Skeleton, group_count: usize) -> Result<(), Error> {
        for (index, joint) in self.joints.iter().enumerate() {
            joint.settings.check(&BoneChecks::new(skeleton, joint.bone, "a spring joint")?)?;
            let Some(above) = index.checked_sub(1).map(|above| self.joints[above].bone) else {
                continue;
            };
            if !skeleton.is_below(joint.bone, above) {
                let repeated = self.joints[..index].iter().any(|other| other.bone == joint.bone);
                return Err(if repeated {
                    skeleton.invalid(
                        joint.bone,
                        "spring chain",
                        "comes back to it, which is a cycle",
                    )
                } else {
                    skeleton.not_a_chain(joint.bone, above)
                });
            }
        }
        let Some(first) = self.joints.first() else { return Ok(()) };
        let checks = BoneChecks::new(skeleton, first.bone, "a spring joint")?;
        checks.finite("spring chain's tip", self.tip.is_none_or(Vec3::is_finite))?;
        if let Some(center) = self.center {
            let what = format!("the centre of the chain at `{}`", skeleton.name(first.bone));
            skeleton.check(center, &what)?;
        }
        match self.collider_groups.iter().find(|&&group| group >= group_count) {
            Some(group) => Err(checks.invalid(
                "spring chain",
                format!("lists collider group {group}, but there are {group_count}"),
            )),
            None => Ok(()),
        }
    }
}

/// One bone of a [`SpringChain`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SpringJoint {
    /// The bone that swings.
    pub bone: Bone,
    /// How it swings.
    pub settings: JointSettings,
}

impl SpringJoint {
    /// A joint on a bone.
    pub fn new(bone: impl Into<Bone>, settings: JointSettings) -> Self {
        Self { bone: bone.into(), settings }
    }
}

/// How one joint swings, with the meanings and defaults of `VRMC_springBone`.
///
/// A force of 1 moves a tail by 1 / `reference_rate` units in each step.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct JointSettings {
    /// The force toward the direction that the pose gives the bone. The default is 1.
    pub stiffness: f32,
    /// The part of its speed that the tail loses in each step, from 0 to 1. The default is 0.5.
    pub drag: f32,
    /// A steady force in world space. The default is none.
    pub gravity: Vec3,
    /// The tail's radius against colliders. The default is 0.
    pub hit_radius: f32,
    /// How far it may swing from the pose, or from `limit_center`, in radians. It prevails over
    /// colliders. With a `hinge`, it is the angle about that.
    pub max_angle: Option<f32>,
    /// The axis that it swings about, in the bone's own space.
    pub hinge: Option<Vec3>,
    /// How far it may lean out of the plane of its `hinge`, in radians. The default is 0.
    pub max_lean: f32,
    /// The middle of its range, as a direction in the bone's own space. The default is along the bone.
    pub limit_center: Option<Vec3>,
}

impl Default for JointSettings {
    fn default() -> Self {
        Self {
            stiffness: 1.0,
            drag: 0.5,
            gravity: Vec3::ZERO,
            hit_radius: 0.0,
            max_angle: None,
            hinge: None,
            max_lean: 0.0,
            limit_center: None,
        }
    }
}

impl JointSettings {
    /// The same with another [`stiffness`](Self::stiffness).
    #[must_use]
    pub fn with_stiffness(self, stiffness: f32) -> Self {
        Self { stiffness, ..self }
    }

    /// The same with another [`drag`](Self::drag).
    #[must_use]
    pub fn with_drag(self, drag: f32) -> Self {
        Self { drag, ..self }
    }

    /// The same with another [`gravity`](Self::gravity).
    #[must_use]
    pub fn with_gravity(self, gravity: impl Into<Vec3>) -> Self {
        Self { gravity: gravity.into(), ..self }
    }

    /// The same with another [`hit_radius`](Self::hit_radius).
    #[must_use]
    pub fn with_hit_radius(self, hit_radius: f32) -> Self {
        Self { hit_radius, ..self }
    }

    /// The same with a [`max_angle`](Self::max_angle).
    #[must_use]
    pub fn with_max_angle(self, radians: f32) -> Self {
        Self { max_angle: Some(radians), ..self }
    }

    /// The same with a [`hinge`](Self::hinge).
    #[must_use]
    pub fn with_hinge(self, axis: impl Into<Vec3>) -> Self {
        Self { hinge: Some(axis.into()), ..self }
    }

    /// The same with a [`max_lean`](Self::max_lean).
    #[must_use]
    pub fn with_max_lean(self, radians: f32) -> Self {
        Self { max_lean: radians, ..self }
    }

    /// The same with a [`limit_center`](Self::limit_center).
    #[must_use]
    pub fn with_limit_center(self, direction: impl Into<Vec3>) -> Self {
        Self { limit_center: Some(direction.into()), ..self }
    }

    pub(super) fn check(&self, checks: &BoneChecks<'_>) -> Result<(), Error> {
        checks.not_negative("spring stiffness", self.stiffness)?;
        checks.not_negative("spring hit radius", self.hit_radius)?;
        checks.not_negative("spring angle limit", self.max_angle.unwrap_or(0.0))?;
        checks.not_negative("spring lean limit", self.max_lean)?;
        checks.direction("spring limit's centre", self.limit_center.unwrap_or(Vec3::X))?;
        checks.finite("spring gravity", self.gravity.is_finite())?;
        checks.direction("spring hinge", self.hinge.unwrap_or(Vec3::X))?;
        if (0.0..=1.0).contains(&self.drag) {
            Ok(())
        } else {
            Err(checks.invalid("spring drag", format!("is {}, but must be from 0 to 1", self.drag)))
        }
    }
}
