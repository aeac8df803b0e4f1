//! Root motion on its way out: the root bone that is added for it, and what a clip's `extras` say of it.

use std::borrow::Cow;
use std::sync::Arc;

use flexor::{Bone, Clip, Skin};
use flexor_io::Export;
use flexor_rig::{
    Component, Rig, Role, Travel, floor_root, measure_clip, move_travel, place_for_root,
};

use crate::Error;
use crate::rigging::RiggedCharacter;
use crate::text::same_name;

/// The entry of a clip's `extras` that holds its velocity and its ground contacts.
const EXTRAS_KEY: &str = "flexor";

/// Whether this choice needs a bone that the character lacks.
fn lacks_root(rigged: &RiggedCharacter, travel: Travel) -> bool {
    travel == Travel::Root && floor_root(&rigged.rig).is_none()
}

/// A bake with its travel moved, as far as the character's own bones allow. Travel that is to go on an
/// added root stays where it is until [`on_added_root`].
pub(crate) fn on_own_bones(
    rigged: &RiggedCharacter,
    clip: Clip,
    travel: Travel,
) -> Result<Clip, Error> {
    if lacks_root(rigged, travel) {
        return Ok(clip);
    }
    move_travel(rigged.character(), &rigged.rig, &clip, travel).map_err(Error::new)
}

/// The character as it is exported with clips of these choices: with a root bone, if one needs it.
pub(crate) fn exported(
    rigged: &RiggedCharacter,
    mut choices: impl Iterator<Item = Travel>,
) -> Result<Cow<'_, RiggedCharacter>, Error> {
    if !choices.any(|travel| lacks_root(rigged, travel)) {
        return Ok(Cow::Borrowed(rigged));
    }
    let skeleton = rigged.rig.skeleton();
    let children = children_of_root(rigged);
    let names = ["Root".to_owned(), "RootMotion".to_owned()].into_iter();
    let mut names = names.chain((2..).map(|number| format!("RootMotion{number}")));
    let is_free =
        |name: &String| skeleton.bones().all(|bone| !same_name(skeleton.name(bone), name));
    let name = names.find(is_free).unwrap_or_default();

    let asset = rigged.asset.with_root_above(&children, &name)?;
    let reposed = rigged.reposed.as_ref().map(|reposed| reposed.with_root_above(&children, &name));
    let reposed = reposed.transpose().map_err(Error::new)?.map(Arc::new);

    let is_apart = |&&bone: &&Bone| {
        let is_in_line =
            |&top: &Bone| skeleton.subtree(top).contains(&bone) || skeleton.is_below(top, bone);
        !children.iter().any(is_in_line)
    };
    let others = rigged.rig.anatomy().root.iter().filter(is_apart);
    let bones = [name].into_iter().chain(others.map(|&bone| skeleton.name(bone).to_owned()));
    let mut description = rigged.rig.description().clone();
    let component = rigged.rig.root().map_or(Role::Root.name(), |root| root.name());
    description.components.entry(component.to_owned()).or_default().bones = Some(bones.collect());
    let character = reposed.as_deref().unwrap_or(asset.character());
    let rig = Rig::new(character, &description).map_err(Error::new)?;
    Ok(Cow::Owned(RiggedCharacter { asset, rig, reposed, ..rigged.clone() }))
}

/// The bones that an added root goes above: the figure's top one, and any others of it beside that.
fn children_of_root(rigged: &RiggedCharacter) -> Vec<Bone> {
    let rig = &rigged.rig;
    let skeleton = rig.skeleton();
    let top = place_for_root(rig);
    let is_under = |bone: Bone, above: Bone| bone == above || skeleton.is_below(bone, above);
    let skins = rigged.character().skins.iter().map(Skin::joints);
    let own_skins = skins.filter(|joints| joints.iter().any(|&joint| is_under(joint, top)));
    let own: Vec<&[Bone]> =
        own_skins.chain(rig.components().iter().map(Component::bones)).collect();
    let is_of_figure = |&bone: &Bone| {
        bone == top || own.iter().copied().flatten().any(|&part| is_under(part, bone))
    };
    let beside = skeleton.bones().filter(|&bone| skeleton.parent(bone) == skeleton.parent(top));
    beside.filter(is_of_figure).collect()
}

/// Finishes what [`on_own_bones`] left, on the character as it is [`exported`].
pub(crate) fn on_added_root(
    rigged: &RiggedCharacter,
    exported: &RiggedCharacter,
    clip: &Clip,
    travel: Travel,
) -> Result<Clip, Error> {
    if !lacks_root(rigged, travel) {
        return Ok(clip.clone());
    }
    move_travel(exported.character(), &exported.rig, clip, travel).map_err(Error::new)
}

/// Writes the velocity and the ground contacts of `clip`, the export's last, beside its other extras.
pub(crate) fn describe(export: &mut Export, rig: &Rig, clip: &Clip) -> Result<(), Error> {
    // By way of text, so that each number keeps the few digits of its `f32`.
    let text = serde_json::to_string(&measure_clip(rig, clip)).map_err(Error::new)?;
    export.set_clip_extra(EXTRAS_KEY, serde_json::from_str(&text).map_err(Error::new)?);
    Ok(())
}
