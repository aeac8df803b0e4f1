//! The built-in figures, modelled in code from rounded shapes.

mod blob;
mod builds;
mod dog;
mod figure;
mod mannequin;
mod springs;
mod surface;

use std::sync::LazyLock;

use flexor_character::Character;

pub use self::builds::{Build, mannequin_of};

/// A skinned artist's mannequin, 1.75 m tall, standing on the origin in an A-pose and facing +Z.
///
/// It has a root bone, a spine, clavicles, twist bones, five fingers a hand, toes and a ponytail.
/// Every bone's axes are the scene's at rest.
pub fn mannequin() -> Character {
    static MANNEQUIN: LazyLock<Character> = LazyLock::new(mannequin::build);
    MANNEQUIN.clone()
}

/// A skinned dog, 0.6 m at the shoulder, standing on the origin and facing +Z.
///
/// It has four legs of three segments, shoulder blades, a spine, a neck, a jaw, ears and a tail.
/// Every bone's axes are the scene's at rest.
pub fn dog() -> Character {
    static DOG: LazyLock<Character> = LazyLock::new(dog::build);
    DOG.clone()
}

#[cfg(test)]
mod tests {
    use flexor::{ModelPose, Vec3};

    use super::*;

    #[test]
    fn figures_stand_on_the_ground_at_their_height() {
        for (figure, height) in [(mannequin(), 1.75), (dog(), 0.84)] {
            let rest = ModelPose::rest(&figure.skeleton);
            let points = figure.meshes.iter().flat_map(|mesh| figure.posed_positions(mesh, &rest));
            let (low, high) =
                points.fold((Vec3::MAX, Vec3::MIN), |(low, high), at| (low.min(at), high.max(at)));
            assert!(low.y.abs() < 0.003, "the soles are at {}", low.y);
            assert!((high.y - height).abs() < 0.01, "the top is at {}", high.y);
            assert!((low.x + high.x).abs() < 0.002, "the sides are at {} and {}", low.x, high.x);
        }
    }

    #[test]
    fn triangles_face_the_way_their_normals_do() {
        for mesh in [mannequin(), dog()].iter().flat_map(|figure| &figure.meshes) {
            let facing_in = mesh.triangles.iter().filter(|triangle| {
                let [a, b, c] = triangle.map(|vertex| mesh.positions[vertex as usize]);
                (b - a).cross(c - a).dot(mesh.normals[triangle[0] as usize]) < 0.0
            });
            // A few may fold over inside a tight crease.
            let (facing_in, all) = (facing_in.count(), mesh.triangles.len());
            assert!(facing_in * 200 <= all, "{facing_in} of {all} triangles face inward");
        }
    }
}
