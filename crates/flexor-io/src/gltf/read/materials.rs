//! Base colours and their textures.

use flexor::glam::{Affine2, Vec2};
use flexor_character::{Image, Material};

use super::Reader;
use crate::error::Result;
use crate::gltf::json::Json;

/// Blended surfaces are drawn solid where they have this much alpha.
const BLEND_CUTOFF: f32 = 0.25;

impl Reader<'_> {
    pub(super) fn images(&mut self) -> Result<Vec<Image>> {
        let document = self.document;
        let mut images = Vec::new();
        for (index, image) in document.list("images").objects()?.enumerate() {
            let bytes = match image.get("bufferView").present() {
                Some(view) => {
                    let bytes = document.view(&view.follow(&document.list("bufferViews"))?);
                    let bytes = self.unless_compressed(&image, bytes)?.unwrap_or_default();
                    self.numbers.spend(bytes.len() / 4)?;
                    bytes.into()
                }
                None => document.images.get(&index).cloned().unwrap_or_default(),
            };
            images.push(Image::new(bytes));
        }
        Ok(images)
    }

    pub(super) fn materials(&self) -> Result<Vec<Material>> {
        self.document.list("materials").objects()?.map(|json| self.material(&json)).collect()
    }

    fn material(&self, json: &Json<'_>) -> Result<Material> {
        let (color, texture) = base_color(json);
        let mut material = Material::default();
        material.name = json.get("name").text().to_owned();
        material.color = color.numbers_or([1.0; 4])?;
        if let Some(texture) = texture.present() {
            let texture = texture.get("index").follow(&self.document.list("textures"))?;
            let webp = || texture.extension("EXT_texture_webp").get("source");
            let source = texture.get("source").present().unwrap_or_else(webp);
            material.image = source.optional_index(&self.document.list("images"))?;
        }
        material.alpha_cutoff = match json.get("alphaMode").text().to_uppercase().as_str() {
            "MASK" => Some(json.get("alphaCutoff").number_or(0.5)?),
            "BLEND" => Some(BLEND_CUTOFF),
            _ => None,
        };
        Ok(material)
    }
}

/// The attribute that a material's base colour texture uses, and the transform to apply to it.
pub(super) fn texture_mapping(material: &Json<'_>) -> Result<(String, Affine2)> {
    let texture = base_color(material).1;
    let change = texture.extension("KHR_texture_transform");
    let set = change.get("texCoord").count_or(texture.get("texCoord").count_or(0)?)?;
    let transform = Affine2::from_scale_angle_translation(
        Vec2::from(change.get("scale").numbers_or([1.0; 2])?),
        -change.get("rotation").number_or(0.0)?,
        Vec2::from(change.get("offset").numbers_or([0.0; 2])?),
    );
    Ok((format!("TEXCOORD_{set}"), transform))
}

/// A material's base colour factor and texture.
fn base_color<'a>(material: &Json<'a>) -> (Json<'a>, Json<'a>) {
    match material.extension("KHR_materials_pbrSpecularGlossiness").present() {
        Some(older) => (older.get("diffuseFactor"), older.get("diffuseTexture")),
        None => {
            let surface = material.get("pbrMetallicRoughness");
            (surface.get("baseColorFactor"), surface.get("baseColorTexture"))
        }
    }
}
