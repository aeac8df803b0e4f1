//! Bodies that stand on nothing: fish, snakes, bats and ghosts. Y is taken to be up.

use flexor::{Bone, Vec3};

use super::choose::{best, mean, snapped};
use super::found_body::{FoundBody, FoundChain};
use super::labels::{LimbFamily, NamedPart};
use super::skin::Bounds;
use super::tree::BoneTree;

/// A body lies level if it is this many times as long as it is high.
const LEVEL: f32 = 1.3;
/// With no limbs and no names, a body has at least this many bones. Fewer are a prop.
const FEWEST_BONES: usize = 4;
/// A body that lies within so many degrees of a scene axis faces along it, since it may be curved.
const NEAR_AXIS: f32 = 15.0;

/// The bones along the middle of the body.
fn trunk_bones(tree: &BoneTree, body: &FoundBody) -> Vec<Bone> {
    let is_trunk = |&bone: &Bone| {
        let node = &tree[bone];
        let is_bone = if tree.has_weights {
            tree.skin.shape(bone).is_some()
                || (node.is_skin_joint && node.weight > 0.005 * node.branch_weight)
        } else {
            tree.may_deform(bone)
                && !node.is_marker
                && !node.holds_mesh
                && node.position != Vec3::ZERO
        };
        is_bone
            && !body.is_in_limb(tree, bone)
            && !tree.is_lateral(bone)
            && body.named_part(tree, bone) != NamedPart::Extra
            && !matches!(node.label.family, Some(LimbFamily::Arm | LimbFamily::Leg))
    };
    tree.bones().filter(is_trunk).collect()
}

/// The box round the joints of these bones and their ends.
fn bounds_of(tree: &BoneTree, bones: &[Bone]) -> Option<Bounds> {
    let ends =
        bones.iter().flat_map(|&bone| tree.children(bone)).filter(|&&end| tree[end].is_marker);
    Bounds::round(bones.iter().chain(ends).map(|&node| tree[node].position))
}

/// The trunk's length along the ground, if it lies level.
pub(super) fn level_length(tree: &BoneTree, body: &FoundBody) -> Option<f32> {
    let bounds = bounds_of(tree, &trunk_bones(tree, body))?;
    let size = bounds.high - bounds.low;
    Some(size.with_y(0.0).length()).filter(|&length| length > LEVEL * size.y)
}

fn named(tree: &BoneTree, bones: &[Bone], part: NamedPart) -> Vec<Bone> {
    let is_named = |&bone: &Bone| {
        let label = tree[bone].label;
        label.part == part && label.side.is_none() && !label.is_marker
    };
    tree.topmost(&bones.iter().copied().filter(is_named).collect::<Vec<_>>())
}

/// Decides which way a body with no limbs faces: toward its named head, or away from its named tail,
/// or else toward its thicker end.
pub(super) fn orient(body: &mut FoundBody, tree: &BoneTree) {
    let bones = trunk_bones(tree, body);
    let Some(bounds) = bounds_of(tree, &bones).filter(|_| level_length(tree, body).is_some())
    else {
        return;
    };
    let size = bounds.high - bounds.low;
    let is_along_x = tree.mirror.map_or(size.x > size.z, |plane| plane.normal == Vec3::Z);
    let axis = if is_along_x { Vec3::X } else { Vec3::Z };
    // A body that is turned in the scene has no mirror plane, and lies along the line of its two ends.
    let end =
        |sign: f32| best(bones.iter().map(|&bone| tree[bone].position), |at| sign * at.dot(axis));
    let line = end(1.0).zip(end(-1.0)).map_or(axis, |(one, other)| one - other).with_y(0.0);
    let along = match tree.mirror {
        Some(_) => axis,
        None => snapped(line.normalize_or(axis), NEAR_AXIS),
    };
    let ahead = |point: Vec3| (point - bounds.centre()).dot(along) / size.dot(along.abs());
    let place_of = |part: NamedPart| {
        let named = bones.iter().filter(|&&bone| tree[bone].label.part == part);
        mean(named.map(|&bone| tree[bone].position)).map_or(0.0, ahead)
    };
    // Each bone's skin counts by the area of its section.
    let section = |&bone: &Bone| {
        let bounds = tree.skin.shape(bone)?.bounds;
        let across = (bounds.high - bounds.low).reject_from_normalized(along);
        Some((across.length_squared(), ahead(bounds.centre())))
    };
    let sections: Vec<(f32, f32)> = bones.iter().filter_map(section).collect();
    let area: f32 = sections.iter().map(|(area, _)| area).sum();
    let middle = sections.iter().map(|(_, place)| place).sum::<f32>() / sections.len() as f32;
    let thick_end = sections.iter().map(|(own, place)| own / area * (place - middle)).sum::<f32>();
    let evidence = 4.0 * (place_of(NamedPart::Head) - place_of(NamedPart::Tail)) + thick_end + 0.02;
    body.forward = snapped(if evidence < 0.0 { -along } else { along }, 1.0);
}

