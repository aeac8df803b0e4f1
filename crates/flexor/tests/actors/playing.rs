//! Cross-fades, one-shots, gaits, root motion, events, layers and morphs.

use std::f32::consts::FRAC_PI_2;

use flexor::actor::{Actor, ActorSettings, Layer, Movement, Play};
use flexor::anatomy::{BodyPart, Role, Side};
use flexor::{Quat, Transform, Vec3};

use super::person::*;
use crate::harness::{Random, assert_near, bits};

fn spine_angle(actor: &Actor) -> f32 {
    bend(actor.pose(), SPINE).x
}

fn event_names(actor: &Actor) -> Vec<String> {
    actor.events().map(|event| event.name.clone()).collect()
}

#[test]
fn the_first_clip_shows_at_once_and_a_fade_arrives_exactly() {
    let mut actor = walker();
    actor.play("Bow").unwrap();
    actor.update(FRAME, no_ground);
    assert!((spine_angle(&actor) - 1.0).abs() < 0.01);

    // `Idle` has no track for the spine.
    actor.play(Play::named("Idle").with_fade(0.5)).unwrap();
    run_for(&mut actor, 0.25, no_ground);
    assert!((spine_angle(&actor) - 0.5).abs() < 0.01);
    run_for(&mut actor, 0.25, no_ground);
    assert_eq!(actor.pose()[SPINE].rotation, Quat::IDENTITY);
}

#[test]
fn however_often_a_fade_is_interrupted_nothing_jumps() {
    let mut random = Random::new(1);
    for most_frames in [2.0, 8.0, 40.0] {
        let mut actor = walker();
        actor.update(FRAME, no_ground);
        for _ in 0..300 {
            let name = ["Bow", "Arch", "Idle"][random.between(0.0, 2.99) as usize];
            let play = Play::named(name).with_fade(0.5);
            match random.between(0.0, 3.99) as usize {
                0 => actor.play(play).unwrap(),
                1 => actor.play(play.with_start(0.0)).unwrap(),
                2 => actor.play_once(play).unwrap(),
                _ => actor.player_mut().stop(0.5),
            }
            for _ in 0..random.between(1.0, most_frames) as usize {
                let before = spine_angle(&actor);
                actor.update(FRAME, no_ground);
                // A smoothstep's steepest slope is 1.5, and here it crosses 2 radians in half a second.
                // A normalised lerp is a tenth quicker at its middle.
                let jump = (spine_angle(&actor) - before).abs();
                assert!(jump < 1.15 * 1.5 * 2.0 * FRAME / 0.5, "{jump} with {most_frames}");
            }
        }
    }
}

#[test]
fn asking_for_the_same_clip_on_every_frame_changes_nothing() {
    let mut once = walker();
    once.update(FRAME, no_ground);
    let mut always = once.clone();
    once.play("Walk").unwrap();
    for frame in 0..150 {
        always.play("Walk").unwrap();
        for actor in [&mut once, &mut always] {
            if frame == 20 {
                actor.play_once("Twist").unwrap();
            }
            actor.update(FRAME, no_ground);
        }
        assert_eq!(bits(once.pose()), bits(always.pose()), "frame {frame}");
    }
}

#[test]
fn a_one_shot_ends_back_in_the_loop_which_has_kept_its_time() {
    let mut plain = walker();
    plain.set_grounded(false);
    plain.play("Walk").unwrap();
    run_for(&mut plain, 0.25, no_ground);
    let mut actor = plain.clone();
    actor.play_once("Twist").unwrap();
    run_for(&mut actor, 0.5, no_ground);
    assert_eq!(actor.player().playing(), Some("Twist"));
    assert_near(bend(actor.pose(), CHEST), [0.0, 0.5, 0.0], 0.01);
    assert_eq!(actor.root_motion(), Transform::IDENTITY);

    run_for(&mut actor, 0.5, no_ground);
    run_for(&mut plain, 1.0, no_ground);
    assert_eq!(actor.player().playing(), Some("Walk"));
    for bone in ANKLES.into_iter().chain([HEAD]) {
        assert_near(actor.model().position(bone), plain.model().position(bone), 1e-6);
    }
}

#[test]
fn each_event_comes_once_at_any_frame_rate_and_either_way() {
    for seconds in [FRAME, 0.1, 0.37, 2.5] {
        let heard = |play: Play<'_>, frames: f32| {
            let mut actor = walker();
            actor.play(play).unwrap();
            let mut names = Vec::new();
            for _ in 0..frames.ceil() as usize {
                actor.update(seconds, no_ground);
                names.extend(event_names(&actor));
            }
            names
        };
        let twist = Play::named("Twist");
        assert_eq!(heard(twist, 3.0 / seconds), ["start", "middle", "end"]);
        assert_eq!(heard(twist.with_rate(-1.0), 3.0 / seconds), ["end", "middle", "start"]);

        let frames = (10.0 / seconds).ceil();
        let steps = heard(Play::named("Walk").with_start(0.25), frames);
        assert_eq!(steps.len(), ((0.25 + frames * seconds) / 0.5) as usize, "{seconds}");
        assert!(steps.iter().zip(["right", "left"].iter().cycle()).all(|(a, b)| a == b));
    }
}

