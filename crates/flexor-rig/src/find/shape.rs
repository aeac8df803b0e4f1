//! Chooses, among the pairs of branches, those that together make the likeliest figure.

use flexor::{Bone, Vec3};

use super::body::{Body, Limb, Role};
use super::facing::snapped;
use super::joints::{Stance, standing_leg};
use super::label::{Family, Part, Side};
use super::pairs::{Pair, pairs};
use super::tree::{Tree, best};

/// A figure scores at least this. Two plain legs alone score about 1.8.
const LEAST_SCORE: f32 = 1.3;

enum Figure<'a> {
    Biped { legs: &'a Pair, arms: Option<&'a Pair> },
    Quadruped([&'a Pair; 2]),
}

struct Guess<'a> {
    figure: Figure<'a>,
    up: Vec3,
    score: f32,
}

struct Judge<'a> {
    tree: &'a Tree,
    pairs: &'a [Pair],
}

/// The best figure, with its sides and its facing not yet settled.
pub(super) fn likeliest_body(tree: &Tree) -> Option<Body> {
    let pairs = pairs(tree);
    let judge = Judge { tree, pairs: &pairs };
    let mut guesses = Vec::new();
    for (index, legs) in pairs.iter().enumerate() {
        guesses.extend(judge.biped(legs));
        guesses.extend(pairs[..index].iter().filter_map(|other| judge.quadruped([other, legs])));
    }
    let guess = best(guesses, |guess| guess.score).filter(|guess| guess.score >= LEAST_SCORE)?;
    let mut body = Body { up: guess.up, score: guess.score, ..Body::default() };
    match guess.figure {
        Figure::Biped { legs, arms } => {
            let left = legs.across(tree, legs.as_leg.joints[0]);
            judge.add(&mut body, legs, Role::Leg, &legs.as_leg.joints, left);
            if let Some(arms) = arms {
                judge.add(&mut body, arms, Role::Arm, &arms.as_arm.joints, left);
            }
        }
        Figure::Quadruped(both) => judge.add_four_legs(&mut body, both),
    }
    Some(body)
}

impl<'a> Judge<'a> {
    /// Between the pair's upper joints.
    fn top(&self, pair: &Pair) -> Vec3 {
        pair.middle(self.tree, pair.upper)
    }

    fn sideways(&self, pair: &Pair) -> Vec3 {
        pair.across(self.tree, pair.upper).normalize_or_zero()
    }

    /// From the feet to the hips, unless the limbs spread too far to stand on.
    fn rise(&self, pair: &Pair) -> Option<Vec3> {
        let foot = pair.end(self.tree).midpoint(
            pair.middle(self.tree, pair.labels.len().saturating_sub(2).max(pair.upper + 2)),
        );
        let rise = self.top(pair) - foot;
        (rise.length() > 0.2 * pair.length).then(|| snapped(rise.normalize(), 25.0))
    }

    /// How well a pair serves as legs: long, and with nothing reaching lower.
    fn standing(&self, pair: &Pair, up: Vec3) -> f32 {
        let rivals = self.pairs.iter().filter(|other| other.doubt < 1.0);
        let below = rivals.map(|other| (pair.end(self.tree) - other.end(self.tree)).dot(up));
        let hovering = below.fold(0.0, f32::max) / pair.length;

        1.5 * (pair.length / self.tree.scale).min(1.0).sqrt() + 0.5 * f32::from(up == Vec3::Y)
            - 3.0 * (hovering - 0.1).clamp(0.0, 1.0)
            - pair.doubt
    }

    /// How far two pairs are from sharing a plane of symmetry, or nothing if they overlap.
    fn misalignment(&self, one: &Pair, other: &Pair) -> Option<f32> {
        let overlap = |a: &Pair, b: &Pair| {
            let uppers = a.paths.each_ref().map(|path| path[a.upper]);
            b.paths.iter().any(|path| {
                uppers.iter().any(|&upper| self.tree.within(path[path.len() - 1], upper))
            })
        };
        let trunk = (self.top(other) - self.top(one)).normalize_or_zero();
        let [first, second] = [one, other].map(|pair| self.sideways(pair));
        let askew = 1.0 - first.dot(second).abs();
        let aside = trunk.dot(first).abs().max(trunk.dot(second).abs());
        (!overlap(one, other) && !overlap(other, one)).then_some(2.0 * askew + 3.0 * aside * aside)
    }

