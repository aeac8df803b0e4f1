//! One figure's nodes in one pose, with what is known of each: its name, its skin and its branch.
//!
//! A node's index is its bone's. After those come *end points*, which are no bones: one where the skin
//! of each last bone ends, if the file does not mark that.

use std::ops::Index;
use std::sync::Arc;

use flexor::sort::CompactSort;
use flexor::{Bone, ModelPose, Skeleton, Transform, Vec3};

use super::choose::best;
use super::labels::NamedPart;
use super::nodes::{BoneNode, FileNodes};
use super::skin::BodySkin;
use super::symmetry::MirrorPlane;

/// With fewer nodes than this that move vertices, and those under a third of all, one that moves none
/// may still be part of the body.
const FEWEST_WEIGHTED_NODES: usize = 8;
/// The length of a node that looks like no part of the body counts for this much.
const DOUBTFUL_DISCOUNT: f32 = 0.4;
/// That of a control that moves no skin, such as a pole, counts for this much.
const CONTROL_DISCOUNT: f32 = 0.05;

#[derive(Clone, Debug)]
pub(super) struct BoneTree {
    /// The hierarchy as the body has it, which puts a loose foot below its shin.
    pub hierarchy: Skeleton,
    /// The hierarchy as the file has it.
    pub file: Skeleton,
    /// The pose that the nodes are in.
    pub pose: ModelPose,
    /// That is the rest pose, which the skin's shapes are in.
    pub is_at_rest: bool,
    /// There is none unless that pose is symmetric.
    pub mirror: Option<MirrorPlane>,
    pub nodes: Vec<BoneNode>,
    pub skin: Arc<BodySkin>,
    /// A skin lists some of its nodes.
    has_skin_joints: bool,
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

impl BoneTree {
    /// These nodes, in the rest pose and the file's hierarchy.
    pub(super) fn new(
        skeleton: &Skeleton,
        file: &FileNodes,
        members: &[Bone],
        rest: &ModelPose,
    ) -> Self {
        let mut nodes = vec![BoneNode::default(); file.nodes.len()];
        for bone in members {
            nodes[bone.index()] = BoneNode { is_member: true, ..file.nodes[bone.index()] };
        }
        let count = |test: fn(&BoneNode) -> bool| nodes.iter().filter(|node| test(node)).count();
        let weighted = count(|node| node.weight > 0.0);
        let has_weights = weighted >= FEWEST_WEIGHTED_NODES
            || (weighted >= 3 && 3 * weighted >= count(|node| node.is_member));
        let mut tree = Self {
            hierarchy: skeleton.clone(),
            file: skeleton.clone(),
            pose: rest.clone(),
            is_at_rest: true,
            mirror: None,
            has_skin_joints: count(|node| node.is_skin_joint) >= FEWEST_WEIGHTED_NODES,
            nodes,
            skin: Arc::clone(&file.skin),
            has_weights,
            limb_length: 0.0,
        };
        let member_parent = |bone: Bone| {
            skeleton.parent(bone).filter(|&parent| tree[parent].is_member).map(Bone::index)
        };
        let parents: Vec<_> = skeleton.bones().map(member_parent).collect();
        tree.set_parents(&parents);
        tree.drop_repeated_markers();
        tree.find_markers();
        tree.posed(rest)
    }

    pub(super) fn parent_indices(&self) -> Vec<Option<usize>> {
        self.hierarchy.bones().map(|bone| self.parent(bone).map(Bone::index)).collect()
    }

    /// Takes a new hierarchy, unless it has a cycle.
    pub(super) fn set_parents(&mut self, parents: &[Option<usize>]) {
        if parents == self.parent_indices() {
            return;
        }
        if let Ok(hierarchy) = Skeleton::new(parents, &vec![Transform::IDENTITY; parents.len()]) {
            self.hierarchy = hierarchy;
            self.measure();
        }
    }

    /// Hangs the first of each two from the second. A bone moves once, and never below itself.
    pub(super) fn hang_from(&mut self, moves: &[[Bone; 2]]) {
        let mut parents = self.parent_indices();
        let mut has_moved = vec![false; parents.len()];
        for [bone, parent] in moves.iter().map(|pair| pair.map(Bone::index)) {
            let mut upward = std::iter::successors(Some(parent), |&above| parents[above]);
            if !has_moved[bone] && upward.all(|above| above != bone) {
                parents[bone] = Some(parent);
                has_moved[bone] = true;
            }
        }
        self.set_parents(&parents);
    }

    pub(super) fn is_end_point(&self, node: Bone) -> bool {
        self[node].end_offset.is_some()
    }

    /// Where a node is in a pose of the character.
    pub(super) fn position_in(&self, pose: &ModelPose, node: Bone) -> Vec3 {
        match self[node].end_offset.zip(self.parent(node)) {
            Some((offset, parent)) => pose[parent].transform_point3(offset),
            None => pose.position(node),
        }
    }

