//! Keeping a long tail out of the floor when it takes a short one's motion.

use flexor::Pose;
use flexor::glam::{DQuat, DVec3};

use crate::motion::sole::{end_of, rest_scene};
use crate::scene::ScenePose;
use crate::{Rig, Shot};

/// The most that a tail is raised, in degrees. One that needs more is on a body that lies down.
const HIGHEST: u8 = 75;
/// Room for the tail's thickness, as a fraction of its length.
const CLEARANCE: f64 = 0.12;

/// Raises the tail at its root by the least angle that clears `floor` in every pose. One angle serves
/// them all, so that the tail sways as it did.
pub(super) fn raise(rig: &Rig, floor: f64, poses: &mut [Pose]) -> Option<()> {
    let (tail, hips) = (rig.component("tail")?, end_of(rig.component("hips")?));
    let (root, last, up) = (tail.bones()[0], end_of(tail), rig.up().as_dvec3());
    let mut rest = rest_scene(rig);
    let tip = Shot::new(rig.clone()).evaluate(0.0).handle("tail.tip")?.position.as_dvec3();
    let least = (floor + CLEARANCE * f64::from(tail.size())).min(tip.dot(up));
    let tip = rest.get(last).matrix.inverse().transform_point3(tip);
    let left = rest.get(hips).rotation.inverse() * rig.left().as_dvec3();

    let hanging = |pose: &Pose| {
        let mut scene = ScenePose::new(rig.skeleton(), pose.clone());
        let (root, tip) =
            (scene.get(root).position(), scene.get(last).matrix.transform_point3(tip));
        (root, tip - root, scene.get(hips).rotation * left)
    };
    let hangs: Vec<_> = poses.iter().map(hanging).collect();
    let turn =
        |axis: DVec3, degrees: u8| DQuat::from_axis_angle(axis, f64::from(degrees).to_radians());
    let clears = |&degrees: &u8| {
        hangs.iter().all(|&(root, span, axis)| (root + turn(axis, degrees) * span).dot(up) >= least)
    };
    let degrees = (0..=HIGHEST).find(clears).filter(|&degrees| degrees > 0)?;
    for (pose, &(position, _, axis)) in poses.iter_mut().zip(&hangs) {
        let mut scene = ScenePose::new(rig.skeleton(), pose.clone());
        let rotation = turn(axis, degrees) * scene.get(root).rotation;
        scene.place(root, position, rotation, 0.0);
        *pose = scene.into_pose();
    }
    Some(())
}
