//! The target's limbs, and where the plain fit has them at one instant. Lengths are in its heights.

use flexor::anatomy::{BodyPart, Role};
use flexor::glam::Vec3A;

use super::aims::Aim;
use super::chain::{Chain, Placed};
use crate::body_shape::{LimbProbes, PosedBody, Section};

/// One of the limbs that are solved together.
pub(super) struct Limb<'a> {
    pub(super) skin: &'a LimbProbes,
    pub(super) chain: Chain,
}

impl Limb<'_> {
    pub(super) fn part(&self) -> BodyPart {
        self.skin.limb.part
    }

    pub(super) fn is_leg(&self) -> bool {
        self.part().role == Role::Leg
    }

    /// The joint that moves a section.
    pub(super) fn joint_of(&self, section: Section) -> usize {
        let last = self.chain.joints.len() - 1;
        [0, 1.min(last), last][section as usize]
    }
}

/// The target at one instant of the plain fit.
pub(super) struct Instant<'a> {
    pub(super) time: f64,
    pub(super) body: PosedBody<'a>,
    /// The floor's height in the body's space.
    pub(super) floor: Option<f32>,
    /// By limb.
    pub(super) limbs: Vec<PlainLimb>,
    pub(super) aims: Vec<Aim>,
    /// By limb, where its end is from the scene's origin.
    pub(super) ends: Vec<Vec3A>,
}

impl Instant<'_> {
    /// The greatest weight of the aims that pass a test, or 0.
    pub(super) fn most(&self, passes: impl Fn(&Aim) -> bool) -> f32 {
        self.aims.iter().filter(|aim| passes(aim)).map(|aim| aim.weight).fold(0.0, f32::max)
    }
}

pub(super) struct PlainLimb {
    pub(super) placed: Placed,
    pub(super) probes: Vec<Vec3A>,
    /// The outermost points of what it holds.
    pub(super) held: Vec<Vec3A>,
    pub(super) is_planted: bool,
}
