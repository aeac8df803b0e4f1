//! All that one component needs of the rest of the figure. With this it is evaluated and edited alone.

use flexor::glam::{DQuat, DVec3};

use super::limb_base::{GeometryPool, LimbBase};
use super::neck::NeckRange;
use super::space::{IkTargets, ScenePoses, SpaceFrame, attachment};
use crate::rig::{Component, Mechanism, RestFigure, RigLimb};
use crate::rotation::{InDoubles, from_euler};
use crate::scene::SceneTransform;
use crate::values::{ComponentChannels, Hold, Offsets};

/// How far ahead of a head its target starts, in sizes of the head component.
pub(super) const GAZE_DISTANCE: f64 = 3.0;

/// A component's surroundings at one instant, as the components before it left them.
#[derive(Clone, Debug)]
pub(crate) struct ComponentContext {
    pub(crate) space: SpaceFrame,
    /// In the scene.
    pub(crate) parent_rotation: DQuat,
    pub(crate) base: ComponentBase,
    /// The bone that a pin holds on to, if it is not the scene.
    pinned_to: Option<SceneTransform>,
}

/// The component in the base pose, carried by its parent as that now stands.
#[derive(Clone, Debug)]
pub(crate) enum ComponentBase {
    /// The handle of the root, a free bone or a head, in the scene.
    Single {
        position: DVec3,
        frame: DQuat,
    },
    Limb(LimbBase),
}

impl ComponentContext {
    /// `None` if something above the component is scaled to nothing.
    #[inline(always)]
    pub(super) fn new(
        figure: &RestFigure,
        component: &Component,
        values: &ComponentChannels,
        scenes: &mut ScenePoses,
        geometries: &mut GeometryPool,
    ) -> Option<Self> {
        let parent = match attachment(component) {
            Some(top) => scenes.posed.parent_of(top),
            None => SceneTransform::IDENTITY,
        };
        let space = SpaceFrame::new(figure, component, values.space, scenes)?;
        let base = match &component.mechanism {
            &Mechanism::Root { pivot, frame } => ComponentBase::Single { position: pivot, frame },
            Mechanism::Bone(single) | Mechanism::Aim(single, _) => {
                let bone = scenes.posed.get(single.bone);
                ComponentBase::Single {
                    position: bone.position(),
                    frame: bone.rotation * single.frame,
                }
            }
            Mechanism::Limb(limb) => {
                let handedness = parent.matrix.matrix3.determinant().signum();
                let geometry = geometries.measure(component, limb, handedness, scenes);
                ComponentBase::Limb(LimbBase::new(geometry, &parent)?)
            }
        };
        let pinned_to = values.hold.and_then(|hold| hold.to).map(|bone| scenes.posed.get(bone));
        Some(Self { space, parent_rotation: parent.rotation, base, pinned_to })
    }

    /// The targets at offset zero, as the parent has carried them and before the space's drift. A
    /// component with no pole has its own position there.
    pub(crate) fn neutral_targets(
        &self,
        component: &Component,
        values: &ComponentChannels,
    ) -> IkTargets {
        match (&self.base, &component.mechanism) {
            (ComponentBase::Limb(base), _) => {
                let end = base.neutral_end(values);
                let pole = component.limb().map_or(end.position, |limb| base.neutral_pole(limb));
                IkTargets { goal: end.position, frame: end.rotation, pole }
            }
            (&ComponentBase::Single { position, frame }, Mechanism::Aim(..)) => {
                let goal = position + frame * DVec3::Y * (GAZE_DISTANCE * component.size);
                IkTargets { goal, frame, pole: position }
            }
            (&ComponentBase::Single { position, frame }, _) => {
                IkTargets { goal: position, frame, pole: position }
            }
        }
    }

    /// The targets that the offset channels give.
    pub(crate) fn targets(&self, component: &Component, values: &ComponentChannels) -> IkTargets {
        let neutral = self.neutral_targets(component, values);
        IkTargets {
            goal: self.space.point(neutral.goal, values.offsets.goal),
            frame: self.space.frame(neutral.frame) * from_euler(values.offsets.orient),
            pole: self.space.point(neutral.pole, values.offsets.pole),
        }
    }

    /// The offsets that give `targets` in this context's space. Channels that the component lacks keep
    /// their values.
    pub(crate) fn offsets_for(
        &self,
        component: &Component,
        values: &ComponentChannels,
        targets: IkTargets,
    ) -> Offsets {
        let neutral = self.neutral_targets(component, values);
        let has_pole = component.limb().is_some_and(|limb| !limb.is_chain());
        let has_orient = component.limb().is_some_and(RigLimb::has_end_bone)
            || matches!(component.mechanism, Mechanism::Bone(_) | Mechanism::Root { .. });
        let mut offsets = values.offsets;
        offsets.goal = self.space.offset(neutral.goal, targets.goal, offsets.goal);
        if has_orient {
            offsets.orient = self.space.orient(neutral.frame, targets.frame, offsets.orient, None);
        }
        if has_pole {
            offsets.pole = self.space.offset(neutral.pole, targets.pole, offsets.pole);
        }
        offsets
    }

    /// What limits a head's turn. One that another bone carries turns from its base pose.
    pub(crate) fn neck_range(&self, component: &Component) -> Option<NeckRange<InDoubles>> {
        let Mechanism::Aim(_, Some(neck)) = component.mechanism else { return None };
        let centre = match self.base {
            ComponentBase::Single { frame, .. } if component.carrier.is_some() => frame,
            _ => self.parent_rotation * neck.centre,
        };
        Some(NeckRange { centre, degrees: neck.degrees })
    }

    /// The transform of the bone that the pin holds on to, or the identity for the scene.
    pub(crate) fn pin_space(&self) -> SceneTransform {
        self.pinned_to.unwrap_or(SceneTransform::IDENTITY)
    }

    /// A pin's position and frame in the scene.
    pub(crate) fn pin_in_scene(&self, hold: &Hold) -> (DVec3, DQuat) {
        let space = self.pin_space();
        let position = space.matrix.transform_point3(hold.position.as_dvec3());
        let frame = space.rotation * hold.rotation.as_dquat().normalize();
        (position, frame)
    }
}
