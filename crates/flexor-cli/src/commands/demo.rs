//! `flexor demo`: bakes and draws the example scripts on the built-in characters.

use std::path::{Path, PathBuf};

use flexor_document::front_end::FileRole;
use flexor_document::{BakeSettings, Baked, Document, ReadOptions, Script};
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
    let mut documents = Vec::new();
    for performance in &PERFORMANCES {
        let document = Document::open(performance.character, &ReadOptions::default())?;
        let [glb, png, gif] = performance.paths(folder);
        let roles =
            [(&*glb, FileRole::Character), (&png, FileRole::Picture), (&gif, FileRole::Picture)];
        outputs::check(&document, &roles)?;
        documents.push(document);
    }
    let mut files = Vec::new();
    let mut bakes = Vec::new();
    for (performance, document) in PERFORMANCES.iter().zip(documents) {
        bakes.push(performance.make(document, folder, &mut files)?);
    }
    outputs::write(&files)?;
    for (performance, baked) in PERFORMANCES.iter().zip(&bakes) {
        let [glb, png, gif] = performance.paths(folder);
        super::bake::report(baked, &glb);
        terminal::note(format_args!("wrote {}", png.display()));
        terminal::note(format_args!("wrote {}", gif.display()));
    }
    terminal::note(format_args!("Open {} to see it move.", folder.join("mannequin.gif").display()));
    Ok(())
}

impl DemoPerformance {
    /// Its model, its contact sheet and its GIF.
    fn paths(&self, folder: &Path) -> [PathBuf; 3] {
        ["glb", "png", "gif"].map(|extension| folder.join(self.name).with_extension(extension))
    }

    /// Bakes and draws it on its character, and adds what is to be written to `files`.
    fn make(
        &self,
        mut document: Document,
        folder: &Path,
        files: &mut Vec<(PathBuf, Vec<u8>)>,
    ) -> Result<Baked> {
        let [glb, png, gif] = self.paths(folder);
        let script = Script::parse(format!("examples/{}.toml", self.name), self.script)?;
        terminal::warn(document.apply_script(&script)?);
        document
            .set_bake_settings(BakeSettings::default().with_name(self.name).with_springs(true))?;
        let baked = super::bake::bake(&document)?;
        files.push((glb, document.to_export(&baked)?.to_glb()?));

        let stage = render::stage(&document);
        let look = Look { size: self.size, view: self.view, ..Look::default() };
        let trail =
            self.trail.map(|limb| Trail::new(document.shot(), limb, 0..=document.last_frame()));
        let film = Film::of_clip(&stage, &baked.clip, look);
        let film = render::annotate(film, document.shot(), trail.transpose()?.as_slice(), false);
        files.push(drawn(png, &|| film.sheet(SHEET_FRAMES, |frame| frame)?.png())?);
        files.push(drawn(gif, &|| film.gif())?);
        drop(film);
        Ok(baked)
    }
}

fn drawn(
    path: PathBuf,
    draw: &dyn Fn() -> std::result::Result<Vec<u8>, flexor_view::Error>,
) -> Result<(PathBuf, Vec<u8>)> {
    let bytes = terminal::during(format_args!("drawing {}", path.display()), draw)?;
    Ok((path, bytes))
}
