//! The whole-body solver with several effectors, and human limits.

use flexor::ik::{Body, BodyBuilder, BodyScratch, Effector, Goal, Limits, Status};
use flexor::{Bone, ModelPose, Pose, Quat, Skeleton, Transform, Vec3};

use super::figures::*;
use crate::harness::{Random, Variant, assert_near, bits, leg, seven_ways};

/// Planted feet, a free top and a weaker left hand.
fn reaching(skeleton: &Skeleton, forward: Vec3, up: Vec3) -> BodyBuilder {
    let limits = human_limits(skeleton, forward, up).build().unwrap();
    let body =
        Body::builder(skeleton, HIPS).free_top().joints((0..22).map(Bone::new)).all_limits(limits);
    body.effector(ANKLES[0])
        .effector(ANKLES[1])
        .effector(Effector::new(WRISTS[0]).with_strength(0.3))
}

fn pull(variant: &Variant, pose: &mut Pose, body: &Body, hand: [f32; 3]) -> Status {
    let rest = ModelPose::rest(&variant.skeleton);
    let [left, right] =
        ANKLES.map(|foot| Goal::at(rest.position(foot)).with_rotation(rest.rotation(foot)));
    let outcome =
        body.solve(pose, &[left, right, Goal::at(variant.point(hand))], &mut body.scratch());
    for foot in ANKLES {
        assert_near(
            variant.positions(pose)[foot.index()],
            ModelPose::rest(&person()).position(foot),
            6e-4,
        );
        assert_near(variant.turn_from_rest(pose, foot) * Vec3::Z, Vec3::Z, 3e-3);
    }
    outcome.status
}

fn reaching_in(variant: &Variant) -> BodyBuilder {
    reaching(&variant.skeleton, variant.direction(Vec3::Z), variant.direction(Vec3::Y))
}

#[test]
fn the_body_follows_a_hand_and_the_feet_stay() {
    for method in METHODS {
        let joints = seven_ways(&person(), 0.01, |variant, pose| {
            let body = reaching_in(variant).method(method).build().unwrap();
            assert_eq!(pull(variant, pose, &body, [0.3, 0.5, 0.5]), Status::Reached, "{method:?}");
            true
        });
        assert_near(joints[WRISTS[0].index()], [0.3, 0.5, 0.5], 6e-4);
    }
}

#[test]
fn the_feet_stay_when_the_hand_cannot_reach() {
    for method in METHODS {
        for variant in crate::harness::variants(&person()).iter().skip(27) {
            let body = reaching_in(variant).method(method).build().unwrap();
            let mut pose = variant.skeleton.rest_pose();
            assert_eq!(pull(variant, &mut pose, &body, [0.2, 4.0, 0.0]), Status::OutOfReach);
            assert!(
                variant.positions(&pose)[WRISTS[0].index()].y > 2.0,
                "{method:?}, {}",
                variant.name
            );
        }
    }
}

#[test]
fn a_hand_dragged_within_reach_moves_the_body_smoothly() {
    let variant = &crate::harness::variants(&person())[0];
    let body = reaching_in(variant).restarts(flexor::ik::Restarts::Never).build().unwrap();
    let start = Vec3::new(0.72, 1.43, 0.0);
    let near =
        [[0.2, 0.2, 0.5], [0.3, 1.3, 1.0], [0.3, 1.9, 0.2], [0.1, 1.2, 0.4], [1.2, 1.1, 0.0]];
    for end in near {
        let mut before = variant.positions(&person().rest_pose());
        for step in 1..=200 {
            let mut pose = person().rest_pose();
            let hand = start.lerp(end.into(), step as f32 / 200.0);
            assert_eq!(pull(variant, &mut pose, &body, hand.into()), Status::Reached);
            let now = variant.positions(&pose);
            let moved = now.iter().zip(&before).map(|(a, b)| a.distance(*b)).fold(0.0, f32::max);
            assert!(moved < 0.05, "a joint jumped {moved} with the hand at {hand}");
            before = now;
        }
    }
}

#[test]
fn a_hand_dragged_out_of_reach_does_not_shake_the_body() {
    let variant = &crate::harness::variants(&person())[0];
    let body = reaching_in(variant).restarts(flexor::ik::Restarts::Never).build().unwrap();
    for way in [[1.0, 0.0, 0.0], [0.0, 0.0, 1.0], [-0.3, 1.0, 0.1], [-0.3, 0.0, -1.0], [1.0; 3]] {
        let mut before = variant.positions(&person().rest_pose());
        for step in 1..=220 {
            let hand =
                Vec3::new(0.72, 1.43, 0.0) + Vec3::from(way).normalize() * 0.01 * step as f32;
            let mut pose = person().rest_pose();
            pull(variant, &mut pose, &body, hand.into());
            let now = variant.positions(&pose);
            let moved = now.iter().zip(&before).map(|(a, b)| a.distance(*b)).fold(0.0, f32::max);
            // The free arm swings fast as the trunk gives the last of its reach.
            let most = if now[WRISTS[0].index()].distance(hand) > 0.1 { 0.02 } else { 0.1 };
            assert!(moved < most, "a joint jumped {moved} with the hand at {hand}");
            before = now;
        }
    }
}

