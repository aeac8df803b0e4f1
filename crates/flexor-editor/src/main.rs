//! The `flexor-editor` program.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use eframe::egui::ViewportBuilder;
use flexor_editor::{Editor, Startup};
use flexor_io::{ImportSettings, ReadOptions, RootPositions, UpAxis, parse_unit};

/// Pose a character and animate a shot. Press F1 in the window for the shortcuts.
#[derive(Debug, Parser)]
#[command(name = "flexor-editor", version)]
struct Arguments {
    /// A .glb, .gltf, .vrm, .fbx or .bvh file, a saved shot, demo:mannequin or demo:dog
    input: Option<PathBuf>,
    /// The unit of a BVH or FBX input, such as cm
    #[arg(long, value_parser = parse_unit)]
    unit: Option<f64>,
    /// Which axis of a BVH or FBX input points up
    #[arg(long)]
    up: Option<UpAxis>,
    /// How to read the root's positions in a BVH input
    #[arg(long)]
    root_positions: Option<RootPositions>,
    /// Let models use buffers and images from outside their own folders
    #[arg(long)]
    allow_outside_files: bool,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let mut import = ImportSettings::default();
    if let Some(unit) = arguments.unit {
        import = import.with_unit(unit);
    }
    if let Some(up) = arguments.up {
        import = import.with_up(up);
    }
    if let Some(root_positions) = arguments.root_positions {
        import = import.with_root_positions(root_positions);
    }
    let startup = Startup {
        input: arguments.input,
        import,
        options: ReadOptions::default().with_outside_files(arguments.allow_outside_files),
        recovery_folder: recovery_folder(),
    };
    let viewport = ViewportBuilder::default()
        .with_app_id("flexor-editor")
        .with_inner_size([1440.0, 900.0])
        .with_min_inner_size([1000.0, 620.0]);
    let options = eframe::NativeOptions { viewport, ..Default::default() };
    let create: eframe::AppCreator<'_> =
        Box::new(|context| Ok(Box::new(Editor::new(context, startup)?)));
    match eframe::run_native("Flexor", options, create) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("flexor-editor: {}", explain(&error));
            ExitCode::FAILURE
        }
    }
}

fn explain(error: &eframe::Error) -> String {
    let (problem, remedy) = match error {
        eframe::Error::AppCreation(cause) => return cause.to_string(),
        eframe::Error::Wgpu(_) => (
            "no graphics adapter can be used",
            "Install a Vulkan, Metal, DirectX 12 or OpenGL driver.",
        ),
        _ => ("there is no display to open a window on", "Run it from a desktop."),
    };
    format!(
        "{problem}.\n{remedy} `flexor bake` and `flexor render` work without one.\nCause: {error}"
    )
}

/// The folder for copies of unsaved work, in the place that each system has for a program's own state.
fn recovery_folder() -> Option<PathBuf> {
    let variable =
        |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let in_home =
        if cfg!(target_os = "macos") { "Library/Application Support" } else { ".local/state" };
    let state = variable("XDG_STATE_HOME")
        .or_else(|| variable("LOCALAPPDATA"))
        .or_else(|| Some(std::env::home_dir()?.join(in_home)))?;
    Some(state.join("flexor").join("recovery"))
}
