//! The mannequin at 70 kg.

use std::sync::LazyLock;

use flexor::ik::Limits;
use flexor::ragdoll::{BodyState, Profile};
use flexor::{Bone, ModelPose, Pose, Quat, Transform, Vec3};
use flexor_rapier::{Mode, Ragdoll, Settings};

use crate::scene::{STEP, Scene, profile_of};

static FITTED: LazyLock<Profile> = LazyLock::new(|| profile_of(&flexor_io::mannequin()).unwrap());

fn doll() -> Profile {
    Profile::new(FITTED.skeleton(), FITTED.description().clone().with_mass(70.0)).unwrap()
}

fn bone(name: &str) -> Bone {
    FITTED.skeleton().find(name).unwrap()
}

fn posed(turns: &[(&str, Quat)]) -> Pose {
    let mut pose = FITTED.skeleton().rest_pose();
    turns.iter().for_each(|&(name, turn)| pose[bone(name)].rotation = turn);
    pose
}

fn stride(swing: f32) -> Pose {
    let pitch = Quat::from_rotation_x;
    posed(&[("Thigh.L", pitch(-swing)), ("Thigh.R", pitch(swing)), ("Shin.R", pitch(swing))])
}

fn rest_at(placement: Transform) -> Scene {
    Scene::new(&doll(), posed(&[]), placement)
}

#[track_caller]
fn assert_comes_to_rest(scene: &mut Scene) {
    let seconds = scene.settle(6.0);
    assert!(seconds < 6.0, "still moving at {} m/s", scene.speed());
    assert!(scene.excess.0 < 5.0, "{:?}", scene.excess);
    assert!(scene.gap < 0.01 * scene.placement.scale.x, "a body was {} from its bone", scene.gap);
    let skeleton = FITTED.skeleton();
    for bone in skeleton.bones().filter(|&other| other != bone("Hips")) {
        assert_eq!(scene.pose[bone].translation, skeleton.rest()[bone.index()].translation);
    }
}

#[test]
fn fitted_masses_are_a_person_s() {
    let mass = FITTED.description().mass();
    assert!((45.0..90.0).contains(&mass), "{mass} kg");
    let share = |name| FITTED.bodies()[FITTED.body_moving(bone(name)).unwrap()].mass / mass;
    // Dempster's cadavers gave 10%, 4.7%, 2.8% and, with the neck, 8.1%.
    for (name, range) in [
        ("Thigh.L", 0.07..0.15),
        ("Shin.L", 0.03..0.07),
        ("UpperArm.R", 0.015..0.045),
        ("Head", 0.04..0.1),
    ] {
        assert!(range.contains(&share(name)), "{name}: {}", share(name));
    }
}

#[test]
fn dropped_or_thrown_it_comes_to_rest() {
    assert_comes_to_rest(&mut rest_at(
        Transform::at([0.0, 1.0, 0.0]).with_rotation(Quat::from_rotation_z(0.3)),
    ));
    let mut scene = rest_at(Transform::at([0.0, 0.3, 0.0]));
    let mut bodies = scene.ragdoll.bodies().to_vec();
    let spun = Transform::at([0.05, 0.33, 0.02]).with_rotation(Quat::from_rotation_x(0.05));
    doll().bodies_from_pose(&scene.pose, spun, STEP, &mut bodies).unwrap();
    scene.ragdoll.set_velocities(&mut scene.world, &bodies);
    assert_comes_to_rest(&mut scene);
    assert!(scene.model().position(bone("Hips")).x > 2.0);
}

#[test]
fn dragged_by_a_hand_it_holds_together() {
    let mut scene = rest_at(Transform::IDENTITY);
    let hand = scene.ragdoll.body_handle(bone("Hand.L")).unwrap();
    for _ in 0..150 {
        // A grip: a stiff spring toward a speed of 1.5 m/s at a height of 1 m.
        let body = &mut scene.world.bodies[hand];
        let pull =
            Vec3::new(1.5 - body.linvel().x, 3.0 * (1.0 - body.translation().y), 0.0) * 300.0;
        body.reset_forces(true);
        body.add_force(pull.clamp_length_max(700.0), true);
        scene.step();
    }
    scene.world.bodies[hand].reset_forces(true);
    assert!(
        scene.model().position(bone("Hips")).x > 0.5,
        "{}",
        scene.model().position(bone("Hips"))
    );
    assert_comes_to_rest(&mut scene);
}

#[test]
fn overlapping_shapes_and_broken_limits_do_not_explode() {
    let roll = Quat::from_rotation_z;
    let tangled = [
        ("UpperArm.L", roll(-1.2)),
        ("Thigh.L", roll(-0.4)),
        ("Thigh.R", roll(0.4)),
        ("Shin.L", Quat::from_rotation_x(-0.8)),
    ];
    let mut scene = Scene::new(&doll(), posed(&tangled), Transform::at([0.0, 5.0, 0.0]));
    scene.world.gravity = Vec3::ZERO;
    (0..20).for_each(|_| scene.step());
    assert!(scene.top_speed < 0.05, "{} m/s", scene.top_speed);
}

