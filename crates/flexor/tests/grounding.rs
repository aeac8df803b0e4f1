//! Grounding, against positions and angles from geometry.

use flexor::ik::{
    Goal, Grounding, GroundingFrame, GroundingSettings, GroundingState, Hit, Leg, Probe, Status,
};
use flexor::{Bone, ModelPose, Pose, Quat, Skeleton, Transform, Vec3};

use crate::figures::*;
use crate::harness::*;

const ANKLES: [usize; 2] = [3, 7];

fn frame() -> GroundingFrame {
    GroundingFrame::after(1.0 / 60.0)
}

/// Level ground whose height depends on where the ray is.
fn steps(height: impl Fn(Vec3) -> f32) -> impl Fn(Probe) -> Option<Hit> {
    move |probe| Some(Hit::new(probe.origin.with_y(height(probe.origin)), Vec3::Y))
}

/// One frame on ground that gives its height and normal at a point, in every variant.
fn grounded(
    figure: &Skeleton,
    build: impl Fn(&Skeleton) -> Grounding,
    ground: impl Fn(Vec3) -> (f32, Vec3),
    check: impl Fn(&Variant, &Pose),
) -> Vec<Vec3> {
    seven_ways(figure, 3e-4, |variant, pose| {
        let up = variant.direction(Vec3::Y);
        let settings =
            GroundingSettings::default().with_up(up).with_floor(variant.point(Vec3::ZERO).dot(up));
        let grounding = build(&variant.skeleton).with_settings(settings).unwrap();
        let outcome = grounding.solve(pose, &mut GroundingState::default(), frame(), |probe| {
            let from_origin = probe.origin - variant.point(Vec3::ZERO);
            let along = |axis| from_origin.dot(variant.direction(axis)) / variant.length(1.0);
            let point = Vec3::from(Vec3::AXES.map(along));
            let (height, normal) = ground(point);
            Some(Hit::new(variant.point(point.with_y(height)), variant.direction(normal)))
        });
        assert!(outcome.reached(), "{}: {outcome:?}", variant.name);
        check(variant, pose);
        false
    })
}

#[test]
fn the_animations_own_floor_changes_no_bit() {
    for (figure, build) in
        [(biped(), biped_grounding as fn(&_) -> _), (quadruped(), quadruped_grounding)]
    {
        let grounding = build(&figure);
        let mut state = GroundingState::default();
        let mut pose = figure.rest_pose();
        assert!(grounding.solve(&mut pose, &mut state, frame(), steps(|_| 0.0)).reached());
        assert_eq!(
            grounding.solve(&mut pose, &mut state, frame(), |_| None).status,
            Status::Skipped
        );
        assert_eq!(bits(&pose), bits(figure.rest()));
    }
}

#[test]
fn each_foot_finds_its_step_and_the_pelvis_follows_the_lower() {
    for (left, right) in [(0.2, -0.15), (0.02, 0.0), (0.1, 0.3)] {
        let ground = |point: Vec3| (if point.x > 0.0 { left } else { right }, Vec3::Y);
        let joints = grounded(&biped(), biped_grounding, ground, |_, _| ());
        assert_near(joints[0], [0.0, 1.0 + f32::min(left, right), 0.0], 1e-6);
        assert_near(joints[3], [0.1, 0.1 + left, 0.0], 1e-5);
        assert_near(joints[4], [0.1, 0.02 + left, 0.15], 1e-5);
        assert_near(joints[7], [-0.1, 0.1 + right, 0.0], 1e-5);
    }
}

#[test]
fn feet_lie_flat_on_a_slope_up_to_their_limit() {
    let normal = Vec3::new(0.3, 1.0, -0.4).normalize();
    let slope = |point: Vec3| (-0.3 * point.x + 0.4 * point.z, normal);
    let joints = grounded(&biped(), biped_grounding, slope, |variant, pose| {
        for ankle in ANKLES {
            assert_near(variant.turn_from_rest(pose, Bone::new(ankle)) * Vec3::Y, normal, 1e-4);
        }
    });
    for ankle in ANKLES {
        assert!((joints[ankle].dot(normal) - 0.1).abs() < 1e-5, "{}", joints[ankle]);
        assert!((joints[ankle + 1].dot(normal) - 0.02).abs() < 1e-5);
    }
    grounded(
        &biped(),
        biped_grounding,
        |_| (0.0, Vec3::new(0.0, 0.1, -1.0)),
        |variant, pose| {
            let expected = Vec3::new(0.0, 1.0, -1.0).normalize();
            assert_near(variant.turn_from_rest(pose, Bone::new(3)) * Vec3::Y, expected, 1e-4);
        },
    );
}

