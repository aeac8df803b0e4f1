//! Drags of a bare handle, as a host with no shot makes them.

use std::f32::consts::FRAC_PI_2;

use flexor::glam::{Quat, Vec2, Vec3};
use flexor_rig::manipulate::{Camera, DrawList, Manipulator, Orientation, Part, Primitive, Tool};
use flexor_rig::{Allowed, Operation, PosedHandle};
use proptest::prelude::*;

use super::*;

const MIDDLE: Vec2 = Vec2::new(500.0, 350.0);

fn manipulator(tool: Tool, rotation: Quat, camera: &Camera) -> Manipulator {
    let handle = PosedHandle::new("wrist", Allowed::ALL, Vec3::ZERO, rotation);
    Manipulator::new(&handle, tool, Orientation::Local, camera).unwrap()
}

fn offset(operation: Operation) -> Vec3 {
    let Operation::MoveBy(offset) = operation else { panic!("{operation:?} is no move") };
    offset
}

fn turn(operation: Operation) -> (Vec3, f32) {
    let Operation::RotateBy { axis, degrees, .. } = operation else {
        panic!("{operation:?} is no turn")
    };
    (axis, degrees)
}

fn factors(operation: Operation) -> Vec3 {
    let Operation::ScaleBy(factors) = operation else { panic!("{operation:?} is no scale") };
    factors
}

#[test]
fn the_least_slide_along_an_arrow_is_still_along_it() {
    let camera = front_camera(Vec3::ZERO);
    let arrows = manipulator(Tool::Move, Quat::from_scaled_axis(Vec3::new(0.3, 0.5, 0.4)), &camera);
    for part in [Part::X, Part::Y, Part::Z] {
        let pull =
            ArrowPull::new(&drawn(&arrows, part), &camera, 0.8, Vec2::new(3e-4, 30.0)).unwrap();
        let moved = offset(arrows.grab(part, pull.from).follow(pull.to));
        assert!(moved != Vec3::ZERO && pull.errors(moved, &camera).0 < 1e-3, "{part:?}: {moved}");
    }
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn an_arrow_moves_along_itself_under_the_pointer(
        camera in any_camera(), rotation in rotation(), part in axis_part(),
        share in 0.0f32..1.0, slide in pixels(50.0),
    ) {
        let arrows = manipulator(Tool::Move, rotation, &camera);
        let pull = ArrowPull::new(&drawn(&arrows, part), &camera, share, slide);
        prop_assume!(pull.is_some());
        let pull = pull.unwrap();
        let (degrees, lag) = pull.errors(offset(arrows.grab(part, pull.from).follow(pull.to)), &camera);
        prop_assert!(degrees < 0.01 && lag < 0.05, "{degrees} degrees, {lag} pixels");
    }

    #[test]
    fn the_centre_cube_stays_under_the_pointer_at_its_depth(camera in any_camera(), travel in pixels(400.0)) {
        let arrows = manipulator(Tool::Move, Quat::IDENTITY, &camera);
        let from = camera.project(Vec3::ZERO).unwrap();
        prop_assert_eq!(arrows.pick(from), Some(Part::View));
        let moved = offset(arrows.grab(Part::View, from).follow(from + travel));
        prop_assert!(camera.project(moved).unwrap().distance(from + travel) < 0.05);
        prop_assert!(moved.dot(camera.forward()).abs() < 1e-5);
    }

    #[test]
    fn a_ring_follows_the_pointer_for_whole_turns(
        camera in any_camera(), rotation in rotation(), degrees in -800.0f32..800.0,
        part in prop::sample::select(&Part::ALL[..]), place in any::<prop::sample::Index>(),
    ) {
        let rings = manipulator(Tool::Rotate, rotation, &camera);
        let ring = drawn(&rings, part);
        let normal = ring[0].cross(ring[8]).normalize();
        prop_assume!(normal.dot(camera.sight(Vec3::ZERO)).abs() > 0.21);
        let grabbed = *place.get(&ring);
        let pointer = |degrees: f32| {
            camera.project(Quat::from_axis_angle(normal, degrees.to_radians()) * grabbed).unwrap()
        };
        let mut drag = rings.grab(part, pointer(0.0));
        (1..=20u8).for_each(|step| drop(drag.follow(pointer(degrees * f32::from(step) / 20.0))));
        let (axis, turned) = turn(drag.operation());
        prop_assert!(degrees_between_lines(axis, normal) < 0.01);
        prop_assert!((turned * axis.dot(normal) - degrees).abs() < 0.05, "{turned}");
    }

    #[test]
    fn a_scale_cube_stays_under_the_pointer(
        camera in any_camera(), rotation in rotation(), part in axis_part(), wanted in 0.2f32..3.0,
    ) {
        let cubes = manipulator(Tool::Scale, rotation, &camera);
        let line = drawn(&cubes, part);
        prop_assume!(line.len() == 2 && camera.depth(line[1] * wanted) > 0.2 * camera.distance);
        let [from, to] = [1.0, wanted].map(|factor| camera.project(line[1] * factor).unwrap());
        let along = (rotation.inverse() * line[1]).normalize();
        let scaled = factors(cubes.grab(part, from).follow(to));
        prop_assert!(scaled.abs_diff_eq(Vec3::ONE + along * (wanted - 1.0), 2e-3), "{scaled}");
    }

    #[test]
    fn no_pointer_gives_a_wild_result(
        camera in any_camera(), rotation in rotation(), from in pixels(3000.0), to in pixels(30000.0),
        tool in prop::sample::select(&[Tool::Move, Tool::Rotate, Tool::Scale][..]),
        part in prop::sample::select(&Part::ALL[..]),
    ) {
        let mut drag = manipulator(tool, rotation, &camera).grab(part, from);
        let operation = drag.follow(to);
        prop_assert_eq!(&drag.follow(Vec2::NAN), &operation);
        let is_sane = match tool {
            Tool::Move => offset(operation).is_finite(),
            Tool::Rotate => turn(operation).1.is_finite(),
            _ => factors(operation).min_element() >= 0.01,
        };
        prop_assert!(is_sane);
    }
}

