//! The character's nodes in one pose, with what is known of each: its name, its skin and its branch.

use std::ops::Index;

use flexor::sort::CompactSort;
use flexor::{Bone, ModelPose, Skeleton, Vec3};

use super::labels::{BoneLabel, NamedPart, label_bones};
use crate::Character;

/// With fewer nodes than this that move vertices, one that moves none may still be part of the body.
const FEWEST_WEIGHTED_NODES: usize = 8;
/// The length of a node that looks like no part of the body counts for this much.
const DOUBTFUL_DISCOUNT: f32 = 0.4;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct BoneNode {
    pub label: BoneLabel,
    /// In the scene.
    pub position: Vec3,
    /// A skin lists it.
    pub is_skin_joint: bool,
    pub holds_mesh: bool,
    /// How many vertices it moves by itself: the sum of its skin weights.
    pub weight: f32,
    /// The same, with everything below it.
    pub branch_weight: f32,
    /// It is a leaf that only marks where its parent ends.
    pub is_marker: bool,
    /// Its distance from its parent, discounted if it looks like no part of the body.
    pub step: f32,
    /// The greatest sum of steps from it to a leaf.
    pub reach: f32,
    /// The most nodes from it down to a leaf, itself included.
    pub levels: usize,
}

#[derive(Clone, Debug)]
pub(super) struct BoneTree {
    /// The hierarchy as the body has it, which puts a loose foot below its shin.
    pub hierarchy: Skeleton,
    pub nodes: Vec<BoneNode>,
    /// Enough nodes move vertices for it to mean something when one does not.
    pub has_weights: bool,
    /// About the length of a limb. Tolerances are fractions of it.
    pub limb_length: f32,
}

impl Index<Bone> for BoneTree {
    type Output = BoneNode;

    fn index(&self, bone: Bone) -> &BoneNode {
        &self.nodes[bone.index()]
    }
}

/// The item that scores highest: the first, of equals. A score of NaN rules an item out.
pub(super) fn best<T>(items: impl IntoIterator<Item = T>, score: impl Fn(&T) -> f32) -> Option<T> {
    let mut leader: Option<(f32, T)> = None;
    for item in items {
        let own = score(&item);
        if !own.is_nan() && leader.as_ref().is_none_or(|(top, _)| own.total_cmp(top).is_gt()) {
            leader = Some((own, item));
        }
    }
    leader.map(|(_, item)| item)
}

pub(super) fn mean(points: impl IntoIterator<Item = Vec3>) -> Option<Vec3> {
    let mut sum = Vec3::ZERO;
    let mut count = 0.0;
    for point in points {
        sum += point;
        count += 1.0;
    }
    (count > 0.0).then(|| sum / count)
}

/// The nearest scene axis if that is within so many degrees, else the unit direction itself.
pub(super) fn snapped(direction: Vec3, degrees: f32) -> Vec3 {
    let axes = [Vec3::Y, Vec3::Z, Vec3::X, Vec3::NEG_Y, Vec3::NEG_Z, Vec3::NEG_X];
    let nearest = best(axes, |axis| axis.dot(direction));
    nearest.filter(|axis| axis.dot(direction) >= degrees.to_radians().cos()).unwrap_or(direction)
}

/// Whether a unit direction is exactly along a scene axis.
pub(super) fn is_scene_axis(direction: Vec3) -> bool {
    direction.abs().max_element() == 1.0
}

impl BoneTree {
    /// Everything that does not depend on a pose.
    pub(super) fn new(character: &Character) -> Self {
        let hierarchy = character.skeleton.clone();
        let labels = label_bones(&hierarchy).into_iter();
        let mut nodes: Vec<_> =
            labels.map(|label| BoneNode { label, ..BoneNode::default() }).collect();
        add_weights(character, &mut nodes);
        let weighted = nodes.iter().filter(|node| node.weight > 0.0).count();
        let has_weights = weighted >= FEWEST_WEIGHTED_NODES;
        let mut tree = Self { hierarchy, nodes, has_weights, limb_length: 0.0 };
        tree.find_markers(character);
        tree
    }

