//! Skins, and the pose in which they were bound.
//!
//! glTF ignores where a skinned mesh's node is, and its inverse binds may start from any space. FBX's
//! readers each use a different part of the file, and agree only if the vertices are in the node's own
//! space, and each joint's `TransformLink` is its place in the scene when it was bound.

use std::collections::{BTreeMap, BTreeSet};

use flexor::glam::{DAffine3, DVec3};
use flexor::{Bone, Skin};

use super::geometry::Geometry;
use super::hierarchy::{Content, Hierarchy};
use super::records::{Id, Objects, Properties, Record};

/// Blender fixes a bone to the tip of its parent if it is bound within a millionth of there, and then
/// ignores its translation. So one that slides is bound this part of its distance to one side.
const ASIDE: f64 = 4e-6;

pub(super) struct Binder<'a> {
    hierarchy: &'a Hierarchy<'a>,
    ids: &'a [Id],
    /// The models that a take slides.
    sliding: &'a BTreeSet<usize>,
    /// Where each joint and skinned mesh was in the scene when it was bound, by model.
    bound: BTreeMap<usize, DAffine3>,
}

impl<'a> Binder<'a> {
    pub(super) fn new(
        hierarchy: &'a Hierarchy<'a>,
        ids: &'a [Id],
        sliding: &'a BTreeSet<usize>,
    ) -> Self {
        Self { hierarchy, ids, sliding, bound: BTreeMap::new() }
    }

    /// From the space that a skin's inverse binds start in to the file's scene. Any choice moves the
    /// skin alike. This one puts the joints where an earlier skin has them, or else near their rest.
    pub(super) fn bind_space(&self, skin: &Skin, holder: Bone) -> DAffine3 {
        let hierarchy = self.hierarchy;
        let joints = || {
            skin.joints()
                .iter()
                .copied()
                .zip(skin.inverse_binds().iter().map(|bind| bind.as_daffine3()))
        };
        let usable = || joints().filter(|(_, inverse_bind)| inverse_bind.inverse().is_finite());
        let shared = usable().find_map(|(joint, inverse_bind)| {
            let link = self.bound.get(&hierarchy.owners[joint.index()]?)?;
            Some(*link * hierarchy.spaces[joint.index()].matrix * inverse_bind)
        });
        let Some((top, inverse_bind)) =
            usable().min_by_key(|(joint, _)| hierarchy.owners[joint.index()])
        else {
            return hierarchy.scene.matrix();
        };
        let by_top = hierarchy.bone_in_scene(top) * inverse_bind;
        let distance = |space: &DAffine3| -> f64 {
            let from_rest = |(joint, inverse_bind): (Bone, DAffine3)| {
                (*space * inverse_bind.inverse())
                    .translation
                    .distance(hierarchy.bone_in_scene(joint).translation)
            };
            usable().map(from_rest).sum()
        };
        // A mesh is usually bound where its node is, or else at the origin.
        let slack =
            2.0 * distance(&by_top) + 1e-4 * hierarchy.scene.scale * skin.joints().len() as f64;
        let fits = |space: &DAffine3| {
            let volume = space.matrix3.determinant() / by_top.matrix3.determinant();
            (volume - 1.0).abs() < 1e-4 && distance(space) <= slack
        };
        let usual =
            [hierarchy.bone_in_scene(holder), hierarchy.scene.matrix()].into_iter().find(fits);
        let chosen = [shared, usual, Some(by_top)]
            .into_iter()
            .flatten()
            .find(|space| space.inverse().is_finite());
        chosen.unwrap_or(hierarchy.scene.matrix())
    }

    /// Where a skinned mesh's model is taken to be. One that is scaled to nothing could hold no vertices.
    pub(super) fn mesh_in_scene(&self, model: usize) -> DAffine3 {
        Some(self.hierarchy.in_scene[model])
            .filter(|place| place.inverse().is_finite())
            .unwrap_or_default()
    }

    /// Adds a skin to the mesh `mesh`, which the model `holder` has.
    pub(super) fn add_skin(
        &mut self,
        objects: &mut Objects,
        (skin, bind_space): (&Skin, DAffine3),
        geometry: &Geometry<'_>,
        (holder, mesh): (usize, Id),
    ) {
        let hierarchy = self.hierarchy;
        let children = [Record::of("Version", 101), Record::of("Link_DeformAcuracy", 50.0)];
        let deformer =
            objects.add(["Deformer", "Deformer", "Skin"], &hierarchy.models[holder].name, children);
        objects.connect(deformer, mesh);
        let mesh_in_scene = self.mesh_in_scene(holder);
        self.bound.insert(holder, mesh_in_scene);
        let joints = skin.joints().iter().zip(skin.inverse_binds());
        for ((joint, inverse_bind), (vertices, weights)) in
            joints.zip(weights_by_joint(skin, geometry))
        {
            // A vertex with no joint goes with the mesh's own node.
            let Some(model) = hierarchy.owners[joint.index()].filter(|&model| model != holder)
            else {
                continue;
            };
            let to_model = hierarchy.spaces[joint.index()].matrix * inverse_bind.as_daffine3();
            let link = Some(bind_space * to_model.inverse()).filter(DAffine3::is_finite);
            let link = link.unwrap_or(hierarchy.in_scene[model]);
            self.bound.entry(model).or_insert(link);
            let mut children =
                vec![Record::of("Version", 100), Record::new("UserData", ["".into(), "".into()])];
            if !vertices.is_empty() {
                children.extend([Record::of("Indexes", vertices), Record::of("Weights", weights)]);
            }
            children.extend([
                Record::of("Transform", to_model * bind_space.inverse() * mesh_in_scene),
                Record::of("TransformLink", self.set_aside(model, link)),
                Record::of("TransformAssociateModel", self.armature_in_scene(model)),
            ]);
            let cluster = objects.add(
                ["Deformer", "SubDeformer", "Cluster"],
                &hierarchy.models[model].name,
                children,
            );
            objects.connect(cluster, deformer);
            objects.connect(self.ids[model], cluster);
        }
    }

