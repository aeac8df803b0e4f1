//! The file that holds all that a bake depends on, apart from the character itself.

use std::path::Path;
use std::sync::Arc;

use flexor::Clip;
use flexor_io::{Format, ImportSettings, ReadOptions};
use flexor_rig::{Keys, RigDescription};
use serde::{Deserialize, Serialize};

use crate::base::{find_clip, natural_fps};
use crate::motion::ClipSource;
use crate::open::Origin;
use crate::text::{Node, Source, to_toml};
use crate::{BakeSettings, Base, Document, Error, paths};

/// What marks a file as a shot, whatever it is called.
pub(crate) const FORMAT: &str = "flexor-shot";
/// The version that is written, and the newest that can be read.
const VERSION: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
struct ShotFile {
    format: String,
    version: u32,
    /// From the shot's folder, or `demo:NAME`.
    character: String,
    fps: f32,
    #[serde(rename = "loop", default)]
    looping: bool,
    #[serde(default, skip_serializing_if = "ImportSettings::is_empty")]
    import: ImportSettings,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    base: Option<StoredBase>,
    #[serde(default)]
    bake: BakeSettings,
    /// Whole, so that a later release that finds another rig still bakes the same.
    rig: RigDescription,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    clip_from: Option<StoredSource>,
    #[serde(default)]
    keys: Keys,
    end: End,
}

#[derive(Debug, Serialize, Deserialize)]
struct StoredBase {
    clip: String,
    /// Tells apart clips of one name. The name decides if the file's clips have been reordered.
    #[serde(default)]
    index: u32,
    #[serde(default = "once")]
    repeat: u32,
}

/// The character that the base clip is fitted from.
#[derive(Debug, Serialize, Deserialize)]
struct StoredSource {
    character: String,
    #[serde(default, skip_serializing_if = "ImportSettings::is_empty")]
    import: ImportSettings,
    rig: RigDescription,
}

fn once() -> u32 {
    1
}

/// An empty last section. Most of a TOML file is valid TOML, so nothing else shows that it is cut off.
#[derive(Debug, Serialize, Deserialize)]
struct End {}

impl Document {
    /// Writes the shot, which opens again to the same rig, keys and bake. The character is not
    /// copied: the shot names it by its path from the shot's folder.
    ///
    /// # Errors
    /// The file cannot be written, or is a character. An existing file is left as it was.
    pub fn save(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.save_copy(&path)?;
        self.path = Some(path.as_ref().to_owned());
        self.history.mark_saved();
        Ok(())
    }

    /// Internal: it may change in any release.
    ///
    /// As [`save`](Self::save), but the document keeps its path and stays dirty: for crash recovery.
    ///
    /// # Errors
    /// As [`save`](Self::save).
    #[doc(hidden)]
    pub fn save_copy(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        write_text(path, &self.shot_text(path)?)
    }

    pub(crate) fn shot_text(&self, path: &Path) -> Result<String, Error> {
        let state = self.state();
        let stored_base = |index: usize| StoredBase {
            clip: self.base_clips()[index].name().to_owned(),
            index: index as u32,
            repeat: state.base.repeat,
        };
        let stored_source = |source: &ClipSource| -> Result<_, Error> {
            Ok(StoredSource {
                character: written(&source.origin, path)?,
                import: source.asset.import().clone(),
                rig: source.rig.description().clone(),
            })
        };
        let file = ShotFile {
            format: FORMAT.to_owned(),
            version: VERSION,
            character: written(&self.origin, path)?,
            fps: state.shot.fps(),
            looping: state.shot.is_looping(),
            import: self.asset.import().clone(),
            base: state.base.clip.map(stored_base),
            bake: state.bake.clone(),
            rig: self.rig().description().clone(),
            clip_from: state.source.as_deref().map(stored_source).transpose()?,
            keys: state.shot.keys(),
            end: End {},
        };
        to_toml(&file)
    }
}

/// What a shot at `path` calls a character.
fn written(origin: &Origin, path: &Path) -> Result<String, Error> {
    match origin {
        Origin::Demo((name, _)) => Ok((*name).to_owned()),
        Origin::Memory => {
            let cause = "a shot names its character's file, and this character has none; \
                         export it, and make the shot on the export";
            Err(Error::new(cause).in_file(path))
        }
        Origin::File { absolute, .. } => {
            paths::relative(absolute, path).map_err(|error| error.in_file(path))
        }
    }
}

