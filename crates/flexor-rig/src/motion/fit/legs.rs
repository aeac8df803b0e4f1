//! How each of the target's legs follows the source's, and how long a step it takes.
//!
//! A leg's *stance* is the vector from its hip to its ankle as it stands. The target's foot leaves its
//! own stance as the source's foot leaves the source's, to scale, so each figure keeps its build.
//! Vectors are in the target's scene.

use flexor::Bone;
use flexor::glam::{DQuat, DVec3};

use super::backbone::Backbone;
use super::folding::{limit_bends, min_span, min_span_of_person};
use super::footing::FootPath;
use super::matching::{leg_sources, matched_components};
use super::neutral::NeutralPose;
use super::pairing::Pairing;
use super::puppet::{PuppetLimb, rotate_to, swing};
use super::rotations::RotationMap;
use super::standing::Origin;

use crate::motion::body_plan::{BodyPlan, hip_legs};
use crate::motion::sole::{TOE, TrackedLeg, rest_scene};
use crate::rotation::{frame_along, slerp};
use crate::scene::ScenePose;

/// A person's leg stands at least this straight, as a share of its length.
const PERSON_EXTENSION: f64 = 0.9;
/// How straight it stands in a gait that it takes from another build.
const EASY_EXTENSION: f64 = 0.99;
/// The straightest that a leg is asked to be by one of another build.
const MAX_OWN_EXTENSION: f64 = 0.98;
/// Two joints bend the same way if the cosine between their hinges is above this.
const SAME_BEND: f64 = 0.5;
/// Two of a spider's legs reach the same way if the cosine between them is above this.
const SAME_DIRECTION: f64 = 0.85;
const WALK: EasyGait = EasyGait { stride: 0.8, bob: 0.04, lift: 0.18 };
const RUN: EasyGait = EasyGait { stride: 1.25, bob: 0.1, lift: 0.45 };
/// Legs that are this many times as long for their body still take the source's step.
const SAME_PROPORTIONS: f64 = 1.25;
/// A step from another build of biped may be cut to this share, whatever the proportions.
const OTHER_BUILD_STEP: f64 = 0.3;
/// A gait from shorter legs is recut if its hips bob this many times more than is easy.
const MAX_BOUNCE: f64 = 2.0;
/// How high a foot lifts in a gait from stiff legs, as a share of the hip's height.
const STIFF_LIFT: f64 = 0.1;
/// A leg sprawls if the cosine between its stance and straight down is below this.
const SPRAWLING: f64 = 0.7;
/// A foot that is this many times as long for its leg still turns as far as the source's. A longer one
/// turns less, down to this share.
const SAME_FOOT: f64 = 1.3;
const MIN_ROLL: f64 = 0.4;
/// A step that would keep more than this share is left whole.
const WHOLE_STEP: f64 = 0.9;

/// The most that a gait moves when it is at ease, in shares of the hip's height above the floor.
#[derive(Clone, Copy)]
struct EasyGait {
    /// How far a foot goes back and forth under its hip.
    stride: f64,
    /// How far the hips rise and fall.
    bob: f64,
    /// How high a foot lifts.
    lift: f64,
}

/// Where a leg's bones get their rotations from, before its foot is put in its place.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Following {
    /// Each segment points as the source's does. Both are a person's legs.
    Pointing,
    /// Each joint turns from its own rest as the source's does. Both have the same joints.
    ByJoint,
    /// The leg swings in one piece, and the solver folds it at its own joints.
    Whole,
}

/// One of the target's legs, and the source's that it follows.
pub(super) struct FittedLeg<'a> {
    pub(super) source: &'a TrackedLeg,
    /// Its place among the source's legs.
    pub(super) source_index: usize,
    pub(super) source_floor: f64,
    /// For poses of the puppet.
    pub(super) target: TrackedLeg,
    pub(super) limb: &'a PuppetLimb,
    source_limb: &'a PuppetLimb,
    following: Following,
    /// The source's is at its own size.
    source_stance: DVec3,
    target_stance: DVec3,
}

