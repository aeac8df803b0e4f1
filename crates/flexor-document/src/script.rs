//! Edit scripts: reading one, and running it on a performance.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use flexor::sort::CompactSort;
use flexor::{Quat, Vec3};
use flexor_io::{FileSystem, ReadOptions};
use flexor_rig::{Ease, Edit, EditError, Operation, Pin, Space};

use crate::Error;
use crate::performance::Performance;
use crate::text::{Fields, Node, Source, Value, did_you_mean};

/// The newest version of the format that can be read. A script that names none is version 1.
const VERSION: u32 = 1;

/// The keys that name an operation. Each `[[edit]]` has exactly one.
const OPERATIONS: &[&str] = &[
    "move_to",
    "move_by",
    "rotate_by",
    "rotate_to",
    "scale_by",
    "set",
    "space",
    "pin_until",
    "unpin",
    "key",
    "reset",
    "delete_key",
    "move_key",
    "copy_from",
    "mirror_from",
    "flip",
];
/// The other keys that an `[[edit]]` may have.
const OTHER_KEYS: &[&str] = &["frame", "on", "mirror", "pull", "ease", "to", "pivot", "fade"];

/// An edit script: a list of [`Edit`]s that remembers the line of each.
///
/// ```
/// let text = "[[edit]]\nframe = 24\non = 'arm.L.wrist'\nmove_by = [0, 0.2, 0]";
/// let script = flexor_document::Script::parse("wave.toml", text)?;
/// assert_eq!(script.edits().map(|edit| edit.frame).collect::<Vec<_>>(), [24]);
/// # Ok::<(), flexor_document::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Script {
    source: Source,
    rate: Option<ScriptRate>,
    looping: Option<bool>,
    entries: Vec<ScriptEdit>,
}

/// The frame rate that a script gives, and the line that gives it.
#[derive(Clone, Copy, Debug)]
struct ScriptRate {
    fps: f32,
    line: usize,
}

/// An edit, with the lines of the keys that an error may point to.
#[derive(Clone, Debug)]
struct ScriptEdit {
    edit: Edit,
    on_line: usize,
    operation_line: usize,
    /// The line of a pin's `to`.
    to_line: Option<usize>,
}

impl Script {
    /// Reads a script from a file in UTF-8 or UTF-16.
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

    /// Reads a script from text. `name` stands for the file in messages.
    ///
    /// # Errors
    /// It is not TOML, has an unknown key, or has a value that its key cannot take. Names of
    /// handles and bones are checked when the script is applied.
    pub fn parse(name: impl AsRef<Path>, text: &str) -> Result<Self, Error> {
        Self::from_source(Source::new(name.as_ref(), text))
    }

    /// The rate that numbers its frames, if it gives one.
    pub fn fps(&self) -> Option<f32> {
        self.rate.map(|rate| rate.fps)
    }

    /// Its edits, in the order of the file.
    pub fn edits(&self) -> impl ExactSizeIterator<Item = &Edit> {
        self.entries.iter().map(|entry| &entry.edit)
    }

    /// The full path of the file that it was read from.
    pub(crate) fn file(&self) -> Option<&Path> {
        self.source.file()
    }

    fn from_source(source: Source) -> Result<Self, Error> {
        let root = source.parse()?;
        let mut script = Self { source, rate: None, looping: None, entries: Vec::new() };
        script.fill(root).map_err(|error| script.source.locate(error))?;
        Ok(script)
    }

    fn fill(&mut self, root: Node) -> Result<(), Error> {
        root.refuse_newer("version", VERSION)?;
        let mut fields = root.fields(&["version", "fps", "loop", "edit"])?;
        if let Some(fps) = fields.take("fps") {
            let line = fps.line;
            self.rate = Some(ScriptRate { fps: fps.read()?, line });
        }
        self.looping = fields.optional("loop")?;
        let Some(edits) = fields.take("edit") else { return Ok(()) };
        let items = match edits.value {
            Value::List { items, .. } => items,
            _ => vec![edits],
        };
        self.entries = items.into_iter().map(read_edit).collect::<Result<_, _>>()?;
        Ok(())
    }

