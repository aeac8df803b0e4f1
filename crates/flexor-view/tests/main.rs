//! Pictures, checked against geometry and by decoding the files again.
#![allow(clippy::unwrap_used, reason = "helpers of tests")]

mod files;
mod framing;
mod surfaces;

use flexor::{Bone, Skeleton, Transform, Vec3};
use flexor_rig::{Character, Material, Mesh};
use flexor_view::Picture;

/// A red square from -1 to 1 in X and Y, on one node.
fn square() -> Character {
    let mut character = Character::new(Skeleton::new(&[None], &[Transform::IDENTITY]).unwrap());
    let corners = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]];
    let positions = corners.map(|[x, y]| Vec3::new(x, y, 0.0)).into();
    let mut mesh = Mesh::new(Bone::new(0), positions, vec![[0, 1, 2], [0, 2, 3]]);
    mesh.uvs = corners.map(|[x, y]| [(x + 1.0) / 2.0, (1.0 - y) / 2.0].into()).into();
    mesh.material = Some(0);
    character.meshes.push(mesh);
    character.materials.push(Material::default());
    character.materials[0].color = [1.0, 0.0, 0.0, 1.0];
    character
}

/// The column and row of each pixel in which one channel clearly leads the others.
fn pixels_led_by(channel: usize, picture: &Picture) -> Vec<[usize; 2]> {
    let leads = |pixel: &[u8; 4]| {
        (1..3).all(|step| pixel[channel].saturating_sub(pixel[(channel + step) % 3]) > 50)
    };
    let pixels = picture.pixels().iter().enumerate().filter(|(_, pixel)| leads(pixel));
    pixels.map(|(index, _)| [index % picture.width(), index / picture.width()]).collect()
}

/// The first and last column, then row, of some pixels.
fn extent(pixels: &[[usize; 2]]) -> [[usize; 2]; 2] {
    [0, 1].map(|axis| {
        let places = pixels.iter().map(|pixel| pixel[axis]);
        [places.clone().min().unwrap(), places.max().unwrap()]
    })
}
