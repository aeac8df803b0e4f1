//! What the mutation tests and the fuzzers do with each input.

use flexor::ModelPose;
use flexor_io::{Asset, ReadOptions};

/// Reads, poses and writes a file, and returns whether it was accepted. It panics if a file that was
/// accepted is written so that it cannot be read, or if a message could act on a terminal.
pub(crate) fn exercise(bytes: &[u8]) -> bool {
    let options = ReadOptions::default();
    let asset = match Asset::from_bytes(bytes, &options) {
        Ok(asset) => asset,
        Err(error) => {
            assert!(!error.to_string().contains(char::is_control));
            return false;
        }
    };
    let character = asset.character();
    let mut pose = character.skeleton.rest_pose();
    character.clips.iter().for_each(|clip| clip.sample(0.4, &mut pose));
    assert!(pose.iter().all(|local| local.is_finite()));
    let model = ModelPose::new(&character.skeleton, &pose);
    let values = character.clips.first().map(|clip| clip.sample_named(0.4)).unwrap_or_default();
    let weights = character.face.morph_weights(&values);
    assert!(weights.iter().all(|weight| !weight.is_nan()));
    assert_eq!(character.visible_nodes(&values).len(), character.skeleton.bone_count());
    for mesh in &character.meshes {
        assert_eq!(mesh.morphed_positions(&character.face, &weights).len(), mesh.positions.len());
        assert_eq!(character.posed_positions(mesh, &model).len(), mesh.positions.len());
    }
    let mut export = asset.export().expect("what was read can be written");
    let mut clips = character.clips.len();
    if let Some(clip) = character.clips.first() {
        clips += usize::from(export.add_clip_over(&clip.clone().lasting(1.5), 0, 2).is_ok());
    }
    let glb = export.to_glb().expect("a small file fits a GLB");
    let written = Asset::from_bytes(&glb, &options).expect("what was written can be read");
    assert_eq!(written.character().clips.len(), clips);
    // These sample every frame, so a long clip would only be slow. They may refuse, but not panic.
    if character.clips.iter().all(|clip| clip.seconds() < 10.0) {
        let _ = ["x.fbx", "x.bvh", "x.vrma"].map(|name| export.to_bytes(name));
    }
    true
}