#[test]
fn an_axis_seen_end_on_is_picked_and_pushed_by_its_collar() {
    for tilt in [0.0, 1e-4, 0.15] {
        let arrows =
            manipulator(Tool::Move, Quat::from_rotation_x(tilt), &front_camera(Vec3::ZERO));
        let from = arrows.grip(Part::Z).unwrap();
        let moved = offset(arrows.grab(Part::Z, from).follow(from - Vec2::Y * 40.0));
        assert!(moved.abs_diff_eq(Quat::from_rotation_x(tilt) * Vec3::Z * -0.1, 1e-5), "{moved}");
    }
}

#[test]
fn a_ring_seen_edge_on_rolls_like_a_wheel() {
    let rings = manipulator(Tool::Rotate, Quat::IDENTITY, &front_camera(Vec3::ZERO));
    let radius = drawn(&rings, Part::Y)[0].length() * 400.0;
    let from = MIDDLE + Vec2::X * 30.0;
    assert_eq!(rings.pick(from), Some(Part::Y));
    let (axis, degrees) =
        turn(rings.grab(Part::Y, from).follow(from + Vec2::new(4.0 * radius, 25.0)));
    assert!(axis == Vec3::Y && (degrees - 4f32.to_degrees()).abs() < 0.01, "{degrees}");
}

#[test]
fn a_turn_shows_its_angle() {
    let rings = manipulator(Tool::Rotate, Quat::IDENTITY, &front_camera(Vec3::ZERO));
    let mut drag = rings.grab(Part::Z, MIDDLE + Vec2::X * 70.0);
    for quarter in 1..=3u8 {
        drag.follow(MIDDLE + Vec2::from_angle(-FRAC_PI_2 * f32::from(quarter)) * 70.0);
    }
    let mut list = DrawList::default();
    drag.draw(&mut list);
    let says =
        |shown: &Primitive| matches!(shown, Primitive::Label { text, .. } if text == "270.0°");
    assert!(list.primitives().iter().any(says));
}

#[test]
fn each_orientation_has_its_own_axes_but_scale_is_always_local() {
    let [local, rest, parent] = [0.3, 0.6, 0.9].map(Quat::from_rotation_z);
    let mut handle = PosedHandle::new("wrist", Allowed::ALL, Vec3::ZERO, local);
    handle.rest_rotation = rest;
    handle.parent_rotation = parent;
    let modes = [Orientation::Local, Orientation::Rest, Orientation::Parent, Orientation::World];
    for (mode, axes) in modes.into_iter().zip([local, rest, parent, Quat::IDENTITY]) {
        for (tool, axes) in [(Tool::Move, axes), (Tool::Scale, local)] {
            let shown = Manipulator::new(&handle, tool, mode, &Camera::default()).unwrap();
            assert!(drawn(&shown, Part::X)[1].normalize().abs_diff_eq(axes * Vec3::X, 1e-5));
        }
    }
}

#[test]
fn size_follows_the_shape_but_stays_usable_at_any_zoom() {
    let radius = |zoom: f32, shape: f32| {
        let mut camera = front_camera(Vec3::ZERO);
        camera.zoom(zoom);
        let rings = manipulator(Tool::Rotate, Quat::IDENTITY, &camera).around(shape);
        camera.project(drawn(&rings, Part::Z)[0]).unwrap().distance(MIDDLE)
    };
    assert!((radius(1.0, 0.18) / radius(1.0, 0.12) - 1.5).abs() < 1e-3);
    for zoom in [1e-4, 0.1, 1.0, 10.0, 1e4] {
        assert!((60.0..150.0).contains(&radius(zoom, 0.15)));
    }
}
