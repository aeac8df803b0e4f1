//! Splits a file's nodes among the figures that it may hold.

use std::collections::BTreeSet;

use flexor::Bone;

use super::nodes::{BoneNode, FileNodes};
use super::skin::Bounds;
use crate::{Character, RigDescription, Role};

/// A skin with fewer joints than this is a prop, and no figure.
const FEWEST_JOINTS: usize = 3;
/// With no skin, a branch of fewer nodes than this is not tried as a figure.
const FEWEST_NODES: usize = 12;
/// A figure of rigid parts has at least this many: a trunk and four limbs.
const FEWEST_PARTS: usize = 5;
/// The most figures that are looked for in one file.
const MOST_FIGURES: usize = 16;

/// For each skeleton that skins are bound to, the top nodes of the part of the file that is its alone.
/// Skins that share joints, or hang one from another, have one skeleton.
pub(super) fn by_skins(character: &Character) -> Vec<Vec<Bone>> {
    let skeleton = &character.skeleton;
    let mut skins_of = vec![Vec::new(); skeleton.bone_count()];
    let skins = character.skins.iter().filter(|skin| skin.joints().len() >= FEWEST_JOINTS);
    let mut groups = Groups(Vec::new());
    for (index, skin) in skins.enumerate() {
        groups.0.push(index);
        for joint in skin.joints() {
            if let Some(skins) = skins_of.get_mut(joint.index()) {
                skins.push(index);
            }
        }
    }

    // A skin at or above each node.
    let mut skin_above: Vec<Option<usize>> = vec![None; skins_of.len()];
    for &bone in skeleton.order() {
        let inherited = skeleton.parent(bone).and_then(|parent| skin_above[parent.index()]);
        let own = &skins_of[bone.index()];
        skin_above[bone.index()] = inherited.or(own.first().copied());
        for (&skin, &above) in own.iter().zip(skin_above[bone.index()].iter().cycle()) {
            groups.join(skin, above);
        }
    }

    let mut within = vec![GroupsWithin::None; skins_of.len()];
    for &bone in skeleton.order().iter().rev() {
        if let Some(skin) = skin_above[bone.index()] {
            within[bone.index()] = GroupsWithin::One(groups.leader(skin));
        }
        if let Some(parent) = skeleton.parent(bone) {
            within[parent.index()] = within[parent.index()].with(within[bone.index()]);
        }
    }
    let mut regions = vec![Vec::new(); groups.0.len()];
    for bone in skeleton.bones() {
        let above = skeleton.parent(bone).map(|parent| within[parent.index()]);
        if let GroupsWithin::One(group) = within[bone.index()]
            && above != Some(GroupsWithin::One(group))
        {
            regions[group].push(bone);
        }
    }
    regions.retain(|tops| !tops.is_empty());
    regions.truncate(MOST_FIGURES);
    regions
}

/// The large branches at the file's topmost fork, other than those of any skin. Beside a skin, only one
/// that holds meshes counts: a bare armature there is a spare one, and moves nothing that is seen.
pub(super) fn by_branches(character: &Character, file: &FileNodes, has_skins: bool) -> Vec<Bone> {
    let skeleton = &character.skeleton;
    let count = |top: Bone, counts: fn(&BoneNode) -> bool| {
        skeleton.subtree(top).iter().filter(|bone| counts(&file.nodes[bone.index()])).count()
    };
    let has_skin = |top: Bone| count(top, |node| node.is_skin_joint) > 0;
    let has_parts = |top: Bone| count(top, |node| node.holds_mesh) >= FEWEST_PARTS;
    let is_large = |&top: &Bone| {
        skeleton.subtree(top).len() >= FEWEST_NODES || has_parts(top) || has_skin(top)
    };
    let roots = skeleton.bones().filter(|&bone| skeleton.parent(bone).is_none());
    let mut tops: Vec<Bone> = roots.filter(is_large).collect();
    while let [only] = tops[..]
        && !file.nodes[only.index()].is_skin_joint
    {
        tops = skeleton.children(only).iter().copied().filter(is_large).collect();
    }
    tops.retain(|&top| !has_skin(top) && (!has_skins || has_parts(top)));
    tops.truncate(MOST_FIGURES);
    tops
}

