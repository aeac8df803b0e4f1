//! What a host with its own scene and curves asks of a rig.

use flexor::glam::{Mat4, Vec2, Vec4};
use flexor::{ModelPose, Quat, Vec3};
use flexor_rig::manipulate::{Camera, Controls, Part, Pick};
use flexor_rig::{
    Channels, Character, Edit, Operation, Rig, Shot, Unit, find_rig, find_rig_with_up,
};

fn rig_of(character: &Character) -> Rig {
    Rig::new(character, &find_rig(character).description).unwrap()
}

fn place(channels: &Channels, rig: &Rig, handle: &str) -> Vec3 {
    channels.evaluate(&rig.skeleton().rest_pose()).unwrap().handle(handle).unwrap().position
}

#[test]
fn a_foot_stays_planted_under_hips_that_the_host_moves() {
    let rig = rig_of(&flexor_io::mannequin());
    let base = rig.skeleton().rest_pose();
    let drop = Vec3::new(0.05, -0.2, 0.0);
    let mut moved = base.clone();
    moved[rig.skeleton().find("Hips").unwrap()].translation += drop;
    let mut channels = Channels::new(&rig);
    let posed = channels.evaluate_moved(&base, &moved).unwrap();
    for (handle, shift) in [("leg.L.ankle", Vec3::ZERO), ("arm.L.wrist", drop)] {
        let expected = place(&channels, &rig, handle) + shift;
        assert!(posed.handle(handle).unwrap().position.distance(expected) < 1e-5, "{handle}");
    }

    let target = Vec3::new(0.2, 0.3, 0.2);
    let edit = Edit::new(0, "leg.L.ankle", Operation::MoveTo(target));
    assert_eq!(channels.apply_moved(&base, &moved, &edit).unwrap(), []);
    let posed = channels.evaluate_moved(&base, &moved).unwrap();
    assert!(posed.model().position(rig.skeleton().find("Foot.L").unwrap()).distance(target) < 1e-5);
    assert!(channels.evaluate_moved(&base, &flexor::Pose::default()).is_err());
}

#[test]
fn a_components_channels_give_their_values_and_units() {
    let rig = rig_of(&flexor_io::mannequin());
    let mut channels = Channels::new(&rig);
    let leg = rig.component("leg.L").unwrap();
    let at = |name: &str| leg.channels().iter().position(|one| one.name() == name).unwrap();
    channels.set("leg.L", "roll", 20.0).unwrap();
    assert_eq!(channels.values("leg.L").unwrap().nth(at("roll")), Some(20.0));

    let facts = |name| {
        let channel = &leg.channels()[at(name)];
        (channel.unit(), channel.is_pose(), channel.is_fk())
    };
    assert_eq!(facts("path"), (Unit::Factor, false, false));
    assert_eq!(facts("roll"), (Unit::Degrees, true, false));
    assert_eq!(facts("pole.x"), (Unit::Length, true, false));
    assert_eq!(facts("knee.rotate.z"), (Unit::Degrees, true, true));
}

#[test]
fn a_measured_description_needs_no_skin() {
    let character = flexor_io::mannequin();
    let skinned = rig_of(&character);
    let bare = Character::new(character.skeleton.clone());
    let ankle = |rig: &Rig, roll, bank| {
        let mut channels = Channels::new(rig);
        channels.set("leg.R", "roll", roll).unwrap();
        channels.set("leg.R", "bank", bank).unwrap();
        channels.set("hips", "move.y", -0.1).unwrap();
        place(&channels, rig, "leg.R.ankle")
    };
    let measured = Rig::new(&bare, &skinned.measured_description()).unwrap();
    let guessed = Rig::new(&bare, skinned.description()).unwrap();
    for (roll, bank) in [(-25.0, 20.0), (70.0, -20.0)] {
        let expected = ankle(&skinned, roll, bank);
        assert!(ankle(&measured, roll, bank).distance(expected) < 1e-6);
        assert!(ankle(&guessed, roll, bank).distance(expected) > 1e-3);
    }
}

