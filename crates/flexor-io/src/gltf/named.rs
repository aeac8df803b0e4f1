//! Where glTF keeps what a clip holds as named curves. Its readers and writers agree on this.

use flexor::Bone;
use serde_json::Value;

use super::json::Json;

pub(super) const POINTER: &str = "KHR_animation_pointer";
pub(super) const VISIBILITY: &str = "KHR_node_visibility";
pub(super) const VRM_ANIMATION: &str = "VRMC_vrm_animation";

/// A property of a node that becomes named curves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum NamedProperty {
    /// The weights of all its morph targets.
    Weights,
    Visible,
}

/// The node and the property that a channel animates, if that becomes named curves.
pub(super) fn named_target(channel: &Json<'_>) -> Option<(Bone, NamedProperty)> {
    let target = channel.get("target");
    let pointer = target.extension(POINTER).get("pointer").text();
    let (node, path) = match pointer.strip_prefix("/nodes/").and_then(|rest| rest.split_once('/')) {
        Some((node, path)) => (node.parse().ok()?, path),
        None => (target.get("node").count().ok()?, target.get("path").text()),
    };
    let property = match &*path.to_lowercase() {
        "weights" => NamedProperty::Weights,
        "extensions/khr_node_visibility/visible" => NamedProperty::Visible,
        _ => return None,
    };
    (node < crate::limits::NODES).then(|| (Bone::new(node), property))
}

/// The preset and custom expressions of a `VRMC_vrm` or a `VRMC_vrm_animation`, with their names.
pub(super) fn listed_expressions<'a>(vrm: &Json<'a>) -> Vec<(&'a str, Json<'a>)> {
    let mut listed = Vec::new();
    for group in ["preset", "custom"].map(|group| vrm.get("expressions").get(group)) {
        let names = group.value.as_object().into_iter().flat_map(|all| all.keys());
        listed.extend(names.map(|name| (name.as_str(), group.get(name))));
    }
    listed
}

/// The nodes of a VRM animation that stand for no part of the body.
#[derive(Debug)]
pub(super) struct StandIns {
    /// An expression's value is its node's translation along X.
    pub(super) expressions: Vec<(String, Bone)>,
    /// The gaze is this node's rotation: yaw about Y, after pitch about X.
    pub(super) gaze: Option<Bone>,
}

impl StandIns {
    pub(super) fn of(document: &Value) -> Self {
        let root = Json::root(document);
        let vrm = root.extension(VRM_ANIMATION);
        let node =
            |owner: &Json<'_>| owner.get("node").index(&root.get("nodes")).ok().map(Bone::new);
        let listed = listed_expressions(&vrm).into_iter();
        Self {
            expressions: listed
                .filter_map(|(name, json)| Some((name.to_owned(), node(&json)?)))
                .collect(),
            gaze: node(&vrm.get("lookAt")),
        }
    }
}
