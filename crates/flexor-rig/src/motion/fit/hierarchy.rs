//! Which bone carries which when a clip is fitted, so that the character moves as one piece.
//!
//! The anatomy says where its own parts belong. This adds what only a moving body needs: what takes
//! the travel, and what becomes of the bones above and beside the hips.

use flexor::Bone;
use flexor::anatomy::{BodyPart, Role};

use crate::{Character, Component, Rig};

/// A bone above the hips is part of the pelvis if it is within this share of the figure's size.
const NEAR_HIPS: f64 = 0.15;

/// The bones that stand for the body as a whole.
#[derive(Clone, Copy)]
pub(in crate::motion) struct BodyBones {
    /// The hips, or what comes nearest to them. Its rotation is the body's.
    pub(in crate::motion) hips: Bone,
    /// The highest bone of any part at or above `hips`. Moving it moves the body.
    pub(in crate::motion) top: Bone,
    /// The root bone, if there is one above the body.
    pub(in crate::motion) root: Option<Bone>,
}

impl BodyBones {
    pub(in crate::motion) fn of(rig: &Rig) -> Self {
        let skeleton = rig.skeleton();
        let anatomy = rig.anatomy();
        let parents = anatomy.parents(skeleton);
        let first_bone = |role| Some(rig.component_for(BodyPart::new(role))?.bones()[0]);
        let shared = shared_carrier(rig, &parents);
        let is_below_root =
            |bone: &Bone| anatomy.root.iter().any(|&root| skeleton.is_below(*bone, root));
        let hips = (anatomy.hips.or(shared.filter(is_below_root)))
            .or_else(|| [Role::Spine, Role::Tail, Role::Head].into_iter().find_map(first_bone))
            .or(shared)
            .or_else(|| body_parts(rig).next().map(|part| part.bones()[0]))
            .unwrap_or(Bone::new(0));

        let mut is_part = vec![false; parents.len()];
        for bone in body_parts(rig).flat_map(Component::bones) {
            is_part[bone.index()] = true;
        }
        let top = upward(&parents, hips).filter(|bone| is_part[bone.index()]).last();
        let top = top.unwrap_or(hips);
        let root = anatomy.root.iter().copied().find(|&root| skeleton.is_below(top, root));
        Self { hips, top, root }
    }

    /// Whether a bone above the body rests so near the hips that it belongs with them.
    pub(in crate::motion) fn is_near_hips(&self, rig: &Rig, bone: Bone) -> bool {
        let figure = rig.figure();
        figure.position(bone).distance(figure.position(self.top)) < NEAR_HIPS * figure.size
    }
}

/// The components that are known to be parts of the body.
fn body_parts(rig: &Rig) -> impl Iterator<Item = &Component> {
    rig.components().iter().filter(|part| !matches!(part.role(), Role::Root | Role::Other))
}

/// A bone, and then each one that carries it.
fn upward(parents: &[Option<Bone>], bone: Bone) -> impl Iterator<Item = Bone> {
    let parent = |bone: &Bone| parents.get(bone.index()).copied().flatten();
    std::iter::successors(Some(bone), parent).take(parents.len() + 1)
}

/// The lowest bone that carries every part.
fn shared_carrier(rig: &Rig, parents: &[Option<Bone>]) -> Option<Bone> {
    let mut counts = vec![0; parents.len()];
    for bone in body_parts(rig).flat_map(|part| upward(parents, part.bones()[0])) {
        counts[bone.index()] += 1;
    }
    let count = body_parts(rig).count();
    upward(parents, body_parts(rig).next()?.bones()[0]).find(|bone| counts[bone.index()] == count)
}

/// The bone that carries each bone. The body's top has none. `travel` stands for a point that follows
/// the body along the floor. It carries the root if `root_travels`, or if the root moves any skin.
pub(super) fn carriers(
    character: &Character,
    rig: &Rig,
    body: BodyBones,
    travel: Bone,
    root_travels: bool,
) -> Vec<Option<Bone>> {
    let skeleton = rig.skeleton();
    let anatomy = rig.anatomy();
    let mut carriers = anatomy.parents(skeleton);
    carriers[body.top.index()] = None;
    let is_in_body = |carriers: &[Option<Bone>], bone: Bone| {
        upward(carriers, bone).any(|carrier| carrier == body.top)
    };

    // A part that hangs beside the hips goes with them, and so do the bones that lead to it.
    let mut is_above_body = vec![false; carriers.len()];
    for bone in skeleton.ancestors(body.top) {
        is_above_body[bone.index()] = true;
    }
    for part in body_parts(rig) {
        let first = part.bones()[0];
        if !is_in_body(&carriers, first) {
            let branch = upward(&carriers, first).take_while(|bone| !is_above_body[bone.index()]);
            let start = branch.last().unwrap_or(first);
            carriers[start.index()] = Some(body.hips);
        }
    }

    let moves_skin = bones_that_move_skin(character);
    let only_holds_a_skin = |bone: Bone| {
        skeleton.children(bone).is_empty()
            && !moves_skin[bone.index()]
            && character.meshes.iter().any(|mesh| mesh.bone == bone)
    };
    let mut is_character = false;
    let mut has_travel = false;
    let above_body: Vec<Bone> = skeleton.ancestors(body.top).collect();
    for &bone in above_body.iter().rev() {
        is_character |= Some(bone) == body.root;
        let is_pelvis = body.is_near_hips(rig, bone);
        if carriers[bone.index()] != skeleton.parent(bone) {
            has_travel = true;
        } else if moves_skin[bone.index()] && is_pelvis {
            carriers[bone.index()] = Some(body.hips);
            has_travel = true;
        } else if moves_skin[bone.index()] || (root_travels && Some(bone) == body.root) {
            carriers[bone.index()] = Some(travel);
            has_travel = true;
        }
        for &child in skeleton.children(bone).iter().filter(|_| is_character) {
            let is_left_over = carriers[child.index()] == Some(bone)
                && !is_above_body[child.index()]
                && !only_holds_a_skin(child);
            if is_left_over && is_pelvis {
                carriers[child.index()] = Some(body.hips);
            } else if is_left_over && !has_travel {
                carriers[child.index()] = Some(travel);
            }
        }
    }
    for &top in anatomy.root.iter().filter(|top| !is_above_body[top.index()]) {
        if carriers[top.index()] == skeleton.parent(top) && !is_in_body(&carriers, top) {
            carriers[top.index()] = Some(travel);
        }
    }
    carriers
}

/// For each bone, whether a vertex is weighted to it, or a mesh with no skin is fixed to it.
pub(in crate::motion) fn bones_that_move_skin(character: &Character) -> Vec<bool> {
    let mut moves_skin = vec![false; character.skeleton.bone_count()];
    let mut mark = |bone: &Bone| {
        if let Some(moves) = moves_skin.get_mut(bone.index()) {
            *moves = true;
        }
    };
    for mesh in &character.meshes {
        let skin = mesh.skin.and_then(|skin| character.skins.get(skin));
        let Some((skin, influences)) = skin.zip(mesh.influences.as_ref()) else {
            mark(&mesh.bone);
            continue;
        };
        for (joints, weights) in influences.vertices() {
            let weighted = joints.iter().zip(weights).filter(|(_, weight)| **weight > 0.0);
            let bones = weighted.filter_map(|(&joint, _)| skin.joints().get(usize::from(joint)));
            bones.for_each(&mut mark);
        }
    }
    moves_skin
}