#[test]
fn a_swinging_foot_keeps_its_lift_and_does_not_tilt() {
    let figure = biped();
    let ankle = Bone::new(3);
    let mut pose = figure.rest_pose();
    biped_leg(&figure, 1).solve(&mut pose, Goal::at([0.1, 0.3, 0.2]).with_rotation(Quat::IDENTITY));
    let hits = [Some(Hit::new([0.1, 0.15, 0.2], [0.0, 1.0, -0.5])), None];
    let mut state = GroundingState::default();
    biped_grounding(&figure).solve_with_hits(&mut pose, &mut state, frame(), &hits);
    let model = ModelPose::new(&figure, &pose);
    assert_near(model.position(ankle), [0.1, 0.45, 0.2], 1e-5);
    assert!(model.rotation(ankle).abs_diff_eq(Quat::IDENTITY, 1e-6));
    assert!(state.has_ground(0) && !state.has_ground(1));
}

#[test]
fn a_toe_over_the_next_stair_lifts_the_foot() {
    let with_toes = |skeleton: &Skeleton| {
        let leg = |hip| Leg::from(biped_leg(skeleton, hip)).with_toe(Bone::new(hip + 3)).unwrap();
        Grounding::biped(skeleton, Bone::new(0), [leg(1), leg(5)]).unwrap()
    };
    let stair = |point: Vec3| (if point.z > 0.1 { 0.18 } else { 0.0 }, Vec3::Y);
    assert_near(grounded(&biped(), with_toes, stair, |_, _| ())[4], [0.1, 0.2, 0.15], 1e-5);
    let probes: Vec<Probe> = with_toes(&biped()).probes(biped().rest()).collect();
    assert_eq!(probes.iter().map(|probe| probe.index).collect::<Vec<_>>(), [0, 1, 2, 3]);
    assert_near(probes[3].origin.with_y(0.0), [-0.1, 0.0, 0.15], 1e-6);
}

#[test]
fn a_quadruped_pitches_to_the_slope_with_every_paw_on_it() {
    for rise in [0.3, -0.3] {
        let normal = Vec3::new(-0.1, 1.0, -rise).normalize();
        let slope = |point: Vec3| (0.1 * point.x + rise * point.z, normal);
        let joints = grounded(&quadruped(), quadruped_grounding, slope, |variant, pose| {
            let back = variant.turn_from_rest(pose, Bone::new(0)) * Vec3::Z;
            assert_near(back, Vec3::new(0.0, rise, 1.0).normalize(), 1e-4);
        });
        for paw in [4, 8, 12, 16] {
            assert!((joints[paw].dot(normal) - 0.03).abs() < 1e-5, "{}", joints[paw]);
        }
    }
}

/// The pelvis's height in the world on each frame, when the whole figure is put up or down a step.
fn pelvis_over_a_step(step: f32, frames_per_second: usize) -> Vec<f32> {
    let figure = biped();
    let mut state = GroundingState::default();
    let grounding = biped_grounding(&figure);
    let heights = (0..=frames_per_second).map(|index| {
        let mut pose = figure.rest_pose();
        let elevation = if index > 0 { 50.0 + step } else { 50.0 };
        let frame = GroundingFrame::after(1.0 / frames_per_second as f32).with_elevation(elevation);
        assert!(grounding.solve(&mut pose, &mut state, frame, steps(|_| 0.0)).reached());
        let model = ModelPose::new(&figure, &pose);
        assert!(model.position(Bone::new(3)).y > 0.1 - 1e-5, "a foot is in the ground");
        model.position(Bone::new(0)).y + (elevation - 50.0)
    });
    heights.collect()
}

#[test]
fn the_pelvis_does_not_jump_on_a_stair_at_any_frame_rate() {
    for step in [0.2, -0.2] {
        let slow = pelvis_over_a_step(step, 60);
        let fast = pelvis_over_a_step(step, 240);
        assert!(slow.windows(2).all(|pair| (pair[1] - pair[0]).abs() < 0.02), "{slow:?}");
        assert!(
            (slow[15] - (1.0 + 0.9 * step)).abs() < 1e-3 && (slow[60] - 1.0 - step).abs() < 1e-4
        );
        assert!(slow.iter().zip(fast.iter().step_by(4)).all(|(a, b)| (a - b).abs() < 1e-5));
    }
}

