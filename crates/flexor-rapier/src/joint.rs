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
pub(crate) struct Link {
    /// Holds the pivot and the limits.
    pub(crate) handle: ImpulseJointHandle,
    /// Holds the motors. Rapier runs none on the axes of a cone, so a cone's are in a second joint.
    motors: ImpulseJointHandle,
    /// Keeps the bone square to a hinge that can also twist, which no locked axis of rapier's does.
    plane: Option<ImpulseJointHandle>,
    /// Bounds the twist of a joint that also swings. See [`Self::aim_twist`].
    twist: Option<ImpulseJointHandle>,
    /// Turns the parent's frame to the middle of a hinge's range, where rapier's angles behave best.
    middle: Quat,
    /// What holds it when it is limp.
    friction_torque: f32,
    drive: Option<Drive>,
}

impl Link {
    pub(crate) fn insert(
        sets: &mut Sets<'_>,
        joint: &RagdollJoint,
        [parent, child]: [RigidBodyHandle; 2],
        size: f32,
        friction_torque: f32,
    ) -> Self {
        let limits = joint.limits;
        let mut data = GenericJoint::new(JointAxesMask::LIN_AXES);
        data.set_contacts_enabled(joint.collides);
        let (mut middle, mut plane) = (Quat::IDENTITY, None);
        let twist = limits.twist_range();
        if let Some([min, max]) = limits.hinge_range() {
            let spread = (max - min) / 2.0;
            middle = Quat::from_rotation_z(min + spread);
            if twist == Some([0.0; 2]) {
                data.lock_axes(JointAxesMask::ANG_Y);
                limit(&mut data, JointAxis::AngZ, [-spread, spread]);
            } else {
                limit_swing(&mut data, [0.0, spread]);
                let mut square = GenericJoint::new(JointAxesMask::empty());
                limit_swing(&mut square, [FRAC_PI_2; 2]);
                plane = Some(sets.joints.insert(parent, child, square, true));
            }
        } else if let Some(angle) = limits.cone_angle() {
            limit_swing(&mut data, [0.0, angle]);
        }
        let mut twist_joint = None;
        match twist {
            Some(range) if data.coupled_axes.is_empty() && data.locked_axes.intersects(SWING) => {
                limit(&mut data, JointAxis::AngX, range);
            }
            Some(range) => {
                let mut apart = GenericJoint::new(JointAxesMask::empty());
                limit(&mut apart, JointAxis::AngX, range);
                twist_joint = Some(sets.joints.insert(parent, child, apart, true));
            }
            None => {}
        }
        let handle = sets.joints.insert(parent, child, data, true);
        let motors = if data.coupled_axes.is_empty() {
            handle
        } else {
            sets.joints.insert(parent, child, GenericJoint::new(JointAxesMask::empty()), true)
        };
        let drive = joint.drive.map(|drive| drive.scaled(size * size));
        Self { handle, motors, plane, twist: twist_joint, middle, friction_torque, drive }
    }

    pub(crate) fn set_frames(&self, sets: &mut Sets<'_>, frames: JointFrames) {
        let bone_onto_hinge = Quat::from_rotation_y(-FRAC_PI_2);
        let plane = self.plane.map(|plane| (plane, bone_onto_hinge));
        for (handle, turn) in
            [(self.handle, self.middle), (self.motors, self.middle)].into_iter().chain(plane)
        {
            let Some(joint) = sets.joints.get_mut(handle, true) else { continue };
            let pose =
                |frame: Transform, turn| Pose::from_parts(frame.translation, frame.rotation * turn);
            joint.data.set_local_frame1(pose(frames.parent, turn));
            joint.data.set_local_frame2(pose(frames.child, Quat::IDENTITY));
        }
    }

    /// Turns both frames of the twist limit to halfway along the swing, given the bodies' rotations.
    ///
    /// Twist changes with spin about the bisector of the two X axes, but rapier only holds spin about
    /// the parent's. Left so, a joint that has swung far winds past its limit and jams.
    pub(crate) fn aim_twist(&self, sets: &mut Sets<'_>, [parent, child]: [Quat; 2]) {
        let Some(main) = sets.joints.get(self.handle) else { return };
        let (socket, plug) = (main.data.local_frame1.rotation, main.data.local_frame2.rotation);
        let Some(joint) = self.twist.and_then(|twist| sets.joints.get_mut(twist, false)) else {
            return;
        };
        let turn = (parent * socket).inverse() * child * plug;
        let bisector = (Vec3::X + turn * Vec3::X).normalize_or(Vec3::Y);
        let half_swing = Quat::from_rotation_arc(Vec3::X, bisector);
        let twist = (half_swing * half_swing).inverse() * turn;
        joint.data.local_frame1.rotation = (socket * half_swing).normalize();
        joint.data.local_frame2.rotation = (plug * turn.inverse() * half_swing * twist).normalize();
    }

    /// Drives the joint toward `target`, the child's rotation in the parent, at this part of its
    /// strength. With no strength or no drive, only its friction holds it.
    pub(crate) fn drive(&self, sets: &mut Sets<'_>, target: Quat, strength: f32) {
        let Some(joint) = sets.joints.get_mut(self.motors, true) else { return };
        let data = &mut joint.data;
        let turn = data.local_frame1.rotation.inverse() * target * data.local_frame2.rotation;
        let turn = if turn.w < 0.0 { -turn } else { turn };
        for (axis, sine) in ANGULAR.into_iter().zip(turn.xyz().to_array()) {
            let (model, stiffness, damping, most) = match self.drive.filter(|_| strength > 0.0) {
                Some(drive) => (
                    match drive.mode {
                        DriveMode::Acceleration => MotorModel::AccelerationBased,
                        _ => MotorModel::ForceBased,
                    },
                    drive.stiffness * strength,
                    // This keeps the ratio of damping.
                    drive.damping * strength.sqrt(),
                    drive.max_torque.map_or(f32::MAX, |torque| torque * strength),
                ),
                None => (
                    MotorModel::ForceBased,
                    0.0,
                    self.friction_torque / CREEP_SPEED,
                    self.friction_torque,
                ),
            };
            // Rapier takes a motor with no stiffness and no damping for a rigid one.
            let most = if stiffness + damping > 0.0 { most } else { 0.0 };
            // Its angle about an axis is twice the arcsine of that part of the quaternion.
            data.set_motor(axis, 2.0 * sine.clamp(-1.0, 1.0).asin(), 0.0, stiffness, damping);
            data.set_motor_model(axis, model).set_motor_max_force(axis, most);
        }
    }
}

fn limit(data: &mut GenericJoint, axis: JointAxis, range: [f32; 2]) {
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