    /// A leaf is a marker if it moves no skin. With no skin to go by, it is one if its name says so,
    /// or if the clips rotate its parent and leave the leaves alone.
    fn find_markers(&mut self, character: &Character) {
        let mut is_animated = vec![false; self.nodes.len()];
        for track in character.clips.iter().flat_map(|clip| clip.tracks()) {
            if let Some(is_animated) = is_animated.get_mut(track.bone.index()) {
                *is_animated |= track.rotation.is_some();
            }
        }
        let is_leaf = |&bone: &Bone| self.children(bone).is_empty() && self.parent(bone).is_some();
        let leaves: Vec<Bone> = self.bones().filter(is_leaf).collect();
        let animates_leaves = leaves.iter().filter(|leaf| is_animated[leaf.index()]).count() > 1;
        for leaf in leaves {
            let Some(parent) = self.parent(leaf) else { continue };
            let node = self[leaf];
            self.nodes[leaf.index()].is_marker = if self.has_weights {
                // Automatic weights leak a little onto a bone that is named as a marker.
                let allowed_share = if node.label.is_marker { 0.1 } else { 0.0 };
                !node.holds_mesh && node.weight <= self[parent].weight * allowed_share
            } else {
                node.label.is_marker || (is_animated[parent.index()] && !animates_leaves)
            };
        }
    }

    pub(super) fn posed(&self, model: &ModelPose) -> Self {
        let mut tree = self.clone();
        for (node, matrix) in tree.nodes.iter_mut().zip(model.matrices()) {
            let position = Vec3::from(matrix.translation);
            node.position =
                if position.length_squared().is_finite() { position } else { Vec3::ZERO };
        }
        tree.measure();
        tree
    }

    /// Works out what follows from the positions and the hierarchy.
    pub(super) fn measure(&mut self) {
        for &bone in self.hierarchy.order().iter().rev() {
            let mut node = self[bone];
            let children = || self.children(bone).iter().map(|&child| &self[child]);
            node.branch_weight =
                node.weight + children().map(|child| child.branch_weight).sum::<f32>();
            node.reach = children().map(|child| child.step + child.reach).fold(0.0, f32::max);
            node.levels = 1 + children().map(|child| child.levels).max().unwrap_or(0);
            let is_doubtful = (self.has_weights && node.branch_weight == 0.0)
                || (!self.has_weights && node.label.is_control)
                || (node.holds_mesh && !node.is_skin_joint && node.levels == 1)
                || node.label.part == NamedPart::Extra;
            node.step = self.offset(bone) * if is_doubtful { DOUBTFUL_DISCOUNT } else { 1.0 };
            self.nodes[bone.index()] = node;
        }
        // The longest branch at a fork may be a whole figure; the second longest is a limb.
        let forks = self.sibling_sets().into_iter();
        self.limb_length = forks.map(|siblings| self.second_reach(&siblings)).fold(0.0, f32::max);
    }

    fn second_reach(&self, siblings: &[Bone]) -> f32 {
        let mut longest = 0.0_f32;
        let mut second = 0.0_f32;
        for &bone in siblings {
            second = second.max(longest.min(self[bone].reach));
            longest = longest.max(self[bone].reach);
        }
        second
    }

    pub(super) fn bones(&self) -> impl Iterator<Item = Bone> + use<> {
        self.hierarchy.bones()
    }

    pub(super) fn parent(&self, bone: Bone) -> Option<Bone> {
        self.hierarchy.parent(bone)
    }

    pub(super) fn children(&self, bone: Bone) -> &[Bone] {
        self.hierarchy.children(bone)
    }

    pub(super) fn is_below(&self, bone: Bone, above: Bone) -> bool {
        self.hierarchy.is_below(bone, above)
    }

    /// Whether `bone` is `above` or hangs from it.
    pub(super) fn is_within(&self, bone: Bone, above: Bone) -> bool {
        bone == above || self.is_below(bone, above)
    }

    /// The nodes that have no parent.
    pub(super) fn roots(&self) -> Vec<Bone> {
        self.bones().filter(|&bone| self.parent(bone).is_none()).collect()
    }

    /// The children of each node that has several, and the roots if there are several.
    pub(super) fn sibling_sets(&self) -> Vec<Vec<Bone>> {
        let sets = self.bones().map(|bone| self.children(bone).to_vec());
        sets.chain([self.roots()]).filter(|set| set.len() > 1).collect()
    }

    pub(super) fn distance(&self, one: Bone, other: Bone) -> f32 {
        self[one].position.distance(self[other].position)
    }

    /// The distance from its parent.
    pub(super) fn offset(&self, bone: Bone) -> f32 {
        self.parent(bone).map_or(0.0, |parent| self.distance(bone, parent))
    }

    /// How far its branch goes from its parent.
    pub(super) fn extent(&self, bone: Bone) -> f32 {
        self[bone].step + self[bone].reach
    }

    pub(super) fn length(&self, path: &[Bone]) -> f32 {
        path.windows(2).map(|pair| self.distance(pair[0], pair[1])).sum()
    }

    /// Whether it may move part of the body, as far as is known.
    pub(super) fn may_deform(&self, bone: Bone) -> bool {
        let node = &self[bone];
        if self.has_weights { node.branch_weight > 0.0 } else { !node.label.is_control }
    }

