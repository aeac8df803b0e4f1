//! A BVH file as it is written, in its own units and axes.

use flexor::Vec3;

use super::words::{Words, number};
use crate::ReadOptions;
use crate::error::{Error, Result};
use crate::limits;

/// One number of each frame. The axis is 0, 1 or 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Channel {
    Position(usize),
    Rotation(usize),
    Scale(usize),
}

/// A joint or an end site. Parents come first.
#[derive(Debug, Default)]
pub(super) struct Joint {
    pub(super) name: String,
    pub(super) parent: Option<usize>,
    pub(super) offset: Vec3,
    pub(super) channels: Vec<Channel>,
    /// Where its channels begin in a frame.
    pub(super) column: usize,
}

#[derive(Debug, Default)]
pub(super) struct Capture {
    pub(super) joints: Vec<Joint>,
    pub(super) frames: usize,
    pub(super) frame_time: f32,
    /// The numbers in each frame.
    pub(super) width: usize,
    pub(super) numbers: Vec<f32>,
    pub(super) warnings: Vec<String>,
}

/// The share of a file's reading that parsing takes.
pub(super) const PARSED: f32 = 0.6;

pub(super) fn parse(text: &str, options: &ReadOptions) -> Result<Capture> {
    let (mut capture, mut words) = (Capture::default(), Words::new(text));
    words.expect("HIERARCHY")?;
    capture.hierarchy(&mut words)?;
    capture.motion_header(&mut words)?;
    capture.motion(&words, options)?;
    Ok(capture)
}

impl Capture {
    /// Reads up to and including `MOTION`.
    fn hierarchy(&mut self, words: &mut Words<'_>) -> Result<()> {
        let mut open: Vec<usize> = Vec::new();
        loop {
            let wanted = match open.is_empty() {
                true if self.joints.is_empty() => "`ROOT`",
                true => "`ROOT` or `MOTION`",
                false => "`OFFSET`, `CHANNELS`, `JOINT`, `End Site` or `}`",
            };
            let word = words.word(wanted)?;
            match (word.to_uppercase().as_str(), open.last().copied()) {
                ("MOTION", None) if !self.joints.is_empty() => return Ok(()),
                ("ROOT", parent @ None) | ("JOINT", parent @ Some(_)) => {
                    let name = words.name().to_owned();
                    self.open(words, name, parent, &mut open)?;
                }
                ("END" | "ENDSITE", Some(parent)) => {
                    words.name();
                    let name =
                        format!("{}_end", crate::message::excerpt(&self.joints[parent].name));
                    self.open(words, name, Some(parent), &mut open)?;
                }
                ("OFFSET", Some(joint)) => {
                    let offset = [words.number()?, words.number()?, words.number()?];
                    self.joints[joint].offset = offset.into();
                }
                ("CHANNELS", Some(joint)) => self.channels(words, joint)?,
                ("}", Some(_)) => drop(open.pop()),
                _ => return Err(words.unexpected(word, wanted)),
            }
        }
    }

    fn open(
        &mut self,
        words: &mut Words<'_>,
        name: String,
        parent: Option<usize>,
        open: &mut Vec<usize>,
    ) -> Result<()> {
        words.expect("{")?;
        open.push(self.joints.len());
        self.joints.push(Joint { name, parent, ..Joint::default() });
        limits::check(self.joints.len(), limits::NODES, "nodes")
            .and_then(|()| limits::check(open.len(), limits::DEPTH, "levels of nodes"))
            .map_err(|error| error.at(format!("line {}", words.line)))
    }

