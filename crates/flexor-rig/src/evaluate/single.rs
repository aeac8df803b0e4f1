//! The root, a free bone and a head.

use flexor::Vec3;
use flexor::glam::{DAffine3, DMat3, DQuat, DVec3};

use super::{ComponentContext, ScenePoses};
use crate::rig::{Component, Mechanism};
use crate::rotation::{from_euler, slerp};
use crate::scene::{SceneTransform, is_sheared, stretch_along};
use crate::values::{ComponentChannels, Setting};

/// Where a single handle is, in the scene.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SinglePose {
    pub(crate) position: DVec3,
    pub(crate) frame: DQuat,
    /// What a head looks at. For any other bone, its position.
    pub(crate) target: DVec3,
}

impl SinglePose {
    pub(crate) fn new(
        component: &Component,
        context: &ComponentContext,
        values: &ComponentChannels,
    ) -> Self {
        let places = context.places(component, values);
        let (mut target, mut frame, mut look) =
            (places.goal, places.frame, f64::from(values.settings[Setting::Look]));
        if let Some(hold) = &values.hold {
            let ((position, held_frame), weight) = (context.held(hold), f64::from(hold.weight));
            (target, frame) = (
                target.lerp(position, weight),
                slerp(frame, held_frame, f64::from(hold.turn_weight())),
            );
            look += (1.0 - look) * weight;
        }
        if !matches!(component.body, Mechanism::Aim(_)) {
            return Self { position: target, frame, target };
        }
        let zero = context.zero(component, values);
        let (position, turned) = (zero.pole, zero.frame * from_euler(values.joints[0].rotate));
        Self {
            position,
            frame: slerp(turned, looking_along(turned, target - position), look),
            target,
        }
    }

    /// Returns whether the scale came out sheared.
    pub(super) fn write(
        &self,
        component: &Component,
        context: &ComponentContext,
        values: &ComponentChannels,
        scenes: &mut ScenePoses,
    ) -> bool {
        let zero = context.zero(component, values);
        let (origin, turn) = (zero.pole, self.frame * zero.frame.inverse());
        let stretch = stretch_along(self.frame, values.joints[0].scale);
        let axes = stretch * DMat3::from_quat(turn);
        let matrix = DAffine3::from_mat3_translation(axes, self.position - axes * origin);
        let carry = SceneTransform { matrix, rotation: turn };
        if component.is_root() {
            scenes.world = Some(carry);
        }
        let mut sheared = false;
        for &bone in component.bones() {
            let placed = carry * scenes.posed.get(bone);
            scenes.posed.place(bone, placed.position(), placed.rotation, 1e-9 * component.size);
            if values.joints[0].scale != Vec3::ONE {
                sheared |= is_sheared(scenes.posed.stretch(bone, stretch), stretch);
            }
        }
        sheared
    }
}

/// Turns a head about its neck and then nods it, so that it looks along `gaze` without tilting.
fn looking_along(head: DQuat, gaze: DVec3) -> DQuat {
    let gaze = (head.inverse() * gaze).normalize_or(DVec3::Y);
    let level = gaze.y.hypot(gaze.z);
    let turn = if level < 1e-6 { 0.0 } else { gaze.z.atan2(gaze.y) };
    head * DQuat::from_rotation_x(turn) * DQuat::from_rotation_z(-gaze.x.atan2(level))
}
