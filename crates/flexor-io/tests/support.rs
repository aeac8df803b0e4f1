use std::path::{Path, PathBuf};
use std::process::Command;

use flexor::{Bone, Clip, Curve, Interpolation, ModelPose, Quat, Track, Vec3};
use flexor_io::{Asset, Error, ReadOptions};
use flexor_rig::Character;
use serde_json::Value;

pub(crate) fn try_read(bytes: impl AsRef<[u8]>) -> Result<Asset, Error> {
    Asset::from_bytes(bytes.as_ref(), &ReadOptions::default())
}

#[track_caller]
pub(crate) fn read(bytes: impl AsRef<[u8]>) -> Asset {
    try_read(bytes).unwrap()
}

#[track_caller]
pub(crate) fn open(path: impl AsRef<Path>) -> Asset {
    Asset::open(path, &ReadOptions::default()).unwrap()
}

/// Asserts that a file is refused by a message that names it and has all of these words.
#[track_caller]
pub(crate) fn assert_refused(bytes: impl AsRef<[u8]>, words: &[&str]) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("modèle.dat");
    std::fs::write(&path, bytes).unwrap();
    let Err(error) = Asset::open(&path, &ReadOptions::default()) else { panic!("read: {words:?}") };
    let message = error.to_string();
    for word in words.iter().chain(&["modèle.dat"]) {
        assert!(message.contains(word), "no `{word}` in: {message}");
    }
}

#[track_caller]
pub(crate) fn assert_near(found: Vec3, expected: impl Into<Vec3>, tolerance: f32) {
    let expected = expected.into();
    assert!(found.distance(expected) <= tolerance, "{found} is not {expected}");
}

pub(crate) fn posed(character: &Character, clip: &Clip, time: f32) -> ModelPose {
    let mut pose = character.skeleton.rest_pose();
    clip.sample(time, &mut pose);
    ModelPose::new(&character.skeleton, &pose)
}

/// Where a bone is in the last clip.
pub(crate) fn position(asset: &Asset, bone: &str, time: f32) -> Vec3 {
    let character = asset.character();
    let clip = character.clips.last().unwrap();
    posed(character, clip, time).position(character.skeleton.find(bone).unwrap())
}

/// A clip at 30 frames a second that turns each of these bones a little further on every frame.
pub(crate) fn turning(
    character: &Character,
    bones: impl Iterator<Item = Bone>,
    frames: u16,
) -> Clip {
    let times: Vec<f32> = (0..frames).map(|frame| f32::from(frame) / 30.0).collect();
    let track = |bone: Bone| {
        let rest = character.skeleton.rest()[bone.index()].rotation;
        let turns = times.iter().map(|time| rest * Quat::from_rotation_z(0.5 * time)).collect();
        let mut track = Track::new(bone);
        track.rotation = Some(Curve::new(Interpolation::Linear, times.clone(), turns).unwrap());
        track
    };
    Clip::new("turning", bones.map(track).collect())
}

/// The JSON and the binary chunk of a GLB file.
pub(crate) fn split_glb(glb: &[u8]) -> (Value, &[u8]) {
    let end = 20 + u32::from_le_bytes(glb[12..16].try_into().unwrap()) as usize;
    (serde_json::from_slice(&glb[20..end]).unwrap(), glb.get(end + 8..).unwrap_or_default())
}

/// The bytes that a buffer view, or its compression extension, names.
pub(crate) fn view_bytes<'a>(view: &Value, binary: &'a [u8]) -> &'a [u8] {
    let number = |key: &str| view[key].as_u64().unwrap_or(0) as usize;
    &binary[number("byteOffset")..][..number("byteLength")]
}

pub(crate) fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Runs a script of `.ci/node`, and returns each line of JSON that it printed.
pub(crate) fn node(script: &str, arguments: &[&str]) -> Vec<Value> {
    let script = repository().join(".ci/node").join(script);
    let output = Command::new("node").arg(script).args(arguments).output().unwrap();
    assert!(output.status.success(), "{arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
    serde_json::Deserializer::from_slice(&output.stdout).into_iter().map(Result::unwrap).collect()
}

/// The text as Windows programs save it, in each of their ways.
pub(crate) fn windows_forms(text: &str) -> Vec<Vec<u8>> {
    let text = text.replace('\n', "\r\n");
    let utf16 =
        |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    let marked = format!("\u{FEFF}{text}");
    vec![
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        marked.into_bytes(),
        text.into_bytes(),
    ]
}