    fn channels(&mut self, words: &mut Words<'_>, joint: usize) -> Result<()> {
        const WANTED: &str = "a channel such as `Xposition` or `Zrotation`";
        let (joint, count) = (&mut self.joints[joint], words.count()?);
        if count > 9 || !joint.channels.is_empty() {
            return Err(words.fault("a joint has one list of at most 9 channels"));
        }
        for _ in 0..count {
            let word = words.word(WANTED)?;
            let name = word.to_lowercase();
            let axis = ['x', 'y', 'z'].iter().position(|&axis| name.starts_with(axis));
            joint.channels.push(match (axis, name.get(1..)) {
                (Some(axis), Some("position")) => Channel::Position(axis),
                (Some(axis), Some("rotation")) => Channel::Rotation(axis),
                (Some(axis), Some("scale")) => Channel::Scale(axis),
                _ => return Err(words.unexpected(word, WANTED)),
            });
        }
        joint.column = self.width;
        self.width += count;
        Ok(())
    }

    fn motion_header(&mut self, words: &mut Words<'_>) -> Result<()> {
        words.expect("Frames")?;
        words.skip(":");
        self.set_frames(words.count()?, words)?;
        if !words.skip("FrameTime") {
            words.expect("Frame")?;
            words.expect("Time")?;
        }
        words.skip(":");
        self.frame_time = words.number()?;
        self.check_frame_time(words)
    }

    fn set_frames(&mut self, frames: usize, words: &Words<'_>) -> Result<()> {
        self.frames = frames;
        let curves = self.joints.iter().map(|joint| joint.channels.len().div_ceil(3)).sum();
        limits::check(frames, limits::FRAMES, "frames")
            .and_then(|()| limits::check(frames.saturating_mul(curves), limits::KEYS, "keys"))
            .map_err(|error| error.at(format!("line {}", words.line)))
    }

    fn check_frame_time(&self, words: &Words<'_>) -> Result<()> {
        if self.frames > 1 && !(1e-6..=1e6).contains(&self.frame_time) {
            let time = self.frame_time;
            return Err(
                words.fault(format!("the frame time must be from 1e-6 to 1e6 s, not {time}"))
            );
        }
        Ok(())
    }

    /// A frame is one line, but a few exporters wrap theirs, so only the total is binding.
    fn motion(&mut self, words: &Words<'_>, options: &ReadOptions) -> Result<()> {
        let wanted = self.frames * self.width;
        // A number and its space take two bytes or more, which bounds this by the file's size.
        self.numbers.reserve(wanted.min(words.rest.len() / 2 + 1));
        let (mut uneven, mut wrapped, mut last_line) = (None, true, words.line);
        for (line, text) in (words.line..).zip(words.rest.lines()) {
            let before = self.numbers.len();
            let comment = |word: &&str| word.starts_with(['#', ';', '\u{1a}']);
            for word in text.split_whitespace().take_while(|word| !comment(word)) {
                self.numbers.push(number(word).map_err(|error| error.at(format!("line {line}")))?);
                last_line = line;
            }
            let count = self.numbers.len() - before;
            if count != 0 && count != self.width {
                uneven.get_or_insert((line, count));
            }
            wrapped &= count < self.width;
            if line % 4096 == 0 {
                options
                    .report(PARSED * (self.numbers.len() as f32 / wanted.max(1) as f32).min(1.0));
            }
        }
        let found = self.numbers.len();
        if let Some((line, count)) = uneven
            && (found > wanted || (found < wanted && line < last_line && !wrapped))
        {
            let cause = format!("a frame has {count} numbers for {} channels", self.width);
            return Err(Error::invalid(cause).at(format!("line {line}")));
        }
        let (whole, declared) = (found / self.width.max(1), self.frames);
        if found < wanted {
            let cause = format!("the file is cut off after {whole} of its {declared} frames");
            return Err(Error::invalid(cause).at(format!("line {last_line}")));
        }
        if found > wanted {
            // A recorder that was stopped never went back to write the count.
            let outcome = if declared == 0 { "all are read" } else { "the rest are ignored" };
            self.warnings.push(format!("it declares {declared} frames but has {whole}; {outcome}"));
            if declared == 0 {
                self.set_frames(whole, words)?;
                self.check_frame_time(words)?;
            }
        }
        Ok(())
    }
}
