//! Time and memory of reading and writing, against the same at a tenth of the size.
//!
//! `cargo bench -p flexor-io` prints a table. Linear growth shows as ratios near 10. A word after
//! `--`, such as `hour`, picks the cases that have it in their names.

use std::error::Error;
use std::fmt::Write as _;
use std::time::{Duration, Instant};

use flexor_io::{Asset, ReadOptions};

/// A capture at 120 Hz of a root with chains of ten joints.
fn capture(joints: usize, frames: usize) -> Result<Vec<u8>, std::fmt::Error> {
    let turns = "Zrotation Xrotation Yrotation";
    let mut text = format!(
        "HIERARCHY\nROOT root\n{{\nOFFSET 0 0 0\nCHANNELS 6 Xposition Yposition Zposition {turns}\n"
    );
    for joint in 1..joints {
        writeln!(text, "JOINT j{joint}\n{{\nOFFSET 1 -9 2\nCHANNELS 3 {turns}")?;
        if joint % 10 == 0 || joint + 1 == joints {
            text += &"}\n".repeat((joint - 1) % 10 + 1);
        }
    }
    writeln!(text, "}}\nMOTION\nFrames: {frames}\nFrame Time: 0.0083333")?;
    let number = |n: usize| format!("{:.4} ", 30.0 * (n as f32).sin());
    let lines: Vec<String> =
        (0..120).map(|frame| (0..3 + 3 * joints).map(|n| number(frame + n)).collect()).collect();
    lines.iter().cycle().take(frames).try_for_each(|line| writeln!(text, "{line}"))?;
    Ok(text.into_bytes())
}

/// One way to write what has been read.
type Write = fn(&Asset) -> Result<Vec<u8>, flexor_io::Error>;

/// The GLB that any of them reads is the one that the first writes.
const JOBS: [(&str, Write); 6] = [
    ("BVH to GLB", |asset| asset.export()?.to_glb()),
    ("GLB to GLB", |asset| asset.export()?.to_glb()),
    ("BVH to FBX", |asset| asset.export()?.to_bytes("x.fbx")),
    ("BVH to BVH", |asset| asset.export()?.to_bytes("x.bvh")),
    ("GLB to VRMA", as_vrm_animation),
    ("BVH to GLB, reduced", |asset| asset.export_reduced(1e-3)?.to_glb()),
];

/// A VRM needs no rig to be written as a VRM animation. This makes one of the root and its first chain.
fn as_vrm_animation(asset: &Asset) -> Result<Vec<u8>, flexor_io::Error> {
    let names = ["hips", "spine", "chest", "neck", "head"].map(str::to_owned);
    let humanoid = names.into_iter().zip(asset.character().skeleton.bones()).collect();
    let mut export =
        Asset::from_character(asset.character().clone().with_humanoid(humanoid)).export()?;
    export.gltf_json_mut()["extensions"]["VRMC_vrm"] = serde_json::json!({});
    export.to_bytes("x.vrma")
}

/// Reads a file and writes it. Returns the result, the least time of three, and the most memory.
fn convert(file: &[u8], write: Write) -> Result<(Vec<u8>, Duration, u64), flexor_io::Error> {
    let (mut glb, mut least, mut memory) = (Ok(Vec::new()), Duration::MAX, 0);
    for _ in 0..3 {
        let (start, mut written) = (Instant::now(), Ok(Vec::new()));
        let used = allocation_counter::measure(|| {
            written =
                Asset::from_bytes(file, &ReadOptions::default()).and_then(|asset| write(&asset));
        });
        (glb, least, memory) = (written, least.min(start.elapsed()), used.bytes_max);
    }
    Ok((glb?, least, memory))
}

fn main() -> Result<(), Box<dyn Error>> {
    println!(
        "| case | input | time | ratio | memory | ratio |\n| --- | --- | --- | --- | --- | --- |"
    );
    let cases = [
        ("1,000 bones, 10 s", (1000, 1200), (100, 1200)),
        ("31 bones, 1 hour", (31, 432_000), (31, 43_200)),
    ];
    let wanted = std::env::args().skip(1).find(|word| !word.starts_with('-')).unwrap_or_default();
    for (name, whole, tenth) in cases.into_iter().filter(|case| case.0.contains(&wanted)) {
        let captures = [capture(whole.0, whole.1)?, capture(tenth.0, tenth.1)?];
        let mut models = [Vec::new(), Vec::new()];
        for (format, write) in JOBS {
            let files = if format.starts_with("BVH") { &captures } else { &models };
            let (whole, tenth) = (convert(&files[0], write)?, convert(&files[1], write)?);
            let (input, memory) = (files[0].len() / 1_000_000, whole.2 / 1_000_000);
            let (slower, larger) =
                (whole.1.div_duration_f64(tenth.1), whole.2 as f64 / tenth.2 as f64);
            println!(
                "| {name} | {format}, {input} MB | {:.2} s | {slower:.1} | {memory} MB | {larger:.1} |",
                whole.1.as_secs_f64()
            );
            if models[0].is_empty() {
                models = [whole.0, tenth.0];
            }
        }
    }
    Ok(())
}
