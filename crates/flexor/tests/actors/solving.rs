//! The feet, the look, the hands, the springs and the skinning matrices, in the world.

use flexor::actor::{Actor, Reach};
use flexor::anatomy::Side;
use flexor::glam::Mat4;
use flexor::ik::Status;
use flexor::pack::Pack;
use flexor::{Bone, Quat, Transform, Vec3};

use super::person::*;
use crate::harness::{Random, assert_near, bits, variants};

/// Far from the origin, turned, and twice the size.
fn elsewhere() -> Transform {
    Transform::at([30.0, 0.0, -20.0]).with_rotation(Quat::from_rotation_y(2.0)).with_scale([2.0; 3])
}

fn placed_walker() -> (Actor, impl Fn([f32; 3]) -> Vec3) {
    let mut actor = walker();
    actor.teleport(elsewhere()).unwrap();
    actor.update(FRAME, no_ground);
    (actor, |point| elsewhere().to_matrix().transform_point3(point.into()))
}

fn gaze(actor: &Actor) -> Vec3 {
    actor.placement().rotation * actor.model().rotation(HEAD) * Vec3::Z
}

#[test]
fn it_walks_up_a_slope_with_its_soles_on_it() {
    let normal = Vec3::new(0.1, 1.0, -0.3).normalize();
    let mut actor = walker();
    actor.play("move").unwrap();
    actor.set_speed(WALK_SPEED).unwrap();
    run_for(&mut actor, 1.0, plane(normal));
    for frame in 0..200 {
        actor.update(FRAME, plane(normal));
        assert!(actor.placement().translation.dot(normal).abs() < 1e-4);
        let [left, right] = ANKLES.map(|ankle| in_world(&actor, ankle).dot(normal) - ANKLE_HEIGHT);
        assert!(left.min(right).abs() < 0.015, "frame {frame}: {left}, {right}");
    }
    assert!(actor.placement().translation.y > 1.0);
}

#[test]
fn off_the_ground_it_casts_no_ray() {
    let mut actor = walker();
    actor.set_grounded(false);
    actor.update(FRAME, |_| panic!("a ray was cast"));
}

#[test]
fn the_programs_pose_passes_through_and_gets_the_rest_added() {
    let skeleton = skeleton();
    let pack = Pack::new(skeleton.clone(), anatomy(&skeleton, Vec3::from)).unwrap();
    let mut given = skeleton.rest_pose();
    given[SPINE].rotation = Quat::from_rotation_x(0.3);
    let mut actor = Actor::new(&pack);
    actor.set_pose(&given).unwrap();
    run_for(&mut actor, 0.1, plane(Vec3::Y));
    assert_eq!(bits(actor.pose()), bits(&given));

    actor.look_at([2.0, 1.5, 2.0]).unwrap();
    run_for(&mut actor, 1.0, plane(Vec3::Y));
    let to_target = Vec3::new(2.0, 1.5, 2.0) - in_world(&actor, HEAD);
    assert_near(gaze(&actor), to_target.normalize(), 2e-3);
    assert_eq!(actor.pose()[SPINE], given[SPINE]);
}

#[test]
fn the_head_eases_to_each_target_and_keeps_within_its_range() {
    let (mut actor, point) = placed_walker();
    let ahead = gaze(&actor);
    let targets =
        [[2.0, 2.0, 2.0], [-2.0, 1.0, 1.0], [-2.0, 1.5, -1.0], [0.1, 1.5, -3.0], [0.0, 1.5, 3.0]];
    for target in targets {
        actor.look_at(point(target)).unwrap();
        for _ in 0..96 {
            let before = gaze(&actor);
            actor.update(FRAME, no_ground);
            assert!(gaze(&actor).angle_between(before) < 0.25, "{target:?}");
            assert!(gaze(&actor).angle_between(ahead) < 81_f32.to_radians());
        }
        if target[2] > 0.0 {
            assert_near(gaze(&actor), (point(target) - in_world(&actor, HEAD)).normalize(), 2e-3);
        } else {
            assert_eq!(actor.look_outcome().unwrap().status, Status::Limited);
        }
    }
    actor.stop_looking();
    run_for(&mut actor, 0.5, no_ground);
    assert_eq!((gaze(&actor), actor.look_outcome()), (ahead, None));
}

