//! Small corrections on top of real clips.

use flexor::{ModelPose, Vec3};
use flexor_io::{Asset, ReadOptions};
use flexor_rig::{Edit, Kind, Operation, Rig, Shot, find_rig};

/// Of the limb's length. It is 3 cm on a leg of a metre.
const OFFSET: f32 = 0.03;

#[test]
#[ignore = "needs the shared characters"]
fn elbows_and_knees_move_by_a_like_amount_on_every_clip() {
    let files = [
        "AnimationLibrary_Godot_Standard.gltf",
        "Knight.glb",
        "mannequiny.glb",
        "Fox.glb",
        "fox-animations.glb",
        "horse-animations.glb",
    ];
    for file in files {
        let path = format!("{}/../../../shared/characters/gltf/{file}", env!("CARGO_MANIFEST_DIR"));
        let asset = Asset::open(&path, &ReadOptions::default()).unwrap();
        let rig = Rig::new(asset.character(), &find_rig(asset.character()).description).unwrap();
        for clip in &asset.character().clips {
            let mut source = Shot::new(rig.clone());
            source.set_base(Some(clip.clone()));
            let frames: Vec<f32> =
                (0..=(clip.seconds() * source.fps()) as u16).map(f32::from).collect();
            let models = |shot: &Shot| -> Vec<_> {
                shot.poses(&frames)
                    .iter()
                    .map(|pose| ModelPose::new(rig.skeleton(), pose))
                    .collect()
            };
            let before = models(&source);
            for limb in
                rig.components().iter().filter(|one| matches!(one.kind(), Kind::Limb | Kind::Fold))
            {
                let (mut shot, by) =
                    (source.clone(), Vec3::new(0.48, 0.8, 0.36) * OFFSET * limb.size());
                shot.apply(&Edit::new(0, limb.name(), Operation::set("path", 1.0))).unwrap();
                shot.apply(&Edit::new(0, limb.end_handle().path(), Operation::MoveBy(by))).unwrap();
                for (frame, (before, after)) in before.iter().zip(models(&shot)).enumerate() {
                    let middle = limb.bones()[1];
                    // A straight limb shortened by d puts its middle out by sqrt(d / 2). A flip is twice that.
                    let moved =
                        after.position(middle).distance(before.position(middle)) / limb.size();
                    let most = (OFFSET / 2.0).sqrt() + 2.0 * OFFSET;
                    assert!(
                        moved <= most,
                        "{file}, {}, {} at {frame}: {moved}",
                        clip.name(),
                        limb.name()
                    );
                }
            }
        }
    }
}
