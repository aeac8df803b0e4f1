//! Materials: in full as glTF's JSON, and as the base colours that a character holds. A material's
//! index is its `typed_id`.
//!
//! In FBX a texture stands in for a value, where glTF multiplies the two. Flexor marks the materials
//! that it means in glTF's way.

use std::collections::{BTreeMap, BTreeSet};

use flexor::glam::Affine2;
use flexor_character::{Character, Material};
use serde_json::{Value, json};
use ufbx::{MaterialMap, ShaderType};

use super::picture::Channel;
use super::properties::extras;
use super::textures::{Packing, Placement, Textures, file_name};
use crate::dressing::{Dressing, MISSING_MAPS, TINTS_MAPS};
use crate::folder::Folder;

/// What a material gets that says nothing of it.
const USUAL_ROUGHNESS: f32 = 0.7;
const USUAL_GREY: f32 = 0.8;
/// The alpha from which a cutout, and in Flexor's own pictures a blended surface, is drawn.
const MASK_CUTOFF: f32 = 0.5;
const BLEND_CUTOFF: f32 = 0.25;

/// What a material needs of a mesh's vertices.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct VertexNeeds {
    /// The UV set of the base colour's texture, and that texture's change of coordinates.
    pub(super) base_set: usize,
    pub(super) base_placement: Affine2,
    pub(super) uv_set_count: usize,
    pub(super) has_base_texture: bool,
    pub(super) has_normal_map: bool,
}

/// Returns what each material needs.
pub(super) fn read(
    scene: &ufbx::Scene,
    folder: &Folder,
    character: &mut Character,
    dressing: &mut Dressing,
    warnings: &mut Vec<String>,
) -> Vec<VertexNeeds> {
    let mut first_users = BTreeMap::new();
    for node in &scene.nodes {
        for (material, mesh) in node.materials.iter().zip(node.mesh.iter().cycle()) {
            first_users.entry(material.element.typed_id).or_insert(&**mesh);
        }
    }
    // Some exporters write the opacity where the transparency belongs. No file is meant to show nothing.
    let is_inverted = scene.materials.iter().all(|material| opacity(material) == 0.0);
    let mut textures = Textures::new(folder);
    let mut all_needs = Vec::new();
    for source in &scene.materials {
        let mut reader = MaterialReader {
            source,
            mesh: first_users.get(&source.element.typed_id).copied(),
            textures: &mut textures,
            json: json!({ "name": *source.element.name }),
            needs: VertexNeeds::default(),
            used: BTreeSet::new(),
        };
        let material = reader.base_color(if is_inverted { 1.0 } else { opacity(source) });
        reader.metal_and_roughness();
        reader.normals_occlusion_and_emission();
        reader.specular();
        reader.layers();
        reader.warn_of_unused_maps();
        if let extras @ Value::Object(_) = extras([&source.element]) {
            reader.json["extras"] = extras;
        }
        reader.note_missing_maps();
        character.materials.push(material);
        all_needs.push(reader.needs);
        dressing.materials.push(reader.json);
        textures.forget_pixels();
    }
    character.images = textures.images;
    dressing.textures = textures.textures;
    dressing.samplers = textures.samplers;
    warnings.extend(textures.warnings);
    all_needs
}

struct MaterialReader<'a, 'b> {
    source: &'a ufbx::Material,
    /// The first mesh that has it, by whose UV sets its textures' are numbered.
    mesh: Option<&'a ufbx::Mesh>,
    textures: &'a mut Textures<'b>,
    json: Value,
    needs: VertexNeeds,
    /// The files that have found a place, or are missing.
    used: BTreeSet<&'a str>,
}

