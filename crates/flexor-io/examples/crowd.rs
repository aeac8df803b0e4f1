//! Five thousand mannequins walk over hills and watch one point, each at its own place in the clip.
//!
//! `cargo run --release -p flexor-io --example crowd`

#[path = "stairs/parts.rs"]
mod parts;
#[path = "stairs/walk.rs"]
mod walk;

use std::time::Instant;

use flexor::crowd::Crowd;
use flexor::ik::{Aim, AimAxes, Goal, Grounding, GroundingFrame, GroundingState, Hit, Probe};
use flexor::{ModelPose, Vec3};

use crate::parts::{Result, bone, leg_solver};

const WALKERS: usize = 5000;
const FRAMES: u32 = 120;
const FRAME_SECONDS: f32 = 1.0 / 60.0;
const TOWER: Vec3 = Vec3::new(35.0, 10.0, 100.0);

struct Walker {
    /// Its origin in the world.
    place: Vec3,
    time: f32,
    feet: GroundingState,
    model: ModelPose,
}

fn main() -> Result<()> {
    let skeleton = flexor_io::mannequin().skeleton;
    let walk = walk::clip(&skeleton)?;
    let legs = [leg_solver(&skeleton, "L")?, leg_solver(&skeleton, "R")?];
    let feet = Grounding::biped(&skeleton, bone(&skeleton, "Hips")?, legs)?;
    let gaze = Aim::new(&skeleton, bone(&skeleton, "Head")?, AimAxes::at_rest(Vec3::Z, Vec3::Y))?;

    let walker = |index: usize| Walker {
        place: Vec3::new((index % 70) as f32, 0.0, (index / 70) as f32),
        time: index as f32 * 0.137,
        feet: GroundingState::default(),
        model: ModelPose::rest(&skeleton),
    };
    let mut walkers: Vec<Walker> = (0..WALKERS).map(walker).collect();
    let mut crowd = Crowd::new(&skeleton, walkers.len());

    let started = Instant::now();
    for _ in 0..FRAMES {
        crowd.update(&mut walkers, |batch, walkers| {
            for walker in walkers.iter_mut() {
                walker.time = (walker.time + FRAME_SECONDS) % walk.seconds();
                walker.place = hill(walker.place + Vec3::Z * walk::SPEED * FRAME_SECONDS).0;
            }
            batch.rest();
            batch.sample(walkers.iter().map(|walker| (&walk, walker.time)));
            feet.solve_batch(
                batch,
                walkers.iter_mut().map(|Walker { place, feet, .. }| {
                    // Solvers work in model space, so the rays are taken to the world and back.
                    let (place, frame) = (*place, GroundingFrame::after(FRAME_SECONDS));
                    let ground = move |probe: Probe| {
                        let (point, normal) = hill(probe.origin + place);
                        Some(Hit::new(point - place, normal))
                    };
                    (feet, frame.with_elevation(place.y), ground)
                }),
            );
            gaze.solve_batch(batch, walkers.iter().map(|walker| Goal::at(TOWER - walker.place)));
            batch.update_models(walkers.iter_mut().map(|walker| &mut walker.model));
        });
    }
    println!("{WALKERS} walkers took {:.2?} a frame on one core", started.elapsed() / FRAMES);
    Ok(())
}

/// The ground under a point, and its normal.
fn hill(point: Vec3) -> (Vec3, Vec3) {
    let (sin, cos) = (0.3 * point.x + 0.4 * point.z).sin_cos();
    (point.with_y(0.5 * sin), Vec3::new(-0.15 * cos, 1.0, -0.2 * cos))
}
