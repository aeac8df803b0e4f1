//! Which way each of the target's bones points, from the way the source's do. The legs are left to
//! [`legs`](super::legs).
//!
//! Rotations and vectors are in the target's scene, and "rest" is each character's neutral pose. A
//! source bone's *delta* is its rotation from rest. A bone of the target's puppet gets
//!
//! ```text
//! delta * alignment
//! ```
//!
//! The *alignment* is what makes the bone lie as the source's does at rest, so that a T-pose can take
//! the motion of an A-pose. A part that keeps its own shape has none. Nothing here depends on either
//! skeleton's bone axes.

use flexor::Bone;
use flexor::anatomy::{BodyPart, Role};
use flexor::glam::{DQuat, DVec3};

use super::backbone::Backbone;
use super::facing::heading;
use super::hands::hand_alignment;
use super::matching::matched_components;
use super::pairing::Pairing;
use super::puppet::{Puppet, PuppetLimb, rotate_to, swing};
use crate::Component;
use crate::rotation::{from_axis_angle, slerp};
use crate::scene::ScenePose;

/// A wing is spread if its tip is at least this share of its length from its root.
const SPREAD: f64 = 0.7;
/// An arm that hangs by the side is this many radians from straight down.
const HANGING: f64 = 0.35;

/// How the target's bones follow the source's.
pub(super) struct RotationMap<'a> {
    pairing: &'a Pairing<'a>,
    /// By bone of the puppet.
    mapped: Vec<Option<MappedBone>>,
    /// Bones that follow nothing, with the rotation that each has in its parent.
    lowered: Vec<(Bone, DQuat)>,
}

/// A bone of the target that takes a blend of the deltas of two bones of the source.
#[derive(Clone)]
pub(super) struct MappedBone {
    pub(super) sources: [Bone; 2],
    /// 0 for the first of them, and 1 for the second.
    pub(super) blend: f64,
    alignment: DQuat,
    /// Where the two have unlike numbers of segments, the bone then swings to point along this.
    chord: Option<Chord>,
}

/// The line across a stretch of a source's limb or finger.
#[derive(Clone)]
struct Chord {
    /// Each source bone that it crosses, with the part of its segment at rest.
    pieces: Vec<(Bone, DVec3)>,
    /// The target's segment at rest.
    target_segment: DVec3,
}

/// A limb or a chain at rest: each bone that starts a segment, and that segment.
pub(super) struct Segments {
    bones: Vec<Bone>,
    vectors: Vec<DVec3>,
}

impl Segments {
    /// `to_target` is the rotation from the puppet's scene to the target's.
    fn of(puppet: &Puppet, component: &Component, to_target: DQuat) -> Self {
        let rig = &puppet.rig;
        let mut bones = component.bones().to_vec();
        let tip = match rig.anatomy().limb(component.part()) {
            Some(limb) => {
                bones.truncate(limb.joints.len());
                Some(limb.end)
            }
            None => rig.anatomy().chain(component.part()).and_then(|chain| chain.tip),
        };
        let mut points: Vec<DVec3> =
            bones.iter().map(|&bone| rig.figure().position(bone)).collect();
        points.push(tip.map_or(points[points.len() - 1], DVec3::from));
        let vectors = points.windows(2).map(|pair| to_target * (pair[1] - pair[0])).collect();
        Self { bones, vectors }
    }

    fn span(&self) -> DVec3 {
        self.vectors.iter().sum()
    }

    fn length(&self) -> f64 {
        self.vectors.iter().map(|vector| vector.length()).sum()
    }

    /// How far along it each joint is, and then its tip, from 0 to 1.
    fn shares(&self) -> Vec<f64> {
        let total = self.length().max(f64::MIN_POSITIVE);
        let mut shares = vec![0.0];
        for vector in &self.vectors[..self.vectors.len() - 1] {
            shares.push(shares[shares.len() - 1] + vector.length() / total);
        }
        shares.push(1.0);
        shares
    }

