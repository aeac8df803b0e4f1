//! Jobs that are past the limit on frames times bones.

use crate::harness::*;

/// Each would take gigabytes, and must be refused in a small part of that.
#[test]
fn a_job_past_the_limit_is_refused_before_it_takes_memory() {
    let folder = Folder::with_hero();
    folder.write("far.toml", "edit = [{ frame = 4000000, on = 'head', key = true }]");
    let check: &[&str] = &["check"];
    let bake: &[&str] = &["bake", "-o", "out.glb"];
    let render: &[&str] = &["render", "-o", "out.png"];
    let cases: &[(&[&[&str]], &[&str])] = &[
        (&[check, bake, render, &["inspect"]], &["--clip", "0", "--repeat", "100000"]),
        (&[check, bake, render], &["--clip-from", "hero.glb", "--repeat", "100000"]),
        (&[check, bake, render], &["--seconds", "100000"]),
        (&[check, bake, render], &["--edits", "far.toml"]),
        (&[check, &["inspect"]], &["--edits", "far.toml", "--lock-feet"]),
        (&[bake, render], &["--clip", "0", "--repeat", "5000", "--fps", "1000"]),
        (&[bake, render], &["--seconds", "100000", "--fps", "1", "--ragdoll-from", "0"]),
        (&[&["render", "-o", "out.gif"]], &["--seconds", "3000"]),
    ];
    for (commands, options) in cases {
        for command in *commands {
            let output = std::process::Command::new("sh")
                .args(["-c", "ulimit -d 200000; exec \"$0\" \"$@\"", env!("CARGO_BIN_EXE_flexor")])
                .args([command, &["hero.glb"][..], options].concat())
                .env("RAYON_NUM_THREADS", "2")
                .current_dir(folder.path(""))
                .output()
                .unwrap();
            let said = String::from_utf8_lossy(&output.stderr);
            let is_refused = output.status.code() == Some(1) && said.contains("the limit of");
            assert!(is_refused, "{command:?} {options:?}: {said}");
        }
    }
}