/// Adds to the skins each figure of rigid parts that stands apart from them all.
pub(super) fn add_rigid_figures(skinned: &mut Vec<Candidate>, rigid: Vec<Candidate>) {
    for figure in rigid.into_iter().filter(|one| limb_count(&one.rig) >= 4) {
        let is_apart = |skin: &Candidate| !touch(skin.bounds, figure.bounds);
        if skinned.iter().all(is_apart) {
            skinned.push(figure);
        }
    }
}

fn touch(one: Option<Bounds>, other: Option<Bounds>) -> bool {
    one.zip(other).is_some_and(|(one, other)| one.touches(other))
}

/// A part of the file that may be a figure, and what was found in it alone.
pub(super) struct Candidate {
    pub top: Bone,
    pub members: Vec<Bone>,
    pub rig: RigDescription,
    /// Round its skin.
    pub bounds: Option<Bounds>,
}

pub(super) struct Sorted {
    /// Each has among its members the skins that it wears.
    pub figures: Vec<Candidate>,
    /// The nodes of skins that are no figure, and that none wears.
    pub strangers: BTreeSet<Bone>,
}

/// Tells figures from hair, cloaks and props that have skins of their own, and from halves of a body.
pub(super) fn sort_candidates(candidates: Vec<Candidate>, have_skins: bool) -> Sorted {
    let has = |one: &Candidate, role: Role| {
        one.rig.components.values().any(|fields| fields.role == Some(role))
    };
    let has_legs = |one: &Candidate| has(one, Role::Leg);
    let standing: Vec<_> =
        candidates.iter().filter(|one| has_legs(one)).map(|one| one.bounds).collect();
    let most_limbs = candidates.iter().map(|one| limb_count(&one.rig)).max().unwrap_or(0);
    let fewest_limbs = if have_skins { most_limbs.min(1) } else { 4 };
    let (mut figures, others): (Vec<_>, Vec<_>) = candidates.into_iter().partition(|one| {
        let is_worn = !has_legs(one) && standing.iter().any(|&bounds| touch(bounds, one.bounds));
        let is_limbless_body = have_skins && has(one, Role::Head);
        (limb_count(&one.rig) >= fewest_limbs || is_limbless_body) && !is_worn
    });

    let has_figures = !figures.is_empty();
    let mut strangers = BTreeSet::new();
    for other in others {
        match figures.iter_mut().find(|figure| touch(figure.bounds, other.bounds)) {
            Some(wearer) => wearer.members.extend(other.members),
            None if other.bounds.is_some() && has_figures => strangers.extend(other.members),
            None => {}
        }
    }
    Sorted { figures, strangers }
}

pub(super) fn limb_count(rig: &RigDescription) -> usize {
    rig.components.values().filter(|fields| fields.role.is_some_and(Role::is_limb)).count()
}

/// Sets of skins, as a forest: each entry is an earlier skin of the same set, or itself.
struct Groups(Vec<usize>);

impl Groups {
    fn leader(&self, mut skin: usize) -> usize {
        while self.0[skin] != skin {
            skin = self.0[skin];
        }
        skin
    }

    fn join(&mut self, one: usize, other: usize) {
        let [one, other] = [one, other].map(|skin| self.leader(skin));
        self.0[one.max(other)] = one.min(other);
    }
}

/// Which sets of skins have joints in a branch.
#[derive(Clone, Copy, PartialEq, Eq)]
enum GroupsWithin {
    None,
    One(usize),
    Several,
}

impl GroupsWithin {
    fn with(self, other: Self) -> Self {
        match (self, other) {
            (Self::None, only) | (only, Self::None) => only,
            _ if self == other => self,
            _ => Self::Several,
        }
    }
}
