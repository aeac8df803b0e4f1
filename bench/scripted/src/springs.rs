//! A skirt of 16 strands of 8 joints round 8 spheres on swinging legs, at 60 frames a second, against
//! three-vrm. The error is the mean distance, in metres, of a tail from where the formulas of
//! `VRMC_springBone` put it in double precision.

use std::f32::consts::TAU;

use flexor::spring::{
    Collider, ColliderShape, JointSettings, SpringChain, SpringDescription, SpringState, Springs,
    Step,
};
use flexor::{Pose, Quat, Skeleton, Transform, Vec3};
use glam::{DQuat, DVec3};
use harness::{Bench, Random, Result, Sides, time};
use serde_json::json;

use crate::peer::{Peer, bones_of};
use crate::truth::{Place, in_scene, places};

const STRANDS: usize = 16;
const JOINTS: usize = 8;
/// The hips, then each thigh with its shin. They come first, and only they are animated.
const BODY: usize = 5;
const FRAMES: usize = 240;
const RATE: f32 = 60.0;

fn skirt() -> Result<Springs> {
    let mut random = Random::new(128);
    let (mut parents, mut rest) = (vec![None], vec![Transform::at(Vec3::Y)]);
    let mut add = |parent: usize, offset: Vec3| {
        parents.push(Some(parent));
        rest.push(Transform::at(offset));
        rest.len() - 1
    };
    let mut description = SpringDescription::default();
    let mut spheres = Vec::new();
    for side in [1.0, -1.0] {
        let thigh = add(0, Vec3::new(side * 0.09, -0.05, 0.0));
        let shin = add(thigh, Vec3::Y * -0.42);
        let along =
            [(thigh, 0.1, 0.1), (thigh, 0.22, 0.09), (thigh, 0.34, 0.08), (shin, 0.05, 0.07)];
        spheres
            .extend(along.map(|(bone, down, size)| Collider::sphere(bone, Vec3::Y * -down, size)));
    }
    let legs = description.add_collider_group(spheres);
    for strand in 0..STRANDS {
        let out = Quat::from_rotation_y(TAU * (strand as f32 + 0.3) / STRANDS as f32) * Vec3::Z;
        let mut bones = vec![add(0, out * 0.19)];
        for joint in 0..JOINTS {
            bones.push(add(bones[joint], (out * 0.2 - Vec3::Y) * random.between(0.06, 0.08)));
        }
        let settings = JointSettings::default()
            .with_stiffness(random.between(0.5, 1.5))
            .with_drag(random.between(0.3, 0.6))
            .with_gravity(Vec3::Y * -random.between(0.1, 0.5))
            .with_hit_radius(random.between(0.01, 0.03));
        description.chains.push(SpringChain::new(bones, settings).with_collider_groups([legs]));
    }
    Ok(Springs::new(&Skeleton::new(&parents, &rest)?, description)?)
}

/// A sway and a walk on the spot, which start from rest.
fn body_at(rest: &[Transform], frame: usize) -> [Transform; BODY] {
    let seconds = frame as f32 / RATE;
    let wave = |hertz: f32| (TAU * hertz * seconds).sin() * seconds.min(1.0);
    let hips =
        Transform::at(rest[0].translation + Vec3::new(wave(0.6), wave(1.7), wave(0.4)) * 0.08);
    let bent = |bone: usize, angle: f32| rest[bone].with_rotation(Quat::from_rotation_x(angle));
    let stride = wave(0.9);
    [
        hips.with_rotation(Quat::from_rotation_y(0.6 * wave(0.5))),
        bent(1, 0.6 * stride),
        bent(2, 0.5 * stride * stride),
        bent(3, -0.6 * stride),
        bent(4, 0.5 * stride * stride),
    ]
}

/// Each sphere's bone, centre and radius.
fn spheres(springs: &Springs) -> Vec<(usize, Vec3, f32)> {
    let sphere = |collider: &Collider| match collider.shape {
        ColliderShape::Sphere { center, radius, .. } => {
            Some((collider.bone.index(), center, radius))
        }
        _ => None,
    };
    springs.description().colliders.iter().filter_map(sphere).collect()
}