#[test]
fn the_same_rig_is_found_with_z_up() {
    let turn = Quat::from_rotation_x(std::f32::consts::FRAC_PI_2);
    for mut character in [flexor_io::mannequin(), flexor_io::dog()] {
        let upright = find_rig(&character).description;
        let mut rest = character.skeleton.rest_pose();
        let skeleton = character.skeleton.clone();
        for root in skeleton.bones().filter(|&bone| skeleton.parent(bone).is_none()) {
            rest[root].translation = turn * rest[root].translation;
            rest[root].rotation = turn * rest[root].rotation;
        }
        character.skeleton = skeleton.with_rest(&rest).unwrap();
        let found = find_rig_with_up(&character, Vec3::Z).description;
        assert_eq!((found.up, found.forward), (Some([0.0, 0.0, 1.0]), Some([0.0, -1.0, 0.0])));
        for (name, fields) in &upright.components {
            assert_eq!(found.components[name].bones, fields.bones);
        }
        let tip =
            |rig: &flexor_rig::RigDescription| Vec3::from(rig.components["neck"].tip.unwrap());
        assert!(tip(&found).distance(turn * tip(&upright)) < 1e-5);
    }
}

#[test]
fn a_camera_from_matrices_projects_as_they_do() {
    let viewport = Vec2::new(800.0, 400.0);
    let rotation = Quat::from_rotation_y(0.4) * Quat::from_rotation_x(-0.2);
    let eye = rotation * Vec3::Z * 5.0;
    let x = Vec4::X * 1.2;
    let y = Vec4::Y * 2.4;
    let off_centre = Vec4::new(0.3, -1.4, -1.002, -1.0);
    let perspective = Mat4::from_cols(x, y, off_centre, Vec4::Z * -0.2);
    let orthographic = Mat4::from_cols(x, y, Vec4::Z * -0.01, Vec4::new(0.3, -0.2, -1.0, 1.0));
    let view = |scale| Mat4::from_scale_rotation_translation(scale, rotation, eye).inverse();
    for projection in [perspective, orthographic] {
        for view in [view(Vec3::ONE), view(Vec3::splat(3.0))] {
            let camera = Camera::from_matrices(view, projection, viewport).unwrap();
            let point = Vec3::new(0.3, -0.2, 0.4);
            let pixel = |matrix: Mat4| {
                let clip = matrix.project_point3(point);
                (Vec2::new(clip.x, -clip.y) + 1.0) / 2.0 * viewport
            };
            let expected = pixel(projection * view);
            assert!(camera.project(point).unwrap().distance(expected) < 0.01);
            assert!(pixel(camera.view_projection(100.0)).distance(expected) < 0.01);
            let ray = camera.ray(expected);
            assert!((point - ray.origin).cross(ray.direction).length() < 1e-4);
        }
        for scale in [Vec3::new(1.0, 2.0, 1.0), Vec3::new(-1.0, 1.0, 1.0), Vec3::ZERO] {
            assert_eq!(Camera::from_matrices(view(scale), projection, viewport), None);
        }
    }
}

#[test]
fn controls_give_a_host_the_edit_that_they_give_a_shot() {
    let rig = rig_of(&flexor_io::mannequin());
    let shot = Shot::new(rig.clone());
    let mut camera = Camera::default();
    camera.target = ModelPose::rest(rig.skeleton()).position(rig.skeleton().find("Hips").unwrap());
    let posed = shot.evaluate(0.0);
    let mut controls = Controls::new(&rig);
    controls.select(Some("arm.L"));
    let grip = controls.manipulator(&posed, &camera).unwrap().grip(Part::X).unwrap();
    let pointer = grip + Vec2::new(-20.0, 10.0);
    controls.press(&shot, 0, &camera, grip);
    let expected = controls.drag(pointer).unwrap().unwrap().edit.clone();

    assert_eq!(controls.grab(&posed, &camera, grip), Some(Pick::Part(Part::X)));
    assert_eq!(controls.follow(grip + Vec2::X), None);
    assert_eq!(controls.follow(pointer), Some(expected));
    assert!(controls.follow(grip).is_some());
    controls.cancel();
    assert_eq!(controls.follow(pointer), None);
}
