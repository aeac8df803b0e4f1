//! Which nodes the file has, and their transforms in its own unit and axes.
//!
//! FBX calls a node a *model*. A bone that the FBX reader added has no model: its motion goes to the
//! models below it, and its mesh to the one above. A model holds one thing, so a bone that holds
//! several gets more models, which are fixed to its own.

use std::collections::BTreeSet;

use flexor::glam::{DAffine3, DMat3, DQuat, DVec3};
use flexor::sort::CompactSort;
use flexor::{Bone, Skeleton, Transform};
use flexor_character::Character;
use serde_json::Value;

use crate::convert::euler::{self, Order};
use crate::convert::names::Names;
use crate::fbx_layout::{Binds, Conversion, FbxLayout, NodeLayout};
use crate::precise::{matrix_of, rotation_of};

/// By FBX's number for each.
const ORDERS: [Order; 6] = [[0, 1, 2], [0, 2, 1], [1, 2, 0], [1, 0, 2], [2, 0, 1], [2, 1, 0]];
/// Shear that is less than this part of a node's size is rounding.
const SHEAR: f64 = 1e-4;

/// What a model holds. Each names the bone that it comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Content {
    Nothing,
    Limb,
    Mesh(Bone),
    Camera(Bone),
    Light(Bone),
}

#[derive(Debug)]
pub(super) struct Model {
    pub(super) name: String,
    /// An earlier model.
    pub(super) parent: Option<usize>,
    /// The bone that it is, or else the one whose content it was added for.
    pub(super) bone: Bone,
    pub(super) is_added: bool,
    pub(super) content: Content,
    pub(super) layout: NodeLayout,
}

/// A model in its parent.
#[derive(Clone, Copy, Debug)]
pub(super) struct Local {
    pub(super) translation: DVec3,
    pub(super) rotation: DQuat,
    pub(super) scale: DVec3,
    /// Whether it should also have shear, which it cannot.
    pub(super) lacks_shear: bool,
}

impl Local {
    const IDENTITY: Self = Self {
        translation: DVec3::ZERO,
        rotation: DQuat::IDENTITY,
        scale: DVec3::ONE,
        lacks_shear: false,
    };

    pub(super) fn is_scaled(&self) -> bool {
        !self.scale.abs_diff_eq(DVec3::ONE, 1e-5)
    }

    pub(super) fn matrix(&self) -> DAffine3 {
        DAffine3::from_scale_rotation_translation(self.scale, self.rotation, self.translation)
    }
}

impl Model {
    /// What turns a rotation of this model into its own angles, in degrees and near to some others.
    pub(super) fn to_angles(&self) -> impl Fn(DQuat, DVec3) -> DVec3 + use<> {
        let NodeLayout { pre_rotation, post_rotation, rotation_order, .. } = self.layout;
        let [pre, post] = [pre_rotation, post_rotation].map(|by| euler::rotation(by, ORDERS[0]));
        move |rotation, near| {
            euler::degrees_near(pre.inverse() * rotation * post, ORDERS[rotation_order], near)
        }
    }
}

/// A bone's own space within that of its model, or of the nearest model above it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Space {
    pub(super) matrix: DAffine3,
    /// The rotation and any mirror in it.
    axes: DMat3,
}

impl From<Conversion> for Space {
    fn from(conversion: Conversion) -> Self {
        Self { matrix: conversion.matrix(), axes: conversion.axes }
    }
}

#[derive(Debug)]
pub(super) struct Hierarchy<'a> {
    pub(super) skeleton: &'a Skeleton,
    pub(super) scene: Conversion,
    pub(super) models: Vec<Model>,
    /// For each bone, its own model or else the nearest above it.
    pub(super) owners: Vec<Option<usize>>,
    /// At rest: each model in its parent and in the file's scene, and each bone in its owner.
    pub(super) rest: Vec<Local>,
    pub(super) in_scene: Vec<DAffine3>,
    pub(super) spaces: Vec<Space>,
    pub(super) names: Names,
}