#[test]
fn a_palm_eases_onto_a_point_and_then_follows_with_no_lag() {
    let (mut actor, point) = placed_walker();
    let palm = |actor: &Actor| actor.grip(Side::Right).unwrap().translation;
    let resting = palm(&actor);
    for frame in 0..64 {
        let target = point([-0.2, 1.1 + 0.003 * frame as f32, 0.35]);
        actor.reach(Side::Right, Reach::at(target)).unwrap();
        let before = palm(&actor);
        actor.update(FRAME, no_ground);
        assert!(palm(&actor).distance(before) < 0.15);
        assert!(frame < 20 || palm(&actor).distance(target) < 1e-3, "frame {frame}");
    }
    assert!(actor.reach_outcome(Side::Right).unwrap().reached());

    actor.reach(Side::Right, Reach::at(point([-0.2, 1.4, 2.0]))).unwrap();
    actor.update(FRAME, no_ground);
    let outcome = actor.reach_outcome(Side::Right).unwrap();
    assert_eq!(outcome.status, Status::OutOfReach);
    assert!((outcome.miss - palm(&actor).distance(point([-0.2, 1.4, 2.0]))).abs() < 1e-3);

    actor.let_go(Side::Right);
    run_for(&mut actor, 0.5, no_ground);
    assert_eq!(palm(&actor), resting);
}

#[test]
fn both_hands_stay_on_a_weapon_even_where_one_could_not_reach_it() {
    let fore_end = Transform::at([0.0, 0.3, 0.1]).with_rotation(Quat::from_rotation_y(1.0));
    // In the first the right arm is held straight out, far beyond the left one's reach.
    for held in [None, Some([-0.1, 1.2, 0.3])] {
        let (mut actor, point) = placed_walker();
        actor.play("Twist").unwrap();
        if let Some(held) = held {
            let grip = Transform::at(point(held)).with_rotation(elsewhere().rotation);
            actor.reach(Side::Right, Reach::on(grip)).unwrap();
        }
        let grips = |actor: &Actor| [Side::Left, Side::Right].map(|side| actor.grip(side).unwrap());

        actor.reach(Side::Left, Reach::on_handle(-0.2)).unwrap();
        run_for(&mut actor, 0.5, no_ground);
        let [left, right] = grips(&actor);
        assert_near(left.translation, right.translation - right.rotation * Vec3::Y * 0.2, 2e-3);
        assert_near(left.rotation * Vec3::Y, right.rotation * Vec3::Y, 1e-3);

        actor.reach(Side::Left, Reach::on_held_prop(fore_end)).unwrap();
        run_for(&mut actor, 0.75, no_ground);
        let [left, right] = grips(&actor);
        assert_near(
            left.translation,
            right.translation + right.rotation * fore_end.translation,
            2e-3,
        );
        assert!(left.rotation.angle_between(right.rotation * fore_end.rotation) < 2e-3);
    }
}

#[test]
fn a_resting_grip_has_the_thumb_forward_and_is_under_the_hand() {
    let actor = walker();
    for (side, outward) in [(Side::Left, Vec3::X), (Side::Right, Vec3::NEG_X)] {
        let grip = actor.grip(side).unwrap();
        assert_near(grip.rotation * Vec3::Y, Vec3::Z, 0.25);
        assert_near(grip.rotation * Vec3::Z, outward, 0.25);
        assert!(grip.translation.dot(outward) > 0.75 && grip.translation.y < 1.39);
    }
}

