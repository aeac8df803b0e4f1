//! How often the solvers reach 1,000 goals taken from valid poses, starting from rest, within 256
//! passes. Run with `--nocapture` to see the tables of docs/chains-and-bodies.md.

use std::time::{Duration, Instant};

use flexor::ik::{Goal, Limits, Method, Outcome, Restarts};
use flexor::{Bone, ModelPose, Vec3};

use super::figures::*;
use crate::harness::Random;

const GOALS: usize = 1000;

#[derive(Default)]
struct RateTally {
    reached: usize,
    passes: Vec<u32>,
    times: Vec<Duration>,
}

impl RateTally {
    fn solve(&mut self, solve: impl FnOnce() -> Outcome) {
        let start = Instant::now();
        let outcome = solve();
        self.times.push(start.elapsed());
        assert!(outcome.passes <= 256);
        self.passes.push(outcome.passes);
    }

    fn report(mut self, what: String) -> usize {
        self.passes.sort_unstable();
        self.times.sort_unstable();
        let passes = self.passes[GOALS / 2];
        let time = self.times[GOALS / 2];
        println!("{what}: {} reached; median {passes} passes, {time:.1?}", self.reached);
        self.reached
    }
}

/// `limits` bound the poses that goals come from, and the solver too if `limited`.
fn chain_rate(
    solver: SolverUnderTest,
    kind: &str,
    limits: &[(Bone, Limits)],
    limited: bool,
    spread: f32,
) -> usize {
    let skeleton = rope(limits.len());
    let end = Bone::new(limits.len());
    let kept = if limited { limits } else { &[] };
    let mut solve = solver.with(&skeleton, limits.len() + 1, kept, None, 1e-3);
    let mut random = Random::new(1);
    let mut tally = RateTally::default();
    for _ in 0..GOALS {
        let goal = position(&skeleton, &valid_pose(&skeleton, limits, spread, &mut random), end);
        let mut pose = skeleton.rest_pose();
        tally.solve(|| solve(&mut pose, Goal::at(goal)));
        tally.reached += usize::from(position(&skeleton, &pose, end).distance(goal) <= 1e-3);
        assert_within(&skeleton, kept, &pose);
    }
    tally.report(format!("{solver:?}, {} links, {kind}, spread {spread}", limits.len()))
}

fn each(links: usize, limits: impl Fn(usize) -> Limits) -> BoneLimits {
    (0..links).map(|link| (Bone::new(link), limits(link))).collect()
}

#[test]
fn unlimited_chains() {
    for (links, spread) in [2, 3, 8, 32].into_iter().flat_map(|links| [(links, 0.1), (links, 1.0)])
    {
        let poses = each(links, |_| Limits::cone(1.5));
        let [_, fabrik, damped] =
            CHAIN_SOLVERS.map(|solver| chain_rate(solver, "free", &poses, false, spread));
        assert_eq!([fabrik, damped], [GOALS; 2]);
    }
}

#[test]
fn fabrik_reaches_on_uneven_chains_folded_any_way() {
    let mut random = Random::new(7);
    for count in 0..5 * GOALS {
        let links = 2 + count % 4;
        let next = |&[_, y, _]: &[f32; 3]| Some([0.0, y + random.between(0.1, 1.0), 0.0]);
        let points: Vec<_> = std::iter::successors(Some([0.0; 3]), next).take(links + 1).collect();
        let skeleton = crate::harness::chain(&points);
        let end = Bone::new(links);
        let source = valid_pose(&skeleton, &each(links, |_| Limits::FREE), 1.0, &mut random);
        let goal = position(&skeleton, &source, end);
        let mut pose = skeleton.rest_pose();
        let chain = flexor::ik::Chain::new(&skeleton, skeleton.bones()).unwrap();
        let outcome = flexor::ik::Fabrik::new(chain).solve(&mut pose, Goal::at(goal));
        let off = position(&skeleton, &pose, end).distance(goal) / points[links][1];
        assert!(off <= 1e-3, "{points:?} to {goal}: {outcome:?}");
    }
}