    /// For each of `target`'s segments, the index of the one here that has its middle, and the chord
    /// across the same share of the length. With equal numbers they go one to one, with no chord.
    fn resampled_for(&self, target: &Self) -> Vec<(usize, Option<Chord>)> {
        if self.bones.len() == target.bones.len() {
            return (0..self.bones.len()).map(|index| (index, None)).collect();
        }
        let shares = self.shares();
        let resample = |(ends, &target_segment): (&[f64], &DVec3)| {
            let piece = |(index, own): (usize, &[f64])| {
                let overlap = ends[1].min(own[1]) - ends[0].max(own[0]);
                let vector = self.vectors[index].normalize_or_zero() * overlap;
                (overlap > 0.0).then_some((self.bones[index], vector))
            };
            let pieces = shares.windows(2).enumerate().filter_map(piece).collect();
            let middle = shares[1..].partition_point(|&end| end < ends[0].midpoint(ends[1]));
            (middle.min(self.bones.len() - 1), Some(Chord { pieces, target_segment }))
        };
        target.shares().windows(2).zip(&target.vectors).map(resample).collect()
    }
}

impl<'a> RotationMap<'a> {
    pub(super) fn new(pairing: &'a Pairing<'a>) -> Self {
        let source_rig = &pairing.source.rig;
        let target_rig = &pairing.target.rig;
        let mapped = vec![None; pairing.puppet.skeleton.bone_count()];
        let mut map = Self { pairing, mapped, lowered: Vec::new() };
        let source_hips = pairing.source.puppet.body.hips;
        map.map_bone(pairing.puppet.body.hips, source_hips, DQuat::IDENTITY);

        let mut pairs = matched_components(source_rig, target_rig);
        // Fingers are aligned as their hand is, so they come last.
        let fingers: Vec<_> =
            pairs.extract_if(.., |(part, _)| part.role() == Role::Finger).collect();
        for (source, target) in pairs.into_iter().chain(fingers) {
            let from = Segments::of(&pairing.source.puppet, source, pairing.to_target);
            let to = Segments::of(pairing.puppet, target, DQuat::IDENTITY);
            let limbs =
                pairing.source.puppet.limb(source.part()).zip(pairing.puppet.limb(target.part()));
            match (target.role(), limbs) {
                (Role::Leg, _) => {}
                (Role::Arm, Some(arms)) => map.map_arm(arms, &from, &to),
                (Role::Wing, _) => map.map_wing(&from, &to),
                (Role::Finger, _) => map.map_finger(target.part(), &from, &to),
                _ => map.map_chain(&from, &to, DQuat::IDENTITY),
            }
            if let Some(limbs) = limbs {
                map.map_limb_extras(limbs);
            }
        }

        if let Some((from, to)) = Backbone::of_both(source_rig, target_rig) {
            for (bone, share) in to.bones {
                let (sources, blend) = from.around(share);
                map.map_blend(bone, sources, blend, DQuat::IDENTITY);
            }
        }
        // A trunk of one piece leans halfway between the source's hips and its chest.
        let spine = BodyPart::new(Role::Spine);
        if let Some(&chest) = source_rig.component_for(spine).and_then(|spine| spine.bones().last())
            && target_rig.component_for(spine).is_none()
            && pairing.target.is_upright
        {
            map.map_blend(pairing.puppet.body.hips, [source_hips, chest], 0.5, DQuat::IDENTITY);
        }
        map
    }

    /// Each bone of the puppet that follows the source, after the one that carries it.
    pub(super) fn bones(&self) -> impl Iterator<Item = (Bone, &MappedBone)> {
        let order = self.pairing.puppet.skeleton.order().iter();
        order.filter_map(|&bone| Some((bone, self.mapped[bone.index()].as_ref()?)))
    }

    fn map_blend(&mut self, bone: Bone, sources: [Bone; 2], blend: f64, alignment: DQuat) {
        self.mapped[bone.index()] = Some(MappedBone { sources, blend, alignment, chord: None });
    }

    pub(super) fn map_bone(&mut self, bone: Bone, source: Bone, alignment: DQuat) {
        self.map_blend(bone, [source; 2], 0.0, alignment);
    }

