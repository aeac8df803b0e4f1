use flexor::Clip;
use flexor_io::Asset;
use flexor_rig::repeat_clip;

use crate::document::State;
use crate::text::{did_you_mean, same_name};
use crate::{Document, Error};

/// The rate that numbers frames when nothing gives another.
const DEFAULT_FPS: f32 = 30.0;

/// The motion that keys ride on. The default is none: the rest pose.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Base {
    /// An index into [`Document::base_clips`].
    pub clip: Option<usize>,
    /// How many times the clip plays, at least once, each from where the last ended. After that it
    /// holds its last pose.
    pub repeat: u32,
}

impl Default for Base {
    fn default() -> Self {
        Self { clip: None, repeat: 1 }
    }
}

impl Base {
    /// One of the character's clips, played once.
    pub fn clip(index: usize) -> Self {
        Self { clip: Some(index), ..Self::default() }
    }
}

impl Document {
    /// The motion that keys ride on.
    pub fn base(&self) -> &Base {
        &self.state().base
    }

    /// Puts the keys on another motion. Frames are numbered at the clip's own rate, unless there are
    /// keys already or a rate was chosen.
    ///
    /// # Errors
    /// There is no such clip, it cannot be decoded, or it would be too long.
    pub fn set_base(&mut self, base: Base) -> Result<(), Error> {
        self.step(|state, document| {
            state.base = base;
            state
                .load_base(&document.asset)
                .map(drop)
                .map_err(|error| error.in_file(document.clips_path()))
        })
    }

    /// The index of the [base clip](Self::base_clips) that has this name, or else this number. Of several with
    /// one name it is the last, which is the one most recently baked.
    ///
    /// # Errors
    /// There is no such clip. The message gives the nearest name.
    pub fn find_clip(&self, name_or_index: &str) -> Result<usize, Error> {
        let index = find_clip(self.base_clips(), name_or_index);
        index.map_err(|error| error.in_file(self.clips_path()))
    }
}

impl State {
    /// Gives the shot the clip that `self.base` describes, and says what of it did not fit.
    pub(crate) fn load_base(&mut self, asset: &Asset) -> Result<Vec<String>, Error> {
        let (clip, notes) = self.base_clip(asset)?;
        if !self.fps_is_chosen && !self.has_keys() {
            self.shot.set_fps(natural_fps(clip.as_ref())).map_err(Error::new)?;
        }
        self.shot.set_base(clip);
        Ok(notes)
    }

    fn base_clip(&self, asset: &Asset) -> Result<(Option<Clip>, Vec<String>), Error> {
        let (clips, rig) = (self.base_clips(asset), self.shot.rig());
        match (self.base.clip, self.base.repeat) {
            (_, 0) => Err(Error::new("a clip must play at least once")),
            (None, 1) => Ok((None, Vec::new())),
            (None, _) => {
                Err(Error::new("there is no base clip to repeat; choose a base clip first"))
            }
            (Some(index), count) => {
                let clip =
                    clips.get(index).ok_or_else(|| no_such_clip(clips, &index.to_string()))?;
                let (clip, notes) = match &self.source {
                    Some(source) => source.fit(index, self.character(asset), rig)?,
                    None => asset.check_clip(index).map(|()| (clip.clone(), Vec::new()))?,
                };
                Ok((Some(repeat_clip(rig, &clip, count).map_err(Error::new)?), notes))
            }
        }
    }

    pub(crate) fn base_clips<'a>(&'a self, asset: &'a Asset) -> &'a [Clip] {
        &self.source.as_ref().map_or(self.character(asset), |source| source.character()).clips
    }

    pub(crate) fn has_keys(&self) -> bool {
        self.shot.last_key().is_some()
    }
}

pub(crate) fn natural_fps(clip: Option<&Clip>) -> f32 {
    clip.and_then(Clip::frame_rate).unwrap_or(DEFAULT_FPS)
}

pub(crate) fn find_clip(clips: &[Clip], wanted: &str) -> Result<usize, Error> {
    let exact = clips.iter().rposition(|clip| clip.name() == wanted);
    let named = exact.or_else(|| clips.iter().rposition(|clip| same_name(clip.name(), wanted)));
    let numbered = || wanted.parse().ok().filter(|&index| index < clips.len());
    named.or_else(numbered).ok_or_else(|| no_such_clip(clips, wanted))
}

fn no_such_clip(clips: &[Clip], wanted: &str) -> Error {
    let names = clips.iter().map(Clip::name).filter(|name| !name.is_empty());
    let nearest = did_you_mean(wanted, names.filter(|_| wanted.parse::<usize>().is_err()));
    Error::new(match clips.len() {
        0 => format!("there is no clip {wanted:?}: the file has no clips"),
        1 => format!("there is no clip {wanted:?}: the only one is number 0{nearest}"),
        count => format!("there is no clip {wanted:?} among numbers 0 to {}{nearest}", count - 1),
    })
}
