//! A whole frame: blend two poses, solve four limbs and a look-at, and make the model matrices.
//! Times are for each character.

use std::time::Duration;

use flexor::crowd::{Batch, Crowd};
use flexor::glam::DAffine3;
use flexor::ik::{Aim, TwoBone};
use flexor::{Affine3A, Bone, ModelPose, Pose};
use harness::{Bench, Random, Result, Sides, nanoseconds, time, worst};

use crate::figure::{Figure, crowd_of, poses_of};
use crate::goals::{Wanted, look_at};
use crate::ozz::{self, Mat4, Peer, Solvers};
use crate::poses::{Blends, PoseMaker, characters, matrix_error};
use crate::try_time;

/// What a game keeps for each character.
#[derive(Clone)]
pub struct Person {
    weight: f32,
    limbs: [Wanted; 4],
    gaze: Wanted,
    model: ModelPose,
}

pub struct Scene {
    pub figure: Figure,
    pub blends: Blends,
    pub people: Vec<Person>,
    limbs: Vec<TwoBone>,
    look_at: Aim,
}

impl Scene {
    /// Every bone turns, and the root moves.
    pub fn new(count: usize) -> Result<Self> {
        Self::with(count, Figure::poses)
    }

    fn with(count: usize, poses: PoseMaker) -> Result<Self> {
        let (figure, mut random) = (Figure::person()?, Random::new(5));
        let blends = Blends::new(&figure, poses, &mut random, count);
        let person = |((from, to), &weight): ((&Pose, &Pose), &f32)| {
            let mut pose = from.clone();
            flexor::blend(&mut pose, to, weight);
            let model = figure.exact_model(&pose);
            let limbs = std::array::from_fn(|limb| {
                Wanted::for_limb(&figure.limbs[limb], &model, &mut random)
            });
            let gaze = Wanted::for_head(figure.head, &model, &mut random);
            Person { weight, limbs, gaze, model: ModelPose::rest(&figure.skeleton) }
        };
        let people = blends.from.iter().zip(&blends.to).zip(&blends.weights).map(person).collect();
        let limbs = figure.limbs.iter().map(|limb| TwoBone::new(&figure.skeleton, limb.joints));
        let (limbs, look_at) = (limbs.collect::<std::result::Result<_, _>>()?, look_at(&figure)?);
        Ok(Self { figure, blends, people, limbs, look_at })
    }

    /// The two poses to blend.
    pub fn crowds(&self) -> [Crowd; 2] {
        [&self.blends.from, &self.blends.to].map(|poses| crowd_of(&self.figure.skeleton, poses))
    }

    pub fn frame(&self, [from, to]: [&Batch; 2], batch: &mut Batch, people: &mut [Person]) {
        batch.set_to_blend(from, to, people.iter().map(|person| person.weight));
        for (limb, solver) in self.limbs.iter().enumerate() {
            solver.solve_batch(batch, people.iter().map(|person| person.limbs[limb].goal()));
        }
        self.look_at.solve_batch(batch, people.iter().map(|person| person.gaze.goal()));
        batch.update_models(people.iter_mut().map(|person| &mut person.model));
    }

    fn frame_alone(&self, [from, to]: [&Pose; 2], pose: &mut Pose, person: &mut Person) {
        pose.copy_from_slice(from);
        flexor::blend(pose, to, person.weight);
        for (solver, wanted) in self.limbs.iter().zip(&person.limbs) {
            solver.solve(pose, wanted.goal());
        }
        self.look_at.solve(pose, person.gaze.goal());
        person.model.update(&self.figure.skeleton, pose);
    }

    /// The worst miss of a limb in its lengths, of a gaze in radians, or of any element of a matrix.
    fn error(&self, results: impl Iterator<Item = (Pose, Vec<DAffine3>)>) -> f64 {
        worst(self.people.iter().zip(results).map(|(person, (pose, matrices))| {
            let exact = self.figure.exact_model(&pose);
            let limbs = self
                .figure
                .limbs
                .iter()
                .zip(&person.limbs)
                .map(|(limb, it)| it.limb_error(limb, &exact));
            let matrices =
                matrices.iter().zip(&exact).map(|(found, exact)| matrix_error(*found, *exact));
            worst(limbs.chain(matrices).chain([person.gaze.head_error(self.figure.head, &exact)]))
        }))
    }
}

pub fn crowd_frame(bench: &Bench) -> Result {
    let scene = Scene::with(characters(bench), Figure::moved_poses)?;
    let (times, errors) = race(bench, &scene)?;
    bench.report(ozz::NAME, times, scene.people.len(), errors);
    Ok(())
}

