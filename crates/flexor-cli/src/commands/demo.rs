use std::path::{Path, PathBuf};

use flexor_document::{Document, ReadOptions, Script};
use flexor_view::{Film, Look, Stage, View};

use crate::{Result, terminal};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The folder to write to
    #[arg(short, long, value_name = "DIR", default_value = "flexor-demo")]
    output: PathBuf,
}

struct Performance {
    /// Of its files and of its clip.
    name: &'static str,
    character: &'static str,
    script: &'static str,
    size: [usize; 2],
    view: View,
}

const DOG_VIEW: View = View { around: 62.0, above: 10.0 };

const PERFORMANCES: [Performance; 3] = [
    Performance {
        name: "mannequin",
        character: "demo:mannequin",
        script: include_str!("../../../../examples/mannequin.toml"),
        size: [400, 440],
        view: View { around: 20.0, above: 10.0 },
    },
    Performance {
        name: "dog-trot",
        character: "demo:dog",
        script: include_str!("../../../../examples/dog-trot.toml"),
        size: [440, 340],
        view: DOG_VIEW,
    },
    Performance {
        name: "dog-stretch",
        character: "demo:dog",
        script: include_str!("../../../../examples/dog-stretch.toml"),
        size: [440, 340],
        view: DOG_VIEW,
    },
];

const SHEET_FRAMES: usize = 12;

pub(crate) fn run(args: &Args) -> Result {
    let folder = &args.output;
    std::fs::create_dir_all(folder)
        .map_err(|error| format!("{}: cannot be made a folder: {error}", folder.display()))?;
    PERFORMANCES.iter().try_for_each(|performance| performance.write(folder))?;
    terminal::note(format_args!("Open {} to see it move.", folder.join("mannequin.gif").display()));
    Ok(())
}

impl Performance {
    fn write(&self, folder: &Path) -> Result {
        let file = |extension: &str| folder.join(self.name).with_extension(extension);
        let mut document = Document::open(self.character, &ReadOptions::default())?;
        let script = Script::parse(format!("examples/{}.toml", self.name), self.script)?;
        terminal::warn(document.apply_script(&script)?);
        let mut settings = document.bake_settings().clone();
        self.name.clone_into(&mut settings.name);
        document.set_bake_settings(settings)?;
        let baked = super::bake::bake(&document, &file("glb"), None)?;

        let stage = Stage::new(document.character());
        let look = Look { size: self.size, view: self.view, ..Look::default() };
        let film = Film::of_clip(&stage, &baked.clip, look);
        let sheet = || film.sheet(SHEET_FRAMES, |frame| frame)?.png();
        for (path, draw) in [(file("png"), &sheet as &dyn Fn() -> _), (file("gif"), &|| film.gif())]
        {
            let bytes = terminal::during(format_args!("drawing {}", path.display()), draw)?;
            flexor_io::write_atomically(&path, &bytes)?;
            terminal::note(format_args!("wrote {}", path.display()));
        }
        Ok(())
    }
}
