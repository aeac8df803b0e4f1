use std::path::Path;

use flexor::Skeleton;
use flexor_io::printable;
use flexor_rig::{Character, ComponentDescription, Rig, RigDescription};

use crate::Error;
use crate::rigging::RigFault;
use crate::text::{Node, Source, Value, did_you_mean, same_name, to_toml};

/// The newest version of the format that can be read. A file that names none is version 1.
const VERSION: u32 = 1;

const PREAMBLE: &str = r#"# A Flexor rig. Correct it, then apply it (on the command line, with --rig).
#
# Each field replaces what was found, so whatever is right may be deleted. A new name adds a
# component, and `bones = []` removes one. `flexor inspect` lists the character's bones.
#
#   kind         "limb" (three joints), "fold" (four or more), "chain", "aim" or "bone"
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
    root: Node,
    corrections: RigDescription,
}

impl RigFile {
    /// Reads a rig file in UTF-8 or UTF-16.
    ///
    /// # Errors
    /// It cannot be read, or as [`parse`](Self::parse).
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::from_source(Source::read(path.as_ref())?)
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
        let reposed = (!description.rest.is_empty())
            .then(|| character.with_rest_changes(&description.rest))
            .transpose()
            .map_err(|error| self.locate(Error::new(error), &["rest"]))?;
        Rig::new(reposed.as_ref().unwrap_or(character), &description).map_err(|error| {
            let RigFault { error, keys } = error.into();
            self.locate(error, &keys.iter().map(String::as_str).collect::<Vec<_>>())
        })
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
        let mut rig = found.clone();
        rig.forward = self.corrections.forward.or(found.forward);
        rig.up = self.corrections.up.or(found.up);
        for (bone, change) in &self.corrections.rest {
            let rest = rig.rest.entry(bone.clone()).or_default();
            rest.position = change.position.or(rest.position);
            rest.rotation = change.rotation.or(rest.rotation);
        }
        for (typed, correction) in &self.corrections.components {
            let known = rig.components.keys().find(|name| same_name(name, typed));
            if known.is_none() && correction.bones.is_none() {
                let nearest = did_you_mean(typed, found.components.keys().map(String::as_str));
                let cause =
                    format!("unknown component {typed:?}, and no `bones` to add it{nearest}");
                return Err(self.locate(Error::new(cause), &["components", typed]));
            }
            let name = known.unwrap_or(typed).clone();
            let base = rig.components.remove(&name).unwrap_or_default();
            let merged = merge(still_true(base, correction, skeleton), correction)?;
            if merged.bones.as_ref().is_some_and(|bones| !bones.is_empty()) {
                rig.components.insert(name, merged);
            }
        }
        Ok(rig)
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

/// Forgets what was found about joints that a correction takes out of the component.
fn still_true(
    mut found: ComponentDescription,
    correction: &ComponentDescription,
    skeleton: &Skeleton,
) -> ComponentDescription {
    let (Some(old), Some(new)) = (found.bones.clone(), &correction.bones) else { return found };
    let bone = |name: Option<&String>| {
        let name = name?;
        skeleton
            .find(name)
            .or_else(|| skeleton.bones().find(|&b| same_name(skeleton.name(b), name)))
    };
    if bone(old.first()) != bone(new.first()) {
        (found.blade, found.bends_toward, found.carried_by) = (None, None, None);
    }
    if bone(old.last()) != bone(new.last()) {
        (found.tip, found.heel, found.toe) = (None, None, None);
        (found.ball, found.followers, found.sole) = (None, None, None);
    }
    if let Some(twist_bones) = &mut found.twist_bones {
        let joints: Vec<_> = new.iter().filter_map(|name| bone(Some(name))).collect();
        twist_bones.retain(|name| match (bone(Some(name)), joints.first(), joints.last()) {
            (Some(twist), Some(&first), Some(&last)) => {
                let within = skeleton.is_below(twist, first) && !skeleton.is_below(twist, last);
                within && !joints.contains(&twist)
            }
            _ => false,
        });
    }
    found
}

/// Goes through the serialised form, which has just the fields that are given, whatever they are.
fn merge(
    base: ComponentDescription,
    correction: &ComponentDescription,
) -> Result<ComponentDescription, Error> {
    fn lay(under: &mut serde_json::Value, over: serde_json::Value) {
        match (under, over) {
            (serde_json::Value::Object(under), serde_json::Value::Object(over)) => {
                over.into_iter().for_each(|(key, over)| {
                    lay(under.entry(key).or_insert(serde_json::Value::Null), over);
                });
            }
            (under, over) => *under = over,
        }
    }
    let mut merged = serde_json::to_value(base).map_err(Error::new)?;
    lay(&mut merged, serde_json::to_value(correction).map_err(Error::new)?);
    serde_json::from_value(merged).map_err(Error::new)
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
    for name in found.components.keys() {
        if !rig.components.keys().any(|kept| same_name(kept, name)) {
            whole.components.entry(name.clone()).or_default().bones = Some(Vec::new());
        }
    }
    Ok(format!("{text}\nversion = {VERSION}\n{}", to_toml(&whole)?))
}