#[test]
fn a_pole_rolls_its_own_limb_and_moves_no_effector() {
    let hip = Vec3::new(0.09, 0.92, 0.0);
    let foot = Vec3::new(0.09, 0.3, 0.0);
    let pole = Vec3::new(0.5, 0.6, 1.0);
    for limited in [true, false] {
        let joints = seven_ways(&person(), 3e-3, |variant, pose| {
            let forward = variant.direction(Vec3::Z);
            let up = variant.direction(Vec3::Y);
            let limits = human_limits(&variant.skeleton, forward, up).build().unwrap();
            let body = Body::builder(&variant.skeleton, HIPS)
                .joints((0..22).map(Bone::new))
                .all_limits(limits.into_iter().filter(|_| limited))
                .stiffness(HIPS, 1.0);
            let body = body.effector(ANKLES[0]).effector(ANKLES[1]).build().unwrap();
            let mut goals = goals_from(&variant.skeleton, &variant.skeleton.rest_pose(), ANKLES);
            goals[0] = Goal::at(variant.point(foot)).with_pole(variant.point(pole));
            if !limited {
                // With no hinge, nothing else says how the shin and foot are twisted.
                goals[0] = goals[0].with_rotation(variant.rotation(ANKLES[0], Quat::IDENTITY));
            }
            assert!(body.solve(pose, &goals, &mut body.scratch()).reached(), "{}", variant.name);
            true
        });
        let aside = pole.with_y(0.0) - hip.with_y(0.0);
        let knee =
            hip.midpoint(foot) + aside.normalize() * (0.42f32.powi(2) - 0.31f32.powi(2)).sqrt();
        assert_near(joints[KNEES[0].index()], knee, 3e-3);
        assert_near(joints[ANKLES[0].index()], foot, 6e-4);
        assert_near(joints[KNEES[1].index()], [-0.09, 0.5, 0.0], 3e-3);
    }
}

#[test]
fn a_quadruped_keeps_three_feet_down_and_folds_its_legs_as_they_rest() {
    let mut bones = vec![
        ("", None, [0.0, 1.0, -0.5]),
        ("", Some(0), [0.0, 1.05, 0.0]),
        ("", Some(1), [0.0, 1.0, 0.5]),
    ];
    for (trunk, x) in [(0, 0.15), (0, -0.15), (2, 0.15), (2, -0.15)] {
        let first = bones.len();
        let z = bones[trunk].2[2];
        for (joint, [y, ahead]) in
            [[0.95, 0.0], [0.6, 0.15], [0.28, -0.1], [0.0, 0.0]].into_iter().enumerate()
        {
            bones.push((
                "",
                Some(if joint == 0 { trunk } else { first + joint - 1 }),
                [x, y, z + ahead],
            ));
        }
    }
    let feet = [6, 10, 14, 18].map(Bone::new);
    let joints = seven_ways(&crate::harness::figure(&bones), 5e-3, |variant, pose| {
        let body = Body::builder(&variant.skeleton, HIPS).free_top().joints((0..19).map(Bone::new));
        let body = feet[..3].iter().copied().fold(body, BodyBuilder::effector);
        let body = body.effector(Effector::new(feet[3]).with_strength(0.3)).build().unwrap();
        let mut goals = goals_from(&variant.skeleton, &variant.skeleton.rest_pose(), feet);
        goals[3] = Goal::at(variant.point([-0.2, 0.3, 1.4]));
        body.solve(pose, &goals, &mut body.scratch()).reached()
    });
    assert_near(joints[18], [-0.2, 0.3, 1.4], 1e-3);
    assert!(joints[2].z > 0.52, "the chest should follow: {}", joints[2]);
    for foot in [6, 10, 14] {
        assert_near(joints[foot], bones[foot].2, 1e-3);
        let [hip, knee, hock] = [3, 2, 1].map(|up| joints[foot - up]);
        assert!((knee - hip).cross(hock - knee).x > 0.0);
    }
}

