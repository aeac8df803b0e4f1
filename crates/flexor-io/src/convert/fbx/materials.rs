//! glTF's materials as FBX's Phong ones, with their pictures inside the file.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use flexor::glam::{DAffine2, DVec2, DVec3};
use flexor_character::Image;
use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::extras::with_extras;
use super::records::{Id, Objects, Properties, Record};
use crate::convert::converted::naming;
use crate::convert::names::Names;
use crate::dressing::{MISSING_MAPS, TINTS_MAPS};
use crate::gltf::index;
use crate::picture;

/// glTF's number for a texture that does not repeat.
const CLAMP_TO_EDGE: u64 = 33_071;
/// Its numbers for one that repeats as its mirror image, and for one whose pixels are not blended.
const MIRRORED_REPEAT: u64 = 33_648;
const NEAREST: u64 = 9_728;

/// The name of a set of texture coordinates.
pub(super) fn uv_set_name(set: usize) -> String {
    if set == 0 { "UVMap".to_owned() } else { format!("UVMap{set}") }
}

/// Adds each material and picture when it is first asked for.
pub(super) struct Materials<'a> {
    json: &'a Value,
    images: &'a [Image],
    is_from_fbx: bool,
    /// `None` is the material of a mesh that has none.
    added: BTreeMap<Option<usize>, Id>,
    /// Each picture's object and file name, by its index.
    videos: BTreeMap<usize, (Id, String)>,
    /// The objects of those that are not inside the file, by their paths.
    references: BTreeMap<String, Id>,
    names: Names,
    file_names: Names,
    /// For each thing that was lost, the materials that had it.
    lost: BTreeMap<&'static str, Vec<String>>,
}

impl<'a> Materials<'a> {
    pub(super) fn new(json: &'a Value, images: &'a [Image], is_from_fbx: bool) -> Self {
        Self {
            json,
            images,
            is_from_fbx,
            added: BTreeMap::new(),
            videos: BTreeMap::new(),
            references: BTreeMap::new(),
            names: Names::new(|_| true),
            // An engine unpacks the pictures under these names, so none may lead to another folder.
            file_names: Names::new(|c| c.is_alphanumeric() || "-_ ".contains(c)),
            lost: BTreeMap::new(),
        }
    }

    pub(super) fn warnings(&self) -> impl Iterator<Item = String> {
        self.lost.iter().filter_map(|(start, names)| naming(start, names))
    }

