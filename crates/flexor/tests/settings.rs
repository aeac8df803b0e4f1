//! Chained settings change their own field, and no other.

use flexor::anatomy::{BodyPart, LimbAnatomy, Role};
use flexor::ragdoll::BodyState;
use flexor::{Bone, Quat, Vec3};

#[test]
fn a_body_state_takes_its_velocities() {
    let state = BodyState::new(Vec3::Y, Quat::IDENTITY)
        .with_linear_velocity([2.0, 0.0, 0.0])
        .with_angular_velocity(Vec3::Z);
    assert_eq!(state.velocity_at(Vec3::Y + Vec3::X), Vec3::new(2.0, 1.0, 0.0));
}

#[test]
fn a_hinge_goes_to_the_joint_of_its_bone() {
    let [hip, knee, ankle] = [3, 4, 5].map(Bone::new);
    let leg = LimbAnatomy::new(BodyPart::new(Role::Leg), &[hip, knee], Vec3::ZERO)
        .with_hinge(knee, Vec3::X)
        .with_hinge(ankle, Vec3::Z);
    assert_eq!(leg.joints[0].hinge, None);
    assert_eq!(leg.joints[1].hinge, Some(Vec3::X));
}
