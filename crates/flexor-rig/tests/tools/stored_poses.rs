//! A fit does not depend on the pose that either character happens to be stored in.

use flexor::anatomy::{BodyPart, Place, Role};
use flexor::{Affine3A, Clip, Pose, PoseRecorder, Quat, Skin, Vec3};
use flexor_rig::{ComponentDescription, Kind, Rig, Side};

use super::RiggedFigure;
use super::fitting::{every_pose, gait};
use super::sketch::{PERSON_LEG, Played, Sketch, animated, degrees_apart, least, most};
use super::whole_body::walker;

/// The same figure, skin and all, stored in another pose in which it faces `forward`.
fn stored_in(figure: &RiggedFigure, pose: &Pose, forward: Vec3) -> RiggedFigure {
    let mut character = figure.character.clone();
    character.skeleton = character.skeleton.with_rest(pose).unwrap();
    let description = figure.rig.description().clone().with_forward(forward);
    RiggedFigure { rig: Rig::new(&character, &description).unwrap(), character }
}

/// A clip of these poses that keys every bone, so that it does not depend on the stored pose.
fn keyed_in_full(figure: &RiggedFigure, poses: &[Pose]) -> Clip {
    let skeleton = figure.rig.skeleton();
    let mut recorder = skeleton.bones().fold(PoseRecorder::new(skeleton), |recorder, bone| {
        recorder.with_rotation_curve(bone).with_translation_curve(bone)
    });
    poses.iter().for_each(|pose| recorder.record(pose));
    recorder.into_clip("clip", 30.0).unwrap()
}

fn largest_gap(one: &Played<'_>, other: &Played<'_>, bones: &[&str]) -> f32 {
    let pairs = bones.iter().flat_map(|bone| one.path(bone).into_iter().zip(other.path(bone)));
    most(pairs.map(|(one, other)| one.distance(other)))
}

#[test]
fn a_source_may_be_stored_turned_sunk_or_in_mid_stride() {
    let person = Sketch::person(&PERSON_LEG).build();
    let hips = person.rig.anatomy().hips.unwrap();
    let poses = every_pose(&person, &gait(&person, 0, 0.8, 0.0));
    let walk = keyed_in_full(&person, &poses);
    let target = RiggedFigure::found(flexor_io::mannequin());
    let bare = |figure: &RiggedFigure| {
        let mut bare = figure.clone();
        bare.character.meshes.clear();
        bare.character.skins.clear();
        bare.rig = Rig::new(&bare.character, figure.rig.description()).unwrap();
        bare
    };

    let turn = Quat::from_rotation_y(50f32.to_radians());
    let mut turned = person.rig.skeleton().rest_pose();
    turned[hips].rotation = turn;
    let mut sunk = person.rig.skeleton().rest_pose();
    sunk[hips].translation.y = 0.0;
    let stored = [(&turned, turn * Vec3::Z), (&sunk, Vec3::Z), (&poses[0], Vec3::Z)];
    for (index, (pose, forward)) in stored.into_iter().enumerate() {
        let skinned = stored_in(&person, pose, forward);
        let without_skin = (bare(&skinned), bare(&person), 0.04);
        for (source, square, allowed) in [(skinned, person.clone(), 0.005), without_skin] {
            let expected = Played::fitted(&target, &square, &walk);
            let played = Played::fitted(&target, &source, &walk);
            let gap = largest_gap(&played, &expected, &["Hips", "Head", "Foot.L", "Hand.R"]);
            assert!(gap < allowed, "pose {index}: {gap} where {allowed} is allowed");
        }
    }
}

#[test]
fn a_target_may_be_stored_in_mid_stride_or_under_the_floor_of_its_clips() {
    let (source, walk) = walker();
    let person = Sketch::person(&PERSON_LEG).build();
    let expected = Played::fitted(&person, &source, &walk);
    let poses = every_pose(&person, &gait(&person, 0, 0.8, 0.0));
    let mut sunk = person.rig.skeleton().rest_pose();
    sunk[person.rig.anatomy().hips.unwrap()].translation.y = 0.0;
    for pose in [&poses[0], &sunk] {
        let mut target = stored_in(&person, pose, Vec3::Z);
        target.character.clips.push(keyed_in_full(&person, &poses));
        let played = Played::fitted(&target, &source, &walk);
        let gap = largest_gap(&played, &expected, &["hips/0", "head/0", "leg.L/2"]);
        assert!(gap < 0.005, "{gap}");
    }
}

#[test]
fn the_floor_is_where_the_feet_stand_but_a_jump_stays_in_the_air() {
    let person = Sketch::person(&PERSON_LEG).build();
    let hips = person.rig.anatomy().hips.unwrap();
    let target = RiggedFigure::found(flexor_io::mannequin());
    for height in [-0.4, 0.9] {
        let mut poses = every_pose(&person, &gait(&person, 0, 0.8, 0.0));
        poses.iter_mut().for_each(|pose| pose[hips].translation.y += height);
        let lowest = Played::fitted(&target, &person, &keyed_in_full(&person, &poses)).lowest();
        assert!(
            least(lowest.clone()) > -0.01 && most(lowest.clone()) < 0.03,
            "{height}: {lowest:?}"
        );
    }
    let leap =
        animated(&person, |time, pose| pose[hips].translation.y += 0.5 + time * (1.0 - time));
    assert!(least(Played::fitted(&target, &person, &leap).lowest()) > 0.4);
}