    /// Whether it is a rigid mesh that hangs from a bone, and no bone itself.
    pub(super) fn is_attachment(&self, bone: Bone) -> bool {
        let node = &self[bone];
        let hangs_from_bone = self.parent(bone).is_some_and(|parent| !self[parent].holds_mesh);
        node.holds_mesh && !node.is_skin_joint && node.levels == 1 && hangs_from_bone
    }

    /// The lowest node that has all of these within it.
    pub(super) fn common_ancestor(&self, bones: &[Bone]) -> Option<Bone> {
        let mut upward = std::iter::successors(bones.first().copied(), |&bone| self.parent(bone));
        upward.find(|&above| bones.iter().all(|&bone| self.is_within(bone, above)))
    }

    pub(super) fn path_from_root(&self, bone: Bone) -> Vec<Bone> {
        let mut path: Vec<_> =
            std::iter::once(bone).chain(self.hierarchy.ancestors(bone)).collect();
        path.reverse();
        path
    }

    /// Those of the bones that hang from none of the others, the largest branch first.
    pub(super) fn topmost(&self, bones: &[Bone]) -> Vec<Bone> {
        let mut is_listed = vec![false; self.nodes.len()];
        for bone in bones {
            is_listed[bone.index()] = true;
        }
        let mut tops: Vec<Bone> = Vec::new();
        for &bone in self.hierarchy.order() {
            if is_listed[bone.index()] && !tops.last().is_some_and(|&top| self.is_within(bone, top))
            {
                tops.push(bone);
            }
        }
        tops.order_by_key(|&top| std::cmp::Reverse(self.hierarchy.subtree(top).len()));
        tops
    }

    /// The child that starts its longest branch.
    pub(super) fn main_child(&self, bone: Bone) -> Option<Bone> {
        let children = self.children(bone).iter().copied();
        best(children.filter(|&child| !self.is_attachment(child)), |&child| self.extent(child))
    }

    /// From the bone down its longest branch.
    pub(super) fn main_path(&self, bone: Bone) -> Vec<Bone> {
        std::iter::successors(Some(bone), |&bone| self.main_child(bone)).collect()
    }

    /// An index for each distinct position along the path. Of several nodes in one position, the one
    /// that is most like a real bone is taken.
    pub(super) fn distinct_indices(&self, path: &[Bone]) -> Vec<usize> {
        use NamedPart::{End, Lower, Segment, Upper};
        let tolerance = 0.01 * self.length(path).min(2.0 * self.limb_length);
        let likeness = |index: usize| {
            let node = &self[path[index]];
            let is_named_joint = matches!(node.label.part, Upper | Segment | Lower | End)
                && node.label.twin.is_some();
            (!node.is_marker, node.is_skin_joint, is_named_joint, node.weight > 0.0)
        };
        let mut indices: Vec<usize> = Vec::new();
        for index in 0..path.len() {
            match indices.last_mut() {
                Some(last) if self.distance(path[*last], path[index]) <= tolerance => {
                    if likeness(index) > likeness(*last) {
                        *last = index;
                    }
                }
                _ => indices.push(index),
            }
        }
        indices
    }

    /// The nodes at the path's [`distinct_indices`](Self::distinct_indices).
    pub(super) fn distinct_nodes(&self, path: &[Bone]) -> Vec<Bone> {
        self.distinct_indices(path).into_iter().map(|index| path[index]).collect()
    }

    /// Whether several branches of like length spread from it, as fingers do.
    pub(super) fn fans_out(&self, bone: Bone) -> bool {
        let is_long = |&&child: &&Bone| {
            self[child].levels >= 2 && self.extent(child) >= 0.6 * self[bone].reach
        };
        self.children(bone).iter().filter(is_long).count() >= 2
    }
}

/// Gives each node the vertices that it moves: by skin weights, or all those of a rigid mesh.
fn add_weights(character: &Character, nodes: &mut [BoneNode]) {
    for joint in character.skins.iter().flat_map(|skin| skin.joints()) {
        if let Some(node) = nodes.get_mut(joint.index()) {
            node.is_skin_joint = true;
        }
    }
    for mesh in &character.meshes {
        let Some(holder) = nodes.get_mut(mesh.bone.index()) else { continue };
        holder.holds_mesh = true;
        let skin = mesh.skin.and_then(|skin| character.skins.get(skin));
        let Some((skin, influences)) = skin.zip(mesh.influences.as_ref()) else {
            holder.weight += mesh.positions.len() as f32;
            continue;
        };
        for (joints, weights) in influences.vertices() {
            for (&joint, weight) in joints.iter().zip(weights) {
                let bone = skin.joints().get(usize::from(joint));
                if let Some(node) = bone.and_then(|bone| nodes.get_mut(bone.index())) {
                    node.weight += weight;
                }
            }
        }
    }
}