#[test]
fn a_foot_that_lands_before_it_has_caught_up_stays_on_its_stair() {
    let figure = biped();
    let mut state = GroundingState::default();
    for index in 0..30 {
        let mut pose = figure.rest_pose();
        let lift = if index < 5 { 0.2 } else { 0.0 };
        biped_leg(&figure, 1).solve(&mut pose, Goal::at([0.1, 0.1 + lift, 0.0]));
        let stair = steps(|point| if index > 0 && point.x > 0.0 { 0.15 } else { 0.0 });
        biped_grounding(&figure).solve(&mut pose, &mut state, frame(), stair);
        let ankle = ModelPose::new(&figure, &pose).position(Bone::new(3));
        assert!(index < 5 || (ankle.y - 0.25).abs() < 1e-5, "{ankle} on frame {index}");
    }
}

#[test]
fn smoothing_leaves_no_foot_above_or_below_a_ramp() {
    for rise in [0.4, -0.4] {
        let figure = biped();
        let mut state = GroundingState::default();
        let grounding = biped_grounding(&figure);
        let normal = Vec3::new(0.0, 1.0, -rise).normalize();
        for index in 0..60 {
            let mut pose = figure.rest_pose();
            let frame = frame().with_elevation(rise * 0.03 * index as f32);
            assert!(
                grounding
                    .solve_with_hits(
                        &mut pose,
                        &mut state,
                        frame,
                        &[Some(Hit::new(Vec3::ZERO, normal)); 2]
                    )
                    .reached()
            );
            let ankle = ModelPose::new(&figure, &pose).position(Bone::new(3));
            assert!((ankle.dot(normal) - 0.1).abs() < 1e-4, "{ankle} on frame {index}");
        }
    }
}

#[test]
fn softness_spares_a_straight_knee_as_far_as_the_foot_may_sink() {
    let figure = biped();
    let knee_and_ankle = |max_sink| {
        let settings = GroundingSettings::default().with_max_sink(max_sink);
        let grounding = biped_grounding(&figure).with_settings(settings).unwrap();
        let mut pose = figure.rest_pose();
        let ground = steps(|point| if point.x > 0.0 { 0.01 } else { 0.0 });
        grounding.solve(&mut pose, &mut GroundingState::default(), frame(), ground);
        let model = ModelPose::new(&figure, &pose);
        (model.position(Bone::new(2)).z - 0.04, model.position(Bone::new(3)).y - 0.1)
    };
    let exact = knee_and_ankle(0.0);
    let soft = knee_and_ankle(0.02);
    assert!((exact.1 - 0.01).abs() < 1e-6 && soft.1 > 0.0, "{exact:?} {soft:?}");
    assert!(soft.0 > 0.0 && soft.0 < 0.6 * exact.0, "{exact:?} {soft:?}");
}

#[test]
fn weight_bad_hits_and_bad_frames() {
    let figure = biped();
    let low = Some(Hit::new([0.0, -0.2, 0.0], Vec3::Y));
    let solve = |frame, hits: &[Option<Hit>]| {
        let mut pose = figure.rest_pose();
        let mut state = GroundingState::default();
        let outcome = biped_grounding(&figure).solve_with_hits(&mut pose, &mut state, frame, hits);
        (outcome.status, state.pelvis_offset(), pose == figure.rest_pose())
    };
    assert_eq!(solve(frame().with_weight(0.5), &[low, low]), (Status::Reached, -0.1, false));
    assert_eq!(solve(GroundingFrame::after(f32::NAN), &[low]), (Status::Reached, -0.2, false));
    assert_eq!(solve(frame().with_weight(0.0), &[low, low]), (Status::Skipped, 0.0, true));
    assert_eq!(solve(frame().with_elevation(f32::NAN), &[low]), (Status::InvalidGoal, 0.0, true));
    for hit in [
        Hit::new(Vec3::NAN, Vec3::Y),
        Hit::new(Vec3::ZERO, Vec3::NAN),
        Hit::new([0.0, -9.0, 0.0], Vec3::Y),
    ] {
        assert_eq!(solve(frame(), &[Some(hit)]), (Status::Skipped, 0.0, true));
    }
}

#[test]
fn build_errors_name_the_bone() {
    let figure = biped();
    let build = |pelvis, hips: [usize; 2]| {
        Grounding::biped(&figure, Bone::new(pelvis), hips.map(|hip| biped_leg(&figure, hip)))
    };
    let settings = GroundingSettings::default().with_smoothing(-1.0);
    for (result, expected) in [
        (build(9, [1, 5]), "bone `hip.L` is not below `spine`"),
        (build(0, [1, 1]), "bone `hip.L`: leg moves the same bones"),
        (build(0, [1, 5]).unwrap().with_settings(settings), "grounding's smoothing is -1"),
    ] {
        let message = result.unwrap_err().to_string();
        assert!(message.starts_with(expected), "{message}");
    }
}