impl<'a> MaterialReader<'a, '_> {
    fn base_color(&mut self, opacity: f32) -> Material {
        let ufbx::Material { pbr, fbx, .. } = self.source;
        let base = texture(&pbr.base_color).or(texture(&fbx.diffuse_color));
        let alpha = [&pbr.opacity, &fbx.transparency_color, &fbx.transparency_factor];
        // Blender's older materials are made wholly clear, and then take their alpha from the texture.
        let alpha = alpha.into_iter().find_map(texture).or(base.filter(|_| opacity == 0.0));
        let has_alpha_map = alpha.is_some();
        self.used.extend(base.into_iter().chain(alpha).map(file_name));
        let base_image = base.filter(|base| self.textures.is_readable(base));
        let alpha = alpha.and_then(|alpha| {
            let pixels = self.textures.pixels(alpha)?;
            let is_own = base.is_some_and(|base| file_name(base) == file_name(alpha));
            let channel =
                if is_own || pixels.has_alpha() { Channel::Alpha } else { Channel::Green };
            Some((alpha, channel, is_own, pixels.is_mostly_see_through(channel)))
        });

        let mut material = Material::default().with_name(&*self.source.element.name);
        material.image = match alpha {
            Some((alpha, channel, false, _)) => {
                let colors = [Channel::Red, Channel::Green, Channel::Blue];
                let [red, green, blue] = colors.map(|channel| Some((base_image?, channel)));
                self.textures.packed([red, green, blue, Some((alpha, channel))])
            }
            _ => base_image.and_then(|base| self.textures.image(base)),
        };
        if base_image.is_none() || self.tints_maps() == Some(true) {
            let factor = number(&pbr.base_factor).unwrap_or(1.0);
            let color = color(&pbr.base_color)
                .unwrap_or([USUAL_GREY; 3])
                .map(|part| fraction(part * factor));
            // Exporters often leave black under a texture, which must not show if that is missing.
            if base.is_none() || base_image.is_some() || color != [0.0; 3] {
                material.color[..3].copy_from_slice(&color);
            }
        }
        material.color[3] = if has_alpha_map { 1.0 } else { opacity };
        if material.color[3] < 1.0 || alpha.is_some_and(|(.., is_see_through)| is_see_through) {
            self.json["alphaMode"] = "BLEND".into();
            material.alpha_cutoff = Some(BLEND_CUTOFF);
        } else if alpha.is_some() {
            self.json["alphaMode"] = "MASK".into();
            material.alpha_cutoff = Some(MASK_CUTOFF);
        }
        self.json["pbrMetallicRoughness"]["baseColorFactor"] = material.color.as_slice().into();
        if let Some((image, placed)) = material.image.zip(base_image.or(alpha.map(|alpha| alpha.0)))
        {
            self.json["pbrMetallicRoughness"]["baseColorTexture"] = self.info(image, placed);
            self.needs.base_set = self.uv_set(placed);
            self.needs.base_placement =
                Placement::of(placed).map(Placement::matrix).unwrap_or_default();
        }
        self.needs.has_base_texture = base.is_some();
        material
    }

    /// glTF has roughness in a texture's green, and metalness in its blue.
    fn metal_and_roughness(&mut self) {
        let pbr = &self.source.pbr;
        let metal = self.readable(&pbr.metalness);
        let glossy = self.readable(&pbr.glossiness).map(|map| (map, Channel::InverseGreen));
        // Phong's map is of how shiny a surface is.
        let is_phong = self.source.shader_type == ShaderType::FbxPhong;
        let channel = if is_phong { Channel::InverseGreen } else { Channel::Green };
        let rough = self.readable(&pbr.roughness).map(|map| (map, channel)).or(glossy);
        let info = match (rough, metal) {
            (Some((rough, Channel::Green)), Some(metal))
                if file_name(rough) == file_name(metal) =>
            {
                self.plain(&pbr.roughness)
            }
            _ => self.packed([None, rough, metal.map(|map| (map, Channel::Blue)), None]),
        };
        let factor = |is_mapped: bool, value: f32| {
            if is_mapped && info.is_some() { 1.0 } else { fraction(value) }
        };
        // A highlight of exponent n is as wide as one of roughness (2 / (n + 2))^(1/4).
        let exponent = number(&self.source.fbx.specular_exponent).filter(|_| is_phong);
        let of_exponent = exponent.map(|exponent| (2.0 / (exponent.max(0.0) + 2.0)).sqrt().sqrt());
        let roughness = of_exponent.or(number(&pbr.roughness)).unwrap_or(USUAL_ROUGHNESS);
        let reflection = self.tints_maps().and(number(&self.source.fbx.reflection_factor));
        let metalness = number(&pbr.metalness).or(reflection).unwrap_or(0.0);
        let surface = &mut self.json["pbrMetallicRoughness"];
        surface["metallicFactor"] = factor(metal.is_some(), metalness).into();
        surface["roughnessFactor"] = factor(rough.is_some(), roughness).into();
        set(surface, "metallicRoughnessTexture", info);
    }

    fn normals_occlusion_and_emission(&mut self) {
        let ufbx::Material { pbr, fbx, features, .. } = self.source;
        // A bump map's slot often holds a normal map. One of heights has no place in glTF.
        let mut normals = self.plain(&fbx.normal_map);
        for map in [&pbr.normal_map, &fbx.bump] {
            let pixels =
                texture(map).filter(|_| normals.is_none()).map(|own| self.textures.pixels(own));
            if pixels.is_some_and(|pixels| pixels.is_none_or(|pixels| !pixels.is_grey())) {
                normals = self.plain(map);
            }
        }
        self.needs.has_normal_map = normals.is_some();
        set(&mut self.json, "normalTexture", normals);
        let occlusion = self.plain(&pbr.ambient_occlusion);
        set(&mut self.json, "occlusionTexture", occlusion);

        let glow = self.plain(&pbr.emission_color).or_else(|| self.plain(&pbr.emission_factor));
        let tint = match &glow {
            Some(_) if self.tints_maps() == Some(true) => {
                color(&pbr.emission_color).unwrap_or([1.0; 3])
            }
            Some(_) if pbr.emission_color.texture.is_some() => [1.0; 3],
            // With its map missing, all of the surface would glow.
            None if pbr.emission_color.texture.is_some() => [0.0; 3],
            _ => color(&pbr.emission_color).unwrap_or_default(),
        };
        let factor = number(&pbr.emission_factor).unwrap_or(1.0);
        let emission = tint.map(|part| (part * factor).clamp(0.0, f32::MAX));
        let strength = emission.into_iter().fold(1.0, f32::max);
        if emission != [0.0; 3] || glow.is_some() {
            self.json["emissiveFactor"] = emission.map(|part| part / strength).as_slice().into();
            set(&mut self.json, "emissiveTexture", glow);
        }
        if strength > 1.0 {
            self.json["extensions"]["KHR_materials_emissive_strength"]["emissiveStrength"] =
                strength.into();
        }
        if features.double_sided.enabled {
            self.json["doubleSided"] = true.into();
        }
    }

    fn specular(&mut self) {
        let ufbx::Material { pbr, features, .. } = self.source;
        let mut json = json!({});
        let strength = self.in_alpha(&pbr.specular_factor);
        let tint = self.plain(&pbr.specular_color);
        // The numbers of Phong's highlight mean nothing in glTF's shading.
        let factor =
            number(&pbr.specular_factor).filter(|_| features.pbr.enabled && strength.is_none());
        set(&mut json, "specularFactor", factor.map(fraction).filter(|&factor| factor < 1.0));
        let color = color(&pbr.specular_color).filter(|_| features.pbr.enabled && tint.is_none());
        let color = color.map(|color| color.map(fraction)).filter(|&color| color != [1.0; 3]);
        set(&mut json, "specularColorFactor", color.map(Vec::from));
        set(&mut json, "specularTexture", strength);
        set(&mut json, "specularColorTexture", tint);
        if json != json!({}) {
            self.json["extensions"]["KHR_materials_specular"] = json;
        }
    }

    /// Clear coat, sheen and transmission, which only physically based shaders have.
    fn layers(&mut self) {
        let ufbx::Material { pbr, features, .. } = self.source;
        let is_on = |feature: &ufbx::MaterialFeatureInfo, map: &MaterialMap| {
            features.pbr.enabled
                && feature.enabled
                && (map.texture.is_some() || number(map).is_some_and(|weight| weight > 0.0))
        };
        if is_on(&features.coat, &pbr.coat_factor) {
            let mut json = json!({});
            self.grey(&mut json, "clearcoat", &pbr.coat_factor, Self::plain);
            self.grey(&mut json, "clearcoatRoughness", &pbr.coat_roughness, Self::plain);
            set(&mut json, "clearcoatNormalTexture", self.plain(&pbr.coat_normal));
            self.json["extensions"]["KHR_materials_clearcoat"] = json;
        }
        if is_on(&features.sheen, &pbr.sheen_factor) {
            let mut json = json!({});
            let info = self.plain(&pbr.sheen_color);
            let tint = color(&pbr.sheen_color).filter(|_| info.is_none()).unwrap_or([1.0; 3]);
            let weight = number(&pbr.sheen_factor).unwrap_or(1.0);
            json["sheenColorFactor"] = tint.map(|part| fraction(part * weight)).as_slice().into();
            set(&mut json, "sheenColorTexture", info);
            self.grey(&mut json, "sheenRoughness", &pbr.sheen_roughness, Self::in_alpha);
            self.json["extensions"]["KHR_materials_sheen"] = json;
        }
        if is_on(&features.transmission, &pbr.transmission_factor) {
            let mut json = json!({});
            self.grey(&mut json, "transmission", &pbr.transmission_factor, Self::plain);
            self.json["extensions"]["KHR_materials_transmission"] = json;
            if let Some(index) = number(&pbr.specular_ior).filter(|&index| index >= 1.0) {
                self.json["extensions"]["KHR_materials_ior"]["ior"] = index.into();
            }
        }
    }

    /// `None` unless Flexor wrote the material.
    fn tints_maps(&self) -> Option<bool> {
        self.source.element.props.find_prop(TINTS_MAPS).map(|switch| switch.value_int != 0)
    }

    /// A file that is not on this disk may be on its author's, so its name is kept.
    fn note_missing_maps(&mut self) {
        let ufbx::Material { pbr, features, textures, .. } = self.source;
        // Each program has its own names for the maps of its physically based shaders.
        let usual = [
            ("DiffuseColor", &pbr.base_color),
            ("TransparentColor", &pbr.opacity),
            ("NormalMap", &pbr.normal_map),
            ("EmissiveColor", &pbr.emission_color),
            ("SpecularColor", &pbr.specular_color),
        ];
        for slot in textures {
            let Some(file) = slot.texture.file_textures.first() else { continue };
            let uv_set = self.uv_set(file);
            let Some(info) = self.textures.missing_info(file, uv_set) else { continue };
            let is_slot = |map: &MaterialMap| {
                features.pbr.enabled
                    && slot.material_prop.contains('|')
                    && texture(map).is_some_and(|own| std::ptr::eq(own, &**file))
            };
            let mut names: Vec<&str> =
                usual.iter().filter(|(_, map)| is_slot(map)).map(|(name, _)| *name).collect();
            if names.is_empty() {
                names.push(&slot.material_prop);
            }
            let missing = &mut self.json["extras"][MISSING_MAPS];
            // A user's own property may have this name.
            if missing.is_null() || missing.is_object() {
                names.into_iter().for_each(|name| missing[name] = info.clone());
            }
        }
    }

    fn warn_of_unused_maps(&mut self) {
        let is_lost = |slot: &&ufbx::MaterialTexture| {
            let files = &slot.texture.file_textures;
            files.is_empty() || files.iter().any(|file| !self.used.contains(file_name(file)))
        };
        let lost = self.source.textures.iter().filter(is_lost);
        let lost: Vec<String> = lost.map(|slot| format!("`{}`", slot.material_prop)).collect();
        if !lost.is_empty() {
            self.textures.warnings.push(format!(
                "material `{}`: glTF has no place for a texture of {}",
                self.source.element.name,
                lost.join(", ")
            ));
        }
    }

    /// Sets `NAMEFactor` and `NAMETexture` from a map of one number.
    fn grey(
        &mut self,
        json: &mut Value,
        name: &str,
        map: &'a MaterialMap,
        info_of: fn(&mut Self, &'a MaterialMap) -> Option<Value>,
    ) {
        let info = info_of(self, map);
        let factor = if info.is_some() { Some(1.0) } else { number(map).map(fraction) };
        set(json, &format!("{name}Factor"), factor);
        set(json, &format!("{name}Texture"), info);
    }

    /// A map's texture, unless it has none or that is missing.
    fn readable(&mut self, map: &'a MaterialMap) -> Option<&'a ufbx::Texture> {
        let texture = texture(map)?;
        self.used.insert(file_name(texture));
        self.textures.is_readable(texture).then_some(texture)
    }

    /// A map's texture as it is.
    fn plain(&mut self, map: &'a MaterialMap) -> Option<Value> {
        let texture = self.readable(map)?;
        let image = self.textures.image(texture)?;
        Some(self.info(image, texture))
    }

    /// A map's grey texture as the alpha of a new one.
    fn in_alpha(&mut self, map: &'a MaterialMap) -> Option<Value> {
        let texture = self.readable(map)?;
        self.packed([None, None, None, Some((texture, Channel::Green))])
    }

    /// A new texture, which is placed as the first of its sources is.
    fn packed(&mut self, packing: Packing<'_>) -> Option<Value> {
        let (placed, _) = packing.into_iter().flatten().next()?;
        let image = self.textures.packed(packing)?;
        Some(self.info(image, placed))
    }

    fn info(&mut self, image: usize, placed: &ufbx::Texture) -> Value {
        let uv_set = self.uv_set(placed);
        self.needs.uv_set_count = self.needs.uv_set_count.max(uv_set + 1);
        self.textures.info(image, placed, uv_set)
    }

    fn uv_set(&self, texture: &ufbx::Texture) -> usize {
        let mut sets = self.mesh.into_iter().flat_map(|mesh| mesh.uv_sets.iter());
        sets.position(|set| *set.name == *texture.uv_set && !set.name.is_empty()).unwrap_or(0)
    }
}

fn set(json: &mut Value, name: &str, value: Option<impl Into<Value>>) {
    if let Some(value) = value {
        json[name] = value.into();
    }
}

/// The file of a map's texture. Of a layered texture it is the first.
fn texture(map: &MaterialMap) -> Option<&ufbx::Texture> {
    map.texture.as_ref()?.file_textures.first().map(|file| &**file)
}

fn number(map: &MaterialMap) -> Option<f32> {
    Some(map.value_vec4.x as f32).filter(|value| map.has_value && value.is_finite())
}

fn color(map: &MaterialMap) -> Option<[f32; 3]> {
    let ufbx::Vec4 { x, y, z, .. } = map.value_vec4;
    let color = if map.value_components == 1 { [x; 3] } else { [x, y, z] }.map(|part| part as f32);
    Some(color).filter(|color| map.has_value && color.iter().all(|part| part.is_finite()))
}

fn fraction(value: f32) -> f32 {
    value.clamp(0.0, 1.0)
}

/// From 0 to 1. Lambert and Phong shaders have a transparency, which is a colour times a factor. Most
/// exporters also write the `Opacity` that this comes to.
fn opacity(material: &ufbx::Material) -> f32 {
    let ufbx::Material { pbr, fbx, features, element, .. } = material;
    let mean = |color: [f32; 3]| color.map(fraction).iter().sum::<f32>() / 3.0;
    let stated = element.props.props.iter().find(|property| property.name == "Opacity");
    let stated =
        stated.map(|property| property.value_vec4.x as f32).filter(|value| value.is_finite());
    let transparency =
        || Some(number(&fbx.transparency_factor)? * mean(color(&fbx.transparency_color)?));
    let of_shader = color(&pbr.opacity).map(mean);
    let opacity = match material.shader_type {
        ShaderType::BlenderPhong => stated.or(of_shader),
        _ if features.pbr.enabled => of_shader,
        _ => stated.or(transparency().map(|transparency| 1.0 - transparency)),
    };
    opacity.map_or(1.0, fraction)
}
