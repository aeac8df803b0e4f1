//! Falling into the program's physics, and getting up.

use std::f32::consts::{FRAC_PI_2, PI};

use flexor::actor::{Actor, Control};
use flexor::{Bone, Quat, Transform, Vec3};

use super::person::*;
use crate::harness::assert_near;

fn joints(actor: &Actor) -> Vec<Vec3> {
    (PELVIS.index()..HAIR.index()).map(|bone| in_world(actor, Bone::new(bone))).collect()
}

fn furthest(from: &[Vec3], to: &[Vec3]) -> f32 {
    from.iter().zip(to).map(|(a, b)| a.distance(*b)).fold(0.0, f32::max)
}

#[test]
fn the_bodies_start_with_the_pose_and_its_speed() {
    let mut actor = walker();
    actor.teleport(Transform::IDENTITY.with_rotation(Quat::from_rotation_y(FRAC_PI_2))).unwrap();
    actor.play("Run").unwrap();
    run_for(&mut actor, 0.3, no_ground);
    let before = joints(&actor);
    let pelvis = actor.fall().unwrap()[0];
    assert_near(pelvis.position, before[0], 1e-5);
    assert_near(pelvis.linear_velocity, [RUN_SPEED, 0.0, 0.0], 1e-3);

    actor.update(FRAME, no_ground);
    assert_eq!(actor.control(), Control::Fallen);
    assert!(furthest(&before, &joints(&actor)) < 1e-3);
    assert_eq!((actor.root_motion(), actor.events().count()), (Transform::IDENTITY, 0));
}

#[test]
fn it_gets_up_from_where_it_lies_on_any_slope_and_walks_on() {
    for degrees in [0.0, 15.0, 30.0_f32] {
        for (heading, roll) in [(0.0, 0.0), (2.0, 0.0), (-1.3, 0.0), (3.1, 0.0), (1.0, PI)] {
            let case = format!("{degrees} degrees, heading {heading}, roll {roll}");
            let slope = Quat::from_rotation_x(-degrees.to_radians());
            let normal = slope * Vec3::Y;
            let ground = plane(normal);
            let mut actor = walker();
            actor.play("move").unwrap();
            run_for(&mut actor, 0.1, ground);
            actor.fall().unwrap();

            let lying = Quat::from_rotation_y(heading) * Quat::from_rotation_x(-FRAC_PI_2);
            let lying = Transform::at(slope * Vec3::new(1.0, LYING_HEIGHT, 0.5))
                .with_rotation(slope * lying * Quat::from_rotation_y(roll));
            actor.set_bodies(&rigid_bodies(actor.pack(), lying)).unwrap();
            run_for(&mut actor, 0.5, ground);
            let fallen = joints(&actor);
            assert_near(fallen[0], lying.to_matrix().transform_point3(Vec3::Y * 0.9), 1e-4);
            assert_eq!(actor.lies_face_up(), Some(roll == 0.0), "{case}");

            actor.set_speed(WALK_SPEED).unwrap();
            let placement = actor.get_up("Rise", ground).unwrap();
            assert_near(placement.rotation * Vec3::Y, Vec3::Y, 1e-5);
            assert!(furthest(&fallen, &joints(&actor)) < 1e-3, "{case}");
            for frame in 0..128 {
                assert_eq!(actor.control(), Control::GettingUp);
                let before = joints(&actor);
                actor.update(FRAME, ground);
                let now = joints(&actor);
                // The quickest is an elbow, as the body rolls over it.
                assert!(furthest(&before, &now) < 0.15, "{case}, frame {frame}");
                // The clip lies still for a second, just as the body did.
                if frame < 60 {
                    assert!(now[0].distance(fallen[0]) < 0.03, "{case}, frame {frame}");
                    assert!(in_world(&actor, HEAD).distance(fallen[10]) < 0.05, "{case}, {frame}");
                }
                let lowest = ANKLES.into_iter().chain([PELVIS, HEAD]);
                let lowest = lowest.map(|bone| in_world(&actor, bone).dot(normal));
                assert!(lowest.fold(1.0, f32::min) > 0.0, "{case}, frame {frame}");
                // In a roll, an arm that stayed straight out would go 0.6 into the ground.
                for wrist in WRISTS {
                    let height = in_world(&actor, wrist).dot(normal);
                    assert!(height > -0.35, "{case}, frame {frame}: {height}");
                }
            }
            assert_eq!(actor.control(), Control::Animated);
            assert_near(
                (in_world(&actor, HEAD) - in_world(&actor, PELVIS)).normalize(),
                Vec3::Y,
                0.01,
            );
            run_for(&mut actor, 1.5, ground);
            assert_near(actor.root_motion().translation, Vec3::Z * WALK_SPEED * FRAME, 1e-4);
        }
    }
}

#[test]
fn a_teleport_as_it_gets_up_leaves_it_standing() {
    let mut actor = walker();
    actor.play("move").unwrap();
    run_for(&mut actor, 0.1, no_ground);
    let standing = joints(&actor);
    actor.fall().unwrap();
    actor.get_up("Rise", no_ground).unwrap();
    run_for(&mut actor, 0.5, no_ground);
    actor.teleport(Transform::IDENTITY).unwrap();
    actor.update(FRAME, no_ground);
    assert!(furthest(&standing, &joints(&actor)) < 1e-3);
}

#[test]
fn a_fall_after_a_pause_has_the_speed_from_before_it() {
    let mut actor = walker();
    actor.play("Run").unwrap();
    run_for(&mut actor, 0.3, no_ground);
    let expected = actor.clone().fall().unwrap().to_vec();
    for seconds in [0.0, -1.0, f32::NAN] {
        actor.update(seconds, no_ground);
    }
    let bodies = actor.fall().unwrap();
    assert_near(bodies[0].linear_velocity, Vec3::Z * RUN_SPEED, 1e-3);
    for (body, expected) in bodies.iter().zip(expected) {
        assert_near(body.angular_velocity, expected.angular_velocity, 1e-3);
    }
}
