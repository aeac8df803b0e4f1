//! The result of an evaluation as an editor shows it: the pose, its matrices, and where each handle is.

use flexor::glam::{DQuat, DVec3};
use flexor::{ModelPose, Pose, Quat, Vec3};

use super::context::{ComponentBase, ComponentContext};
use super::evaluator::EvaluatedFrame;
use super::limb::SolvePurpose;
use super::single::SingleBonePose;
use crate::Pivot;
use crate::channels::Channels;
use crate::rig::{Allowed, Component, Handle, HandleKind};
use crate::values::{ComponentChannels, Setting};

/// A rig at one instant: its pose, its matrices and where its handles are.
#[derive(Clone, Debug)]
pub struct Posed {
    channels: Channels,
    frame: EvaluatedFrame,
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
    /// The frame that it would have if only the joints above it had rotated.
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
    /// The frame must have been evaluated from these channels, with every context kept.
    pub(super) fn new(channels: &Channels, frame: EvaluatedFrame) -> Self {
        let rig = channels.rig();
        let model = ModelPose::new(rig.skeleton(), frame.pose());
        let mut posed = Self { channels: channels.clone(), frame, model, handles: Vec::new() };
        let named_bones = channels.iter().filter(|(id, _)| *id >= rig.components().len());
        let components =
            rig.components().iter().chain(named_bones.map(|(id, _)| rig.component_at(id)));
        posed.handles = components.flat_map(|component| posed.handles_of(component)).collect();
        posed
    }

    /// Every bone's local transform.
    pub fn pose(&self) -> &Pose {
        self.frame.pose()
    }

    /// Every bone's matrix in the scene.
    pub fn model(&self) -> &ModelPose {
        &self.model
    }

    /// The handles of [`Rig::components`](crate::Rig::components) in order, then those of each
    /// `bone:NAME` that is in use.
    pub fn handles(&self) -> &[PosedHandle] {
        &self.handles
    }

    /// The handle that an edit would call `name`. That may be any `bone:NAME`.
    pub fn handle(&self, name: &str) -> Option<PosedHandle> {
        let target = self.channels.rig().find_target(name).ok()?;
        let path = target.handle_or_own()?.path();
        let known = self.handles.iter().find(|handle| handle.name == path).cloned();
        known.or_else(|| self.handles_of(target.component).pop())
    }

    /// Where a part of a leg's sole is. Where there is no sole, every pivot is the end handle.
    pub fn pivot(&self, component: &str, pivot: Pivot) -> Option<Vec3> {
        let component = self.channels.rig().component(component)?;
        let end = self.handle(component.end_handle().path())?;
        let base = self.frame.context(component.id).map(|context| &context.base);
        let (Some(limb), Some(ComponentBase::Limb(base))) = (component.limb(), base) else {
            return Some(end.position);
        };

        // Pivots are in the end's own frame, in lengths of the limb.
        let values = self.channels.of(component);
        let mut point = limb.pivot(pivot, values);
        if pivot == Pivot::Toe {
            // The toes stay down while the heel lifts about the ball.
            let ball = limb.pivot(Pivot::Ball, values);
            point = ball + limb.roll(values).heel_lift.inverse() * (point - ball);
        }
        Some(end.position + end.rotation * point * base.length_in_scene() as f32)
    }

    fn handles_of(&self, component: &Component) -> Vec<PosedHandle> {
        let places = match self.frame.context(component.id) {
            Some(context) => handle_places(component, context, self.channels.of(component)),
            None => self.places_from_bones(component),
        };

        // Both are rotations since the rest pose, in the scene.
        let parent_change = self.parent_change(component);
        let mut change_above = parent_change;
        let mut handles = Vec::with_capacity(places.len());
        for (handle, (position, frame)) in component.handles().iter().zip(places) {
            let rotation = frame.as_quat().normalize();
            let inherited =
                if handle.kind == HandleKind::Pole { parent_change } else { change_above };
            change_above = rotation * handle.rest_rotation.inverse();
            handles.push(PosedHandle {
                name: handle.path().to_owned(),
                allows: handle.allows(),
                position: position.as_vec3(),
                rotation,
                rest_rotation: handle.rest_rotation,
                parent_rotation: (inherited * handle.rest_rotation).normalize(),
                size: component.size(),
            });
        }
        handles
    }

    /// How a component's parent has rotated since the rest pose.
    fn parent_change(&self, component: &Component) -> Quat {
        let figure = self.channels.rig().figure();
        let top = component.tops[0];
        let parent = figure.skeleton.parent(top).filter(|_| !component.is_root());
        let at_rest = parent.map_or(DQuat::IDENTITY, |parent| figure.rest(parent).rotation);
        let now = match self.frame.context(component.id) {
            Some(context) => context.parent_rotation,
            None => self.frame.scenes.posed.clone().parent_of(top).rotation,
        };
        (now * at_rest.inverse()).as_quat()
    }

    /// For a component with no context: a bone that nothing names, or one that is scaled to nothing.
    fn places_from_bones(&self, component: &Component) -> Vec<(DVec3, DQuat)> {
        let figure = self.channels.rig().figure();
        let mut scene = self.frame.scenes.posed.clone();
        let place_of = |handle: &Handle| {
            let bone = handle.bone().unwrap_or(component.bones()[0]);
            let in_scene = scene.get(bone);
            let since_rest = in_scene.rotation * figure.rest(bone).rotation.inverse();
            (in_scene.position(), since_rest * handle.rest_rotation.as_dquat())
        };
        component.handles().iter().map(place_of).collect()
    }
}

/// The position and frame in the scene of each of a component's handles.
pub(crate) fn handle_places(
    component: &Component,
    context: &ComponentContext,
    values: &ComponentChannels,
) -> Vec<(DVec3, DQuat)> {
    let kinds = component.handles().iter().map(|handle| handle.kind);
    if let (Some(limb), ComponentBase::Limb(base)) = (component.limb(), &context.base) {
        let pose = base.solve(limb, context, values, SolvePurpose::Play);
        let place_of = |kind| {
            // A pole has the frame of the joint that it points.
            let (position, joint) = match kind {
                HandleKind::Joint(joint) => (pose.position(joint), joint),
                HandleKind::Tip => (pose.end(), limb.segment_count()),
                HandleKind::Pole => (pose.unshaped(limb, base, values).shown_pole(limb, values), 1),
            };
            let frame = pose.frame(limb, base, joint);
            (base.point_in_scene(position.as_dvec3()), base.frame_in_scene(frame.as_dquat()))
        };
        return kinds.map(place_of).collect();
    }

    // A target that the head does not fully follow is shown where the head does look.
    let pose = SingleBonePose::new(component, context, values);
    let shown_target = if values.settings[Setting::Look] >= 1.0 {
        pose.target
    } else {
        pose.position + pose.frame * DVec3::Y * pose.target.distance(pose.position)
    };
    let position_of = |kind| if kind == HandleKind::Tip { shown_target } else { pose.position };
    kinds.map(|kind| (position_of(kind), pose.frame)).collect()
}
