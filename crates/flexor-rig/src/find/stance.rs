//! Chooses, among the pairs of branches, those that the figure stands on, and a biped's arms.
//!
//! Each pair is scored as a biped's legs, with the best arms for them, and each two pairs as a
//! quadruped's legs. A higher score is likelier. Three pairs or more that stand together beat both.

use flexor::anatomy::Role;
use flexor::{Bone, Vec3};

use super::choose::{best, is_scene_axis, snapped};
use super::clips::ClipPoses;
use super::floor::Floor;
use super::found_body::FoundBody;
use super::labels::{LimbFamily, NamedPart};
use super::legs::{add_rows_of_legs, add_two_legs};
use super::many_legs::find_many_legs;
use super::other_limbs::{add_limbs, is_wing};
use super::pairs::BranchPair;
use super::symmetry::cells_round;
use super::tree::BoneTree;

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
    floor: &'a Floor,
    /// The joints of the body that lie farthest in each of 26 directions.
    extremes: Vec<Vec3>,
    /// Some pair stands on the scene's floor, so Y is up.
    is_on_floor: bool,
}

/// The best figure that has legs. A biped's sides and facing are not yet decided.
pub(super) fn standing_body(
    tree: &BoneTree,
    pairs: &[BranchPair],
    floor: &Floor,
    clips: &ClipPoses,
) -> Option<FoundBody> {
    // Joints alone may lie level with the floor by chance, but a skin that rests on it was put there.
    let has_skin = tree.is_at_rest && tree.bones().any(|bone| tree.skin.shape(bone).is_some());
    let is_on_floor = (has_skin && floor.bears_figure())
        || pairs.iter().any(|pair| pair.doubt < 1.5 && floor.is_under(tree, pair));
    let is_body = |&bone: &Bone| {
        tree.may_deform(bone)
            && !tree[bone].holds_mesh
            && tree[bone].position != Vec3::ZERO
            && (tree[bone].weight > 0.0 || !tree.has_weights)
            && tree[bone].label.part != NamedPart::Extra
    };
    let joints: Vec<Vec3> = tree.bones().filter(is_body).map(|bone| tree[bone].position).collect();
    let farthest = |toward: [i32; 3]| {
        best(&joints, |joint| joint.dot(Vec3::from(toward.map(|step| step as f32))))
    };
    let extremes = cells_round([0; 3]).filter_map(farthest).copied().collect();
    let scorer = FigureScorer { tree, pairs, floor, extremes, is_on_floor };
    let mut candidates = Vec::new();
    let may_be_limbs = |pair: &&BranchPair| pair.named_vane().is_none() && pair.doubt < 3.0;
    for (index, legs) in pairs.iter().enumerate().filter(|(_, pair)| may_be_limbs(pair)) {
        candidates.extend(scorer.biped(legs));
        let others = pairs[..index].iter().filter(may_be_limbs);
        candidates.extend(others.filter_map(|other| scorer.quadruped(other, legs)));
    }
    candidates.retain(|one| one.score >= LEAST_SCORE || scorer.has_plain_legs(one));
    let figure = best(candidates, |one| one.score);

    // The strands of a person's skirt can stand round it like legs.
    let is_person = figure.as_ref().is_some_and(|figure| scorer.is_upright_with_arms(figure));
    let many = find_many_legs(tree, pairs, floor).filter(|legs| legs.are_named || !is_person);
    if let Some(legs) = many {
        let score = 2.0 * legs.pairs.len() as f32;
        let mut body = FoundBody { up: legs.up, is_on_floor, score, ..FoundBody::default() };
        add_rows_of_legs(&mut body, tree, clips, legs.pairs);
        return Some(body);
    }

    let figure = figure?;
    let mut body =
        FoundBody { up: figure.up, is_on_floor, score: figure.score, ..FoundBody::default() };
    match figure.limbs {
        FigureLimbs::Biped { legs, arms } => {
            add_two_legs(&mut body, tree, legs);
            match arms {
                Some(wings) if is_wing(tree, wings, legs.length) => {
                    add_limbs(&mut body, tree, wings, Role::Wing)
                }
                Some(arms) => add_limbs(&mut body, tree, arms, Role::Arm),
                None => {}
            }
        }
        FigureLimbs::Quadruped(pairs) => add_rows_of_legs(&mut body, tree, clips, pairs.to_vec()),
    }
    Some(body)
}