#[test]
fn limited_chains() {
    let cone = Limits::cone(0.7).with_twist(-0.5, 0.5);
    let hinge = |axis| Limits::hinge(axis, 0.0, 2.0);
    let kinds = [
        ("cones", each(8, |_| cone)),
        ("hinges in one plane", each(4, |_| hinge(Vec3::X))),
        ("crossed hinges", each(4, |link| hinge([Vec3::X, Vec3::Z][link % 2]))),
        ("crossed hinges", each(8, |link| hinge([Vec3::X, Vec3::Z][link % 2]))),
        ("cones and hinges", each(4, |link| [cone, hinge(Vec3::X)][link % 2])),
    ];
    for ((kind, limits), spread) in kinds.iter().flat_map(|kind| [(kind, 0.1), (kind, 1.0)]) {
        let [_, fabrik, damped] =
            CHAIN_SOLVERS.map(|solver| chain_rate(solver, kind, limits, true, spread));
        assert!(fabrik >= 995 && damped >= 950);
    }
}

#[test]
fn fabrik_reaches_with_one_hinge_anywhere_in_the_chain() {
    let mut random = Random::new(11);
    for count in 0..3 * GOALS {
        let links = 2 + count % 4;
        let skeleton = uneven_rope(links, &mut random);
        let hinged = count / 4 % links;
        let [min, max] = [[0.0, 2.6], [-1.57, 1.57], [-0.3, 1.0]][count % 3];
        let hinge = Limits::hinge(Vec3::X, min, max);
        let limits = each(links, |link| if link == hinged { hinge } else { Limits::FREE });
        let end = Bone::new(links);
        let goal = position(&skeleton, &valid_pose(&skeleton, &limits, 1.0, &mut random), end);
        let mut pose = skeleton.rest_pose();
        let mut solve = SolverUnderTest::Fabrik.on(&skeleton, links + 1, &limits);
        let outcome = solve(&mut pose, Goal::at(goal));
        assert!(position(&skeleton, &pose, end).distance(goal) <= 1e-3, "{count}: {outcome:?}");
        assert_within(&skeleton, &limits, &pose);
    }
}

#[derive(Clone, Copy, Debug)]
enum BodyRateCase {
    Pinned,
    Free,
    FreeWithRotations,
}

fn body_rate(method: Method, restarts: Restarts, task: BodyRateCase, spread: f32) -> usize {
    let skeleton = person();
    let (body, limits) = five_point_body(&skeleton);
    let body = if matches!(task, BodyRateCase::Pinned) { body } else { body.free_top() };
    let body = body.method(method).restarts(restarts).build().unwrap();
    let mut scratch = body.scratch();
    let mut random = Random::new(2);
    let mut tally = RateTally::default();
    for _ in 0..GOALS {
        let mut source = valid_pose(&skeleton, &limits, spread, &mut random);
        source[HIPS].rotation = random.rotation(spread);
        if !matches!(task, BodyRateCase::Pinned) {
            source[HIPS].translation += random.direction() * random.between(0.0, 0.5 * spread);
        }
        let model = ModelPose::new(&skeleton, &source);
        let goals = ENDS.map(|end| match task {
            BodyRateCase::FreeWithRotations => {
                Goal::at(model.position(end)).with_rotation(model.rotation(end))
            }
            _ => Goal::at(model.position(end)),
        });
        let mut pose = skeleton.rest_pose();
        let mut turned = true;
        tally.solve(|| {
            let outcome = body.solve(&mut pose, &goals, &mut scratch);
            turned = outcome.reached() || !matches!(task, BodyRateCase::FreeWithRotations);
            outcome
        });
        let near =
            |end: &Bone| position(&skeleton, &pose, *end).distance(model.position(*end)) <= 1e-3;
        tally.reached += usize::from(turned && ENDS.iter().all(near));
        assert_within(&skeleton, &limits, &pose);
    }
    tally.report(format!("{method:?}, restarts {restarts:?}, {task:?}, spread {spread}"))
}

#[test]
fn a_person_with_human_limits() {
    for task in [BodyRateCase::Pinned, BodyRateCase::Free, BodyRateCase::FreeWithRotations] {
        for spread in [0.1, 0.5, 1.0] {
            assert!(body_rate(Method::default(), Restarts::default(), task, spread) >= 950);
        }
    }
}

#[test]
#[ignore = "slow: it runs the slower methods 6,000 times"]
fn a_person_by_the_other_methods() {
    for spread in [0.1, 0.5, 1.0] {
        assert!(body_rate(Method::Damped, Restarts::Never, BodyRateCase::Free, spread) >= 900);
        for method in [Method::SelectivelyDamped, Method::Xpbd] {
            assert!(body_rate(method, Restarts::default(), BodyRateCase::Free, spread) >= 900);
        }
    }
}
