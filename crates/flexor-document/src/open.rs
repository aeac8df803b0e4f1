use std::path::{Path, PathBuf};
use std::sync::Arc;

use flexor_io::{Asset, Format, ReadOptions};
use flexor_rig::{Character, RigDescription, find_rig};

use crate::document::State;
use crate::history::History;
use crate::text::{Source, did_you_mean};
use crate::{Base, Document, Error, shot_file};

type Demo = (&'static str, fn() -> Character);

const DEMOS: [Demo; 2] = [("demo:mannequin", flexor_io::mannequin), ("demo:dog", flexor_io::dog)];

/// Where a character comes from.
#[derive(Clone, Debug)]
pub(crate) enum Origin {
    Demo(Demo),
    /// A program made it.
    Memory,
    File {
        /// As the user knows it, for messages.
        given: PathBuf,
        /// Good whatever the working directory becomes.
        absolute: PathBuf,
    },
}

impl Origin {
    /// The built-in character that `input` names, if it starts with `demo:`.
    pub(crate) fn demo(input: &str) -> Result<Option<Self>, Error> {
        if !input.to_lowercase().starts_with("demo:") {
            return Ok(None);
        }
        let demo = DEMOS.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(input));
        demo.map(|demo| Some(Self::Demo(demo))).ok_or_else(|| {
            let nearest = did_you_mean(input, DEMOS.map(|(name, _)| name));
            Error::new(format!("there is no built-in character {input:?}{nearest}"))
        })
    }

    pub(crate) fn file(given: &Path) -> Self {
        // A link to the file itself is kept, since the files beside the link are the ones that it uses.
        let folder = crate::paths::folder_of(given).canonicalize();
        let absolute = folder.ok().zip(given.file_name()).map(|(folder, name)| folder.join(name));
        Self::File { given: given.to_owned(), absolute: absolute.unwrap_or(given.to_owned()) }
    }

    pub(crate) fn path(&self) -> &Path {
        match self {
            Self::Demo((name, _)) => Path::new(name),
            Self::Memory => Path::new("the character"),
            Self::File { given, .. } => given,
        }
    }

    /// Only ever reads a character, so that a shot cannot lead to another shot or any other file.
    pub(crate) fn load(&self, options: &ReadOptions) -> Result<Asset, Error> {
        match self {
            Self::Demo((_, build)) => Ok(Asset::from_character(build())),
            Self::Memory => Err(Error::new("the character has no file")),
            Self::File { given, .. } => Ok(Asset::open(given, options)?),
        }
    }
}

impl Document {
    /// Opens a glTF, VRM, FBX or BVH file, a saved shot, `demo:mannequin` or `demo:dog`. Files are
    /// told apart by their contents. Import settings in `options` take the place of a shot's own.
    ///
    /// # Errors
    /// The file, or a shot's character, cannot be read, is damaged, or is of a newer version.
    pub fn open(input: impl AsRef<Path>, options: &ReadOptions) -> Result<Self, Error> {
        let input = input.as_ref();
        let origin = match Origin::demo(&input.to_string_lossy())? {
            Some(demo) => demo,
            None => match shot_source(input)? {
                Some(source) => return shot_file::open(&source, input, options),
                None => Origin::file(input),
            },
        };
        let mut document = Self::of_asset(origin.load(options)?, origin)?;
        if document.asset.format() == Format::Bvh && !document.character().clips.is_empty() {
            document.set_base(Base::clip(0))?;
        }
        Ok(document.without_history())
    }

    /// A character that a program made, with the rig that is found for it. It bakes and exports, but
    /// a shot of it cannot be [saved](Self::save), having no file to name.
    ///
    /// # Errors
    /// No rig at all can be built on it.
    pub fn from_character(character: Character) -> Result<Self, Error> {
        Self::of_asset(Asset::from_character(character), Origin::Memory)
    }

    /// The character with the rig that is found for it, and no keys.
    pub(crate) fn of_asset(asset: Asset, origin: Origin) -> Result<Self, Error> {
        let mut found = find_rig(asset.character());
        let mut warnings = asset.warnings().to_vec();
        // What cannot be built is left out. The character still opens, and a rig file can put it right.
        let state = loop {
            match State::new(&asset, &found.description) {
                Err(fault) if found.description != RigDescription::default() => {
                    warnings.push(format!(
                        "left out of the rig that was found: {}",
                        fault.error.cause()
                    ));
                    let named = fault.keys.get(1);
                    if named.and_then(|name| found.description.components.remove(name)).is_none() {
                        found.description = RigDescription::default();
                    }
                }
                state => break state,
            }
        };
        let history = History::new(state.map_err(|fault| fault.error.in_file(origin.path()))?);
        Ok(Self { asset, origin, found: Arc::new(found), history, path: None, warnings })
    }

    pub(crate) fn without_history(self) -> Self {
        Self { history: History::new(self.state().clone()), ..self }
    }
}

/// The file's text if it is a shot. Whatever else is wrong with it is for the character reader to say.
fn shot_source(path: &Path) -> Result<Option<Source>, Error> {
    if !path.is_file() || Format::of_file(path)?.is_some() {
        return Ok(None);
    }
    let Ok(source) = Source::read(path) else { return Ok(None) };
    let text = source.text().to_lowercase();
    let mistaken = |cause: &str| Err(Error::new(cause).in_file(path));
    if text.contains(shot_file::FORMAT) {
        Ok(Some(source))
    } else if text.contains("[[edit]]") {
        mistaken("is an edit script, not a character or a shot; apply it as edits")
    } else if text.contains("[components") {
        mistaken("is a rig file, not a character or a shot; apply it as a rig")
    } else {
        Ok(None)
    }
}