/// All the legs of a fit. There are none if either figure has none.
pub(super) struct FittedLegs<'a> {
    pairing: &'a Pairing<'a>,
    pub(super) legs: Vec<FittedLeg<'a>>,
    /// How far the target moves for each unit that the source does.
    pub(super) scale: f64,
    /// The share of the source's step that the target takes. It is part of `scale`.
    step: f64,
    /// Whether the source's stance is its mean in the clip, which turns with it but does not lean.
    is_mean_stance: bool,
    /// What stands in for `scale` up and down, if the gait is recut for another build.
    pub(super) recut: Option<VerticalScales>,
}

/// A hop that suits a bird or a toy would have a person leap and crouch.
#[derive(Clone, Copy)]
pub(super) struct VerticalScales {
    pub(super) hips: f64,
    pub(super) feet: f64,
    /// How high a foot is to lift in its swing, if the source's legs are too stiff to show that.
    pub(super) swing_lift: Option<f64>,
}

impl<'a> FittedLegs<'a> {
    pub(super) fn new(pairing: &'a Pairing<'a>) -> Self {
        let sources = leg_sources(&pairing.source.rig, &pairing.target.rig);
        let leg = |(index, &source_index)| FittedLeg::new(pairing, source_index, index);
        let legs: Vec<_> = sources.iter().enumerate().filter_map(leg).collect();
        let scale = size_ratio(pairing, &legs);
        let mut fitted =
            Self { pairing, legs, scale, step: 1.0, is_mean_stance: false, recut: None };
        let gait = pairing.source.footing.as_ref().filter(|footing| footing.is_gait);
        if let Some(footing) = gait.filter(|_| !fitted.legs.is_empty()) {
            let feet: Vec<&FootPath> = sources.iter().map(|&index| &footing.feet[index]).collect();
            let is_run = footing.is_run && !fitted.has_stiff_source();
            fitted.suit_gait(&feet, if is_run { RUN } else { WALK });
        }
        fitted
    }

    /// Whether legs of one bone are moving legs that bend. Such a leg swings as a pendulum does, so its
    /// foot is lowest as it passes under the hip, just where a jointed leg's is highest.
    fn has_stiff_source(&self) -> bool {
        self.legs.iter().all(|leg| leg.source_limb.is_rigid() && !leg.limb.is_rigid())
    }

    /// Cuts a walk or a run to the target's build. `feet` are the source's, one for each leg.
    fn suit_gait(&mut self, feet: &[&FootPath], easy: EasyGait) {
        let pairing = self.pairing;
        let Pairing { source, target, up, .. } = *pairing;
        let is_biped = self.legs.len() == 2;
        let is_stiff = self.has_stiff_source();
        let is_other_build =
            is_stiff || (is_biped && self.legs[0].following != Following::Pointing);
        let count = self.legs.len() as f64;
        let reach = self.legs.iter().map(|leg| leg.target_reach(pairing)).sum::<f64>() / count;
        let stride = feet.iter().map(|foot| foot.stride).sum::<f64>() / count;

        // Like figures take like steps, however long. The more they differ, the more may be cut.
        let source_share = leg_share(source);
        let target_share = leg_share(target);
        let least = (SAME_PROPORTIONS * source_share / target_share).powi(2);
        let least = if is_other_build { least.min(OTHER_BUILD_STEP) } else { least };
        let step = (easy.stride * reach / (self.scale * stride)).max(least);
        if step < WHOLE_STEP {
            self.step = step;
            self.scale *= step;
        }

        // A neutral pose that is an estimate, or is of another build, says less than the gait does.
        let is_from_person = self.legs.iter().all(|leg| is_persons(source, leg.source_limb));
        let bob = feet.iter().map(|foot| foot.bob).fold(f64::INFINITY, f64::min);
        let lift = feet.iter().map(|foot| foot.lift).fold(0.0, f64::max);
        let bounces = is_biped && least < 1.0 && self.scale * bob > MAX_BOUNCE * easy.bob * reach;
        self.is_mean_stance = self.step < 1.0
            || bounces
            || (!is_from_person && (is_other_build || source.origin == Origin::Squared));
        if !self.is_mean_stance {
            return;
        }
        for (leg, foot) in self.legs.iter_mut().zip(feet) {
            let depth = foot.hip_height - leg.source_floor - ankle_height(source, leg.source);
            let level = (pairing.to_target * foot.mean_offset).reject_from_normalized(up);
            leg.source_stance = level - up * depth;
            leg.target_stance =
                leg.target_stance.clamp_length_max(EASY_EXTENSION * leg.target.length);
        }
        if is_biped || is_stiff {
            let within = |limit: f64, moves: f64| self.scale.min(limit * reach / moves.max(0.0));
            self.recut = Some(VerticalScales {
                hips: if is_stiff { 0.0 } else { within(easy.bob, bob) },
                feet: if is_stiff { 0.0 } else { within(easy.lift, lift) },
                swing_lift: is_stiff.then_some(STIFF_LIFT * reach),
            });
        }
    }

