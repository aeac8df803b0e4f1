//! Finds a character's rig with no set-up. docs/finding-the-rig.md gives the method.
//!
//! 1. `holders` undoes a quantiser's nodes. `labels` reads the bones' names, and `skin` what each
//!    moves. `regions` splits the file among its figures, each of which gets a `tree`, with its `ends`.
//! 2. `rehang` and `loose_feet` give that tree the body's own hierarchy, where the file's is another.
//! 3. `pairs` matches branches left with right. `stance` chooses those that the figure stands on, and
//!    `other_limbs` its wings, fins and further arms. `named_limbs` supplies limbs from a humanoid map
//!    or from names. `joints` and `leg_joints` pick the joints along each.
//! 4. `facing` decides up, forward, left and right.
//! 5. `trunk`, `head`, `legless`, `fingers`, `chains` and `root` find the other parts, and `riders`
//!    what must be carried.
//! 6. `describe` writes the components, and `notes` says what is missing or unsure.
//!
//! Most choices go by a score, which is a weighted sum of pieces of evidence. The weights have no
//! units and no derivation: the skeletons of the tests are what holds them.

mod chains;
mod choose;
mod clips;
mod describe;
mod ends;
mod facing;
mod fingers;
mod floor;
mod found_body;
mod head;
mod holders;
mod joints;
mod labels;
mod leg_joints;
mod legless;
mod legs;
mod loose_feet;
mod many_legs;
mod named_limbs;
mod nodes;
mod notes;
mod other_limbs;
mod pairs;
mod regions;
mod rehang;
mod riders;
mod root;
mod skin;
mod stance;
mod symmetry;
mod tree;
mod trunk;
mod words;

use std::collections::BTreeSet;

use flexor::sort::CompactSort;
use flexor::{Bone, ModelPose, Quat, Vec3};

use self::clips::ClipPoses;
use self::describe::{DescriptionWriter, rounded};
use self::floor::Floor;
use self::found_body::FoundBody;
use self::nodes::FileNodes;
use self::pairs::BranchPair;
use self::regions::{Candidate, Sorted};
use self::tree::BoneTree;
use crate::{Character, RigDescription};

/// A figure with four limbs that stands along Y and scores over this needs no second look.
const CLEAR_SCORE: f32 = 2.5;
/// A frame of a clip, or the file's own hierarchy, is preferred only if its figure scores this much more.
const CLEARER_BY: f32 = 0.8;

/// What [`find_rig`] found.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct FoundRig {
    /// The components, each with its role and side, and the way the character faces.
    pub description: RigDescription,
    /// What was not found or is in doubt, and how a rig file puts it right. One sentence or two each.
    pub notes: Vec<String>,
    /// The name of the figure's top node, if the file holds several figures.
    pub figure: Option<String>,
}

/// Finds the limbs, trunk and other parts of a body of any kind. Of several figures, it takes the first
/// that [`find_figures`] gives.
///
/// A VRM humanoid map is followed where there is one. Otherwise shape and skin decide, and names count
/// as far as they agree with those. This never fails: a file that shows no figure gets only `root`.
pub fn find_rig(character: &Character) -> FoundRig {
    find_figures(character).swap_remove(0)
}