    /// Makes each segment point as the source's does. `align` is given the index of one of the source's
    /// segments and that of the target's, and returns the alignment between them.
    fn map_pointing(
        &mut self,
        from: &Segments,
        to: &Segments,
        align: impl Fn(usize, usize) -> DQuat,
    ) {
        for (index, (source_index, chord)) in from.resampled_for(to).into_iter().enumerate() {
            let sources = [from.bones[source_index]; 2];
            let alignment = align(source_index, index);
            self.mapped[to.bones[index].index()] =
                Some(MappedBone { sources, blend: 0.0, alignment, chord });
        }
    }

    /// An arm points as the source's does, with its elbow's hinge along that of the source's.
    fn map_arm(
        &mut self,
        (source, target): (&PuppetLimb, &PuppetLimb),
        from: &Segments,
        to: &Segments,
    ) {
        let to_target = self.pairing.to_target;
        let align = |source_segment: usize, target_segment: usize| {
            to_target * source.frame(source_segment) * target.frame(target_segment).inverse()
        };
        self.map_pointing(from, to, align);
        if let Some((source_hand, _)) = source.oriented_by.zip(target.oriented_by) {
            let forearms = align(from.bones.len() - 1, to.bones.len() - 1);
            let alignment = hand_alignment(self.pairing, source, target, forearms);
            self.map_bone(target.end(), source_hand, alignment);
        }
    }

    /// A spread wing keeps its own outline, and reaches out the way that the source's does. If either
    /// rests folded, each segment points as the source's does.
    fn map_wing(&mut self, from: &Segments, to: &Segments) {
        let whole = swing(to.span(), from.span());
        if [from, to].iter().all(|wing| wing.span().length() > SPREAD * wing.length()) {
            self.map_chain(from, to, whole);
        } else {
            self.map_pointing(from, to, |source, target| {
                swing(whole * to.vectors[target], from.vectors[source]) * whole
            });
        }
    }

    /// A finger points as the source's does, and takes its roll from the hand.
    fn map_finger(&mut self, part: BodyPart, from: &Segments, to: &Segments) {
        let puppet = self.pairing.puppet;
        let arm = puppet.rig.anatomy().chain(part).and_then(|finger| puppet.limb(finger.limb?));
        let hand = arm.and_then(|arm| {
            arm.joints.iter().rev().find_map(|joint| self.mapped[joint.index()].as_ref())
        });
        let hand = hand.map_or(DQuat::IDENTITY, |hand| hand.alignment);
        self.map_pointing(from, to, |source, target| {
            swing(hand * to.vectors[target], from.vectors[source]) * hand
        });
    }

    /// A shoulder blade, and the end of any limb but an arm or a leg.
    fn map_limb_extras(&mut self, (source, target): (&PuppetLimb, &PuppetLimb)) {
        let blade = |puppet: &Puppet, part| puppet.rig.anatomy().limb(part)?.blade;
        let source_blade = blade(&self.pairing.source.puppet, source.part);
        if let Some((from, to)) = source_blade.zip(blade(self.pairing.puppet, target.part)) {
            self.map_bone(to, from, DQuat::IDENTITY);
        }
        if let Some((source_end, _)) = source.oriented_by.zip(target.oriented_by)
            && !matches!(target.part.role, Role::Arm | Role::Leg)
            && let Some(last) = &self.mapped[target.last_segment().index()]
        {
            self.map_bone(target.end(), source_end, last.alignment);
        }
    }

