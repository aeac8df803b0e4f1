//! All that one component needs of the rest of the figure. With this it is evaluated and edited alone.

use std::sync::Arc;

use flexor::glam::{DMat3, DQuat, DVec3};
use flexor::{Bone, Vec3};

use super::stance::{InParent, LimbGeometry};
use super::{LimbBase, ScenePoses};
use crate::rig::{Component, Mechanism, RestFigure, Rig};
use crate::rotation::{from_euler, to_euler};
use crate::scene::{SceneTransform, is_finite};
use crate::values::{ComponentChannels, Hold, Offsets, ResolvedSpace};

/// How far ahead of a head its target starts, in sizes of the head component.
pub(super) const GAZE_DISTANCE: f64 = 3.0;
/// An offset that would move by less than this many of the component's sizes keeps its bits.
const SAME_PLACE: f64 = 5e-7;

#[derive(Clone, Debug)]
pub(crate) struct ComponentContext {
    pub(crate) anchor: SpaceFrame,
    pub(crate) parent_rotation: DQuat,
    /// The bone that a pin holds on to, if it is not the scene.
    held_on: Option<Box<SceneTransform>>,
    pub(crate) base: ComponentBase,
}

/// The component in the base pose, carried by its parent as that now stands.
#[derive(Clone, Debug)]
pub(crate) enum ComponentBase {
    Single { position: DVec3, frame: DQuat },
    Limb(LimbBase),
}

/// How a space turns [`Offsets`] into places in the scene.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SpaceFrame {
    /// Takes what the parent carries to where the space carries it.
    drift: SceneTransform,
    axes: DMat3,
    size: f64,
}

/// An end's place and frame, and its pole, in the scene.
#[derive(Clone, Copy, Debug)]
pub(crate) struct IkTargets {
    pub(crate) goal: DVec3,
    pub(crate) frame: DQuat,
    pub(crate) pole: DVec3,
}

impl SpaceFrame {
    #[inline(always)]
    fn new(
        figure: &RestFigure,
        component: &Component,
        space: ResolvedSpace,
        scenes: &mut ScenePoses,
    ) -> Option<Self> {
        let top = component.tops[0];
        let to_base = |scenes: &mut ScenePoses| match component.is_root() {
            true => SceneTransform::IDENTITY,
            false => scenes.carry_back(top),
        };
        let (drift, axes) = match space {
            ResolvedSpace::Parent if component.is_root() => {
                (SceneTransform::IDENTITY, DMat3::IDENTITY)
            }
            ResolvedSpace::Parent => {
                let carried =
                    scenes.carry_of(top).matrix.matrix3 * scenes.base.parent_of(top).matrix.matrix3;
                let rest = figure.skeleton.parent(top).map(|bone| figure.rest(bone).matrix.matrix3);
                (SceneTransform::IDENTITY, rest.map_or(carried, |rest| carried * rest.inverse()))
            }
            ResolvedSpace::World => match scenes.world {
                None => (to_base(scenes), DMat3::IDENTITY),
                Some(world) => (world * to_base(scenes), world.matrix.matrix3),
            },
            ResolvedSpace::Hips(bone) | ResolvedSpace::Bone(bone) => {
                let since_rest = scenes.posed.get(bone).matrix.matrix3
                    * figure.rest(bone).matrix.matrix3.inverse();
                (scenes.carry_of(bone) * to_base(scenes), since_rest)
            }
        };
        let axes = axes * figure.axes;
        (is_finite(&drift.matrix) && axes.determinant().is_normal()).then_some(Self {
            drift,
            axes,
            size: component.size,
        })
    }

    #[inline]
    pub(crate) fn point(&self, zero: DVec3, offset: Vec3) -> DVec3 {
        self.drift.matrix.transform_point3(zero) + self.axes * offset.as_dvec3()
    }

    /// The offset that gives `point`: `old`, if that does.
    pub(crate) fn offset(&self, zero: DVec3, point: DVec3, old: Vec3) -> Vec3 {
        let miss = point - self.point(zero, old);
        if miss.length() <= SAME_PLACE * self.size {
            return old;
        }
        (old.as_dvec3() + self.axes.inverse() * miss).as_vec3()
    }

    pub(crate) fn frame(&self, zero: DQuat) -> DQuat {
        self.drift.rotation * zero
    }

    pub(crate) fn orient(&self, zero: DQuat, frame: DQuat, old: Vec3, spin: Option<f64>) -> Vec3 {
        to_euler(self.frame(zero).inverse() * frame, old, spin)
    }
}

