//! The shot file, which holds all that a bake depends on apart from the character itself.

use std::path::Path;
use std::sync::Arc;

use flexor::Clip;
use flexor_io::{FileSystem, ImportSettings, ReadOptions};
use flexor_rig::{Keys, RigDescription};
use serde::{Deserialize, Serialize};

use crate::base::{LeadIn, find_clip, natural_fps};
use crate::files::is_network_address;
use crate::origin::Origin;
use crate::rest_pose::StoredRest;
use crate::rigging::RiggedCharacter;
use crate::state::DocumentState;
use crate::text::{Node, Source, to_toml};
use crate::{BakeSettings, Base, Error, new_builds};

/// What marks a file as a shot, whatever it is called.
pub(crate) const FORMAT: &str = "flexor-shot";
/// The newest version that can be read. It added `figure`, `lead_in`, `reduce`, the keys of `face`, and the
/// [builds of limb](new_builds) that a rig can have.
const VERSION: u32 = 3;
/// The version of a shot that has none of those, so that earlier releases still open it.
const PLAIN_VERSION: u32 = 2;

#[derive(Serialize, Deserialize)]
struct ShotFile {
    format: String,
    version: u32,
    /// A path from the shot's folder, or `demo:NAME`.
    character: String,
    /// The top node of the figure, in a file that has several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    figure: Option<String>,
    fps: f32,
    #[serde(rename = "loop", default)]
    looping: bool,
    /// The names of the nodes whose meshes are not drawn.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    hidden: Vec<String>,
    #[serde(default, skip_serializing_if = "ImportSettings::is_empty")]
    import: ImportSettings,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    base: Option<StoredBase>,
    #[serde(default)]
    bake: BakeSettings,
    /// The whole rig, so that a later release that finds another still bakes the same.
    rig: RigDescription,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    clip_from: Option<StoredSource>,
    #[serde(default)]
    keys: Keys,
    #[serde(default, skip_serializing_if = "StoredRest::is_empty")]
    rest: StoredRest,
    end: EndMarker,
}

#[derive(Serialize, Deserialize)]
struct StoredBase {
    /// The clip's name.
    clip: String,
    /// Tells apart clips of one name. The name decides if the file's clips have been reordered.
    #[serde(default)]
    index: u32,
    #[serde(default = "once")]
    repeat: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    lead_in: Option<LeadIn>,
}

/// The character that the base clip is fitted from.
#[derive(Serialize, Deserialize)]
struct StoredSource {
    character: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    figure: Option<String>,
    #[serde(default, skip_serializing_if = "ImportSettings::is_empty")]
    import: ImportSettings,
    rig: RigDescription,
    #[serde(default, skip_serializing_if = "StoredRest::is_empty")]
    rest: StoredRest,
}

fn once() -> u32 {
    1
}

/// An empty last section. A TOML file that is cut off is often still valid, and only this shows the cut.
#[derive(Serialize, Deserialize)]
struct EndMarker {}

/// Refuses a shot at `path` that could not be opened again, since it would name a network share.
pub(crate) fn check_place(
    state: &DocumentState,
    files: &dyn FileSystem,
    path: &Path,
) -> Result<(), Error> {
    for rigged in [&state.rigged].into_iter().chain(&state.performance.clip_source) {
        let name = rigged.origin.name_in_shot(files, path)?;
        if is_network_address(&name) {
            let cause = format!(
                "cannot name {name:?}, which is on a network share; save the shot on that share, \
                 or map the share to a drive and open the file from there"
            );
            return Err(Error::new(cause).in_file(path));
        }
    }
    Ok(())
}

/// The text of a shot that is to be saved at `path`.
pub(crate) fn write(
    state: &DocumentState,
    files: &dyn FileSystem,
    path: &Path,
) -> Result<String, Error> {
    let DocumentState { rigged, performance, hidden_meshes } = state;
    let skeleton = rigged.rig.skeleton();
    let character = rigged.origin.name_in_shot(files, path)?;
    // Only a clip that has a lead-in needs it stated.
    let is_stated = performance.plays.later_from > 0.0;
    let lead_in = is_stated.then_some(performance.lead_in);
    let figure_of = |rigged: &RiggedCharacter| rigged.figure_among_several().map(str::to_owned);
    let base = performance.base.clip.map(|index| StoredBase {
        clip: state.base_clips()[index].name().to_owned(),
        index: index as u32,
        repeat: performance.base.repeat,
        lead_in,
    });
    let clip_from = match &performance.clip_source {
        Some(source) => Some(StoredSource {
            character: source.origin.name_in_shot(files, path)?,
            figure: figure_of(source),
            import: source.asset.import().clone(),
            rig: source.rig.description().clone(),
            rest: StoredRest::of(source),
        }),
        None => None,
    };
    let figure = figure_of(rigged);

    let is_plain = lead_in.is_none()
        && !new_builds::are_in(rigged.rig.description())
        && figure.is_none()
        && !performance.has_face_keys()
        && performance.bake.reduce.is_none()
        && clip_from
            .as_ref()
            .is_none_or(|source| source.figure.is_none() && !new_builds::are_in(&source.rig));
    to_toml(&ShotFile {
        format: FORMAT.to_owned(),
        version: if is_plain { PLAIN_VERSION } else { VERSION },
        character,
        figure,
        fps: performance.shot.fps(),
        looping: performance.shot.is_looping(),
        hidden: hidden_meshes.iter().map(|&node| skeleton.name(node).to_owned()).collect(),
        import: rigged.asset.import().clone(),
        base,
        bake: performance.bake.clone(),
        rig: rigged.rig.description().clone(),
        clip_from,
        keys: performance.shot.keys(),
        rest: StoredRest::of(rigged),
        end: EndMarker {},
    })
}

