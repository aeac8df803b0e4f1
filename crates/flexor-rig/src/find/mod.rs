//! Finds a character's rig with no set-up. docs/finding-the-rig.md gives the method.

mod body;
mod describe;
mod facing;
mod hand;
mod head;
mod joints;
mod label;
mod loose;
mod named;
mod notes;
mod pairs;
mod root;
mod shape;
mod tree;
mod trunk;
mod upright;
mod words;

use flexor::{ModelPose, Vec3};

pub use self::upright::find_rig_with_up;

use self::body::Body;
use self::describe::{Writer, rounded};
use self::tree::Tree;
use crate::{Character, ComponentDescription, Kind, RigDescription};

/// What [`find_rig`] found.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct FoundRig {
    /// The components, and the way the character faces.
    pub description: RigDescription,
    /// What was not found or is in doubt, and how a rig file puts it right. One sentence or two each.
    pub notes: Vec<String>,
}

/// A figure, and the pose in which it was seen.
struct Sighting {
    model: ModelPose,
    tree: Tree,
    body: Body,
    /// The file's humanoid map gave the limbs.
    mapped: bool,
}

/// Finds the limbs, trunk and fingers of a biped or a quadruped.
///
/// A VRM humanoid map is followed where there is one. Otherwise shape decides, and names count as
/// far as they agree with it. This never fails: a file that shows no figure gets only `root`.
pub fn find_rig(character: &Character) -> FoundRig {
    let rest = ModelPose::rest(&character.skeleton);
    let unposed = Tree::new(character);
    let Sighting { model, tree, mut body, mapped } = clearest_sighting(character, &unposed, &rest);
    let misnamed = facing::orient(&mut body, &tree, (character, &model), mapped);
    named::add_named_limbs(&mut body, &tree);
    body.limbs.iter_mut().for_each(|limb| hand::centre_wrist(&tree, limb));
    let trunk = trunk::find_trunk(character, &tree, &body);

    let mut writer = Writer::new(character, &tree, &model, &rest);
    for limb in &body.limbs {
        writer.add_limb(&body, limb);
    }
    writer.add_trunk(&trunk);
    writer.carry_loose_parts(&body, &trunk);
    let parts: Vec<_> = writer.claimed.iter().copied().collect();
    let root = writer.names(&root::find_root(character, &unposed.posed(&rest), &rest, &parts));
    let mut description = writer.description;
    if !root.is_empty() {
        description.components.insert("root".into(), ComponentDescription::new(Kind::Bone, root));
    }
    description.forward = Some(rounded(body.forward));
    description.up = Some(rounded(body.up));

    let doubts = notes::Doubts {
        misnamed,
        map_unusable: !mapped && !character.humanoid.is_empty(),
        seen_in_clip: model != rest,
    };
    let notes = notes::notes(&character.skeleton, &tree, (&body, &trunk), &description, doubts);
    FoundRig { description, notes }
}

/// Looks at the rest pose, and at frames of the first clips if that shows no whole figure.
fn clearest_sighting(character: &Character, unposed: &Tree, rest: &ModelPose) -> Sighting {
    let look = |model: ModelPose| {
        let mut tree = unposed.posed(&model);
        loose::attach_feet(&mut tree);
        let given = named::mapped_body(character, &tree);
        let mapped = given.is_some();
        let body = given.or_else(|| shape::likeliest_body(&tree)).unwrap_or_default();
        Sighting { model, tree, body, mapped }
    };
    let mut clearest = look(rest.clone());
    let frames =
        character.clips.iter().take(2).flat_map(|clip| [0.0, 0.3, 0.6].map(|at| (clip, at)));
    for (clip, fraction) in frames {
        let Body { limbs, up, score, .. } = &clearest.body;
        if clearest.mapped || (limbs.len() >= 4 && *up == Vec3::Y && *score > 2.5) {
            break;
        }
        let mut pose = character.skeleton.rest_pose();
        clip.sample(clip.seconds() * fraction, &mut pose);
        let sighting = look(ModelPose::new(&character.skeleton, &pose));
        if sighting.body.score > clearest.body.score + 0.8 {
            clearest = sighting;
        }
    }
    if clearest.body.limbs.is_empty() {
        named::add_named_limbs(&mut clearest.body, &clearest.tree);
    }
    clearest
}