#[test]
fn lowered_hips_bend_the_knees_forward() {
    for method in METHODS {
        let joints = seven_ways(&person(), 5e-3, |variant, pose| {
            let body = reaching_in(variant)
                .effector(HIPS)
                .stiffness(HIPS, 1.0)
                .method(method)
                .build()
                .unwrap();
            let [left, right] =
                goals_from(&variant.skeleton, &variant.skeleton.rest_pose(), ANKLES);
            let hips = Goal::at(variant.point([0.0, 0.65, 0.0]));
            let goals = [left, right, hips.with_weight(0.0), hips];
            assert!(body.solve(pose, &goals, &mut body.scratch()).reached(), "{method:?}");
            true
        });
        // Two bones of 0.42 span 0.54.
        assert_near(
            joints[KNEES[0].index()],
            [0.09, 0.35, (0.42f32.powi(2) - 0.27f32.powi(2)).sqrt()],
            5e-3,
        );
    }
}

#[test]
fn knees_and_elbows_bend_backward_only_if_asked() {
    let skeleton = person();
    let allowed = |backward: f32, bone: usize, turn: Quat| {
        let limits =
            human_limits(&skeleton, Vec3::Z, Vec3::Y).backward_bend(backward).build().unwrap();
        assert_within(&skeleton, &limits, &skeleton.rest_pose());
        let (bone, limits) =
            limits.into_iter().find(|(limited, _)| limited.index() == bone).unwrap();
        limits.bind(&skeleton, bone).unwrap().allows(turn)
    };
    for (bone, axis) in [(15, Vec3::X), (19, Vec3::X), (8, Vec3::NEG_Y), (12, Vec3::Y)] {
        let bend = |angle| Quat::from_axis_angle(axis, angle);
        assert!(allowed(0.0, bone, bend(2.5)) && !allowed(0.0, bone, bend(2.8)));
        assert!(!allowed(0.0, bone, bend(-0.05)) && allowed(0.1, bone, bend(-0.05)));
    }
    // Either arm may hang, rise or point ahead, but not cross the back.
    for (shoulder, out) in [(7, Vec3::X), (11, Vec3::NEG_X)] {
        let points =
            |to: Vec3| allowed(0.0, shoulder, Quat::from_rotation_arc(out, to.normalize()));
        assert!(
            points(Vec3::NEG_Y) && points(Vec3::Y) && points(Vec3::Z) && !points(-out - Vec3::Z)
        );
    }
}

#[test]
fn a_knee_that_rests_bent_may_straighten_and_no_more() {
    let limits =
        flexor::ik::HumanoidLimits::new(&leg(), Vec3::Z, Vec3::Y).leg([0, 1, 2].map(Bone::new));
    let knee = limits.build().unwrap()[1].1;
    assert_near(knee.hinge_axis().unwrap(), Vec3::X, 1e-5);
    assert!((knee.hinge_range().unwrap()[0] + 2.0 * 0.75f32.atan()).abs() < 1e-5);
}

#[test]
fn a_stiff_bone_turns_less() {
    let skeleton = rope(3);
    let turns = [0.0, 0.7, 1.0].map(|stiffness| {
        let body = Body::builder(&skeleton, HIPS)
            .effector(Bone::new(3))
            .stiffness(HIPS, stiffness)
            .build()
            .unwrap();
        let mut pose = skeleton.rest_pose();
        assert!(body.solve(&mut pose, &[Goal::at([0.5, 0.6, 0.0])], &mut body.scratch()).reached());
        pose[HIPS].rotation.xyz().length()
    });
    assert!(turns[0] > 1.5 * turns[1] && turns[1] > 0.0 && turns[2] == 0.0, "{turns:?}");
}

#[test]
fn bones_stretch_only_as_needed_and_allowed() {
    for method in METHODS {
        for (depth, length) in [(0.9, 1.0), (1.1, 1.1), (2.0, 1.2)] {
            let joints = seven_ways(&leg(), 3e-3, |variant, pose| {
                let body = Body::builder(&variant.skeleton, HIPS)
                    .joints([Bone::new(1)])
                    .effector(Bone::new(2));
                let body = body
                    .stretch(HIPS, 0.2)
                    .stretch(Bone::new(1), 0.2)
                    .method(method)
                    .build()
                    .unwrap();
                let goal = [Goal::at(variant.point([0.0, 1.0 - depth, 0.0]))];
                // Stretch is measured from rest, so a second solve adds none.
                body.solve(pose, &goal, &mut body.scratch());
                body.solve(pose, &goal, &mut body.scratch()).reached()
            });
            let stretched = joints[0].distance(joints[1]) + joints[1].distance(joints[2]);
            assert!((stretched - length).abs() < 2e-3, "{method:?}: {stretched}, not {length}");
            assert_near(joints[2], [0.0, 1.0 - depth.min(1.2), 0.0], 2e-3);
        }
    }
}

