//! A scratch folder to run commands in, and two readers of what they write.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use flexor::{ModelPose, Vec3};
use flexor_io::{Asset, ReadOptions};
use serde_json::Value;

pub(crate) fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

pub(crate) fn shared(file: &str) -> String {
    format!("{}/../../../shared/characters/{file}", env!("CARGO_MANIFEST_DIR"))
}

pub(crate) struct Folder(tempfile::TempDir);

impl Folder {
    /// An empty folder, but for a copy of examples/.
    pub(crate) fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for entry in fs::read_dir(repository().join("examples")).unwrap() {
            let path = entry.unwrap().path();
            if path.is_file() {
                let name = path.file_name().unwrap().to_str().unwrap();
                folder.write(&format!("examples/{name}"), fs::read(&path).unwrap());
            }
        }
        folder
    }

    /// A folder with `hero.glb`: the mannequin, with a clip "Walk" of one second at 24 fps in which
    /// the hips sink by 0.1 and rise again.
    pub(crate) fn with_hero() -> Self {
        static HERO: std::sync::LazyLock<Vec<u8>> = std::sync::LazyLock::new(|| {
            let folder = Folder::new();
            let script = "fps = 24\nedit = [
                { frame = 0, on = 'hips', key = true, ease = 'linear' },
                { frame = 24, on = 'hips', key = true },
                { frame = 12, on = 'hips', move_by = [0, -0.1, 0], ease = 'linear' },
            ]";
            folder.write("walk.toml", script);
            folder.ok(&[
                "bake",
                "demo:mannequin",
                "--edits",
                "walk.toml",
                "--name",
                "Walk",
                "-o",
                "w.glb",
            ]);
            folder.read("w.glb")
        });
        let folder = Self::new();
        folder.write("hero.glb", &*HERO);
        folder
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub(crate) fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub(crate) fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_flexor"));
        command.args(args).current_dir(self.0.path());
        command
    }

    /// Runs a command that must end with this status, and gives its stdout and stderr.
    pub(crate) fn run(&self, status: i32, args: &[&str]) -> (String, String) {
        let Output { status: ended, stdout, stderr } = self.command(args).output().unwrap();
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(ended.code(), Some(status), "flexor {args:?}\n{stderr}");
        (stdout, stderr)
    }

    /// Runs a command that must succeed, and gives its stderr.
    pub(crate) fn ok(&self, args: &[&str]) -> String {
        self.run(0, args).1
    }

    /// Runs a command that must refuse its input, with all of these words in its message.
    pub(crate) fn refuses(&self, args: &[&str], words: &[&str]) {
        let (stdout, stderr) = self.run(1, args);
        assert_eq!(stdout, "");
        for word in words {
            assert!(stderr.contains(word), "flexor {args:?} does not say {word:?}:\n{stderr}");
        }
    }

    /// What `check` finds, which must end with `status`.
    pub(crate) fn faults(&self, status: i32, args: &[&str]) -> Vec<Value> {
        let report = self.run(status, &[&["check", "--json"], args].concat()).0;
        serde_json::from_str::<Value>(&report).unwrap()["faults"].as_array().unwrap().clone()
    }

    pub(crate) fn inspect(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.run(0, &[&["inspect", "--json"], args].concat()).0).unwrap()
    }
}

pub(crate) fn point(value: &Value) -> Vec3 {
    serde_json::from_value(value.clone()).unwrap()
}

#[track_caller]
pub(crate) fn assert_near(found: Vec3, expected: Vec3, tolerance: f32, what: &str) {
    let miss = found.distance(expected);
    assert!(miss <= tolerance, "{what}: {found} is {miss} from {expected}; {tolerance} is allowed");
}

/// Where each node is on each frame of a file's last clip.
pub(crate) struct Played {
    names: Vec<String>,
    pub(crate) frames: Vec<Vec<Vec3>>,
}

impl Played {
    pub(crate) fn by_flexor(file: &Path, fps: f32) -> Self {
        let asset = Asset::open(file, &ReadOptions::default()).unwrap();
        let (skeleton, clip) =
            (&asset.character().skeleton, asset.character().clips.last().unwrap());
        let frame = |frame: usize| {
            let mut pose = skeleton.rest_pose();
            clip.sample(frame as f32 / fps, &mut pose);
            let model = ModelPose::new(skeleton, &pose);
            skeleton.bones().map(|bone| model.position(bone)).collect()
        };
        Self {
            names: skeleton.bones().map(|bone| skeleton.name(bone).to_owned()).collect(),
            frames: (0..=(clip.seconds() * fps).round() as usize).map(frame).collect(),
        }
    }

    pub(crate) fn by_three_js(file: &Path, fps: f32) -> Self {
        let played = node("joints.mjs", &[file.to_str().unwrap(), "last", &fps.to_string()]);
        Self {
            names: serde_json::from_value(played["names"].clone()).unwrap(),
            frames: serde_json::from_value(played["frames"].clone()).unwrap(),
        }
    }

    pub(crate) fn at(&self, bone: &str, frame: usize) -> Vec3 {
        let index = self.names.iter().position(|name| name == bone);
        self.frames[frame][index.unwrap_or_else(|| panic!("there is no bone {bone}"))]
    }
}

pub(crate) fn node(script: &str, args: &[&str]) -> Value {
    let script = repository().join(".ci/node").join(script);
    let output = Command::new("node").arg(script).args(args).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

/// The codes of the errors that the Khronos validator finds.
pub(crate) fn validator_errors(file: &Path) -> Vec<String> {
    let report = node("validate.mjs", &[file.to_str().unwrap()]);
    report["errors"].as_array().unwrap().iter().map(|error| error["code"].to_string()).collect()
}
