//! The shot file, which holds all that a bake depends on apart from the character itself.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use flexor_io::{FileSystem, ImportSettings, ReadOptions};
use flexor_rig::{Keys, RigDescription, Travel};
use serde::{Deserialize, Serialize};

use crate::base::{LeadIn, natural_fps};
use crate::files::is_network_address;
use crate::origin::Origin;
use crate::performance::Performance;
use crate::rest_pose::StoredRest;
use crate::rigging::RiggedCharacter;
use crate::state::DocumentState;
use crate::stored_base::{CLIP_TOOLS_VERSION, StoredBase, stated_lead_in, uses_clip_tools};
use crate::text::{Node, Source, to_toml};
use crate::{BakeSettings, Error, new_builds, parallel};

/// What marks a file as a shot, whatever it is called.
pub(crate) const FORMAT: &str = "flexor-shot";
/// The newest version that can be read. A shot is written in the oldest version that holds it, from 2 on,
/// so that earlier releases still open it.
///
/// - Version 3 added `figure`, `lead_in`, `reduce`, the keys of `face`, and the [builds of
///   limb](new_builds) that a rig can have.
/// - Version 4 added `clips`, `sources`, `chosen` and `only_new`; a base's `contacts`, `range`, `cycle`,
///   `mirror` and `speed`; and `travel`.
const VERSION: u32 = 4;

/// A shot of one clip has that clip's fields at the top, and its source as `clip_from`. A shot of several
/// has `clips` and `sources` instead.
#[derive(Serialize, Deserialize)]
struct ShotFile {
    format: String,
    version: u32,
    /// A path from the shot's folder, or `demo:NAME`.
    character: String,
    /// The top node of the figure, in a file that has several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    figure: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    fps: Option<f32>,
    #[serde(rename = "loop", default, skip_serializing_if = "Option::is_none")]
    looping: Option<bool>,
    /// The name of the clip that is edited, among several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    chosen: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    only_new: bool,
    /// The names of the nodes whose meshes are not drawn.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    hidden: Vec<String>,
    #[serde(default, skip_serializing_if = "ImportSettings::is_empty")]
    import: ImportSettings,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    base: Option<StoredBase>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    bake: Option<BakeSettings>,
    /// The whole rig, so that a later release that finds another still bakes the same.
    rig: RigDescription,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    clip_from: Option<StoredSource>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    keys: Option<Keys>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    clips: Vec<StoredClip>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    sources: Vec<StoredSource>,
    #[serde(default, skip_serializing_if = "StoredRest::is_empty")]
    rest: StoredRest,
    end: EndMarker,
}

/// One of a shot's clips. Its name is that of its `bake`.
#[derive(Serialize, Deserialize)]
struct StoredClip {
    fps: f32,
    #[serde(rename = "loop", default)]
    looping: bool,
    /// Which of the shot's `sources` its base is fitted from, counted from 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    source: Option<u32>,
    #[serde(default)]
    bake: BakeSettings,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    base: Option<StoredBase>,
    #[serde(default)]
    keys: Keys,
}

/// A character that base clips are fitted from.
#[derive(PartialEq, Serialize, Deserialize)]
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

/// An empty last section. A TOML file that is cut off is often still valid, and only this shows the cut.
#[derive(Serialize, Deserialize)]
struct EndMarker {}

