//! One of a profile's joints as rapier joints.
//!
//! A joint's frames have X along the bone and Z on the hinge. One rapier joint cannot hold every
//! combination of swing limit, twist limit and motors, so a joint here is up to four of them.

use std::f32::consts::{FRAC_PI_2, PI};

use flexor::ragdoll::{Drive, DriveMode, JointFrames, RagdollJoint};
use flexor::{Quat, Transform, Vec3};
use rapier3d::prelude::{
    GenericJoint, ImpulseJointHandle, JointAxesMask, JointAxis, MotorModel, Pose, RigidBodyHandle,
};

use crate::Sets;

const ANGULAR: [JointAxis; 3] = [JointAxis::AngX, JointAxis::AngY, JointAxis::AngZ];
const SWING: JointAxesMask = JointAxesMask::ANG_Y.union(JointAxesMask::ANG_Z);

/// Below this speed, in radians a second, a joint's friction fades to nothing.
const CREEP_SPEED: f32 = 0.002;

/// One joint in the world.
#[derive(Clone, Copy, Debug)]
pub(crate) struct InsertedJoint {
    /// Holds the pivot and the limits.
    pub(crate) handle: ImpulseJointHandle,
    /// Holds the motors. Rapier runs none on the axes of a cone, so a cone's are in a second joint.
    motors: ImpulseJointHandle,
    /// Keeps the bone perpendicular to the hinge axis, in a hinge that can also twist. Locking one of
    /// rapier's axes cannot do that.
    hinge_plane: Option<ImpulseJointHandle>,
    /// Bounds the twist of a joint that also swings. See [`Self::align_twist_limit`].
    twist_limit: Option<ImpulseJointHandle>,
    /// Rotates the parent's frame to the middle of a hinge's range, where rapier's angles behave best.
    to_mid_range: Quat,
    /// The torque with which it resists when it is limp.
    friction_torque: f32,
    drive: Option<Drive>,
}

/// What each of a joint's three angular motors is set to.
struct MotorGains {
    model: MotorModel,
    stiffness: f32,
    damping: f32,
    max_torque: f32,
}

impl InsertedJoint {
    /// Adds the joint with no frames yet. `scale` is world units for each model unit.
    pub(crate) fn insert(
        sets: &mut Sets<'_>,
        joint: &RagdollJoint,
        [parent, child]: [RigidBodyHandle; 2],
        scale: f32,
        friction_torque: f32,
    ) -> Self {
        let mut add = |data: GenericJoint| sets.joints.insert(parent, child, data, true);
        let unconstrained = || GenericJoint::new(JointAxesMask::empty());
        let limits = joint.limits;
        let twist_range = limits.twist_range();
        let mut main = GenericJoint::new(JointAxesMask::LIN_AXES);
        main.set_contacts_enabled(joint.collides);

        let mut to_mid_range = Quat::IDENTITY;
        let mut hinge_plane = None;
        if let Some([min, max]) = limits.hinge_range() {
            let half_range = (max - min) / 2.0;
            to_mid_range = Quat::from_rotation_z(min + half_range);
            if twist_range == Some([0.0; 2]) {
                main.lock_axes(JointAxesMask::ANG_Y);
                limit_axis(&mut main, JointAxis::AngZ, [-half_range, half_range]);
            } else {
                // A cone about the middle of the range, cut by the hinge's plane, is the range.
                limit_swing(&mut main, [0.0, half_range]);
                let mut right_angle = unconstrained();
                limit_swing(&mut right_angle, [FRAC_PI_2; 2]);
                hinge_plane = Some(add(right_angle));
            }
        } else if let Some(angle) = limits.cone_angle() {
            limit_swing(&mut main, [0.0, angle]);
        }

        let has_cone = !main.coupled_axes.is_empty();
        let mut twist_limit = None;
        if let Some(range) = twist_range {
            if !has_cone && main.locked_axes.intersects(SWING) {
                limit_axis(&mut main, JointAxis::AngX, range);
            } else {
                let mut twist = unconstrained();
                limit_axis(&mut twist, JointAxis::AngX, range);
                twist_limit = Some(add(twist));
            }
        }

        let handle = add(main);
        let motors = if has_cone { add(unconstrained()) } else { handle };
        let drive = joint.drive.map(|drive| drive.scaled(scale * scale));
        Self { handle, motors, hinge_plane, twist_limit, to_mid_range, friction_torque, drive }
    }