    /// Applies the script, and gives its warnings. Each warning and error starts with its file and
    /// line. After an error the performance may hold some of the edits.
    pub(crate) fn run(&self, performance: &mut Performance) -> Result<Vec<String>, Error> {
        let warnings = self.set_rate(performance).and_then(|()| self.apply_edits(performance));
        warnings.map_err(|error| self.source.locate(error))
    }

    fn set_rate(&self, performance: &mut Performance) -> Result<(), Error> {
        let Some(ScriptRate { fps, line }) = self.rate else { return Ok(()) };
        let own = performance.shot.fps();
        if fps != own && performance.has_keys() {
            let cause = format!(
                "`fps` is {fps}, but the keys that are there already are numbered at {own}; \
                 number this script's frames at {own} too"
            );
            return Err(Error::new(cause).at_line(line));
        }
        performance.choose_fps(fps).map_err(|error| error.at_line(line))
    }

    fn apply_edits(&self, performance: &mut Performance) -> Result<Vec<String>, Error> {
        let shot = &mut performance.shot;
        // The loop is closed last, or each edit in turn would be taken for the last key.
        if self.looping.is_some() {
            shot.set_looping(false).map_err(Error::new)?;
        }
        let top = self.source.place(1);
        let mut warnings = Vec::new();
        if self.entries.is_empty() {
            warnings.push(format!("{top}: the script has no edits"));
        }
        for entry in &self.entries {
            let raised = shot.apply(&entry.edit);
            let raised =
                raised.map_err(|error| Error::new(&error).at_line(entry.line_of(&error)))?;
            let place = self.source.place(entry.operation_line);
            warnings.extend(raised.iter().map(|warning| format!("{place}: {warning}")));
        }
        if self.looping == Some(true) {
            let raised = shot.set_looping(true).map_err(Error::new)?;
            warnings.extend(raised.iter().map(|warning| format!("{top}: {warning}")));
        }
        Ok(warnings)
    }
}

impl ScriptEdit {
    /// The line that holds what the error is about.
    fn line_of(&self, error: &EditError) -> usize {
        let EditError::Unknown { what, name, .. } = error else { return self.operation_line };
        match &self.edit.operation {
            Operation::Set(_) if *what == "setting" => self.operation_line,
            _ if self.edit.on.ends_with(name) => self.on_line,
            _ => self.to_line.unwrap_or(self.operation_line),
        }
    }
}

/// Reads one `[[edit]]`.
fn read_edit(table: Node) -> Result<ScriptEdit, Error> {
    if let Some(stray) = table.child("fps").or(table.child("loop")) {
        return Err(stray.error("belongs at the top of the file, above the first [[edit]]"));
    }
    let mut fields = table.fields(&[OPERATIONS, OTHER_KEYS].concat())?;
    let frame = frame(&fields.required("frame")?)?;
    let on = fields.required("on")?;
    let chosen = only_operation(&mut fields)?;
    let on_line = on.line;
    let operation_line = chosen.line;
    let to_line = fields.line_of("to");
    let on: String = on.read()?;
    let edit = Edit::new(frame, on, read_operation(chosen, &mut fields)?)
        .with_mirror(fields.optional("mirror")?.unwrap_or(false))
        .with_pull(fields.optional("pull")?.unwrap_or(false))
        .with_ease(fields.optional::<Ease>("ease")?);
    match fields.fields.first() {
        Some(stray) => Err(stray.error("goes only with `pin_until`")),
        None => Ok(ScriptEdit { edit, on_line, operation_line, to_line }),
    }
}