/// Refuses a shot at `path` that could not be opened again, since it would name a network share.
pub(crate) fn check_place(
    state: &DocumentState,
    files: &dyn FileSystem,
    path: &Path,
) -> Result<(), Error> {
    let sources = state.clips().filter_map(|clip| clip.clip_source.as_ref());
    for rigged in [&state.rigged].into_iter().chain(sources) {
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
    let rigged = &state.rigged;
    let skeleton = rigged.rig.skeleton();
    let mut file = ShotFile {
        format: FORMAT.to_owned(),
        version: oldest_version(state),
        character: rigged.origin.name_in_shot(files, path)?,
        figure: rigged.figure_among_several().map(str::to_owned),
        fps: None,
        looping: None,
        chosen: None,
        only_new: state.only_new,
        hidden: state.hidden_meshes.iter().map(|&node| skeleton.name(node).to_owned()).collect(),
        import: rigged.asset.import().clone(),
        base: None,
        bake: None,
        rig: rigged.rig.description().clone(),
        clip_from: None,
        keys: None,
        clips: Vec::new(),
        sources: Vec::new(),
        rest: StoredRest::of(rigged),
        end: EndMarker {},
    };
    for performance in state.clips() {
        let source = performance.clip_source.as_ref();
        let source = source.map(|source| StoredSource::of(source, files, path)).transpose()?;
        let source = source.map(|source| file.index_of(source));
        file.clips.push(StoredClip::of(performance, rigged, source, file.version));
    }
    if state.clip_count() == 1 {
        file.move_clip_to_top();
    } else {
        file.chosen = Some(state.performance.bake.name.clone());
    }
    to_toml(&file)
}

/// The oldest version of the format that holds a shot.
fn oldest_version(state: &DocumentState) -> u32 {
    if state.clip_count() > 1 || state.only_new {
        return 4;
    }
    let performance = &state.performance;
    let needs_3 = |rigged: &Arc<RiggedCharacter>| {
        rigged.figure_among_several().is_some() || new_builds::are_in(rigged.rig.description())
    };
    let mut characters = [&state.rigged].into_iter().chain(&performance.clip_source);
    oldest_version_for(performance).max(if characters.any(needs_3) { 3 } else { 2 })
}

/// The oldest version that holds one clip's keys and settings.
fn oldest_version_for(performance: &Performance) -> u32 {
    if uses_clip_tools(performance) {
        return CLIP_TOOLS_VERSION;
    }
    let needs_3 = stated_lead_in(performance).is_some()
        || performance.has_face_keys()
        || performance.bake.reduce.is_some();
    if needs_3 { 3 } else { 2 }
}

impl ShotFile {
    /// Where a source is among `sources`. It is added if it is not there yet.
    fn index_of(&mut self, source: StoredSource) -> u32 {
        let known = self.sources.iter().position(|known| *known == source);
        known.unwrap_or_else(|| {
            self.sources.push(source);
            self.sources.len() - 1
        }) as u32
    }

    /// Lays out a shot of one clip as it is stored.
    fn move_clip_to_top(&mut self) {
        let Some(clip) = self.clips.pop() else { return };
        self.fps = Some(clip.fps);
        self.looping = Some(clip.looping);
        self.base = clip.base;
        self.bake = Some(clip.bake);
        self.keys = Some(clip.keys);
        self.clip_from = self.sources.pop();
    }

    /// Undoes [`move_clip_to_top`](Self::move_clip_to_top), so that every shot is read as a list.
    fn move_clip_to_list(&mut self) -> Result<(), Error> {
        self.clips.push(StoredClip {
            fps: self.fps.ok_or_else(|| Error::new("`fps` is missing"))?,
            looping: self.looping.unwrap_or_default(),
            source: self.clip_from.is_some().then_some(0),
            bake: self.bake.take().unwrap_or_default(),
            base: self.base.take(),
            keys: self.keys.take().unwrap_or_default(),
        });
        self.sources = self.clip_from.take().into_iter().collect();
        Ok(())
    }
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
    // The tables that errors in each clip and each source point into.
    let clip_nodes;
    let source_nodes;
    if file.clips.is_empty() {
        file.move_clip_to_list().map_err(|error| error.at_line(root.line))?;
        clip_nodes = std::slice::from_ref(root);
        source_nodes = root.child("clip_from").map_or(&[][..], std::slice::from_ref);
    } else {
        let of_one_clip = ["fps", "loop", "base", "bake", "keys", "clip_from"];
        if let Some(stray) = of_one_clip.into_iter().find_map(|key| root.child(key)) {
            return Err(stray.error("is for a shot of one clip, and this one has [[clips]]"));
        }
        clip_nodes = root.items_of("clips");
        source_nodes = root.items_of("sources");
    }
    if file.version < 3 {
        new_builds::keep_out(&mut file.rig);
        file.sources.iter_mut().for_each(|source| new_builds::keep_out(&mut source.rig));
    }
    // Gives an error the line of these keys.
    let at = |keys: &'static [&'static str]| move |error: Error| root.place(error, keys);

    let origin = Origin::from_name_in_shot(options, &file.character, path);
    let found = origin.and_then(|origin| {
        RiggedCharacter::open(origin, &with_stored_import(options, &file.import))
    });
    let found = found.map_err(at(&["character"]))?;
    let found =
        with_stored_figure(&found, file.figure.as_deref(), &file.rig).map_err(at(&["figure"]))?;
    let sources = parallel::map(&file.sources, |stored| stored.open(path, options).map(Arc::new));
    let sources = all_of(sources, source_nodes)?;
    let mut rigged = found.with_rig(&file.rig).map_err(|fault| {
        let mut keys = vec!["rig"];
        keys.extend(fault.keys.iter().map(String::as_str));
        root.place(fault.error, &keys)
    })?;

    rigged.warnings.extend(file.rest.compare(&rigged));
    for (stored, source) in file.sources.iter().zip(&sources) {
        rigged.warnings.extend(stored.rest.compare(source));
    }

    let mut state = DocumentState::new(rigged);
    // A mesh that the character has since lost needs no hiding.
    let hidden = file.hidden.iter().filter_map(|name| state.rigged.rig.skeleton().find(name));
    state.hidden_meshes = hidden.filter(|&node| state.has_mesh(node)).collect();
    state.only_new = file.only_new;

    let stored: Vec<_> = file.clips.iter().zip(clip_nodes).collect();
    refuse_shared_names(&stored)?;
    let clips = parallel::map(&stored, |(clip, node)| {
        clip.restore(node, file.version, &state.rigged, &sources).map(Arc::new)
    });
    let clips = all_of(clips, clip_nodes)?;
    // The chosen clip may have been taken out by hand.
    let chosen = clips.iter().position(|clip| Some(&clip.bake.name) == file.chosen.as_ref());
    state.set_clips(clips, chosen.unwrap_or(0));
    Ok(state)
}

