//! The analytic limb solvers, [`TwoBone`] and [`Fold`], and the description of a limb that they
//! share.
//!
//! Each solver's file lists the stages of its solve. It takes a pose to the kernel's segments and
//! back in one of two ways:
//!
//! - [`even`] is the fast one, for any number of lanes. It needs evenly scaled bones, but for
//!   those of a two-bone limb that [`stretched`] takes.
//! - [`general`] takes any scale, for one character, and whatever the fast way leaves untouched.
//!
//! [`AnyLimb`] stands apart, for limbs that are not a plain chain of bones down to an end bone.
//! [`LimbSolver`] chooses among the three.

mod anatomy;
mod any;
mod even;
mod fold;
mod general;
mod solver;
mod stretched;
mod two_bone;

pub use any::AnyLimb;
pub use fold::{Fold, FoldShape};
use glam::Vec3;
pub use solver::LimbSolver;
pub use two_bone::TwoBone;

use super::kernel::{soften, unnormalized_swivel, unsoften};
use super::space::{Ancestry, NestedSpace, bones_through};
use crate::anatomy::LimbAnatomy;
use crate::wide::{Lane, LaneMask, Q, V3};
use crate::{Bone, Error, ModelPose, Skeleton};

/// An end within this fraction of the limb's length of its goal is there already, and no bit is
/// changed. At full reach, correcting one rounding error would bend the joint visibly.
const AT_GOAL: f32 = 1.2e-6;

/// The kernel leaves out a bend or a swing that moves the end by less than this fraction. It is
/// well below [`AT_GOAL`], so that a solved limb is at its goal when it is solved again.
const KERNEL_TOLERANCE: f32 = 0.25 * AT_GOAL;

/// An end that comes within this fraction is reported as having reached its goal.
const REACHED: f32 = 1e-5;

/// An end bone within this many radians of the goal's rotation has it already.
const AT_GOAL_ROTATION: f32 = 4e-6;

/// A swivel of fewer radians than this is rounding error, and is not made.
const MIN_SWIVEL: f32 = 2e-5;

/// Joints with rigid segments between them, and a solver's settings for them.
#[derive(Clone, Debug)]
pub(super) struct IkLimb {
    pub(super) ancestry: Ancestry,
    /// Every bone from the first joint to the end.
    pub(super) bones: Box<[Bone]>,
    /// Those of them that the solver rotates, and the end.
    pub(super) joints: Box<[Bone]>,
    /// For each segment, the bones within it, such as twist bones.
    between: Box<[Box<[Bone]>]>,
    /// One for each joint between two segments.
    hinges: Box<[LimbHinge]>,
    /// A fraction of the limb's length.
    softness: f32,
    stretch: f32,
}

/// How a joint bends when it is too straight to show that itself.
#[derive(Clone, Copy, Debug, Default)]
struct LimbHinge {
    /// The way that the joint points as it bends, in the space of the joint above. Unlike an axis,
    /// a direction survives a mirror.
    bend_direction: Vec3,
    /// The bend in the rest pose, as `tan(bend / 2)`.
    rest_bend: f32,
    /// The `sin(bend / 2)` below which the hinge alone decides the bend plane.
    zone: f32,
}

impl IkLimb {
    /// There must be at least three joints.
    fn new(skeleton: &Skeleton, joints: &[Bone]) -> Result<Self, Error> {
        let bones = bones_through(skeleton, joints, "a joint of the limb")?;
        let mut limb = Self {
            between: bones[1..].split(|bone| joints.contains(bone)).map(Box::from).collect(),
            bones: bones.into(),
            ancestry: Ancestry::new(skeleton, joints[0]),
            joints: joints.into(),
            hinges: vec![LimbHinge::default(); joints.len() - 2].into(),
            softness: 0.0,
            stretch: 0.0,
        };
        let toes = anatomy::bend_evidence(skeleton, joints[0], limb.end());
        let bend_directions = anatomy::bend_directions(&limb.rest_directions()?, toes);
        for (&joint, direction) in joints[1..].iter().zip(bend_directions) {
            limb.set_bend_direction(joint, "bend direction", |_| direction)?;
        }
        Ok(limb)
    }

    /// Takes the hinge of each inner joint for which the anatomy has one.
    fn with_hinges_of(mut self, limb: &LimbAnatomy) -> Result<Self, Error> {
        for joint in limb.joints.iter().skip(1) {
            if let Some(axis) = joint.hinge {
                self = self.with_hinge(joint.bone, axis)?;
            }
        }
        Ok(self)
    }

    #[inline]
    pub(super) fn skeleton(&self) -> &Skeleton {
        &self.ancestry.skeleton
    }

    #[inline]
    pub(super) fn end(&self) -> Bone {
        self.joints[self.joints.len() - 1]
    }

    /// The hinge at the far end of a segment. The last segment has none, and borrows the first's.
    #[inline(always)]
    fn hinge_below(&self, segment: usize) -> &LimbHinge {
        self.hinges.get(segment).unwrap_or(&self.hinges[0])
    }

    /// Each segment's unit direction in model space, in the rest pose.
    fn rest_directions(&self) -> Result<Vec<Vec3>, Error> {
        let skeleton = self.skeleton();
        let model = ModelPose::rest(skeleton);
        // Summing offsets, and not subtracting positions, is as exact far from the origin as near
        // it.
        let offset = |bone: Bone| {
            let parent = skeleton.parent(bone).unwrap_or(bone);
            model[parent].transform_vector3(skeleton.rest()[bone.index()].translation)
        };
        let direction = |pair: &[Bone]| {
            let above = skeleton.ancestors(pair[1]).take_while(|&bone| bone != pair[0]);
            let vector: Vec3 = std::iter::once(pair[1]).chain(above).map(offset).sum();
            let problem = "is that of the joint above it, so the segment has no length";
            vector
                .try_normalize()
                .ok_or_else(|| skeleton.invalid(pair[1], "rest position", problem))
        };
        self.joints.windows(2).map(direction).collect()
    }

