//! The `hero` example, on a real biped and a real quadruped.

#[path = "../../examples/hero/cast.rs"]
mod cast;
#[path = "../../examples/hero/film.rs"]
mod film;
#[path = "../../examples/hero/level.rs"]
mod level;
#[path = "../../examples/hero/scene.rs"]
mod scene;

use flexor::actor::Actor;
use flexor::{ModelPose, PoseRecorder, Transform, Vec3};
use flexor_document::{Base, Document, ReadOptions};
use flexor_io::Asset;

use crate::physics_files::shared;

/// Films the scene, checks the GLB as `flexor check` does, and looks in it for each thing that any
/// figure should have done. Returns it with each frame's model pose.
fn filmed(file: &str, run_speed: f32) -> (Document, Vec<ModelPose>) {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("hero.glb");
    let level = film::film(&shared(file).0, &output).unwrap();
    let mut document = Document::open(&output, &ReadOptions::default()).unwrap();
    document.set_base(Base::clip(0)).unwrap();
    let checked = document.check();
    assert!(checked.faults.is_empty() && checked.in_place.is_none(), "{:#?}", checked.faults);

    let model = |frame: usize| document.shot().evaluate(frame as f32).model().clone();
    let frames: Vec<ModelPose> = (0..level.frames.len()).map(model).collect();
    let anatomy = document.rig().anatomy();
    let rest = ModelPose::rest(document.rig().skeleton());
    let [hips, head] = [anatomy.hips.unwrap(), anatomy.head.unwrap()];

    // It ends standing on the top stair, after a run and a fall.
    let stature = |frame: usize| (frames[frame].position(hips).y - 0.6) / rest.position(hips).y;
    assert!((stature(frames.len() - 1) - 1.0).abs() < 0.15);
    // Height does not show that a stout figure is down, since it is nearly as deep as its legs are long.
    let fallen_up = frames[750].rotation(hips) * rest.rotation(hips).inverse() * Vec3::Y;
    assert!(fallen_up.angle_between(Vec3::Y) > 60_f32.to_radians(), "{fallen_up}");
    let ran = frames[570].position(hips).z - frames[510].position(hips).z;
    assert!((ran / run_speed - 1.0).abs() < 0.05, "{ran}");

    // While it is up, its head follows the ball, a little behind.
    for frame in (60..570).chain(980..frames.len()) {
        let gaze = frames[frame].rotation(head) * rest.rotation(head).inverse() * Vec3::Z;
        let to_ball = level.frames[frame].ball - frames[frame].position(head);
        assert!(gaze.angle_between(to_ball) < 0.35, "frame {frame}");
    }
    (document, frames)
}

#[test]
#[ignore = "needs the shared characters"]
fn the_knight_climbs_runs_falls_and_gets_up_with_both_hands_on_his_sword() {
    let (document, frames) = filmed("gltf/Knight.glb", 2.3);
    // The file has a bone in each fist, whose Y axis runs along what it holds.
    let skeleton = document.rig().skeleton();
    let [left, right] = ["handslot.l", "handslot.r"].map(|name| skeleton.find(name).unwrap());
    for frame in (110..540).chain(980..frames.len()) {
        let in_right =
            frames[frame][right].inverse().transform_point3(frames[frame].position(left));
        assert!(in_right.distance(Vec3::Y * 0.3) < 0.03, "frame {frame}: {in_right}");
    }
}

#[test]
#[ignore = "needs the shared characters"]
fn the_horse_climbs_gallops_falls_and_gets_up() {
    filmed("gltf/horse-animations.glb", 5.0);
}

#[test]
#[ignore = "needs the shared characters"]
fn the_horses_legs_do_not_snap_on_stairs_at_any_pace_or_frame_rate() {
    let file = shared("gltf/horse-animations.glb").0;
    let horse = Document::open(&file, &ReadOptions::default()).unwrap();
    let pack = horse.pack(&horse.bake().unwrap()).unwrap().0;
    let skeleton = pack.skeleton();
    let level = level::Level::new();
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("horse.glb");
    for frame_rate in [30.0, 60.0] {
        for speed in [1.4, 1.6, 1.7, 1.8, 1.9, 2.2] {
            let mut actor = Actor::new(&pack).with_gaits("move", &["Idle", "Trot", "Run"]).unwrap();
            actor.play("move").unwrap();
            let mut recorder = PoseRecorder::new(skeleton);
            for frame in 0..6 * frame_rate as usize {
                if frame == frame_rate as usize / 2 {
                    actor.set_speed(speed).unwrap();
                }
                actor.update(1.0 / frame_rate, |ray| level.cast_ray(ray));
                let mut pose = actor.pose().clone();
                for top in skeleton.bones().filter(|&bone| skeleton.parent(bone).is_none()) {
                    pose[top] = Transform::from_matrix(
                        actor.placement().to_matrix() * pose[top].to_matrix(),
                    );
                }
                recorder.record(&pose);
            }
            let mut character = horse.character().clone();
            character.clips = vec![recorder.into_clip("climb", frame_rate).unwrap()];
            Asset::from_character(character).export().unwrap().save(&output).unwrap();
            let mut document = Document::open(&output, &ReadOptions::default()).unwrap();
            document.set_base(Base::clip(0)).unwrap();
            let faults = document.check().faults;
            assert!(faults.is_empty(), "{speed} m/s at {frame_rate} fps: {faults:#?}");
        }
    }
}
