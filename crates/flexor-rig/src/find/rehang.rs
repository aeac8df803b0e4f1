//! The hierarchy as the body has it, from the skin.
//!
//! An exported rig hangs its bones from controls, or from the root, and relies on constraints that the
//! export has lost. Each such bone is hung again from the one that it really goes with.

use std::collections::BTreeMap;

use flexor::sort::CompactSort;
use flexor::{Bone, Vec3};

use super::choose::best;
use super::labels::NamedPart;
use super::skin::{Bounds, SkinShape};
use super::symmetry::cells_round;
use super::tree::BoneTree;

// Distances are fractions of the diagonal of the box round the whole skin.
/// Two joints this near are in one place.
const SAME_PLACE: f32 = 0.002;
/// What it counts against two skins that they are separate surfaces.
const SEAM: f32 = 0.015;
/// A bone whose misfit with its own parent is under this stays there.
const NEAR_ENOUGH: f32 = 0.05;
/// No bone is hung from one with which its misfit is over this.
const TOO_FAR: f32 = 0.15;

/// A node holds the body, and is no root, if it is above this share of the skin's height.
const OFF_THE_GROUND: f32 = 0.15;
/// A bone continues another if it starts this near that one's far end, as a share of that one's length.
const AT_FAR_END: f32 = 0.45;
/// A bone moves to a new parent only if that leaves less than this share of its misfit.
const CLEARLY_BETTER: f32 = 0.35;
/// These bound the work on a file with thousands of loose bones.
const MOST_LOOSE_BONES: usize = 400;
const MOST_NEIGHBOURS: usize = 12;

/// Changes the tree's hierarchy. The tree is in the rest pose.
pub(super) fn rehang(tree: &mut BoneTree) {
    let Some(bounds) = tree.skin.bounds_of(&tree.bones().collect::<Vec<_>>()) else { return };
    tree.find_mirror();
    for find_moves in [from_controls, to_neighbours] {
        let moves = find_moves(&SkinnedBody::new(tree, bounds));
        tree.hang_from(&moves);
    }
}

/// A tree, with what both searches need to know of its skin.
struct SkinnedBody<'a> {
    tree: &'a BoneTree,
    /// Round the whole skin, and its diagonal.
    bounds: Bounds,
    size: f32,
    /// By node: how many bones with a skin it and its branch have.
    skinned_within: Vec<usize>,
    /// By node: its nearest ancestor that has a skin.
    skinned_above: Vec<Option<Bone>>,
}

impl<'a> SkinnedBody<'a> {
    fn new(tree: &'a BoneTree, bounds: Bounds) -> Self {
        let size = bounds.diagonal();
        let count = tree.nodes.len();
        let mut body = Self {
            tree,
            bounds,
            size,
            skinned_within: vec![0; count],
            skinned_above: vec![None; count],
        };
        for &bone in tree.hierarchy.order() {
            let Some(parent) = tree.parent(bone) else { continue };
            let own = body.shape(parent).map(|_| parent);
            body.skinned_above[bone.index()] = own.or(body.skinned_above[parent.index()]);
        }
        for &bone in tree.hierarchy.order().iter().rev() {
            body.skinned_within[bone.index()] += usize::from(body.shape(bone).is_some());
            if let Some(parent) = tree.parent(bone) {
                body.skinned_within[parent.index()] += body.skinned_within[bone.index()];
            }
        }
        body
    }

