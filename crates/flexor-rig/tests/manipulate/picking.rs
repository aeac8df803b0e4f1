use flexor::glam::{Quat, Vec2, Vec3};
use flexor_rig::manipulate::{Controls, Manipulator, Orientation, Part, Pick, Tool};

use super::{VIEWPORT, front_camera, shot_of};

fn handle(name: &str) -> Option<Pick> {
    Some(Pick::Handle(name.to_owned()))
}

#[test]
fn a_handle_shows_only_what_it_allows() {
    let shot = shot_of(&flexor_io::mannequin());
    let posed = shot.evaluate(0.0);
    let camera = front_camera(Vec3::Y);
    let mut controls = Controls::new(shot.rig());
    let cases =
        [("arm.L.shoulder", Tool::Move, Tool::Rotate), ("arm.L.pole", Tool::Rotate, Tool::Move)];
    for (name, refused, shown) in cases {
        let handle = posed.handle(name).unwrap();
        assert_eq!(Manipulator::new(&handle, refused, Orientation::Local, &camera), None);
        controls.select(Some(name));
        controls.tool = refused;
        assert_eq!(controls.manipulator(&posed, &camera).unwrap().tool(), shown);
    }
}

#[test]
fn the_nearer_of_two_handles_is_picked() {
    let shot = shot_of(&flexor_io::mannequin());
    let posed = shot.evaluate(0.0);
    let controls = Controls::new(shot.rig());
    let mut camera = front_camera(posed.handle("leg.L.knee").unwrap().position);
    for (side, name) in [(Vec3::X, "leg.L.knee"), (Vec3::NEG_X, "leg.R.knee")] {
        camera.look_from(side);
        assert_eq!(controls.pick(&posed, &camera, VIEWPORT / 2.0), handle(name));
    }
    assert_eq!(controls.pick(&posed, &camera, Vec2::ZERO), None);
    assert_eq!(controls.pick(&posed, &camera, Vec2::NAN), None);
}

#[test]
fn the_manipulator_goes_before_a_nearer_handle() {
    let shot = shot_of(&flexor_io::mannequin());
    let posed = shot.evaluate(0.0);
    let mut controls = Controls::new(shot.rig());
    let mut camera = front_camera(posed.handle("arm.R.wrist").unwrap().position);
    camera.look_from(Vec3::X);
    assert_eq!(controls.pick(&posed, &camera, VIEWPORT / 2.0), handle("arm.L.wrist"));
    controls.select(Some("ARM.r.Wrist"));
    assert_eq!(controls.pick(&posed, &camera, VIEWPORT / 2.0), Some(Pick::Part(Part::View)));
}

#[test]
fn every_handle_of_the_mannequin_and_the_dog_can_be_picked() {
    for character in [flexor_io::mannequin(), flexor_io::dog()] {
        let shot = shot_of(&character);
        let posed = shot.evaluate(0.0);
        let controls = Controls::new(shot.rig());
        for wanted in posed.handles() {
            let mut camera = front_camera(wanted.position);
            let mut picked_from = |view: u8| {
                camera.rotation =
                    Quat::from_rotation_y(f32::from(view) * 1.6) * Quat::from_rotation_x(-0.3);
                camera.frame(controls.bounds(&posed, Some(&wanted.name)), 0.47);
                let mut row = (-30i8..30).map(|step| VIEWPORT / 2.0 + Vec2::X * f32::from(step));
                row.any(|pointer| controls.pick(&posed, &camera, pointer) == handle(&wanted.name))
            };
            assert!((0..4).any(&mut picked_from), "{} cannot be picked", wanted.name);
        }
    }
}

#[test]
fn fingers_are_hidden_from_afar() {
    let shot = shot_of(&flexor_io::mannequin());
    let posed = shot.evaluate(0.0);
    let controls = Controls::new(shot.rig());
    let mut camera = front_camera(posed.handle("thumb.L.tip").unwrap().position);
    camera.zoom(4.0);
    assert_eq!(controls.pick(&posed, &camera, VIEWPORT / 2.0), handle("thumb.L.tip"));
    camera.zoom(1.0 / 16.0);
    assert_eq!(controls.pick(&posed, &camera, VIEWPORT / 2.0), handle("arm.L.wrist"));
}
