//! The options that say what to evaluate, which every command shares.

mod move_set;

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use flexor_document::{
    BakeSettings, Base, Document, ImportSettings, ReadOptions, RigFile, Script, Travel, front_end,
};
use flexor_io::{RootPositions, UpAxis};

pub(crate) use self::move_set::Opened;
use crate::interrupt::TidyDisk;
use crate::{Result, terminal};

/// A character and its rig.
#[derive(Debug, clap::Args)]
pub(crate) struct InputArgs {
    /// A .glb, .gltf, .vrm, .fbx or .bvh file, a saved shot, demo:mannequin or demo:dog
    pub(crate) input: PathBuf,
    /// Which of a file's figures, by its top node [default: the one that the clip moves]
    #[arg(long, value_name = "NAME")]
    figure: Option<String>,
    /// Lay a rig file over what was found
    #[arg(long, value_name = "F.toml")]
    rig: Option<PathBuf>,
    /// The unit of an FBX or BVH file: m, dm, cm, mm, in, ft, or metres as a number
    #[arg(long, value_parser = flexor_io::parse_unit, help_heading = "Import")]
    unit: Option<f64>,
    /// The up axis of an FBX or BVH file: x, y, z, -x, -y or -z
    #[arg(long, value_name = "AXIS", allow_hyphen_values = true, help_heading = "Import")]
    up: Option<UpAxis>,
    /// What a BVH file's position channels do to a joint's offset: replace or add
    #[arg(long, value_name = "HOW", help_heading = "Import")]
    root_positions: Option<RootPositions>,
    /// Read buffers and images that lie outside the character's folder
    #[arg(long, help_heading = "Import")]
    allow_outside_files: bool,
}

/// A character, its motion, and how that is sampled. [`open`](Self::open) gives a document that is
/// ready to evaluate or bake.
#[derive(Debug, clap::Args)]
pub(crate) struct ShotArgs {
    /// Apply an edit script; several are applied in order
    #[arg(long, value_name = "F.toml")]
    edits: Vec<PathBuf>,
    /// Work on top of this clip, by name or index [default: the rest pose, or a BVH's clip]
    #[arg(long, value_name = "NAME")]
    clip: Option<String>,
    /// Take the clip from another character, fitted to this one; --clip picks among that file's
    #[arg(long, value_name = "FILE")]
    clip_from: Vec<PathBuf>,
    /// Take every clip that moves, each under its own name; --clip-from may be repeated, or be a folder
    #[arg(long, conflicts_with = "clip")]
    all_clips: bool,
    /// Leave the input's own clips out of the output
    #[arg(long)]
    only_new: bool,
    /// Which of the --clip-from file's figures [default: the one that the clip moves]
    #[arg(long, value_name = "NAME", requires = "clip_from")]
    clip_figure: Option<String>,
    /// Lay a rig file over what was found for the --clip-from character
    #[arg(long, value_name = "F.toml", requires = "clip_from")]
    clip_rig: Option<PathBuf>,
    /// Fit by rotations and feet alone, without keeping the hands' contacts
    #[arg(long, help_heading = "Clip")]
    no_contacts: bool,
    /// Keep them, in a shot that was saved without
    #[arg(long, conflicts_with = "no_contacts", help_heading = "Clip")]
    contacts: bool,
    /// Only these frames of the base clip, both included; the result starts at frame 0
    #[arg(long, value_name = "A:B", value_parser = range, allow_hyphen_values = true)]
    #[arg(help_heading = "Clip")]
    range: Option<RangeInclusive<u32>>,
    /// Cut the clip, or the range, to its best whole cycle, and close the seam
    #[arg(long, help_heading = "Clip")]
    cycle: bool,
    /// Swap left and right, the travel too
    #[arg(long, help_heading = "Clip")]
    mirror_clip: bool,
    /// Play the clip this many times as fast
    #[arg(long, value_name = "X", value_parser = speed, allow_hyphen_values = true)]
    #[arg(help_heading = "Clip")]
    speed: Option<f32>,
    /// Where the travel goes: keep, root (a bone on the floor, added if need be), hips or none [default: keep]
    #[arg(long, value_name = "WHERE", help_heading = "Clip")]
    travel: Option<Travel>,
    /// Find ground contacts, and hold each foot still through them
    #[arg(long)]
    lock_feet: bool,
    /// Play the base clip this many times, travelling on; otherwise it holds its last pose
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    repeat: Option<u32>,
    /// How densely to sample; it never retimes [default: the rate that numbers the frames]
    #[arg(long, value_name = "N", value_parser = positive, allow_negative_numbers = true)]
    fps: Option<f32>,
    /// The length [default: to the last key or the clip's end, whichever is later]
    #[arg(long, value_name = "S", value_parser = not_negative, allow_negative_numbers = true)]
    seconds: Option<f32>,
    /// Drop keys for as long as no joint, nor a point 10 cm from it, strays by more millimetres than this
    #[arg(long, value_name = "MM", value_parser = not_negative, allow_negative_numbers = true)]
    reduce: Option<f32>,
    /// Simulate the file's spring bones into the clip
    #[arg(long, help_heading = "Physics")]
    springs: bool,
    /// A force on the springs, in the scene and in the units of their stiffness
    #[arg(long, value_name = "X,Y,Z", value_parser = vector, allow_hyphen_values = true)]
    #[arg(help_heading = "Physics")]
    wind: Option<[f32; 3]>,
    /// Hand the body to physics at this time, on a floor under the rest pose's lowest point
    #[arg(long, value_name = "SECONDS", value_parser = not_negative, allow_negative_numbers = true)]
    #[arg(help_heading = "Physics")]
    ragdoll_from: Option<f32>,
    #[command(flatten)]
    pub(crate) character: InputArgs,
}

