//! A bake's limbs at every lane width, against one lane: `cargo bench -p flexor-rig`.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use flexor::{InstructionSet, Vec3};
use flexor_rig::benchmark::LoadedLimb;
use flexor_rig::{BakeOptions, Character, Edit, Kind, Operation, Rig, Shot, find_rig};

/// The limb kernel is timed on this many frames at a time.
const BLOCK: u32 = 32;
const FRAMES: u32 = 1024;
const ROUNDS: usize = 40;

type TimedRun<'a> = Box<dyn FnMut() + 'a>;

fn main() -> Result<(), Box<dyn Error>> {
    println!(
        "ns for each frame, the least of {ROUNDS} interleaved rounds, and the speed against one lane"
    );
    let person = keyed(&flexor_io::mannequin())?;
    let dog = keyed(&flexor_io::dog())?;
    for (shot, limb) in [(&person, "arm.L"), (&person, "leg.L"), (&dog, "hind.L")] {
        let frames = (0..BLOCK).map(|frame| (frame * FRAMES / BLOCK) as f32);
        let frames: Vec<_> = frames.map(|frame| shot.channels(frame)).collect();
        compare(&format!("solve {limb}"), |instructions| {
            // A bake solves a block that it has just filled, so one block that stays in cache is timed.
            let mut block =
                LoadedLimb::new(&frames, limb, instructions).ok_or("there is no such limb")?;
            Ok(Box::new(move || (0..FRAMES / BLOCK).for_each(|_| black_box(&mut block).solve())))
        })?;
    }
    for (name, shot) in [("mannequin", &person), ("dog", &dog)] {
        compare(&format!("bake {name}"), |instructions| {
            let options = BakeOptions::default().with_instruction_set(instructions);
            Ok(Box::new(move || drop(black_box(shot.bake(&options)))))
        })?;
    }
    Ok(())
}

/// The hips and all four limbs move on every frame, each limb along straight lines.
fn keyed(character: &Character) -> Result<Shot, Box<dyn Error>> {
    let rig = Rig::new(character, &find_rig(character).description)?;
    let mut shot = Shot::new(rig.clone());
    let limbs = rig.components().iter().filter(|one| matches!(one.kind(), Kind::Limb | Kind::Fold));
    for component in rig.hips().into_iter().chain(limbs) {
        let handle = component.end_handle().path();
        let rest = shot.evaluate(0.0).handle(handle).ok_or("there is no end handle")?.position;
        if component.kind() != Kind::Bone {
            shot.apply(&Edit::new(0, component.name(), Operation::set("path", 1.0)))?;
        }
        for frame in (0..FRAMES).step_by(31) {
            let (sin, cos) = (frame as f32).sin_cos();
            let offset = Vec3::new(0.1 * sin, 0.25 + 0.1 * cos, 0.2 * cos) * component.size();
            let offset = if component.kind() == Kind::Bone { -0.3 * offset } else { offset };
            shot.apply(&Edit::new(frame, handle, Operation::MoveTo(rest + offset)))?;
        }
    }
    Ok(shot)
}

fn compare<'a>(
    name: &str,
    prepare: impl Fn(InstructionSet) -> Result<TimedRun<'a>, Box<dyn Error>>,
) -> Result<(), Box<dyn Error>> {
    let mut runs: Vec<TimedRun<'a>> =
        InstructionSet::available().map(prepare).collect::<Result<_, _>>()?;
    let mut least = vec![f64::INFINITY; runs.len()];
    for _ in 0..ROUNDS {
        for (run, least) in runs.iter_mut().zip(&mut least) {
            let start = Instant::now();
            run();
            *least = least.min(start.elapsed().as_secs_f64() * 1e9 / f64::from(FRAMES));
        }
    }
    print!("{name:16}");
    for (instructions, time) in InstructionSet::available().zip(&least) {
        print!("  {instructions} {time:6.0} ({:.1}x)", least[0] / time);
    }
    println!();
    Ok(())
}
