//! One step of a drag, as a share of a 60 Hz frame.
//!
//! `cargo bench -p flexor-view -- FILE...` times these characters, by absolute path; with none it
//! times the mannequin.

use std::error::Error;
use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use flexor::glam::Vec2;
use flexor_io::{Asset, ReadOptions};
use flexor_rig::manipulate::{Camera, Controls, Part, Trail};
use flexor_rig::{Character, Edit, Kind, Operation, Rig, Shot, find_rig};
use flexor_view::{Scene, Stage, View};

const STEPS: u16 = 400;
const KEYS: [u32; 3] = [0, 30, 60];
const FRAME_MS: f64 = 1000.0 / 60.0;

fn main() -> Result<(), Box<dyn Error>> {
    let files: Vec<String> =
        std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    if files.is_empty() {
        return measure("mannequin", &flexor_io::mannequin());
    }
    for file in &files {
        measure(file, Asset::open(Path::new(file), &ReadOptions::default())?.character())?;
    }
    Ok(())
}

/// Every component is keyed three times over the character's first clip.
fn measure(name: &str, character: &Character) -> Result<(), Box<dyn Error>> {
    let rig = Rig::new(character, &find_rig(character).description)?;
    let mut shot = Shot::new(rig.clone());
    shot.set_base(character.clips.first().cloned());
    for frame in KEYS {
        shot.apply(&Edit::new(frame, Edit::WHOLE_POSE, Operation::Key))?;
    }
    let is_limb = |kind| matches!(kind, Kind::Limb | Kind::Fold);
    let limb = rig.components().iter().find(|own| is_limb(own.kind())).ok_or("there is no limb")?;
    let (stage, posed) = (Stage::new(character), shot.evaluate(KEYS[1] as f32));
    let points = stage.points(posed.model());
    let mut camera = Camera::default();
    View::THREE_QUARTER.aim(&mut camera, &stage);
    camera.frame(points.iter().copied(), 0.1);
    println!("{name}: {} bones, {} vertices", rig.skeleton().bone_count(), points.len());

    for (dragged, pull) in [(limb.name(), false), ("hips", false), (limb.name(), true)] {
        let mut controls = Controls::new(&rig);
        controls.pull = pull;
        controls.select(Some(dragged));
        let grip = controls.manipulator(&posed, &camera).and_then(|shown| shown.grip(Part::View));
        let Some(from) = grip else { continue };
        controls.press(&shot, KEYS[1], &camera, from);
        report(&format!("drag {dragged}{}", if pull { " with pull" } else { "" }), |step| {
            controls.drag(from + Vec2::from_angle(f32::from(step) / 20.0) * 60.0)?;
            let shot = &controls.dragged().ok_or("nothing is dragged")?.shot;
            let mut list = controls.draw(&shot.evaluate(KEYS[1] as f32), &camera);
            Trail::new(shot, dragged, KEYS[0]..=KEYS[2])?.draw(&mut list);
            black_box(list.project(&camera));
            Ok(())
        })?;
    }
    let ground = stage.ground(&points);
    report("skin and shadow", |_| {
        black_box(Scene::new(ground, stage.figure(posed.model())));
        Ok(())
    })
}

fn report(
    what: &str,
    mut step: impl FnMut(u16) -> Result<(), Box<dyn Error>>,
) -> Result<(), Box<dyn Error>> {
    let mut times = Vec::new();
    for index in 0..STEPS {
        let start = Instant::now();
        step(index)?;
        times.push(start.elapsed().as_secs_f64() * 1000.0);
    }
    times.sort_by(f64::total_cmp);
    let (median, slow) = (times[times.len() / 2], times[times.len() * 95 / 100]);
    let share = 100.0 * median / FRAME_MS;
    println!("  {what:24} {median:.2} ms ({share:.0}% of a frame); 95th percentile {slow:.2} ms");
    Ok(())
}