    /// A root's few weights are strays, which say nothing of where it is in the body.
    fn shape(&self, bone: Bone) -> Option<&'a SkinShape> {
        let node = &self.tree[bone];
        let is_stray = node.label.part == NamedPart::Root
            && (node.weight < 0.02 * node.branch_weight || node.levels == 1);
        self.tree.skin.shape(bone).filter(|_| node.is_member && !is_stray)
    }

    fn are_on_opposite_sides(&self, one: Bone, other: Bone) -> bool {
        let sides = self.tree[one].label.side.zip(self.tree[other].label.side);
        sides.is_some_and(|(one, other)| one != other)
    }

    /// In a symmetric pose, what lies to one side carries only what lies to that side.
    fn may_carry(&self, parent: Bone, bone: Bone) -> bool {
        let tree = self.tree;
        let is_across = tree.mirror.filter(|_| tree.is_lateral(parent)).is_some_and(|plane| {
            let centre = |bone: Bone| self.shape(bone).map(|shape| shape.bounds.centre());
            let side = centre(parent).map(|centre| plane.is_in_front(centre));
            let is_on_side =
                |point: Vec3| !plane.is_central(point) && Some(plane.is_in_front(point)) == side;
            !centre(bone).into_iter().chain([tree[bone].position]).any(is_on_side)
        });
        let [own, other] = [bone, parent].map(|bone| &tree[bone]);
        let is_trunk_on_limb = own.label.side.is_none()
            && other.label.side.is_some()
            && own.branch_weight > other.branch_weight;
        // Of two branches that start in one place, such as a spine and a tail, the larger is on top.
        let [own_bones, other_bones] = [bone, parent].map(|bone| self.skinned_within[bone.index()]);
        let is_on_smaller_branch = tree.distance(bone, parent) < SAME_PLACE * self.size
            && tree.parent(bone) == tree.parent(parent)
            && (2..own_bones).contains(&other_bones)
            && other.label.part != NamedPart::Hips;
        !is_across
            && !is_on_smaller_branch
            && !is_trunk_on_limb
            && !self.are_on_opposite_sides(bone, parent)
            && !self.precedes(bone, parent)
    }

    /// Whether names put two bones in one limb, with the first nearer to the body. Of two that are named
    /// as one part, as `thigh` and `thigh.001` are, the file has that one first.
    fn precedes(&self, first: Bone, second: Bone) -> bool {
        use NamedPart::{End, Girdle, Lower, Toe, Upper};
        let [one, other] = [first, second].map(|bone| self.tree[bone].label);
        let rank = |part| [Girdle, Upper, Lower, End, Toe].iter().position(|&own| own == part);
        let is_one_limb = one.twin.is_some()
            && (one.side, one.family, one.frontness) == (other.side, other.family, other.frontness);
        let ranks = rank(one.part).zip(rank(other.part));
        is_one_limb && ranks.is_some_and(|(own, others)| (own, first) < (others, second))
    }

    /// A node at the scene's origin is a root, even in a fish that lies round it.
    fn is_inside(&self, node: Bone) -> bool {
        let Bounds { low, high } = self.bounds;
        let position = self.tree[node].position;
        position.y > low.y + OFF_THE_GROUND * (high.y - low.y)
            && position.length() > SAME_PLACE * self.size
    }

    /// Whether `bone` starts where `last` ends, with nothing else that does, and on the same side.
    fn continues(&self, bone: Bone, last: Bone) -> bool {
        let tree = self.tree;
        let joint = tree[last].position;
        let is_in_place = |above: &Bone| tree.distance(*above, last) < SAME_PLACE * self.size;
        let own_control = tree.parent(last).filter(is_in_place);
        let has_own_control = tree.parent(bone).is_some_and(|parent| {
            tree.distance(parent, bone) < SAME_PLACE * self.size
                && self.skinned_within[parent.index()] > self.skinned_within[bone.index()]
        });
        let marker = tree.children(last).iter().find(|&&child| tree[child].is_marker);
        let far_end = self.shape(last).and_then(|shape| shape.far_end(joint));
        let is_at =
            |end: Vec3| tree[bone].position.distance(end) < AT_FAR_END * joint.distance(end);
        self.skinned_within[last.index()] == 1
            && tree[bone].label.side == tree[last].label.side
            && tree[bone].label.part != NamedPart::Extra
            && !has_own_control
            && !own_control.is_some_and(|control| tree.is_below(bone, control))
            && far_end.into_iter().chain(marker.map(|&marker| tree[marker].position)).any(is_at)
    }

    /// How badly `bone` would hang from `parent`: how far its joint is from that one's skin, plus the
    /// gap between their skins.
    fn misfit(&self, bone: Bone, parent: Bone) -> f32 {
        let Some((own, other)) = self.shape(bone).zip(self.shape(parent)) else {
            return f32::INFINITY;
        };
        let is_joined = self.tree.skin.are_joined(bone, parent);
        let gap = if is_joined { 0.0 } else { own.gap_to(other) / self.size + SEAM };
        other.distance_to(self.tree[bone].position) / self.size + gap
    }
}

