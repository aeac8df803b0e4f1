use flexor::glam::{Vec2, Vec3};
use flexor_rig::manipulate::{Camera, Color, DrawList, Primitive};
use proptest::prelude::*;

use super::{VIEWPORT, any_camera, pixels, seeded, vector};

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn rays_pixels_and_the_matrix_agree(camera in any_camera(), point in vector(0.5)) {
        let pixel = camera.project(point).unwrap();
        let ray = camera.ray(pixel);
        prop_assert!((point - ray.origin).cross(ray.direction).length() < 1e-4);
        prop_assert!(camera.pixel_of(ray).unwrap().distance(pixel) < 0.02);
        let clip = camera.view_projection(10.0).project_point3(point);
        let by_matrix = (Vec2::new(clip.x, -clip.y) + 1.0) / 2.0 * VIEWPORT;
        prop_assert!(by_matrix.distance(pixel) < 0.05 && (0.0..1.0).contains(&clip.z));
        let farther = camera.view_projection(10.0).project_point3(point + camera.forward());
        prop_assert!(farther.z > clip.z);
    }

    #[test]
    fn framed_points_fit_and_touch_the_margin(
        mut camera in any_camera(),
        points in prop::collection::vec(vector(30.0), 12..30),
    ) {
        camera.frame(points.iter().copied(), 0.1);
        let from_middle = |&point| (camera.project(point).unwrap() / VIEWPORT - 0.5).abs().max_element();
        let widest = points.iter().map(from_middle).fold(0.0, f32::max);
        prop_assert!(widest < 0.401 && widest > 0.3, "{widest}");
    }

    #[test]
    fn panning_carries_the_target_with_the_pointer(mut camera in any_camera(), travel in pixels(300.0)) {
        let target = camera.target;
        camera.pan(travel);
        prop_assert!(camera.project(target).unwrap().distance(VIEWPORT / 2.0 + travel) < 0.02);
    }

    #[test]
    fn orbiting_stays_upright_and_stops_at_the_poles(moves in prop::collection::vec(pixels(400.0), 1..20)) {
        let mut camera = Camera::default();
        moves.into_iter().for_each(|travel| camera.orbit(travel));
        prop_assert!((camera.rotation * Vec3::X).y.abs() < 1e-4 && (camera.rotation * Vec3::Y).y > -1e-4);
    }
}

#[test]
fn the_near_side_follows_an_orbiting_pointer() {
    let mut camera = Camera::default();
    camera.orbit(Vec2::new(30.0, 20.0));
    assert!((camera.project(Vec3::Z).unwrap() - camera.viewport / 2.0).min_element() > 10.0);
}

#[test]
fn nonsense_leaves_a_camera_alone() {
    let mut camera = Camera::default();
    camera.orbit(Vec2::NAN);
    camera.pan(Vec2::INFINITY);
    [0.0, -1.0, f32::NAN].into_iter().for_each(|factor| camera.zoom(factor));
    camera.frame([Vec3::NAN], 0.1);
    camera.frame([Vec3::ZERO], 0.1);
    assert_eq!(camera, Camera::default());
}

#[test]
fn a_line_that_passes_the_eye_is_cut_there() {
    let camera = Camera::default();
    let mut list = DrawList::default();
    list.line([Vec3::X, Vec3::new(1.0, 0.0, 9.0), Vec3::NEG_X * 3.0], 1.0, Color::rgb(0, 0, 0));
    list.dot(Vec3::Z * 9.0, 1.0, Color::rgb(0, 0, 0));
    let [Primitive::Line { points: away, .. }, Primitive::Line { points: back, .. }] =
        &list.project(&camera)[..]
    else {
        panic!("two lines were expected");
    };
    assert!(away[1].x > camera.viewport.x && back[0].x < 0.0);
}
