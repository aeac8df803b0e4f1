//! A chain of 8 links, 1 long, from a bent pose to a goal that it can reach, against three.js.
//! The error is the mean miss.

use flexor::ik::{Ccd, Chain, Goal};
use flexor::{Pose, Skeleton, Transform, Vec3};
use harness::{Bench, Random, Result, Sides, time};
use serde_json::json;

use crate::peer::{Peer, bones_of};
use crate::truth::{Place, in_scene, places};

const LINKS: usize = 8;
const PEER_PASSES: u32 = 10;
/// Ours may spend its first pass on bending a straight chain, and stops at its tolerance. One more
/// pass keeps its mean miss under the peer's.
const OUR_PASSES: u32 = PEER_PASSES + 1;

pub fn run(bench: &Bench) -> Result {
    let parents: Vec<_> = (0..=LINKS).map(|bone| bone.checked_sub(1)).collect();
    let link = Transform::at(Vec3::Y / LINKS as f32);
    let skeleton = Skeleton::new(&parents, &[link; LINKS + 1])?;
    let end = |locals: &[Place]| in_scene(&skeleton, locals)[LINKS].translation;
    let mut random = Random::new(8);
    let mut bent = |largest: f32| -> Pose {
        Vec::from([(); LINKS + 1].map(|()| link.with_rotation(random.rotation(largest)))).into()
    };
    let starts: Vec<Pose> = (0..256).map(|_| bent(0.5)).collect();
    let goals: Vec<Vec3> = starts.iter().map(|_| end(&places(&bent(1.5))).as_vec3()).collect();

    let mut peer = Peer::node("three", "ccd.mjs")?;
    let rotations = |pose: &Pose| pose.iter().map(|local| local.rotation).collect::<Vec<_>>();
    let theirs: Vec<Vec<Place>> = peer.solve(&json!({
        "warm_ups": bench.size(30, 0),
        "bones": bones_of(&skeleton),
        "passes": PEER_PASSES,
        "starts": starts.iter().map(rotations).collect::<Vec<_>>(),
        "goals": goals,
    }))?;

    // Neither side caps a joint's turn.
    let chain = Chain::new(&skeleton, skeleton.bones())?.with_max_passes(OUR_PASSES)?;
    let solver = Ccd::new(chain).with_max_step(std::f32::consts::PI)?;
    let mut poses = starts.clone();
    let ours = || {
        poses.clone_from(&starts);
        Ok(time(|| {
            for (pose, &goal) in poses.iter_mut().zip(&goals) {
                solver.solve(pose, Goal::at(goal));
            }
        }))
    };
    let times = bench.race(200, ours, || peer.round())?;

    let mean_miss = |solved: &[Vec<Place>]| {
        let misses = solved.iter().zip(&goals).map(|(pose, goal)| end(pose) - goal.as_dvec3());
        misses.map(|miss| miss.length()).sum::<f64>() / goals.len() as f64
    };
    let solved: Vec<_> = poses.iter().map(|pose| places(pose)).collect();
    let errors = Sides { ours: mean_miss(&solved), peer: mean_miss(&theirs) };
    bench.report("three.js", times, goals.len(), errors);
    Ok(())
}
