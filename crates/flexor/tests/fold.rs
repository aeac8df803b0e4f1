//! The folding leg, against positions and angles from geometry.

use flexor::anatomy::{Anatomy, BodyPart, Role};
use flexor::ik::{Fold, FoldShape, Goal, Status};
use flexor::{Bone, ModelPose, Quat, Skeleton, Vec3};

use crate::harness::*;

const HIP: Vec3 = Vec3::new(0.0, 1.2, 0.0);

/// Segments that hang from the hip, with these bends in degrees. A positive one points forward.
fn leg_of(lengths: &[f32], bends: &[f32]) -> Skeleton {
    let mut points = vec![HIP.to_array()];
    let mut angle = -bends[0] / 2.0;
    for (index, length) in lengths.iter().enumerate() {
        let direction = Quat::from_rotation_x(angle.to_radians()) * -Vec3::Y;
        points.push((Vec3::from(points[index]) + direction * *length).to_array());
        angle += bends.get(index).unwrap_or(&0.0);
    }
    chain(&points)
}

fn dog() -> Skeleton {
    leg_of(&[0.4, 0.4, 0.3], &[70.0, -70.0])
}

fn solver(skeleton: &Skeleton, joints: usize) -> Fold {
    Fold::new(skeleton, &(0..joints).map(Bone::new).collect::<Vec<_>>()).unwrap()
}

/// Each joint's bend about +X, in degrees.
fn bends(joints: &[Vec3]) -> Vec<f32> {
    let bend = |it: &[Vec3]| {
        let before = it[1] - it[0];
        let after = it[2] - it[1];
        before.cross(after).x.atan2(before.dot(after)).to_degrees()
    };
    joints.windows(3).map(bend).collect()
}

fn folded(figure: &Skeleton, distance: f32, shape: FoldShape) -> Vec<Vec3> {
    let foot = HIP - Vec3::Y * distance;
    let joints = seven_ways(figure, 2e-4, |variant, pose| {
        let leg = solver(&variant.skeleton, figure.bone_count());
        let outcome = leg.solve_shaped(pose, Goal::at(variant.point(foot)), shape);
        assert!(outcome.reached(), "{}: {outcome:?}", variant.name);
        shape == FoldShape::default()
    });
    assert_near(joints[joints.len() - 1], foot, 3e-6);
    joints
}

#[test]
fn a_dog_folds_both_joints_evenly() {
    for (distance, expected) in [(1.0, 51.32), (0.8, 91.02), (0.6, 121.19)] {
        let found = bends(&folded(&dog(), distance, FoldShape::default()));
        assert!(
            (found[0] - expected).abs() < 0.01 && (found[1] + expected).abs() < 0.01,
            "{found:?}"
        );
    }
}

#[test]
fn it_is_straight_at_full_reach_and_folds_from_there_as_it_rests() {
    for variant in variants(&dog()) {
        let leg = solver(&variant.skeleton, 4);
        let mut pose = variant.skeleton.rest_pose();
        let mut bends_at = |distance: f32| {
            let outcome = leg.solve(&mut pose, Goal::at(variant.point(HIP - Vec3::Y * distance)));
            (outcome.status, bends(&variant.positions(&pose)))
        };
        let (status, straight) = bends_at(1.5);
        assert_eq!(status, Status::OutOfReach);
        assert!(straight.iter().all(|bend| bend.abs() < 0.01), "{}: {straight:?}", variant.name);
        let (_, again) = bends_at(0.8);
        assert!((again[0] - 91.02).abs() < 0.02 && (again[1] + 91.02).abs() < 0.02, "{again:?}");
    }
}

#[test]
fn a_horse_keeps_the_ratio_of_its_bends() {
    let tangents =
        |bends: &[f32]| (bends[0] / 2.0).to_radians().tan() / (bends[1] / 2.0).to_radians().tan();
    for distance in [1.08, 0.9, 0.7] {
        let found = bends(&folded(
            &leg_of(&[0.4, 0.4, 0.3], &[60.0, -30.0]),
            distance,
            FoldShape::default(),
        ));
        assert!((tangents(&found) - tangents(&[60.0, -30.0])).abs() < 1e-3, "{found:?}");
    }
}

#[test]
fn straight_and_many_jointed_legs_zigzag() {
    let straight = seven_ways(&leg_of(&[0.4, 0.4, 0.3], &[0.0, 0.0]), 1e-4, |variant, pose| {
        let leg = variant.facing(solver(&variant.skeleton, 4), |leg, forward| {
            leg.with_bend_direction(Bone::new(1), forward)?
                .with_bend_direction(Bone::new(2), -forward)
        });
        leg.solve(pose, Goal::at(variant.point(HIP - Vec3::Y * 0.8))).reached()
    });
    let straight = bends(&straight);
    assert!(
        (straight[0] - 91.02).abs() < 0.01 && (straight[1] + 91.02).abs() < 0.01,
        "{straight:?}"
    );
    // Six even segments that zigzag by 120 degrees reach half their length.
    let long = leg_of(&[0.2; 6], &[40.0, -40.0, 40.0, -40.0, 40.0]);
    for bend in bends(&folded(&long, 0.6, FoldShape::default())) {
        assert!((bend.abs() - 120.0).abs() < 0.01, "{bend}");
    }
}

