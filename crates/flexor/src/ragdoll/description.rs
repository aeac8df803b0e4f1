//! A ragdoll and its rigid bodies as plain data.

use glam::{Quat, Vec3};

use super::{RagdollJoint, Shape};
use crate::checks::BoneChecks;
use crate::{Bone, Error, Skeleton};

/// A ragdoll whose size in model units is within this range is taken to be in metres.
const PLAUSIBLE_SIZES: std::ops::RangeInclusive<f32> = 0.1..=8.0;

/// A ragdoll outside that range is scaled to this size in metres, which is that of a person.
const USUAL_SIZE: f32 = 1.75;

/// Bodies and joints as plain data, for [`Profile::new`](super::Profile::new). Points and
/// directions are in model space with the skeleton at rest.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RagdollDescription {
    /// At most one for each bone. Lists of [`BodyState`](super::BodyState) follow this order.
    pub bodies: Vec<RagdollBody>,
    /// At most one for each child.
    pub joints: Vec<RagdollJoint>,
    /// The way the character faces. The default is +Z.
    pub forward: Vec3,
    /// From its feet toward the sky. The default is +Y.
    pub up: Vec3,
    /// How it stands.
    pub posture: Posture,
}

impl Default for RagdollDescription {
    fn default() -> Self {
        Self {
            bodies: Vec::new(),
            joints: Vec::new(),
            forward: Vec3::Z,
            up: Vec3::Y,
            posture: Posture::Upright,
        }
    }
}

impl RagdollDescription {
    /// The same with one more body.
    #[must_use]
    pub fn with_body(mut self, body: RagdollBody) -> Self {
        self.bodies.push(body);
        self
    }

    /// The same with one more joint.
    #[must_use]
    pub fn with_joint(mut self, joint: RagdollJoint) -> Self {
        self.joints.push(joint);
        self
    }

    /// The same with another [`forward`](Self::forward).
    #[must_use]
    pub fn with_forward(self, forward: impl Into<Vec3>) -> Self {
        Self { forward: forward.into(), ..self }
    }

    /// The same with another [`up`](Self::up).
    #[must_use]
    pub fn with_up(self, up: impl Into<Vec3>) -> Self {
        Self { up: up.into(), ..self }
    }

    /// The same with another [`posture`](Self::posture).
    #[must_use]
    pub fn with_posture(self, posture: Posture) -> Self {
        Self { posture, ..self }
    }

    /// The same at another total [`mass`](Self::mass). Each body keeps its share of it, and inertias
    /// and drives are scaled to match.
    #[must_use]
    pub fn with_mass(mut self, kilograms: f32) -> Self {
        let factor = kilograms / self.mass();
        for body in &mut self.bodies {
            body.mass *= factor;
            body.inertia = body.inertia.map(|it| Inertia::new(it.moments * factor, it.axes));
        }
        for joint in &mut self.joints {
            joint.drive = joint.drive.map(|drive| drive.scaled(factor));
        }
        self
    }

    /// The mass of all the dynamic bodies, in kilograms.
    pub fn mass(&self) -> f32 {
        self.dynamic_bodies().map(|body| body.mass).sum()
    }

    /// A guess at the metres in one model unit, to simulate it at life size: 1 if it is 0.1 to 8 units
    /// across, and otherwise the scale that makes it 1.75. Files are often in centimetres, or in no
    /// unit at all, and a ragdoll that is 175 metres tall seems to fall in slow motion.
    pub fn life_scale(&self) -> f32 {
        let bounds = self.dynamic_bodies().flat_map(|body| &body.shapes).map(Shape::bounds);
        let whole = bounds.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        let size = whole.map_or(0.0, |[least, greatest]| (greatest - least).max_element());
        if PLAUSIBLE_SIZES.contains(&size) || !size.is_normal() { 1.0 } else { USUAL_SIZE / size }
    }

    fn dynamic_bodies(&self) -> impl Iterator<Item = &RagdollBody> {
        self.bodies.iter().filter(|body| body.motion == Motion::Dynamic)
    }
}

/// How a character stands, which says where its belly is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Posture {
    /// On two legs.
    #[default]
    Upright,
    /// With its back up: on four legs or more, or on its belly.
    AllFours,
}

/// A rigid body that moves a bone, and with it the bones below that have no body.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RagdollBody {
    /// The bone.
    pub bone: Bone,
    /// What moves it.
    pub motion: Motion,
    /// In kilograms.
    pub mass: f32,
    /// Its collision shapes.
    pub shapes: Vec<Shape>,
    /// The default comes from the shapes.
    pub center_of_mass: Option<Vec3>,
    /// The default comes from the shapes.
    pub inertia: Option<Inertia>,
    /// The coefficient of friction. The default is 0.6.
    pub friction: f32,
    /// How much it bounces. The default is 0.
    pub restitution: f32,
    /// Multiplies gravity. The default is 1.
    pub gravity_factor: f32,
    /// The bones of other bodies that it passes through.
    pub ignored: Vec<Bone>,
    /// Bones that are not below it in the skeleton but move with it, such as a foot that an IK rig
    /// has parented to the root.
    pub followers: Vec<Bone>,
}

