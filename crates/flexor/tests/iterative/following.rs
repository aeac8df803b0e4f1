//! Solvers that follow the ends of a valid motion, each solve fed the last.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use flexor::ik::{Chain, DampedChain, Goal, Limits, Restarts, Status};
use flexor::{Bone, Pose, Quat, Skeleton, Vec3};

use super::figures::*;
use crate::harness::{Random, assert_near, seven_ways, straight_leg};

const FRAMES: usize = 300;

/// No angle of a [`Motion`] changes by more radians than this in a frame: just under 2 degrees.
const MOTION_STEP: f32 = 0.034;

/// A joint that turns by 15 degrees in a frame has snapped. It is what `flexor check` calls a pop.
const SNAP: f32 = 15.0 * PI / 180.0;

/// How many frames a chain has to catch up with a goal that has stopped.
const WAIT: usize = 60;

/// Each joint swings through its range at a pace and a phase of its own.
struct Motion<'a> {
    skeleton: &'a Skeleton,
    limits: &'a [(Bone, Limits)],
    /// For each joint, the pace and the phase of three sine waves.
    waves: Vec<[[f32; 2]; 3]>,
}

impl<'a> Motion<'a> {
    fn new(skeleton: &'a Skeleton, limits: &'a [(Bone, Limits)], random: &mut Random) -> Self {
        let mut wave = |()| [random.between(0.3, 1.0), random.between(0.0, TAU)];
        Self { skeleton, limits, waves: limits.iter().map(|_| [(); 3].map(&mut wave)).collect() }
    }

    fn pose(&self, frame: usize) -> Pose {
        let mut pose = self.skeleton.rest_pose();
        for ((bone, limits), waves) in self.limits.iter().zip(&self.waves) {
            let angle = |wave: usize, [min, max]: [f32; 2]| {
                let [pace, phase] = waves[wave];
                let amplitude = (max - min) / 2.0;
                let rate = pace * MOTION_STEP / amplitude.max(0.5);
                min.midpoint(max) + amplitude * (phase + rate * frame as f32).sin()
            };
            pose[*bone].rotation = match limits.hinge_axis().zip(limits.hinge_range()) {
                Some((axis, range)) => Quat::from_axis_angle(axis.normalize(), angle(0, range)),
                None => {
                    let along = limits.bone_direction().unwrap_or(Vec3::Y);
                    let centre = limits.cone_center().unwrap_or(along).normalize();
                    let (across, ahead) = centre.any_orthonormal_pair();
                    // A square inside the cone.
                    let side = 0.7 * limits.cone_angle().unwrap_or(1.5);
                    let swing = across * angle(0, [-side, side]) + ahead * angle(1, [-side, side]);
                    let twist = angle(2, limits.twist_range().unwrap_or([-1.0, 1.0]));
                    Quat::from_scaled_axis(swing)
                        * Quat::from_rotation_arc(along, centre)
                        * Quat::from_axis_angle(along, twist)
                }
            };
        }
        pose
    }
}

fn in_order(limits: impl IntoIterator<Item = Limits>) -> BoneLimits {
    (0..).map(Bone::new).zip(limits).collect()
}

fn hinges(axes: &[Vec3], min: f32, max: f32) -> BoneLimits {
    in_order(axes.iter().map(|&axis| Limits::hinge(axis, min, max)))
}

fn crossed_hinges() -> BoneLimits {
    hinges(&[Vec3::X, Vec3::Z, Vec3::X], -FRAC_PI_2, FRAC_PI_2)
}

