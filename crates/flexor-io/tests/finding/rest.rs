//! Changing the rest pose without the skin moving.

use std::collections::BTreeMap;

use flexor::{Clip, Curve, Interpolation, ModelPose, Quat, Track, Vec3};
use flexor_io::{Asset, ReadOptions};
use flexor_rig::{Character, RestChange};

use super::disguise::{Change, Names, disguised};

fn vertices(character: &Character, clip: Option<(usize, f32)>) -> Vec<Vec3> {
    let mut pose = character.skeleton.rest_pose();
    if let Some((clip, time)) = clip {
        character.clips[clip].sample(time, &mut pose);
    }
    let model = ModelPose::new(&character.skeleton, &pose);
    character.meshes.iter().flat_map(|mesh| character.posed_positions(mesh, &model)).collect()
}

fn height(character: &Character) -> f32 {
    let heights = vertices(character, None).into_iter().map(|vertex| vertex.y);
    heights.clone().fold(f32::MIN, f32::max) - heights.fold(f32::MAX, f32::min)
}

fn farthest_move(before: &Character, after: &Character, clip: Option<(usize, f32)>) -> f32 {
    let moves = vertices(before, clip).into_iter().zip(vertices(after, clip));
    moves.map(|(a, b)| a.distance(b)).fold(0.0, f32::max)
}

/// Turns every other bone that is not a root, and moves it by up to `distance`.
fn changes(character: &Character, distance: f32) -> BTreeMap<String, RestChange> {
    let (skeleton, model) = (&character.skeleton, ModelPose::rest(&character.skeleton));
    let bones = skeleton.bones().step_by(2).filter(|&bone| skeleton.parent(bone).is_some());
    let change = |bone: flexor::Bone| {
        let seed = bone.index() as f32;
        let direction = Vec3::new(seed.sin(), seed.cos(), 0.5).normalize();
        let mut change = RestChange::default();
        change.position = Some((model.position(bone) + direction * distance).into());
        change.rotation = Some(Quat::from_axis_angle(direction, seed).into());
        (skeleton.name(bone).to_owned(), change)
    };
    bones.map(change).collect()
}

fn check_nothing_else_moves(title: &str, character: &Character) {
    let tolerance = 1e-5 * height(character);
    let changes = changes(character, 0.03 * height(character));
    let changed = character.with_rest_changes(&changes).unwrap();
    let moved = farthest_move(character, &changed, None);
    assert!(moved <= tolerance, "{title}: a vertex moved {moved}");

    let [before, after] = [character, &changed].map(|figure| ModelPose::rest(&figure.skeleton));
    for bone in character.skeleton.bones() {
        let name = character.skeleton.name(bone);
        let change = changes.get(name).copied().unwrap_or_default();
        let position = change.position.map_or(before.position(bone), Vec3::from);
        let rotation = change.rotation.map_or(before.rotation(bone), Quat::from_array);
        assert!(
            after.position(bone).distance(position) <= tolerance,
            "{title}: {name} is misplaced"
        );
        assert!(after.rotation(bone).dot(rotation).abs() > 1.0 - 1e-5, "{title}: {name} is turned");
    }
}

fn waving_mannequin() -> Character {
    let mut character = flexor_io::mannequin();
    let tracks = ["Hips", "Spine", "UpperArm.L", "Forearm.L", "Hand.L"].map(|name| {
        let bone = character.skeleton.find(name).unwrap();
        let at = character.skeleton.rest()[bone.index()].translation;
        let turns = vec![Quat::IDENTITY, Quat::from_rotation_y(-1.0)];
        let slide =
            vec![Vec3::ZERO, at, Vec3::Y * 0.1, Vec3::X * 0.1, at + Vec3::Z * 0.02, Vec3::ZERO];
        let mut track = Track::new(bone);
        track.rotation = Some(Curve::new(Interpolation::Linear, [0.0, 1.0], turns).unwrap());
        track.translation = Some(Curve::new(Interpolation::Cubic, [0.0, 1.0], slide).unwrap());
        track
    });
    character.clips.push(Clip::new("wave", tracks.into()).with_frame_rate(24.0));
    character
}