/// Says whether the chosen clip may be put on a base.
type Allows<'a> = &'a dyn Fn(&Document, &Base) -> Result;

impl InputArgs {
    /// Opens the input, lays the rig file over it, and prints any warnings.
    pub(crate) fn open(&self) -> Result<Document> {
        self.open_for(None)
    }

    /// As [`open`](Self::open), where the input's own clip of this name is to be the base.
    fn open_for(&self, clip: Option<&str>) -> Result<Document> {
        let rig_file = self.rig.as_ref().map(RigFile::read).transpose()?;
        let mut document = {
            let bar = terminal::progress(format_args!("reading {}", self.input.display()));
            let options =
                self.read_options().with_progress(move |done| terminal::advance(&bar, done));
            Document::open(&self.input, &options)?
        };
        terminal::warn(document.warnings());
        if let Some(figure) = &self.figure {
            terminal::warn(document.set_figure(figure)?);
        }
        if let Some(rig_file) = rig_file {
            let clip = clip.and_then(|name| document.find_clip(name).ok());
            front_end::find_figure_for(&mut document, &rig_file, clip)?;
            terminal::warn(document.apply_rig_file(&rig_file)?);
        }
        Ok(document)
    }

    pub(crate) fn read_options(&self) -> ReadOptions {
        let mut import = ImportSettings::default();
        if let Some(unit) = self.unit {
            import = import.with_unit(unit);
        }
        if let Some(up) = self.up {
            import = import.with_up(up);
        }
        if let Some(root_positions) = self.root_positions {
            import = import.with_root_positions(root_positions);
        }
        ReadOptions::default()
            .with_files(TidyDisk)
            .with_import(import)
            .with_outside_files(self.allow_outside_files)
    }
}

impl ShotArgs {
    /// Opens the input and applies every option to it, printing any warnings. An option that is not
    /// given leaves a shot's own setting.
    pub(crate) fn open(&self) -> Result<Opened> {
        self.open_if(None, &|_, _| Ok(()))
    }

    /// As [`open`](Self::open), but a bake that would be too large is refused before a clip is repeated.
    /// The command is to write `output`.
    pub(crate) fn open_to_bake(&self, output: &Path) -> Result<Opened> {
        self.open_if(Some(output), &|document, base| {
            Ok(front_end::check_bake(document, base, &self.settings_over(document))?)
        })
    }

    fn open_if(&self, output: Option<&Path>, allows: Allows<'_>) -> Result<Opened> {
        self.check_sources()?;
        // A mistake in a script is reported before a large character is read.
        let scripts =
            self.edits.iter().map(Script::read).collect::<std::result::Result<Vec<_>, _>>()?;
        let own_clip = self.clip.as_deref().filter(|_| self.clip_from.is_empty());
        let mut document = self.character.open_for(own_clip)?;
        document.set_only_new(self.only_new || document.only_new());
        if self.all_clips || document.clip_names().len() > 1 {
            return self.open_move_set(document, &scripts, output, allows);
        }
        let base = self.choose_base(&mut document)?;
        self.apply_to_clip(&mut document, base, &scripts, allows)?;
        Ok(Opened::of_one_clip(document))
    }

    /// Puts the chosen clip on `base`, and applies the other options to it.
    fn apply_to_clip(
        &self,
        document: &mut Document,
        base: Base,
        scripts: &[Script],
        allows: Allows<'_>,
    ) -> Result {
        let about = move_set::mention(document, document.chosen_clip());
        allows(document, &base)?;
        if base != *document.base() {
            document.set_base(base)?;
        }
        if let Some(frames) = document.base_frames().filter(|_| self.cycle) {
            let (first, last) = frames.into_inner();
            terminal::note(format_args!(
                "{about}the cycle is frames {first} to {last} of the clip"
            ));
        }
        for script in scripts {
            let warnings = terminal::during("applying edits", || document.apply_script(script))?;
            terminal::warn(warnings.iter().map(|warning| format!("{about}{warning}")));
        }
        let settings = self.settings_over(document);
        if self.wind.is_some() && !settings.springs {
            terminal::warn(["`--wind` moves only springs, so it does nothing without `--springs`"]);
        }
        document.set_bake_settings(settings)?;
        if self.lock_feet {
            terminal::during("locking feet", || document.lock_feet())?
                .iter()
                .for_each(|note| terminal::note(format_args!("{about}{note}")));
        }
        Ok(())
    }

