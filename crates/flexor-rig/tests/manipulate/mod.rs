//! Manipulators, judged by what they draw: arrows and rings are read back from the draw list.
#![allow(clippy::unwrap_used, clippy::panic, reason = "helpers of tests")]

mod camera;
mod geometry;
mod picking;
mod rigs;
mod shapes;

use flexor::glam::{Quat, Vec2, Vec3};
use flexor_rig::manipulate::{Camera, Color, DrawList, Manipulator, Orientation, Part, Primitive};
use flexor_rig::{Character, Rig, Shot, find_rig};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const VIEWPORT: Vec2 = Vec2::new(1000.0, 700.0);

/// The same cases on every run. `PROPTEST_RNG_SEED` tries others.
fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    let max_global_rejects = 5 * cases;
    ProptestConfig { cases, rng_seed, max_global_rejects, ..ProptestConfig::default() }
}

fn vector(reach: f32) -> impl Strategy<Value = Vec3> {
    prop::array::uniform3(-reach..reach).prop_map(Vec3::from)
}

fn rotation() -> impl Strategy<Value = Quat> {
    vector(3.0).prop_map(Quat::from_scaled_axis)
}

fn pixels(reach: f32) -> impl Strategy<Value = Vec2> {
    prop::array::uniform2(-reach..reach).prop_map(Vec2::from)
}

fn axis_part() -> impl Strategy<Value = Part> {
    prop::sample::select(&[Part::X, Part::Y, Part::Z][..])
}

fn orientation() -> impl Strategy<Value = Orientation> {
    use Orientation::{Local, Parent, Rest, World};
    prop::sample::select(&[Local, Rest, Parent, World][..])
}

/// A camera from any side, with any roll and lens, that has the origin somewhere in its view.
fn any_camera() -> impl Strategy<Value = Camera> {
    let lens = (any::<bool>(), 15.0f32..80.0, 2.0f32..8.0);
    (rotation(), lens, pixels(220.0)).prop_map(|(rotation, (flat, angle, height), aside)| {
        let distance = height / (2.0 * (angle / 2.0).to_radians().tan());
        let mut camera = match flat {
            true => Camera::orthographic(Vec3::ZERO, rotation, height, VIEWPORT),
            false => {
                let eye = rotation * Vec3::Z * distance;
                Camera::perspective(eye, rotation, distance, angle, VIEWPORT)
            }
        };
        camera.pan(aside);
        camera
    })
}

/// From the front, at 400 pixels to the metre.
fn front_camera(target: Vec3) -> Camera {
    Camera::orthographic(target, Quat::IDENTITY, VIEWPORT.y / 400.0, VIEWPORT)
}

fn shot_of(character: &Character) -> Shot {
    Shot::new(Rig::new(character, &find_rig(character).description).unwrap())
}

/// The line that is highlighted when a part is hovered: its shaft, ring or collar.
fn drawn(manipulator: &Manipulator, part: Part) -> Vec<Vec3> {
    let mut list = DrawList::default();
    manipulator.draw(Some(part), &mut list);
    let highlighted = list.primitives().iter().find_map(|primitive| match primitive {
        Primitive::Line { points, color: Color([255, 255, 255, 255]), .. } => Some(points.clone()),
        _ => None,
    });
    highlighted.unwrap()
}

fn degrees_between_lines(one: Vec3, other: Vec3) -> f64 {
    let one = one.as_dvec3();
    let other = other.as_dvec3();
    one.cross(other).length().atan2(one.dot(other).abs()).to_degrees()
}

/// A pull on a drawn arrow: `slide.x` pixels along it, and `slide.y` astray.
struct ArrowPull {
    grabbed: Vec3,
    direction: Vec3,
    from: Vec2,
    to: Vec2,
    on_screen: Vec2,
}

impl ArrowPull {
    /// There is none if the arrow is drawn end on.
    fn new(line: &[Vec3], camera: &Camera, share: f32, slide: Vec2) -> Option<Self> {
        let &[tail, head] = line else { return None };
        let grabbed = tail.lerp(head, share);
        let on_screen = (camera.project(head)? - camera.project(tail)?).normalize();
        let from = camera.project(grabbed)?;
        let to = from + on_screen.rotate(slide);
        Some(Self { grabbed, direction: head - tail, from, to, on_screen })
    }

    /// The degrees between a move and the arrow, and the pixels along the arrow between the grabbed
    /// point and the pointer.
    fn errors(&self, moved: Vec3, camera: &Camera) -> (f64, f32) {
        let lag = camera.project(self.grabbed + moved).unwrap() - self.to;
        (degrees_between_lines(moved, self.direction), lag.dot(self.on_screen).abs())
    }
}
