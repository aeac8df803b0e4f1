//! Getting up by a clip, from wherever the physics left the body.
//!
//! The clip was made on a flat floor. So it is laid on the slope by a *tilt* of the whole pose, which
//! fades as the body rises. The placement itself stays upright.

use std::f32::consts::{FRAC_PI_4, PI};

use glam::{Quat, Vec3};

use super::state::{Actor, Phase, Rise};
use super::world::{Ground, Placement};
use crate::easing::smoothstep;
use crate::ik::{Goal, Hit, LimbSolver, Probe, RigidMotion};
use crate::pack::Animation;
use crate::player::{Play, find_clip};
use crate::ragdoll::{Motion, Profile};
use crate::{Bone, Error, PoseWrite, Transform, blend};

/// How many poses of the clip are searched for the moment when it is half-way up.
const SEARCHED_POSES: usize = 16;
/// How much the way that the body faces counts, beside the way that it lies. It decides for a clip
/// that starts on its feet.
const FACING_WEIGHT: f32 = 0.1;
/// A hand or foot that is right under its limb's top is lifted to this share of its distance, at most.
const TIGHTEST_FOLD: f32 = 0.4;

impl Actor {
    /// Gets up by a clip, and then goes back to what it was playing. The clip's first pose is laid
    /// where the body lies, along the slope that `ground` finds there, and the body fades into it.
    ///
    /// It returns the new [placement](Self::placement). Put your character controller there, and take
    /// the ragdoll out of your physics.
    ///
    /// # Errors
    /// It has not fallen, or as [`Player::play_once`](super::Player::play_once). Nothing changes.
    pub fn get_up<'a>(
        &mut self,
        clip: impl Into<Play<'a>>,
        mut ground: impl FnMut(Probe) -> Option<Hit>,
    ) -> Result<Transform, Error> {
        self.begin_rise(clip.into(), &mut ground)
    }

    fn begin_rise(&mut self, play: Play<'_>, ground: &mut Ground<'_>) -> Result<Transform, Error> {
        let parts = self.parts.clone();
        let has_fallen = matches!(self.now.phase, Phase::Fallen { .. });
        let profile = parts.pack.ragdoll().filter(|_| has_fallen);
        let profile = profile.ok_or_else(|| Error::invalid("the actor", "has not fallen"))?;
        let animation = &parts.pack.animations()[find_clip(&parts.pack, play.name())?];
        let player = &mut self.players[0];
        player.play_once(play)?;
        player.cut();
        let start = player.time().unwrap_or(0.0);
        let duration = player.one_shot_seconds();

        // `previous_pose` is free to work in, since the next frame does not follow from it.
        let half_up = self.fraction_half_up(profile, animation, start);
        animation.clip().sample(start, &mut self.previous_pose);
        let tilt = self.lay_clip_on_body(profile, ground);
        self.pose_ragdoll(self.tilted_placement(tilt));

        let roll =
            self.roll_to_ragdoll(&self.previous_pose).map_or(Quat::IDENTITY, |(_, roll)| roll);
        let roll = if roll.w < 0.0 { -roll } else { roll };
        let joined = parts.settings.get_up_fade * (1.0 + roll.angle_between(Quat::IDENTITY) / PI);
        let end = duration.max(joined);
        let rise = Rise { seconds: 0.0, joined, half_up: half_up * end, end, tilt, roll };
        self.now.phase = Phase::GettingUp(rise);

        // Keep what shows in step with the new placement until the next update.
        self.pose_ragdoll(self.now.placement);
        self.pose.copy_from_slice(&self.ragdoll.pose);
        self.model.update(parts.pack.skeleton(), &self.pose);
        self.now.shown_placement = self.now.placement;
        self.now.frame_seconds = 0.0;
        self.now.feet.reset();
        self.springs.teleport();
        Ok(self.placement())
    }

    /// The dynamic bodies' indices and masses.
    fn masses(profile: &Profile) -> impl Iterator<Item = (usize, f32)> + Clone {
        let bodies = profile.bodies().iter().enumerate();
        bodies.filter(|(_, body)| body.motion == Motion::Dynamic).map(|(at, body)| (at, body.mass))
    }

    /// Where `previous_pose` has a body, in model space.
    fn in_clip(&self, profile: &Profile, body: usize) -> Vec3 {
        let bone = profile.bodies()[body].bone;
        profile.skeleton().model_matrix(&self.previous_pose, bone).translation.into()
    }

    /// How far through the clip the centre of mass has made half of its rise.
    fn fraction_half_up(&mut self, profile: &Profile, animation: &Animation, start: f32) -> f32 {
        let up = self.pack().anatomy().up;
        let end = if self.players[0].plays_backward() { 0.0 } else { animation.seconds() };
        let heights: [f32; SEARCHED_POSES + 1] = std::array::from_fn(|index| {
            let time = start + (end - start) * index as f32 / SEARCHED_POSES as f32;
            animation.clip().sample(time, &mut self.previous_pose);
            centre(Self::masses(profile), |body| self.in_clip(profile, body)).dot(up)
        });
        let half = 0.5 * (heights[0] + heights[SEARCHED_POSES]);
        let passed = heights.iter().position(|&height| height >= half).unwrap_or(0);
        // Leave at least a quarter of the clip in which to come upright.
        (passed as f32 / SEARCHED_POSES as f32).min(0.75)
    }

    /// Moves the placement so that `previous_pose` lies over the fallen bodies, and returns the tilt.
    /// The work is in the model space of the old placement.
    fn lay_clip_on_body(&mut self, profile: &Profile, ground: &mut Ground<'_>) -> Quat {
        let old = self.now.placement;
        let up = self.pack().anatomy().up;
        let forward = self.pack().anatomy().forward;
        let floor = self.parts.floor_point();
        let masses = Self::masses(profile);
        let fallen = |body: usize| old.model_point(self.ragdoll.bodies[body].position);
        let fallen_centre = centre(masses.clone(), fallen);
        let clip_centre = centre(masses.clone(), |body| self.in_clip(profile, body));
        let spread = centre(masses.clone(), |body| {
            Vec3::splat(fallen(body).distance_squared(fallen_centre))
        });
        let spread = spread.x;
        let Some(standing) = profile.get_up(&self.ragdoll.bodies, old.to_transform()) else {
            return Quat::IDENTITY;
        };

        // 1. Find the slope under the body.
        let radius = (1.5 * spread.sqrt()).max(0.25 * self.parts.step_height);
        let range = self.parts.step_height + 2.0 * radius;
        let mut height_at = |point: Vec3| old.ground_above(point, up, range, ground);
        let mut gradient = Vec3::ZERO;
        for axis in [forward, up.cross(forward)] {
            let ahead = height_at(fallen_centre + axis * radius);
            let behind = height_at(fallen_centre - axis * radius);
            gradient += axis * ahead.zip(behind).map_or(0.0, |(a, b)| (a - b) / (2.0 * radius));
        }
        let normal = (up - gradient.clamp_length_max(FRAC_PI_4.tan())).normalize_or(up);
        let slope = Quat::from_rotation_arc(up, normal);

        // 2. Find the heading that brings the clip's bodies nearest to the fallen ones. Its cosine and
        // sine are in proportion to the mean dot and cross products of their level offsets.
        let agreement = |from: Vec3, to: Vec3| {
            let from = from.reject_from_normalized(up);
            Vec3::new(from.dot(to), from.cross(to).dot(up), 0.0)
        };
        let by_lying = centre(masses, |body| {
            let on_level = slope.inverse() * (fallen(body) - fallen_centre);
            agreement(self.in_clip(profile, body) - clip_centre, on_level)
        });
        let facing = old.model_direction(standing.placement.rotation * forward);
        let sum = by_lying + agreement(forward, facing) * (FACING_WEIGHT * spread);
        let heading = Quat::from_axis_angle(up, sum.y.atan2(sum.x));

        // 3. Put the clip's centre of mass over the body's, and its floor on the ground.
        let origin = fallen_centre - slope * heading * (clip_centre - floor);
        let lowest = (old.model_point(standing.placement.translation) + floor - origin).dot(up);
        let origin = origin + up * height_at(origin).unwrap_or(lowest);
        let moved = Transform::at(origin - floor).with_rotation(heading);
        if !moved.is_finite() {
            return Quat::IDENTITY;
        }
        self.now.placement = old.moved(moved);
        (heading.inverse() * slope * heading).normalize()
    }

    /// What is left of the tilt. It is about the point of the floor under the model's origin.
    fn tilt(&self) -> Option<Quat> {
        let Phase::GettingUp(rise) = self.now.phase else { return None };
        Some(rise.tilt.slerp(Quat::IDENTITY, self.now.phase.uprightness()).normalize())
    }

    fn tilted_placement(&self, tilt: Quat) -> Placement {
        let floor = self.parts.floor_point();
        self.now.placement.moved(Transform::at(floor - tilt * floor).with_rotation(tilt))
    }

    /// The placement that the solvers work in, which has the tilt.
    pub(super) fn solving_placement(&self) -> Placement {
        self.tilt().map_or(self.now.placement, |tilt| self.tilted_placement(tilt))
    }

    /// Blends the solved pose with the ragdoll's, and tilts it.
    pub(super) fn show_rising(&mut self, pose: &mut dyn PoseWrite, rise: Rise) {
        if rise.seconds < rise.joined {
            self.pose_ragdoll(self.solving_placement());
            self.join_ragdoll(pose, rise);
        }
        let skeleton = self.parts.pack.skeleton();
        if let Some(tilt) = self.tilt().filter(|&tilt| tilt != Quat::IDENTITY) {
            let motion = RigidMotion::new(tilt, self.parts.floor_point(), Vec3::ZERO);
            for root in skeleton.bones().filter(|&bone| skeleton.parent(bone).is_none()) {
                motion.carry(skeleton, pose, root);
            }
        }
    }

    /// The ragdoll's top bone, and its rotation from a pose to the ragdoll's, about its own axes.
    fn roll_to_ragdoll(&self, pose: &dyn PoseWrite) -> Option<(Bone, Quat)> {
        let profile = self.pack().ragdoll()?;
        let is_top =
            |&(body, _): &(usize, f32)| profile.joint_bodies().all(|[_, child]| child != body);
        let hips = profile.bodies()[Self::masses(profile).find(is_top)?.0].bone;
        let roll = pose.local(hips).rotation.inverse() * self.ragdoll.pose[hips].rotation;
        Some((hips, roll.normalize()))
    }

    /// Blends toward the ragdoll's pose. On the way between two lying poses a limb can swing through
    /// the ground, so a hand or foot that goes lower than it is in both is lifted.
    fn join_ragdoll(&mut self, pose: &mut dyn PoseWrite, rise: Rise) {
        let weight = 1.0 - smoothstep(rise.seconds / rise.joined);
        let hips_roll = self.roll_to_ragdoll(pose);
        let skeleton = self.parts.pack.skeleton();
        let up = self.parts.pack.anatomy().up;
        let end_of = |pose: &dyn PoseWrite, limb: &LimbSolver| {
            Vec3::from(skeleton.model_matrix(pose, limb.last_bone()).translation)
        };
        // The fall is over, so the pose that held its excess is free to work in.
        let clip_pose = &mut self.ragdoll.excess;
        clip_pose.copy_pose(pose);
        blend(pose, &self.ragdoll.pose, weight);
        if let Some((hips, roll)) = hips_roll {
            // Near half a turn, the short way round would change sides as the clip moves.
            let roll = if roll.dot(rise.roll) < 0.0 { -roll } else { roll };
            let part = Quat::from_scaled_axis(roll.to_scaled_axis() * weight);
            pose.set_rotation(hips, (clip_pose[hips].rotation * part).normalize());
        }
        for limb in &self.parts.limbs {
            let in_clip = end_of(clip_pose, limb).dot(up);
            let in_ragdoll = end_of(&self.ragdoll.pose, limb).dot(up);
            let end = end_of(pose, limb);
            let depth = in_clip.min(in_ragdoll) - end.dot(up);
            // A limb whose end came up to its own first joint would spin round.
            let to_top =
                Vec3::from(skeleton.model_matrix(pose, limb.first_bone()).translation) - end;
            let aside = to_top.reject_from_normalized(up).length();
            let depth = depth.min(to_top.dot(up) + aside - TIGHTEST_FOLD * to_top.length());
            if depth > 0.0 {
                limb.solve(pose, Goal::at(end + up * depth));
            }
        }
    }
}

/// The mean of a vector over bodies, by mass.
fn centre(masses: impl Iterator<Item = (usize, f32)>, of_body: impl Fn(usize) -> Vec3) -> Vec3 {
    let mut sum = Vec3::ZERO;
    let mut total = 0.0;
    for (body, mass) in masses {
        sum += of_body(body) * mass;
        total += mass;
    }
    if total > 0.0 { sum / total } else { Vec3::ZERO }
}
