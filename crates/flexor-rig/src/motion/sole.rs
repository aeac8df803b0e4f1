//! Following the three points on which a leg stands, its heel, ball and toe, through any pose.

use flexor::Bone;
use flexor::anatomy::Side;
use flexor::glam::{DQuat, DVec3};

use crate::scene::ScenePose;
use crate::{Component, Kind, Pivot, Rig, Shot};

/// A sole's points are kept in arrays of three, in this order.
pub(super) const PIVOTS: [Pivot; 3] = [Pivot::Heel, Pivot::Ball, Pivot::Toe];
pub(super) const HEEL: usize = 0;
pub(super) const BALL: usize = 1;
pub(super) const TOE: usize = 2;
pub(super) const SOLE_POINTS: [usize; 3] = [HEEL, BALL, TOE];

/// Left and right feet are side by side if one is no further ahead or above than this many leg lengths.
const SIDE_BY_SIDE: f32 = 0.1;

/// A leg, with what it takes to find its sole in a pose.
#[derive(Clone, Debug)]
pub(super) struct TrackedLeg {
    pub(super) component: Component,
    pub(super) length: f64,
    /// The bone that rotates the sole: the foot, or the follower that orients it.
    sole_bone: Bone,
    /// Heel, ball and toe from the foot bone, in the axes of `sole_bone`.
    points_in_foot: [DVec3; 3],
    /// Where a leg with no foot bone ends, in the space of its last segment. Otherwise it is zero.
    end_in_foot: DVec3,
    toes: Option<ToeBone>,
    /// How far each point is above the ground when the foot is flat. The ball is a joint inside the
    /// foot, so it never touches.
    clearances: [f64; 3],
    /// Where the leg is in the rest pose.
    pub(super) rest: LegSample,
}

/// The bone at the ball of a foot, which bends the toes.
#[derive(Clone, Copy, Debug)]
struct ToeBone {
    bone: Bone,
    /// The toe, in that bone's space.
    tip: DVec3,
}

/// Where a leg is on one frame, in the scene.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct LegSample {
    pub(super) hip: DVec3,
    /// Where the last segment ends.
    pub(super) ankle: DVec3,
    pub(super) foot_rotation: DQuat,
    /// Heel, ball and toe as a pin would hold them: fixed to the foot bone.
    pub(super) points: [DVec3; 3],
    /// The toe as the toe bone has bent it.
    pub(super) bent_toe: DVec3,
}

impl LegSample {
    /// The same sample with the whole foot moved, and the hip where it was.
    pub(super) fn with_foot_moved(self, offset: DVec3) -> Self {
        Self {
            ankle: self.ankle + offset,
            points: self.points.map(|point| point + offset),
            bent_toe: self.bent_toe + offset,
            ..self
        }
    }

    pub(super) fn hip_to_ankle(&self) -> DVec3 {
        self.ankle - self.hip
    }
}

impl TrackedLeg {
    /// Every limb that has a sole, in the order of the rig's components.
    pub(super) fn all(rig: &Rig) -> Vec<Self> {
        // The points are those that a pin on the rest pose would hold, to the last bit.
        let posed = Shot::new(rig.clone()).evaluate(0.0);
        let mut rest = rest_scene(rig);
        let up = rig.up().as_dvec3();
        let track = |component: &Component| {
            let limb = rig.anatomy().limb(component.part());
            let foot = rest.get(last_bone(component));
            let follower = limb.and_then(|limb| limb.end_bone.and(limb.followers.first()));
            let sole_bone = follower.copied().unwrap_or(last_bone(component));
            let scene_to_sole = rest.get(sole_bone).matrix.matrix3.inverse();
            let in_scene = PIVOTS
                .map(|pivot| posed.pivot(component.name(), pivot).unwrap_or_default().as_dvec3());
            let mut in_bone = |bone, point| rest.get(bone).matrix.inverse().transform_point3(point);
            let ball = limb.and_then(|limb| limb.sole?.ball_bone);
            let tip = limb.filter(|limb| limb.end_bone.is_none()).map(|limb| limb.end.as_dvec3());
            let ground = in_scene[HEEL].dot(up).min(in_scene[TOE].dot(up));
            let mut leg = Self {
                component: component.clone(),
                length: f64::from(component.size()),
                sole_bone,
                points_in_foot: in_scene.map(|point| scene_to_sole * (point - foot.position())),
                end_in_foot: tip.map_or(DVec3::ZERO, |tip| in_bone(last_bone(component), tip)),
                toes: ball.map(|bone| ToeBone { bone, tip: in_bone(bone, in_scene[TOE]) }),
                clearances: in_scene.map(|point| point.dot(up) - ground),
                rest: LegSample::default(),
            };
            leg.rest = leg.sample(&mut rest);
            leg
        };
        rig.components().iter().filter(|component| component.has_foot()).map(track).collect()
    }