/// A rig for each figure in the file: at least one, and the most complete first.
pub fn find_figures(character: &Character) -> Vec<FoundRig> {
    let holders = character.mesh_holders();
    let character = &*holders::without_holders(character, &holders);
    let skeleton = &character.skeleton;
    let file = FileNodes::new(character, &ModelPose::rest(skeleton));
    let clips = ClipPoses::new(character);
    let find_in = |members: &[Bone]| {
        let members: Vec<Bone> =
            members.iter().copied().filter(|bone| !holders.contains(bone)).collect();
        find_figure(character, &file, &clips, &members)
    };
    let below = |tops: &[Bone]| -> Vec<Bone> {
        tops.iter().flat_map(|&top| skeleton.subtree(top)).copied().collect()
    };

    let skins = regions::by_skins(character);
    let has_skins = !skins.is_empty();
    let branches = regions::by_branches(character, &file, has_skins);
    let candidate = |top: Bone, members: Vec<Bone>| Candidate {
        top,
        rig: find_in(&members).description,
        bounds: file.skin.bounds_of(&members),
        members,
    };
    let mut candidates = Vec::new();
    if skins.len() + branches.len() > 1 {
        let rigid: BTreeSet<Bone> = below(&branches).into_iter().collect();
        let skinned = skins.iter().map(|tops| {
            candidate(
                tops[0],
                below(tops).into_iter().filter(|bone| !rigid.contains(bone)).collect(),
            )
        });
        candidates.extend(skinned);
        let branches = branches.iter().map(|&top| candidate(top, below(&[top]))).collect();
        match has_skins {
            true => regions::add_rigid_figures(&mut candidates, branches),
            false => candidates = branches,
        }
    }
    let Sorted { figures, strangers } = regions::sort_candidates(candidates, has_skins);
    if figures.len() < 2 {
        let members: Vec<Bone> =
            skeleton.bones().filter(|bone| !strangers.contains(bone)).collect();
        return vec![find_in(&members)];
    }

    let mut figures: Vec<(Bone, FoundRig)> =
        figures.iter().map(|figure| (figure.top, find_in(&figure.members))).collect();
    figures
        .order_by_key(|(_, rig)| std::cmp::Reverse(regions::limb_count(&rig.description).min(4)));
    let names: Vec<&str> = figures.iter().map(|(top, _)| skeleton.name(*top)).collect();
    let named = figures.into_iter().zip(&names).map(|((_, mut rig), &name)| {
        rig.notes.insert(0, notes::several_figures(name, &names));
        FoundRig { figure: Some(name.to_owned()), ..rig }
    });
    named.collect()
}

/// The figure among these nodes.
fn find_figure(
    character: &Character,
    file: &FileNodes,
    clips: &ClipPoses,
    members: &[Bone],
) -> FoundRig {
    let rest = &file.skin.rest;
    let as_filed = BoneTree::new(&character.skeleton, file, members, rest);
    let Recognition { tree, pairs, mut body, is_mapped } = recognise(character, &as_filed, clips);
    other_limbs::add_named_pairs(&mut body, &tree, &pairs);
    if body.limbs.is_empty() {
        named_limbs::add_named_limbs(&mut body, &tree);
    }
    // With no legs to judge them by, names are all that there is.
    body.trusts_names |= !body.has_legs() || tree.has_named_trunk();
    let mut is_guessed = false;
    if body.limbs.is_empty() {
        legless::orient(&mut body, &tree);
        is_guessed = other_limbs::add_unnamed_pairs(&mut body, &tree, &pairs);
    }
    let sides_misnamed = facing::orient(&mut body, &tree, clips, is_mapped);
    named_limbs::read_uneven_sides(&mut body, &tree);
    named_limbs::add_named_limbs(&mut body, &tree);
    if !body.limbs.is_empty() && !is_mapped {
        is_guessed |= other_limbs::add_unnamed_pairs(&mut body, &tree, &pairs);
    }
    other_limbs::number_from_front(&mut body, &tree);
    for limb in &mut body.limbs {
        fingers::settle_wrist(&tree, limb);
    }
    let trunk = trunk::find_trunk(character, &tree, &body);
    // A lone limb or a prop has no front of its own.
    if body.limbs.is_empty() && trunk.head.is_none() {
        body.forward = FoundBody::default().forward;
    }

    let mut writer = DescriptionWriter::new(character, &tree, &body, clips);
    for limb in &body.limbs {
        writer.add_limb(limb);
    }
    writer.add_trunk(&trunk);
    let chains = chains::find_other_chains(character, &tree, &body, &writer.described.claimed);
    for chain in &chains.kept {
        writer.add_other_chain(chain);
    }
    let worn = root::find_worn_meshes(character, &as_filed, &writer.claimed_bones(), body.up);
    writer.add_riders(&trunk, &worn);
    let root = root::find_root(character, &as_filed, &writer.claimed_bones(), &worn);
    let description = writer.finish(&root);

    let doubts = notes::FinderDoubts {
        sides_misnamed,
        map_unusable: !is_mapped && !character.humanoid.is_empty(),
        found_in_clip: !tree.is_at_rest,
        roles_guessed: is_guessed,
    };
    let notes = notes::write_notes(&tree, &body, &chains, &writer.described, &description, doubts);
    FoundRig { description, notes, figure: None }
}