impl ComponentContext {
    /// `None` where something above the component is scaled to nothing. `last_stance` is a limb's in
    /// the instant before, and is left as its stance in this one.
    #[inline(always)]
    pub(super) fn new(
        rig: &Rig,
        component: &Component,
        values: &ComponentChannels,
        scenes: &mut ScenePoses,
        last_stance: &mut Option<Arc<LimbGeometry>>,
    ) -> Option<Self> {
        let (top, figure) = (component.tops[0], rig.figure());
        let parent = if component.is_root() {
            SceneTransform::IDENTITY
        } else {
            scenes.posed.parent_of(top)
        };
        let anchor = SpaceFrame::new(figure, component, values.space, scenes)?;
        let base = match &component.body {
            Mechanism::Root { pivot, frame } => {
                ComponentBase::Single { position: *pivot, frame: *frame }
            }
            Mechanism::Bone(single) | Mechanism::Aim(single) => {
                let placed = scenes.posed.get(single.bone);
                ComponentBase::Single {
                    position: placed.position(),
                    frame: placed.rotation * single.frame,
                }
            }
            Mechanism::Limb(limb) => {
                let handedness = parent.matrix.matrix3.determinant().signum();
                last_stance.take_if(|last| !last.fits(scenes.posed.pose(), handedness));
                let stance = last_stance.get_or_insert_with(|| {
                    let bones = InParent::new(&figure.skeleton, scenes, top);
                    Arc::new(LimbGeometry::new(limb, handedness, bones))
                });
                ComponentBase::Limb(LimbBase::new(stance.clone(), &parent)?)
            }
        };
        let held_on = values.hold.and_then(|hold| Some(Box::new(scenes.posed.get(hold.to?))));
        Some(Self { anchor, parent_rotation: parent.rotation, held_on, base })
    }

    /// Whether the component leaves the pose as it finds it, so that there is nothing to solve.
    pub(super) fn is_idle(
        component: &Component,
        values: &ComponentChannels,
        scenes: &mut ScenePoses,
        rig: &Rig,
    ) -> bool {
        let still = |carry: SceneTransform, bone: Bone| {
            carry.is_still(rig.figure().position(bone), component.size)
        };
        let top = component.tops[0];
        if !values.is_base() {
            return false;
        }
        if values.space == ResolvedSpace::Parent
            && (component.tops.len() == 1 || component.is_root())
        {
            return true;
        }
        let by_space = match values.space {
            ResolvedSpace::Parent => scenes.carry_of(top),
            ResolvedSpace::World => scenes.world(),
            ResolvedSpace::Hips(bone) | ResolvedSpace::Bone(bone) => scenes.carry_of(bone),
        };
        component.tops.iter().all(|&top| still(by_space * scenes.carry_back(top), top))
    }

    /// Where the offsets are measured from, before the space moves it.
    pub(crate) fn zero(&self, component: &Component, values: &ComponentChannels) -> IkTargets {
        match (&self.base, &component.body) {
            (ComponentBase::Limb(base), _) => base.zero(values),
            (&ComponentBase::Single { position, frame }, Mechanism::Aim(_)) => {
                let goal = position + frame * DVec3::Y * (GAZE_DISTANCE * component.size);
                IkTargets { goal, frame, pole: position }
            }
            (&ComponentBase::Single { position, frame }, _) => {
                IkTargets { goal: position, frame, pole: position }
            }
        }
    }

    /// What the offsets say, in the scene.
    pub(crate) fn places(&self, component: &Component, values: &ComponentChannels) -> IkTargets {
        let zero = self.zero(component, values);
        IkTargets {
            goal: self.anchor.point(zero.goal, values.offsets.goal),
            frame: self.anchor.frame(zero.frame) * from_euler(values.offsets.orient),
            pole: self.anchor.point(zero.pole, values.offsets.pole),
        }
    }

    /// The offsets that say `places` in this context's space, for the channels that the component has.
    pub(crate) fn offsets_for(
        &self,
        component: &Component,
        values: &ComponentChannels,
        places: IkTargets,
    ) -> Offsets {
        let (zero, old) = (self.zero(component, values), values.offsets);
        let is_jointed = component.limb().is_some_and(|limb| !limb.is_chain());
        let mut offsets =
            Offsets { goal: self.anchor.offset(zero.goal, places.goal, old.goal), ..old };
        if is_jointed || matches!(component.body, Mechanism::Bone(_) | Mechanism::Root { .. }) {
            offsets.orient = self.anchor.orient(zero.frame, places.frame, old.orient, None);
        }
        if is_jointed {
            offsets.pole = self.anchor.offset(zero.pole, places.pole, old.pole);
        }
        offsets
    }

    /// The bone that a pin holds on to, or the scene.
    pub(crate) fn held_on(&self) -> SceneTransform {
        self.held_on.as_deref().copied().unwrap_or(SceneTransform::IDENTITY)
    }

    /// A pin's place and frame in the scene.
    pub(crate) fn held(&self, hold: &Hold) -> (DVec3, DQuat) {
        let on = self.held_on();
        let position = on.matrix.transform_point3(hold.position.as_dvec3());
        (position, on.rotation * hold.rotation.as_dquat().normalize())
    }
}
