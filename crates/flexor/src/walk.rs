//! An order of the bones in which model matrices need only a few others kept at hand.

use crate::Bone;

#[derive(Debug, PartialEq)]
pub(crate) struct Walk {
    pub(crate) steps: Vec<Step>,
    pub(crate) slot_count: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Step {
    pub(crate) bone: Bone,
    /// The slot that holds the parent's matrix.
    pub(crate) parent: Option<usize>,
    /// The slot for its own.
    pub(crate) slot: usize,
}

/// Parents first. Each bone's largest child comes last and takes over its slot, so a new slot is
/// needed only on entering a branch of at most half the bones.
pub(crate) fn walk(
    roots: impl Iterator<Item = Bone>,
    children: &[Vec<Bone>],
    size: impl Fn(Bone) -> usize,
) -> Walk {
    let mut waiting: Vec<Step> = roots.map(|bone| Step { bone, parent: None, slot: 0 }).collect();
    let mut steps = Vec::with_capacity(children.len());
    while let Some(step) = waiting.pop() {
        steps.push(step);
        let (children, parent) = (&children[step.bone.index()], Some(step.slot));
        let largest = children.iter().copied().max_by_key(|&child| size(child));
        let others = children.iter().rev().copied().filter(|&child| Some(child) != largest);
        waiting.extend(largest.map(|bone| Step { bone, parent, slot: step.slot }));
        waiting.extend(others.map(|bone| Step { bone, parent, slot: step.slot + 1 }));
    }
    Walk { slot_count: steps.iter().map(|step| step.slot + 1).max().unwrap_or(0), steps }
}
