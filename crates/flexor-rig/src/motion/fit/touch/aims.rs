//! Where on the target each of the source's touches is made. Lengths are in the target's heights.

use flexor::anatomy::BodyPart;
use flexor::glam::Vec3A;
use flexor::{ModelPose, Quat};

use super::touches::{Touch, Touched};
use crate::body_shape::{PosedBody, PosedSolid, Zone};

/// A touch is tried in full up to the first of these shares of the arm's reach, and not at all beyond the second.
const REACH: [f32; 2] = [1.05, 1.3];
/// Skin within this share of the arm's reach is easy to touch,
const EASY_REACH: f32 = 0.85;
/// if it is also this far clear of the other zones. A skirt or a belly may cover a thigh.
const BARE: f32 = 0.02;
/// A hand would rather move this many times as far along the skin than fall short of either.
const SHORTFALL: f32 = 4.0;
/// How far an elbow's middle is from skin that it lies on.
const ELBOW_ROOM: f32 = 0.03;
/// The fingertips are beyond this share of the hand's length.
const FINGERTIPS: f32 = 0.85;
/// A hand may touch this share of its length nearer to the wrist than the source's does.
const SAME_PART: f32 = 0.15;
/// Where no skin is bare, a hand presses up to this far into what covers it.
const MAX_PRESS: f32 = 0.035;

/// A touch, for the target at one instant.
pub(super) struct Aim {
    pub(super) arm: BodyPart,
    pub(super) at: AimedAt,
    /// The distance that is to be left between the two.
    pub(super) gap: f32,
    /// From 0 to 1.
    pub(super) weight: f32,
    /// The probes of the hand that may make the touch. At the edge of its reach, those are its fingertips.
    pub(super) probes: Vec<usize>,
}

pub(super) enum AimedAt {
    Floor,
    /// A point of a zone's skin, and the distance that the zone's solid gives there, which is its error. `covers` gives each solid that the point
    /// is inside, and how deep.
    Skin {
        zone: Zone,
        point: Vec3A,
        level: f32,
        covers: Vec<(Zone, f32)>,
    },
    /// As [`Touched::Hand`], in the target's axes.
    Hand(BodyPart, Vec3A),
}

/// The target in a pose of the plain fit, and one arm of it.
pub(super) struct Reacher<'a> {
    pub(super) body: &'a PosedBody<'a>,
    pub(super) model: &'a ModelPose,
    pub(super) shoulder: Vec3A,
    /// From there to the wrist of the straight arm.
    pub(super) length: f32,
    /// Each probe of the hand, and its distance from the wrist.
    pub(super) hand: Vec<(usize, f32)>,
    /// The shoulder's height over the floor, if there is one.
    pub(super) over_floor: Option<f32>,
}

