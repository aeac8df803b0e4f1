//! What is known of each node, and the part of that which the file says whatever the pose.

use std::sync::Arc;

use flexor::{Bone, ModelPose, Skeleton, Vec3};

use super::labels::{BoneLabel, NamedPart, label_bones};
use super::skin::BodySkin;
use crate::Character;

/// A clip turns a node if it rotates it by more than this many radians.
const TURNS: f32 = 0.02;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct BoneNode {
    pub label: BoneLabel,
    /// In the scene.
    pub position: Vec3,
    /// A skin lists it.
    pub is_skin_joint: bool,
    pub holds_mesh: bool,
    /// It is a rigid mesh that hangs from a bone, and no bone itself.
    pub is_attachment: bool,
    /// A clip has a rotation curve for it.
    pub has_track: bool,
    /// It holds a mesh, and a clip turns it.
    pub is_turned: bool,
    /// It is part of this figure, and not of another in the file.
    pub is_member: bool,
    /// For an end point, where it is in its parent's space.
    pub end_offset: Option<Vec3>,
    /// How many vertices it moves by itself: the sum of its skin weights.
    pub weight: f32,
    /// The same, with everything below it.
    pub branch_weight: f32,
    /// A skin lists it or a node below it.
    pub branch_has_joint: bool,
    /// It is a leaf that only marks where its parent ends.
    pub is_marker: bool,
    /// Its distance from its parent, discounted if it looks like no part of the body.
    pub step: f32,
    /// The greatest sum of steps from it to a leaf.
    pub reach: f32,
    /// The most nodes from it down to a leaf, itself included.
    pub levels: usize,
}

/// The nodes of a whole file, which may hold several figures.
pub(super) struct FileNodes {
    /// By bone. Only the fields that no pose changes are filled in.
    pub nodes: Vec<BoneNode>,
    pub skin: Arc<BodySkin>,
}

impl FileNodes {
    pub(super) fn new(character: &Character, rest: &ModelPose) -> Self {
        let skeleton = &character.skeleton;
        let labels = label_bones(skeleton).into_iter();
        let mut nodes: Vec<_> =
            labels.map(|label| BoneNode { label, ..BoneNode::default() }).collect();
        for joint in character.skins.iter().flat_map(|skin| skin.joints()) {
            if let Some(node) = nodes.get_mut(joint.index()) {
                node.is_skin_joint = true;
            }
        }
        for mesh in &character.meshes {
            if let Some(node) = nodes.get_mut(mesh.bone.index()) {
                node.holds_mesh = true;
            }
        }
        for track in character.clips.iter().flat_map(|clip| clip.tracks()) {
            let Some((node, curve)) =
                nodes.get_mut(track.bone.index()).zip(track.rotation.as_ref())
            else {
                continue;
            };
            node.has_track = true;
            let first = curve.sample(0.0);
            let turns = |&time: &f32| curve.sample(time).angle_between(first) > TURNS;
            node.is_turned = node.is_turned || (node.holds_mesh && curve.times().iter().any(turns));
        }
        for bone in skeleton.bones() {
            nodes[bone.index()].is_attachment = is_attachment(skeleton, &nodes, bone);
        }
        for bone in skeleton.bones() {
            nodes[bone.index()].is_attachment |= wraps_meshes(skeleton, &nodes, bone);
        }

        // Scenery is no part of any shape, however near it stands.
        let is_body = |bone: &Bone| {
            let node = &nodes[bone.index()];
            let is_named = !matches!(node.label.part, NamedPart::Unknown | NamedPart::Root);
            let is_limb = |child: &Bone| nodes[child.index()].label.family.is_some();
            let holds_limbs = skeleton.children(*bone).iter().any(is_limb);
            node.is_skin_joint || node.has_track || is_named || holds_limbs
        };
        let owner = |holder: Bone| {
            let mut upward = std::iter::once(holder).chain(skeleton.ancestors(holder));
            upward.find(|node| !nodes[node.index()].is_attachment).filter(is_body)
        };
        let skin = BodySkin::new(character, rest, owner);
        for (node, &weight) in nodes.iter_mut().zip(&skin.weights) {
            node.weight = weight;
        }
        Self { nodes, skin: Arc::new(skin) }
    }
}

/// A mesh at a leaf is a bone of its own only if a clip turns it, or if it is one of two limbs that
/// hang side by side.
fn is_attachment(skeleton: &Skeleton, nodes: &[BoneNode], bone: Bone) -> bool {
    let node = &nodes[bone.index()];
    let parent = skeleton.parent(bone);
    let is_limb = node.label.family.is_some()
        && node.label.twin.is_some_and(|twin| skeleton.parent(twin) == parent);
    let hangs_from_bone = parent.is_some_and(|parent| !nodes[parent.index()].holds_mesh);
    let is_leaf = skeleton.children(bone).is_empty();
    let is_own_bone = node.is_skin_joint || node.is_turned || is_limb;
    node.holds_mesh && is_leaf && hangs_from_bone && !is_own_bone
}

/// Some exporters put each mesh on a node of its own, below the one that held it. Where clips move the
/// bones, such a wrapper is the one that they leave alone.
fn wraps_meshes(skeleton: &Skeleton, nodes: &[BoneNode], bone: Bone) -> bool {
    let node = &nodes[bone.index()];
    let is_in_place = |child: &Bone| {
        let inner = &nodes[child.index()];
        inner.is_attachment && skeleton.rest()[child.index()].translation == Vec3::ZERO
    };
    let children = skeleton.children(bone);
    let is_on_moved_bone = skeleton.ancestors(bone).any(|above| nodes[above.index()].has_track);
    let is_bone = node.has_track || node.is_skin_joint || node.label.twin.is_some();
    !is_bone && !children.is_empty() && children.iter().all(is_in_place) && is_on_moved_bone
}
