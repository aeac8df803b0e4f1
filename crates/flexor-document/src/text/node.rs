use flexor::sort::CompactSort;
use serde::de::DeserializeOwned;

use super::names::{did_you_mean, keyword, same_name};
use crate::Error;

/// A value with the key that it stands under and the line that it starts on.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub(crate) name: String,
    pub(crate) line: usize,
    pub(crate) value: Value,
}

#[derive(Clone, Debug)]
pub(crate) enum Value {
    Text(String),
    /// Still as digits, so that it is rounded once, to the type that is wanted.
    Number(String),
    Flag(bool),
    List {
        items: Vec<Node>,
        /// A likely cause, should the list turn out to have the wrong length.
        hint: String,
    },
    Table(Vec<Node>),
}

impl Node {
    pub(crate) fn read<T: DeserializeOwned>(self) -> Result<T, Error> {
        let line = self.line;
        T::deserialize(self).map_err(|error| error.at_line(line))
    }

    /// An error about this value. `problem` continues a sentence that starts with its key.
    pub(crate) fn error(&self, problem: impl std::fmt::Display) -> Error {
        Error::new(format!("`{}` {problem}", self.name.escape_debug())).at_line(self.line)
    }

    pub(crate) fn mismatch(&self, wanted: &str) -> Error {
        let found = match &self.value {
            Value::Text(text) => format!("the text {text:?}"),
            Value::Number(digits) => digits.clone(),
            Value::Flag(flag) => flag.to_string(),
            Value::List { .. } => "a list".to_owned(),
            Value::Table(_) => "a table".to_owned(),
        };
        self.error(format!("must be {wanted}, not {found}"))
    }

    /// The entries of a table whose keys are the user's own.
    pub(crate) fn entries(self) -> Result<Vec<Node>, Error> {
        match self.value {
            Value::Table(entries) => Ok(entries),
            _ => Err(self.mismatch("a table, such as { name = value }")),
        }
    }

    /// As [`entries`](Self::entries), with `a.b = 1` read as the key `a.b` and not as a table.
    pub(crate) fn dotted_entries(self) -> Result<Vec<Node>, Error> {
        let mut flat = Vec::new();
        for entry in self.entries()? {
            if matches!(entry.value, Value::Table(_)) {
                let prefix = entry.name.clone();
                let inner = entry.dotted_entries()?.into_iter();
                flat.extend(
                    inner.map(|node| Node { name: format!("{prefix}.{}", node.name), ..node }),
                );
            } else {
                flat.push(entry);
            }
        }
        Ok(flat)
    }

    /// A table's entry under this key, in any letter case.
    pub(crate) fn child(&self, key: &str) -> Option<&Node> {
        let Value::Table(entries) = &self.value else { return None };
        entries.iter().find(|entry| same_name(&entry.name, key))
    }

    /// The items of the list under this key. There are none if it is no list.
    pub(crate) fn items_of(&self, key: &str) -> &[Node] {
        match self.child(key).map(|child| &child.value) {
            Some(Value::List { items, .. }) => items,
            _ => &[],
        }
    }

    /// Gives an error the line of as much of this path of keys as there is.
    pub(crate) fn place(&self, error: Error, path: &[&str]) -> Error {
        match path.split_first().and_then(|(key, rest)| Some((self.child(key)?, rest))) {
            Some((child, rest)) => child.place(error, rest).at_line(child.line),
            None => error,
        }
    }

    /// Refuses a file whose version, under `key`, is past `newest`, before anything else is read.
    pub(crate) fn refuse_newer(&self, key: &str, newest: u32) -> Result<(), Error> {
        let Some(node) = self.child(key) else { return Ok(()) };
        match node.whole(u32::MAX)? {
            0 => Err(node.mismatch("1 or more")),
            version if version > newest => Err(Error::new(format!(
                "this file is version {version} of its format, from a newer Flexor; Flexor {} \
                 reads up to version {newest}",
                env!("CARGO_PKG_VERSION")
            ))
            .at_line(node.line)),
            _ => Ok(()),
        }
    }

    /// The entries of a table that may have only these keys.
    pub(crate) fn fields(self, keys: &[&'static str]) -> Result<Fields, Error> {
        let line = self.line;
        let mut fields: Vec<Node> = Vec::new();
        for mut entry in self.entries()? {
            let Some(key) = keyword(&entry.name, keys) else {
                let nearest = did_you_mean(&entry.name, keys.iter().copied());
                let cause = format!("unknown key {:?}{nearest}", entry.name);
                return Err(Error::new(cause).at_line(entry.line));
            };
            key.clone_into(&mut entry.name);
            match fields.iter_mut().find(|field| field.name == key) {
                Some(earlier) => earlier.absorb(entry)?,
                None => fields.push(entry),
            }
        }
        Ok(Fields { line, fields })
    }

    /// Joins sections that TOML kept apart because their headers differ in letter case.
    fn absorb(&mut self, other: Node) -> Result<(), Error> {
        let twice = other.error(format!("is given twice; the first is on line {}", self.line));
        let is_section = |node: &Node| matches!(node.value, Value::Table(_));
        match (&mut self.value, other.value) {
            (Value::Table(ours), Value::Table(theirs)) => ours.extend(theirs),
            (Value::List { items: ours, .. }, Value::List { items: theirs, .. })
                if theirs.iter().all(is_section) =>
            {
                ours.extend(theirs);
                ours.order_by_key(|item| item.line);
            }
            _ => return Err(twice),
        }
        Ok(())
    }
}

/// A table's entries under their proper keys, in the order of the file.
#[derive(Debug)]
pub(crate) struct Fields {
    pub(crate) line: usize,
    pub(crate) fields: Vec<Node>,
}

impl Fields {
    pub(crate) fn line_of(&self, key: &str) -> Option<usize> {
        self.fields.iter().find(|field| field.name == key).map(|field| field.line)
    }

    pub(crate) fn take(&mut self, key: &str) -> Option<Node> {
        let index = self.fields.iter().position(|field| field.name == key)?;
        Some(self.fields.remove(index))
    }

    pub(crate) fn optional<T: DeserializeOwned>(&mut self, key: &str) -> Result<Option<T>, Error> {
        self.take(key).map(Node::read).transpose()
    }

    pub(crate) fn required(&mut self, key: &str) -> Result<Node, Error> {
        self.take(key).ok_or_else(|| Error::new(format!("`{key}` is missing")).at_line(self.line))
    }
}