    /// `direction_for` is given the direction of the segment above the joint, and gives the way
    /// that the joint points. Both are in model space at rest. `field` names the setting in an
    /// error.
    fn set_bend_direction(
        &mut self,
        joint: Bone,
        field: &'static str,
        direction_for: impl FnOnce(Vec3) -> Vec3,
    ) -> Result<(), Error> {
        let skeleton = &self.ancestry.skeleton;
        skeleton.check(joint, "a joint of the limb")?;
        let index = self.joints[1..=self.hinges.len()].iter().position(|&bone| bone == joint);
        let problem = "is given, but it is not a joint between two of the limb's segments";
        let index = index.ok_or_else(|| skeleton.invalid(joint, field, problem))?;

        let directions = self.rest_directions()?;
        let upper = directions[index];
        let lower = directions[index + 1];
        let direction = direction_for(upper);
        if !direction.is_finite() || direction.reject_from(upper).length() < 1e-3 {
            return Err(skeleton.invalid(joint, field, "is zero, not finite or along the bone"));
        }

        let above = self.joints[index];
        let space = NestedSpace::new(skeleton.model_matrix(skeleton.rest(), above));
        let space = space.ok_or_else(|| skeleton.invalid(above, "rest scale", "is 0"))?;
        self.hinges[index] = LimbHinge {
            bend_direction: space.inner_vector(direction.reject_from(upper)).normalize(),
            rest_bend: anatomy::rest_bend(upper, lower, direction),
            zone: anatomy::hinge_zone(upper, lower, direction),
        };
        Ok(())
    }

    fn with_bend_direction(mut self, joint: Bone, direction: Vec3) -> Result<Self, Error> {
        self.set_bend_direction(joint, "bend direction", |_| direction.normalize_or_zero())?;
        Ok(self)
    }

    fn with_hinge(mut self, joint: Bone, axis: Vec3) -> Result<Self, Error> {
        let axis = axis.normalize_or_zero();
        self.set_bend_direction(joint, "hinge axis", |upper| upper.cross(axis))?;
        Ok(self)
    }

    fn with_softness(self, softness: f32) -> Result<Self, Error> {
        self.skeleton().check_range(self.end(), "softness", softness, 0.0..=1.0)?;
        Ok(Self { softness, ..self })
    }

    fn with_stretch(self, stretch: f32) -> Result<Self, Error> {
        self.skeleton().check_range(self.end(), "stretch", stretch, 0.0..=1.0)?;
        Ok(Self { stretch, ..self })
    }

    /// How far out softness lets the end go, given how far out the goal and the input's end are.
    ///
    /// With stretch, the input's own bend counts as softened already. Otherwise each solve of a
    /// result would bend the limb and lengthen it again.
    #[inline(always)]
    fn softened_distance<L: Lane>(&self, goal_distance: L, end_distance: L, length: L) -> L {
        let softness = length * self.softness;
        let softened_already =
            (unsoften(end_distance, length, softness) - end_distance) * self.stretch;
        soften(goal_distance + softened_already, length, softness).min(goal_distance)
    }
}

/// The bones of an anatomy's limb, down to the end bone that a solver needs.
fn joints_of(skeleton: &Skeleton, limb: &LimbAnatomy) -> Result<Vec<Bone>, Error> {
    let bones: Vec<Bone> = limb.bones().collect();
    let hangs_apart = |pair: &[Bone]| {
        pair.iter().all(|bone| bone.index() < skeleton.bone_count())
            && !skeleton.is_below(pair[1], pair[0])
    };
    let problem = match limb.end_bone {
        None => "has no end bone",
        Some(_) if bones.windows(2).any(hangs_apart) => "has joints that hang apart",
        Some(_) => return Ok(bones),
    };
    Err(invalid_limb(limb, format!("{problem}; use LimbSolver for it")))
}

fn invalid_limb(limb: &LimbAnatomy, problem: String) -> Error {
    Error::Invalid { what: format!("the limb {}", limb.part), problem }
}

/// A goal as the kernel takes it: softened, and in limb space, whose origin is the first joint.
#[derive(Clone, Copy, Debug)]
struct KernelGoal<L: Lane> {
    target: V3<L>,
    pole: V3<L>,
    pole_weight: L,
    /// In radians, about the line to the end.
    twist: L,
    /// A bend or a swing that moves the end by no more than this length is not made.
    tolerance: L,
    /// The first inner joint's [`LimbHinge::zone`].
    hinge_zone: L,
}

impl<L: Lane> KernelGoal<L> {
    /// Whether any lane has a pole or a twist.
    #[inline(always)]
    fn may_swivel(&self) -> bool {
        (self.pole_weight.above(0.0) | !self.twist.is(0.0)).any()
    }

    /// The rotation about the line to the end that the pole and the twist make, not normalised, and
    /// the lanes in which it is large enough to be made. The two are one rotation so that they
    /// cancel in a limb that has had both already.
    #[inline(always)]
    fn swivel(&self, end_direction: V3<L>, bend_direction: V3<L>) -> (Q<L>, L::Mask) {
        let weight = self.pole_weight.at_least(0.0);
        let mut rotation = unnormalized_swivel(end_direction, bend_direction, self.pole, weight);
        if !self.twist.is(0.0).all() {
            rotation = Q::from_axis_angle(end_direction, self.twist) * rotation;
        }
        (rotation, rotation.angle_exceeds(self.twist.constant(MIN_SWIVEL)))
    }
}
