//! Torn skin, frozen figures and figures off the floor.

use flexor::{Bone, Clip, Curve, Influences, Interpolation, Quat, Track, Vec3};
use flexor_rig::{Character, Mesh};
use serde_json::Value;

use crate::harness::{Folder, shared};
use crate::motion::{run, save, with_walk};

const KINDS: [&str; 3] = ["skin-tear", "frozen", "off-floor"];

/// The faults of these kinds that `check` finds, as their kinds and bones.
fn found(folder: &Folder, args: &[&str]) -> Vec<String> {
    let output = folder.command(&[&["check", "--json"], args].concat()).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let faults = report["faults"].as_array().unwrap().iter();
    let own = faults.filter(|fault| KINDS.iter().any(|kind| fault["kind"] == *kind));
    own.map(|fault| format!("{} {}", text(&fault["kind"]), text(&fault["bone"]))).collect()
}

/// Those of a character that plays these tracks.
fn faults_of(character: Character, tracks: Vec<Track>) -> Vec<String> {
    let folder = Folder::new();
    save(&folder, "a.glb", character.with_clip(Clip::new("clip", tracks).lasting(1.0)));
    found(&folder, &["a.glb", "--clip", "clip"])
}

fn bone(character: &Character, name: &str) -> Bone {
    character.skeleton.find(name).unwrap()
}

fn over_a_second<T: flexor::Keyable>(values: &[T]) -> Curve<T> {
    let times: Vec<f32> =
        (0..values.len()).map(|key| key as f32 / (values.len() - 1) as f32).collect();
    Curve::new(Interpolation::Linear, times, values.to_vec()).unwrap()
}

fn shifted(character: &Character, name: &str, offsets: &[Vec3]) -> Track {
    let bone = bone(character, name);
    let rest = character.skeleton.rest()[bone.index()].translation;
    let places: Vec<Vec3> = offsets.iter().map(|offset| rest + offset).collect();
    Track::new(bone).with_translation(over_a_second(&places))
}

fn rotated(character: &Character, name: &str, axis: Vec3, degrees: f32) -> Track {
    let rotations = [Quat::IDENTITY, Quat::from_axis_angle(axis, degrees.to_radians())];
    Track::new(bone(character, name)).with_rotation(over_a_second(&rotations))
}

fn travel(character: &Character) -> Track {
    shifted(character, "Hips", &[Vec3::ZERO, Vec3::Z * 2.0])
}

/// The mannequin with a new top node `Loose`, which has a small rigid mesh at this place.
fn with_loose_piece(place: Vec3) -> Character {
    let mut character = flexor_io::mannequin();
    let old = &character.skeleton;
    let parents = old.bones().map(|bone| old.parent(bone).map(Bone::index)).chain([None]);
    let names = old.bones().map(|bone| old.name(bone)).chain(["Loose"]);
    let rest = [old.rest(), &[flexor::Transform::at(place)]].concat();
    let node = Bone::new(old.bone_count());
    character.skeleton =
        flexor::Skeleton::named(&parents.collect::<Vec<_>>(), &rest, &names.collect::<Vec<_>>())
            .unwrap();
    character.with_mesh(Mesh::new(
        node,
        Vec3::AXES.map(|axis| axis * 0.05).to_vec(),
        vec![[0, 1, 2]],
    ))
}

#[test]
fn one_vertex_that_is_partly_on_a_bone_that_stays_behind_is_a_tear() {
    let mut character = with_loose_piece(Vec3::X * 3.0);
    assert_eq!(faults_of(character.clone(), vec![travel(&character)]), [""; 0]);

    let skin = &character.skins[0];
    let joints = [skin.joints(), &[bone(&character, "Loose")]].concat();
    let binds =
        [skin.inverse_binds(), &[flexor::Affine3A::from_translation(Vec3::X * -3.0)]].concat();
    let stray = joints.len() as u16 - 1;
    character.skins[0] = flexor::Skin::new(&character.skeleton, joints, binds).unwrap();
    let mesh = &mut character.meshes[0];
    let (mut joints, mut weights) = (Vec::new(), Vec::new());
    for (own_joints, own_weights) in mesh.influences.as_ref().unwrap().vertices() {
        joints.extend(own_joints);
        weights.extend(own_weights);
    }
    let slot = 4 * mesh.triangles[100][0] as usize + 3;
    (joints[slot], weights[slot]) = (stray, 0.3);
    mesh.influences = Influences::new(4, joints, weights).ok();
    assert_eq!(faults_of(character.clone(), vec![travel(&character)]), ["skin-tear Loose"]);
}

