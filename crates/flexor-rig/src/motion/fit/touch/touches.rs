//! What the source's hands touch. Lengths are in its own heights.

use flexor::ModelPose;
use flexor::anatomy::{BodyPart, Role};
use flexor::glam::Vec3A;

use crate::body_shape::{Ball, BodyShape, PosedSolid, Probe, Section, Zone};
use crate::motion::series::smoothstep;

/// A hand touches at the first of these distances, and is clear at the second.
const NEARNESS: [f32; 2] = [0.008, 0.022];
/// Two hands that touch have probes about this far apart.
pub(super) const PROBE_GAP: f32 = 0.005;
/// The probes within this of the nearest give the place of a touch.
const TOUCH_SPREAD: f32 = 0.01;
/// A hand that goes this far under the floor is in water or down a hole.
const THROUGH_FLOOR: f32 = 0.06;
/// A plain body is a guess, so a hand only touches it below the first of these speeds, in heights a second.
/// Above the second it is passing by.
const PASSING: [f32; 2] = [0.15, 0.3];
/// Even then the touch has only this weight, so it gives way to anything that the hand would be buried in.
const GUESSED: f32 = 0.25;

#[derive(Clone, Copy)]
pub(super) struct Touch {
    pub(super) arm: BodyPart,
    pub(super) with: Touched,
    /// The distance that is left between the two.
    pub(super) gap: f32,
    /// From 0 to 1. It grows with nearness.
    pub(super) weight: f32,
}

#[derive(Clone, Copy)]
pub(super) enum Touched {
    Floor,
    /// A zone, at a [place](PosedSolid::place_of) on it. The part of the hand that touches is `along` it from the wrist.
    Body {
        zone: Zone,
        place: Vec3A,
        along: f32,
    },
    /// Another arm's. The vector is from its middle to this hand's, in the scene's axes and in the hands' own radii.
    Hand(BodyPart, Vec3A),
}

fn ramp_down(value: f32, [full, none]: [f32; 2]) -> f32 {
    smoothstep(f64::from((none - value) / (none - full))) as f32
}

/// By pose. The poses are `seconds` apart, and `floor` is a height in the scene along `up`.
pub(super) fn touches(
    shape: &BodyShape,
    models: impl Iterator<Item = ModelPose>,
    seconds: f32,
    up: Vec3A,
    floor: Option<f32>,
) -> Vec<Vec<Touch>> {
    let arms = shape
        .limbs
        .iter()
        .filter(|arm| arm.limb.part.role == Role::Arm && !arm.section(Section::End).is_empty());
    let mut all = Vec::new();
    let mut earlier: Vec<Ball> = Vec::new();
    let mut deepest = 0.0_f32;
    for model in models {
        let body = shape.posed(&model);
        let hands: Vec<_> = arms
            .clone()
            .map(|arm| (arm.limb.part, body.probes(arm, arm.section(Section::End), &model)))
            .collect();
        let balls: Vec<Ball> = hands.iter().map(|(_, points)| Ball::round(points)).collect();
        let mut found = Vec::new();
        for (index, (((arm, points), ball), skin)) in
            hands.iter().zip(&balls).zip(arms.clone()).enumerate()
        {
            let probes = &skin.probes[skin.section(Section::End)];
            let mut add = |with, gap: f32, weight: f32| {
                let weight = weight * ramp_down(gap, NEARNESS);
                found.extend((weight > 0.0).then_some(Touch { arm: *arm, with, gap, weight }));
            };
            if let Some(floor) = floor {
                let height = lowest(points, up).1 - body.floor(floor, up);
                deepest = deepest.max(-height);
                add(Touched::Floor, height, 1.0);
            }
            let speed = earlier
                .get(index)
                .map_or(0.0, |earlier| earlier.center.distance(ball.center) / seconds);
            let certainty = if shape.has_skin { 1.0 } else { GUESSED * ramp_down(speed, PASSING) };
            for solid in body
                .solids()
                .filter(|solid| solid.may_be_within(ball.center, ball.radius + NEARNESS[1]))
            {
                let zone = solid.solid.zone;
                let is_hand = zone.is_arm() && matches!(zone, Zone::Limb(_, Section::End));
                if let Some((gap, point, along)) = touch_point(points, probes, solid)
                    .filter(|_| zone.limb() != Some(*arm) && !is_hand)
                {
                    add(
                        Touched::Body { zone, place: solid.place_of(point), along },
                        gap,
                        certainty,
                    );
                }
            }
            for ((other, other_points), other_ball) in hands.iter().zip(&balls).take(index) {
                let apart = ball.center - other_ball.center;
                let radii = ball.radius + other_ball.radius;
                if apart.length() < radii + NEARNESS[1] {
                    let [one, two] = nearest_pair(points, other_points);
                    add(
                        Touched::Hand(*other, apart / radii),
                        points[one].distance(other_points[two]) - PROBE_GAP,
                        1.0,
                    );
                }
            }
        }
        all.push(found);
        earlier = balls;
    }
    if deepest > THROUGH_FLOOR {
        all.iter_mut()
            .for_each(|found| found.retain(|touch| !matches!(touch.with, Touched::Floor)));
    }
    all
}

/// A hand's distance from a solid; the middle of the part of it that is nearest; and how far along it that is.
fn touch_point(
    points: &[Vec3A],
    probes: &[Probe],
    solid: PosedSolid<'_>,
) -> Option<(f32, Vec3A, f32)> {
    let distance = |&point| {
        solid.nearest(point, NEARNESS[1]).map_or(f32::INFINITY, |nearest| nearest.distance)
    };
    let distances: Vec<f32> = points.iter().map(distance).collect();
    let gap = distances.iter().copied().reduce(f32::min).filter(|gap| gap.is_finite())?;
    let weights = distances.iter().map(|distance| (gap + TOUCH_SPREAD - distance).max(0.0));
    let total: f32 = weights.clone().sum();
    let point: Vec3A = weights.clone().zip(points).map(|(weight, &point)| weight * point).sum();
    let along: f32 = weights.zip(probes).map(|(weight, probe)| weight * probe.along).sum();
    Some((gap, point / total, along / total))
}

/// The index of the lowest point, and its height.
pub(super) fn lowest(points: &[Vec3A], up: Vec3A) -> (usize, f32) {
    let heights = points.iter().map(|point| point.dot(up)).enumerate();
    heights.fold((0, f32::INFINITY), |low, own| if own.1 < low.1 { own } else { low })
}

/// The indices of the two points that are nearest to each other, one from each list.
pub(super) fn nearest_pair(one: &[Vec3A], other: &[Vec3A]) -> [usize; 2] {
    let mut best = (f32::INFINITY, [0, 0]);
    for (first, point) in one.iter().enumerate() {
        for (second, other_point) in other.iter().enumerate() {
            let distance = point.distance_squared(*other_point);
            if distance < best.0 {
                best = (distance, [first, second]);
            }
        }
    }
    best.1
}
