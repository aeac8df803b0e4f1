use flexor::{ModelPose, Quat, Skeleton, Transform, Vec3};
use flexor_rig::Character;
use flexor_rig::manipulate::Projection;
use flexor_view::{Film, Look, Stage};

use crate::{extent, pixels_led_by, square};

fn small() -> Look {
    Look { size: [100, 75], ..Look::default() }
}

/// Nine poses of a one-node character that travels along its own X.
fn slide(skeleton: &Skeleton) -> Vec<ModelPose> {
    let rest = skeleton.rest()[0];
    let step = rest.to_matrix().transform_vector3(Vec3::X);
    let at =
        |frame: u8| Transform { translation: rest.translation + step * f32::from(frame), ..rest };
    (0..9).map(|frame| ModelPose::new(skeleton, &[at(frame)][..])).collect()
}

#[test]
fn the_whole_motion_fills_the_picture() {
    let character = square();
    let stage = Stage::new(&character);
    for projection in [Projection::Perspective, Projection::Orthographic] {
        let film =
            Film::new(&stage, slide(&character.skeleton), 30.0, Look { projection, ..small() });
        let ends = [0, 8].map(|frame| pixels_led_by(0, &film.still(frame).unwrap())).concat();
        let [[left, right], [top, bottom]] = extent(&ends);
        assert!(left.abs_diff(8) <= 1 && right.abs_diff(91) <= 1, "{left} to {right}");
        assert!(top >= 5 && bottom <= 69);
    }
}

#[test]
fn a_following_camera_holds_the_figure_still() {
    let mut character = square();
    let rest = [Transform::IDENTITY, Transform::IDENTITY, Transform::at([0.0, -1.0, 0.0])];
    character.skeleton = Skeleton::new(&[None, Some(0), Some(1)], &rest).unwrap();
    let stage = Stage::new(&character);
    let film =
        Film::new(&stage, slide(&character.skeleton), 30.0, Look { follow: true, ..small() });
    let [first, last] = [0, 8].map(|frame| extent(&pixels_led_by(0, &film.still(frame).unwrap())));
    assert_eq!(first, last);
    assert!(first[1][1] - first[1][0] > 55);
}

#[test]
fn units_facing_and_place_do_not_change_the_figure() {
    let draw = |place: Transform| {
        let mut character = square();
        character.skeleton = character.skeleton.with_rest(&[place]).unwrap();
        let stage =
            Stage::new(&character).facing(place.rotation * Vec3::Z, place.rotation * Vec3::Y);
        let picture =
            Film::new(&stage, slide(&character.skeleton), 30.0, small()).still(3).unwrap();
        extent(&pixels_led_by(0, &picture))
    };
    let plain = draw(Transform::IDENTITY);
    for unit in [0.001, 1.0, 1000.0] {
        for turn in [Quat::from_rotation_y(2.0), Quat::from_rotation_x(std::f32::consts::FRAC_PI_2)]
        {
            let place = Transform::at(Vec3::new(40.0, 7.0, -25.0) * unit);
            assert_eq!(draw(place.with_rotation(turn).with_scale([unit; 3])), plain);
        }
    }
}

#[test]
fn a_character_with_no_mesh_shows_its_bones_but_not_its_carrier() {
    let far = Vec3::new(50.0, 1.0, 0.0);
    let rest = [Vec3::ZERO, far, Vec3::NEG_Y * 0.5, Vec3::NEG_Y * 0.5].map(Transform::at);
    let skeleton = Skeleton::new(&[None, Some(0), Some(1), Some(2)], &rest).unwrap();
    let stage = Stage::new(&Character::new(skeleton.clone()));
    assert_eq!(stage.size(), 1.0);
    let look = Look { size: [100, 300], ..Look::default() };
    let picture = Film::new(&stage, vec![ModelPose::rest(&skeleton)], 30.0, look).still(0).unwrap();
    let [_, [top, bottom]] = extent(&pixels_led_by(0, &picture));
    assert!(top < 26 && bottom > 274, "the joints span rows {top} to {bottom}");
}

#[test]
fn a_single_node_still_gives_a_picture() {
    let skeleton = Skeleton::new(&[None], &[Transform::IDENTITY]).unwrap();
    let stage = Stage::new(&Character::new(skeleton.clone()));
    let film = Film::new(&stage, vec![ModelPose::rest(&skeleton)], 30.0, small());
    assert_eq!(film.still(0).unwrap().width(), 100);
}