impl Reacher<'_> {
    fn hand_length(&self) -> f32 {
        self.hand.iter().map(|(_, from_wrist)| *from_wrist).fold(0.0, f32::max)
    }

    fn reach(&self) -> f32 {
        self.length + self.hand_length()
    }

    /// `None` if the target has nothing there that it can reach. `to_target` is the rotation from the source's scene.
    pub(super) fn aim(&self, touch: &Touch, to_target: Quat) -> Option<Aim> {
        let (at, from_shoulder) = match touch.with {
            Touched::Floor => (AimedAt::Floor, self.over_floor?),
            Touched::Hand(other, apart) => (AimedAt::Hand(other, to_target * apart), 0.0),
            Touched::Body { zone, place, .. } => {
                let solid = self.body.solid(zone)?;
                let (point, level) = self.point_near(solid, place)?;
                let cover = |other: PosedSolid<'_>| {
                    let beside = if other.solid.zone == solid.solid.zone { 0.0 } else { BARE };
                    Some((
                        other.solid.zone,
                        (beside - other.nearest(point, beside)?.distance).min(MAX_PRESS),
                    ))
                };
                let covers = self.body.solids().filter_map(cover).collect();
                let at = AimedAt::Skin { zone: solid.solid.zone, point, level, covers };
                (at, self.way_round(solid, point))
            }
        };
        let in_reach = ((REACH[1] - from_shoulder / self.reach()) / (REACH[1] - REACH[0])).min(1.0);
        let weight = touch.weight * touch.weight * in_reach;
        let along = if let Touched::Body { along, .. } = touch.with { along } else { 0.0 };
        let for_reach = (from_shoulder - EASY_REACH * self.length) / self.hand_length();
        let needed = for_reach.max(along - SAME_PART).min(FINGERTIPS) * self.hand_length();
        let probes = self
            .hand
            .iter()
            .filter(|(_, from_wrist)| *from_wrist >= needed)
            .map(|(probe, _)| *probe)
            .collect();
        (weight > 0.0).then_some(Aim { arm: touch.arm, at, gap: touch.gap, weight, probes })
    }

    /// How long an arm must be to get to a point on a solid, with its elbow outside that.
    fn way_round(&self, solid: PosedSolid<'_>, point: Vec3A) -> f32 {
        let half_way = solid.nearest(point.midpoint(self.shoulder), ELBOW_ROOM);
        let aside = half_way.map_or(0.0, |nearest| ELBOW_ROOM - nearest.distance);
        point.distance(self.shoulder).hypot(2.0 * aside)
    }

    /// The point of a solid's real skin that is nearest to a place on it, of those that are bare and in reach.
    /// It is a weighted mean of the solid's marks, so it moves smoothly. The solid's distance there comes with it.
    fn point_near(&self, solid: PosedSolid<'_>, place: Vec3A) -> Option<(Vec3A, f32)> {
        let marks = self.body.marks(solid.solid, self.model);
        let spacing = solid.solid.mark_spacing;
        let easy_reach = EASY_REACH * self.reach();
        let too_far = |distance: f32| (distance - easy_reach).max(0.0);
        let mut costs: Vec<f32> = (solid.solid.distances_from(place).zip(&marks))
            .map(|(off, mark)| off + SHORTFALL * too_far(mark.distance(self.shoulder)))
            .collect();
        let covers = |other: &PosedSolid<'_>| {
            other.solid.zone != solid.solid.zone && !other.solid.zone.is_arm()
        };
        let others: Vec<_> = self.body.solids().filter(covers).collect();

        // A mark that costs much more than the best counts for nothing, so most need not be looked at.
        let mut order: Vec<usize> = (0..marks.len()).collect();
        order.sort_unstable_by_key(|&mark| costs[mark].to_bits());
        let mut least = f32::INFINITY;
        for mark in order {
            if costs[mark] < least + spacing {
                let clear = others.iter().filter_map(|other| other.nearest(marks[mark], BARE));
                costs[mark] +=
                    SHORTFALL * (BARE - clear.map(|nearest| nearest.distance).fold(BARE, f32::min));
                costs[mark] += SHORTFALL
                    * (too_far(self.way_round(solid, marks[mark]))
                        - too_far(marks[mark].distance(self.shoulder)));
                least = least.min(costs[mark]);
            }
        }
        let weights = costs.iter().map(|cost| (least + spacing - cost).max(0.0).powi(2));
        let total: f32 = weights.clone().sum();
        let mut mean = Vec3A::ZERO;
        let mut level = 0.0;
        for (weight, &mark) in weights.zip(&marks).filter(|(weight, _)| *weight > 0.0) {
            mean += weight / total * mark;
            level += weight / total * solid.nearest(mark, f32::INFINITY)?.distance;
        }
        // On curved skin the mean lies under the marks.
        let nearest = solid.nearest(mean, f32::INFINITY)?;
        Some((mean + nearest.outward * (level - nearest.distance), level))
    }
}

/// On another body, a hand cannot always be at all the places that the source's is. So they share its weight.
pub(super) fn share_each_hand(aims: &mut [Aim]) {
    let on_skin = |aim: &Aim| matches!(aim.at, AimedAt::Skin { .. });
    let total = |arm: BodyPart| {
        aims.iter().filter(|aim| aim.arm == arm && on_skin(aim)).map(|aim| aim.weight).sum::<f32>()
    };
    let totals: Vec<f32> = aims.iter().map(|aim| total(aim.arm)).collect();
    for (aim, total) in aims.iter_mut().zip(totals).filter(|(aim, _)| on_skin(aim)) {
        aim.weight /= total.max(1.0);
    }
}

impl Aim {
    /// The other arm, if it is an arm that is touched.
    pub(super) fn other_arm(&self) -> Option<BodyPart> {
        match self.at {
            AimedAt::Hand(arm, _) => Some(arm),
            AimedAt::Skin { zone, .. } => zone.limb().filter(|_| zone.is_arm()),
            AimedAt::Floor => None,
        }
    }

    pub(super) fn involves(&self, arm: BodyPart) -> bool {
        self.arm == arm || self.other_arm() == Some(arm)
    }

    /// How far an arm's hand may go into a zone's solid, to get to the skin that this is aimed at.
    pub(super) fn allowance(&self, arm: BodyPart, in_zone: Zone) -> f32 {
        let AimedAt::Skin { covers, .. } = &self.at else { return 0.0 };
        let cover = covers.iter().find(|(zone, _)| *zone == in_zone && arm == self.arm);
        cover.map_or(0.0, |(_, depth)| depth * self.weight)
    }
}
