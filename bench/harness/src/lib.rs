//! Times Flexor beside a peer, and prints each finding as a line of JSON for `bench/run`.
//!
//! A program hands its jobs to [`run`]. A job makes inputs from a [`Random`], times both sides with
//! [`Bench::race`], measures their errors, and calls [`Bench::report`] or [`Bench::figure`].

mod random;

use std::hint::black_box;
use std::process::ExitCode;
use std::time::{Duration, Instant};

pub use random::Random;
use serde_json::json;

/// A shared machine is busy for seconds on end, and does not slow both sides alike. Rounds go on for
/// this long, so that some are likely to fall in a quiet spell.
const SHORTEST_RACE: Duration = Duration::from_secs(5);

/// What a job returns.
pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A case, or a group of figures, with the name that chooses it on the command line.
pub type Job = (&'static str, fn(&Bench) -> Result);

/// Runs the jobs named on the command line, or all of them. `--quick` makes it a smoke run.
pub fn run(jobs: &[Job]) -> ExitCode {
    let mut names: Vec<String> = std::env::args().skip(1).collect();
    let quick = names.iter().any(|name| name == "--quick");
    names.retain(|name| name != "--quick");
    let known: Vec<&str> = jobs.iter().map(|job| job.0).collect();
    if let Some(unknown) = names.iter().find(|name| !known.contains(&name.as_str())) {
        eprintln!("there is no case `{unknown}`; this program has {}", known.join(", "));
        return ExitCode::FAILURE;
    }
    let mut status = ExitCode::SUCCESS;
    for &(name, job) in jobs {
        if (names.is_empty() || names.iter().any(|chosen| chosen == name))
            && let Err(error) = job(&Bench { name, quick })
        {
            eprintln!("{name}: {error}");
            status = ExitCode::FAILURE;
        }
    }
    status
}

/// How long `work` takes. Its result is kept from the optimiser, and dropped after the clock stops.
pub fn time<T>(work: impl FnOnce() -> T) -> Duration {
    let start = Instant::now();
    let _result = black_box(work());
    start.elapsed()
}

/// One value for each side of a case.
#[derive(Clone, Copy, Debug)]
pub struct Sides<T> {
    /// Flexor's.
    pub ours: T,
    /// The peer's.
    pub peer: T,
}

/// The job that is running.
#[derive(Debug)]
pub struct Bench {
    name: &'static str,
    quick: bool,
}

impl Bench {
    /// Whether this is a smoke run, whose times mean nothing and whose inputs may be fewer.
    pub fn quick(&self) -> bool {
        self.quick
    }

    /// `full`, or `quick` in a smoke run.
    pub fn size<T>(&self, full: T, quick: T) -> T {
        if self.quick { quick } else { full }
    }

    /// Counts off at least `fewest` rounds, and more until a few seconds have passed. A smoke run has one.
    pub fn rounds(&self, fewest: usize) -> impl Iterator<Item = usize> {
        let (fewest, shortest) = self.size((fewest, SHORTEST_RACE), (1, Duration::ZERO));
        let start = Instant::now();
        (0..).take_while(move |&round| round < fewest || start.elapsed() < shortest)
    }

    /// Runs the two sides in turn, and gives the least time of each. A side times itself, usually
    /// with [`time`], so that it can set its inputs up off the clock.
    pub fn race(
        &self,
        rounds: usize,
        mut ours: impl FnMut() -> Result<Duration>,
        mut peer: impl FnMut() -> Result<Duration>,
    ) -> Result<Sides<Duration>> {
        let mut least = Sides { ours: Duration::MAX, peer: Duration::MAX };
        for _ in self.rounds(rounds) {
            least.ours = least.ours.min(ours()?);
            least.peer = least.peer.min(peer()?);
        }
        Ok(least)
    }

    /// The least time of something that has no peer.
    pub fn least(&self, rounds: usize, ours: impl FnMut() -> Result<Duration>) -> Result<Duration> {
        Ok(self.race(rounds, ours, || Ok(Duration::ZERO))?.ours)
    }

    /// Prints this job as a case. Each of the `times` covers `count` solves, bones or frames.
    pub fn report(&self, peer: &str, times: Sides<Duration>, count: usize, errors: Sides<f64>) {
        let [ours_ns, peer_ns] = [times.ours, times.peer].map(|t| nanoseconds(t, count));
        let line = json!({
            "case": self.name,
            "peer": peer,
            "ours_ns": ours_ns,
            "peer_ns": peer_ns,
            "ratio": peer_ns / ours_ns,
            "ours_error": errors.ours,
            "peer_error": errors.peer,
        });
        println!("{line}");
    }

    /// Prints a measurement that has no peer. `bench/run` shows it below the table.
    pub fn figure(&self, name: &str, value: f64, unit: &str) {
        println!("{}", json!({ "figure": name, "value": value, "unit": unit }));
    }
}

/// The share of `time` that falls to each of `count` things.
pub fn nanoseconds(time: Duration, count: usize) -> f64 {
    time.as_secs_f64() * 1e9 / count as f64
}

/// The largest of some errors. Unlike `f64::max`, it does not pass over a NaN.
pub fn worst(errors: impl IntoIterator<Item = f64>) -> f64 {
    errors.into_iter().fold(0.0, |a, b| if b > a || b.is_nan() { b } else { a })
}
