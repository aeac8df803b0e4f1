//! A whole pack as bytes: its header, and the order of its parts.

use super::stored::{Damage, Reader, Stored, write_list};
use super::{Animation, Pack};
use crate::constraint::{Constraint, Constraints};
use crate::ragdoll::Profile;
use crate::{Bone, Error, PackedClip, Skeleton, Skin, Transform};

/// The magic, the version, the checksum and the length.
const HEADER_BYTES: usize = 8 + 4 + 4 + 8;

/// Reads one part, and adds it to the pack.
type PartReader = fn(Pack, &mut Reader<'_>) -> Result<Pack, Damage>;

/// The parts that follow the skeleton and the anatomy, by the names that errors give them.
const PARTS: [(&str, PartReader); 6] = [
    ("skins", read_skins),
    ("morphs", |pack, reader| {
        Ok(reader.read::<Vec<_>>()?.into_iter().try_fold(pack, Pack::with_morph)?)
    }),
    ("springs", |pack, reader| {
        Ok(reader.read::<Option<_>>()?.into_iter().try_fold(pack, Pack::with_springs)?)
    }),
    ("constraints", |pack, reader| Ok(pack.with_constraints(&reader.read::<Vec<Constraint>>()?)?)),
    ("ragdoll", |pack, reader| {
        Ok(reader.read::<Option<_>>()?.into_iter().try_fold(pack, Pack::with_ragdoll)?)
    }),
    ("clips", read_animations),
];

/// As bytes.
impl Pack {
    /// How every pack begins.
    pub const MAGIC: [u8; 8] = *b"FLEXORPK";

    /// The version of the format that this release writes. It reads every version up to this one.
    pub const VERSION: u32 = 1;

    /// Loads a pack. The bytes need no alignment, and are not needed afterward.
    ///
    /// # Errors
    /// They are no pack, are of a newer version, are cut short or are damaged. The error says which.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let mut reader = Reader(checked_body(bytes)?);
        let skeleton = read_skeleton(&mut reader).map_err(damaged("skeleton"))?;
        let with_anatomy = |anatomy| Ok(Self::new(skeleton, anatomy)?);
        let mut pack = reader.read().and_then(with_anatomy).map_err(damaged("anatomy"))?;
        for (name, read) in PARTS {
            pack = read(pack, &mut reader).map_err(damaged(name))?;
        }
        if reader.0.is_empty() { Ok(pack) } else { Err(invalid("has bytes after its last clip")) }
    }

    /// The pack as a `.flexor` file. The same pack always gives the same bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut body = Vec::new();
        write_skeleton(self.skeleton(), &mut body);
        self.anatomy().write(&mut body);
        self.skins().len().write(&mut body);
        for skin in self.skins() {
            write_list(skin.joints(), &mut body);
            write_list(skin.inverse_binds(), &mut body);
        }
        write_list(self.morphs(), &mut body);
        self.springs().map(|springs| springs.description().clone()).write(&mut body);
        write_list(self.constraints().map_or(&[], Constraints::in_order), &mut body);
        self.ragdoll().map(Profile::description).cloned().write(&mut body);
        self.animations().len().write(&mut body);
        self.animations().iter().for_each(|animation| write_animation(animation, &mut body));

        let mut bytes = Self::MAGIC.to_vec();
        Self::VERSION.write(&mut bytes);
        crc32fast::hash(&body).write(&mut bytes);
        (body.len() as u64).write(&mut bytes);
        bytes.append(&mut body);
        bytes
    }
}

/// What follows the header, if the header says that it is whole.
fn checked_body(bytes: &[u8]) -> Result<&[u8], Error> {
    if bytes.iter().zip(Pack::MAGIC).any(|(&byte, magic)| byte != magic) {
        return Err(Error::invalid("the file", "is not a pack: it does not begin with `FLEXORPK`"));
    }
    let cut =
        |_| invalid(format!("is cut short: it has {} bytes, and no whole header", bytes.len()));
    let mut header = Reader(bytes.get(Pack::MAGIC.len()..).unwrap_or_default());
    let version: u32 = header.read().map_err(cut)?;
    if !(1..=Pack::VERSION).contains(&version) {
        return Err(invalid(format!(
            "has version {version}, but this release of Flexor reads versions 1 to {}",
            Pack::VERSION
        )));
    }
    let checksum: u32 = header.read().map_err(cut)?;
    let length: u64 = header.read().map_err(cut)?;
    let body = header.0;
    if body.len() as u64 != length {
        let fault = if (body.len() as u64) < length { "is cut short" } else { "is too long" };
        let expected = length.saturating_add(HEADER_BYTES as u64);
        let found = bytes.len();
        return Err(invalid(format!(
            "{fault}: it has {found} bytes, and its header says {expected}"
        )));
    }
    if crc32fast::hash(body) != checksum {
        return Err(invalid("is damaged: its checksum does not match"));
    }
    Ok(body)
}

fn invalid(problem: impl Into<String>) -> Error {
    Error::invalid("the pack", problem)
}

fn damaged(part: &str) -> impl Fn(Damage) -> Error {
    move |Damage(cause)| invalid(format!("is damaged in its {part}: {cause}"))
}

fn write_skeleton(skeleton: &Skeleton, bytes: &mut Vec<u8>) {
    let parents: Vec<_> = skeleton.bones().map(|bone| skeleton.parent(bone)).collect();
    let names: Vec<_> = skeleton.bones().map(|bone| skeleton.given_name(bone).to_owned()).collect();
    parents.write(bytes);
    write_list(skeleton.rest(), bytes);
    names.write(bytes);
}

fn read_skeleton(reader: &mut Reader<'_>) -> Result<Skeleton, Damage> {
    let parents: Vec<Option<usize>> = reader.read()?;
    let rest: Vec<Transform> = reader.read()?;
    let names: Vec<String> = reader.read()?;
    Ok(Skeleton::named(&parents, &rest, &names)?)
}

fn read_skins(mut pack: Pack, reader: &mut Reader<'_>) -> Result<Pack, Damage> {
    for _ in 0..reader.read::<usize>()? {
        let joints: Vec<Bone> = reader.read()?;
        let skin = Skin::new(pack.skeleton(), joints, reader.read()?)?;
        pack = pack.with_skin(skin)?;
    }
    Ok(pack)
}

fn write_animation(animation: &Animation, bytes: &mut Vec<u8>) {
    animation.clip.to_bytes().write(bytes);
    animation.is_looping.write(bytes);
    animation.root_motion.write(bytes);
    animation.contacts.write(bytes);
    animation.events.write(bytes);
    animation.morph_curves.write(bytes);
}

fn read_animations(mut pack: Pack, reader: &mut Reader<'_>) -> Result<Pack, Damage> {
    for _ in 0..reader.read::<usize>()? {
        let animation = Animation {
            clip: PackedClip::from_bytes(reader.bytes()?, pack.skeleton())?,
            is_looping: reader.read()?,
            root_motion: reader.read()?,
            contacts: reader.read()?,
            events: reader.read()?,
            morph_curves: reader.read()?,
        };
        if pack.find(animation.name()).is_some() {
            return Err(Damage(format!("two are called `{}`", animation.name())));
        }
        pack = pack.with_animation(animation)?;
    }
    Ok(pack)
}