    /// Each bone takes the delta that the source's chain has built up by the same share of its length,
    /// so the two may have any numbers of bones. With equal numbers they go one to one.
    fn map_chain(&mut self, from: &Segments, to: &Segments, alignment: DQuat) {
        let source_shares = from.shares();
        let target_shares =
            if from.bones.len() == to.bones.len() { source_shares.clone() } else { to.shares() };
        let carrier = self.pairing.source.puppet.skeleton.parent(from.bones[0]);
        // A limb turns as a whole at its root, and a spine takes up its bend bit by bit.
        let is_limb =
            self.pairing.source.puppet.limbs.iter().any(|limb| limb.joints[0] == from.bones[0]);
        let carrier = carrier.filter(|_| !is_limb).unwrap_or(from.bones[0]);
        for (at, (&bone, &end)) in to.bones.iter().zip(&target_shares[1..]).enumerate() {
            if from.bones.len() == to.bones.len() {
                self.map_bone(bone, from.bones[at], alignment);
                continue;
            }
            // The source's bone in which this one ends, and the bone before that.
            let end = if is_limb { end.midpoint(target_shares[at]) } else { end };
            let index = source_shares[1..].partition_point(|&other| other < end);
            let index = index.min(from.bones.len() - 1);
            let before = from.bones[..index].last().copied().unwrap_or(carrier);
            let length = source_shares[index + 1] - source_shares[index];
            let is_blended = length > 0.0 && !is_limb;
            let blend = if is_blended { (end - source_shares[index]) / length } else { 1.0 };
            self.map_blend(bone, [before, from.bones[index]], blend, alignment);
        }
    }

    /// Takes the mean nod over these poses of the source out of each bone of the trunk, the neck and
    /// the head. How a bird carries itself in a walk says nothing of how a person does.
    pub(super) fn remove_mean_pitch(&mut self, source_poses: &mut [ScenePose]) {
        let pairing = self.pairing;
        let figure = pairing.target.rig.figure();
        let is_trunk = |role| matches!(role, Role::Hips | Role::Spine | Role::Neck | Role::Head);
        let parts = pairing.target.rig.components().iter().filter(|part| is_trunk(part.role()));
        for bone in parts.flat_map(Component::bones) {
            let Some(mapped) = &mut self.mapped[bone.index()] else { continue };
            let forward_in = |pose: &mut ScenePose| {
                let delta = mapped.delta(pairing, pose);
                heading(&pairing.target.rig, delta).inverse() * delta * figure.forward()
            };
            let mean: DVec3 = source_poses.iter_mut().map(forward_in).sum();
            let raised = mean.dot(figure.up()).atan2(mean.dot(figure.forward()));
            mapped.alignment = from_axis_angle(figure.left(), raised);
        }
    }

    /// Lets each arm that has no counterpart hang by the side, if it rests held out.
    pub(super) fn lower_spare_arms(&mut self) {
        let Pairing { puppet, source, up, .. } = *self.pairing;
        let is_spare = |arm: &&PuppetLimb| {
            arm.part.role == Role::Arm && source.puppet.limb(arm.part).is_none()
        };
        for arm in puppet.limbs.iter().filter(is_spare) {
            let outward = arm.span().reject_from_normalized(up).normalize_or_zero();
            let hanging = outward * HANGING.sin() - up * HANGING.cos();
            if arm.span().angle_between(-up) > HANGING {
                self.lowered.push((arm.joints[0], swing(arm.span(), hanging)));
            }
        }
    }

    /// The puppet with its bones rotated as the source's are, and its hips still where they rest.
    pub(super) fn target_pose(&self, source: &mut ScenePose) -> ScenePose {
        let mut target = self.pairing.puppet.rest();
        for &(bone, rotation) in &self.lowered {
            target.set_local_rotation(bone, rotation);
        }
        for (bone, mapped) in self.bones() {
            let mut rotation = mapped.delta(self.pairing, source) * mapped.alignment;
            if let Some(chord) = &mapped.chord {
                let piece =
                    |&(bone, vector): &(Bone, DVec3)| self.pairing.delta(source, bone) * vector;
                let direction = chord.pieces.iter().map(piece).sum();
                rotation = swing(rotation * chord.target_segment, direction) * rotation;
            }
            rotate_to(&mut target, bone, rotation);
        }
        target
    }
}

impl MappedBone {
    fn delta(&self, pairing: &Pairing<'_>, source: &mut ScenePose) -> DQuat {
        let [first, second] = self.sources.map(|bone| pairing.delta(source, bone));
        slerp(first, second, self.blend)
    }
}
