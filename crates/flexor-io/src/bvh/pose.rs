//! A capture's numbers as transforms, still in its own units and axes.

use flexor::{Affine3A, Quat, Transform, Vec3};

use super::parse::{Capture, Channel, Joint};

/// Which joints' position channels are measured from their offsets, and do not replace them.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Added {
    pub(super) roots: bool,
    pub(super) others: bool,
}

impl Joint {
    pub(super) fn has_position(&self) -> bool {
        self.channels.iter().any(|channel| matches!(channel, Channel::Position(_)))
    }
}

impl Capture {
    /// A joint's transform in its parent on a frame.
    pub(super) fn local(&self, joint: &Joint, frame: usize, added: Added) -> Transform {
        let added = if joint.parent.is_none() { added.roots } else { added.others };
        let origin = if added { joint.offset } else { Vec3::ZERO };
        let numbers = &self.numbers[frame * self.width + joint.column..];
        let mut local = Transform::at(joint.offset);
        for (channel, &number) in joint.channels.iter().zip(numbers) {
            match *channel {
                Channel::Position(axis) => local.translation[axis] = origin[axis] + number,
                Channel::Rotation(axis) => {
                    local.rotation *= Quat::from_axis_angle(Vec3::AXES[axis], number.to_radians());
                }
                Channel::Scale(axis) => local.scale[axis] = number,
            }
        }
        local
    }

    pub(super) fn pose(&self, frame: usize, added: Added) -> Vec<Transform> {
        self.joints.iter().map(|joint| self.local(joint, frame, added)).collect()
    }

    /// The pose with no rotations. A bone whose length is only in its position channels has the
    /// length of the first frame.
    pub(super) fn zero_pose(&self, added: Added) -> Vec<Transform> {
        let offset = |joint: &Joint| match joint.parent {
            Some(_) if joint.offset == Vec3::ZERO && self.frames > 0 => {
                self.local(joint, 0, added).translation
            }
            _ => joint.offset,
        };
        self.joints.iter().map(offset).map(Transform::at).collect()
    }

    /// Where each joint is in a pose.
    pub(super) fn positions(&self, pose: &[Transform]) -> Vec<Vec3> {
        let mut matrices: Vec<Affine3A> = Vec::with_capacity(pose.len());
        for (joint, local) in self.joints.iter().zip(pose) {
            let parent = joint.parent.map_or(Affine3A::IDENTITY, |parent| matrices[parent]);
            matrices.push(parent * local.to_matrix());
        }
        matrices.iter().map(|matrix| matrix.translation.into()).collect()
    }

    /// A few frames, spread evenly, that stand for the whole capture.
    pub(super) fn sample_frames(&self) -> impl Iterator<Item = usize> + use<> {
        const SAMPLES: usize = 48;
        (0..self.frames).step_by(self.frames.div_ceil(SAMPLES).max(1))
    }
}
