//! Skins, and the pose in which they were bound.
//!
//! glTF ignores where a skinned mesh's node is, and its inverse binds may start from any space. FBX's
//! readers each use a different part of the file, and agree only if the vertices are in the node's own
//! space, and each joint's `TransformLink` is its place in the scene when it was bound.

use std::collections::{BTreeMap, BTreeSet};

use flexor::glam::{DAffine3, DMat3, DVec3};
use flexor::{Bone, Skin};
use flexor_character::Mesh;

use super::geometry::Geometry;
use super::hierarchy::{Content, Hierarchy};
use super::records::{Id, Objects, Properties, Record};
use crate::fbx_layout::Binds;

/// Blender fixes a bone to the tip of its parent if it is bound within a millionth of there, and then
/// ignores its translation. So one that slides is bound this part of its distance to one side.
const ASIDE: f64 = 4e-6;
/// A scale that is nearer to 1 than this is rounding.
const UNSCALED: f64 = 1e-3;
/// How many joints are asked where a source's skin was bound.
const MOST_ASKED: usize = 16;

/// A joint's part in a skin.
struct Cluster {
    deformer: Id,
    model: usize,
    vertices: Vec<i32>,
    weights: Vec<f64>,
    /// Its place in the scene by its inverse bind, and its `Transform`, from the mesh's model to its own.
    link: DAffine3,
    from_mesh: DAffine3,
    mesh_in_scene: DAffine3,
}

pub(super) struct Binder<'a> {
    hierarchy: &'a Hierarchy<'a>,
    ids: &'a [Id],
    /// The models that a take slides.
    sliding: &'a BTreeSet<usize>,
    source: &'a Binds,
    /// Where each skinned mesh, and each joint that has weights, was in the scene when it was bound.
    bound: BTreeMap<usize, DAffine3>,
    /// They wait for the last skin, which may be the one that gives a joint weights.
    clusters: Vec<Cluster>,
}

impl<'a> Binder<'a> {
    pub(super) fn new(
        hierarchy: &'a Hierarchy<'a>,
        ids: &'a [Id],
        sliding: &'a BTreeSet<usize>,
        source: &'a Binds,
    ) -> Self {
        Self { hierarchy, ids, sliding, source, bound: BTreeMap::new(), clusters: Vec::new() }
    }

    /// From the space that a skin's inverse binds start in to the file's scene. Any choice moves the
    /// skin alike. This one puts the joints where an FBX source or an earlier skin has them, or else
    /// near their rest. A joint with no weights has no say, since its inverse bind may be anything.
    pub(super) fn bind_space(&self, skin: &Skin, holder: Bone, meshes: &[&Mesh]) -> DAffine3 {
        let hierarchy = self.hierarchy;
        let weighted = weighted_joints(skin, meshes);
        let joints = || weighted.iter().copied();
        let usable = || joints().filter(|(_, inverse_bind)| inverse_bind.inverse().is_finite());
        if let Some(space) = self.source_space(holder, &weighted) {
            return space;
        }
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

    /// The bind space that puts the joints nearest to the source's links. Each joint gives the same
    /// one, unless a rig file has moved it or the source is at odds with itself.
    fn source_space(&self, holder: Bone, joints: &[(Bone, DAffine3)]) -> Option<DAffine3> {
        let linked = joints.iter().filter_map(|&(joint, inverse_bind)| {
            let link = self.source.links.get(&(holder, joint))?;
            let to_model = self.hierarchy.spaces[joint.index()].matrix * inverse_bind;
            Some(*link * to_model).filter(|space| space.inverse().is_finite())
        });
        let spaces: Vec<DAffine3> = linked.collect();
        let discord = |space: &DAffine3| -> f64 {
            let corners = [DVec3::ZERO, DVec3::X, DVec3::Y, DVec3::Z];
            let apart = |other: &DAffine3| {
                corners.map(|at| space.transform_point3(at).distance(other.transform_point3(at)))
            };
            spaces.iter().flat_map(apart).sum()
        };
        let asked = spaces.iter().step_by(spaces.len().div_ceil(MOST_ASKED).max(1));
        let best = asked.map(|space| (discord(space), *space)).min_by(|a, b| a.0.total_cmp(&b.0));
        best.map(|(_, space)| space)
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
            if !vertices.is_empty() {
                self.bound.entry(model).or_insert(link);
            }
            let from_mesh = to_model * bind_space.inverse() * mesh_in_scene;
            self.clusters.push(Cluster {
                deformer,
                model,
                vertices,
                weights,
                link,
                from_mesh,
                mesh_in_scene,
            });
        }
    }

    /// Adds the skins' joints and the bind pose. Returns the joints that are bound with a scale.
    pub(super) fn finish(mut self, objects: &mut Objects) -> Vec<usize> {
        self.keep_source_places();
        self.bind_without_scale();
        let places = self.places();
        for cluster in std::mem::take(&mut self.clusters) {
            self.bound.entry(cluster.model).or_insert(places[cluster.model]);
            self.add_cluster(objects, cluster, &places);
        }
        self.add_bind_pose(objects, &places);
        let is_scaled = |&index: &usize| {
            let model = &self.hierarchy.models[index];
            let parent = model.parent.map(|parent| places[parent]).unwrap_or_default();
            model.content == Content::Limb && has_scale(parent.inverse() * places[index])
        };
        self.bound.keys().copied().filter(is_scaled).collect()
    }

