//! Correcting the rig.

use eframe::egui::{Key, vec2};
use flexor::{ModelPose, Vec3};
use flexor_rig::Mix;
use flexor_rig::manipulate::Part;

use crate::driver::{User, assert_near};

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
