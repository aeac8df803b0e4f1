//! What the options mean where there are several clips: with `--all-clips`, or in a shot that has them.

use std::collections::BTreeMap;
use std::path::Path;

use flexor_document::{AddedClip, Base, ClipBatch, Document, Error, RigFile, Script, front_end};

use super::{Allows, ShotArgs};
use crate::{Result, terminal};

/// A message that is about more clips than this counts them, and does not name them.
const MOST_NAMED_CLIPS: usize = 4;

/// The input, with every option applied.
#[derive(Debug)]
pub(crate) struct Opened {
    pub(crate) document: Document,
    /// Whether the command is about all of the shot's clips, and reports on each. If not, it is about
    /// the chosen one.
    pub(crate) is_move_set: bool,
    /// Whether the options were for the chosen clip alone.
    pub(crate) has_one_subject: bool,
    /// The files and clips that `--all-clips` had to leave out.
    pub(crate) failures: Vec<Error>,
}

impl Opened {
    pub(super) fn of_one_clip(document: Document) -> Self {
        Self { document, is_move_set: false, has_one_subject: true, failures: Vec::new() }
    }

    /// The document with only the clips that the command is about.
    pub(crate) fn subject(&self) -> Document {
        match self.is_move_set {
            true => self.document.clone(),
            false => front_end::only_clip(&self.document, self.document.chosen_clip()),
        }
    }

    /// Names what was left out. That is bad input, though the command has done the rest.
    pub(crate) fn finish(self) -> Result {
        if self.failures.is_empty() {
            return Ok(());
        }
        Err(in_lines(&self.failures).into())
    }
}

/// Errors as one, with a line for each.
fn in_lines(failures: &[Error]) -> String {
    let lines: Vec<_> = failures.iter().map(|error| format!("left out {error}")).collect();
    lines.join("\nerror: ")
}

/// How a message about one of a shot's clips starts, if it has several.
pub(super) fn mention(document: &Document, clip: usize) -> String {
    match &document.clip_names()[..] {
        [_] => String::new(),
        names => format!("{}: ", names[clip]),
    }
}

impl ShotArgs {
    /// Refuses several sources for one clip.
    pub(super) fn check_sources(&self) -> Result {
        match &self.clip_from[..] {
            _ if self.all_clips => Ok(()),
            [_, _, ..] => {
                let message = "--clip-from may be repeated only with --all-clips\n";
                clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, message).exit()
            }
            [path] if path.is_dir() => {
                Err(format!("{}: is a folder; --all-clips takes its clips", path.display()).into())
            }
            _ => Ok(()),
        }
    }

    /// `--clip-from` adds clips to the shot, and `--clip` alone picks one of the shot's. The other options
    /// are then for those clips. Otherwise they are for every clip.
    pub(super) fn open_move_set(
        &self,
        mut document: Document,
        scripts: &[Script],
        output: Option<&Path>,
        allows: Allows<'_>,
    ) -> Result<Opened> {
        if !self.all_clips && !self.clip_from.is_empty() {
            document.add_clip(&flexor_document::BakeSettings::default().name)?;
            let base = self.choose_base(&mut document)?;
            self.apply_to_clip(&mut document, base, scripts, allows)?;
            return Ok(Opened { is_move_set: true, ..Opened::of_one_clip(document) });
        }
        if let Some(name) = &self.clip {
            document.choose_clip(document.clip_index(name)?)?;
            self.apply_over_clip(&mut document, scripts, allows)?;
            return Ok(Opened::of_one_clip(document));
        }

        let mut failures = Vec::new();
        if front_end::is_blank(&document) || !self.clip_from.is_empty() {
            let batch = self.batch(&document, scripts, output)?;
            failures = add_clips(&mut document, &batch)?;
        } else {
            let chosen = document.chosen_clip();
            for index in 0..document.clip_names().len() {
                document.choose_clip(index)?;
                let about = mention(&document, index);
                let applied = self.apply_over_clip(&mut document, scripts, allows);
                applied.map_err(|error| format!("{about}{error}"))?;
            }
            document.choose_clip(chosen)?;
        }
        Ok(Opened { document, is_move_set: true, has_one_subject: false, failures })
    }

    /// Applies the options to the chosen clip, on the base clip that it has.
    fn apply_over_clip(
        &self,
        document: &mut Document,
        scripts: &[Script],
        allows: Allows<'_>,
    ) -> Result {
        let base = self.base_over(document.base());
        self.apply_to_clip(document, base, scripts, allows)
    }

    /// The options, for each new clip. A shot's other clips lend it no setting.
    fn batch(
        &self,
        document: &Document,
        scripts: &[Script],
        output: Option<&Path>,
    ) -> Result<ClipBatch> {
        let mut plain = document.clone();
        if !front_end::is_blank(document) {
            plain.add_clip("new")?;
        }
        let mut batch = ClipBatch::from_paths(&self.clip_from)
            .with_base(self.base_over(&Base::default()))
            .with_bake(self.settings_over(&plain))
            .with_lock_feet(self.lock_feet);
        batch.scripts = scripts.to_vec();
        batch.source_figure.clone_from(&self.clip_figure);
        batch.source_rig = self.clip_rig.as_ref().map(RigFile::read).transpose()?;
        batch.outside_files = self.character.allow_outside_files;
        batch.output = output.map(Path::to_owned);
        Ok(batch)
    }
}

/// Adds clips under a progress line, prints what there is to say, and gives the failures.
fn add_clips(document: &mut Document, batch: &ClipBatch) -> Result<Vec<Error>> {
    let added = {
        let bar = terminal::progress("taking the clips");
        document.add_clips_with_progress(batch, |done| terminal::advance(&bar, done))?
    };
    added.notes.iter().for_each(terminal::note);
    merged(&added.clips, |clip| &clip.notes).iter().for_each(terminal::note);
    terminal::warn(merged(&added.clips, |clip| &clip.warnings));
    if !added.clips.is_empty() || !front_end::is_blank(document) {
        Ok(added.failures)
    } else if added.failures.is_empty() {
        Err("--all-clips found no clip that moves".into())
    } else {
        Err(in_lines(&added.failures).into())
    }
}

/// Each different message once, after the clips that it is about.
fn merged(clips: &[AddedClip], messages_of: impl Fn(&AddedClip) -> &[String]) -> Vec<String> {
    let mut messages = Vec::new();
    let mut clips_by_message: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for clip in clips {
        for message in messages_of(clip) {
            let names = clips_by_message.entry(message).or_default();
            messages.extend(names.is_empty().then_some(message.as_str()));
            names.push(&clip.name);
        }
    }
    let in_words = |message: &str| match &clips_by_message[message] {
        names if names.len() <= MOST_NAMED_CLIPS => format!("{}: {message}", names.join(", ")),
        names => format!("{} clips: {message}", names.len()),
    };
    messages.into_iter().map(in_words).collect()
}