/// Follows a motion's tip for each seed, on even and uneven links, and then waits at its end.
fn assert_follows(solver: SolverUnderTest, limits: &[(Bone, Limits)], seeds: u64, kind: &str) {
    let end = Bone::new(limits.len());
    let mut frames_on_goal = 0;
    for seed in 0..seeds {
        let what = format!("{solver:?}, {kind}, seed {seed}");
        let mut random = Random::new(seed);
        let skeleton =
            if seed % 2 == 0 { rope(limits.len()) } else { uneven_rope(limits.len(), &mut random) };
        let motion = Motion::new(&skeleton, limits, &mut random);
        let mut solve = solver.on(&skeleton, limits.len() + 1, limits);
        let mut pose = motion.pose(0);
        for frame in 1..=FRAMES + WAIT {
            let goal = position(&skeleton, &motion.pose(frame.min(FRAMES)), end);
            let before = pose.clone();
            let outcome = solve(&mut pose, Goal::at(goal));
            let turn = largest_turn(&before, &pose);
            assert!(turn < SNAP, "{what}, frame {frame}: turned by {turn}");
            let miss = position(&skeleton, &pose, end).distance(goal);
            assert!((outcome.miss - miss).abs() < 1e-5, "{what}, frame {frame}: {outcome:?}");
            assert!(!outcome.reached() || miss < 1.1e-4, "{what}, frame {frame}: {outcome:?}");
            assert!(frame < FRAMES + WAIT || miss < 0.011, "{what}: stuck {miss} short");
            frames_on_goal += usize::from(frame <= FRAMES && miss < 1e-3);
            if frame % 20 == 0 {
                assert_within(&skeleton, limits, &pose);
            }
        }
    }
    let share = frames_on_goal as f32 / (seeds as usize * FRAMES) as f32;
    assert!(share > 0.9, "{solver:?}, {kind}: on the goal for {share} of the frames");
}

#[test]
fn three_crossed_hinges_follow_without_snapping() {
    for solver in SOLVERS {
        assert_follows(solver, &crossed_hinges(), 100, "crossed hinges");
    }
}

#[test]
fn other_limited_chains_follow_without_snapping() {
    let [x, y, z] = Vec3::AXES;
    let cone = Limits::cone(0.7).with_twist(-0.5, 0.5);
    let knee = Limits::hinge(x, 0.0, 2.4);
    let kinds = [
        ("two hinges in a plane", hinges(&[x, x], -FRAC_PI_2, FRAC_PI_2)),
        ("four hinges in a plane", hinges(&[x; 4], 0.0, 2.0)),
        ("wide hinges", hinges(&[z, x, x], -2.0, 2.0)),
        ("a turntable", hinges(&[y, x, x], -FRAC_PI_2, FRAC_PI_2)),
        ("one-way hinges", hinges(&[x, z, x, z], 0.0, 2.0)),
        ("six hinges", hinges(&[x, z, x, z, x, z], -1.0, 1.0)),
        ("skew hinges", hinges(&[x, x + z, z, x - z], -0.5, 1.5)),
        ("a leg", in_order([cone, knee])),
        ("a dog's leg", in_order([cone, knee, Limits::hinge(x, -2.0, 0.0)])),
        ("cones and hinges", in_order([cone, knee, cone, knee])),
        ("cones", in_order([cone; 5])),
    ];
    for (kind, limits) in &kinds {
        for solver in CHAIN_SOLVERS {
            assert_follows(solver, limits, 30, kind);
        }
    }
}

#[test]
fn a_person_follows_without_snapping() {
    let skeleton = person();
    let (body, limits) = five_point_body(&skeleton);
    let body = body.free_top().build().unwrap();
    let mut scratch = body.scratch();
    for seed in 0..10 {
        let motion = Motion::new(&skeleton, &limits, &mut Random::new(seed));
        let mut pose = motion.pose(0);
        for frame in 1..=FRAMES {
            let before = pose.clone();
            let goals = goals_from(&skeleton, &motion.pose(frame), ENDS);
            body.solve(&mut pose, &goals, &mut scratch);
            // The first solve pulls the pose within its limits.
            let turn = largest_turn(&before, &pose);
            assert!(frame == 1 || turn < SNAP, "seed {seed}, frame {frame}: turned by {turn}");
        }
    }
}

/// Two equal bones in a plane, bent by `bend` at the elbow, with the end at `bearing`.
fn elbow_pose(skeleton: &Skeleton, bearing: f32, bend: f32) -> Pose {
    let mut pose = skeleton.rest_pose();
    pose[HIPS].rotation = Quat::from_rotation_x(bearing - bend / 2.0);
    pose[Bone::new(1)].rotation = Quat::from_rotation_x(bend);
    pose
}

