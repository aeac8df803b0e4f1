//! What an animation drives besides the bones of a body.

use super::GltfDocument;
use super::json::Json;
use super::read::target;

/// In words, each once: the VRM expressions, the gaze, the morph targets and any other properties.
pub(crate) fn besides_bones(document: &GltfDocument, animation: usize) -> Vec<String> {
    let vrm = Json::root(&document.json).extension("VRMC_vrm_animation");
    let groups = ["preset", "custom"].map(|group| vrm.value["expressions"][group].as_object());
    let in_words = |channel: &Json<'_>| {
        let aim = channel.get("target");
        let node = &aim.value["node"];
        if let Ok(None) = target(document, channel) {
            let is_morph = aim.get("path").text() == "weights";
            return Some(if is_morph { "morph weights" } else { "animated properties" }.to_owned());
        }
        if !node.is_null() && vrm.value["lookAt"]["node"] == *node {
            return Some("gaze".to_owned());
        }
        let mut expressions = groups.iter().flatten().copied().flatten();
        let (name, _) = expressions.find(|(_, expression)| expression["node"] == *node)?;
        Some(format!("expression {name:?}"))
    };
    let channels = document.list("animations").item(animation).get("channels");
    let mut named = Vec::new();
    for words in channels.items().into_iter().flatten().filter_map(|channel| in_words(&channel)) {
        if !named.contains(&words) {
            named.push(words);
        }
    }
    named
}
