//! The bones along the middle: hips, spine, neck, head and tail.

use flexor::{Bone, Vec3};

use super::body::{Body, Limb};
use super::head::find_head;
use super::label::Part;
use super::named::mapped;
use super::tree::{Tree, best};
use crate::Character;

/// Bones in a row, and the node at which the last of them ends.
#[derive(Clone, Debug, Default)]
pub(super) struct Chain {
    pub bones: Vec<Bone>,
    pub tip: Option<Bone>,
}

impl Chain {
    /// A path to a leaf. A leaf that only marks the end becomes the tip.
    pub(super) fn to_leaf(tree: &Tree, path: &[Bone]) -> Self {
        let mut bones = tree.distinct(path);
        let tip = bones.pop_if(|last| tree[*last].tip);
        Self { bones, tip }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Trunk {
    pub hips: Option<Bone>,
    pub spine: Chain,
    pub neck: Chain,
    pub head: Option<Bone>,
    pub tail: Chain,
}

pub(super) fn find_trunk(character: &Character, tree: &Tree, body: &Body) -> Trunk {
    let given =
        |part: &str| mapped(character, None, part).filter(|&bone| !body.in_limb(tree, bone));
    let head = given("head").or_else(|| find_head(tree, body));
    let [legs, arms] =
        body.roles().map(|role| body.of(role).map(|limb| limb.top).collect::<Vec<_>>());
    let chest = tree.common(&arms).filter(|&chest| !body.in_limb(tree, chest));
    let line = head.or(chest).map(|last| tree.lineage(last)).unwrap_or_default();
    let hips = given("hips").or_else(|| find_hips(tree, body, &line, &legs));
    let head = head.filter(|&head| Some(head) != hips);
    let mut trunk = Trunk { hips, head, ..Trunk::default() };
    let Some(hips) = hips else { return trunk };

    let mut column: Vec<_> = line
        .into_iter()
        .filter(|&bone| tree.links.is_below(bone, hips) && Some(bone) != head)
        .collect();
    let skinned = column.iter().any(|&bone| tree[bone].joint);
    column.retain(|&bone| tree[bone].joint || !skinned);
    let named_neck = column.iter().position(|&bone| {
        Some(bone) == given("neck") || (body.named && tree[bone].label.part == Part::Neck)
    });
    let neck_start = named_neck.unwrap_or_else(|| neck_start(tree, body, &column, chest, head));
    let (spine, neck) = column.split_at(neck_start);
    let chain = |bones: &[Bone], onward: &[Bone]| {
        let bones = tree.distinct(bones);
        let clear = |&next: &Bone| {
            bones.last().is_some_and(|&last| tree.distance(last, next) > 0.01 * tree.scale)
        };
        let tip = onward.iter().copied().chain(head).find(clear);
        Chain { bones, tip }
    };
    trunk.spine = chain(spine, neck);
    trunk.neck = chain(neck, &[]);
    trunk.tail = find_tail(tree, body, &trunk, hips).unwrap_or_default();
    trunk
}

/// `line` runs from a root to the head, and `legs` are the tops of the legs' branches.
fn find_hips(tree: &Tree, body: &Body, line: &[Bone], legs: &[Bone]) -> Option<Bone> {
    let is_named = |bone: &Bone| body.named && tree[*bone].label.part == Part::Hips;
    let Some(crotch) = body.between(tree, body.roles()[0]) else {
        return line.iter().copied().find(is_named);
    };
    let away = |bone: Bone| tree[bone].at.distance(crotch);
    let leg_length = tree.length(&body.of(body.roles()[0]).next()?.joints);
    let fork = tree.common(&[legs, line.last().map_or(&[], std::slice::from_ref)].concat());
    let fork = fork.filter(|&fork| !body.in_limb(tree, fork));
    let on_ground = |bone: Bone| (crotch - tree[bone].at).dot(body.up) > 0.85 * leg_length;
    let nearest = best(line.iter().copied(), |&bone| -away(bone));
    let Some(fork) = fork.filter(|&fork| !on_ground(fork)) else {
        // The legs hang from the root, apart from the spine.
        let pelvis =
            tree.common(legs).filter(|&pelvis| !on_ground(pelvis) && !body.in_limb(tree, pelvis));
        return nearest.filter(|&bone| away(bone) < 0.5 * leg_length).or(pelvis).or(fork);
    };
    // 3ds Max hangs the thighs from the first bone of the spine.
    let is_hips = |parent: &Bone| {
        (is_named(parent) && tree[fork].label.part == Part::Spine)
            || away(*parent) < away(fork) - 0.02 * leg_length
    };
    let hips = tree.links.parent(fork).filter(|_| !is_named(&fork)).filter(is_hips).unwrap_or(fork);
    // Of two bones in one place the upper is the hips, if it is a bone at all and no mere root.
    let doubles = |above: &Bone| {
        let is_bone =
            if tree.weighed { tree[*above].joint } else { tree.links.parent(*above).is_some() };
        tree.distance(*above, hips) < 0.01 * leg_length
            && if is_named(&hips) {
                is_named(above)
            } else {
                is_bone && tree[*above].label.part != Part::Root
            }
    };
    Some(tree.links.parent(hips).filter(doubles).unwrap_or(hips))
}

/// The index in `column` of the neck's first bone, which is about level with the shoulders.
fn neck_start(
    tree: &Tree,
    body: &Body,
    column: &[Bone],
    chest: Option<Bone>,
    head: Option<Bone>,
) -> usize {
    let [hips, shoulders] = body.roles().map(|role| body.between(tree, role));
    let (Some(hips), Some(shoulders), Some(_)) = (hips, shoulders, head) else {
        return if head.is_some() { column.len().div_ceil(2) } else { column.len() };
    };
    let trunk = shoulders - hips;
    let progress = |at: usize| (tree[column[at]].at - hips).dot(trunk) / trunk.length_squared();
    let past_chest = column.iter().position(|&bone| Some(bone) == chest).map_or(0, |at| at + 1);
    if past_chest < column.len() {
        (past_chest..column.len()).find(|&at| progress(at) > 0.92).unwrap_or(column.len() - 1)
    } else {
        // The clavicles may hang from the neck itself.
        column.len() - usize::from(column.len() > 2 && progress(column.len() - 1) > 1.02)
    }
}

fn find_tail(tree: &Tree, body: &Body, trunk: &Trunk, hips: Bone) -> Option<Chain> {
    let crotch = body.between(tree, body.roles()[0]).unwrap_or(tree[hips].at);
    let holds = |bone: Bone, limb: &Limb| tree.within(limb.top, bone);
    let is_free = |bone: Bone| {
        !body.in_limb(tree, bone)
            && !body.limbs.iter().any(|limb| holds(bone, limb))
            && !trunk.head.is_some_and(|head| tree.within(bone, head) || tree.within(head, bone))
            && !tree.within(hips, bone)
    };
    let tops = tree
        .links
        .bones()
        .filter(|&bone| is_free(bone) && tree.carries(bone) && !tree.is_rider(bone));
    let is_named = |bone: Bone| body.named && tree[bone].label.part == Part::Tail;
    let starts = |bone: &Bone| {
        let parent = tree.links.parent(*bone);
        !parent.is_some_and(is_free) || (is_named(*bone) && !parent.is_some_and(is_named))
    };
    let leg_length =
        body.of(body.roles()[0]).next().map_or(tree.scale, |leg| tree.length(&leg.joints));
    let reach = leg_length * if body.is_quadruped() { 1.0 } else { 0.45 };
    let near = |bone: &Bone| {
        tree[*bone].at.distance(crotch) < if is_named(*bone) { tree.scale } else { reach }
    };
    let tops: Vec<_> = tops.filter(starts).filter(near).collect();
    if let Some(top) = best(tops.iter().filter(|&&top| is_named(top)), |&&top| tree[top].reach) {
        return Some(Chain::to_leaf(tree, &tree.main_path(*top)));
    }

    let strands =
        tops.iter().filter(|&&top| tree[top].height >= 2 && tree[top].reach > 0.08 * tree.scale);
    let paths: Vec<_> = strands.map(|&top| tree.main_path(top)).collect();
    // One strand among many around the waist belongs to a skirt.
    if !body.is_quadruped() && paths.len() > 2 {
        return None;
    }
    let left = body.up.cross(body.forward);
    let trails = |path: &&Vec<Bone>| {
        let [start, end]: [Vec3; 2] =
            [path[0], path[path.len() - 1]].map(|bone| tree[bone].at - crotch);
        let extra = body.named && tree[path[0]].label.part == Part::Extra;
        let behind = -end.dot(body.forward) / leg_length;
        !extra
            && start.dot(left).abs() < 0.04 * tree.scale
            && behind > if body.is_quadruped() { 0.05 } else { 0.25 }
    };
    let path = best(paths.iter().filter(trails), |path| tree.length(path))?;
    Some(Chain::to_leaf(tree, path))
}