impl RagdollBody {
    /// A dynamic body with no shape yet.
    pub fn new(bone: impl Into<Bone>, mass: f32) -> Self {
        Self {
            bone: bone.into(),
            motion: Motion::Dynamic,
            mass,
            shapes: Vec::new(),
            center_of_mass: None,
            inertia: None,
            friction: 0.6,
            restitution: 0.0,
            gravity_factor: 1.0,
            ignored: Vec::new(),
            followers: Vec::new(),
        }
    }

    /// The same body with one more shape.
    #[must_use]
    pub fn with_shape(mut self, shape: Shape) -> Self {
        self.shapes.push(shape);
        self
    }

    /// The same body, moved in another way.
    #[must_use]
    pub fn with_motion(self, motion: Motion) -> Self {
        Self { motion, ..self }
    }

    /// The same body with a [`center_of_mass`](Self::center_of_mass), in model space at rest.
    #[must_use]
    pub fn with_center_of_mass(self, center: impl Into<Vec3>) -> Self {
        Self { center_of_mass: Some(center.into()), ..self }
    }

    /// The same body with an [`inertia`](Self::inertia).
    #[must_use]
    pub fn with_inertia(self, inertia: Inertia) -> Self {
        Self { inertia: Some(inertia), ..self }
    }

    /// The same body with another [`friction`](Self::friction).
    #[must_use]
    pub fn with_friction(self, friction: f32) -> Self {
        Self { friction, ..self }
    }

    /// The same body with another [`restitution`](Self::restitution).
    #[must_use]
    pub fn with_restitution(self, restitution: f32) -> Self {
        Self { restitution, ..self }
    }

    /// The same body with another [`gravity_factor`](Self::gravity_factor).
    #[must_use]
    pub fn with_gravity_factor(self, gravity_factor: f32) -> Self {
        Self { gravity_factor, ..self }
    }

    /// The same body, passing through the bodies of these bones.
    #[must_use]
    pub fn with_ignored(self, bones: impl IntoIterator<Item = impl Into<Bone>>) -> Self {
        Self { ignored: bones.into_iter().map(Into::into).collect(), ..self }
    }

    /// The same body with these [`followers`](Self::followers).
    #[must_use]
    pub fn with_followers(self, bones: impl IntoIterator<Item = impl Into<Bone>>) -> Self {
        Self { followers: bones.into_iter().map(Into::into).collect(), ..self }
    }

    /// Its centre of mass as given, or else that of its shapes.
    pub fn center(&self) -> Option<Vec3> {
        // Each shape counts by its volume. The floor keeps flat shapes from dividing by 0.
        let volume = |shape: &Shape| shape.volume().max(1e-18);
        let total: f32 = self.shapes.iter().map(volume).sum();
        let parts = self.shapes.iter().map(|shape| shape.center() * (volume(shape) / total));
        self.center_of_mass.or_else(|| parts.reduce(|sum, part| sum + part))
    }

    pub(super) fn check(&self, skeleton: &Skeleton) -> Result<(), Error> {
        let checks = BoneChecks::new(skeleton, self.bone, "a ragdoll body")?;
        checks.not_negative("mass", self.mass)?;
        if self.mass == 0.0 && self.motion == Motion::Dynamic {
            return Err(checks.invalid("mass", "is 0, but the body is dynamic"));
        }
        checks.not_negative("friction", self.friction)?;
        checks.not_negative("restitution", self.restitution)?;
        checks.finite("gravity factor", self.gravity_factor.is_finite())?;
        checks.finite("centre of mass", self.center_of_mass.is_none_or(Vec3::is_finite))?;
        if let Some(Inertia { moments, axes }) = self.inertia {
            moments.to_array().into_iter().try_for_each(|m| checks.not_negative("inertia", m))?;
            if !axes.is_normalized() {
                return Err(checks.invalid("inertia's rotation", "is not a unit quaternion"));
            }
        }
        for &bone in self.ignored.iter().chain(&self.followers) {
            let what = format!("a bone listed by the body of `{}`", skeleton.name(self.bone));
            skeleton.check(bone, &what)?;
        }
        self.shapes.iter().try_for_each(|shape| shape.check(&checks))
    }
}

/// How hard a [`RagdollBody`] is to rotate about its centre of mass.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Inertia {
    /// The principal moments, in kilograms times the square of the model's unit.
    pub moments: Vec3,
    /// From the principal axes to the model's.
    pub axes: Quat,
}

impl Inertia {
    /// These moments about these axes.
    pub fn new(moments: impl Into<Vec3>, axes: Quat) -> Self {
        Self { moments: moments.into(), axes }
    }
}

/// What moves a [`RagdollBody`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Motion {
    /// The physics engine moves it, and its bone follows.
    #[default]
    Dynamic,
    /// It follows its bone, and pushes other bodies.
    Kinematic,
    /// It never moves.
    Static,
}
