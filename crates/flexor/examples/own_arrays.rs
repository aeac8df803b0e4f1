//! Solves in place on a program's own skeleton and pose arrays. Flexor copies none of them.
//!
//! `cargo run -p flexor --example own_arrays`

use flexor::ik::{Aim, AimAxes, Goal, TwoBone};
use flexor::{Bone, Error, ModelPose, PoseRead, SeparatePose, Skeleton, Transform};

/// An engine's own data, in its own order: here children come before their parents.
struct Figure {
    parents: [i16; 5],
    translations: [[f32; 3]; 5],
    rotations: [[f32; 4]; 5],
}

const WRIST: Bone = Bone::new(0);
const ELBOW: Bone = Bone::new(1);
const SHOULDER: Bone = Bone::new(2);
const HEAD: Bone = Bone::new(3);

impl Figure {
    fn pose(&mut self) -> Result<SeparatePose<&mut [f32]>, Error> {
        SeparatePose::new(self.translations.as_flattened_mut(), self.rotations.as_flattened_mut())
    }
}

fn main() -> Result<(), Error> {
    let mut figure = Figure {
        parents: [1, 2, 4, 4, -1],
        translations: [
            [0.25, 0.0, 0.0],
            [0.3, 0.0, 0.0],
            [0.2, 0.1, 0.0],
            [0.0, 0.3, 0.0],
            [0.0, 1.3, 0.0],
        ],
        rotations: [[0.0, 0.0, 0.0, 1.0]; 5],
    };

    // Once, at load time. This is where anything that is wrong gets reported.
    let parents = figure.parents.map(|parent| usize::try_from(parent).ok());
    let pose = figure.pose()?;
    let rest: Vec<Transform> = (0..parents.len()).map(|index| pose.local(index.into())).collect();
    let skeleton = Skeleton::new(&parents, &rest)?;
    let arm = TwoBone::new(&skeleton, [SHOULDER, ELBOW, WRIST])?;
    let facing = AimAxes::at_rest([0.0, 0.0, 1.0], [0.0, 1.0, 0.0]);
    let head = Aim::new(&skeleton, HEAD, facing)?.with_cone(70_f32.to_radians())?;
    let mut model = ModelPose::rest(&skeleton);

    // Every frame: a hand on a rail, which runs out of reach, and a head that watches it.
    for frame in 0..6 {
        let rail = [0.1 + 0.12 * frame as f32, 1.1, 0.3];
        let mut pose = figure.pose()?;
        let hand = arm.solve(&mut pose, Goal::at(rail).with_pole([0.5, 0.8, -0.5]));
        let look = head.solve(&mut pose, Goal::at(rail));
        model.update(&skeleton, &pose);
        println!(
            "wrist at {:.3}: {:<12} ({:.3} m off)   head: {}",
            model.position(WRIST),
            hand.status,
            hand.miss,
            look.status,
        );
    }
    println!("the engine's own elbow rotation is now {:.3?}", figure.rotations[ELBOW.index()]);
    Ok(())
}