/// A control in the same place as a bone with a skin stands for that bone. So what hangs from the
/// control is hung from the bone.
fn from_controls(body: &SkinnedBody<'_>) -> Vec<[Bone; 2]> {
    let tree = body.tree;
    let tolerance = SAME_PLACE * body.size;
    let cell = |bone: Bone| (tree[bone].position / tolerance).round().to_array().map(|x| x as i32);
    let mut by_cell = BTreeMap::<[i32; 3], Vec<Bone>>::new();
    let is_skinned_joint = |&bone: &Bone| tree[bone].is_skin_joint && body.shape(bone).is_some();
    for bone in tree.bones().filter(is_skinned_joint) {
        let bones = by_cell.entry(cell(bone)).or_default();
        if bones.len() < MOST_NEIGHBOURS {
            bones.push(bone);
        }
    }

    let mut moves = Vec::new();
    let mut moved_out = vec![0; tree.nodes.len()];
    for &control in tree.hierarchy.order().iter().rev() {
        let children = tree.children(control);
        let still_has_skin =
            |child: &&Bone| body.skinned_within[child.index()] > moved_out[child.index()];
        let carried: Vec<Bone> = children.iter().filter(still_has_skin).copied().collect();
        moved_out[control.index()] = children.iter().map(|child| moved_out[child.index()]).sum();
        if carried.is_empty() || tree[control].weight > 0.0 || body.shape(control).is_some() {
            continue;
        }
        let above = body.skinned_above[control.index()];
        let is_double = |&&bone: &&Bone| {
            let is_sibling = tree.parent(bone) == tree.parent(control)
                || (above.is_some() && body.skinned_above[bone.index()] == above);
            tree.distance(bone, control) < tolerance
                && !tree.is_below(control, bone)
                && !is_sibling
                && !body.are_on_opposite_sides(bone, control)
        };
        let cells = cells_round(cell(control));
        let near: Vec<&Bone> = cells.filter_map(|cell| by_cell.get(&cell)).flatten().collect();
        let moves_own_bone = near
            .iter()
            .any(|&&bone| tree.is_below(bone, control) && tree.distance(bone, control) < tolerance);
        let doubles = near.into_iter().filter(is_double).filter(|_| !moves_own_bone);
        if let Some(&double) = best(doubles, |&&bone| tree[bone].branch_weight) {
            moves.extend(carried.into_iter().map(|child| [child, double]));
            moved_out[control.index()] = body.skinned_within[control.index()];
        }
    }
    moves
}

/// A bone that is far from the skin of its own parent, or has no such parent, is hung from the bone
/// whose skin it continues. The best fits come first, so the trunk is what remains on top.
fn to_neighbours(body: &SkinnedBody<'_>) -> Vec<[Bone; 2]> {
    let tree = body.tree;
    let skinned: Vec<Bone> = tree.bones().filter(|&bone| body.shape(bone).is_some()).collect();
    let loose = skinned.iter().filter_map(|&bone| LooseBone::new(body, bone));
    let mut moves: Vec<(f32, [Bone; 2])> = Vec::new();
    for loose in loose.take(MOST_LOOSE_BONES) {
        // Of two pieces that fit each other alike, the smaller hangs from the larger.
        let share = body.skinned_within[loose.bone.index()] as f32 / skinned.len() as f32;
        for (misfit, parent) in loose.neighbours(body, &skinned) {
            if misfit < TOO_FAR.min(CLEARLY_BETTER * loose.misfit) {
                moves.push((misfit + NEAR_ENOUGH * share, [loose.bone, parent]));
            }
        }
    }
    moves.order_by(|a, b| a.0.total_cmp(&b.0));
    moves.into_iter().map(|(_, pair)| pair).collect()
}

/// A bone with a skin that starts a branch, and does not fit where it hangs.
struct LooseBone {
    bone: Bone,
    /// It hangs from something inside the body. The rigger may well have meant that, so it moves only
    /// to a bone that it plainly continues.
    is_held: bool,
    /// With its nearest ancestor that has a skin. It is infinite if there is none.
    misfit: f32,
}

