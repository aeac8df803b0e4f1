//! The points on which a leg stands.

use flexor::Bone;
use flexor::glam::{DQuat, DVec3};

use crate::scene::ScenePose;
use crate::{Component, Pivot, Rig, Shot};

/// The order of a sole's points.
pub(super) const PIVOTS: [Pivot; 3] = [Pivot::Heel, Pivot::Ball, Pivot::Toe];
pub(super) const BALL: usize = 1;
pub(super) const TOE: usize = 2;

/// A leg with a foot.
#[derive(Clone, Debug)]
pub(super) struct Leg {
    pub(super) component: Component,
    pub(super) length: f64,
    /// Heel, ball and toe in the foot's space.
    points: [DVec3; 3],
    /// The bone that bends the toes, and the toe in its space.
    toes: Option<(Bone, DVec3)>,
    /// How far each point is above the ground when the foot is flat. The ball is a joint, so it is some.
    pub(super) clearance: [f64; 3],
    /// Where the foot is at rest.
    pub(super) rest: Footfall,
}

/// Where a leg is at one frame, in the scene.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Footfall {
    pub(super) hip: DVec3,
    pub(super) ankle: DVec3,
    pub(super) rotation: DQuat,
    /// Heel, ball and toe as a pin would hold them: fixed to the foot.
    pub(super) points: [DVec3; 3],
    /// The toe as the toes have bent it.
    pub(super) tip: DVec3,
}

impl Leg {
    pub(super) fn all(rig: &Rig) -> Vec<Self> {
        let posed = Shot::new(rig.clone()).evaluate(0.0);
        let (mut scene, up) = (rest_scene(rig), rig.up().as_dvec3());
        let leg = |component: &Component| {
            let in_scene = PIVOTS
                .map(|pivot| posed.pivot(component.name(), pivot).unwrap_or_default().as_dvec3());
            let mut within = |bone, point| scene.get(bone).matrix.inverse().transform_point3(point);
            let ball = rig.description().components.get(component.name());
            let ball = ball.and_then(|fields| rig.skeleton().find(fields.ball.as_ref()?));
            let ground = in_scene[0].dot(up).min(in_scene[TOE].dot(up));
            let mut leg = Self {
                component: component.clone(),
                length: f64::from(component.size()),
                points: in_scene.map(|point| within(end_of(component), point)),
                toes: ball.map(|bone| (bone, within(bone, in_scene[TOE]))),
                clearance: in_scene.map(|point| point.dot(up) - ground),
                rest: Footfall::default(),
            };
            leg.rest = leg.footfall(&mut scene);
            leg
        };
        rig.components().iter().filter(|component| component.has_foot()).map(leg).collect()
    }

    pub(super) fn foot(&self) -> Bone {
        end_of(&self.component)
    }

    pub(super) fn has_toes(&self) -> bool {
        self.toes.is_some()
    }

    pub(super) fn footfall(&self, scene: &mut ScenePose) -> Footfall {
        let foot = scene.get(self.foot());
        let points = self.points.map(|point| foot.matrix.transform_point3(point));
        let bent = |(bone, tip)| scene.get(bone).matrix.transform_point3(tip);
        let tip = self.toes.map_or(points[TOE], bent);
        let hip = scene.get(self.component.bones()[0]).position();
        Footfall { hip, ankle: foot.position(), rotation: foot.rotation, points, tip }
    }

    /// The height of the ground that each of heel, ball and toe would be touching.
    pub(super) fn heights(&self, footfall: &Footfall, up: DVec3) -> [f64; 3] {
        let points = [footfall.points[0], footfall.points[BALL], footfall.tip];
        std::array::from_fn(|point| points[point].dot(up) - self.clearance[point])
    }

    pub(super) fn lowest(&self, footfall: &Footfall, up: DVec3) -> f64 {
        self.heights(footfall, up).into_iter().fold(f64::INFINITY, f64::min)
    }
}

pub(super) fn end_of(component: &Component) -> Bone {
    component.bones()[component.bones().len() - 1]
}

pub(super) fn rest_scene(rig: &Rig) -> ScenePose {
    ScenePose::new(rig.skeleton(), rig.skeleton().rest_pose())
}

/// The height of the lowest sole at rest.
pub(super) fn rest_floor(legs: &[Leg], up: DVec3) -> f64 {
    legs.iter().map(|leg| leg.lowest(&leg.rest, up)).reduce(f64::min).unwrap_or(0.0)
}

/// Whether left and right feet are side by side, as they are not in the middle of a stride.
pub(super) fn stands_square(rig: &Rig, scene: &mut ScenePose) -> bool {
    let mut lefts = rig.components().iter().filter(|component| component.has_foot());
    lefts.all(|left| {
        let right =
            left.name().strip_suffix(".L").and_then(|stem| rig.component(&format!("{stem}.R")));
        right.is_none_or(|right| {
            let apart = scene.get(end_of(left)).position() - scene.get(end_of(right)).position();
            apart.as_vec3().reject_from_normalized(rig.left()).length() < 0.1 * left.size()
        })
    })
}
