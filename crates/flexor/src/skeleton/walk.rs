//! An order for computing model matrices that keeps only a few of them at a time.
//!
//! A batch of characters has sixteen matrices for each bone, and all of them would not fit in the
//! cache. But a bone's matrix is needed only until its last child has been computed, so a small stack
//! of slots is enough.

use crate::Bone;

/// Every bone, parents first, with the slot that holds its matrix.
#[derive(Debug, PartialEq)]
pub(crate) struct MatrixWalk {
    pub(crate) steps: Vec<WalkStep>,
    pub(crate) slot_count: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct WalkStep {
    pub(crate) bone: Bone,
    /// The slot that holds the parent's matrix. A root has none.
    pub(crate) parent_slot: Option<usize>,
    /// The slot that the bone's own matrix is written to.
    pub(crate) slot: usize,
}

impl MatrixWalk {
    /// Each bone's largest child comes last and takes over its slot. So a new slot is needed only on
    /// entering a branch of at most half the bones, and `n` bones need at most `log2(n) + 1` slots.
    pub(super) fn new(
        roots: impl Iterator<Item = Bone>,
        children: &[Vec<Bone>],
        subtree_size: impl Fn(Bone) -> usize,
    ) -> Self {
        let mut stack: Vec<WalkStep> =
            roots.map(|bone| WalkStep { bone, parent_slot: None, slot: 0 }).collect();
        let mut steps = Vec::with_capacity(children.len());
        while let Some(step) = stack.pop() {
            steps.push(step);
            let children = &children[step.bone.index()];
            let parent_slot = Some(step.slot);
            let largest = children.iter().copied().max_by_key(|&child| subtree_size(child));
            let others = children.iter().rev().copied().filter(|&child| Some(child) != largest);
            stack.extend(largest.map(|bone| WalkStep { bone, parent_slot, slot: step.slot }));
            stack.extend(others.map(|bone| WalkStep { bone, parent_slot, slot: step.slot + 1 }));
        }
        let slot_count = steps.iter().map(|step| step.slot + 1).max().unwrap_or(0);
        Self { steps, slot_count }
    }
}
