//! Which nodes are hidden: by their own properties, by a display layer, or as a lower level of detail.
//!
//! In glTF a hidden node hides all below it. In FBX a child may opt out of that.

use std::collections::{BTreeMap, BTreeSet};

use flexor::{Bone, Skeleton};
use ufbx::{ElementType, Exporter};

use super::bone;

pub(super) struct Visibility {
    pub(super) hidden: BTreeSet<Bone>,
    /// The nodes that a take's curve of `Visibility` shows and hides.
    pub(super) switchable: BTreeSet<Bone>,
}

pub(super) fn read(
    scene: &ufbx::Scene,
    skeleton: &Skeleton,
    warnings: &mut Vec<String>,
) -> Visibility {
    let is_off = |node: &ufbx::Node, name: &str| {
        node.element.props.find_prop(name).is_some_and(|property| property.value_int == 0)
    };
    let mut always_hidden = lower_levels(scene, warnings);
    let layers = scene.display_layers.iter().filter(|layer| !layer.visible);
    always_hidden.extend(layers.flat_map(|layer| layer.nodes.iter()).map(|node| bone(node)));
    always_hidden
        .extend(scene.nodes.iter().filter(|node| is_off(node, "Show")).map(|node| bone(node)));

    // Blender hides an armature and leaves its meshes.
    let from_blender =
        matches!(scene.metadata.exporter, Exporter::BlenderBinary | Exporter::BlenderAscii);
    let mut has_content = vec![false; skeleton.bone_count()];
    let mut has_free_content = has_content.clone();
    let mut visibility = Visibility { hidden: BTreeSet::new(), switchable: BTreeSet::new() };
    for &own in skeleton.order().iter().rev() {
        let index = own.index();
        let node = &scene.nodes[index];
        let is_drawn = node.mesh.is_some() || node.light.is_some();
        let is_hidden = !node.visible || always_hidden.contains(&own);
        has_content[index] |= is_drawn;
        if has_content[index] && !has_free_content[index] {
            visibility.hidden.extend(is_hidden.then_some(own));
            visibility.switchable.extend((!always_hidden.contains(&own)).then_some(own));
        } else if is_hidden && is_drawn {
            let name = skeleton.name(own);
            warnings.push(format!(
                "node `{name}` is shown, since glTF would hide its children with it"
            ));
        }
        if let Some(parent) = skeleton.parent(own).filter(|_| has_content[index]) {
            let is_helper = node.is_geometry_transform_helper || node.is_scale_helper;
            let opts_out = !is_helper && (from_blender || is_off(node, "Visibility Inheritance"));
            has_content[parent.index()] = true;
            has_free_content[parent.index()] |=
                (opts_out || has_free_content[index]) && !visibility.hidden.contains(&own);
        }
    }
    visibility
}

/// All but the first child of each LOD group. Siblings named `NAME_LOD0`, `NAME_LOD1` and so on are
/// such a group too, as they are to game engines.
fn lower_levels(scene: &ufbx::Scene, warnings: &mut Vec<String>) -> BTreeSet<Bone> {
    let mut lower = BTreeSet::new();
    for parent in &scene.nodes {
        let children = parent.children.iter().filter(|child| !child.is_scale_helper);
        let mut groups: BTreeMap<&str, Vec<(usize, Bone)>> = BTreeMap::new();
        for (place, child) in children.enumerate() {
            let level = match parent.attrib_type {
                ElementType::LodGroup => Some((&*parent.element.name, place)),
                _ => named_level(&child.element.name).filter(|_| child.bone.is_none()),
            };
            if let Some((group, level)) = level {
                groups.entry(group).or_default().push((level, bone(child)));
            }
        }
        for (group, levels) in groups {
            let finest = levels.iter().map(|(level, _)| *level).min();
            let others = levels.iter().filter(|(level, _)| Some(*level) != finest);
            let count = lower.len();
            lower.extend(others.map(|(_, node)| *node));
            if lower.len() > count {
                warnings.push(format!(
                    "LOD group `{group}`: glTF cannot switch levels, so all but the first are hidden"
                ));
            }
        }
    }
    lower
}

fn named_level(name: &str) -> Option<(&str, usize)> {
    let (group, level) = name.rsplit_once('_')?;
    Some((group, level.to_ascii_uppercase().strip_prefix("LOD")?.parse().ok()?))
}
