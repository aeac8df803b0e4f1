//! The time to read a compressed model, against the same model uncompressed. The target is 3.
//!
//! `cargo bench -p flexor-io --bench compression -- MODEL...` prints a table, for the mannequin and
//! for each model, given by its full path. It needs Node.js, and `npm install --prefix .ci/node`.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use flexor_io::{Asset, ReadOptions};

const METHODS: [&str; 3] = ["meshopt-ext", "meshopt-khr", "draco"];

/// The least of 20 times.
fn time_to_read(file: &Path) -> Result<Duration, flexor_io::Error> {
    let mut least = Duration::MAX;
    for _ in 0..20 {
        let start = Instant::now();
        Asset::open(file, &ReadOptions::default())?;
        least = least.min(start.elapsed());
    }
    Ok(least)
}

fn compress(method: &str, input: &Path, output: &Path) -> Result<(), Box<dyn Error>> {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../.ci/node/compress.mjs");
    let status = Command::new("node").arg(script).arg(method).args([input, output]).status()?;
    if status.success() { Ok(()) } else { Err(format!("{method} failed on {input:?}").into()) }
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let mannequin = folder.path().join("mannequin.glb");
    let compressed = folder.path().join("compressed.glb");
    Asset::from_character(flexor_io::mannequin()).export()?.save(&mannequin)?;
    let given = std::env::args().skip(1).filter(|word| !word.starts_with("--")).map(PathBuf::from);

    println!("| model | original | {} |", METHODS.join(" | "));
    println!("{}|", "| --- ".repeat(2 + METHODS.len()));
    for model in [mannequin].into_iter().chain(given) {
        let original = time_to_read(&model)?;
        let name = model.file_name().unwrap_or_default().display();
        print!("| {name} | {:.2} ms |", original.as_secs_f64() * 1e3);
        for method in METHODS {
            compress(method, &model, &compressed)?;
            print!(" {:.1} |", time_to_read(&compressed)?.div_duration_f64(original));
        }
        println!();
    }
    Ok(())
}
