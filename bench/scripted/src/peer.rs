//! A peer in a process of its own, which times itself.
//!
//! It is sent its problem as a line of JSON, warms up, and answers with its results. After that it
//! answers each empty line with the nanoseconds that one more round took.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::Duration;

use flexor::Skeleton;
use harness::Result;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub struct Peer {
    process: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

impl Peer {
    /// Runs a script of `peers/` with the packages that `bench/run` put in `folder`.
    pub fn node(folder: &str, script: &str) -> Result<Self> {
        Self::start(Command::new("node").arg(script_path(script)).arg(installed(folder)?))
    }

    /// Runs a script of `peers/` in the environment that `bench/run` put in `folder`.
    pub fn python(folder: &str, script: &str) -> Result<Self> {
        let mut command = Command::new(installed(folder)?.join("bin/python"));
        Self::start(command.arg("-B").arg(script_path(script)).env("OPENBLAS_NUM_THREADS", "1"))
    }

    fn start(command: &mut Command) -> Result<Self> {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (input, output) = process.stdin.take().zip(process.stdout.take()).ok_or("no pipes")?;
        Ok(Self { process, input, output: BufReader::new(output) })
    }

    /// Gives the peer its problem, and returns its results.
    pub fn solve<T: DeserializeOwned>(&mut self, problem: &Value) -> Result<T> {
        self.ask(&problem.to_string())
    }

    /// Has it solve the problem again, and returns how long that took.
    pub fn round(&mut self) -> Result<Duration> {
        Ok(Duration::from_secs_f64(self.ask::<f64>("")? * 1e-9))
    }

    fn ask<T: DeserializeOwned>(&mut self, line: &str) -> Result<T> {
        writeln!(self.input, "{line}")?;
        let mut answer = String::new();
        if self.output.read_line(&mut answer)? == 0 {
            return Err("the peer stopped without an answer".into());
        }
        Ok(serde_json::from_str(&answer)?)
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        // It has nothing to save, and Blender can hang on its own way out.
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

fn script_path(script: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("peers").join(script)
}

fn installed(folder: &str) -> Result<PathBuf> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../target/peers").join(folder);
    path.canonicalize().map_err(|_| format!("{folder} is not installed; use bench/run").into())
}

/// Each bone's parent and rest translation. No figure here has a bone that rests turned or scaled.
pub fn bones_of(skeleton: &Skeleton) -> Value {
    let bones = skeleton.bones().zip(skeleton.rest()).map(|(bone, rest)| {
        let parent = skeleton.parent(bone).map(|parent| parent.index());
        json!({ "parent": parent, "translation": rest.translation })
    });
    bones.collect()
}