    /// Adds the bones that take their rotations straight from the source's.
    pub(super) fn add_to(&self, map: &mut RotationMap<'_>) {
        for leg in &self.legs {
            let segments =
                if leg.following == Following::Whole { 0 } else { leg.limb.segments.len() };
            for segment in 0..segments {
                let source_frame = self.pairing.to_target * leg.source_limb.frame(segment);
                let alignment = match leg.following {
                    Following::Pointing => source_frame * leg.limb.frame(segment).inverse(),
                    _ => DQuat::IDENTITY,
                };
                map.map_bone(leg.limb.joints[segment], leg.source_limb.joints[segment], alignment);
            }
            if let Some((source_foot, _)) = leg.source_limb.oriented_by.zip(leg.limb.oriented_by) {
                map.map_bone(leg.limb.end(), source_foot, DQuat::IDENTITY);
            }
        }
    }

    /// The source's bones whose motion is read.
    pub(super) fn source_bones(&self) -> impl Iterator<Item = Bone> {
        self.legs.iter().flat_map(|leg| leg.source.component.bones()).copied()
    }

    /// The height of each figure's hip center as it stands: the source's, then the target's. With no
    /// legs to stand on, it is the height that each rests at.
    pub(super) fn standing_heights(&self) -> [f64; 2] {
        let Pairing { source, target, puppet, up, .. } = *self.pairing;
        let carries_hips = hip_legs(&target.rig);
        let legs = || self.legs.iter().filter(|leg| carries_hips.contains(&leg.limb.part));
        if self.legs.is_empty() {
            let source_center = source.puppet.hip_center(&mut rest_scene(&source.rig));
            let target_center = puppet.hip_center(&mut puppet.rest());
            return [self.pairing.source_height(source_center), target_center.dot(up)];
        }
        let of_source = |leg: &FittedLeg<'_>| {
            leg.source_floor + ankle_height(source, leg.source) - leg.source_stance.dot(up)
        };
        let of_target = |leg: &FittedLeg<'_>| {
            target.floor() + ankle_height(target, &leg.target) - leg.target_stance.dot(up)
        };
        [legs().map(of_source).sum::<f64>(), legs().map(of_target).sum()]
            .map(|sum| sum / legs().count() as f64)
    }

    /// Rotates a leg and its foot, in a pose that has the rotations of the map. `on_floor` is 1 while
    /// the source's foot is down, and 0 while it is well clear.
    pub(super) fn rotate(
        &self,
        leg: &FittedLeg<'_>,
        source: &mut ScenePose,
        pose: &mut ScenePose,
        on_floor: f64,
    ) {
        let pairing = self.pairing;
        let mut foot = pose.get(leg.limb.end()).rotation;
        let flat = pairing.heading(source);
        // A sprawling leg swings about another axis than an upright one, so only its foot's path counts.
        let sprawls = |stance: DVec3| -stance.dot(pairing.up) < SPRAWLING * stance.length();
        let is_sprawling =
            self.legs.len() > 4 || sprawls(leg.source_stance) || sprawls(leg.target_stance);
        match leg.following {
            Following::Pointing => {}
            Following::ByJoint => limit_bends(leg.limb, pose),
            Following::Whole => {
                let mut rotation = pairing.body_delta(source);
                if is_sprawling {
                    foot = rotation;
                } else {
                    rotation = leg.source_swing(pairing, source)
                        * swing(leg.limb.span(), leg.target_stance);
                }
                rotate_to(pose, leg.limb.joints[0], rotation);
            }
        }
        if leg.source_limb.oriented_by.is_none() && !is_sprawling {
            foot = slerp(leg.source_swing(pairing, source), flat, on_floor);
        }
        if leg.limb.oriented_by.is_some() {
            rotate_to(
                pose,
                leg.limb.end(),
                slerp(flat, foot, self.step.min(leg.roll_share(pairing))),
            );
        }
    }

    /// The vector from the target's hip to its ankle, for that of the source's in its own scene.
    pub(super) fn hip_to_ankle(
        &self,
        leg: &FittedLeg<'_>,
        source: &mut ScenePose,
        of_source: DVec3,
    ) -> DVec3 {
        let scaled = self.pairing.to_target * of_source * self.scale;
        if leg.following == Following::Pointing && !self.is_mean_stance {
            return scaled;
        }
        let turn = match self.is_mean_stance {
            true => self.pairing.heading(source),
            false => self.pairing.body_delta(source),
        };
        scaled + turn * (leg.target_stance - leg.source_stance * self.scale)
    }
}

