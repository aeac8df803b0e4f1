//! How the cost of `crowd-frame` grows with the crowd and falls with cores, and what a crowd weighs.

use std::time::Duration;

use flexor::ModelPose;
use flexor::crowd::{Batch, Crowd};
use harness::{Bench, Result, nanoseconds, time};

use crate::figure::Figure;
use crate::frame::{Person, Scene};

/// A crowd whose every character has its own two poses, goals and matrices.
struct Stage {
    scene: Scene,
    inputs: [Crowd; 2],
    crowd: Crowd,
    people: Vec<Person>,
}

impl Stage {
    fn new(count: usize) -> Result<Self> {
        let mut scene = Scene::new(count)?;
        let (inputs, people) = (scene.crowds(), std::mem::take(&mut scene.people));
        (scene.blends.from, scene.blends.to) = Default::default();
        Ok(Self { crowd: inputs[0].clone(), scene, inputs, people })
    }

    fn time(&mut self, pool: Option<&rayon::ThreadPool>) -> Duration {
        let Self { scene, inputs, crowd, people } = self;
        let frame = |batch: &mut Batch, people: &mut [Person]| {
            scene.frame(
                inputs.each_ref().map(|crowd| &crowd.batches()[batch.index()]),
                batch,
                people,
            );
        };
        match pool {
            Some(pool) => pool.install(|| time(|| crowd.update_in_parallel(people, frame))),
            None => time(|| crowd.update(people, frame)),
        }
    }
}

pub fn scaling(bench: &Bench) -> Result {
    let mut first = None;
    for &count in bench.size(&[100, 1000, 10_000, 100_000][..], &[20, 100]) {
        let mut stage = Stage::new(count)?;
        let each = nanoseconds(
            bench.least((200_000 / count).clamp(8, 300), || Ok(stage.time(None)))?,
            count,
        );
        let growth = each / *first.get_or_insert(each);
        bench.figure(
            &format!("a frame in a crowd of {count}"),
            each,
            &format!("ns each ({growth:.2}x)"),
        );
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build()?;
    for count in bench.size([1000, 10_000], [20, 100]) {
        let stage = std::cell::RefCell::new(Stage::new(count)?);
        let [two, one] = [Some(&pool), None].map(|pool| {
            let stage = &stage;
            move || Ok(stage.borrow_mut().time(pool))
        });
        let times = bench.race(200_000 / count, two, one)?;
        let gain = times.peer.as_secs_f64() / times.ours.as_secs_f64();
        bench.figure(&format!("two cores against one, with {count}"), gain, "x");
    }
    Ok(())
}

/// By the growth of the process, since a counting allocator would slow the other cases.
pub fn memory(bench: &Bench) -> Result {
    let resident = || -> Result<f64> {
        let status = std::fs::read_to_string("/proc/self/status")?;
        let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).ok_or("no VmRSS")?;
        Ok(line.trim_end_matches("kB").trim().parse::<f64>()? * 1024.0)
    };
    if !cfg!(target_os = "linux") {
        return Ok(());
    }
    let (skeleton, count) = (Figure::person()?.skeleton, bench.size(20_000, 2000));
    let before = resident()?;
    let crowd = std::hint::black_box(Crowd::new(&skeleton, count));
    bench.figure(
        "a character's pose in a crowd, 64 bones",
        (resident()? - before) / count as f64,
        "bytes",
    );
    let models = std::hint::black_box(vec![ModelPose::rest(&skeleton); crowd.len()]);
    bench.figure("with its model matrices", (resident()? - before) / models.len() as f64, "bytes");
    Ok(())
}
