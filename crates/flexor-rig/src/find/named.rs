//! Limbs that need no partner: those of a VRM humanoid map, and those that names spell out.

use flexor::Bone;

use super::body::{Body, Limb, Role};
use super::joints::two_segments;
use super::label::{Family, Part, Side};
use super::tree::{Tree, best, mean};
use crate::Character;

/// The bone that the file's humanoid map gives for a part of one side, or of the middle.
pub(super) fn mapped(character: &Character, side: Option<Side>, part: &str) -> Option<Bone> {
    let prefix = side.map_or("", |side| if side == Side::Left { "left" } else { "right" });
    let bone = character.humanoid.get(&format!("{prefix}{part}")).copied();
    bone.filter(|bone| bone.index() < character.skeleton.bone_count())
}

/// The four limbs of the humanoid map, if it has them all and each is a chain.
pub(super) fn mapped_body(character: &Character, tree: &Tree) -> Option<Body> {
    let mut body = Body { named: true, ..Body::default() };
    for side in Side::BOTH {
        let find = |part: &str| mapped(character, Some(side), part);
        for (role, parts, girdle, toes) in [
            (Role::Leg, ["UpperLeg", "LowerLeg", "Foot"], None, find("Toes")),
            (Role::Arm, ["UpperArm", "LowerArm", "Hand"], find("Shoulder"), None),
        ] {
            let joints = parts.into_iter().map(find).collect::<Option<Vec<_>>>()?;
            let linked =
                |ends: &[Bone]| tree.links.is_below(ends[1], ends[0]) && tree.length(ends) > 0.0;
            if !joints.windows(2).all(linked) {
                return None;
            }
            // Both are optional in a map, even where the bones exist.
            let above =
                tree.links.parent(joints[0]).filter(|&above| tree[above].label.side == Some(side));
            let toes = toes.or(tree
                .main_child(joints[2])
                .filter(|&next| role == Role::Leg && !tree[next].tip));
            let girdle = girdle.or(above).filter(|&girdle| tree.links.is_below(joints[0], girdle));
            let toes = toes.filter(|&toes| tree.links.is_below(toes, joints[2]));
            let tip = *tree.main_path(toes.unwrap_or(joints[2])).last()?;
            let top = girdle.unwrap_or(joints[0]);
            body.limbs.push(Limb { role, side, top, girdle, joints, toes, tip });
        }
    }
    let top = body.between(tree, Role::Leg)?;
    let feet = mean(body.of(Role::Leg).map(|leg| tree[leg.end()].at))?;
    body.up = (top - feet).normalize_or(body.up);
    Some(body)
}

/// Adds each missing limb that is named throughout and has a limb's shape: a lone arm, arms with no
/// legs, or a centaur's.
pub(super) fn add_named_limbs(body: &mut Body, tree: &Tree) {
    for (role, family) in [(Role::Leg, Family::Leg), (Role::Arm, Family::Arm)] {
        for side in Side::BOTH {
            if body.limb(role, side).is_some() || (role == Role::Leg && body.is_quadruped()) {
                continue;
            }
            let limbs = tree.links.bones().filter(|&bone| !body.in_limb(tree, bone));
            let limbs = limbs.filter_map(|top| named_limb(tree, top, (role, side), family));
            if let Some((limb, _)) = best(limbs, |limb| -limb.1) {
                body.limbs.push(limb);
                body.named = true;
            }
        }
    }
}

fn named_limb(tree: &Tree, top: Bone, place: (Role, Side), family: Family) -> Option<(Limb, f32)> {
    let belongs = |bone: Bone| {
        let label = tree[bone].label;
        label.side == Some(place.1) && (label.family == Some(family) || label.part == Part::Twist)
    };
    if !belongs(top) || !tree.carries(top) || tree.links.parent(top).is_some_and(belongs) {
        return None;
    }
    let path = tree.distinct(&tree.main_path(top));
    let labels: Vec<_> = path.iter().map(|&bone| tree[bone].label).collect();
    let fit = two_segments(tree, (&path, None), &labels, family)?;
    let spelt_out = fit.joints.iter().all(|&at| belongs(path[at])) && fit.cost < 0.0;
    spelt_out.then(|| (Limb::on_path(tree, place, top, (&path, &labels), &fit.joints), fit.cost))
}