impl<'a> FittedLeg<'a> {
    fn new(pairing: &'a Pairing<'a>, source_index: usize, index: usize) -> Option<Self> {
        let source = pairing.source.legs.get(source_index)?;
        let target = pairing.target.legs.get(index)?;
        let source_limb = pairing.source.puppet.limb(source.component.part())?;
        let limb = pairing.puppet.limb(target.component.part())?;
        // A person stands with straight legs under the hips, however the figure was modelled.
        let stance = |neutral: &NeutralPose<'_>, limb: &PuppetLimb| {
            let hangs = is_persons(neutral, limb);
            if hangs { -neutral.rig.figure().up() * limb.length() } else { limb.span() }
        };
        let source_stance = pairing.to_target * stance(pairing.source, source_limb);
        let target_stance = stance(pairing.target, limb);

        let bends_alike =
            |(one, other): (&DVec3, &DVec3)| (pairing.to_target * *one).dot(*other) > SAME_BEND;
        let has_same_joints = source_limb.segments.len() == limb.segments.len()
            && source_limb.hinges.iter().zip(&limb.hinges).all(bends_alike)
            && source_stance.normalize_or_zero().dot(target_stance.normalize_or_zero())
                > SAME_DIRECTION;
        let following =
            if is_persons(pairing.source, source_limb) && is_persons(pairing.target, limb) {
                Following::Pointing
            } else if has_same_joints && BodyPlan::of(&pairing.target.rig) != BodyPlan::Biped {
                Following::ByJoint
            } else {
                Following::Whole
            };
        Some(Self {
            source,
            source_index,
            source_floor: pairing.source.floors[source_index],
            target: target.with_scene_axes(&pairing.target.rig),
            limb,
            source_limb,
            following,
            source_stance,
            target_stance,
        })
    }

    /// How far the leg may extend while the source's, at this leg's size, spans `source_span`. A leg
    /// of another build is not made to straighten because the source's is straight.
    pub(super) fn usual_span(&self, source_span: f64) -> f64 {
        let most = MAX_OWN_EXTENSION * self.target.length;
        if self.following == Following::Pointing { source_span } else { source_span.min(most) }
    }

    /// The share of the source's foot's turn that this foot takes. In a gait, a long foot that flipped
    /// as a hoof does would throw its ankle up and fold the leg.
    fn roll_share(&self, pairing: &Pairing<'_>) -> f64 {
        let foot = |leg: &TrackedLeg| leg.rest.ankle.distance(leg.rest.points[TOE]) / leg.length;
        if !pairing.source.is_gait() || self.source_limb.oriented_by.is_none() {
            return 1.0;
        }
        let share = SAME_FOOT * foot(self.source) / foot(&self.target).max(f64::MIN_POSITIVE);
        share.clamp(MIN_ROLL, 1.0)
    }

    /// The nearest that its ankle may come to its hip.
    pub(super) fn min_span(&self) -> f64 {
        match self.following {
            _ if self.limb.is_rigid() => 0.0,
            Following::Pointing => min_span_of_person(self.limb),
            _ => min_span(self.limb),
        }
    }

    /// From the standing hip to the floor under the ankle.
    fn target_reach(&self, pairing: &Pairing<'_>) -> f64 {
        (self.target_stance - pairing.up * ankle_height(pairing.target, &self.target)).length()
    }

    fn source_reach(&self, pairing: &Pairing<'_>) -> f64 {
        (self.source_stance - pairing.up * ankle_height(pairing.source, self.source)).length()
    }

    /// How the source's whole leg has rotated from its stance: by the line from hip to ankle, and by
    /// the hinge below the hip.
    fn source_swing(&self, pairing: &Pairing<'_>, source: &mut ScenePose) -> DQuat {
        let hinge = pairing.to_target * self.source_limb.hinges[0];
        let line = pairing.to_target * self.source.sample(source).hip_to_ankle();
        let posed_hinge = pairing.delta(source, self.source_limb.joints[0]) * hinge;
        frame_along(line, posed_hinge) * frame_along(self.source_stance, hinge).inverse()
    }
}