#[test]
fn from_mid_stride_it_carries_the_velocity_on() {
    let profile = doll();
    let at = |ahead: f32| Transform::at([0.0, 0.3, ahead]);
    let mut bodies = vec![BodyState::default(); profile.bodies().len()];
    profile.bodies_from_pose(&stride(0.28), at(-2.0 * STEP), 0.0, &mut bodies).unwrap();
    profile.bodies_from_pose(&stride(0.3), at(0.0), STEP, &mut bodies).unwrap();
    let mut scene = Scene::new(&profile, stride(0.3), at(0.0));
    scene.ragdoll.set_velocities(&mut scene.world, &bodies);
    (0..6).for_each(|_| scene.step());
    let center = |pose: &Pose, placement: Transform| {
        let (now, rest) =
            (ModelPose::new(profile.skeleton(), pose), ModelPose::rest(profile.skeleton()));
        let moved = |bone: Bone| placement.to_matrix() * now[bone] * rest[bone].inverse();
        let moments = profile
            .bodies()
            .iter()
            .map(|body| moved(body.bone).transform_point3(body.center().unwrap()) * body.mass);
        moments.sum::<Vec3>() / 70.0
    };
    let walking = (center(&stride(0.3), at(0.0)) - center(&stride(0.28), at(-2.0 * STEP))) / STEP;
    assert!(
        scene.velocity().abs_diff_eq(walking + Vec3::NEG_Y * 0.981, 0.01),
        "{} from {walking}",
        scene.velocity()
    );
    assert_comes_to_rest(&mut scene);
}

#[test]
fn scaled_by_two_it_stays_that_size() {
    let lying = |size: f32| {
        let mut scene = rest_at(
            Transform::at([0.0, 0.2 * size, 0.0])
                .with_rotation(Quat::from_rotation_x(-1.57))
                .with_scale([size; 3]),
        );
        assert_comes_to_rest(&mut scene);
        let at = |name| scene.ragdoll.bodies()[FITTED.body_moving(bone(name)).unwrap()].position;
        [at("Head").distance(at("Foot.L")), at("Hips").y]
    };
    for (large, small) in lying(2.0).into_iter().zip(lying(1.0)) {
        assert!((large / small - 2.0).abs() < 0.1, "{large} against {small}");
    }
}

#[test]
fn a_powered_arm_gives_way_to_a_hit_and_comes_back() {
    let raised = posed(&[
        ("UpperArm.L", Quat::from_rotation_z(0.8)),
        ("Forearm.L", Quat::from_rotation_y(-0.5)),
    ]);
    let mut scene = rest_at(Transform::IDENTITY);
    scene.ragdoll.set_mode(&mut scene.world, Mode::Animated);
    scene.ragdoll.set_mode_from(&mut scene.world, bone("UpperArm.L"), Mode::Powered(1.0));
    let wanted = ModelPose::new(FITTED.skeleton(), &raised);
    let miss_after = |scene: &mut Scene, steps: usize| {
        for _ in 0..steps {
            scene.ragdoll.follow(&mut scene.world, &raised, Transform::IDENTITY).unwrap();
            scene.step();
        }
        scene.model().position(bone("Hand.L")).distance(wanted.position(bone("Hand.L")))
    };
    assert!(miss_after(&mut scene, 60) < 0.05);
    let forearm = scene.ragdoll.body_handle(bone("Forearm.L")).unwrap();
    scene.world.bodies[forearm].apply_impulse(Vec3::NEG_Z * 15.0, true);
    assert!(miss_after(&mut scene, 4) > 0.08);
    assert!(miss_after(&mut scene, 60) < 0.05);
    assert!(scene.model().position(bone("Head")).distance(wanted.position(bone("Head"))) < 1e-4);
}

#[test]
fn a_hinge_that_also_twists_keeps_its_plane() {
    let mut description = doll().description().clone();
    for joint in description.joints.iter_mut().filter(|joint| joint.limits.hinge_axis().is_some()) {
        joint.limits = Limits::with_twist(joint.limits, -0.5, 0.5);
    }
    let profile = Profile::new(FITTED.skeleton(), description).unwrap();
    let tilted = Transform::at([0.0, 0.3, 0.0]).with_rotation(Quat::from_rotation_z(0.3));
    assert_comes_to_rest(&mut Scene::new(&profile, stride(0.4), tilted));
}

#[test]
fn it_leaves_the_world_as_it_found_it() {
    let mut scene = rest_at(Transform::IDENTITY);
    let broken = Transform::at(Vec3::NAN);
    assert!(
        Ragdoll::insert(&mut scene.world, &doll(), &scene.pose, broken, &Settings::default())
            .is_err()
    );
    assert_eq!(
        scene.ragdoll.teleport(&mut scene.world, &scene.pose, broken),
        Err(flexor::Refused::BadNumber)
    );
    let mut removed = scene.ragdoll.clone();
    scene.ragdoll.remove(&mut scene.world);
    removed.update(&mut scene.world);
    let world = scene.world;
    assert_eq!((world.bodies.len(), world.colliders.len(), world.impulse_joints.len()), (0, 1, 0));
}