/// The bones' places in the scene on each frame, by the specification's own steps.
fn specified(springs: &Springs, motion: &[[Transform; BODY]]) -> Vec<Vec<Place>> {
    let (rest, spheres) = (places(springs.skeleton().rest()), spheres(springs));
    let mut before = in_scene(springs.skeleton(), &rest);
    let mut last = before.clone();
    let step = |body: &[Transform; BODY]| {
        let mut now = in_scene(springs.skeleton(), &[&places(body), &rest[BODY..]].concat());
        let pairs = springs.description().chains.iter().flat_map(|chain| chain.joints.windows(2));
        for pair in pairs {
            let (bone, child) = (pair[0].bone.index(), pair[1].bone.index());
            let (Place { translation: head, rotation }, settings) = (now[bone], pair[0].settings);
            let (axis, length) = rest[child].translation.normalize_and_length();
            let at_length = |point: DVec3| head + (point - head).normalize() * length;
            let inertia = last[child].translation - before[child].translation;
            let force =
                rotation * axis * f64::from(settings.stiffness) + settings.gravity.as_dvec3();
            let moved = inertia * f64::from(1.0 - settings.drag) + force / f64::from(RATE);
            let mut tail = at_length(last[child].translation + moved);
            for &(on, center, radius) in &spheres {
                let center = now[on].point(center.as_dvec3());
                let clearance = f64::from(radius + settings.hit_radius);
                if tail.distance(center) < clearance {
                    tail = at_length(center + (tail - center).normalize() * clearance);
                }
            }
            now[bone].rotation *=
                DQuat::from_rotation_arc(axis, (rotation.inverse() * (tail - head)).normalize());
            now[child] = now[bone].child(rest[child]);
        }
        before = std::mem::replace(&mut last, now.clone());
        now
    };
    motion.iter().map(step).collect()
}

pub fn run(bench: &Bench) -> Result {
    let springs = skirt()?;
    let (skeleton, chains) = (springs.skeleton(), &springs.description().chains);
    let motion: Vec<_> = (0..FRAMES).map(|frame| body_at(skeleton.rest(), frame)).collect();

    let mut peer = Peer::node("three-vrm", "springs.mjs")?;
    let joints = chains.iter().flat_map(|chain| chain.joints.windows(2)).map(|pair| {
        let JointSettings { stiffness, drag, gravity, hit_radius, .. } = pair[0].settings;
        json!([pair[0].bone.index(), pair[1].bone.index(), stiffness, drag, gravity, hit_radius])
    });
    let theirs: Vec<Vec<Place>> = peer.solve(&json!({
        "warm_ups": bench.size(20, 0),
        "bones": bones_of(skeleton),
        "joints": joints.collect::<Vec<_>>(),
        "spheres": spheres(&springs),
        "rate": RATE,
        "motion": motion.iter().map(|body| places(body)).collect::<Vec<_>>(),
    }))?;

    let play = |state: &mut SpringState, pose: &mut Pose, body: &[Transform; BODY]| {
        (**pose)[..BODY].copy_from_slice(body);
        springs.step(state, pose, Step::new(1.0 / RATE));
        springs.apply(state, pose);
    };
    let ours = || {
        let (mut state, mut pose) = (springs.state(), skeleton.rest_pose());
        Ok(time(|| motion.iter().for_each(|body| play(&mut state, &mut pose, body))))
    };
    let times = bench.race(100, ours, || peer.round())?;

    let (mut state, mut pose) = (springs.state(), skeleton.rest_pose());
    let played = motion.iter().map(|body| {
        play(&mut state, &mut pose, body);
        places(&pose)
    });
    let truth = specified(&springs, &motion);
    let mean_distance = |frames: &[Vec<Place>]| {
        let tails = || chains.iter().flat_map(|chain| &chain.joints[1..]).map(|j| j.bone.index());
        let distances = frames.iter().zip(&truth).map(|(locals, truth)| {
            let scene = in_scene(skeleton, locals);
            tails().map(|at| scene[at].translation.distance(truth[at].translation)).sum::<f64>()
        });
        distances.sum::<f64>() / (FRAMES * STRANDS * JOINTS) as f64
    };
    let errors =
        Sides { ours: mean_distance(&played.collect::<Vec<_>>()), peer: mean_distance(&theirs) };
    bench.report("three-vrm", times, FRAMES, errors);
    Ok(())
}