/// Whether it is a biped's leg of two segments that stands straight, and whose knee points forward.
fn is_persons(neutral: &NeutralPose<'_>, leg: &PuppetLimb) -> bool {
    let is_straight = leg.span().length() > PERSON_EXTENSION * leg.length();
    neutral.legs.len() == 2
        && leg.segments.len() == 2
        && leg.hinges[1].dot(neutral.rig.figure().left()) > SAME_BEND
        && (is_straight || (neutral.is_upright && neutral.origin == Origin::Squared))
}

/// How high the ankle is while the foot is flat on the floor.
fn ankle_height(neutral: &NeutralPose<'_>, leg: &TrackedLeg) -> f64 {
    let up = neutral.rig.figure().up();
    leg.rest.ankle.dot(up) - leg.sole_height(&leg.rest, up)
}

/// The target's size over the source's: by the length of the legs where they have the same joints,
/// else by their reach, and with no legs by the length of the parts that correspond.
fn size_ratio(pairing: &Pairing<'_>, legs: &[FittedLeg<'_>]) -> f64 {
    if let Some((source, target)) = Backbone::of_both(&pairing.source.rig, &pairing.target.rig) {
        return target.length / source.length;
    }
    let mut sizes = [0.0; 2];
    let mut add = |source: f64, target: f64| sizes = [sizes[0] + source, sizes[1] + target];
    let is_alike = legs.iter().all(|leg| leg.following != Following::Whole);
    for leg in legs {
        match is_alike {
            true => add(leg.source.length, leg.target.length),
            false => add(leg.source_reach(pairing), leg.target_reach(pairing)),
        }
    }
    let parts = matched_components(&pairing.source.rig, &pairing.target.rig);
    for (source, target) in parts.into_iter().filter(|_| legs.is_empty()) {
        add(source.size().into(), target.size().into());
    }
    Some(sizes[1] / sizes[0]).filter(|ratio| ratio.is_normal()).unwrap_or(1.0)
}

/// The share that the legs have of the way from the soles, through the hips, to the top of the head.
fn leg_share(neutral: &NeutralPose<'_>) -> f64 {
    let rest = &mut neutral.puppet.rest();
    let center = neutral.puppet.hip_center(rest);
    let top = neutral.rig.anatomy().head.unwrap_or(neutral.puppet.body.hips);
    let mut points = neutral.surface.points_on(rest, &[top]);
    let bones = neutral.puppet.skeleton.subtree(top).iter();
    let is_own = |bone: &&Bone| bone.index() < neutral.rig.skeleton().bone_count();
    points.extend(bones.filter(is_own).map(|&bone| neutral.rig.figure().position(bone)));
    let body = points.into_iter().map(|point| point.distance(center)).fold(0.0, f64::max);
    neutral.leg_length() / (neutral.leg_length() + body)
}