    fn material(&self, index: Option<usize>) -> &'a Value {
        &self.json["materials"][index.unwrap_or(usize::MAX)]
    }

    /// Readers disagree on a texture's own transform, so it goes into the coordinates that it uses.
    pub(super) fn uv_transform(&self, material: Option<usize>, set: usize) -> DAffine2 {
        let maps = maps(self.material(material));
        maps.into_iter()
            .find(|(_, map)| uv_set(map) == set)
            .map_or(DAffine2::IDENTITY, |(_, map)| transform(map))
    }

    pub(super) fn id(&mut self, objects: &mut Objects, index: Option<usize>) -> Id {
        if let Some(&id) = self.added.get(&index) {
            return id;
        }
        let material = self.material(index);
        let unnamed = index.map_or("material".to_owned(), |index| format!("material{index}"));
        let name = self.names.give(material["name"].as_str().unwrap_or(""), &unnamed);
        // The colour under a missing map stands in for it.
        let properties = phong(material, self.is_from_fbx)
            .switch(TINTS_MAPS, missing_maps(material).next().is_none());
        let children = [
            Record::of("Version", 102),
            Record::of("ShadingModel", "phong"),
            Record::of("MultiLayer", 0),
            with_extras(properties, &without_missing_maps(material)).record(),
        ];
        let id = objects.add(["Material", "Material", ""], &name, children);
        self.added.insert(index, id);

        let mut lost = lost_settings(material);
        for (property, map) in maps(material) {
            let sampler = self.sampler(map);
            if sampler["wrapS"] == MIRRORED_REPEAT || sampler["wrapT"] == MIRRORED_REPEAT {
                lost.push("FBX has no mirrored wrapping, so maps repeat plainly in");
            }
            if sampler["magFilter"] == NEAREST {
                lost.push("FBX has no nearest filtering, so pixels are blended in");
            }
            if transform(map) != self.uv_transform(index, uv_set(map)) {
                lost.push(
                    "in FBX, maps that share texture coordinates share one transform too, in",
                );
            }
            match self.texture(objects, map, &format!("{name}_{property}")) {
                Some(texture) => objects.connect_to_property(texture, id, property),
                None => lost.push(
                    "a picture is missing, or is not PNG, JPEG, WebP or DDS, and is left out of",
                ),
            }
        }
        let packed = [
            &material["pbrMetallicRoughness"]["metallicRoughnessTexture"],
            &material["occlusionTexture"],
        ];
        if packed.iter().any(|map| map.is_object()) {
            lost.push("FBX has no metal, roughness or occlusion map, and leaves out those of");
        }
        BTreeSet::from_iter(lost)
            .into_iter()
            .for_each(|start| self.lost.entry(start).or_default().push(name.clone()));
        id
    }

    /// A missing map holds its own wrapping.
    fn sampler<'m>(&self, map: &'m Value) -> &'m Value
    where
        'a: 'm,
    {
        let Some(texture) = index(&map["index"]) else { return map };
        let sampler = index(&self.json["textures"][texture]["sampler"]);
        &self.json["samplers"][sampler.unwrap_or(usize::MAX)]
    }

    fn texture(&mut self, objects: &mut Objects, map: &Value, name: &str) -> Option<Id> {
        let (video, file) = match index(&map["index"]) {
            Some(texture) => {
                let texture = &self.json["textures"][texture];
                let source = index(&texture["source"])
                    .or(index(&texture["extensions"]["EXT_texture_webp"]["source"]))?;
                self.video(objects, source)?
            }
            None => self.reference(objects, map["file"].as_str()?),
        };
        let sampler = self.sampler(map);
        let properties = Properties::default()
            .text("UVSet", &uv_set_name(uv_set(map)))
            .choice("WrapModeU", i32::from(sampler["wrapS"] == CLAMP_TO_EDGE))
            .choice("WrapModeV", i32::from(sampler["wrapT"] == CLAMP_TO_EDGE))
            .switch("UseMaterial", true);
        let children = [
            Record::of("Type", "TextureVideoClip"),
            Record::of("Version", 202),
            properties.record(),
            Record::of("Media", format!("{file}\0\u{1}Video").as_str()),
            Record::of("FileName", file.as_str()),
            Record::of("RelativeFilename", file.as_str()),
        ];
        let id = objects.add(["Texture", "Texture", ""], name, children);
        objects.connect(video, id);
        Some(id)
    }

    /// A picture that is only named, since its file could not be read.
    fn reference(&mut self, objects: &mut Objects, file: &str) -> (Id, String) {
        let known = self.references.entry(file.to_owned());
        (*known.or_insert_with(|| add_video(objects, file, None)), file.to_owned())
    }

    /// FBX calls a picture a video.
    fn video(&mut self, objects: &mut Objects, image: usize) -> Option<(Id, String)> {
        if let Some(known) = self.videos.get(&image) {
            return Some(known.clone());
        }
        let bytes = &self.images.get(image)?.bytes;
        let uri = self.json["images"][image]["uri"].as_str();
        if let Some(uri) = uri.filter(|uri| bytes.is_empty() && !uri.starts_with("data:")) {
            return Some(self.reference(objects, &percent_decode_str(uri).decode_utf8_lossy()));
        }
        let extension = match picture::media_type(bytes)? {
            "image/png" => "png",
            "image/jpeg" => "jpg",
            "image/webp" => "webp",
            "image/vnd-ms.dds" => "dds",
            _ => return None,
        };
        let given = self.json["images"][image]["name"].as_str().unwrap_or("");
        let stem: String = given
            .strip_suffix(&format!(".{extension}"))
            .unwrap_or(given)
            .chars()
            .take(60)
            .collect();
        // The number keeps names apart on a disk that ignores letter case.
        let stem = self.file_names.give(&format!("{stem}_{image}"), "");
        let file = format!("{}{stem}.{extension}", if given.is_empty() { "texture" } else { "" });
        let id = add_video(objects, &file, Some(bytes));
        self.videos.insert(image, (id, file.clone()));
        Some((id, file))
    }
}

fn add_video(objects: &mut Objects, file: &str, content: Option<&Arc<[u8]>>) -> Id {
    let mut children = vec![
        Record::of("Type", "Clip"),
        Properties::default().with("Path", ["KString", "XRefUrl", ""], &[file.into()]).record(),
        Record::of("UseMipMap", 0),
        Record::of("Filename", file),
        Record::of("RelativeFilename", file),
    ];
    children.extend(content.map(|bytes| Record::of("Content", bytes.clone())));
    objects.add(["Video", "Video", "Clip"], file, children)
}

/// The maps that an FBX source named and did not come with.
fn missing_maps(material: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let all = material["extras"][MISSING_MAPS].as_object().into_iter().flatten();
    all.filter(|(_, map)| map["file"].is_string()).map(|(property, map)| (&**property, map))
}

/// They become textures, and so are no user property.
fn without_missing_maps(material: &Value) -> Value {
    let mut rest = material.clone();
    if missing_maps(material).next().is_some() {
        rest["extras"].as_object_mut().map(|extras| extras.remove(MISSING_MAPS));
    }
    rest
}