/// Every result, or the first error, at the line of its node if it has none.
fn all_of<T>(results: Vec<Result<T, Error>>, nodes: &[Node]) -> Result<Vec<T>, Error> {
    let placed = |(index, result): (usize, Result<T, Error>)| match nodes.get(index) {
        Some(node) => result.map_err(|error| error.at_line(node.line)),
        None => result,
    };
    results.into_iter().enumerate().map(placed).collect()
}

fn refuse_shared_names(clips: &[(&StoredClip, &Node)]) -> Result<(), Error> {
    let mut names = BTreeSet::new();
    for (clip, node) in clips {
        let name = &clip.bake.name;
        if !names.insert(name) {
            let error = Error::new(format!("an earlier clip is called {name:?} too"));
            return Err(node.place(error, &["bake", "name"]).at_line(node.line));
        }
    }
    Ok(())
}

impl StoredClip {
    fn of(
        performance: &Performance,
        rigged: &RiggedCharacter,
        source: Option<u32>,
        version: u32,
    ) -> Self {
        let owner = performance.clip_source.as_deref().unwrap_or(rigged);
        let base = StoredBase::of(performance, &owner.character().clips, version);
        Self {
            fps: performance.shot.fps(),
            looping: performance.shot.is_looping(),
            source,
            bake: performance.bake.clone(),
            base,
            keys: performance.shot.keys(),
        }
    }

    /// The clip of a shot of this `version`. It was read from `node`.
    fn restore(
        &self,
        node: &Node,
        version: u32,
        rigged: &RiggedCharacter,
        sources: &[Arc<RiggedCharacter>],
    ) -> Result<Performance, Error> {
        // Gives an error the line of these keys.
        let at = |keys: &'static [&'static str]| move |error: Error| node.place(error, keys);

        let mut performance = Performance::new(rigged);
        if let Some(index) = self.source {
            let count = sources.len();
            let missing =
                || Error::new(format!("there is no source {index}: the shot has {count}"));
            let source =
                sources.get(index as usize).ok_or_else(missing).map_err(at(&["source"]))?;
            performance.clip_source = Some(source.clone());
        }
        if let Some(stored) = &self.base {
            let clips = &performance.clip_source.as_deref().unwrap_or(rigged).character().clips;
            let contacts = version >= CLIP_TOOLS_VERSION || self.source.is_none();
            let base = stored.find_among(clips, contacts).map_err(at(&["base", "clip"]))?;
            let lead_in = stored.lead_in.unwrap_or(LeadIn::unstated_for(&base));
            performance.set_base_with(rigged, base, lead_in).map_err(at(&["base"]))?;
        }
        let shot = &mut performance.shot;
        shot.set_fps(self.fps).map_err(Error::new).map_err(at(&["fps"]))?;
        shot.set_looping(self.looping).map_err(Error::new).map_err(at(&["loop"]))?;
        shot.set_keys(&self.keys).map_err(Error::new).map_err(at(&["keys"]))?;
        if version == 1 {
            shot.keep_loop_as_keyed().map_err(Error::new).map_err(at(&["loop"]))?;
        }
        performance.fps_is_chosen = self.fps != natural_fps(shot.base());
        self.bake.check().map_err(at(&["bake"]))?;
        performance.bake = self.bake.clone();
        // A fit then left the root alone, and only keys could move it.
        let root = rigged.rig.root();
        let has_root_keys = root.is_some_and(|root| !shot.key_marks(root.name()).is_empty());
        if version == 1 && self.source.is_some() && !has_root_keys {
            performance.bake.travel = Travel::Hips;
        }
        Ok(performance)
    }
}

/// How to read a character that a shot names. An import setting in `options` takes the place of the stored
/// one. Only `options` can allow files outside the character's folder.
fn with_stored_import(options: &ReadOptions, stored: &ImportSettings) -> ReadOptions {
    let mut import = options.import().clone();
    import.unit = import.unit.or(stored.unit);
    import.up = import.up.or(stored.up);
    import.root_positions = import.root_positions.or(stored.root_positions);
    options.clone().with_import(import)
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
    fn of(source: &RiggedCharacter, files: &dyn FileSystem, shot: &Path) -> Result<Self, Error> {
        Ok(Self {
            character: source.origin.name_in_shot(files, shot)?,
            figure: source.figure_among_several().map(str::to_owned),
            import: source.asset.import().clone(),
            rig: source.rig.description().clone(),
            rest: StoredRest::of(source),
        })
    }

    fn open(&self, shot: &Path, options: &ReadOptions) -> Result<RiggedCharacter, Error> {
        // The caller's import settings are for the shot's own character.
        let options = options.clone().with_import(ImportSettings::default());
        let origin = Origin::from_name_in_shot(&options, &self.character, shot)?;
        let found = RiggedCharacter::open(origin, &with_stored_import(&options, &self.import))?;
        let found = with_stored_figure(&found, self.figure.as_deref(), &self.rig)?;
        Ok(found.with_rig(&self.rig).map_err(|fault| fault.error)?.into_lender())
    }
}
