//! The hierarchy, its skins, and VRM's humanoid map.

use std::collections::{BTreeMap, BTreeSet};

use flexor::glam::{Mat4, Vec3A};
use flexor::{Affine3A, Bone, ModelPose, Quat, Skeleton, Skin, Transform, Vec3};

use super::Reader;
use crate::error::{Error, Result};
use crate::gltf::accessor::Accessor;
use crate::gltf::json::Json;
use crate::gltf::named::VISIBILITY;
use crate::limits;
use crate::space::inverse_or_identity;

impl Reader<'_> {
    pub(super) fn skeleton(&mut self) -> Result<Skeleton> {
        let nodes = self.document.list("nodes");
        let mut parents = vec![None; nodes.len()];
        let (mut rest, mut names) = (Vec::new(), Vec::new());
        for (index, node) in nodes.objects()?.enumerate() {
            for child in node.get("children").items()? {
                let slot = &mut parents[child.index(&nodes)?];
                if let Some(other) = slot.replace(index).filter(|other| *other != index) {
                    return Err(child.fault(format!(
                        "node {} is also a child of node {other}: two parents, or a cycle",
                        child.value
                    )));
                }
            }
            rest.push(self.transform(&node)?);
            names.push(node.get("name").text());
        }
        let skeleton = Skeleton::named(&parents, &rest, &names).map_err(|error| match error {
            flexor::Error::Cycle { .. } => {
                Error::invalid(format!("the nodes form a cycle: {error}"))
            }
            other => other.into(),
        })?;
        limits::check_skeleton(&skeleton)?;
        Ok(skeleton)
    }

    fn transform(&mut self, node: &Json<'_>) -> Result<Transform> {
        let matrix = node.get("matrix").numbers_or(Mat4::IDENTITY.to_cols_array())?;
        if matrix == Mat4::IDENTITY.to_cols_array() {
            return Ok(Transform {
                translation: node.get("translation").numbers_or([0.0; 3])?.into(),
                rotation: Quat::from_array(node.get("rotation").numbers_or([0.0, 0.0, 0.0, 1.0])?),
                scale: node.get("scale").numbers_or([1.0; 3])?.into(),
            });
        }
        let matrix = affine(&matrix);
        let transform = Transform::from_matrix(matrix);
        let size = transform.scale.abs().max_element();
        if !transform.to_matrix().matrix3.abs_diff_eq(matrix.matrix3, 1e-3 * size) {
            self.warnings.push(format!("{}: its matrix has shear, which is ignored", node.label()));
        }
        Ok(transform)
    }

    pub(super) fn hidden_nodes(&self) -> Result<BTreeSet<Bone>> {
        let nodes = self.document.list("nodes").objects()?.enumerate();
        let hidden =
            nodes.filter(|(_, node)| node.value["extensions"][VISIBILITY]["visible"] == false);
        Ok(hidden.map(|(index, _)| Bone::new(index)).collect())
    }

    pub(super) fn skins(&mut self, skeleton: &Skeleton) -> Result<Vec<Skin>> {
        let (nodes, rest) = (self.document.list("nodes"), ModelPose::rest(skeleton));
        let mut skins = Vec::new();
        for skin in self.document.list("skins").objects()? {
            let joints =
                skin.get("joints").items()?.map(|joint| joint.index(&nodes).map(Bone::new));
            let joints: Vec<Bone> = joints.collect::<Result<_>>()?;
            let stored = self.inverse_binds(&skin, joints.len());
            let inverse_binds = self.unless_compressed(&skin, stored)?.unwrap_or_else(|| {
                joints.iter().map(|&joint| inverse_or_identity(rest[joint])).collect()
            });
            let built = Skin::new(skeleton, joints, inverse_binds);
            skins.push(built.map_err(|error| skin.fault(error))?);
        }
        Ok(skins)
    }

    fn inverse_binds(&self, skin: &Json<'_>, joints: usize) -> Result<Vec<Affine3A>> {
        let Some(index) = skin.get("inverseBindMatrices").present() else {
            return Ok(vec![Affine3A::IDENTITY; joints]);
        };
        let numbers = Accessor::at(self.document, &index)?.of_width(16)?.floats(&self.numbers)?;
        Ok(numbers.as_chunks().0.iter().take(joints).map(affine).collect())
    }

    /// A wrong entry is left out with a warning, since the rig can be found without it.
    pub(super) fn humanoid(&mut self) -> BTreeMap<String, Bone> {
        let root = Json::root(&self.document.json);
        let bones = |extension| root.extension(extension).get("humanoid").get("humanBones");
        let mut entries: Vec<(String, Json<'_>)> = Vec::new();
        let current = bones("VRMC_vrm").present().unwrap_or_else(|| bones("VRMC_vrm_animation"));
        if let Some(map) = current.value.as_object() {
            entries.extend(map.keys().map(|name| (name.clone(), current.get(name))));
        } else if let Ok(list) = bones("VRM").items() {
            entries.extend(list.map(|entry| (current_name(entry.get("bone").text()), entry)));
        }
        let mut humanoid = BTreeMap::new();
        for (name, entry) in entries {
            let node = entry.get("node");
            // VRM 0.x exporters list bones that the model lacks as node -1.
            if node.value.is_null() || *node.value == -1 {
                continue;
            }
            match node.index(&root.get("nodes")) {
                Ok(index) => drop(humanoid.insert(name, Bone::new(index))),
                Err(error) => self.warnings.push(format!("{error}; `{name}` is left out")),
            }
        }
        humanoid
    }
}

/// VRM 1.0 moved the names of the thumb's bones one joint outward.
fn current_name(old: &str) -> String {
    old.replace("ThumbProximal", "ThumbMetacarpal").replace("ThumbIntermediate", "ThumbProximal")
}

fn affine(columns: &[f32; 16]) -> Affine3A {
    let column = |index: usize| Vec3A::from(Vec3::from_slice(&columns[4 * index..]));
    Affine3A::from_cols(column(0), column(1), column(2), column(3))
}
