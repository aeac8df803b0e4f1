//! Ragdoll profiles, and conversions between poses and bodies.

use std::f32::consts::FRAC_PI_2;

use flexor::ik::Limits;
use flexor::ragdoll::{
    BodyState, Posture, Profile, RagdollBody, RagdollDescription, RagdollJoint, Shape,
};
use flexor::{Bone, ModelPose, Quat, Skeleton, Transform, Vec3};

use crate::harness::{Random, assert_near, figure, seven_ways};

/// The foot hangs from the root, as an IK rig leaves it, and the pelvis has no body.
fn skeleton() -> Skeleton {
    figure(&[
        ("root", None, [0.0; 3]),
        ("hips", Some(0), [0.0, 1.1, 0.0]),
        ("pelvis", Some(1), [0.05, 1.05, 0.0]),
        ("thigh", Some(2), [0.1, 1.0, 0.0]),
        ("shin", Some(3), [0.1, 0.5, 0.0]),
        ("foot", Some(0), [0.1, 0.1, 0.0]),
        ("shoe", Some(0), [0.1, 0.0, 0.1]),
    ])
}

fn description(knee_axis: Vec3) -> RagdollDescription {
    let ball = |bone: usize, center: [f32; 3]| {
        RagdollBody::new(bone, 2.0).with_shape(Shape::sphere(center, 0.1))
    };
    let mut foot = ball(5, [0.1, 0.1, 0.0]);
    foot.followers.push(Bone::new(6));
    RagdollDescription::default()
        .with_body(foot)
        .with_body(ball(1, [0.0, 1.1, 0.0]))
        .with_body(ball(3, [0.1, 0.8, 0.0]))
        .with_body(ball(4, [0.1, 0.3, 0.0]))
        .with_joint(RagdollJoint::new(1, 3, Limits::cone(1.0).with_twist(-0.5, 0.5)))
        .with_joint(RagdollJoint::new(3, 4, Limits::hinge(knee_axis, 0.0, 2.0)))
        .with_joint(RagdollJoint::new(4, 5, Limits::cone(0.5)))
}

fn profile() -> Profile {
    Profile::new(&skeleton(), description(Vec3::X)).unwrap()
}

fn resting(profile: &Profile, placement: Transform) -> [BodyState; 4] {
    let mut bodies = [BodyState::default(); 4];
    profile.bodies_from_pose(profile.skeleton().rest(), placement, 0.0, &mut bodies).unwrap();
    bodies
}

#[test]
fn torn_bodies_give_a_pose_of_whole_bones() {
    let positions = seven_ways(&skeleton(), 1e-4, |variant, pose| {
        let profile =
            Profile::new(&variant.skeleton, description(variant.direction(Vec3::X))).unwrap();
        let mut bodies = resting(&profile, Transform::IDENTITY);
        for bent in [0, 3] {
            bodies[bent] = BodyState::new([9.0; 3], variant.turn(Quat::from_rotation_x(FRAC_PI_2)));
        }
        bodies[1].position = variant.point([1.0, 1.1, 0.0]);
        profile.pose_from_bodies(&bodies, Transform::IDENTITY, pose).unwrap();
        assert!(profile.joint_excess(pose).all(|excess| excess < 1e-3), "{}", variant.name);
        false
    });
    assert_near(positions[4], [1.1, 0.5, 0.0], 1e-5);
    assert_near(positions[5], [1.1, 0.5, -0.4], 1e-5);
    assert_near(positions[6], [1.1, 0.4, -0.5], 1e-5);
}

#[test]
fn a_knee_bent_backward_is_measured_and_clamped() {
    let positions = seven_ways(&skeleton(), 1e-4, |variant, pose| {
        let profile =
            Profile::new(&variant.skeleton, description(variant.direction(Vec3::X))).unwrap();
        let mut bodies = resting(&profile, Transform::IDENTITY);
        bodies[3].rotation = variant.turn(Quat::from_rotation_x(-0.3));
        profile.pose_from_bodies(&bodies, Transform::IDENTITY, pose).unwrap();
        assert!(
            (profile.joint_excess(pose).nth(1).unwrap() - 0.3).abs() < 1e-3,
            "{}",
            variant.name
        );
        profile.clamp(pose).unwrap();
        false
    });
    assert_near(positions[5], [0.1, 0.1, 0.0], 1e-5);
}

