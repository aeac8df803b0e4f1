//! A rig whose components are all renamed does what it did under the usual names.

use crate::harness::{Folder, Played, assert_near, shared};

/// A character's rig, written out twice: as it was found, and with every component renamed.
struct Renaming {
    folder: Folder,
    character: String,
    /// The usual names. Each component's new name is given by its index here.
    names: Vec<String>,
}

impl Renaming {
    fn new(character: &str) -> Self {
        let folder = Folder::new();
        folder.ok(&["rig", character, "-o", "found.toml"]);
        let found = folder.text("found.toml");
        let table_name = |line: &str| {
            let name = line.strip_prefix("[components.")?.strip_suffix(']')?;
            Some(name.trim_matches('"').to_owned())
        };
        let names = found.lines().filter_map(table_name).collect();
        let renaming = Self { folder, character: character.to_owned(), names };
        let rename = |line: &str| match table_name(line) {
            Some(name) => format!("[components.\"{}\"]\n", renaming.new_name(&name)),
            None => format!("{line}\n"),
        };
        renaming.folder.write("renamed.toml", found.lines().map(rename).collect::<String>());
        renaming
    }

    /// A few are misleading, and the rest say nothing and sort in the opposite order.
    fn new_name(&self, name: &str) -> String {
        match name {
            "leg.L" | "hind.L" => "arm.R".to_owned(),
            "spine" => "root".to_owned(),
            "neck" => "toes.L".to_owned(),
            _ => format!("p{}", 99 - self.names.iter().position(|own| own == name).unwrap()),
        }
    }

    /// Writes a script for each rig. In `script`, `<NAME>` stands for a component.
    fn write_edits(&self, script: &str) {
        self.folder.write("found-edits.toml", script.replace(['<', '>'], ""));
        let mut renamed = script.to_owned();
        for name in &self.names {
            renamed = renamed.replace(&format!("<{name}>"), &self.new_name(name));
        }
        self.folder.write("renamed-edits.toml", renamed);
    }

    /// Bakes with each rig. In `options`, `RIG` stands for `found` and then for `renamed`.
    #[track_caller]
    fn assert_bakes_alike(&self, options: &[&str]) {
        let [found, renamed] = ["found", "renamed"].map(|rig| {
            let ending = ["--rig", "RIG.toml", "--save", "RIG.shot", "-o", "RIG.glb"];
            let words = ["bake", self.character.as_str()].into_iter();
            let words = words.chain(options.iter().copied()).chain(ending);
            let words: Vec<String> = words.map(|word| word.replace("RIG", rig)).collect();
            self.folder.ok(&words.iter().map(String::as_str).collect::<Vec<_>>());
            Played::by_flexor(&self.folder.path(&format!("{rig}.glb")), 30.0).frames
        });
        assert_eq!(found.len(), renamed.len());
        assert!(found.iter().any(|frame| *frame != found[0]), "nothing moves");
        for (found, renamed) in found.iter().flatten().zip(renamed.iter().flatten()) {
            assert_near(*renamed, *found, 1e-6, &options.join(" "));
        }
        self.folder.ok(&["bake", "renamed.shot", "-o", "again.glb"]);
        assert!(self.folder.read("again.glb") == self.folder.read("renamed.glb"));
    }
}

const BIPED_EDITS: &str = r#"edit = [
  { frame = 0, on = "pose", key = true },
  { frame = 4, on = "<hips>", move_by = [0.03, -0.15, 0] },
  { frame = 4, on = "<leg.L>", set = { roll = 30 } },
  { frame = 4, on = "<toes.R>", rotate_by = { axis = [1, 0, 0], degrees = -20 } },
  { frame = 8, on = "<arm.L>.wrist", move_to = [0.3, 1.2, 0.3], mirror = true },
  { frame = 8, on = "<index.L>", set = { curl = 40 }, mirror = true },
  { frame = 8, on = "<arm.R>", space = "hips" },
  { frame = 12, on = "<arm.L>.wrist", move_to = [0.5, 0.7, 0.7], pull = true },
  { frame = 16, on = "<leg.L>.ankle", move_by = [0.1, 0.3, 0.3], pull = true },
  { frame = 20, on = "pose", flip = true },
  { frame = 24, on = "<root>", move_by = [0, 0, 0.5] },
  { frame = 24, on = "pose", mirror_from = "right" },
]"#;

const QUADRUPED_EDITS: &str = r#"edit = [
  { frame = 0, on = "pose", key = true },
  { frame = 5, on = "<hips>", move_by = [0, -0.08, 0] },
  { frame = 5, on = "<fore.L>.foot", move_by = [0, 0.1, 0.1], mirror = true },
  { frame = 10, on = "<hind.L>.foot", move_by = [0.05, 0.1, -0.3], pull = true },
  { frame = 15, on = "pose", flip = true },
]"#;

#[test]
fn a_renamed_rig_poses_mirrors_pulls_checks_and_falls_as_before() {
    for (character, edits) in [("demo:mannequin", BIPED_EDITS), ("demo:dog", QUADRUPED_EDITS)] {
        let renaming = Renaming::new(character);
        let report = renaming.folder.inspect(&[character, "--rig", "renamed.toml"]);
        assert_eq!(report["components"].as_object().unwrap().len(), renaming.names.len());

        renaming.write_edits(edits);
        renaming.assert_bakes_alike(&["--edits", "RIG-edits.toml"]);
        let [found, renamed] = ["found.shot", "renamed.shot"].map(|shot| {
            let output = renaming.folder.command(&["check", "--json", shot]).output().unwrap();
            let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
            let faults = report["faults"].as_array().unwrap().iter();
            faults.map(|fault| format!("{} {}", fault["kind"], fault["bone"])).collect::<Vec<_>>()
        });
        assert_eq!(renamed, found);
        renaming.assert_bakes_alike(&["--ragdoll-from", "0", "--seconds", "0.5"]);
    }
}

#[test]
fn a_renamed_rig_gives_and_takes_a_clip_and_locks_its_feet_as_before() {
    for (character, example) in
        [("demo:mannequin", "examples/mannequin.toml"), ("demo:dog", "examples/dog-trot.toml")]
    {
        let renaming = Renaming::new(character);
        renaming.folder.ok(&["bake", character, "--edits", example, "-o", "source.glb"]);
        renaming.assert_bakes_alike(&["--clip-from", "source.glb", "--lock-feet"]);
        renaming.assert_bakes_alike(&["--clip-from", "source.glb", "--clip-rig", "RIG.toml"]);
    }
}

#[test]
#[ignore = "needs the shared characters"]
fn a_renamed_rig_takes_a_clip_from_another_body_as_before() {
    let walk = shared("bvh/cmu_walk.bvh");
    Renaming::new("demo:mannequin").assert_bakes_alike(&["--clip-from", &walk, "--lock-feet"]);
    let fox = shared("gltf/Fox.glb");
    Renaming::new("demo:dog").assert_bakes_alike(&["--clip-from", &fox, "--clip", "Walk"]);
}