impl<'a> Hierarchy<'a> {
    /// `nodes` are the character's in glTF.
    pub(super) fn new(
        character: &'a Character,
        nodes: &Value,
        layout: &FbxLayout,
        is_from_fbx: bool,
    ) -> Self {
        let skeleton = &character.skeleton;
        let mut hierarchy = Self {
            skeleton,
            scene: layout.scene,
            models: Vec::new(),
            owners: vec![None; skeleton.bone_count()],
            rest: Vec::new(),
            in_scene: Vec::new(),
            spaces: Vec::new(),
            names: Names::new(|character| !matches!(character, '\0' | '\u{1}')),
        };
        for &bone in skeleton.order() {
            let parent = skeleton.parent(bone).and_then(|parent| hierarchy.owners[parent.index()]);
            hierarchy.owners[bone.index()] = parent;
            let Some(layout) = layout.nodes.get(bone.index()).copied().flatten() else { continue };
            let name = skeleton.given_name(bone).to_owned();
            let content = if layout.is_limb { Content::Limb } else { Content::Nothing };
            hierarchy.owners[bone.index()] = Some(hierarchy.models.len());
            hierarchy.models.push(Model { name, parent, bone, is_added: false, content, layout });
        }
        hierarchy.name_models(character, is_from_fbx);
        (hierarchy.rest, hierarchy.spaces) = hierarchy.locals(skeleton.rest());
        hierarchy.add_contents(character, nodes, layout, is_from_fbx);
        for (model, local) in hierarchy.models.iter().zip(&hierarchy.rest) {
            let parent = model.parent.map(|parent| hierarchy.in_scene[parent]);
            hierarchy.in_scene.push(parent.unwrap_or_default() * local.matrix());
        }
        hierarchy
    }

    /// Engines match clips to joints by name. So joints have the first pick, and no name that is made
    /// up takes one that a node has.
    fn name_models(&mut self, character: &Character, is_from_fbx: bool) {
        let joints: BTreeSet<&Bone> =
            character.skins.iter().flat_map(|skin| skin.joints()).collect();
        let mut models: Vec<&mut Model> = self.models.iter_mut().collect();
        let rank = |model: &Model| (!joints.contains(&model.bone), !model.layout.is_limb);
        models.order_by(|a, b| rank(a).cmp(&rank(b)));
        models.retain(|model| {
            let is_free = self.names.is_free(&model.name);
            if is_free {
                self.names.give(&model.name, "");
            }
            !is_free
        });
        // An engine knows the source's nodes by the names that they had, even where those repeat.
        for model in models.into_iter().filter(|_| !is_from_fbx) {
            model.name = self.names.give(&model.name, &format!("node{}", model.bone.index()));
        }
    }

    fn add_contents(
        &mut self,
        character: &Character,
        nodes: &Value,
        layout: &FbxLayout,
        is_from_fbx: bool,
    ) {
        let mut has_mesh = vec![false; self.skeleton.bone_count()];
        for mesh in character.meshes.iter().chain(&character.hidden_meshes) {
            has_mesh[mesh.bone.index()] |= !mesh.triangles.is_empty();
        }
        // glTF's cameras and lights look along -Z. FBX's cameras look along X, and its lights along -Y.
        let quarter = std::f64::consts::FRAC_PI_2;
        for &bone in self.skeleton.order() {
            let node = &nodes[bone.index()];
            let has_light = !node["extensions"]["KHR_lights_punctual"].is_null();
            let contents = [
                (has_mesh[bone.index()], Content::Mesh(bone), "mesh", None),
                (
                    !node["camera"].is_null(),
                    Content::Camera(bone),
                    "camera",
                    Some(DQuat::from_rotation_y(quarter)),
                ),
                (has_light, Content::Light(bone), "light", Some(DQuat::from_rotation_x(quarter))),
            ];
            for (_, content, word, aim) in contents.into_iter().filter(|content| content.0) {
                let parent = self.owners[bone.index()];
                let is_free = |&model: &usize| {
                    self.models[model].content == Content::Nothing && (is_from_fbx || aim.is_none())
                };
                if let Some(model) = parent.filter(is_free) {
                    self.models[model].content = content;
                    continue;
                }
                let name = self.names.give("", &format!("{}_{word}", self.skeleton.name(bone)));
                let layout = NodeLayout::plain(layout.scene, false);
                self.models.push(Model { name, parent, bone, is_added: true, content, layout });
                let space = self.spaces[bone.index()];
                self.rest.push(aim.map_or(Local::IDENTITY, |aim| Local {
                    translation: space.matrix.translation,
                    rotation: DQuat::from_mat3(&(space.axes * space.axes.determinant())) * aim,
                    ..Local::IDENTITY
                }));
            }
        }
    }