    fn set_aside(&self, model: usize, link: DAffine3) -> DAffine3 {
        let hierarchy = self.hierarchy;
        let Some(parent) = hierarchy.models[model].parent.filter(|_| self.sliding.contains(&model))
        else {
            return link;
        };
        let offset = hierarchy.rest[model].translation;
        if offset.x.abs().max(offset.z.abs()) > 1e-3 * offset.y {
            return link;
        }
        let side = hierarchy.in_scene[parent].matrix3.x_axis.normalize_or(DVec3::X);
        let distance = link.translation.distance(self.armature_in_scene(model).translation);
        DAffine3::from_translation(side * ASIDE * distance.max(offset.y)) * link
    }

    /// The node above a joint's skeleton, by which Blender places the mesh.
    fn armature_in_scene(&self, model: usize) -> DAffine3 {
        let models = &self.hierarchy.models;
        let upward = std::iter::successors(Some(model), |&model| models[model].parent);
        let top = upward.filter(|&model| models[model].content == Content::Limb).last();
        let above = top.and_then(|top| models[top].parent);
        above.map(|above| self.hierarchy.in_scene[above]).unwrap_or_default()
    }

    /// Blender drops whatever scale a joint was bound with. A skeleton with no skin may be bound in any
    /// pose, so one that has scale is bound without it.
    fn bind_without_scale(&mut self) {
        let hierarchy = self.hierarchy;
        let limbs = || {
            (0..hierarchy.models.len())
                .filter(|&model| hierarchy.models[model].content == Content::Limb)
        };
        if !self.bound.is_empty() || !limbs().any(|model| hierarchy.rest[model].is_scaled()) {
            return;
        }
        for model in limbs() {
            let place =
                |parent: usize| *self.bound.get(&parent).unwrap_or(&hierarchy.in_scene[parent]);
            let parent = hierarchy.models[model].parent.map(place).unwrap_or_default();
            let rest = &hierarchy.rest[model];
            self.bound.insert(
                model,
                parent * DAffine3::from_rotation_translation(rest.rotation, rest.translation),
            );
        }
    }

    /// Adds the bind pose, which must also list every node above a joint or a skinned mesh.
    pub(super) fn add_bind_pose(mut self, objects: &mut Objects) {
        self.bind_without_scale();
        let hierarchy = self.hierarchy;
        for (index, model) in hierarchy.models.iter().enumerate().rev() {
            if model.content == Content::Limb && self.sliding.contains(&index) {
                self.bound.entry(index).or_insert(hierarchy.in_scene[index]);
            }
            if let Some(parent) = model.parent.filter(|_| self.bound.contains_key(&index)) {
                self.bound.entry(parent).or_insert(hierarchy.in_scene[parent]);
            }
        }
        if self.bound.is_empty() {
            return;
        }
        let mut children = vec![
            Record::of("Type", "BindPose"),
            Record::of("Version", 100),
            Properties::default().record(),
            Record::of("NbPoseNodes", self.bound.len() as i32),
        ];
        for (&model, &place) in &self.bound {
            let is_limb = hierarchy.models[model].content == Content::Limb;
            let place = if is_limb { self.set_aside(model, place) } else { place };
            children.push(Record::group(
                "PoseNode",
                [Record::of("Node", self.ids[model]), Record::of("Matrix", place)],
            ));
        }
        objects.add(["Pose", "Pose", "BindPose"], "BindPose", children);
    }
}

/// For each of a skin's joints, the vertices that it moves and by how much.
fn weights_by_joint(skin: &Skin, geometry: &Geometry<'_>) -> Vec<(Vec<i32>, Vec<f64>)> {
    let by_part: Vec<Vec<(&[u16], &[f32])>> = geometry
        .parts
        .iter()
        .map(|part| part.mesh.influences.iter().flat_map(|all| all.vertices()).collect())
        .collect();
    let mut lists = vec![(Vec::new(), Vec::new()); skin.joints().len()];
    for (number, &(part, vertex)) in geometry.vertices.iter().enumerate() {
        let Some(&(joints, weights)) = by_part[part].get(vertex) else { continue };
        for (&joint, &weight) in joints.iter().zip(weights).filter(|(_, weight)| **weight > 0.0) {
            let (vertices, weights) = &mut lists[usize::from(joint)];
            // A vertex may list a joint twice.
            if vertices.last() != Some(&(number as i32)) {
                vertices.push(number as i32);
                weights.push(0.0);
            }
            weights.last_mut().into_iter().for_each(|sum| *sum += f64::from(weight));
        }
    }
    lists
}
