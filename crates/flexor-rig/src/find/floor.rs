//! The scene's own floor, at a height of 0 along Y. A figure that stands on it has Y up.

use flexor::Bone;

use super::pairs::BranchPair;
use super::tree::BoneTree;

/// The lowest point of a figure on the floor is within this share of its height of it.
const ON_FLOOR: f32 = 0.08;
/// A limb reaches the floor if it comes this near the figure's lowest point, as a share of its length.
/// One that is far longer than it is high counts as only a little longer.
const REACHES: f32 = 0.1;

/// How low the parts of a figure go along Y.
pub(super) struct Floor {
    /// By node, the lowest that the skin or the joints of its branch go.
    lowest_within: Vec<f32>,
    /// The figure's lowest point, if that is on the floor.
    level: Option<f32>,
    /// The heights of its lowest point and its highest.
    span: [f32; 2],
}

impl Floor {
    /// The skin is where the rest pose has it, so it counts only in that pose.
    pub(super) fn new(tree: &BoneTree) -> Self {
        let mut lowest_within = vec![f32::INFINITY; tree.nodes.len()];
        let mut highest = f32::NEG_INFINITY;
        let mut lowest = f32::INFINITY;
        for &bone in tree.hierarchy.order().iter().rev().filter(|&&bone| tree[bone].is_member) {
            let mut span = None;
            if let Some(shape) = tree.skin.shape(bone).filter(|_| tree.is_at_rest) {
                span = Some([shape.bounds.low.y, shape.bounds.high.y]);
            } else if is_in_body(tree, bone) {
                span = Some([tree[bone].position.y; 2]);
            }
            let [low, high] = span.unwrap_or([f32::INFINITY, f32::NEG_INFINITY]);
            let below = tree.children(bone).iter().map(|child| lowest_within[child.index()]);
            lowest_within[bone.index()] = below.fold(low, f32::min);
            lowest = lowest.min(low);
            highest = highest.max(high);
        }
        let level = Some(lowest).filter(|lowest| lowest.abs() < ON_FLOOR * (highest - lowest));
        Self { lowest_within, level, span: [lowest, highest] }
    }

    /// Whether the lowest point of the figure is on the floor.
    pub(super) fn bears_figure(&self) -> bool {
        self.level.is_some()
    }

    /// Whether the pair hangs down along Y to the figure's lowest point, wherever the floor is.
    pub(super) fn is_lowest(&self, tree: &BoneTree, pair: &BranchPair) -> bool {
        let drop = (pair.top(tree) - pair.end(tree)).y;
        let limb = tree.length(&pair.paths[0][pair.upper..]);
        drop > 0.25 * limb && self.lowest_of(pair) - self.span[0] < 0.35 * limb
    }

    /// The share of the figure's height that is below the pair's upper joints.
    pub(super) fn share_below(&self, tree: &BoneTree, pair: &BranchPair) -> f32 {
        (pair.top(tree).y - self.span[0]) / (self.span[1] - self.span[0])
    }

    /// How low the skin or the joints of the pair go.
    pub(super) fn lowest_of(&self, pair: &BranchPair) -> f32 {
        let lowest = |path: &Vec<Bone>| self.lowest_within[path[pair.upper].index()];
        pair.paths.iter().map(lowest).fold(f32::INFINITY, f32::min)
    }

    /// Whether the pair goes down to the floor, in a figure that stands on it.
    pub(super) fn is_under(&self, tree: &BoneTree, pair: &BranchPair) -> bool {
        let lowest = self.lowest_of(pair);
        let descends = (pair.top(tree) - pair.end(tree)).y > 0.03 * pair.length;
        let reaches = |level: f32| {
            let size = pair.length.min(1.3 * (pair.top(tree).y - level));
            lowest - level.max(0.0) < REACHES * size
        };
        descends && self.level.is_some_and(reaches)
    }
}

/// Roots and controls lie at the origin or on the floor, wherever the body is.
fn is_in_body(tree: &BoneTree, bone: Bone) -> bool {
    let node = &tree[bone];
    let ends_bone = || tree.parent(bone).is_some_and(|parent| tree[parent].weight > 0.0);
    if tree.has_weights {
        (node.weight > 0.0 && node.is_skin_joint) || (node.is_marker && ends_bone())
    } else {
        node.position.length() > 0.0 && tree.may_deform(bone) && !node.holds_mesh
    }
}
