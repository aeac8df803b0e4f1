//! Finds a character's rig with no set-up. docs/finding-the-rig.md gives the method.
//!
//! 1. `labels` reads the bones' names, and `tree` measures their branches and their skin.
//! 2. `pairs` matches branches left with right, `joints` picks the joints along each, and `figures`
//!    chooses the pairs that best make a biped or a quadruped. `named_limbs` adds or supplies limbs
//!    from a humanoid map or from names.
//! 3. `facing` decides up, forward, left and right.
//! 4. `trunk`, `head`, `fingers` and `root` find the other parts.
//! 5. `describe` writes the components, and `notes` says what is missing.
//!
//! Most choices go by a score, which is a weighted sum of pieces of evidence. The weights have no
//! units and no derivation: the skeletons of the tests are what holds them.

mod bends;
mod describe;
mod facing;
mod figures;
mod fingers;
mod found_body;
mod head;
mod joints;
mod labels;
mod loose_feet;
mod named_limbs;
mod notes;
mod pairs;
mod root;
mod tree;
mod trunk;
mod words;

use flexor::{ModelPose, Quat, Vec3};

use self::describe::{DescriptionWriter, rounded};
use self::found_body::FoundBody;
use self::tree::BoneTree;
use crate::{Character, RigDescription};

/// A figure with four limbs that stands along Y and scores over this needs no second look.
const CLEAR_SCORE: f32 = 2.5;
/// A frame of a clip is preferred only if its figure scores this much more.
const CLEARER_BY: f32 = 0.8;

/// What [`find_rig`] found.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct FoundRig {
    /// The components, each with its role and side, and the way the character faces.
    pub description: RigDescription,
    /// What was not found or is in doubt, and how a rig file puts it right. One sentence or two each.
    pub notes: Vec<String>,
}

/// Finds the limbs, trunk and fingers of a biped or a quadruped.
///
/// A VRM humanoid map is followed where there is one. Otherwise shape decides, and names count as
/// far as they agree with it. This never fails: a file that shows no figure gets only `root`.
pub fn find_rig(character: &Character) -> FoundRig {
    let rest = ModelPose::rest(&character.skeleton);
    let unposed = BoneTree::new(character);
    let Recognition { pose, tree, mut body, is_mapped } = clearest(character, &unposed, &rest);
    let sides_misnamed = facing::orient(&mut body, &tree, character, &pose, is_mapped);
    named_limbs::add_named_limbs(&mut body, &tree);
    for limb in &mut body.limbs {
        fingers::centre_wrist(&tree, limb);
    }
    let trunk = trunk::find_trunk(character, &tree, &body);

    let mut writer = DescriptionWriter::new(character, &tree, &body, &pose, &rest);
    for limb in &body.limbs {
        writer.add_limb(limb);
    }
    writer.add_trunk(&trunk);
    writer.carry_loose_parts(&trunk);
    let root = root::find_root(character, &unposed.posed(&rest), &rest, &writer.claimed_bones());
    let description = writer.finish(&root);

    let doubts = notes::FinderDoubts {
        sides_misnamed,
        map_unusable: !is_mapped && !character.humanoid.is_empty(),
        found_in_clip: pose != rest,
    };
    let notes = notes::write_notes(&character.skeleton, &tree, &body, &trunk, &description, doubts);
    FoundRig { description, notes }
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
    pose: ModelPose,
    tree: BoneTree,
    body: FoundBody,
    /// The file's humanoid map gave the limbs.
    is_mapped: bool,
}

impl Recognition {
    fn new(character: &Character, unposed: &BoneTree, pose: ModelPose) -> Self {
        let mut tree = unposed.posed(&pose);
        loose_feet::attach_feet(&mut tree);
        let mapped = named_limbs::mapped_body(character, &tree);
        let is_mapped = mapped.is_some();
        let body = mapped.or_else(|| figures::likeliest_body(&tree)).unwrap_or_default();
        Self { pose, tree, body, is_mapped }
    }

    fn is_clear(&self) -> bool {
        let body = &self.body;
        self.is_mapped || (body.limbs.len() >= 4 && body.up == Vec3::Y && body.score > CLEAR_SCORE)
    }
}

/// Looks at the rest pose, and at three frames of the first two clips if that shows no whole figure.
fn clearest(character: &Character, unposed: &BoneTree, rest: &ModelPose) -> Recognition {
    let mut clearest = Recognition::new(character, unposed, rest.clone());
    for clip in character.clips.iter().take(2) {
        for fraction in [0.0, 0.3, 0.6] {
            if clearest.is_clear() {
                break;
            }
            let mut pose = character.skeleton.rest_pose();
            clip.sample(clip.seconds() * fraction, &mut pose);
            let pose = ModelPose::new(&character.skeleton, &pose);
            let in_clip = Recognition::new(character, unposed, pose);
            if in_clip.body.score > clearest.body.score + CLEARER_BY {
                clearest = in_clip;
            }
        }
    }
    if clearest.body.limbs.is_empty() {
        named_limbs::add_named_limbs(&mut clearest.body, &clearest.tree);
    }
    clearest
}