#[test]
fn a_worn_piece_that_stays_behind_is_a_tear_and_one_that_is_thrown_is_not() {
    let character = with_loose_piece(Vec3::Y * 1.3);
    assert_eq!(faults_of(character.clone(), vec![travel(&character)]), ["skin-tear Loose"]);
    let thrown = shifted(&character, "Loose", &[Vec3::ZERO, Vec3::X * 5.0]);
    assert_eq!(faults_of(character.clone(), vec![travel(&character), thrown]), [""; 0]);
}

#[test]
fn a_repeat_takes_along_loose_feet_that_keep_still() {
    let mut figure = flexor_io::mannequin();
    let old = &figure.skeleton;
    let model = flexor::ModelPose::rest(old);
    let mut parents: Vec<_> = old.bones().map(|bone| old.parent(bone).map(Bone::index)).collect();
    let mut rest = old.rest().to_vec();
    for foot in ["Foot.L", "Foot.R"].map(|name| bone(&figure, name)) {
        parents[foot.index()] = parents[bone(&figure, "Hips").index()];
        rest[foot.index()] = flexor::Transform::from_matrix(model[foot]);
    }
    let names: Vec<&str> = old.bones().map(|bone| old.name(bone)).collect();
    figure.skeleton = flexor::Skeleton::named(&parents, &rest, &names).unwrap();
    let lean = shifted(&figure, "Hips", &[Vec3::ZERO, Vec3::Z * 0.1]);
    let folder = Folder::new();
    save(&folder, "a.glb", figure.with_clip(Clip::new("lean", vec![lean])));
    assert_eq!(found(&folder, &["a.glb", "--clip", "lean", "--repeat", "10"]), [""; 0]);
}

#[test]
fn a_figure_with_no_skin_is_judged_by_its_bones() {
    let bare = Character::new(flexor_io::mannequin().skeleton);
    let away = shifted(&bare, "UpperArm.L", &[Vec3::ZERO, Vec3::X]);
    assert_eq!(faults_of(bare.clone(), vec![away]), ["skin-tear UpperArm.L"]);
    assert_eq!(faults_of(bare.clone(), vec![travel(&bare)]), [""; 0]);
}

#[test]
fn creases_squash_and_stretch_and_a_jump_are_no_faults() {
    let figure = flexor_io::mannequin();
    let stretch = over_a_second(&[Vec3::ONE, Vec3::new(0.6, 3.0, 0.6)]);
    for track in [
        rotated(&figure, "Forearm.L", Vec3::Y, -150.0),
        rotated(&figure, "UpperArm.L", Vec3::Z, 130.0),
        rotated(&figure, "Thigh.L", Vec3::Z, 100.0),
        Track::new(bone(&figure, "Head")).with_scale(stretch),
        shifted(&figure, "Hips", &[Vec3::ZERO, Vec3::Y, Vec3::ZERO]),
        shifted(&figure, "Hips", &[Vec3::Y * 0.5, Vec3::Y, Vec3::Y * 0.5]),
    ] {
        let name = figure.skeleton.name(track.bone);
        assert_eq!(faults_of(figure.clone(), vec![track]), [""; 0], "{name}");
    }
}

#[test]
fn standing_or_walking_on_air_is_off_the_floor() {
    let figure = flexor_io::mannequin();
    let raised = shifted(&figure, "Hips", &[Vec3::Y * 0.3; 2]);
    let nod = rotated(&figure, "Head", Vec3::X, 20.0);
    assert_eq!(faults_of(figure, vec![raised, nod]), ["off-floor Hips"]);

    let folder = with_walk(0.0);
    folder.write("up.toml", "edit = [{ frame = 0, on = 'root', move_by = [0, 0.3, 0] }]");
    assert_eq!(found(&folder, &["walk.glb", "--clip", "Walk"]), [""; 0]);
    assert_eq!(
        found(&folder, &["walk.glb", "--clip", "Walk", "--edits", "up.toml"]),
        ["off-floor Hips"]
    );
}

#[test]
fn a_head_under_the_floor_is_named_and_a_swimmer_is_not() {
    let figure = flexor_io::mannequin();
    let lowered = shifted(&figure, "Hips", &[Vec3::ZERO, Vec3::Y * -0.7]);
    let dive = lowered.with_rotation(over_a_second(&[Quat::IDENTITY, Quat::from_rotation_x(3.0)]));
    assert_eq!(faults_of(figure.clone(), vec![dive]), ["off-floor Head"]);

    let afloat = shifted(&figure, "Hips", &[Vec3::Y * -1.3, Vec3::Y * -1.4]);
    assert_eq!(faults_of(figure, vec![afloat]), [""; 0]);
}

