//! The rig file: corrections to the rig that was found, as TOML. docs/rig-file.md gives the format.

mod overlay;

use std::path::Path;

use flexor::Skeleton;
use flexor_io::printable;
use flexor_io::{FileSystem, ReadOptions};
use flexor_rig::{Character, Rig, RigDescription, Role};

use crate::Error;
use crate::rigging::RigFault;
use crate::text::{Node, Source, Value, did_you_mean, same_name, to_toml};

/// The newest version of the format that can be read. A file that names none is version 1.
const VERSION: u32 = 1;

const PREAMBLE: &str = r#"# A Flexor rig. Correct it, then apply it (on the command line, with --rig).
#
# Each field replaces what was found, so whatever is right may be deleted. A new name adds a
# component, or renames the one on the same bones, and `bones = []` removes one. `flexor inspect`
# lists the character's bones.
#
#   kind         "limb" (one to three bones), "fold" (more), "chain", "aim" or "bone"
#   role         what it is, whatever its name: "arm", "leg", "spine", "finger", "other" and so on
#   side         "left" or "right"
#   bones        the joints, from the body outward
#   mix          "synced" (the default), "fk-on-ik" or "ik-on-fk"
#   twist_bones  bones that share the twist of the segment that they lie along
#
# Directions and points are in the scene, with the character at rest.
"#;

/// Corrections to a rig, to be laid over what was found.
#[derive(Clone, Debug)]
pub struct RigFile {
    source: Source,
    /// The parsed text, which knows the line of each key.
    root: Node,
    corrections: RigDescription,
}

impl RigFile {
    /// Reads a rig file in UTF-8 or UTF-16.
    ///
    /// # Errors
    /// It cannot be read, or as [`parse`](Self::parse).
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::read_from(&**ReadOptions::default().files(), path)
    }

    /// As [`read`](Self::read), from any file system.
    ///
    /// # Errors
    /// As [`read`](Self::read).
    pub fn read_from(files: &dyn FileSystem, path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::from_source(Source::read_from(files, path.as_ref())?)
    }

    /// Reads a rig file from text. `name` stands for the file in messages.
    ///
    /// # Errors
    /// It is not TOML, has an unknown key, or has a value that its key cannot take. Names of bones
    /// are checked when it is laid over a rig.
    pub fn parse(name: impl AsRef<Path>, text: &str) -> Result<Self, Error> {
        Self::from_source(Source::new(name.as_ref(), text))
    }

    /// The text of a rig file that gives the whole of a description.
    ///
    /// # Errors
    /// The description holds a value that TOML cannot.
    pub fn text_of(description: &RigDescription) -> Result<String, Error> {
        Ok(format!("version = {VERSION}\n{}", to_toml(description)?))
    }

    /// Builds a rig with no document, from this file laid over `under`, which may be empty.
    ///
    /// # Errors
    /// The result is no rig. The message gives the line.
    pub fn build(&self, character: &Character, under: &RigDescription) -> Result<Rig, Error> {
        let description = self.lay_over(under, &character.skeleton)?;
        Rig::new(character, &description).map_err(|error| self.locate_fault(error.into()))
    }

    /// Whether it puts any component on bones, and so is meant for one figure.
    pub(crate) fn names_bones(&self) -> bool {
        self.corrections
            .components
            .values()
            .any(|fields| fields.bones.iter().flatten().next().is_some())
    }

    /// The rig as far as this file gives it.
    pub(crate) fn corrections(&self) -> &RigDescription {
        &self.corrections
    }

    /// The full path of the file that it was read from.
    pub(crate) fn file(&self) -> Option<&Path> {
        self.source.file()
    }

    fn from_source(source: Source) -> Result<Self, Error> {
        let mut root = source.parse()?;
        let corrections = read_corrections(&mut root).map_err(|error| source.locate(error))?;
        Ok(Self { source, root, corrections })
    }

    /// `found`, with each field that this file gives in place of its own.
    pub(crate) fn lay_over(
        &self,
        found: &RigDescription,
        skeleton: &Skeleton,
    ) -> Result<RigDescription, Error> {
        overlay::lay_over(&self.corrections, found, skeleton).map_err(|unknown| {
            let overlay::UnknownComponent(typed) = unknown;
            let nearest = did_you_mean(typed, found.components.keys().map(String::as_str));
            let cause = format!("unknown component {typed:?}, and no `bones` to add it{nearest}");
            self.locate(Error::new(cause), &["components", typed])
        })
    }

    /// Places a fault of the corrected rig at the line of the field at fault.
    pub(crate) fn locate_fault(&self, fault: RigFault) -> Error {
        let keys: Vec<&str> = fault.keys.iter().map(String::as_str).collect();
        self.locate(fault.error, &keys)
    }

    /// Places an error at the line of as much of this path of keys as the file has.
    pub(crate) fn locate(&self, error: Error, path: &[&str]) -> Error {
        self.source.locate(self.root.place(error, path))
    }
}

fn read_corrections(root: &mut Node) -> Result<RigDescription, Error> {
    root.refuse_newer("version", VERSION)?;
    if let Value::Table(entries) = &mut root.value {
        entries.retain(|entry| !same_name(&entry.name, "version"));
        let sections = entries.iter_mut().filter(|entry| same_name(&entry.name, "components"));
        sections.for_each(join_sides);
    }
    root.clone().read()
}

/// Reads `[components.arm.L]`, which TOML takes for `L` inside `arm`, as `[components."arm.L"]`.
fn join_sides(components: &mut Node) {
    let Value::Table(entries) = &mut components.value else { return };
    let is_side = |node: &Node| same_name(&node.name, "L") || same_name(&node.name, "R");
    for entry in std::mem::take(entries) {
        match entry.value {
            Value::Table(sides) if !sides.is_empty() && sides.iter().all(is_side) => {
                let named =
                    |side: Node| Node { name: format!("{}.{}", entry.name, side.name), ..side };
                entries.extend(sides.into_iter().map(named));
            }
            _ => entries.push(entry),
        }
    }
}

/// A rig file that gives the whole of `rig`, and removes what else `found` has.
pub(crate) fn write(
    rig: &RigDescription,
    found: &RigDescription,
    notes: &[String],
) -> Result<String, Error> {
    let mut text = PREAMBLE.to_owned();
    if !notes.is_empty() {
        text += "#\n# Notes from finding this rig:\n";
        text.extend(notes.iter().map(|note| format!("#   {}\n", printable(note))));
    }
    if rig.components.is_empty() || !notes.is_empty() {
        text += "#\n# To add a limb:\n#   [components.\"arm.L\"]\n#   kind = \"limb\"\n";
        text += "#   bones = [\"UpperArm.L\", \"Forearm.L\", \"Hand.L\"]\n";
    }
    let mut whole = rig.clone();
    // What only a name says is written out, so that the name can be changed.
    for (fields, part) in whole.components.values_mut().zip(rig.body_parts()) {
        if fields.role.is_none() && part.role != Role::Other {
            *fields = std::mem::take(fields).with_part(part);
        }
    }
    for name in found.components.keys() {
        if !rig.components.keys().any(|kept| same_name(kept, name)) {
            whole.components.entry(name.clone()).or_default().bones = Some(Vec::new());
        }
    }
    Ok(format!("{text}\nversion = {VERSION}\n{}", to_toml(&whole)?))
}
