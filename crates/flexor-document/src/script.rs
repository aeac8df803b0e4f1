use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use flexor::{Quat, Vec3};
use flexor_rig::{Edit, Operation, Pin};

use crate::Error;
use crate::text::{Fields, Node, Source, Value};

/// The newest version of the format that can be read. A script that names none is version 1.
const VERSION: u32 = 1;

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
const BESIDE: &[&str] = &["frame", "on", "mirror", "pull", "ease", "to", "pivot", "fade"];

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
    pub(crate) source: Source,
    /// The frame rate and its line.
    pub(crate) fps: Option<(f32, usize)>,
    pub(crate) looping: Option<bool>,
    pub(crate) entries: Vec<Entry>,
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub(crate) edit: Edit,
    /// The lines of `on`, of the operation, and of a pin's `to`.
    pub(crate) on_line: usize,
    pub(crate) operation_line: usize,
    pub(crate) to_line: Option<usize>,
}

impl Script {
    /// Reads a script from a file in UTF-8 or UTF-16.
    ///
    /// # Errors
    /// It cannot be read, or as [`parse`](Self::parse).
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::from_source(Source::read(path.as_ref())?)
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
        self.fps.map(|(fps, _)| fps)
    }

    /// Its edits, in the order of the file.
    pub fn edits(&self) -> impl ExactSizeIterator<Item = &Edit> {
        self.entries.iter().map(|entry| &entry.edit)
    }

    fn from_source(source: Source) -> Result<Self, Error> {
        let root = source.parse()?;
        let mut script = Self { source, fps: None, looping: None, entries: Vec::new() };
        script.fill(root).map_err(|error| script.source.locate(error))?;
        Ok(script)
    }

    fn fill(&mut self, root: Node) -> Result<(), Error> {
        root.refuse_newer("version", VERSION)?;
        let mut fields = root.fields(&["version", "fps", "loop", "edit"])?;
        if let Some(fps) = fields.take("fps") {
            let line = fps.line;
            self.fps = Some((fps.read()?, line));
        }
        self.looping = fields.optional("loop")?;
        let Some(edits) = fields.take("edit") else { return Ok(()) };
        let items = match edits.value {
            Value::List { items, .. } => items,
            _ => vec![edits],
        };
        self.entries = items.into_iter().map(entry).collect::<Result<_, _>>()?;
        Ok(())
    }
}

fn entry(table: Node) -> Result<Entry, Error> {
    if let Some(stray) = table.child("fps").or(table.child("loop")) {
        return Err(stray.error("belongs at the top of the file, above the first [[edit]]"));
    }
    let mut fields = table.fields(&[OPERATIONS, BESIDE].concat())?;
    let frame = frame(&fields.required("frame")?)?;
    let on = fields.required("on")?;
    let chosen = only_operation(&mut fields)?;
    let (on_line, operation_line, to_line) = (on.line, chosen.line, fields.line_of("to"));
    let on: String = on.read()?;
    let mut edit = Edit::new(frame, on, operation(chosen, &mut fields)?);
    edit.mirror = fields.optional("mirror")?.unwrap_or(false);
    edit.pull = fields.optional("pull")?.unwrap_or(false);
    edit.ease = fields.optional("ease")?;
    match fields.fields.first() {
        Some(stray) => Err(stray.error("goes only with `pin_until`")),
        None => Ok(Entry { edit, on_line, operation_line, to_line }),
    }
}

fn only_operation(fields: &mut Fields) -> Result<Node, Error> {
    let mut given: Vec<Node> = OPERATIONS.iter().filter_map(|key| fields.take(key)).collect();
    given.sort_by_key(|operation| operation.line);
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

fn operation(node: Node, beside: &mut Fields) -> Result<Operation, Error> {
    Ok(match node.name.as_str() {
        "move_to" => Operation::MoveTo(node.read()?),
        "move_by" => Operation::MoveBy(node.read()?),
        "rotate_by" => {
            let mut turn = node.fields(&["axis", "degrees"])?;
            let axis: Vec3 = turn.required("axis")?.read()?;
            Operation::rotate_by(axis, turn.required("degrees")?.read()?)
        }
        "rotate_to" => Operation::RotateTo(Quat::from_array(node.read()?)),
        "scale_by" => Operation::ScaleBy(match node.value {
            Value::List { .. } => node.read()?,
            _ => Vec3::splat(node.read()?),
        }),
        "set" => Operation::Set(settings(node)?),
        "space" => Operation::Space(space(node)?),
        "pin_until" => {
            let mut pin = Pin::until(frame(&node)?);
            pin.to = beside.take("to").map(pin_target).transpose()?.flatten();
            pin.pivot = beside.optional("pivot")?.unwrap_or_default();
            pin.fade = beside.take("fade").as_ref().map(frame).transpose()?;
            Operation::Pin(pin)
        }
        "move_key" => Operation::MoveKey(frame(&node)?),
        "copy_from" => Operation::CopyFrom(frame(&node)?),
        "mirror_from" => Operation::MirrorFrom(node.read()?),
        _ if !matches!(node.value, Value::Flag(true)) => return Err(node.mismatch("true")),
        "unpin" => Operation::Unpin,
        "reset" => Operation::Reset,
        "delete_key" => Operation::DeleteKey,
        "flip" => Operation::Flip,
        _ => Operation::Key,
    })
}

fn frame(node: &Node) -> Result<u32, Error> {
    node.whole(flexor_io::limits::FRAMES as u32 - 1)
}

fn settings(node: Node) -> Result<BTreeMap<String, f32>, Error> {
    let (mut values, mut seen) = (BTreeMap::new(), BTreeSet::new());
    for entry in node.dotted_entries()? {
        if !seen.insert(entry.name.to_lowercase()) {
            return Err(entry.error("is given twice"));
        }
        values.insert(entry.name.clone(), entry.read()?);
    }
    Ok(values)
}

fn space(node: Node) -> Result<flexor_rig::Space, Error> {
    let typed: String = node.clone().read()?;
    typed.parse().map_err(|cause| {
        let nearest = crate::text::did_you_mean(&typed, ["world", "parent", "hips", "bone:NAME"]);
        Error::new(format!("{cause}{nearest}")).at_line(node.line)
    })
}

/// The bone that `to` names, with or without `bone:`. `world` is none.
fn pin_target(node: Node) -> Result<Option<String>, Error> {
    let typed: String = node.read()?;
    Ok(match typed.parse() {
        Ok(flexor_rig::Space::Bone(name)) => Some(name),
        Ok(flexor_rig::Space::World) => None,
        _ => Some(typed),
    })
}
