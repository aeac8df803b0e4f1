//! A root bone that a glTF source did not have.

use flexor::Bone;
use flexor_character::Character;
use serde_json::{Value, json};

use super::builder::{Builder, push};
use super::rest::inverse_binds;
use crate::error::Result;
use crate::gltf::GltfDocument;
use crate::gltf::accessor::Accessor;

/// Adds the character's last bone, `root`, to the file that was started from `document`.
pub(super) fn add(
    builder: &mut Builder,
    document: &GltfDocument,
    character: &Character,
    root: Bone,
) -> Result<()> {
    let skeleton = &character.skeleton;
    let children: Vec<usize> = skeleton.children(root).iter().map(|child| child.index()).collect();
    let is_child = |node: &Value| children.iter().any(|&child| node.as_f64() == Some(child as f64));
    let take_children = |list: Option<&mut Value>| {
        let Some(Value::Array(nodes)) = list else { return };
        if let Some(place) = nodes.iter().position(is_child) {
            nodes.retain(|node| !is_child(node));
            nodes.insert(place, root.index().into());
        }
    };
    match (skeleton.parent(root), builder.json.get_mut("scenes")) {
        (Some(parent), _) => {
            take_children(builder.json["nodes"][parent.index()].get_mut("children"))
        }
        (None, Some(Value::Array(scenes))) => {
            scenes.iter_mut().for_each(|scene| take_children(scene.get_mut("nodes")));
        }
        (None, _) => {}
    }
    builder.push("nodes", json!({ "name": skeleton.given_name(root), "children": children }));

    let skins = document.list("skins").items()?.zip(&character.skins).enumerate();
    for (index, (source, skin)) in skins.filter(|(_, (_, skin))| skin.joints().contains(&root)) {
        // Inverse binds that could not be read were only guessed at, and must not be written.
        if let Some(binds) = source.get("inverseBindMatrices").present() {
            Accessor::at(document, &binds).map_err(|error| error.at(&binds.place))?;
        }
        let accessor = inverse_binds(builder, skin, skin.joints().len());
        let written = &mut builder.json["skins"][index];
        written["inverseBindMatrices"] = accessor.into();
        push(&mut written["joints"], root.index().into());
        // `skeleton` must name a node that is above all the joints.
        let top = written["skeleton"].as_f64().map(|node| node as usize);
        if top.is_some_and(|top| top < root.index() && skeleton.is_below(Bone::new(top), root)) {
            written["skeleton"] = root.index().into();
        }
    }
    Ok(())
}
