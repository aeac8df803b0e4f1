//! `flexor demo`: bakes and draws the example scripts on the built-in characters.

use std::path::{Path, PathBuf};

use flexor_document::{BakeSettings, Document, ReadOptions, Script};
use flexor_rig::manipulate::Trail;
use flexor_view::{Film, Look, View};

use super::render;
use crate::{Result, outputs, terminal};

#[derive(Debug, clap::Args)]
pub(crate) struct DemoArgs {
    /// The folder to write to
    #[arg(short, long, value_name = "DIR", default_value = "flexor-demo")]
    output: PathBuf,
}

/// A script on a built-in character, and how it is drawn.
struct DemoPerformance {
    /// The name of its files and of its clip.
    name: &'static str,
    character: &'static str,
    script: &'static str,
    size: [usize; 2],
    view: View,
    /// The limb whose route is drawn, as the script names it.
    trail: Option<&'static str>,
}

const DOG_VIEW: View = View { around: 62.0, above: 10.0 };

const PERFORMANCES: [DemoPerformance; 3] = [
    DemoPerformance {
        name: "mannequin",
        character: "demo:mannequin",
        script: include_str!("../../demo/mannequin.toml"),
        size: [400, 440],
        view: View { around: 20.0, above: 10.0 },
        trail: Some("arm.L"),
    },
    DemoPerformance {
        name: "dog-trot",
        character: "demo:dog",
        script: include_str!("../../demo/dog-trot.toml"),
        size: [440, 340],
        view: DOG_VIEW,
        trail: None,
    },
    DemoPerformance {
        name: "dog-stretch",
        character: "demo:dog",
        script: include_str!("../../demo/dog-stretch.toml"),
        size: [440, 340],
        view: DOG_VIEW,
        trail: None,
    },
];

const SHEET_FRAMES: usize = 12;

pub(crate) fn run(args: &DemoArgs) -> Result {
    let folder = &args.output;
    std::fs::create_dir_all(folder)
        .map_err(|error| format!("{}: cannot be made a folder: {error}", folder.display()))?;
    PERFORMANCES.iter().try_for_each(|performance| performance.write(folder))?;
    terminal::note(format_args!("Open {} to see it move.", folder.join("mannequin.gif").display()));
    Ok(())
}

impl DemoPerformance {
    fn write(&self, folder: &Path) -> Result {
        let file = |extension: &str| folder.join(self.name).with_extension(extension);
        let mut document = Document::open(self.character, &ReadOptions::default())?;
        let script = Script::parse(format!("examples/{}.toml", self.name), self.script)?;
        terminal::warn(document.apply_script(&script)?);
        document
            .set_bake_settings(BakeSettings::default().with_name(self.name).with_springs(true))?;
        let baked = super::bake::bake(&document, &file("glb"), None)?;

        let stage = render::stage(&document);
        let look = Look { size: self.size, view: self.view, ..Look::default() };
        let trail =
            self.trail.map(|limb| Trail::new(document.shot(), limb, 0..=document.last_frame()));
        let film = Film::of_clip(&stage, &baked.clip, look);
        let film = render::annotate(film, &document, trail.transpose()?.as_slice(), false);
        draw_to(&file("png"), &|| film.sheet(SHEET_FRAMES, |frame| frame)?.png())?;
        draw_to(&file("gif"), &|| film.gif())
    }
}

fn draw_to(
    path: &Path,
    draw: &dyn Fn() -> std::result::Result<Vec<u8>, flexor_view::Error>,
) -> Result {
    let bytes = terminal::during(format_args!("drawing {}", path.display()), draw)?;
    outputs::write(path, &bytes)?;
    terminal::note(format_args!("wrote {}", path.display()));
    Ok(())
}
