//! BVH text as words, each on a numbered line.

use std::fmt::Display;

use crate::error::{Error, Result};
use crate::message::excerpt;

/// What is left of the text.
#[derive(Clone, Debug)]
pub(super) struct Words<'a> {
    pub(super) rest: &'a str,
    /// The line on which `rest` begins, from 1.
    pub(super) line: usize,
}

impl<'a> Words<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { rest: text, line: 1 }
    }

    /// Braces and colons are words of their own. From `#` or `;` a line is a comment.
    pub(super) fn next(&mut self) -> Option<&'a str> {
        loop {
            let start = self.rest.len() - self.rest.trim_start().len();
            self.line += self.take(start).matches('\n').count();
            if !self.rest.starts_with(['#', ';']) {
                break;
            }
            self.take(self.rest.find('\n').unwrap_or(self.rest.len()));
        }
        let end = self.rest.find(|c: char| c.is_whitespace() || matches!(c, '{' | '}' | ':'));
        (!self.rest.is_empty()).then(|| self.take(end.unwrap_or(self.rest.len()).max(1)))
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    /// The rest of the line, up to any brace. Names have spaces and colons in them.
    pub(super) fn name(&mut self) -> &'a str {
        self.take(self.rest.find(['\n', '{']).unwrap_or(self.rest.len())).trim()
    }

    pub(super) fn word(&mut self, wanted: &str) -> Result<&'a str> {
        self.next().ok_or_else(|| self.fault(format!("the file is cut off before {wanted}")))
    }

    /// Passes over the next word if it is this one, in any letter case.
    pub(super) fn skip(&mut self, keyword: &str) -> bool {
        let mut ahead = self.clone();
        let found = ahead.next().is_some_and(|word| word.eq_ignore_ascii_case(keyword));
        if found {
            *self = ahead;
        }
        found
    }

    pub(super) fn expect(&mut self, keyword: &str) -> Result<()> {
        let wanted = format!("`{keyword}`");
        let word = self.word(&wanted)?;
        if word.eq_ignore_ascii_case(keyword) {
            Ok(())
        } else {
            Err(self.unexpected(word, &wanted))
        }
    }

    pub(super) fn number(&mut self) -> Result<f32> {
        number(self.word("a number")?).map_err(|error| error.at(format!("line {}", self.line)))
    }

    pub(super) fn count(&mut self) -> Result<usize> {
        let word = self.word("a count")?;
        let whole = word.parse().ok().filter(|count: &f64| count.fract() == 0.0 && *count >= 0.0);
        whole.map(|count| count as usize).ok_or_else(|| self.unexpected(word, "a whole number"))
    }

    pub(super) fn unexpected(&self, word: &str, wanted: &str) -> Error {
        let ending = if self.rest.is_empty() { ", where the file is cut off" } else { "" };
        self.fault(format!("expected {wanted}, found `{}`{ending}", excerpt(word)))
    }

    pub(super) fn fault(&self, cause: impl Display) -> Error {
        Error::invalid(cause).at(format!("line {}", self.line))
    }
}

/// Spaces part a BVH file's numbers, so one comma between digits can only be a decimal comma.
#[inline]
pub(super) fn number(word: &str) -> Result<f32> {
    let with_comma = || word.contains(',').then(|| word.replace(',', "."))?.parse().ok();
    let cause = match word.parse::<f32>().ok().or_else(with_comma) {
        Some(number) if number.is_finite() => return Ok(number),
        Some(_) => "is not a finite number",
        // As Microsoft's C library prints them: `-nan(ind)`, `1.#QNAN`, `1.#INF`.
        None if word.contains("nan(") || word.contains(".#") => "is not a finite number",
        None if word.contains(',') => {
            "has commas that are not one decimal comma; part numbers by spaces"
        }
        None => "is not a number",
    };
    Err(Error::invalid(format!("`{}` {cause}", excerpt(word))))
}
