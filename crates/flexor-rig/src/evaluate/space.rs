//! Spaces: what a component's offsets are measured in, once other components have moved the figure.
//!
//! A bone's *motion* is what the components so far have done to it: `posed * base⁻¹`, in the scene.
//! A component's bones ride on their parent, so they have its motion. If its space has another, its
//! targets *drift* from its bones by the difference:
//!
//! ```text
//! drift  = motion(space) * motion(parent)⁻¹
//! target = drift * (where the parent has carried it) + axes * offset
//! ```
//!
//! `axes` are the character's left, up and forward, rotated and scaled as the space's bone has been
//! since the rest pose.

use std::ops::Mul;

use flexor::glam::{DMat3, DQuat, DVec3};
use flexor::{Bone, Pose, Skeleton, Vec3};

use crate::rig::{Component, RestFigure};
use crate::rotation::to_euler;
use crate::scene::{NEGLIGIBLE, ScenePose, SceneTransform, is_finite};
use crate::values::{ComponentChannels, ResolvedSpace};

/// An offset that would move by less than this many of the component's sizes keeps its bits.
const SAME_PLACE: f64 = 5e-7;

/// A figure's base pose and its pose so far, as either evaluator holds them. Every transform is in
/// the scene.
pub(super) trait PosePair {
    type Transform: Copy + Mul<Output = Self::Transform>;

    fn identity(&self) -> Self::Transform;
    fn in_base(&mut self, bone: Bone) -> Self::Transform;
    fn parent_in_base(&mut self, bone: Bone) -> Self::Transform;
    fn in_pose(&mut self, bone: Bone) -> Self::Transform;
    fn motion(&mut self, bone: Bone) -> Self::Transform;
    fn inverse_motion(&mut self, bone: Bone) -> Self::Transform;
    /// `world` space, which is the scene as the root has moved it.
    fn world_space(&self) -> Self::Transform;
    /// The motion of `world` space, unless it has none or the base pose has been given it too.
    fn world_motion(&self) -> Option<Self::Transform>;

    /// Where a bone would be if it hung from `carrier`.
    #[inline(always)]
    fn carried_by(&mut self, bone: Bone, carrier: Bone) -> Self::Transform {
        self.motion(carrier) * self.in_base(bone)
    }

    /// Where a bone's parent would be if it had the bone's motion.
    #[inline(always)]
    fn parent_with(&mut self, bone: Bone) -> Self::Transform {
        self.motion(bone) * self.parent_in_base(bone)
    }

    /// Where a space is, for a component whose [`attachment`] is `top`.
    #[inline(always)]
    fn locate(&mut self, space: ResolvedSpace, top: Option<Bone>) -> LocatedSpace<Self::Transform> {
        let identity = self.identity();
        match (space.bone(), top) {
            (Some(bone), Some(top)) => LocatedSpace {
                drift: self.motion(bone) * self.inverse_motion(top),
                transform: self.in_pose(bone),
            },
            (Some(bone), None) => {
                LocatedSpace { drift: self.motion(bone), transform: self.in_pose(bone) }
            }
            (None, Some(top)) if space == ResolvedSpace::World => {
                let mut drift = self.inverse_motion(top);
                if let Some(world) = self.world_motion() {
                    drift = world * drift;
                }
                LocatedSpace { drift, transform: self.world_space() }
            }
            // The top bone's own motion, since a carrier or another component may have moved it.
            (None, Some(top)) => LocatedSpace { drift: identity, transform: self.parent_with(top) },
            (None, None) => LocatedSpace { drift: identity, transform: identity },
        }
    }
}

/// A space at one instant.
pub(super) struct LocatedSpace<T> {
    /// Takes what the parent carries to where the space carries it.
    pub(super) drift: T,
    /// The present transform of its [`bone_of_space`].
    pub(super) transform: T,
}

/// The bone by which a component hangs from the figure. The root has none: it acts in the scene.
pub(super) fn attachment(component: &Component) -> Option<Bone> {
    (!component.is_root()).then(|| component.tops[0])
}

/// The bone that a space's axes go with, for a component whose [`attachment`] is `top`.
pub(super) fn bone_of_space(
    skeleton: &Skeleton,
    space: ResolvedSpace,
    top: Option<Bone>,
) -> Option<Bone> {
    match space {
        ResolvedSpace::Parent => skeleton.parent(top?),
        _ => space.bone(),
    }
}

/// One figure in `f64`: before any component has acted, and as far as they have.
#[derive(Clone, Debug)]
pub(crate) struct ScenePoses {
    pub(crate) base: ScenePose,
    pub(crate) posed: ScenePose,
    /// What the root has done to the scene, if it has acted.
    pub(super) root_motion: Option<SceneTransform>,
}

impl ScenePoses {
    pub(super) fn at_rest(skeleton: &Skeleton) -> Self {
        Self {
            base: ScenePose::new(skeleton, skeleton.rest_pose()),
            posed: ScenePose::new(skeleton, skeleton.rest_pose()),
            root_motion: None,
        }
    }

    /// Goes back to the base pose, or to the base pose as a host has `moved` it.
    pub(super) fn restart(&mut self, moved: Option<&Pose>) {
        self.posed.pose_mut().copy_from_slice(moved.unwrap_or(self.base.pose()));
        self.root_motion = None;
    }

    /// `world` space, which is the scene as the root has moved it.
    pub(crate) fn world(&self) -> SceneTransform {
        self.root_motion.unwrap_or(SceneTransform::IDENTITY)
    }