    fn biped(&self, legs: &'a Pair) -> Option<Guess<'a>> {
        let named = legs.named_as(Family::Leg);
        let up = self.rise(legs).filter(|_| named > -1.0)?;
        let [_, knee, ankle] = legs.as_leg.joints.map(|at| legs.middle(self.tree, at));
        let has_feet =
            (legs.end(self.tree) - ankle).normalize_or(ankle - knee).angle_between(ankle - knee)
                > 0.5;
        let drop = (self.top(legs) - legs.end(self.tree)).dot(up) / legs.length;
        let score = self.standing(legs, up) - legs.as_leg.cost + named + 0.5 * f32::from(has_feet)
            - 3.0 * (0.5 - drop).max(0.0);
        let arms = self.pairs.iter().filter_map(|arms| Some((arms, self.as_arms(arms, legs, up)?)));
        let arms = best(arms, |arms| arms.1).filter(|arms| arms.1 > 0.0);
        let figure = Figure::Biped { legs, arms: arms.map(|arms| arms.0) };
        Some(Guess { figure, up, score: score + arms.map_or(0.0, |arms| arms.1) })
    }

    fn as_arms(&self, arms: &Pair, legs: &Pair, up: Vec3) -> Option<f32> {
        let trunk = self.top(arms) - self.top(legs);
        let on_trunk = trunk.length() > 0.2 * legs.length && trunk.normalize().dot(up) > -0.3;
        if !on_trunk || self.level_up([legs, arms]).is_some() {
            return None;
        }
        let [shoulder, _, wrist] = arms.as_arm.joints;
        let span = self.tree.length(&arms.paths[0][shoulder..=wrist]) / legs.length;
        // Hair and ears hang from beyond the place where the arms do.
        let fork = |pair: &Pair| self.tree.common(&pair.tops);
        let beyond_arms = self.pairs.iter().any(|other| {
            let lower =
                fork(other).zip(fork(arms)).is_some_and(|(a, b)| self.tree.links.is_below(b, a));
            lower
                && other.doubt + other.as_arm.cost < 0.9
                && (self.top(other) - self.top(legs)).dot(trunk) > 0.5 * trunk.length_squared()
        });
        let misfit = arms.doubt + arms.as_arm.cost + self.misalignment(legs, arms)?;
        Some(
            1.8 + arms.named_as(Family::Arm)
                - misfit
                - 0.6 * (span / 0.65).ln().powi(2)
                - 0.5 * (trunk.length() / legs.length - 1.3).max(0.0)
                - 0.5 * f32::from(beyond_arms),
        )
    }

    /// Which way is up, if both pairs stand on one ground with a trunk lying between them.
    fn level_up(&self, [one, other]: [&Pair; 2]) -> Option<Vec3> {
        let (first, second) = (self.rise(one)?, self.rise(other)?);
        let up = snapped((first + second).try_normalize()?, 25.0);
        let trunk = self.top(other) - self.top(one);
        let height = [one, other].map(|pair| (self.top(pair) - pair.end(self.tree)).dot(up));
        let height = height[0].max(height[1]);
        let step = (other.end(self.tree) - one.end(self.tree)).dot(up).abs();
        let lying = trunk.length() > 0.45 * height && trunk.normalize().dot(up).abs() < 0.7;
        let ground = other.end(self.tree) - one.end(self.tree);
        let level = step < (0.35 * height).max(0.45 * ground.length());
        let up = if up.abs().max_element() == 1.0 {
            up
        } else {
            snapped(up.reject_from(ground).try_normalize()?, 15.0)
        };
        let alike = first.dot(second) > 0.7 && (0.45..2.2).contains(&(one.length / other.length));
        (alike && lying && level).then_some(up)
    }

    fn quadruped(&self, both: [&'a Pair; 2]) -> Option<Guess<'a>> {
        let up = self.level_up(both)?;
        let leg = |pair: &Pair| {
            let long =
                pair.paths[0].windows(2).filter(|ends| self.tree.length(ends) > 0.1 * pair.length);
            let shape = pair.as_leg.cost.min(0.3 + 0.2 * long.count().saturating_sub(4) as f32);
            let named = pair.labels.iter().any(|label| label.family.is_some());
            // As much as names can add to a biped's limb.
            self.standing(pair, up) - shape.max(0.0) + 3.0 * f32::from(named)
        };
        let width = both[0].across(self.tree, both[0].upper).length();
        let slender = (self.top(both[0]).distance(self.top(both[1])) / width).min(2.0);
        let score = 0.5 + leg(both[0]) + leg(both[1]) + 0.4 * slender
            - self.misalignment(both[0], both[1])?;
        Some(Guess { figure: Figure::Quadruped(both), up, score })
    }

    fn add_four_legs(&self, body: &mut Body, [one, other]: [&Pair; 2]) {
        let along = (self.top(one) - self.top(other)).reject_from(body.up).normalize_or(Vec3::Z);
        let in_front = self.frontness(one, other, body.up) - self.frontness(other, one, body.up);
        let (fore, hind, forward) =
            if in_front >= 0.0 { (one, other, along) } else { (other, one, -along) };
        body.forward = forward;
        for (pair, role, outward) in [(hind, Role::Hind, -forward), (fore, Role::Fore, forward)] {
            let places: Vec<_> = pair.paths[0].iter().map(|&bone| self.tree[bone].at).collect();
            let joints = standing_leg(&places, &pair.labels, Stance { up: body.up, outward });
            self.add(body, pair, role, &joints, body.up.cross(forward));
        }
    }

    /// The evidence that these are the forelegs of a figure whose other legs are `other`.
    fn frontness(&self, pair: &Pair, other: &Pair, up: Vec3) -> f32 {
        let tree = self.tree;
        let trunk = self.top(pair) - self.top(other);
        let outward = trunk.reject_from(up).normalize_or_zero();
        let by_name = pair.labels.iter().map(|label| label.frontness).sum::<f32>().clamp(-1.0, 1.0)
            + 0.5 * pair.named_as(Family::Arm);
        let forks = tree.common(&pair.tops).zip(tree.common(&other.tops));
        let hangs_from_other = forks.is_some_and(|(own, others)| tree.links.is_below(own, others));
        let last = pair.labels.len() - 1;
        let toes = (pair.end(tree) - pair.middle(tree, last - 1)).normalize_or_zero().dot(outward);

        // A head is carried high and has ears, eyes or a jaw. A tail does not branch.
        let in_leg = |bone: Bone| {
            pair.tops.iter().any(|&top| tree.within(bone, top) || tree.within(top, bone))
        };
        let beyond =
            |bone: &Bone| (tree[*bone].at - self.top(pair)).dot(outward) > 0.1 * trunk.length();
        let ahead: Vec<_> = tree
            .links
            .bones()
            .filter(beyond)
            .filter(|&bone| !in_leg(bone) && tree.carries(bone))
            .collect();
        let any = |test: &dyn Fn(Bone) -> bool| f32::from(ahead.iter().any(|&bone| test(bone)));
        let named = any(&|bone| tree[bone].label.part == Part::Head)
            - any(&|bone| tree[bone].label.part == Part::Tail);
        let branches = any(&|bone| {
            tree.links.children(bone).iter().filter(|&&child| !tree.is_rider(child)).count() > 1
        });
        let heights =
            ahead.iter().map(|&bone| (tree[bone].at - self.top(pair)).dot(up) / trunk.length());
        let high = heights.fold(0.0, f32::max).min(0.6);
        3.0 * by_name
            + f32::from(hangs_from_other)
            + 0.7 * toes
            + 0.4 * named
            + branches
            + 1.2 * high
            + 0.15 * outward.z
    }

    /// Adds both limbs. For now the one toward `left` is called left.
    fn add(&self, body: &mut Body, pair: &Pair, role: Role, joints: &[usize], left: Vec3) {
        let first_is_left = pair.across(self.tree, joints[0]).dot(left) >= 0.0;
        let first = if first_is_left { Side::Left } else { Side::Right };
        for (index, side) in [first, first.other()].into_iter().enumerate() {
            let path = (&pair.paths[index][..], &pair.labels[..]);
            body.limbs.push(Limb::on_path(self.tree, (role, side), pair.tops[index], path, joints));
        }
        let named =
            pair.labels.iter().filter(|label| label.family.is_some() && label.side.is_some());
        body.named |= named.count() >= 2;
    }
}