#[test]
fn an_effector_fades_in_without_a_jump() {
    let skeleton = person();
    let body = reaching(&skeleton, Vec3::Z, Vec3::Y).effector(WRISTS[1]).build().unwrap();
    let [left, right] = goals_from(&skeleton, &skeleton.rest_pose(), ANKLES);
    let solved = |weight: f32| {
        let mut pose = skeleton.rest_pose();
        let fading = Goal::at([-0.4, 1.2, 0.4]).with_weight(weight);
        let goals = [left, right, Goal::at([0.5, 1.1, 0.4]), fading];
        assert!(body.solve(&mut pose, &goals, &mut BodyScratch::default()).reached());
        position(&skeleton, &pose, WRISTS[1])
    };
    let free = solved(0.0);
    let held = Vec3::new(-0.4, 1.2, 0.4);
    for weight in [0.01, 0.5, 0.99, 1.0] {
        assert_near(solved(weight), free.lerp(held, weight), 1e-3);
    }
}

#[test]
fn an_effector_may_only_turn() {
    let skeleton = person();
    let turn = Quat::from_rotation_y(1.5);
    let limits = human_limits(&skeleton, Vec3::Z, Vec3::Y).build().unwrap();
    let body = Body::builder(&skeleton, HIPS).stiffness(HIPS, 1.0).all_limits(limits.clone());
    let body = body.effector(Effector::new(HEAD).with_position_weight(0.0)).build().unwrap();
    let mut pose = skeleton.rest_pose();
    assert!(
        body.solve(&mut pose, &[Goal::at(Vec3::ZERO).with_rotation(turn)], &mut body.scratch())
            .reached()
    );
    assert_near(ModelPose::new(&skeleton, &pose).rotation(HEAD) * Vec3::Z, turn * Vec3::Z, 3e-3);
    assert_within(&skeleton, &limits, &pose);
    assert_eq!(bits(&pose.to_vec()[6..]), bits(&skeleton.rest()[6..]));
}

#[test]
fn a_body_of_161_bones_and_32_effectors_solves_without_allocating() {
    // A back of 33 bones, with a leg of four on each but the first.
    let mut random = Random::new(6);
    let mut parents: Vec<_> = (0..33usize).map(|bone| bone.checked_sub(1)).collect();
    let mut rest = vec![Transform::at([0.0, 0.0, 0.03]); 33];
    for bone in 33..161 {
        parents.push(Some(if bone % 4 == 1 { (bone - 29) / 4 } else { bone - 1 }));
        rest.push(Transform::at(random.direction() * 0.1));
    }
    let skeleton = Skeleton::new(&parents, &rest).unwrap();
    let feet: [Bone; 32] = std::array::from_fn(|leg| Bone::new(36 + 4 * leg));
    let mut source = skeleton.rest_pose();
    source.iter_mut().for_each(|local| local.rotation = random.rotation(0.1));
    let model = ModelPose::new(&skeleton, &source);
    let goals = feet.map(|foot| Goal::at(model.position(foot)).with_rotation(model.rotation(foot)));
    for method in METHODS {
        let body = feet.into_iter().fold(Body::builder(&skeleton, HIPS), BodyBuilder::effector);
        let body = body.free_top().method(method).build().unwrap();
        let mut pose = skeleton.rest_pose();
        let mut scratch = body.scratch();
        let counted = allocation_counter::measure(|| {
            let outcome = body.solve(&mut pose, &goals, &mut scratch);
            assert!(outcome.reached(), "{method:?}: {outcome:?}");
        });
        assert_eq!(counted.count_total, 0);
        for (foot, miss) in feet.into_iter().zip(scratch.misses()) {
            let off = position(&skeleton, &pose, foot).distance(model.position(foot));
            assert!(off < 1e-3 && (off - miss).abs() < 1e-5);
        }
    }
}

#[test]
fn faults_are_found_when_a_body_is_built() {
    let skeleton = person();
    let body = || Body::builder(&skeleton, Bone::new(1)).effector(HEAD);
    for (builder, expected) in [
        (Body::builder(&skeleton, HIPS), "from 1 to 32 effectors"),
        (body().effector(ANKLES[0]), "`ankle.L` is not below `spine`"),
        (body().effector(HEAD), "`head`: effector is given twice"),
        (body().effector(Bone::new(22)), "bone 22"),
        (body().effector(Effector::new(WRISTS[0]).with_strength(0.0)), "`wrist.L`: strength"),
        (body().limits(KNEES[1], Limits::hinge(Vec3::X, 1.0, 0.0)), "`knee.R`: hinge range"),
        (body().stiffness(HEAD, 2.0), "`head`: stiffness"),
        (body().stretch(HEAD, -1.0), "`head`: stretch"),
    ] {
        let message = builder.build().unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    let outcome =
        body().build().unwrap().solve(&mut skeleton.rest_pose(), &[], &mut BodyScratch::default());
    assert_eq!(outcome.status, Status::InvalidGoal);
}