/// Takes the one key that names an operation out of an edit's fields.
fn only_operation(fields: &mut Fields) -> Result<Node, Error> {
    let mut given: Vec<Node> = OPERATIONS.iter().filter_map(|key| fields.take(key)).collect();
    given.order_by_key(|operation| operation.line);
    let mut given = given.into_iter();
    match (given.next(), given.next()) {
        (Some(only), None) => Ok(only),
        (Some(first), Some(second)) => Err(second.error(format!(
            "is a second operation beside `{}`; give each its own [[edit]]",
            first.name
        ))),
        (None, _) => {
            let cause = format!("this edit has no operation; add one of {}", OPERATIONS.join(", "));
            Err(Error::new(cause).at_line(fields.line))
        }
    }
}

/// Reads an operation. A pin also takes its own keys out of `beside`.
fn read_operation(node: Node, beside: &mut Fields) -> Result<Operation, Error> {
    Ok(match node.name.as_str() {
        "move_to" => Operation::MoveTo(node.read()?),
        "move_by" => Operation::MoveBy(node.read()?),
        "rotate_by" => {
            let mut rotation = node.fields(&["axis", "degrees"])?;
            let axis: Vec3 = rotation.required("axis")?.read()?;
            Operation::rotate_by(axis, rotation.required("degrees")?.read()?)
        }
        "rotate_to" => Operation::RotateTo(Quat::from_array(node.read()?)),
        "scale_by" => Operation::ScaleBy(match node.value {
            Value::List { .. } => node.read()?,
            _ => Vec3::splat(node.read()?),
        }),
        "set" => Operation::Set(settings(node)?),
        "space" => Operation::Space(space(node)?),
        "pin_until" => Operation::Pin(read_pin(&node, beside)?),
        "move_key" => Operation::MoveKey(frame(&node)?),
        "copy_from" => Operation::CopyFrom(frame(&node)?),
        "mirror_from" => Operation::MirrorFrom(node.read()?),
        // The remaining operations take no value, and are written as `key = true`.
        _ if !matches!(node.value, Value::Flag(true)) => return Err(node.mismatch("true")),
        "unpin" => Operation::Unpin,
        "reset" => Operation::Reset,
        "delete_key" => Operation::DeleteKey,
        "flip" => Operation::Flip,
        _ => Operation::Key,
    })
}

fn read_pin(until: &Node, beside: &mut Fields) -> Result<Pin, Error> {
    let mut pin = Pin::until(frame(until)?);
    if let Some(bone) = beside.take("to").map(pin_target).transpose()?.flatten() {
        pin = pin.with_bone(bone);
    }
    if let Some(pivot) = beside.optional("pivot")? {
        pin = pin.with_pivot(pivot);
    }
    if let Some(fade) = beside.take("fade") {
        pin = pin.with_fade(frame(&fade)?);
    }
    Ok(pin)
}

fn frame(node: &Node) -> Result<u32, Error> {
    node.whole(flexor_io::limits::FRAMES as u32 - 1)
}

fn settings(node: Node) -> Result<BTreeMap<String, f32>, Error> {
    let mut values = BTreeMap::new();
    let mut lowercase_names = BTreeSet::new();
    for entry in node.dotted_entries()? {
        if !lowercase_names.insert(entry.name.to_lowercase()) {
            return Err(entry.error("is given twice"));
        }
        values.insert(entry.name.clone(), entry.read()?);
    }
    Ok(values)
}

fn space(node: Node) -> Result<Space, Error> {
    let typed: String = node.clone().read()?;
    typed.parse().map_err(|cause| {
        let nearest = did_you_mean(&typed, ["world", "parent", "hips", "bone:NAME"]);
        Error::new(format!("{cause}{nearest}")).at_line(node.line)
    })
}

/// The bone that `to` names, with or without `bone:`. `world` is none.
fn pin_target(node: Node) -> Result<Option<String>, Error> {
    let typed: String = node.read()?;
    Ok(match typed.parse() {
        Ok(Space::Bone(name)) => Some(name),
        Ok(Space::World) => None,
        _ => Some(typed),
    })
}