#[test]
fn a_first_frame_that_looks_down_is_not_neutral() {
    let person = Sketch::person(&PERSON_LEG).bone("crown", "head/0", [0.0, 1.75, 0.0]).build();
    let head = person.rig.anatomy().head.unwrap();
    let looks_up = animated(&person, |time, pose| {
        pose[head].rotation = Quat::from_rotation_x(0.7 * (1.0 - 2.0 * time).max(0.0));
    });
    let poses = every_pose(&person, &looks_up);
    let source = person.resting_in(&poses[0]);
    let target = RiggedFigure::found(flexor_io::mannequin());
    let played = Played::fitted(&target, &source, &keyed_in_full(&person, &poses));
    let rest = flexor::ModelPose::rest(target.rig.skeleton()).rotation(played.bone("Head"));
    let nod = |frame: usize| played.frames[frame].rotation(played.bone("Head")).angle_between(rest);
    assert!((nod(0) - 0.7).abs() < 0.02 && nod(30) < 0.02, "{} then {}", nod(0), nod(30));
}

#[test]
fn one_skeleton_in_two_stored_poses_is_copied_exactly() {
    let (mannequin, _) = walker();
    let poses = every_pose(&mannequin, &mannequin.creeping_walk());
    let clip = keyed_in_full(&mannequin, &poses);
    let source = mannequin.resting_in(&poses[34]);
    let played = Played::fitted(&mannequin, &source, &clip);
    let own = Played::new(&mannequin, &clip);
    for (from, to) in
        [("Hips", "Chest"), ("Neck", "Head"), ("Hand.L", "Index3.L"), ("Shin.R", "Toes.R")]
    {
        assert!(degrees_apart(&played.between(from, to), &own.between(from, to)) < 0.05, "{to}");
    }
}

#[test]
fn a_thumb_points_as_the_sources_does_however_it_rests() {
    let (source, walk) = walker();
    let thumb = BodyPart::new(Role::Finger).with_place(Place::Thumb).with_side(Side::Left);
    let joints = [[0.72, 1.45, 0.02], [0.72, 1.43, 0.05], [0.74, 1.41, 0.06]];
    let target = Sketch::person(&PERSON_LEG).part(thumb, "arm.L/2", &joints).build();
    let played = Played::fitted(&target, &source, &walk).between("thumb.L/0", "thumb.L/1");
    assert!(
        degrees_apart(&played, &Played::new(&source, &walk).between("Thumb1.L", "Thumb2.L")) < 0.05
    );
}

#[test]
fn the_identity_for_a_joint_that_moves_no_skin_is_not_a_bind_pose() {
    let (source, walk) = walker();
    let person = Sketch::person(&PERSON_LEG).without_bead("spine/0").build();
    let expected = Played::fitted(&person, &source, &walk);
    // The skin is bound lying down, as one that was made with Z up is.
    let lying = Affine3A::from_rotation_x(90f32.to_radians());
    let mut odd = person.clone();
    odd.character.meshes[0].positions.iter_mut().for_each(|at| *at = lying.transform_point3(*at));
    let skin = &person.character.skins[0];
    let mut binds: Vec<_> =
        skin.inverse_binds().iter().map(|&bind| bind * lying.inverse()).collect();
    binds[expected.bone("spine/0").index()] = Affine3A::IDENTITY;
    odd.character.skins[0] =
        Skin::new(person.rig.skeleton(), skin.joints().to_vec(), binds).unwrap();
    let gap = largest_gap(&Played::fitted(&odd, &source, &walk), &expected, &["head/0", "leg.L/2"]);
    assert!(gap < 1e-3, "{gap}");
}

#[test]
fn a_prop_that_was_bound_lying_apart_stays_in_the_hand() {
    let (source, walk) = walker();
    let person = Sketch::person(&PERSON_LEG).bone("prop", "root", [1.5, 0.0, 1.0]).build();
    let skeleton = person.rig.skeleton();
    let [prop, hand, thigh] =
        ["prop", "arm.L/2", "leg.L/0"].map(|name| skeleton.find(name).unwrap());
    // It is stored in mid-stride, so that the fit takes the bind pose for neutral.
    let mut pose = skeleton.rest_pose();
    pose[thigh].rotation = Quat::from_rotation_x(0.7);
    pose[prop].translation = flexor::ModelPose::rest(skeleton).position(hand) + 0.05 * Vec3::Z;
    let mut holder = stored_in(&person, &pose, Vec3::Z);
    let mut description = holder.rig.description().clone();
    let mut held = ComponentDescription::new(Kind::Bone, ["prop"]);
    held.carried_by = Some("arm.L/2".into());
    description.components.insert("prop".into(), held);
    holder.rig = Rig::new(&holder.character, &description).unwrap();

    let gaps = Played::fitted(&holder, &source, &walk).between("arm.L/2", "prop");
    assert!(most(gaps.iter().map(|gap| (gap.length() - 0.05).abs())) < 1e-3);
}

#[test]
fn an_animal_that_is_modelled_grazing_does_not_make_another_look_up() {
    let with_head_at = |head: [f32; 3]| {
        Sketch::quadruped(-0.08)
            .without_head()
            .part(BodyPart::new(Role::Neck), "spine/1", &[[0.0, 0.5, 0.5]])
            .part(BodyPart::new(Role::Head), "neck/0", &[head])
            .build()
    };
    let grazer = with_head_at([0.0, 0.2, 0.8]);
    let neck = grazer.rig.skeleton().find("neck/0").unwrap();
    let looks_ahead = animated(&grazer, |time, pose| {
        pose[neck].rotation = Quat::from_rotation_x(-1.2 + 0.1 * (time - 0.5));
    });
    let target = with_head_at([0.0, 0.6, 0.8]);
    let necks = Played::fitted(&target, &grazer, &looks_ahead).between("neck/0", "head/0");
    assert!(degrees_apart(&necks, &[Vec3::new(0.0, 0.1, 0.3); 31]) < 4.0);
}