#[test]
fn a_long_body_finds_a_steep_slope_with_rays_that_end() {
    let figure = quadruped();
    let grounding = quadruped_grounding(&figure);
    for step in 0..8_u8 {
        // 44 degrees, through the point under the hind legs.
        let uphill =
            Quat::from_rotation_y(f32::from(step) * std::f32::consts::FRAC_PI_4) * Vec3::Z * 0.966;
        let height = |point: Vec3| (point + Vec3::Z * 0.4).dot(uphill);
        let normal = (Vec3::Y - uphill).normalize();
        let mut pose = figure.rest_pose();
        let outcome = grounding.solve(&mut pose, &mut grounding.state(), frame(), |probe| {
            let distance = probe.origin.y - height(probe.origin);
            let hit = Hit::new(probe.origin - Vec3::Y * distance, normal);
            (0.0..=probe.length).contains(&distance).then_some(hit)
        });
        assert!(outcome.reached(), "{uphill}: {outcome:?}");
        for paw in [4, 8, 12, 16] {
            let paw = ModelPose::new(&figure, &pose).position(Bone::new(paw));
            assert!(((paw.y - height(paw)) * normal.y - 0.03).abs() < 1e-4, "{uphill}: {paw}");
        }
    }
}

#[test]
fn a_foot_that_cannot_be_on_its_ground_says_how_far_off_it_is() {
    let figure = biped();
    let grounding = biped_grounding(&figure);
    for (left, right) in [(0.9, 0.0), (0.5, -0.5)] {
        let mut pose = figure.rest_pose();
        let ground = steps(|point| if point.x > 0.0 { left } else { right });
        let outcome = grounding.solve(&mut pose, &mut grounding.state(), frame(), ground);
        let soles =
            ANKLES.map(|ankle| ModelPose::new(&figure, &pose).position(Bone::new(ankle)).y - 0.1);
        let miss = (soles[0] - left).abs().max((soles[1] - right).abs());
        assert_eq!(outcome.status, Status::OutOfReach);
        assert!(miss > 0.1 && (outcome.miss - miss).abs() < 1e-4, "{outcome:?}, {miss}");
    }
}

fn crouching(figure: &Skeleton) -> Pose {
    let mut crouch = figure.rest_pose();
    crouch[Bone::new(0)].translation.y -= 0.1;
    for (hip, x) in [(1, 0.1), (5, -0.1)] {
        biped_leg(figure, hip)
            .solve(&mut crouch, Goal::at([x, 0.1, 0.0]).with_rotation(Quat::IDENTITY));
    }
    crouch
}

/// The left ankle in the world on each frame, as a figure in a fixed crouch slides along +Z.
fn sliding(
    height: impl Fn(Vec3) -> f32,
    frames: u8,
    frame_at: impl Fn(Vec3) -> GroundingFrame,
) -> Vec<Vec3> {
    let figure = biped();
    let grounding = biped_grounding(&figure);
    let mut state = grounding.state();
    let crouch = crouching(&figure);
    let ankles = (0..frames).map(|index| {
        let origin = Vec3::Z * 0.005 * f32::from(index);
        let mut pose = crouch.clone();
        grounding.solve(
            &mut pose,
            &mut state,
            frame_at(origin),
            steps(|point| height(origin + point)),
        );
        origin + ModelPose::new(&figure, &pose).position(Bone::new(3))
    });
    ankles.collect()
}

#[test]
fn a_planted_foot_is_held_in_the_world_unless_the_clip_says_that_it_is_not_down() {
    let placed = |origin| frame().with_placement(Transform::at(origin));
    assert_near(sliding(|_| 0.0, 21, placed)[20], [0.1, 0.1, 0.0], 1e-4);
    assert_near(
        sliding(|_| 0.0, 21, |at| placed(at).with_contacts(0b10))[20],
        [0.1, 0.1, 0.1],
        1e-4,
    );
    // The leg is 0.854 long, and a hold is at most 0.15 of that.
    assert_near(sliding(|_| 0.0, 101, placed)[100], [0.1, 0.1, 0.5 - 0.128], 1e-3);
}

#[test]
fn a_foot_that_is_pushed_into_a_step_waits_and_climbs_it_with_no_placement_given() {
    let ankles = sliding(|point| if point.z > 0.3 { 0.15 } else { 0.0 }, 120, |_| frame());
    for pair in ankles.windows(2) {
        assert!(pair[0].distance(pair[1]) < 0.075, "{pair:?}");
        // The toe bone is 0.15 ahead of the ankle.
        assert!(pair[1].z + 0.15 < 0.3 || pair[1].y > 0.25 - 1e-4, "{pair:?}");
    }
    assert!((ankles[119].y - 0.25).abs() < 1e-4);
}