    pub(super) fn posed(&self, model: &ModelPose) -> Self {
        let mut tree =
            Self { pose: model.clone(), is_at_rest: *model == self.skin.rest, ..self.clone() };
        for bone in self.bones() {
            let position = self.position_in(model, bone);
            tree.nodes[bone.index()].position =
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
            node.branch_has_joint =
                node.is_skin_joint || children().any(|child| child.branch_has_joint);
            node.reach = children().map(|child| child.step + child.reach).fold(0.0, f32::max);
            node.levels = 1 + children().map(|child| child.levels).max().unwrap_or(0);
            let is_doubtful = (self.has_weights && node.branch_weight == 0.0)
                || (!self.has_weights && node.label.is_control)
                || node.is_attachment
                || node.label.part == NamedPart::Extra;
            // The end of a bone that has a skin is as much part of the body as that bone.
            let ends_skin =
                |parent: Bone| self[parent].weight > 0.0 && self.children(parent).len() == 1;
            let is_end = node.end_offset.is_some()
                || (node.is_marker && self.parent(bone).is_some_and(ends_skin));
            let is_doubtful = is_doubtful && !is_end;
            let is_bare_control = self.has_weights && node.label.is_control;
            let discount = if is_bare_control { CONTROL_DISCOUNT } else { DOUBTFUL_DISCOUNT };
            node.step = self.offset(bone) * if is_doubtful { discount } else { 1.0 };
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

    /// The figure's own nodes.
    pub(super) fn bones(&self) -> impl Iterator<Item = Bone> {
        self.hierarchy.bones().filter(|&bone| self[bone].is_member)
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
        if self.has_weights {
            node.branch_weight > 0.0
        } else {
            !node.label.is_control && (node.branch_has_joint || !self.has_skin_joints)
        }
    }

    /// Looks for the plane between left and right.
    pub(super) fn find_mirror(&mut self) {
        let is_bone = |&bone: &Bone| {
            let node = &self[bone];
            let moves_skin = node.weight > 0.0 || self.skin.shape(bone).is_some();
            !node.is_attachment && if self.has_weights { moves_skin } else { self.may_deform(bone) }
        };
        let mut depths = vec![0; self.nodes.len()];
        for &bone in self.hierarchy.order() {
            depths[bone.index()] = self.parent(bone).map_or(0, |parent| depths[parent.index()] + 1);
        }
        let joint = |bone: Bone| (self[bone].position, depths[bone.index()]);
        let joints: Vec<(Vec3, usize)> = self.bones().filter(is_bone).map(joint).collect();
        self.mirror = MirrorPlane::find(&joints);
    }

    /// Whether it is known to lie to one side of the body. One that starts in the middle and runs out to
    /// the side, as a clavicle may, does too.
    pub(super) fn is_lateral(&self, bone: Bone) -> bool {
        let shape = self.skin.shape(bone).filter(|_| self.is_at_rest);
        let centre = shape.map_or(self[bone].position, |shape| shape.bounds.centre());
        let spans_middle = |plane: MirrorPlane| {
            shape.is_some_and(|shape| shape.distance_to(plane.mirrored(centre)) == 0.0)
        };
        self.mirror.is_some_and(|plane| !plane.is_central(centre) && !spans_middle(plane))
    }

    /// Whether names give a head that hangs from a neck or a spine, or that has a tail beside it.
    pub(super) fn has_named_trunk(&self) -> bool {
        let is_backbone = |bone: Bone| {
            let is_tail = |&child: &Bone| self[child].label.part == NamedPart::Tail;
            matches!(self[bone].label.part, NamedPart::Neck | NamedPart::Spine)
                || self.children(bone).iter().any(is_tail)
        };
        let mut heads = self.bones().filter(|&bone| self[bone].label.part == NamedPart::Head);
        heads.any(|head| self.parent(head).is_some_and(is_backbone))
    }

    pub(super) fn is_attachment(&self, bone: Bone) -> bool {
        self[bone].is_attachment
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
            let is_control = node.label.is_control;
            (!node.is_marker, node.is_skin_joint, is_named_joint && !is_control, node.weight > 0.0)
        };
        let mut indices: Vec<usize> = Vec::new();
        for index in 0..path.len() {
            match indices.last_mut() {
                Some(last) if self.distance(path[*last], path[index]) <= tolerance => {
                    // A loose bone's skin would be left behind if a bone below it were the joint.
                    let above = path[*last];
                    let must_move = self[above].weight > 0.0
                        && self.parent(above) != self.file.parent(above)
                        && self.file.is_below(path[index], above);
                    if likeness(index) > likeness(*last) && !must_move {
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

    /// Whether anything but an end point hangs from it.
    pub(super) fn has_bone_below(&self, bone: Bone) -> bool {
        self.children(bone).iter().any(|&child| !self.is_end_point(child))
    }

    /// Whether several branches of like length spread from it, as fingers do.
    pub(super) fn fans_out(&self, bone: Bone) -> bool {
        let is_long = |&&child: &&Bone| {
            self.has_bone_below(child) && self.extent(child) >= 0.6 * self[bone].reach
        };
        self.children(bone).iter().filter(is_long).count() >= 2
    }
}
