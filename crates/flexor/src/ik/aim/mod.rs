//! Pointing a bone at a target.

mod axes;
pub(crate) mod kernel;

use std::f32::consts::PI;

pub use axes::AimAxes;
use glam::{Affine3A, Quat, Vec3};
use kernel::{Cone, Sight};

use super::mount::{Mount, Space, path_through, weighted};
use super::{Goal, Outcome, Status};
use crate::wide::{Lane, Q};
use crate::{Bone, Error, PoseRead, PoseWrite, Skeleton, Transform};

/// A turn of fewer radians than this is rounding, and is not made.
const SETTLED: f32 = 4e-6;

/// Points a head, an eye or a gun at a target, alone or with bones above it that share the turn.
///
/// The [`Goal`]'s position is the target. Its pole draws the up axis, and its twist rolls the bone
/// about the line to the target. Its rotation is not used. The [`Outcome`]'s miss is in radians.
#[derive(Clone, Debug)]
pub struct Aim {
    mount: Mount,
    /// Every bone from the top one to the one that aims, with its share. The shares total 1.
    path: Box<[(Bone, f32)]>,
    /// The place in `path` of the last bone that has a share. It makes the aim exact.
    last: usize,
    /// In the space of the bone that aims.
    sight: Sight<f32>,
    /// In the space of the top bone's parent.
    cone: Option<Cone<f32>>,
}

impl Aim {
    /// Aims one bone.
    ///
    /// # Errors
    /// The bone is out of range, or the axes are zero, parallel or not finite.
    pub fn new(skeleton: &Skeleton, bone: Bone, axes: AimAxes) -> Result<Self, Error> {
        Self::chain(skeleton, &[(bone, 1.0)], axes)
    }

    /// Aims the last of these bones, listed from the top down. Each takes a part of the turn in
    /// proportion to its weight. Other bones may lie between them.
    ///
    /// # Errors
    /// As [`new`](Self::new), or the bones are not a chain, a weight is negative, or all are 0.
    pub fn chain(skeleton: &Skeleton, bones: &[(Bone, f32)], axes: AimAxes) -> Result<Self, Error> {
        let joints: Vec<Bone> = bones.iter().map(|&(bone, _)| bone).collect();
        let path = path_through(skeleton, &joints, "a bone of the aim")?;
        for &(bone, weight) in bones {
            skeleton.check_range(bone, "aim weight", weight, 0.0..=1e6)?;
        }
        let (top, end) = (path[0], path[path.len() - 1]);
        let total: f32 = bones.iter().map(|&(_, weight)| weight).sum();
        let share =
            |bone| bones.iter().find(|given| given.0 == bone).map_or(0.0, |it| it.1 / total);
        let path: Box<[_]> = path.into_iter().map(|bone| (bone, share(bone))).collect();
        let last = path.iter().rposition(|&(_, share)| share > 0.0);
        let last = last.ok_or_else(|| skeleton.invalid(end, "aim weight", "is 0 on every bone"))?;
        let sight = axes.sight(skeleton, end)?;
        Ok(Self { mount: Mount::new(skeleton, top), path, last, sight, cone: None })
    }

    /// Keeps the aim within this many radians of its rest direction, which the top bone's parent
    /// carries. For a target right behind, it holds steady on one side of the cone.
    ///
    /// # Errors
    /// The angle is not from 0 to pi.
    pub fn with_cone(self, half_angle: f32) -> Result<Self, Error> {
        let (skeleton, end) = (self.skeleton(), self.path[self.path.len() - 1].0);
        skeleton.check_range(end, "aim cone", half_angle, 0.0..=PI)?;
        let Sight { forward, up, .. } = self.sight_from(skeleton.rest(), 0);
        let handedness = self.mount.space(skeleton.rest()).map_or(1.0, |space| space.handedness);
        let side = up.cross(forward) * handedness;
        let cone = Cone { forward, up, side, sin_cos: half_angle.sin_cos() };
        Ok(Self { cone: (half_angle < PI).then_some(cone), ..self })
    }

    /// Turns the bones toward the goal.
    pub fn solve(&self, pose: &mut (impl PoseWrite + ?Sized), goal: Goal) -> Outcome {
        match goal.checked() {
            Ok((goal, _)) => self.run(pose, &goal).unwrap_or(Status::InvalidPose.into()),
            Err(status) => status.into(),
        }
    }

    pub(crate) fn skeleton(&self) -> &Skeleton {
        &self.mount.skeleton
    }

