//! Files that hold no ordinary figure, and what is said of them.

use flexor::{Bone, Clip, Curve, Interpolation, ModelPose, Quat, Skeleton, Track, Transform, Vec3};
use flexor_rig::{Character, Rig, find_rig};

use super::disguise::{Change, Names, disguised};
use super::found;
use super::sketch::sketch;

const MIXAMO: &str = include_str!("skeletons/mixamo.txt");

#[test]
fn fingers_curl_toward_the_palm() {
    for change in [Change::None, Change::Mirrored, Change::ZUp, Change::FacingBack] {
        let character = disguised(&sketch(MIXAMO).0, (Names::Stripped, change), &[], Vec3::X);
        let description = find_rig(&character).description;
        let down = change.parent().rotation * Vec3::NEG_Y;
        for (finger, least) in
            [("index.L", 0.99), ("little.R", 0.99), ("thumb.L", 0.5), ("thumb.R", 0.5)]
        {
            let way = Vec3::from(description.components[finger].bends_toward.unwrap());
            assert!(way.dot(down) > least, "{change:?}: {finger} curls toward {way}");
        }
    }
}

#[test]
fn a_zero_pose_that_is_no_figure_is_read_from_its_clip() {
    let (figure, expectations) = sketch(MIXAMO);
    let skeleton = &figure.skeleton;
    // As some capture systems write it: every bone along +X, and the shape only in the motion.
    let direction = |bone: Bone| skeleton.rest()[bone.index()].translation.normalize_or(Vec3::X);
    let axes = |bone: Bone| match skeleton.children(bone) {
        [] => Quat::IDENTITY,
        [.., last] => Quat::from_rotation_arc(Vec3::X, direction(*last)),
    };
    let knee = expectations.iter().find(|limb| limb.what == "leg.L").unwrap().bones[1];
    let (mut rest, mut tracks) = (Vec::new(), Vec::new());
    for bone in skeleton.bones() {
        let undo = skeleton.parent(bone).map_or(Quat::IDENTITY, |parent| axes(parent).inverse());
        rest.push(Transform::at(undo * skeleton.rest()[bone.index()].translation));
        let bend = Quat::from_rotation_x(if bone == knee { 0.6 } else { 0.0 });
        let keys = vec![undo * axes(bone), undo * bend * axes(bone)];
        let mut track = Track::new(bone);
        track.rotation = Some(Curve::new(Interpolation::Linear, [0.0, 1.0], keys).unwrap());
        tracks.extend((!skeleton.children(bone).is_empty()).then_some(track));
    }
    let mut character = Character::new(skeleton.with_rest(&rest).unwrap());
    character.clips.push(Clip::new("walk", tracks));

    for names in [Names::Kept, Names::Stripped] {
        let character = disguised(&character, (names, Change::None), &[], Vec3::X);
        let rig = find_rig(&character);
        for expected in expectations.iter().filter(|expected| expected.what != "root") {
            let wanted: Vec<_> =
                expected.bones.iter().map(|&bone| character.skeleton.name(bone)).collect();
            assert_eq!(found(&rig.description, &expected.what), wanted, "{names:?}");
        }
        assert_eq!(
            (rig.description.forward, rig.description.up),
            (Some([0.0, 0.0, 1.0]), Some([0.0, 1.0, 0.0]))
        );
        let backward = axes(skeleton.parent(knee).unwrap()).inverse() * Vec3::NEG_Z;
        assert!(
            Vec3::from(rig.description.components["leg.L"].bends_toward.unwrap()).dot(backward)
                > 0.99
        );
        assert!(rig.notes[0].contains("found in a clip"));
    }
}

#[test]
fn shape_overrules_names_that_have_the_sides_exchanged() {
    let rig = find_rig(&sketch(&MIXAMO.replace("{Left|Right}", "{Right|Left}")).0);
    assert_eq!(found(&rig.description, "arm.L")[0], "mixamorig:RightArm");
    assert_eq!(rig.description.forward, Some([0.0, 0.0, 1.0]));
    assert!(rig.notes[0].contains("named left"));
}

#[test]
fn the_humanoid_map_is_followed_unless_it_is_broken() {
    let mut character = flexor_io::mannequin();
    for (side, suffix) in [("left", "L"), ("right", "R")] {
        let parts = ["UpperArm", "LowerArm", "Hand", "UpperLeg", "LowerLeg", "Foot"];
        for (part, bone) in
            parts.into_iter().zip(["UpperArm", "Forearm", "Hand", "Thigh", "Shin", "Toes"])
        {
            let bone = character.skeleton.find(&format!("{bone}.{suffix}")).unwrap();
            character.humanoid.insert(format!("{side}{part}"), bone);
        }
    }
    assert_eq!(found(&find_rig(&character).description, "leg.L")[2], "Toes.L");

    character.humanoid.insert("leftHand".into(), Bone::new(9999));
    let rig = find_rig(&character);
    assert_eq!(found(&rig.description, "leg.L")[2], "Foot.L");
    assert!(rig.notes[0].contains("humanoid map"));
}