    /// Blender makes its rest pose of these, so a take fits the source's armature only if they stay.
    fn keep_source_places(&mut self) {
        for &(bone, place) in self.source.places.iter().rev() {
            if let Some(model) = self.hierarchy.owners[bone.index()] {
                self.bound.entry(model).or_insert(place);
            }
        }
    }

    /// Where every model was when the skins were bound. One that nothing places rests in its parent.
    /// So does a joint with no weights, if its inverse bind would give it a scale there.
    fn places(&self) -> Vec<DAffine3> {
        let hierarchy = self.hierarchy;
        let links: BTreeMap<usize, DAffine3> =
            self.clusters.iter().rev().map(|cluster| (cluster.model, cluster.link)).collect();
        let mut places: Vec<DAffine3> = Vec::new();
        for (index, (model, rest)) in hierarchy.models.iter().zip(&hierarchy.rest).enumerate() {
            let parent = model.parent.map(|parent| places[parent]).unwrap_or_default();
            places.push(match (self.bound.get(&index), links.get(&index)) {
                (Some(&place), _) => place,
                (None, Some(&link)) if !has_scale(parent.inverse() * link) => link,
                (None, Some(_)) => {
                    parent * DAffine3::from_rotation_translation(rest.rotation, rest.translation)
                }
                (None, None) => parent * rest.matrix(),
            });
        }
        places
    }

    fn add_cluster(&self, objects: &mut Objects, cluster: Cluster, places: &[DAffine3]) {
        let Cluster { model, mut link, mut from_mesh, .. } = cluster;
        let mut children =
            vec![Record::of("Version", 100), Record::new("UserData", ["".into(), "".into()])];
        if !cluster.vertices.is_empty() {
            children.extend([
                Record::of("Indexes", cluster.vertices),
                Record::of("Weights", cluster.weights),
            ]);
        } else if places[model].inverse().is_finite() {
            link = places[model];
            from_mesh = link.inverse() * cluster.mesh_in_scene;
        }
        let armature = self.armature(model).map(|above| places[above]).unwrap_or_default();
        children.extend([
            Record::of("Transform", from_mesh),
            Record::of("TransformLink", self.set_aside(model, link, places)),
            Record::of("TransformAssociateModel", armature),
        ]);
        let name = &self.hierarchy.models[model].name;
        let id = objects.add(["Deformer", "SubDeformer", "Cluster"], name, children);
        objects.connect(id, cluster.deformer);
        objects.connect(self.ids[model], id);
    }

    fn set_aside(&self, model: usize, link: DAffine3, places: &[DAffine3]) -> DAffine3 {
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
        let armature = self.armature(model).map(|above| places[above]).unwrap_or_default();
        let distance = link.translation.distance(armature.translation);
        DAffine3::from_translation(side * ASIDE * distance.max(offset.y)) * link
    }

    /// The node above a joint's skeleton, by which Blender places the mesh.
    fn armature(&self, model: usize) -> Option<usize> {
        let models = &self.hierarchy.models;
        let upward = std::iter::successors(Some(model), |&model| models[model].parent);
        let top = upward.filter(|&model| models[model].content == Content::Limb).last();
        top.and_then(|top| models[top].parent)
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
    fn add_bind_pose(&mut self, objects: &mut Objects, places: &[DAffine3]) {
        let hierarchy = self.hierarchy;
        for (index, model) in hierarchy.models.iter().enumerate().rev() {
            if model.content == Content::Limb && self.sliding.contains(&index) {
                self.bound.entry(index).or_insert(places[index]);
            }
            if let Some(parent) = model.parent.filter(|_| self.bound.contains_key(&index)) {
                self.bound.entry(parent).or_insert(places[parent]);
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
            let place = if is_limb { self.set_aside(model, place, places) } else { place };
            children.push(Record::group(
                "PoseNode",
                [Record::of("Node", self.ids[model]), Record::of("Matrix", place)],
            ));
        }
        objects.add(["Pose", "Pose", "BindPose"], "BindPose", children);
    }
}

/// Whether it stretches or shears. A mirror alone does neither.
fn has_scale(transform: DAffine3) -> bool {
    let squared = transform.matrix3.transpose() * transform.matrix3;
    !squared.abs_diff_eq(DMat3::IDENTITY, 2.0 * UNSCALED)
}

/// The joints that move some vertex of these meshes, with their inverse binds.
fn weighted_joints(skin: &Skin, meshes: &[&Mesh]) -> Vec<(Bone, DAffine3)> {
    let mut is_weighted = vec![false; skin.joints().len()];
    let influences = meshes.iter().flat_map(|mesh| &mesh.influences);
    for (joints, weights) in influences.flat_map(|all| all.vertices()) {
        for (&joint, _) in joints.iter().zip(weights).filter(|(_, weight)| **weight > 0.0) {
            is_weighted[usize::from(joint)] = true;
        }
    }
    let all = skin.joints().iter().zip(skin.inverse_binds()).zip(is_weighted);
    all.filter(|one| one.1).map(|((&joint, bind), _)| (joint, bind.as_daffine3())).collect()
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
