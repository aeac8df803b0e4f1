//! Where a character comes from, and how a shot names that.

use std::path::{Path, PathBuf};

use flexor_io::{Asset, Build, FileSystem, ReadOptions, mannequin_of};
use flexor_rig::Character;

use crate::Error;
use crate::files::{folder_of, path_for_shot, path_from_shot};
use crate::text::did_you_mean;

/// A character that Flexor generates.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DemoCharacter {
    name: &'static str,
    build: fn() -> Character,
}

const DEMOS: [DemoCharacter; 6] = [
    DemoCharacter { name: "demo:mannequin", build: flexor_io::mannequin },
    DemoCharacter { name: "demo:dog", build: flexor_io::dog },
    DemoCharacter { name: "demo:stout", build: || mannequin_of(Build::Stout) },
    DemoCharacter { name: "demo:toddler", build: || mannequin_of(Build::Toddler) },
    DemoCharacter { name: "demo:lanky", build: || mannequin_of(Build::Lanky) },
    DemoCharacter { name: "demo:brute", build: || mannequin_of(Build::Brute) },
];

/// Where a character comes from.
#[derive(Clone, Debug)]
pub(crate) enum Origin {
    Demo(DemoCharacter),
    /// A program built it, so it cannot be opened again.
    Program,
    File {
        /// The path as the user knows it, for messages.
        given: PathBuf,
        /// The full path, which holds whatever the working directory becomes.
        absolute: PathBuf,
    },
}

impl Origin {
    /// The built-in character that `input` names, if it starts with `demo:`.
    pub(crate) fn demo(input: &str) -> Result<Option<Self>, Error> {
        if !input.to_lowercase().starts_with("demo:") {
            return Ok(None);
        }
        match DEMOS.into_iter().find(|demo| demo.name.eq_ignore_ascii_case(input)) {
            Some(demo) => Ok(Some(Self::Demo(demo))),
            None => {
                let nearest = did_you_mean(input, DEMOS.map(|demo| demo.name));
                Err(Error::new(format!("there is no built-in character {input:?}{nearest}")))
            }
        }
    }

    pub(crate) fn file(files: &dyn FileSystem, given: &Path) -> Self {
        // Only the folder is resolved. If the file is a link, its buffers lie beside the link.
        let absolute = match (files.resolve(folder_of(given)), given.file_name()) {
            (Ok(folder), Some(name)) => folder.join(name),
            _ => given.to_owned(),
        };
        Self::File { given: given.to_owned(), absolute }
    }

    /// The character that the shot at `shot` means by `written`.
    pub(crate) fn from_name_in_shot(
        options: &ReadOptions,
        written: &str,
        shot: &Path,
    ) -> Result<Self, Error> {
        match Self::demo(written)? {
            Some(demo) => Ok(demo),
            None => Ok(Self::file(&**options.files(), &path_from_shot(options, written, shot)?)),
        }
    }

    /// What a shot that is saved at `shot` calls this character.
    pub(crate) fn name_in_shot(
        &self,
        files: &dyn FileSystem,
        shot: &Path,
    ) -> Result<String, Error> {
        let name = match self {
            Self::Demo(demo) => Ok(demo.name.to_owned()),
            Self::Program => Err(Error::new(
                "a shot names its character's file, and this character has none; \
                 export it, and make the shot on the export",
            )),
            Self::File { absolute, .. } => path_for_shot(files, absolute, shot),
        };
        name.map_err(|error| error.in_file(shot))
    }

    /// Whether both are one file, or one built-in character.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::File { absolute: ours, .. }, Self::File { absolute: theirs, .. }) => {
                ours == theirs
            }
            _ => self.path() == other.path(),
        }
    }

    /// What messages call it.
    pub(crate) fn path(&self) -> &Path {
        match self {
            Self::Demo(demo) => Path::new(demo.name),
            Self::Program => Path::new("the character"),
            Self::File { given, .. } => given,
        }
    }

    /// Only ever reads a character, so that a shot cannot lead to another shot or any other file.
    pub(crate) fn load(&self, options: &ReadOptions) -> Result<Asset, Error> {
        match self {
            Self::Demo(demo) => Ok(Asset::from_character((demo.build)())),
            Self::Program => Err(Error::new("the character has no file")),
            Self::File { given, .. } => Ok(Asset::open(given, options)?),
        }
    }
}
