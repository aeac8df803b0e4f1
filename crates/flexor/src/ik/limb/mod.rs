//! What [`TwoBone`] and [`Fold`] share: joints with rigid segments between them.

mod anatomy;
mod fold;
mod general;
mod measure;
mod rigid;
pub(crate) mod steps;
mod two_bone;

pub use fold::{Fold, FoldShape};
use glam::Vec3;
pub use two_bone::TwoBone;

use super::kernel::{soften, unsoften};
use super::mount::{Mount, Space, path_through};
use crate::wide::Lane;
use crate::{Bone, Error, ModelPose, Skeleton};

/// An end within this fraction of the limb's length is there already, and nothing is changed.
const SETTLED: f32 = 1.2e-6;
/// An end that comes within this fraction has reached its goal.
const REACHED: f32 = 1e-5;
/// An end bone within this many radians of the goal's rotation has it already.
const SETTLED_TURN: f32 = 4e-6;

#[derive(Clone, Debug)]
pub(crate) struct Limb {
    pub(crate) mount: Mount,
    /// Every bone from the first joint to the end.
    pub(crate) path: Box<[Bone]>,
    pub(crate) joints: Box<[Bone]>,
    /// The bones within each segment.
    between: Box<[Box<[Bone]>]>,
    /// One for each joint between two segments.
    hinges: Box<[Hinge]>,
    softness: f32,
    stretch: f32,
}

#[derive(Clone, Copy, Debug, Default)]
struct Hinge {
    /// The way that the joint points as it bends, in the space of the joint above. Unlike an axis,
    /// a direction survives a mirror.
    front: Vec3,
    rest_bend: f32,
    zone: f32,
}

impl Limb {
    /// There must be at least three joints.
    fn new(skeleton: &Skeleton, joints: &[Bone]) -> Result<Self, Error> {
        let path = path_through(skeleton, joints, "a joint of the limb")?;
        let mut limb = Self {
            between: path[1..].split(|bone| joints.contains(bone)).map(Box::from).collect(),
            path: path.into(),
            mount: Mount::new(skeleton, joints[0]),
            joints: joints.into(),
            hinges: vec![Hinge::default(); joints.len() - 2].into(),
            softness: 0.0,
            stretch: 0.0,
        };
        let toes = anatomy::toes(skeleton, joints[0], limb.end());
        let fronts = anatomy::fronts(&limb.rest_directions()?, toes);
        for (&joint, front) in joints[1..].iter().zip(fronts) {
            limb.set_front(joint, "bend direction", |_| front)?;
        }
        Ok(limb)
    }

    /// Each segment's direction in model space.
    fn rest_directions(&self) -> Result<Vec<Vec3>, Error> {
        let skeleton = &self.mount.skeleton;
        let model = ModelPose::rest(skeleton);
        // Summing offsets, and not subtracting positions, is as exact far from the origin as near it.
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

    /// `front` is given the direction of the segment above the joint. Both are in model space.
    fn set_front(
        &mut self,
        joint: Bone,
        field: &'static str,
        front: impl FnOnce(Vec3) -> Vec3,
    ) -> Result<(), Error> {
        let skeleton = &self.mount.skeleton;
        skeleton.check(joint, "a joint of the limb")?;
        let index = self.joints[1..=self.hinges.len()].iter().position(|&bone| bone == joint);
        let problem = "is given, but it is not a joint between two of the limb's segments";
        let index = index.ok_or_else(|| skeleton.invalid(joint, field, problem))?;
        let directions = self.rest_directions()?;
        let (before, after) = (directions[index], directions[index + 1]);
        let front = front(before);
        if !front.is_finite() || front.reject_from(before).length() < 1e-3 {
            return Err(skeleton.invalid(joint, field, "is zero, not finite or along the bone"));
        }
        let above = self.joints[index];
        let space = Space::new(skeleton.model_matrix(skeleton.rest(), above));
        let space = space.ok_or_else(|| skeleton.invalid(above, "rest scale", "is 0"))?;
        self.hinges[index] = Hinge {
            front: space.vector(front.reject_from(before)).normalize(),
            rest_bend: anatomy::rest_bend(before, after, front),
            zone: anatomy::hinge_zone(before, after, front),
        };
        Ok(())
    }

    fn with_bend_direction(mut self, joint: Bone, direction: Vec3) -> Result<Self, Error> {
        self.set_front(joint, "bend direction", |_| direction.normalize_or_zero())?;
        Ok(self)
    }

    fn with_hinge(mut self, joint: Bone, axis: Vec3) -> Result<Self, Error> {
        self.set_front(joint, "hinge axis", |along| along.cross(axis.normalize_or_zero()))?;
        Ok(self)
    }

    fn with_softness(self, softness: f32) -> Result<Self, Error> {
        self.mount.skeleton.check_range(self.end(), "softness", softness, 0.0..=1.0)?;
        Ok(Self { softness, ..self })
    }

    fn with_stretch(self, stretch: f32) -> Result<Self, Error> {
        self.mount.skeleton.check_range(self.end(), "stretch", stretch, 0.0..=1.0)?;
        Ok(Self { stretch, ..self })
    }

    /// The distance to bend the limb for, when the goal is at `distance` and the input's end at
    /// `span`. With stretch, the input's own bend counts as softened already, or else each solve of
    /// a result would bend and lengthen it again.
    #[inline(always)]
    fn softened<L: Lane>(&self, distance: L, span: L, length: L) -> L {
        let softness = length * self.softness;
        let credit = (unsoften(span, length, softness) - span) * self.stretch;
        soften(distance + credit, length, softness).min(distance)
    }

    #[inline]
    pub(crate) fn end(&self) -> Bone {
        self.joints[self.joints.len() - 1]
    }
}