    /// Sets where the joint is in each of its two bodies.
    pub(crate) fn set_frames(&self, sets: &mut Sets<'_>, frames: JointFrames) {
        let pose = |frame: Transform, offset: Quat| {
            Pose::from_parts(frame.translation, frame.rotation * offset)
        };
        let mut set = |handle: ImpulseJointHandle, parent_offset: Quat| {
            if let Some(joint) = sets.joints.get_mut(handle, true) {
                joint.data.set_local_frame1(pose(frames.parent, parent_offset));
                joint.data.set_local_frame2(pose(frames.child, Quat::IDENTITY));
            }
        };
        set(self.handle, self.to_mid_range);
        set(self.motors, self.to_mid_range);
        if let Some(plane) = self.hinge_plane {
            // This puts the parent's X on the hinge, which the child's X is kept perpendicular to.
            set(plane, Quat::from_rotation_y(-FRAC_PI_2));
        }
    }

    /// Rotates both frames of the twist limit to halfway along the swing, given the bodies' rotations
    /// in the world.
    ///
    /// Twist changes with spin about the bisector of the two X axes, but rapier only holds spin about
    /// the parent's. Left so, a joint that has swung far winds past its limit and jams.
    pub(crate) fn align_twist_limit(&self, sets: &mut Sets<'_>, [parent, child]: [Quat; 2]) {
        let Some(main) = sets.joints.get(self.handle) else { return };
        let frame_in_parent = main.data.local_frame1.rotation;
        let frame_in_child = main.data.local_frame2.rotation;
        let Some(joint) = self.twist_limit.and_then(|twist| sets.joints.get_mut(twist, false))
        else {
            return;
        };
        // The child's frame in the parent's frame, split as swing * twist.
        let relative = (parent * frame_in_parent).inverse() * child * frame_in_child;
        let bisector = (Vec3::X + relative * Vec3::X).normalize_or(Vec3::Y);
        let half_swing = Quat::from_rotation_arc(Vec3::X, bisector);
        let twist = (half_swing * half_swing).inverse() * relative;
        // Both new frames have X on the bisector, and differ by the twist alone.
        joint.data.local_frame1.rotation = (frame_in_parent * half_swing).normalize();
        joint.data.local_frame2.rotation =
            (frame_in_child * relative.inverse() * half_swing * twist).normalize();
    }

    /// Drives the joint toward `target`, the child's rotation in the parent, at this fraction of its
    /// strength. With no strength or no drive, only its friction holds it.
    pub(crate) fn drive(&self, sets: &mut Sets<'_>, target: Quat, strength: f32) {
        let Some(joint) = sets.joints.get_mut(self.motors, true) else { return };
        let data = &mut joint.data;
        let relative = data.local_frame1.rotation.inverse() * target * data.local_frame2.rotation;
        let relative = if relative.w < 0.0 { -relative } else { relative };
        let MotorGains { model, stiffness, damping, max_torque } = self.gains(strength);
        // Rapier takes a motor with no stiffness and no damping for a rigid one.
        let max_torque = if stiffness + damping > 0.0 { max_torque } else { 0.0 };
        for (axis, sine) in ANGULAR.into_iter().zip(relative.xyz().to_array()) {
            // Rapier's angle about an axis is twice the arcsine of that part of the quaternion.
            let angle = 2.0 * sine.clamp(-1.0, 1.0).asin();
            data.set_motor(axis, angle, 0.0, stiffness, damping);
            data.set_motor_model(axis, model).set_motor_max_force(axis, max_torque);
        }
    }

    fn gains(&self, strength: f32) -> MotorGains {
        match self.drive.filter(|_| strength > 0.0) {
            Some(drive) => MotorGains {
                model: match drive.mode {
                    DriveMode::Acceleration => MotorModel::AccelerationBased,
                    _ => MotorModel::ForceBased,
                },
                stiffness: drive.stiffness * strength,
                // The damping ratio, damping / (2 sqrt(stiffness * inertia)), stays the same.
                damping: drive.damping * strength.sqrt(),
                max_torque: drive.max_torque.map_or(f32::MAX, |torque| torque * strength),
            },
            // Dry friction is a stiff damper whose torque is capped.
            None => MotorGains {
                model: MotorModel::ForceBased,
                stiffness: 0.0,
                damping: self.friction_torque / CREEP_SPEED,
                max_torque: self.friction_torque,
            },
        }
    }
}

/// Bounds the angle about one axis, or locks it if it has no range.
fn limit_axis(data: &mut GenericJoint, axis: JointAxis, range: [f32; 2]) {
    if range == [0.0; 2] {
        data.lock_axes(axis.into());
    } else {
        data.set_limits(axis, range);
    }
}

/// Bounds the angle between the two frames' X axes.
fn limit_swing(data: &mut GenericJoint, range: [f32; 2]) {
    if range[1] == 0.0 {
        data.lock_axes(SWING);
    } else if range[1] < PI {
        data.coupled_axes = SWING;
        data.set_limits(JointAxis::AngY, range);
    }
}