#[test]
fn pitch_bow_and_twist_change_the_shape_and_not_the_foot() {
    let shape = FoldShape::default();
    let plain = folded(&dog(), 0.8, shape);
    let pitched = bends(&folded(&dog(), 0.8, shape.with_pitch(0.3)));
    assert!(pitched[0] > 95.0 && pitched[1] > -87.0 && pitched[1] < 0.0, "{pitched:?}");

    let turned = |point: Vec3, from: Vec3, to: Vec3| {
        from + Quat::from_axis_angle((to - from).normalize(), 0.5) * (point - from)
    };
    let bowed = folded(&dog(), 0.8, shape.with_bow(0.5));
    assert_near(bowed[1], plain[1], 1e-6);
    assert_near(bowed[2], turned(plain[2], plain[1], plain[3]), 1e-6);
    let twisted = folded(&dog(), 0.8, shape.with_twist(0.5));
    assert_near(twisted[1], turned(plain[1], plain[0], plain[2]), 1e-6);
    assert_near(twisted[2], plain[2], 1e-6);
}

#[test]
fn the_pole_turns_the_whole_leg() {
    let plain = folded(&dog(), 0.8, FoldShape::default());
    let joints = seven_ways(&dog(), 1e-4, |variant, pose| {
        let goal = Goal::at(variant.point(plain[3])).with_pole(variant.point([3.0, 0.8, 0.0]));
        solver(&variant.skeleton, 4).solve(pose, goal).reached()
    });
    for (joint, plain) in joints.iter().zip(plain) {
        assert_near(*joint, [plain.z, plain.y, 0.0], 2e-6);
    }
}

#[test]
fn softness_and_stretch_act_as_on_two_bones() {
    for (softness, stretch, distance, expected) in [(0.1, 0.0, 1.1, 1.0725), (0.0, 1.0, 1.65, 1.65)]
    {
        let joints = seven_ways(&dog(), 1e-4, |variant, pose| {
            let leg = solver(&variant.skeleton, 4).with_softness(softness).unwrap();
            let goal = Goal::at(variant.point(HIP - Vec3::Y * distance));
            leg.with_stretch(stretch).unwrap().solve(pose, goal).reached()
        });
        assert_near(joints[3], HIP - Vec3::Y * expected, 3e-6);
    }
}

#[test]
fn seeded_goals_are_reached_and_then_left_alone() {
    let figure = dog();
    let mut random = Random::new(2);
    let mut worst = 0.0_f32;
    let leg = solver(&figure, 4);
    for case in 0..3000 {
        let mut pose = figure.rest_pose();
        let target = HIP + random.direction() * random.between(0.35, 1.1);
        assert!(leg.solve(&mut pose, Goal::at(target)).reached(), "case {case}");
        worst =
            worst.max(ModelPose::new(&figure, &pose).position(Bone::new(3)).distance(target) / 1.1);
        let before = bits(&pose);
        leg.solve(&mut pose, Goal::at(target));
        assert_eq!(bits(&pose), before, "case {case}");
    }
    println!("the largest miss is {worst:e} of the leg's length");
    assert!(worst <= 2e-6, "{worst:e}");
}

#[test]
fn bad_input_is_refused() {
    let figure = dog();
    let leg = solver(&figure, 4);
    let mut pose = figure.rest_pose();
    let outcome =
        leg.solve_shaped(&mut pose, Goal::at(HIP), FoldShape::default().with_bow(f32::NAN));
    assert_eq!((outcome.status, &pose), (Status::InvalidGoal, &figure.rest_pose()));
    let outcome = leg.solve(&mut pose, Goal::at(HIP));
    assert!(
        outcome.status == Status::OutOfReach && (outcome.miss - 0.3).abs() < 0.01,
        "{outcome:?}"
    );

    let short = Fold::new(&figure, &[Bone::new(0)]).unwrap_err();
    assert_eq!(short.to_string(), "a folding leg needs from 3 to 33 joints, but has 1");
    let end = leg.with_bend_direction(Bone::new(3), Vec3::Z).unwrap_err();
    assert!(end.to_string().starts_with("bone `#3`: bend direction"));
}

