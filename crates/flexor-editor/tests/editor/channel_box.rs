//! Typed values, spaces and pins.

use eframe::egui::{Key, PointerButton, vec2};
use flexor_rig::Space;
use flexor_rig::manipulate::Part;

use crate::driver::{User, WRIST, assert_near};

#[test]
fn path_turns_an_arc_into_a_line() {
    let mut user = User::new();
    let start = user.position(WRIST);
    user.wave();
    let end = user.position(WRIST);
    let off_line = |user: &mut User| {
        user.scrub(10);
        (user.position(WRIST) - start).reject_from(end - start).length()
    };
    assert!(off_line(&mut user) > 0.01);
    user.scrub(0);
    user.type_into("path", "1");
    assert!(off_line(&mut user) < 1e-4);
}

#[test]
fn every_channel_has_a_field_and_typed_values_arrive() {
    let mut user = User::new();
    for name in ["leg.L", "spine", "head", "hips", "arm.L"] {
        user.select(name);
        for channel in user.editor().document().rig().component(name).unwrap().channels() {
            assert!(user.sees(channel.label()), "{name} has no field for {}", channel.label());
        }
    }
    user.type_into("elbow.bend", "40");
    assert!((user.channel("arm.L", "elbow.rotate.z") - 40.0).abs() < 1e-2);
    let wanted = user.position(WRIST).with_x(0.3);
    user.type_into("position.x", "0.3");
    assert_near(user.position(WRIST), wanted);
}

#[test]
fn text_that_is_no_number_changes_nothing_and_runs_no_shortcut() {
    let mut user = User::new();
    user.select("arm.L");
    for text in ["nan", "inf", "six"] {
        user.click("goal.x");
        user.press(Key::S);
        user.enter(text);
    }
    user.click("position.x");
    user.press(Key::Enter);
    assert!(!user.editor().document().can_undo());
}

#[test]
fn a_dragged_field_is_one_undo_step_or_none() {
    let mut user = User::new();
    user.select("leg.L");
    let (field, ankle) = (user.widget("roll"), user.position("leg.L.ankle"));
    user.hold(field, vec2(60.0, 0.0));
    assert_ne!(user.editor().posed().pose(), user.editor().document().shot().evaluate(0.0).pose());
    user.press(Key::Escape);
    user.button(field, PointerButton::Primary, false);
    user.wait();
    assert_eq!(user.position("leg.L.ankle"), ankle);
    assert!(!user.editor().document().can_undo());

    user.drag(field, vec2(60.0, 0.0));
    assert!(user.channel("leg.L", "roll") > 10.0);
    user.undo();
    assert!(!user.editor().document().can_undo());
}

#[test]
fn a_pin_or_the_world_space_holds_a_hand_as_the_hips_move() {
    for hold in ["Pin", "Follow world"] {
        let mut user = User::new();
        user.drag_handle(WRIST, [-50.0, 0.0]);
        let held = user.position(WRIST);
        user.click(hold);
        user.scrub(6);
        user.select("hips");
        user.type_into("move.y", "-0.05");
        assert_near(user.position(WRIST), held);
    }
}

#[test]
fn a_hand_follows_any_bone_and_a_pin_comes_off() {
    let mut user = User::new();
    user.select("arm.L");
    user.choose("Follow a bone", "Spine1");
    let space = user.editor().document().shot().channels(0.0).space("arm.L");
    assert_eq!(space, Some(Space::Bone("Spine1".to_owned())));
    user.type_into("Pin until frame", "9");
    user.click("Pin");
    assert_eq!(user.editor().document().shot().pin_marks("arm.L")[0].frames, 0..=9);
    user.click("Unpin");
    assert!(user.editor().document().shot().pin_marks("arm.L").is_empty());
}

#[test]
fn a_value_typed_without_enter_stays_with_its_frame_and_component() {
    let mut user = User::new();
    let type_only = |user: &mut User, field: &str| {
        user.click(field);
        user.harness.event(eframe::egui::Event::Text("0.5".to_owned()));
        user.wait();
    };
    user.select("arm.L");
    type_only(&mut user, "softness");
    user.scrub(20);
    assert_eq!((user.keys("arm.L"), user.channel("arm.L", "softness")), (vec![0], 0.5));

    type_only(&mut user, "stretch");
    user.click_at(user.place("arm.R.wrist"));
    assert_eq!(user.editor().selected(), Some("arm.R.wrist"));
    assert_eq!((user.keyed(), user.channel("arm.L", "stretch")), (vec!["arm.L"], 0.5));
}

#[test]
fn the_hips_have_one_y_for_their_arrow_their_move_and_their_turn() {
    let mut user = User::new();
    user.select("hips");
    let center = user.place("hips");
    let arrow = user.editor().place_of_part(Part::Y).unwrap() - center;
    assert!(arrow.y < -10.0 * arrow.x.abs(), "the green arrow runs along {arrow}");
    for row in ["move", "turn", "size"] {
        let [x, y, z] = ["x", "y", "z"].map(|axis| user.widget(&format!("{row}.{axis}")).x);
        assert!(x < y && y < z, "{row}");
    }
    let rotation = |user: &User| user.editor().posed().handle("hips").unwrap().rotation;
    let before = rotation(&user);
    user.type_into("turn.y", "30");
    let turn = (rotation(&user) * before.inverse()).to_scaled_axis();
    assert_near(turn, flexor::Vec3::Y * 30_f32.to_radians());

    user.press(Key::R);
    let cube = user.editor().place_of_part(Part::Y).unwrap();
    user.drag(cube, vec2(0.0, -20.0));
    let hips = user.editor().document().rig().component("hips").unwrap();
    for channel in hips.channels().iter().filter(|channel| channel.label().starts_with("size")) {
        let has_grown = user.channel("hips", channel.name()) > 1.01;
        assert_eq!(has_grown, channel.label() == "size.y", "{}", channel.label());
    }
}