#[test]
fn a_missing_limb_is_reported_with_the_rig_file_that_supplies_it() {
    let rig = find_rig(&sketch(include_str!("skeletons/one_arm.txt")).0);
    assert_eq!(rig.notes.len(), 1);
    assert!(rig.notes[0].starts_with("No `arm.R` was found"));
    assert!(rig.notes[0].contains(r#"components."arm.R" = { kind = "limb", bones = ["#));
}

#[test]
fn a_flat_hierarchy_is_reported() {
    let skeleton = flexor_io::mannequin().skeleton;
    let model = ModelPose::rest(&skeleton);
    let parents: Vec<_> = skeleton.bones().map(|bone| skeleton.parent(bone).map(|_| 0)).collect();
    let rest: Vec<_> = skeleton.bones().map(|bone| Transform::at(model.position(bone))).collect();
    let names: Vec<_> = skeleton.bones().map(|bone| skeleton.name(bone)).collect();
    let rig = find_rig(&Character::new(Skeleton::named(&parents, &rest, &names).unwrap()));
    assert_eq!(Vec::from_iter(rig.description.components.keys()), ["head", "hips", "root"]);
    assert!(rig.notes[0].contains("do not hang from one another"));
}

#[test]
fn a_rope_is_a_plain_chain_and_nothing_gets_nothing() {
    let rig =
        find_rig(&sketch(". > ^Camera 0,50,300\n. > A 0,0,0 > B 0,10,0 > C 0,20,0 > D 0,30,0").0);
    assert_eq!(Vec::from_iter(rig.description.components.keys()), ["chain", "root"]);
    assert_eq!(found(&rig.description, "chain"), ["A", "B", "C", "D"]);
    assert_eq!(found(&rig.description, "root"), ["A"]);
    assert!(rig.notes[0].starts_with("No arms or legs"));
    assert!(
        find_rig(&Character::new(Skeleton::new(&[], &[]).unwrap()))
            .description
            .components
            .is_empty()
    );
}

#[test]
fn a_figure_is_found_among_thousands_of_hair_and_cloth_bones() {
    let hair = "* 300 mixamorig:Head > h#a crown+0.0#,0,-3 > h#b head+5.#,0,-12 > h#c neck+8.#,0,-14 > h#d chest+9.#,0,-15";
    let cloth = "* 200 mixamorig:Hips > s#a{1|2} hips+12.#,0,6.# > s#b{1|2} hips+17.#,-15,9.# > s#c{1|2} hips+21.#,-30,12.# > s#d{1|2} hips+23.#,-45,14.#";
    let (character, expectations) = sketch(&format!("{MIXAMO}\n{hair}\n{cloth}"));
    assert!(character.skeleton.bone_count() > 2800);
    for names in [Names::Kept, Names::Stripped] {
        let character = disguised(&character, (names, Change::None), &[], Vec3::X);
        let description = find_rig(&character).description;
        for expected in &expectations {
            let wanted: Vec<_> =
                expected.bones.iter().map(|&bone| character.skeleton.name(bone)).collect();
            assert_eq!(found(&description, &expected.what), wanted, "{names:?}");
        }
    }
}

#[test]
fn damaged_skeletons_give_finite_rigs() {
    let mannequin = flexor_io::mannequin();
    let original = &mannequin.skeleton;
    let mut state = 1_u64;
    let mut random = |count: usize| {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % count
    };
    for round in 0..400 {
        let mut parents: Vec<_> =
            original.bones().map(|bone| original.parent(bone).map(Bone::index)).collect();
        let mut rest = original.rest().to_vec();
        for _ in 0..=round % 40 {
            let bone = 1 + random(rest.len() - 1);
            match random(8) {
                0 => rest[bone].scale = Vec3::splat([0.0, -1.0, 1e30, 1e-30][random(4)]),
                1..3 => rest[bone].translation = Vec3::ZERO,
                3 => parents[bone] = None,
                _ => parents[bone] = Some(random(bone)),
            }
        }
        let names: Vec<_> = original
            .bones()
            .map(|bone| if round % 2 == 0 { original.name(bone) } else { "" })
            .collect();
        let mut character = Character::new(Skeleton::named(&parents, &rest, &names).unwrap());
        if round % 3 == 0 {
            (character.skins, character.meshes) =
                (mannequin.skins.clone(), mannequin.meshes[1..2].to_vec());
        }
        let description = find_rig(&character).description;
        let [forward, up] =
            [description.forward, description.up].map(|way| Vec3::from(way.unwrap()));
        assert!(
            (forward.cross(up).length() - 1.0).abs() < 1e-3,
            "round {round}: {forward} and {up}"
        );
        let points = description.components.values().flat_map(|part| [part.tip, part.bends_toward]);
        assert!(points.flatten().flatten().all(f32::is_finite), "round {round}");
        assert_eq!(super::shared_joint(&description), None, "round {round}");
        let ordinary = rest.iter().all(|local| local.scale.abs() == Vec3::ONE);
        let error = Rig::new(&character, &description).err().filter(|_| ordinary);
        assert_eq!(error.map(|error| error.to_string()), None, "round {round}");
    }
}

#[test]
fn limbs_that_hang_from_the_root_go_with_the_trunk() {
    let (character, _) =
        super::sketch::sketch(include_str!("skeletons/rigify_deform_bones_only.txt"));
    let rig =
        flexor_rig::Rig::new(&character, &flexor_rig::find_rig(&character).description).unwrap();
    let mut shot = flexor_rig::Shot::new(rig);
    let (rest, drop) = (shot.evaluate(0.0), flexor::Vec3::new(0.02, -0.1, 0.0));
    shot.apply(&flexor_rig::Edit::new(0, "hips", flexor_rig::Operation::MoveBy(drop))).unwrap();
    let posed = shot.evaluate(0.0);
    assert!(posed.pose() == &shot.pose(0.0));
    let shares =
        [("thigh.L", 1.0), ("hand.R", 1.0), ("shoulder.L", 1.0), ("breast.R", 1.0), ("toe.L", 0.0)];
    for (name, share) in shares {
        let bone = character.skeleton.find(&format!("DEF-{name}")).unwrap();
        let moved = posed.model().position(bone) - rest.model().position(bone);
        assert!(moved.abs_diff_eq(drop * share, 1e-5), "{name} moved by {moved}");
    }
}
