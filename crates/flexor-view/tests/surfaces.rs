use std::io::Cursor;

use flexor::glam::Vec2;
use flexor::{ModelPose, Quat, Vec3};
use flexor_rig::manipulate::{Camera, Color};
use flexor_rig::{Character, Image};
use flexor_view::{Picture, Scene, Stage, Texture, Theme};
use image::{DynamicImage, ImageEncoder, ImageFormat, RgbaImage};

use crate::{extent, pixels_led_by, square};

fn scene(character: &Character) -> Scene {
    let (stage, rest) = (Stage::new(character), ModelPose::rest(&character.skeleton));
    Scene::new(stage.ground(&stage.points(&rest)), stage.figure(&rest))
}

/// Ten pixels to the unit, with the origin in the middle.
fn flat_camera(rotation: Quat) -> Camera {
    Camera::orthographic(Vec3::ZERO, rotation, 4.0, Vec2::splat(40.0))
}

fn draw(character: &Character, camera: &Camera) -> Picture {
    Picture::of(&scene(character), camera, &Theme::DARK).unwrap()
}

/// The square, with its left half red and its right half this colour.
fn two_tone(right: [u8; 4]) -> Character {
    let texels: Vec<u8> = [[[255, 0, 0, 255]; 32], [right; 32]].as_flattened().concat();
    let mut png = Vec::new();
    let encoder = image::codecs::png::PngEncoder::new(&mut png);
    encoder.write_image(&texels, 64, 1, image::ExtendedColorType::Rgba8).unwrap();
    let mut character = square();
    character.images.push(Image::new(png));
    (character.materials[0].image, character.materials[0].color) = (Some(0), [1.0; 4]);
    character
}

#[test]
fn a_square_covers_its_pixels_evenly_from_either_side() {
    for turn in [0.0, std::f32::consts::PI] {
        let picture = draw(&square(), &flat_camera(Quat::from_rotation_y(turn)));
        let red = pixels_led_by(0, &picture);
        assert_eq!((extent(&red), red.len()), ([[10, 29], [10, 29]], 400));
        let color = |[x, y]: [usize; 2]| picture.pixels()[y * 40 + x];
        assert!(red.iter().all(|&pixel| color(pixel) == color(red[0])), "a seam shows");
        assert!(color(red[0])[0] > 180, "the side that is seen is not lit");
    }
}

#[test]
fn an_edge_through_a_pixel_is_blended() {
    let mut camera = flat_camera(Quat::IDENTITY);
    camera.target.x = -0.1 / 3.0;
    let picture = draw(&square(), &camera);
    let [outside, edge, inside] = [9, 10, 11].map(|x| f32::from(picture.pixels()[20 * 40 + x][0]));
    assert!(((edge - outside) / (inside - outside) - 2.0 / 3.0).abs() < 0.02);
}

#[test]
fn the_nearer_surface_hides_the_farther_in_either_order() {
    for depth in [-0.5, 0.5] {
        let mut character = square();
        let mut green = character.meshes[0].clone();
        green.positions.iter_mut().for_each(|point| point.z = depth);
        (green.material, green.colors) = (None, vec![[0.0, 1.0, 0.0, 1.0]; 4]);
        character.meshes.push(green);
        let picture = draw(&character, &flat_camera(Quat::IDENTITY));
        assert_eq!(pixels_led_by(usize::from(depth > 0.0), &picture).len(), 400);
    }
}

#[test]
fn a_texture_is_foreshortened_in_perspective() {
    // The square's middle line is at the target, so the colours must meet in the middle column.
    let rotation = Quat::from_rotation_y(0.9);
    let eye = rotation * Vec3::Z * 2.5;
    let camera = Camera::perspective(eye, rotation, 2.5, 70.0, Vec2::splat(100.0));
    let picture = draw(&two_tone([0, 255, 0, 255]), &camera);
    assert_eq!(extent(&pixels_led_by(0, &picture))[0][1], 49);
    assert_eq!(extent(&pixels_led_by(1, &picture))[0][0], 50);
}

#[test]
fn a_cutoff_makes_holes() {
    let mut character = two_tone([255, 0, 0, 0]);
    assert_eq!(pixels_led_by(0, &draw(&character, &flat_camera(Quat::IDENTITY))).len(), 400);
    character.materials[0].alpha_cutoff = Some(0.5);
    let red = pixels_led_by(0, &draw(&character, &flat_camera(Quat::IDENTITY)));
    assert_eq!(extent(&red), [[10, 19], [10, 29]]);
}

#[test]
fn broken_data_is_left_out_and_the_rest_drawn() {
    let mut character = square();
    character.images.push(Image::new(*b"not a picture"));
    character.materials[0].image = Some(0);
    character.meshes[0].positions.push(Vec3::NAN);
    character.meshes[0].normals = vec![Vec3::Z; 5];
    character.meshes[0].triangles.extend([[0, 1, 99], [0, 1, 4], [2, 2, 2]]);
    assert!(Stage::new(&character).warnings()[0].starts_with("image 0 is not drawn"));
    assert_eq!(pixels_led_by(0, &draw(&character, &flat_camera(Quat::IDENTITY))).len(), 400);
}

