//! Two-bone and aim. Ours go from a local pose and a goal in model space to a local pose. ozz's jobs
//! take model matrices and give corrections, and the case times only those jobs. Its whole way, which
//! also makes the matrices and applies the corrections, gives its error and is timed as a figure.

use std::hint::black_box;

use flexor::crowd::Batch;
use flexor::glam::DAffine3;
use flexor::ik::{Aim, Outcome, TwoBone};
use flexor::{InstructionSet, Pose};
use harness::{Bench, Random, Result, Sides, nanoseconds, time, worst};

use crate::figure::{Figure, crowd_of, poses_of};
use crate::goals::{Wanted, look_at};
use crate::ozz::{self, Mat4, Peer, SoaTransform, Solvers};

const PROBLEMS: usize = 1024;
const ROUNDS: usize = 300;

trait Case: Sized {
    const NAME: &str;

    fn new() -> Result<(Self, Figure)>;
    fn wanted(figure: &Figure, model: &[DAffine3], random: &mut Random) -> Wanted;
    fn error(figure: &Figure, wanted: &Wanted, model: &[DAffine3]) -> f64;
    fn solve(&self, pose: &mut Pose, wanted: &Wanted) -> Outcome;
    fn solve_batch(&self, batch: &mut Batch, wanted: &[Wanted]);
    fn peer(
        ozz: &mut Solvers,
        figure: &Figure,
        wanted: &Wanted,
        locals: &mut [SoaTransform],
        models: &[Mat4],
    ) -> Result;
    fn peer_job(ozz: &mut Solvers, figure: &Figure, wanted: &Wanted, models: &[Mat4]) -> Result;
}

impl Case for TwoBone {
    const NAME: &str = "two-bone";

    fn new() -> Result<(Self, Figure)> {
        let figure = Figure::leg()?;
        Ok((Self::new(&figure.skeleton, figure.limbs[0].joints)?, figure))
    }

    fn wanted(figure: &Figure, model: &[DAffine3], random: &mut Random) -> Wanted {
        Wanted::for_limb(&figure.limbs[0], model, random)
    }

    fn error(figure: &Figure, wanted: &Wanted, model: &[DAffine3]) -> f64 {
        wanted.limb_error(&figure.limbs[0], model)
    }

    fn solve(&self, pose: &mut Pose, wanted: &Wanted) -> Outcome {
        self.solve(pose, wanted.goal())
    }

    fn solve_batch(&self, batch: &mut Batch, wanted: &[Wanted]) {
        black_box(&self.solve_batch(batch, wanted.iter().map(Wanted::goal)));
    }

    fn peer(
        ozz: &mut Solvers,
        figure: &Figure,
        wanted: &Wanted,
        locals: &mut [SoaTransform],
        models: &[Mat4],
    ) -> Result {
        ozz.solve_limb(&figure.limbs[0], wanted, locals, models)
    }

    fn peer_job(ozz: &mut Solvers, figure: &Figure, wanted: &Wanted, models: &[Mat4]) -> Result {
        black_box(ozz.limb_corrections(&figure.limbs[0], wanted, models)?);
        Ok(())
    }
}

impl Case for Aim {
    const NAME: &str = "aim";

    fn new() -> Result<(Self, Figure)> {
        let figure = Figure::head()?;
        Ok((look_at(&figure)?, figure))
    }

    fn wanted(figure: &Figure, model: &[DAffine3], random: &mut Random) -> Wanted {
        Wanted::for_head(figure.head, model, random)
    }

    fn error(figure: &Figure, wanted: &Wanted, model: &[DAffine3]) -> f64 {
        wanted.head_error(figure.head, model)
    }

    fn solve(&self, pose: &mut Pose, wanted: &Wanted) -> Outcome {
        self.solve(pose, wanted.goal())
    }

    fn solve_batch(&self, batch: &mut Batch, wanted: &[Wanted]) {
        black_box(&self.solve_batch(batch, wanted.iter().map(Wanted::goal)));
    }

    fn peer(
        ozz: &mut Solvers,
        figure: &Figure,
        wanted: &Wanted,
        locals: &mut [SoaTransform],
        models: &[Mat4],
    ) -> Result {
        ozz.solve_head(figure.head, wanted, locals, models)
    }