#[test]
fn a_clip_that_does_not_move_is_frozen_and_a_fit_of_it_warns() {
    let folder = Folder::new();
    save(
        &folder,
        "still.glb",
        flexor_io::mannequin().with_clip(Clip::new("Take", Vec::new()).lasting(1.0)),
    );
    assert_eq!(found(&folder, &["still.glb"]), [""; 0]);
    assert_eq!(found(&folder, &["still.glb", "--clip", "Take"]), ["frozen Hips"]);
    assert_eq!(found(&folder, &["demo:mannequin", "--clip-from", "still.glb"]), ["frozen Hips"]);
    let said = run(&folder, "bake demo:mannequin --clip-from still.glb -o out.glb");
    assert!(said.contains("`frozen`"), "{said}");
}

#[test]
fn an_arm_that_the_rig_lacks_is_frozen_in_a_fit() {
    let folder = with_walk(0.0);
    let swing = "edit = [{ frame = 0, on = 'arm.L', key = true },
        { frame = 30, on = 'arm.L.wrist', move_by = [-0.2, -0.3, 0.2] }]";
    folder.write("swing.toml", swing);
    run(&folder, "bake walk.glb --clip Walk --edits swing.toml --name Walk -o swing.glb");
    // Other proportions, so that the bones are not simply copied.
    let mut tall = flexor_io::mannequin();
    let mut rest = tall.skeleton.rest_pose();
    rest[bone(&tall, "Head")].translation *= 1.5;
    let names: Vec<String> =
        tall.skeleton.bones().map(|bone| format!("x{}", tall.skeleton.name(bone))).collect();
    let parents: Vec<_> =
        tall.skeleton.bones().map(|bone| tall.skeleton.parent(bone).map(Bone::index)).collect();
    tall.skeleton = flexor::Skeleton::named(&parents, &rest, &names).unwrap();
    save(&folder, "tall.glb", tall);
    let components = folder.inspect(&["tall.glb"])["components"].clone();
    let of_arm = |(_, part): &(&String, &Value)| {
        part["side"] == "left" && (part["role"] == "arm" || part["role"] == "finger")
    };
    let removed = components.as_object().unwrap().iter().filter(of_arm);
    folder.write(
        "armless.toml",
        removed.map(|(name, _)| format!("components.'{name}'.bones = []\n")).collect::<String>(),
    );

    let fit = ["tall.glb", "--clip-from", "swing.glb"];
    assert_eq!(found(&folder, &fit), [""; 0]);
    assert_eq!(
        found(&folder, &[&fit[..], &["--rig", "armless.toml"]].concat()),
        ["frozen xUpperArm.L"]
    );
    let said = run(&folder, "bake tall.glb --clip-from swing.glb --rig armless.toml -o out.glb");
    assert!(said.contains("the fit added a `frozen` fault: xUpperArm.L"), "{said}");
}

#[test]
#[ignore = "needs the shared characters"]
fn the_ordinary_clips_of_real_characters_are_whole_moving_and_on_the_floor() {
    let folder = Folder::new();
    let library = "gltf/AnimationLibrary_Godot_Standard.gltf";
    let clips: [(&str, &[&str]); 6] = [
        (
            library,
            &[
                "Roll_RM",
                "Jump_Loop",
                "Swim_Fwd_Loop",
                "Swim_Idle_Loop",
                "Death01",
                "Pistol_Aim_Up",
            ],
        ),
        ("gltf/Knight.glb", &["Throw", "Lie_Down", "Jump_Idle", "Death_A", "Sit_Chair_Pose"]),
        ("gltf/horse-animations.glb", &["Run", "Death"]),
        ("wild/bird.glb", &["Flap", "Glide", "Walk"]),
        ("wild/dragon.glb", &["Fly Flap", "Fly Glide"]),
        ("wild/shark.glb", &["Swim Horizontal"]),
    ];
    for (file, clip) in
        clips.iter().flat_map(|(file, clips)| clips.iter().map(move |clip| (file, clip)))
    {
        assert_eq!(found(&folder, &[&shared(file), "--clip", clip]), [""; 0], "{file} {clip}");
    }
}