/// The same frame where only the root moves, so that a crowd skips the other translations and scales.
pub fn resting_bones(bench: &Bench) -> Result {
    let scene = Scene::new(characters(bench))?;
    let (times, _) = race(bench, &scene)?;
    let [ours, peer] = [times.ours, times.peer].map(|time| nanoseconds(time, scene.people.len()));
    bench.figure(
        "crowd-frame with bones that only turn",
        ours,
        &format!("ns ({:.2}x ozz)", peer / ours),
    );
    Ok(())
}

/// Each side's time and error.
fn race(bench: &Bench, scene: &Scene) -> Result<(Sides<Duration>, Sides<f64>)> {
    let (figure, [from, to]) = (&scene.figure, scene.crowds());
    let (mut people, mut scratch) = (scene.people.clone(), from.batches()[0].clone());
    // Only the matrices are wanted, so both sides reuse one buffer for the local poses.
    let ours = || {
        let each = from.batches().iter().zip(to.batches()).zip(people.chunks_mut(Batch::CAPACITY));
        Ok(time(|| each.for_each(|(pair, people)| scene.frame(pair.into(), &mut scratch, people))))
    };

    let (peer, mut solvers, bones) =
        (Peer::new(&figure.skeleton)?, Solvers::new(), figure.skeleton.bone_count());
    let [peer_from, peer_to] =
        [&scene.blends.from, &scene.blends.to].map(|poses| ozz::locals(poses));
    let blended: Vec<_> =
        peer_from.chunks(peer.stride()).map(|pose| ozz::ozz_rc_buf(pose.to_vec())).collect();
    let (mut blender, mut matrices) = (peer.blender(), vec![Mat4::IDENTITY; bones * from.len()]);
    // ozz makes only the matrices that each job needs, and then only those that it has changed.
    let top =
        |joints: [Bone; 3]| figure.skeleton.parent(joints[0]).filter(|above| *above > figure.head);
    let tops: Vec<Bone> =
        figure.limbs.iter().map(|limb| top(limb.joints).unwrap_or(limb.joints[0])).collect();
    let mut theirs = |blended: &[ozz::OzzRcBuf<_>]| {
        let pairs = peer_from.chunks(peer.stride()).zip(peer_to.chunks(peer.stride()));
        let mut each = pairs.zip(&scene.people).zip(blended.iter().zip(matrices.chunks_mut(bones)));
        try_time(|| {
            each.try_for_each(|((pair, person), (blended, models))| {
                blender.blend(pair.into(), person.weight, blended)?;
                let locals = &mut blended.borrow_mut()[..];
                peer.to_model(locals, models, None, Some(figure.head))?;
                solvers.solve_head(figure.head, &person.gaze, locals, models)?;
                peer.to_model(locals, models, Some(figure.head), None)?;
                for ((limb, wanted), &top) in figure.limbs.iter().zip(&person.limbs).zip(&tops) {
                    peer.to_model(locals, models, Some(top), Some(limb.joints[2]))?;
                    solvers.solve_limb(limb, wanted, locals, models)?;
                    peer.to_model(locals, models, Some(limb.joints[0]), None)?;
                }
                Ok(())
            })
        })
    };
    let reused = vec![blended[0].clone(); blended.len()];
    let times = bench.race(100, ours, || theirs(&reused))?;

    // Once more with the local poses kept, to measure them.
    theirs(&blended)?;
    let mut crowd = from.clone();
    crowd.update(&mut people, |batch, people| {
        scene.frame([&from, &to].map(|crowd| &crowd.batches()[batch.index()]), batch, people);
    });
    let ours =
        people.iter().map(|it| it.model.matrices().iter().map(Affine3A::as_daffine3).collect());
    let theirs = matrices.chunks(bones).map(|models| models.iter().map(ozz::exact).collect());
    let errors = Sides {
        ours: scene.error(poses_of(&crowd).into_iter().zip(ours)),
        peer: scene
            .error(blended.iter().flat_map(|pose| ozz::poses(&pose.borrow(), bones)).zip(theirs)),
    };
    Ok((times, errors))
}

/// The same frame through the one-character calls.
pub fn one_character(bench: &Bench) -> Result {
    let scene = Scene::new(100)?;
    let (mut people, mut pose) = (scene.people.clone(), scene.figure.skeleton.rest_pose());
    let least = bench.least(300, || {
        let each = scene.blends.from.iter().zip(&scene.blends.to).zip(&mut people);
        Ok(time(|| {
            each.for_each(|(pair, person)| scene.frame_alone(pair.into(), &mut pose, person))
        }))
    })?;
    bench.figure("the frame of one character alone", nanoseconds(least, people.len()), "ns");
    Ok(())
}
