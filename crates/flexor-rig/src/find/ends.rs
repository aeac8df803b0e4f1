//! Where each branch of the tree ends: at a marker that the file has, or at an end point from the skin.

use flexor::{Bone, Vec3};

use super::labels::{BoneLabel, NamedPart};
use super::nodes::BoneNode;
use super::tree::BoneTree;

/// The last bone of a chain is at most this many times as long as the three before it.
const STRAY: f32 = 1.2;

impl BoneTree {
    /// Each trip through Blender adds an `_end` to the `_end` before. Only the first marks anything.
    pub(super) fn drop_repeated_markers(&mut self) {
        let mut parents = self.parent_indices();
        let is_bare_marker = |node: &BoneNode| node.label.is_marker && node.weight == 0.0;
        for bone in self.file.order().iter().rev().map(|bone| bone.index()) {
            let children = self.file.children(Bone::new(bone));
            let is_leaf = children.iter().all(|child| !self.nodes[child.index()].is_member);
            let repeats = parents[bone].is_some_and(|parent| is_bare_marker(&self.nodes[parent]));
            if is_leaf && repeats && is_bare_marker(&self.nodes[bone]) {
                parents[bone] = None;
                self.nodes[bone] = BoneNode::default();
            }
        }
        self.set_parents(&parents);
    }

    /// A leaf is a marker if it moves no skin. With no skin to go by, it is one if its name says so,
    /// or if the clips rotate its parent and leave the leaves alone.
    pub(super) fn find_markers(&mut self) {
        let is_leaf = |&bone: &Bone| self.children(bone).is_empty() && self.parent(bone).is_some();
        let leaves: Vec<Bone> = self.bones().filter(is_leaf).collect();
        let animates_leaves = leaves.iter().filter(|leaf| self[**leaf].has_track).count() > 1;
        for leaf in leaves {
            let Some(parent) = self.parent(leaf) else { continue };
            let node = self[leaf];
            self.nodes[leaf.index()].is_marker = if self.has_weights {
                // Automatic weights leak a little onto a bone that is named as a marker.
                let allowed_share = if node.label.is_marker { 0.1 } else { 0.0 };
                !node.holds_mesh && node.weight <= self[parent].weight * allowed_share
            } else {
                node.label.is_marker || (self[parent].has_track && !animates_leaves)
            };
        }
    }

    /// Gives an end point to each bone whose skin goes on past all its children. The tree is in the
    /// rest pose.
    pub(super) fn add_end_points(&mut self) {
        let mut parents = self.parent_indices();
        let mut ends = Vec::new();
        for bone in self.bones().filter(|&bone| !self[bone].is_marker) {
            let joint = self[bone].position;
            let Some(end) = self.skin_end(bone) else { continue };
            let goes_on = |&child: &Bone| {
                !self.is_attachment(child)
                    && self[child].label.part != NamedPart::Twist
                    && (self.offset(child) > 0.2 * joint.distance(end) || self[child].levels > 1)
            };
            let offset = self.pose[bone].inverse().transform_point3(end);
            if !self.children(bone).iter().any(goes_on) && offset.is_finite() {
                parents.push(Some(bone.index()));
                let label = BoneLabel { is_marker: true, ..BoneLabel::default() };
                ends.push(BoneNode {
                    label,
                    position: end,
                    is_member: true,
                    is_marker: true,
                    end_offset: Some(offset),
                    ..BoneNode::default()
                });
            }
        }
        self.nodes.extend(ends);
        self.set_parents(&parents);
    }

    /// Where a bone's skin ends. A joint in the middle of its skin has it end away from the parent's.
    fn skin_end(&self, bone: Bone) -> Option<Vec3> {
        let shape = self.skin.shape(bone)?;
        let joint = self[bone].position;
        let end = shape.far_end(joint)?;
        let parent = self.parent(bone);
        let other_end = shape.end_toward(joint, joint - end);
        let inward = parent.and_then(|parent| self.skin.shape(parent));
        let is_better = |other: &Vec3| {
            let depth =
                |point: Vec3| inward.map_or(0.0, |skin| skin.bounds.centre().distance(point));
            other.distance(joint) > 0.5 * end.distance(joint) && depth(*other) > depth(end)
        };
        let end = other_end.filter(is_better).unwrap_or(end);

        // Stray weights far from the last bone of a chain say nothing of where it ends.
        let in_chain = |bone: &Bone| self.children(*bone).len() == 1;
        let chain = self.hierarchy.ancestors(bone).take_while(in_chain);
        let above: Vec<Bone> = std::iter::once(bone).chain(chain.take(3)).collect();
        (above.len() < 3 || joint.distance(end) < STRAY * self.length(&above)).then_some(end)
    }
}
