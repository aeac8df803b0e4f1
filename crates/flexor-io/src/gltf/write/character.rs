//! A whole character as a new document. Bones keep their indices; added nodes follow them.

use std::collections::{BTreeMap, BTreeSet};

use flexor::ragdoll::Profile;
use flexor::spring::Springs;
use flexor::{Bone, Skeleton, Skin};
use flexor_character::{Character, Material, Mesh};
use serde_json::{Value, json};

use super::builder::{Builder, push, set_transform};
use super::{clip, constraints, mesh, morphs, named_curves, physics, rest, springs};
use crate::error::{Error, Result};
use crate::gltf::named::VISIBILITY;
use crate::picture::core_media_type;

pub(super) fn build(character: &Character) -> Result<Builder> {
    let generator = concat!("Flexor ", env!("CARGO_PKG_VERSION"));
    let json = json!({ "asset": { "version": "2.0", "generator": generator }, "buffers": [{}] });
    let builder = Builder { json, binary: Vec::new() };
    let skeleton = &character.skeleton;
    let roots = skeleton.bones().filter(|&bone| skeleton.parent(bone).is_none());
    let roots = roots.map(Bone::index).collect();
    let mut scene = Scene { builder, character, roots, common_root: None };
    if !morphs::is_sound(&character.face, skeleton.bone_count()) {
        let cause = "a morph's bone is out of range, its weight is not finite, or it is apart from its bone's others";
        return Err(Error::invalid(cause));
    }
    for (index, part) in all_meshes(character).enumerate() {
        mesh::check(part, character).map_err(|error| error.at(format!("mesh {index}")))?;
    }
    scene.nodes();
    let unweighted = all_meshes(character).filter(|part| mesh::has_unweighted_vertices(part));
    let anchored: BTreeSet<usize> = unweighted.filter_map(|part| part.skin).collect();
    let tops = tops(skeleton);
    for (index, skin) in character.skins.iter().enumerate() {
        let added = scene.skin(skin, &tops, anchored.contains(&index));
        added.map_err(|error| error.at(format!("skin {index}")))?;
    }
    scene.materials();
    scene.meshes();
    let Scene { mut builder, roots, .. } = scene;
    if !roots.is_empty() {
        (builder.json["scene"], builder.json["scenes"]) = (0.into(), json!([{ "nodes": roots }]));
    }
    for clip in &character.clips {
        let mut animation = clip::animation(&mut builder, skeleton, clip)?;
        named_curves::add_channels(&mut builder, &mut animation, skeleton, &character.face, clip)?;
        animation.finish(&mut builder);
    }
    constraints::write(&mut builder, skeleton, &character.constraints)?;
    if !character.springs.is_empty() {
        springs::write(
            &mut builder,
            skeleton,
            Springs::new(skeleton, character.springs.clone())?.description(),
        );
    }
    if let Some(ragdoll) = &character.ragdoll {
        physics::write(&mut builder, &Profile::new(skeleton, ragdoll.clone())?);
    }
    Ok(builder)
}

fn all_meshes(character: &Character) -> impl Iterator<Item = &Mesh> {
    character.meshes.iter().chain(&character.hidden_meshes)
}

/// The root that each bone hangs from.
fn tops(skeleton: &Skeleton) -> Vec<Bone> {
    let mut tops: Vec<Bone> = skeleton.bones().collect();
    for &bone in skeleton.order() {
        tops[bone.index()] = skeleton.parent(bone).map_or(bone, |parent| tops[parent.index()]);
    }
    tops
}

struct Scene<'a> {
    builder: Builder,
    character: &'a Character,
    roots: Vec<usize>,
    common_root: Option<usize>,
}

