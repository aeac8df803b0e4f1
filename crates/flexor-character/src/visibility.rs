//! Which nodes are drawn, at rest and as a clip shows and hides them.

use std::collections::BTreeMap;

use flexor::{Bone, Skeleton};

use crate::Character;

/// The name of the [curve](flexor::Clip::named_curves) that shows a node at 1 and hides it at 0.
pub fn visibility_curve(skeleton: &Skeleton, bone: Bone) -> String {
    format!("{PREFIX}{}", skeleton.name(bone))
}

/// The name of the node that a curve shows and hides, if it is such a curve.
pub fn shown_by_curve(curve: &str) -> Option<&str> {
    curve.strip_prefix(PREFIX)
}

const PREFIX: &str = "visible:";

impl Character {
    /// For each node, whether its meshes are drawn, given a clip's
    /// [values](flexor::Clip::sample_named). A node that is hidden hides all below it.
    pub fn visible_nodes(&self, values: &BTreeMap<String, f32>) -> Vec<bool> {
        let skeleton = &self.skeleton;
        let mut visible: Vec<bool> =
            skeleton.bones().map(|bone| !self.hidden_nodes.contains(&bone)).collect();
        for (curve, &value) in values {
            if let Some(bone) = shown_by_curve(curve).and_then(|name| skeleton.find(name)) {
                visible[bone.index()] = value > 0.5;
            }
        }
        for &bone in skeleton.order() {
            visible[bone.index()] &=
                skeleton.parent(bone).is_none_or(|above| visible[above.index()]);
        }
        visible
    }

    /// Internal: it may change in any release.
    ///
    /// Moves the meshes that [`hidden_nodes`](Self::hidden_nodes) hide to
    /// [`hidden_meshes`](Self::hidden_meshes).
    #[doc(hidden)]
    pub fn set_hidden_meshes_aside(&mut self) {
        let visible = self.visible_nodes(&BTreeMap::new());
        let hidden =
            self.meshes.extract_if(.., |mesh| visible.get(mesh.bone.index()) == Some(&false));
        self.hidden_meshes.extend(hidden);
    }
}
