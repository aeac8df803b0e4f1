//! Skinning positions and normals with four weights. Times are for each vertex.

use flexor::glam::DVec3;
use flexor::{Influences, ModelPose, Vec3};
use harness::{Bench, Random, Result, Sides, time, worst};

use crate::figure::Figure;
use crate::{ozz, try_time};

const VERTICES: usize = 10_000;

pub fn skin(bench: &Bench) -> Result {
    let (figure, mut random) = (Figure::person()?, Random::new(4));
    let model = ModelPose::new(&figure.skeleton, &figure.pose(&mut random));
    let matrices = model.matrices();
    let positions: Vec<Vec3> = (0..VERTICES).map(|_| random.point(1.0)).collect();
    let normals: Vec<Vec3> = (0..VERTICES).map(|_| random.direction()).collect();
    let joints: Vec<u16> = (0..4 * VERTICES).map(|_| random.below(matrices.len()) as u16).collect();
    let weights = (0..4 * VERTICES).map(|_| random.between(0.05, 1.0)).collect();
    let influences = Influences::new(4, joints.clone(), weights)?;
    let mut posed = [positions.clone(), normals.clone()];
    let ours = || {
        let [to_positions, to_normals] = &mut posed;
        Ok(time(|| {
            influences.skin_vertices(matrices, (&positions, &normals), (to_positions, to_normals))
        }))
    };

    // ozz leaves out each vertex's last weight.
    let peer_weights: Vec<f32> =
        influences.vertices().flat_map(|(_, weights)| &weights[..3]).copied().collect();
    let peer_matrices: Vec<_> = matrices.iter().copied().map(ozz::matrix).collect();
    let bound = [&positions, &normals]
        .map(|list| list.iter().copied().map(ozz::vector).collect::<Vec<_>>());
    let mut peer_posed = bound.clone();
    let theirs = || {
        let (mut job, [to_positions, to_normals]) =
            (ozz::SkinningJobRef::default(), &mut peer_posed);
        job.set_vertex_count(VERTICES);
        job.set_influences_count(4);
        job.set_joint_matrices(&peer_matrices);
        job.set_joint_indices(&joints);
        job.set_joint_weights(&peer_weights);
        job.set_in_positions(&bound[0]);
        job.set_in_normals(&bound[1]);
        job.set_out_positions(to_positions);
        job.set_out_normals(to_normals);
        try_time(|| Ok(job.run()?))
    };
    let times = bench.race(300, ours, theirs)?;

    let error = |found: &dyn Fn(usize, usize) -> [f32; 3]| {
        worst(influences.vertices().enumerate().flat_map(|(vertex, (joints, weights))| {
            let mut exact = [DVec3::ZERO; 2];
            for (&joint, &weight) in joints.iter().zip(weights) {
                let matrix = matrices[usize::from(joint)].as_daffine3();
                exact[0] += matrix.transform_point3(positions[vertex].into()) * f64::from(weight);
                exact[1] += matrix.transform_vector3(normals[vertex].into()) * f64::from(weight);
            }
            [0, 1].map(|kind| exact[kind].distance(Vec3::from(found(kind, vertex)).into()))
        }))
    };
    let errors = Sides {
        ours: error(&|kind, vertex| posed[kind][vertex].to_array()),
        peer: error(&|kind, vertex| peer_posed[kind][vertex].to_array()),
    };
    bench.report(ozz::NAME, times, VERTICES, errors);
    Ok(())
}