impl LooseBone {
    fn new(body: &SkinnedBody<'_>, bone: Bone) -> Option<Self> {
        let tree = body.tree;
        let own = body.skinned_within[bone.index()];
        let fork =
            tree.hierarchy.ancestors(bone).find(|&above| body.skinned_within[above.index()] > own);
        let above = body.skinned_above[bone.index()];
        let continues_chain =
            above.is_some_and(|above| body.skinned_within[above.index()] == own + 1);
        // A bone of a limb may leave all its skin to twist bones, the first of which is in its place.
        let is_on_twisted_bone = tree.parent(bone).is_some_and(|parent| {
            let is_in_place = |&twist: &Bone| {
                tree[twist].label.part == NamedPart::Twist
                    && body.shape(twist).is_some()
                    && tree.distance(twist, parent) < SAME_PLACE * body.size
            };
            tree[bone].label.part != NamedPart::Twist
                && tree.children(parent).iter().any(is_in_place)
        });
        let is_joined = above.is_some_and(|above| tree.skin.are_joined(bone, above));
        if continues_chain || is_on_twisted_bone || is_joined {
            return None;
        }
        let misfit = above.map_or(f32::INFINITY, |above| body.misfit(bone, above));
        let is_held = above.is_some() || fork.is_some_and(|fork| body.is_inside(fork));
        (misfit > NEAR_ENOUGH).then_some(Self { bone, is_held, misfit })
    }

    /// The bones that it could hang from, each with its misfit, the best first.
    fn neighbours(&self, body: &SkinnedBody<'_>, skinned: &[Bone]) -> Vec<(f32, Bone)> {
        let tree = body.tree;
        let node = &tree[self.bone];
        let mut neighbours: Vec<(f32, Bone)> = Vec::new();
        for &other in skinned {
            let distance =
                body.shape(other).map_or(f32::NAN, |shape| shape.distance_to(node.position));
            let may_be_parent = distance < TOO_FAR * body.size
                && !tree.is_within(other, self.bone)
                && body.may_carry(other, self.bone)
                && (!self.is_held || body.continues(self.bone, other));
            if may_be_parent {
                let is_joined = tree.skin.are_joined(self.bone, other);
                neighbours
                    .push((if is_joined { 0.0 } else { distance + f32::MIN_POSITIVE }, other));
            }
        }
        if neighbours.len() > MOST_NEIGHBOURS {
            neighbours.select_nth_unstable_by(MOST_NEIGHBOURS, |a, b| {
                a.0.total_cmp(&b.0).then(a.1.cmp(&b.1))
            });
            neighbours.truncate(MOST_NEIGHBOURS);
        }
        let earlier = neighbours.iter().map(|(_, other)| *other);
        let earlier: Vec<Bone> = earlier.filter(|&other| body.precedes(other, self.bone)).collect();
        let is_skipped = |other: Bone| earlier.iter().any(|&next| body.precedes(other, next));
        for (misfit, other) in &mut neighbours {
            let is_out_of_turn =
                !earlier.is_empty() && (!earlier.contains(other) || is_skipped(*other));
            // The middle of the body does not hang from one side of it.
            let from_centre = |bone: Bone| {
                body.shape(bone)
                    .map_or(0.0, |shape| shape.bounds.centre().distance(body.bounds.centre()))
            };
            let is_outward = node.label.side.is_some()
                && tree[*other].label.side.is_some()
                && from_centre(*other) > from_centre(self.bone)
                && !body.continues(self.bone, *other)
                && body.continues(*other, self.bone);
            let is_backward =
                is_outward || (node.label.side.is_none() && tree[*other].label.twin.is_some());
            // Of skins that all hold the joint, the nearest bone's is the likeliest.
            let apart = tree.distance(self.bone, *other) / body.size;
            *misfit = body.misfit(self.bone, *other)
                + 0.03 * apart
                + NEAR_ENOUGH * f32::from(is_backward || is_out_of_turn);
        }
        neighbours.order_by(|a, b| a.0.total_cmp(&b.0));
        neighbours
    }
}
