use flexor::glam::{Quat, Vec3};
use flexor_rig::manipulate::{Controls, Pick};
use flexor_rig::{Allowed, ControlShape, Edit, Operation, PosedHandle, Rig, Shot, find_rig};

use super::{front_camera, shot_of};

#[test]
fn a_mesh_is_stored_in_the_handles_space() {
    let quarter_turn = Quat::from_rotation_z(std::f32::consts::FRAC_PI_2);
    let handle = PosedHandle::new("wrist", Allowed::ALL, Vec3::X * 5.0, quarter_turn);
    let [a, b, c, d] =
        [[5.0, 0.0, 0.0], [5.0, 2.0, 0.0], [4.0, 0.0, 0.0], [5.0, 0.0, 3.0]].map(Vec3::from);
    let points = [a, b, c, a, b, d, Vec3::NAN, Vec3::splat(99.0)];
    let triangles = [[0, 1, 2], [3, 4, 5], [0, 1, 6], [0, 1, 8], [0, 3, 7]];
    let shape = ControlShape::from_mesh(&points, &triangles, &handle);
    assert_eq!((shape.points.len(), &shape.triangles[..]), (4, &[[0, 1, 2], [0, 1, 3]][..]));
    let [low, high] = shape.bounds().unwrap();
    assert!(low.abs_diff_eq(Vec3::ZERO, 1e-5) && high.abs_diff_eq(Vec3::new(2.0, 1.0, 3.0), 1e-5));
    assert_eq!(ControlShape::default().bounds(), None);
}

#[test]
fn a_stored_shape_is_picked_where_its_handle_takes_it() {
    let character = flexor_io::mannequin();
    let wrist = shot_of(&character).evaluate(0.0).handle("arm.L.wrist").unwrap();
    let flag =
        [Vec3::X * 0.3, Vec3::X * 0.5, Vec3::new(0.3, 0.2, 0.0)].map(|at| wrist.position + at);
    let mut description = find_rig(&character).description;
    let shapes = &mut description.components.get_mut("arm.L").unwrap().shapes;
    shapes.insert("wrist".into(), ControlShape::from_mesh(&flag, &[[0, 1, 2]], &wrist));
    let mut shot = Shot::new(Rig::new(&character, &description).unwrap());
    let controls = Controls::new(shot.rig());
    let camera = front_camera(wrist.position);
    let picks = |shot: &Shot, offset: Vec3| {
        let pointer = camera.project(wrist.position + offset).unwrap();
        controls.pick(&shot.evaluate(0.0), &camera, pointer)
            == Some(Pick::Handle(wrist.name.clone()))
    };
    assert!(picks(&shot, Vec3::new(0.35, 0.05, 0.0)) && !picks(&shot, Vec3::new(0.45, 0.15, 0.0)));
    shot.apply(&Edit::new(0, &wrist.name, Operation::rotate_by(Vec3::Z, 90.0))).unwrap();
    assert!(picks(&shot, Vec3::new(-0.05, 0.35, 0.0)) && !picks(&shot, Vec3::new(0.35, 0.05, 0.0)));
}

#[test]
fn default_shapes_are_sized_from_the_rig_in_any_unit() {
    let sizes = |unit: f32| {
        let mut character = flexor_io::dog();
        let mut rest = character.skeleton.rest().to_vec();
        rest[character.skeleton.order()[0].index()].scale *= unit;
        character.skeleton = character.skeleton.with_rest(&rest).unwrap();
        let rig = shot_of(&character).rig().clone();
        let mut sizes = Vec::new();
        for component in rig.components() {
            let shapes =
                component.handles().iter().map(|own| ControlShape::of(&rig, component, own));
            sizes.extend(
                shapes.map(|shape| shape.bounds().unwrap()).map(|[low, high]| low.distance(high)),
            );
        }
        sizes
    };
    for (metres, centimetres) in sizes(1.0).into_iter().zip(sizes(100.0)) {
        assert!((0.005..1.5).contains(&metres) && (centimetres / metres - 100.0).abs() < 0.1);
    }
}