    /// The document's settings, with each option that is given in place of its own.
    fn settings_over(&self, document: &Document) -> BakeSettings {
        let saved = document.bake_settings();
        saved
            .clone()
            .with_fps(self.fps.or(saved.fps))
            .with_seconds(self.seconds.or(saved.seconds))
            .with_reduce(self.reduce.or(saved.reduce))
            .with_travel(self.travel.unwrap_or(saved.travel))
            .with_springs(self.springs || saved.springs)
            .with_wind(self.wind.or(saved.wind))
            .with_ragdoll_from(self.ragdoll_from.or(saved.ragdoll_from))
    }

    /// A base with each option that is given in place of its own. It keeps its clip.
    pub(crate) fn base_over(&self, saved: &Base) -> Base {
        saved
            .clone()
            .with_contacts(self.contacts || (saved.contacts && !self.no_contacts))
            .with_range(self.range.clone().or(saved.range.clone()))
            .with_cycle(self.cycle || saved.cycle)
            .with_mirror(self.mirror_clip || saved.mirror)
            .with_speed(self.speed.unwrap_or(saved.speed))
            .with_repeat(self.repeat.unwrap_or(saved.repeat))
    }

    /// Fits any clip from another file, and gives the base that the options ask for.
    fn choose_base(&self, document: &mut Document) -> Result<Base> {
        if let Some(path) = self.clip_from.first() {
            self.fit_clip(document, path)?;
            return Ok(document.base().clone());
        }
        let mut saved = document.base().clone();
        if let Some(name) = &self.clip {
            let clip = document.find_clip(name)?;
            // A range is of one clip.
            saved.range.take_if(|_| saved.clip != Some(clip));
            saved.clip = Some(clip);
        }
        Ok(self.base_over(&saved))
    }

    fn fit_clip(&self, document: &mut Document, path: &Path) -> Result {
        let options = self.character.read_options().with_import(ImportSettings::default());
        let mut source = terminal::during(format_args!("reading {}", path.display()), || {
            Document::open(path, &options)
        })?;
        terminal::warn(source.warnings());
        if source.clip_source().is_some() {
            source.use_own_clips()?;
        }
        if let Some(figure) = &self.clip_figure {
            terminal::warn(source.set_figure(figure)?);
        }
        let named = self.clip.as_deref().map(|name| source.find_clip(name)).transpose()?;
        let given = named.or(source.base().clip);
        if let Some(path) = &self.clip_rig {
            let rig_file = RigFile::read(path)?;
            let clip = given.or_else(|| source.default_clip());
            front_end::find_figure_for(&mut source, &rig_file, clip)?;
            terminal::warn(source.apply_rig_file(&rig_file)?);
        }
        let clip = given.or_else(|| source.default_clip()).unwrap_or(0);
        if let (None, clips @ [_, _, ..]) = (given, source.base_clips()) {
            let name = clips[clip].name();
            let count = clips.len();
            let which = if clip == 0 { "" } else { " to move" };
            terminal::note(format_args!(
                "taking {name:?}, the first of {count} clips{which} (--clip picks another)"
            ));
        }
        // A shot's own range and contacts were for the clip that it had.
        let saved = document.base().clone().with_range(None).with_contacts(true);
        let base = self.base_over(&saved).with_clip(clip);
        terminal::during("fitting the clip", || document.fit_base_from(&source, base))?
            .iter()
            .for_each(terminal::note);
        Ok(())
    }
}

/// Parses a finite number.
pub(crate) fn finite(text: &str) -> std::result::Result<f32, String> {
    match text.trim().parse::<f32>() {
        Ok(number) if number.is_finite() => Ok(number),
        Err(_) if text.contains(',') => Err("write a decimal with a point, not a comma".into()),
        _ => Err("it must be a finite number".into()),
    }
}

fn vector(text: &str) -> std::result::Result<[f32; 3], String> {
    let parts = text.split(',').map(finite).collect::<std::result::Result<Vec<f32>, _>>()?;
    parts.try_into().map_err(|_| "it must be three numbers, as in 1.5,0,-2".into())
}

fn range(text: &str) -> std::result::Result<RangeInclusive<u32>, String> {
    let frame = |text: &str| text.trim().parse::<u32>().ok();
    let frames = text.split_once(':').and_then(|(first, last)| Some(frame(first)?..=frame(last)?));
    frames.ok_or_else(|| "a range is a first and a last frame, from 0, as in 30:120".into())
}

fn speed(text: &str) -> std::result::Result<f32, String> {
    positive(text).map_err(|problem| problem.replace("it must", "a speed must"))
}

/// Parses a number that is 0 or more.
pub(crate) fn not_negative(text: &str) -> std::result::Result<f32, String> {
    Some(finite(text)?).filter(|&number| number >= 0.0).ok_or("it must be 0 or more".into())
}

/// Parses a number that is more than 0.
pub(crate) fn positive(text: &str) -> std::result::Result<f32, String> {
    Some(finite(text)?).filter(|&number| number > 0.0).ok_or("it must be more than 0".into())
}
