//! How the time to apply edits grows with their number: `cargo bench -p flexor-rig --bench edits`.

use std::error::Error;
use std::time::Instant;

use flexor::Vec3;
use flexor_rig::{BakeOptions, Edit, Operation, Rig, Shot, Space, find_rig, lock_feet};

const COUNTS: [u32; 3] = [100, 1_000, 10_000];
/// Frames from one edit to the next.
const GAP: u32 = 4;
const ROUNDS: usize = 3;
const CAPTURE_FPS: f32 = 120.0;

type Outcome<T> = Result<T, Box<dyn Error>>;
type EditAtStep = fn(u32) -> Edit;

fn main() -> Outcome<()> {
    let character = flexor_io::mannequin();
    let rig = Rig::new(&character, &find_rig(&character).description)?;
    println!("the least of {ROUNDS} rounds, and in brackets its ratio to a tenth of the work");
    let kinds: [(&str, EditAtStep); 5] = [
        ("wrist moves", wrist_move),
        ("pose keys", |step| Edit::new(step * GAP, "pose", Operation::Key)),
        ("pins", |step| Edit::new(step * GAP, "leg.L", Operation::pin_until(step * GAP + 2))),
        ("space switches", space_switch),
        ("pulls", |step| wrist_move(step).with_pull(true)),
    ];
    for (name, edit) in kinds {
        report(name, COUNTS, |count| {
            least_seconds(&Shot::new(rig.clone()), &|shot| {
                Ok((0..count).try_for_each(|step| shot.apply(&edit(step)).map(drop))?)
            })
        })?;
    }
    report("seconds of feet locked", [6, 60, 600], |seconds| {
        let last_frame = seconds * CAPTURE_FPS as u32;
        least_seconds(&sliding_walk(&rig, seconds)?, &|shot| match lock_feet(shot, last_frame)? {
            locked if locked.contacts >= seconds as usize => Ok(()),
            _ => Err("the walk has too few contacts".into()),
        })
    })
}

fn wrist_move(step: u32) -> Edit {
    let (sin, cos) = (step as f32).sin_cos();
    let target = Vec3::new(0.35 + 0.1 * sin, 1.2 + 0.1 * cos, 0.3);
    Edit::new(step * GAP, "arm.L.wrist", Operation::MoveTo(target))
}

fn space_switch(step: u32) -> Edit {
    let space = if step.is_multiple_of(2) { Space::Hips } else { Space::World };
    Edit::new(step * GAP, "arm.L", Operation::Space(space))
}

/// A shot with no keys, over a walk of two steps a second whose planted feet creep.
fn sliding_walk(rig: &Rig, seconds: u32) -> Outcome<Shot> {
    const STRIDE: f32 = 0.6;
    const CREEP: f32 = 0.02;
    let mut walk = Shot::new(rig.clone());
    let rest = walk.evaluate(0.0);
    let mut place = |frame: u32, handle: &str, offset: Vec3| -> Outcome<()> {
        let start = rest.handle(handle).ok_or("there is no such handle")?.position;
        let edit = Edit::new(frame, handle, Operation::MoveTo(start + offset));
        Ok(walk.apply(&edit.with_ease(flexor_rig::Ease::Linear)).map(drop)?)
    };
    for second in 0..=seconds {
        let ahead = second as f32 * STRIDE;
        place(second * 30, "hips", Vec3::new(0.0, -0.06, ahead))?;
        for (ankle, delay) in [("leg.L.ankle", 0), ("leg.R.ankle", 15)] {
            let landing = second * 30 + delay;
            let ahead = ahead + STRIDE * (0.3 + delay as f32 / 30.0);
            place(landing, ankle, Vec3::Z * ahead)?;
            place(landing + 18, ankle, Vec3::Z * (ahead + CREEP))?;
            place(landing + 24, ankle, Vec3::new(0.0, 0.1, ahead + STRIDE / 2.0))?;
        }
    }
    let options = BakeOptions::default().with_fps(CAPTURE_FPS).with_seconds(seconds as f32);
    let mut shot = Shot::new(rig.clone());
    shot.set_base(Some(walk.bake(&options)?.clip));
    Ok(shot)
}

fn least_seconds(start: &Shot, work: &dyn Fn(&mut Shot) -> Outcome<()>) -> Outcome<f64> {
    let mut least = f64::INFINITY;
    for _ in 0..ROUNDS {
        let mut shot = start.clone();
        let clock = Instant::now();
        work(&mut shot)?;
        least = least.min(clock.elapsed().as_secs_f64());
    }
    Ok(least)
}

fn report(name: &str, sizes: [u32; 3], time: impl Fn(u32) -> Outcome<f64>) -> Outcome<()> {
    print!("{name:<24}");
    let mut before = None;
    for size in sizes {
        let seconds = time(size)?;
        let ratio = before.map(|before| format!("({:.1})", seconds / before)).unwrap_or_default();
        print!("{size:>8}: {:>8.1} ms {ratio:<6}", seconds * 1e3);
        before = Some(seconds);
    }
    println!();
    Ok(())
}
