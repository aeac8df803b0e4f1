//! The pictures that materials use: finding them, and listing each once as glTF does.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use flexor::glam::{Affine2, EulerRot, Vec2};
use flexor_character::Image;
use serde_json::{Value, json};

use super::picture::{self, Channel, Pixels};
use super::transform;
use crate::error::{Error, ErrorKind, Result};
use crate::file_system::read_file;
use crate::folder::Folder;
use crate::message::excerpt;

/// glTF's codes for how a texture goes on past its edge.
const REPEAT: u32 = 10497;
const CLAMP: u32 = 33071;

/// For each of red, green, blue and alpha: a texture and what to take from it, or nothing for white.
pub(super) type Packing<'a> = [Option<(&'a ufbx::Texture, Channel)>; 4];

/// The files that an image is made of: one that is whole, or else a [`Packing`]'s with their channels.
type Recipe = Vec<Option<(String, Option<Channel>)>>;

pub(super) struct Textures<'a> {
    folder: &'a Folder,
    pub(super) images: Vec<Image>,
    pub(super) textures: Vec<Value>,
    pub(super) samplers: Vec<Value>,
    pub(super) warnings: Vec<String>,
    /// Each file as PNG or JPEG, by its name. `None` if it could not be read.
    files: BTreeMap<String, Option<Arc<[u8]>>>,
    /// The pictures that were decoded for the present material.
    decoded: BTreeMap<String, Option<Rc<Pixels>>>,
    /// The index of each image that has been made.
    listed: BTreeMap<Recipe, usize>,
}

impl<'a> Textures<'a> {
    pub(super) fn new(folder: &'a Folder) -> Self {
        Self {
            folder,
            images: Vec::new(),
            textures: Vec::new(),
            samplers: Vec::new(),
            warnings: Vec::new(),
            files: BTreeMap::new(),
            decoded: BTreeMap::new(),
            listed: BTreeMap::new(),
        }
    }

    /// Whether a texture's file is there. The first time that it is not, there is a warning.
    pub(super) fn is_readable(&mut self, texture: &ufbx::Texture) -> bool {
        self.file(texture).is_some()
    }

    /// The index of the image that is a texture's file as it is.
    pub(super) fn image(&mut self, texture: &ufbx::Texture) -> Option<usize> {
        let bytes = self.file(texture)?;
        let key = vec![Some((file_name(texture).to_owned(), None))];
        Some(*self.listed.entry(key).or_insert_with(|| {
            self.images.push(Image::new(bytes));
            self.images.len() - 1
        }))
    }

    /// The index of an image that is made from the channels of others, unless none can be read.
    pub(super) fn packed(&mut self, packing: Packing<'_>) -> Option<usize> {
        let named = |(texture, channel)| (file_name(texture).to_owned(), Some(channel));
        let key: Vec<_> = packing.iter().map(|source| source.map(named)).collect();
        if let Some(&known) = self.listed.get(&key) {
            return Some(known);
        }
        let sources = packing.map(|source| {
            source.and_then(|(texture, channel)| Some((self.pixels(texture)?, channel)))
        });
        let packed = picture::pack(
            sources
                .each_ref()
                .map(|one| one.as_ref().map(|(pixels, channel)| (&**pixels, *channel))),
        )?;
        let bytes = self.or_warn(packing.iter().flatten().next()?.0, packed)?;
        self.images.push(Image::new(bytes));
        self.listed.insert(key, self.images.len() - 1);
        Some(self.images.len() - 1)
    }

    pub(super) fn pixels(&mut self, texture: &ufbx::Texture) -> Option<Rc<Pixels>> {
        if let Some(known) = self.decoded.get(file_name(texture)) {
            return known.clone();
        }
        let decoded = Pixels::decode(&self.file(texture)?);
        let pixels = self.or_warn(texture, decoded).map(Rc::new);
        self.decoded.insert(file_name(texture).to_owned(), pixels.clone());
        pixels
    }