#[test]
fn a_one_shot_gives_all_its_events_and_silences_the_loop_under_it() {
    let mut actor = walker();
    actor.play("Walk").unwrap();
    run_for(&mut actor, 0.25, no_ground);
    actor.play_once("Twist").unwrap();
    let mut names = Vec::new();
    for _ in 0..90 {
        actor.update(FRAME, no_ground);
        names.extend(event_names(&actor));
    }
    assert_eq!(names, ["start", "middle", "end", "right"]);
}

#[test]
fn root_motion_adds_up_over_laps_at_any_frame_rate() {
    let start = Transform::at([5.0, 1.0, 2.0]).with_rotation(Quat::from_rotation_y(0.7));
    let start = start.with_scale([2.0; 3]);
    for frames in [1, 7, 160] {
        let mut actor = walker();
        actor.teleport(start).unwrap();
        actor.play("Circle").unwrap();
        (0..frames).for_each(|_| actor.update(2.5 / frames as f32, no_ground));
        let turn = Quat::from_rotation_y(2.5 * FRAC_PI_2);
        let end = start.to_matrix().transform_point3(Vec3::X - turn * Vec3::X);
        assert_near(actor.placement().translation, end, 1e-3);
        assert_near(actor.placement().rotation * Vec3::Z, start.rotation * turn * Vec3::Z, 1e-3);
    }
}

#[test]
fn a_program_that_moves_the_actor_is_only_told_the_root_motion() {
    let settings = ActorSettings::default().with_movement(Movement::Program);
    let mut actor = walker().with_settings(settings).unwrap();
    actor.set_placement(Transform::at([1.0, 0.1, 0.0])).unwrap();
    actor.play("Walk").unwrap();
    actor.update(0.25, plane(Vec3::Y));
    assert_eq!(actor.placement(), Transform::at([1.0, 0.1, 0.0]));
    assert_near(actor.root_motion().translation, [0.0, 0.0, 0.25 * WALK_SPEED], 1e-6);
}

#[test]
fn gaits_go_at_the_speed_asked_with_their_feet_in_phase() {
    for speed in [0.0, 0.4, WALK_SPEED, 1.3, 1.5, 1.8, RUN_SPEED, 2.6] {
        let mut actor = walker();
        // With no grounding, any slide is the blend's own.
        actor.set_grounded(false);
        actor.play("move").unwrap();
        actor.set_speed(speed).unwrap();
        actor.update(0.0, no_ground);
        let mut foot_speeds = Vec::new();
        let mut highest = 0.0_f32;
        for _ in 0..256 {
            let before = in_world(&actor, ANKLES[0]);
            actor.update(FRAME, no_ground);
            let after = in_world(&actor, ANKLES[0]);
            foot_speeds.push((after.z - before.z).abs() / FRAME);
            highest = highest.max(after.y - ANKLE_HEIGHT);
        }
        assert_near(actor.placement().translation, [0.0, 0.0, 4.0 * speed], 1e-3);
        // A foot is down, and so still, for half of the time. A blend of rotations is not quite a blend
        // of positions, so it creeps a little until grounding holds it.
        foot_speeds.sort_by(f32::total_cmp);
        assert!(foot_speeds[100] <= 0.15 * speed, "{} at {speed}", foot_speeds[100]);
        // Out of phase, the two clips' lifts would not add up.
        assert!(speed < WALK_SPEED || highest > 0.095, "{highest} at {speed}");
    }
}

#[test]
fn a_sudden_change_of_speed_is_eased_and_arrives() {
    let mut actor = walker();
    actor.play("move").unwrap();
    actor.update(FRAME, no_ground);
    actor.set_speed(WALK_SPEED).unwrap();
    actor.update(FRAME, no_ground);
    assert!(actor.root_motion().translation.z < 0.05 * WALK_SPEED * FRAME);
    run_for(&mut actor, 0.4 - FRAME, no_ground);
    assert!((actor.root_motion().translation.z / (WALK_SPEED * FRAME) - 0.9).abs() < 0.02);
    actor.set_speed(0.0).unwrap();
    run_for(&mut actor, 2.0, no_ground);
    assert_eq!(actor.root_motion(), Transform::IDENTITY);
}

#[test]
fn no_change_of_speed_crosses_from_one_clip_to_the_next_in_under_a_fifth_of_a_second() {
    let mut actor = walker();
    actor.play("move").unwrap();
    actor.update(FRAME, no_ground);
    for wanted in [50.0, 0.0] {
        actor.set_speed(wanted).unwrap();
        let mut frames_between = 0;
        for _ in 0..192 {
            actor.update(FRAME, no_ground);
            let speed = actor.root_motion().translation.z / FRAME;
            frames_between += u8::from(WALK_SPEED < speed && speed < RUN_SPEED);
        }
        assert!(f32::from(frames_between) * FRAME > 0.2, "{frames_between}");
        assert!((actor.root_motion().translation.z / FRAME - wanted).abs() < 0.01);
    }
}