    fn peer_job(ozz: &mut Solvers, figure: &Figure, wanted: &Wanted, models: &[Mat4]) -> Result {
        black_box(ozz.head_correction(figure.head, wanted, models)?);
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Calls {
    OneByOne,
    InBatches,
}

pub fn two_bone(bench: &Bench) -> Result {
    race::<TwoBone>(bench, Calls::OneByOne)
}

pub fn two_bone_batch(bench: &Bench) -> Result {
    race::<TwoBone>(bench, Calls::InBatches)
}

pub fn aim(bench: &Bench) -> Result {
    race::<Aim>(bench, Calls::OneByOne)
}

pub fn aim_batch(bench: &Bench) -> Result {
    race::<Aim>(bench, Calls::InBatches)
}

fn race<C: Case>(bench: &Bench, calls: Calls) -> Result {
    let ((solver, figure), mut random) = (C::new()?, Random::new(1));
    let (inputs, bones) = (figure.poses(&mut random, PROBLEMS), figure.skeleton.bone_count());
    let wanted =
        inputs.iter().map(|pose| C::wanted(&figure, &figure.exact_model(pose), &mut random));
    let mut wanted: Vec<Wanted> = wanted.collect();
    let given = wanted.clone();

    let fresh = crowd_of(&figure.skeleton, &inputs);
    let (mut crowd, mut poses) = (fresh.clone(), inputs.clone());
    let mut ours = || {
        if calls == Calls::InBatches {
            crowd
                .batches_mut()
                .iter_mut()
                .zip(fresh.batches())
                .for_each(|(it, fresh)| it.copy_poses(fresh));
            return Ok(time(|| {
                crowd.update(&mut wanted, |batch, wanted| solver.solve_batch(batch, wanted))
            }));
        }
        poses.iter_mut().zip(&inputs).for_each(|(pose, input)| pose.copy_from_slice(input));
        Ok(time(|| {
            poses
                .iter_mut()
                .zip(&wanted)
                .filter_map(|(pose, it)| solver.solve(pose, it).reached().then_some(()))
                .count()
        }))
    };

    let (peer, mut jobs, peer_inputs) =
        (Peer::new(&figure.skeleton)?, Solvers::new(), ozz::locals(&inputs));
    let (mut locals, mut models) = (peer_inputs.clone(), vec![Mat4::IDENTITY; bones]);
    let theirs = || {
        locals.copy_from_slice(&peer_inputs);
        crate::try_time(|| {
            locals.chunks_mut(peer.stride()).zip(&given).try_for_each(|(locals, wanted)| {
                peer.to_model(locals, &mut models, None, None)?;
                C::peer(&mut jobs, &figure, wanted, locals, &models)
            })
        })
    };
    let whole_ways = bench.race(ROUNDS, &mut ours, theirs)?;

    let mut models = vec![Mat4::IDENTITY; bones * PROBLEMS];
    for (locals, models) in peer_inputs.chunks(peer.stride()).zip(models.chunks_mut(bones)) {
        peer.to_model(locals, models, None, None)?;
    }
    let jobs_alone = || {
        let mut each = models.chunks(bones).zip(&given);
        crate::try_time(|| {
            each.try_for_each(|(models, it)| C::peer_job(&mut jobs, &figure, it, models))
        })
    };
    let times = bench.race(ROUNDS, ours, jobs_alone)?;

    let error = |poses: &[Pose]| {
        worst(
            poses
                .iter()
                .zip(&given)
                .map(|(pose, wanted)| C::error(&figure, wanted, &figure.exact_model(pose))),
        )
    };
    let solved = if calls == Calls::InBatches { poses_of(&crowd) } else { poses };
    let errors = Sides { ours: error(&solved), peer: error(&ozz::poses(&locals, bones)) };
    bench.report(ozz::NAME, times, PROBLEMS, errors);

    let name =
        if calls == Calls::InBatches { format!("{}-batch", C::NAME) } else { C::NAME.into() };
    let ratio = whole_ways.peer.div_duration_f64(whole_ways.ours);
    let unit = format!("ns ({ratio:.2}x ours)");
    bench.figure(
        &format!("{name}: ozz from local pose to local pose"),
        nanoseconds(whole_ways.peer, PROBLEMS),
        &unit,
    );

    if let Some(baseline) = InstructionSet::available().nth(1).filter(|_| calls == Calls::InBatches)
    {
        // A stock build of ozz has only these instructions.
        let least = bench.least(ROUNDS, || {
            let mut crowd = fresh.clone().with_instruction_set(baseline);
            Ok(time(|| {
                crowd.update(&mut wanted, |batch, wanted| solver.solve_batch(batch, wanted))
            }))
        })?;
        bench.figure(&format!("{name} with only {baseline}"), nanoseconds(least, PROBLEMS), "ns");
    }
    Ok(())
}