impl<'a> FigureScorer<'a> {
    fn top(&self, pair: &BranchPair) -> Vec3 {
        pair.top(self.tree)
    }

    fn end(&self, pair: &BranchPair) -> Vec3 {
        pair.end(self.tree)
    }

    /// Whether a biped's legs are named so, or hang to the floor, however oddly they are shaped.
    fn has_plain_legs(&self, figure: &FigureCandidate<'_>) -> bool {
        let FigureLimbs::Biped { legs, .. } = figure.limbs else { return false };
        let hangs = self.height(legs, Vec3::Y) > 0.45 * legs.length;
        (legs.is_named_leg() && legs.doubt < 1.5)
            || (hangs && legs.doubt < 0.3 && self.floor.is_under(self.tree, legs))
    }

    fn is_upright_with_arms(&self, figure: &FigureCandidate<'_>) -> bool {
        let FigureLimbs::Biped { legs, arms: Some(arms) } = figure.limbs else { return false };
        let trunk = (self.top(arms) - self.top(legs)).normalize_or_zero();
        let hangs = self.height(legs, figure.up) > 0.7 * legs.length;
        trunk.dot(figure.up) > 0.7 && hangs && legs.named_as(LimbFamily::Leg) >= 0.0
    }

    /// How far the pair's ends are below its upper joints.
    fn height(&self, pair: &BranchPair, up: Vec3) -> f32 {
        (self.top(pair) - self.end(pair)).dot(up)
    }

    /// The way from the feet to the hips, unless the limbs spread too far to stand on.
    fn up_as_legs(&self, pair: &BranchPair) -> Option<Vec3> {
        if self.floor.is_under(self.tree, pair) {
            return Some(Vec3::Y);
        }
        let before_end = (pair.last() - 1).max(pair.upper + 2).min(pair.last());
        let feet = self.end(pair).midpoint(pair.middle(self.tree, before_end));
        let rise = self.top(pair) - feet;
        let up = snapped(rise.try_normalize()?, UP_SNAP_DEGREES);
        // Crouched legs lean, but a figure that is square to the scene was not tipped over a little.
        let up = if self.tree.mirror.is_some() && up.y > 0.75 { Vec3::Y } else { up };
        let stands = rise.length() > 0.2 * pair.length;
        if stands && (up == Vec3::Y || (!self.is_on_floor && self.is_lowest(pair, up))) {
            return Some(up);
        }
        // The scene's own up stands against weaker evidence: a flier's legs trail behind it, and a
        // lizard's sprawl.
        let dangles = stands && up.y > 0.3;
        let sprawls =
            rise.y > 0.02 * pair.length && (pair.is_named_leg() || self.is_lowest(pair, Vec3::Y));
        let is_flat_foot = pair.is_named_leg() && self.tree.has_weights;
        (dangles || sprawls || is_flat_foot).then_some(Vec3::Y)
    }

    /// Whether no part of the body reaches far below the pair's ends.
    fn is_lowest(&self, pair: &BranchPair, up: Vec3) -> bool {
        let ends = pair.paths.iter().map(|path| self.tree[path[pair.last()]].position.dot(up));
        let limit = ends.fold(f32::INFINITY, f32::min) - 0.3 * pair.length;
        self.extremes.iter().all(|point| point.dot(up) > limit)
    }

