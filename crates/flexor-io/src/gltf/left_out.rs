//! What an animation drives that a clip does not hold.

use super::GltfDocument;
use super::json::Json;
use super::named::named_target;
use super::read::target;

/// Whether it animates anything but bones and named curves, such as a material's colour.
pub(crate) fn has_other_channels(document: &GltfDocument, animation: usize) -> bool {
    let is_other = |channel: Json<'_>| {
        matches!(target(document, &channel), Ok(None)) && named_target(&channel).is_none()
    };
    let channels = document.list("animations").item(animation).get("channels");
    channels.items().into_iter().flatten().any(is_other)
}
