//! All that is printed. Results go to stdout, and messages and progress to stderr.
//!
//! Names come from strangers' files, so control characters are escaped here, whoever prints them.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use flexor_document::front_end::escape_controls;
use flexor_io::printable;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::Result;
use crate::flags::with_flag;

/// Writes a result. A reader that has had enough, such as `head`, is no failure.
pub(crate) fn print(text: &str) -> Result {
    let mut stdout = io::stdout().lock();
    let text = if stdout.is_terminal() { &escape_controls(text) } else { text };
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(format!("standard output cannot be written: {error}").into())
        }
        _ => Ok(()),
    }
}

/// Writes a result as JSON, in which the controls that JSON allows are escaped too.
pub(crate) fn print_json(value: &impl serde::Serialize) -> Result {
    print(&(escape_controls(&serde_json::to_string_pretty(value)?) + "\n"))
}

/// Writes one line on stderr.
pub(crate) fn note(message: impl Display) {
    write_line(&printable(&with_flag(&message.to_string())));
}

/// Says what is amiss, though the command goes on.
pub(crate) fn warn(messages: impl IntoIterator<Item = impl Display>) {
    messages.into_iter().for_each(|message| note(format_args!("warning: {message}")));
}

pub(crate) fn error(error: &dyn std::error::Error) {
    let text = format!("error: {error}");
    text.lines().for_each(note);
}

fn write_line(line: &str) {
    // With stderr gone there is nowhere left to report that.
    writeln!(io::stderr(), "{line}").ok();
}

/// Shows that work is going on, until it is dropped. Nothing shows unless stderr is a terminal.
/// The caller may [`advance`] it, and prints nothing meanwhile.
pub(crate) fn progress(task: impl Display) -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {prefix} {msg} ({elapsed})");
    let bar = ProgressBar::new_spinner()
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()))
        .with_prefix(printable(&task.to_string()).into_owned())
        .with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(120));
    }
    bar
}

/// Shows how much of the work is done, from 0 to 1.
pub(crate) fn advance(bar: &ProgressBar, fraction: f32) {
    bar.set_message(format!("{:.0}%", fraction * 100.0));
}

/// Does `work` under a [`progress`] line.
pub(crate) fn during<T>(task: impl Display, work: impl FnOnce() -> T) -> T {
    let _bar = progress(task);
    work()
}

/// "1 frame", "2 frames".
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