#[test]
fn a_foot_that_a_blend_puts_in_a_flat_floor_is_lifted_out() {
    let lowest_ankle = |is_grounded: bool| {
        let mut actor = walker();
        actor.set_grounded(is_grounded);
        let mut crouch = skeleton().rest_pose();
        crouch[PELVIS].translation.y -= 0.1;
        actor.set_pose(&crouch).unwrap();
        actor.play("Idle").unwrap();
        actor.player_mut().set_weight(0.5).unwrap();
        run_for(&mut actor, 0.1, plane(Vec3::Y));
        in_world(&actor, ANKLES[0]).y
    };
    assert!((lowest_ankle(false) - (ANKLE_HEIGHT - 0.05)).abs() < 1e-3);
    assert!((lowest_ankle(true) - ANKLE_HEIGHT).abs() < 1e-3);
}

#[test]
fn a_layer_moves_only_its_own_bones() {
    let left_arm = BodyPart::new(Role::Arm).with_side(Side::Left);
    for (layer, spine, speed) in [
        // The lower of the two spine bones takes half.
        (Layer::upper_body(), 0.5, WALK_SPEED),
        (Layer::parts([left_arm]), 0.0, WALK_SPEED),
        (Layer::parts([BodyPart::new(Role::Spine)]), 1.0, WALK_SPEED),
        (Layer::whole_body(), 1.0, 0.0),
    ] {
        let mut actor = walker().with_layer("top", layer).unwrap();
        actor.set_grounded(false);
        actor.play("Walk").unwrap();
        let mut plain = actor.clone();
        actor.layer("top").unwrap().play("Bow").unwrap();
        for actor in [&mut actor, &mut plain] {
            actor.update(0.1, no_ground);
        }
        assert!((spine_angle(&actor) - spine).abs() < 0.01);
        assert_near(actor.root_motion().translation, [0.0, 0.0, 0.1 * speed], 1e-6);
        let legs_walk = actor.model().position(ANKLES[0]) == plain.model().position(ANKLES[0]);
        assert_eq!(legs_walk, speed > 0.0);

        actor.layer("top").unwrap().stop(0.1);
        actor.update(0.1, no_ground);
        assert_eq!(spine_angle(&actor), 0.0);
    }
}

#[test]
fn an_additive_layer_adds_its_difference_by_its_weight() {
    let mut actor = walker()
        .with_layer("own", Layer::whole_body().additive())
        .and_then(|actor| actor.with_layer("lean", Layer::whole_body().additive_from("Idle")))
        .unwrap();
    actor.play("Bow").unwrap();
    actor.layer("own").unwrap().play(Play::named("Twist")).unwrap();
    actor.layer("lean").unwrap().play("Arch").unwrap();
    actor.layer("lean").unwrap().set_weight(0.5).unwrap();
    actor.update(0.5, no_ground);
    assert_near(bend(actor.pose(), SPINE), [0.5, 0.0, 0.0], 0.02);
    assert_near(bend(actor.pose(), CHEST), [0.0, 0.5, 0.0], 0.01);
    // The morph rests at 0.1, and the curve has risen from 0.2 to 0.6.
    assert!((actor.morph_weights()[0] - 0.5).abs() < 1e-6);
}

#[test]
fn morphs_fade_with_their_clips() {
    let mut actor = walker();
    actor.play("Twist").unwrap();
    actor.update(1.0, no_ground);
    assert!((actor.morph_weights()[0] - 1.0).abs() < 1e-6);
    actor.play(Play::named("Idle").with_fade(1.0)).unwrap();
    actor.update(0.5, no_ground);
    assert!((actor.morph_weights()[0] - 0.55).abs() < 1e-6);
    actor.update(0.5, no_ground);
    assert_eq!(actor.morph_weights(), [0.1]);
}

#[test]
fn a_slow_walk_has_all_its_footfalls_and_drags_no_foot() {
    for share in [0.15, 0.3, 0.45] {
        let mut actor = walker();
        actor.play("move").unwrap();
        actor.set_speed(share * WALK_SPEED).unwrap();
        let mut in_the_air = actor.clone();
        in_the_air.set_grounded(false);
        let mut events = Vec::new();
        // Just under four strides.
        for frame in 0..250 {
            actor.update(FRAME, plane(Vec3::Y));
            in_the_air.update(FRAME, no_ground);
            events.extend(event_names(&actor));
            for ankle in ANKLES {
                let drag = in_world(&actor, ankle).distance(in_world(&in_the_air, ankle));
                assert!(drag < 0.02, "{share}, frame {frame}: {drag}");
            }
        }
        assert_eq!(events, ["left", "right"].repeat(4), "{share}");
    }
}