#[test]
fn a_slow_foot_gains_speed_gradually_up_a_riser() {
    let stair = |point: Vec3| if point.z > 0.3 { 0.15 } else { 0.0 };
    let ankles = sliding(stair, 150, |origin| frame().with_placement(Transform::at(origin)));
    let rises: Vec<f32> = ankles.windows(2).map(|pair| pair[1].y - pair[0].y).collect();
    assert!(rises.windows(2).all(|pair| pair[1] - pair[0] < 0.025), "{rises:?}");
    assert!((ankles[149].y - 0.25).abs() < 1e-4);
}

#[test]
fn with_only_the_probes_hits_a_foot_still_waits_and_climbs() {
    let figure = biped();
    let grounding = biped_grounding(&figure);
    let mut state = grounding.state();
    let stair = |z: f32| if z > 0.3 { 0.15 } else { 0.0 };
    let ankles = (0..60_u8).map(|index| {
        let origin = Vec3::Z * 0.02 * f32::from(index);
        let mut pose = crouching(&figure);
        let hits: Vec<_> =
            grounding.probes(&pose).map(steps(|point| stair(origin.z + point.z))).collect();
        let frame = frame().with_placement(Transform::at(origin)).with_contacts(0);
        grounding.solve_with_hits(&mut pose, &mut state, frame, &hits);
        origin + ModelPose::new(&figure, &pose).position(Bone::new(3))
    });
    let ankles: Vec<Vec3> = ankles.collect();
    for pair in ankles.windows(2) {
        assert!(pair[0].distance(pair[1]) < 0.06, "{pair:?}");
        assert!(pair[1].y > 0.1 + stair(pair[1].z - 1e-4) - 1e-4, "{pair:?}");
    }
    assert_near(ankles[59], [0.1, 0.25, 1.18], 1e-3);
}

#[test]
fn a_foot_that_is_flicked_through_its_floor_turns_late_and_does_not_jerk_the_ankle() {
    let figure = biped();
    let grounding = biped_grounding(&figure);
    let [ankle, toe] = [3, 4].map(Bone::new);
    let flicked = Quat::from_rotation_x(1.0);
    for frame_rate in [30_u8, 60, 240] {
        let mut state = grounding.state();
        let seconds = 1.0 / f32::from(frame_rate);
        let models = (0..frame_rate).map(|index| {
            let mut pose = crouching(&figure);
            if index > frame_rate / 3 {
                let goal = Goal::at([0.1, 0.1, 0.0]).with_rotation(flicked);
                biped_leg(&figure, 1).solve(&mut pose, goal);
            }
            grounding.solve(&mut pose, &mut state, GroundingFrame::after(seconds), steps(|_| 0.1));
            ModelPose::new(&figure, &pose)
        });
        let models: Vec<ModelPose> = models.collect();
        for pair in models.windows(2) {
            let speed = pair[0].position(ankle).distance(pair[1].position(ankle)) / seconds;
            assert!(speed < 1.0, "{speed} at {frame_rate}");
            assert!(pair[1].position(toe).y > 0.1);
        }
        assert!(models.last().unwrap().rotation(ankle).abs_diff_eq(flicked, 1e-4));
    }
}

#[test]
fn a_bad_placement_or_frame_time_leaves_nothing_behind() {
    let figure = biped();
    let grounding = biped_grounding(&figure);
    let mut state = grounding.state();
    let mut solve = |seconds, placement| {
        let mut pose = figure.rest_pose();
        let frame = GroundingFrame::after(seconds).with_placement(placement);
        let status = grounding.solve(&mut pose, &mut state, frame, steps(|_| 0.1)).status;
        (status, ModelPose::new(&figure, &pose).position(Bone::new(3)))
    };
    let flattened = Transform::IDENTITY.with_scale([1.0, 0.0, 1.0]);
    for placement in
        [Transform::at(Vec3::NAN), flattened, Transform::IDENTITY.with_rotation([0.0; 4])]
    {
        assert_eq!(solve(0.01, placement).0, Status::InvalidGoal);
    }
    for (seconds, x) in
        [(0.01, 0.0), (0.0, 0.0), (f32::INFINITY, 0.0), (1e-40, 0.0), (0.01, 1e6), (0.01, 1e6)]
    {
        let (status, ankle) = solve(seconds, Transform::at([x, 0.0, 0.0]));
        assert_eq!(status, Status::Reached);
        assert_near(ankle, [0.1, 0.2, 0.0], 1e-5);
    }
}
