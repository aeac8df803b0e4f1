//! The character's nodes in one pose, with what is known of each.

use std::ops::Index;

use flexor::{Bone, ModelPose, Skeleton, Vec3};

use super::label::{Label, Part, labels};
use crate::Character;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Node {
    pub label: Label,
    /// Its place in the scene.
    pub at: Vec3,
    /// A skin lists it.
    pub joint: bool,
    /// It holds a mesh.
    pub mesh: bool,
    /// How many vertices it moves by itself.
    pub mass: f32,
    /// The same, with everything below it.
    pub mass_below: f32,
    /// It is a leaf that only marks where its parent ends.
    pub tip: bool,
    /// Its distance from its parent, discounted if it looks like no part of the body.
    pub step: f32,
    /// The greatest sum of steps from it to a leaf.
    pub reach: f32,
    /// The most nodes from it down to a leaf.
    pub height: usize,
}

#[derive(Clone, Debug)]
pub(super) struct Tree {
    /// The hierarchy as anatomy has it, which puts a loose foot below its shin.
    pub links: Skeleton,
    pub nodes: Vec<Node>,
    /// Enough nodes move vertices for it to mean something when one does not.
    pub weighed: bool,
    /// About the length of a limb. Tolerances are fractions of it.
    pub scale: f32,
}

impl Index<Bone> for Tree {
    type Output = Node;

    fn index(&self, bone: Bone) -> &Node {
        &self.nodes[bone.index()]
    }
}

/// The item that scores highest: the first, of equals.
pub(super) fn best<T>(items: impl IntoIterator<Item = T>, score: impl Fn(&T) -> f32) -> Option<T> {
    let scored = items.into_iter().map(|item| (score(&item), item)).filter(|item| !item.0.is_nan());
    scored.min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, item)| item)
}

pub(super) fn mean(points: impl IntoIterator<Item = Vec3>) -> Option<Vec3> {
    let (sum, count) =
        points.into_iter().fold((Vec3::ZERO, 0.0), |(sum, n), at| (sum + at, n + 1.0));
    (count > 0.0).then(|| sum / count)
}

impl Tree {
    /// Everything that does not depend on a pose.
    pub(super) fn new(character: &Character) -> Self {
        let links = character.skeleton.clone();
        let mut nodes: Vec<_> =
            labels(&links).into_iter().map(|label| Node { label, ..Node::default() }).collect();
        weigh(character, &mut nodes);
        let weighed = nodes.iter().filter(|node| node.mass > 0.0).count() >= 8;
        let mut turned = vec![false; nodes.len()];
        for track in character.clips.iter().flat_map(|clip| clip.tracks()) {
            if let Some(turned) = turned.get_mut(track.bone.index()) {
                *turned |= track.rotation.is_some();
            }
        }
        let leaves = links.bones().filter(|&bone| links.children(bone).is_empty());
        let leaves: Vec<_> = leaves.filter_map(|leaf| Some((leaf, links.parent(leaf)?))).collect();
        let leaves_turn = leaves.iter().filter(|leaf| turned[leaf.0.index()]).count() > 1;
        for (leaf, parent) in leaves {
            let (node, above) = (nodes[leaf.index()], nodes[parent.index()]);
            nodes[leaf.index()].tip = if weighed {
                !node.mesh && node.mass <= above.mass * if node.label.tip { 0.1 } else { 0.0 }
            } else {
                node.label.tip || (turned[parent.index()] && !leaves_turn)
            };
        }
        Self { links, nodes, weighed, scale: 0.0 }
    }

    pub(super) fn posed(&self, model: &ModelPose) -> Self {
        let mut tree = self.clone();
        for (node, matrix) in tree.nodes.iter_mut().zip(model.matrices()) {
            let at = Vec3::from(matrix.translation);
            node.at = if at.length_squared().is_finite() { at } else { Vec3::ZERO };
        }
        tree.measure();
        tree
    }

    /// Works out what follows from places and links.
    pub(super) fn measure(&mut self) {
        for &bone in self.links.order().iter().rev() {
            let mut node = self[bone];
            let children = || self.links.children(bone).iter().map(|&child| self[child]);
            node.mass_below = node.mass + children().map(|child| child.mass_below).sum::<f32>();
            node.reach = children().map(|child| child.step + child.reach).fold(0.0, f32::max);
            node.height = 1 + children().map(|child| child.height).max().unwrap_or(0);
            let doubtful = (self.weighed && node.mass_below == 0.0)
                || (!self.weighed && node.label.control)
                || (node.mesh && !node.joint && node.height == 1)
                || node.label.part == Part::Extra;
            node.step = self.offset(bone) * if doubtful { 0.4 } else { 1.0 };
            self.nodes[bone.index()] = node;
        }
        // The longest branch anywhere may be a whole figure; the second longest is a limb.
        let forks = self.sibling_sets().into_iter();
        self.scale = forks.map(|set| self.second_reach(&set)).fold(0.0, f32::max);
    }

    /// The children of each node, and the nodes that have no parent.
    pub(super) fn sibling_sets(&self) -> Vec<Vec<Bone>> {
        let roots = self.links.bones().filter(|&bone| self.links.parent(bone).is_none()).collect();
        let sets = self.links.bones().map(|bone| self.links.children(bone).to_vec());
        sets.chain([roots]).filter(|set| set.len() > 1).collect()
    }