    /// Frees the decoded pictures, which are many times the size of their files.
    pub(super) fn forget_pixels(&mut self) {
        self.decoded.clear();
    }

    /// What a material says to use an image as `placed` is used, on the UV set with this index.
    pub(super) fn info(&mut self, image: usize, placed: &ufbx::Texture, uv_set: usize) -> Value {
        let mut texture = json!({ "source": image });
        let wraps = wraps(placed);
        if wraps != [REPEAT; 2] {
            let sampler = json!({ "wrapS": wraps[0], "wrapT": wraps[1] });
            texture["sampler"] = index_in(&mut self.samplers, sampler).into();
        }
        with_coordinates(json!({ "index": index_in(&mut self.textures, texture) }), placed, uv_set)
    }

    /// The same for a texture whose file was sought and could not be read.
    pub(super) fn missing_info(&self, placed: &ufbx::Texture, uv_set: usize) -> Option<Value> {
        let has_path =
            !(placed.relative_filename.is_empty() && placed.absolute_filename.is_empty());
        self.files.get(file_name(placed)).filter(|bytes| has_path && bytes.is_none())?;
        let [across, up] = wraps(placed);
        let info = json!({ "file": file_name(placed), "wrapS": across, "wrapT": up });
        Some(with_coordinates(info, placed, uv_set))
    }

    fn file(&mut self, texture: &ufbx::Texture) -> Option<Arc<[u8]>> {
        if let Some(known) = self.files.get(file_name(texture)) {
            return known.clone();
        }
        let bytes = self.or_warn(texture, load(texture, self.folder)).map(Arc::from);
        self.files.insert(file_name(texture).to_owned(), bytes.clone());
        bytes
    }

    fn or_warn<T>(&mut self, texture: &ufbx::Texture, result: Result<T>) -> Option<T> {
        let place = format!("texture `{}`", excerpt(file_name(texture)));
        result.map_err(|error| self.warnings.push(error.at(place).to_string())).ok()
    }
}

fn wraps(texture: &ufbx::Texture) -> [u32; 2] {
    let code = |wrap| if wrap == ufbx::WrapMode::Clamp { CLAMP } else { REPEAT };
    [texture.wrap_u, texture.wrap_v].map(code)
}

fn with_coordinates(mut info: Value, placed: &ufbx::Texture, uv_set: usize) -> Value {
    if uv_set > 0 {
        info["texCoord"] = uv_set.into();
    }
    if let Some(Placement { offset, rotation, scale }) = Placement::of(placed) {
        info["extensions"]["KHR_texture_transform"] =
            json!({ "offset": offset.to_array(), "rotation": rotation, "scale": scale.to_array() });
    }
    info
}

fn index_in(list: &mut Vec<Value>, item: Value) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

/// A texture's change of coordinates, as `KHR_texture_transform` gives one.
#[derive(Clone, Copy)]
pub(super) struct Placement {
    offset: Vec2,
    rotation: f32,
    scale: Vec2,
}

impl Placement {
    /// FBX measures V from an image's bottom and glTF from its top, so its matrix `M` becomes `F M F`,
    /// where `F` takes V to 1 - V.
    pub(super) fn of(texture: &ufbx::Texture) -> Option<Self> {
        let own = Some(transform(&texture.uv_transform)).filter(|_| texture.has_uv_transform)?;
        let top_left = own.to_matrix().transform_point3(flexor::Vec3::Y);
        let (_, _, rotation) = own.rotation.to_euler(EulerRot::XYZ);
        let offset = Vec2::new(top_left.x, 1.0 - top_left.y);
        Some(Self { offset, rotation, scale: own.scale.truncate() })
            .filter(|own| own.matrix().is_finite())
    }

    pub(super) fn matrix(self) -> Affine2 {
        Affine2::from_scale_angle_translation(self.scale, -self.rotation, self.offset)
    }
}

pub(super) fn file_name(texture: &ufbx::Texture) -> &str {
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