#[test]
fn no_result_depends_on_the_bones_axes_or_units() {
    let normal = Vec3::new(0.2, 1.0, -0.1).normalize();
    let mut expected = Vec::new();
    for variant in variants(&skeleton()) {
        let anatomy = anatomy(&variant.skeleton, |point| variant.point(point));
        let mut actor = Actor::new(&Pack::new(variant.skeleton.clone(), anatomy).unwrap());
        assert_eq!(actor.warnings(), []);
        // This placement takes the variant back to the plain figure.
        let rotation = Quat::from_mat3(&flexor::glam::Mat3::from_cols(
            variant.direction(Vec3::X),
            variant.direction(Vec3::Y),
            variant.direction(Vec3::Z),
        ));
        let back = Transform::IDENTITY.with_rotation(rotation.inverse());
        let back = back.with_scale(Vec3::splat(1.0 / variant.length(1.0)));
        let translation = -back.to_matrix().transform_point3(variant.point(Vec3::ZERO));
        actor.teleport(Transform { translation, ..back }).unwrap();
        actor.look_at([1.0, 2.0, 2.0]).unwrap();
        actor.reach(Side::Right, Reach::at([-0.1, 1.2, 0.3])).unwrap();
        actor.reach(Side::Left, Reach::on_handle(0.1)).unwrap();
        run_for(&mut actor, 0.1, plane(normal));
        let found: Vec<Vec3> = skeleton().bones().map(|bone| in_world(&actor, bone)).collect();
        if expected.is_empty() {
            expected.clone_from(&found);
        }
        let worst = found.iter().zip(&expected).map(|(a, b)| a.distance(*b)).fold(0.0, f32::max);
        assert!(worst < 2e-3, "{}: {worst}", variant.name);
    }
}

#[test]
fn hair_swings_with_the_placement_but_not_with_a_teleport() {
    let swing = |put: fn(&mut Actor, Transform) -> Result<(), flexor::Refused>| {
        let mut actor = walker();
        run_for(&mut actor, 0.5, no_ground);
        put(&mut actor, Transform::at([0.1, 0.0, 0.0])).unwrap();
        run_for(&mut actor, 2.0 * FRAME, no_ground);
        bend(actor.pose(), HAIR).length()
    };
    assert!(swing(Actor::set_placement) > 0.1);
    assert!(swing(Actor::teleport) < 1e-3);
}

#[test]
fn a_skinning_matrix_takes_a_point_of_the_bind_pose_along_with_its_joint() {
    let mut actor = walker();
    actor.play("Bow").unwrap();
    actor.update(FRAME, no_ground);
    let joints = actor.pack().skins()[0].joints();
    let mut matrices = vec![[0.0; 16]; joints.len()];
    actor.write_skinning_matrices(0, &mut matrices).unwrap();
    let head = joints.iter().position(|&joint| joint == HEAD).unwrap();
    let crown = Mat4::from_cols_array(&matrices[head]).transform_point3(Vec3::new(0.0, 1.75, 0.0));
    assert_near(crown, [0.0, 1.05 + 0.7 * 1_f32.cos(), 0.7 * 1_f32.sin()], 3e-3);
}

#[test]
fn a_long_frame_does_not_lose_the_ground() {
    for (seconds, slope) in [(1.5, 0.7), (4.0, 0.7), (4.0, -0.7), (1e9, 0.3)] {
        let normal = Vec3::new(0.0, 1.0, -slope).normalize();
        let mut actor = walker();
        actor.play("Run").unwrap();
        actor.update(seconds, plane(normal));
        let place = actor.placement().translation;
        assert!(place.z > 2.9 && place.dot(normal).abs() < 1e-3, "{seconds} s: {place}");
    }
}

#[test]
fn the_second_hand_finds_the_handle_however_the_first_holds_it() {
    let mut random = Random::new(3);
    for case in 0..60 {
        // Big hands, whose wrists move far as they turn about the handle.
        let mut actor = walker();
        for (side, outward) in [(Side::Left, 1.0), (Side::Right, -1.0)] {
            let grip = actor.grip(side).unwrap().rotation;
            let grip = Transform::at([0.85 * outward, 1.36, 0.0]).with_rotation(grip);
            actor = actor.with_grip(side, grip).unwrap();
        }
        let mut pose = skeleton().rest_pose();
        let mut turn = |range: f32| random.between(-range, range);
        pose[Bone::new(15)].rotation = Quat::from_rotation_y(0.6 + turn(0.8));
        pose[WRISTS[0]].rotation = Quat::from_rotation_y(turn(1.0));
        pose[WRISTS[1]].rotation = Quat::from_rotation_x(turn(3.0));
        actor.set_pose(&pose).unwrap();
        actor.reach(Side::Left, Reach::on_handle(-0.1)).unwrap();
        actor.update(FRAME, no_ground);
        let [left, right] = [Side::Left, Side::Right].map(|side| actor.grip(side).unwrap());
        let miss = left.translation.distance(right.translation - right.rotation * Vec3::Y * 0.1);
        assert!(miss < 2e-3, "case {case}: {miss}");
    }
}
