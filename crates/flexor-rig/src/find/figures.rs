//! Chooses, among the pairs of branches, those that together make the likeliest figure.
//!
//! Each pair is scored as a biped's legs, with the best arms for them, and each two pairs as a
//! quadruped's legs. A higher score is likelier.

use flexor::anatomy::Side;
use flexor::{Bone, Vec3};

use super::found_body::{FoundBody, FoundLimb, LimbType};
use super::joints::read_standing_leg;
use super::labels::{LimbFamily, NamedPart};
use super::pairs::{BranchPair, likely_pairs};
use super::tree::{BoneTree, best, is_scene_axis, snapped};

/// A figure scores at least this. Two plain legs alone score about 1.8.
const LEAST_SCORE: f32 = 1.3;
/// A way up that is within this many degrees of a scene axis is taken to be that axis.
const UP_SNAP_DEGREES: f32 = 25.0;

enum FigureLimbs<'a> {
    Biped {
        legs: &'a BranchPair,
        arms: Option<&'a BranchPair>,
    },
    /// In no particular order.
    Quadruped([&'a BranchPair; 2]),
}

struct FigureCandidate<'a> {
    limbs: FigureLimbs<'a>,
    up: Vec3,
    score: f32,
}

struct FigureScorer<'a> {
    tree: &'a BoneTree,
    pairs: &'a [BranchPair],
}

/// The best figure, with its sides and its facing not yet decided.
pub(super) fn likeliest_body(tree: &BoneTree) -> Option<FoundBody> {
    let pairs = likely_pairs(tree);
    let scorer = FigureScorer { tree, pairs: &pairs };
    let mut candidates = Vec::new();
    for (index, legs) in pairs.iter().enumerate() {
        candidates.extend(scorer.biped(legs));
        candidates.extend(pairs[..index].iter().filter_map(|other| scorer.quadruped(other, legs)));
    }
    let figure = best(candidates, |one| one.score).filter(|one| one.score >= LEAST_SCORE)?;
    let mut body = FoundBody { up: figure.up, score: figure.score, ..FoundBody::default() };
    match figure.limbs {
        FigureLimbs::Biped { legs, arms } => {
            let left = legs.across(tree, legs.as_leg.joints[0]);
            scorer.add_pair(&mut body, legs, LimbType::Leg, &legs.as_leg.joints, left);
            if let Some(arms) = arms {
                scorer.add_pair(&mut body, arms, LimbType::Arm, &arms.as_arm.joints, left);
            }
        }
        FigureLimbs::Quadruped([one, other]) => scorer.add_four_legs(&mut body, one, other),
    }
    Some(body)
}

impl<'a> FigureScorer<'a> {
    /// Between the pair's upper joints.
    fn top(&self, pair: &BranchPair) -> Vec3 {
        pair.middle(self.tree, pair.upper)
    }

    /// Between the pair's farthest nodes.
    fn end(&self, pair: &BranchPair) -> Vec3 {
        pair.middle(self.tree, pair.labels.len() - 1)
    }

    /// How far the pair's ends are below its upper joints.
    fn height(&self, pair: &BranchPair, up: Vec3) -> f32 {
        (self.top(pair) - self.end(pair)).dot(up)
    }

    /// The way from the feet to the hips, unless the limbs spread too far to stand on.
    fn up_as_legs(&self, pair: &BranchPair) -> Option<Vec3> {
        let before_end = pair.labels.len().saturating_sub(2).max(pair.upper + 2);
        let feet = self.end(pair).midpoint(pair.middle(self.tree, before_end));
        let rise = self.top(pair) - feet;
        (rise.length() > 0.2 * pair.length).then(|| snapped(rise.normalize(), UP_SNAP_DEGREES))
    }

    /// How well a pair serves to stand on: long, along Y, and with nothing reaching lower.
    fn standing_score(&self, pair: &BranchPair, up: Vec3) -> f32 {
        let rivals = self.pairs.iter().filter(|other| other.doubt < 1.0);
        let above_rivals = rivals.map(|other| (self.end(pair) - self.end(other)).dot(up));
        let hovering = above_rivals.fold(0.0, f32::max) / pair.length;
        let size = (pair.length / self.tree.limb_length).min(1.0);

        1.5 * size.sqrt() + 0.5 * f32::from(up == Vec3::Y)
            - 3.0 * (hovering - 0.1).clamp(0.0, 1.0)
            - pair.doubt
    }