    /// The same leg on a copy of its skeleton whose bones rest in the same places, but with the
    /// scene's axes and no scale.
    pub(super) fn with_scene_axes(&self, rig: &Rig) -> Self {
        let axes = |bone: Bone| rig.figure().rest(bone).matrix.matrix3;
        Self {
            points_in_foot: self.points_in_foot.map(|point| axes(self.sole_bone) * point),
            end_in_foot: axes(self.foot()) * self.end_in_foot,
            toes: self.toes.map(|toes| ToeBone { tip: axes(toes.bone) * toes.tip, ..toes }),
            rest: LegSample { foot_rotation: DQuat::IDENTITY, ..self.rest },
            ..self.clone()
        }
    }

    /// Puts the ground this much further under every point of the sole.
    pub(super) fn thicken_sole(&mut self, thickness: f64) {
        self.clearances = self.clearances.map(|clearance| clearance + thickness);
    }

    /// The foot, or the last segment of a leg that has none.
    pub(super) fn foot(&self) -> Bone {
        last_bone(&self.component)
    }

    pub(super) fn sample(&self, scene: &mut ScenePose) -> LegSample {
        let foot = scene.get(self.foot());
        let sole = scene.get(self.sole_bone);
        let points = self.points_in_foot.map(|point| sole.matrix.matrix3 * point + foot.position());
        let bent_toe = match self.toes {
            Some(toes) => scene.get(toes.bone).matrix.transform_point3(toes.tip),
            None => points[TOE],
        };
        LegSample {
            hip: scene.get(self.component.bones()[0]).position(),
            ankle: foot.matrix.transform_point3(self.end_in_foot),
            foot_rotation: sole.rotation,
            points,
            bent_toe,
        }
    }

    /// The height of the ground that each of heel, ball and toe would be touching.
    pub(super) fn sole_heights(&self, sample: &LegSample, up: DVec3) -> [f64; 3] {
        let points = [sample.points[HEEL], sample.points[BALL], sample.bent_toe];
        SOLE_POINTS.map(|point| points[point].dot(up) - self.clearances[point])
    }

    /// The height of the ground that the foot would be standing on.
    pub(super) fn sole_height(&self, sample: &LegSample, up: DVec3) -> f64 {
        self.sole_heights(sample, up).into_iter().fold(f64::INFINITY, f64::min)
    }
}

/// Whether it is an arm or a leg, of any number of segments.
pub(super) fn is_limb(component: &Component) -> bool {
    matches!(component.kind(), Kind::Limb | Kind::Fold)
}

pub(super) fn limbs(rig: &Rig) -> impl Iterator<Item = &Component> {
    rig.components().iter().filter(|component| is_limb(component))
}

/// A limb's hand or foot, or the last joint of a chain or of a limb that has neither.
pub(super) fn last_bone(component: &Component) -> Bone {
    component.bones()[component.bones().len() - 1]
}

/// Where a limb's last segment ends in a pose, whether or not a bone is there.
pub(super) fn limb_end(rig: &Rig, limb: &Component, scene: &mut ScenePose) -> DVec3 {
    let bone = last_bone(limb);
    match rig.anatomy().limb(limb.part()).filter(|limb| limb.end_bone.is_none()) {
        Some(limb) => {
            let motion = scene.get(bone) * rig.figure().rest(bone).inverse();
            motion.matrix.transform_point3(limb.end.as_dvec3())
        }
        None => scene.get(bone).position(),
    }
}

/// The own frame of a limb's or a chain's joint (X along the bone, Z the hinge), in the scene at rest.
pub(super) fn rest_frame(component: &Component, joint: usize) -> DQuat {
    let bone = component.bones()[joint];
    let handle = component.handles().iter().find(|handle| handle.bone() == Some(bone));
    handle.map_or(DQuat::IDENTITY, |handle| handle.rest_rotation.as_dquat())
}

pub(super) fn rest_scene(rig: &Rig) -> ScenePose {
    ScenePose::new(rig.skeleton(), rig.skeleton().rest_pose())
}

/// The height of the lowest sole at rest.
pub(super) fn rest_floor(legs: &[TrackedLeg], up: DVec3) -> f64 {
    legs.iter().map(|leg| leg.sole_height(&leg.rest, up)).reduce(f64::min).unwrap_or(0.0)
}

/// Whether each left foot is beside its right one, as it is not in the middle of a stride.
pub(super) fn stands_square(rig: &Rig, scene: &mut ScenePose) -> bool {
    let is_left_leg = |leg: &&Component| leg.has_foot() && leg.side() == Some(Side::Left);
    rig.components().iter().filter(is_left_leg).all(|left| {
        let Some(right) = rig.partner(left) else { return true };
        let apart = limb_end(rig, left, scene) - limb_end(rig, right, scene);
        apart.as_vec3().reject_from_normalized(rig.left()).length() < SIDE_BY_SIDE * left.size()
    })
}