/// The named head, or else the foremost of a level body's bones, or the topmost above a pair of limbs.
pub(super) fn find_head(tree: &BoneTree, body: &FoundBody) -> Option<Bone> {
    let bones = trunk_bones(tree, body);
    if let Some(&head) = named(tree, &bones, NamedPart::Head).first() {
        return Some(head);
    }
    let is_level = level_length(tree, body).is_some();
    if body.limbs.is_empty() && (!is_level || bones.len() < FEWEST_BONES) {
        return None;
    }
    let onward = if is_level { body.forward } else { body.up };
    let centre = |bone: Bone| {
        tree.skin.shape(bone).map_or(tree[bone].position, |shape| shape.bounds.centre())
    };
    let mut head = best(bones.iter().copied(), |&bone| centre(bone).dot(onward))?;
    // The foremost may be a jaw or a snout, which is light and hangs from the head.
    while let Some(parent) = tree.parent(head).filter(|parent| bones.contains(parent))
        && tree[parent].weight > tree[head].weight
        && !body.is_above_limb(tree, parent)
        && tree[parent].reach < 0.5 * level_length(tree, body).unwrap_or(f32::INFINITY)
    {
        head = parent;
    }
    let is_named_otherwise =
        matches!(tree[head].label.part, NamedPart::Tail | NamedPart::Hips | NamedPart::Root);
    let is_whole_trunk = body.is_above_limb(tree, head)
        && bones.iter().all(|&bone| bone == head || tree[bone].label.part == NamedPart::Tail);
    (bones.len() > 1 && !is_named_otherwise && !is_whole_trunk).then_some(head)
}

/// The topmost bone of the trunk, unless that is the head.
pub(super) fn find_hips(tree: &BoneTree, body: &FoundBody, head: Option<Bone>) -> Option<Bone> {
    let bones = trunk_bones(tree, body);
    let is_creature = head.is_some() || !body.limbs.is_empty();
    let tops = tree.topmost(&bones);
    let fork = tree.common_ancestor(&tops).filter(|&fork| tree[fork].position != Vec3::ZERO);
    let top = fork.or(tops.first().copied()).filter(|&top| Some(top) != head && is_creature)?;
    let is_tail = tree[top].label.part == NamedPart::Tail;
    Some(named(tree, &bones, NamedPart::Hips).first().copied().unwrap_or(top)).filter(|_| !is_tail)
}

/// A branch that is named as a tail, or else the longest that leads away from the head.
pub(super) fn find_tail(
    tree: &BoneTree,
    body: &FoundBody,
    hips: Option<Bone>,
    head: Option<Bone>,
) -> Option<FoundChain> {
    let onward = if level_length(tree, body).is_some() { body.forward } else { body.up };
    let is_taken = |bone: Bone| hips.iter().chain(&head).any(|&own| tree.is_within(own, bone));
    let mut bones = trunk_bones(tree, body);
    bones.retain(|&bone| !is_taken(bone));

    // The way on is down the longest branch that is in no limb.
    let next = |&bone: &Bone| {
        let children = tree.children(bone).iter().copied();
        let free =
            children.filter(|&child| !body.is_in_limb(tree, child) && !tree.is_attachment(child));
        best(free, |&child| tree.extent(child))
    };
    let path_from = |top: Bone| std::iter::successors(Some(top), next).collect::<Vec<_>>();
    let trail = |path: &Vec<Bone>| {
        (tree[path[0]].position - tree[path[path.len() - 1]].position).dot(onward)
    };
    let paths = tree.topmost(&bones).into_iter().map(path_from);
    let is_named = |&bone: &Bone| tree[bone].label.part == NamedPart::Tail;
    let is_creature = head.is_some() || !body.limbs.is_empty();
    let trails = |path: &Vec<Bone>| is_creature && trail(path) > 0.5 * tree.length(path);
    let tails = paths.filter(|path| path.iter().any(is_named) || trails(path));
    let mut path =
        best(tails, |path| tree.length(path) * (1.0 + f32::from(path.iter().any(is_named))))?;
    // A neck or a belly may lead to the bones that are named as a tail.
    let lead_in = path.iter().position(is_named).filter(|&first| 2 * first < path.len());
    path.drain(..lead_in.unwrap_or(0));
    Some(FoundChain::of_tail(tree, &path))
}
