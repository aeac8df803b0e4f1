//! A glTF document as binary FBX. Every source becomes glTF first, so all take this one road.

mod extras;
mod geometry;
mod header;
mod hierarchy;
mod left_out;
mod materials;
mod models;
mod records;
mod skins;
mod takes;

use std::collections::BTreeMap;

use flexor::{Bone, Clip};
use flexor_character::{Character, Mesh};

use self::geometry::{Geometry, Part};
use self::hierarchy::{Content, Hierarchy};
use self::materials::Materials;
use self::records::{Id, Objects};
use self::skins::Binder;
use self::takes::Animator;
use super::converted::{Converted, naming};
use super::instants;
use super::names::Names;
use crate::error::Result;
use crate::fbx_layout::FbxLayout;
use crate::gltf::{self, GltfDocument};
use crate::limits::{self, Allowance};

/// `character` is what was read from `document`. With the layout of an FBX `source`, the file has that
/// one's unit, axes and nodes.
pub(crate) fn write(
    character: &Character,
    document: &GltfDocument,
    source: Option<&FbxLayout>,
) -> Result<Converted> {
    let frames =
        character.clips.iter().map(|clip| f64::from(clip.seconds()) * instants::frame_rate(clip));
    let curves = character.skeleton.bone_count() + character.face.morphs.len();
    limits::check_output(frames.sum::<f64>() as usize, curves)
        .map_err(|error| error.at("its takes"))?;
    let json = &document.json;
    let layout = source.cloned().unwrap_or_else(|| hierarchy::usual_layout(character));
    let hierarchy = Hierarchy::new(character, &json["nodes"], &layout, source.is_some());
    let mut objects = Objects::default();
    let ids = models::add(&mut objects, &hierarchy, character, json);

    let mut animator = Animator::new(&hierarchy, character, &ids);
    let mut take_names = Names::new(|character| !matches!(character, '\0' | '\u{1}'));
    let mut takes = Vec::new();
    for (index, clip) in character.clips.iter().enumerate() {
        let name = take_names.give(clip.name(), &format!("take{index}"));
        takes.push(animator.add_take(&mut objects, name, clip, &json["animations"][index])?);
    }

    let mut meshes = Meshes {
        character,
        document,
        hierarchy: &hierarchy,
        ids: &ids,
        materials: Materials::new(json, &character.images, source.is_some()),
        binder: Binder::new(&hierarchy, &ids, &animator.sliding, &layout.binds),
        allowance: document.allowance(),
    };
    for (morph, channel) in meshes.add_all(&mut objects)? {
        let curve = &character.face.morphs[morph].name;
        takes.iter().for_each(|take| take.add_weight(&mut objects, curve, channel));
    }
    let scaled = meshes.binder.finish(&mut objects);

    let renamed = hierarchy.names.changed.iter().chain(&take_names.changed);
    let sheared = animator.sheared.iter().map(|&model| &hierarchy.models[model].name);
    let warnings = [
        left_out::warning(json),
        naming("FBX's nodes and takes are told apart by name, so these are changed:", renamed),
        naming(
            "engines take no shear from FBX, so joints keep their places but the skin differs at",
            sheared,
        ),
        naming(
            "Blender drops the scale that a joint was bound with, and so may misplace the skin at",
            scaled.into_iter().map(|model| &hierarchy.models[model].name),
        ),
    ];
    let warnings = warnings.into_iter().flatten().chain(meshes.materials.warnings()).collect();
    let still = Clip::new("", Vec::new());
    let fps = instants::frame_rate(character.clips.last().unwrap_or(&still));
    Ok(Converted {
        bytes: records::encode(&header::around(objects, &layout, &takes, fps))?,
        warnings,
    })
}

/// Adds each model's mesh, with its materials and its skin.
struct Meshes<'a> {
    character: &'a Character,
    document: &'a GltfDocument,
    hierarchy: &'a Hierarchy<'a>,
    ids: &'a [Id],
    materials: Materials<'a>,
    binder: Binder<'a>,
    allowance: Allowance,
}

impl<'a> Meshes<'a> {
    /// Returns the channel of each blend shape, after its morph's index.
    fn add_all(&mut self, objects: &mut Objects) -> Result<Vec<(usize, Id)>> {
        let mut by_node: BTreeMap<Bone, Vec<&Mesh>> = BTreeMap::new();
        for mesh in self.character.meshes.iter().chain(&self.character.hidden_meshes) {
            by_node.entry(mesh.bone).or_default().push(mesh);
        }
        let mut channels = Vec::new();
        for (index, model) in self.hierarchy.models.iter().enumerate() {
            if let Content::Mesh(bone) = model.content {
                channels.extend(self.add(objects, index, bone, &by_node[&bone])?);
            }
        }
        Ok(channels)
    }

    fn add(
        &mut self,
        objects: &mut Objects,
        model: usize,
        bone: Bone,
        meshes: &[&'a Mesh],
    ) -> Result<Vec<(usize, Id)>> {
        let mut slots = BTreeMap::new();
        let mut parts = Vec::new();
        for (&mesh, uv_sets) in
            meshes.iter().zip(gltf::uv_sets(self.document, bone.index(), &self.allowance)?)
        {
            let next = slots.len() as i32;
            let slot = *slots.entry(mesh.material).or_insert(next);
            // A model's materials are numbered in the order that they are connected.
            if slot == next {
                let material = self.materials.id(objects, mesh.material);
                objects.connect(material, self.ids[model]);
            }
            let uv_transforms = (0..uv_sets.len())
                .map(|set| self.materials.uv_transform(mesh.material, set))
                .collect();
            parts.push(Part { mesh, uv_sets, uv_transforms, slot });
        }

        let skin = meshes.iter().find_map(|mesh| mesh.skin).map(|skin| &self.character.skins[skin]);
        let bound = skin.map(|skin| (skin, self.binder.bind_space(skin, bone, meshes)));
        let to_model = match bound {
            Some((_, bind_space)) => self.binder.mesh_in_scene(model).inverse() * bind_space,
            None => self.hierarchy.spaces[bone.index()].matrix,
        };
        let geometry = Geometry::new(parts, to_model);
        let (id, channels) =
            geometry.add(objects, &self.hierarchy.models[model].name, &self.character.face);
        objects.connect(id, self.ids[model]);
        if let Some(bound) = bound {
            self.binder.add_skin(objects, bound, &geometry, (model, id));
        }
        Ok(channels)
    }
}