    /// The transform of each model that is a bone's own, and each bone's space in its owner.
    pub(super) fn locals(&self, pose: &[Transform]) -> (Vec<Local>, Vec<Space>) {
        let mut locals = Vec::with_capacity(self.models.len());
        let mut spaces = vec![Space::from(self.scene); pose.len()];
        for &bone in self.skeleton.order() {
            let above = self
                .skeleton
                .parent(bone)
                .map_or(self.scene.into(), |parent| spaces[parent.index()]);
            let local = &pose[bone.index()];
            let space = Space {
                matrix: above.matrix * matrix_of(local),
                axes: above.axes * DMat3::from_quat(rotation_of(local)),
            };
            spaces[bone.index()] = space;
            let owner = self.owners[bone.index()].map(|model| &self.models[model]);
            let Some(Model { layout, .. }) = owner.filter(|model| model.bone == bone) else {
                continue;
            };

            let held_scale = layout.scale_holder.map(|holder| matrix_of(&pose[holder.index()]));
            let wanted =
                space.matrix * held_scale.unwrap_or_default() * layout.space.inverse().matrix();
            let axes = space.axes * layout.space.axes.transpose();
            // Taking the rotation as known keeps a scale's signs, and copes with a scale of zero.
            let stretch = axes.transpose() * wanted.matrix3;
            let scale = DVec3::new(stretch.x_axis.x, stretch.y_axis.y, stretch.z_axis.z);
            let size = scale.abs().max_element();
            let local = Local {
                translation: wanted.translation,
                rotation: DQuat::from_mat3(&axes).normalize(),
                scale,
                lacks_shear: !stretch.abs_diff_eq(DMat3::from_diagonal(scale), SHEAR * size),
            };
            // Whatever the model lacks is handed down, so that the joints below it are still in place.
            let rest_of_it =
                Some(local.matrix().inverse() * space.matrix).filter(DAffine3::is_finite);
            let matrix = rest_of_it.unwrap_or(layout.space.matrix());
            spaces[bone.index()] = Space { matrix, axes: layout.space.axes };
            locals.push(local);
        }
        (locals, spaces)
    }

    /// From a bone's own space to the file's scene, at rest.
    pub(super) fn bone_in_scene(&self, bone: Bone) -> DAffine3 {
        let owner = self.owners[bone.index()].map(|model| self.in_scene[model]);
        owner.unwrap_or_default() * self.spaces[bone.index()].matrix
    }
}

/// The layout for a character that did not come from FBX, which is the one that Maya gives: centimetres,
/// Y up, no scale at rest, and joints whose own angles are zero at rest.
pub(super) fn usual_layout(character: &Character) -> FbxLayout {
    let skeleton = &character.skeleton;
    let scene = Conversion { scale: 100.0, axes: DMat3::IDENTITY };
    let is_limb = limbs(character);
    let mut nodes: Vec<Option<NodeLayout>> = vec![None; skeleton.bone_count()];
    for &bone in skeleton.order() {
        let rest = &skeleton.rest()[bone.index()];
        let parent = skeleton.parent(bone).and_then(|parent| nodes[parent.index()]);
        let above = parent.map_or(scene.scale, |parent| parent.space.scale);
        let sizes = rest.scale.as_dvec3().abs();
        let is_even = sizes.max_element() <= sizes.min_element() * 1.001;
        let scale = Some(above * sizes.x).filter(|scale| is_even && (1e-9..1e9).contains(scale));
        let mut node = NodeLayout::plain(
            Conversion { scale: scale.unwrap_or(above), ..scene },
            is_limb[bone.index()],
        );
        if node.is_limb {
            node.pre_rotation = euler::degrees_near(rotation_of(rest), ORDERS[0], DVec3::ZERO);
        }
        nodes[bone.index()] = Some(node);
    }
    let axes = [(0, 1), (1, 1), (2, 1)];
    FbxLayout { centimetres_in_unit: 1.0, axes, scene, nodes, binds: Binds::default() }
}

/// For each node, whether it is part of a skeleton: a joint, a human bone, or on the way from one joint
/// of a skin to another. Blender makes one armature only of nodes that are joined so.
fn limbs(character: &Character) -> Vec<bool> {
    let skeleton = &character.skeleton;
    let mut is_limb = vec![false; skeleton.bone_count()];
    let joints = character.skins.iter().flat_map(|skin| skin.joints());
    joints.chain(character.humanoid.values()).for_each(|joint| is_limb[joint.index()] = true);
    let mut joints_below = vec![0_usize; skeleton.bone_count()];
    for &bone in skeleton.order().iter().rev() {
        joints_below[bone.index()] += usize::from(is_limb[bone.index()]);
        if let Some(parent) = skeleton.parent(bone) {
            joints_below[parent.index()] += joints_below[bone.index()];
        }
    }
    // The highest node that is to be below a limb, or below the node that holds a whole skin.
    let mut is_holder = vec![false; skeleton.bone_count()];
    for skin in &character.skins {
        let Some(&first) = skin.joints().first() else { continue };
        let mut top = Some(first);
        for &joint in skin.joints() {
            while let Some(above) =
                top.filter(|&top| top != joint && !skeleton.is_below(joint, top))
            {
                top = skeleton.parent(above);
            }
        }
        top.into_iter().for_each(|top| is_holder[top.index()] = true);
    }
    for &bone in skeleton.order() {
        let is_inside = |parent: Bone| is_limb[parent.index()] || is_holder[parent.index()];
        let is_on_the_way =
            skeleton.parent(bone).is_some_and(is_inside) && joints_below[bone.index()] > 0;
        is_limb[bone.index()] |= is_on_the_way;
    }
    is_limb
}
