//! An actor walks up stairs, watches a ball, holds a sword in both hands, runs, is knocked down and
//! gets up. `scene.rs` is all that a game writes for that. The other files stand in for an engine.
//!
//! `cargo run -p flexor-document --example hero -- Knight.glb hero.glb`

mod cast;
mod film;
mod level;
mod scene;

use std::path::PathBuf;

fn main() -> level::Result<()> {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [input, output] = paths.as_slice() else {
        return Err("give a character's file, and the GLB to write".into());
    };
    let level = film::film(input, output)?;
    println!("wrote {} ({} frames)", output.display(), level.frames.len());
    Ok(())
}