    /// How well a pair serves to stand on: long, along Y, and with nothing reaching lower.
    fn standing_score(&self, pair: &BranchPair, up: Vec3) -> f32 {
        let rivals = self.pairs.iter().filter(|other| other.doubt < 1.0);
        let above_rivals = rivals.map(|other| (self.end(pair) - self.end(other)).dot(up));
        let hovering = above_rivals.fold(0.0, f32::max) / pair.length;
        let size = (pair.length / self.tree.limb_length).min(1.0);

        1.5 * size.sqrt() + 0.5 * f32::from(up == Vec3::Y) + 1.1 * f32::from(self.bears_body(pair))
            - 3.0 * (hovering - 0.1).clamp(0.0, 1.0)
            - pair.doubt
    }

    /// How far two pairs are from sharing a plane of symmetry, or nothing if one is part of the other.
    fn misalignment(&self, one: &BranchPair, other: &BranchPair) -> Option<f32> {
        let tree = self.tree;
        if one.overlaps(tree, other) {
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
        let has_named_legs =
            || self.pairs.iter().any(|pair| pair.is_named_leg() && pair.doubt < 1.0);
        let are_arms = by_names <= -1.0 || (by_names < 0.0 && has_named_legs());
        let up = self.up_as_legs(legs).filter(|_| !are_arms)?;
        let [.., knee, ankle] = legs.as_leg.joints[..] else { return None };
        let [knee, ankle] = [knee, ankle].map(|index| legs.middle(self.tree, index));
        let shin = ankle - knee;
        let has_feet = (self.end(legs) - ankle).normalize_or(shin).angle_between(shin) > 0.5;
        let steepness = self.height(legs, up) / legs.length;
        let is_vouched_for = legs.is_named_leg() || self.floor.is_under(self.tree, legs);
        let legs_score = self.standing_score(legs, up)
            - legs.as_leg.cost.min(if is_vouched_for { 1.0 } else { 1.5 })
            + by_names
            + 0.5 * f32::from(has_feet || legs.is_named_leg())
            - (3.0 * (0.5 - steepness)).clamp(0.0, if is_vouched_for { 0.5 } else { 3.0 });

        let candidates = self.pairs.iter().filter(|arms| arms.named_vane().is_none());
        let scored = candidates.filter_map(|arms| Some((arms, self.arms_score(arms, legs, up)?)));
        let (arms, arms_score) =
            best(scored, |(_, score)| *score).filter(|(_, score)| *score > 0.0).unzip();
        // Two odd legs and nothing else are too little to overrule the scene's up.
        let is_plain = legs.as_leg.joints.len() == 3 && legs.as_leg.cost < 0.9;
        let up = if up == Vec3::Y || arms.is_some() || is_plain {
            up
        } else {
            Some(Vec3::Y).filter(|_| legs.is_named_leg() && self.height(legs, Vec3::Y) > 0.0)?
        };
        let may_be_fins = arms.is_none() && self.may_be_fins(legs, up);
        let score = legs_score + arms_score.unwrap_or(0.0) - f32::from(may_be_fins);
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
        let [shoulder, .., wrist] = arms.as_arm.joints[..] else { return None };
        let arm_length = tree.length(&arms.paths[0][shoulder..=wrist]) / legs.length;
        // Hair and ears hang from beyond the place where better arms do.
        let fork = tree.common_ancestor(&arms.tops);
        let is_better_arms = |other: &BranchPair| {
            let forks = fork.zip(tree.common_ancestor(&other.tops));
            forks.is_some_and(|(own, others)| tree.is_below(own, others))
                && other.doubt + other.as_arm.cost < 0.9
                && (self.top(other) - self.top(legs)).dot(trunk) > 0.5 * trunk.length_squared()
        };
        let most_for_size = if arms.named_as(LimbFamily::Arm) > 0.0 { 0.3 } else { 1.0 };
        // A long pair on the trunk is a pair of arms, however oddly it is jointed.
        let is_long = arms.length > 0.6 * tree.limb_length && arms.doubt < 0.3;
        let cost = arms.as_arm.cost.min(if is_long { 1.1 } else { f32::INFINITY });
        let is_hair =
            tree.has_weights && arms.named_as(LimbFamily::Arm) <= 0.0 && arms.is_on_head(tree);
        let misfit =
            arms.doubt + cost + 0.8 * f32::from(is_hair) + self.misalignment(legs, arms)?;
        let score = 1.8 + arms.named_as(LimbFamily::Arm)
            - misfit
            - (0.6 * (arm_length / USUAL_ARM).ln().powi(2)).min(most_for_size)
            - (0.5 * (trunk.length() / legs.length - 1.3)).clamp(0.0, most_for_size)
            - 0.5 * f32::from(self.pairs.iter().any(is_better_arms));
        Some(score)
    }

    /// Which way is up, if both pairs stand on one ground with a trunk lying between them.
    fn up_on_all_fours(&self, one: &BranchPair, other: &BranchPair) -> Option<Vec3> {
        if self.is_held_up(one, other) || self.is_held_up(other, one) {
            return None;
        }
        if self.stand_on_floor(one, other) {
            return Some(Vec3::Y);
        }
        let lie_level = || self.lie_flat(one, other) || self.hang_level(one, other);
        self.up_from_shape(one, other).or_else(|| lie_level().then_some(Vec3::Y))
    }

    /// Whether short arms hang clear of the ground that the legs stand on, as a dinosaur's do.
    fn is_held_up(&self, arms: &BranchPair, legs: &BranchPair) -> bool {
        let [arm, leg] = [arms, legs].map(|pair| self.tree.length(&pair.paths[0][pair.upper..]));
        let clearance = self.floor.lowest_of(arms) - self.floor.lowest_of(legs);
        self.tree.mirror.is_some()
            && arms.named_as(LimbFamily::Arm) > 0.0
            && self.height(legs, Vec3::Y) > 0.35 * leg
            && arm < 0.8 * leg
            && clearance > 0.08 * leg
    }

    fn up_from_shape(&self, one: &BranchPair, other: &BranchPair) -> Option<Vec3> {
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

    /// Whether both pairs reach the scene's floor, however they sprawl. The trunk between them lies
    /// level, unless names say that both are legs, as in an animal that sits.
    fn stand_on_floor(&self, one: &BranchPair, other: &BranchPair) -> bool {
        let pairs = [one, other];
        pairs.iter().all(|pair| self.floor.is_under(self.tree, pair))
            && (0.3..3.3).contains(&(one.length / other.length))
            && (self.trunk_lies_level(one, other)
                || pairs.iter().all(|pair| pair.named_as(LimbFamily::Leg) > 0.0))
    }

    fn trunk_lies_level(&self, one: &BranchPair, other: &BranchPair) -> bool {
        let trunk = self.top(other) - self.top(one);
        let stance = trunk.length().max(self.end(one).distance(self.end(other)));
        // Legs that hang straight, as a skirt's strands do too, need a real trunk between them.
        let are_bent = one.bend(self.tree).min(other.bend(self.tree)) > 0.6;
        let least =
            if are_bent || (one.is_named_leg() && other.is_named_leg()) { 0.2 } else { 0.6 };
        stance > least * one.length.min(other.length) && trunk.normalize_or_zero().y.abs() < 0.7
    }

    /// Whether they are named limbs that are held out from a level trunk, as in a lizard's T-pose.
    fn lie_flat(&self, one: &BranchPair, other: &BranchPair) -> bool {
        let along = (self.top(other) - self.top(one)).normalize_or_zero();
        let is_spread = |pair: &BranchPair| {
            let width = pair.across(self.tree, pair.last()).length();
            pair.labels.iter().any(|label| label.family.is_some()) && width > 1.6 * pair.length
        };
        let are_spread =
            is_spread(one) && is_spread(other) && (0.7..1.4).contains(&(one.length / other.length));
        let is_held_out = |pair: &BranchPair| {
            let span = self.end(pair) - self.top(pair);
            (pair.is_named_leg() || are_spread)
                && span.y < 0.3 * pair.length
                && span.dot(along).abs() < 0.75 * pair.length
        };
        let end_alike =
            (self.end(one) - self.end(other)).y.abs() < 0.3 * one.length.max(other.length);
        self.trunk_lies_level(one, other) && is_held_out(one) && is_held_out(other) && end_alike
    }

    /// Whether both hang lowest from a level trunk, as in an animal that leaps.
    fn hang_level(&self, one: &BranchPair, other: &BranchPair) -> bool {
        let along = (self.top(other) - self.top(one)).normalize_or_zero();
        [one, other].iter().all(|pair| self.floor.is_lowest(self.tree, pair))
            && !(self.may_be_fins(one, Vec3::Y) && self.may_be_fins(other, Vec3::Y))
            && (0.4..2.5).contains(&(one.length / other.length))
            && along.y.abs() < 0.35
            && self.trunk_lies_level(one, other)
    }

    /// Whether the pair is on the floor, or holds up a skinned body as legs would.
    fn bears_body(&self, pair: &BranchPair) -> bool {
        let Self { tree, floor, .. } = self;
        let height = self.height(pair, Vec3::Y);
        let is_steep = height > 0.5 * tree.length(&pair.paths[0][pair.upper..])
            && height > 2.0 * pair.splay(tree);
        let is_tall = is_steep && (0.3..0.7).contains(&floor.share_below(tree, pair));
        let is_large = pair.length > 0.7 * tree.limb_length;
        let has_skin = tree.is_at_rest && tree.skin.shape(pair.paths[0][pair.upper]).is_some();
        floor.is_under(tree, pair)
            || (has_skin && is_tall && is_large && floor.is_lowest(tree, pair))
    }

    /// A fish's fins slope down from its body, but are nearly straight and bear nothing.
    fn may_be_fins(&self, pair: &BranchPair, up: Vec3) -> bool {
        pair.named_as(LimbFamily::Leg) <= 0.0
            && self.height(pair, up) < 0.7 * pair.length
            && pair.bend(self.tree) < 0.7
            && !self.bears_body(pair)
    }

    /// Whether two pairs with no names hang side by side from one waist, with a pair of arms high above.
    fn has_upright_arms(&self, one: &BranchPair, other: &BranchPair, up: Vec3) -> bool {
        let waist = self.top(one).midpoint(self.top(other));
        let is_above = |arms: &BranchPair| {
            let rise = (self.top(arms) - waist).dot(up);
            arms.doubt < 0.5 && arms.length > 0.5 * one.length && rise > 0.4 * one.length
        };
        let is_short = self.top(one).distance(self.top(other)) < 0.4 * one.length;
        is_short && !(one.is_named_leg() && other.is_named_leg()) && self.pairs.iter().any(is_above)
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
            let is_named = pair.labels.iter().any(|label| label.family.is_some())
                && tree.may_deform(pair.paths[0][pair.upper]);
            let is_held_up = self.is_on_floor
                && !self.floor.is_under(tree, pair)
                && pair.named_as(LimbFamily::Arm) > 0.0;
            self.standing_score(pair, up) - cost.max(0.0) + 3.0 * f32::from(is_named && !is_held_up)
        };
        let width = one.across(tree, one.upper).length();
        let slenderness = (self.top(one).distance(self.top(other)) / width).min(2.0);
        // The strands of a long skirt end above the real legs.
        let is_lower = |rival: &BranchPair| {
            let is_below = |pair: &BranchPair| {
                (self.end(pair) - self.end(rival)).dot(up) > 0.05 * pair.length
                    && !pair.overlaps(tree, rival)
            };
            rival.doubt < 1.0 && rival.named_vane().is_none() && is_below(one) && is_below(other)
        };
        let is_upright = self.has_upright_arms(one, other, up);
        let score = 0.5 + legs_score(one) + legs_score(other) + 0.4 * slenderness
            - 3.0 * f32::from(is_upright)
            - 3.0 * f32::from(self.may_be_fins(one, up) && self.may_be_fins(other, up))
            + 0.4 * one.across(tree, one.upper).normalize_or_zero().x.abs()
            - 3.0 * f32::from(self.pairs.iter().any(is_lower))
            - self.misalignment(one, other)?;
        Some(FigureCandidate { limbs: FigureLimbs::Quadruped([one, other]), up, score })
    }
}