impl Scene<'_> {
    fn nodes(&mut self) {
        let skeleton = &self.character.skeleton;
        for bone in skeleton.bones() {
            let mut node = json!({});
            if !skeleton.given_name(bone).is_empty() {
                node["name"] = skeleton.given_name(bone).into();
            }
            set_transform(&mut node, &skeleton.rest()[bone.index()]);
            for child in skeleton.children(bone) {
                push(&mut node["children"], child.index().into());
            }
            if self.character.hidden_nodes.contains(&bone) {
                node["extensions"][VISIBILITY]["visible"] = false.into();
                self.builder.declare_extension(VISIBILITY);
            }
            self.builder.push("nodes", node);
        }
    }

    /// Adds a node that stays exactly where its parent is.
    fn child_of(&mut self, parent: usize) -> usize {
        self.builder.add_child(parent, "", flexor::Transform::IDENTITY)
    }

    /// A still node above all the bones, which is added when first needed.
    fn common_root(&mut self) -> usize {
        *self.common_root.get_or_insert_with(|| {
            let root = self.builder.push("nodes", json!({ "children": self.roots }));
            self.roots = vec![root];
            root
        })
    }

    /// glTF wants joints that all differ and share a root, and some weight on every vertex. So an
    /// `anchored` skin gets a last joint that never moves, for the vertices with none.
    fn skin(&mut self, skin: &Skin, tops: &[Bone], anchored: bool) -> Result<()> {
        let roots: Option<BTreeSet<_>> =
            skin.joints().iter().map(|j| tops.get(j.index())).collect();
        match roots.map(|roots| roots.len()) {
            None => return Err(Error::invalid("has a joint that the skeleton lacks")),
            Some(0) => return Err(Error::invalid("has no joints")),
            Some(1) => {}
            Some(_) => drop(self.common_root()),
        }
        crate::limits::check(skin.joints().len(), usize::from(u16::MAX) - 1, "joints")?;
        let mut seen = BTreeSet::new();
        let distinct = |joint: usize| if seen.insert(joint) { joint } else { self.child_of(joint) };
        let mut joints: Vec<usize> =
            skin.joints().iter().map(|j| j.index()).map(distinct).collect();
        joints.extend(anchored.then(|| self.common_root()));
        let inverse_binds = rest::inverse_binds(&mut self.builder, skin, joints.len());
        self.builder
            .push("skins", json!({ "joints": joints, "inverseBindMatrices": inverse_binds }));
        Ok(())
    }

    fn materials(&mut self) {
        let mut textures = Vec::new();
        for image in &self.character.images {
            textures.push(core_media_type(&image.bytes).map(|media_type| {
                let view = self.builder.view(None, |binary| binary.extend_from_slice(&image.bytes));
                let image = json!({ "bufferView": view, "mimeType": media_type });
                let source = self.builder.push("images", image);
                self.builder.push("textures", json!({ "source": source }))
            }));
        }
        for material in &self.character.materials {
            let texture = material.image.and_then(|image| *textures.get(image)?);
            self.builder.push("materials", material_json(material, texture));
        }
    }

    /// A node has one mesh and one skin, so a bone's other meshes go on added children.
    fn meshes(&mut self) {
        let mut groups: BTreeMap<(Bone, Option<usize>), Vec<&Mesh>> = BTreeMap::new();
        for part in all_meshes(self.character).filter(|part| !part.triangles.is_empty()) {
            let skin = part.skin.filter(|_| part.influences.is_some());
            groups.entry((part.bone, skin)).or_default().push(part);
        }
        for ((bone, skin), parts) in groups {
            let primitive = |part| mesh::primitive(&mut self.builder, part, self.character);
            let primitives: Vec<Value> = parts.into_iter().map(primitive).collect();
            let name = self.character.skeleton.name(bone);
            let mut mesh = json!({ "name": name, "primitives": primitives });
            morphs::describe(&mut mesh, &self.character.face, bone);
            let mesh = self.builder.push("meshes", mesh);
            let taken = self.builder.json["nodes"][bone.index()].get("mesh").is_some();
            let node = if taken { self.child_of(bone.index()) } else { bone.index() };
            let node = &mut self.builder.json["nodes"][node];
            node["mesh"] = mesh.into();
            if let Some(skin) = skin {
                node["skin"] = skin.into();
            }
        }
    }
}

fn material_json(material: &Material, texture: Option<usize>) -> Value {
    let color = material.color.map(mesh::fraction);
    let mut surface =
        json!({ "baseColorFactor": color, "metallicFactor": 0, "roughnessFactor": 0.7 });
    if let Some(texture) = texture {
        surface["baseColorTexture"] = json!({ "index": texture });
    }
    let mut json = json!({ "name": material.name, "pbrMetallicRoughness": surface });
    if let Some(cutoff) = material.alpha_cutoff {
        (json["alphaMode"], json["alphaCutoff"]) = ("MASK".into(), mesh::fraction(cutoff).into());
    }
    json
}
