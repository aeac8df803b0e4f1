//! Correcting the rig.

use eframe::egui::{Key, vec2};
use flexor::anatomy::{Role, Side};
use flexor::{ModelPose, Vec3};
use flexor_document::{Document, ReadOptions};
use flexor_editor::Startup;
use flexor_rig::Mix;
use flexor_rig::manipulate::Part;

use crate::driver::{User, assert_near, window};

fn rest(user: &User, bone: &str) -> Vec3 {
    let skeleton = user.editor().document().rig().skeleton();
    ModelPose::rest(skeleton).position(skeleton.find(bone).unwrap())
}

fn click_joint(user: &mut User, bone: &str) {
    user.click_at(user.editor().place_of(rest(user, bone)).unwrap());
}

#[test]
fn a_chain_gets_the_bones_that_are_clicked() {
    let mut user = User::new();
    user.click("Rig");
    user.press(Key::Num2);
    user.click("New component");
    user.type_into("Component name", "hair");
    let wanted = ["Ponytail2", "Ponytail3", "Ponytail4"];
    wanted.iter().for_each(|bone| click_joint(&mut user, bone));
    user.click("Apply");
    let rig = user.editor().document().rig();
    let bones =
        rig.component("hair").unwrap().bones().iter().map(|&bone| rig.skeleton().name(bone));
    assert_eq!(bones.collect::<Vec<_>>(), wanted);

    // Bones that are no chain are refused, and the rig stays.
    let before = rig.description().clone();
    user.click("Pick bones");
    ["Ponytail4", "Ponytail2"].iter().for_each(|bone| click_joint(&mut user, bone));
    user.click("Apply");
    assert!(user.sees("Pick the bones"));
    assert_eq!(*user.editor().document().rig().description(), before);
}

#[test]
fn a_rest_joint_moves_alone() {
    let mut user = User::new();
    user.click("Rig");
    let [knee, ankle] = ["Shin.L", "Foot.L"].map(|bone| rest(&user, bone));
    click_joint(&mut user, "Shin.L");
    user.drag(user.editor().place_of_part(Part::Y).unwrap(), vec2(0.0, -15.0));
    assert_near((rest(&user, "Shin.L") - knee).normalize(), Vec3::Y);
    assert_near(rest(&user, "Foot.L"), ankle);
    user.type_into("rest.y", "0.45");
    assert_near(user.position("leg.L.knee"), knee.with_y(0.45));
    user.click("Put it back");
    assert_near(rest(&user, "Shin.L"), knee);
}

#[test]
fn a_handle_takes_a_mesh_and_a_limb_another_mix() {
    let mut user = User::new();
    user.select("arm.L");
    user.click("Rig");
    let character = user.editor().document().character();
    let mesh = character.skeleton.name(character.meshes[0].bone).to_owned();
    user.choose("Shape of the handle", &mesh);
    user.choose("Mix", "FK on top of IK");
    let arm = user.editor().document().rig().component("arm.L").unwrap();
    assert!(!arm.end_handle().shape().unwrap().triangles.is_empty());
    assert_eq!(arm.mix(), Mix::FkOnIk);

    user.click("Pick bones");
    for bone in ["UpperArm.L", "Forearm.L", "ForearmTwist.L"] {
        user.click("Add a bone");
        user.enter(bone);
    }
    user.click("Apply");
    let rig = user.editor().document().rig();
    let arm = rig.component("arm.L").unwrap();
    assert_eq!(rig.skeleton().name(arm.bones()[2]), "ForearmTwist.L");
    assert!(arm.end_handle().shape().is_some());
}

#[test]
fn a_component_gets_a_role_and_a_side_and_keeps_them() {
    let pick = |user: &mut User, bones: [&str; 2]| {
        bones.iter().for_each(|bone| click_joint(user, bone));
        user.click("Apply");
    };
    let mut user = User::new();
    user.click("Rig");
    user.press(Key::Num2);
    user.click("New component");
    user.type_into("Component name", "hair");
    pick(&mut user, ["Ponytail2", "Ponytail3"]);
    user.choose("Role of the component", "tail");
    user.choose("Side of the component", "left");

    user.click("Pick bones");
    pick(&mut user, ["Ponytail3", "Ponytail4"]);
    let rig = user.editor().document().rig();
    let hair = rig.component("hair").unwrap();
    assert_eq!(rig.skeleton().name(hair.bones()[1]), "Ponytail4");
    assert_eq!((hair.role(), hair.side()), (Role::Tail, Some(Side::Left)));
}

#[test]
fn a_rig_with_every_component_renamed_is_grouped_and_mirrored() {
    let mut document = Document::open("demo:mannequin", &ReadOptions::default()).unwrap();
    let rig = document.rig().clone();
    let new_name = |old: &str| {
        format!("part{}", rig.components().iter().position(|one| one.name() == old).unwrap())
    };
    let mut renamed = rig.description().clone();
    for (name, described) in std::mem::take(&mut renamed.components) {
        let part = rig.component(&name).unwrap().part();
        renamed.components.insert(new_name(&name), described.with_part(part));
    }
    document.set_rig(&renamed).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let shot = folder.path().join("renamed.shot");
    document.save(&shot).unwrap();

    let mut user = User::start(window(), Startup { input: Some(shot), ..Startup::default() });
    assert!(user.sees("Left fingers") && user.sees("Right fingers"));
    let [left, right] = ["arm.L", "arm.R"].map(|arm| format!("{}.wrist", new_name(arm)));
    let at_rest = user.position(&left);
    user.press(Key::M);
    user.drag_handle(&left, [-30.0, -30.0]);
    assert!(user.position(&left).distance(at_rest) > 0.01);
    assert_near(user.position(&right), user.position(&left) * Vec3::new(-1.0, 1.0, 1.0));
}

#[test]
fn a_leg_of_fewer_bones_keeps_its_ankle_and_is_dragged_by_it() {
    for bones in [&["Thigh.L", "Shin.L"][..], &["Thigh.L"]] {
        let mut user = User::new();
        user.select("leg.L");
        user.click("Rig");
        user.click("Pick bones");
        bones.iter().for_each(|bone| click_joint(&mut user, bone));
        user.click("Apply");
        let leg = user.editor().document().rig().component("leg.L").unwrap();
        assert_eq!(leg.bones().len(), bones.len());

        user.click("Channels");
        let before = user.position("leg.L.ankle");
        user.drag_handle("leg.L.ankle", [40.0, -30.0]);
        assert!(user.position("leg.L.ankle").distance(before) > 0.02);
        assert_eq!(user.keys("leg.L"), [0]);
    }
}