    pub(super) fn second_reach(&self, siblings: &[Bone]) -> f32 {
        let reaches = siblings.iter().map(|&bone| self[bone].reach);
        reaches.fold([0.0_f32; 2], |[a, b], reach| [a.max(reach), b.max(a.min(reach))])[1]
    }

    pub(super) fn distance(&self, a: Bone, b: Bone) -> f32 {
        self[a].at.distance(self[b].at)
    }

    /// The distance from its parent.
    pub(super) fn offset(&self, bone: Bone) -> f32 {
        self.links.parent(bone).map_or(0.0, |parent| self.distance(bone, parent))
    }

    /// How far its branch goes from its parent.
    pub(super) fn extent(&self, bone: Bone) -> f32 {
        self[bone].step + self[bone].reach
    }

    pub(super) fn length(&self, path: &[Bone]) -> f32 {
        path.windows(2).map(|pair| self.distance(pair[0], pair[1])).sum()
    }

    /// Whether it may move part of the body, as far as is known.
    pub(super) fn carries(&self, bone: Bone) -> bool {
        if self.weighed { self[bone].mass_below > 0.0 } else { !self[bone].label.control }
    }

    /// Whether it is a mesh that rides on a bone, and no bone itself.
    pub(super) fn is_rider(&self, bone: Bone) -> bool {
        let on_joint = self.links.parent(bone).is_some_and(|parent| !self[parent].mesh);
        self[bone].mesh && !self[bone].joint && self[bone].height == 1 && on_joint
    }

    /// Whether `bone` is `above` or hangs from it.
    pub(super) fn within(&self, bone: Bone, above: Bone) -> bool {
        bone == above || self.links.is_below(bone, above)
    }

    /// The lowest node that has all of these within it.
    pub(super) fn common(&self, bones: &[Bone]) -> Option<Bone> {
        let mut upward = std::iter::successors(bones.first().copied(), |&at| self.links.parent(at));
        upward.find(|&above| bones.iter().all(|&bone| self.within(bone, above)))
    }

    /// From a root down to the bone.
    pub(super) fn lineage(&self, bone: Bone) -> Vec<Bone> {
        let mut path: Vec<_> = std::iter::once(bone).chain(self.links.ancestors(bone)).collect();
        path.reverse();
        path
    }

    pub(super) fn main_child(&self, bone: Bone) -> Option<Bone> {
        let children = self.links.children(bone).iter().copied();
        best(children.filter(|&child| !self.is_rider(child)), |&child| self.extent(child))
    }

    /// From the bone down its longest branch.
    pub(super) fn main_path(&self, bone: Bone) -> Vec<Bone> {
        std::iter::successors(Some(bone), |&bone| self.main_child(bone)).collect()
    }

    /// Indices of the path's distinct places. Of nodes in one place, the likeliest bone stands.
    pub(super) fn stops(&self, path: &[Bone]) -> Vec<usize> {
        let tolerance = 0.01 * self.length(path).min(2.0 * self.scale);
        let rank = |at: usize| {
            let node = self[path[at]];
            let named =
                matches!(node.label.part, Part::Upper | Part::Segment | Part::Lower | Part::End);
            (!node.tip, node.joint, named && node.label.twin.is_some(), node.mass > 0.0)
        };
        let mut stops: Vec<usize> = Vec::new();
        for at in 0..path.len() {
            match stops.last_mut() {
                Some(last) if self.distance(path[*last], path[at]) <= tolerance => {
                    *last = if rank(at) > rank(*last) { at } else { *last };
                }
                _ => stops.push(at),
            }
        }
        stops
    }

    /// The path with one node for each of its [`stops`](Self::stops).
    pub(super) fn distinct(&self, path: &[Bone]) -> Vec<Bone> {
        self.stops(path).into_iter().map(|at| path[at]).collect()
    }

    /// Whether several branches of like length, as fingers are, spread from it.
    pub(super) fn fans_out(&self, bone: Bone) -> bool {
        let like = |child: &&Bone| {
            self[**child].height >= 2 && self.extent(**child) >= 0.6 * self[bone].reach
        };
        self.links.children(bone).iter().filter(like).count() >= 2
    }
}

fn weigh(character: &Character, nodes: &mut [Node]) {
    for joint in character.skins.iter().flat_map(|skin| skin.joints()) {
        if let Some(node) = nodes.get_mut(joint.index()) {
            node.joint = true;
        }
    }
    for mesh in &character.meshes {
        let Some(holder) = nodes.get_mut(mesh.bone.index()) else { continue };
        holder.mesh = true;
        match (mesh.skin.and_then(|skin| character.skins.get(skin)), &mesh.influences) {
            (Some(skin), Some(influences)) => {
                let shares =
                    influences.vertices().flat_map(|(joints, weights)| joints.iter().zip(weights));
                for (&joint, weight) in shares {
                    let bone = skin.joints().get(usize::from(joint));
                    if let Some(node) = bone.and_then(|bone| nodes.get_mut(bone.index())) {
                        node.mass += weight;
                    }
                }
            }
            _ => holder.mass += mesh.positions.len() as f32,
        }
    }
}
