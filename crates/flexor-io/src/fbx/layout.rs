//! What ufbx did to a file's unit, axes and nodes, turned round.

use std::collections::BTreeSet;

use flexor::Quat;
use flexor::glam::{DAffine3, DMat3, DQuat, DVec3};
use ufbx::{CoordinateAxis, MirrorAxis};

use super::bone;
use crate::fbx_layout::{Binds, Conversion, FbxLayout, NodeLayout};

/// A node that is `W` in the file is `root_turn * mirror * root * W * own * mirror` in the scene.
/// `root` has the change of axes and unit. `own` aims a camera or a light, and takes the unit back out
/// if the vertices were scaled instead.
pub(super) fn of(scene: &ufbx::Scene, root_turn: Quat) -> FbxLayout {
    let metadata = &scene.metadata;
    let mirror = DMat3::from_diagonal(match metadata.mirror_axis {
        MirrorAxis::None => DVec3::ONE,
        MirrorAxis::X => DVec3::new(-1.0, 1.0, 1.0),
        MirrorAxis::Y => DVec3::new(1.0, -1.0, 1.0),
        MirrorAxis::Z => DVec3::new(1.0, 1.0, -1.0),
    });
    let to_scene = Conversion {
        scale: metadata.root_scale * metadata.geometry_scale,
        axes: DMat3::from_quat(root_turn.as_dquat().normalize())
            * mirror
            * axes(metadata.root_rotation),
    };
    let hidden_layers = scene.display_layers.iter().filter(|layer| !layer.visible);
    let in_hidden_layer: BTreeSet<_> =
        hidden_layers.flat_map(|layer| layer.nodes.iter()).map(|node| bone(node)).collect();
    let node = |node: &ufbx::Node| {
        let is_shown = node.element.props.find_prop("Show").is_none_or(|show| show.value_int != 0);
        let is_added = node.is_root || node.is_scale_helper || node.is_geometry_transform_helper;
        let degrees = |name: &str| {
            let property = node.element.props.find_prop(name).filter(|_| node.use_rotation_space);
            let value = property.map(|property| property.value_vec4);
            value.map(|v| DVec3::new(v.x, v.y, v.z)).filter(|v| v.is_finite()).unwrap_or_default()
        };
        (!is_added).then(|| NodeLayout {
            space: Conversion {
                scale: metadata.geometry_scale.recip(),
                axes: axes(node.adjust_post_rotation) * mirror,
            },
            is_limb: node.bone.is_some() || node.scale_helper.iter().any(|own| own.bone.is_some()),
            is_lod_group: node.attrib_type == ufbx::ElementType::LodGroup,
            is_visible: Some(node.visible && is_shown && !in_hidden_layer.contains(&bone(node))),
            scale_holder: node.scale_helper.as_deref().map(bone),
            pre_rotation: degrees("PreRotation"),
            post_rotation: degrees("PostRotation"),
            // The seventh order, which is spherical, is evaluated as the first.
            rotation_order: if node.use_rotation_space {
                node.rotation_order as usize % 6
            } else {
                0
            },
        })
    };
    let declared = scene.settings.axes;
    let declared = [declared.right, declared.up, declared.front];
    let signed = |axis: CoordinateAxis| (axis as i32 / 2, 1 - 2 * (axis as i32 % 2));
    FbxLayout {
        centimetres_in_unit: 100.0 * scene.settings.unit_meters,
        axes: match declared.contains(&CoordinateAxis::Unknown) {
            true => [(0, 1), (1, 1), (2, 1)],
            false => declared.map(signed),
        },
        scene: to_scene.inverse(),
        nodes: (&scene.nodes).into_iter().map(node).collect(),
        binds: binds(scene, mirror),
    }
}

/// ufbx has put each bind under the root, scaled its translation, and mirrored it.
fn binds(scene: &ufbx::Scene, mirror: DMat3) -> Binds {
    let metadata = &scene.metadata;
    let root = Conversion { scale: metadata.root_scale, axes: axes(metadata.root_rotation) };
    let mirror = DAffine3::from_mat3(mirror);
    let in_file = |m: &ufbx::Matrix| {
        let columns =
            [m.m00, m.m10, m.m20, m.m01, m.m11, m.m21, m.m02, m.m12, m.m22, m.m03, m.m13, m.m23];
        let mut place =
            root.inverse().matrix() * mirror * DAffine3::from_cols_array(&columns) * mirror;
        place.translation /= metadata.geometry_scale;
        Some(place).filter(|place| place.inverse().is_finite())
    };
    let mut binds = Binds::default();
    let poses = scene.poses.iter().filter(|pose| pose.is_bind_pose);
    for posed in poses.flat_map(|pose| pose.bone_poses.iter()) {
        binds
            .places
            .extend(in_file(&posed.bone_to_world).map(|place| (bone(&posed.bone_node), place)));
    }
    for node in &scene.nodes {
        let skins = node.mesh.iter().flat_map(|mesh| mesh.skin_deformers.iter());
        for cluster in skins.flat_map(|skin| skin.clusters.iter()) {
            let joint = cluster.bone_node.as_deref().map(bone);
            if let Some((joint, link)) = joint.zip(in_file(&cluster.bind_to_world)) {
                binds.places.push((joint, link));
                binds.links.insert((bone(node), joint), link);
            }
        }
    }
    binds
}

fn axes(rotation: ufbx::Quat) -> DMat3 {
    DMat3::from_quat(DQuat::from_xyzw(rotation.x, rotation.y, rotation.z, rotation.w).normalize())
}
