//! What an FBX file was like before it was brought to metres and Y up, so that it can be written so again.

use std::collections::BTreeMap;

use flexor::glam::{DAffine3, DMat3, DVec3};
use flexor::{Bone, Skeleton};

/// A change of unit and axes: an even scale, and a rotation that may be mirrored.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Conversion {
    pub(crate) scale: f64,
    pub(crate) axes: DMat3,
}

impl Conversion {
    pub(crate) fn matrix(self) -> DAffine3 {
        DAffine3::from_mat3(self.axes * self.scale)
    }

    pub(crate) fn inverse(self) -> Self {
        Self { scale: self.scale.recip(), axes: self.axes.transpose() }
    }
}

/// A file's unit and axes, and how each of its nodes was stored.
#[derive(Clone, Debug)]
pub(crate) struct FbxLayout {
    /// The header's `UnitScaleFactor`.
    pub(crate) centimetres_in_unit: f64,
    /// The header's right, up and front: for each an axis, of which X is 0, and its sign.
    pub(crate) axes: [(i32, i32); 3],
    /// From the character's scene to the file's.
    pub(crate) scene: Conversion,
    /// By bone. `None` for one that the reader added, such as the root.
    pub(crate) nodes: Vec<Option<NodeLayout>>,
    pub(crate) binds: Binds,
}

impl FbxLayout {
    /// Gives a node to a bone that was added to the end of the skeleton. It has its neighbours' axes.
    pub(crate) fn add_root(&mut self, skeleton: &Skeleton, root: Bone) {
        let parent = skeleton.parent(root);
        let mut near = parent.iter().chain(skeleton.subtree(root));
        let space = near.find_map(|bone| Some((*self.nodes.get(bone.index())?)?.space));
        self.nodes.resize(root.index(), None);
        self.nodes.push(Some(NodeLayout::plain(space.unwrap_or(self.scene), true)));
    }
}

/// Where nodes were in the file's own scene when its skins were bound.
#[derive(Clone, Debug, Default)]
pub(crate) struct Binds {
    /// As its bind poses have them, and then its skins. The last for a node prevails.
    pub(crate) places: Vec<(Bone, DAffine3)>,
    /// Each `TransformLink`, by its mesh's bone and its joint.
    pub(crate) links: BTreeMap<(Bone, Bone), DAffine3>,
}

/// How one node is stored.
#[derive(Clone, Copy, Debug)]
pub(crate) struct NodeLayout {
    /// From the bone's own space to the node's.
    pub(crate) space: Conversion,
    /// Whether it is part of a skeleton.
    pub(crate) is_limb: bool,
    /// Whether its children are levels of detail.
    pub(crate) is_lod_group: bool,
    /// Whether the file shows it. A lower level of detail is hidden in the character, but not here.
    pub(crate) is_visible: Option<bool>,
    /// The added child that holds its scale, if the file does not pass that on plainly.
    pub(crate) scale_holder: Option<Bone>,
    /// Degrees about X, Y and Z. Its rotation is `pre * own * post⁻¹`.
    pub(crate) pre_rotation: DVec3,
    pub(crate) post_rotation: DVec3,
    /// FBX's number for the order of its own angles, from 0 for XYZ to 5 for ZYX.
    pub(crate) rotation_order: usize,
}

impl NodeLayout {
    /// A node with none of FBX's special settings.
    pub(crate) fn plain(space: Conversion, is_limb: bool) -> Self {
        Self {
            space,
            is_limb,
            is_lod_group: false,
            is_visible: None,
            scale_holder: None,
            pre_rotation: DVec3::ZERO,
            post_rotation: DVec3::ZERO,
            rotation_order: 0,
        }
    }
}