    /// How far two pairs are from sharing a plane of symmetry, or nothing if one is part of the other.
    fn misalignment(&self, one: &BranchPair, other: &BranchPair) -> Option<f32> {
        let tree = self.tree;
        let contains = |outer: &BranchPair, inner: &BranchPair| {
            let is_in_outer =
                |bone| outer.paths.iter().any(|path| tree.is_within(bone, path[outer.upper]));
            inner.paths.iter().any(|path| is_in_outer(path[path.len() - 1]))
        };
        if contains(one, other) || contains(other, one) {
            return None;
        }
        let trunk = (self.top(other) - self.top(one)).normalize_or_zero();
        let one_across = one.across(tree, one.upper).normalize_or_zero();
        let other_across = other.across(tree, other.upper).normalize_or_zero();
        let twist = 1.0 - one_across.dot(other_across).abs();
        let sideways = trunk.dot(one_across).abs().max(trunk.dot(other_across).abs());
        Some(2.0 * twist + 3.0 * sideways * sideways)
    }

    fn biped(&self, legs: &'a BranchPair) -> Option<FigureCandidate<'a>> {
        let by_names = legs.named_as(LimbFamily::Leg);
        let up = self.up_as_legs(legs).filter(|_| by_names > -1.0)?;
        let [_, knee, ankle] = legs.as_leg.joints.map(|index| legs.middle(self.tree, index));
        let shin = ankle - knee;
        let has_feet = (self.end(legs) - ankle).normalize_or(shin).angle_between(shin) > 0.5;
        let steepness = self.height(legs, up) / legs.length;
        let legs_score =
            self.standing_score(legs, up) - legs.as_leg.cost + by_names + 0.5 * f32::from(has_feet)
                - 3.0 * (0.5 - steepness).max(0.0);

        let scored =
            self.pairs.iter().filter_map(|arms| Some((arms, self.arms_score(arms, legs, up)?)));
        let (arms, arms_score) =
            best(scored, |(_, score)| *score).filter(|(_, score)| *score > 0.0).unzip();
        let score = legs_score + arms_score.unwrap_or(0.0);
        Some(FigureCandidate { limbs: FigureLimbs::Biped { legs, arms }, up, score })
    }

    /// How well a pair serves as the arms of a biped with these legs, if it can.
    fn arms_score(&self, arms: &BranchPair, legs: &BranchPair, up: Vec3) -> Option<f32> {
        /// An arm's usual length, as a fraction of a whole leg's with its foot.
        const USUAL_ARM: f32 = 0.65;
        let tree = self.tree;
        let trunk = self.top(arms) - self.top(legs);
        let is_on_trunk = trunk.length() > 0.2 * legs.length && trunk.normalize().dot(up) > -0.3;
        if !is_on_trunk || self.up_on_all_fours(legs, arms).is_some() {
            return None;
        }
        let [shoulder, _, wrist] = arms.as_arm.joints;
        let arm_length = tree.length(&arms.paths[0][shoulder..=wrist]) / legs.length;
        // Hair and ears hang from beyond the place where better arms do.
        let fork = tree.common_ancestor(&arms.tops);
        let is_better_arms = |other: &BranchPair| {
            let forks = fork.zip(tree.common_ancestor(&other.tops));
            forks.is_some_and(|(own, others)| tree.is_below(own, others))
                && other.doubt + other.as_arm.cost < 0.9
                && (self.top(other) - self.top(legs)).dot(trunk) > 0.5 * trunk.length_squared()
        };
        let misfit = arms.doubt + arms.as_arm.cost + self.misalignment(legs, arms)?;
        let score = 1.8 + arms.named_as(LimbFamily::Arm)
            - misfit
            - 0.6 * (arm_length / USUAL_ARM).ln().powi(2)
            - 0.5 * (trunk.length() / legs.length - 1.3).max(0.0)
            - 0.5 * f32::from(self.pairs.iter().any(is_better_arms));
        Some(score)
    }

    /// Which way is up, if both pairs stand on one ground with a trunk lying between them.
    fn up_on_all_fours(&self, one: &BranchPair, other: &BranchPair) -> Option<Vec3> {
        let one_up = self.up_as_legs(one)?;
        let other_up = self.up_as_legs(other)?;
        let up = snapped((one_up + other_up).try_normalize()?, UP_SNAP_DEGREES);
        let height = self.height(one, up).max(self.height(other, up));
        let trunk = self.top(other) - self.top(one);
        let ground = self.end(other) - self.end(one);

        let are_alike =
            one_up.dot(other_up) > 0.7 && (0.45..2.2).contains(&(one.length / other.length));
        let trunk_lies = trunk.length() > 0.45 * height && trunk.normalize().dot(up).abs() < 0.7;
        let ground_is_level = ground.dot(up).abs() < (0.35 * height).max(0.45 * ground.length());
        if !(are_alike && trunk_lies && ground_is_level) {
            return None;
        }
        Some(if is_scene_axis(up) {
            up
        } else {
            snapped(up.reject_from(ground).try_normalize()?, 15.0)
        })
    }

    fn quadruped(&self, one: &'a BranchPair, other: &'a BranchPair) -> Option<FigureCandidate<'a>> {
        let tree = self.tree;
        let up = self.up_on_all_fours(one, other)?;
        let legs_score = |pair: &BranchPair| {
            // An animal's leg need not read well as two segments: up to four long ones are usual.
            let is_long = |ends: &&[Bone]| tree.length(ends) > 0.1 * pair.length;
            let surplus_segments =
                pair.paths[0].windows(2).filter(is_long).count().saturating_sub(4);
            let cost = pair.as_leg.cost.min(0.3 + 0.2 * surplus_segments as f32);
            // Names count for as much as they can add to a biped's limb.
            let is_named = pair.labels.iter().any(|label| label.family.is_some());
            self.standing_score(pair, up) - cost.max(0.0) + 3.0 * f32::from(is_named)
        };
        let width = one.across(tree, one.upper).length();
        let slenderness = (self.top(one).distance(self.top(other)) / width).min(2.0);
        let score = 0.5 + legs_score(one) + legs_score(other) + 0.4 * slenderness
            - self.misalignment(one, other)?;
        Some(FigureCandidate { limbs: FigureLimbs::Quadruped([one, other]), up, score })
    }

