//! Three or more pairs of legs, as an insect, a spider or a crab has.

use flexor::Vec3;
use flexor::sort::CompactSort;

use super::choose::{best, snapped};
use super::floor::Floor;
use super::labels::LimbFamily;
use super::pairs::BranchPair;
use super::tree::BoneTree;

/// The ground and the plane of symmetry are looked for from this many of the likeliest pairs.
const MOST_SEEDS: usize = 10;

/// Pairs of legs that share a plane of symmetry and stand on one ground.
pub(super) struct ManyLegs<'a> {
    /// In no particular order.
    pub pairs: Vec<&'a BranchPair>,
    pub up: Vec3,
    /// Names say of three pairs or more that they are legs.
    pub are_named: bool,
    score: f32,
}

pub(super) fn find_many_legs<'a>(
    tree: &BoneTree,
    pairs: &'a [BranchPair],
    floor: &Floor,
) -> Option<ManyLegs<'a>> {
    let may_be_legs = |pair: &&BranchPair| pair.doubt < 1.5 && pair.named_vane().is_none();
    let mut candidates: Vec<&BranchPair> = pairs.iter().filter(may_be_legs).collect();
    // Claws that are named as arms are no legs. But some riggers call every limb an arm.
    let is_named_arm = |pair: &BranchPair| pair.named_as(LimbFamily::Arm) > 0.0;
    let are_all_arms = candidates.iter().filter(|pair| is_named_arm(pair)).count() >= 3
        && !candidates.iter().any(|pair| pair.is_named_leg());
    candidates.retain(|pair| are_all_arms || !is_named_arm(pair));
    let all = candidates.clone();
    let is_on_floor = candidates.iter().any(|pair| floor.is_under(tree, pair));
    candidates.retain(|pair| !is_on_floor || pair.is_named_leg() || floor.is_under(tree, pair));
    let seeds = &candidates[..candidates.len().min(MOST_SEEDS)];
    let mut found = Vec::new();
    for &seed in seeds {
        let grounds = seeds.iter().filter_map(|other| ground_under(tree, seed, other));
        for up in grounds.filter(|&up| !is_on_floor && up != Vec3::Y).chain([Vec3::Y]) {
            found.extend(standing_with(tree, [&candidates, &all], seed, up));
        }
    }
    best(found, |legs| legs.score)
}

/// The way up from the plane through the ends of two pairs.
fn ground_under(tree: &BoneTree, one: &BranchPair, other: &BranchPair) -> Option<Vec3> {
    let along = other.end(tree) - one.end(tree);
    let normal = one.across(tree, one.upper).cross(along).try_normalize()?;
    let knees = one.middle(tree, one.upper + 1) - one.end(tree);
    Some(snapped(normal * normal.dot(knees).signum(), 25.0))
}

/// The legs that stand beside `seed`, if there are three pairs or more. Of `all` the pairs that may be
/// legs, the `candidates` reach the floor, if there is one.
fn standing_with<'a>(
    tree: &BoneTree,
    [candidates, all]: [&[&'a BranchPair]; 2],
    seed: &'a BranchPair,
    up: Vec3,
) -> Option<ManyLegs<'a>> {
    let is_named = |pair: &BranchPair| pair.is_named_leg() && pair.length > 0.3 * seed.length;
    let left = seed.across(tree, seed.upper).try_normalize()?;
    let stands = |pair: &BranchPair| {
        let above_seed = (pair.end(tree) - seed.end(tree)).dot(up).abs();

        // A skirt's strands hang straight, and flare only a little.
        let is_leglike = pair.bend(tree) > 0.35 || pair.splay(tree) > 0.3 * pair.length;
        (pair.top(tree) - pair.end(tree)).dot(up) > 0.03 * pair.length
            && above_seed < 0.2 * pair.length.min(seed.length)
            && (0.3..3.3).contains(&(pair.length / seed.length))
            && pair.length > 0.25 * tree.limb_length
            && is_leglike
    };
    let off_plane = |pair: &BranchPair| {
        let turned = 1.0 - pair.across(tree, pair.upper).normalize_or_zero().dot(left).abs();
        let aside = (pair.top(tree) - seed.top(tree)).dot(left).abs() / seed.length;
        let ends_turned = 1.0 - pair.across(tree, pair.last()).normalize_or_zero().dot(left).abs();
        turned + aside + 0.3 * ends_turned
    };
    let mut fitting: Vec<&BranchPair> = candidates.to_vec();
    fitting.retain(|pair| off_plane(pair) < 0.2 && (is_named(pair) || stands(pair)));
    let misfit = |pair: &BranchPair| off_plane(pair) + pair.doubt - pair.length / seed.length;
    fitting.order_by(|a, b| misfit(a).total_cmp(&misfit(b)));
    let mut pairs: Vec<&BranchPair> = Vec::new();
    for pair in fitting {
        if !pairs.iter().any(|other| other.overlaps(tree, pair)) {
            pairs.push(pair);
        }
    }

    // A leg that is raised, or in mid-step, is still built like its neighbours. A claw turns inward.
    let turns_inward = |pair: &BranchPair| {
        let width = |index: usize| pair.across(tree, index).length();
        width(pair.last()) < 0.7 * (0..pair.last()).map(width).fold(0.0, f32::max)
    };
    let is_alike = |pair: &BranchPair| {
        pair.labels.len() == seed.labels.len()
            && (0.75..1.33).contains(&(pair.length / seed.length))
            && (pair.top(tree) - seed.top(tree)).dot(up).abs() < 0.15 * seed.length
            && pair.labels[pair.upper].part == seed.labels[seed.upper].part
            && off_plane(pair) < 0.35
            && !turns_inward(pair)
    };
    let mut raised: Vec<&BranchPair> = all.iter().copied().filter(|pair| is_alike(pair)).collect();
    raised.order_by(|a, b| misfit(a).total_cmp(&misfit(b)));
    for pair in raised {
        if pairs.len() >= 3 && !pairs.iter().any(|other| other.overlaps(tree, pair)) {
            pairs.push(pair);
        }
    }

    // Among legs that are named so, a pair that is named otherwise is something else.
    if pairs.iter().filter(|pair| is_named(pair)).count() >= 2 {
        pairs.retain(|pair| is_named(pair) || pair.labels.iter().all(|label| label.side.is_none()));
    }

    let worth = |pair: &&BranchPair| 1.0 + 0.5 * f32::from(stands(pair)) - off_plane(pair);
    let score =
        pairs.iter().map(worth).sum::<f32>() + f32::from(up == Vec3::Y) + 0.2 * left.x.abs()
            - 4.0 * left.dot(up).abs();
    let are_named = pairs.iter().filter(|pair| is_named(pair)).count() >= 3;
    (pairs.len() >= 3).then_some(ManyLegs { pairs, up, are_named, score })
}
