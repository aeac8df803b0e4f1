//! A walk on the spot, on a flat floor. A game would load this from a file.

use std::f32::consts::{PI, TAU};

use flexor::ik::{Goal, TwoBone};
use flexor::{Clip, ModelPose, Quat, Skeleton, Vec3};

use crate::parts::{FRAME_RATE, Result, bone, bones, leg_solver, record};

/// Metres from one footprint to the next.
pub(crate) const STEP: f32 = 0.42;
const CYCLE_FRAMES: usize = 36;
/// Metres a second.
pub(crate) const SPEED: f32 = 2.0 * STEP * FRAME_RATE / CYCLE_FRAMES as f32;
/// The part of the cycle for which a foot is down.
const STANCE: f32 = 0.55;
/// How far ahead of the body a foot lands.
pub(crate) const LANDING: f32 = STEP * STANCE;

pub(crate) fn clip(skeleton: &Skeleton) -> Result<Clip> {
    let (rest, hips) = (ModelPose::rest(skeleton), bone(skeleton, "Hips")?);
    let mut poses = vec![skeleton.rest_pose(); CYCLE_FRAMES + 1];
    let phase_of = |frame: usize| frame as f32 / CYCLE_FRAMES as f32;
    for (frame, pose) in poses.iter_mut().enumerate() {
        let turn = phase_of(frame) * TAU;
        let sway = Vec3::new(0.02 * turn.sin(), -0.03 - 0.014 * (2.0 * turn).cos(), 0.0);
        pose[hips].translation += sway;
        pose[hips].rotation =
            Quat::from_rotation_y(-0.06 * turn.cos()) * Quat::from_rotation_x(0.08);
    }
    for (side, outward, lag) in [("L", 1.0, 0.0), ("R", -1.0, 0.5)] {
        let leg = leg_solver(skeleton, side)?;
        let arm = ["UpperArm", "Forearm", "Hand"].map(|stem| format!("{stem}.{side}"));
        let arm = TwoBone::new(skeleton, bones(skeleton, arm)?)?;
        for (frame, pose) in poses.iter_mut().enumerate() {
            let phase = (phase_of(frame) + lag).fract();
            let ankle = rest.position(leg.joints()[2]) + foot_offset(phase);
            leg.solve(pose, Goal::at(ankle).with_rotation(Quat::IDENTITY));
            let swing = -(phase * TAU).cos();
            let wrist = Vec3::new(0.25 * outward, 0.89 + 0.03 * swing, 0.08 + 0.14 * swing);
            arm.solve(pose, Goal::at(wrist).with_pole([0.35 * outward, 1.1, -1.0]));
        }
    }
    record("walk", &poses)
}

fn foot_offset(phase: f32) -> Vec3 {
    let planted = LANDING - 2.0 * STEP * phase;
    let swing = ((phase - STANCE) / (1.0 - STANCE)).max(0.0);
    let travelled = swing * swing * (3.0 - 2.0 * swing);
    Vec3::new(0.0, 0.15 * (swing * PI).sin().max(0.0), planted + 2.0 * STEP * travelled)
}