    fn add_four_legs(&self, body: &mut FoundBody, one: &BranchPair, other: &BranchPair) {
        let up = body.up;
        let toward_one = (self.top(one) - self.top(other)).reject_from(up).normalize_or(Vec3::Z);
        let one_is_fore =
            self.forelegs_score(one, other, up) - self.forelegs_score(other, one, up) >= 0.0;
        let [fore, hind] = if one_is_fore { [one, other] } else { [other, one] };
        body.forward = if one_is_fore { toward_one } else { -toward_one };
        let left = body.left();
        for (pair, limb_type) in [(hind, LimbType::Hind), (fore, LimbType::Fore)] {
            let outward = if limb_type == LimbType::Fore { body.forward } else { -body.forward };
            let positions: Vec<_> =
                pair.paths[0].iter().map(|&bone| self.tree[bone].position).collect();
            let joints = read_standing_leg(&positions, &pair.labels, up, outward);
            self.add_pair(body, pair, limb_type, &joints, left);
        }
    }

    /// The evidence that these are the forelegs of a figure whose other legs are `other`.
    fn forelegs_score(&self, pair: &BranchPair, other: &BranchPair, up: Vec3) -> f32 {
        let tree = self.tree;
        let trunk = self.top(pair) - self.top(other);
        let outward = trunk.reject_from(up).normalize_or_zero();
        let named_front = pair.labels.iter().map(|label| label.frontness).sum::<f32>();
        let by_names = named_front.clamp(-1.0, 1.0) + 0.5 * pair.named_as(LimbFamily::Arm);
        let forks = tree.common_ancestor(&pair.tops).zip(tree.common_ancestor(&other.tops));
        let hangs_from_other = forks.is_some_and(|(own, others)| tree.is_below(own, others));
        let toes = self.end(pair) - pair.middle(tree, pair.labels.len() - 2);

        // What lies beyond the pair is a head or a tail. A head is carried high and has ears, eyes or
        // a jaw, while a tail does not branch.
        let from_top = |bone: Bone| tree[bone].position - self.top(pair);
        let is_beyond = |&bone: &Bone| {
            let is_on_leg = |&top: &Bone| tree.is_within(bone, top) || tree.is_within(top, bone);
            from_top(bone).dot(outward) > 0.1 * trunk.length()
                && !pair.tops.iter().any(is_on_leg)
                && tree.may_deform(bone)
        };
        let beyond: Vec<Bone> = tree.bones().filter(is_beyond).collect();
        let has_named = |part| f32::from(beyond.iter().any(|&bone| tree[bone].label.part == part));
        let branches = beyond.iter().any(|&bone| {
            tree.children(bone).iter().filter(|&&child| !tree.is_attachment(child)).count() > 1
        });
        let heights = beyond.iter().map(|&bone| from_top(bone).dot(up) / trunk.length());
        let height = heights.fold(0.0, f32::max).min(0.6);

        3.0 * by_names
            + f32::from(hangs_from_other)
            + 0.7 * toes.normalize_or_zero().dot(outward)
            + 0.4 * (has_named(NamedPart::Head) - has_named(NamedPart::Tail))
            + f32::from(branches)
            + 1.2 * height
            + 0.15 * outward.z
    }

    /// Adds both limbs. Until the facing is decided, the one toward `left` is called left.
    fn add_pair(
        &self,
        body: &mut FoundBody,
        pair: &BranchPair,
        limb_type: LimbType,
        joints: &[usize],
        left: Vec3,
    ) {
        let first_is_left = pair.across(self.tree, joints[0]).dot(left) >= 0.0;
        let first_side = if first_is_left { Side::Left } else { Side::Right };
        for (index, side) in [first_side, first_side.opposite()].into_iter().enumerate() {
            let limb = FoundLimb::on_branch(self.tree, limb_type, side, pair.branch(index), joints);
            body.limbs.push(limb);
        }
        let named =
            pair.labels.iter().filter(|label| label.family.is_some() && label.side.is_some());
        body.trusts_names |= named.count() >= 2;
    }
}