#[test]
fn a_straight_leg_from_an_anatomy_zigzags_the_way_that_its_figure_faces() {
    let skeleton = leg_of(&[0.4, 0.4, 0.3], &[0.0, 0.0]);
    let joints = [0, 1, 2, 3].map(Bone::new);
    let facing_back = Anatomy::new(Vec3::Y, Vec3::NEG_Z).unwrap();
    let leg = facing_back.measure_limb(&skeleton, BodyPart::new(Role::Leg), &joints).unwrap();
    let mut pose = skeleton.rest_pose();
    Fold::from_anatomy(&skeleton, &leg).unwrap().solve(&mut pose, Goal::at(HIP - Vec3::Y * 0.8));
    let model = ModelPose::new(&skeleton, &pose);
    let found = bends(&joints.map(|joint| model.position(joint)));
    assert!((found[0] + 91.02).abs() < 0.01 && (found[1] - 91.02).abs() < 0.01, "{found:?}");
}

/// Zigzags of length 1: a horse's hind leg, a dog's, and one whose shin is the shortest.
const DEEP_LEGS: [[f32; 3]; 3] = [[0.205, 0.442, 0.353], [0.354, 0.389, 0.257], [0.45, 0.25, 0.3]];

/// The bends, and the foot's distance, once a leg with these bends is solved for a distance that is
/// made from the one that it has.
fn refolded(lengths: [f32; 3], knee: f32, hock: f32, distance: impl Fn(f32) -> f32) -> [f32; 3] {
    let figure = leg_of(&lengths, &[50.0, -50.0]);
    let mut pose = figure.rest_pose();
    pose[Bone::new(1)].rotation = Quat::from_rotation_x((knee - 50.0).to_radians());
    pose[Bone::new(2)].rotation = Quat::from_rotation_x((50.0 - hock).to_radians());
    let to_foot = ModelPose::new(&figure, &pose).position(Bone::new(3)) - HIP;
    let goal = HIP + to_foot.normalize() * distance(to_foot.length());
    solver(&figure, 4).solve(&mut pose, Goal::at(goal));
    let model = ModelPose::new(&figure, &pose);
    let joints = [0, 1, 2, 3].map(|joint| model.position(Bone::new(joint)));
    let found = bends(&joints);
    [found[0], -found[1], joints[3].distance(HIP)]
}

fn largest_change(from: [f32; 3], to: [f32; 3]) -> f32 {
    (to[0] - from[0]).abs().max((to[1] - from[1]).abs())
}

#[test]
fn a_deep_fold_follows_its_goal_without_a_jump() {
    let starts = [[60.0, 60.0], [165.0, 165.0], [170.0, 40.0], [40.0, 170.0], [140.0, 160.0]];
    for (lengths, [knee, hock]) in DEEP_LEGS.into_iter().flat_map(|leg| starts.map(|it| (leg, it)))
    {
        let start = refolded(lengths, knee, hock, |own| own);
        let mut before = refolded(lengths, knee, hock, |_| 0.05);
        for step in 501..9500 {
            let distance = step as f32 * 1e-4;
            let now = refolded(lengths, knee, hock, |_| distance);
            let what = format!("{lengths:?} from {knee} and {hock}, at {distance}: {now:?}");
            assert!(largest_change(before, now) < 2.0, "{what} after {before:?}");
            assert!(now[..2].iter().all(|bend| (0.0..175.01).contains(bend)), "{what}");
            // It reaches whatever is further than it was, and never goes away from what is nearer.
            assert!(now[2] > distance - 1e-4 && now[2] < distance.max(start[2]) + 1e-4, "{what}");
            before = now;
        }
    }
}

#[test]
fn a_deep_fold_follows_its_input_without_a_jump() {
    for lengths in DEEP_LEGS {
        for (other, offset) in
            [90.0, 130.0, 160.0].into_iter().flat_map(|it| [(it, -0.03), (it, 0.03)])
        {
            for moves_knee in [true, false] {
                let solved = |step: u16| {
                    let bend = 110.0 + 0.02 * f32::from(step);
                    let [knee, hock] = if moves_knee { [bend, other] } else { [other, bend] };
                    refolded(lengths, knee, hock, |own| own + offset)
                };
                let results: Vec<_> = (0..3000).map(solved).collect();
                for pair in results.windows(2) {
                    let change = largest_change(pair[0], pair[1]);
                    assert!(change < 2.0, "{lengths:?}, {other}, {offset}: {pair:?}");
                }
            }
        }
    }
}

#[test]
fn an_even_zigzag_stays_even_in_a_deep_fold() {
    // With both bends at b, the first and last segments are parallel, and the law of cosines holds.
    for (from, to) in [(60.0_f32, 160.0_f32), (165.0, 140.0), (165.0, 60.0), (130.0, 165.0)] {
        let [thigh, shin, foot] = DEEP_LEGS[0];
        let outer = thigh + foot;
        let distance =
            (outer * outer + shin * shin + 2.0 * outer * shin * to.to_radians().cos()).sqrt();
        let found = refolded(DEEP_LEGS[0], from, from, |_| distance);
        assert!(largest_change(found, [to, to, distance]) < 0.01, "{from} to {to}: {found:?}");
    }
}