#[test]
fn a_blocked_elbow_changes_sides_a_little_at_a_time() {
    // With the elbow at -1.2 and the top at its limit of 1, the end's bearing is 0.4. A bearing of
    // 0.46 needs the elbow at 1.2.
    let skeleton = rope(2);
    let limits = in_order([Limits::hinge(Vec3::X, -1.0, 1.0), Limits::hinge(Vec3::X, -2.0, 2.0)]);
    let expected = elbow_pose(&skeleton, 0.46, 1.2);
    let goal = Goal::at(position(&skeleton, &expected, Bone::new(2)));
    for solver in SOLVERS {
        let mut solve = solver.on(&skeleton, 3, &limits);
        let mut pose = elbow_pose(&skeleton, 0.4, -1.2);
        for _ in 0..WAIT {
            let before = pose.clone();
            let mut status = Status::Skipped;
            let counted = allocation_counter::measure(|| status = solve(&mut pose, goal).status);
            assert_eq!(counted.count_total, 0);
            assert!(matches!(status, Status::Limited | Status::Reached), "{solver:?}: {status}");
            assert!(largest_turn(&before, &pose) < SNAP, "{solver:?}");
        }
        assert!(largest_turn(&pose, &expected) < 2e-3, "{solver:?}");
    }
}

#[test]
fn a_chain_that_is_behind_knows_it_whatever_its_axes() {
    let plain = rope(2);
    let goal_at = |bearing: f32| Quat::from_rotation_x(bearing) * Vec3::Y * 0.6f32.cos();
    let joints = seven_ways(&plain, 2e-3, |variant, pose| {
        let hinge = |range: f32| Limits::hinge(variant.direction(Vec3::X), -range, range);
        let limits = in_order([hinge(1.0), hinge(2.0)]);
        let mut solve = SolverUnderTest::Damped.on(&variant.skeleton, 3, &limits);
        // Only one side of the elbow reaches the first bearing, and only the other the last.
        solve(pose, Goal::at(variant.point(goal_at(-1.2))));
        for frame in 0..=120 + WAIT {
            let before = pose.clone();
            let bearing = (-1.2 + 0.02 * frame as f32).min(1.2);
            solve(pose, Goal::at(variant.point(goal_at(bearing))));
            assert!(largest_turn(&before, pose) < SNAP, "{}, frame {frame}", variant.name);
        }
        false
    });
    assert_near(joints[1], Quat::from_rotation_x(0.6) * Vec3::Y * 0.5, 2e-3);
}

#[test]
fn a_far_goal_is_solved_in_full_from_any_pose() {
    let limits = crossed_hinges();
    let skeleton = rope(3);
    let end = Bone::new(3);
    let chain = Chain::new(&skeleton, skeleton.bones()).unwrap();
    let limit = |chain: Chain, &(bone, limits)| chain.with_limits(bone, limits).unwrap();
    let chain = limits.iter().fold(chain, limit);
    // Lenient limits are never held, and are the same limits for a pose that is within them.
    let unheld = DampedChain::new(chain.clone().with_lenient_limits());
    let restarting = DampedChain::new(chain.clone()).with_restarts(Restarts::Always);
    let solver = DampedChain::new(chain);
    let mut random = Random::new(5);
    for case in 0..1000 {
        let start = valid_pose(&skeleton, &limits, 1.0, &mut random);
        let goal = position(&skeleton, &valid_pose(&skeleton, &limits, 1.0, &mut random), end);
        let miss = |solver: &DampedChain| solver.solve(&mut start.clone(), Goal::at(goal)).miss;
        if position(&skeleton, &start, end).distance(goal) > 0.15 {
            assert!(miss(&solver) < miss(&unheld) + 1e-3, "case {case}");
        }
        assert!(miss(&restarting) < 1e-3, "case {case}");
    }
}

#[test]
fn a_straight_leg_over_a_clip_lifts_its_foot_in_one_solve() {
    let skeleton = straight_leg();
    let limits = in_order([Limits::cone(1.4), Limits::hinge(Vec3::X, 0.0, 2.6)]);
    for solver in SOLVERS {
        for lift in [0.01, 0.03, 0.1, 0.4] {
            let mut pose = skeleton.rest_pose();
            pose[HIPS].rotation = Quat::from_rotation_x(-0.01);
            let outcome = solver.on(&skeleton, 3, &limits)(&mut pose, Goal::at([0.0, lift, 0.0]));
            assert!(outcome.miss < 1e-3, "{solver:?}, {lift}: {outcome:?}");
            let half_span = (1.0 - lift) / 2.0;
            let knee = [0.0, 1.0 - half_span, (0.25 - half_span * half_span).sqrt()];
            assert_near(position(&skeleton, &pose, Bone::new(1)), knee, 5e-3);
        }
    }
}
