//! A person of 22 ball joints, free to move, from rest to goals for the hands, feet and head, against
//! mink. The error is the largest miss in metres; both sides go on until it is under 1 mm.

use flexor::ik::{Body, BodyBuilder, Goal};
use flexor::{Bone, Skeleton, Transform, Vec3};
use harness::{Bench, Random, Result, Sides, time, worst};
use serde_json::json;

use crate::peer::{Peer, bones_of};
use crate::truth::{Place, in_scene, places};

const TOLERANCE: f64 = 1e-3;
/// The head, the wrists and the ankles.
const ENDS: [usize; 5] = [5, 9, 17, 12, 20];

/// Each bone's parent, its offset, and the most that it turns in a pose that goals are taken from.
type Part = (Option<usize>, Vec3, f32);

fn person() -> Vec<Part> {
    let mut parts = vec![(None, Vec3::Y * 0.95, 0.5)];
    let mut hang = |from: usize, bones: &[([f32; 3], f32)]| {
        for (index, &(offset, turn)) in bones.iter().enumerate() {
            let parent = if index == 0 { from } else { parts.len() - 1 };
            parts.push((Some(parent), offset.into(), turn));
        }
    };
    hang(0, &[0.1, 0.13, 0.14, 0.16, 0.1].map(|height| ([0.0, height, 0.0], 0.3)));
    for side in [1.0, -1.0] {
        let out = |length: f32| [side * length, 0.0, 0.0];
        let clavicle = ([side * 0.04, 0.11, 0.0], 0.3);
        hang(3, &[clavicle, (out(0.14), 1.2), (out(0.28), 1.5), (out(0.26), 0.5)]);
        let (hip, down) = (([side * 0.09, -0.03, 0.0], 1.0), [0.0, -0.42, 0.0]);
        hang(0, &[hip, (down, 1.5), (down, 0.5), ([0.0, -0.06, 0.13], 0.3)]);
    }
    parts
}

pub fn run(bench: &Bench) -> Result {
    let parts = person();
    let (parents, rest): (Vec<_>, Vec<_>) =
        parts.iter().map(|&(parent, offset, _)| (parent, Transform::at(offset))).unzip();
    let skeleton = Skeleton::new(&parents, &rest)?;
    let ends = |locals: &[Place]| {
        let scene = in_scene(&skeleton, locals);
        ENDS.map(|end| scene[end].translation)
    };
    let mut random = Random::new(22);
    let mut reachable = || {
        let mut pose = skeleton.rest_pose();
        pose[0].translation += random.point(0.2);
        for (local, part) in pose.iter_mut().zip(&parts) {
            local.rotation = random.rotation(part.2);
        }
        ends(&places(&pose)).map(|end| end.as_vec3())
    };
    let problems: Vec<[Vec3; 5]> = (0..64).map(|_| reachable()).collect();

    let mut peer = Peer::python("mink", "body.py")?;
    let theirs: Vec<Vec<Place>> = peer.solve(&json!({
        "warm_ups": bench.size(1, 0),
        "bones": bones_of(&skeleton),
        "ends": ENDS,
        "tolerance": TOLERANCE,
        "goals": problems,
    }))?;

    // The default tolerance is about half of the peer's.
    let body = Body::builder(&skeleton, Bone::new(0)).free_top();
    let body = ENDS.map(Bone::new).into_iter().fold(body, BodyBuilder::effector).build()?;
    let mut scratch = body.scratch();
    let mut poses = vec![skeleton.rest_pose(); problems.len()];
    let ours = || {
        poses.iter_mut().for_each(|pose| pose.copy_from_slice(&rest));
        Ok(time(|| {
            for (pose, goals) in poses.iter_mut().zip(&problems) {
                body.solve(pose, &goals.map(Goal::at), &mut scratch);
            }
        }))
    };
    let times = bench.race(40, ours, || peer.round())?;

    let largest_miss = |solved: &[Vec<Place>]| {
        let pairs = solved.iter().flat_map(|pose| ends(pose)).zip(problems.as_flattened());
        worst(pairs.map(|(end, goal)| end.distance(goal.as_dvec3())))
    };
    let solved: Vec<_> = poses.iter().map(|pose| places(pose)).collect();
    let errors = Sides { ours: largest_miss(&solved), peer: largest_miss(&theirs) };
    if worst([errors.ours, errors.peer]) > TOLERANCE {
        return Err(format!("a side did not come within 1 mm: {errors:?}").into());
    }
    bench.report("mink", times, problems.len(), errors);
    Ok(())
}
