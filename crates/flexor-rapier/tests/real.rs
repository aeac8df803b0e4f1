use std::path::PathBuf;

use flexor::ragdoll::{BodyState, Profile};
use flexor::{ModelPose, Transform, Vec3};
use flexor_io::{Asset, ReadOptions};
use flexor_rig::Character;

use crate::scene::{STEP, Scene, profile_of};

fn skinned_figures() -> Vec<(String, Character, Profile)> {
    let folder = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../../shared/characters");
    let files =
        ["gltf", "vrm", "fbx"].into_iter().flat_map(|kind| folder.join(kind).read_dir().unwrap());
    let mut files: Vec<PathBuf> = files.map(|file| file.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension != "bin"));
    files.sort();
    let read = files.iter().map(|file| {
        let asset = Asset::open(file, &ReadOptions::default()).unwrap();
        (file.file_name().unwrap().to_string_lossy().into_owned(), asset.character().clone())
    });
    let built_in =
        [("mannequin".to_owned(), flexor_io::mannequin()), ("dog".to_owned(), flexor_io::dog())];
    let skinned = read
        .chain(built_in)
        .filter(|(_, figure)| figure.meshes.iter().any(|mesh| mesh.skin.is_some()));
    skinned
        .filter_map(|(name, figure)| profile_of(&figure).map(|profile| (name, figure, profile)))
        .collect()
}

/// Stands the figure on the floor at the size of life, at rest or in the middle of a run or a walk.
fn scene(figure: &Character, profile: &Profile, moving: bool) -> Option<Scene> {
    let scale = profile.description().life_scale();
    let rest = ModelPose::rest(&figure.skeleton);
    let points = figure.meshes.iter().flat_map(|mesh| figure.posed_positions(mesh, &rest));
    let soles = points.map(|point| point.y).fold(f32::MAX, f32::min);
    let placement = Transform::at(Vec3::Y * -soles * scale).with_scale([scale; 3]);
    let mut pose = figure.skeleton.rest_pose();
    if !moving {
        return Some(Scene::new(profile, pose, placement));
    }
    let named =
        |word| figure.clips.iter().find(|clip| clip.name().to_lowercase().starts_with(word));
    let clip = named("run").or(named("jog")).or(named("walk")).or(figure.clips.first())?;
    let mut bodies = vec![BodyState::default(); profile.bodies().len()];
    for time in [clip.seconds() / 2.0 - STEP, clip.seconds() / 2.0] {
        clip.sample(time, &mut pose);
        profile.bodies_from_pose(&pose, placement, STEP, &mut bodies).unwrap();
    }
    let mut scene = Scene::new(profile, pose, placement);
    scene.ragdoll.set_velocities(&mut scene.world, &bodies);
    Some(scene)
}

#[test]
#[ignore = "needs the shared characters"]
fn every_figure_falls_within_its_limits_and_lies_still() {
    let figures = skinned_figures();
    let mut faults = Vec::new();
    assert!(figures.len() >= 16, "only {} figures have a ragdoll", figures.len());
    for (name, figure, profile) in &figures {
        for moving in [false, true] {
            let Some(mut scene) = scene(figure, profile, moving) else { continue };
            let height = |scene: &Scene| {
                let bodies = scene.ragdoll.body_handles().map(|handle| &scene.world.bodies[handle]);
                bodies.map(|body| body.center_of_mass().y * body.mass()).sum::<f32>()
            };
            let standing = height(&scene);
            let seconds = scene.settle(6.0);
            let fallen = height(&scene) / standing;
            let (excess, joint) = &scene.excess;
            let report = format!(
                "{name}, moving {moving}: {} bodies, {:.1} kg, asleep at {seconds:.1} s, at {fallen:.2} of its height, {excess:.1}° past the limit of {joint}, gap {:.1} mm",
                profile.bodies().len(),
                profile.description().mass(),
                scene.gap * 1000.0
            );
            println!("{report}");
            if seconds >= 6.0 || *excess > 5.0 || scene.gap > 0.01 || fallen > 0.75 {
                faults.push(report);
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
