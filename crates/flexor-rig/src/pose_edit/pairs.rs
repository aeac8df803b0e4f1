//! Which component or bone is the other side of which.

use flexor::Bone;

use crate::Side;
use crate::edit::bone_target;
use crate::rig::{Component, Rig};

/// How near a bone must be to another's mirror image to be its other side, in sizes of the figure.
const SYMMETRY_TOLERANCE: f64 = 0.01;
/// A bone that is within this fraction of that tolerance of its own image is in the middle.
const IN_THE_MIDDLE: f64 = 1e-3;

/// A component, and the one that is to be its mirror image. In the middle of the body they are one.
#[derive(Clone, Copy)]
pub(super) struct MirrorPair<'a> {
    pub(super) from: &'a Component,
    pub(super) to: &'a Component,
}

impl Rig {
    /// The component that mirrored edits go to: the same part of the body on the other side, or for
    /// `bone:NAME` the bone that mirrors it at rest. `None` unless the two have the same handles.
    pub fn other_side(&self, component: &Component) -> Option<&Component> {
        let other = match bone_target(component.name()) {
            Some(_) => self.component_of_bone(other_bone(self, component.bones()[0])?),
            None => self.partner(component)?,
        };
        let own_handles = component.handles().iter().map(|handle| handle.kind);
        let other_handles = other.handles().iter().map(|handle| handle.kind);
        own_handles.eq(other_handles).then_some(other)
    }
}

/// The same joint of the other side's component, or else the bone that mirrors this one at rest.
pub(super) fn other_bone(rig: &Rig, bone: Bone) -> Option<Bone> {
    let same_joint = rig.components().iter().find_map(|component| {
        let joint = component.bones().iter().position(|own| *own == bone)?;
        rig.other_side(component)?.bones().get(joint).copied()
    });
    same_joint.or_else(|| bone_at_mirror_image(rig, bone))
}

fn bone_at_mirror_image(rig: &Rig, bone: Bone) -> Option<Bone> {
    let figure = rig.figure();
    let skeleton = rig.skeleton();
    let position = figure.position(bone);
    let image = rig.centre() + (position - rig.centre()).reflect(figure.left());
    let tolerance = SYMMETRY_TOLERANCE * figure.size;
    let to_image = image.distance(position);
    if to_image <= IN_THE_MIDDLE * tolerance {
        return None;
    }
    let depth = skeleton.ancestors(bone).count();
    let candidates = skeleton.bones().filter(|&other| {
        figure.position(other).distance(image) < tolerance.min(to_image / 2.0)
            && skeleton.ancestors(other).count() == depth
    });
    // Helper bones often share a position. Then the right one has the most similar name.
    candidates.min_by_key(|&other| strsim::levenshtein(skeleton.name(other), skeleton.name(bone)))
}

/// Each of the components that is on `side`, paired with its other side.
pub(super) fn mirrored_pairs<'a>(
    rig: &'a Rig,
    components: &[&'a Component],
    side: Side,
) -> Vec<MirrorPair<'a>> {
    let figure = rig.figure();
    let leftward = |component: &Component| figure.position(component.bones()[0]).dot(figure.left());
    let mut pairs = Vec::new();
    for &from in components {
        let Some(to) = rig.other_side(from) else { continue };
        let by_position = if leftward(from) > leftward(to) { Side::Left } else { Side::Right };
        if from.side().unwrap_or(by_position) == side {
            pairs.push(MirrorPair { from, to });
        }
    }
    pairs
}

/// The pairs that give each component the image of its other side, or of itself if it is in the
/// middle of the body. The root stays as it is.
pub(super) fn flipped_pairs<'a>(rig: &'a Rig, components: &[&'a Component]) -> Vec<MirrorPair<'a>> {
    let mut pairs = Vec::new();
    // A `bone:NAME` may be among the components without its other side, which must change too.
    let mut unlisted = Vec::new();
    for &to in components {
        let is_described = to.id < rig.components().len();
        let is_in_middle = is_described && !to.is_root() && to.side().is_none();
        let Some(from) = rig.other_side(to).or(is_in_middle.then_some(to)) else { continue };
        pairs.push(MirrorPair { from, to });
        if !components.iter().any(|listed| listed.id == from.id) {
            unlisted.push(MirrorPair { from: to, to: from });
        }
    }
    pairs.extend(unlisted);
    pairs
}
