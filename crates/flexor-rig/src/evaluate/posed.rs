use flexor::glam::{DQuat, DVec3};
use flexor::{ModelPose, Pose, Quat, Vec3};

use crate::Pivot;
use crate::evaluate::{ComponentBase, ComponentContext, Evaluation, SinglePose};
use crate::rig::{Allowed, Component, Handle, HandleKind, Mechanism, Rig};
use crate::values::{ComponentChannels, Setting};

/// A rig at one instant: its pose, its matrices and where its handles are.
#[derive(Clone, Debug)]
pub struct Posed {
    rig: Rig,
    instant: Evaluation,
    model: ModelPose,
    handles: Vec<PosedHandle>,
}

/// A handle as it is seen, in the scene.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PosedHandle {
    /// What an edit calls it, such as `arm.L.wrist`.
    pub name: String,
    /// The operations that it takes.
    pub allows: Allowed,
    /// Where it is.
    pub position: Vec3,
    /// Its own frame, with X along the bone. `rotate_to` takes the same.
    pub rotation: Quat,
    /// Its own frame with the character at rest.
    pub rest_rotation: Quat,
    /// The frame that it would have if only the joints above it had turned.
    pub parent_rotation: Quat,
    /// Its component's [`size`](Component::size).
    pub size: f32,
}

impl PosedHandle {
    /// A handle of size 1 that stands alone, for a host that places handles itself.
    pub fn new(name: impl Into<String>, allows: Allowed, position: Vec3, rotation: Quat) -> Self {
        Self {
            name: name.into(),
            allows,
            position,
            rotation,
            rest_rotation: rotation,
            parent_rotation: rotation,
            size: 1.0,
        }
    }
}

impl Posed {
    /// The instant must have been evaluated with its contexts kept.
    pub(crate) fn new(rig: &Rig, instant: Evaluation) -> Self {
        let model = ModelPose::new(rig.skeleton(), instant.scenes.posed.pose());
        let mut posed = Self { rig: rig.clone(), instant, model, handles: Vec::new() };
        posed.handles =
            posed.instant.values.keys().flat_map(|&id| posed.handles_of(rig.get(id))).collect();
        posed
    }

    /// Every bone's local transform.
    pub fn pose(&self) -> &Pose {
        self.instant.scenes.posed.pose()
    }

    /// Every bone's matrix in the scene.
    pub fn model(&self) -> &ModelPose {
        &self.model
    }

    /// The handles of [`Rig::components`] in order, then those of each `bone:NAME` that is in use.
    pub fn handles(&self) -> &[PosedHandle] {
        &self.handles
    }

    /// The handle that an edit would call `name`. That may be any `bone:NAME`.
    pub fn handle(&self, name: &str) -> Option<PosedHandle> {
        let target = self.rig.find_target(name).ok()?;
        let path = target.handle_or_own()?.path();
        let known = self.handles.iter().find(|handle| handle.name == path).cloned();
        known.or_else(|| self.handles_of(target.component).pop())
    }

    /// Where a part of a leg's sole is. Where there is no sole, every pivot is the end handle.
    pub fn pivot(&self, component: &str, pivot: Pivot) -> Option<Vec3> {
        let component = self.rig.component(component)?;
        let end = self.handle(component.end_handle().path())?;
        let context = self.instant.contexts.get(&component.id).map(|context| &context.base);
        let (Some(limb), Some(ComponentBase::Limb(base))) = (component.limb(), context) else {
            return Some(end.position);
        };
        let values = self.instant.values.get(&component.id)?;
        let (mut point, ball) = (limb.pivot(pivot, values), limb.pivot(Pivot::Ball, values));
        if pivot == Pivot::Toe {
            point = ball + limb.roll(values).heel_lift.inverse() * (point - ball);
        }
        Some(end.position + end.rotation * point * base.unit() as f32)
    }

    fn handles_of(&self, component: &Component) -> Vec<PosedHandle> {
        let stage =
            self.instant.contexts.get(&component.id).zip(self.instant.values.get(&component.id));
        let places = match stage {
            Some((context, values)) => handle_places(component, context, values),
            None => self.places_from_bones(component),
        };
        let (figure, top) = (self.rig.figure(), component.tops[0]);
        let parent = self.rig.skeleton().parent(top).filter(|_| !component.is_root());
        let parent_at_rest = parent.map_or(DQuat::IDENTITY, |parent| figure.rest(parent).rotation);
        let parent_now = stage.map(|(context, _)| context.parent_rotation);
        let parent_now =
            parent_now.unwrap_or_else(|| self.instant.scenes.posed.clone().parent_of(top).rotation);
        let carried = (parent_now * parent_at_rest.inverse()).as_quat();
        let mut turned_above = carried;
        let posed = |(handle, (position, frame)): (&Handle, (DVec3, DQuat))| {
            let rotation = frame.as_quat().normalize();
            let above = if handle.part == HandleKind::Pole { carried } else { turned_above };
            turned_above = rotation * handle.rest_rotation.inverse();
            PosedHandle {
                name: handle.path().to_owned(),
                allows: handle.allows(),
                position: position.as_vec3(),
                rotation,
                rest_rotation: handle.rest_rotation,
                parent_rotation: (above * handle.rest_rotation).normalize(),
                size: component.size(),
            }
        };
        component.handles().iter().zip(places).map(posed).collect()
    }

    /// For a component that did not run: a bone that nothing names, or one scaled to nothing.
    fn places_from_bones(&self, component: &Component) -> Vec<(DVec3, DQuat)> {
        let mut scene = self.instant.scenes.posed.clone();
        let place = |handle: &Handle| {
            let bone = handle.bone().unwrap_or(component.bones()[0]);
            let (placed, rest) = (scene.get(bone), self.rig.figure().rest(bone));
            (
                placed.position(),
                placed.rotation * rest.rotation.inverse() * handle.rest_rotation.as_dquat(),
            )
        };
        component.handles().iter().map(place).collect()
    }
}

/// Each handle's position and frame in the scene.
pub(crate) fn handle_places(
    component: &Component,
    context: &ComponentContext,
    values: &ComponentChannels,
) -> Vec<(DVec3, DQuat)> {
    let parts = component.handles().iter().map(|handle| handle.part);
    if let (Mechanism::Limb(limb), ComponentBase::Limb(base)) = (&component.body, &context.base) {
        let pose = base.solve(limb, context, values);
        let place = |part| {
            let (position, joint) = match part {
                HandleKind::Joint(joint) => (pose.position(joint), joint),
                HandleKind::Tip => (pose.end(), limb.segment_count()),
                HandleKind::Pole => (pose.unshaped(limb, base, values).shown_pole(limb, values), 1),
            };
            (
                base.point_in_scene(position.as_dvec3()),
                base.frame_in_scene(pose.frame(limb, base, joint).as_dquat()),
            )
        };
        return parts.map(place).collect();
    }
    let pose = SinglePose::new(component, context, values);
    // A target that the head does not fully follow is shown where the head does look.
    let follows = values.settings[Setting::Look] >= 1.0;
    let gazed_at = pose.position + pose.frame * DVec3::Y * pose.target.distance(pose.position);
    let target = if follows { pose.target } else { gazed_at };
    parts
        .map(|part| (if part == HandleKind::Tip { target } else { pose.position }, pose.frame))
        .collect()
}
