//! From a glTF document to a [`Character`].

mod clips;
mod constraints;
mod expressions;
mod materials;
mod meshes;
mod morphs;
mod named_curves;
mod nodes;
mod physics;
mod references;
mod springs;
mod unknown;

use std::cell::RefCell;
use std::collections::BTreeMap;

use flexor::Influences;
use flexor_character::Character;

use super::GltfDocument;
use super::accessor::Accessor;
use super::decompress::decompress;
use super::json::Json;
use crate::contents::Contents;
use crate::error::{ErrorKind, Result};
use crate::folder::Folder;
use crate::limits::Allowance;
use crate::{Format, ReadOptions};

pub(super) use clips::{interpolation, target};

/// What all parts of the reading share.
#[derive(Debug)]
struct Reader<'a> {
    document: &'a GltfDocument,
    numbers: Allowance,
    keys: Allowance,
    warnings: Vec<String>,
    mended: BTreeMap<(usize, usize), Influences>,
    offsets: RefCell<morphs::KnownOffsets>,
}

pub(crate) fn read(
    bytes: &[u8],
    format: Format,
    folder: &Folder,
    options: &ReadOptions,
) -> Result<(Contents, GltfDocument)> {
    let mut warnings = Vec::new();
    if !options.import.is_empty() {
        warnings
            .push("glTF is always in metres with Y up, so the import settings are ignored".into());
    }
    let mut document = GltfDocument::load(bytes, format, folder, &mut warnings)?;
    warnings.extend(unknown::warnings(&Json::root(&document.json)));
    decompress(&mut document)?;
    check_layout(&document)?;
    references::check(&Json::root(&document.json))?;
    options.report(0.2);
    let numbers = document.allowance();
    let mut reader = Reader {
        document: &document,
        numbers,
        keys: Allowance::keys(),
        warnings,
        mended: BTreeMap::new(),
        offsets: RefCell::default(),
    };
    let mut character = Character::new(reader.skeleton()?);
    character.humanoid = reader.humanoid();
    character.constraints = reader.constraints(&character.skeleton)?;
    character.skins = reader.skins(&character.skeleton)?;
    character.images = reader.images()?;
    character.materials = reader.materials()?;
    character.face.morphs = reader.morphs()?;
    reader.add_expressions(&mut character.face);
    character.meshes = reader.meshes(&character)?;
    character.hidden_nodes = reader.hidden_nodes()?;
    character.set_hidden_meshes_aside();
    let mut contents = Contents::new(character);
    reader.clips(&mut contents, |fraction| options.report(0.3 + 0.7 * fraction))?;
    reader.add_named_curves(&mut contents.character)?;
    reader.simulations(&mut contents);
    contents.warnings = reader.warnings;
    document.mended = reader.mended;
    Ok((contents, document))
}

/// Checks that every view and accessor lies within its data, even those that posing does not need,
/// since all of them are written back.
fn check_layout(document: &GltfDocument) -> Result<()> {
    let unless_compressed = |result: Result<()>| match result {
        Err(error) if error.kind() == ErrorKind::Unsupported => Ok(()),
        other => other,
    };
    for view in document.list("bufferViews").objects()? {
        unless_compressed(document.view(&view).map(drop))?;
    }
    let check = |accessor| unless_compressed(Accessor::new(document, accessor).map(drop));
    document.list("accessors").objects()?.try_for_each(check)
}

impl Reader<'_> {
    /// Reads springs and physics. Posing needs neither, so a fault in them is only a warning.
    fn simulations(&mut self, contents: &mut Contents) {
        let character = &mut contents.character;
        let springs = springs::read(&Json::root(&self.document.json), &character.skeleton);
        contents.spring_fault = springs.map(|springs| character.springs = springs).err();
        let ragdoll = self.ragdoll(&character.skeleton);
        contents.ragdoll_fault = ragdoll.map(|ragdoll| character.ragdoll = ragdoll).err();
        for (what, fault) in
            [("spring bones", &contents.spring_fault), ("physics bodies", &contents.ragdoll_fault)]
        {
            self.warnings
                .extend(fault.iter().map(|fault| format!("its {what} cannot be used: {fault}")));
        }
    }

    /// Turns the failure to decode a compressed part into a warning that names it.
    fn unless_compressed<T>(&mut self, part: &Json<'_>, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(error) if error.kind() == ErrorKind::Unsupported => {
                let warning = format!("{}; it is written back as it is", error.at(part.label()));
                if self.warnings.last() != Some(&warning) {
                    self.warnings.push(warning);
                }
                Ok(None)
            }
            other => other.map(Some),
        }
    }
}
