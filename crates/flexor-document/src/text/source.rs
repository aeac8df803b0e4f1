use std::ops::Range;
use std::path::{Path, PathBuf};

use flexor_io::{FileSystem, printable};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Node, Value};
use crate::Error;

/// The text of a file, kept so that later errors can quote it.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    path: PathBuf,
    /// The full path of the plain file that it was read from, if it was.
    file: Option<PathBuf>,
    text: String,
    line_starts: Vec<usize>,
}

impl Source {
    pub(crate) fn read_from(files: &dyn FileSystem, path: &Path) -> Result<Self, Error> {
        let file = files.resolve(path).ok().filter(|file| files.is_file(file));
        Ok(Self { file, ..Self::of_plain_lines(path, flexor_io::read_text(files, path)?) })
    }

    /// From the bytes of the file at `path`.
    pub(crate) fn decode(path: &Path, bytes: &[u8]) -> Result<Self, Error> {
        Ok(Self::of_plain_lines(path, flexor_io::decode_toml(bytes, path)?))
    }

    /// From text with any line ends.
    pub(crate) fn new(path: &Path, text: &str) -> Self {
        Self::of_plain_lines(path, flexor_io::with_plain_line_ends(text.into()).into_owned())
    }

    fn of_plain_lines(path: &Path, text: String) -> Self {
        let breaks = text.match_indices('\n').map(|(offset, _)| offset + 1);
        Self {
            path: path.to_owned(),
            file: None,
            line_starts: [0].into_iter().chain(breaks).collect(),
            text,
        }
    }

    pub(crate) fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// The whole file as a table.
    pub(crate) fn parse(&self) -> Result<Node, Error> {
        let mended = self.with_plain_booleans();
        let table = DeTable::parse(mended.as_deref().unwrap_or(&self.text))
            .map_err(|error| self.locate(self.syntax_error(&error)))?;
        Ok(self.node("the file", 0, &Spanned::new(0..0, DeValue::Table(table.into_inner()))))
    }

    /// Adds this file's name to an error, and the line that it points to.
    pub(crate) fn locate(&self, error: Error) -> Error {
        if error.file().is_some() {
            return error;
        }
        let excerpt = error.line().map(|line| {
            let text = self.line(line).trim().replace('\t', " ");
            printable(&text.chars().take(120).collect::<String>()).into_owned()
        });
        error.in_file(&self.path).quoting(excerpt)
    }

    /// `file:line`.
    pub(crate) fn place(&self, line: usize) -> String {
        format!("{}:{line}", self.path.display())
    }

    fn line(&self, line: usize) -> &str {
        let start = self.line_starts.get(line.wrapping_sub(1));
        start.and_then(|&start| self.text[start..].lines().next()).unwrap_or_default()
    }

    fn line_at(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    /// The text with `True` and `FALSE` in lower case, where TOML stumbles on them.
    fn with_plain_booleans(&self) -> Option<String> {
        if !["True", "TRUE", "False", "FALSE"].iter().any(|word| self.text.contains(word)) {
            return None;
        }
        let is_boolean = |span: &Range<usize>| {
            let word = self.text.get(span.clone()).unwrap_or_default();
            word.eq_ignore_ascii_case("true") || word.eq_ignore_ascii_case("false")
        };
        let (_, errors) = DeTable::parse_recoverable(&self.text);
        let mut mended = self.text.clone();
        for span in errors.iter().filter_map(toml::de::Error::span).filter(is_boolean) {
            mended[span].make_ascii_lowercase();
        }
        Some(mended)
    }

    fn syntax_error(&self, error: &toml::de::Error) -> Error {
        let line = self.line_at(error.span().map_or(0, |span| span.start));
        let code = self.line(line).split('#').next().unwrap_or_default();
        let hint = if code.contains(['“', '”', '‘', '’', '„']) {
            "; the line has curly quotes, where TOML needs straight ones (\")".to_owned()
        } else if code.contains(['−', '–', '—']) {
            "; the line has a dash, where a number needs a plain minus (-)".to_owned()
        } else if code.contains(|letter: char| letter.is_whitespace() && !letter.is_ascii()) {
            "; the line has a no-break or other special space".to_owned()
        } else if code.contains(';') {
            "; separate values with commas, and write decimals with a point".to_owned()
        } else {
            decimal_comma_hint(code)
        };
        Error::new(format!("not valid TOML: {}{hint}", error.message())).at_line(line)
    }

    fn node(&self, name: &str, offset: usize, parsed: &Spanned<DeValue<'_>>) -> Node {
        let value = match parsed.get_ref() {
            DeValue::String(text) => Value::Text(text.to_string()),
            DeValue::Integer(integer) => {
                let whole = i128::from_str_radix(integer.as_str(), integer.radix());
                Value::Number(whole.map_or_else(|_| integer.to_string(), |whole| whole.to_string()))
            }
            DeValue::Float(float) => Value::Number(float.as_str().to_owned()),
            DeValue::Boolean(flag) => Value::Flag(*flag),
            DeValue::Datetime(date) => Value::Text(date.to_string()),
            DeValue::Array(items) => {
                let items: Vec<Node> =
                    items.iter().map(|item| self.node(name, item.span().start, item)).collect();
                let numbers = items.iter().all(|item| matches!(item.value, Value::Number(_)));
                let typed = self.text.get(parsed.span()).filter(|_| numbers).unwrap_or_default();
                Value::List { items, hint: decimal_comma_hint(typed) }
            }
            DeValue::Table(entries) => {
                let mut entries: Vec<_> = entries.iter().collect();
                entries.sort_by_key(|(key, _)| key.span().start);
                let nodes = entries.into_iter();
                Value::Table(
                    nodes
                        .map(|(key, value)| self.node(key.get_ref(), key.span().start, value))
                        .collect(),
                )
            }
        };
        Node { name: name.to_owned(), line: self.line_at(offset), value }
    }
}

/// Names the first comma that stands directly between two whole numbers, if there is one.
fn decimal_comma_hint(text: &str) -> String {
    let words = text.split(|letter: char| !letter.is_ascii_digit() && !",.".contains(letter));
    let is_whole = |part: &str| !part.is_empty() && !part.contains('.');
    let mut pairs = words.flat_map(|word| word.split(',').zip(word.split(',').skip(1)));
    match pairs.find(|(whole, fraction)| is_whole(whole) && is_whole(fraction)) {
        Some((whole, fraction)) => format!(
            "; if {whole},{fraction} has a decimal comma, write it with a point: {whole}.{fraction}"
        ),
        None => String::new(),
    }
}