#[test]
fn the_overlay_shows_through_the_figure() {
    let mut scene = scene(&square());
    let behind = [Vec3::new(-0.5, 0.0, -1.0), Vec3::new(0.5, 0.0, -1.0)];
    scene.overlay.line(behind, 2.0, Color::rgb(0, 255, 0));
    let picture = Picture::of(&scene, &flat_camera(Quat::IDENTITY), &Theme::DARK).unwrap();
    let [columns, rows] = extent(&pixels_led_by(1, &picture));
    assert!(columns[0].abs_diff(15) <= 1 && columns[1].abs_diff(24) <= 1 && rows == [19, 20]);
}

#[test]
fn the_shadow_is_dark_under_the_feet_and_fades_to_nothing() {
    let shadow = scene(&flexor_io::mannequin()).shadow;
    let side = flexor_view::Shadow::SIDE;
    let darkest = (0..side * side).max_by_key(|&texel| shadow.darkness[texel]).unwrap();
    let share = Vec2::new((darkest % side) as f32, (darkest / side) as f32) / side as f32;
    assert!((shadow.corner + share * shadow.size).length() < 0.2 && shadow.darkness[darkest] > 120);
    let border =
        (0..side).flat_map(|at| [at, at * side, at * side + side - 1, side * side - 1 - at]);
    assert!(border.into_iter().all(|texel| shadow.darkness[texel] == 0));
}

/// The texture that a square shows for a picture saved in this format.
fn texture_of(picture: &DynamicImage, format: ImageFormat) -> (Texture, Vec<u8>) {
    let mut file = Cursor::new(Vec::new());
    picture.write_to(&mut file, format).unwrap();
    let mut character = square();
    character.images.push(Image::new(file.get_ref().clone()));
    character.materials[0].image = Some(0);
    let texture = scene(&character).layers[0].surfaces[0].texture.as_deref().unwrap().clone();
    (texture, file.into_inner())
}

#[test]
fn every_kind_of_texture_decodes_as_another_reader_has_it() {
    let texel = |x: u32, y: u32| [x as u8 * 9, y as u8 * 17, 200, 255 - x as u8].into();
    let rgba = DynamicImage::from(RgbaImage::from_fn(21, 13, texel));
    for (picture, format) in [
        (rgba.clone(), ImageFormat::Png),
        (rgba.to_rgb8().into(), ImageFormat::Png),
        (rgba.to_rgb16().into(), ImageFormat::Png),
        (rgba.to_luma8().into(), ImageFormat::Png),
        (rgba.to_luma_alpha8().into(), ImageFormat::Png),
        (rgba.clone(), ImageFormat::WebP),
        (rgba.to_rgb8().into(), ImageFormat::WebP),
        (rgba.to_rgb8().into(), ImageFormat::Jpeg),
        (rgba.to_luma8().into(), ImageFormat::Jpeg),
    ] {
        let (texture, file) = texture_of(&picture, format);
        let expected = image::load_from_memory(&file).unwrap().into_rgba8();
        assert_eq!((texture.width, texture.height), (21, 13));
        assert_eq!(texture.rgba, *expected, "{format:?} {:?}", picture.color());
    }
}

#[test]
fn a_large_texture_is_shrunk_to_the_mean_of_its_texels() {
    let stripes = RgbaImage::from_fn(4097, 3, |x, _| [x as u8 % 2 * 200, 50, 0, 255].into());
    let (texture, _) = texture_of(&stripes.into(), ImageFormat::Png);
    assert_eq!((texture.width, texture.height, texture.rgba.len()), (1025, 1, 4100));
    assert!(texture.rgba.chunks(4).take(1024).all(|texel| texel == [100, 50, 0, 255]));
}

#[test]
fn a_morph_moves_a_surface_and_a_hidden_node_has_none() {
    let mut character = crate::square();
    let node = character.meshes[0].bone;
    character.face.morphs.push(flexor_rig::Morph::new(node, "pull"));
    character.meshes[0].targets.push(flexor_rig::MorphTarget::new(0, [(2, flexor::Vec3::X)]));
    let mut hidden = character.meshes[0].clone();
    hidden.bone = flexor::Bone::new(1);
    character.skeleton =
        flexor::Skeleton::new(&[None; 2], &[flexor::Transform::IDENTITY; 2]).unwrap();
    character.hidden_nodes.insert(hidden.bone);
    character.hidden_meshes.push(hidden);

    let stage = flexor_view::Stage::new(&character);
    let model = flexor::ModelPose::rest(stage.skeleton());
    let with = |name: &str, value: f32| {
        stage.figure_as(&model, &stage.appearance(&[(name.to_owned(), value)].into())).surfaces
    };
    let pulled = with("pull", 0.5);
    assert_eq!((pulled.len(), pulled[0].vertices[2].position.to_array()), (1, [1.5, 1.0, 0.0]));
    assert_eq!(with("visible:#1", 1.0).len(), 2);
}
