//! Lane arithmetic against double precision, at every width.

use std::f32::consts::PI;

use flexor::glam::DQuat;
use flexor::ik::kernel::{self, Folding, HINGE_ZONE, Segment};
use flexor::wide::{Job, Lane, MAX_WIDTH, Q, V3};
use flexor::{InstructionSet, Quat, Vec3};

use crate::harness::Random;

#[test]
fn trigonometry_agrees_with_double_precision() {
    for step in -20_000..=20_000 {
        let turns = step as f32 / 8000.0;
        let (sin, cos) = turns.sin_cos_turns();
        let exact = (f64::from(turns) * std::f64::consts::TAU).sin_cos();
        assert!((f64::from(sin) - exact.0).abs() < 2e-7 && (f64::from(cos) - exact.1).abs() < 2e-7);
        for size in [1e-12, 1.0, 1e12] {
            let y = sin * size;
            let x = cos * size;
            let error = f64::from(Lane::atan2(y, x)) - f64::from(y + 0.0).atan2(f64::from(x));
            assert!(error.abs() < 4e-7, "{turns} turns: {error:e}");
        }
    }
    assert_eq!((Lane::sin_cos(0.0_f32), Lane::atan2(0.0_f32, 0.0)), ((0.0, 1.0), 0.0));
}

#[test]
fn the_shortest_arc_is_exact_near_parallel_and_opposite() {
    let mut random = Random::new(4);
    for case in 0..30_000 {
        let from = random.direction();
        let small = 10.0_f32.powf(random.between(-9.0, 0.0));
        let axis = from.cross(random.direction()).normalize();
        let angle = [small, PI - small, random.between(0.0, PI)][case % 3];
        let (from, to) =
            (from.normalize(), (Quat::from_axis_angle(axis, angle) * from).normalize());
        let arc = Quat::from(Q::shortest_arc(from.into(), to.into(), axis.into()));
        let arc = DQuat::from_array(arc.to_array().map(f64::from)).normalize();
        let miss = (arc * from.as_dvec3()).distance(to.as_dvec3());
        assert!(miss < 8e-7, "{angle} radians: {miss:e}");
        assert!(arc.xyz().dot(from.as_dvec3()).abs() < 1e-6, "it rolls at {angle} radians");
    }
}

const INPUTS: usize = 15;

/// Runs the limb kernels on columns of random numbers, and gives the bits of each problem's result.
struct Limbs<'a>(&'a [Vec<f32>; INPUTS]);

impl Job for Limbs<'_> {
    type Output = Vec<[u32; 8]>;

    #[inline(always)]
    fn run<L: Lane>(self, token: L::Token) -> Self::Output {
        let mut results = vec![[0; 8]; self.0[0].len()];
        for start in (0..results.len()).step_by(L::WIDTH) {
            let mut vectors = [V3::splat(token, Vec3::ZERO); INPUTS / 3];
            for (vector, it) in vectors.iter_mut().zip(self.0.chunks(3)) {
                let [x, y, z] = [&it[0][start..], &it[1][start..], &it[2][start..]];
                *vector = V3::new(L::load(token, x), L::load(token, y), L::load(token, z));
            }
            let [a, b, c, target, pole] = vectors;
            let zone = L::splat(token, HINGE_ZONE);
            let tolerance = L::splat(token, 1e-6);
            let hinge = a.cross(b).normalize();
            let turns = kernel::two_bone([a, b], hinge, zone, target, tolerance);
            let roll = kernel::swivel(turns.direction, hinge, pole, zone + 0.5, tolerance);
            let limb = (roll * turns.swing * turns.bend).partial(zone + 0.7);

            let mut leg = [a, b, c].map(|vector| Segment::new(vector, hinge, zone));
            kernel::fold(&mut leg, Folding::Hinged, target, tolerance);
            kernel::pitch(&mut leg, pole.to_array()[0]);
            let [x, y, z] = limb.vector().to_array();
            let [i, j, k] = leg[2].rotation.vector().to_array();
            for (column, value) in
                [x, y, z, limb.w(), i, j, k, leg[2].rotation.w()].into_iter().enumerate()
            {
                let mut lanes = [0.0; MAX_WIDTH];
                value.store(&mut lanes);
                for (result, lane) in results[start..][..L::WIDTH].iter_mut().zip(lanes) {
                    assert!(lane.is_finite());
                    result[column] = lane.to_bits();
                }
            }
        }
        results
    }
}

#[test]
fn every_width_gives_the_same_bits() {
    let mut random = Random::new(5);
    let inputs =
        [(); INPUTS].map(|()| (0..32 * MAX_WIDTH).map(|_| random.between(-1.0, 1.0)).collect());
    let expected = InstructionSet::ONE_LANE.run(Limbs(&inputs));
    for set in InstructionSet::available() {
        assert!(set.run(Limbs(&inputs)) == expected, "{set} differs from one lane");
    }
}