    fn run(&self, pose: &mut (impl PoseWrite + ?Sized), goal: &Goal) -> Option<Outcome> {
        let space = self.mount.space(pose)?;
        let twist = kernel::wrap(goal.twist);
        let asked = Scene { target: goal.position, pole: goal.pole, twist, cone: None };
        let mut scene = Scene { cone: self.cone, ..asked.inside(&space) };

        // What the last bone would have to do alone shows whether there is anything to do.
        let mut seen_by_last = scene;
        for &(bone, _) in &self.path[..self.last] {
            seen_by_last = seen_by_last.below(pose.local(bone))?;
        }
        let (turn, mut outcome) = self.step(pose, self.last, &seen_by_last, goal, (0.0, 1.0))?;
        if turn.xyz().length() * 2.0 < SETTLED {
            return Some(outcome);
        }

        let mut done = 0.0;
        for (place, &(bone, share)) in self.path[..=self.last].iter().enumerate() {
            let mut local = pose.local(bone);
            if share > 0.0 {
                let share = if place == self.last { 1.0 - done } else { share };
                let mut turn = turn;
                if self.last > 0 {
                    (turn, outcome) = self.step(pose, place, &scene, goal, (done, share))?;
                }
                let solved = (turn * local.rotation).normalize();
                pose.set_rotation(bone, weighted(local.rotation, solved, goal.weight));
                local.rotation = solved;
                done += share;
            }
            if place < self.last {
                scene = scene.below(local)?;
            }
        }
        Some(outcome)
    }

    /// One bone's turn in its parent's space, given the share that the bones above have taken.
    fn step(
        &self,
        pose: &(impl PoseRead + ?Sized),
        place: usize,
        scene: &Scene,
        goal: &Goal,
        (done, share): (f32, f32),
    ) -> Option<(Quat, Outcome)> {
        let local = pose.local(self.path[place].0);
        let mut sight = self.sight_from(pose, place);
        sight.eye = sight.eye - local.translation.into();
        let target = (scene.target - local.translation).into();
        let swing = kernel::swing(sight, target, scene.cone);

        let mut roll = scene.twist * share;
        if let Some(pole) = scene.pole {
            let pole = (pole - local.translation).into();
            let (angle, pull) = kernel::roll_to_pole(swing.axis, swing.turn * sight.up, pole);
            let pull = pull * goal.pole_weight;
            // The bones above have already made `pull * done` of the roll, and their part of the twist.
            let left = kernel::wrap(angle + scene.twist * done);
            roll += left * (pull * share / (1.0 - pull * done).max(1e-6)).min(1.0);
        }
        let part = swing.turn.part(share / (1.0 - done).max(1e-6));
        let turn = Q::from_axis_angle(swing.axis, roll) * part;

        let (facing, wanted) = (turn * sight.forward, target - turn * sight.eye);
        let miss = Lane::atan2(facing.cross(wanted).length(), facing.dot(wanted));
        let status = match (swing.limited, swing.too_near) {
            (true, _) => Status::Limited,
            (_, true) => Status::OutOfReach,
            _ => Status::Reached,
        };
        let usable = (Quat::from(turn) * local.rotation).normalize().is_finite();
        let usable = usable && Vec3::from(facing).is_finite();
        usable.then_some((turn.into(), Outcome::new(status, miss)))
    }

    /// The sight in the space of the parent of the bone at this place in the path.
    fn sight_from(&self, pose: &(impl PoseRead + ?Sized), place: usize) -> Sight<f32> {
        let locals = self.path[place..].iter().map(|&(bone, _)| pose.local(bone).to_matrix());
        self.sight
            .carried(locals.reduce(|above, local| above * local).unwrap_or(Affine3A::IDENTITY))
    }
}

/// The goal and the cone, as one bone's parent sees them.
#[derive(Clone, Copy)]
struct Scene {
    target: Vec3,
    pole: Option<Vec3>,
    twist: f32,
    cone: Option<Cone<f32>>,
}

impl Scene {
    fn inside(self, space: &Space) -> Self {
        let cone = self.cone.map(|cone| {
            let [forward, up, side] = [cone.forward, cone.up, cone.side]
                .map(|axis| space.vector(axis.into()).normalize());
            let up = up.reject_from_normalized(forward).normalize();
            Cone { forward: forward.into(), up: up.into(), side: side.into(), ..cone }
        });
        Self {
            target: space.point(self.target),
            pole: self.pole.map(|pole| space.point(pole)),
            twist: self.twist * space.handedness,
            cone,
        }
    }

    fn below(self, local: Transform) -> Option<Self> {
        Some(self.inside(&Space::new(local.to_matrix())?))
    }
}