/// Writes a shot or a rig file.
pub(crate) fn write_text(path: &Path, text: &str) -> Result<(), Error> {
    refuse_character(path)?;
    Ok(flexor_io::write_atomically(path, text.as_bytes())?)
}

/// Text is never written over a character, which a slip of the tab key would lose.
pub(crate) fn refuse_character(path: &Path) -> Result<(), Error> {
    if let Some(Ok(Some(format))) = path.is_file().then(|| Format::of_file(path)) {
        let cause = format!("is a {format} file, which this would destroy; choose another name");
        return Err(Error::new(cause).in_file(path));
    }
    Ok(())
}

pub(crate) fn open(source: &Source, path: &Path, options: &ReadOptions) -> Result<Document, Error> {
    let document = read(&source.parse()?, path, options).map_err(|error| source.locate(error))?;
    Ok(Document { path: Some(path.to_owned()), ..document.without_history() })
}

fn read(root: &Node, path: &Path, options: &ReadOptions) -> Result<Document, Error> {
    root.refuse_newer("version", VERSION)?;
    if root.child("end").is_none() {
        return Err(Error::new("the shot is cut off: its last line, [end], is missing"));
    }
    let file: ShotFile = root.clone().read()?;
    let at = |keys: &'static [&'static str]| move |error: Error| root.place(error, keys);
    let mut document =
        open_character(&file.character, &file.import, path, options).map_err(at(&["character"]))?;
    let source = file.clip_from.as_ref().map(|stored| stored.open(path, options));
    let source = source.transpose().map_err(at(&["clip_from"]))?;
    document.step(|state, document| {
        state.set_rig(&document.asset, &file.rig).map_err(|fault| {
            let keys = fault.keys.iter().map(String::as_str);
            root.place(fault.error, &["rig"].into_iter().chain(keys).collect::<Vec<_>>())
        })?;
        state.source = source;
        if let Some(stored) = &file.base {
            state.base =
                stored.resolve(state.base_clips(&document.asset)).map_err(at(&["base", "clip"]))?;
            state.load_base(&document.asset).map_err(at(&["base"]))?;
        }
        state.shot.set_fps(file.fps).map_err(Error::new).map_err(at(&["fps"]))?;
        state.fps_is_chosen = file.fps != natural_fps(state.shot.base());
        state.shot.set_looping(file.looping).map_err(Error::new).map_err(at(&["loop"]))?;
        state.shot.set_keys(&file.keys).map_err(Error::new).map_err(at(&["keys"]))?;
        file.bake.check().map_err(at(&["bake"]))?;
        state.bake = file.bake;
        Ok(())
    })?;
    Ok(document)
}

/// Leave to read outside the character's folder comes only from `options`, never from the file.
fn open_character(
    character: &str,
    stored: &ImportSettings,
    path: &Path,
    options: &ReadOptions,
) -> Result<Document, Error> {
    let origin = match Origin::demo(character)? {
        Some(demo) => demo,
        None => Origin::file(&paths::resolve(character, path)?),
    };
    let mut import = options.import().clone();
    import.unit = import.unit.or(stored.unit);
    import.up = import.up.or(stored.up);
    import.root_positions = import.root_positions.or(stored.root_positions);
    Document::of_asset(origin.load(&options.clone().with_import(import))?, origin)
}

impl StoredSource {
    /// Import settings in `options` are for the shot's own character.
    fn open(&self, path: &Path, options: &ReadOptions) -> Result<Arc<ClipSource>, Error> {
        let options = options.clone().with_import(ImportSettings::default());
        let mut source = open_character(&self.character, &self.import, path, &options)?;
        source.set_rig(&self.rig)?;
        Ok(ClipSource::of(&source))
    }
}

impl StoredBase {
    fn resolve(&self, clips: &[Clip]) -> Result<Base, Error> {
        let index = self.index as usize;
        let in_place = clips.get(index).is_some_and(|clip| clip.name() == self.clip);
        let index = if in_place { index } else { find_clip(clips, &self.clip)? };
        Ok(Base { repeat: self.repeat, ..Base::clip(index) })
    }
}