#[test]
fn joint_frames_meet_and_targets_match_the_bodies() {
    let profile = profile();
    let mut random = Random::new(2);
    let mut pose = skeleton().rest_pose();
    pose.iter_mut().for_each(|local| local.rotation = random.rotation(0.4));
    profile.clamp(&mut pose).unwrap();
    let placement =
        Transform::at([3.0, 1.0, 2.0]).with_rotation(random.rotation(3.0)).with_scale([2.0; 3]);
    assert!((profile.scale(&pose, placement) - 2.0).abs() < 1e-5);
    let mut bodies = [BodyState::default(); 4];
    profile.bodies_from_pose(&pose, placement, 0.0, &mut bodies).unwrap();
    let joints = profile.joint_bodies().zip(profile.joint_frames(&pose, placement));
    for ((pair, frames), target) in joints.zip(profile.joint_targets(&pose)) {
        let [parent, child] = pair.map(|body| bodies[body]);
        assert_near(
            parent.position + parent.rotation * frames.parent.translation,
            child.position,
            1e-5,
        );
        assert_near(frames.child.translation, Vec3::ZERO, 1e-5);
        assert!((parent.rotation * target).angle_between(child.rotation) < 1e-3);
    }
    let mut back = skeleton().rest_pose();
    back[Bone::new(2)] = pose[Bone::new(2)];
    profile.pose_from_bodies(&bodies, placement, &mut back).unwrap();
    for bone in (1..7).map(Bone::new) {
        let [found, posed] =
            [&back, &pose].map(|pose| ModelPose::new(&skeleton(), pose).position(bone));
        assert_near(found, posed, 1e-5);
    }
}

#[test]
fn moving_bodies_have_the_velocity_of_the_pose() {
    let profile = profile();
    let mut bodies = resting(&profile, Transform::IDENTITY);
    let placement = Transform::at([0.0, 0.0, 0.02]).with_rotation(Quat::from_rotation_y(0.03));
    profile.bodies_from_pose(skeleton().rest(), placement, 0.01, &mut bodies).unwrap();
    assert_near(bodies[1].linear_velocity, [0.0, 0.0, 2.0], 1e-4);
    assert_near(bodies[1].angular_velocity, [0.0, 3.0, 0.0], 1e-4);
    assert_near(bodies[1].velocity_at(bodies[1].position + Vec3::X), [0.0, 0.0, -1.0], 1e-3);
}

#[test]
fn bad_numbers_write_nothing() {
    let profile = profile();
    let mut pose = skeleton().rest_pose();
    let mut bodies = resting(&profile, Transform::at([1.0; 3]));
    assert_eq!(
        profile.pose_from_bodies(&bodies[..3], Transform::IDENTITY, &mut pose),
        Err(flexor::Refused::TooShort)
    );
    bodies[3].rotation = Quat::NAN;
    assert_eq!(
        profile.pose_from_bodies(&bodies, Transform::IDENTITY, &mut pose),
        Err(flexor::Refused::BadNumber)
    );
    assert_eq!(pose, skeleton().rest_pose());
    assert_eq!(
        profile.bodies_from_pose(&pose, Transform::at(Vec3::NAN), 0.0, &mut bodies),
        Err(flexor::Refused::BadNumber)
    );
    assert_eq!(profile.get_up(&bodies, Transform::IDENTITY), None);
}

#[test]
fn a_fallen_body_gets_up_where_it_lies() {
    let heading = Quat::from_rotation_y(0.7);
    for (tip, face_up) in [(FRAC_PI_2, false), (-FRAC_PI_2, true)] {
        let lying =
            Transform::at([4.0, 2.1, 5.0]).with_rotation(heading * Quat::from_rotation_x(tip));
        let bodies = resting(&profile(), lying);
        let up = profile().get_up(&bodies, Transform::IDENTITY).unwrap();
        assert_eq!(up.face_up, face_up);
        assert_near(up.placement.translation, bodies[1].position.with_y(2.0), 1e-5);
        assert_near(up.placement.rotation * Vec3::Z, heading * Vec3::Z, 1e-5);
    }
    let mut dog = description(Vec3::X);
    dog.posture = Posture::AllFours;
    let dog = Profile::new(&skeleton(), dog).unwrap();
    let rolled =
        resting(&dog, Transform::IDENTITY.with_rotation(heading * Quat::from_rotation_z(2.5)));
    let up = dog.get_up(&rolled, Transform::IDENTITY).unwrap();
    assert!(up.face_up);
    assert_near(up.placement.rotation * Vec3::Z, heading * Vec3::Z, 1e-5);
}

#[test]
fn faults_name_their_bone() {
    type Change = fn(&mut RagdollDescription);
    let faults: [(Change, &str); 7] = [
        (|doll| doll.joints[0].parent = Bone::new(2), "`pelvis`: ragdoll joint has no body"),
        (|doll| doll.joints[1].parent = Bone::new(5), "which is a cycle"),
        (|doll| doll.joints.push(doll.joints[1]), "`shin`: ragdoll body hangs by two joints"),
        (|doll| doll.bodies[1].mass = -1.0, "`hips`: mass is negative"),
        (|doll| doll.bodies[1].mass = f32::NAN, "`hips`: mass is not finite"),
        (
            |doll| doll.bodies[2].shapes[0] = Shape::sphere(Vec3::ZERO, -1.0),
            "`thigh`: shape radius is negative",
        ),
        (|doll| doll.joints[1].limits = Limits::cone(9.0), "`shin`: cone"),
    ];
    for (change, expected) in faults {
        let mut doll = description(Vec3::X);
        change(&mut doll);
        let message = Profile::new(&skeleton(), doll).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
