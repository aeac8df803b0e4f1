//! Edits of a head, which stop at its neck's range. Positions and rotations are in the scene.

use flexor::glam::{DQuat, DVec3};

use super::component::ComponentEditor;
use crate::evaluate::{SingleBonePose, looking_along};
use crate::rotation::{InDoubles, angle_of, slerp, to_euler};
use crate::values::{ComponentChannels, Setting};

/// Two orientations, or a target and a line of sight, are the same within this many radians.
const SAME_DIRECTION: f64 = 1e-5;

impl ComponentEditor<'_> {
    /// With the head looking at `target`, or as near to it as the neck allows.
    pub(super) fn head_aimed(
        &self,
        values: &ComponentChannels,
        target: DVec3,
    ) -> ComponentChannels {
        let mut pose = self.bone_pose(values);
        let mut gaze = target - pose.position;
        if let Some(neck) = self.context.neck_range(self.component) {
            gaze = neck.limit(InDoubles, pose.frame, gaze).direction;
        }
        pose.frame = looking_along(InDoubles, pose.frame, gaze);
        pose.target = target;
        self.head_channels(&values.with_setting(Setting::Look, 1.0), pose, None)
    }

    /// `rotation`, cut short where it would take a head at `frame` out of its neck's range.
    pub(super) fn within_neck_range(&self, frame: DQuat, rotation: DQuat) -> DQuat {
        let Some(neck) = self.context.neck_range(self.component) else { return rotation };
        let from_centre = |frame: DQuat| angle_of(neck.centre.inverse() * frame);
        let range = neck.degrees.to_radians().max(from_centre(frame));
        let asked = from_centre(rotation * frame);
        if asked <= range + SAME_DIRECTION {
            return rotation;
        }
        slerp(neck.centre, rotation * frame, range / asked) * frame.inverse()
    }

    /// The channels that give a head this pose with no pin. `twist` is in degrees.
    pub(super) fn head_channels(
        &self,
        values: &ComponentChannels,
        pose: SingleBonePose,
        twist: Option<f64>,
    ) -> ComponentChannels {
        let origin = self.context.neutral_targets(self.component, values);
        let mut channels = values.unpinned();
        let from_base = origin.frame.inverse() * pose.frame;
        channels.joints[0].rotate = to_euler(from_base, values.joints[0].rotate, twist);
        let aimed_at = |target: DVec3| {
            let mut aimed = channels.clone();
            aimed.offsets.goal =
                self.context.space.offset(origin.goal, target, values.offsets.goal);
            aimed
        };

        // A target out of the neck's range is kept as given, as a goal out of reach is.
        let to_target = pose.target - pose.position;
        let line_of_sight = pose.frame * DVec3::Y * to_target.length();
        let is_off_line = line_of_sight.distance(to_target) > SAME_DIRECTION * to_target.length();
        if is_off_line && values.settings[Setting::Look] >= 1.0 {
            let kept = aimed_at(origin.pole + to_target);
            if angle_of(self.bone_pose(&kept).frame.inverse() * pose.frame) <= SAME_DIRECTION {
                return kept;
            }
        }
        // A head stays where its neck has it, which `origin.pole` holds.
        aimed_at(origin.pole + line_of_sight)
    }
}
