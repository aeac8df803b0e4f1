//! Blending and model matrices in a crowd. Times are for each bone.

use flexor::glam::{DAffine3, DQuat};
use flexor::{Affine3A, ModelPose, Pose};
use harness::{Bench, Random, Result, Sides, time, worst};

use crate::figure::{Figure, crowd_of, poses_of};
use crate::ozz::{self, Mat4, Peer};
use crate::try_time;

const ROUNDS: usize = 60;

pub fn characters(bench: &Bench) -> usize {
    bench.size(1000, 100)
}

/// The largest difference in any element.
pub fn matrix_error(found: DAffine3, exact: DAffine3) -> f64 {
    worst(found.to_cols_array().into_iter().zip(exact.to_cols_array()).map(|(a, b)| (a - b).abs()))
}

pub fn local_to_model(bench: &Bench) -> Result {
    let (figure, count) = (Figure::person()?, characters(bench));
    let poses = figure.moved_poses(&mut Random::new(2), count);
    let bones = figure.skeleton.bone_count();
    let mut crowd = crowd_of(&figure.skeleton, &poses);
    let mut models = vec![ModelPose::rest(&figure.skeleton); count];
    let (peer, locals) = (Peer::new(&figure.skeleton)?, ozz::locals(&poses));
    let mut matrices = vec![Mat4::IDENTITY; count * bones];
    let times = bench.race(
        ROUNDS,
        || Ok(time(|| crowd.update(&mut models, |batch, models| batch.update_models(models)))),
        || {
            let mut each = locals.chunks(peer.stride()).zip(matrices.chunks_mut(bones));
            try_time(|| {
                each.try_for_each(|(locals, models)| peer.to_model(locals, models, None, None))
            })
        },
    )?;
    let exact = || poses.iter().flat_map(|pose| figure.exact_model(pose));
    let ours = models.iter().flat_map(ModelPose::matrices).map(Affine3A::as_daffine3);
    let errors = Sides {
        ours: worst(ours.zip(exact()).map(|(found, exact)| matrix_error(found, exact))),
        peer: worst(
            matrices
                .iter()
                .zip(exact())
                .map(|(found, exact)| matrix_error(ozz::exact(found), exact)),
        ),
    };
    bench.report(ozz::NAME, times, count * bones, errors);
    Ok(())
}

/// [`Figure::poses`] or [`Figure::moved_poses`].
pub type PoseMaker = fn(&Figure, &mut Random, usize) -> Vec<Pose>;

/// Two poses for each character, and how much it takes of the second.
pub struct Blends {
    pub from: Vec<Pose>,
    pub to: Vec<Pose>,
    pub weights: Vec<f32>,
}

impl Blends {
    pub fn new(figure: &Figure, poses: PoseMaker, random: &mut Random, count: usize) -> Self {
        let [from, to] = [(); 2].map(|()| poses(figure, random, count));
        Self { from, to, weights: (0..count).map(|_| random.between(0.02, 0.98)).collect() }
    }

    /// The largest difference of any number from the same blend in double precision.
    fn error(&self, blended: &[Pose]) -> f64 {
        let characters = self.from.iter().zip(&self.to).zip(blended).zip(&self.weights);
        worst(characters.flat_map(|(((from, to), blended), &weight)| {
            from.iter().zip(to.iter()).zip(blended.iter()).map(move |((from, to), found)| {
                let rotation =
                    DQuat::lerp(from.rotation.as_dquat(), to.rotation.as_dquat(), weight.into());
                let off = |from: flexor::Vec3, to: flexor::Vec3, found: flexor::Vec3| {
                    (from.as_dvec3().lerp(to.into(), weight.into()) - found.as_dvec3())
                        .abs()
                        .max_element()
                };
                let turned = (found.rotation.as_dquat() - rotation).to_array().map(f64::abs);
                let moved = off(from.translation, to.translation, found.translation);
                worst(turned.into_iter().chain([moved, off(from.scale, to.scale, found.scale)]))
            })
        }))
    }
}

pub fn blend(bench: &Bench) -> Result {
    let (figure, count) = (Figure::person()?, characters(bench));
    let blends = Blends::new(&figure, Figure::moved_poses, &mut Random::new(3), count);
    let bones = figure.skeleton.bone_count();
    let [from, to] = [&blends.from, &blends.to].map(|poses| crowd_of(&figure.skeleton, poses));
    let (mut crowd, mut weights) = (from.clone(), blends.weights.clone());
    let ours = || {
        Ok(time(|| {
            crowd.update(&mut weights, |batch, weights| {
                let [from, to] = [&from, &to].map(|crowd| &crowd.batches()[batch.index()]);
                batch.set_to_blend(from, to, weights.iter().copied());
            });
        }))
    };

    let peer = Peer::new(&figure.skeleton)?;
    let [peer_from, peer_to] = [&blends.from, &blends.to].map(|poses| ozz::locals(poses));
    let blended: Vec<_> =
        peer_from.chunks(peer.stride()).map(|pose| ozz::ozz_rc_buf(pose.to_vec())).collect();
    let mut blender = peer.blender();
    let theirs = || {
        let pairs = peer_from.chunks(peer.stride()).zip(peer_to.chunks(peer.stride()));
        let mut each = pairs.zip(&blends.weights).zip(&blended);
        try_time(|| {
            each.try_for_each(|((pair, &weight), blended)| {
                blender.blend(pair.into(), weight, blended)
            })
        })
    };
    let times = bench.race(ROUNDS, ours, theirs)?;

    let blended: Vec<Pose> =
        blended.iter().flat_map(|pose| ozz::poses(&pose.borrow(), bones)).collect();
    let errors = Sides { ours: blends.error(&poses_of(&crowd)), peer: blends.error(&blended) };
    bench.report(ozz::NAME, times, count * bones, errors);
    Ok(())
}