#[test]
fn the_skin_and_the_other_joints_stay_where_they_are() {
    for change in [Change::None, Change::BoneAxes, Change::Mirrored, Change::Tumbled] {
        let character = disguised(&flexor_io::mannequin(), (Names::Kept, change), &[], Vec3::X);
        check_nothing_else_moves(&format!("{change:?}"), &character);
    }
}

#[test]
fn clips_deform_as_before_when_joints_are_only_turned() {
    let character = waving_mannequin();
    let changed = character.with_rest_changes(&changes(&character, 0.0)).unwrap();
    for time in [0.0, 0.4, 1.0] {
        assert!(farthest_move(&character, &changed, Some((0, time))) < 1e-5 * 1.75);
    }
    assert_eq!(changed.clips[0].frame_rate(), Some(24.0));
}

#[test]
fn a_moved_joint_bends_at_its_new_place() {
    let mut character = waving_mannequin();
    let [elbow, hand] = ["Forearm.L", "Hand.L"].map(|name| character.skeleton.find(name).unwrap());
    let mut bend =
        character.clips[0].tracks().iter().find(|track| track.bone == elbow).unwrap().clone();
    bend.translation = None;
    character.clips[0] = Clip::new("bend", vec![bend]);
    let rest = ModelPose::rest(&character.skeleton);
    let pivot = rest.position(elbow) + Vec3::new(0.02, 0.01, -0.03);
    let mut change = RestChange::default();
    change.position = Some(pivot.into());

    let changed = character.with_rest_changes(&[("Forearm.L".into(), change)].into()).unwrap();
    let mut pose = changed.skeleton.rest_pose();
    changed.clips[0].sample(1.0, &mut pose);
    let expected = pivot + Quat::from_rotation_y(-1.0) * (rest.position(hand) - pivot);
    assert!(ModelPose::new(&changed.skeleton, &pose).position(hand).distance(expected) < 1e-6);
}

#[test]
fn a_written_file_keeps_rigid_parts_in_place() {
    let original = super::sketch::sketch(include_str!("skeletons/rigid_parts.txt")).0;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("changed.glb");
    let mut export = Asset::from_character(original.clone()).export().unwrap();
    export.set_rest(&original.with_rest_changes(&changes(&original, 0.05)).unwrap()).unwrap();
    export.save(&path).unwrap();
    let written = vertices(Asset::open(&path, &ReadOptions::default()).unwrap().character(), None);
    let expected = vertices(&original, None);
    assert_eq!(written.len(), expected.len());
    assert!(
        expected.iter().all(|vertex| written.iter().any(|other| other.distance(*vertex) < 1e-5))
    );
}

#[test]
fn no_change_changes_no_bit() {
    let character = waving_mannequin();
    let same =
        character.with_rest_changes(&[("Hand.L".into(), RestChange::default())].into()).unwrap();
    assert!(same.skeleton == character.skeleton && same.skins == character.skins);
    assert_eq!(same.clips, character.clips);
}

#[test]
fn a_bad_change_names_the_bone() {
    let error = |name: &str, change| {
        flexor_io::mannequin()
            .with_rest_changes(&[(name.into(), change)].into())
            .unwrap_err()
            .to_string()
    };
    let (mut far, mut flat) = (RestChange::default(), RestChange::default());
    (far.position, flat.rotation) = (Some([f32::NAN; 3]), Some([0.0; 4]));
    assert_eq!(error("Hnad.L", far), "`rest`: `Hnad.L` is not a bone; the nearest is `Hand.L`");
    assert_eq!(error("Hand.L", far), "bone `Hand.L`: rest position is not finite");
    assert!(error("Hand.L", flat).starts_with("bone `Hand.L`: rest rotation has length 0"));
}

#[test]
#[ignore = "needs the real characters"]
fn no_real_character_moves() {
    for (file, character, _) in super::real_characters()
        .filter(|real| !real.1.meshes.is_empty() && !real.0.ends_with(".bvh"))
    {
        check_nothing_else_moves(&file, &character);
    }
}