/// As [`find_rig`], for a host whose scene has another axis up. Only the rest pose is looked at. An
/// `up` that is no direction counts as Y.
pub fn find_rig_with_up(character: &Character, up: Vec3) -> FoundRig {
    let to_y_up = Quat::from_rotation_arc(up.normalize_or(Vec3::Y), Vec3::Y);
    let skeleton = &character.skeleton;
    let mut rest = skeleton.rest().to_vec();
    for top in skeleton.bones().filter(|&bone| skeleton.parent(bone).is_none()) {
        let transform = &mut rest[top.index()];
        transform.translation = to_y_up * transform.translation;
        transform.rotation = to_y_up * transform.rotation;
    }
    let Ok(skeleton) = skeleton.with_rest(&rest) else { return find_rig(character) };
    let mut upright = character.clone();
    upright.skeleton = skeleton;
    upright.clips.clear();
    let mut found = find_rig(&upright);

    let to_host = |vector: [f32; 3]| to_y_up.inverse() * Vec3::from(vector);
    let description = &mut found.description;
    for direction in [&mut description.forward, &mut description.up].into_iter().flatten() {
        *direction = rounded(to_host(*direction));
    }
    for fields in description.components.values_mut() {
        fields.bends_toward = fields.bends_toward.map(|toward| rounded(to_host(toward)));
        for point in [&mut fields.tip, &mut fields.heel, &mut fields.toe].into_iter().flatten() {
            *point = to_host(*point).into();
        }
    }
    found
}

/// A figure, and the pose in which it was recognised.
struct Recognition {
    /// In that pose.
    tree: BoneTree,
    pairs: Vec<BranchPair>,
    body: FoundBody,
    /// The file's humanoid map gave the limbs.
    is_mapped: bool,
}

impl Recognition {
    fn new(character: &Character, mut tree: BoneTree, clips: &ClipPoses) -> Self {
        loose_feet::attach_feet(&mut tree);
        tree.find_mirror();
        let pairs = pairs::likely_pairs(&tree);
        let mapped = named_limbs::mapped_body(character, &tree);
        let is_mapped = mapped.is_some();
        let standing = || stance::standing_body(&tree, &pairs, &Floor::new(&tree), clips);
        let body = mapped.or_else(standing).unwrap_or_default();
        Self { tree, pairs, body, is_mapped }
    }

    fn is_whole(&self) -> bool {
        let body = &self.body;
        body.limbs.len() >= 4 && body.up == Vec3::Y && body.score > CLEAR_SCORE
    }

    /// A skin in a symmetric pose was modelled so, and shows all that there is.
    fn is_clear(&self) -> bool {
        let is_as_modelled =
            self.tree.has_weights && self.tree.mirror.is_some() && self.body.up == Vec3::Y;
        self.is_mapped || self.is_whole() || is_as_modelled
    }
}

/// Takes the hierarchy that the skin gives, unless that lacks limbs which the file's own shows clearly.
fn recognise(character: &Character, as_filed: &BoneTree, clips: &ClipPoses) -> Recognition {
    let in_tree = |mut tree: BoneTree| {
        tree.add_end_points();
        clearest(character, &tree, clips)
    };
    let mut rehung = as_filed.clone();
    rehang::rehang(&mut rehung);
    let has_changed = rehung.parent_indices() != as_filed.parent_indices();
    let by_skin = in_tree(rehung);
    if !has_changed || by_skin.body.limbs.len() >= 4 {
        return by_skin;
    }
    let by_file = in_tree(as_filed.clone());
    let has_more = by_file.body.limbs.len() > by_skin.body.limbs.len();
    if has_more && by_file.body.score > by_skin.body.score + CLEARER_BY { by_file } else { by_skin }
}

/// Looks at the rest pose, and at three frames of two clips if that shows no whole figure.
fn clearest(character: &Character, at_rest: &BoneTree, clips: &ClipPoses) -> Recognition {
    let mut clearest = Recognition::new(character, at_rest.clone(), clips);
    for pose in clips.likely_stances() {
        if clearest.is_clear() {
            break;
        }
        let in_clip = Recognition::new(character, at_rest.posed(pose), clips);
        // A skin's rest pose gives way only to a whole figure that has more limbs.
        let has_more = in_clip.is_whole() && in_clip.body.limbs.len() > clearest.body.limbs.len();
        let may_replace = has_more || !at_rest.has_weights || clearest.body.up != Vec3::Y;
        if may_replace && in_clip.body.score > clearest.body.score + CLEARER_BY {
            clearest = in_clip;
        }
    }
    clearest
}