    /// Takes a component along with the bone that carries it in place of its parent, if it has one.
    pub(super) fn follow_carrier(&mut self, component: &Component) {
        let Some(carrier) = component.carrier else { return };
        let top = component.tops[0];
        let carried = self.carried_by(top, carrier);
        self.posed.place(top, carried.position(), carried.rotation, NEGLIGIBLE * component.size);
    }

    /// Whether a component would leave the pose as it is: its channels ask for the base pose, and its
    /// space has not drifted from any of its bones.
    pub(super) fn is_idle(
        &mut self,
        figure: &RestFigure,
        component: &Component,
        values: &ComponentChannels,
    ) -> bool {
        if !values.is_base() {
            return false;
        }
        let space_motion = match values.space {
            ResolvedSpace::Parent if component.tops.len() == 1 || component.is_root() => {
                return true;
            }
            ResolvedSpace::Parent => self.motion(component.tops[0]),
            ResolvedSpace::World => self.world(),
            ResolvedSpace::Hips(bone) | ResolvedSpace::Bone(bone) => self.motion(bone),
        };
        component.tops.iter().all(|&top| {
            let drift = space_motion * self.inverse_motion(top);
            drift.is_identity_near(figure.position(top), component.size)
        })
    }

    /// Whether a bone has its base pose's local transform, and so its parent's motion. Using the
    /// parent's is quicker, and still works if the bone itself is scaled to nothing.
    #[inline(always)]
    fn moves_with_parent(&self, bone: Bone) -> bool {
        self.base.pose()[bone] == self.posed.pose()[bone]
    }
}

impl PosePair for ScenePoses {
    type Transform = SceneTransform;

    #[inline(always)]
    fn identity(&self) -> SceneTransform {
        SceneTransform::IDENTITY
    }

    #[inline(always)]
    fn in_base(&mut self, bone: Bone) -> SceneTransform {
        self.base.get(bone)
    }

    #[inline(always)]
    fn parent_in_base(&mut self, bone: Bone) -> SceneTransform {
        self.base.parent_of(bone)
    }

    #[inline(always)]
    fn in_pose(&mut self, bone: Bone) -> SceneTransform {
        self.posed.get(bone)
    }

    fn motion(&mut self, bone: Bone) -> SceneTransform {
        if self.moves_with_parent(bone) {
            self.posed.parent_of(bone) * self.base.parent_of(bone).inverse()
        } else {
            self.posed.get(bone) * self.base.get(bone).inverse()
        }
    }

    #[inline]
    fn parent_with(&mut self, bone: Bone) -> SceneTransform {
        if self.moves_with_parent(bone) {
            self.posed.parent_of(bone)
        } else {
            self.motion(bone) * self.base.parent_of(bone)
        }
    }

    #[inline]
    fn inverse_motion(&mut self, bone: Bone) -> SceneTransform {
        if self.moves_with_parent(bone) {
            self.base.parent_of(bone) * self.posed.parent_of(bone).inverse()
        } else {
            self.base.get(bone) * self.posed.get(bone).inverse()
        }
    }

    #[inline(always)]
    fn world_space(&self) -> SceneTransform {
        self.world()
    }

    #[inline(always)]
    fn world_motion(&self) -> Option<SceneTransform> {
        self.root_motion
    }
}

/// Converts between a component's offset channels and places in the scene.
///
/// Each method's `neutral` is the place or frame at offset zero, as the component's parent has carried
/// it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SpaceFrame {
    drift: SceneTransform,
    axes: DMat3,
    component_size: f64,
}

/// An end's position and frame, and its pole, in the scene.
#[derive(Clone, Copy, Debug)]
pub(crate) struct IkTargets {
    pub(crate) goal: DVec3,
    pub(crate) frame: DQuat,
    pub(crate) pole: DVec3,
}

impl SpaceFrame {
    /// `None` if the space or the component's parent is scaled to nothing.
    #[inline(always)]
    pub(super) fn new(
        figure: &RestFigure,
        component: &Component,
        space: ResolvedSpace,
        scenes: &mut ScenePoses,
    ) -> Option<Self> {
        let top = attachment(component);
        let LocatedSpace { drift, transform } = scenes.locate(space, top);
        let mut since_rest = transform.matrix.matrix3;
        if let Some(bone) = bone_of_space(&figure.skeleton, space, top) {
            since_rest *= figure.rest_inverses[bone.index()];
        }
        let axes = since_rest * figure.axes;
        let is_usable = is_finite(&drift.matrix) && axes.determinant().is_normal();
        is_usable.then_some(Self { drift, axes, component_size: component.size })
    }

    /// The point that an offset gives.
    #[inline]
    pub(crate) fn point(&self, neutral: DVec3, offset: Vec3) -> DVec3 {
        self.drift.matrix.transform_point3(neutral) + self.axes * offset.as_dvec3()
    }

    /// The offset that gives `point`. It is `old`, bit for bit, if that does.
    pub(crate) fn offset(&self, neutral: DVec3, point: DVec3, old: Vec3) -> Vec3 {
        let miss = point - self.point(neutral, old);
        if miss.length() <= SAME_PLACE * self.component_size {
            return old;
        }
        (old.as_dvec3() + self.axes.inverse() * miss).as_vec3()
    }

    /// The frame that the `orient` channels rotate from.
    pub(crate) fn frame(&self, neutral: DQuat) -> DQuat {
        self.drift.rotation * neutral
    }

    /// The `orient` channels that give `frame`. `old` and `spin` are as in [`to_euler`].
    pub(crate) fn orient(
        &self,
        neutral: DQuat,
        frame: DQuat,
        old: Vec3,
        spin: Option<f64>,
    ) -> Vec3 {
        to_euler(self.frame(neutral).inverse() * frame, old, spin)
    }
}
