//! Base colours and their textures. A material's index is its `typed_id`.

use std::collections::BTreeMap;

use flexor_character::{Character, Image, Material};

use super::picture;
use crate::error::{Error, ErrorKind, Result};
use crate::file_system::read_file;
use crate::folder::Folder;
use crate::message::excerpt;

pub(super) fn read(
    scene: &ufbx::Scene,
    folder: &Folder,
    character: &mut Character,
    warnings: &mut Vec<String>,
) {
    let mut images: BTreeMap<&str, Option<usize>> = BTreeMap::new();
    for source in &scene.materials {
        let mut material = Material::default();
        material.name = source.element.name.to_string();
        material.image = base_texture(source).and_then(|texture| {
            *images.entry(file_name(texture)).or_insert_with(|| {
                let place = format!("texture `{}`", excerpt(file_name(texture)));
                let bytes =
                    load(texture, folder).map_err(|e| warnings.push(e.at(place).to_string()));
                character.images.push(Image::new(bytes.ok()?));
                Some(character.images.len() - 1)
            })
        });
        // In FBX a texture stands in for the colour, where glTF multiplies the two.
        if material.image.is_none() {
            // Exporters often leave black under a texture, which must not show if that is missing.
            let color = base_color(&source.pbr);
            if base_texture(source).is_none() || color[..3] != [0.0; 3] {
                material.color = color;
            }
        } else if source.pbr.opacity.texture.is_some()
            || source.fbx.transparency_color.texture.is_some()
        {
            material.alpha_cutoff = Some(0.5);
        }
        character.materials.push(material);
    }
}

fn base_color(maps: &ufbx::MaterialPbrMaps) -> [f32; 4] {
    let value = |map: &ufbx::MaterialMap| map.has_value.then_some(map.value_vec4);
    let factor = value(&maps.base_factor).map_or(1.0, |factor| factor.x);
    let color = value(&maps.base_color).map_or([0.8; 3], |color| [color.x, color.y, color.z]);
    let usable = |channel: f64| if channel.is_nan() { 1.0 } else { channel.clamp(0.0, 1.0) as f32 };
    let [red, green, blue] = color.map(|channel| usable(channel * factor));
    [red, green, blue, 1.0]
}

fn base_texture(material: &ufbx::Material) -> Option<&ufbx::Texture> {
    let maps = [&material.pbr.base_color, &material.fbx.diffuse_color];
    let texture = maps.into_iter().find_map(|map| map.texture.as_ref())?;
    texture.file_textures.first().map(|file| &**file)
}

fn file_name(texture: &ufbx::Texture) -> &str {
    let names = [&texture.relative_filename, &texture.absolute_filename];
    names.into_iter().find(|name| !name.is_empty()).unwrap_or(&texture.element.name)
}

/// An FBX file names a texture by where it was on its author's disk, so it is also sought by its
/// own name: beside the model, and in the folders that textures usually travel in.
fn load(texture: &ufbx::Texture, folder: &Folder) -> Result<Vec<u8>> {
    let name = file_name(texture);
    if !texture.content.is_empty() {
        return picture::portable(texture.content.to_vec(), name);
    }
    let mut parts = name.rsplit(['/', '\\']);
    let (own, holder) = (parts.next().unwrap_or(name), parts.next().unwrap_or("."));
    let places = [
        name,
        own,
        &format!("{holder}/{own}"),
        &format!("textures/{own}"),
        &texture.absolute_filename,
    ];
    if let Some(path) = places.iter().find_map(|place| folder.find(place).ok()) {
        return picture::portable(read_file(&*folder.files, &path)?, &path.to_string_lossy());
    }
    // Naming the flag helps only where the flag would find the file.
    let elsewhere = places.iter().find(|place| folder.unconfined().find(place).is_ok());
    let refusal = elsewhere.and_then(|place| folder.find(place).err());
    Err(refusal.unwrap_or_else(|| Error::new(ErrorKind::System, "is missing")))
}