/// The start of a warning for each of a material's own settings that FBX or its readers lack.
fn lost_settings(material: &Value) -> Vec<&'static str> {
    let (factor, map) = base_color(material);
    let is_tinted = |map: &Value, tint: [f64; 3]| map.is_object() && tint != [1.0; 3];
    let has_tint = is_tinted(map, numbers(factor, [1.0; 3]))
        || is_tinted(&material["emissiveTexture"], numbers(&material["emissiveFactor"], [0.0; 3]));
    let cutoff = material["alphaCutoff"].as_f64().filter(|_| material["alphaMode"] == "MASK");
    let settings = [
        (has_tint, "the FBX has the colour that tints a map, but Blender shows the map alone, in"),
        (material["doubleSided"] == true, "FBX cannot say that a material is double-sided, as are"),
        (
            cutoff.is_some_and(|cutoff| cutoff != 0.5),
            "FBX has no alpha cutoff, and leaves out that of",
        ),
    ];
    settings.into_iter().filter(|(is_lost, _)| *is_lost).map(|(_, start)| start).collect()
}

fn numbers<const N: usize>(value: &Value, default: [f64; N]) -> [f64; N] {
    std::array::from_fn(|index| value[index].as_f64().unwrap_or(default[index]))
}

/// The base colour's factor and map.
fn base_color(material: &Value) -> (&Value, &Value) {
    let older = &material["extensions"]["KHR_materials_pbrSpecularGlossiness"];
    let surface = &material["pbrMetallicRoughness"];
    match older.is_object() {
        true => (&older["diffuseFactor"], &older["diffuseTexture"]),
        false => (&surface["baseColorFactor"], &surface["baseColorTexture"]),
    }
}

fn is_opaque(material: &Value) -> bool {
    material["alphaMode"] != "BLEND" && material["alphaMode"] != "MASK"
}

/// Each map that a material has, after FBX's name for the property that it drives.
fn maps(material: &Value) -> Vec<(&str, &Value)> {
    let base = base_color(material).1;
    let maps = [
        ("DiffuseColor", base),
        ("TransparentColor", if is_opaque(material) { &Value::Null } else { base }),
        ("NormalMap", &material["normalTexture"]),
        ("EmissiveColor", &material["emissiveTexture"]),
        (
            "SpecularColor",
            &material["extensions"]["KHR_materials_specular"]["specularColorTexture"],
        ),
    ];
    let mut maps: Vec<_> = maps.into_iter().filter(|(_, map)| map.is_object()).collect();
    let taken: Vec<&str> = maps.iter().map(|(property, _)| *property).collect();
    maps.extend(missing_maps(material).filter(|(property, _)| !taken.contains(property)));
    maps
}

fn uv_set(map: &Value) -> usize {
    let moved = index(&map["extensions"]["KHR_texture_transform"]["texCoord"]);
    moved.or(index(&map["texCoord"])).unwrap_or(0)
}

fn transform(map: &Value) -> DAffine2 {
    let change = &map["extensions"]["KHR_texture_transform"];
    DAffine2::from_scale_angle_translation(
        DVec2::from(numbers(&change["scale"], [1.0; 2])),
        -change["rotation"].as_f64().unwrap_or(0.0),
        DVec2::from(numbers(&change["offset"], [0.0; 2])),
    )
}

fn phong(material: &Value, is_from_fbx: bool) -> Properties {
    let [red, green, blue, alpha] = numbers(base_color(material).0, [1.0; 4]);
    let opacity = if is_opaque(material) { 1.0 } else { alpha };
    let surface = &material["pbrMetallicRoughness"];
    // A factor that scales a map says little without that map.
    let has_map = surface["metallicRoughnessTexture"].is_object();
    let metal = if has_map || !surface.is_object() {
        0.0
    } else {
        surface["metallicFactor"].as_f64().unwrap_or(1.0)
    };
    let roughness =
        surface["roughnessFactor"].as_f64().unwrap_or(1.0) * if has_map { 0.7 } else { 1.0 };
    // A highlight of exponent n is as wide as one of roughness (2 / (n + 2))^(1/4), which is how an FBX
    // source was read. Blender reads the other of the two properties, and by a rule of its own.
    let exponent = 2.0 / roughness.clamp(0.05, 1.0).powi(4) - 2.0;
    let shininess = if is_from_fbx { exponent } else { (10.0 * (1.0 - roughness)).powi(2) };
    let extensions = &material["extensions"];
    let strength = extensions["KHR_materials_emissive_strength"]["emissiveStrength"].as_f64();
    let specular = &extensions["KHR_materials_specular"];
    Properties::default()
        .color("DiffuseColor", DVec3::new(red, green, blue))
        .number("DiffuseFactor", 1.0)
        .color("AmbientColor", DVec3::ZERO)
        .color("EmissiveColor", numbers(&material["emissiveFactor"], [0.0; 3]).into())
        .number("EmissiveFactor", strength.unwrap_or(1.0))
        .color("TransparentColor", DVec3::splat(f64::from(opacity < 1.0)))
        .number("TransparencyFactor", 1.0 - opacity)
        .double("Opacity", opacity)
        .double("BumpFactor", material["normalTexture"]["scale"].as_f64().unwrap_or(1.0))
        .color("SpecularColor", numbers(&specular["specularColorFactor"], [0.2; 3]).into())
        .number("SpecularFactor", 0.25 * specular["specularFactor"].as_f64().unwrap_or(1.0))
        .double("Shininess", shininess)
        .number("ShininessExponent", exponent)
        .number("ReflectionFactor", metal)
}