/// Reads the shot whose text came from `path`, and opens the characters that it names.
pub(crate) fn read(
    source: &Source,
    path: &Path,
    options: &ReadOptions,
) -> Result<DocumentState, Error> {
    let root = source.parse()?;
    restore(&root, path, options).map_err(|error| source.locate(error))
}

fn restore(root: &Node, path: &Path, options: &ReadOptions) -> Result<DocumentState, Error> {
    root.refuse_newer("version", VERSION)?;
    if root.child("end").is_none() {
        return Err(Error::new("the shot is cut off: its last line, [end], is missing"));
    }
    let mut file: ShotFile = root.clone().read()?;
    if file.version < VERSION {
        new_builds::keep_out(&mut file.rig);
        file.clip_from.iter_mut().for_each(|source| new_builds::keep_out(&mut source.rig));
    }
    // Gives an error the line of these keys.
    let at = |keys: &'static [&'static str]| move |error: Error| root.place(error, keys);

    let found =
        open_character(&file.character, &file.import, path, options).map_err(at(&["character"]))?;
    let found =
        with_stored_figure(&found, file.figure.as_deref(), &file.rig).map_err(at(&["figure"]))?;
    let clip_source = file.clip_from.as_ref().map(|stored| stored.open(path, options));
    let clip_source = clip_source.transpose().map_err(at(&["clip_from"]))?;
    let mut rigged = found.with_rig(&file.rig).map_err(|fault| {
        let mut keys = vec!["rig"];
        keys.extend(fault.keys.iter().map(String::as_str));
        root.place(fault.error, &keys)
    })?;

    rigged.warnings.extend(file.rest.compare(&rigged));
    if let Some((stored, source)) = file.clip_from.as_ref().zip(clip_source.as_ref()) {
        rigged.warnings.extend(stored.rest.compare(source));
    }

    let mut state = DocumentState::new(rigged);
    // A mesh that the character has since lost needs no hiding.
    let hidden = file.hidden.iter().filter_map(|name| state.rigged.rig.skeleton().find(name));
    state.hidden_meshes = hidden.filter(|&node| state.has_mesh(node)).collect();
    state.performance.clip_source = clip_source.map(Arc::new);
    if let Some(stored) = &file.base {
        let base = stored.find_among(state.base_clips()).map_err(at(&["base", "clip"]))?;
        let lead_in = stored.lead_in.unwrap_or(LeadIn::unstated_for(&base));
        state.performance.set_base_with(&state.rigged, base, lead_in).map_err(at(&["base"]))?;
    }
    let shot = &mut state.performance.shot;
    shot.set_fps(file.fps).map_err(Error::new).map_err(at(&["fps"]))?;
    shot.set_looping(file.looping).map_err(Error::new).map_err(at(&["loop"]))?;
    shot.set_keys(&file.keys).map_err(Error::new).map_err(at(&["keys"]))?;
    if file.version == 1 {
        shot.keep_loop_as_keyed().map_err(Error::new).map_err(at(&["loop"]))?;
    }
    state.performance.fps_is_chosen = file.fps != natural_fps(shot.base());
    file.bake.check().map_err(at(&["bake"]))?;
    state.performance.bake = file.bake;
    Ok(state)
}

/// Opens the character that the shot at `shot` calls `written`. An import setting in `options` takes
/// the place of the stored one. Only `options` can allow files outside the character's folder.
fn open_character(
    written: &str,
    stored: &ImportSettings,
    shot: &Path,
    options: &ReadOptions,
) -> Result<RiggedCharacter, Error> {
    let origin = Origin::from_name_in_shot(options, written, shot)?;
    let mut import = options.import().clone();
    import.unit = import.unit.or(stored.unit);
    import.up = import.up.or(stored.up);
    import.root_positions = import.root_positions.or(stored.root_positions);
    RiggedCharacter::open(origin, &options.clone().with_import(import))
}

/// The character with a shot's figure chosen: the one of its `name`, or else the one that its rig is on.
fn with_stored_figure(
    found: &RiggedCharacter,
    name: Option<&str>,
    rig: &RigDescription,
) -> Result<RiggedCharacter, Error> {
    let named = name.and_then(|name| found.figures.named(name).ok());
    found.with_chosen_figure(named.unwrap_or_else(|| found.figures.of_rig(rig)))
}

impl StoredSource {
    fn open(&self, shot: &Path, options: &ReadOptions) -> Result<RiggedCharacter, Error> {
        // The caller's import settings are for the shot's own character.
        let options = options.clone().with_import(ImportSettings::default());
        let found = open_character(&self.character, &self.import, shot, &options)?;
        let found = with_stored_figure(&found, self.figure.as_deref(), &self.rig)?;
        found.with_rig(&self.rig).map_err(|fault| fault.error)
    }
}

impl StoredBase {
    /// The clip at the stored index if it still has the stored name, and else the one of that name.
    fn find_among(&self, clips: &[Clip]) -> Result<Base, Error> {
        let index = self.index as usize;
        let is_in_place = clips.get(index).is_some_and(|clip| clip.name() == self.clip);
        let index = if is_in_place { index } else { find_clip(clips, &self.clip)? };
        Ok(Base::clip(index).with_repeat(self.repeat))
    }
}
